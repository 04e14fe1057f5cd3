"""The Uncertain inputs button."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.direction import names_an_end, names_spread
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.risk import input_sources as sources
from datasmart_xl.tools.buttons.risk.correlations import read_correlations
from datasmart_xl.tools.buttons.risk.distributions import DISTRIBUTIONS
from datasmart_xl.tools.buttons.risk.input_sheet import InputSheet
from datasmart_xl.tools.buttons.risk.naming import DRAW_HEADER
from datasmart_xl.tools.buttons.risk.past_data import from_past
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.questions import Question
from datasmart_xl.tools.core.selection import region_around, table_in
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook.edits import Edit, Format, SetFormula, SetValues
from datasmart_xl.workbook.formula_text import shifted
from datasmart_xl.workbook.snapshot import Snapshot

_USUAL_SPREAD = 0.2
# A table this long is taken for past data. A shorter column of numbers could as well be a model's inputs.
_MOST_ESTIMATES = 200
_SURELY_PAST, _SURELY_INPUTS = 40, 14
_FROM_PAST = ("resample", "fit")


def _suggest(context: Context) -> dict[str, Any]:
    book, cell = context.book, context.selection
    if cell.size == 1 and not context.more_selected:
        region = region_around(book, cell)
        table = _table(book, region)
        is_number = isinstance(book.value(cell.sheet, cell.top, cell.left), float)
        # A selected number is the input itself, unless it is among three-point estimates or past data.
        if table and (
            not is_number or (table.has_header and _likely_family(table, False) in ("triangular", "fit"))
        ):
            return {"cells": [region]}
    return {"cells": [cell, *context.more_selected]}


@tool(
    "Uncertain inputs",
    group="Predict",
    icon="FunctionsStatisticalInsertGallery",
    order=65,
    suggest=_suggest,
    refreshes=False,
)
def uncertain_inputs(
    context: Context,
    cells: Annotated[
        list[Area], Arg("The numbers that you are unsure of, a table of Low, Likely and High, or past data.")
    ],
    distribution: Annotated[
        Literal[
            "auto",
            "triangular",
            "pert",
            "normal",
            "lognormal",
            "gamma",
            "uniform",
            "poisson",
            "yes-no",
            "list",
            "resample",
            "fit",
        ],
        "The shape of the uncertainty. Fit ranks distributions on past data, and uses the best.",
    ] = "auto",
    parameters: Annotated[
        Area | None, "To draw into Cells from elsewhere: a row of estimates for each, a list, or past data."
    ] = None,
    spread: Annotated[
        float | None,
        Arg("For plain numbers: how far each may be out, either way.", default="20%", minimum=0, maximum=10),
    ] = None,
    correlations: Annotated[Area | None, "A square table of rank correlations between the inputs."] = None,
) -> Outcome:
    """Turn numbers that you are unsure of into random draws, ready for Simulate and Solve.

    The draws are made on a new sheet by Excel's own functions of RAND(), so the model works with no add-in.
    Plain numbers are replaced by their draws, and kept on that sheet as the likely values. A table with a row
    for each input gains a column of draws, unless your formulas already use its likely values: then the
    draws replace those. It holds Low, Likely and High; Low and High; a mean and a standard deviation; or a
    chance and an amount, which may be three estimates too. A list has values and then their chances.
    """
    book = context.book
    reading, beside = _read(book, cells, distribution, parameters, spread)
    if not reading.inputs:
        raise InputError(f"{parameters or cells[0]} has no row of numbers to make an input from.")
    if beside:
        targets = [Area.at(cell.sheet, cell.top, beside.left) for cell in reading.rows]
        inputs = [replace(each, target=cell) for each, cell in zip(reading.inputs, targets, strict=True)]
        reading = replace(reading, inputs=inputs)
    inputs, notes = reading.inputs, list(reading.notes)
    matrix = read_correlations(book, correlations, inputs) if correlations else None
    sheet = InputSheet(free_sheet_name(book, "Uncertain inputs"), inputs, matrix)
    pairs = list(zip(inputs, sheet.draws, strict=True))
    edits = [
        *sheet.edits,
        *(SetFormula(each.target, f"={draw.reference()}") for each, draw in pairs if each.target),
    ]
    if matrix:
        notes.append(f"{len(matrix.members)} of them are correlated.")
        if not matrix.can_strengthen:
            notes.append("The correlations are at the edge of the possible, and come out up to 0.02 weaker.")
    if beside:
        edits += _column_of_draws(book, beside, reading)
        notes.append(f"The draws are in {beside}. Use them in your formulas, and press Simulate.")
    else:
        notes.append(
            "Press Simulate next."
            if inputs[0].target
            else "Use the draws in your formulas, and press Simulate."
        )
    kinds = {DISTRIBUTIONS[each.distribution].name for each in inputs}
    count = f"{len(inputs):,} uncertain {'input' if len(inputs) == 1 else 'inputs'}"
    opening = f'Made {count} ({", ".join(sorted(kinds))}) on the sheet "{sheet.name}".'
    listed = [
        {"name": each.name, "cell": str(each.target or draw), "distribution": each.distribution}
        | {key: given.value for key, given in each.parameters.items()}
        | (
            {"fits": [{"distribution": fit.family, "aic": fit.aic, "gap": fit.gap} for fit in each.fits]}
            if each.fits
            else {}
        )
        for each, draw in pairs
    ]
    return Outcome(edits, " ".join([opening, *notes]), details={"sheet": sheet.name, "inputs": listed})


def _read(
    book: Snapshot, cells: list[Area], family: str, parameters: Area | None, spread: float | None
) -> tuple[sources.Reading, Area | None]:
    """The inputs, and for a table of estimates the empty column beside it that is to take their draws."""
    if parameters:
        table = sources.upright(table_in(book, book.trimmed(parameters))[1])
        family = (_likely_family(table, has_targets=True) or "fit") if family == "auto" else family
        return sources.with_targets(book, _from_table(book, table, family, cells), cells), None
    area = book.trimmed(cells[0])
    found = _table(book, area) if len(cells) == 1 and area.size > 1 and spread is None else None
    if found and family == "auto":
        family = _likely_family(found, has_targets=False) or family
        pair = sources.number_columns(found)
        if family == "auto" and len(found) <= _SURELY_INPUTS and len(pair) == 2 and found.has_header:
            question = (
                f"Are {pair[0].name} and {pair[1].name} the two ends of a range (uniform), a mean and its "
                "standard deviation (normal), or separate numbers that each may vary (triangular)?"
            )
            raise Question(question, "distribution", ("uniform", "normal", "triangular"))
        if family == "auto" and len(found) > _SURELY_INPUTS:
            question = f"Does {area} hold past data to fit, or inputs that each may vary (triangular)?"
            raise Question(question, "distribution", ("fit", "resample", "triangular"))
    if found and family != "auto" and _describes(found, family):
        reading = _from_table(book, found, family, [])
        if centres := _centres_that_feed_a_model(book, reading):
            reading = sources.with_targets(book, _from_table(book, found, family, centres), centres)
            note = (
                f"Your formulas use {listing([area.local() for area in centres], 3)}, so the draws "
                "replace those numbers, which the new sheet keeps."
            )
            return replace(reading, notes=[*reading.notes, note]), None
        has_column = reading.rows and not found.grid.is_turned
        return reading, _room_beside(book, found, reading) if has_column else None
    if family in (*_FROM_PAST, "list"):
        raise InputError(
            f"For {family}, select the {'values and their chances' if family == 'list' else 'past data'}, "
            "or give them as Parameters."
        )
    family = "triangular" if family == "auto" else family
    if found and found.has_header and found.grid.area and not found.grid.is_turned:
        # Years that head the columns are no inputs.
        top = found.grid.area.top + int(found.rows[0])
        if any(column.header.isdigit() for column in found.columns):
            cells = [replace(area, top=top)]
    return sources.from_numbers(book, cells, family, _USUAL_SPREAD if spread is None else spread), None


def _table(book: Snapshot, area: Area) -> Table | None:
    with suppress(InputError):
        return sources.upright(table_in(book, area)[1])
    return None


def _likely_family(table: Table, has_targets: bool) -> str | None:
    """What the values suggest that a table describes, or `None` if it could be plain inputs."""
    columns = sources.number_columns(table)
    if len(table) <= _MOST_ESTIMATES and sources.three_points(table):
        return "triangular"
    if len(table) > _SURELY_PAST:
        return "fit"
    if len(columns) <= 2 and sources.is_list(table) and (has_targets or table.has_header):
        return "list"
    if len(columns) != 2 or len(table) > _SURELY_INPUTS or not (has_targets or table.has_header):
        return None
    first, second = (column.readable_numbers for column in columns)
    is_chance = [0 < column.filled_numbers.min() <= column.filled_numbers.max() < 1 for column in columns]
    if (is_chance[0] and not is_chance[1]) or sources.chance_column(table):
        return "yes-no"
    if names_spread(columns[1].header):
        return "normal"
    if all(names_an_end(column.header) for column in columns):
        return "uniform"
    # Budget and Actual look just like Low and High. Only Parameters are known to be one or the other.
    return ("normal" if (second < first).any() else "uniform") if has_targets else None


def _describes(table: Table, family: str) -> bool:
    """Whether the table holds a distribution's parameters or data, rather than numbers to be replaced."""
    if family in (*_FROM_PAST, "list"):
        return True
    columns, needed = len(sources.number_columns(table)), len(DISTRIBUTIONS[family].parameters)
    is_wide = table.has_header and columns >= max(needed, 2)
    return is_wide or (columns >= 3 and sources.three_points(table) is not None)


