"""Edits as JSON, for Restore's records."""

from dataclasses import astuple, fields, is_dataclass
from typing import Any, get_args

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.workbook.edits import Axis, Clear, Edit, Series, SetFormula, SetValues

_KINDS = {kind.__name__: kind for kind in (*get_args(Edit), Area, Axis, Series)}


def encoded(edit: Edit) -> dict[str, Any]:
    """Edits of cells are told apart by their keys, and any other names its type."""
    if not isinstance(edit, SetValues | SetFormula | Clear):
        return _plain(edit)
    stored: dict[str, Any] = {"area": astuple(edit.area)}
    if isinstance(edit, SetValues):
        # An error goes in a list, to tell it from text that spells one.
        stored["rows"] = [
            [[cell] if isinstance(cell, CellError) else cell for cell in row] for row in edit.rows
        ]
    elif isinstance(edit, SetFormula):
        stored |= {"formula": edit.formula, "kind": edit.kind}
    return stored


def decoded(stored: dict[str, Any]) -> Edit:
    if "type" in stored:
        return _typed(stored)
    area = Area(*stored["area"])
    if "rows" in stored:
        rows = [
            [CellError(cell[0]) if isinstance(cell, list) else cell for cell in row] for row in stored["rows"]
        ]
        return SetValues(area, rows)
    return SetFormula(area, stored["formula"], stored["kind"]) if "formula" in stored else Clear(area)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        own = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return {"type": type(value).__name__, **own}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return _KINDS[value["type"]](**{name: _typed(each) for name, each in value.items() if name != "type"})
    return list(map(_typed, value)) if isinstance(value, list) else value
