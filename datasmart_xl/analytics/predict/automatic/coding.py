"""Raw columns as the matrices that the learners take. Everything here is learnt from the known rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples, Kind, some_rows
from datasmart_xl.analytics.threads import chunks

ROWS_A_PIECE = 8_000
# A label's mean outcome is drawn towards the overall mean, as if it had this many more ordinary rows.
_PRIOR_ROWS = 3
# In a label with fewer rows than this, a row's own outcome would show through the label's mean.
_RARE = 25
_INNER_FOLDS = 5
_MOST_DUMMIES, _MOST_DUMMIES_IN_ALL, _MOST_MEANS = 60, 800, 3
_SKEWED, _OUTLYING = 1.5, 4
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_ROWS_FOR_QUANTILES = 5_000


def skewness(values: np.ndarray) -> np.ndarray:
    """Of each column. It is 0 for one that does not vary."""
    scaled = (values - values.mean(axis=0)) / _spread(values)
    return np.asarray((scaled * scaled * scaled).mean(axis=0))


def _spread(values: np.ndarray) -> np.ndarray:
    """The standard deviation, or 1 where only rounding keeps it from being 0."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)


def _calendar(days: np.ndarray) -> np.ndarray:
    """Each date itself, its day of the year, the month and the week, and its time of day."""
    dates = np.floor(np.nan_to_num(days)).astype(np.int64).astype("datetime64[D]")
    within = [(dates - dates.astype(period)).astype(float) for period in ("M8[Y]", "M8[M]")]
    # Day 0 was a Thursday. Weeks start on Monday, so that the weekend is in one piece.
    parts = np.column_stack([days, *within, (np.floor(days) + 3) % 7, days % 1])
    return np.where(np.isnan(days)[:, None], np.nan, parts)


def _slots(codes: np.ndarray, size: float = np.inf) -> np.ndarray:
    """Slot 0 is for labels that the known rows lack, slot 1 for blanks, and the rest for the codes."""
    slots = np.where(np.isnan(codes), 1, codes + 2)
    return np.where(slots < size, slots, 0).astype(np.intp)


@dataclass(frozen=True)
class _LabelCoding:
    """A label stands for its rows' mean outcome, and the `common` ones have dummies too."""

    means: np.ndarray
    common: np.ndarray

    @classmethod
    def learn(
        cls, codes: np.ndarray, centred: np.ndarray, fold_of: np.ndarray, dummies: int
    ) -> tuple[Self, np.ndarray]:
        """The coding, and the known rows' means, which for a rare label come from its other rows."""
        slots = _slots(codes)
        counts = np.bincount(slots)

        def means_of(rows: np.ndarray | slice) -> np.ndarray:
            sums = np.column_stack([np.bincount(slots[rows], part, len(counts)) for part in centred[rows].T])
            return sums / (np.bincount(slots[rows], minlength=len(counts))[:, None] + _PRIOR_ROWS)

        if centred.shape[1] > 1:
            # Many labels' shares are reduced to the few directions in which this column moves them.
            directions = np.linalg.svd(means_of(slice(None)) * np.sqrt(counts)[:, None], full_matrices=False)[
                2
            ]
            centred = (
                centred
                @ directions[: np.clip(min(np.count_nonzero(counts), centred.shape[1]) - 1, 1, _MOST_MEANS)].T
            )
        means = means_of(slice(None))
        own = means[slots]
        if (rare := counts[slots] < _RARE).any() and np.count_nonzero(counts) > 2:
            for fold in range(_INNER_FOLDS):
                held = rare & (fold_of == fold)
                own[held] = means_of(fold_of != fold)[slots[held]]
        commonest = np.argsort(-counts, kind="stable")[:dummies]
        return cls(means, commonest[counts[commonest] > 1]), own


@dataclass(frozen=True)
class _NumberCoding:
    """Numbers and dates, with blanks filled by the median and, where the known rows have any, flagged."""

    fills: np.ndarray
    flagged: np.ndarray

    @staticmethod
    def unpack(x: np.ndarray, kinds: tuple[Kind, ...]) -> np.ndarray:
        dates = [_calendar(x[:, at]) for at, kind in enumerate(kinds) if kind == "date"]
        return np.hstack([x[:, [kind == "number" for kind in kinds]], *dates])

    @classmethod
    def learn(cls, numbers: np.ndarray) -> Self:
        blanks = np.isnan(numbers)
        fills = [
            np.median(column[~gaps]) if not gaps.all() else 0
            for column, gaps in zip(numbers.T, blanks.T, strict=True)
        ]
        return cls(np.array(fills), blanks.any(axis=0))

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        blanks = np.isnan(numbers)
        return np.hstack([np.where(blanks, self.fills, numbers), blanks[:, self.flagged]])


