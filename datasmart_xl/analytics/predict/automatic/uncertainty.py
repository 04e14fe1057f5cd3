"""Probabilities and intervals that hold, learnt from how the estimates of held-out rows turned out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from datasmart_xl.analytics.predict.automatic.examples import some_rows

_LEAST_SHARE = 1e-4
# How many rows' worth of evidence it takes to move away from the estimates as they are.
_STIFFNESS = 2.0
_MOST_CELLS = 100_000
_ROWS_A_BAND, _MOST_BANDS = 80, 10


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling for any number of labels: a common slope on the log shares, and an offset for each."""

    slope: float
    offsets: np.ndarray

    @classmethod
    def learn(cls, shares: np.ndarray, outcomes: np.ndarray) -> Self:
        some = some_rows(len(shares), _MOST_CELLS // shares.shape[1])
        logs, truth = np.log(shares[some] + _LEAST_SHARE), outcomes[some]
        # One more row of each label, so that a clean sweep of a few rows does not claim certainty.
        truth = (len(truth) * truth + 1) / (len(truth) + truth.shape[1])
        start = np.append(1.0, np.zeros(truth.shape[1]))

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            fitted, moved = log_softmax(values[0] * logs + values[1:], axis=1), values - start
            excess = np.exp(fitted) - truth
            slopes = np.append((excess * logs).sum(), excess.sum(axis=0)) + _STIFFNESS * moved
            return _STIFFNESS / 2 * moved @ moved - (truth * fitted).sum(), slopes

        bounds = [(0.05, None), *[(None, None)] * truth.shape[1]]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(float(best[0]), best[1:])

    def apply(self, shares: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(self.slope * np.log(shares + _LEAST_SHARE) + self.offsets, axis=1))


@dataclass(frozen=True)
class Misses:
    """Conformal intervals. A miss is measured against the usual miss of predictions of about its size.

    `usual` is that miss at each of `levels`, and `ratios` are the held-out rows' misses over it, in order.
    """

    levels: np.ndarray
    usual: np.ndarray
    ratios: np.ndarray

    @classmethod
    def learn(cls, predictions: np.ndarray, actual: np.ndarray) -> Self:
        misses = actual - predictions
        count = int(np.clip(len(misses) // _ROWS_A_BAND, 1, _MOST_BANDS))
        bands = np.array_split(np.argsort(predictions), count)
        levels = np.array([predictions[band].mean() for band in bands])
        usual = np.array([np.abs(misses[band]).mean() for band in bands])
        usual = usual + 0.01 * usual.mean() if usual.any() else np.ones(count)
        return cls(levels, usual, np.sort(misses / np.interp(predictions, levels, usual)))

    def interval(self, predictions: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        outside = max(int((len(self.ratios) + 1) * (1 - confidence) / 2) - 1, 0)
        low, high = min(self.ratios[outside], 0), max(self.ratios[-1 - outside], 0)
        usual = np.interp(predictions, self.levels, self.usual)
        return predictions + low * usual, predictions + high * usual
