"""Adds the extension to LibreOffice, with LibreOffice's own `unopkg`."""

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from datasmart_xl.errors import InputError
from datasmart_xl.hosts.calc import oxt
from datasmart_xl.hosts.checks import Check

OLDEST = (25, 2)
_PATIENCE_SECONDS = 120
_INSTALL = "Close LibreOffice and run: datasmart-xl install"
_UPGRADE = "Install LibreOffice 25.2 or later, with Calc, from libreoffice.org."
_SCRIPTING = (
    "Install your system's package for it: python3-uno on Debian and Ubuntu, libreoffice-pyuno on Fedora."
)


def program() -> Path | None:
    """`DATASMART_XL_SOFFICE` names one that is in an unusual place."""
    places = [
        os.environ.get("DATASMART_XL_SOFFICE"),
        shutil.which("soffice"),
        shutil.which("libreoffice"),
        *(Path(root, "Applications/LibreOffice.app/Contents/MacOS/soffice") for root in ("/", Path.home())),
        *sorted(Path("/opt").glob("libreoffice*/program/soffice"), reverse=True),
        Path(os.environ.get("PROGRAMFILES", "/"), "LibreOffice/program/soffice.com"),
    ]
    found = (Path(place).resolve() for place in places if place)
    # A Snap or a Flatpak has no unopkg beside it, and could not start our Python from its sandbox.
    return next((path for path in found if path.is_file() and shutil.which("unopkg", path=path.parent)), None)


def environment() -> dict[str, str]:
    """For running LibreOffice, with other Pythons moved to the end of PATH.

    On Linux its own Python takes its library from the first `python3` there, and needs the system's.
    """
    system = os.defpath.split(os.pathsep)
    folders = sorted(
        os.get_exec_path(), key=lambda at: at not in system and bool(shutil.which("python3", path=at))
    )
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def is_present() -> bool:
    return program() is not None


def install() -> None:
    for check in _requirements():
        if not check.passed:
            raise InputError(f"DataSmart cannot be added to LibreOffice. {check.fix}")
    if _is_current():
        return
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, oxt.FILE_NAME)
        package.write_bytes(oxt.build())
        _unopkg("add", "--force", str(package))


def uninstall() -> None:
    if _listing():
        _unopkg("remove", oxt.IDENTIFIER)
        # unopkg deletes the files only when it next runs.
        _listing()


def open_workbook(path: Path) -> None:
    silent = subprocess.DEVNULL
    subprocess.Popen(
        [str(program()), path],
        env=environment(),
        stdin=silent,
        stdout=silent,
        stderr=silent,
        start_new_session=True,
    )


def checks() -> list[Check]:
    return [
        *_requirements(),
        Check("The extension is installed", bool(_listing()), "", _INSTALL),
        Check(
            "The extension is enabled, current and starts this Python",
            _is_current(),
            sys.executable,
            _INSTALL,
        ),
        _server_check(),
    ]


def _requirements() -> list[Check]:
    soffice = program()
    assert soffice
    found = re.search(r"(\d+)\.(\d+)[.\d]*", _run(soffice, "--version").stdout)
    is_recent = found is not None and (int(found[1]), int(found[2])) >= OLDEST
    libraries = [
        file.name
        for folder in (soffice.parent, *soffice.parent.parent.glob("Frameworks"))
        for file in folder.iterdir()
    ]
    return [
        Check("LibreOffice is 25.2 or later", is_recent, found[0] if found else "", _UPGRADE),
        Check("LibreOffice has Calc", any("sclo." in name for name in libraries), "", _UPGRADE),
        Check(
            "LibreOffice can run Python", any("pythonloader" in name for name in libraries), "", _SCRIPTING
        ),
    ]


def _server_check() -> Check:
    name, fix = "Python starts and calculates", "Run the installer again."
    silent = subprocess.DEVNULL
    with subprocess.Popen(
        oxt.SERVER_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=silent
    ) as server:
        assert server.stdin and server.stdout
        try:
            origin = dict.fromkeys(("corner", "empty", "or_empty"), None) | {"dates": (), "logicals": ()}
            pickle.dump(("call", ("ZSCORE", [(0, [[1.0], [2.0], [3.0]], origin)], False)), server.stdin)
            server.stdin.flush()
            _, answer = pickle.load(server.stdout)
        except (OSError, EOFError):
            return Check(name, False, f"{' '.join(oxt.SERVER_COMMAND)} stopped", fix)
    is_right = answer == ((-1,), (0,), (1,))
    return Check(name, is_right, "" if is_right else str(answer), fix)


def _listing() -> str:
    """What unopkg says of our extension; nothing if it is not installed."""
    entries = _unopkg("list").split("Identifier: ")
    return next((entry for entry in entries if entry.split()[:1] == [oxt.IDENTIFIER]), "")


def _is_current() -> bool:
    listing = _listing()
    return f"Version: {oxt.stamp()}" in listing and "is registered: no" not in listing


def _unopkg(command: str, *arguments: str) -> str:
    soffice = program()
    assert soffice
    # For root, unopkg allows only the installation that all users share.
    shared = ["--shared"] if sys.platform != "win32" and os.geteuid() == 0 else []
    done = _run(Path(str(shutil.which("unopkg", path=soffice.parent))), command, *shared, *arguments)
    if done.returncode:
        reason = " ".join(done.stderr.split())
        raise InputError(f"LibreOffice's unopkg failed. Close LibreOffice and try again. It said: {reason}")
    return done.stdout


def _run(command: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [command, *arguments],
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as failure:
        raise InputError(f"{command} does not answer. Close LibreOffice and try again.") from failure
