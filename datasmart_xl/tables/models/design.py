"""A table's columns as a model's matrix: dummy coding, interactions, and the same coding for new rows."""

import copy
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from datasmart_xl.cells.kinds import quoted
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.codes import is_identifier
from datasmart_xl.tables.columns import LARGEST_NUMBER, Column, Floats, Labels
from datasmart_xl.tables.models.terms import MOST_TERMS, Term, read_terms, spell, split_labels
from datasmart_xl.tables.reading import read_new
from datasmart_xl.tables.table import Table

MOST_CELLS = 60_000_000
_ROWS_A_PIECE = 1024


def dummy_names(column: Column) -> list[str]:
    """A header for each label but the alphabetically first, which is the base."""
    return [_dummy_name(column, level) for level in column.labels(blanks=True).names[1:]]


def dummies(labels: Labels) -> Floats:
    """The 0/1 columns that `dummy_names` heads."""
    return (labels.codes[:, None] == np.arange(1, len(labels.levels))).astype(np.float64)


def _dummy_name(column: Column, level: str) -> str:
    return f"{column.name} = {level}"


def tells_rows_apart(column: Column) -> bool:
    """Whether a column holds IDs, names or free text, from which nothing carries over to other rows."""
    if column.kind != "text":
        return is_identifier(column) and (len(column) > 9 or column.header.lower().endswith("id"))
    count = len(column.labels(blanks=True).levels)
    return count == len(column) or count > max(20, 0.6 * len(column))


@dataclass(frozen=True)
class Coded:
    """A column of the matrix. For each factor of its term, `levels` has the label it marks, if any."""

    term: Term
    levels: tuple[int | None, ...]


@dataclass(frozen=True)
class Design:
    """How a table becomes a model's matrix. `terms` hold positions in `table.grid_columns`."""

    table: Table
    terms: Sequence[Term]
    coded: Sequence[Coded]

    @cached_property
    def sources(self) -> list[Column]:
        """The table's columns that are used, from left to right."""
        return [self.table.grid_columns[index] for index in sorted({i for term in self.terms for i in term})]

    @cached_property
    def groups(self) -> np.ndarray:
        """For each column of the matrix, which of `terms` it codes."""
        position = {term: at for at, term in enumerate(self.terms)}
        return np.array([position[coded.term] for coded in self.coded])

    def level_name(self, index: int, level: int) -> str:
        return self._level_names[index][level]

    @cached_property
    def _level_names(self) -> dict[int, list[str]]:
        return {column.index: column.labels().names for column in self.sources if column.kind == "text"}

    def name(self, coded: Coded) -> str:
        """`Age`, `Age^2`, `Gender = Male`, or a product such as `Age × Gender = Male`."""
        parts = []
        for (index, level), power in Counter(zip(coded.term, coded.levels, strict=True)).items():
            column = self.table.grid_columns[index]
            if level is not None:
                parts.append(_dummy_name(column, self.level_name(index, level)))
            else:
                parts.append(column.name if power == 1 else f"{column.name}^{power}")
        return " × ".join(parts)

    def term_name(self, term: Term) -> str:
        return self.name(Coded(term, (None,) * len(term)))

    def term_label(self, term: Term) -> str:
        """The term as a message names it."""
        return self.table.grid_columns[term[0]].label if len(term) == 1 else quoted(self.term_name(term))

    def matrix(self) -> Floats:
        """The known rows, in column-major order."""
        return self._encode(self.table, self.sources)

    def read_new(self, grid: Grid) -> tuple[Table, Floats]:
        """Rows to score, and their matrix."""
        # Values of the only column may be typed across, and the values of one row down.
        is_list = grid.height == 1 == self.table.grid.width < grid.width
        is_record = grid.width == 1 < len(self.sources) == grid.height
        new = read_new(grid.turned() if is_list or is_record else grid, self.table, self.sources)
        return new, self._encode(new, new.features)

    def _encode(self, table: Table, columns: Sequence[Column]) -> Floats:
        if len(table) * len(self.coded) > MOST_CELLS:
            raise InputError(
                f"{len(table):,} rows of {len(self.coded):,} terms make more than {MOST_CELLS:,} numbers. "
                "Use fewer rows, or leave out a text column with many labels."
            )
        given = {known.index: column for known, column in zip(self.sources, columns, strict=True)}
        matrix = np.empty((len(table), len(self.coded)), order="F")
        if table.block is not None and all(coded.levels == (None,) for coded in self.coded):
            # Turning a block piece by piece stays in the processor's cache; column by column does not.
            picked = [given[coded.term[0]].index for coded in self.coded]
            for start in range(0, len(table), _ROWS_A_PIECE):
                matrix[start : start + _ROWS_A_PIECE] = table.block[start : start + _ROWS_A_PIECE, picked]
            return matrix
        values = {known.index: self.values(given[known.index], known) for known in self.sources}
        for at, coded in enumerate(self.coded):
            pairs = zip(coded.term, coded.levels, strict=True)
            factors = (values[index] if level is None else values[index] == level for index, level in pairs)
            matrix[:, at] = reduce(np.multiply, factors)
            if len(coded.term) > 1 and not np.abs(matrix[:, at]).max() <= LARGEST_NUMBER:
                raise InputError(f"{quoted(self.name(coded))} is too large. The limit is 1E+100.")
        return matrix

    def values(self, column: Column, known: Column) -> np.ndarray:
        """Numbers, or each row's position among the known labels."""
        if known.kind != "text":
            if known.kind == "date" and column.kind == "date":
                return column.dates()
            return np.nan_to_num(column.numbers(True)) if self.table.blanks_are_zero else column.numbers()
        labels = column.labels()
        codes = labels.codes if column is known else known.labels().positions_of(labels.levels)[labels.codes]
        if codes.min() < 0:
            at = int(codes.argmin())
            raise InputError(
                f"{column.where(at)} holds {quoted(column.values[at])}, which {known.label} never has in "
                "the known rows, so nothing was learnt about it."
            )
        return codes


