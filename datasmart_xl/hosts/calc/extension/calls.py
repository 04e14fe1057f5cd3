"""Finds the calls of our functions among a document's formulas, without calculating any cell."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from .office import constant

_BAND_CELLS = 256
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[\w.]*\(|[;){}\[\]]""")

# For each function and argument position: the sheets that call it, with what they write there.
Written = dict[tuple[str, int], set[tuple[int, str]]]


def written_arguments(document: Any, prefix: str) -> Written:
    """`prefix` is what Calc's API puts before each of our names."""
    found: Written = defaultdict(set)
    for number, sheet in enumerate(document.Sheets):
        texts = {formula for _, _, band in _bands(sheet) for formulas in band for formula in formulas}
        for formula in (text for text in texts if prefix in text):
            for function, position, text in _arguments(formula):
                if function.startswith(prefix):
                    found[function[len(prefix) :], position].add((number, text))
    return found


def _bands(sheet: Any) -> Iterator[tuple[int, int, Any]]:
    """The sheet's formulas, a few rows at a time, each with the column and row at which it starts."""
    for block in sheet.queryContentCells(constant("sheet.CellFlags.FORMULA")).RangeAddresses:
        left, right, row, bottom = block.StartColumn, block.EndColumn, block.StartRow, block.EndRow
        while row <= bottom:
            last = min(bottom, row + _BAND_CELLS // (right - left + 1))
            band = sheet.getCellRangeByPosition(left, row, right, last).getFormulaArray()
            yield left, row, band
            row = 1 + (_end_of_arrays(sheet, last, left, band[-1]) if last < bottom else last)


def _end_of_arrays(sheet: Any, row: int, left: int, formulas: Collection[str]) -> int:
    """Every cell of an array formula repeats it, so rows that hold nothing else can be skipped."""
    if not all(formula.startswith("{") for formula in formulas):
        return row
    ends, column = [], left
    while column < left + len(formulas):
        cursor = sheet.createCursorByRange(sheet.getCellByPosition(column, row))
        cursor.collapseToCurrentArray()
        ends.append(cursor.RangeAddress.EndRow)
        column = cursor.RangeAddress.EndColumn + 1
    return min(ends)


def is_one_call(formula: str, prefix: str) -> bool:
    """Whether a formula, given without its `=`, is a call of one of our functions and nothing more."""
    depth = 0
    for token in _TOKEN.finditer(formula) if formula.startswith(prefix) else ():
        depth += (token[0][-1] in "({[") - (token[0] in ")}]")
        if not depth:
            return token.end() == len(formula)
    return False


def array_formulas(sheet: Any, beginning: str) -> Iterator[tuple[Any, str]]:
    """The cells of each array formula that begins so, and its text without the braces and the `=`."""
    start = "{=" + beginning
    found: list[tuple[range, range]] = []
    for left, top, band in list(_bands(sheet)):
        for row, formulas in enumerate(band, top):
            for column, formula in enumerate(formulas, left):
                if formula.startswith(start) and not any(column in xs and row in ys for xs, ys in found):
                    cells = sheet.createCursorByRange(sheet.getCellByPosition(column, row))
                    cells.collapseToCurrentArray()
                    at = cells.RangeAddress
                    found.append((range(at.StartColumn, at.EndColumn + 1), range(at.StartRow, at.EndRow + 1)))
                    yield cells, formula[2:-1]


def _arguments(formula: str) -> Iterator[tuple[str, int, str]]:
    """Every argument of every call: the function, the position and the text."""
    open_calls: list[tuple[str, int, int]] = []
    for token in _TOKEN.finditer(formula):
        text = token[0]
        if text[-1] in "({[":
            open_calls.append((text[:-1], 0, token.end()))
        elif text in ";)}]" and open_calls:
            function, position, start = open_calls.pop()
            yield function, position, formula[start : token.start()].strip()
            if text == ";":
                open_calls.append((function, position + 1, token.end()))
