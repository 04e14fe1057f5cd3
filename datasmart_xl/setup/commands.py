"""`start`, `install`, `uninstall` and `doctor`. Each reports through `say`, a line at a time."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.hosts.calc import registration as calc
from datasmart_xl.hosts.excel import registration as excel
from datasmart_xl.setup.compiling import compile_kernels, library_check
from datasmart_xl.setup.text_model import install_text_model, text_model_check
from datasmart_xl.setup.tour import tour_results
from datasmart_xl.tools.help.examples import TOUR, copy_example

Say = Callable[[str], object]

_SPREADSHEETS = {"Excel": excel, "LibreOffice Calc": calc}
# All that we ever put in our folder, which a user may have pointed at one that holds other things.
_OUR_FOLDERS = ("copies", "help", "restore", "runtime", "text-model")
_NONE_FOUND = (
    "Neither Excel for Windows nor LibreOffice was found. Install one, then run: datasmart-xl install"
)


def start(say: Say = print) -> None:
    install_text_model(say)
    ready, problems = _register(say)
    for problem in problems:
        say(problem)
    if ready and _has_display():
        compile_kernels(say)
        tour = copy_example(TOUR)
        ready[0].open_workbook(tour)
        say(f"Opening {tour}")
        return
    say("Here is the tour workbook, calculated on the embedded engine.")
    for line in tour_results():
        say(line)


def install(say: Say = print, text_model: str | None = None) -> None:
    install_text_model(say, text_model)
    ready, problems = _register(say)
    if not ready:
        raise InputError(" ".join(problems))
    for problem in problems:
        say(problem)
    compile_kernels(say)


def uninstall(say: Say = print) -> None:
    for name, spreadsheet in _present().items():
        spreadsheet.uninstall()
        say(f"DataSmart is no longer in {name}.")
    say(f"Removing what it keeps in {home()}. Your workbooks stay as they are.")
    launcher = Path.home() / ".local/bin/datasmart-xl"
    if launcher.is_symlink() and launcher.resolve().is_relative_to(home().resolve()):
        launcher.unlink()
    for folder in (home() / name for name in _OUR_FOLDERS):
        if sys.platform == "win32" and Path(sys.prefix).is_relative_to(folder):
            say(f"A running Python cannot delete itself. installer\\uninstall.cmd deletes {folder}.")
        elif folder.exists():
            shutil.rmtree(folder)
    with contextlib.suppress(OSError):
        home().rmdir()


def doctor(say: Say = print) -> bool:
    """Whether every check passed."""
    sections = {"Python": [library_check(), text_model_check()]} | {
        name: found.checks() for name, found in _present().items()
    }
    for name, checks in sections.items():
        say(name)
        for check in checks:
            detail = f" ({check.detail})" if check.detail else ""
            say(f"  {'ok' if check.passed else 'FAILED':6}  {check.name}{detail}")
            if not check.passed:
                say(f"  {'':6}  Fix: {check.fix}")
    if len(sections) == 1:
        say(_NONE_FOUND)
    return len(sections) > 1 and all(check.passed for checks in sections.values() for check in checks)


def _present() -> dict[str, ModuleType]:
    return {name: spreadsheet for name, spreadsheet in _SPREADSHEETS.items() if spreadsheet.is_present()}


def _register(say: Say) -> tuple[list[ModuleType], list[str]]:
    """The spreadsheets that now have the add-in, and why any other does not."""
    ready, problems = [], []
    for name, spreadsheet in _present().items():
        try:
            spreadsheet.install()
        except InputError as problem:
            problems.append(str(problem))
        else:
            ready.append(spreadsheet)
            say(f"DataSmart is installed in {name}. If that is open, close it and start it again.")
    return ready, problems if ready or problems else [_NONE_FOUND]


def _has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
