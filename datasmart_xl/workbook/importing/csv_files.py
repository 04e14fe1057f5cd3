"""A .csv file as Excel saves it: with commas, or with semicolons and decimal commas.

A column's cells are typed together. Text that might be a code, and dates that could be day first or month
first, stay text, so that nothing is lost and the reading of the table can ask.
"""

import csv
import io
import locale
import logging
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import filterfalse, islice, zip_longest
from pathlib import PurePath

import charset_normalizer

from datasmart_xl.cells.dates import date_readings, to_serial
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.coercion import NUMBER, number_value
from datasmart_xl.workbook.formula_text import quoted
from datasmart_xl.workbook.importing.packing import (
    DATE_FORMAT,
    MOMENT_FORMAT,
    ImportedColumn,
    ImportedSheet,
    check_fits,
)

# Excel's "CSV UTF-8", its plain CSV, which is in the code page of Windows, and its "Unicode text".
_ENCODINGS = ["utf_8", locale.getencoding() if sys.platform == "win32" else "cp1252", "utf_16"]
_ACCENTED_WORD = re.compile(r"\w{0,12}[^\x00-\x7f\xa0£€]\w{0,12}")
_SEPARATORS = ";\t,|"
_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?\r?\n')
_ROWS_SAMPLED = 200
_WORDS: dict[str, Cell] = {"": None, "TRUE": True, "FALSE": False} | {each.value: each for each in CellError}
# Each turns a number that has this decimal mark into US English. Spaces and apostrophes group thousands.
_SIGNS = {"−": "-", **dict.fromkeys("'’\xa0\u202f", ",")}
_TO_US = {".": str.maketrans(_SIGNS), ",": str.maketrans({",": ".", ".": ",", **_SIGNS})}
_SPACE_IN_NUMBER = re.compile(r"(?<=\d) (?=\d{3})")
_SPACE_BEFORE_UNIT = re.compile(r"\s(?=[%€])")
# An accounting format saves 0 as `$-` or `- €`, and a loss as `$(25.00)`.
_ACCOUNTING_ZERO = re.compile(r"(?<=^[$€£¥]) *-$|^- *(?=€$)")
_ACCOUNTING_NEGATIVE = re.compile(r"^([$€£¥]) *\((.*)\)$")
_LETTER = re.compile(r"[^\W\deE]")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
# As a number, a postcode would lose its leading zero, and a card number its last digits.
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|\+[0-9]{7,}")
_FULL_DATE = re.compile(
    r"(?:\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?[- ][A-Z][a-z]{2,8}[- ](?:\d\d){1,2}"
    r"|[A-Z][a-z]{2,8} \d\d?, \d{4})(?P<time>[ T]\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)?",
    re.ASCII,
)


def read_csv(content: bytes, file_name: str) -> ImportedSheet:
    text = _decoded(content, file_name)
    stated = _STATED_SEPARATOR.match(text)
    text = text[stated.end() :] if stated else text
    separator = stated[1] if stated else _separator(text)
    rows, width = [], 0
    try:
        for row in _rows(text, separator, strict=True):
            rows.append(row)
            width = max(width, len(row))
            check_fits(file_name, len(rows), width)
    except csv.Error as error:
        raise InputError(
            f"Row {len(rows) + 1:,} of {file_name} cannot be read: a quotation mark is out of place or is "
            "never closed, or a cell is far too long. Mend that row."
        ) from error
    columns = list(zip_longest(*rows, fillvalue=""))
    del rows
    # Where a column's own numbers leave its decimal mark open, the other columns or the separator settle it.
    shown = {_decimal_mark(column[:_ROWS_SAMPLED]) for column in columns} - {""}
    usual = shown.pop() if len(shown) == 1 else "," if separator == ";" else "."
    return ImportedSheet(PurePath(file_name).stem, [_typed(column, usual) for column in columns])


