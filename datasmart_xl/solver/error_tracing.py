"""Tracing an error in the objective or a constraint back to the cell where it starts."""

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.solver.checking import Recalculation
from datasmart_xl.solver.labels import Labels


def explain_error(compiler: Compiler, sheet: Recalculation, labels: Labels, output: Area, role: str) -> str:
    """`role` says what the cell is to the model, as in "the objective"."""
    cell, seen = output, {output}
    while True:
        inputs = _inputs(compiler, sheet, cell)
        broken = next(
            (spot for spot, value in inputs if isinstance(value, CellError) and spot not in seen), None
        )
        if not broken:
            break
        seen.add(cell := broken)
    value = sheet.cells(cell)[0]
    if value == CellError.VALUE and inputs:
        culprit, held = inputs[0]
        fault = f"{labels.cell(culprit)} holds {_described(held)} where {labels.cell(cell)} needs a number"
    elif isinstance(value, str):
        fault = f"{labels.cell(cell)} holds {_described(value)}"
    else:
        fault = f"{labels.cell(cell)} gives an error"
    effect = f"it is {role}" if cell == output else f"{role}, {labels.cell(output)}, depends on it"
    return f"{fault}, and {effect}. Put that right and solve again."


def _described(value: Cell) -> str:
    return f"the error {value}" if isinstance(value, CellError) else f'the text "{str(value)[:40]}"'


def _inputs(compiler: Compiler, sheet: Recalculation, cell: Area) -> list[tuple[Area, Cell]]:
    """The text and errors that a cell's formula reads, those in single cells first."""
    source, page = compiler.source, compiler.pages[cell.sheet]
    array = page.sheet.array_at(cell.top, cell.left)
    row, column = (array.row, array.column) if array else (cell.top, cell.left)
    if (row, column) not in page.sheet.formulas:
        return []
    found: list[tuple[Area, Cell]] = []
    rectangles = compiler.precedents.rectangles(compiler.precedents.copies.at(page, row, column), row, column)
    areas = [source.book.trimmed(Area(*rectangle)) for rectangle in rectangles]
    for area in sorted(areas, key=lambda area: area.size > 1):
        for index, value in enumerate(sheet.cells(area)):
            if isinstance(value, str):
                found.append((area.cell(*divmod(index, area.width)), value))
    return found
