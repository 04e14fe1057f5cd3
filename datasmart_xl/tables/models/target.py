"""The column to predict: a quantity, or labels of which one is positive."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, Labels

_POSITIVE_LABELS = (1, "Yes")  # TRUE counts as 1


@dataclass(frozen=True)
class Target:
    """The outcome as numbers. With a `positive` label, `values` is 1 for its rows and 0 for the rest."""

    column: Column
    values: Floats
    positive: Cell = None

    @property
    def has_two_labels(self) -> bool:
        return self.positive is not None

    @property
    def outcome(self) -> str:
        """What is predicted, as a header or sentence says it."""
        if not self.has_two_labels:
            return self.column.header or "y"
        label = cell_text(self.positive)
        return f"{self.column.header} = {label}" if self.column.header else label

    def named_in(self, table: Rows) -> Rows:
        """The table with a last header, over nothing, that gives the positive label if there is one."""
        if not self.has_two_labels:
            return table
        return [
            [*table[0], f"Positive label: {cell_text(self.positive)}"],
            *([*row, None] for row in table[1:]),
        ]


def read_quantity(column: Column, positive: Cell = None) -> Target:
    """Numbers as they are. Two text labels, or any labels with a `positive` one, count as 1 and 0."""
    if positive is not None or column.kind == "text":
        return read_two_labels(column, positive, wanted="numbers or two labels")
    values = column.dates() if column.kind == "date" else column.numbers()
    if values.min() == values.max():
        raise _constant(column)
    return Target(column, values)


def read_two_labels(column: Column, positive: Cell = None, wanted: str = "two labels") -> Target:
    """Among more than two labels, a given `positive` stands against all the others."""
    labels = column.labels()
    if len(labels.levels) == 1:
        raise _constant(column)
    if positive is not None:
        chosen = int(labels.positions_of([positive])[0])
        if chosen < 0:
            raise InputError(
                f"positive is {quoted(positive)}, but {column.label} has only {_listed(labels)}."
            )
    elif len(labels.levels) > 2:
        rarest = int(np.bincount(labels.codes)[labels.codes].argmin())
        raise InputError(
            f"This needs {wanted}, but {column.label} has {len(labels.levels):,} different values, such as "
            f"{quoted(column.values[rarest])} in {column.where(rarest)}. "
            "To set one label against the rest, give it as positive."
        )
    else:
        chosen = default_positive(labels)
    return Target(column, (labels.codes == chosen).astype(np.float64), labels.levels[chosen])


def read_either(column: Column, positive: Cell = None) -> Target:
    """Two labels wherever there are just two values, even numbers; otherwise a quantity."""
    if positive is None and column.kind != "text":
        target = read_quantity(column)
        if ((target.values > target.values.min()) & (target.values < target.values.max())).any():
            return target
    return read_two_labels(column, positive, wanted="numbers or two labels")


def read_outcomes(column: Column, known: Target) -> Target:
    """What happened in held-out rows, coded as the known rows were."""
    if not known.has_two_labels:
        return read_quantity(column)
    labels = column.labels()
    strange = known.column.labels().positions_of(labels.levels)[labels.codes] < 0
    if strange.any():
        at = int(strange.argmax())
        raise InputError(
            f"{column.where(at)} holds {quoted(column.values[at])}, which {known.column.label} never has in "
            "the known rows."
        )
    return read_two_labels(column, known.positive)


def default_positive(labels: Labels) -> int:
    """The label to look for: 1, TRUE or Yes, or else the rarer one, or the later of two as common."""
    usual = labels.positions_of(_POSITIVE_LABELS).max()
    first, second = np.bincount(labels.codes[labels.codes >= 0])[:2]
    return int(usual if usual >= 0 else second <= first)


def _constant(column: Column) -> InputError:
    return InputError(
        f"{column.label} is {quoted(column.values[0])} in every row, so there is nothing to predict."
    )


def _listed(labels: Labels) -> str:
    return ", ".join(map(quoted, labels.levels[:4])) + ("…" if len(labels.levels) > 4 else "")
