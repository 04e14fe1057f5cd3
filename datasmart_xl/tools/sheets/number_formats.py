"""The number formats of the user's data, for cells, chart axes and sentences."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.kinds import spread_sample
from datasmart_xl.tables.columns import Column
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Expression, joined, spell
from datasmart_xl.workbook.snapshot import Snapshot
from datasmart_xl.workbook.styles import is_date_format

_PIECE = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|[#0?][#0?,.]*(?:E[+-]0+)?|y+|m+|d+|h+|s+|am/pm|.', re.IGNORECASE
)
_DIGITS = re.compile(r"[#0?]")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


def source_format(book: Snapshot, column: Column) -> str:
    """The format that most of a column's cells have, or else one that suits their values."""
    if column.kind == "text":
        return styles.TEXT_FORMAT
    code, area = "General", column.grid.area
    if area and not column.grid.is_turned:
        rows = [row for row in spread_sample(column.rows.tolist()) if column.grid.rows[row][column.index]]
        cells = (book.style(area.sheet, area.top + row, area.left + column.index) for row in rows)
        code = next(iter(Counter(cell.number_format for cell in cells).most_common(1)), [code])[0]
    values = spread_sample(column.values)
    if column.kind == "date":
        has_times = any(isinstance(value, float) and value % 1 for value in values)
        is_vague = code == styles.DATE_FORMAT or not is_date_format(code)
        return styles.DATE_FORMAT + " hh:mm" * has_times if is_vague else code
    return code if code not in ("General", "@") else _format_of_plain_numbers(values)


def _format_of_plain_numbers(values: Sequence[Any]) -> str:
    numbers = [value for value in values if isinstance(value, float)]
    if not numbers:
        return "General"
    if not any(number % 1 for number in numbers):
        # Years and codes, such as postcodes, read wrongly with a thousands separator.
        return "0" if len({len(f"{number:.0f}") for number in numbers}) == 1 else "#,##0"
    for decimals in (1, 2):
        if all(abs(round(number, decimals) - number) < 1e-9 for number in numbers):
            return "#,##0." + "0" * decimals
    return "#,##0.00" if max(map(abs, numbers)) >= 100 else styles.number_format(numbers)


def with_decimals(code: str, decimals: int) -> str:
    """The same currency or unit with so many decimals, as for a mean of whole numbers or a large total."""
    fraction = "." + "0" * decimals if decimals else ""
    if code in ("General", styles.TEXT_FORMAT):
        return "#,##0" + fraction
    return "".join(
        re.sub(r"(?<=0)(\.[#0?]*)?(?=,*$)", fraction, piece, count=1) if _is_plain_number(piece) else piece
        for piece in _PIECE.findall(code)
    )


def axis_format(code: str | None, values: Sequence[Any]) -> str | None:
    """A column's format without the decimals that an axis's round numbers do not need."""
    numbers = [value for value in values if isinstance(value, int | float)]
    if not code or code in ("General", styles.TEXT_FORMAT) or not numbers:
        return None
    if is_date_format(code):
        return code
    spread = (max(numbers) - min(numbers) or abs(numbers[0])) * (100 if "%" in code else 1)
    return with_decimals(code, 0) if spread >= 10 else code if "." in code else None


def in_format(formula: object, code: str) -> Expression:
    """A number as text for a sentence, as a cell with this format shows it.

    TEXT would do it in one call, but its format codes differ between Excel's languages.
    """
    pieces = _PIECE.findall(code)
    pieces = pieces[: pieces.index(";")] if ";" in pieces else pieces
    if is_date_format(code) or ":" in pieces:
        return _date_text(formula, pieces)
    at = next((at for at, piece in enumerate(pieces) if _DIGITS.match(piece)), None)
    if code in ("General", styles.TEXT_FORMAT) or at is None or "E" in pieces[at].upper():
        return Expression(f"IF({formula}=0,0,ROUND({formula},MAX(0,3-INT(LOG10(ABS({formula}))))))")
    digits = pieces[at].rstrip(",")
    scale = "*100" * ("%" in pieces) + "/1000" * (len(pieces[at]) - len(digits))
    decimals = len(digits.partition(".")[2])
    before, after = ("".join(map(_literal, part)) for part in (pieces[:at], pieces[at + 1 :]))
    before, after, separators = before.lstrip(), after.rstrip(), "" if "," in digits else ",TRUE"
    size = f"ABS({formula})" if before else f"({formula})" if scale else formula
    parts: list[Any] = [Expression(f"FIXED({size}{scale},{decimals}{separators})")]
    if before:
        parts.insert(0, Expression(f"IF({formula}<0,{spell('-' + before)},{spell(before)})"))
    return joined(*parts, *filter(None, [after]))


def _is_plain_number(piece: str) -> bool:
    return bool(_DIGITS.match(piece)) and "E" not in piece.upper()


def _literal(piece: str) -> str:
    """The text that a piece of a format adds. `[$£-809]` is a currency, and `_)` is only padding."""
    if piece.startswith("["):
        return piece[2:-1].partition("-")[0] if piece.startswith("[$") else ""
    if _DIGITS.match(piece) or (len(piece) == 2 and piece[0] in "_*"):
        return ""
    return piece.strip('"').removeprefix("\\")


def _date_text(formula: object, pieces: Sequence[str]) -> Expression:
    codes = [piece.lower() for piece in pieces]
    units = [at for at, code in enumerate(codes) if code[0] in "ymdhs"]
    parts: list[Any] = []
    for at, code in enumerate(codes):
        if at not in units:
            parts.append("" if code == "am/pm" else _literal(pieces[at]))
            continue
        before = [codes[other][0] for other in units if other < at][-1:]
        is_minutes = code[0] == "m" and (before == ["h"] or codes[at + 1 : at + 2] == [":"])
        unit = {"y": "YEAR", "m": "MONTH", "d": "DAY", "h": "HOUR", "s": "SECOND"}[code[0]]
        value = f"{'MINUTE' if is_minutes else unit}({formula})"
        if code[0] == "m" and len(code) > 2:
            value = f'MID("{_MONTHS}",3*{value}-2,3)'
        elif code[0] == "d" and len(code) > 2:
            value = f'MID("SunMonTueWedThuFriSat",3*WEEKDAY({formula})-2,3)'
        elif len(code) == 2:
            value = f'RIGHT("0"&{value},2)'
        parts.append(Expression(value))
    return joined(*filter(None, parts))
