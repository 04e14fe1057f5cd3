"""Regression of many series on their drivers, and the choice of the drivers that help.

It is generalised least squares with a wandering level and a seasonal pattern as the noise, so that a driver
which merely rises with time or follows the seasons gets no credit. Each series' slopes are drawn towards
those of the others (empirical Bayes). Tables are by series, variable and period, with the outcome last.
"""

import itertools
from typing import Any

import numpy as np

from datasmart_xl.analytics.forecasting.filters import discounted_mean
from datasmart_xl.analytics.forecasting.panel import Flags, Rows
from datasmart_xl.analytics.forecasting.seasons import Floats

_MEMORIES = (0.97, 0.8, 0.5, 0.1)
# The variance of the seasonal pattern, over that of the noise.
_SEASON_SIZES = (0, 0.5, 3, 30)
_SERIES_TO_CHOOSE_NOISE = 30
_FOLDS = 4
# Squared t statistics. Holidays are many, so each must show more.
_LEAST_FOR_A_DRIVER, _LEAST_FOR_A_HOLIDAY = 4.0, 7.0
_MOST_HOLIDAYS = 16
# A driver this strong is dropped only if it adds this share to the held-out error.
_STRONG, _DOUBT = 20.0, 0.05
FEWEST_VALUES = 8


