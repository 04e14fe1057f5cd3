"""The ranges that the Forecast button's formulas read, and what it has to say about how they were read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role, amount_or_level
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.time.demand import Demand, Gaps, read_demand
from datasmart_xl.tables.time.grid_roles import moves_like_a_level
from datasmart_xl.tables.time.grids import DemandRanges, across
from datasmart_xl.tables.time.layout import could_drive, counted_unit, planned_columns
from datasmart_xl.tables.time.time_columns import as_times
from datasmart_xl.tools.buttons.forecasting.choices import EVERY, NONE, Choices, chosen_ids, chosen_timing
from datasmart_xl.tools.core.columns import chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.selection import column_area, find_column, table_in
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.number_formats import source_format
from datasmart_xl.workbook.snapshot import Snapshot

# A count that should have come to this much is 0 by chance about once in a thousand times.
_FEWEST_MISSED = 7


@dataclass(frozen=True)
class Selection:
    """The ranges, and the columns behind them. A table in which time runs across has no `table`.

    `columns` are the headers to use, where a range spans other columns too.
    """

    ranges: DemandRanges
    table: Table | None = None
    timing: Sequence[Column] = ()
    amounts: Sequence[Column] = ()
    ids: Sequence[Column] = ()
    driver_columns: Sequence[Column] = ()
    drivers: Area | None = None
    columns: Sequence[str] = ()
    left_out: Sequence[tuple[str, str]] = ()

    @property
    def used(self) -> list[Column]:
        return [*self.timing, *self.ids, *self.amounts, *self.driver_columns]


@dataclass(frozen=True)
class Source:
    """`unit` names a period, such as "month". `is_dated` unless periods are numbers or text."""

    selection: Selection
    demand: Demand
    adds_up: bool
    unit: str
    is_dated: bool
    date_format: str
    amount_format: str

    @property
    def name(self) -> str:
        return self.selection.ranges.name

    @property
    def is_many(self) -> bool:
        return len(self.demand.ids.keys) > 1

    @property
    def has_unlike_columns(self) -> bool:
        """Whether each series is a column of levels, which may each measure something else."""
        return len(self.selection.amounts) > 1 and not self.adds_up

    @property
    def unit_word(self) -> str:
        """The unit as one word, which for a length such as 30 minutes is "period"."""
        return "period" if " " in self.unit else self.unit

    @property
    def units(self) -> str:
        return f"periods of {self.unit}" if " " in self.unit else f"{self.unit}s"

    def notes(self, gaps: Gaps) -> str:
        """What was summed, averaged, filled or cut, in sentences."""
        demand, timeline, unit = self.demand, self.demand.timeline, self.unit_word
        count = timeline.last + 1 - timeline.first
        notes = [
            f"The history is {count:,} {self.units}"
            + f", in {len(demand.ids.keys):,} series" * self.is_many
            + "."
        ]
        if self.selection.ranges.dates is None:
            notes = [f"There are no dates, so the {count:,} values are taken in order, oldest first."]
        if demand.rows.max(initial=0) > 1:
            notes.append(f"Rows in the same {unit} were {'summed' if self.adds_up else 'averaged'}.")
        if not self.adds_up:
            notes.append("The values are read as levels, like prices, so they are averaged.")
            notes.append("To total them, give them the role amount.")
        elif not self.selection.table:
            notes.append("The values are added up. If they are like prices, type level under Roles.")
        if demand.missing_code is not None:
            notes.append(f"The value {demand.missing_code:g} is read as a missing reading.")
        is_missing = demand.rows == 0
        is_unknown = demand.unknown if gaps == "zero" and self.adds_up else is_missing
        for flags, how in ((is_missing & ~is_unknown, "read as 0"), (is_unknown, "interpolated")):
            if missing := int(np.count_nonzero(flags)):
                periods = f"{unit}s were" if missing > 1 else f"{unit} was"
                notes.append(
                    f"{missing:,} {periods} missing{' from single series' * self.is_many}, and {how}."
                )
        if self.selection.drivers and (planned := int(np.count_nonzero(demand.row_periods > timeline.last))):
            notes.append(f"The drivers' planned values are read from {planned:,} later rows.")
        if early := int(np.count_nonzero(demand.row_periods < timeline.first)):
            notes.append(f"The first {early:,} rows are left out, as their {unit} is not complete.")
        if demand.partial is not None:
            last = demand.period_text(timeline.last + 1)
            notes.append(f"The {unit} of {last} is not complete, so it is forecast and not learnt from.")
        return " ".join(notes)


def read_source(book: Snapshot, data: Area, choices: Choices) -> Source:
    ranges = across(data, book.grid)
    selection = Selection(ranges) if ranges else _select(book, data, choices)
    ranges = selection.ranges
    ids, dates = (book.grid(area) if area else None for area in (ranges.ids, ranges.dates))
    demand = read_demand(
        ids,
        dates,
        book.grid(ranges.values),
        choices.step,
        "sum",
        None,
        selection.columns,
        blank_is_an_id=True,
    )
    last = demand.periods(demand.timeline.last, demand.timeline.last)[0]
    is_dated, unit = isinstance(last, DateSerial), demand.timeline.calendar.unit
    if demand.times.zero is None and unit != "year":
        unit = counted_unit(ranges.time_name)
    _refuse_zeros_ahead(demand)
    if selection.amounts:
        amount_format = source_format(book, selection.amounts[0])
    else:
        corner = ranges.values
        amount_format = book.style(corner.sheet, corner.bottom, corner.right).number_format
    dated = [column for column in selection.timing if column.kind == "date"]
    own_format = source_format(book, dated[0]) if dated else styles.DATE_FORMAT
    date_format = (
        _period_format(own_format, unit) if is_dated else "General" if isinstance(last, str) else "0"
    )
    return Source(
        selection, demand, _adds_up(selection, demand, choices), unit, is_dated, date_format, amount_format
    )


def _refuse_zeros_ahead(demand: Demand) -> None:
    """Formulas that are filled down over the periods to come give 0, which looks just like a closure."""
    timeline = demand.timeline
    periods = np.arange(len(demand.amounts)) - np.repeat(demand.offsets[1:], np.diff(demand.offsets))
    # Latest first.
    sizes = np.bincount(-1 - periods, np.abs(demand.amounts))
    is_active = sizes > 0
    idle, cycles = int(is_active.argmax()), Cycles.of(timeline.calendar.seasons or ())
    if idle < max(2, cycles.week):
        return
    # A loan that is paid off comes down to 0 by degrees, and a small count gets there by chance.
    usual, latest = np.median(sizes[is_active]), sizes[idle : idle + max(2, cycles.week)].max()
    if latest < usual / 4 or (usual * idle < _FEWEST_MISSED and not (sizes % 1).any()):
        return
    # A shop that shuts each winter, or an item that seldom sells, has had such pauses before.
    pauses = np.diff(np.flatnonzero(is_active)) - 1
    if len(pauses) >= max(2, cycles.week) and 2 * pauses.max() < idle and np.median(pauses) == 0:
        since = demand.period_text(timeline.last + 1 - idle)
        raise InputError(
            f"Every amount is 0 from {since} on. If those periods are still to come, or you were closed, "
            "clear their amounts or leave their rows out. The forecast formulas take zeros as they are."
        )


def _select(book: Snapshot, data: Area, choices: Choices) -> Selection:
    area, table = table_in(book, data)
    table = with_chosen_roles(table, choices.roles)
    timing, ids = chosen_timing(table, choices.dates), chosen_ids(table, choices.ids)
    if not choices.values:
        raise InputError(f"{area} has no column of numbers to forecast.")
    if not timing and (ids or choices.values == EVERY):
        raise InputError("Many series need a date column, to line their periods up.")
    times, time_name = _span(area, timing), timing[0].header if timing else ""
    if choices.values == EVERY and times:
        amounts = [
            c for c in table.columns if c.index > times.right - area.left and table.role(c) is not Role.TOTAL
        ]
        if not table.has_header or len(amounts) < 2:
            raise InputError(f"{EVERY} needs a date column, and headed columns of amounts to its right.")
        block = _span(area, amounts)
        assert block is not None
        # Parts of dates are told apart by their headers.
        wide = DemandRanges(
            "", block.part(1), times.part(int(times.width == 1)), block.part(height=1), time_name
        )
        return Selection(wide, table, timing, amounts)

    amount = find_column(table.columns, choices.values, "Values column")
    used = [*timing, amount, *ids]
    drivers, left_out = _drivers(table, timing, amount, used, choices)
    groups = (timing, ids, drivers)
    has_gaps = any(span and span.width > len(group) for group in groups for span in [_span(area, group)])
    names = [column.name for group in groups for column in group] if has_gaps else []
    ranges = DemandRanges(amount.header, column_area(area, amount), times, _span(area, ids), time_name)
    return Selection(ranges, table, timing, [amount], ids, drivers, _span(area, drivers), names, left_out)


def _drivers(
    table: Table, timing: Sequence[Column], amount: Column, used: Sequence[Column], choices: Choices
) -> tuple[list[Column], list[tuple[str, str]]]:
    """The drivers to use, and the reason for each column that might have been one."""
    if choices.drivers == NONE:
        return [], []
    if choices.drivers:
        return [column for column in chosen_columns(table, choices.drivers) if column not in used], []
    if not timing:
        return [], []
    planned, _ = planned_columns(table, as_times(timing), amount, used)
    unplanned = [
        c for c in could_drive(table, used) if c not in planned and table.role(c) in (Role.LEVEL, Role.FLAG)
    ]
    return planned, [
        (column.name, "a driver needs values for the periods ahead")
        for column in unplanned
        if not planned or len(column.gaps())
    ]


def _span(area: Area, columns: Sequence[Column]) -> Area | None:
    """The columns of the table from the first of these to the last."""
    places = [column.index for column in columns]
    return area.part(0, min(places), None, max(places) - min(places) + 1) if places else None


def _adds_up(selection: Selection, demand: Demand, choices: Choices) -> bool:
    """Steady numbers may be a level. Whole ones, and those of many ids, add up unless rows share a period."""
    table, amounts = selection.table, demand.amounts[demand.rows > 0]
    is_combined = demand.rows.max(initial=0) > 1 and choices.step == "auto"
    could_be_amounts = not is_combined and (bool(selection.ids) or not (amounts % 1).any())
    if table is None:
        if choices.roles:
            return _grid_role(choices.roles) is Role.AMOUNT
        ranges, cycle = selection.ranges, (demand.timeline.calendar.seasons or (0,))[0]
        verdict = amount_or_level(ranges.name or ranges.caption, amounts)
        if ranges.margin is Role.AMOUNT or verdict.is_sure:
            return Role.AMOUNT in (ranges.margin, verdict.role)
        if ranges.margin or (not ranges.ids and cycle in (4, 12) and moves_like_a_level(amounts, cycle)):
            return False
        return verdict.role is Role.AMOUNT or could_be_amounts

    def is_amount(column: Column) -> bool:
        if demand.missing_code is not None and not table.is_sure(column):
            return False  # Only instruments mark a missing reading with a number.
        is_sure = table.is_sure(column) and table.role(column) is Role.LEVEL
        is_sure |= amount_or_level(column.header, column.filled_numbers).is_sure
        return table.adds_up(column) or (could_be_amounts and not is_sure)

    # Columns of unlike measures have no total, and money and counts have at most two decimals.
    are_alike = len(selection.amounts) == 1 or np.allclose(amounts, amounts.round(2), rtol=1e-12, atol=0)
    return are_alike and all(map(is_amount, selection.amounts))


def _grid_role(roles: str) -> Role:
    """All the numbers of a grid have one role."""
    for role in (Role.AMOUNT, Role.LEVEL):
        if roles.rpartition("=")[2].strip().casefold() == role:
            return role
    raise InputError("Time runs across this table, so Roles must be the one word amount or level.")


def _period_format(own: str, unit: str) -> str:
    """The dates' own format, cut or extended to what a period needs."""
    if unit == "year":
        return "yyyy"
    day = (
        re.split(r"[\s\\]*h", own.partition(";")[0], maxsplit=1, flags=re.IGNORECASE)[0] or styles.DATE_FORMAT
    )
    if re.search("hour|minute|second", unit):
        return f"{day} h:mm" + ":ss" * ("second" in unit)
    if re.search("month|quarter", unit) and "d" in day.lower():
        return "yyyy-mm" if day.lower().startswith("y") else "mmm yyyy"
    return day
