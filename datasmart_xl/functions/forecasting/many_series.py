"""Forecasts from a long export of ids, dates and amounts."""

from itertools import chain, repeat
from typing import Annotated, Any

import numpy as np

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.results import check_size, table
from datasmart_xl.cells.values import Cell, CellError, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.forecasting.arguments import Confidence, DriversArg, HolidaysArg, Horizon, Period
from datasmart_xl.functions.forecasting.export_forecast import export_of
from datasmart_xl.functions.forecasting.fitting import planned
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.time.demand import Combine, Gaps, read_demand
from datasmart_xl.tables.time.gaps import interpolated
from datasmart_xl.tables.time.ids import id_name, position_of
from datasmart_xl.tables.time.periods import Step

Dates = Annotated[
    Grid, "The date or period number of each row, or its year beside its quarter, month or week."
]
Values = Annotated[Grid, "The amount of each row. Returns are negative."]
GapsArg = Annotated[Gaps, "How to read a period with no row: as zero, or by interpolating."]
StepArg = Annotated[
    Step, "The length of a period. auto follows the usual gap between an id's dates or times."
]
CombineArg = Annotated[
    Combine,
    "What to do with the rows of one period. auto averages a level, such as a price, and sums the rest.",
]
ColumnsArg = Annotated[
    Grid | None,
    Arg("Cells with the headers to use, where ids, dates or drivers span others too.", default="all"),
]

_IDS, _DATES, _VALUES = [[i] for i in "aaabb"], [[1], [2], [3], [1], [3]], [[10], [12], [14], [3], [6]]


@cell_function(
    "Forecast",
    example=Example((_IDS, _DATES, _VALUES, 1), [["Id", "Date", "Forecast"], ["a", 4, 12], ["b", 4, 3]]),
)
def forecast_many(
    ids: Annotated[Grid, "The product, or other series, of each row. It may be several columns."],
    dates: Dates,
    values: Values,
    horizon: Horizon = 12,
    confidence: Confidence = 0.95,
    gaps: GapsArg = "zero",
    step: StepArg = "auto",
    period: Period = None,
    pick: Annotated[Cell, Arg('One id, for its rows alone; "All" for the total.', default="every id")] = None,
    drivers: DriversArg = None,
    holidays: HolidaysArg = None,
    combine: CombineArg = "auto",
    columns: ColumnsArg = None,
) -> Rows:
    """AUTOFORECAST for each id of a long table, such as a sales export, in any order.

    The result is Id, Date, Forecast, Lower, Upper, Method, Status, with `horizon` rows an id. With several
    id columns, each has its own column, and the totals follow with "All" for what they sum over. Every level
    adds up, and each total has its own interval. Short series borrow the season that the others share, and
    noisy ones are scaled to the forecast of their sum. An id that is the total of the others is left out.

    Rows in one period are summed, or averaged if they are levels. Each id's history starts at its first row,
    and all ids forecast from the table's last whole period. A blank amount follows `gaps`, unless the values
    show that it cannot be 0, and then it is interpolated. Status says how the id's rows were read. For
    `drivers`, add rows with later dates, planned values and no amount.

    Dates that name periods (month starts or ends, one day of the week) keep that form. Dates of single sales
    are summed into days, weeks from Monday or months, and a part period at either end is left out. Days of
    the week on which the table never has a row are skipped. A last period with under a third of the rows of
    every recent one is a part period too. An id with only a rare negative period gets no negative forecast.

    `values` may also be a block, with `ids` along one edge and `dates` along the other.

    A bad amount or date gives #VALUE! for its own id, with the cell in Status, and the rest are forecast.
    """
    demand = read_demand(ids, dates, values, step, combine, drivers, listed(columns))
    export = export_of(demand, horizon, confidence, gaps, period, holidays)
    headers = demand.ids.headers if len(demand.ids.headers) > 1 else ["Id"]
    lines = [*export.series, *export.totals * (len(headers) > 1)] if pick is None else [export.picked(pick)]
    check_size(len(lines) * horizon + 1, len(headers) + 6, "Shorten the horizon, or select fewer ids.")
    plan = planned(export.problem)

    def numbers(made: Floats) -> list[Any]:
        rows, spoiled = made.tolist(), [CellError.VALUE] * horizon
        return list(chain.from_iterable(spoiled if line.row is None else rows[line.row] for line in lines))

    def repeated(cells: Any) -> list[Any]:
        return list(chain.from_iterable(map(repeat, cells, repeat(horizon))))

    return table(
        [*headers, "Date", "Forecast", "Lower", "Upper", "Method", "Status"],
        *map(repeated, zip(*(line.keys for line in lines), strict=True)),
        export.periods_ahead * len(lines),
        *map(numbers, (plan.mean, plan.lower, plan.upper)),
        repeated(
            "None" if line.row is None else "Total" if line.is_total else plan.methods[line.row]
            for line in lines
        ),
        repeated(line.status for line in lines),
    )