def _decoded(content: bytes, file_name: str) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1)
    # Bytes are hardly ever valid UTF-8 by chance, however odd the text looks.
    found = min(readings, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if found is None or "\0" in str(found):
        raise InputError(f"{file_name} cannot be read as text. Save it as CSV UTF-8 first.")
    text, is_assumed = str(found), sys.platform != "win32" and "utf_8" not in found.could_be_from_charset
    if is_assumed and found.encoding == "cp1252" and (word := _ACCENTED_WORD.search(text)):
        logging.getLogger(__name__).warning(
            f'{file_name} is not UTF-8, so it was read in the Western alphabet, as in "{word[0]}". '
            "If that looks wrong, save it as CSV UTF-8 first."
        )
    return text


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells. Decimal commas miss the header."""

    def evenness(separator: str) -> int:
        sample = islice(_rows(text[: csv.field_size_limit()], separator), _ROWS_SAMPLED)
        widths = [len(row) for row in sample if any(row)]
        width, count = Counter(widths).most_common(1)[0] if widths else (1, 0)
        is_one_column_of_decimals = separator == "," and width == 2 and widths[0] == 1 and _has_decimals(text)
        return count if width > 1 and not is_one_column_of_decimals else 0

    best = max(_SEPARATORS, key=evenness)
    return best if evenness(best) else ";" if _has_decimals(text) else ","


def _has_decimals(text: str) -> bool:
    """Whether the lines under the first are each one number, and some have a decimal comma."""
    lines = list(filter(None, text[: csv.field_size_limit()].splitlines()[1:_ROWS_SAMPLED]))
    return any("," in line for line in lines) and all(_number(line, ",") for line in lines)


def _number(text: str, mark: str) -> re.Match[str] | None:
    text = _SPACE_BEFORE_UNIT.sub("", text.strip())
    text = _ACCOUNTING_NEGATIVE.sub(r"(\1\2)", _ACCOUNTING_ZERO.sub("0", text))
    text = "-" + text[:-1] if text.endswith("-") else text
    return NUMBER.fullmatch(_SPACE_IN_NUMBER.sub("'", text).translate(_TO_US[mark]))


def _decimal_mark(texts: Collection[str]) -> str:
    """The mark that some of the numbers must have, or "" if none must or they disagree."""
    needed = set()
    for text in texts:
        marks = [mark for mark in _TO_US if _number(text, mark)]
        if len(marks) == 1:
            needed.add(marks[0])
    return needed.pop() if len(needed) == 1 else ""


def _typed(texts: Sequence[str], usual_mark: str) -> ImportedColumn:
    distinct = dict.fromkeys(texts).keys() - _WORDS.keys()
    values, number_format = _dates(distinct)
    if not values and not any(map(_CODE.fullmatch, distinct)):
        values, number_format = _numbers(distinct, usual_mark)
    values |= _WORDS
    return ImportedColumn(list(map(values.get, texts, texts)), number_format)


def _numbers(texts: set[str], usual_mark: str) -> tuple[dict[str, Cell], str]:
    """The value of each text that is a number, and the format that shows them as the file does."""
    plain = set(filter(_PLAIN.fullmatch, texts))
    dressed = set(filterfalse(_LETTER.search, texts - plain))
    # Of the plain numbers, one that cannot be a group of thousands is enough to show the mark.
    witness = islice((text for text in plain if "." in text and not _number(text, ",")), 1)
    mark = _decimal_mark([*witness, *dressed]) or usual_mark
    if mark == ",":
        dressed |= {text for text in plain if "." in text}
        plain -= dressed
    found = {text: match for text in dressed if (match := _number(text, mark))}
    units = {((match["before"] or "").strip(), match["after"] or "") for match in found.values()} - {("", "")}
    if len(units) > 1:
        # One format cannot tell dollars from euros.
        return {}, ""
    values: dict[str, Cell] = dict(zip(plain, map(float, plain), strict=True))
    values |= {text: value for text, match in found.items() if (value := number_value(match)) is not None}
    if not units:
        return values, ""
    ((before, after),) = units
    places = max(len(match["digits"].partition(".")[2]) for match in found.values())
    digits = "#,##0" + "." * bool(places) + "0" * places
    return values, (before and quoted(before)) + digits + (after if after in "%" else quoted(" " + after))


def _dates(texts: set[str]) -> tuple[dict[str, Cell], str]:
    """The day number of each text that is a full date, if the column shows which part is the day."""
    found = list(filter(None, map(_FULL_DATE.fullmatch, texts)))
    readings = [date_readings(match[0]) for match in found]
    orders = {order for order in zip(*readings, strict=True) if all(order)}
    if len(orders) != 1:
        return {}, ""
    moments = zip(found, orders.pop(), strict=True)
    values: dict[str, Cell] = {match[0]: to_serial(moment, date1904=False) for match, moment in moments}
    return values, MOMENT_FORMAT if any(match["time"] for match in found) else DATE_FORMAT