def _from_table(book: Snapshot, table: Table, family: str, overwritten: list[Area]) -> sources.Reading:
    if family in _FROM_PAST:
        return from_past(book, table, fit=family == "fit")
    return (
        sources.from_list(book, table)
        if family == "list"
        else sources.from_estimates(book, table, family, overwritten)
    )


def _centres_that_feed_a_model(book: Snapshot, reading: sources.Reading) -> list[Area]:
    """A table's typed likely values or means, if more is worked out from them than their totals.

    Draws beside such a table would never reach the model's result. A formula that also reads the other
    estimates, such as (Low + 4 Likely + High) / 6, is about the estimates and must keep them.
    """
    if not reading.rows or not {"likely", "mean"} & set(reading.inputs[0].parameters):
        return []
    if any(book.formula(cell.sheet, cell.top, cell.left) for cell in reading.rows):
        return []

    from datasmart_xl.simulation.flow import dependents, joined_areas

    centres = list(joined_areas(reading.rows))
    fed = dependents(book, centres)
    if all(_is_total(book.formula(cell.sheet, cell.top, cell.left) or "") for cell in fed):
        return []
    linked = {given.cell for each in reading.inputs for given in each.parameters.values() if given.cell}
    others = sorted(linked - set(reading.rows), key=lambda cell: (cell.left, cell.top))
    typed = [cell for cell in others if not book.formula(cell.sheet, cell.top, cell.left)]
    # Where the other estimates are worked out from the likely value, they would move with its draws.
    if fed & set(others) or fed & dependents(book, list(joined_areas(typed))):
        return []
    return centres