def listed(columns: Grid | None) -> list[Cell] | None:
    return None if columns is None else [cell for row in columns.rows for cell in row if not is_blank(cell)]


@cell_function("Forecast", example=Example((_DATES, _VALUES, _IDS, "b"), [["Date", "Value"], [1, 3], [2, 0]]))
def demand_series(
    dates: Dates,
    values: Values,
    ids: Annotated[Grid | None, "The product, or other series, of each row."] = None,
    pick: Annotated[Cell, Arg("The id whose series is wanted.", default="the total of all")] = None,
    gaps: GapsArg = "zero",
    step: StepArg = "auto",
    combine: CombineArg = "auto",
) -> Rows:
    """Brings dated rows to one regular series, as FORECAST_MANY reads them: Date, Value.

    Amounts are summed over the rows of a period, and over ids. Levels, such as prices, are averaged, and
    their gaps are always interpolated. The series covers every whole period of the table, so an id's amounts
    are 0 before its first row. With `interpolate`, the last known value is held to the end.

    The step `auto` follows the usual gap between dates. Steady readings within the day, such as one every
    15 minutes, keep their own step, without the hours that are always closed. Times of single sales do not.

    `dates` may also be:

    - Years beside quarters, months, weeks, or months and days. A year may be typed only on its first row.
      Years that change in another month than January are fiscal, and their periods are labelled with the
      table's own year and month, as in `FY2025 Jul`.
    - A date beside an hour or a time.
    - Labels such as `2024-W05` or `202405`, or `FY2024`, `FY24` and `2024/25`, which are all the year 2024.
    - The left edge of a table of years by months or quarters. `values` is the rest of it, with its top row.

    Weeks are ISO weeks, with a week 53 only in years that have a row for it. If every year has one, they are
    WEEKNUM's, and the two parts of the week at New Year are summed.
    """
    demand = read_demand(ids, dates, values, step, combine)
    keys = demand.ids.keys
    positions = range(len(keys)) if pick is None else [position_of(pick, list(map(id_name, keys)))]
    for position in sorted(demand.problems.keys() & positions):
        raise InputError(demand.problems[position])
    first, last = demand.timeline.first, demand.timeline.last
    check_size(last - first + 2, 2, "Choose a longer step.")
    total, counted = np.zeros((2, last - first + 1))
    for position in positions:
        amounts, rows, is_known = demand.history(position, gaps)
        if not is_known.all() and (seen := np.flatnonzero(is_known)).size:
            amounts = interpolated(amounts, is_known, demand.timeline.calendar)
            amounts = np.pad(amounts, (0, len(rows) - 1 - seen[-1]), mode="edge")
        total[len(total) - len(amounts) :] += amounts
        counted[len(total) - len(amounts) :] += 1
    return table(
        ["Date", "Value"],
        demand.periods(first, last),
        total if demand.adds_up else total / np.maximum(counted, 1),
    )
