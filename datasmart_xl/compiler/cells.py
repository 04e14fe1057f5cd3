"""Reading ranges while compiling: constants from the workbook, and terms for the cells that inputs reach."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.coercion import mixed
from datasmart_xl.compiler.constants import Constants
from datasmart_xl.compiler.graph import Flags, Integers, Op
from datasmart_xl.compiler.terms import EMPTY, MIXED, NUMBER, Terms, Uneven, common_shape, where
from datasmart_xl.workbook.sheet import Position

ROW_BITS = 21
_ROW_MASK = (1 << ROW_BITS) - 1
_SHEET_SHIFT = 40
_NOT_COMPILED = -2

# Compiles a range of results for each scenario, which is a value for each of some input cells.
WhatIf: TypeAlias = Callable[[Area, Sequence[Area], Sequence[Sequence[Terms]]], list[Terms]]


def area_keys(area: Area) -> Integers:
    """The key of each cell of an area, row by row. Keys sort column by column."""
    rows, columns = np.arange(area.top, area.bottom + 1), np.arange(area.left, area.right + 1)
    return (columns << ROW_BITS | rows[:, None]).reshape(-1)


def origin_rows(origins: Integers) -> Integers:
    """Unpacks each origin into its sheet's index, its row and its column."""
    keys = origins & ((1 << _SHEET_SHIFT) - 1)
    return np.stack([origins >> _SHEET_SHIFT, keys & _ROW_MASK, keys >> ROW_BITS], axis=1)


@dataclass(frozen=True)
class CopiedRange:
    """A range for each copy of a formula, or one for all of them."""

    sheet: str
    top: Integers
    left: Integers
    bottom: Integers
    right: Integers

    @classmethod
    def spanning(cls, sheet: str, *edges: Integers | int) -> "CopiedRange":
        arrays = np.broadcast_arrays(*(np.atleast_1d(edge) for edge in edges))
        same = len(arrays[0]) == 1 or all((edge == edge[0]).all() for edge in arrays)
        return cls(sheet, *(edge[:1] if same else edge for edge in arrays))

    @classmethod
    def of(cls, area: Area) -> "CopiedRange":
        return cls.spanning(area.sheet, area.top, area.left, area.bottom, area.right)

    @property
    def heights(self) -> Integers:
        return self.bottom - self.top + 1

    @property
    def widths(self) -> Integers:
        return self.right - self.left + 1

    @property
    def shape(self) -> tuple[int, int]:
        sizes = self.heights << ROW_BITS | self.widths
        if (sizes != sizes[0]).any():
            raise Uneven(sizes)
        return int(self.heights[0]), int(self.widths[0])

    def areas(self) -> list[Area]:
        edges = zip(*(edge.tolist() for edge in (self.top, self.left, self.bottom, self.right)), strict=True)
        return [Area(self.sheet, *edge) for edge in edges]

    def hull(self) -> Area:
        edges = (self.top.min(), self.left.min(), self.bottom.max(), self.right.max())
        return Area(self.sheet, *map(int, edges))


class Page:
    """The cells of one sheet that an input might reach: the inputs themselves, and formulas.

    `state` and `live` are bytes so that a run of cells can be searched at the speed of C.
    """

    def __init__(self, source: Constants, name: str, inputs: Sequence[Area]) -> None:
        self.sheet = source.book.sheet(name)
        self.index = source.book.sheet_names.index(self.sheet.name)
        given = [area_keys(area) for area in inputs if area.sheet == self.sheet.name]
        fixed = [area_keys(area) for area in source.overrides if area.sheet == self.sheet.name]
        self.anchors: dict[int, Position] = {}
        for position, formula in self.sheet.arrays.items():
            if formula.area and formula.area.size > 1:
                self.anchors |= dict.fromkeys(area_keys(formula.area).tolist(), position)
        formulas = np.array([column << ROW_BITS | row for row, column in self.sheet.formulas], np.int64)
        calculated = np.concatenate([formulas, np.array(list(self.anchors), np.int64)])
        calculated = np.setdiff1d(calculated, np.concatenate(fixed)) if fixed else calculated
        self.keys: Integers = np.unique(np.concatenate([calculated, *given]))
        self.key_list: list[int] = self.keys.tolist()
        self.columns: list[int] = np.unique(self.keys >> ROW_BITS).tolist()
        self.state, self.live = bytearray(len(self.keys)), bytearray(len(self.keys))
        # What a cell is taken to hold when it is read before it is compiled, as in a recurrence.
        self.assumed = np.full(len(self.keys), NUMBER, np.int8)

    def position(self, place: int) -> Position:
        return self.key_list[place] & _ROW_MASK, self.key_list[place] >> ROW_BITS

    def positions(self, places: Integers) -> tuple[Integers, Integers]:
        return self.keys[places] & _ROW_MASK, self.keys[places] >> ROW_BITS

    def origin(self, row: int, column: int) -> int:
        return self.index << _SHEET_SHIFT | column << ROW_BITS | row

    def origins(self, places: Integers) -> Integers:
        return self.keys[places] | self.index << _SHEET_SHIFT

    def places(self, area: Area) -> Integers:
        return np.searchsorted(self.keys, area_keys(area))

    def find_live(self, keys: Integers) -> tuple[Integers, Flags]:
        """Each cell's place, which means something only where an input reaches it; and where one does."""
        if not len(self.keys):
            return keys, np.zeros(len(keys), bool)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return places, (self.keys[places] == keys) & np.frombuffer(self.live, bool)[places]

    def runs(self, top: int, left: int, bottom: int, right: int) -> list[tuple[int, int]]:
        """The places of the cells in a rectangle, as half-open runs."""
        runs = []
        for column in self.columns[bisect_left(self.columns, left) : bisect_right(self.columns, right)]:
            first = bisect_left(self.key_list, column << ROW_BITS | top)
            last = bisect_right(self.key_list, column << ROW_BITS | bottom, first)
            if first < last:
                runs.append((first, last))
        return runs


