"""Quantiles of many groups at once, and scores that a few wild values do not sway."""

import numpy as np
from scipy.special import ndtri

# The spread of a group counts for as much as that of all groups once it has this many rows.
_PRIOR_ROWS = 6
_TAIL_ROWS, _TAIL_SHARE = 12, 0.015


class Grouped:
    """Values sorted within their groups. `groups` run from 0, and no value is NaN."""

    def __init__(self, groups: np.ndarray, values: np.ndarray) -> None:
        by_value = np.argsort(values)
        self._order = by_value[np.argsort(groups[by_value], kind="stable")]
        self._sorted, self._groups = values[self._order], groups
        self.sizes = np.bincount(groups)
        self._starts = np.minimum(np.cumsum(self.sizes) - self.sizes, len(values) - 1)

    def quantile(self, share: float) -> np.ndarray:
        """For each group, rounded towards the median so that it is not a small group's wildest value."""
        place = share * np.maximum(self.sizes - 1, 0)
        low, high = (
            self._sorted[self._starts + rounded(place).astype(int)] for rounded in (np.floor, np.ceil)
        )
        return (low + high) / 2 if share == 0.5 else low if share > 0.5 else high

    def median_of_others(self) -> np.ndarray:
        """For each value, the median of the rest of its group, or NaN if it is alone."""
        starts, others = self._starts[self._groups], self.sizes[self._groups] - 1
        ranks = np.argsort(self._order) - starts
        middles = (np.maximum(others - 1, 0) // 2, others // 2)
        low, high = (self._sorted[starts + np.minimum(at + (at >= ranks), others)] for at in middles)
        return np.where(others > 0, (low + high) / 2, np.nan)


def steadied(spreads: np.ndarray, sizes: np.ndarray, least: float) -> np.ndarray:
    """Each group's spread, drawn towards that of all groups, so that a pile of equal values still has one."""
    pooled = max(float(np.average(spreads, weights=np.maximum(sizes - 1, 1e-9))), least)
    blended = (sizes * spreads**2 + _PRIOR_ROWS * pooled**2) / (sizes + _PRIOR_ROWS)
    return np.maximum(np.sqrt(blended), pooled / 5)


def deviations(residuals: np.ndarray, least: float) -> np.ndarray:
    """How many robust standard deviations each residual is from 0, with a deviation of at least `least`."""
    return np.abs(residuals) / max(float(np.quantile(np.abs(residuals), 0.8, method="lower")) / 1.28, least)


def deflated(scores: np.ndarray) -> np.ndarray:
    """Scores scaled down where high ones are common, so that one heavy-tailed column cannot fill a list."""
    rank = max(_TAIL_ROWS, int(_TAIL_SHARE * len(scores)))
    if 4 * rank > len(scores):
        return scores
    return scores / max(1.0, np.partition(scores, -rank)[-rank] / -ndtri(rank / len(scores) / 2))


def as_deviations(chance: np.ndarray | float) -> np.ndarray:
    """The score of a normal value that is as rare as this."""
    return -ndtri(np.clip(chance, 1e-12, 1) / 2)


def combined(*codes: np.ndarray) -> np.ndarray:
    """One code from 0 for each different combination of values."""
    key = np.zeros(len(codes[0]), np.int64)
    for part in codes:
        numbered = np.unique(part, return_inverse=True)[1]
        key = np.unique(key * (numbered.max() + 1) + numbered, return_inverse=True)[1]
    return key
