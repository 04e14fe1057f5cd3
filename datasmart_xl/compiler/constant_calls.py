"""Parts of a formula that no input reaches, which may use any function that the embedded engine has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import Cells, CopiedRange
from datasmart_xl.compiler.terms import Terms, Uneven, Unsupported, aligned
from datasmart_xl.workbook.formula_text import quoted


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell or "")


def joined_text(build: Builder, *parts: Terms) -> Terms:
    if not all(part.is_constant for part in parts):
        raise Unsupported("text joined from changing values")
    terms = aligned(*parts)
    joined = [
        CellError.NA if any(isinstance(cell, CellError) for cell in cells) else "".join(map(as_text, cells))
        for cells in zip(*map(build.texts.cells, terms), strict=True)
    ]
    return build.texts.terms(joined).map(lambda part: part.reshape(terms[0].shape))


def constant_call(cells: Cells, sheet: str, name: str, arguments: Sequence[Any]) -> Terms:
    """A function that the compiler lacks, worked out by the engine for each copy of the formula."""
    spelled = [_spelled(cells, name, argument) for argument in arguments]
    copies = max(map(len, spelled), default=1)
    formulas = [f"={name}({','.join(part[copy % len(part)] for part in spelled)})" for copy in range(copies)]
    results = {formula: cells.source.calculator.evaluate(formula, sheet) for formula in set(formulas)}
    grids = [results[formula] for formula in formulas]
    shapes = np.array([(len(grid), len(grid[0])) for grid in grids])
    if (shapes != shapes[0]).any():
        raise Uneven(np.arange(copies))
    flat = cells.build.texts.terms([cell for grid in grids for row in grid for cell in row])
    return flat.map(lambda part: part.reshape(copies, *shapes[0]))


def _spelled(cells: Cells, name: str, argument: Any) -> list[str]:
    if argument is None:
        return [""]
    if isinstance(argument, CopiedRange) and cells.read(argument, padded=True).is_constant:
        return [area.reference() for area in argument.areas()]
    if not isinstance(argument, Terms) or not argument.is_constant:
        raise Unsupported(name)
    copies = []
    for copy in range(len(argument.node)):
        rows = [cells.build.texts.cells(argument[copy, row]) for row in range(argument.shape[1])]
        text = ";".join(",".join(map(_literal, row)) for row in rows)
        copies.append(text if argument.shape[1:] == (1, 1) else "{" + text + "}")
    return copies


def _literal(cell: Cell) -> str:
    if isinstance(cell, str) and not isinstance(cell, CellError):
        return quoted(cell)
    return repr(cell) if isinstance(cell, float) else as_text(cell) or "0"
