@echo off
rem Checks each link from Excel to Python, and names the fix for any that is broken.
setlocal
if not defined DATASMART_XL_HOME set "DATASMART_XL_HOME=%LOCALAPPDATA%\DataSmartXL"
set "PYTHON=%DATASMART_XL_HOME%\runtime\env\Scripts\python.exe"
if exist "%PYTHON%" "%PYTHON%" -I -m datasmart_xl doctor
if not exist "%PYTHON%" echo DataSmart XL is not installed for this user. Run install.cmd.
pause
