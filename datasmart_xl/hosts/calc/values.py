"""Cell values and edits as the extension sends and takes them: built-in types only."""

import math
import operator
import struct
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import chain
from types import SimpleNamespace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.workbook.chart_style import CHART_NAME, LINE_POINTS, STYLE
from datasmart_xl.workbook.edits import AddChart, Edit, SetFormula, SetValues, Wipe
from datasmart_xl.workbook.formula_text import with_pooling

ERROR_CODES = {
    CellError.NUM: 503,
    CellError.VALUE: 519,
    CellError.NULL: 521,
    CellError.REF: 524,
    CellError.NAME: 525,
    CellError.DIV0: 532,
    CellError.NA: 32767,
}
_ERRORS = {code: error for error, code in ERROR_CODES.items()}
_QUIET_NAN = 0x7FF8 << 48


def error_bits(error: CellError) -> int:
    """Inside an array, Calc keeps an error as a NaN with the error's code in its low bits."""
    return _QUIET_NAN | ERROR_CODES.get(error, ERROR_CODES[CellError.VALUE])


def error_of(code: int) -> CellError:
    return _ERRORS.get(code, CellError.VALUE)


def to_grid(rows: Sequence[Sequence[Any]], origin: Mapping[str, Any], date1904: bool) -> Grid:
    """An argument, with what the extension found out about its cells."""
    if origin["empty"]:
        rows = [[None]]
    if logicals := origin["logicals"]:
        rows = [[_logical(cell) if at in logicals else cell for at, cell in enumerate(row)] for row in rows]
    dates = frozenset(origin["dates"])
    if origin["corner"]:
        area = Area.at(*origin["corner"]).part(0, 0, len(rows), len(rows[0]))
        return Grid(rows, area, dates, date1904)
    # Only the result of another formula can hold errors: for a range that does, Calc makes no call.
    cells = list(chain.from_iterable(rows))
    if any(map(operator.ne, cells, cells)):
        rows = [list(map(_maybe_error, row)) for row in rows]
    return Grid(rows, None, dates, date1904)


def settle_doubtful_zero(parameter: Parameter, origin: Mapping[str, Any]) -> Mapping[str, Any]:
    """Where a 0 may stand for an empty cell: go on if only one reading makes sense, or both mean the same."""
    if not origin["or_empty"] or parameter.default == 0:
        return origin
    try:
        if parameter.kind != "range":
            parameter.read(0.0, parameter.name)
    except InputError:
        return {**origin, "empty": True}
    advice = ", or give one formula the whole range" if parameter.kind == "range" else ""
    raise InputError(
        f"{Area.at(*origin['or_empty'])} is empty, which Calc cannot tell from a 0 in another formula like "
        f"this one. Fill it in{advice}."
    )


def _logical(cell: Any) -> Any:
    return bool(cell) if cell in (0, 1) else cell


def _maybe_error(cell: Any) -> Any:
    if isinstance(cell, float) and math.isnan(cell):
        return error_of(struct.unpack("<Q", struct.pack("<d", cell))[0] & 0xFFFF)
    return cell


def to_calc(rows: Sequence[Sequence[Any]]) -> tuple[tuple[Any, ...], ...]:
    """Numbers and text. Calc would show a missing value as 0, so an empty cell is empty text."""
    if set(map(type, chain.from_iterable(rows))) <= {float, str}:
        return tuple(map(tuple, rows))
    return tuple(tuple(map(_calc_value, row)) for row in rows)


def _calc_value(cell: Any) -> float | str:
    if isinstance(cell, CellError):
        return struct.unpack("<d", struct.pack("<Q", error_bits(cell)))[0]
    if cell is None:
        return ""
    return str(cell) if isinstance(cell, str) else float(cell)


def portable(edit: Edit) -> SimpleNamespace:
    """The edit's fields, and its kind as `edit`."""
    if isinstance(edit, SetFormula):
        # The extension would do this afterwards, and so have the call worked out twice.
        has_text = edit.kind == "spill" and str in set(map(type, chain.from_iterable(edit.values or ())))
        edit = replace(edit, formula=with_pooling(edit.formula) if has_text else edit.formula, values=None)
    if isinstance(edit, Wipe):
        return SimpleNamespace(edit="Wipe", area=plain(edit.area), chart_name=CHART_NAME)
    if isinstance(edit, AddChart):
        return _portable_chart(edit)
    if not isinstance(edit, SetValues):
        return SimpleNamespace(edit=type(edit).__name__, **vars(plain(edit)))
    cells = [(at, column, cell) for at, row in enumerate(edit.rows) for column, cell in enumerate(row)]
    return SimpleNamespace(
        edit="SetValues",
        area=plain(edit.area),
        rows=to_calc([[None if isinstance(cell, CellError) else cell for cell in row] for row in edit.rows]),
        errors=[
            (at, column, str(cell if cell in ERROR_CODES else CellError.VALUE))
            for at, column, cell in cells
            if isinstance(cell, CellError)
        ],
        logicals=[(at, column) for at, column, cell in cells if isinstance(cell, bool)],
    )


def _portable_chart(edit: AddChart) -> SimpleNamespace:
    """The extension cannot import the chart style, so that travels with each chart."""
    chart = SimpleNamespace(edit="AddChart", name=CHART_NAME, style=plain(STYLE), **vars(plain(edit)))
    chart.x.calendar_step = plain(edit.x.calendar_step)
    for sent, series in zip(chart.series, edit.series, strict=True):
        sent.is_area, sent.is_keyed = series.is_area, series.is_keyed
        sent.points = LINE_POINTS.get(series.draw, 0)
    return chart


def plain(value: Any) -> Any:
    """A dataclass as a namespace, all the way down."""
    if is_dataclass(value):
        return SimpleNamespace(**{field.name: plain(getattr(value, field.name)) for field in fields(value)})
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    # Tools compute sizes and limits with numpy, which LibreOffice's Python does not have.
    return value.item() if hasattr(value, "item") else value
