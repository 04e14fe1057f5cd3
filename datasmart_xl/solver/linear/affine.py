"""Linear expressions over the columns of a program."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from datasmart_xl.compiler.graph import Floats


@dataclass(frozen=True, slots=True)
class Affine:
    """`constant` plus a weight, never 0, for each of some columns."""

    terms: dict[int, float]
    constant: float = 0.0

    @property
    def key(self) -> tuple[object, ...]:
        return (self.constant, *sorted(self.terms.items()))

    def __add__(self, other: "Affine | float") -> "Affine":
        if isinstance(other, Affine):
            return combination([(1.0, self), (1.0, other)])
        return Affine(self.terms, self.constant + other)

    def __sub__(self, other: "Affine | float") -> "Affine":
        return self + -other

    def __mul__(self, factor: float) -> "Affine":
        return combination([(factor, self)])

    def __neg__(self) -> "Affine":
        return self * -1.0


ZERO, ONE = Affine({}), Affine({}, 1.0)


def combination(parts: Iterable[tuple[float, Affine]], constant: float = 0.0) -> Affine:
    terms: dict[int, float] = {}
    for factor, part in parts:
        constant += factor * part.constant
        for column, weight in part.terms.items():
            total = terms.pop(column, 0.0) + factor * weight
            if abs(total) > 1e-14 * abs(factor * weight):
                terms[column] = total
    return Affine(terms, constant)


def total(parts: Iterable[Affine]) -> Affine:
    return combination((1.0, part) for part in parts)


def as_matrix(rows: Sequence[Affine], width: int) -> tuple[csr_array, Floats]:
    starts = np.cumsum([0, *(len(row.terms) for row in rows)])
    columns = np.fromiter(chain.from_iterable(row.terms for row in rows), np.int64)
    weights = np.fromiter(chain.from_iterable(row.terms.values() for row in rows), float)
    constants = np.array([row.constant for row in rows], float)
    return csr_array((weights, columns, starts), shape=(len(rows), width)), constants
