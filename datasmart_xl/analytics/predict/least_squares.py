"""Ordinary least squares with its t and F tests."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.predict.basis import Basis, linear_score, orthonormalise
from datasmart_xl.analytics.threads import one_blas_thread


@dataclass(frozen=True)
class LinearFit:
    """The intercept comes first. A collinear column has NaN for its coefficient."""

    coefficients: np.ndarray
    standard_errors: np.ndarray
    rows: int
    rank: int
    residual_squares: float
    total_squares: float

    @property
    def freedom(self) -> int:
        return self.rows - self.rank

    def predict(self, x: np.ndarray) -> np.ndarray:
        return linear_score(x, self.coefficients)

    def tests(self) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's t and its two-sided p; NaN where an exact fit leaves no error to judge by."""
        from scipy.special import stdtr

        t = self.coefficients / np.where(self.standard_errors > 0, self.standard_errors, np.nan)
        return t, 2 * stdtr(self.freedom, -np.abs(t))

    def intervals(self, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        from scipy.special import stdtrit

        reach = stdtrit(self.freedom, (1 + confidence) / 2) * self.standard_errors
        return self.coefficients - reach, self.coefficients + reach

    def f_test(self) -> tuple[float, float]:
        from scipy.special import fdtrc

        if self.rank == 1 or self.residual_squares == 0:
            return np.nan, np.nan
        explained = max(self.total_squares - self.residual_squares, 0) / (self.rank - 1)
        f = explained / (self.residual_squares / self.freedom)
        return f, float(fdtrc(self.rank - 1, self.freedom, f))


@one_blas_thread()
def fit_least_squares(x: np.ndarray, y: np.ndarray, allow_saturated: bool = False) -> LinearFit:
    basis = orthonormalise(x, allow_saturated)
    z, mean = basis.z, y.mean()
    covariance = np.linalg.inv(z.T @ z)
    centred = y - mean
    coordinates = covariance @ (centred @ z)
    residuals = centred - z @ coordinates
    coefficients = basis.transform @ coordinates
    coefficients[0] += mean
    if basis.ill_conditioned:
        coefficients, residuals = _refine(x, y, basis, covariance, coefficients)

    rows, rank = z.shape
    squares = float(np.square(residuals).sum())
    if rows == rank or squares < 1e-30 * np.square(y).sum():
        squares = 0.0
    variance = squares / (rows - rank) if rows > rank else np.nan
    errors = basis.standard_errors(covariance * variance)
    return LinearFit(basis.spread(coefficients), errors, rows, rank, squares, float(np.square(centred).sum()))


def _refine(
    x: np.ndarray, y: np.ndarray, basis: Basis, covariance: np.ndarray, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Iterative refinement, with residuals and gradient in about six more digits than a double has.

    Factors are split so that the products of their leading bits add up without rounding (Ozaki et al., 2012).
    """
    bits = (52 - len(y).bit_length()) // 2
    low = np.column_stack([np.ones(len(y)), x[:, basis.kept]])
    scale = _power_of_two(np.abs(low).max(axis=0))
    low /= scale
    high = np.round(low * 2.0**bits) / 2.0**bits
    low -= high

    def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        unit = _power_of_two(np.abs(values).max()) / 2.0**bits
        leading = np.round(values / unit) * unit
        return leading, values - leading

    def residuals_of(coefficients: np.ndarray) -> np.ndarray:
        leading, trailing = split(coefficients * scale)
        return (y - high @ leading) - (high @ trailing + low @ (coefficients * scale))

    for _ in range(3):
        residuals = residuals_of(coefficients)
        leading, trailing = split(residuals)
        gradient = (leading @ high + (trailing @ high + residuals @ low)) * scale
        coefficients = coefficients + basis.transform @ (covariance @ (gradient @ basis.transform))
    return coefficients, residuals_of(coefficients)


def _power_of_two(size: np.ndarray) -> np.ndarray:
    """The next one up. Dividing by it rounds nothing."""
    return np.ldexp(1.0, np.frexp(size)[1])
