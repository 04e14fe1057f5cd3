"""The learners that the blend draws on. They err in different ways, which is why a blend beats each of them.

Every estimate has the shape of `Examples.outcomes`: the quantity, or each label's probability.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from datasmart_xl.analytics.predict.automatic import kernel_ridge
from datasmart_xl.analytics.predict.automatic.coding import Coded, skewness
from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.predict.forest import Forest, grow_forest

_SKEWED = 0.6
_LONG = 3_000
_MOST_BOOSTED_LABELS = 8
_MOST_FOR_NEWTON = 150

# A logistic fit that stops early is judged on held-out rows like any other. Fits run on threads, where
# a filter cannot be set for one call alone.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")


@dataclass(frozen=True)
class Rows:
    """Coded rows with their outcomes."""

    coded: Coded
    examples: Examples

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.coded.take(rows), self.examples.take(rows))


class Model(Protocol):
    def estimate(self, coded: Coded) -> np.ndarray: ...


class Learner(Protocol):
    """`most_cells` bounds the rows times columns that it is given. `settings` start with the simplest."""

    name: str
    most_cells: int
    settings: Sequence[Any]

    def try_settings(self, known: Rows, held: Rows) -> list[np.ndarray]:
        """The held-out rows' estimates under each of `settings`."""

    def fit(self, known: Rows, setting: Any) -> Model: ...


def is_skewed(examples: Examples) -> bool:
    return not examples.labels and examples.y.min() >= 0 and bool(skewness(examples.y) > _SKEWED)


def learners_for(examples: Examples, seed: int) -> list[Learner]:
    """A skewed quantity, such as money, is fitted by its ratios in some learners and as it is in others."""
    by_ratio = is_skewed(examples)
    learners: list[Learner] = [
        Regression(examples.labels, bent=False, by_ratio=False),
        Regression(examples.labels, bent=True, by_ratio=by_ratio),
        Similarity(examples.labels, by_ratio),
        RandomForest(seed),
    ]
    # Boosting grows a tree for every label in every round, where the forest grows one for all.
    if examples.labels <= _MOST_BOOSTED_LABELS:
        is_long = len(examples) > _LONG
        rounds = 300 if examples.labels < 3 else 120
        learners += [
            Boosting("Small boosted trees", 5, 0.2 if is_long else 0.13, rounds, by_ratio, seed),
            Boosting(
                "Large boosted trees",
                40 if is_long else 14,
                0.13,
                rounds * (5 if is_long else 3) // 8,
                False,
                seed,
            ),
        ]
    return learners


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def _one_openmp_thread() -> Iterator[None]:
    """OpenMP's threads spin while they wait, which is many times slower on a busy machine."""
    with _openmp().limit(limits=1):
        yield


def _for_every_label(probabilities: np.ndarray, present: np.ndarray, labels: int) -> np.ndarray:
    """The rows that were fitted may lack a rare label."""
    full = np.zeros((len(probabilities), labels))
    full[:, present.astype(int)] = probabilities
    return full


@dataclass(frozen=True)
class _Boosted:
    trees: Any
    labels: int

    def estimate(self, coded: Coded) -> np.ndarray:
        with _one_openmp_thread():
            return self.shaped(
                (self.trees.predict_proba if self.labels else self.trees.predict)(coded.scaled)
            )

    def shaped(self, predictions: np.ndarray) -> np.ndarray:
        if self.labels:
            return _for_every_label(predictions, self.trees.classes_, self.labels)
        return predictions[:, None]


