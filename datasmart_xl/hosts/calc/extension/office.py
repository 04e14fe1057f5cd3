"""Short ways to say common things to LibreOffice."""

from collections.abc import Callable, Iterable
from typing import Any

import uno
import unohelper
from com.sun.star.awt import XCallback
from com.sun.star.beans import PropertyValue

# Lengths are in hundredths of a millimetre.
POINT = 2540 / 72

Areas = list[tuple[str, int, int, int, int]]


def service(name: str) -> Any:
    context = uno.getComponentContext()
    return context.ServiceManager.createInstanceWithContext(f"com.sun.star.{name}", context)


def constant(name: str) -> int:
    return uno.getConstantByName(f"com.sun.star.{name}")


def enum(name: str) -> Any:
    return uno.Enum(*f"com.sun.star.{name}".rsplit(".", 1))


def struct(name: str, **fields: Any) -> Any:
    return assign(uno.createUnoStruct(f"com.sun.star.{name}"), **fields)


def assign(target: Any, **values: Any) -> Any:
    """Set properties, leaving out those that are `None`."""
    for name, value in values.items():
        if value is not None:
            setattr(target, name, value)
    return target


def properties(**values: Any) -> tuple[Any, ...]:
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def cells_of(document: Any, area: Any) -> Any:
    sheet = document.Sheets[area.sheet]
    return sheet.getCellRangeByPosition(area.left - 1, area.top - 1, area.right - 1, area.bottom - 1)


def corners(document: Any, addresses: Iterable[Any]) -> Areas:
    """Each range's sheet, top, left, bottom and right.

    Whole columns end with the used range, because Calc would copy every row of them for each formula.
    """
    found = []
    for address in addresses:
        sheet, bottom = document.Sheets[address.Sheet], address.EndRow
        if bottom - address.StartRow == sheet.RangeAddress.EndRow:
            bottom = used_end(sheet).EndRow
        found.append(
            (sheet.Name, address.StartRow + 1, address.StartColumn + 1, bottom + 1, address.EndColumn + 1)
        )
    return found


def used_end(sheet: Any) -> Any:
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(False)
    return cursor.RangeAddress


def color(digits: str | None) -> int | None:
    return None if digits is None else int(digits, 16)


def number_format(document: Any, code: str) -> int:
    """The key of a format that is spelled as in an .xlsx file, shown in the document's own language."""
    if code == "General":
        return 0
    english = struct("lang.Locale", Language="en", Country="US")
    return document.NumberFormats.addNewConverted(code, english, struct("lang.Locale"))


def digit_width(document: Any) -> float:
    """The width of a digit in the workbook's default font, or in the font that stands in for it here."""
    style, large = document.StyleFamilies["CellStyles"]["Default"], 1000
    device = service("awt.Toolkit").createScreenCompatibleDevice(1, 1)
    font = device.getFont(struct("awt.FontDescriptor", Name=style.CharFontName, Height=large))
    return float(font.getStringWidth("0") / large * style.CharHeight * POINT)


class _Callback(unohelper.Base, XCallback):
    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action

    def notify(self, _: Any) -> None:
        self._action()


def later(action: Callable[[], object]) -> None:
    """Run on LibreOffice's main thread, once it has finished what it is doing."""
    service("awt.AsyncCallback").addCallback(_Callback(action), None)
