"""Reading the inputs from what was selected: plain numbers, a table of estimates, or a list."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.calendar_words import month_number
from datasmart_xl.cells.kinds import cell_text, is_blank, kind_of
from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import cells_of
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.direction import names_chance
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.risk.distributions import DISTRIBUTIONS, HEADERS, Given, Input
from datasmart_xl.tools.buttons.risk.naming import names_of
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.number_formats import source_format
from datasmart_xl.workbook.snapshot import Snapshot

MOST_INPUTS = 1000

_MOST_ESTIMATE_COLUMNS = 8
# One estimate is usually at most this many times the one before it.
_WIDEST_STEP = 12
_PERIOD = re.compile(r"(?i)(?:(?:FY|Q|H|Y|Year|Month|Week) ?\d+|\d{4}[ABEF]?)")


@dataclass(frozen=True)
class Reading:
    """`notes` say how the selection was read. For a table, `rows` holds each input's likely value's cell."""

    inputs: list[Input]
    notes: list[str]
    rows: list[Area] = field(default_factory=list)


def from_numbers(book: Snapshot, areas: Sequence[Area], family: str, spread: float) -> Reading:
    """Each typed number becomes the centre of a distribution that reaches `spread` either way."""
    filled = [Area.at(a.sheet, *spot) for a in areas for spot in sorted(book.sheet(a.sheet).filled(a))]
    numbers = {
        cell: value
        for cell in filled
        if isinstance(value := book.value(cell.sheet, cell.top, cell.left), float)
    }
    formulas = [cell for cell in numbers if (cell.top, cell.left) in book.sheet(cell.sheet).formulas]
    values = {cell: value for cell, value in numbers.items() if cell not in formulas}
    if not values:
        held = f"{formulas[0]} holds a formula" if formulas else "The selection holds no number"
        raise InputError(
            f"{held}. Select the typed numbers that you are unsure of, or a table of Low, Likely and High."
        )
    refuse_too_many(len(values))
    inputs = []
    for (cell, value), name in zip(values.items(), names_of(book, list(values)), strict=True):
        reach = abs(value) * spread
        around = {"low": value - reach, "likely": value, "high": value + reach, "mean": value}
        around |= {"sd": reach / 2, "chance": value, "amount": 1.0}
        given = {key: Given(float(f"{around[key]:.15g}")) for key in DISTRIBUTIONS[family].parameters}
        shows = book.style(cell.sheet, cell.top, cell.left).number_format
        inputs.append(_checked(Input(name, family, shows, given, cell), cell))
    notes = []
    if family not in ("poisson", "yes-no"):
        usually = ", 19 times in 20" * ("sd" in DISTRIBUTIONS[family].parameters)
        notes.append(
            f"Each may be off by {spread:.0%} either way{usually}. Type your own estimates over these."
        )
    if formulas:
        notes.append(f"Formulas were left as they are: {listing([cell.local() for cell in formulas], 5)}.")
    return Reading(inputs, notes)


def three_points(table: Table) -> list[Column] | None:
    """The columns that are low, likely and high in most rows, in that order, whatever they are called."""
    columns = [column for column in number_columns(table) if np.isfinite(column.readable_numbers).any()]
    chances = chance_column(table)
    columns = [each for each in columns if not _names_period(each.header) and each is not chances]
    if len(columns) > _MOST_ESTIMATE_COLUMNS:
        return None
    found = []
    for unordered in combinations(columns, 3):
        numbers = np.array([column.readable_numbers for column in unordered])
        numbers = numbers[:, ~np.isnan(numbers).any(axis=0)]
        if order := _order_of_estimates(numbers):
            three = [unordered[at] for at in order]
            if _are_different_things(*numbers[order]) and not _is_headed_low_to_high(three):
                continue
            places = [column.index for column in three]
            # A column of counts or chances is in order too, but is further off, in place and in size.
            found.append(((max(places) - min(places), _relative_width(three)), three))
    return min(found, key=lambda each: each[0])[1] if found else None


def _names_period(header: str) -> bool:
    """Columns that are headed by years, quarters or months rise too."""
    is_period = (
        _PERIOD.fullmatch(header) or month_number(header) or header.isdigit() or kind_of(header) == "date"
    )
    return bool(is_period)


def _order_of_estimates(numbers: np.ndarray) -> list[int] | None:
    """Which of three columns, given as rows, are low, likely and high."""
    rising = np.argsort(numbers.sum(axis=1), kind="stable").tolist()
    for order in (rising, [rising[1], rising[0], rising[2]], [rising[0], rising[2], rising[1]]):
        low, likely, high = numbers[order]
        mostly_rises = 2 * ((low <= likely) & (likely <= high)).sum() > len(low)
        # A pessimistic column is the low end of a price, and the high end of a cost.
        is_always_between = ((likely - low) * (high - likely) >= 0).all()
        if (mostly_rises or is_always_between) and (low != high).any():
            return order
    return None


def _are_different_things(low: np.ndarray, likely: np.ndarray, high: np.ndarray) -> bool:
    """Price, Units and Revenue rise too, but are far apart in size, or two of them make the third."""
    if low.min() <= 0:
        return False
    is_far = max(np.median(likely / low), np.median(high / np.maximum(likely, low))) > _WIDEST_STEP
    is_made = np.allclose(low * likely, high) or np.allclose(low + likely, high)
    return bool(is_far or (is_made and len(low) > 2 and np.ptp(likely / low) > 1e-9))


def _is_headed_low_to_high(three: list[Column]) -> bool:
    return (three[0].name.casefold(), three[2].name.casefold()) in (("low", "high"), ("min", "max"))


def _relative_width(three: list[Column]) -> float:
    low, high = three[0].readable_numbers, three[2].readable_numbers
    return float(np.nanmedian(np.abs(high - low) / np.maximum(np.abs(low) + np.abs(high), 1e-300)))


def upright(table: Table) -> Table:
    """The table, turned if its low, likely and high values are three rows rather than three columns."""
    if len(table) != 3 or not table.names or len(table.grid.rows) > 4:
        return table
    with suppress(InputError):
        turned = read_table(table.grid.turned())
        across, down = three_points(turned), three_points(table)
        if across and _is_headed_low_to_high(across):
            return turned
        if across and down and _relative_width(across) < _relative_width(down) / 2:
            return turned
    return table


def number_columns(table: Table) -> list[Column]:
    """Without a column that only numbers the rows, which rises and stands before their labels."""
    columns = table.columns
    is_numbered = (
        [column.kind for column in columns[:2]] == ["number", "text"]
        and len(table) > 1
        and (np.diff(columns[0].filled_numbers) > 0).all()
    )
    return [column for column in columns[int(is_numbered) :] if column.kind == "number"]


def chance_column(table: Table) -> Column | None:
    """A risk register's probabilities. Only the header tells them from, say, the share of work done."""
    for column in number_columns(table):
        if names_chance(column.name) and (np.abs(column.filled_numbers - 0.5) <= 0.5).all():
            return column
    return None


