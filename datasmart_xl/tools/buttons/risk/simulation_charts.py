"""The charts of a simulation: a histogram, an S-curve, a tornado, and a fan for a series."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Rows
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.tools.buttons.risk.study import Result
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Cells
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series
from datasmart_xl.workbook.styles import is_date_format

if TYPE_CHECKING:
    from datasmart_xl.simulation.drivers import Driver

_MOST_BARS = 30
_MOST_LABELS = 6
_TORNADO_BARS = 8
_BLUE, _ORANGE, _LIGHT_BLUE = styles.palette(0), styles.palette(1), styles.palette(5)


def difference_format(code: str) -> str:
    """The format for a difference between two values, which for dates is a number of days."""
    return '#,##0" days"' if is_date_format(code) else code


def histogram(page: ResultSheets, result: Result, chance: Cells, is_high: str) -> None:
    """The `chance` of passing the target is coloured in, from the top if the formula `is_high` holds."""
    numbers = result.outcomes.numbers
    low, high = np.quantile(numbers, [0.002, 0.998])
    width = _round_step(
        max((high - low) / _MOST_BARS, 0.0 if (numbers % 1).any() else 1.0) or np.ptp(numbers)
    )
    every = (
        1 if high - low < _MOST_LABELS * width else round(_round_step((high - low) / _MOST_LABELS) / width)
    )
    # Each bar is centred on its label, and the labelled bars fall on round numbers.
    first, last = math.floor(low / width + 0.5) // every * every, math.floor(high / width + 0.5)
    bars = np.clip(np.floor(numbers / width + 0.5), first, last + 1).astype(int) - first
    # The few trials beyond the last bar would make it look like a second peak.
    shares = np.bincount(bars, minlength=last - first + 2)[:-1] / len(numbers)
    code = _axis_format(result.shows, width * every)
    # Only every few bars have a label, so that no host needs to squeeze or slant them.
    labels = [
        None if bar % every else cell_text(page.evaluate(in_format(f"({bar * width:.15G})", code))[0][0])
        for bar in range(first, last + 1)
    ]
    rows: Rows = [list(row) for row in zip(labels, shares.tolist(), np.cumsum(shares).tolist(), strict=True)]
    table = page.working.values("Histogram", [["Middle", "Share", "Up to here"], *rows])
    share, total = table.column(1).first, table.column(2).first
    past = f"MAX(0,MIN({share},N({chance})-IF({is_high},1-{total},{total}-{share})))"
    parts = [
        Computed("Past", past, "0%"),
        Computed("Within", lambda own: f"{share}-{own.column(0).first}", "0%"),
    ]
    split = page.working.formulas("", len(rows), parts, beside=True)
    series = [
        Series("Share of trials", split.column("Within").area, table.column(0).area, _BLUE),
        Series("Misses the target", split.column("Past").area, table.column(0).area, _ORANGE),
    ]
    axes = Axis(result.name, step=every), Axis("Share of trials", "0%")
    title = "How likely each outcome is" + (" (orange misses the target)" if chance.value != "" else "")
    page.chart("column", title, series, *axes, stacked=True, gap=8, legend=False, rows=15)


def s_curve(page: ResultSheets, result: Result, target: Cells) -> None:
    shares = np.linspace(0.002, 0.998, 167)
    values = np.quantile(result.outcomes.numbers, shares)
    step = _round_step((np.ptp(values) or 1.0) / (_MOST_LABELS - 1))
    low, high = math.floor(values[0] / step) * step, (math.floor(values[-1] / step) + 1) * step
    curve = page.working.values("S-curve", [["Value", "Chance"], *np.column_stack([values, shares]).tolist()])
    # Where the target is empty or off the chart, its line has no height.
    at = f"MEDIAN({low!r},N({target}),{high!r})"
    height = f"(ROW()-ROW({curve.column(0).cell()}))*ISNUMBER({target})*({at}=N({target}))"
    line = page.working.formulas("Target", 2, [Computed("Value", at), Computed("Chance", height)])
    series = [
        Series(result.name, curve.column(1).area, curve.column(0).area, _BLUE),
        Series("Target", line.column(1).area, line.column(0).area, _ORANGE, "dashed"),
    ]
    x = Axis(result.name, _axis_format(result.shows, step), low, high, step=step)
    page.chart(
        "scatter",
        "The chance of this much or less",
        series,
        x,
        Axis("Chance", "0%", 0, 1),
        legend=False,
        rows=15,
    )


def tornado(page: ResultSheets, result: Result, drivers: Sequence["Driver"], names: Sequence[str]) -> None:
    mean, rows = result.outcomes.mean.value, []
    for driver, name in zip(drivers[:_TORNADO_BARS], names, strict=False):
        low, high = driver.low - mean, driver.high - mean
        # The bars are stacked, so two on one side would add up.
        high = high if low * high <= 0 else math.copysign(max(abs(high) - abs(low), 0), high)
        rows.append([f"{name} ({driver.share:.0%})" if driver.share >= 0.005 else name, low, high])
    table = page.working.values("Tornado", [["Input", "Low", "High"], *rows])
    series = [
        Series("Input in its lowest tenth", table.column(1).area, table.column(0).area, _LIGHT_BLUE),
        Series("Input in its highest tenth", table.column(2).area, table.column(0).area, _BLUE),
    ]
    reach = float(np.ptp([0, *(side for row in rows for side in row[1:])])) or 1.0
    what = "chance of" if result.is_chance else "mean of"
    y = Axis(
        f"Change in the {what} {result.name}",
        _axis_format(difference_format(result.shows), _round_step(reach / 10)),
    )
    title = "What drives the spread, with the share of it that each input explains"
    page.chart("bar", title, series, Axis(), y, stacked=True, wide=True, rows=7 + len(rows))


def fan(page: ResultSheets, summary: Block, name: str, code: str, numbers: Floats) -> None:
    steps = summary.column(0).area
    low, high = summary.column("P10"), summary.column("P90")
    widths = page.working.formulas("Fan", steps.height, [Computed("Width", f"{high.first}-{low.first}")])
    series = [
        Series("P10", low.area, steps, draw="base"),
        Series("Eight trials in ten", widths.column(0).area, steps, styles.SHADE, "band"),
        Series("Median", summary.column("P50").area, steps, _BLUE),
        Series("19 trials in 20", summary.column("P97.5").area, steps, _LIGHT_BLUE, "dashed"),
        Series("P2.5", summary.column("P2.5").area, steps, _LIGHT_BLUE, "dashed", in_legend=False),
    ]
    step = _round_step((np.ptp(numbers) or 1.0) / 10)
    y = Axis(name, _axis_format(code, step), math.floor(min(summary.column("P2.5").values) / step) * step)
    page.chart("line", f"The range of {name}", series, Axis(), y, wide=True, rows=15)


def _round_step(least: float) -> float:
    """The first of 1, 2 and 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least)


def _axis_format(code: str, step: float) -> str:
    """A cell's format with only the decimals that labels this far apart need."""
    if is_date_format(code) or ":" in code:
        return code
    return with_decimals(code, max(0, math.ceil(-math.log10(step * (100 if "%" in code else 1)) - 1e-9)))
