"""Charts that have yet to be given their place on a sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.number_formats import axis_format
from datasmart_xl.workbook.edits import AddChart, Axis, ChartKind, Series


def unplaced_chart(
    evaluator: Evaluator,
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

    def formatted(axis: Axis, area: Area | None, values: Sequence[Any]) -> Axis:
        code = area and evaluator.formats.get((area.sheet, area.left))
        return replace(axis, number_format=axis.number_format or axis_format(code, values))

    if kind == "scatter" and series[0].x:
        x = formatted(x, series[0].x, evaluator.values(series[0].x))
    y = formatted(y, series[0].y, [number for numbers in plotted for number in numbers])
    return AddChart(Area.at("", 1, 1), kind, title, series, x, y, **{"legend": len(series) > 1} | options)