def whiten(table: Floats, known: Flags, period: int, day: int) -> Floats:
    """Takes level and season out of drivers and outcome alike, as firmly as the likelihood advises.

    Wild values, and the times of `day` that vary most, then count for less (Huber's weights).
    """
    sample = slice(None, None, -(-len(table) // _SERIES_TO_CHOOSE_NOISE))
    seen = known[sample].sum(axis=1)

    def deviance(choice: tuple[float, float]) -> float:
        white, determinant = _filtered(table[sample], known[sample], period, *choice)
        return float(seen @ np.log(_least_squares(_gram(white))[2] + 1e-12) + determinant)

    # What a driver does from one hour to the next says little about the days ahead.
    memories = _MEMORIES if day == 1 else [1 - 1 / day]
    memory, season = min(itertools.product(memories, _SEASON_SIZES if period > 1 else [0]), key=deviance)
    white = _filtered(table, known, period, memory, season)[0]
    misses = np.abs(white[:, -1] - (_least_squares(_gram(white))[0][:, None] @ white[:, :-1])[:, 0])
    padding = (0, 0), (0, -known.shape[1] % day)
    sums, counts = (
        np.pad(each, padding).reshape(len(known), -1, day).sum(axis=1) for each in (misses, known)
    )
    usual = (sums / np.maximum(counts, 1))[:, np.arange(known.shape[1]) % day]
    overall = usual.mean(axis=1, keepdims=True) + 1e-9
    usual = np.maximum(usual, overall / 2)
    return white * (overall / np.sqrt(usual * np.maximum(usual, misses / 2)))[:, None]


def _filtered(table: Floats, known: Flags, period: int, memory: float, season: float) -> tuple[Floats, float]:
    """One-step errors of a smoothed level, less a share of their seasonal means; and the log determinant."""
    count, width, length = table.shape
    first = np.take_along_axis(table, known.argmax(axis=1)[:, None, None], axis=2)
    rows = np.where(known[:, None], table, first).reshape(-1, length)
    errors = np.zeros((count * width, length + -length % period))
    errors[:, 1:length] = rows[:, 1:] - discounted_mean(rows, 1, memory)[:, :-1]
    seen = np.pad(known, ((0, 0), (0, -length % period))).reshape(count, 1, -1, period)
    by_cycle = errors.reshape(count, width, -1, period) * seen
    repeats = seen.sum(axis=2, keepdims=True)
    share = (1 - 1 / np.sqrt(1 + season * repeats)) / np.maximum(repeats, 1)
    by_cycle -= seen * (share * by_cycle.sum(axis=2, keepdims=True))
    return by_cycle.reshape(count, width, -1)[:, :, :length], float(np.log1p(season * repeats).sum())


def _gram(white: Floats) -> Floats:
    return white @ white.transpose(0, 2, 1)


def _least_squares(gram: Floats) -> tuple[Floats, Floats, Floats]:
    """The slopes of the last variable on the others, the inverse of their products, and the squares left."""
    inverse: Any = np.linalg.inv(gram[:, :-1, :-1] + 1e-4 * np.eye(gram.shape[1] - 1))
    slopes = (inverse @ gram[:, :-1, -1:])[:, :, 0]
    return slopes, inverse, np.maximum(gram[:, -1, -1] - (slopes * gram[:, :-1, -1]).sum(axis=1), 0)


class PooledFit:
    """Each series' `slopes`, and the `typical` slopes that draw them, with standard errors `doubt`."""

    def __init__(self, white: Floats, seen: Floats) -> None:
        gram, width = _gram(white), white.shape[1] - 1
        own, inverse, squares = _least_squares(gram)
        self.noise = (squares + 1e-9 * gram[:, -1, -1]) / np.maximum(seen - width - 1, 1) + 1e-12
        variances = self.noise[:, None] * np.diagonal(inverse, axis1=1, axis2=2)
        # DerSimonian and Laird's estimate of how much the true slopes differ between series.
        weights = 1 / variances
        total = weights.sum(axis=0)
        excess = (weights * (own - (weights * own).sum(axis=0) / total) ** 2).sum(axis=0) - (len(own) - 1)
        self.variety = np.maximum(excess, 0) / np.maximum(
            total - (weights**2).sum(axis=0) / total, 1e-9 * total
        )

        information, score = (
            gram[:, :-1, :-1] / self.noise[:, None, None],
            gram[:, :-1, -1:] / self.noise[:, None, None],
        )
        self._pull = np.linalg.inv(np.eye(width) + information * self.variety)
        covariance = np.linalg.inv((self._pull @ information).sum(axis=0) + 1e-2 * np.eye(width))
        self.typical = (covariance @ (self._pull @ score).sum(axis=0))[:, 0]
        self.slopes = (
            self.typical
            + self.variety * (self._pull @ (score - information @ self.typical[:, None]))[:, :, 0]
        )
        # Series that share their luck, and their drivers, count as fewer.
        errors = (white[:, -1] - (self.slopes[:, None] @ white[:, :-1])[:, 0]) / np.sqrt(self.noise)[:, None]
        luck, shared = _correlation(errors[:, None]), _correlation(white[:, :-1])
        widening = np.sqrt(1 + (len(own) - 1) * luck * shared)
        self.covariance = covariance * np.outer(widening, widening)
        self.doubt = np.sqrt(np.diag(self.covariance))
        self.own_strength = np.mean(own**2 / variances, axis=0)


def _correlation(white: Floats) -> Floats:
    """The mean correlation between series, for each variable."""
    together = (white.sum(axis=0) ** 2).sum(axis=1) / ((white**2).sum(axis=(0, 2)) + 1e-300)
    return np.clip((together - 1) / max(len(white) - 1, 1), 0, 1)


def helpful(white: Floats, seen: Floats, is_holiday: Flags) -> Flags:
    """Drops, weakest first, each driver that chance could explain or that fails on held-out periods."""
    kept = np.ones(len(is_holiday), bool)
    folds = np.array([_gram(part) for part in np.array_split(white, _FOLDS, axis=2)])
    while (kept & ~is_holiday).any():
        at = np.flatnonzero(kept)
        fit = PooledFit(white[:, np.append(kept, True)], seen)
        strength = np.maximum((fit.typical / fit.doubt) ** 2, fit.own_strength)
        error = _held_out_error(folds, at, fit)
        failing = [
            place
            for place in np.argsort(strength)
            if not is_holiday[at[place]]
            and (
                strength[place] < _LEAST_FOR_A_DRIVER
                or _held_out_error(folds, at, fit, without=place)
                < error * (1 - _DOUBT * (strength[place] > _STRONG))
            )
        ]
        if not failing:
            break
        kept[at[failing[0]]] = False
    return kept


def _held_out_error(folds: Floats, at: Rows, fit: PooledFit, without: int | None = None) -> float:
    """The squared error on each stretch of time, of slopes fitted to the other stretches."""
    used = np.arange(len(at)) != without
    variables = np.append(at[used], -1)
    grams = folds[:, :, variables][:, :, :, variables] / fit.noise[:, None, None]
    rest = grams.sum(axis=0) - grams
    information, score, identity = rest[..., :-1, :-1], rest[..., :-1, -1:], np.eye(used.sum())
    typical = np.linalg.solve(information.sum(axis=1) + 1e-2 * identity, score.sum(axis=1))[:, None]
    variety = fit.variety[used]
    slopes = typical + variety[:, None] * np.linalg.solve(
        identity + information * variety, score - information @ typical
    )
    weights = np.concatenate([-slopes, np.ones((*slopes.shape[:2], 1, 1))], axis=2)
    return float((weights * (grams @ weights)).sum())


def choose_holidays(outcome: Floats, known: Flags, columns: Floats, holidays: Floats, period: int) -> Rows:
    """The holidays that move the mean of the longest series, by forward selection beside the drivers."""
    longest = known.sum(axis=1) >= known.sum(axis=1).max()
    seen = known[longest][:1]
    if not len(holidays) or seen.sum() < FEWEST_VALUES:
        return np.zeros(0, np.intp)
    given = columns[longest].mean(axis=0)
    given = given / (given.std(axis=1, keepdims=True) + 1e-300) * (np.ptp(given, axis=1, keepdims=True) > 0)
    table = np.vstack([given, holidays, outcome[longest].mean(axis=0)])[None]
    best: tuple[float, list[int]] = np.inf, []
    for memory, season in itertools.product(_MEMORIES, _SEASON_SIZES if period > 1 else [0]):
        white, determinant = _filtered(table, seen, period, memory, season)
        gram, chosen = _gram(white)[0], list[int]()
        # A holiday that the others, or the season, all but explain would get a wild effect.
        least = 0.05 * np.diag(gram)[:-1] + 1e-9
        for at in range(len(given)):
            gram = _swept(gram, at)
        while len(chosen) < min(_MOST_HOLIDAYS, seen.sum() // 8):
            left = np.diag(gram)[:-1]
            gains = np.where(left > least, gram[:-1, -1] ** 2 / np.maximum(left, least), 0)
            at = int(gains.argmax())
            if (
                gains[at] * (seen.sum() - len(chosen))
                <= _LEAST_FOR_A_HOLIDAY * (gram[-1, -1] - gains[at]) + 1e-9
            ):
                break
            gram = _swept(gram, at)
            chosen.append(at - len(given))
        deviance = (
            seen.sum() * np.log(abs(gram[-1, -1]) + 1e-12) + determinant + _LEAST_FOR_A_HOLIDAY * len(chosen)
        )
        best = min(best, (deviance, chosen))
    return np.array(sorted(best[1]), np.intp)


def _swept(gram: Floats, at: int) -> Floats:
    """The products that are left once variable `at` is regressed out of all."""
    return gram - np.outer(gram[at], gram[at]) / (gram[at, at] + 1e-12)
