"""The tables behind the Forecast button's page, which any sheet can also ask for."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.forecasting.arguments import Confidence, DriversArg, HolidaysArg, Horizon, Period
from datasmart_xl.functions.forecasting.export_forecast import Export, export_of
from datasmart_xl.functions.forecasting.fitting import planned
from datasmart_xl.functions.forecasting.many_series import (
    ColumnsArg,
    CombineArg,
    GapsArg,
    StepArg,
    listed,
)
from datasmart_xl.functions.forecasting.report_tables import Report
from datasmart_xl.tables.memory import read_once
from datasmart_xl.tables.time.demand import read_demand

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.plan import Plan, Problem

Part = Literal["summary", "periods", "plan", "movers", "effects"]
Method = Literal["auto", "holtwinters", "holt", "ses"]


@cell_function(
    "Forecast",
    example=Example(
        ("plan", [[i] for i in "aaabbb"], [[1], [2], [3]] * 2, [[10], [12], [14], [3], [3], [3]], 1),
        [["Id", "Total", "Before", "Change", 4], ["All", 15, 17, -0.118, 15], ["a", 12, 14, -0.143, 12]],
    ),
)
def forecast_report(
    part: Annotated[Part, "Which table to give."],
    ids: Annotated[
        Grid | None, "One or more columns that tell the series apart. Omit it for one series."
    ] = None,
    dates: Annotated[Grid | None, "The date of each row. Without it, the values run oldest first."] = None,
    values: Annotated[Grid | None, "The amount of each row."] = None,
    horizon: Horizon = 12,
    confidence: Confidence = 0.95,
    gaps: GapsArg = "zero",
    step: StepArg = "auto",
    period: Period = None,
    pick: Annotated[Cell, Arg("The id that summary and periods are about.", default="the total")] = None,
    drivers: DriversArg = None,
    holidays: HolidaysArg = None,
    combine: CombineArg = "auto",
    columns: ColumnsArg = None,
    method: Annotated[Method, "For one series: a textbook method in place of the automatic one."] = "auto",
) -> Rows:
    """One table of a whole forecast: its summary, its periods, the plan, the largest movers or the effects.

    The other arguments are those of `FORECAST_MANY`, and all parts come from one fit.

    - `summary` is one row of figures: the sum over the horizon with its bounds, the change on the same
      periods a cycle before, the mean miss in backtests beside the simple rule's, and the largest one-off.
    - `periods` is Date, Actual, Forecast, Lower, Upper, Before, for the history and then the horizon.
    - `plan` has the totals and series down, largest first, and the periods across.
    - `movers` has the five series that change most.
    - `effects` has each driver and holiday with its effect and bounds, or the reason why it was dropped.

    For levels, such as prices, means take the place of sums.
    """
    if values is None:
        raise InputError("values is missing. Give the column of amounts to forecast.")
    reading = ids, dates, values, step, combine, drivers, listed(columns)
    export = read_once(_export, reading, horizon, confidence, gaps, period, holidays)
    if method != "auto" and (len(export.series) > 1 or export.problem.drivers):
        raise InputError(f'The method "{method}" is for one series with no drivers or holidays. Use "auto".')
    if method != "auto" and (export.problem.values.size < 3 or np.isnan(export.problem.values).any()):
        raise InputError(f'The method "{method}" needs at least 3 periods in a row. Use "auto".')
    plan = planned(export.problem) if method == "auto" else _smoothed(export.problem, method)
    subject = export.picked(pick) if pick is not None else [*export.totals, *export.series][0]
    if subject.row is None:
        raise InputError(subject.status)
    if not export.demand.adds_up and ids is not None and ids.height == 1 < ids.width:
        # Columns of levels may each measure something else, so their mean is not listed.
        export = replace(export, totals=[])
    report = Report(export, plan, subject.row, subject.name)
    return {
        "summary": report.summary,
        "periods": report.periods,
        "plan": report.plan_table,
        "movers": report.movers,
        "effects": report.effects,
    }[part]()


def _export(reading: tuple[Any, ...], *settings: Any) -> Export:
    return export_of(read_demand(*reading, blank_is_an_id=True), *settings)


@cached
def _smoothed(problem: "Problem", method: Literal["holtwinters", "holt", "ses"]) -> "Plan":
    from datasmart_xl.analytics.forecasting.comparison import smoothing_plan

    return smoothing_plan(problem, method)
