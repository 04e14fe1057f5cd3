"""How well scores rank a two-label outcome. A row is flagged when its score is at least the cutoff."""

import math

import numpy as np


def flagged(positive: np.ndarray, scores: np.ndarray, cutoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true and the false positives at each cutoff."""
    # A spreadsheet compares 15 digits, so 0.3 reaches a cutoff of 0.1 + 0.2.
    reach = cutoffs - np.abs(cutoffs) * 1e-15
    hits, alarms = (
        len(group) - np.searchsorted(np.sort(group), reach) for group in (scores[positive], scores[~positive])
    )
    return hits, alarms


def _sweep(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores from the top down, and the true and false positives at each, after a leading 0."""
    order = np.argsort(-scores)
    ranked = scores[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    hits = np.cumsum(positive[order])[last]
    return ranked[last], np.append(0, hits), np.append(0, last + 1 - hits)


def area_under_curve(positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, with ties counting half."""
    _, hits, alarms = _sweep(positive, scores)
    return float(np.diff(alarms) @ (hits[1:] + hits[:-1]) / (2 * hits[-1] * alarms[-1]))


def true_positive_rates(positive: np.ndarray, scores: np.ndarray, false_rates: np.ndarray) -> np.ndarray:
    """The height of the ROC curve at each false positive rate; its top, where it rises straight up."""
    _, hits, alarms = _sweep(positive, scores)
    return np.interp(false_rates * alarms[-1] + 1e-9, alarms, hits / hits[-1]).round(9)


def gains(positive: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The share of the positive rows that each share of the rows holds, from the top score down."""
    _, hits, alarms = _sweep(positive, scores)
    return np.interp(shares * len(scores), hits + alarms, hits / hits[-1])


def best_cutoff(positive: np.ndarray, scores: np.ndarray, gain: float, cost: float) -> float:
    """The highest score at which gain × true positives - cost × false positives is greatest.

    If every cutoff loses, it is a round number above all the scores.
    """
    cutoffs, hits, alarms = _sweep(positive, scores)
    earnings = gain * hits[1:] - cost * alarms[1:]
    if earnings.max() < 0:
        step = _round_step(scores)
        return round((math.floor(cutoffs[0] / step + 1e-9) + 1) * step, 12)
    return float(cutoffs[earnings.argmax()])


def round_cutoffs(scores: np.ndarray) -> np.ndarray:
    """0, 0.05 … 1 for probabilities, and otherwise round steps that span the scores."""
    if are_probabilities(scores):
        return np.arange(21) / 20
    step = _round_step(scores)
    multiples = np.arange(math.floor(scores.min() / step), math.ceil(scores.max() / step) + 1)
    return np.round(multiples * step, 1 - math.floor(math.log10(step)))


def are_probabilities(scores: np.ndarray) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _round_step(scores: np.ndarray) -> float:
    """1, 2 or 5 times a power of ten, such that at most 40 steps cover the scores."""
    if are_probabilities(scores):
        return 0.05
    least = max(float(np.ptp(scores)), float(np.abs(scores).max()) * 1e-9) / 40
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
