"""Charts that have yet to be given their place on a sheet."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.number_formats import axis_format
from datasmart_xl.workbook.edits import AddChart, Axis, ChartKind, Series

_MOST_DATE_LABELS = 7
_CALENDAR_STEPS = (1, 2, 7, 14, 31, 61, 92, 183, 366, 731, 1826, 3652, 7305, 18262)


def unplaced_chart(
    evaluator: Evaluator,
    without_text: Callable[[Area], Area],
    kind: ChartKind,
    title: str,
    series: Sequence[Series],
    x: Axis,
    y: Axis,
    **options: Any,
) -> AddChart | None:
    """The chart, or `None` if it would be empty. An axis with no number format takes that of its cells."""
    plotted = [
        [cell for cell in evaluator.values(each.y) if isinstance(cell, int | float)] for each in series
    ]
    if not any(map(any, plotted)):
        return None

    def formatted(axis: Axis, area: Area, values: Sequence[Any]) -> Axis:
        code = evaluator.formats.get((area.sheet, area.left))
        return replace(axis, number_format=axis.number_format or axis_format(code, values))

    if across := series[0].x:
        positions = evaluator.values(across)
        if kind == "scatter":
            x = formatted(x, across, positions)
        else:
            x = replace(
                x, number_format=x.number_format or evaluator.formats.get((across.sheet, across.left))
            )
        if x.dates and not x.step:
            x = replace(x, step=_days_between_labels(positions))
        elif kind == "line" and not x.step and len(positions) > _MOST_DATE_LABELS + 5:
            x = replace(x, step=math.ceil(len(positions) / _MOST_DATE_LABELS))
    if kind in ("line", "scatter"):
        series = [replace(each, y=without_text(each.y)) for each in series]
    if kind == "scatter":
        series = [replace(each, x=each.x and without_text(each.x)) for each in series]
    series = sorted(series, key=lambda each: not each.is_area)
    heights = [number for numbers in plotted for number in numbers]
    # A spreadsheet cuts the axis under bars of like height, so that 53% looks like three times 47%.
    if kind in ("column", "bar") and y.minimum is None and min(heights) > 0.8 * max(heights) > 0:
        y = replace(y, minimum=0)
    y = formatted(y, series[0].y, heights)
    return AddChart(
        Area.at("", 1, 1),
        kind,
        title,
        series,
        x,
        y,
        **{"legend": sum(each.is_keyed for each in series) > 1} | options,
    )


def _days_between_labels(dates: Sequence[Any]) -> int | None:
    days = [day for day in dates if isinstance(day, int | float)]
    if len(days) < 2:
        return None
    least = (max(days) - min(days)) / min(_MOST_DATE_LABELS, len(days) - 1)
    return next((step for step in _CALENDAR_STEPS if step >= least), None)
