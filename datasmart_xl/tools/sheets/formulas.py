"""Pieces of the formulas that tools write. Each prints as formula text, so f-strings join them."""

from dataclasses import dataclass, replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Rows
from datasmart_xl.workbook.formula_text import quoted, tokens

# Excel refuses a formula with more than 255 characters between one pair of quotes.
_LONGEST_LITERAL = 120


@dataclass(frozen=True)
class Expression:
    """Formula text with no `=`. `value` is its result, if the tool already knows it."""

    text: str
    value: Any = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Cells:
    """Cells on one of the tool's own sheets, with their values and the number format that they show."""

    area: Area
    rows: Rows | None = None
    shows: str | None = None

    def __str__(self) -> str:
        return self.area.reference()

    @property
    def first(self) -> str:
        """The top left cell as a relative reference, for a formula that is filled down."""
        return self.area.cell().reference(absolute=False)

    @property
    def value(self) -> Any:
        return self.values[0]

    @property
    def values(self) -> list[Any]:
        assert self.rows is not None, "Only settings, constants and live results have values yet."
        return [cell for row in self.rows for cell in row]

    def part(
        self, row: int = 0, column: int = 0, height: int | None = None, width: int | None = None
    ) -> "Cells":
        area = self.area.part(row, column, height, width)
        if self.rows is None:
            return Cells(area)
        rows = [cells[column : column + area.width] for cells in self.rows[row : row + area.height]]
        return Cells(area, rows, self.shows)

    def shown_as(self, code: str) -> "Cells":
        """The same cells, for a sentence, table or tile that shows them in another number format."""
        return replace(self, shows=code)

    def cell(self, row: int = 0, column: int = 0) -> "Cells":
        return self.part(row, column, 1, 1)


class Call:
    """One of our functions, which can be both written as a formula and worked out now.

    An argument is an `Area` of the workbook, `Cells`, a `Call`, an `Expression`, a constant, or `None`.
    """

    def __init__(self, name: str, *arguments: Any) -> None:
        while arguments and arguments[-1] is None:
            arguments = arguments[:-1]
        self.name, self.arguments = name, arguments

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(spell, self.arguments))})"

    def sources(self) -> list[Area]:
        """The areas of the workbook that it reads."""
        nested = [area for inner in self.arguments if isinstance(inner, Call) for area in inner.sources()]
        return [argument for argument in self.arguments if isinstance(argument, Area)] + nested


def spell(value: Any) -> str:
    """Anything as formula text. A `str` is text, and is quoted."""
    if isinstance(value, Area):
        return value.reference()
    if isinstance(value, str):
        starts = range(0, len(value) or 1, _LONGEST_LITERAL)
        return "&".join(quoted(value[start : start + _LONGEST_LITERAL]) for start in starts)
    return repr(value) if type(value) is float and value % 1 else cell_text(value)


def joined(*parts: Any) -> Expression:
    """Text and formula pieces as one text."""
    return Expression("&".join(map(spell, parts)))


def choose(condition: str, if_true: Any, otherwise: Any) -> Expression:
    return Expression(f"IF({condition},{spell(if_true)},{spell(otherwise)})")


# These three avoid TEXT's format codes, which differ between Excel's languages.
def number(formula: object, decimals: int = 2) -> Expression:
    return Expression(f"FIXED({formula},{decimals})")


def percent(formula: object, decimals: int = 0) -> Expression:
    return Expression(f'FIXED(100*({formula}),{decimals})&"%"')


def day(formula: object) -> Expression:
    return Expression(f'YEAR({formula})&"-"&TEXT(MONTH({formula}),"00")&"-"&TEXT(DAY({formula}),"00")')


def on_sheet(formula: str, sheet: str) -> str:
    """The formula as it is written on `sheet`, where references to that sheet need not name it."""
    return "".join(
        token.body if token.kind == "reference" and token.sheet == sheet else str(token)
        for token in tokens(formula)
    )
