"""Tukey's fences, past which a value stands apart from the rest of its column."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Fences:
    """Each field has one value a column. The quartiles interpolate, as Excel's PERCENTILE does."""

    lower_quartile: np.ndarray
    median: np.ndarray
    upper_quartile: np.ndarray

    @classmethod
    def of(cls, data: np.ndarray) -> Self:
        return cls(*np.quantile(data, [0.25, 0.5, 0.75], axis=0))

    @property
    def spread(self) -> np.ndarray:
        return self.upper_quartile - self.lower_quartile

    @property
    def inner(self) -> tuple[np.ndarray, np.ndarray]:
        return self.lower_quartile - 1.5 * self.spread, self.upper_quartile + 1.5 * self.spread

    @property
    def outer(self) -> tuple[np.ndarray, np.ndarray]:
        return self.lower_quartile - 3 * self.spread, self.upper_quartile + 3 * self.spread

    def whiskers(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest values within the inner fences."""
        inside = self.flags(data) == 0
        return data.min(axis=0, where=inside, initial=np.inf), data.max(axis=0, where=inside, initial=-np.inf)

    def flags(self, data: np.ndarray) -> np.ndarray:
        """1 past an inner fence and 2 past an outer one. On a fence, to within rounding, is not past it."""
        slack = 1e-14 * np.maximum(np.abs(self.lower_quartile), np.abs(self.upper_quartile))
        past = [(data < low - slack) | (data > high + slack) for low, high in (self.inner, self.outer)]
        return np.sum(past, axis=0)
