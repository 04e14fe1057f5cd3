"""The evidence that a row of numbers sums up a group of other rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.tables.columns import Floats

Counts = NDArray[np.intp]
Flags = NDArray[np.bool_]

# What data would do by chance less often than this is taken as proven.
_LEAST_CHANCE = 1e-4
_FEWEST_FOR_DECIMALS = 5
_SAMPLE = 200
_PLACES = 10.0 ** np.arange(-6, 4)


@dataclass(frozen=True)
class Evidence:
    """For each row, how many of its numbers are of each kind. Zeros and blanks are not counted.

    A number is `contrary` if it is no sum, mean or count, and lies outside its column, where even a weighted
    mean could not. `sum_chance` and `mean_chance` estimate how often ordinary data would agree so well.
    """

    stated: Counts
    sums: Counts
    means: Counts
    counts: Counts
    contrary: Counts
    near_sums: Counts
    has_three_addends: Flags
    sum_chance: Floats
    mean_chance: Floats

    @classmethod
    def of(cls, rows: Floats, data: Floats, starts: Counts, stops: Counts) -> Self:
        """Each of `rows` is weighed against `data[start:stop]`, which must not be empty. NaN is a blank."""
        bounds = np.column_stack([starts, stops]).ravel()
        padded = np.vstack([data, data[:1]])

        def grouped(operation: np.ufunc, values: np.ndarray) -> Floats:
            return operation.reduceat(values, bounds, axis=0, dtype=float)[::2]

        filled, lengths = np.nan_to_num(padded), (stops - starts)[:, None]
        total, count = grouped(np.add, filled), grouped(np.add, ~np.isnan(padded))
        addends, low, high = grouped(np.add, filled != 0), grouped(np.fmin, padded), grouped(np.fmax, padded)

        stated = np.nan_to_num(rows) != 0
        size, place = np.abs(rows), last_place(rows)
        finest = np.where(filled[:_SAMPLE] != 0, last_place(filled[:_SAMPLE]), 1).min(axis=0)
        off_sum, off_mean = np.abs(rows - total), np.abs(rows - total / np.maximum(count, 1))
        half_unit = np.minimum(place, 1) / 2 + 1e-9 * size
        # Each addend may have been rounded too, as in a published table.
        is_sum = stated & (off_sum <= np.minimum(half_unit * np.sqrt(count + 1), 0.01 * size))
        is_mean = stated & (off_mean <= np.minimum(half_unit, 0.02 * size))
        is_count = stated & ~is_sum & (rows == lengths)
        is_inside = (low <= rows) & (rows <= high)
        # Ten 1s and a 10 are duplicates and an outlier: nobody totals a constant.
        varies = (low < high) | (count < lengths)

        with np.errstate(all="ignore"):
            # Data is rarely as large as many other rows together, and even then rarely right to the digit.
            by_sum = (place + 2 * off_sum) / np.fmax(size, high - low) / np.where(is_inside, 1, addends**3)
            by_sum = np.where(is_sum & varies & (addends >= 2), by_sum * stated.sum(axis=1, keepdims=True), 1)
            precision = np.maximum(np.minimum(place, finest), 2 * off_mean)
            # A mean tends to have more decimals than the data, which another row of data would not.
            precision *= np.where((place < finest) & (count >= _FEWEST_FOR_DECIMALS), 0.02, 1)
            by_mean = np.where(is_mean & (low < high) & (count >= 3), 3 * precision / (high - low), 1)
        return cls(
            stated=stated.sum(axis=1),
            sums=is_sum.sum(axis=1),
            means=is_mean.sum(axis=1),
            counts=is_count.sum(axis=1),
            contrary=(stated & ~(is_sum | is_mean | is_count | is_inside)).sum(axis=1),
            near_sums=((rows > high) & (rows > 0.8 * total) & (addends >= 2)).sum(axis=1),
            has_three_addends=(is_sum & varies & (addends >= 3)).any(axis=1),
            sum_chance=np.minimum(by_sum, 1).prod(axis=1),
            mean_chance=np.minimum(by_mean, 1).prod(axis=1),
        )

    @property
    def fits_total(self) -> Flags:
        """Whether the numbers bear out a label such as Total. Such a row averages its rates and prices."""
        return (self.sums > self.contrary) | ((self.stated > 0) & (self.means + self.counts >= self.stated))

    @property
    def fits_average(self) -> Flags:
        """Whether the numbers bear out a label such as Average."""
        return (self.means > self.contrary) & (2 * self.means >= self.stated)

    @property
    def proves_sum(self) -> Flags:
        """Whether it is a total under any label. Two addends prove nothing, since 1, 2, 3 is common."""
        return self.has_three_addends & (self.sums >= 3 * self.contrary) & (self.sum_chance < _LEAST_CHANCE)

    @property
    def proves_mean(self) -> Flags:
        return (self.means == self.stated) & (self.mean_chance < _LEAST_CHANCE)


def last_place(numbers: Floats) -> Floats:
    """The place of each number's last digit other than 0: 0.01 for 2.75, and 100 for 1,500."""
    place = np.full(numbers.shape, _PLACES[0])
    for unit in _PLACES[1:]:
        units = numbers / unit
        place[(np.abs(units - np.round(units)) < 1e-6) & (np.abs(units) > 0.5)] = unit
    return place
