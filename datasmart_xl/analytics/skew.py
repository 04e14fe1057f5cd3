"""Telling long-tailed amounts from other numbers, and the scale on which to compare them."""

import numpy as np

_SKEWED = 1.0
_FEWEST_VALUES = 5


def is_long_tailed(values: np.ndarray) -> bool:
    """Whether the sizes of these numbers differ by ratios, as sums of money do. NaN is skipped.

    The most extreme values are set aside first, so that a few wild ones do not make a tail.
    """
    values = values[~np.isnan(values)]
    values = values[:: max(1, len(values) // 20_000)]
    sizes = np.abs(values)
    if len(np.unique(sizes)) < _FEWEST_VALUES:
        return False
    low, high = np.quantile(sizes, [0.02, 0.98], method="nearest")
    if high <= 4 * low:
        return False
    deviations = np.minimum(sizes, high) / high
    deviations -= deviations.mean()
    # Around 0, even the sizes of normal values have a skew of 1.
    is_two_sided = min(np.mean(values < 0), np.mean(values > 0)) > 0.2
    return bool((deviations**3).mean() > (_SKEWED + 0.7 * is_two_sided) * deviations.std() ** 3)


def thins_out(values: np.ndarray) -> bool:
    """Whether a long tail keeps thinning out, and is not a second group of large values. No value is NaN."""
    if not is_long_tailed(values):
        return False
    median, high, highest = np.quantile(np.abs(values), [0.5, 0.9, 0.98])
    return bool(highest - high >= (high - median) / 2 and np.mean(values < 0) < 0.25)


def log_knee(values: np.ndarray) -> float:
    """The lower quartile of the sizes that are not 0.

    `arcsinh(values / knee)` is a logarithm above it and a straight line below, so it takes zeros and refunds.
    """
    sizes = np.abs(values)
    sizes = sizes[sizes > 0]
    return float(np.quantile(sizes, 0.25)) if len(sizes) else 1.0
