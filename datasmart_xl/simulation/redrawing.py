"""Recalculating a sheet that RAND drives with draws of our own, so that a seed decides them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.compiler.constants import Constants, as_numbers
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.sheet import Formula


class Redrawn:
    """Each RAND is made to read a spare sheet. `drawers` holds the cell that each draw is for."""

    def __init__(self, compiler: Compiler) -> None:
        self._book = book = Draft(compiler.source.book)
        self._spares: defaultdict[tuple[str, int], str] = defaultdict(self._new_sheet)
        self._draws: list[tuple[str, int, int]] = []
        self.drawers: list[Area] = []
        for pattern in filter(lambda pattern: pattern.is_random, compiler.precedents.patterns):
            sheet = book.sheet(pattern.page.sheet.name)
            for row, column in map(pattern.page.position, pattern.places):
                cell, old = Area.at(sheet.name, row, column), sheet.formulas[row, column]
                text = _without_random(old.at(row, column), self._spare_cells(cell))
                if text == old.at(row, column) or pattern.extent != (1, 1):
                    raise InputError(
                        f"{cell} draws random numbers through an array or a name, "
                        "in a model that needs recalculating. Give each RAND() a cell of its own."
                    )
                book.set_formula(sheet, row, column, Formula(text, row, column, old.kind, old.area))
        self._calculator = Constants(book).calculator

    def trial(self, draws: Floats, areas: Sequence[Area]) -> Floats:
        for cell, draw in zip(self._draws, draws.tolist(), strict=True):
            self._calculator.set(*cell, draw)
        return as_numbers([cell for area in areas for row in self._calculator.rows(area) for cell in row])

    def _new_sheet(self) -> str:
        name = next(name for number in count() if not self._book.has_sheet(name := f"Draws_{number}"))
        self._book.add_sheet(name)
        return name

    def _spare_cells(self, cell: Area) -> Iterator[str]:
        """They lie at the formula's own address, so that its copies stay copies."""
        for draw in count():
            spare = self._spares[cell.sheet, draw]
            self._draws.append((spare, cell.top, cell.left))
            self.drawers.append(cell)
            yield f"{spare}!{cell.local()}"


def _without_random(formula: str, draws: Iterator[str]) -> str:
    # For each open bracket: the function that it belongs to, and the text of its arguments so far.
    stack: list[tuple[str, list[str]]] = [("", [""])]
    for token in tokens(formula):
        if token.kind == "function" or (token.kind == "symbol" and token.body in "({"):
            stack.append((str(token), [""]))
        elif token.kind == "symbol" and token.body == ",":
            stack[-1][1].append("")
        elif token.kind == "symbol" and token.body in ")}" and len(stack) > 1:
            opening, parts = stack.pop()
            text = opening + ",".join(parts) + token.body
            if opening.upper() == "RAND(":
                text = next(draws)
            elif opening.upper() == "RANDBETWEEN(":
                low = f"(-INT(-({parts[0]})))"
                text = f"({low}+INT({next(draws)}*(INT({parts[-1]})-{low}+1)))"
            stack[-1][1][-1] += text
        else:
            stack[-1][1][-1] += str(token)
    return ",".join(stack[0][1])
