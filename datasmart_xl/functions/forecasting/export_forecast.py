"""An export of ids, dates and amounts, forecast as a whole: every series, and the totals of their groups."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON
from datasmart_xl.functions.forecasting.fitting import (
    cycles_for,
    daily_dates,
    holiday_columns,
    refuse_unplanned,
)
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.demand import Demand, Gaps
from datasmart_xl.tables.time.drivers import Term, by_period, terms_of
from datasmart_xl.tables.time.gaps import Flags, interpolated
from datasmart_xl.tables.time.ids import id_name, position_of

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.plan import Problem

ALL = "All"
_MOST_FORECASTS = 20_000_000


@dataclass(frozen=True)
class Line:
    """One series or total. `row` is its place in the plan's arrays, or `None` if it could not be forecast."""

    keys: tuple[Cell, ...]
    row: int | None
    status: str
    is_total: bool = False

    @property
    def name(self) -> str:
        return id_name([key for key in self.keys if not (self.is_total and key == ALL)]) or ALL


@dataclass(frozen=True)
class Export:
    """`totals` start with that of all. A lone series has none."""

    demand: Demand
    problem: "Problem"
    series: list[Line]
    totals: list[Line]
    terms: list[Term]
    holidays: list[str]

    @property
    def periods_ahead(self) -> list[Any]:
        last = self.demand.timeline.last
        return self.demand.periods(last + 1, last + self.problem.horizon)

    def picked(self, pick: Cell) -> Line:
        lines = [*self.series, *self.totals]
        return lines[position_of(pick, [line.name for line in lines])]


def export_of(
    demand: Demand, horizon: int, confidence: float, gaps: Gaps, period: int | None, holidays: Grid | None
) -> Export:
    from datasmart_xl.analytics.forecasting.drivers import Drivers
    from datasmart_xl.analytics.forecasting.plan import Problem

    timeline = demand.timeline
    length = timeline.last + 1 - timeline.first
    if len(demand.ids.keys) * horizon > _MOST_FORECASTS:
        raise InputError(
            f"That is over {_MOST_FORECASTS:,} forecasts. Shorten the horizon, or select fewer ids."
        )
    values, series, positions = np.full((len(demand.ids.keys), length), np.nan), [], list[int]()
    is_filled = np.zeros(values.shape, bool)
    for position, keys in enumerate(demand.ids.keys):
        try:
            history, filled, status = _history(demand, position, gaps)
        except InputError as problem:
            series.append(Line(keys, None, f"Not forecast: {problem}"))
            continue
        values[position, length - len(history) :] = history
        is_filled[position, length - len(filled) :] = filled
        series.append(Line(keys, len(positions), status))
        positions.append(position)
    if not positions:
        raise InputError(series[0].status)
    values, is_filled = values[positions], is_filled[positions]
    groups = _groups([demand.ids.keys[position] for position in positions]) if len(series) > 1 else {}
    verb = "Sum" if demand.adds_up else "Mean"
    totals = [
        Line(keys, len(positions) + at, f"{verb} of {len(rows):,} series", is_total=True)
        for at, (keys, rows) in enumerate(groups.items())
    ]

    terms = terms_of(demand.drivers) if demand.drivers else []
    names, holiday_values = holiday_columns(holidays, demand.times, timeline, length + horizon)
    drivers = None
    if terms or names:
        columns, is_unplanned = _driver_values(demand, terms, horizon)
        drivers = Drivers(columns[positions], holiday_values)
        for position in np.intersect1d(np.flatnonzero(is_unplanned), positions).tolist():
            status = f"{series[position].status}; drivers with no plan go on as before"
            series[position] = replace(series[position], status=status)
    cycles = cycles_for(values, timeline.calendar.seasons, period)
    members = [np.array(rows) for rows in groups.values()]
    dates = daily_dates(demand.times, timeline, length + horizon)
    whole = Problem(values, horizon, cycles, confidence, drivers, members, demand.adds_up, is_filled, dates)
    return Export(demand, whole, series, totals, terms, names)


