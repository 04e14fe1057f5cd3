"""Logistic regression by Newton's method, and the search for columns that separate the labels."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np

from datasmart_xl.analytics.predict.basis import Basis, around_medians, linear_score, orthonormalise
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map

_MOST_STEPS = 100
_MANY_COLUMNS = 60
# Newton's method squares the error, so after a step this small about ten digits are right.
_SETTLED = 1e-5
_ROWS_A_BLOCK = 16_384
# A long table's fit starts from that of every so many rows. A prime does not fall in with repeating data.
_THINNING = 17
# On orthonormal columns, curvature is an average of p(1 - p). This little means that p has reached 0 or 1.
_FLAT = 1e-13

# From the margins (log odds of each row's own label): the loss, and each row's pull and curvature.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]


class NoFiniteFit(Exception):
    """The loss keeps falling as the coefficients of these groups of columns grow."""

    def __init__(self, groups: list[int], separated: bool) -> None:
        self.groups = groups
        self.separated = separated


@dataclass(frozen=True)
class LogisticFit:
    """The intercept comes first. A collinear column has NaN for its coefficient."""

    coefficients: np.ndarray
    standard_errors: np.ndarray
    rows: int
    rank: int
    log_likelihood: float
    null_log_likelihood: float
    residual_squares: float

    def predict(self, x: np.ndarray) -> np.ndarray:
        return logistic(linear_score(x, self.coefficients))

    def tests(self) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's Wald z and its two-sided p."""
        from scipy.special import ndtr

        z = self.coefficients / self.standard_errors
        return z, 2 * ndtr(-np.abs(z))

    def intervals(self, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        from scipy.special import ndtri

        reach = ndtri((1 + confidence) / 2) * self.standard_errors
        return self.coefficients - reach, self.coefficients + reach

    def likelihood_ratio_p(self) -> float:
        from scipy.special import chdtrc

        gain = max(self.log_likelihood - self.null_log_likelihood, 0)
        return float(chdtrc(self.rank - 1, 2 * gain)) if self.rank > 1 else np.nan


@dataclass(frozen=True)
class _Point:
    coordinates: np.ndarray
    margins: np.ndarray
    value: float
    pull: np.ndarray
    curvature: np.ndarray


@dataclass(frozen=True)
class _Descent:
    point: _Point
    last_step: np.ndarray
    converged: bool


def logistic(score: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-score, 700)))


@one_blas_thread()
def fit_logistic(x: np.ndarray, y: np.ndarray, groups: np.ndarray, squared: bool = False) -> LogisticFit:
    """Maximum likelihood, or least squared error through the same link.

    `groups` numbers the variable that each column codes, so that separation is blamed on whole variables.
    """
    signs = 2.0 * y - 1
    # Among many dummies a rare one often separates, and thirty slow steps would only confirm it.
    if _MANY_COLUMNS < x.shape[1] < len(y) and (alone := _separates_alone(x, signs)).any():
        raise NoFiniteFit([int(groups[alone.argmax()])], separated=True)
    basis, descent = _best_fit(x, signs, allow_saturated=False)
    if not descent.converged:
        culprits = _separating_groups(x, signs, groups, _by_growth(x, groups, basis, descent))
        columns = x[:, np.isin(groups, culprits)]
        raise NoFiniteFit(culprits, separated=columns.shape[1] > 1 or _separates_alone(columns, signs)[0])
    covariance = np.linalg.inv(descent.point.curvature)
    if squared:
        descent = _descend(basis.z, signs, _squared_error, descent.point.coordinates)
        if not descent.converged:
            raise NoFiniteFit(_by_growth(x, groups, basis, descent)[:1], separated=False)
        # The errors of a 0/1 outcome differ in variance from row to row, hence the sandwich.
        variance = _likelihood(descent.point.margins)[2]
        bread = np.linalg.inv(_weighted_products(basis.z, variance**2))
        covariance = bread @ _weighted_products(basis.z, variance**3) @ bread

    deviance, misses, _ = _likelihood(descent.point.margins)
    share = float(y.mean())
    return LogisticFit(
        basis.coefficients(descent.point.coordinates),
        basis.standard_errors(covariance),
        rows=len(y),
        rank=basis.z.shape[1],
        log_likelihood=-deviance,
        null_log_likelihood=len(y) * (share * np.log(share) + (1 - share) * np.log(1 - share)),
        residual_squares=float(np.square(misses).sum()),
    )


