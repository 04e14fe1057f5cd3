"""What happens after a click on the ribbon: the copy, the dialog, the job and its edits."""

import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from datasmart_xl.cells.addresses import quote_sheet
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.functions.core.dispatch import describe
from datasmart_xl.hosts import session
from datasmart_xl.hosts.excel.dialogs import PICK, OptionsForm, bar_width, progress_window
from datasmart_xl.hosts.excel.orders import Orders, Refused, edit_order
from datasmart_xl.hosts.excel.self_test import excel_cases
from datasmart_xl.hosts.excel.wire import Message, shortened
from datasmart_xl.hosts.session import Dialog, JobStatus
from datasmart_xl.tools.core.declaration import Tool
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.help.self_test import self_test
from datasmart_xl.workbook.snapshot import Snapshot

_DONE: Message = ["done", "error", "DataSmart's Python stopped before the end."]
_INFORMATION, _WARNING = 64, 48
_QUIET_SECONDS = 0.5
_STALE_SECONDS = 24 * 3600
# By XlFileFormat. A format that is in neither holds one sheet, as .csv does, or is foreign to Excel.
_READABLE = {51: ".xlsx", 52: ".xlsm", 53: ".xltm", 54: ".xltx"}
_REOPENED = {50: ".xlsb", 56: ".xls", 39: ".xls", -4143: ".xls", 61: ".xlsx"}


class Clicks:
    """The one click that is under way. The add-in ignores its buttons until that has ended."""

    def __init__(self) -> None:
        self._orders: Orders[None] = _told(
            "DataSmart's Python stopped before the tool had finished. Press the button again.", _WARNING
        )
        self._started = False
        self._job = 0
        self._status = JobStatus("failed")

    def begin(self, name: str, situation: Sequence[Any]) -> Message:
        self._orders.close()
        self._orders, self._started = self._reported(name, *situation), False
        return self.advance(True, None)

    def begin_solving(self, sheet: str, seconds: float, file_format: int) -> Message:
        self._orders.close()
        self._orders, self._started = _solved_for_a_macro(sheet, seconds, file_format), False
        return self.advance(True, None)

    def advance(self, carried_out: bool, result: Any) -> Message:
        try:
            if not self._started:
                self._started = True
                return next(self._orders)
            return self._orders.send(result) if carried_out else self._orders.throw(Refused(result))
        except (StopIteration, Refused):
            return _DONE

    def poll(self, presses: int) -> Message:
        """Whether the job has ended, its text and the length of its bar. A second Stop does not wait."""
        if presses:
            session.cancel_job(self._job)
        self._status = session.poll_job(self._job, wait=0)
        if presses > 1 and self._status.state == "running":
            self._status = JobStatus("cancelled", "Stopped. Nothing was changed.")
        stopping = "\nStopping. Press Stop again to leave without an answer." if presses else ""
        return [
            self._status.state != "running",
            self._status.text + stopping,
            bar_width(self._status.fraction),
        ]

    def _reported(self, name: str, file_format: int, selected: Any, decimal: str) -> Orders[None]:
        folder = None
        try:
            tool, path = find_tool(name), ""
            if tool.needs_workbook and file_format:
                folder = _private_folder()
                path = yield from _copy(file_format, folder)
            status = yield from self._finished_job(tool, path, _address(selected), decimal == ",")
            if status:
                yield from _delivered(tool, status)
            if status and status.state == "done" and tool.body is self_test:
                yield from excel_cases(Snapshot.open(path))
        except Refused as reason:
            yield from _told(f"Excel could not go on: {reason}", _WARNING)
        except Exception as failure:
            yield from _told(describe(failure), _WARNING)
        finally:
            session.close_dialog()
            if folder:
                shutil.rmtree(folder, ignore_errors=True)

    def _finished_job(self, tool: Tool, path: str, selection: str, comma: bool) -> Orders[JobStatus | None]:
        """After a failure the dialog comes back as it was left, with the reason."""
        if not tool.asks:
            return (yield from self._run(tool, path, selection, {}))
        dialog = session.open_dialog(tool.name, path, selection)
        if dialog.problem:
            raise InputError(dialog.problem)
        form, warning = OptionsForm(dialog, comma), ""
        while (yield from _confirmed(form, warning, partial(session.open_dialog, tool.name, path))):
            status = yield from self._run(tool, path, selection, form.values())
            if status.state != "failed":
                return status
            warning = status.text
            if status.question:
                form.ask(status.question)
        return None

    def _run(self, tool: Tool, path: str, selection: str, values: Mapping[str, str]) -> Orders[JobStatus]:
        self._job = session.start_job(tool.name, path, selection, values)
        try:
            self._status = session.poll_job(self._job, _QUIET_SECONDS)
            while self._status.state == "running":
                yield progress_window(tool.label).order()
                if self._status.state == "running":
                    self._status = session.poll_job(self._job)
        finally:
            session.cancel_job(self._job)
        status, self._status = self._status, JobStatus("failed")
        return status