def from_estimates(book: Snapshot, table: Table, family: str, overwritten: Collection[Area]) -> Reading:
    """An input for each row. Its parameters stay in the table, unless the draws are to replace them."""
    keys, columns = _parameter_columns(table, family)
    refuse_too_many(len(table))
    centre = columns[keys.index("likely") if "likely" in keys else -(family == "yes-no")]
    numbers = {column: column.numbers(blanks=True) for column in columns}
    labels = next((column for column in table.columns if column.kind == "text"), None)
    chances = chance_column(table) if "likely" in keys else None
    chances = None if chances in columns else chances
    inputs, rows, swapped = [], [], []
    for row in range(len(table)):
        blank = [column for column in columns if np.isnan(numbers[column][row])]
        if len(blank) == len(columns):
            continue
        # An item with only a likely value is certain.
        is_certain = len(blank) == 2 and "likely" in keys and centre not in blank
        if blank and not is_certain:
            raise InputError(f"{cell_of(blank[0], row)} is empty. Fill in that estimate.")
        given = {"amount": Given(1.0)} if family == "yes-no" else {}
        for key, column in zip(keys, [centre] * 3 if is_certain else columns, strict=True):
            given[key] = _given(column, row, float(numbers[column][row]), overwritten)
        cell = cell_of(centre, row)
        name = (cell_text(labels.values[row]) if labels else "") or names_of(book, [cell])[0]
        estimates = [numbers[column][row] for column in columns]
        if "likely" in keys and estimates[0] >= estimates[1] >= estimates[2] and np.ptp(estimates):
            given["low"], given["high"] = given["high"], given["low"]
            swapped.append(name)
        if chances:
            given["chance"] = _given(chances, row, float(chances.numbers(blanks=True)[row]), overwritten)
            if is_blank(chances.values[row]):
                raise InputError(f"{cell_of(chances, row)} is empty. Fill in that chance.")
        shows = book.style(cell.sheet, cell.top, cell.left).number_format if keys != ("chance",) else "0"
        inputs.append(_checked(Input(name, family, shows, given), cell))
        rows.append(cell)
    read = listing([f"{column.name} as {HEADERS[key]}" for key, column in zip(keys, columns, strict=True)])
    is_plain = all(column.name.casefold() == key for key, column in zip(keys, columns, strict=True))
    read += ". Low and High are taken as the extremes" * ("high" in keys)
    notes = [] if is_plain else [f"Read {read}."]
    if swapped:
        notes.append(f"For {listing(swapped, 5)}, the two ends are the other way round.")
    if chances:
        notes.append(f"Each happens with the chance in {chances.name}, and is 0 otherwise.")
    if unused := [column.name for column in number_columns(table) if column not in (*columns, chances)]:
        notes.append(f"Did not use {listing(unused)}.")
    return Reading(inputs, notes, rows)


