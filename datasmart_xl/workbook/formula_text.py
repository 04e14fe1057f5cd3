"""Formulas as an .xlsx file spells them: tokens, and references that move when a formula is copied."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area, column_letters, column_number

# Twice Excel's own limits: files spell names out, and Excel counts only functions as levels.
MAX_FORMULA_LENGTH = 16_384
MAX_FORMULA_DEPTH = 128

# Letters, digits, _ . \ ? and all past U+00A0. Written as what it is not, it compiles far quicker.
_LETTER = r"[^\x00-\x2d/:->@\[\]^`{-\xa0]"
_COLUMN = r"\$?(?:[A-W]?[A-Z]{1,2}|X[A-E][A-Z]|XF[A-D])"
_ROW = r"\$?[1-9][0-9]{0,6}"
_CELL = _COLUMN + _ROW
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+\]"
# A1:Data!B2 starts with a cell, but Q1:Q4!B2 is Calc's spelling of a run of sheets.
_BARE_SHEETS = rf"(?!{_CELL}:(?!{_CELL}!)){_LETTER}++(?::{_LETTER}++)?"
_PREFIX = rf"(?:\[\d+\])?(?:'(?:[^']|'')++'|{_BARE_SHEETS})!|\[\d+\]!"
_TOKEN = re.compile(
    rf"""(?P<text>"(?:[^"]|"")*+")
    |(?P<space>\s+)
    |(?P<prefix>{_PREFIX})?(?:
        (?P<function>(?![0-9]){_LETTER}++)\(
        |(?P<reference>(?:{_CELL}(?::{_CELL})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?!{_LETTER}|[(\[!]))
        |(?P<error>\#(?:N/A|REF!(?:{_CELL}(?::{_CELL})?)?|[A-Z/0_]+[!?]))
        |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:E[+-]?[0-9]+)?)
        |(?P<table>{_LETTER}*+{_BRACKETS})
        |(?P<name>{_LETTER}++)
    )
    |(?P<symbol><>|<=|>=|.)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)([0-9]+))?")


class Token(NamedTuple):
    """`kind` is a group of `_TOKEN`. A function's `body` is its name; `prefix` is a sheet or file and `!`."""

    kind: str
    body: str
    prefix: str = ""

    @property
    def sheet(self) -> str:
        name = self.prefix[:-1]
        return name[1:-1].replace("''", "'") if name.startswith("'") else name

    def __str__(self) -> str:
        return self.prefix + self.body + ("(" if self.kind == "function" else "")


@lru_cache(maxsize=4096)
def tokens(formula: str) -> tuple[Token, ...]:
    """Any text has tokens, and they join up to that text again."""
    return tuple(
        Token(kind := found.lastgroup or "", found[kind], found["prefix"] or "")
        for found in _TOKEN.finditer(formula)
    )


def is_too_deep(formula: str) -> bool:
    if len(formula) > MAX_FORMULA_LENGTH:
        return True
    if formula.count("(") <= MAX_FORMULA_DEPTH:
        return False
    depth = 0
    for token in tokens(formula):
        depth += (token.kind == "function" or token.body == "(") - (token.body == ")")
        if depth > MAX_FORMULA_DEPTH:
            return True
    return False


class Corner(NamedTuple):
    """A row or column of 0 is absent, as in `A:C`."""

    row: int
    column: int
    row_moves: bool
    column_moves: bool

    def moved(self, down: int, across: int) -> tuple[int, int]:
        """Like Excel's, references wrap around the edge of the sheet."""
        row = (self.row + down - 1) % MAX_ROWS + 1 if self.row_moves else self.row
        column = (self.column + across - 1) % MAX_COLUMNS + 1 if self.column_moves else self.column
        return row, column

    def text(self, down: int, across: int) -> str:
        row, column = self.moved(down, across)
        letters = ("" if self.column_moves else "$") + column_letters(column) if column else ""
        return letters + (f"{'' if self.row_moves else '$'}{row}" if row else "")


@dataclass(frozen=True, slots=True)
class Reference:
    """An A1 reference without its sheet, which knows which of its parts are relative."""

    corners: tuple[Corner, ...]

    def bounds(self, down: int = 0, across: int = 0) -> tuple[int, int, int, int]:
        """Top, left, bottom and right, once copied this far."""
        top, left = self.corners[0].moved(down, across)
        if len(self.corners) == 1:
            return top, left, top, left
        bottom, right = self.corners[1].moved(down, across)
        if top > bottom:
            top, bottom = bottom, top
        if left > right:
            left, right = right, left
        return top or 1, left or 1, bottom or MAX_ROWS, right or MAX_COLUMNS

    def area(self, sheet: str, down: int = 0, across: int = 0) -> Area:
        return Area(sheet, *self.bounds(down, across))

    def text(self, down: int = 0, across: int = 0) -> str:
        return ":".join([corner.text(down, across) for corner in self.corners])


@lru_cache(maxsize=65_536)
def reference(body: str) -> Reference:
    """Reads the body of a `reference` token."""
    corners = []
    for part in body.split(":"):
        column_lock, letters, row_lock, digits = _CORNER.findall(part)[0]
        row, column = min(int(digits or 0), MAX_ROWS), column_number(letters)
        corners.append(Corner(row, column, bool(row) and not row_lock, bool(column) and not column_lock))
    return Reference(tuple(corners))


def shifted(formula: str, down: int, across: int) -> str:
    """The formula as it reads when copied this many rows down and columns across."""
    if not down and not across:
        return formula
    return "".join(
        [
            token.prefix + reference(token.body).text(down, across)
            if token.kind == "reference"
            else str(token)
            for token in tokens(formula)
        ]
    )


def pattern(formula: str, row: int, column: int) -> tuple[object, ...]:
    """A key that is equal for formulas that are copies of each other, given the cells that hold them."""
    found: list[object] = []
    end = 0
    for match in _TOKEN.finditer(formula):
        if match.lastgroup == "reference":
            found.append(formula[end : match.start("reference")])
            end = match.end()
            for own_row, own_column, down, across in reference(match["reference"]).corners:
                found += own_row - row * down, own_column - column * across, down, across
    return *found, formula[end:]


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


_POOLED = re.compile(
    r'=_xlfn\.LET\((_xlpm\.datasmart),(.*),IF\(ISTEXT\(\1\),\1&"",\1\)\)', re.IGNORECASE | re.DOTALL
)


def with_pooling(call: str) -> str:
    """A formula that is one call, inside that which makes Calc recognise the texts of its result."""
    name = "_xlpm.datasmart"
    return f'=_xlfn.LET({name},{call[1:]},IF(ISTEXT({name}),{name}&"",{name}))'


def without_pooling(formula: str) -> str:
    """The call inside the formula that the Calc extension puts around it, or any other formula as it is."""
    found = _POOLED.fullmatch(formula)
    return f"={found[2]}" if found else formula
