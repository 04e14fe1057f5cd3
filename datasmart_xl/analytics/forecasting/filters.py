"""Running averages along each row of a table of series."""

import numpy as np

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.forecasting.seasons import Floats


@kernel
def discounted_mean(series: Floats, lag: int, memory: float) -> Floats:
    """The mean of each value and those a multiple of `lag` before it, each counting `memory` of the next."""
    means, weights = series.copy(), np.ones(series.shape[1])
    for step in range(lag, series.shape[1]):
        weights[step] += memory * weights[step - lag]
    for row in range(series.shape[0]):
        for step in range(lag, series.shape[1]):
            before = means[row, step - lag]
            means[row, step] = before + (series[row, step] - before) / weights[step]
    return means


@kernel
def trimmed_mean(series: Floats, lag: int, count: int) -> Floats:
    """The mean of the middle half of the last `count` values that lie `lag` apart."""
    means, ordered = series.copy(), np.empty(count + 1)
    for row in range(series.shape[0]):
        for slot in range(lag):
            held = 0
            for step in range(slot, series.shape[1], lag):
                if held == count:
                    oldest, at = series[row, step - count * lag], 0
                    while at < held - 1 and ordered[at] != oldest:
                        at += 1
                    held -= 1
                    for later in range(at, held):
                        ordered[later] = ordered[later + 1]
                at = held
                while at and ordered[at - 1] > series[row, step]:
                    ordered[at] = ordered[at - 1]
                    at -= 1
                ordered[at] = series[row, step]
                held += 1
                cut, total = (held + 1) // 4, 0.0
                for at in range(cut, held - cut):
                    total += ordered[at]
                means[row, step] = total / (held - 2 * cut)
    return means


def running_median(series: Floats, reach: int, circular: bool = False) -> Floats:
    """The median of each value and `reach` on either side. The ends are mirrored, or joined if `circular`."""
    from scipy.ndimage import median_filter

    length = series.shape[1]
    # This is numpy's `pad`, in a tenth of the time for a short series.
    steps = np.arange(-reach, length + reach) % (length if circular else max(2 * length - 2, 1))
    padded = series.take(np.minimum(steps, 2 * length - 2 - steps), 1)
    # scipy's fast method is for one dimension only.
    medians = median_filter(padded.ravel(), 2 * reach + 1).reshape(padded.shape)
    return medians[:, reach : reach + series.shape[1]]


def warm_up() -> None:
    trimmed_mean(discounted_mean(np.ones((1, 2)), 1, 0.5), 1, 2)
