"""What a live spreadsheet asks of Python when a button is pressed. Excel and Calc share it.

The host saves a temporary copy of the open workbook, calls `open_dialog` if the tool asks, then `start_job`,
and `poll_job` until the job has ended. A selection is Excel's address text with its sheet, and areas are
separated by commas. None of these raises: a problem comes back as a message to show.
"""

import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.errors import Cancelled, InputError
from datasmart_xl.functions.core.dispatch import describe
from datasmart_xl.functions.core.parameters import Kind
from datasmart_xl.tools.core.declaration import Context, Offer, Tool
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.core.running import option_text, run, split_ranges
from datasmart_xl.tools.core.undo import undo_edits
from datasmart_xl.workbook.edits import Edit
from datasmart_xl.workbook.snapshot import Snapshot


@dataclass(frozen=True)
class Field:
    """One line of a dialog. A `choice` must be one of `choices`; `text` may be picked from them or typed."""

    name: str
    label: str
    kind: Kind
    value: str
    help: str
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Dialog:
    """If there is a `problem`, the host shows that instead."""

    title: str
    help: str = ""
    fields: Sequence[Field] = ()
    problem: str = ""


@dataclass(frozen=True)
class JobStatus:
    """`text` is the progress while running, and afterwards the message to show, if any.

    When `done`, the host applies `edits`. If one fails it applies all of `undo`, passing over failures.
    """

    state: Literal["running", "done", "failed", "cancelled"]
    text: str = ""
    fraction: float | None = None
    edits: Sequence[Edit] = ()
    undo: Sequence[Edit] = ()
    open_path: Path | None = None


@dataclass
class _Job:
    progress: Progress = field(default_factory=lambda: Progress("Reading the workbook"))
    ended: threading.Event = field(default_factory=threading.Event)
    status: JobStatus = JobStatus("running")


_jobs: dict[int, _Job] = {}
_job_numbers = itertools.count(1)


def open_dialog(name: str, path: str, selection: str) -> Dialog:
    try:
        tool = find_tool(name)
        context = _context(tool, path, selection, Progress())
        suggested = tool.suggest(context) if tool.suggest and context else {}
    except Exception as failure:
        return Dialog("DataSmart", problem=describe(failure))
    fields = []
    for option in tool.options:
        value = suggested.get(option.name, option.default)
        choices = value.choices if isinstance(value, Offer) else option.choices
        fields.append(Field(option.name, option.label, option.kind, option_text(value), option.help, choices))
    return Dialog(tool.label, tool.summary, fields)


def start_job(name: str, path: str, selection: str, values: Mapping[str, str]) -> int:
    """`values` are the dialog's fields by name, or nothing if there was no dialog."""
    job, number = _Job(), next(_job_numbers)
    _jobs[number] = job

    def work() -> None:
        try:
            tool = find_tool(name)
            context = _context(tool, path, selection, job.progress)
            job.progress.step(tool.label)
            outcome = run(tool, context, values)
            undo = undo_edits(context.book, outcome.edits) if context else []
            state: Literal["done", "failed"] = "failed" if outcome.failed else "done"
            job.status = JobStatus(state, outcome.message, 1, outcome.edits, undo, outcome.open_path)
        except Cancelled:
            job.status = JobStatus("cancelled", "Cancelled. Nothing was changed.")
        except BaseException as failure:
            # A panic in a Rust library is not an Exception, and the host must still hear the end.
            job.status = JobStatus("failed", describe(failure))
        job.ended.set()

    threading.Thread(target=work, daemon=True).start()
    return number


def poll_job(number: int, wait: float = 0.1) -> JobStatus:
    """Waits up to `wait` seconds for the end. An ended job is reported once and then forgotten."""
    job = _jobs.get(number)
    if job is None:
        return JobStatus(
            "failed", "DataSmart's Python stopped before the end. Nothing was changed. Try again."
        )
    if not job.ended.wait(wait):
        return JobStatus("running", job.progress.text, job.progress.fraction)
    return _jobs.pop(number).status


def cancel_job(number: int) -> None:
    """Keep polling afterwards: a search ends as `done`, with its best so far."""
    if job := _jobs.get(number):
        job.progress.cancelled = True


def _context(tool: Tool, path: str, selection: str, progress: Progress) -> Context | None:
    if not tool.needs_workbook:
        return None
    if not path:
        raise InputError(f"Open a workbook first, then press {tool.label}.")
    book = Snapshot.open(path, "This workbook")
    areas = split_ranges(book, selection) or [book.selection]
    return Context(book, areas[0], tuple(areas[1:]), progress)
