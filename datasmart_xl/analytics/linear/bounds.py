"""Bounds that a program's rows imply. They hold at every feasible point, so a big M on one is safe."""

import numpy as np
from scipy.sparse import csr_array, vstack

from datasmart_xl.analytics.linear.highs import Budget, Highs, ModelStatus
from datasmart_xl.analytics.linear.program import LinearProgram, tidy

_ROUNDS = 12


def _largest_terms(forms: csr_array, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return forms.data * np.where(forms.data > 0, upper[forms.indices], lower[forms.indices])


def _row_of_entry(forms: csr_array) -> np.ndarray:
    return np.repeat(np.arange(forms.shape[0]), np.diff(forms.indptr))


def highest_in_box(forms: csr_array, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The most that each row of `forms`, which stores no zeros, can come to within bounds alone."""
    return np.bincount(_row_of_entry(forms), _largest_terms(forms, lower, upper), forms.shape[0])


def propagate(program: LinearProgram) -> tuple[np.ndarray, np.ndarray]:
    """Tighten each variable by what its rows leave over when the others do their worst."""
    limit = np.concatenate([program.row_lower, -program.row_upper])
    limited = np.isfinite(limit)
    forms, limit = vstack([program.matrix, -program.matrix], format="csr")[limited], limit[limited]
    row, column, rising = _row_of_entry(forms), forms.indices, forms.data > 0
    lower, upper = program.lower.copy(), program.upper.copy()
    for _ in range(_ROUNDS):
        terms = _largest_terms(forms, lower, upper)
        endless = np.isinf(terms)
        terms[endless] = 0
        others = np.bincount(row, terms, len(limit))[row] - terms
        others[np.bincount(row, endless, len(limit))[row] > endless] = np.inf
        implied = tidy((limit[row] - others) / forms.data)
        # Creeping up on a bound would leave intervals so thin that the solver's presolve misjudges them.
        with np.errstate(invalid="ignore"):
            gain = np.where(rising, implied - lower[column], upper[column] - implied)
        worthwhile = gain > 1e-3 * np.maximum(np.abs(implied), 1)
        new_lower, new_upper = lower.copy(), upper.copy()
        np.maximum.at(new_lower, column[rising & worthwhile], implied[rising & worthwhile])
        np.minimum.at(new_upper, column[~rising & worthwhile], implied[~rising & worthwhile])
        new_lower = np.where(program.integer, np.ceil(new_lower - 1e-6), new_lower)
        new_upper = np.where(program.integer, np.floor(new_upper + 1e-6), new_upper)
        # Bounds cross when the program is infeasible, or by rounding; the solver tells which.
        if np.any(new_lower > new_upper) or np.array_equal([new_lower, new_upper], [lower, upper]):
            break
        lower, upper = new_lower, new_upper
    return lower, upper


def highest_by_lp(program: LinearProgram, forms: csr_array, budget: Budget) -> np.ndarray:
    """The most that each row of `forms` can come to in the relaxation; infinite where that is not known."""
    highs = Highs(program.relaxed().without_objective(), budget)
    highs.set(
        presolve="off", simplex_strategy=4
    )  # Primal simplex keeps its basis when only the costs change.
    highest = np.full(forms.shape[0], np.inf)
    for row in range(forms.shape[0]):
        if budget.spent:
            break
        entries = slice(*forms.indptr[row : row + 2])
        columns = forms.indices[entries].astype(np.int32)
        weights = forms.data[entries] * highs.units[columns]
        size = np.abs(weights).max(initial=0) or 1
        highs.core.changeColsCost(len(columns), columns, -weights / size)
        if highs.run() == ModelStatus.kOptimal:
            highest[row] = -highs.core.getObjectiveValue() * size
        highs.core.changeColsCost(len(columns), columns, np.zeros(len(columns)))
    return tidy(highest)