def _parameter_columns(table: Table, family: str) -> tuple[tuple[str, ...], list[Column]]:
    keys, columns = DISTRIBUTIONS[family].parameters, number_columns(table)
    if len(keys) == 3:
        columns = three_points(table) or columns
    elif family == "uniform" and (three := three_points(table)):
        columns = [three[0], three[2]]
    elif family == "uniform":
        columns.sort(key=lambda column: column.filled_numbers.sum())
    elif family == "yes-no":
        # The chances are the column that stays between 0 and 1. Without an amount, yes is 1.
        columns.sort(key=lambda column: not (np.abs(column.filled_numbers - 0.5) <= 0.5).all())
        keys = keys[: max(len(columns), 1)]
    if len(columns) != len(keys):
        raise InputError(
            f"A {DISTRIBUTIONS[family].name} input needs a column each for "
            f"{listing([HEADERS[key] for key in keys])}, "
            f"but {table.grid.label} has {len(columns)} of numbers. Select only those, with their labels."
        )
    return keys, columns


def is_list(table: Table) -> bool:
    """Whether it has a column of values, and then one of chances that add up to 100%."""
    last = table.columns[-1]
    return len(table.columns) > 1 and last.kind == "number" and abs(last.filled_numbers.sum() - 1) < 1e-6


def from_list(book: Snapshot, table: Table) -> Reading:
    """One input that takes each value with the chance beside it. Whole numbers may be counts instead."""
    if len(table.columns) < 2:
        raise InputError(
            f"A list needs a column of values and then one of chances, but {table.grid.label} has one column."
        )
    refuse_too_many(len(table))
    values, chances = table.columns[-2:]
    weights = chances.numbers()
    if (
        (weights < 0).any()
        or not weights.any()
        or ((weights % 1).any() and min(abs(weights.sum() - 1), abs(weights.sum() / 100 - 1)) > 0.005)
    ):
        raise InputError(
            f"The chances in {chances.label} add up to {weights.sum():.1%}. "
            "They must be positive and add up to 100%."
        )
    if blanks := [row for row, value in enumerate(values.values) if is_blank(value)]:
        raise InputError(f"{cell_of(values, blanks[0])} is empty, but has a chance beside it.")
    is_numeric = values.kind == "number"
    order = np.argsort(values.numbers(), kind="stable").tolist() if is_numeric else range(len(table))
    shown = values.numbers().tolist() if is_numeric else values.values
    choices = tuple(
        (_given(values, row, shown[row]), _given(chances, row, float(weights[row]))) for row in order
    )
    shows = source_format(book, values) if is_numeric else "General"
    note = f"Read {values.name} as the values and {chances.name} as their chances."
    return Reading([Input(values.name, "list", shows, choices=choices)], [note])


