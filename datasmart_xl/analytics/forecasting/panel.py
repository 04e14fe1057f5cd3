"""A table of series on one time line, which is NaN before each one's first value and after its last."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.forecasting.intermittent import is_intermittent
from datasmart_xl.analytics.forecasting.seasons import Floats
from datasmart_xl.analytics.threads import chunks

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]

_VALUES_A_BATCH = 32_000
# Periods of steady sales that show a launch: in most tables, and in one where most series seldom sell.
_LAUNCH, _LAUNCH_AMONG_RARE_SALES = 3, 8


def aligned(many: Sequence[Floats]) -> Floats:
    """The table of series that all end in the same period."""
    values = np.full((len(many), max(map(len, many))), np.nan)
    for row, series in zip(values, many, strict=True):
        row[len(row) - len(series) :] = series
    return values


def batches(values: Floats, horizon: int = 1) -> list[tuple[Rows, slice]]:
    """Rows that have values in the same periods, with those periods. A row with no values is in none."""
    known = ~np.isnan(values)
    starts, stops = known.argmax(axis=1), values.shape[1] - known[:, ::-1].argmax(axis=1)
    by_span = defaultdict(list)
    for row in np.flatnonzero(known.any(axis=1)).tolist():
        by_span[int(starts[row]), int(stops[row])].append(row)
    return [
        (np.array(rows[part]), slice(start, stop))
        for (start, stop), rows in by_span.items()
        for part in chunks(len(rows), min(256, _VALUES_A_BATCH // max(stop - start, horizon) + 1))
    ]


def since_launch(values: Floats) -> Floats:
    """A series that has sold steadily since its first sale starts there. Any other has zeros before it.

    Without those zeros, a product that sold once last month would seem to sell that much every month.
    """
    known, steps = ~np.isnan(values), np.arange(values.shape[1])
    sold = known & (values != 0)
    before = steps < sold.argmax(axis=1)[:, None]
    span = (known & ~before).sum(axis=1)
    rare = is_intermittent(np.where(before, np.nan, values), fewest=1)
    are_sales_rare = len(values) > 2 and rare.mean() > 0.5
    is_new = ~(known & before).any(axis=1) & ~are_sales_rare
    launched = ~rare & (is_new | (span >= (_LAUNCH_AMONG_RARE_SALES if are_sales_rare else _LAUNCH)))
    # Sales that came at intervals for long enough show their own rate.
    established = rare & (sold.sum(axis=1) >= _LAUNCH_AMONG_RARE_SALES)
    earlier = np.where(launched[:, None], np.nan, np.where(established[:, None], values, 0))
    return np.where(before, earlier, values)


def total_of(values: Floats) -> Floats:
    """The sum of the rows. One that stops short counts at its last value, so the total does not fall."""
    steps = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
    held = np.take_along_axis(values, steps, axis=1)
    return np.where(np.isnan(held).all(axis=0), np.nan, np.nansum(held, axis=0))
