"""Whether a grid of years by months holds amounts or levels, as far as its numbers show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.roles import Role

# Degrees Fahrenheit, and percentages.
_HIGHEST_READING = 110
_FEWEST_TO_WANDER = 36


def margin_role(years: Sequence[Sequence[Any]], parts: int) -> Role | None:
    """What the cells after each year's `parts` say: sums are of amounts, and means alone are of levels."""
    numbers = np.array([[cell if isinstance(cell, float) else np.nan for cell in row] for row in years])
    whole = numbers[~np.isnan(numbers[:, :parts]).any(axis=1)]
    if len(whole) < 2:
        return None
    for role, summary in ((Role.AMOUNT, np.sum), (Role.LEVEL, np.mean)):
        expected = summary(whole[:, :parts], axis=1, keepdims=True)
        if np.isclose(whole[:, parts:], expected, rtol=0.002, atol=0.051).all(axis=0).any():
            return role
    return None


def moves_like_a_level(values: Floats, cycle: int) -> bool:
    """Whether values in time order, `cycle` to the year, swing as a temperature does or wander as a price."""
    if len(values) < 2 * cycle or not np.ptp(values):
        return False
    has_fractions = bool((values % 1).any())
    is_reading = np.abs(values).max() <= _HIGHEST_READING and np.allclose(values, values.round(1))
    if is_reading and (has_fractions or values.min() < 0):
        # The same smooth wave every year, with no growth.
        wave = np.exp(2j * np.pi * np.arange(len(values)) / cycle) @ (values - values.mean())
        if 2 * abs(wave / len(values)) ** 2 > 0.85 * values.var():
            return True
    if not has_fractions or values.min() <= 0 or len(values) < _FEWEST_TO_WANDER:
        return False
    # An amount starts afresh each period, so its rises are taken back, or have a season, or are plain growth.
    changes = np.diff(np.log(values))
    growth, steps = changes.mean(), np.arange(len(changes)) % cycle
    changes -= growth
    seasonal = (np.bincount(steps, changes) ** 2 / np.bincount(steps)).sum() / (cycle - 1)
    variance = changes.var()
    is_lasting = np.mean(changes[1:] * changes[:-1]) > -0.05 * variance
    return bool(is_lasting and seasonal < 1.4 * variance and growth**2 < 0.1 * variance)
