"""What the checks for odd rows are given, and what each of them answers."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal["value", "relation", "season", "duplicate", "combination"]
OF_NUMBERS = ("value", "relation", "season")

# A row is worth a look from this many standard deviations, which chance gives to one value in 5,000.
ODD = 3.7


@dataclass(frozen=True)
class Records:
    """A table by the roles of its columns.

    `measures` is rows × columns with NaN for blanks, and `adds_up` marks the amounts among them. `amount` is
    the one that says how much is at stake. `groups` is rows × columns of codes from 0, with -1 for blanks.
    `days` are day numbers, or NaN.
    """

    measures: np.ndarray
    adds_up: np.ndarray
    amount: int | None
    groups: np.ndarray
    days: np.ndarray | None

    def __len__(self) -> int:
        return len(self.measures)


@dataclass(frozen=True)
class Evidence:
    """The rows that one check finds unusual. Every array has an entry for each of them.

    `deviations` says how odd a row is, on the scale of a normal score. `measure` is the column that is odd,
    and `usual` what it would be expected to hold. `group` is the column of groups that the row was judged
    within, or -1. `other` is the row that a duplicate repeats, or the second column of a combination.
    """

    kind: Kind
    rows: np.ndarray
    deviations: np.ndarray
    measure: int | None
    usual: np.ndarray
    group: np.ndarray
    other: np.ndarray

    @classmethod
    def of(
        cls,
        kind: Kind,
        rows: np.ndarray,
        deviations: np.ndarray,
        measure: int | None = None,
        usual: np.ndarray | float = np.nan,
        group: np.ndarray | int = -1,
        other: np.ndarray | int = -1,
    ) -> "Evidence":
        """Keeps only the rows that are at least a little unusual."""
        kept = deviations >= ODD / 2
        usual, group, other = (np.broadcast_to(part, len(rows))[kept] for part in (usual, group, other))
        return cls(kind, rows[kept], deviations[kept], measure, usual, group, other)
