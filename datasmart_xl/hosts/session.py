"""What a live spreadsheet asks of Python when a button is pressed. Excel and Calc share it.

The host saves a temporary copy of the open workbook, calls `open_dialog` if the tool asks, then `start_job`,
and `poll_job` until the job has ended. After a dialog it calls `close_dialog`. A selection is Excel's address
text with its sheet, and areas are separated by commas. None of these raises: a problem comes back as a
message to show.
"""

import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.errors import Cancelled, InputError
from datasmart_xl.functions.core.dispatch import describe
from datasmart_xl.functions.core.parameters import Kind, Parameter
from datasmart_xl.tools.core.columns import ColumnLine, ColumnOffer, RolesArg, options_from_list
from datasmart_xl.tools.core.declaration import Context, Offer, Tool
from datasmart_xl.tools.core.questions import Asked, Question
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.core.running import option_text, run, split_ranges
from datasmart_xl.tools.core.undo import undo_edits
from datasmart_xl.tools.refreshing.recording import on_data
from datasmart_xl.workbook.edits import Edit
from datasmart_xl.workbook.snapshot import Snapshot


@dataclass(frozen=True)
class Field:
    """One line of a dialog. A `choice` must be one of `choices`; `text` may be picked from them or typed.

    A field with `columns` is shown as their list, which also fills the option named `roles_option`.
    """

    name: str
    label: str
    kind: Kind
    value: str
    help: str
    choices: Sequence[str] = ()
    columns: Sequence[ColumnLine] = ()
    roles_option: str = ""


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
    A job that failed with a `question` needs that field added to its dialog, and `text` is then the question.
    """

    state: Literal["running", "done", "failed", "cancelled"]
    text: str = ""
    fraction: float | None = None
    edits: Sequence[Edit] = ()
    undo: Sequence[Edit] = ()
    open_path: Path | None = None
    question: Field | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class _Job:
    progress: Progress = field(default_factory=lambda: Progress("Reading the workbook"))
    ended: threading.Event = field(default_factory=threading.Event)
    status: JobStatus = JobStatus("running")


# A pivot with more columns than this gets a text box in place of the list.
_MOST_LISTED_COLUMNS = 150
_jobs: dict[int, _Job] = {}
_job_numbers = itertools.count(1)
# The copy that the open dialog has read, by its path and time of saving, so that OK need not read it again.
_under_dialog: dict[tuple[str, int], Snapshot] = {}


def open_dialog(name: str, path: str, selection: str) -> Dialog:
    try:
        tool = find_tool(name)
        context = _context(tool, path, selection, Progress())
        if context:
            close_dialog()
            _under_dialog[_version(path)] = context.book
        suggested = tool.suggest(on_data(tool, context)) if tool.suggest and context else {}
        fields = [_field(tool, option, suggested.get(option.name, option.default)) for option in tool.options]
    except Exception as failure:
        return Dialog("DataSmart", problem=describe(failure))
    hidden = {option.name for option in tool.options if isinstance(option.details, Asked)}
    hidden |= {each.roles_option for each in fields}
    return Dialog(tool.label, tool.summary, [each for each in fields if each.name not in hidden])


def close_dialog() -> None:
    _under_dialog.clear()


def column_values(listed: Field, ticks: Sequence[bool], roles: Sequence[str]) -> dict[str, str]:
    """The options, by name, that a list of columns stands for once the user has been through it."""
    columns, changed_roles = options_from_list(listed.columns, ticks, roles)
    values = {listed.name: listed.value if columns is None else columns}
    return values | ({listed.roles_option: changed_roles} if listed.roles_option else {})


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
            job.status = JobStatus(
                state, outcome.message, 1, outcome.edits, undo, outcome.open_path, details=outcome.details
            )
        except Question as doubt:
            job.status = _asking(tool, doubt)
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
    book = _under_dialog.get(_version(path)) or Snapshot.open(path, "This workbook")
    areas = split_ranges(book, selection) or [book.selection]
    return Context(book, areas[0], tuple(areas[1:]), progress)


def _version(path: str) -> tuple[str, int]:
    return path, Path(path).stat().st_mtime_ns if Path(path).exists() else 0


def _field(tool: Tool, option: Parameter, value: Any) -> Field:
    choices = value.choices if isinstance(value, Offer) else option.choices
    plain = Field(option.name, option.label, option.kind, option_text(value), option.help, choices)
    if not isinstance(value, ColumnOffer) or len(value.table.columns) > _MOST_LISTED_COLUMNS:
        return plain
    roles_option = next((each.name for each in tool.options if isinstance(each.details, RolesArg)), "")
    lines = [line if roles_option else replace(line, roles=[line.role]) for line in value.lines()]
    return replace(plain, columns=lines, roles_option=roles_option)


def _asking(tool: Tool, doubt: Question) -> JobStatus:
    option = next(option for option in tool.options if option.name == doubt.option)
    answers = doubt.answers or (("yes", "no") if option.kind == "boolean" else ())
    asked = Field(option.name, option.label, "choice" if answers else option.kind, "", option.help, answers)
    return JobStatus("failed", doubt.question, question=asked)
