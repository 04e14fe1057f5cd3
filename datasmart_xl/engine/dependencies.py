"""Which formulas feed which. It grows backwards from the cells asked for, so other sheets are never read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.ironcalc.mirror import Key
from datasmart_xl.engine.ironcalc.template import Template
from datasmart_xl.engine.program import Program
from datasmart_xl.workbook.sheet import Position, Sheet
from datasmart_xl.workbook.snapshot import Snapshot

_SMALLEST_BLOCK = 16
# An array or a block of constants with more cells than this is kept as a rectangle, not cell by cell.
LARGE = 1_000


@dataclass(slots=True, eq=False)
class Vertex:
    """A formula, a changed constant (which has no program) or a group of cells (which has no key either).

    A `circular` formula closes a circle. Where the workbook iterates, `circle` lists all its formulas.
    """

    key: Key | None = None
    program: Program | None = None
    inputs: "list[Vertex] | None" = None
    visited: bool = False
    ordered: bool = False
    circular: bool = False
    circle: "Circle | None" = None
    stamp: float = 0
    ready: int = 0
    cause: Key | None = None


@dataclass(frozen=True, eq=False)
class Circle:
    """Formulas that all depend on each other. Without the `closing` ones, the rest have an order."""

    formulas: list[Vertex]
    closing: set[Vertex]

    @cached_property
    def programs(self) -> dict[Key, Program]:
        return {vertex.key: vertex.program for vertex in self.formulas if vertex.key and vertex.program}

    def templates(self, closing: bool) -> dict[Key, Template]:
        """The closing formulas, or the others, as far as IronCalc can take them whole."""
        return {
            vertex.key: vertex.program.template
            for vertex in self.formulas
            if vertex.key
            and vertex.program
            and vertex.program.template
            and (vertex in self.closing) == closing
        }


class _SheetIndex:
    """Finds the vertices in a range. Cells that hold unchanged constants have none."""

    def __init__(
        self,
        sheet: Sheet,
        changed: Iterable[Position],
        blocks: Mapping[Position, Area],
        program: Callable[[Key], Program],
    ) -> None:
        self.sheet, self._program = sheet, program
        self.owners: dict[Position, Position] = {
            position: position for position in (*changed, *sheet.formulas)
        }
        self._rectangles = dict(blocks)
        for anchor, array in sheet.arrays.items():
            if array.area and array.area.size > LARGE:
                self._rectangles[anchor] = array.area
            elif array.area and array.area.size > 1:
                columns = range(array.area.left, array.area.right + 1)
                rows = range(array.area.top, array.area.bottom + 1)
                self.owners.update({(row, column): anchor for row in rows for column in columns})
        self.bottom = self.right = 0
        self._cells: dict[Position, Vertex] = {}
        self._ranges: dict[tuple[int, int, int, int], Vertex | None] = {}
        self._blocks: dict[tuple[int, int, int], Vertex] = {}

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for row, column in self.owners:
            rows[column].append(row)
        return {column: sorted(rows[column]) for column in sorted(rows)}

    @cached_property
    def _columns(self) -> list[int]:
        return list(self._rows)

    def cell(self, position: Position) -> Vertex:
        position = self.owners[position]
        if position not in self._cells:
            key = (self.sheet.name, *position)
            self._cells[position] = Vertex(
                key, self._program(key) if position in self.sheet.formulas else None
            )
        return self._cells[position]

    def range(self, bounds: tuple[int, int, int, int]) -> Vertex | None:
        top, left, bottom, right = bounds
        if bottom > self.bottom:
            self.bottom = bottom
        if right > self.right:
            self.right = right
        parts = [
            self.cell(owner)
            for owner, area in self._rectangles.items()
            if area.left <= right and left <= area.right and area.top <= bottom and top <= area.bottom
        ]
        if top == bottom and left == right and not parts:
            return self.cell((top, left)) if (top, left) in self.owners else None
        if bounds not in self._ranges:
            for column in self._columns[
                bisect_left(self._columns, left) : bisect_right(self._columns, right)
            ]:
                start, stop = bisect_left(self._rows[column], top), bisect_right(self._rows[column], bottom)
                # Ranges share aligned blocks, or a column of running totals would need n² links.
                while start < stop:
                    size = min(start & -start or stop, 1 << (stop - start).bit_length() - 1)
                    parts.append(self._block(column, start, size))
                    start += size
            self._ranges[bounds] = Vertex(inputs=parts) if parts else None
        return self._ranges[bounds]

    def _is_one_array(self, column: int, first: int, last: int) -> bool:
        return self.owners[first, column] == self.owners[last, column]

    def _block(self, column: int, start: int, size: int) -> Vertex:
        if size == 1:
            return self.cell((self._rows[column][start], column))
        if (column, start, size) not in self._blocks:
            rows = self._rows[column]
            if size > _SMALLEST_BLOCK and not self._is_one_array(column, rows[start], rows[start + size - 1]):
                parts = [self._block(column, first, size // 2) for first in (start, start + size // 2)]
            else:
                step = 1 if size <= _SMALLEST_BLOCK else size
                parts = [self.cell((row, column)) for row in rows[start : start + size : step]]
            self._blocks[column, start, size] = Vertex(inputs=parts)
        return self._blocks[column, start, size]


class Dependencies:
    """`order` lists every vertex found so far after its inputs, except where they form a circle.

    `changed` holds the cells that have been set, and `blocks` the large areas that were set as one.
    """

    def __init__(
        self,
        book: Snapshot,
        changed: Mapping[str, Iterable[Position]],
        blocks: Mapping[str, Mapping[Position, Area]],
        program: Callable[[Key], Program],
        spills: Callable[[str], list[Position]],
    ) -> None:
        self._book, self._changed, self._program, self._spills = book, changed, program, spills
        self._blocks = blocks
        self._indexes: dict[str, _SheetIndex] = {}
        self._spills_left: dict[str, list[Position]] = {}
        self._whole_sheets: set[str] = set()
        self._roots: list[Vertex] = []
        self.order: list[Vertex] = []

    def need_range(self, sheet: str, bounds: tuple[int, int, int, int]) -> Vertex | None:
        vertex = self._index(sheet).range(bounds)
        if vertex and not vertex.visited:
            self._roots.append(vertex)
        return vertex

    def need_sheet(self, sheet: str) -> None:
        if sheet not in self._whole_sheets:
            self._whole_sheets.add(sheet)
            index = self._index(sheet)
            self._roots += map(index.cell, reversed(index.sheet.formulas))

    def explore(self) -> bool:
        """Finds all that the needed cells depend on. Tells whether there was anything new."""
        known = len(self.order)
        while self._roots or self._need_spills():
            root = self._roots.pop()
            if not root.visited:
                self._visit(root)
        if self._book.iterates and any(vertex.circular for vertex in self.order[known:]):
            self.order[known:] = _with_circles_joined(self.order[known:])
        return len(self.order) > known

    def _need_spills(self) -> bool:
        """A spill above and to the left of cells that are read may grow into them."""
        for sheet, anchors in self._spills_left.items():
            index = self._indexes[sheet]
            if near := {
                (row, column) for row, column in anchors if row <= index.bottom and column <= index.right
            }:
                self._roots += map(index.cell, sorted(near, reverse=True))
                anchors[:] = [anchor for anchor in anchors if anchor not in near]
        return bool(self._roots)

    def _index(self, sheet: str) -> _SheetIndex:
        if sheet not in self._indexes:
            self._indexes[sheet] = _SheetIndex(
                self._book.sheet(sheet),
                self._changed.get(sheet, ()),
                self._blocks.get(sheet, {}),
                self._program,
            )
            self._spills_left[sheet] = self._spills(sheet)
        return self._indexes[sheet]

    def _visit(self, root: Vertex) -> None:
        path = [(root, iter(self._enter(root)))]
        while path:
            vertex, inputs = path[-1]
            for source in inputs:
                if not source.visited:
                    path.append((source, iter(self._enter(source))))
                    break
                if not source.ordered:
                    formula = next(each for each, _ in reversed(path) if each.program)
                    formula.circular = True
                    source.circular |= not self._book.iterates
            else:
                path.pop()
                vertex.ordered = True
                self.order.append(vertex)

    def _enter(self, vertex: Vertex) -> list[Vertex]:
        vertex.visited = True
        if vertex.inputs is None:
            vertex.inputs = []
            if vertex.program and vertex.key:
                _, row, column = vertex.key
                for ref in vertex.program.reads:
                    if source := self._index(ref.sheet).range(ref.bounds(row, column)):
                        vertex.inputs.append(source)
                for sheet in vertex.program.roams:
                    self.need_sheet(sheet)
        return vertex.inputs


def _with_circles_joined(order: list[Vertex]) -> list[Vertex]:
    """Gives each formula of a circle all of the circle's outside inputs, and none of its inside ones."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    place = {vertex: index for index, vertex in enumerate(order)}
    links = [
        (place[vertex], place[each]) for vertex in order for each in vertex.inputs or () if each in place
    ]
    graph = coo_array(([1] * len(links), tuple(zip(*links, strict=True))), shape=(len(order), len(order)))
    _, labels = connected_components(graph, connection="strong")
    components = defaultdict(list)
    for vertex, label in zip(order, labels.tolist(), strict=True):
        components[label].append(vertex)
    joined = []
    for members in sorted(components.values(), key=lambda members: place[members[-1]]):
        if not any(vertex.circular for vertex in members):
            joined += members
            continue
        inside, formulas = set(members), [vertex for vertex in members if vertex.program]
        circle = Circle(formulas, {vertex for vertex in formulas if vertex.circular})
        outside = Vertex(
            inputs=[each for vertex in members for each in vertex.inputs or () if each not in inside]
        )
        for vertex in members:
            vertex.circular = False
            vertex.inputs, vertex.circle = ([outside], circle) if vertex.program else (formulas, None)
        joined += [outside, *formulas, *(vertex for vertex in members if not vertex.program)]
    return joined
