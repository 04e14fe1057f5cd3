"""Values that are odd for their group, such as a payment for its category, merchant and card."""

import numpy as np

from datasmart_xl.analytics.outliers.evidence import Evidence, Records
from datasmart_xl.analytics.outliers.robust import Grouped, as_deviations, deflated, steadied
from datasmart_xl.analytics.skew import is_long_tailed

_FEWEST_PEERS = 5
_MOST_TIGHTNESS = 8
_RARE_SIGN = 0.1
# A normal distribution has 15% of its values beyond 1.04 standard deviations on each side.
_TAIL, _TAIL_DEVIATIONS = 0.15, 1.04


def odd_values(records: Records, measure: int) -> Evidence:
    """Each group of a row gives a score, and the groups whose values lie closest together count most.

    In a column that is mostly 0, such as a bonus, the other values are compared among themselves.
    """
    column = records.measures[:, measure]
    judged = ~np.isnan(column)
    if np.count_nonzero(column[judged]) >= _FEWEST_PEERS and np.mean(column[judged] == 0) > 0.5:
        judged &= column != 0
    rows, values = np.flatnonzero(judged), column[judged]
    by_ratio = is_long_tailed(values)
    # A group that only gathers the refunds, as a credit note does, says nothing of the usual size.
    sizes = np.abs(values) if by_ratio and np.mean(values < 0) < _RARE_SIGN else values
    ranks = np.searchsorted(np.sort(sizes), sizes) / len(values)
    weighted, weights, loudest = np.zeros(len(rows)), np.zeros(len(rows)), np.full(len(rows), -1.0)
    usual, telling = np.zeros(len(rows)), np.full(len(rows), -1)
    whole_spread = np.ones(len(rows))
    for group in range(-1, records.groups.shape[1]):
        codes = records.groups[rows, group] + 1 if group >= 0 else np.ones(len(rows), int)
        scores, spreads, medians = _within(codes, values, by_ratio)
        if group < 0:
            whole_spread, weight = spreads, np.ones(len(rows))
        else:
            # A group of equal values would otherwise outvote all others.
            tightness = np.minimum(whole_spread / spreads, _MOST_TIGHTNESS)
            has_peers = (codes > 0) & (np.bincount(codes)[codes] >= _FEWEST_PEERS)
            weight = has_peers * tightness**2 * 10 * _explained(codes, ranks) ** 2
        weighted += weight * scores
        weights += weight
        # The whole table is the plainer comparison, so a group is named only where it says clearly more.
        voice = np.abs(scores) * np.sqrt(weight) * (1.2 if group < 0 else 1)
        louder = voice > loudest
        loudest[louder], usual[louder], telling[louder] = voice[louder], medians[louder], group
    scores = deflated(np.abs(weighted / weights))
    negative = float(np.mean(values < 0))
    if by_ratio and negative < _RARE_SIGN:
        # The sign is a surprise of its own.
        scores = np.where(values < 0, np.hypot(scores, as_deviations(max(negative, 0.02))), scores)
    return Evidence.of("value", rows, scores, measure, usual, telling)


def _explained(codes: np.ndarray, ranks: np.ndarray) -> float:
    """The share of the variance that lies between the groups, beyond what chance puts there."""
    sizes = np.bincount(codes)
    within = ((ranks - (np.bincount(codes, ranks) / np.maximum(sizes, 1))[codes]) ** 2).sum()
    freedom = len(codes) - np.count_nonzero(sizes)
    return max(0.0, 1 - within / freedom / ranks.var(ddof=1)) if freedom and ranks.any() else 0.0


def _within(codes: np.ndarray, values: np.ndarray, by_ratio: bool) -> tuple[np.ndarray, ...]:
    """For each value: its signed score in its group, the group's spread on that side, and its median.

    By ratio, the scale is a logarithm above the group's median and a straight line below it. Ten times the
    usual is then odd, and so is a large refund, but a payment of a few pence is not.
    """
    grouped = Grouped(codes, values)
    low, medians, high = (grouped.quantile(share) for share in (_TAIL, 0.5, 1 - _TAIL))
    typical = np.abs(values).mean() or 1.0
    knees = np.maximum(np.maximum(np.abs(medians), (high - low) / 10), typical / 50)

    def seen(numbers: np.ndarray, groups: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.arcsinh(numbers / knees[groups]) if by_ratio else numbers

    gaps = seen(values, codes) - seen(medians)[codes]
    sides = np.array([seen(medians) - seen(low), seen(high) - seen(medians)]) / _TAIL_DEVIATIONS
    sides = np.maximum(sides, sides.mean(axis=0) / 1.5)
    # Where nearly all values are the same, the few others give the spread.
    least = 0.05 if by_ratio else max(np.abs(gaps).mean() / 2, 1e-9 * typical)
    if not sides.any():
        least = max(least, gaps.std())
    below, above = (steadied(side, grouped.sizes, least)[codes] for side in sides)
    spreads = np.where(gaps < 0, below, above)
    return gaps / spreads, spreads, medians[codes]