class Boosting:
    """scikit-learn's histogram gradient boosting. The setting is the number of rounds."""

    most_cells = 4_000_000

    def __init__(self, name: str, leaves: int, rate: float, rounds: int, by_ratio: bool, seed: int) -> None:
        self.name, self.by_ratio = name, by_ratio
        self.settings: Sequence[int] = np.unique(np.geomspace(5, rounds, 12).round().astype(int)).tolist()
        self.options = {
            "max_leaf_nodes": leaves,
            "learning_rate": rate,
            "min_samples_leaf": 5,
            "max_features": 0.5,
            "l2_regularization": 1,
            "random_state": seed,
        }

    def _untrained(self, labels: int, **options: Any) -> Any:
        if labels:
            return HistGradientBoostingClassifier(**self.options, **options)
        loss = "poisson" if self.by_ratio else "squared_error"
        return HistGradientBoostingRegressor(loss=loss, **self.options, **options)

    def try_settings(self, known: Rows, held: Rows) -> list[np.ndarray]:
        """One fit serves for all, and stops once more rounds no longer help."""
        labels, y = known.examples.labels, known.examples.y
        trees = self._untrained(
            labels, max_iter=self.settings[-1], early_stopping=True, n_iter_no_change=12, tol=0
        )
        watched = held.take(np.flatnonzero(np.isin(held.examples.y, y) | (not labels))[: 10 * _LONG])
        # The held-out rows may hold only labels that the others lack.
        watched = watched if len(watched.examples) and watched.examples.y.any() else known
        with _one_openmp_thread():
            trees.fit(known.coded.scaled, y, X_val=watched.coded.scaled, y_val=watched.examples.y)
            stages = (trees.staged_predict_proba if labels else trees.staged_predict)(held.coded.scaled)
            wanted = [min(rounds, trees.n_iter_) for rounds in self.settings]
            kept = {rounds: stage for rounds, stage in enumerate(stages, 1) if rounds in wanted}
        return [_Boosted(trees, labels).shaped(kept[rounds]) for rounds in wanted]

    def fit(self, known: Rows, setting: int) -> Model:
        # All the rows bear a few more rounds than a part of them did.
        trees = self._untrained(known.examples.labels, max_iter=round(1.15 * setting), early_stopping=False)
        with _one_openmp_thread():
            return _Boosted(trees.fit(known.coded.scaled, known.examples.y), known.examples.labels)


