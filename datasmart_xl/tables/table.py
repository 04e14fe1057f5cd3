"""A range read as a table: its columns, and the way back to its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.totals import PIVOT_BLANK, refuse_unlabelled_total_column, says_total

ID_HEADER = re.compile(
    r"(?i:(^|[\s_.-])(id|no|nr|num|number|code|key|ref|sku)\.?$|#$|^id[\s_]"
    r"|^(index|obs|row labels|unnamed: 0)$"
    r"|^(row|case|customer|cust|user|order|employee|emp|product|item|store|account|member|client|node|student"
    r"|patient|passenger|respondent|invoice|transaction|basket)(id|no)?$)|[a-z]I[Dd]$"
)
_ENDS_IN_ID = re.compile(r"(?i:(^|[\s_.-])id)$|[a-z]I[Dd]$")


@dataclass(frozen=True)
class Table:
    """`rows` holds the grid row of each observation, and `height` is that of a per-row result.

    `grid_columns` has every column of the range, even empty ones. `block` is all of them as one array,
    where they hold nothing but numbers. `matched` replaces the features of new data.
    """

    grid: Grid
    grid_columns: Sequence[Column]
    rows: NDArray[np.intp]
    header_row: int | None
    height: int
    block: Floats | None = None
    matched: Sequence[Column] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_header(self) -> bool:
        return self.header_row is not None

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that hold anything."""
        return [column for column in self.grid_columns if column.kind != "empty"]

    @cached_property
    def names(self) -> Column | None:
        """The first column, if it names the rows."""
        if len(self.columns) < 2:
            return None
        first = self.columns[0]
        is_index = not first.header and bool(self.columns[1].header) and _numbers_the_rows(first)
        is_text = first.kind == "text" and _distinct_share(first) == 1
        return first if is_index or is_text or is_identifier(first) else None

    @cached_property
    def features(self) -> list[Column]:
        """The columns that describe the rows: no names, no total and nothing empty."""
        if self.matched is not None:
            return list(self.matched)
        features = [column for column in self.columns if column is not self.names]
        if len(features) > 1 and says_total(features[-1].header):
            features.pop()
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
        """As `column.numbers`, except in a matrix of ones, where a blank is 0."""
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
            if len(features) > 1 and self.matched is None and _ENDS_IN_ID.search(column.header):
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


def is_identifier(column: Column) -> bool:
    """Whole numbers under a header such as ID or No. A few repeats, as real lists have, do not matter."""
    if column.kind != "number" or not ID_HEADER.search(column.header):
        return False
    keys = column.labels(blanks=True).levels
    whole = all(isinstance(key, str) or float(key or 0).is_integer() for key in keys)
    return whole and _distinct_share(column) >= 0.9


def _numbers_the_rows(column: Column) -> bool:
    """Whether it counts 0, 1, 2 or 1, 2, 3, as the index that a data frame saves does."""
    if column.kind != "number" or column.grid.rows[column.rows[0]][column.index] not in (0, 1):
        return False
    return len(column) > 2 and bool((np.diff(column.numbers(blanks=True)) == 1).all())


def _distinct_share(column: Column) -> float:
    labels = column.labels(blanks=True)
    return len(labels.levels) / np.count_nonzero(labels.codes >= 0)


def _all_ones(columns: Sequence[Column]) -> bool:
    def only_ones(column: Column) -> bool:
        first = column.grid.rows[column.rows[0]][column.index]
        if column.kind not in ("number", "empty") or not (is_blank(first) or first in (1, "1")):
            return False
        return all(is_blank(value) or value in (1, "1") for value in set(column.values))

    return len(columns) > 0 and columns[0].grid.width > 1 and all(map(only_ones, columns))
