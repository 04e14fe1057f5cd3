"""What the trials say about one cell, and how far each figure may be out for want of more trials."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from datasmart_xl.compiler.graph import Floats

PERCENTILES = (2.5, 10, 50, 80, 90, 97.5)


@dataclass(frozen=True)
class Estimate:
    """More trials would, 19 times in 20, give a value within `margin` of this one."""

    value: float
    margin: float


@dataclass(frozen=True)
class Outcomes:
    """One cell's trials, with NaN where it gave no number, and the independent groups that they form."""

    trials: Floats
    groups: list[slice]

    @cached_property
    def numbers(self) -> Floats:
        return self.trials[~np.isnan(self.trials)]

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.numbers) > 0)

    @property
    def deviation(self) -> float:
        return float(self.numbers.std(ddof=1)) if len(self.numbers) > 1 else 0.0

    @cached_property
    def mean(self) -> Estimate:
        return self._estimates(lambda numbers: [numbers.mean()])[0]

    @cached_property
    def percentiles(self) -> dict[float, Estimate]:
        estimates = self._estimates(lambda numbers: np.percentile(numbers, PERCENTILES))
        return dict(zip(PERCENTILES, estimates, strict=True))

    def chance_above(self, target: float) -> Estimate:
        return self._estimates(lambda numbers: [np.mean(numbers > target)])[0]

    def _estimates(self, statistics: Callable[[Floats], ArrayLike]) -> list[Estimate]:
        """The margins come from how much the groups differ, by Student's t."""
        from scipy.special import stdtrit

        parts = (self.trials[group] for group in self.groups)
        each = np.array([statistics(numbers) for part in parts if len(numbers := part[~np.isnan(part)])])
        freedom = max(len(each) - 1, 1)
        margins = stdtrit(freedom, 0.975) * each.std(axis=0) / np.sqrt(freedom)
        return list(map(Estimate, np.asarray(statistics(self.numbers)).tolist(), margins.tolist()))