def _is_total(formula: str) -> bool:
    return bool(re.fullmatch(r"=(SUM\(|SUBTOTAL\(\d+,)[A-Z0-9:,]+\)", formula.upper().replace(" ", "")))


def _room_beside(book: Snapshot, table: Table, reading: sources.Reading) -> Area:
    """The inputs' rows of the first empty column to the right that has room for a header and a total."""
    assert table.grid.area is not None
    first, last = reading.rows[0], reading.rows[-1]
    strip = Area(
        first.sheet,
        max(table.grid.area.top - 1, 1),
        table.grid.area.right + 1,
        last.top + 2,
        table.grid.area.right + 1,
    )
    sheet = book.sheet(first.sheet)
    while any(True for _ in sheet.filled(strip)) or any(strip.contains(*spot) for spot in sheet.formulas):
        strip = strip.part(0, 1, None, 1)
    return Area(first.sheet, first.top, strip.left, last.top, strip.left)


def _column_of_draws(book: Snapshot, column: Area, reading: sources.Reading) -> list[Edit]:
    """Heads and formats the draws, and gives them the totals that the table has for its likely values."""
    edits: list[Edit] = [Format(each.target, each.shows) for each in reading.inputs if each.target]
    likely, drawn = reading.rows[0].left, {cell.top for cell in reading.rows}
    if column.top > 1 and not any(True for _ in book.sheet(column.sheet).filled(column.cell(-1))):
        edits += [
            SetValues(column.cell(-1), [[DRAW_HEADER]]),
            Format(column.cell(-1), bold=True, align="right", color=styles.INK, width=14),
        ]
    totals = {
        row: shifted(formula, 0, column.left - likely)
        for row in sorted(set(range(column.top, column.bottom + 3)) - drawn)
        if _is_total(formula := book.formula(column.sheet, row, likely) or "")
    }
    # A register of risks seldom has a total, but that is the result to simulate.
    if not totals and len(drawn) > 1 and "chance" in reading.inputs[0].parameters:
        totals[column.bottom + 1] = f"=SUM({column.local()})"
        beside = Area(column.sheet, column.bottom + 1, 1, column.bottom + 1, column.left - 1)
        if not any(True for _ in book.sheet(column.sheet).filled(beside)):
            label = beside.cell(0, beside.width - 1)
            edits += [SetValues(label, [["Total"]]), Format(label, bold=True, align="right")]
    for row, formula in totals.items():
        cell = Area.at(column.sheet, row, column.left)
        edits += [SetFormula(cell, formula), Format(cell, reading.inputs[0].shows, bold=True)]
    return edits
