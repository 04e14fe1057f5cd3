"""LINEST, LOGEST, TREND and GROWTH.

IronCalc's take columns only, and fail on large numbers such as dates and on columns that repeat others.
"""

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.values import CellError, Rows
from datasmart_xl.engine.ironcalc.stand_ins.operands import Operand

Floats = NDArray[np.float64]

# A column is dropped if the earlier ones leave less than this share of it unexplained.
_REDUNDANT = 1e-12


class _Refused(Exception):
    """Holds the error value that Excel gives for the arguments."""


@np.errstate(all="ignore")
def least_squares(name: str, known_y: Operand, *others: Operand) -> Rows:
    known_x, third, fourth = (_given(each) for each in (*others, None, None, None)[:3])
    is_exponential, predicts = name in ("LOGEST", "GROWTH"), name in ("TREND", "GROWTH")
    intercept = fourth if predicts else third
    try:
        y = _numbers(known_y)
        x = _numbers(known_x) if known_x else np.arange(1.0, y.size + 1).reshape(y.shape)
        if is_exponential and (y <= 0).any():
            raise _Refused(CellError.NUM)
        is_simple, is_across = x.shape == y.shape, len(y) == 1
        if not is_simple and not (x.shape[1] == y.size if is_across else y.shape == (len(x), 1)):
            raise _Refused(CellError.REF)

        def observations(cells: Floats) -> Floats:
            return cells.reshape(-1, 1) if is_simple else cells.T if is_across else cells

        target = (np.log(y) if is_exponential else y).ravel()
        fit = _Fit(observations(x), target, intercept is None or bool(intercept.first))
        if not predicts:
            return _cells(fit.table(is_exponential)[: 5 if fourth and fourth.first else 1])
        new = _numbers(third) if third else x
        if observations(new).shape[1] != len(fit.slopes):
            raise _Refused(CellError.REF)
    except _Refused as error:
        return [[error.args[0]]]
    found = fit.predict(observations(new)).reshape(
        new.shape if is_simple else (1, -1) if is_across else (-1, 1)
    )
    return _cells(np.exp(found) if is_exponential else found)


class _Fit:
    """A least-squares fit, with a row of `x` for each observation.

    A column that repeats earlier ones gets a slope of 0.
    """

    def __init__(self, x: Floats, y: Floats, has_intercept: bool) -> None:
        self._has_intercept = has_intercept
        self._x_mean, self._y_mean = x.mean(axis=0) * has_intercept, y.mean() * has_intercept
        x, self._y = x - self._x_mean, y - self._y_mean
        self._kept: list[int] = []
        for column in range(x.shape[1]):
            if len(self._kept) < len(y) - has_intercept:
                unexplained = np.linalg.qr(x[:, [*self._kept, column]]).R[-1, -1]
                self._kept += [column] * bool(abs(unexplained) > _REDUNDANT * np.linalg.norm(x[:, column]))
        q, r = np.linalg.qr(x[:, self._kept])
        self._inverse = np.linalg.inv(r)
        self.slopes = np.zeros(x.shape[1])
        self.slopes[self._kept] = self._inverse @ (q.T @ self._y)
        self._fitted = x @ self.slopes

    def predict(self, x: Floats) -> Floats:
        return self._y_mean + (x - self._x_mean) @ self.slopes

    def table(self, is_exponential: bool) -> Floats:
        """LINEST's five rows, with the last column of x first. NaN stands for #N/A."""
        count, terms = len(self._y), len(self._kept)
        freedom = count - terms - self._has_intercept
        explained, residual = self._fitted @ self._fitted, np.sum((self._y - self._fitted) ** 2)
        variance = residual / freedom if freedom else np.float64(0)
        errors = np.zeros(len(self.slopes))
        errors[self._kept] = np.sqrt(variance * np.sum(self._inverse**2, axis=1))
        leverage = 1 / count + np.sum((self._x_mean[self._kept] @ self._inverse) ** 2)
        table = np.full((5, len(self.slopes) + 1), np.nan)
        table[0] = [*self.slopes[::-1], self._y_mean - self._x_mean @ self.slopes]
        table[1] = [*errors[::-1], np.sqrt(variance * leverage) if self._has_intercept else np.nan]
        table[2, :2] = explained / (explained + residual) if residual else 1, np.sqrt(variance)
        table[3, :2] = explained / terms / variance if terms and variance else np.inf, freedom
        table[4, :2] = explained, residual
        if is_exponential:
            table[0] = np.exp(table[0])
        return table


def _given(operand: Operand | None) -> Operand | None:
    return None if operand is None or operand.rows == [[None]] else operand


def _numbers(operand: Operand) -> Floats:
    if not all(isinstance(cell, float) for cell in operand.cells):
        raise _Refused(CellError.VALUE)
    return np.array(operand.rows)


def _cells(numbers: Floats) -> Rows:
    return [
        [CellError.NA if np.isnan(cell) else CellError.NUM if np.isinf(cell) else cell for cell in row]
        for row in numbers.tolist()
    ]
