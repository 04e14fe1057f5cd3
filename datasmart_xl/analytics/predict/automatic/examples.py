"""The rows that a model learns from, and how they are split so that each is judged by a fit to others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from datasmart_xl.analytics.predict.validation import deal_folds

Kind = Literal["number", "label", "date"]

_FOLDS, _FOLDS_WHEN_LONG, _LONG = 4, 3, 3_000
_FORWARD_STEPS = 4
_FEW_COPIES, _FEWEST_ORIGINALS = 0.02, 20


@dataclass(frozen=True)
class Examples:
    """`x` has a column for each of `kinds`: numbers, label codes from 0, or days since 1970. A blank is NaN.

    `y` numbers each row's label from 0 where there are `labels` of them, and is otherwise a quantity.
    `times` is given only where the rows run in time.
    """

    x: np.ndarray
    kinds: tuple[Kind, ...]
    y: np.ndarray
    labels: int = 0
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def outcomes(self) -> np.ndarray:
        """What a model estimates: a column for the quantity, or one of 0 and 1 for each label."""
        return np.eye(self.labels)[self.y.astype(int)] if self.labels else self.y[:, None]

    def take(self, rows: np.ndarray) -> Self:
        times = None if self.times is None else self.times[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], times=times)

    def sample(self, most: int) -> Self:
        return self if len(self) <= most else self.take(some_rows(len(self), most))

    def with_columns(self, columns: Sequence[int]) -> Self:
        return replace(self, x=self.x[:, columns], kinds=tuple(self.kinds[at] for at in columns))

    def guesses(self, count: int) -> np.ndarray:
        """The estimates of so many rows without a model: the mean, or in time that of the latest quarter."""
        rows = slice(None) if self.times is None else self.times >= np.quantile(self.times, 0.75)
        return np.tile(self.outcomes[rows].mean(axis=0), (count, 1))

    def splits(self, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of the rows to fit and the rows to hold out.

        Copies of a row are held out together, or each would be predicted from the other.
        Rows that run in time are held out in steps through their later half, each after all that is fitted.
        """
        if self.times is None:
            originals, original_of = self._originals()
            folds = min(len(originals), _FOLDS if len(self) < _LONG else _FOLDS_WHEN_LONG)
            fold_of = deal_folds(self.y[originals], folds, seed, self.labels > 0)[original_of]
            return [
                (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(folds)
            ]
        starts = np.unique(
            np.quantile(self.times, np.linspace(0.5, 1, _FORWARD_STEPS, endpoint=False), method="higher")
        )
        step_of = np.searchsorted(starts, self.times, side="right") - 1
        return [
            (np.flatnonzero(step_of < step), np.flatnonzero(step_of == step)) for step in range(len(starts))
        ]

    def _originals(self) -> tuple[np.ndarray, np.ndarray]:
        """The first of each set of copies, and each row's place among those.

        Rows are not copies where the columns have so few values that shuffled ones would repeat too.
        """
        random, count = np.random.default_rng(0), len(self)
        own, shuffled = np.zeros((2, count))
        for column in self.x.T:
            codes = np.unique(column, return_inverse=True)[1]
            marks = random.random(count)[codes]
            own += marks
            shuffled += random.permutation(marks)
        _, first, original_of = np.unique(own, return_index=True, return_inverse=True)
        copies, by_chance = count - len(np.unique(own + 1j * self.y)), count - len(np.unique(shuffled))
        # Rows that share their columns but not their outcome are further observations, and no copies.
        are_copies = copies > max(_FEW_COPIES * count, 5 * by_chance, 0.9 * (count - len(first)))
        if are_copies and len(first) >= _FEWEST_ORIGINALS:
            return first, original_of
        return np.arange(count), np.arange(count)


def some_rows(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` rows, drawn at random and kept in order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
