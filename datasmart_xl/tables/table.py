"""A range read as a table: its columns and their roles, and the rows that were left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.codes import is_identifier, is_period
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.left_out import LeftOut
from datasmart_xl.tables.roles import Role, Verdict, amount_or_level, judge
from datasmart_xl.tables.totals import refuse_unlabelled_total_column, total_columns
from datasmart_xl.tables.vocabulary import PIVOT_BLANK, plain_words

_MEASURES = (Role.AMOUNT, Role.LEVEL, Role.FLAG, Role.SCALE, Role.CONSTANT, Role.EMPTY)


@dataclass(frozen=True)
class Table:
    """`rows` holds the grid row of each observation, and `height` is that of a per-row result.

    `grid_columns` has every column of the range, even empty ones. `block` is all of them as one array,
    where they hold nothing but numbers. `matched` replaces the features of new data. `left_out` lists the
    rows that are not observations, and `chosen_roles` holds the user's choices by column index. `beside` has
    the columns of the ranges that were read with it, such as the one to predict.
    """

    grid: Grid
    grid_columns: Sequence[Column]
    rows: NDArray[np.intp]
    header_row: int | None
    height: int
    block: Floats | None = None
    matched: Sequence[Column] | None = None
    left_out: Sequence[LeftOut] = ()
    chosen_roles: Mapping[int, Role] = field(default_factory=dict)
    beside: Sequence[Column] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_header(self) -> bool:
        return self.header_row is not None

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that hold anything."""
        return [column for column in self.grid_columns if column.kind != "empty"]

    def role(self, column: Column) -> Role:
        return self._verdict(column).role

    def why(self, column: Column) -> str:
        """The reason for the column's role, as a clause that can follow "because"."""
        return self._verdict(column).why

    def is_sure(self, column: Column) -> bool:
        """False where the role is only the likelier of two, which a button should say or ask about."""
        return self._verdict(column).is_sure

    def having(self, *roles: Role) -> list[Column]:
        """The columns with any of these roles, from left to right."""
        return [column for column in self.columns if self.role(column) in roles]

    def with_roles(self, chosen: Mapping[Column, Role]) -> "Table":
        """The table with the roles that the user chose for some of its columns."""
        by_index = {column.index: role for column, role in chosen.items() if role != self.role(column)}
        return replace(self, chosen_roles={**self.chosen_roles, **by_index}) if by_index else self

    def adds_up(self, column: Column) -> bool:
        """Whether its numbers are summed over rows, as sales are, and not averaged, as prices are."""
        role = self.role(column)
        if role not in (Role.AMOUNT, Role.LEVEL):
            role = amount_or_level(column.header, column.filled_numbers).role
        return role is Role.AMOUNT

    def unused(self, used: Collection[Column]) -> list[LeftOut]:
        """The columns that a button did not use, each with its reason."""
        indices = {column.index for column in used}
        unused = [c for c in self.grid_columns if c.index not in indices and (c.header or c.kind != "empty")]
        usable = {self.role(column) for column in used} & {Role.CATEGORY, Role.SCALE}
        usable |= {Role.AMOUNT, Role.LEVEL, Role.FLAG}
        return [
            LeftOut(column.name, "it was not chosen" if self.role(column) in usable else self.why(column))
            for column in unused
        ]

    @cached_property
    def measurements(self) -> list[Column]:
        """The columns of numbers, without codes, counters and periods, unless there is nothing else."""
        columns = [c for c in self.grid_columns if c in self.features or c.index in self.chosen_roles]
        numeric = [column for column in columns if column.kind in ("number", "empty")]
        return [column for column in numeric if self.role(column) in _MEASURES] or numeric

    def _verdict(self, column: Column) -> Verdict:
        if column.index in self.chosen_roles:
            return Verdict(self.chosen_roles[column.index], "that was your choice")
        if column.index in self._totals:
            return Verdict(Role.TOTAL, self._totals[column.index])
        if column.index not in self._verdicts:
            self._verdicts[column.index] = judge(self.grid_columns[column.index], self.columns)
        return self._verdicts[column.index]

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {}

    @cached_property
    def _totals(self) -> dict[int, str]:
        numeric = [column for column in self.columns if column.kind == "number"]
        if len(numeric) > 2 and (numeric[0] is self.names or is_period(numeric[0])):
            del numeric[0]
        return total_columns(numeric)

    @cached_property
    def names(self) -> Column | None:
        """The first column, if it names the rows."""
        if len(self.columns) < 2:
            return None
        first = self.columns[0]
        is_index = not first.header and bool(self.columns[1].header) and _numbers_the_rows(first)
        is_text = first.kind == "text" and _is_distinct(first)
        return first if is_index or is_text or is_identifier(first, [*self.columns, *self.beside]) else None

    @cached_property
    def features(self) -> list[Column]:
        """The columns that a formula uses: all but the names, proven totals and those that are empty."""
        if self.matched is not None:
            return list(self.matched)
        features = [c for c in self.columns if c is not self.names and c.index not in self._totals]
        if _all_ones(features):
            # An item that nobody bought is still an item.
            headed = [column for column in self.grid_columns if column.header not in ("", PIVOT_BLANK)]
            unsold = [column for column in headed if column.kind == "empty"]
            features = sorted(features + unsold, key=lambda column: column.index)
        return features

    @cached_property
    def blanks_are_zero(self) -> bool:
        """Whether this is a matrix whose filled cells are all 1, as a pivot of purchases is."""
        return _all_ones(self.features)

    def numbers(self, column: Column, blanks: bool = False) -> Floats:
        """The column's numbers. In a matrix of ones, a blank is 0."""
        return np.nan_to_num(column.numbers(True)) if self.blanks_are_zero else column.numbers(blanks)

    def matrix(self, blanks: bool = False) -> Floats:
        """The features in row-major order, for methods that measure distance. Do not change the array."""
        features = self.features
        for column in features:
            if column.kind in ("text", "date"):
                what = "dates" if column.kind == "date" else "text"
                raise InputError(
                    f"This needs numbers, but {column.label} holds {what}, from {column.where(0)}. "
                    + ("Leave it out, or code it with DUMMIES." if what == "text" else "Leave it out.")
                )
            if (
                len(features) > 1
                and self.matched is None
                and plain_words(column.header).split()[-1:] == ["id"]
            ):
                raise InputError(f"The IDs in {column.label} measure nothing. Leave them out.")
        if self.block is not None:
            indices = [column.index for column in features]
            whole = indices == list(range(self.block.shape[1]))
            matrix = self.block if whole else self.block.take(indices, axis=1)
        else:
            matrix = np.column_stack([self.numbers(column, blanks=True) for column in features])
            if not blanks and (missing := np.isnan(matrix)).any():
                features[int(missing.argmax()) % len(features)].numbers()
        if self.matched is None:
            refuse_unlabelled_total_column(features, matrix)
        return matrix

    def only_column(self) -> Column:
        """The one column of an argument such as labels, which may have row names beside it."""
        if len(self.features) != 1:
            raise InputError(
                f"{self.grid.argument} must be one column, but {self.grid.label} has {len(self.features)}."
            )
        return self.features[0]

    def per_row(self, values: Any, header: str | Sequence[str]) -> Rows:
        """A value an observation, lined up with the range row for row.

        With several headers, `values` is a 2-D array or a list of rows.
        """
        if isinstance(header, str):
            header, body = [header], rows_of(values)
        else:
            body = values.tolist() if isinstance(values, np.ndarray) else values
        first = int(self.rows[0])
        if int(self.rows[-1]) - first + 1 == len(self):
            result = [[None] * len(header) for _ in range(self.height - len(self))]
            result[first:first] = body
        else:
            by_row = dict(zip(self.rows.tolist(), body, strict=True))
            result = [by_row.get(row) or [None] * len(header) for row in range(self.height)]
        if self.header_row is not None:
            result[self.header_row] = list(header)  # type: ignore[arg-type]
        return result


def _numbers_the_rows(column: Column) -> bool:
    """Whether it counts 0, 1, 2 or 1, 2, 3, as the index that a data frame saves does."""
    if column.kind != "number" or column.grid.rows[column.rows[0]][column.index] not in (0, 1):
        return False
    return len(column) > 2 and bool((np.diff(column.numbers(blanks=True)) == 1).all())


def _is_distinct(column: Column) -> bool:
    labels = column.labels(blanks=True)
    return len(labels.levels) == np.count_nonzero(labels.codes >= 0)


def _all_ones(columns: Sequence[Column]) -> bool:
    def only_ones(column: Column) -> bool:
        first = column.grid.rows[column.rows[0]][column.index]
        if column.kind not in ("number", "empty") or not (is_blank(first) or first in (1, "1")):
            return False
        return all(is_blank(value) or value in (1, "1") for value in set(column.values))

    return len(columns) > 0 and columns[0].grid.width > 1 and all(map(only_ones, columns))
