"""What cell formats say about their cells: number format, date or not, locked or not."""

import re
from dataclasses import dataclass

from lxml import etree

from datasmart_xl.workbook.package import whole_number

BUILT_IN_FORMATS = {
    0: "General",
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    49: "@",
}
# These depend on the reader's region; the later ones are East Asian and Thai.
_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm', re.IGNORECASE)


@dataclass(frozen=True)
class CellStyle:
    number_format: str = "General"
    is_date: bool = False
    locked: bool = True


def without_literals(code: str) -> str:
    """A number format without the text and colours that it adds."""
    return _LITERALS.sub("", code)


def is_date_format(code: str) -> bool:
    """A time of day or a duration alone is not a date."""
    letters = set(without_literals(code).lower())
    return bool(letters & {"y", "d"}) or ("m" in letters and not letters & {"h", "s"})


def read_styles(root: etree._Element) -> list[CellStyle]:
    custom = {
        whole_number(each.get("numFmtId", 0)): each.get("formatCode", "")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    codes = BUILT_IN_FORMATS | dict.fromkeys(_BUILT_IN_DATES, "yyyy-mm-dd") | custom
    dates = {number for number, code in codes.items() if is_date_format(code)}
    styles = []
    for style in root.iterfind("{*}cellXfs/{*}xf"):
        number, protection = whole_number(style.get("numFmtId", 0)), style.find("{*}protection")
        locked = protection is None or protection.get("locked") not in ("0", "false")
        styles.append(CellStyle(codes.get(number, "General"), number in dates, locked))
    return styles
