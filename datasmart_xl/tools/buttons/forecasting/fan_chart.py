"""The chart of a history, its forecast and the range around that."""

import math
from typing import Any

from datasmart_xl.tools.buttons.forecasting.page import Page
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.workbook.edits import Axis, Series

_FEWEST_CHARTED, _HORIZONS_CHARTED, _MOST_CHARTED_WHOLE = 160, 4, 300
_BAND = "F08A3C"


def fan_chart(page: Page, periods: Block, name: str) -> tuple[str, list[Series], Axis, Axis]:
    """The title, series and axes of a chart of the recent history, the forecast and its range."""
    horizon = page.ahead.area.height
    height = periods.body.area.height
    if height > _MOST_CHARTED_WHOLE:
        height = min(height, max(_FEWEST_CHARTED, (_HORIZONS_CHARTED + 1) * horizon))
    start = periods.body.area.height - height
    when, actual, mean, lower, upper = (periods.column(at).part(start) for at in range(5))
    is_ahead, following = f"ISNUMBER({mean.first})", mean.area.cell(1).reference(absolute=False)
    is_daily = page.source.is_dated and not any(value % 1 for value in when.values)
    columns = [
        Computed("When", when.first, page.source.date_format),
        Computed("Actual", f'IF(ISNUMBER({actual.first}),{actual.first},"")', page.amount),
        # The forecast's line starts from the last actual value.
        Computed(
            "Forecast",
            f'IF({is_ahead},{mean.first},IF(ISNUMBER({following}),{actual.first},""))',
            page.amount,
        ),
        Computed("Lower", f"IF({is_ahead},{lower.first},N({actual.first}))", page.amount),
        Computed("Width", f"IF({is_ahead},{upper.first}-{lower.first},0)", page.amount),
    ]
    points = page.result.working.formulas("Points of the chart", height, columns)
    times = points.column("When").area
    series = [
        Series("Lower", points.column("Lower").area, times, _BAND, "base", in_legend=False),
        Series("Likely range", points.column("Width").area, times, _BAND, "band"),
        Series("Actual", points.column("Actual").area, times, styles.palette(0)),
        Series("Forecast", points.column("Forecast").area, times, styles.palette(4)),
    ]
    x = Axis("", page.source.date_format, dates=is_daily, step=None if is_daily else _label_step(when.values))
    drawn = [value for each in (actual, lower, upper) for value in each.values if isinstance(value, float)]
    return name, series, x, Axis("", minimum=_axis_floor(min(drawn), max(drawn)))


def _label_step(times: list[Any]) -> int:
    """About seven labels, which for times of day fall at the same time each day."""
    step = math.ceil(len(times) / 7)
    if isinstance(times[0], str):
        return step
    a_day = next(
        (at for at, time in enumerate(times) if at and abs((time - times[0] + 0.5) % 1 - 0.5) < 1e-6), 1
    )
    return math.ceil(step / a_day) * a_day if 2 * step > a_day else step


def _axis_floor(lowest: float, highest: float) -> float | None:
    """A round number below a series that stays far above 0. A shaded band would pull the axis down to 0."""
    if lowest <= highest / 2 or lowest == highest:
        return None
    unit = 10 ** math.floor(math.log10(highest - lowest))
    return max(0, math.floor((lowest - (highest - lowest) / 4) / unit) * unit)
