"""Puts the add-in where Excel finds it, for this user alone and with no administrator's rights.

The add-in goes into the user's XLSTART folder. Excel trusts that folder and loads what is in it, and,
unlike its list of add-ins in the registry, does not write over it on closing.
"""

import contextlib
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_config_path

from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.checks import Check
from datasmart_xl.hosts.excel import addin, trust, winregistry

# Where VBA's GetSetting looks.
_OUR_KEY = r"Software\VB and VBA Program Settings\DataSmartXL"
_SERVER_KEY = _OUR_KEY + r"\Server"
_EXCEL_PROGRAM = r"Software\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
_INSTALL = "Close Excel and run: datasmart-xl install"
_REINSTALL = (
    "Run the installer again. If a virus scanner or a policy blocks Python, ask for it to be allowed."
)


def is_present() -> bool:
    return sys.platform == "win32" and bool(winregistry.read_anywhere(_EXCEL_PROGRAM, ""))


def addin_path() -> Path:
    return user_config_path(roaming=True) / "Microsoft" / "Excel" / "XLSTART" / addin.FILE_NAME


def install() -> None:
    settings, path = server_settings(), addin_path()
    if not addin.is_current(path):
        content = addin.build()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as failure:
            raise InputError(f"{path} cannot be written ({failure.strerror}). {_INSTALL}") from failure
    for name, value in settings.items():
        winregistry.write(_SERVER_KEY, name, value)


def uninstall() -> None:
    try:
        addin_path().unlink(missing_ok=True)
    except OSError as failure:
        raise InputError(f"{addin_path()} is in use. Close Excel and uninstall again.") from failure
    winregistry.delete(_SERVER_KEY)
    winregistry.delete(_OUR_KEY)


def open_workbook(path: Path) -> None:
    """In an Excel of its own: one that is already running has not loaded a new add-in."""
    subprocess.Popen([winregistry.read_anywhere(_EXCEL_PROGRAM, "").strip('"'), "/x", str(path)])


def stored_settings() -> tuple[str, str]:
    """The command that starts the server, and the folder of the DLLs, as the add-in will read them."""
    return winregistry.read(_SERVER_KEY, "Command"), winregistry.read(_SERVER_KEY, "Libraries")


def checks() -> list[Check]:
    from datasmart_xl.hosts.excel.client import library_path

    command, libraries = stored_settings()
    wanted = [library_path(libraries, bits) for bits in (32, 64)]
    program = winregistry.read_anywhere(_EXCEL_PROGRAM, "")
    return [
        Check("Excel is installed", bool(program), program, "Install Excel 2016 or later."),
        Check(
            "The add-in is in place and current", addin.is_current(addin_path()), str(addin_path()), _INSTALL
        ),
        *trust.checks(addin_path()),
        Check("The add-in starts this Python", command == server_settings()["Command"], command, _INSTALL),
        Check("The xlwings DLLs are there", all(path.exists() for path in wanted), libraries, _REINSTALL),
        _server_check(command, libraries),
    ]


def server_settings() -> dict[str, str]:
    # -I keeps the current folder and PYTHONPATH out of the server. The DLL fills in $(CLSID).
    python = _ansi_path(Path(sys.executable).with_name("python.exe"))
    folder = quote(str(home()), safe=":\\")
    return {
        "Command": f'"{python}" -I -m datasmart_xl.hosts.excel.launch $(CLSID) {folder}',
        "Libraries": _ansi_path(Path(sysconfig.get_path("data"))),
    }


def _ansi_path(path: Path) -> str:
    """VBA's settings and the DLL hold paths in the system's code page. A short 8.3 name fits any."""
    import win32api

    for spelling in (str(path), win32api.GetShortPathName(str(path))):
        if spelling.encode("mbcs", "replace").decode("mbcs") == spelling:
            return spelling
    raise InputError(
        f"Excel cannot start a program in {path.parent}, because of the letters in that name. Set the "
        "variable DATASMART_XL_HOME to a folder of yours with a plain name, and run the installer again."
    )


def _server_check(command: str, libraries: str) -> Check:
    from datasmart_xl.hosts.excel.client import Client

    name = "The server starts and calculates"
    if not command:
        return Check(name, False, "It is not registered.", _INSTALL)
    function = all_functions()["ZSCORE"]
    try:
        with contextlib.closing(Client(command, libraries)) as client:
            parcels = [[argument] for argument in function.example.arguments]
            _, rows, _ = client.ask("call", function.name, parcels, False)
    except Exception as failure:
        return Check(name, False, str(failure), _REINSTALL)
    return Check(name, function.example.matches(rows), fix=_REINSTALL)
