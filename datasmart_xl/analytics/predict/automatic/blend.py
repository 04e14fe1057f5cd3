"""Every learner is tried on held-out rows, and those that earn a weight there are fitted to all the rows."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.optimize import nnls

from datasmart_xl.analytics.predict.automatic.coding import ROWS_A_PIECE, Coded, Coding
from datasmart_xl.analytics.predict.automatic.examples import Examples, some_rows
from datasmart_xl.analytics.predict.automatic.learners import Learner, Model, Rows, learners_for
from datasmart_xl.analytics.predict.automatic.uncertainty import Calibration, Misses
from datasmart_xl.analytics.progress import report_step
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map

_LEAST_WEIGHT = 0.07
_AS_GOOD = 1.001
# Weights are drawn towards each other by as much as this many rows would draw them apart.
_EVENNESS = 2
# A learner is dropped after one split if its error is over the best one's by this much over √rows.
_HOPELESS, _ENOUGH_EVIDENCE = 12, 800
_FEWEST_ROWS_GIVEN, _MOST_ROWS_IN_A_TRIAL = 2_000, 80_000
_MOST_CELLS_WEIGHED = 600_000
_MOST_ROWS_REFITTED = 8_000
_ROWS_TOO_MANY_TO_FLATTER = 2_000


@dataclass(frozen=True)
class Member:
    weight: float
    model: Model
    calibration: Calibration | None
    learner: Learner
    setting: Any

    def estimate(self, coded: Coded) -> np.ndarray:
        estimates = self.model.estimate(coded)
        return self.calibration.apply(estimates) if self.calibration else estimates


@dataclass(frozen=True)
class Blend:
    """`held_out` has the estimates of the known rows `judged`, each from fits that never saw it.

    `guesses` is what `Examples.guesses` made of those fits' rows. A quantity is fitted in `unit`s, and
    never falls below `floor`.
    """

    coding: Coding
    members: list[Member]
    judged: np.ndarray
    held_out: np.ndarray
    guesses: np.ndarray
    unit: float
    floor: float
    calibration: Calibration | None
    misses: Misses | None

    def estimate(self, x: np.ndarray) -> np.ndarray:
        """A column for the quantity, or one for each label's probability."""

        def of_piece(rows: slice) -> np.ndarray:
            coded = self.coding.apply(x[rows])
            return np.sum([member.weight * member.estimate(coded) for member in self.members], axis=0)

        with one_blas_thread():
            return self.finished(np.vstack(parallel_map(of_piece, chunks(len(x), ROWS_A_PIECE))))

    def finished(self, blended: np.ndarray) -> np.ndarray:
        return (
            self.calibration.apply(blended)
            if self.calibration
            else np.maximum(blended * self.unit, self.floor)
        )

    def interval(self, predictions: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        assert self.misses is not None
        lower, upper = self.misses.interval(predictions, confidence)
        return np.maximum(lower, self.floor), upper


@dataclass(frozen=True)
class _Tuned:
    setting: Any
    place: int
    estimates: np.ndarray
    calibration: Calibration | None


@dataclass(frozen=True)
class _Mean:
    """The only model of rows whose outcomes are all alike."""

    mean: np.ndarray

    def estimate(self, coded: Coded) -> np.ndarray:
        return np.tile(self.mean, (len(coded), 1))


@one_blas_thread()
def fit_blend(examples: Examples, seed: int) -> Blend:
    unit = 1.0 if examples.labels else float(examples.y.std())
    scaled = examples if examples.labels else replace(examples, y=examples.y / unit)
    splits = scaled.splits(seed)[::-1]
    judged = np.concatenate([held for _, held in splits])
    outcomes = scaled.outcomes
    learners, trials = _try_learners(scaled, splits, seed)
    tuned = [_tune(learner, trial, outcomes[judged]) for learner, trial in zip(learners, trials, strict=True)]
    estimates = np.array([one.estimates for one in tuned])
    weights = _weigh(estimates, outcomes[judged])

    report_step("Fitting the best models to all the rows", 0.8)
    known = Rows(Coding.learn(scaled, seed), scaled)
    chosen = np.flatnonzero(weights)[::-1].tolist()
    models = parallel_map(lambda at: _fit(learners[at], known, tuned[at].setting), chosen)
    members = [
        Member(float(weights[at]), model, tuned[at].calibration, learners[at], tuned[at].setting)
        for at, model in zip(chosen, models, strict=True)
    ]

    if len(splits) > 1 and len(judged) < _ROWS_TOO_MANY_TO_FLATTER:
        blended = _cross_fitted(learners, trials, [outcomes[held] for _, held in splits])
    else:
        blended = np.tensordot(weights, estimates, axes=1)
    guesses = np.vstack([scaled.take(fitted).guesses(len(held)) for fitted, held in splits])
    calibration = Calibration.learn(blended, outcomes[judged]) if examples.labels else None
    floor = 0 if examples.y.min() >= 0 else -np.inf
    blend = Blend(
        known.coded.coding, members, judged, blended, guesses * unit, unit, floor, calibration, None
    )
    held_out = blend.finished(blended)
    misses = None if examples.labels else Misses.learn(held_out[:, 0], examples.y[judged])
    return replace(blend, held_out=held_out, misses=misses)


@one_blas_thread()
def unseen_blends(blend: Blend, examples: Examples, seed: int) -> list[tuple[np.ndarray, Blend]]:
    """Parts that cover the known rows, each with the blend's members fitted again without it.

    The blend itself remembers a known row's outcome, and would put that down to the row's values.
    """
    scaled = replace(examples, y=examples.y / blend.unit)
    splits = scaled.splits(seed)
    if len(earliest := np.delete(np.arange(len(scaled)), blend.judged)):
        splits.append((np.sort(blend.judged), earliest))

    def refitted(rows: np.ndarray) -> Blend:
        part = scaled.take(rows).sample(_MOST_ROWS_REFITTED)
        known = Rows(Coding.learn(part, seed), part)
        members = parallel_map(
            lambda each: replace(each, model=_fit(each.learner, known, each.setting)), blend.members
        )
        return replace(blend, coding=known.coded.coding, members=members)

    return [(held, refitted(fitted)) for fitted, held in splits]


def _try_learners(
    examples: Examples, splits: list[tuple[np.ndarray, np.ndarray]], seed: int
) -> tuple[list[Learner], list[list[np.ndarray]]]:
    """The learners that stayed in the race and, for each, every split's estimates under every setting."""
    learners = learners_for(examples, seed)
    trials: list[list[np.ndarray]] = [[] for _ in learners]
    for number, (fitted, held_rows) in enumerate(splits):
        report_step("Trying models on held-out rows", 0.8 * number / len(splits))
        part, rest = examples.take(fitted).sample(_MOST_ROWS_IN_A_TRIAL), examples.take(held_rows)
        known = Rows(Coding.learn(part, seed), part)
        held = Rows(known.coded.coding.apply(rest.x), rest)
        # The slowest learners are last in the list, and go first.
        tried = parallel_map(partial(_try, known=known, held=held), learners[::-1])[::-1]
        for trial, estimates in zip(trials, tried, strict=True):
            trial.append(estimates)
        if number == 0 and examples.times is None:
            first = [_tune(*pair, rest.outcomes).estimates for pair in zip(learners, trials, strict=True)]
            hopeful = _hopeful(np.array(first), rest.outcomes)
            learners, trials = list(compress(learners, hopeful)), list(compress(trials, hopeful))
    return learners, trials


def _within_budget(learner: Learner, known: Rows) -> Rows:
    most = max(_FEWEST_ROWS_GIVEN, learner.most_cells // max(known.coded.scaled.shape[1], 12))
    return known if len(known.examples) <= most else known.take(some_rows(len(known.examples), most))


def _try(learner: Learner, known: Rows, held: Rows) -> np.ndarray:
    known = _within_budget(learner, known)
    if np.ptp(known.examples.y) == 0:
        return np.array([_Mean(known.examples.outcomes[0]).estimate(held.coded)] * len(learner.settings))
    # These are the largest arrays of a long table, and probabilities need few digits.
    return np.array(learner.try_settings(known, held), np.float32 if known.examples.labels else float)


def _fit(learner: Learner, known: Rows, setting: Any) -> Model:
    known = _within_budget(learner, known)
    return learner.fit(known, setting) if np.ptp(known.examples.y) else _Mean(known.examples.outcomes[0])


def _tune(learner: Learner, trial: list[np.ndarray], outcomes: np.ndarray) -> _Tuned:
    """The simplest setting whose squared error over all the splits is as good as the least."""
    pooled = np.concatenate(trial, axis=1)
    errors = np.array([np.square(estimates - outcomes).sum() for estimates in pooled])
    best = int((errors <= _AS_GOOD * errors.min()).argmax())
    estimates = pooled[best].astype(float)
    if outcomes.shape[1] <= 2:
        return _Tuned(learner.settings[best], best, estimates, None)
    # Among many labels, a forest is often right but seldom sure, which would cost it its weight.
    calibration = Calibration.learn(estimates, outcomes)
    return _Tuned(learner.settings[best], best, calibration.apply(estimates), calibration)


def _weigh(estimates: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The weights of at least 0, adding up to 1, whose blend has the least squared error."""
    some = some_rows(len(outcomes), _MOST_CELLS_WEIGHED // outcomes.shape[1])
    errors = (estimates[:, some] - outcomes[some]).reshape(len(estimates), -1).T
    errors /= np.sqrt(np.square(errors).sum(axis=0).min()) + 1e-12
    # Where a few rows make up most of the error, they are all the evidence that there is.
    squares = np.square(errors.mean(axis=1)).reshape(len(some), -1).sum(axis=1)
    evenness = _EVENNESS * np.square(squares).sum() / (np.square(squares.sum()) + 1e-24) + 1e-9
    # Least squares with a row that asks for a sum of 1 gives the wanted weights, but for their scale.
    system = np.vstack([errors, np.sqrt(evenness) * np.eye(len(estimates)), np.ones(len(estimates))])
    weights = nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def _cross_fitted(
    learners: list[Learner], trials: list[list[np.ndarray]], outcomes: list[np.ndarray]
) -> np.ndarray:
    """Each split's estimates, under the settings and weights that the other splits choose.

    On the rows that chose them, the luckiest settings would pass for skill: 0.1 of AUC at 50 rows.
    """
    blended = []
    for at in range(len(outcomes)):
        others = np.vstack(outcomes[:at] + outcomes[at + 1 :])
        tuned = [
            _tune(learner, trial[:at] + trial[at + 1 :], others)
            for learner, trial in zip(learners, trials, strict=True)
        ]
        weights = _weigh(np.array([one.estimates for one in tuned]), others)
        own = [
            one.calibration.apply(trial[at][one.place]) if one.calibration else trial[at][one.place]
            for one, trial in zip(tuned, trials, strict=True)
        ]
        blended.append(np.tensordot(weights, own, axes=1))
    return np.vstack(blended)


def _hopeful(estimates: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    weights = _weigh(estimates, outcomes)
    errors = np.square(estimates - outcomes).sum(axis=(1, 2))
    # Only the rows that are hard to predict tell learners apart, and a rare label has few of them.
    evidence = len(outcomes) if outcomes.shape[1] == 1 else 2 * (len(outcomes) - outcomes.sum(axis=0).max())
    leeway = _HOPELESS / np.sqrt(evidence + 1) if evidence < _ENOUGH_EVIDENCE else 0
    return (weights > 0) | (errors <= errors.min() * (1 + leeway))
