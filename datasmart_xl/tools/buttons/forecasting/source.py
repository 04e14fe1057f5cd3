"""Where a table keeps its dates, amounts and ids, and how the Forecast dialog is prefilled."""

import re
from typing import Any

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import spread_sample
from datasmart_xl.cells.numbers import is_ambiguous, parse_number
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.date_parts import date_parts, joined_dates
from datasmart_xl.tables.time.period_labels import labelled_periods
from datasmart_xl.tables.time.periods import Step
from datasmart_xl.tables.time.series import Times
from datasmart_xl.tools.buttons.forecasting.grids import PRODUCT_HEADER, DemandRanges, across
from datasmart_xl.tools.core.declaration import Context, Offer
from datasmart_xl.tools.core.selection import column_area, find_column, selected_block, table_in
from datasmart_xl.workbook.snapshot import Snapshot

_NONE, _EVERY = "(none)", "(every column)"
_TIME_HEADER = re.compile(r"\b(t|time|date|day|week|month|quarter|year|period|step)\b", re.IGNORECASE)
_AMOUNT_HEADER = re.compile(r"demand|sales|sold|units|quantity|qty|volume|amount|revenue", re.IGNORECASE)
_FLOW_HEADER = re.compile(
    r"turnover|cost|spend|expens|profit|income|total|orders|payment|usage", re.IGNORECASE
)
_LEVEL_HEADER = re.compile(
    r"price|index|average|percent|%|temperature|population|balance|inventory|headcount"
    r"|(?<![a-z])(rate|ratio|avg|mean|level|share|score|stock|pop|temp)(?![a-z])",
    re.IGNORECASE,
)
_AN_HOUR = 1 / 24


def suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    if source := across(context.book, area):
        is_sales = source.ids and adds_up(context.book, source) is not False
        return {"data": area, "gaps": "zero" if is_sales else "interpolate"}
    area, table = table_in(context.book, area)
    dates = _date_column(table)
    timing = _time_columns(table, dates) if dates else []
    numeric = [column for column in table.columns if column.kind == "number" and column not in timing]
    measured = [
        c for c in numeric if table.role(c) not in (Role.ID, Role.CATEGORY, Role.COUNTER, Role.PERIOD)
    ]
    amounts = measured or numeric
    named = next((column for column in amounts if _AMOUNT_HEADER.search(column.header)), None)
    values = named.name if named else amounts[-1].name if amounts else ""
    when = dates and (joined_dates(timing) or labelled_periods(dates) or dates)
    ids = None
    if when and len(when.labels(blanks=True).levels) < len(when):
        ids = _id_column([column for column in table.columns if column not in (*timing, *amounts)])
    elif when and not named and len(amounts) > 2 and table.has_header:
        values = _EVERY if amounts == table.columns[len(timing) :] else values
    spacing = _even_spacing(when) if when and when.kind == "date" else 1
    step: Step = "hour" if spacing < 1.01 * _AN_HOUR else "auto"
    is_level = _is_level(values)
    if is_level and not ids and 0 < spacing < 0.99 and round(spacing / _AN_HOUR, 2) != 1:
        dates = None  # Readings must not be summed, so they are taken in the order of the rows.
    names = [column.name for column in table.columns]
    return {
        "data": area,
        "gaps": "interpolate" if is_level or (when and _has_a_row_a_period(when, step)) else "zero",
        "step": step,
        "values": Offer(values, [*names, _EVERY]),
        "dates": Offer(dates.name if dates else _NONE, [_NONE, *names]),
        "ids": Offer(ids.name if ids else _NONE, [_NONE, *names]),
    }


