"""The one way in for every host: a name and cell values in, rows out."""

import logging
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.results import finish
from datasmart_xl.cells.values import CellError, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import CellFunction
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.functions.core.ranges import as_grid, is_range, plain_cell
from datasmart_xl.functions.core.registry import all_functions

# Old Excel refuses a whole array result that holds a longer string.
_LONGEST_REASON = 255


def dispatch(name: str, *arguments: Any, **named: Any) -> Rows:
    """Call a function, and give any failure as an error cell. An argument of `None` is left out."""
    try:
        return evaluate(name, *arguments, **named)
    except Exception as failure:
        reason = describe(failure)
    function = all_functions().get(name.upper())
    if function and _fills_one_cell(function, arguments, named):
        return [[CellError.VALUE]]
    if len(reason) > _LONGEST_REASON:
        reason = reason[: _LONGEST_REASON - 1] + "…"
    return [[CellError.VALUE if function else CellError.NAME, reason]]


def evaluate(name: str, *arguments: Any, **named: Any) -> Rows:
    """Call a function. Bad input raises `InputError` with the whole reason."""
    function = all_functions().get(name.upper())
    if function is None:
        raise InputError(f"DataSmart has no function {name}.")
    given = _by_name(function, arguments, named)
    values = {
        parameter.name: read_argument(parameter, given.get(parameter.name))
        for parameter in function.parameters
    }
    with np.errstate(all="ignore"):
        return finish(function.body(**values))


def describe(failure: BaseException) -> str:
    """The message that the user gets for a failure."""
    if isinstance(failure, InputError):
        return str(failure)
    if isinstance(failure, MemoryError):
        return "There is not enough memory for this. Select less data, or close other programs."
    logging.getLogger(__name__).debug("Unexpected failure", exc_info=failure)
    return f"DataSmart failed unexpectedly ({type(failure).__name__}: {failure})."


def _by_name(function: CellFunction, arguments: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    names = [parameter.name for parameter in function.parameters]
    if len(arguments) > len(names) or not set(named) <= set(names[len(arguments) :]):
        raise InputError(f"These arguments do not fit {function.signature}.")
    return dict(zip(names, arguments, strict=False)) | named


def read_argument(parameter: Parameter, value: Any) -> Any:
    called = parameter.name
    if value is not None and (parameter.kind == "range" or is_range(value)):
        grid = as_grid(value, parameter.name)
        several = grid.height * grid.width > 1
        value = grid.rows[0][0] if grid.height else None
        if parameter.kind == "range" and (several or parameter.required or not is_blank(value)):
            return grid
        if several:
            raise InputError(f"{parameter.name} takes one value, but it was given a range ({grid.label}).")
        if grid.area:
            called += f" in {grid.where(0, 0)}"
    if not is_blank(value):
        return parameter.read(plain_cell(value), called)
    if parameter.required:
        raise InputError(f"{called} is missing. {parameter.help}")
    return parameter.default


def _fills_one_cell(function: CellFunction, arguments: tuple[Any, ...], named: dict[str, Any]) -> bool:
    if not function.per_row:
        return function.one_value
    given = dict(zip((parameter.name for parameter in function.parameters), arguments, strict=False)) | named
    return as_grid(given.get(function.per_row)).height == 1
