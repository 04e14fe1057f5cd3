"""The Forecast button's sheet of periods: the chart of one id, and the textbook checks of the history."""

from datasmart_xl.tools.buttons.forecasting.fan_chart import fan_chart
from datasmart_xl.tools.buttons.forecasting.page import Page
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Computed, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.workbook.edits import Axis, Series

_FEWEST_TO_CHECK, _MOST_TO_CHECK = 6, 2000
_STEPS = ["Level", "Trend", "Season", "Forecast", "Error"]


def add_details(page: Page, period: Cells, horizon: Cells, compares_methods: bool) -> None:
    details = page.result.details
    _add_ranges(page)
    if page.shown:
        shown = (
            page.periods_table("The id in the Show setting", page.shown)
            if page.source.adds_up
            else page.periods
        )
        details.chart("line", *fan_chart(page, shown, "The id in the Show setting"), legend=True)
    count = min(page.known, _MOST_TO_CHECK)
    history = page.periods.body.part(page.known - count, 0, count, 2)
    values = history.part(0, 1)
    if count < _FEWEST_TO_CHECK or None in values.values:
        return
    if compares_methods:
        shows: Formats = {"MAE": page.amount, "RMSE": page.amount, "sMAPE": "0.0", "Versus naive": "0.00"}
        call = Call("FORECAST_BACKTEST", history, horizon, period)
        details.live("Methods compared, from the latest starting points", call, shows=shows)
    details.live("Trend test", Call("TREND_TEST", values), shows={"p": "0.0000"})
    # As in the book, a season is sought in what level and trend leave, where it shows as a peak.
    steps = page.result.working.live("", Call("FORECAST_STEPS", values, "holt"), header=_STEPS)
    season = page["Season"].value
    lags = int(min(season + 2, count - 2)) if season > 12 else None
    echoes = details.live(
        "Autocorrelation of Holt's errors",
        Call("CORRELOGRAM", steps.column(-1), lags),
        shows=dict.fromkeys((1, 2, 3), "0.00"),
    )
    across = echoes.column("Lag").area
    drawn = [
        Series("Autocorrelation", echoes.column("Autocorrelation").area, across, styles.palette(0), "both"),
        Series("Upper critical value", echoes.column("Upper").area, across, styles.MUTED, "dashed"),
        Series("Lower critical value", echoes.column("Lower").area, across, styles.MUTED, "dashed"),
    ]
    title = "Correlogram: a peak past the lines marks a season"
    details.chart("line", title, drawn, Axis("Lag in periods"), Axis("Autocorrelation", "0.0", -1, 1))


def _add_ranges(page: Page) -> None:
    """A sheet with a row for each series and period to come, and the range of each."""
    sheet, date_format = page.result.another_sheet("ranges"), page.source.date_format
    shows: Formats = {"Date": date_format, **dict.fromkeys(("Forecast", "Lower", "Upper"), page.amount)}
    if page.is_many and not page["Not forecast"].value:
        sheet.live("Every series, with its range", page.call("ranges"), shows=shows, grows="down")
    elif not page.is_many:
        parts = {str(name): page.periods.column(name).part(page.known) for name in shows}
        columns = [Computed(name, str(cells), cells.shows, array=True) for name, cells in parts.items()]
        sheet.formulas("The forecast, with its range", page.ahead.area.height, columns)
