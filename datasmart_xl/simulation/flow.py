"""The cells of a workbook that random numbers reach, and which of them each one reads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.compiler.constants import Constants
from datasmart_xl.compiler.graph import Flags, Integers
from datasmart_xl.compiler.patterns import Pattern
from datasmart_xl.compiler.precedents import Rectangle
from datasmart_xl.engine.syntax.tree import Ref
from datasmart_xl.workbook.snapshot import Snapshot

_LARGEST_WATCHED_RANGE = 1000


class Flow:
    """`cells` are numbered column by column, so what a formula reads is a few runs of numbers.

    `patterns` holds each cell's formula, and `draws` marks the cells that call RAND themselves.
    """

    def __init__(self, book: Snapshot, progress: Progress | None = None) -> None:
        compiler = Compiler(Constants(book), (), _with_formulas(book), random=True, progress=progress)
        self.book = book
        self._read: set[Rectangle] = set()
        self.cells: list[Area] = []
        # For each sheet and each formula's place on it, the number of the first cell from there on.
        numbers: dict[str, list[int]] = {}
        for name, page in compiler.pages.items():
            live = np.frombuffer(page.live, np.uint8)
            numbers[name] = np.cumsum(np.append(len(self.cells), live)).tolist()
            self.cells += [
                Area.at(page.sheet.name, *page.position(place)) for place in np.flatnonzero(live).tolist()
            ]
        self.index = {cell: number for number, cell in enumerate(self.cells)}
        patterns: dict[int, Pattern] = {}
        self._runs: list[list[tuple[int, int]]] = [[] for _ in self.cells]
        for pattern in compiler.precedents.patterns:
            page = pattern.page
            for place in pattern.places:
                self._read |= (read := set(compiler.precedents.rectangles(pattern, *page.position(place))))
                runs = [
                    (numbers[name][first], numbers[name][last])
                    for name, *edges in read
                    if name in numbers
                    for first, last in compiler.pages[name].runs(*edges)
                ]
                runs = _merged(runs)
                for member in (
                    page.places(pattern.area) if pattern.area and pattern.area.size > 1 else [place]
                ):
                    number = numbers[page.sheet.name][member]
                    patterns[number], self._runs[number] = pattern, runs
        self.patterns = [patterns[number] for number in range(len(self.cells))]
        self.draws: Flags = np.array([pattern.is_random for pattern in self.patterns], bool)
        edges = [(reader, *run) for reader, runs in enumerate(self._runs) for run in runs]
        self._reader, self._first, self._last = np.array(edges, np.int64).reshape(-1, 3).T
        self.every: Flags = np.ones(len(self.cells), bool)

    @cached_property
    def is_read(self) -> Flags:
        return self.readers_among(self.every) > 0

    def typed_numbers(self) -> list[Area]:
        """The numbers typed into the model that its uncertain cells read."""
        found = set()
        for area in (Area(*rectangle) for rectangle in self._read):
            sheet = self.book.sheet(area.sheet)
            for row, column in sheet.filled(area) if area.size <= _LARGEST_WATCHED_RANGE else ():
                is_typed = (row, column) not in sheet.formulas and Area.at(
                    sheet.name, row, column
                ) not in self.index
                if is_typed and isinstance(sheet.value(row, column), float):
                    found.add((sheet.name, column, row))
        return list(joined_areas(Area.at(name, row, column) for name, column, row in sorted(found)))

    def is_link(self, cell: int) -> bool:
        """Whether the cell only repeats another."""
        return isinstance(self.patterns[cell].syntax, Ref) and len(self.precedents(cell)) == 1

    def precedents(self, cell: int) -> list[int]:
        return [other for run in self._runs[cell] for other in range(*run)]

    def precedents_among(self, marked: Flags) -> Integers:
        """For each cell, how many of the marked cells it reads."""
        before = np.append(0, np.cumsum(marked))
        return np.bincount(self._reader, before[self._last] - before[self._first], len(marked)).astype(
            np.int64
        )

    def readers_among(self, marked: Flags) -> Integers:
        """For each cell, how many of the marked cells read it."""
        starts, ends = (
            np.bincount(edge[marked[self._reader]], minlength=len(marked) + 1)
            for edge in (self._first, self._last)
        )
        return np.cumsum(starts - ends)[:-1]

    def upstream(self, cell: int) -> Flags:
        """A cell and all that it reads, however indirectly."""
        seen, waiting = bytearray(len(self.cells)), [cell]
        seen[cell] = 1
        while waiting:
            for first, last in self._runs[waiting.pop()]:
                while (first := seen.find(0, first, last)) >= 0:
                    seen[first] = 1
                    waiting.append(first)
        return np.frombuffer(seen, bool)


def dependents(book: Snapshot, numbers: Sequence[Area]) -> set[Area]:
    """The formula cells that these typed numbers lead to, however indirectly."""
    return set(Compiler(Constants(book), numbers, _with_formulas(book)).live_cells())


def _with_formulas(book: Snapshot) -> list[Area]:
    return [book.sheet(name).used for name in book.sheet_names if book.may_have_formulas(name)]


def _merged(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(runs):
        if merged and first <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        elif first < last:
            merged.append((first, last))
    return merged


def joined_areas(cells: Iterable[Area]) -> Iterator[Area]:
    """The same cells in the same order, with each run down a column or along a row as one area."""
    run = None
    for cell in cells:
        if run and run.width == 1 and cell == run.cell(run.height, 0):
            run = run.part(0, 0, run.height + 1, 1)
        elif run and run.height == 1 and cell == run.cell(0, run.width):
            run = run.part(0, 0, 1, run.width + 1)
        else:
            yield from [run] if run else []
            run = cell
    yield from [run] if run else []
