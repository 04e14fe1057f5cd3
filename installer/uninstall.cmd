@echo off
rem Removes the add-in, its settings and its private Python. Workbooks are left alone.
setlocal
if not defined DATASMART_XL_HOME set "DATASMART_XL_HOME=%LOCALAPPDATA%\DataSmartXL"
set "RUNTIME=%DATASMART_XL_HOME%\runtime"

if not exist "%RUNTIME%\env\Lib\site-packages\datasmart_xl" goto :python
"%RUNTIME%\env\Scripts\python.exe" -I -m datasmart_xl uninstall
if not "%errorlevel%"=="0" goto :failed

:python
rem A running Python cannot delete itself, so that is done here.
if exist "%RUNTIME%" rmdir /s /q "%RUNTIME%"
if exist "%RUNTIME%" goto :failed
rmdir "%DATASMART_XL_HOME%" 2>nul
echo DataSmart XL has been removed.
pause
exit /b 0

:failed
echo Some of DataSmart XL is still there. Close Excel and run this again.
pause
exit /b 1
