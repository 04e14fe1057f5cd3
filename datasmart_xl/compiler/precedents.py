"""Finding the formulas that lie between the inputs and the outputs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import Cells, CopiedRange, Page, Pages
from datasmart_xl.compiler.graph import Integers, Op
from datasmart_xl.compiler.moving_ranges import Moving
from datasmart_xl.compiler.patterns import Pattern, Patterns, RangeMaker
from datasmart_xl.compiler.terms import Terms, Texts, Uneven, Unsupported
from datasmart_xl.engine.affected_sheets import AffectedSheets
from datasmart_xl.engine.syntax.tree import RANDOM, Call, Ref

# From this many copies on, their ranges are worked out together.
_MANY = 16
_NEW, _OPEN, _DONE = 0, 1, 2

Rectangle = tuple[str, int, int, int, int]


class Precedents:
    """A walk back from the outputs. `patterns` ends up with the live formulas, roughly in order of need.

    A cell that reads one still being walked is taken as live; whether that is a true circle is settled
    node by node, later.
    """

    def __init__(self, pages: Pages, random: bool, progress: Progress) -> None:
        self.pages, self.random, self.progress = pages, random, progress
        self.patterns: list[Pattern] = []
        self.frozen_draws: list[Area] = []
        self.copies = Patterns(pages.source.book)
        self._settled: dict[Rectangle, bool] = {}
        self._walked = 0
        self._affected = AffectedSheets(
            pages.source.book, {area.sheet for area in pages.inputs}, [f"{name}(" for name in RANDOM]
        )
        self._scratch = Cells(pages, Builder(Texts()))
        for area in pages.inputs:
            page = pages[area.sheet]
            np.frombuffer(page.state, np.uint8)[page.places(area)] = _DONE
            np.frombuffer(page.live, np.uint8)[page.places(area)] = 1

    def add_area(self, area: Area) -> None:
        self._walk(self._scan([_rectangle(area)], [False]))

    def add_formula(self, pattern: Pattern) -> None:
        """A formula that is in no cell, read as if it were in A1."""
        self._walk(self._scan(self.rectangles(pattern, 1, 1), [False]))

    def rectangles(self, pattern: Pattern, row: int, column: int) -> Iterator[Rectangle]:
        """What one copy reads. Ranges made by functions come last, once their arguments are known."""
        for part in pattern.ranges:
            yield _read(part, row, column)
        for maker in pattern.range_makers:
            if area := self._made(pattern, maker, row, column):
                yield _rectangle(area)

    def _made(self, pattern: Pattern, maker: RangeMaker, row: int, column: int) -> Area | None:
        """All that a function such as OFFSET might read."""
        maker.uses += 1
        if maker.uses == _MANY and maker.is_plain:
            copies = [
                spot for spot in pattern.page.sheet.formulas if self.copies.at(pattern.page, *spot) is pattern
            ]
            saved = Cells(Pages(self.pages.source, ()), Builder(Texts()))
            with suppress(Unsupported, Uneven):
                areas = _regions(saved, pattern, maker.call, *np.array(copies).T)
                maker.as_saved = dict(zip(copies, cycle(areas), strict=False))
        if maker.as_saved and not any(
            self._settled.get(_read(part, row, column), True) for part in maker.ranges
        ):
            return maker.as_saved[row, column]
        with suppress(Unsupported, Uneven):
            return _regions(self._scratch, pattern, maker.call, np.array([row]), np.array([column]))[0]
        return pattern.page.sheet.used

    def _walk(self, first: Iterator[tuple[Page, int]]) -> None:
        stack = [first]
        while stack:
            needed = next(stack[-1], None)
            if needed is None:
                stack.pop()
            else:
                stack.append(self._visit(*needed))

    def _scan(self, rectangles: Iterable[Rectangle], live: list[bool]) -> Iterator[tuple[Page, int]]:
        """Asks for each cell not walked yet, and sets `live[0]` if an input reaches any of the cells."""
        for rectangle in rectangles:
            reached = self._settled.get(rectangle)
            if reached is None and not self._affected.includes(rectangle[0]):
                reached = self._settled[rectangle] = False
            elif reached is None:
                page, reached, circular = self.pages[rectangle[0]], False, False
                for first, last in page.runs(*rectangle[1:]):
                    place = first
                    while (place := page.state.find(_NEW, place, last)) >= 0:
                        yield page, place
                    reached = reached or page.live.find(1, first, last) >= 0
                    circular = circular or page.state.find(_OPEN, first, last) >= 0
                reached |= circular
                if not circular:
                    self._settled[rectangle] = reached
            live[0] |= reached

    def _visit(self, page: Page, place: int) -> Iterator[tuple[Page, int]]:
        self._walked += 1
        if self._walked % 4096 == 0:
            self.progress.step(f"Reading formulas: {self._walked:,}")
        row, column = page.anchors.get(page.key_list[place]) or page.position(place)
        pattern = self.copies.at(page, row, column)
        members = page.places(pattern.area).tolist() if pattern.extent != (1, 1) and pattern.area else [place]
        for member in members:
            page.state[member] = _OPEN
        live = [self.random and pattern.is_random]
        yield from self._scan(self.rectangles(pattern, row, column), live)
        for member in members:
            page.state[member], page.live[member] = _DONE, live[0]
        if live[0]:
            if not pattern.places:
                self.patterns.append(pattern)
            pattern.places.append(members[0])
        elif pattern.is_random:
            self.frozen_draws += [Area.at(page.sheet.name, *page.position(member)) for member in members]


def _rectangle(area: Area) -> Rectangle:
    return area.sheet, area.top, area.left, area.bottom, area.right


def _read(part: Ref, row: int, column: int) -> Rectangle:
    return part.sheet, *part.reference.bounds(row - part.row, column - part.column)


def _regions(
    cells: Cells, pattern: Pattern, call: Call, rows: Integers, columns: Integers
) -> Sequence[Area | None]:
    def draw(shape: tuple[int, ...]) -> Terms:
        return Terms.of_nodes(cells.build.emit(Op.INPUT, np.ones(shape, bool)))

    made = pattern.frame(cells, rows, columns, draw).evaluate(call)
    made = made.region if isinstance(made, Moving) else made
    return made.areas() if isinstance(made, CopiedRange) else [None]
