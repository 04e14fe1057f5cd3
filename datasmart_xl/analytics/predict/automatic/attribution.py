"""How much each column moves a blend's estimates, over all rows and for one. The blend itself is asked."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.predict.automatic.blend import Blend
from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.threads import chunks

_MOST_ROWS, _FEWEST_ROWS, _MOST_TRIALS = 1_500, 100, 25_000
_STAND_INS = 4
_MOST_COLUMNS, _LEAST_SIZE = 12, 0.001
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Importances:
    """`shares` add up to 1 over the columns. `movers` are the columns that move the estimates most."""

    shares: np.ndarray
    movers: list[int]


def importances(blend: Blend, examples: Examples) -> Importances:
    """A column's share is that of the estimates' variance which is lost when it alone is shuffled.

    It is measured by covariance, so two related columns get no credit for effects that only cancel each
    other.
    """
    width = examples.x.shape[1]
    x = examples.sample(int(np.clip(_MOST_TRIALS // width, _FEWEST_ROWS, _MOST_ROWS))).x
    lenders = x[np.random.default_rng(0).permutation(len(x))]
    usual = blend.estimate(x)
    changes = np.empty((width, *usual.shape))
    for part in chunks(width, 1 + _MOST_TRIALS // len(x)):
        trials = np.where(np.eye(width, dtype=bool)[part, None], lenders, x)
        changes[part] = usual - blend.estimate(trials.reshape(-1, width)).reshape(-1, *usual.shape)
    lost = np.maximum((changes * (usual - usual.mean(axis=0))).sum(axis=(1, 2)), 0)
    sizes = np.square(changes).sum(axis=(1, 2))
    movers = [
        at for at in np.argsort(-sizes)[:_MOST_COLUMNS].tolist() if sizes[at] > _LEAST_SIZE * sizes.sum()
    ]
    return Importances(lost / (lost.sum() or 1), movers)


def contributions(blend: Blend, examples: Examples, movers: list[int], x: np.ndarray) -> np.ndarray:
    """For each row and column, the row's estimate less what it would be with an ordinary value there.

    The estimate is the quantity, the second of two labels' probability, or that of the likeliest label.
    Only the columns among `movers` are tried, and the others get 0.
    """
    swaps = [(at, *pair) for at in movers for pair in zip(*_stand_ins(examples, at), strict=True)]
    found = np.zeros(x.shape)
    for rows in chunks(len(x), _ROWS_AT_ONCE):
        trials = np.repeat(x[None, rows], 1 + len(swaps), axis=0)
        for trial, (column, value, _) in zip(trials[1:], swaps, strict=True):
            trial[:, column] = value
        estimates = blend.estimate(trials.reshape(-1, x.shape[1])).reshape(*trials.shape[:2], -1)
        which = estimates[0].argmax(axis=1) if examples.labels > 2 else -1
        own, *swapped = estimates[:, np.arange(trials.shape[1]), which]
        for other, (column, _, weight) in zip(swapped, swaps, strict=True):
            found[rows, column] += weight * (own - other)
    return found


def _stand_ins(examples: Examples, column: int) -> tuple[np.ndarray, np.ndarray]:
    """A few values that stand for the known rows' own, and the share of the rows that each stands for."""
    values = examples.x[:, column]
    if examples.kinds[column] != "label":
        values = np.sort(values)[((np.arange(_STAND_INS) + 0.5) * len(values) / _STAND_INS).astype(int)]
    distinct, counts = np.unique(values, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: _STAND_INS + 1]
    return distinct[commonest], counts[commonest] / counts[commonest].sum()
