"""Running a tool, in the same way for every host: read its options, run it, and check its edits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datasmart_xl.analytics.progress import Progress, watched_by
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.tables.memory import remembered_readings
from datasmart_xl.tools.buttons.restore import remember, restore
from datasmart_xl.tools.core.columns import ColumnOffer
from datasmart_xl.tools.core.declaration import Context, Offer, Outcome, Tool, Unrecorded
from datasmart_xl.tools.core.questions import Question
from datasmart_xl.tools.core.undo import overwrites
from datasmart_xl.tools.refreshing.recording import on_data, recorded
from datasmart_xl.workbook.edits import AddSheet, Clear, Edit, Wipe
from datasmart_xl.workbook.snapshot import Snapshot

_ONE_RANGE = re.compile(r"(?:'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|[^,;'\[])+")


def run(tool: Tool, context: Context | None, given: Mapping[str, Any]) -> Outcome:
    """`given` holds options as text or as their own types. Those left out are suggested, or default.

    The edits that come back can be applied to the workbook, and Restore can take them back.
    """
    outcome = run_unremembered(tool, context and on_data(tool, context), given)
    if context is None:
        return outcome
    refuse_what_cannot_apply(context.book, outcome.edits)
    if tool.body is restore:
        return outcome
    return replace(outcome, edits=[*outcome.edits, *remember(context.book, tool.label, outcome.edits)])


def run_unremembered(tool: Tool, context: Context | None, given: Mapping[str, Any]) -> Outcome:
    """As `run`, for Refresh, which has the edits of several tools checked and remembered as one."""
    try:
        with (
            np.errstate(all="ignore"),
            remembered_readings(),
            watched_by(context.progress if context else Progress()),
        ):
            options = _options(tool, context, given)
            outcome = tool.body(context, **options)
            return _recorded(tool, context, options, outcome) if context else outcome
    except Question as doubt:
        choices = next((option.choices for option in tool.options if option.name == doubt.option), ())
        raise Question(doubt.question, doubt.option, doubt.answers or choices) from None


def split_ranges(book: Snapshot, text: str, sheet: str = "") -> list[Area]:
    """Ranges separated by commas or semicolons. One with no sheet is on the same sheet as the one before."""
    areas: list[Area] = []
    for part in _ONE_RANGE.findall(text.strip().removeprefix("=")):
        if part.strip():
            areas.append(book.resolve(part.strip(), areas[-1].sheet if areas else sheet))
    return areas


def option_text(value: Any) -> str:
    """An option's value as a dialog shows it."""
    if isinstance(value, Offer | ColumnOffer):
        return value.value
    if isinstance(value, list | tuple):
        return (", " if value and isinstance(value[0], Area) else "\n").join(map(str, value))
    return cell_text(value)


def refuse_new_sheet_if_protected(book: Snapshot) -> None:
    if book.structure_protected:
        raise InputError(
            "The workbook's structure is protected, so no sheet can be added. Unprotect the workbook first."
        )


def _recorded(tool: Tool, context: Context, options: Mapping[str, Any], outcome: Outcome) -> Outcome:
    texts, ranges = {}, {}
    for option in tool.options:
        value = options[option.name]
        if value and option.kind in ("range", "ranges"):
            ranges[option.name] = [value] if option.kind == "range" else value
        elif not isinstance(option.details, Unrecorded):
            texts[option.name] = option_text(value)
    return recorded(tool, context, texts, ranges, outcome)


def _options(tool: Tool, context: Context | None, given: Mapping[str, Any]) -> dict[str, Any]:
    known = {option.name: option for option in tool.options}
    if unknown := set(given) - set(known):
        raise InputError(
            f'{tool.label} has no option "{min(unknown)}". It has: {", ".join(known) or "none"}.'
        )
    values = {name: _read(known[name], value, context) for name, value in given.items()}
    left_out = [option for option in tool.options if option.name not in values]
    suggested = _suggestions(tool, context, values, left_out)
    return values | {option.name: _read(option, suggested.get(option.name), context) for option in left_out}


def _suggestions(
    tool: Tool, context: Context | None, values: Mapping[str, Any], left_out: Sequence[Parameter]
) -> Mapping[str, Any]:
    if not (tool.suggest and context and left_out):
        return {}
    # The first option names the data, so the other suggestions should be about that.
    first = values.get(tool.options[0].name)
    areas: list[Any] = first if isinstance(first, list) else [first]
    if areas and isinstance(areas[0], Area):
        context = replace(context, selection=areas[0], more_selected=tuple(areas[1:]))
    try:
        return tool.suggest(context)
    except InputError:
        if any(option.required for option in left_out):
            raise
        return {}


def _read(option: Parameter, value: Any, context: Context | None) -> Any:
    text = option_text(value)
    if is_blank(text):
        if option.required:
            raise InputError(f"{option.label} is missing. {option.help}")
        return option.default
    if option.kind == "lines":
        return [line.strip() for line in text.splitlines() if line.strip()]
    if option.kind not in ("range", "ranges"):
        return option.read(text if isinstance(value, Offer | ColumnOffer) else value, option.label)
    assert context is not None
    areas = split_ranges(context.book, text, context.selection.sheet)
    if not areas or (option.kind == "range" and len(areas) > 1):
        raise InputError(f'{option.label} must be one block of cells, but it is "{text}".')
    return areas[0] if option.kind == "range" else areas


def refuse_what_cannot_apply(book: Snapshot, edits: Sequence[Edit]) -> None:
    if any(isinstance(edit, AddSheet) for edit in edits):
        refuse_new_sheet_if_protected(book)
    for name in (edit.area.sheet for edit in edits if isinstance(edit, Wipe)):
        if book.sheet(name).protected:
            raise InputError(f"The sheet {name} is protected. Unprotect it first.")
    for edit in overwrites(book, edits):
        area = book.trimmed(edit.area) if isinstance(edit, Clear) else edit.area
        sheet = book.sheet(area.sheet)
        for array in sheet.arrays.values():
            if array.area and array.area.overlap(area) and array.area.overlap(edit.area) != array.area:
                raise InputError(f"{area} is part of the array formula in {array.area}. Pick other cells.")
        if not sheet.protected:
            continue
        for row in range(area.top, area.bottom + 1):
            for column in range(area.left, area.right + 1):
                if book.locked(area.sheet, row, column):
                    raise InputError(
                        f"{Area.at(area.sheet, row, column)} is locked and its sheet is protected. "
                        "Unprotect the sheet first."
                    )
