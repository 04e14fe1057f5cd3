"""How tools' sheets look: colours, number formats and column widths."""

import math
import re
from collections.abc import Sequence
from typing import Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.workbook.edits import Format
from datasmart_xl.workbook.styles import is_date_format

INK = "1F3864"
MUTED = "595F6B"
WARNING = "B2182B"
TEXT = "262626"
RULE = "D9DEE7"
TINT = "EAF1F9"
SHADE = "9DC3E6"
WARNING_FILL = "FDEEEE"
INPUT_FILL = "FFF7DB"
# Told apart by people with the common kinds of colour blindness.
PALETTE = ("2166AC", "E69F00", "009E73", "CC79A7", "D55E00", "56B4E9", "6A3D9A", "8C6D31", "333333", "B5B800")
DATE_FORMAT = "yyyy-mm-dd"
TEXT_FORMAT = "text"

_NARROWEST, _WIDEST = 9, 60


def palette(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def number_format(values: Sequence[Any]) -> str:
    """A format that shows each of a column's numbers to a useful precision."""
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    if not numbers:
        return TEXT_FORMAT
    if isinstance(numbers[0], DateSerial):
        return DATE_FORMAT + " hh:mm" * any(number % 1 for number in numbers)
    if not any(number % 1 for number in numbers):
        return "General" if max(map(abs, numbers)) < 1e11 else "0"
    sizes = sorted(abs(number) for number in numbers if number)
    typical = sizes[len(sizes) // 2]
    if typical < 1e-4 or sizes[-1] > 1e15:
        return "0.00E+00"
    decimals = max(0, min(6, 3 - math.floor(math.log10(typical)), 3 if typical >= 0.02 else 6))
    return "#,##0" + ("." + "0" * decimals if decimals else "")


def column_formats(
    header: Area, name: Any, height: int, values: Sequence[Any], code: str | None
) -> list[Format]:
    """A header cell and the `height` cells below it. `code` is a number format, or `TEXT_FORMAT`."""
    code = code or (number_format(values) if values else "General")
    is_text = code == TEXT_FORMAT
    shown = max((shown_length(value, code) for value in values), default=16 if is_text else 10)
    width = min(_WIDEST, max(_NARROWEST, len(cell_text(name)) * 1.1 + 3, shown + 3))
    align: Literal["left", "right"] = "left" if is_text else "right"
    # Text would otherwise touch the numbers on its left.
    indent = 1 if is_text else None
    formats = [
        Format(header, bold=True, color="FFFFFF", fill=INK, align=align, indent=indent, width=round(width))
    ]
    if height:
        formats.append(
            Format(header.part(1, 0, height), None if is_text else code, align=align, indent=indent)
        )
    return formats


def shown_length(value: Any, code: str) -> int:
    """About how many characters a cell with this format shows."""
    if not isinstance(value, int | float) or isinstance(value, bool) or code == TEXT_FORMAT:
        return len(cell_text(value))
    if code == "General":
        return min(11, len(cell_text(value)))
    if "E+" in code or is_date_format(code):
        return len(re.sub(r"\[.*?\]|;.*|\\", "", code)) + 1 + 5 * ("mmmm" in code) + 5 * ("dddd" in code)
    decimals = len(found[1]) if (found := re.search(r"\.(0+)", code)) else 0
    units = sum(map(len, re.findall(r'"([^"]*)"', code.partition(";")[0])))
    return len(f"{value * (100 if '%' in code else 1):,.{decimals}f}") + 1 + units
