"""Which columns the Forecast button offers as its dates, values, ids and drivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import label_key
from datasmart_xl.errors import InputError
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import likely_amount
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.grids import across
from datasmart_xl.tables.time.layout import (
    Layout,
    has_a_column_a_series,
    has_short_years,
    layout_of,
    planned_columns,
)
from datasmart_xl.tables.time.periods import Step
from datasmart_xl.tables.time.time_columns import as_times, time_columns
from datasmart_xl.tools.core.columns import ColumnOffer, chosen_columns, columns_text
from datasmart_xl.tools.core.declaration import Context, Offer
from datasmart_xl.tools.core.selection import find_column, selected_block, table_in

NONE, EVERY = "(none)", "(every column)"


@dataclass(frozen=True)
class Choices:
    """The button's options that say how to read the table."""

    values: str | None
    dates: str | None
    ids: str | None
    drivers: str | None
    roles: str | None
    step: Step


def suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    if ranges := across(area, context.book.grid):
        return {"data": area, "gaps": "zero" if ranges.ids else "interpolate"}
    area, table = table_in(context.book, area)
    timing = time_columns(table)
    if has_short_years(table, timing):
        timing = []
    when = as_times(timing) if timing else None
    amount = _likely_values(table, timing)
    layout = layout_of(table, when, [*timing, amount]) if when else Layout([])
    is_wide = (
        bool(timing) and not layout.ids and layout.step == "auto" and has_a_column_a_series(table, timing)
    )
    used = [*timing, amount, *layout.ids]
    drivers, ahead = planned_columns(table, when, amount, used) if when and not is_wide else ([], np.zeros(0))
    names = [column.name for column in table.columns]
    id_text = layout.ids[0].name if len(layout.ids) == 1 else columns_text(layout.ids)
    suggestions: dict[str, Any] = {
        "data": area,
        "gaps": "interpolate"
        if layout.is_complete and (not layout.ids or not table.adds_up(amount))
        else "zero",
        "step": layout.step,
        "values": Offer(EVERY if is_wide else amount.name, [*names, EVERY]),
        "dates": Offer(timing[0].name if timing else NONE, [NONE, *names]),
        "ids": Offer(id_text or NONE, [NONE, *names]),
        "drivers": ColumnOffer(table, table.columns if is_wide else [*used, *drivers]),
    }
    if layout.calendar and drivers:
        suggestions["horizon"] = min(len(np.unique(layout.calendar.period_of(ahead))), MAX_HORIZON)
    elif layout.calendar and "minute" in layout.calendar.unit and layout.calendar.seasons:
        suggestions["horizon"] = min(layout.calendar.seasons[0], MAX_HORIZON)
    return suggestions


def _likely_values(table: Table, timing: Sequence[Column]) -> Column:
    numbers = [column for column in table.columns if column.kind == "number" and column not in timing]
    if not numbers:
        raise InputError(f"{table.grid.label} has no column of numbers to forecast.")
    # Where rows run on into the future, what is to be forecast is what they leave blank.
    blank = [column for column in numbers if np.isnan(column.readable_numbers[-1])]
    blank = [column for column in blank if table.role(column) is not Role.FLAG]
    likely = likely_amount(table)
    among = blank if timing and blank else numbers
    return likely if likely and likely in among else among[-1]


def chosen_timing(table: Table, dates: str | None) -> list[Column]:
    """The date column that the user named, with any others that hold the rest of its dates."""
    if not dates or dates == NONE:
        return []
    column = find_column(table.columns, dates, "Date column")
    try:
        found = time_columns(table)
    except InputError:
        found = []
    return found if column in found else [column]


def chosen_ids(table: Table, ids: str | None) -> list[Column]:
    if not ids or ids == NONE:
        return []
    whole = [column for column in table.columns if label_key(column.name) == label_key(ids)]
    return whole[:1] or chosen_columns(table, ids)