class Coding:
    """How one set of known rows codes any rows."""

    def __init__(
        self,
        kinds: tuple[Kind, ...],
        numbers: _NumberCoding,
        labels: dict[int, _LabelCoding],
        plain: np.ndarray,
    ) -> None:
        self.kinds, self.numbers, self.labels = kinds, numbers, labels
        self.centre, self.spread = plain.mean(axis=0), _spread(plain)
        self.number_count = len(numbers.fills)
        scaled = ((plain - self.centre) / self.spread)[:, : self.number_count]
        self.least, self.most = scaled.min(axis=0), scaled.max(axis=0)
        some = scaled[some_rows(len(scaled), _ROWS_FOR_QUANTILES)]
        knots = np.quantile(some, _KNOTS, axis=0, method="lower")
        is_new = (np.diff(knots, axis=0, prepend=self.least[None]) > 0) & (knots < self.most)
        self.knots, self.knot_columns = knots[is_new], np.nonzero(is_new)[1]
        self.skewed = np.flatnonzero((skewness(some) > _SKEWED) & is_new.any(axis=0))
        logs = self.logs(some)
        self.log_centre, self.log_spread = logs.mean(axis=0), _spread(logs)

    @classmethod
    def learn(cls, examples: Examples, seed: int) -> "Coded":
        """The known rows, under the coding that they give."""
        outcomes = examples.outcomes
        centred = (outcomes - outcomes.mean(axis=0)) / (outcomes.std() or 1)
        fold_of = np.random.default_rng(seed).permutation(len(examples)) % _INNER_FOLDS
        dummies = min(_MOST_DUMMIES, _MOST_DUMMIES_IN_ALL // max(1, examples.kinds.count("label")))
        learnt = {
            at: _LabelCoding.learn(examples.x[:, at], centred, fold_of, dummies)
            for at, kind in enumerate(examples.kinds)
            if kind == "label"
        }
        unpacked = _NumberCoding.unpack(examples.x, examples.kinds)
        numbers = _NumberCoding.learn(unpacked)
        plain = np.hstack([numbers.apply(unpacked), *(own for _, own in learnt.values())])
        labels = {at: coding for at, (coding, _) in learnt.items()}
        return cls(examples.kinds, numbers, labels, plain)._coded(examples.x, plain)

    def apply(self, x: np.ndarray) -> "Coded":
        means = [label.means[_slots(x[:, at], len(label.means))] for at, label in self.labels.items()]
        return self._coded(x, np.hstack([self.numbers.apply(_NumberCoding.unpack(x, self.kinds)), *means]))

    def _coded(self, x: np.ndarray, plain: np.ndarray) -> "Coded":
        scaled = (plain - self.centre) / self.spread
        # A trend may carry on for as far again as the known rows reach. A mistyped value goes no further.
        span, numbers = self.most - self.least, scaled[:, : self.number_count]
        np.clip(numbers, self.least - span, self.most + span, out=numbers)
        return Coded(self, x, scaled)

    def logs(self, scaled: np.ndarray) -> np.ndarray:
        """The skewed columns, with their long tails drawn in."""
        return np.log(np.maximum(scaled[:, self.skewed] - self.least[self.skewed], 0) + 0.2)


@dataclass(frozen=True)
class Coded:
    """`scaled` has the rows' numbers, the flags of their blanks and their labels' means, as z-scores."""

    coding: Coding
    x: np.ndarray
    scaled: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: np.ndarray | slice) -> "Coded":
        return Coded(self.coding, self.x[rows], self.scaled[rows])

    def pieces(self) -> Iterator["Coded"]:
        """A few rows at a time, since their dummies and ramps can be many times as wide."""
        return map(self.take, chunks(len(self), ROWS_A_PIECE))

    @cached_property
    def dummies(self) -> np.ndarray:
        parts = [_slots(self.x[:, at])[:, None] == label.common for at, label in self.coding.labels.items()]
        return np.hstack([np.empty((len(self), 0), bool), *parts])

    def straight(self) -> np.ndarray:
        return np.hstack([self.scaled, self.dummies])

    def bent(self) -> np.ndarray:
        """With a ramp from each knot, so that a linear model can follow a curve.

        Ramps level off among the outliers, where the last bend is the least certain.
        """
        coding = self.coding
        ends = np.minimum(coding.most[coding.knot_columns], _OUTLYING)
        inside = np.minimum(self.scaled[:, coding.knot_columns], ends)
        return np.hstack([self.evened(), np.maximum(inside - coding.knots, 0)])

    def evened(self) -> np.ndarray:
        """With long tails drawn in, so that a few huge values cannot swamp the rest."""
        coding, matrix = self.coding, self.straight()
        matrix[:, coding.skewed] = (coding.logs(self.scaled) - coding.log_centre) / coding.log_spread
        return np.clip(matrix, -_OUTLYING, _OUTLYING, out=matrix)
