"""Formulas grouped into copies of each other, so that each is parsed and compiled once."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.cells import Cells, Page
from datasmart_xl.compiler.frame import Draw, Frame, spill_of
from datasmart_xl.compiler.graph import Integers
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Node,
    Ref,
    is_random,
    parts_of,
    read_by,
    walk,
)
from datasmart_xl.engine.syntax.what_if import text_to_parse
from datasmart_xl.workbook.formula_text import pattern
from datasmart_xl.workbook.sheet import Formula, Position
from datasmart_xl.workbook.snapshot import Snapshot

_RANGE_MAKERS = ("OFFSET", "INDIRECT", ":")


class RangeMaker:
    """A call that makes a range. `as_saved` holds that range for each copy, while no input moves it."""

    def __init__(self, call: Call) -> None:
        *parts, _ = walk(call, read_by)
        self.call, self.uses = call, 0
        self.ranges = [part for part in parts if isinstance(part, Ref)]
        self.is_plain = not any(map(_range_maker, parts)) and not is_random(call)
        self.as_saved: dict[Position, Area | None] = {}


@dataclass(eq=False)
class Pattern:
    """A formula and its copies. `places` lists those that an input reaches."""

    page: Page
    syntax: Node
    area: Area | None = None
    places: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        parts = list(walk(self.syntax, read_by))
        self.ranges = [part for part in parts if isinstance(part, Ref)]
        self.range_makers = [RangeMaker(call) for call in map(_range_maker, parts) if call]
        self.is_random = is_random(self.syntax)
        uses = Counter(inner for part in parts for inner in parts_of(part) if parts_of(inner))
        # A name that holds RAND() draws again wherever it is used.
        self.reused = {
            part
            for part, count in uses.items()
            if isinstance(part, Beforehand) or (count > 1 and not (self.is_random and is_random(part)))
        }

    @property
    def is_array(self) -> bool:
        return self.area is not None

    @property
    def extent(self) -> tuple[int, int]:
        return (self.area.height, self.area.width) if self.area else (1, 1)

    def frame(self, cells: Cells, rows: Integers, columns: Integers, draw: Draw) -> Frame:
        sheet = self.page.sheet.name
        return Frame(cells, sheet, rows, columns, draw, self.is_array, self.extent, self.reused)


class Patterns:
    def __init__(self, book: Snapshot) -> None:
        self._book = book
        self._by_formula: dict[Formula, Pattern] = {}
        self._by_key: dict[Hashable, Pattern] = {}
        self._first: dict[Pattern, Formula] = {}
        self._latest: dict[tuple[int, int], Pattern] = {}

    def at(self, page: Page, row: int, column: int) -> Pattern:
        formula = page.sheet.formulas[row, column]
        if formula not in self._by_formula:
            self._by_formula[formula] = self._like_above(page, formula) or self._looked_up(page, formula)
            self._latest[page.index, column] = self._by_formula[formula]
        return self._by_formula[formula]

    def _like_above(self, page: Page, formula: Formula) -> Pattern | None:
        """Spelling out a likely pattern at this cell is quicker than taking the formula apart."""
        likely = self._latest.get((page.index, formula.column))
        if likely and formula.kind == "fill" and not likely.is_array:
            return likely if self._first[likely].at(formula.row, formula.column) == formula.text else None
        return None

    def _looked_up(self, page: Page, formula: Formula) -> Pattern:
        extent = formula.area if formula.area and formula.area.size > 1 else formula.kind
        text = text_to_parse(formula)
        key = (page.index, extent, pattern(text, formula.row, formula.column))
        if key not in self._by_key:
            syntax = parse(self._book, text, page.sheet.name, formula.row, formula.column)
            self._by_key[key] = Pattern(page, syntax, formula.area)
            self._first[self._by_key[key]] = formula
        return self._by_key[key]


def _range_maker(node: Node) -> Call | None:
    match node:
        case Ref(spilled=True):
            return spill_of(node)
        case Call("SUMIF" | "AVERAGEIF", (tested, _, added)) if not _are_alike(tested, added):
            # The range to add takes the shape of the range to test, whatever was typed.
            return Call("RESIZED", (added, tested))
        case Call(name) if name in _RANGE_MAKERS:
            return node
    return None


def _are_alike(*ranges: Node) -> bool:
    areas = [each.reference.area("") for each in ranges if isinstance(each, Ref) and not each.spilled]
    return len(areas) == len(ranges) and len({(area.height, area.width) for area in areas}) == 1
