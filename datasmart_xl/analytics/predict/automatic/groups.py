"""A column's rows in a few groups, by label or by band, with the mean outcome of each."""

import math
from itertools import pairwise

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.predict.automatic.rules import BLANK, Among, Between, Rule, roundest_between

_MOST_VALUES, _BANDS = 12, 5
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.01
# A band's edge may move this far, as a share of the rows, to reach a round number.
_SLACK = 0.03


def groups_of(examples: Examples, column: int, most: int | None = None) -> list[Rule]:
    """Bands from low to high, or labels in order, with the rarest pooled if there are over `most`.

    Blank numbers are a group of the code `BLANK`.
    """
    values = examples.x[:, column]
    if examples.kinds[column] == "label":
        conditions, group_of = _by_label(column, values, most)
    else:
        conditions, group_of = _by_band(column, values)
    counts = np.bincount(group_of, minlength=len(conditions))
    sums = np.column_stack([np.bincount(group_of, part, len(conditions)) for part in examples.outcomes.T])
    return [Rule((conditions[at],), int(counts[at]), sums[at] / counts[at]) for at in np.flatnonzero(counts)]


def extremes(groups: list[Rule]) -> tuple[int, Rule, Rule]:
    """The outcome that differs most between the larger groups, and where it is highest and lowest."""
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * sum(group.rows for group in groups))
    large = [group for group in groups if group.rows >= fewest]
    large = large if len(large) > 1 else groups
    means = np.array([group.mean for group in large])
    outcome = int(np.ptp(means, axis=0).argmax()) if means.shape[1] > 2 else means.shape[1] - 1
    highest = int(means[:, outcome].argmax())
    # Of bands that tie for lowest, the one at the far end shows the direction.
    lowest = min(range(len(large)), key=lambda at: (means[at, outcome], -abs(at - highest)))
    return outcome, large[highest], large[lowest]


def _by_label(column: int, values: np.ndarray, most: int | None) -> tuple[list[Among | Between], np.ndarray]:
    codes, places, counts = np.unique(
        np.nan_to_num(values, nan=BLANK), return_inverse=True, return_counts=True
    )
    kept = np.arange(len(codes))
    if most is not None and len(codes) > most:
        kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
    group_of_code = np.full(len(codes), len(kept))
    group_of_code[kept] = np.arange(len(kept))
    listed = tuple(codes[kept].astype(int).tolist())
    return [*(Among(column, (code,)) for code in listed), Among(column, listed, True)], group_of_code[places]


def _by_band(column: int, values: np.ndarray) -> tuple[list[Among | Between], np.ndarray]:
    ordered = np.sort(values[~np.isnan(values)])
    tops = np.unique(ordered)
    if len(tops) <= _MOST_VALUES:
        bands = [Between(column, math.nan, value, value) for value in tops.tolist()]
    else:
        edges = set()
        for share in np.arange(1, _BANDS) / _BANDS:
            low, high = np.quantile(ordered, [share - _SLACK, share + _SLACK], method="lower").tolist()
            edges.add(roundest_between(low, high) if low < high else low)
        tops = np.array([*sorted(edges), math.inf])
        bands = [Between(column, math.nan, low, high) for low, high in pairwise([-math.inf, *tops.tolist()])]
    # NaN sorts after everything, even infinity.
    return [*bands, Among(column, (BLANK,))], np.searchsorted(tops, values)