@one_blas_thread()
def limiting_coefficients(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Coefficients for scoring only: under separation they are huge, but their probabilities have a limit."""
    basis, descent = _best_fit(x, 2.0 * y - 1, allow_saturated=True)
    return basis.coefficients(descent.point.coordinates)


def _best_fit(x: np.ndarray, signs: np.ndarray, allow_saturated: bool) -> tuple[Basis, _Descent]:
    basis = orthonormalise(x, allow_saturated)
    descent = _maximise_likelihood(basis.z, signs)
    # Beside an extreme value the rest of its column is lost in orthonormal coordinates, and looks flat.
    if not descent.converged and (plain := around_medians(x)):
        second = _descend(plain.z, signs, _likelihood, np.zeros(plain.z.shape[1]), graded=True)
        if second.converged:
            return plain, second
    return basis, descent


def _likelihood(margins: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    odds = np.exp(-np.minimum(np.abs(margins), 700))
    likelier = 1 / (1 + odds)
    rarer = odds * likelier
    loss = np.log1p(odds).sum() - np.minimum(margins, 0).sum()
    return float(loss), np.where(margins < 0, likelier, rarer), rarer * likelier


def _squared_error(margins: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    _, misses, slopes = _likelihood(margins)
    return float(np.square(misses).sum() / 2), misses * slopes, misses * slopes * (2 - 3 * misses)


def _weighted_products(z: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros((z.shape[1], z.shape[1]))
    for rows in chunks(len(z), 1024):
        total += (z[rows].T * weights[rows]) @ z[rows]
    return total


def _measure(z: np.ndarray, signs: np.ndarray, loss: Loss, coordinates: np.ndarray) -> _Point:
    """One pass over the rows, in blocks that are fixed so that the sums do not depend on the cores."""
    margins = np.empty(len(z))

    def measure(rows: slice) -> tuple[float, np.ndarray, np.ndarray]:
        margins[rows] = signs[rows] * (z[rows] @ coordinates)
        value, pulls, bends = loss(margins[rows])
        return value, (signs[rows] * pulls) @ z[rows], _weighted_products(z[rows], bends)

    values, pulls, curvatures = zip(*parallel_map(measure, chunks(len(z), _ROWS_A_BLOCK)), strict=True)
    return _Point(coordinates, margins, sum(values), reduce(np.add, pulls), reduce(np.add, curvatures))


def _maximise_likelihood(z: np.ndarray, signs: np.ndarray) -> _Descent:
    # From zero, Newton's first step is twice the least-squares fit of the signs, and always falls short.
    start = 3 * (signs @ z)
    if len(z) > max(2 * _ROWS_A_BLOCK, 1000 * z.shape[1]):
        rough = _descend(np.asfortranarray(z[::_THINNING]), signs[::_THINNING], _likelihood, start)
        start = rough.point.coordinates if rough.converged else start
    return _descend(z, signs, _likelihood, start)


def _descend(
    z: np.ndarray, signs: np.ndarray, loss: Loss, start: np.ndarray, graded: bool = False
) -> _Descent:
    """Damped Newton steps until the fitted log odds stop moving, which under separation they never do.

    `graded` columns hold extreme values, so each step rescales them, and may gain only one unit of log odds.
    """
    point, step, moved = _measure(z, signs, loss, start), start, np.inf
    for _ in range(_MOST_STEPS + (int(2 * np.log(np.abs(z).max())) if graded else 0)):
        scale = np.sqrt(point.curvature.diagonal()) + 1e-300 if graded else np.ones(len(start))
        root = _inverse_root(point.curvature / scale / scale[:, None])
        if root is None:
            break
        if moved < _SETTLED:
            return _Descent(point, step, converged=True)
        step = root @ (point.pull / scale) @ root / scale
        for halvings in range(40):
            trial = _measure(z, signs, loss, point.coordinates + step / 2**halvings)
            if trial.value <= point.value * (1 + 1e-12):
                break
        reach = np.maximum(1, np.abs(point.margins)) if graded else 1
        moved = np.abs((trial.margins - point.margins) / reach).max() * 2**halvings
        point = trial
    return _Descent(point, step, converged=False)


def _inverse_root(curvature: np.ndarray) -> np.ndarray | None:
    """R, where RᵀR is the inverse of the curvature; or None if that is flat in some direction."""
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.inv(np.linalg.cholesky(curvature))
        if np.square(root).sum() < 1 / _FLAT:
            return root
    sizes, axes = np.linalg.eigh(curvature)
    # Squared error is not convex; taking sizes keeps the step downhill.
    sizes = np.abs(sizes)
    return None if sizes.min() < _FLAT else (axes / np.sqrt(sizes)).T


def _by_growth(x: np.ndarray, groups: np.ndarray, basis: Basis, descent: _Descent) -> list[int]:
    """The groups, those whose coefficients were still running away first."""
    growth = np.abs(np.nan_to_num(basis.coefficients(descent.last_step))[1:]) * x.std(axis=0)
    return np.argsort(-np.bincount(groups, growth), kind="stable").tolist()


def _separates_alone(x: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """For each column: do the two labels' values overlap at one point at most?"""
    positive, negative = x[signs > 0], x[signs < 0]
    apart = (positive.min(axis=0) >= negative.max(axis=0)) | (negative.min(axis=0) >= positive.max(axis=0))
    return apart & (np.ptp(x, axis=0) > 0)


def _separating_groups(
    x: np.ndarray, signs: np.ndarray, groups: np.ndarray, suspects: list[int]
) -> list[int]:
    """A few groups that are enough to separate the labels."""
    alone = set(groups[_separates_alone(x, signs)].tolist())
    if alone:
        return [next(group for group in suspects if group in alone)]

    def separate(chosen: list[int]) -> bool:
        basis = orthonormalise(x[:, np.isin(groups, chosen)], allow_saturated=True)
        return not _maximise_likelihood(basis.z, signs).converged

    needed = suspects[: 1 + bisect_left(range(1, len(suspects)), True, key=lambda n: separate(suspects[:n]))]
    if len(needed) <= 8:
        for group in needed[-2::-1]:
            if separate(rest := [other for other in needed if other != group]):
                needed = rest
    return sorted(needed)
