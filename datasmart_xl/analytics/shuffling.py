"""Copies of a table with its patterns destroyed, to show what a method finds by chance."""

import numpy as np

# A column with fewer different values than this has gaps between them whatever the rows are like.
CONTINUOUS = 15

# A real result must lie this many standard deviations beyond those of the shuffled copies.
_DEVIATIONS = 4.0
_MOST_REPEATS = 50
_REDEALS = 12


def shuffled_columns(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each column keeps its values, but they no longer go with those of the others."""
    return random.permuted(values, axis=0)


def smoothed_columns(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As `shuffled_columns`, but each measurement is also spread evenly, which closes its gaps."""
    copy = shuffled_columns(values, random)
    for column in copy.T:
        known = column[~np.isnan(column)]
        if len(np.unique(known)) >= CONTINUOUS:
            column[:] = known.mean() + known.std() * random.uniform(-(3**0.5), 3**0.5, len(column))
    return copy


def shuffled_purchases(bought: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row buys as often, and each column is bought as often, but who buys what is random.

    A count stands for that many purchases, and any other amount for one. A 0/1 matrix stays one.
    """
    rows, columns = np.nonzero(bought)
    amounts = bought[rows, columns]
    if len(amounts) and amounts.min() >= 1 and amounts.mean() <= _MOST_REPEATS and not (amounts % 1).any():
        rows, columns = (np.repeat(part, amounts.astype(int)) for part in (rows, columns))
        amounts = np.ones(len(rows))
    dealt = random.permutation(len(rows))
    for _ in range(_REDEALS if bought.max(initial=0) == 1 else 0):
        # A row that is dealt one item twice would lose a purchase, so the second is swapped with another.
        cells = rows * bought.shape[1] + columns[dealt]
        twice = np.delete(np.arange(len(rows)), np.unique(cells, return_index=True)[1])
        swapped = np.union1d(twice, random.integers(len(rows), size=len(twice)))
        dealt[swapped] = random.permutation(dealt[swapped])
    sums = np.bincount(rows * bought.shape[1] + columns[dealt], amounts[dealt], bought.size)
    return np.minimum(sums, 1 if bought.max(initial=0) == 1 else np.inf).reshape(bought.shape)


def beats_chance(score: float, by_chance: np.ndarray, margin: float) -> bool:
    """Whether a score is clearly above those of the shuffled copies, and by at least `margin`."""
    return bool(score - by_chance.mean() > max(_DEVIATIONS * by_chance.std(ddof=1), margin))