def read_source(
    book: Snapshot, data: Area, values: str | None, dates: str | None, ids: str | None
) -> DemandRanges:
    if source := across(book, data):
        return source
    area, table = table_in(book, data)
    if not values:
        raise InputError(f"{area} has no column of numbers to forecast.")
    when, who = (
        find_column(table.columns, name, label) if name and name != _NONE else None
        for name, label in ((dates, "Date column"), (ids, "Id column"))
    )
    if when is None and (who or values == _EVERY):
        raise InputError("Many series need a date column, to line their periods up.")
    timing = _time_columns(table, when) if when else []
    places = [column.index for column in timing]
    times = area.part(0, min(places), None, max(places) - min(places) + 1) if timing else None
    time_name = when.header if when else ""
    if values != _EVERY:
        amount = find_column(table.columns, values, "Values column")
        groups = column_area(area, who) if who else None
        return DemandRanges(amount.header, column_area(area, amount), times, groups, time_name)
    if times is None or not table.has_header or area.right - times.right < 2:
        raise InputError(f"{_EVERY} needs a date column, and headed columns of amounts to its right.")
    block = area.part(0, max(places) + 1)
    # Parts of dates are told apart by their headers.
    return DemandRanges("", block.part(1), times.part(int(times.width == 1)), block.part(height=1), time_name)


def adds_up(book: Snapshot, source: DemandRanges) -> bool | None:
    """Whether the values can be totalled, as sales can and prices cannot. `None` if nothing tells."""
    if _is_level(source.name):
        return False
    if _AMOUNT_HEADER.search(source.name) or _FLOW_HEADER.search(source.name):
        return True
    rows = spread_sample(book.grid(source.values).rows)
    cells = (cell for row in rows for cell in row if not is_ambiguous(cell))
    parsed = (parse_number(cell) if isinstance(cell, str) else cell for cell in cells)
    numbers = np.array([number for number in parsed if isinstance(number, float)])
    if not (numbers % 1).any():
        return True
    could_be_money = np.allclose(numbers, numbers.round(2), rtol=1e-12, atol=0)
    return None if could_be_money else False


def _is_level(header: str) -> bool:
    """Total price is an amount."""
    return bool(_LEVEL_HEADER.search(header)) and not re.search(r"(?i)total|sold|amount", header)


def _time_columns(table: Table, dates: Column) -> list[Column]:
    """The date column, with any others that hold the rest of its dates."""
    pairs = (table.grid_columns[max(start, 0) : start + 2] for start in (dates.index, dates.index - 1))
    for columns in (table.columns, *pairs):
        if dates in (parts := date_parts(columns)):
            return parts
    return [dates]


def _even_spacing(dates: Column) -> float:
    """The days between readings taken at a steady pace, or 1 for any other dates."""
    if len(dates.unlike("number")):
        return 1
    gaps = np.diff(np.unique(dates.numbers())).round(5)
    return float(np.median(gaps)) if len(gaps) and np.mean(gaps == np.median(gaps)) > 0.85 else 1


def _date_column(table: Table) -> Column | None:
    dated = [column for column in table.columns if column.kind == "date"]
    if dated or len(table.columns) == 1:
        return next(iter(dated), None)
    if parts := date_parts(table.columns) if len(table.columns) > 2 else None:
        return parts[0]
    if labelled := next(filter(labelled_periods, table.columns), None):
        return labelled
    timed = [
        c for c in table.columns if _TIME_HEADER.search(c.header) and not _AMOUNT_HEADER.search(c.header)
    ]
    for column in (column for column in timed if column.kind == "number"):
        is_whole = len(timed) == 1 < len(table.columns) - 1 or len(_time_columns(table, column)) > 1
        # Weeks that start again each season do not put a series in order, and nor do their years.
        if is_whole or len(column.labels(blanks=True).levels) == len(column):
            return column
    first = table.columns[0]
    return first if first.kind == "number" and (np.diff(first.numbers(blanks=True)) == 1).all() else None


def _id_column(columns: list[Column]) -> Column | None:
    groups = [column for column in columns if 1 < len(column.labels(blanks=True).levels) <= len(column) / 2]
    # A mostly empty column holds remarks.
    groups = [column for column in groups if np.mean(column.labels(blanks=True).codes < 0) < 0.2]
    return next(
        (column for column in groups if PRODUCT_HEADER.search(column.header)), next(iter(groups), None)
    )


def _has_a_row_a_period(dates: Column, step: Step) -> bool:
    """In such a series a rare missing period was not recorded. In a list of sales, nothing was sold."""
    try:
        times = Times.read(dates)
    except InputError:
        return False
    periods = times.timeline(step=step).calendar.period_of(times.values)
    return len(np.unique(periods)) == len(periods) > 0.85 * (int(np.ptp(periods)) + 1)
