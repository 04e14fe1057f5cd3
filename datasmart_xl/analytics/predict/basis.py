"""Orthonormal coordinates for a design matrix, shared by every regression.

Fitting in these coordinates makes the units and the correlation of the columns harmless, and finding them
shows which columns are collinear.
"""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.threads import chunks, parallel_map

# Cells hold 15 digits, so a column that the earlier ones explain to 13 is their exact combination.
_ROUNDING = 1e-13
# Past this loss of precision, the cross-product matrix no longer resolves the columns.
_WELL_CONDITIONED = 300.0
_EXTREME = 1e4
_ROWS_A_BLOCK = 8192


class TooFewRows(Exception):
    """The columns before `column` already fit every row exactly."""

    def __init__(self, column: int) -> None:
        self.column = column


@dataclass(frozen=True)
class Basis:
    """`z` is `[1, x[:, kept]] @ transform`. `orthonormalise` makes its columns orthonormal."""

    z: np.ndarray
    kept: np.ndarray
    transform: np.ndarray
    width: int
    ill_conditioned: bool

    def coefficients(self, coordinates: np.ndarray) -> np.ndarray:
        return self.spread(self.transform @ coordinates)

    def standard_errors(self, covariance: np.ndarray) -> np.ndarray:
        """Of the coefficients, from the covariance of the coordinates."""
        return self.spread(np.sqrt(np.abs(((self.transform @ covariance) * self.transform).sum(axis=1))))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The intercept's value, then one a column of `x`, with NaN for those dropped."""
        full = np.full(self.width + 1, np.nan)
        full[0], full[self.kept + 1] = values[0], values[1:]
        return full


def variance_inflation(x: np.ndarray) -> np.ndarray:
    """For each column, 1 / (1 − R²) of its regression on the others; NaN for one that is dropped."""
    basis = orthonormalise(x, allow_saturated=True)
    kept = x[:, basis.kept]
    factors = np.square(basis.transform[1:]).sum(axis=1) * np.square(kept - kept.mean(axis=0)).sum(axis=0)
    return basis.spread(np.append(np.nan, factors))


def linear_score(x: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Summed without BLAS, which can round equal rows differently and so break their tie."""
    weights = np.nan_to_num(coefficients)
    score = np.full(len(x), weights[0])
    for column, weight in zip(x.T, weights[1:], strict=True):
        score += weight * column
    return score


def orthonormalise(x: np.ndarray, allow_saturated: bool = False) -> Basis:
    """Keeps each column that the ones to its left do not explain, as R does."""
    rows, width = x.shape
    x = np.asfortranarray(x)
    mean = x.mean(axis=0)
    # A block is centred and used while it is in the processor's cache. It is larger than its products.
    blocks = chunks(rows, max(_ROWS_A_BLOCK, 8 * width))
    products = sum(parallel_map(lambda block: _products(x[block], mean), blocks), np.zeros((width, width)))
    sizes = np.sqrt(products.diagonal() + rows * mean**2)
    kept = np.flatnonzero(np.sqrt(products.diagonal()) > _ROUNDING * 100 * sizes)
    inverse = _inverse_cholesky(products[np.ix_(kept, kept)])
    ill_conditioned = inverse is None
    if inverse is None:
        independent, inverse = _independent_columns(_triangle(x - mean)[:, kept], sizes[kept], rows - 1)
        if len(independent) == rows - 1 < len(kept) and not allow_saturated:
            raise TooFewRows(int(kept[min(independent[-1] + 1, len(kept) - 1)]))
        kept = kept[independent]

    z = np.empty((rows, len(kept) + 1), order="F")
    z[:, 0] = rows**-0.5

    def turn(block: slice) -> None:
        centred = x[block] - mean
        np.matmul(inverse.T, (centred if len(kept) == width else centred[:, kept]).T, out=z[block, 1:].T)

    parallel_map(turn, blocks)
    transform = np.zeros((len(kept) + 1, len(kept) + 1))
    transform[0, 0], transform[0, 1:], transform[1:, 1:] = rows**-0.5, -mean[kept] @ inverse, inverse
    return Basis(z, kept, transform, width, ill_conditioned)


def _products(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    centred = x - mean
    return np.asarray(centred.T @ centred)


def around_medians(x: np.ndarray) -> Basis | None:
    """Columns in units of their usual distance from the median, or None if no value is extreme."""
    medians = np.median(x, axis=0)
    centred = x - medians
    units = np.array([np.median(np.abs(column[column != 0])) if column.any() else 1 for column in centred.T])
    centred /= units
    if np.abs(centred).max() < _EXTREME:
        return None
    kept = orthonormalise(np.clip(centred, -_EXTREME, _EXTREME), allow_saturated=True).kept
    transform = np.diag(np.append(1, 1 / units[kept]))
    transform[0, 1:] = -medians[kept] / units[kept]
    return Basis(np.column_stack([np.ones(len(x)), centred[:, kept]]), kept, transform, x.shape[1], True)


def _inverse_cholesky(products: np.ndarray) -> np.ndarray | None:
    """The quick way to R⁻¹, or None where it would lose digits."""
    scale = np.sqrt(products.diagonal())
    try:
        inverse = np.linalg.inv(np.linalg.cholesky(products / np.outer(scale, scale)).T)
    except np.linalg.LinAlgError:
        return None
    return inverse / scale[:, None] if np.abs(inverse).max(initial=0) < _WELL_CONDITIONED else None


def _triangle(x: np.ndarray) -> np.ndarray:
    """R of the QR decomposition, from blocks of rows that fit the processor's cache."""
    blocks = [np.linalg.qr(x[rows], mode="r") for rows in chunks(len(x), max(2048, 8 * x.shape[1]))]
    return np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))


def _independent_columns(triangle: np.ndarray, sizes: np.ndarray, most: int) -> tuple[list[int], np.ndarray]:
    """Gram-Schmidt that skips dependent columns. Returns those it keeps, and their R⁻¹."""
    most = min(most, triangle.shape[1])
    directions, inverse = np.zeros((most, len(triangle))), np.zeros((most, most))
    kept: list[int] = []
    for index, column in enumerate(triangle.T):
        count = len(kept)
        if count == most:
            break
        found = directions[:count]
        along = found @ column
        rest = column - along @ found
        again = found @ rest
        rest -= again @ found
        combination = inverse[:count, :count] @ (along + again)
        length = np.linalg.norm(rest)
        # A small difference of large columns inherits their rounding.
        if length > _ROUNDING * (sizes[index] + np.abs(combination) @ sizes[kept]):
            directions[count] = rest / length
            inverse[:count, count], inverse[count, count] = -combination / length, 1 / length
            kept.append(index)
    return kept, inverse[: len(kept), : len(kept)]
