"""The add-in object. Calc finds its functions in the type library, and their help in the configuration."""

import struct
from functools import partial
from typing import Any

import unohelper
from org.datasmartxl import XFunctions

from .child import CHILD, SETTINGS, Failure
from .origins import RECALCULATION, Origin, Origins, Values
from .pooled_text import pool_soon
from .results import typed
from .tickets import sent_tables, ticketed

_VALUE_ERROR = struct.unpack("<d", struct.pack("<Q", SETTINGS["value_error"]))[0]
_WORTH_TRIMMING = 1024


class Functions(unohelper.Base, XFunctions):
    def __init__(self, _: Any) -> None:
        for name in SETTINGS["functions"]:
            setattr(self, name, partial(_call, name))


def _call(name: str, document: Any, *values: Any) -> Any:
    # The function wizard and `FunctionAccess` may call with no document.
    origins = RECALCULATION.origins(document) if hasattr(document, "Sheets") else None
    arguments = [_argument(origins, name, position, value) for position, value in enumerate(values)]

    def ask() -> Any:
        parcels = [each and (*ticketed(each[0]), each[1]) for each in arguments]
        return CHILD.ask("call", name, parcels, bool(origins and origins.date1904))

    try:
        if (rows := ask()) is None:
            sent_tables.clear()
            rows = ask()
    except Failure as failure:
        rows = ((_VALUE_ERROR, str(failure)),)
    RECALCULATION.call_ended()
    if origins and len(rows) * len(rows[0]) > 1 and name not in SETTINGS["text_functions"]:
        pool_soon(document)
    return typed(rows) if name in SETTINGS["text_functions"] else rows


def _argument(origins: Origins | None, name: str, position: int, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, tuple):
        return _trimmed(value), vars(origins.of_range(name, position, value) if origins else Origin())
    return ((value,),), vars(origins.of_value(name, position, value) if origins else Origin())


def _trimmed(rows: Values) -> Values:
    """Without the empty ends of whole columns and whole rows."""
    height, width = len(rows), len(rows[0])
    empty = ("",) * width
    if height >= _WORTH_TRIMMING and rows[-1] == empty:
        for step in (_WORTH_TRIMMING, 1):
            while height - step > 1 and rows[height - step : height].count(empty) == step:
                height -= step
        rows = rows[:height]
    if width >= _WORTH_TRIMMING:
        while width > 2 and all(row[width - 1] == "" for row in rows):
            width -= 1
        rows = tuple(row[:width] for row in rows)
    return rows