def _solved_for_a_macro(sheet: str, seconds: float, file_format: int) -> Orders[None]:
    """Solve with no window. The last order carries the status and the message."""
    folder, tool = _private_folder(), find_tool("solve")
    try:
        path = yield from _copy(file_format, folder)
        job = session.start_job(tool.name, path, "", {"sheet": sheet, "time_limit": repr(seconds)})
        # Excel complains about a call that takes long, so the wait is made of short ones.
        while (status := session.poll_job(job, _QUIET_SECONDS)).state == "running":
            yield ["wait", ""]
        yield from _delivered(tool, replace(status, text=""))
        ending = [status.details.get("status", "error"), status.text]
    except Exception as failure:
        ending = ["error", describe(failure)]
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    yield ["done", *ending]


def _told(text: str, icon: int) -> Orders[None]:
    yield ["tell", text, icon]


def _address(described: Sequence[str] | None) -> str:
    sheet, *areas = described or [""]
    return ", ".join(f"{quote_sheet(sheet)}!{area.replace('$', '')}" for area in areas)


def _private_folder() -> Path:
    copies = home() / "copies"
    copies.mkdir(parents=True, exist_ok=True)
    # A server that was killed has left its copy behind.
    for old in copies.iterdir():
        if time.time() - old.stat().st_mtime > _STALE_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(dir=copies))


def _copy(file_format: int, folder: Path) -> Orders[str]:
    # Excel cannot open two workbooks of one name, so the copies take the folder's random name.
    target = folder / (folder.name + _READABLE.get(file_format, ".xlsx"))
    stopover = folder / f"{folder.name}-first{_REOPENED.get(file_format, '')}"
    route = "direct" if file_format in _READABLE else "reopen" if file_format in _REOPENED else "sheets"
    try:
        yield ["copy", route, str(target), str(stopover)]
    except Refused as reason:
        raise InputError(
            f"Excel could not save a temporary copy of the workbook: {reason}\n\n"
            "Save the workbook as .xlsx and try again."
        ) from reason
    return str(target)


def _confirmed(form: OptionsForm, warning: str, suggest: Callable[[str], Dialog]) -> Orders[bool]:
    """Shows the dialog until OK or Cancel. It steps aside while cells are picked."""
    while True:
        window = form.window(warning)
        pressed = form.read(window, (yield window.order()))
        if pressed in ("ok", "cancel"):
            return pressed == "ok"
        field = next((field for field in form.dialog.fields if PICK + field.name == pressed), None)
        if field is None:
            continue
        picked = yield ["pick", shortened(field.help), field.label]
        warning = (
            "Those cells are in another workbook. Copy them into this one first." if picked is False else ""
        )
        if picked:
            form.texts[field.name] = _address(picked)
        # The first field names the data, so the other suggestions follow it.
        if picked and field is form.dialog.fields[0] and not (dialog := suggest(_address(picked))).problem:
            form.follow(dialog)


def _delivered(tool: Tool, status: JobStatus) -> Orders[None]:
    if status.state == "done" and status.edits:
        try:
            yield edit_order(status.edits, status.undo)
        except Refused as reason:
            raise InputError(
                f"Excel refused a change by {tool.label}, so all were taken back: {reason}"
            ) from reason
    if status.open_path:
        is_workbook = status.open_path.suffix == ".xlsx"
        yield ["open" if is_workbook else "browse", str(status.open_path)]
    if status.text:
        yield from _told(status.text, _INFORMATION if status.state == "done" else _WARNING)
