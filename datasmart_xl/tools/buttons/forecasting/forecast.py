"""The Forecast button's sheet."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON
from datasmart_xl.tables.time.demand import Gaps
from datasmart_xl.tables.time.periods import Step
from datasmart_xl.tables.time.series import read_series
from datasmart_xl.tools.buttons.forecasting import fan_chart, sentences
from datasmart_xl.tools.buttons.forecasting.grids import DemandRanges
from datasmart_xl.tools.buttons.forecasting.source import adds_up, read_source, suggest
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Formats, Report
from datasmart_xl.workbook.edits import Axis, Series

Method = Literal["auto", "holtwinters", "holt", "ses"]

_NAMES = {"auto": "Automatic", "holtwinters": "Holt-Winters", "holt": "Holt", "ses": "SES"}
_FEWEST_TO_CHECK = 6
_LIKELY = "The likeliest half of outcomes"


@dataclass(frozen=True)
class _Settings:
    """`reading` holds the missing periods and period length, where there are dates."""

    horizon: Cells
    confidence: Cells
    period: Cells
    reading: tuple[Cells, ...]


@dataclass(frozen=True)
class _Checks:
    backtest: Block
    trend: Block
    echoes: Block


@tool("Forecast", group="Predict", icon="ChartTypeLineInsertGallery", order=60, suggest=suggest)
def forecast(
    context: Context,
    data: Annotated[
        Area, Arg("One series, a long table of ids, dates and amounts, or a grid.", label="Table")
    ],
    values: Annotated[str | None, Arg("The column to forecast.", label="Values column")] = None,
    dates: Annotated[str | None, Arg("Without one, the rows run oldest first.", label="Date column")] = None,
    ids: Annotated[str | None, Arg("For many series: what tells them apart.", label="Id column")] = None,
    horizon: Annotated[int, Arg("How many periods ahead.", minimum=1, maximum=MAX_HORIZON)] = 12,
    confidence: Annotated[
        float, Arg("The share of outcomes between the bounds.", minimum=0.5, maximum=0.999)
    ] = 0.95,
    method: Annotated[
        Method, "auto combines methods to suit the series. Many series always use it."
    ] = "auto",
    step: Annotated[Step, Arg("The period that dated rows are summed into.", label="Period length")] = "auto",
    gaps: Annotated[Gaps, Arg("How to read a period with no row.", label="Missing periods")] = "zero",
) -> Outcome:
    """Forecasts one series or many, with a fan chart, a trend test, a backtest and a correlogram.

    Many series may be a long table, a row an id with dates across the top, or a column an id. Type an id in
    the sheet's Show cell to chart that one. Dates may be a year column beside a quarter, month or week
    column, and one series may be a table of years by months.

    Counts and amounts, such as units or sales, are totalled over the periods and the series, and the checks
    are on that total. Other values, such as prices, are not totalled, and the checks are on the series shown.
    """
    source = read_source(context.book, data, values, dates, ids)
    report = Report(context, "Forecast", f"Forecast of {source.name}" if source.name else "Forecast")
    settings = _Settings(
        report.setting("Periods ahead", horizon),
        report.setting("Confidence", confidence, "The share of outcomes between the bounds.", "0%"),
        report.setting("Seasonal period", None, "Empty to detect it; 1 for no season."),
        (
            report.setting("Missing periods", gaps, "zero or interpolate."),
            report.setting(
                "Period length", step, "auto, hour, day, week, month, quarter, year. Rows are summed."
            ),
        )
        if source.dates
        else (),
    )
    if source.ids:
        _many_series(report, settings, source)
    else:
        _one_series(report, settings, source, method)
    return report.finish()


def _one_series(report: Report, settings: _Settings, source: DemandRanges, method: Method) -> None:
    series: Any = _summed(source, settings, None) if source.dates else source.values

    def call(confidence: Any) -> Call:
        between = [settings.period, None][: {"auto": 1, "holtwinters": 2}.get(method, 0)]
        name = "AUTOFORECAST" if method == "auto" else method.upper()
        return Call(name, series, settings.horizon, *between, confidence)

    ahead = _amounts(report, "Forecast", call(settings.confidence))
    history = _amounts(report, "History", series) if source.dates else _listed(report, source)
    checks = _checks(report, settings, series, history.body.area.height)
    likely = _amounts(report, _LIKELY, call(0.5))
    counts = fan_chart.lengths(report, source, history, ahead)
    is_summed = adds_up(report.book, source) is True
    sentences.say_forecast(report, "The forecast", settings.confidence, ahead, counts, is_summed)
    used: Any = Call("FORECAST_METHOD", series, settings.period) if method == "auto" else _NAMES[method]
    fan_chart.fan_chart(report, source.name or "Value", history, ahead, likely, counts)
    _show_checks(report, checks, method, counts, joined("Method: ", used, ". The series"))


def _many_series(report: Report, settings: _Settings, source: DemandRanges) -> None:
    def call(confidence: Any, pick: Cells | None) -> Call:
        more = settings.horizon, confidence, *settings.reading, settings.period, pick
        return Call("FORECAST_MANY", source.ids, source.dates, source.values, *more)

    everything = call(settings.confidence, None)
    every = _amounts(report, "Every series", everything)
    means = every.column("Forecast").values
    largest = max(range(len(means)), key=lambda at: means[at] if isinstance(means[at], float) else -np.inf)
    shown = report.setting("Show", every.column("Id").values[largest], "The id to chart.")
    ahead = _amounts(report, "The id shown", call(settings.confidence, shown))
    history = _amounts(report, "Its history", _summed(source, settings, shown))
    checks, is_summed = None, adds_up(report.book, source) is True
    if not is_summed:
        checks = _checks(report, settings, _summed(source, settings, shown), history.body.area.height)
    elif all(isinstance(mean, float) for mean in means):
        total = _summed(source, settings, None)
        checks = _checks(report, settings, total, _amounts(report, "Total of all", total).body.area.height)
    likely = _amounts(report, _LIKELY, call(0.5, shown))
    counts = fan_chart.lengths(report, source, history, ahead)

    status, forecasts = (fan_chart.with_room(every.column(header)) for header in ("Status", "Forecast"))
    count = report.figure("Series", Expression(f"(ROWS({everything})-1)/{settings.horizon}"))
    # In Calc the table keeps its size, so a longer horizon cuts its last ids off.
    horizon = f"IF(COUNTA({status})<{count}*{settings.horizon},NA(),{settings.horizon})"
    failed = f"({count}-COUNT({forecasts})/{settings.horizon})"
    report.say(
        *(Expression(f"COUNT({forecasts})/{horizon}"), " series were forecast"),
        joined(", to a total of ", sentences.total(every.column("Forecast"))) if is_summed else "",
        *(" over ", sentences.periods(counts), "."),
        choose(f"{failed}>0", joined(" ", Expression(failed), " could not be: see Status."), ""),
    )
    subject = joined("The forecast for ", shown)
    sentences.say_forecast(report, subject, settings.confidence, ahead, counts, is_summed)
    fan_chart.fan_chart(report, source.name or "Value", history, ahead, likely, counts)
    if checks:
        _show_checks(
            report, checks, "auto", counts, "The total of all series" if is_summed else "That series"
        )


def _summed(source: DemandRanges, settings: _Settings, pick: Cells | None) -> Call:
    return Call("DEMAND_SERIES", source.dates, source.values, source.ids, pick, *settings.reading)


def _amounts(report: Report, heading: str, call: Call) -> Block:
    """A live table whose amounts all have one format."""
    header, *rows = call.evaluate(report.book)
    at = header.index("Forecast" if "Forecast" in header else "Value")
    sizes = [abs(row[at]) for row in rows if isinstance(row[at], float) and row[at]]
    # Among many series, the small ones must still be legible.
    typical = float(np.quantile(sizes, 0.1 if header[0] == "Id" else 0.5)) if sizes else 1.0
    is_whole = header[at] == "Value" and not any(size % 1 for size in sizes)
    code = "#,##0" if is_whole else styles.number_format([typical * (1 + 1e-12)])
    return report.live(
        heading, call, shows=dict.fromkeys(("Forecast", "Lower", "Upper", "Value"), code), grows="down"
    )


def _listed(report: Report, source: DemandRanges) -> Block:
    """A series with no dates, down the sheet, for the chart."""
    series = read_series(report.book.grid(source.values))
    first = int(series.table.rows[0])

    def counter(block: Block) -> str:
        return f"ROW()-ROW({block.whole.cell()})"

    def value(block: Block) -> str:
        return f"1*INDEX({spell(source.values)},{counter(block)}+{first})"

    columns = [
        Computed("Period", counter),
        Computed(source.name or "Value", value, like=series.values.tolist()),
    ]
    return report.formulas("History", len(series.values), columns)


def _checks(report: Report, settings: _Settings, series: Area | Call, count: int) -> _Checks | None:
    if count < _FEWEST_TO_CHECK:
        return None
    shows: Formats = {"Versus naive": "0.00", "sMAPE": "0.0"}
    backtest = report.live(
        "Backtest", Call("FORECAST_BACKTEST", series, settings.horizon, settings.period), shows=shows
    )
    trend = report.live("Trend test", Call("TREND_TEST", series), shows={"p": "0.0000"})
    # As in the book, echoes are sought in what level and trend leave, where a season shows as a peak.
    holt_errors = Call("FORECAST_STEPS", series, "holt")
    steps = holt_errors.evaluate(report.book)
    across = isinstance(series, Area) and series.height == 1
    values = [[cell] for cell in steps[-1]] if across else [row[-1:] for row in steps]
    picked = Expression(f"INDEX({holt_errors},{'5,0' if across else '0,5'})", values)
    echoes = report.live(
        "Autocorrelation of Holt's errors",
        Call("CORRELOGRAM", picked, _lags_to_show(report, settings, series, count)),
        shows=dict.fromkeys((1, 2, 3), "0.00"),
    )
    return _Checks(backtest, trend, echoes)


def _lags_to_show(report: Report, settings: _Settings, series: Area | Call, count: int) -> int | None:
    """Enough for the peak of a long season, such as 52 weeks."""
    method = Call("FORECAST_METHOD", series, settings.period).evaluate(report.book)[0][0]
    season = int(found[1]) if (found := re.search(r"season of (\d+)", method)) else 0
    return min(season + 2, count - 2) if season > 12 else None


def _show_checks(
    report: Report, checks: _Checks | None, method: Method, counts: fan_chart.Lengths, subject: Any
) -> None:
    if checks is None:
        report.say(subject, " has too few periods to test the forecast.")
        return
    errors = checks.backtest.column("MAE")
    used = errors.cell(checks.backtest.column("Method").values.index(_NAMES[method]))
    sentences.say_checks(
        report, subject, checks.trend, used, errors.cell(errors.area.height - 1), counts.unit
    )
    echoes, lags = checks.echoes, checks.echoes.column("Lag").area
    drawn = [
        Series("Autocorrelation", echoes.column("Autocorrelation").area, lags, styles.palette(0), "both"),
        Series("Upper critical value", echoes.column("Upper").area, lags, styles.MUTED, "dashed"),
        Series("Lower critical value", echoes.column("Lower").area, lags, styles.MUTED, "dashed"),
    ]
    title = "Correlogram: a peak past the lines marks a season"
    report.chart("line", title, drawn, Axis("Lag in periods"), Axis("Autocorrelation", "0.0", -1, 1))