def design_of(table: Table, terms: str | None, without: Column | None = None) -> Design:
    """The design for `terms`, by default every feature. `without` is the target, if the table has it."""
    features = [column.index for column in table.features if column is not without]
    chosen: list[Term] = [(index,) for index in features]
    named: list[Term] = []
    if terms is not None:
        names = [column.name for column in table.grid_columns]
        terms, codes = split_labels(terms, names)
        table = _with_labels(table, codes - {without.index} if without else codes)
        chosen, named = read_terms(terms, names, features), _named_terms(terms, names)
    if not chosen:
        raise InputError(f"{table.grid.label} has no column to predict from.")
    chosen = list(dict.fromkeys(_without_repeated_text(table, term) for term in chosen))
    for index in sorted({index for term in chosen for index in term}):
        _check_source(table.grid_columns[index], without, any(index in term for term in named), len(chosen))
    return Design(table, chosen, _code(table, chosen))


def _with_labels(table: Table, indices: set[int]) -> Table:
    """The table with these columns read as text is."""
    columns = list(table.grid_columns)
    for index in indices:
        columns[index] = copy.copy(columns[index])
        columns[index].labels(blanks=True)  # While it is still numbers, so that "1.0" is the label 1.
        columns[index].kind = "text"
    return replace(table, grid_columns=columns) if indices else table


def _named_terms(terms: str, names: Sequence[str]) -> list[Term]:
    """The terms that the user spelled out, and did not merely take in with a dot."""
    try:
        return read_terms(terms, names, ())
    except InputError:
        return []


def _check_source(column: Column, target: Column | None, named: bool, term_count: int) -> None:
    if column is target:
        raise InputError(f"terms names {column.label}, which is the column to predict.")
    # A lone column of week or lot numbers is a trend.
    is_trend = term_count == 1 and column.kind != "text" and not column.header.lower().endswith("id")
    if not named and not is_trend and tells_rows_apart(column):
        raise InputError(
            f"{column.label} differs in nearly every row, like an ID, so it cannot predict other rows. "
            f'Leave it out, as with the terms "-{spell(column.name)}", or name it in terms to use it.'
        )


def _without_repeated_text(table: Table, term: Term) -> Term:
    """The term with each text column once, since a dummy times itself is the same dummy."""
    return tuple(i for at, i in enumerate(term) if table.grid_columns[i].kind != "text" or i not in term[:at])


def _code(table: Table, terms: Sequence[Term]) -> list[Coded]:
    present = {tuple(sorted(term)) for term in terms} | {()}
    coded: list[Coded] = []
    for term in terms:
        choices: list[Sequence[int | None]] = []
        for index in term:
            if table.grid_columns[index].kind != "text":
                choices.append([None])
                continue
            count = len(table.grid_columns[index].labels().levels)
            # As in R, the base label is left out only when a simpler term stands for it.
            has_base = count > 1 and tuple(sorted(other for other in term if other != index)) in present
            choices.append(range(has_base, count))
        if len(coded) + math.prod(map(len, choices)) > MOST_TERMS:
            raise InputError(
                f"With {table.grid_columns[term[-1]].label} the model has more than {MOST_TERMS:,} terms. "
                "Use fewer columns, or group rare labels."
            )
        coded += [Coded(term, levels) for levels in product(*choices)]
    return coded