def with_targets(book: Snapshot, reading: Reading, areas: Sequence[Area]) -> Reading:
    """The inputs, each drawn into one of these cells. A single input is drawn afresh for each of them."""
    refuse_too_many(sum(area.size for area in areas))
    cells = list(dict.fromkeys(cell for area in areas for cell in cells_of(area)))
    if len(reading.inputs) not in (1, len(cells)):
        raise InputError(
            f"There are {len(cells):,} cells to make uncertain, "
            f"but the parameters describe {len(reading.inputs):,} inputs."
        )
    inputs = []
    for at, (cell, name) in enumerate(zip(cells, names_of(book, cells), strict=True)):
        source, value = reading.inputs[at % len(reading.inputs)], book.value(cell.sheet, cell.top, cell.left)
        if (cell.top, cell.left) in book.sheet(cell.sheet).formulas:
            raise InputError(
                f"{cell} holds a formula, which a draw would overwrite. Clear it, or pick other cells."
            )
        if isinstance(value, str) and source.distribution != "list":
            raise InputError(
                f'{cell} holds the text "{value[:40]}", which a draw would overwrite. Pick other cells.'
            )
        if any(
            used and used.overlap(cell)
            for used in [source.past, *(given.cell for pair in source.choices for given in pair)]
        ):
            raise InputError(f"{cell} is part of the data that it would be drawn from. Pick other cells.")
        is_own = (len(reading.inputs) == len(cells) and bool(reading.rows)) or name == cell.local()
        inputs.append(replace(source, name=source.name if is_own else name, target=cell))
    return Reading(inputs, reading.notes)


def refuse_too_many(count: int) -> None:
    if count > MOST_INPUTS:
        raise InputError(f"That is {count:,} inputs, and the limit is {MOST_INPUTS:,}. Select fewer.")


def cell_of(column: Column, row: int) -> Area:
    assert column.grid.area is not None
    place = int(column.rows[row]), column.index
    return column.grid.area.cell(*(place[::-1] if column.grid.is_turned else place))


def _given(column: Column, row: int, value: float | str, overwritten: Collection[Area] = ()) -> Given:
    """A number that is stored as text, or whose cell is about to be overwritten, is copied and not linked."""
    cell = cell_of(column, row)
    stays = column.values[row] == value and not any(area.overlap(cell) for area in overwritten)
    return Given(value, cell if stays else None)


def _checked(found: Input, cell: Area) -> Input:
    numbers = {key: given.value for key, given in found.parameters.items() if isinstance(given.value, float)}
    ordered = [numbers[key] for key in ("low", "likely", "high") if key in numbers]
    problem = None
    if ordered != sorted(ordered):
        problem = (
            f"has {listing([f'{HEADERS[key]} {value:,.12g}' for key, value in numbers.items()])}, "
            "which are out of order"
        )
    elif numbers.get("sd", 0) < 0:
        problem = "has a negative standard deviation"
    elif not 0 <= numbers.get("chance", 0) <= 1:
        problem = f"has the chance {numbers['chance']:g}, which must be between 0% and 100%"
    elif found.distribution in ("lognormal", "gamma", "poisson") and (
        numbers["mean"] < 0 or (numbers["mean"] == 0 and found.distribution != "poisson")
    ):
        problem = (
            f"has the mean {numbers['mean']:g}, "
            f"but a {DISTRIBUTIONS[found.distribution].name} mean must be positive"
        )
    if problem:
        raise InputError(f"{found.name} ({cell}) {problem}.")
    return found
