"""The Forecast button."""

from contextlib import suppress
from typing import Annotated, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON
from datasmart_xl.functions.forecasting.report import Method
from datasmart_xl.tables.time.demand import Gaps
from datasmart_xl.tables.time.periods import Step
from datasmart_xl.tools.buttons.forecasting.choices import Choices, suggest
from datasmart_xl.tools.buttons.forecasting.details import add_details
from datasmart_xl.tools.buttons.forecasting.page import Page
from datasmart_xl.tools.buttons.forecasting.source import read_source
from datasmart_xl.tools.buttons.forecasting.summary import write_summary
from datasmart_xl.tools.core.columns import Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets.formulas import Call
from datasmart_xl.tools.sheets.result import ResultSheets


@tool("Forecast", group="Predict", icon="ChartTypeLineInsertGallery", order=60, suggest=suggest)
def forecast(
    context: Context,
    data: Annotated[
        Area, Arg("One series, a long table of ids, dates and amounts, or a grid.", label="Table")
    ],
    values: Annotated[str | None, Arg("The column to forecast.", label="Values column")] = None,
    dates: Annotated[str | None, Arg("Without one, the rows run oldest first.", label="Date column")] = None,
    ids: Annotated[
        str | None, Arg('What tells the series apart, such as "Region, Category".', label="Id columns")
    ] = None,
    horizon: Annotated[int, Arg("How many periods ahead.", minimum=1, maximum=MAX_HORIZON)] = 12,
    confidence: Annotated[
        float, Arg("The share of outcomes between the bounds.", minimum=0.5, maximum=0.999)
    ] = 0.95,
    method: Annotated[
        Method, "auto combines methods to suit the series. Many series and drivers always use it."
    ] = "auto",
    step: Annotated[Step, Arg("The period that dated rows are summed into.", label="Period length")] = "auto",
    gaps: Annotated[Gaps, Arg("How to read a period with no row.", label="Missing periods")] = "zero",
    holidays: Annotated[str | None, "A country code such as US or GB-ENG, or a range of dates."] = None,
    period: Annotated[
        int | None,
        Arg("Steps in a cycle; 1 for none.", minimum=1, default="detected", label="Seasonal period"),
    ] = None,
    drivers: Annotated[
        str | None,
        Arg(
            "Columns other than the values, dates and ids are drivers, such as price or promotion.",
            default="those with planned values",
            label="Columns and drivers",
        ),
    ] = None,
    roles: Roles = None,
) -> Outcome:
    """Forecasts one series or many: the total and its range, the change on last year, and a plan by period.

    The table may be order lines, a row for each id and period, a row an id with dates across the top, a
    column an id, or years by months. Order lines are summed by month and by one grouping. Amounts, such as
    sales, are totalled at every level of the ids; levels, such as prices, are averaged.

    To use drivers, add rows for the periods ahead with the planned price or promotion, and no amount.
    The page shows each effect, and how far the same forecast would have missed in the past.

    """
    source = read_source(context.book, data, Choices(values, dates, ids, drivers, roles, step))
    selection, ranges = source.selection, source.selection.ranges
    result = ResultSheets(context, "Forecast", f"Forecast of {source.name or 'the series'}", "periods")
    result.watch.data((selection.table and selection.table.grid.area) or data)
    is_driven = selection.drivers is not None or bool(holidays)
    method = "auto" if ranges.ids or is_driven else method
    ahead = result.setting("Periods ahead", horizon, option="horizon")
    sure = result.setting(
        "Confidence", confidence, "The share of outcomes between the bounds.", "0%", "confidence"
    )
    cycle = result.setting("Seasonal period", period, "Empty to detect it; 1 for no season.", option="period")
    missing = length = days_off = None
    if ranges.dates:
        missing = result.setting("Missing periods", gaps, "zero or interpolate.", option="gaps")
        length = result.setting(
            "Period length", step, "auto, hour, day, week, month, quarter or year.", option="step"
        )
        days_off = _holidays(result, holidays, data.sheet)
    names = None
    if selection.columns:
        names = result.working.values("", [["Columns"], *([name] for name in selection.columns)]).body

    def call(part: str, pick: Any = None) -> Call:
        reading = ranges.ids, ranges.dates, ranges.values, ahead, sure, missing, length, cycle, pick
        more = selection.drivers, days_off, "sum" if source.adds_up else "mean", names
        if part == "ranges":
            return Call("FORECAST_MANY", *reading, *more)
        return Call("FORECAST_REPORT", part, *reading, *more, None if method == "auto" else method)

    page = Page(result, source, call, sure)
    write_summary(page)
    if holidays and page.effects is None:
        result.say("No holiday has a clear effect beyond the usual pattern, so none is used.")
    add_details(page, cycle, ahead, compares_methods=not ranges.ids and not is_driven)
    rows = int(source.demand.rows.sum())
    dropped = page.dropped_drivers()
    totals = [(name, "it is the total of the other ids") for name in source.demand.ids.totals]
    for what, why in [*totals, *selection.left_out, *dropped]:
        result.left_out(what, why)
    if selection.table:
        used = [column for column in selection.used if column.name not in dict(dropped)]
        result.read(selection.table, used, min(rows, len(selection.table)))
    else:
        result.note(f"Used {rows:,} values of {data}, with the periods running across.")
    result.note(source.notes(gaps))
    total = [
        [source.demand.period_text(at) if source.is_dated else when, *numbers]
        for at, (when, _, *numbers, _) in enumerate(page.ahead.rows or (), source.demand.timeline.last + 1)
    ]
    return result.finish(total=total) if selection.table else result.finish(total=total, rows=data.height)


def _holidays(result: ResultSheets, holidays: str | None, sheet: str) -> Any:
    """A range of dates, or else a setting that holds a country's code."""
    if holidays and any(mark in holidays for mark in ":!"):
        return result.book.resolve(holidays.removeprefix("="), sheet)
    if holidays and len(holidays) > len("GB-ENG"):
        # What is no defined name is refused as a country's code, with examples of those.
        with suppress(InputError):
            return result.book.resolve(holidays.removeprefix("="), sheet)
    code = result.setting("Holidays", holidays, "A country code such as US or GB-ENG.", option="holidays")
    # The forecast follows a new code at once, but the sentences about its effects need a Refresh.
    result.watch.setting(code)
    return code
