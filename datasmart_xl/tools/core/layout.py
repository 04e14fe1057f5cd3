"""What a result's sheets and Refresh tell each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datasmart_xl.cells.addresses import Area

# The keys of the two parts that are on the summary sheet. Any other part's key is its sheet's ending.
PAGE, WORKING = "", "(working)"


@dataclass(frozen=True)
class Input:
    """A column of cells that the user may type in, with the values that the tool `suggested` for them.

    `keys` identify the cells from one Refresh to the next. `option` is the option that they set, if any.
    """

    area: Area
    keys: Sequence[str]
    suggested: Sequence[Any]
    option: str | None = None


@dataclass(frozen=True)
class Layout:
    """The cells that a result takes. `table` is the key of a part that is data for the next button."""

    parts: Mapping[str, Area]
    inputs: Sequence[Input] = ()
    table: str | None = None


@dataclass(frozen=True)
class Typed:
    """What the user has put in an input. It may be a formula of their own."""

    value: Any
    formula: str | None = None


@dataclass(frozen=True)
class Previous:
    """The result that is being refreshed: its sheets' names by part, and what was typed there by key."""

    sheets: Mapping[str, str]
    typed: Mapping[str, Typed]
