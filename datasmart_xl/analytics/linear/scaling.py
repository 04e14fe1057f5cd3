"""Units for a program's columns, rows and cost in which HiGHS's absolute tolerances mean something.

Every factor is a power of two, so scaling loses no digits.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import lsqr

from datasmart_xl.analytics.linear.program import LinearProgram, row_sizes

# Numbers that lie within this factor of each other, and of 1, need no other units.
_ORDINARY_SPREAD = 1e7
_ORDINARY_EXPONENT = 10
# A bound is often a huge number that stands for no limit, so it says little about a column's size.
_WEIGHT_OF_BOUNDS = 0.05


def column_units(program: LinearProgram) -> np.ndarray:
    """The likely size of each continuous column, or 1 where that is near enough.

    This is Curtis and Reid's scaling: a least-squares fit of the exponents of the coefficients and limits.
    """
    height, width = program.matrix.shape
    entries, rows, columns = program.matrix.tocoo(), np.arange(height), np.arange(width)
    limits, bounds = (program.row_lower, program.row_upper), (program.lower, program.upper)
    # Each number has a row and a column, or -1 for none. The cost is one more row.
    parts = [
        (entries.data, entries.row, entries.col, 1.0),
        (program.cost, height, columns, _WEIGHT_OF_BOUNDS),
        *((limit, rows, -1, 1.0) for limit in limits),
        *(
            (np.divide(1, bound, np.zeros(width), where=bound != 0), -1, columns, _WEIGHT_OF_BOUNDS)
            for bound in bounds
        ),
    ]
    table = np.concatenate([np.broadcast_arrays(*part) for part in parts], axis=1)
    numbers, row, column, weight = table[:, np.isfinite(table[0]) & (table[0] != 0)]
    exponents = np.log2(np.abs(numbers))
    if program.integer.all() or np.ptp(np.append(exponents, 0)) < np.log2(_ORDINARY_SPREAD):
        return np.ones(width)

    row, column, equation = row.astype(int), column.astype(int), np.arange(len(numbers))
    in_row, in_column = row >= 0, (column >= 0) & ~program.integer[column]
    places = (
        np.concatenate([equation[in_column], equation[in_row]]),
        np.concatenate([column[in_column], width + row[in_row]]),
    )
    weights = np.concatenate([weight[in_column], weight[in_row]])
    system = coo_array((weights, places), (len(numbers), width + height + 1)).tocsr()
    fitted = np.round(lsqr(system, -weight * exponents, iter_lim=200)[0][:width])
    return np.exp2(fitted) if np.abs(fitted).max() > _ORDINARY_EXPONENT else np.ones(width)


def row_factors(matrix: csr_array, integer: np.ndarray) -> np.ndarray:
    """What to multiply each row by.

    A large row has a tiny price, which passes for 0. But shrinking it loosens it, so one that holds whole
    numbers, or a big M, is mostly left alone.
    """
    sizes = row_sizes(matrix)
    largest = np.where(abs(matrix) @ integer, 1e9, 1e3) if sizes.max(initial=0) > 1e3 else 1e3
    return _powers_of_two(np.clip(sizes, 1, largest) / sizes)


def widest_row(program: LinearProgram, units: np.ndarray) -> float:
    """The largest ratio of two coefficients in one row, without terms that are too small ever to count."""
    matrix = program.matrix.multiply(units).tocsr()
    largest, sizes = np.repeat(row_sizes(matrix), np.diff(matrix.indptr)), np.abs(matrix.data)
    reach = (np.maximum(np.abs(program.lower), np.abs(program.upper)) / units)[matrix.indices]
    counts = sizes * np.minimum(reach, 1e6) > 1e-7 * np.minimum(largest, 1)
    return float((largest[counts] / sizes[counts]).max(initial=1))


def cost_factor(cost: np.ndarray) -> float:
    """What lifts the smallest cost clear of the tolerance, as far as the largest allows."""
    sizes = np.abs(cost[cost != 0])
    if not len(sizes):
        return 1.0
    wanted = max(1, 1 / sizes.max(), 1e-4 / sizes.min())
    return float(_powers_of_two(np.minimum(wanted, 1e9 / sizes.max())))


def _powers_of_two(factors: np.ndarray) -> np.ndarray:
    return np.exp2(np.round(np.log2(factors)))
