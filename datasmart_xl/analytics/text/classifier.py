"""Classifying texts by kernel ridge regression on their likeness to the known ones.

One factorisation fits every label, and also gives each known text's scores from a fit without that text.
Those scores measure the accuracy and calibrate the confidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from datasmart_xl.analytics.progress import report_step
from datasmart_xl.analytics.text.features import Features, Vectoriser
from datasmart_xl.analytics.text.sentence_model import SentenceModel, Vectors
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map

Integers = NDArray[np.intp]

_STEEPNESS, _RIDGE = 2.5, 0.05
# A fit takes memory by the square of its texts, so more are dealt into parts whose scores are averaged.
_TEXTS_A_PART = 11_000
_ROWS_A_PIECE, _NEW_A_STEP = 256, 4096
# The log odds of being right rise with the root of the winner's lead, and fall with the number of labels.
# These are typical figures, which hold where there are too few texts to measure them.
_USUAL_BASE, _COST_OF_LABELS, _USUAL_SLOPE = 0.6, 0.72, 9.7
_FIRMNESS = np.array([2.0, 0.2])


@dataclass(frozen=True)
class Guesses:
    """For each text: the likeliest label, the next likeliest, and the chance that the first is right."""

    best: Integers
    second: Integers
    confidence: NDArray[np.float64]


@dataclass(frozen=True)
class Classifier:
    """`held_out` is for the texts learnt from, as a fit without each one gives it.

    `is_tested` is false for the only text of a label, which no fit without it can get right.
    """

    vectoriser: Vectoriser
    known: Features
    weights: Vectors
    shares: Vectors
    calibration: NDArray[np.float64]
    held_out: Guesses
    is_tested: NDArray[np.bool_]

    def guess(self, texts: Sequence[str], model: SentenceModel | None) -> Guesses:
        scores = [np.empty((0, len(self.shares)), np.float32)]
        for step in chunks(len(texts), _NEW_A_STEP):
            report_step(f"Classifying {len(texts):,} texts", step.start / len(texts))
            scores.append(_kernel(self.vectoriser.transform(texts[step], model), self.known, self.weights))
        return _guesses(np.vstack(scores) + self.shares, self.calibration)


def fit_classifier(texts: Sequence[str], counts: Vectors, model: SentenceModel | None) -> Classifier:
    """`texts` are distinct, and `counts` says how often each has each label."""
    vectoriser, known = Vectoriser.fit(texts, model)
    targets = counts / counts.sum(axis=1, keepdims=True)
    shares = targets.mean(axis=0)
    weights, scores = np.zeros_like(targets), np.zeros_like(targets)
    count, by_label = -(-len(texts) // _TEXTS_A_PART), np.argsort(targets.argmax(axis=1), kind="stable")
    for number in range(count):
        report_step(f"Learning from {len(texts):,} texts", number / count)
        rows = by_label[number::count]
        part, others = known.take(rows), np.setdiff1d(by_label, rows)
        weights[rows], left_out = _solve(part, targets[rows] - shares)
        scores[rows] += left_out
        scores[others] += _kernel(known.take(others), part, weights[rows])
    scores = scores / count + shares
    is_tested = (counts > 0).sum(axis=0)[targets.argmax(axis=1)] > 1
    calibration = _calibrate(scores[is_tested], targets[is_tested])
    held_out = _guesses(scores, calibration)
    return Classifier(vectoriser, known, weights / count, shares, calibration, held_out, is_tested)


def _kernel(rows: Features, known: Features, weights: Vectors | None = None) -> Vectors:
    """Each row's kernel with every known text, or those times `weights`."""
    result = np.empty((len(rows), len(known) if weights is None else weights.shape[1]), np.float32)
    rare = known.rare.T.tocsr()

    def fill(piece: slice) -> None:
        # The kernel of the known texts is symmetric, so its lower half is enough.
        end = piece.stop if weights is None else len(known)
        likeness = rows.dense[piece] @ known.dense[:end].T + (rows.rare[piece] @ rare).toarray()[:, :end]
        kernel = (np.exp(_STEEPNESS * likeness) - 1) / np.float32(np.expm1(_STEEPNESS))
        if weights is None:
            result[piece, :end] = kernel
        else:
            result[piece] = kernel @ weights

    with one_blas_thread():
        parallel_map(fill, chunks(len(rows), _ROWS_A_PIECE))
    return result


def _solve(known: Features, targets: Vectors) -> tuple[Vectors, Vectors]:
    """The texts' weights, and each text's scores from a fit without it."""
    kernel = _kernel(known, known)
    kernel.flat[:: len(known) + 1] += _RIDGE
    # Transposed, it is in LAPACK's order, so the factor and its inverse both take its place.
    factor, _ = lapack.spotrf(kernel.T, overwrite_a=True)
    weights, _ = lapack.spotrs(factor, targets)
    inverse, _ = lapack.strtri(factor, overwrite_c=True)
    return weights, targets - weights / np.einsum("ij,ij->i", inverse, inverse)[:, None]


def _top_two(scores: Vectors) -> tuple[Integers, Integers, NDArray[np.float64]]:
    """The best label, the next best, and the root of the lead between them."""
    best, second = np.argsort(-scores, axis=1, kind="stable")[:, :2].T
    rows = np.arange(len(scores))
    return best, second, np.sqrt(scores[rows, best] - scores[rows, second], dtype=np.float64)


def _guesses(scores: Vectors, calibration: NDArray[np.float64]) -> Guesses:
    best, second, lead = _top_two(scores)
    confidence = np.maximum(expit(calibration[0] + calibration[1] * lead), 1 / scores.shape[1])
    # The last digits of a matrix product depend on its shape, and so on the other texts.
    return Guesses(best, second, confidence.round(3))


def _calibrate(scores: Vectors, targets: Vectors) -> NDArray[np.float64]:
    """The base and slope of a logistic curve from the lead to being right (Platt, 1999)."""
    best, _, lead = _top_two(scores)
    right = targets[np.arange(len(scores)), best]
    usual = np.array([_USUAL_BASE - _COST_OF_LABELS * np.log(scores.shape[1]), _USUAL_SLOPE])

    def loss(curve: NDArray[np.float64]) -> float:
        log_odds = curve[0] + curve[1] * lead
        return float(
            np.logaddexp(0, log_odds).sum() - right @ log_odds + _FIRMNESS @ (curve - usual) ** 2 / 2
        )

    return minimize(loss, usual, bounds=[(None, None), (0, None)]).x
