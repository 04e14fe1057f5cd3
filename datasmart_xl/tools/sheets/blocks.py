"""The tables that a tool puts on its sheets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from datasmart_xl.tools.sheets.formulas import Cells, Expression

# Number formats by a column's header or position.
Formats = Mapping[str | int, str]


@dataclass(frozen=True)
class Block:
    """A table on a sheet. `whole` includes the header row, and `shows` has each column's number format."""

    whole: Cells
    header: Sequence[Any]
    shows: Sequence[str] = ()

    @property
    def body(self) -> Cells:
        return self.whole.part(1)

    def column(self, which: str | int) -> Cells:
        """The cells below a header, by its text or position."""
        index = which % len(self.header) if isinstance(which, int) else list(self.header).index(which)
        return replace(self.whole.part(1, index, None, 1), shows=self.shows[index] if self.shows else None)


@dataclass(frozen=True)
class Computed:
    """A column of ordinary formulas. `formula` has no `=`, is for the first row, and is filled down.

    With `array`, it is one array formula for the whole column, which is far quicker on many rows. A function
    in the formula's place is handed the block, to refer to the columns beside it. `shows` is a number format
    or `styles.TEXT_FORMAT`.
    """

    header: str | Expression
    formula: str | Callable[[Block], str]
    shows: str | None = None
    array: bool = False
