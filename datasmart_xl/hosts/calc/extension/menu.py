"""What happens when an entry of the DataSmart menu is chosen."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import unohelper
from com.sun.star.task import XJobExecutor

from .applying import apply
from .child import CHILD, SETTINGS, Failure
from .jobs import Job
from .office import Areas, corners, later, properties, service
from .options import OptionsDialog
from .windows import tell


class Menu(unohelper.Base, XJobExecutor):
    def __init__(self, *_: Any) -> None:
        self._desktop = service("frame.Desktop")

    def trigger(self, name: str) -> None:
        frame = self._desktop.CurrentFrame
        later(_Press(self._desktop, frame, name).begin)


class _Press:
    def __init__(self, desktop: Any, frame: Any, name: str) -> None:
        self._desktop, self._name, self._tool = desktop, name, SETTINGS["tools"][name]
        self._document, self._parent = frame.Controller.Model, frame.ContainerWindow
        self._title = self._tool["label"]
        self._frame = frame
        self._selection: Areas = []
        self._saved = ""

    def begin(self) -> None:
        with self._reporting():
            # A cell that is still being typed in is not part of the document yet.
            service("frame.DispatchHelper").executeDispatch(self._frame, ".uno:AcceptFormula", "", 0, ())
            self._selection = self._selected()
            if not self._tool["asks"]:
                self._run({})
                return
            # The dialog is modal, so one copy serves until it closes, as it does to pick cells.
            with self._copy():
                form = self._form(self._selection)
                if form and form.problem:
                    raise Failure(form.problem)
                if form:
                    OptionsDialog(self._document, form, self._run, self._form).show()

    def _form(self, selection: Areas) -> Any:
        """`None` after a failure, which has then been reported."""
        with self._reporting(), self._copy() as path:
            return CHILD.ask("open_dialog", self._name, path, selection)

    def _selected(self) -> Areas:
        """Nothing, if a chart or a picture is selected."""
        selected = self._document.CurrentSelection
        if hasattr(selected, "RangeAddress"):
            return corners(self._document, [selected.RangeAddress])
        return corners(self._document, getattr(selected, "RangeAddresses", ()))

    def _run(self, values: dict[str, str]) -> Any:
        """The job's status, if there is something for the user to correct or answer."""
        with self._reporting():
            with self._copy() as path:
                status = Job(self._name, path, self._selection, values).watch(self._parent, self._title)
            if status.edits:
                apply(self._document, status.edits, self._title, status.undo)
            if status.open_path:
                self._open(Path(status.open_path))
            if status.text and not status.question:
                tell(self._parent, self._title, status.text, warning=status.state == "failed")
            return status if status.state == "failed" and not status.edits else None
        return None

    def _open(self, path: Path) -> None:
        if path.suffix == ".xlsx":
            self._desktop.loadComponentFromURL(path.as_uri(), "_default", 0, ())
        else:
            service("system.SystemShellExecute").execute(path.as_uri(), "", 0)

    @contextmanager
    def _copy(self) -> Iterator[str]:
        """The document as it is now, in a private folder that is deleted afterwards."""
        if self._saved or not self._tool["needs_workbook"]:
            yield self._saved
            return
        with tempfile.TemporaryDirectory(prefix="datasmart-") as folder:
            path = Path(folder, "workbook.xlsx")
            self._document.storeToURL(path.as_uri(), properties(FilterName="Calc MS Excel 2007 XML"))
            self._saved = str(path)
            try:
                yield self._saved
            finally:
                self._saved = ""
                CHILD.tell("close_dialog")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            tell(self._parent, self._title, str(failure), warning=True)
        except Exception as failure:
            reason = getattr(failure, "Message", "") or repr(failure)
            tell(
                self._parent,
                self._title,
                f"Calc could not do that, so nothing was changed: {reason}",
                warning=True,
            )
