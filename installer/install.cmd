@echo off
rem Installs DataSmart XL for this Windows user. It needs no Python and no administrator.
rem Everything goes into %LOCALAPPDATA%\DataSmartXL, or DATASMART_XL_HOME. Running it again updates or repairs it.
setlocal
if not defined DATASMART_XL_HOME set "DATASMART_XL_HOME=%LOCALAPPDATA%\DataSmartXL"
set "RUNTIME=%DATASMART_XL_HOME%\runtime"
set "UV=%RUNTIME%\uv.exe"
set "UV_ZIP=https://github.com/astral-sh/uv/releases/download/0.14.0/uv-x86_64-pc-windows-msvc.zip"
set "UV_PYTHON_INSTALL_DIR="
set "UV_NO_CACHE=1"
rem A company's proxy signs with a certificate that only Windows knows.
set "UV_SYSTEM_CERTS=1"
set "PYTHON=%RUNTIME%\env\Scripts\python.exe"

if exist "%~dp0..\pyproject.toml" goto :unpacked
echo Unpack the whole download first, then run installer\install.cmd from the unpacked folder.
goto :failed

:unpacked
echo If this is an update, Excel must be closed.
"%UV%" --version >nul 2>&1
if "%errorlevel%"=="0" goto :python
echo Fetching uv, which fetches Python...
if not exist "%RUNTIME%" mkdir "%RUNTIME%"
rem Started from PowerShell 7, Windows PowerShell would inherit module folders that it cannot load.
set "PSModulePath="
powershell -NoProfile -Command "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'; Set-Location -LiteralPath $env:RUNTIME; Invoke-WebRequest -UseBasicParsing $env:UV_ZIP -OutFile uv.zip; Expand-Archive -Force uv.zip .; Remove-Item uv.zip"
if not exist "%UV%" goto :failed

:python
rem An environment in which DataSmart does not load is made anew.
"%PYTHON%" -I -c "from datasmart_xl.setup.compiling import library_check; raise SystemExit(not library_check().passed)" >nul 2>&1
if "%errorlevel%"=="0" goto :packages
if exist "%RUNTIME%\python" rmdir /s /q "%RUNTIME%\python"
rem Windows on Arm runs this Python too, and every package has a wheel for it. Under OneDrive, uv unpacks it and then
rem fails to make a link that we do not need. So its errors are shown only if there is no Python afterwards.
"%UV%" python install --no-bin --no-registry --install-dir "%RUNTIME%\python" cpython-3.11-windows-x86_64-none 2>"%RUNTIME%\python.log"
set "BASE="
for /d %%P in ("%RUNTIME%\python\cpython-3.11.*") do if exist "%%~P\python.exe" set "BASE=%%~P"
if not defined BASE type "%RUNTIME%\python.log"
if not defined BASE goto :failed
"%UV%" venv --no-project --clear --python "%BASE%\python.exe" "%RUNTIME%\env"
if not "%errorlevel%"=="0" goto :failed

:packages
echo Installing DataSmart XL...
rem uv splits the path of a constraints file at its spaces, so it is given from the project's folder.
pushd "%~dp0.."
"%UV%" pip install --python "%PYTHON%" --constraints requirements.lock --only-binary :all: --no-binary datasmart-xl --compile-bytecode --reinstall-package datasmart-xl .
set "STATUS=%errorlevel%"
popd
if not "%STATUS%"=="0" goto :failed
rem numba needs Microsoft's C++ runtime, which takes an administrator to install. scikit-learn ships a copy.
if exist "%SystemRoot%\System32\msvcp140.dll" goto :start
for /d %%P in ("%RUNTIME%\python\cpython-3.11.*") do copy /y "%RUNTIME%\env\Lib\site-packages\sklearn\.libs\msvcp140.dll" "%%~P" >nul

:start
rem Smart App Control can block the unsigned datasmart-xl.exe.
"%PYTHON%" -I -m datasmart_xl start
if not "%errorlevel%"=="0" goto :failed
pause
exit /b 0

:failed
echo.
echo DataSmart XL was not installed. The lines above say why. It is safe to run this again.
pause
exit /b 1
