"""What the Forecast sheet says, with each number as precise as its own uncertainty deserves."""

import math
from typing import Any

import numpy as np

from datasmart_xl.tools.buttons.forecasting import fan_chart
from datasmart_xl.tools.sheets.formulas import Cells, Expression, choose, day, joined, number, percent
from datasmart_xl.tools.sheets.report import Block, Report

_MOST_DECIMALS = 8


def decimals_for(size: float, digits: int) -> int:
    """Enough to show this many digits of a number of this size."""
    return max(0, min(_MOST_DECIMALS, digits - 1 - math.floor(math.log10(abs(size))))) if size else 0


def _decimals(ahead: Block) -> int:
    typical = float(np.mean(np.abs(ahead.column("Forecast").values)))
    width = ahead.column("Upper").value - ahead.column("Lower").value
    by_size = 0 if typical >= 50 else 1 if typical >= 2 else 2
    return max(by_size, decimals_for(width, 2) if width > 1e-6 * typical else 0)


def total(forecasts: Cells) -> Expression:
    """Of a live column, which may grow and hold errors."""
    now = sum(value for value in forecasts.values if isinstance(value, float))
    return number(f'SUMIF({fan_chart.with_room(forecasts)},"<1E+300")', min(4, decimals_for(now, 3)))


def periods(counts: fan_chart.Lengths) -> Expression:
    return joined(counts.ahead, " ", counts.unit, choose(f"{counts.ahead}>1", "s", ""))


def _period_name(ahead: Block, counts: fan_chart.Lengths, time: object) -> Expression:
    unit = counts.unit
    if not fan_chart.is_dated(ahead):
        return joined(choose(f'{unit}="year"', "", joined(unit, " ")), Expression(str(time)))
    quarter = Expression(f'YEAR({time})&" Q"&ROUNDUP(MONTH({time})/3,0)')
    hour = choose(f'{unit}="hour"', Expression(f'" "&HOUR({time}+0.0001)&":00"'), "")
    length = f'IF({unit}="year",4,IF({unit}="month",7,10))'
    other = joined(
        choose(f'{unit}="week"', "the week of ", ""), Expression(f"LEFT({day(time)},{length})"), hour
    )
    return choose(f'{unit}="quarter"', quarter, other)


def say_forecast(
    report: Report, subject: Any, confidence: Cells, ahead: Block, counts: fan_chart.Lengths, adds_up: bool
) -> None:
    """A total of prices or temperatures means nothing, so for those the last period is given instead."""
    means, times, decimals = ahead.column("Forecast"), fan_chart.times_of(ahead), _decimals(ahead)
    mean, lower, upper = (number(ahead.column(at).cell(), decimals) for at in ("Forecast", "Lower", "Upper"))
    first = str(times.cell()) if counts.is_timed else f"({counts.past}+1)"
    if adds_up:
        later = joined(", and ", total(means), " in all over ", periods(counts))
    else:
        last = number(f"INDEX({fan_chart.with_room(means)},{counts.ahead})", decimals)
        later = choose(f"{counts.ahead}>1", joined(", and ", last, " for the last of ", periods(counts)), "")
    report.say(
        *(subject, " is ", mean, " for ", _period_name(ahead, counts, first)),
        *(" (", percent(confidence), " range: ", lower, " to ", upper, ")", later, "."),
    )


def say_checks(report: Report, subject: Any, trend: Block, used: Cells, naive: Cells, unit: Cells) -> None:
    slope, p = trend.column("Slope"), trend.column("p")
    change = number(f"ABS({slope})", decimals_for(slope.value, 3))
    decimals = decimals_for(max(used.value, naive.value), 3)
    moved = joined(choose(f"{slope}>0", " has risen", " has fallen"), " by about ", change, " per ", unit)
    report.say(
        *(subject, choose(f"{p}<0.05", moved, " has no clear trend"), " over its whole history. "),
        *("In backtests its forecasts were off by ", number(used, decimals), " on average, against "),
        *(number(naive, decimals), " for repeating the last value or season."),
    )
