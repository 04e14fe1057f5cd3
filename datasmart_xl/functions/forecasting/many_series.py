"""Forecasts from a long export of ids, dates and amounts."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, repeat
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from datasmart_xl.cells.kinds import quoted
from datasmart_xl.cells.results import check_size, table
from datasmart_xl.cells.values import Cell, CellError, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON, Confidence, Horizon, Period
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.demand import Demand, Gaps, interpolated, read_demand
from datasmart_xl.tables.time.periods import Step

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.automatic import Forecast

Dates = Annotated[
    Grid, "The date or period number of each row, or its year beside its quarter, month or week."
]
Values = Annotated[Grid, "The amount of each row. Returns are negative."]
GapsArg = Annotated[Gaps, "How to read a period with no row: as zero, or by interpolating."]
StepArg = Annotated[Step, "The length of a period. auto judges by the usual gap between an id's dates."]

_VOTERS = 50
_IDS, _DATES, _VALUES = [[i] for i in "aaabb"], [[1], [2], [3], [1], [3]], [[10], [12], [14], [3], [6]]


@cell_function(
    "Forecast",
    example=Example((_IDS, _DATES, _VALUES, 1), [["Id", "Date", "Forecast"], ["a", 4, 12], ["b", 4, 3]]),
)
def forecast_many(
    ids: Annotated[Grid, "The product, or other series, of each row."],
    dates: Dates,
    values: Values,
    horizon: Horizon = 12,
    confidence: Confidence = 0.95,
    gaps: GapsArg = "zero",
    step: StepArg = "auto",
    period: Period = None,
    pick: Annotated[Cell, Arg("One id, for its rows alone.", default="all")] = None,
) -> Rows:
    """AUTOFORECAST for each id of a long table, such as a sales export, in any order.

    The result is Id, Date, Forecast, Lower, Upper, Method, Status, with `horizon` rows an id. Rows in one
    period are summed. Each id's history starts at its first row, a row with no amount counts as missing, and
    all ids forecast from the table's last whole period. Status says how the id's rows were read.

    Dates that name periods (month starts or ends, one day of the week) keep that form. Dates of single sales
    are summed into days, weeks from Monday or months, and a part period at either end is left out. Days of
    the week on which the table never has a row are skipped. A last period with under a third of the rows of
    every recent one is a part period too. An id with only a rare negative period gets no negative forecast.

    `values` may also be a block, with `ids` along one edge and `dates` along the other.

    A bad amount or date gives #VALUE! for its own id, with the cell in Status, and the rest are forecast.
    """
    demand = read_demand(ids, dates, values, step)
    positions = _picked(demand, pick)
    check_size(len(positions) * horizon + 1, 7, "Shorten the horizon, or select fewer ids.")
    histories, statuses = {}, {}
    for position in range(len(demand.ids.levels)):
        try:
            histories[position], statuses[position] = _history(demand, position, gaps)
        except InputError as problem:
            statuses[position] = f"Not forecast: {problem}"
    cycles = (period,) if period else demand.timeline.calendar.seasons
    cycles = _commonest_cycle(histories) if cycles is None else cycles
    forecasts = _forecasts(
        {at: histories[at] for at in positions if at in histories}, horizon, cycles, confidence
    )

    def numbers(part: str) -> list[Any]:
        spoiled = [CellError.VALUE] * horizon
        parts = (
            getattr(forecasts[at], part)[-horizon:].tolist() if at in forecasts else spoiled
            for at in positions
        )
        return list(chain.from_iterable(parts))

    def repeated(cells: Any) -> list[Any]:
        return list(chain.from_iterable(map(repeat, cells, repeat(horizon))))

    return table(
        ["Id", "Date", "Forecast", "Lower", "Upper", "Method", "Status"],
        repeated(demand.ids.levels[at] for at in positions),
        demand.periods(demand.timeline.last + 1, demand.timeline.last + horizon) * len(positions),
        *map(numbers, ("mean", "lower", "upper")),
        repeated(forecasts[at].method if at in forecasts else "None" for at in positions),
        repeated(statuses[at] for at in positions),
    )


@cell_function("Forecast", example=Example((_DATES, _VALUES, _IDS, "b"), [["Date", "Value"], [1, 3], [2, 0]]))
def demand_series(
    dates: Dates,
    values: Values,
    ids: Annotated[Grid | None, "The product, or other series, of each row."] = None,
    pick: Annotated[Cell, Arg("The id whose series is wanted.", default="the total of all")] = None,
    gaps: GapsArg = "zero",
    step: StepArg = "auto",
) -> Rows:
    """Sums dated rows into one regular series, as FORECAST_MANY reads them: Date, Value.

    It covers every whole period of the table, so an id has zeros before its first row. With `interpolate`,
    the last known value is held to the end.

    `dates` may also be:

    - Years beside quarters, months, weeks, or months and days. A year may be typed only on its first row.
      Years that change in another month than January are fiscal, and named by the year they start in.
    - Labels such as `2024-W05`, or `FY2024`, `FY24` and `2024/25`, which are all the year 2024.
    - The left edge of a table of years by months or quarters. `values` is the rest of it, with its top row.

    Weeks are ISO weeks, with a week 53 only in years that have a row for it. If every year has one, they are
    WEEKNUM's, and the two parts of the week at New Year are summed.
    """
    demand = read_demand(ids, dates, values, step)
    positions = _picked(demand, pick)
    for position in sorted(demand.problems.keys() & positions):
        raise InputError(demand.problems[position])
    first, last = demand.timeline.first, demand.timeline.last
    check_size(last - first + 2, 2, "Choose a longer step.")
    total = np.zeros(last - first + 1)
    for position in positions:
        amounts, rows = demand.history(position)
        if gaps == "interpolate" and (seen := np.flatnonzero(rows)).size:
            amounts = np.pad(interpolated(amounts, rows), (0, len(rows) - 1 - seen[-1]), mode="edge")
        total[len(total) - len(amounts) :] += amounts
    return table(["Date", "Value"], demand.periods(first, last), total)


def _picked(demand: Demand, pick: Cell) -> list[int]:
    if pick is None:
        return list(range(len(demand.ids.levels)))
    position = int(demand.ids.positions_of([pick])[0])
    if position < 0:
        raise InputError(f"pick is {quoted(pick)}, but there is no such id.")
    return [position]


def _history(demand: Demand, position: int, gaps: Gaps) -> tuple[tuple[Floats, int], str]:
    """An id's values, and how many periods they stop short of the table's last; and its status."""
    if position in demand.problems:
        raise InputError(demand.problems[position])
    amounts, rows = demand.history(position)
    unit = demand.timeline.calendar.unit
    if not len(amounts):
        if demand.partial is None or not demand.partial[position]:
            return (np.zeros(1), 0), f"No amounts in any whole {unit}"
        scaled = demand.partial[position : position + 1] / demand.timeline.last_share
        return (scaled, 0), f"Only a part {unit}, scaled up to a whole one"
    plural = f"periods of {unit}" if " " in unit else unit + "s" * (len(amounts) > 1)
    notes, short = [f"{len(amounts)} {plural}"], 0
    missing = len(rows) - int(np.count_nonzero(rows))
    if missing and gaps == "interpolate" and missing < len(rows):
        amounts, short = interpolated(amounts, rows), int((rows[::-1] > 0).argmax())
        if short > MAX_HORIZON:
            raise InputError(f"Its last row is more than {MAX_HORIZON:,} periods before the table's last.")
        notes += [f"{missing - short} missing, interpolated"] * (missing > short)
        notes += [f"last {short} missing, forecast through"] * bool(short)
    else:
        notes.append(f"{missing} missing, read as 0" if missing else "no gaps")
    if rows.max() > 1:
        notes.append("rows summed")
    if demand.returns[position]:
        notes.append("returns subtracted")
    if position in demand.blanks:
        notes.append(f"no amount in {demand.blanks[position]}")
    if demand.partial is not None:
        notes.append("last part period left out")
    return (amounts, short), "; ".join(notes)


def _commonest_cycle(histories: dict[int, tuple[Floats, int]]) -> tuple[int, ...]:
    """One table has one calendar, so its longest series decide together."""
    from datasmart_xl.analytics.forecasting.seasons import detect_period

    longest = sorted((values for values, _ in histories.values()), key=len, reverse=True)[:_VOTERS]
    votes = Counter(period for period in map(detect_period, longest) if period > 1)
    return tuple(period for period, _ in votes.most_common(1))


@cached
def _forecasts(
    histories: dict[int, tuple[Floats, int]], horizon: int, cycles: tuple[int, ...], confidence: float
) -> dict[int, "Forecast"]:
    from datasmart_xl.analytics.forecasting.automatic import forecast_all

    by_shortfall = defaultdict(list)
    for position, (_, short) in histories.items():
        by_shortfall[short].append(position)
    forecasts: dict[int, Forecast] = {}
    for short, positions in by_shortfall.items():
        many = [histories[at][0] for at in positions]
        made = forecast_all(many, short + horizon, cycles, confidence)
        forecasts.update(zip(positions, map(_as_demand, made, many), strict=True))
    return forecasts


def _as_demand(forecast: "Forecast", history: Floats) -> "Forecast":
    """Returns take back earlier sales, so a rare negative period does not let a decline run on below 0."""
    if forecast.mean.min() >= 0 or np.count_nonzero(history < 0) > max(1, len(history) // 10):
        return forecast
    return replace(forecast, mean=np.maximum(forecast.mean, 0), upper=np.maximum(forecast.upper, 0))
