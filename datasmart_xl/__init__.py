"""DataSmart XL: data science as spreadsheet functions and buttons."""

from typing import Any

from datasmart_xl.cells.values import CellError, Grid, Rows

__all__ = ["CellError", "Grid", "call"]


def call(name: str, *arguments: Any, **named: Any) -> Rows:
    """Run a cell function. Ranges are lists of rows, with `None` for an empty cell, and so is the result.

    A range may also be a numpy array, or a pandas frame or series, whose column names become the header.
    Bad input gives `CellError.VALUE` in the first cell, and the reason beside it if the result is a table.
    """
    from datasmart_xl.functions.core.dispatch import dispatch

    return dispatch(name, *arguments, **named)
