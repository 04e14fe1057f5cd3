"""Refresh: a result is built again in place, from its data as that is now."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.declaration import Context, Outcome, Tool, Unrecorded, tool
from datasmart_xl.tools.core.layout import PAGE, Previous
from datasmart_xl.tools.core.questions import Question
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.tools.core.running import run_unremembered
from datasmart_xl.tools.refreshing.record import Record, read_record, summary_sheets
from datasmart_xl.tools.refreshing.replacing import edited, has_additions, in_place
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.workbook.edits import Edit
from datasmart_xl.workbook.snapshot import Snapshot


@tool("Refresh", group="Workbook", icon="Refresh", order=5)
def refresh(context: Context) -> Outcome:
    """Builds a result again in place, after rows or columns have been added to its data.

    On a result's sheet it refreshes that result, on a sheet of data the results that were made from it, and
    anywhere else all of them. The options and what you typed in the yellow cells are kept. So are the sheets
    themselves, and with them any formulas that refer to them. Restore brings the earlier result back.
    """
    book, records = context.book, _chosen(context.book, context.selection.sheet)
    edits: list[Edit] = []
    outcomes, notes = [], []
    for record in records:
        outcome = _rebuilt(replace(context, book=book), record)
        own = in_place(book, record, outcome)
        if has_additions(book, record):
            notes.append(f"What you had added inside {record.sheet} has been replaced.")
        outcomes.append(outcome)
        edits += own
        if any(later.reads(record.sheets) for later in records):
            book = edited(book, own)
    shown = next((at for at, each in enumerate(records) if context.selection.sheet in each.sheets), None)
    names = [record.sheet for record in records]
    message = " ".join([f"Refreshed {listing(names)}.", *notes, "Restore undoes this."])
    is_in_sight = shown is not None and len(records) == 1 and not notes
    messages = [*filter(None, (each.message for each in outcomes)), *[message] * (not is_in_sight)]
    return Outcome(edits, "\n".join(messages), details={**outcomes[shown or 0].details, "refreshed": names})


def _chosen(book: Snapshot, sheet: str) -> list[Record]:
    """The results to refresh. Each comes after any that it is made from, such as a prepared table."""
    records = [read_record(book, name) for name in summary_sheets(book)]
    chosen = [each for each in records if each.sheet == sheet] or [
        each for each in records if sheet in each.sheets
    ][:1]
    if not chosen and book.sheet(sheet).formulas and _is_older_result(book, sheet):
        raise InputError(
            f"{sheet} has no record of how it was made, as no sheet from DataSmart 0.2 has. Select its data "
            "and press its button again. Refresh will work on the new sheet."
        )
    chosen = chosen or [each for each in records if each.reads({sheet})]
    chosen = chosen or [each for each in records if _tool_of(each)]
    if not chosen:
        raise InputError(
            "There is no result to refresh here. Refresh works on the sheets that buttons such as Forecast "
            "and Segment make, but not on those from DataSmart 0.2: press their button again."
        )
    for record in chosen:
        linked = (each for each in records if each.reads(record.sheets) or record.reads(each.sheets))
        chosen += [each for each in linked if each not in chosen]
    able = [each for each in chosen if _tool_of(each)]
    if not able:
        made_by = all_tools().get(chosen[0].tool)
        advice = f"Press {made_by.label} again." if made_by else "This DataSmart has no button that makes it."
        raise InputError(f"Refresh cannot build {chosen[0].sheet} again. {advice}")
    return _sources_first(able)


def _is_older_result(book: Snapshot, sheet: str) -> bool:
    """Version 0.2 kept its own notice in A9."""
    return "Press the button again for a sheet that fits" in (book.formula(sheet, 9, 1) or "")


def _sources_first(records: Sequence[Record]) -> list[Record]:
    waiting, ordered = list(records), []
    while waiting:
        free = (each for each in waiting if not any(each.reads(other.sheets) for other in waiting))
        ordered.append(next(free, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


def _tool_of(record: Record) -> Tool | None:
    found = all_tools().get(record.tool)
    return found if found and found.refreshes else None


def _rebuilt(context: Context, record: Record) -> Outcome:
    book, made_by = context.book, all_tools()[record.tool]
    ranges: dict[str, list[Area]] = {}
    for source in record.sources:
        if area := source.followed(book):
            ranges.setdefault(source.option, []).append(area)
        elif source.option:
            raise InputError(
                f"The cells that {record.sheet} was made from have been deleted. Select the new data and "
                f"press {made_by.label}."
            )
    typed = list(record.typed(book))
    given: dict[str, Any] = {**record.options, **ranges}
    given |= {each.option: entry.value for _, each, entry in typed if each.option}
    known = {option.name for option in made_by.options if not isinstance(option.details, Unrecorded)}
    sheets = {key: area.sheet for key, area in record.layout.parts.items()} | {PAGE: record.sheet}
    previous = Previous(sheets, {key: entry for key, _, entry in typed})
    selection = next((areas[0] for areas in ranges.values()), context.selection)
    again = Context(book, ranges.get("", [selection])[0], (), context.progress, previous)
    try:
        outcome = run_unremembered(made_by, again, {name: given[name] for name in given.keys() & known})
        if outcome.failed or outcome.layout is None:
            raise InputError(outcome.message)
    except Question as doubt:
        raise InputError(
            f"{record.sheet} was not refreshed. {doubt.question} Press {made_by.label} to answer that."
        ) from doubt
    except InputError as failure:
        raise InputError(f"{record.sheet} was not refreshed. {failure}") from failure
    return outcome