@dataclass(frozen=True)
class Scale:
    """The scale on which outcomes are fitted: their own, or with an `offset` that of their logarithms."""

    offset: float | None = None
    highest: float = np.inf

    @classmethod
    def of(cls, y: np.ndarray, by_ratio: bool) -> "Scale":
        if not by_ratio:
            return cls()
        offset = 0 if y.min() > 0.01 * y.mean() else 0.05 * y.mean()
        # Straight lines through logarithms explode beyond the known rows.
        return cls(offset, float(np.log(1.1 * y.max() + offset)))

    def forward(self, outcomes: np.ndarray) -> np.ndarray:
        return outcomes if self.offset is None else np.log(outcomes + self.offset)

    def back(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.offset is None else np.exp(np.minimum(scores, self.highest)) - self.offset


@dataclass(frozen=True)
class _Linear:
    """For labels, the scores are log odds, and `weights` has a column for each label."""

    bent: bool
    weights: np.ndarray
    intercepts: np.ndarray
    scale: Scale

    def estimate(self, coded: Coded) -> np.ndarray:
        return self.of_matrix(coded.bent() if self.bent else coded.straight())

    def of_matrix(self, matrix: np.ndarray) -> np.ndarray:
        scores = matrix @ self.weights + self.intercepts
        return softmax(scores, axis=1) if scores.shape[1] > 1 else self.scale.back(scores)


class Regression:
    """Ridge or logistic regression, in straight lines or with bends. The setting is the penalty."""

    def __init__(self, labels: int, bent: bool, by_ratio: bool) -> None:
        self.name = "Regression with bends" if bent else "Regression"
        self.bent, self.by_ratio = bent, by_ratio
        self.most_cells = 1_000_000 // max(1, labels * (1 + 3 * bent))
        self.settings: Sequence[float] = (
            (100, 20, 3, 0.2, 0.01) if labels else (1e4, 1e3, 300, 100, 30, 10, 3, 1, 0.1, 1e-6)
        )

    def _matrix(self, coded: Coded) -> np.ndarray:
        return coded.bent() if self.bent else coded.straight()

    def _fits(self, known: Rows, penalties: Sequence[float]) -> Iterator[_Linear]:
        matrix, examples = self._matrix(known.coded), known.examples
        if examples.labels:
            for weights, intercepts in logistic_path(matrix, examples.y, examples.labels, penalties):
                yield _Linear(self.bent, weights, intercepts, Scale())
            return
        scale = Scale.of(examples.y, self.by_ratio)
        for weights, intercepts in ridge_path(matrix, scale.forward(examples.outcomes), penalties):
            yield _Linear(self.bent, weights, intercepts, scale)

    def try_settings(self, known: Rows, held: Rows) -> list[np.ndarray]:
        fits = list(self._fits(known, self.settings))
        parts = [[fit.of_matrix(matrix) for fit in fits] for matrix in map(self._matrix, held.coded.pieces())]
        return list(np.concatenate(parts, axis=1))

    def fit(self, known: Rows, setting: float) -> Model:
        return next(self._fits(known, [setting]))


def ridge_path(
    matrix: np.ndarray, outcomes: np.ndarray, penalties: Sequence[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The weights and intercepts at each penalty, from one decomposition."""
    centre, mean = matrix.mean(axis=0), outcomes.mean(axis=0)
    centred = matrix - centre
    sizes, directions = np.linalg.eigh(centred.T @ centred)
    along = directions.T @ (centred.T @ (outcomes - mean))
    for penalty in penalties:
        weights = directions @ (along / (np.maximum(sizes, 0)[:, None] + penalty))
        yield weights, mean - centre @ weights


def logistic_path(
    matrix: np.ndarray, y: np.ndarray, labels: int, penalties: Sequence[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The weights and intercepts of every label's log odds at each penalty, in turn."""
    is_small = matrix.shape[1] * (labels if labels > 2 else 1) < _MOST_FOR_NEWTON
    model = LogisticRegression(
        warm_start=True, solver="newton-cholesky" if is_small else "lbfgs", max_iter=40
    )
    for penalty in penalties:
        with _one_openmp_thread():
            model.set_params(C=1 / penalty).fit(matrix, y)
        present = model.classes_.astype(int)
        weights, intercepts = np.zeros((matrix.shape[1], labels)), np.full(labels, -np.inf)
        intercepts[present] = 0
        # Of two labels, only the second has coefficients.
        fitted = present[-len(model.coef_) :]
        weights[:, fitted], intercepts[fitted] = model.coef_.T, model.intercept_
        yield weights, intercepts


@dataclass(frozen=True)
class _Similar:
    fit: kernel_ridge.KernelFit
    scale: Scale

    def estimate(self, coded: Coded) -> np.ndarray:
        return self.under_each_penalty(coded)[0]

    def under_each_penalty(self, coded: Coded) -> np.ndarray:
        scores = self.fit.predict(coded.evened())
        if scores.shape[2] == 1:
            return self.scale.back(scores)
        shares = np.maximum(scores, 1e-9)
        return np.asarray(shares / shares.sum(axis=2, keepdims=True))


class Similarity:
    """Kernel ridge regression, which predicts from similar rows. The setting is the penalty."""

    name = "Similar rows"
    most_cells = 250_000
    settings: Sequence[float] = (5, 1, 0.1, 0.005)

    def __init__(self, labels: int, by_ratio: bool) -> None:
        self.by_ratio = by_ratio
        self.landmarks = 1_200 if labels > _MOST_BOOSTED_LABELS else 500

    def _fit(self, known: Rows, penalties: Sequence[float]) -> _Similar:
        scale = Scale.of(known.examples.y, self.by_ratio)
        outcomes = scale.forward(known.examples.outcomes)
        return _Similar(kernel_ridge.fit(known.coded.evened(), outcomes, penalties, self.landmarks), scale)

    def try_settings(self, known: Rows, held: Rows) -> list[np.ndarray]:
        model = self._fit(known, self.settings)
        return list(np.concatenate(list(map(model.under_each_penalty, held.coded.pieces())), axis=1))

    def fit(self, known: Rows, setting: float) -> Model:
        return self._fit(known, [setting])


@dataclass(frozen=True)
class _Grown:
    forest: Forest
    labels: int

    def estimate(self, coded: Coded) -> np.ndarray:
        shares = self.forest.predict(coded.scaled)
        return np.hstack([1 - shares, shares]) if self.labels == 2 else shares


class RandomForest:
    """The setting is the number of trees. A trial grows fewer, which can only understate the forest."""

    name = "Random forest"
    most_cells = 300_000
    settings: Sequence[int] = (80,)

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def try_settings(self, known: Rows, held: Rows) -> list[np.ndarray]:
        return [self.fit(known, self.settings[0] * 3 // 8).estimate(held.coded)]

    def fit(self, known: Rows, setting: int) -> Model:
        labels = known.examples.labels
        return _Grown(grow_forest(known.coded.scaled, known.examples.y, setting, self.seed, labels), labels)
