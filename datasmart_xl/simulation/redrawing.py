"""Recalculating a workbook with draws of our own in place of RAND's, so that a seed decides them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.compiler.constants import Constants, Output, as_numbers
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import is_random
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.sheet import Formula


class Redrawn:
    """Each RAND is made to read a spare sheet. `drawers` holds the cell that each draw is for."""

    def __init__(self, compiler: Compiler) -> None:
        self._source = compiler.source
        self._book = book = Draft(compiler.source.book)
        self._spares: defaultdict[object, str] = defaultdict(self._new_sheet)
        self._draws: list[tuple[str, int, int]] = []
        self._used: defaultdict[Area, int] = defaultdict(int)
        self.drawers: list[Area] = []
        for pattern in filter(lambda pattern: pattern.is_random, compiler.precedents.patterns):
            sheet = book.sheet(pattern.page.sheet.name)
            for row, column in map(pattern.page.position, pattern.places):
                cell, old = Area.at(sheet.name, row, column), sheet.formulas[row, column]
                text = self._without_random(old.at(row, column), cell, pattern.extent)
                if is_random(parse(book, text, sheet.name, row, column)):
                    raise InputError(
                        f"{cell} draws random numbers in a way that a seed cannot repeat, in a model that "
                        "needs recalculating. Give each RAND() a cell of its own."
                    )
                book.set_formula(sheet, row, column, Formula(text, row, column, old.kind, old.area))
        self.calculator = Constants(book, compiler.source.overrides).calculator

    def trial(self, draws: Floats, outputs: Sequence[Output]) -> Floats:
        """The outputs' values, row by row, with a draw for each of `drawers`."""
        for cell, draw in zip(self._draws, draws.tolist(), strict=True):
            self.calculator.set(*cell, draw)
        grids = (
            self.calculator.rows(output)
            if isinstance(output, Area)
            else self.calculator.evaluate(output.text, output.sheet)
            for output in outputs
        )
        return as_numbers([cell for grid in grids for row in grid for cell in row])

    def _new_sheet(self) -> str:
        name = next(name for number in count() if not self._book.has_sheet(name := f"Draws_{number}"))
        self._book.add_sheet(name)
        return name

    def _spare(self, cell: Area, height: int, width: int) -> str:
        """A single draw lies at the formula's own address, so that the formula's copies stay copies."""
        self._used[cell] += 1
        sheet = self._spares[cell.sheet if height * width == 1 else cell, self._used[cell]]
        self._draws += [
            (sheet, cell.top + down, cell.left + on) for down in range(height) for on in range(width)
        ]
        self.drawers += [cell] * (height * width)
        return f"{sheet}!{cell.part(0, 0, height, width).local()}"

    def _without_random(self, formula: str, cell: Area, extent: tuple[int, int]) -> str:
        # For each open bracket: the function that it belongs to, and the text of its arguments so far.
        stack: list[tuple[str, list[str]]] = [("", [""])]
        for token in tokens(formula):
            name = self._book.name(token.body, token.sheet or cell.sheet) if token.kind == "name" else None
            if token.kind == "function" or (token.kind == "symbol" and token.body in "({"):
                stack.append((str(token), [""]))
            elif token.kind == "symbol" and token.body == ",":
                stack[-1][1].append("")
            elif token.kind == "symbol" and token.body in ")}" and len(stack) > 1:
                opening, parts = stack.pop()
                drawn = self._drawn(opening.upper().removeprefix("_XLFN."), parts, cell, extent)
                stack[-1][1][-1] += drawn or opening + ",".join(parts) + token.body
            elif name and is_random(parse(self._book, name.formula, cell.sheet)):
                stack[-1][1][-1] += f"({self._without_random(name.formula[1:], cell, extent)})"
            else:
                stack[-1][1][-1] += str(token)
        return ",".join(stack[0][1])

    def _drawn(self, opening: str, parts: list[str], cell: Area, extent: tuple[int, int]) -> str | None:
        """What stands in for a call of a random function, or `None` for any other call."""
        if opening == "RAND(":
            return self._spare(cell, *extent)
        if opening == "RANDBETWEEN(":
            return _whole_between(parts[0], parts[-1], self._spare(cell, *extent))
        if opening != "RANDARRAY(":
            return None
        given = [part.strip() for part in parts] + [""] * 5
        rows, columns, low, high, whole = (a or b for a, b in zip(given, "11010", strict=False))
        sizes = [self._source.calculator.evaluate(f"={size}", cell.sheet)[0][0] for size in (rows, columns)]
        if not all(isinstance(size, float) and size >= 1 for size in sizes):
            return None
        spare = self._spare(cell, *as_numbers(sizes).astype(int).tolist())
        return f"IF({whole},{_whole_between(low, high, spare)},({low})+{spare}*(({high})-({low})))"


def _whole_between(low: str, high: str, share: str) -> str:
    least = f"(-INT(-({low})))"
    return f"({least}+INT({share}*(INT({high})-{least}+1)))"