class Pages(dict[str, Page]):
    def __init__(self, source: Constants, inputs: Sequence[Area]) -> None:
        self.source, self.inputs = source, inputs

    def __missing__(self, name: str) -> Page:
        return self.setdefault(name, Page(self.source, name, self.inputs))


class Cells:
    """One pass over the formulas. A cell that is read before it is compiled gets a stand-in node.

    If the cell then proves to be of another kind, or a constant, the next pass knows better.
    `positions` pairs the nodes of `Positions` with the keys of their cells.
    """

    def __init__(self, pages: Pages, build: Builder, constants: dict[str, Terms] | None = None) -> None:
        self.pages, self.source, self.build = pages, pages.source, build
        self.stored: dict[str, Terms] = constants or {}
        self.stand_ins: list[tuple[Integers, Integers]] = []
        self.optional: list[Integers] = []
        self.positions: list[tuple[Integers, Integers]] = []
        self.kinds_changed = self.found_constants = False
        self.what_if: WhatIf | None = None
        self._stand_in: dict[str, Integers] = {}
        self._read: dict[Area, Terms] = {}

    def constants(self) -> dict[str, Terms]:
        for stored in self.stored.values():
            stored.node[stored.varies] = _NOT_COMPILED
        return self.stored

    def read(self, block: CopiedRange, padded: bool = False) -> Terms:
        """With `padded`, ranges may differ in size, and blanks fill out the smaller ones."""
        height, width = (int(block.heights.max()), int(block.widths.max())) if padded else block.shape
        common_shape((len(block.top), height, 1), (1, 1, width))
        rows = block.top[:, None, None] + np.arange(height)[:, None]
        columns = block.left[:, None, None] + np.arange(width)
        keys = columns << ROW_BITS | rows
        page = self.pages[block.sheet]
        if len(keys) == 1:
            area = block.hull()
            if area not in self._read:
                self._read[area] = self._constants(page, keys.reshape(-1))
            return self._with_live(page, keys.reshape(-1), self._read[area]).map(
                lambda a: a.reshape(keys.shape)
            )
        inside = (rows <= block.bottom[:, None, None]) & (columns <= block.right[:, None, None])
        distinct, which = np.unique(np.where(inside, keys, keys[:, :1, :1]), return_inverse=True)
        terms = self._with_live(page, distinct, self._constants(page, distinct))[which.reshape(keys.shape)]
        return terms if inside.all() else where(inside, terms, EMPTY)

    def loosely(self, terms: Terms) -> Terms:
        """Marks cells that OFFSET may or may not reach, which `ordering._post_order` can then do without."""
        node = self.build.emit(Op.SUM, terms.varies, terms.node[terms.varies], 1, 1.0)
        self.optional.append(node[terms.varies])
        return Terms(node, terms.scale, terms.offset, terms.kind)

    def define(self, page: Page, places: Integers, terms: Terms, give_up_on_kinds: bool = False) -> None:
        """Sets what some cells hold, from a flat list of terms."""
        stored, stand_in = self._stored(page), self._stand_in[page.sheet.name][places]
        early, assumed = stand_in >= 0, page.assumed[places]
        if early.any():
            wrong = early & (assumed != terms.kind) & (assumed != MIXED)
            page.assumed[places[wrong]] = np.where(assumed == NUMBER, terms.kind, MIXED)[wrong]
            if give_up_on_kinds and wrong.any():
                page.assumed[places] = MIXED
            self.kinds_changed |= bool(wrong.any())
            self.found_constants |= bool((early & ~terms.varies).any())
            self.build.origins = page.origins(places)
            actual = mixed(self.build, terms[:, None, None], (assumed == MIXED)[:, None, None])
            self.stand_ins.append(
                (stand_in[early], self.build.nodes(actual, early[:, None, None])[early, 0, 0])
            )
        for field in ("node", "scale", "offset", "kind"):
            getattr(stored, field)[places] = getattr(terms, field)

    def _stored(self, page: Page) -> Terms:
        name, size = page.sheet.name, len(page.keys)
        if name not in self.stored:
            self.stored[name] = Terms.of_nodes(np.full(size, _NOT_COMPILED))
        if name not in self._stand_in:
            self._stand_in[name] = np.full(size, -1)
        return self.stored[name]

    def _constants(self, page: Page, keys: Integers) -> Terms:
        """Live cells are left blank: their saved values are not needed, and may not be there to read."""
        fixed = ~page.find_live(keys)[1]
        rows, columns = keys[fixed] & _ROW_MASK, keys[fixed] >> ROW_BITS
        cells = self.source.values(page.sheet.name, rows.tolist(), columns.tolist())
        return self.build.texts.terms([None, *cells])[np.cumsum(fixed) * fixed]

    def _with_live(self, page: Page, keys: Integers, constants: Terms) -> Terms:
        places, live = page.find_live(keys)
        if not live.any():
            return constants
        stored = self._stored(page)
        early = places[live & (stored.node[places] == _NOT_COMPILED)]
        if len(early):
            origins, self.build.origins = self.build.origins, page.origins(early)
            node = self.build.emit(Op.SUM, np.ones(len(early), bool), np.zeros(len(early)), 1, 1.0)
            self.build.origins = origins
            self._stand_in[page.sheet.name][early] = stored.node[early] = node
            stored.scale[early], stored.offset[early], stored.kind[early] = 1, 0, page.assumed[early]
        return stored[places] if live.all() else where(live, stored[places], constants)