def _groups(keys: list[tuple[Cell, ...]]) -> dict[tuple[Cell, ...], list[int]]:
    """The rows of the total of all, and of each total by one id column or by the first few."""
    width = len(keys[0])
    levels = [(at,) for at in range(width)] + [tuple(range(count)) for count in range(2, width)]
    groups: dict[tuple[Cell, ...], list[int]] = {(ALL,) * width: list(range(len(keys)))}
    for level in levels:
        found: dict[tuple[Cell, ...], list[int]] = {}
        for row, own in enumerate(keys):
            found.setdefault(tuple(key if at in level else ALL for at, key in enumerate(own)), []).append(row)
        if 1 < len(found) < len(keys):
            groups = {**groups, **found, **groups}
    return groups


def _driver_values(demand: Demand, terms: list[Term], horizon: int) -> tuple[Floats, NDArray[np.bool_]]:
    """By series, term and period; and whether each series had to be given a planned value."""
    timeline = demand.timeline
    known = timeline.last + 1 - timeline.first
    shape, steps = (len(demand.ids.keys), known + horizon), demand.row_periods - timeline.first
    is_inside = (demand.ids.codes >= 0) & (steps >= 0) & (steps < shape[1])
    cells = np.where(is_inside, demand.ids.codes * shape[1] + steps, -1).astype(np.intp)
    values = np.empty((shape[0], len(terms), shape[1]))
    is_unplanned = np.zeros(shape[0], bool)
    for at, term in enumerate(terms):
        values[:, at], was_filled = by_period(term, cells, shape, known)
        is_unplanned |= was_filled

    def name_of(step: int) -> str:
        return demand.period_text(timeline.last + 1 + step)

    refuse_unplanned(terms, values[:, :, known:], name_of)
    return values, is_unplanned


def _history(demand: Demand, position: int, gaps: Gaps) -> tuple[Floats, Flags, str]:
    """An id's values up to the table's last period, which of them are not known, and its status.

    The values are NaN where they stop short of that period.
    """
    if position in demand.problems:
        raise InputError(demand.problems[position])
    amounts, rows, is_known = demand.history(position, gaps)
    # With no known period, there is nothing to interpolate from.
    is_filled, unit = ~is_known & is_known.any(), demand.timeline.calendar.unit
    if not len(amounts):
        if demand.partial is None or not demand.partial[position]:
            return np.zeros(1), is_filled, f"No amounts in any whole {unit}"
        if not demand.adds_up:
            return demand.partial[position : position + 1], is_filled, f"Only a part {unit}"
        scaled = demand.partial[position : position + 1] / demand.timeline.last_share
        return scaled, is_filled, f"Only a part {unit}, scaled up to a whole one"
    plural = f"periods of {unit}" if " " in unit else unit + "s" * (len(amounts) > 1)
    notes = [f"{len(amounts)} {plural}"]
    if unknown := int(np.count_nonzero(is_filled)):
        short = int(is_known[::-1].argmax())
        if short > MAX_HORIZON:
            raise InputError(f"Its last row is more than {MAX_HORIZON:,} periods before the table's last.")
        amounts = np.pad(
            interpolated(amounts, is_known, demand.timeline.calendar), (0, short), constant_values=np.nan
        )
        notes += [f"{unknown - short} missing, interpolated"] * (unknown > short)
        notes += [f"last {short} missing, forecast through"] * bool(short)
    missing = len(rows) - int(np.count_nonzero(rows))
    notes += [f"{missing - unknown} missing, read as 0"] * (missing > unknown) + ["no gaps"] * (not missing)
    if rows.max() > 1:
        notes.append("rows summed" if demand.adds_up else "rows averaged")
    if demand.returns[position] and demand.adds_up:
        notes.append("returns subtracted")
    if position in demand.blanks:
        notes.append(f"no amount in {demand.blanks[position]}")
    if demand.partial is not None:
        notes.append("last part period left out")
    return amounts, is_filled, "; ".join(notes)
