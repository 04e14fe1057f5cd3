"""What followed the same time on earlier days that were going as this one is (Lorenz's analogues)."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.compiled import vector_kernel
from datasmart_xl.analytics.forecasting.filters import discounted_mean
from datasmart_xl.analytics.forecasting.panel import Rows
from datasmart_xl.analytics.forecasting.seasons import Floats

_DAYS_SEARCHED = 56
# A day this far back counts half as much as the nearest.
_HALF_WEIGHT_DAYS = 8
_HUBER_STEPS, _HUBER_REACH = 2, 0.3


@dataclass(frozen=True)
class Search:
    """How earlier days are compared with this one.

    Their distance is the squared gap over about `span` steps, less the share `overlooked` of a steady gap.
    Each weighs its distance to the power `-sharpness`, from 1 to 3, and can be moved by the gap over the last
    `level_span` steps. `strictness` turns away weekdays that are usually unlike the one to be forecast, and
    that weekday itself counts `favour` times.
    """

    span: float
    sharpness: int
    overlooked: float
    level_span: float
    strictness: float
    favour: float = 1


def analogue_forecasts(
    series: Floats, day: int, distances: Floats, search: Search, origins: Rows, leads: Rows
) -> Floats:
    """A robust mean of the analogues as they were and as moved to the present level, by series and trial.

    `distances` tells how unlike the weekdays usually are: by series, step of the week and days back. Its
    first step is the one after the last value.
    """
    days, week = min(series.shape[1] // day, _DAYS_SEARCHED), distances.shape[1]
    likeness = 1 / (1 + search.strictness * distances) ** 2
    likeness[:, :, 0] *= search.favour
    priors = likeness.take(np.arange(1, days + 1) % likeness.shape[2], axis=2)
    # Few days lie far enough back to show what follows after weeks, so later weeks repeat the first.
    leads = (leads - 1) % week + 1
    levels = discounted_mean(series, 1, 1 - 1 / search.level_span)
    out = np.empty((2, len(series), len(origins)))
    for row, values in enumerate(series):
        table = _newest_first(values, day)
        closeness = _closeness(
            table, len(values), days, 1 / search.span, float(search.overlooked), search.sharpness
        )
        out[:, row] = _weighted(
            table, _newest_first(levels[row], day), closeness, priors[row], origins, leads
        )
    return out


def _newest_first(values: Floats, day: int) -> Floats:
    """The value `age` steps before the last is at `[age % day, age // day]`, so days back lie in a row."""
    table = np.zeros(len(values) + -len(values) % day)
    table[: len(values)] = values[::-1]
    return table.reshape(-1, day).T.copy()


@vector_kernel
def _closeness(table: Floats, length: int, days: int, gain: float, overlooked: float, power: int) -> Floats:
    """By step and days back less one."""
    day = len(table)
    closeness, gaps, squares = np.zeros((length, days)), np.zeros(days), np.zeros(days)
    for step in range(day, length):
        column, slot = divmod(length - 1 - step, day)
        now, before, out = table[slot, column], table[slot, column + 1 :], closeness[step]
        count = min(days, step // day)
        if step == count * day:
            # One step may agree by luck, so a day's first distance is doubled.
            gaps[count - 1] = now - before[count - 1]
            squares[count - 1] = 2 * gaps[count - 1] ** 2
        for back in range(count):
            gap = now - before[back]
            gaps[back] += gain * (gap - gaps[back]) + 1e-100
            squares[back] += gain * (gap * gap - squares[back]) + 1e-100
            near = 1 / (squares[back] - overlooked * gaps[back] ** 2 + 1e-9)
            out[back] = near * (near if power > 1 else 1.0) * (near if power > 2 else 1.0)
    return closeness


@vector_kernel
def _weighted(
    table: Floats, levels: Floats, closeness: Floats, priors: Floats, origins: Rows, leads: Rows
) -> Floats:
    (length, days), day = closeness.shape, len(table)
    out, weights, values = np.empty((2, len(origins))), np.empty(days), np.empty(days)
    recency = 1 / (np.arange(days) + _HALF_WEIGHT_DAYS)
    for trial in range(len(origins)):
        origin, lead = origins[trial], leads[trial]
        nearest = (lead - 1) // day
        count = min(days, origin // day) - nearest
        column, slot = divmod(length - 1 - origin, day)
        if count <= 0:
            out[0, trial] = out[1, trial] = table[slot, column]
            continue
        level, earlier = levels[slot, column], levels[slot, column + nearest + 1 :]
        column, slot = divmod(length - 1 - origin - lead + (nearest + 1) * day, day)
        outcomes, near = table[slot, column:], closeness[origin, nearest:]
        prior, total = priors[(origin + lead - length) % len(priors), nearest:], 0.0
        for at in range(count):
            weights[at] = near[at] * prior[at] * recency[at]
            total += weights[at]
        for moved in range(2):
            mean = 0.0
            for at in range(count):
                values[at] = outcomes[at] + moved * (level - earlier[at])
                mean += weights[at] * values[at]
            mean /= total
            for _ in range(_HUBER_STEPS):
                reach, pulls, shift = 0.0, 0.0, 0.0
                for at in range(count):
                    reach += weights[at] * abs(values[at] - mean)
                reach = _HUBER_REACH * reach / total + 1e-9
                for at in range(count):
                    pull = weights[at] / max(abs(values[at] - mean), reach)
                    pulls += pull
                    shift += pull * (values[at] - mean)
                mean += shift / pulls
            out[moved, trial] = mean
    return out


def warm_up() -> None:
    steps = np.ones(1, np.intp)
    analogue_forecasts(np.ones((1, 4)), 1, np.ones((1, 2, 2)), Search(2, 1, 0, 1, 1), steps, steps)
