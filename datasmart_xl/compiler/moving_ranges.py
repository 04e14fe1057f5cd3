"""Ranges whose place or size the inputs change, as INDEX and OFFSET make them."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import Cells, CopiedRange
from datasmart_xl.compiler.graph import Op
from datasmart_xl.compiler.terms import EMPTY, Terms, Uneven, Unsupported, where


def entry(build: Builder, grid: Terms, row: Terms, column: Terms) -> Terms:
    """The cell of a grid at each row and column, counted from 0; an error outside it."""
    _, height, width = grid.shape
    if column.is_constant and column.shape == (1, 1, 1) and 0 <= column.offset.item() < width:
        return coercion.pick(build, row, grid[:, :, int(column.offset.item())].listed())
    if row.is_constant and row.shape == (1, 1, 1) and 0 <= row.offset.item() < height:
        return coercion.pick(build, column, grid[:, int(row.offset.item())].listed())
    down = build.pick(row, Terms.constant(np.arange(height) * width).listed())
    across = build.pick(column, Terms.constant(np.arange(width)).listed())
    return coercion.pick(build, build.add(down, across), grid.listed())


@dataclass(frozen=True)
class Moving:
    """A range somewhere in `region`. `row` and `column` count from the region's corner, from 0.

    A `loose` region is all that OFFSET might reach, and so may hold cells that have nothing to do with it.
    """

    region: CopiedRange
    row: Terms
    column: Terms
    height: Terms
    width: Terms
    loose: bool = False

    @classmethod
    def over(cls, block: CopiedRange) -> "Moving":
        zero = Terms.constant(0)
        height, width = (Terms.constant(size[:, None, None]) for size in (block.heights, block.widths))
        return cls(block, zero, zero, height, width)

    @property
    def parts(self) -> tuple[Terms, Terms, Terms, Terms]:
        return self.row, self.column, self.height, self.width

    def settled(self) -> "CopiedRange | Moving":
        """A plain range, if nothing about it varies after all and it lies in its region."""
        if not all(part.is_constant and part.shape[1:] == (1, 1) for part in self.parts):
            return self
        row, column, height, width = (np.floor(part.offset.reshape(-1) + 1e-9) for part in self.parts)
        fits = (row >= 0) & (height >= 1) & (row + height <= self.region.heights)
        if not (fits & (column >= 0) & (width >= 1) & (column + width <= self.region.widths)).all():
            return self
        top, left = self.region.top + row, self.region.left + column
        edges = (top, left, top + height - 1, left + width - 1)
        return CopiedRange.spanning(self.region.sheet, *(edge.astype(np.int64) for edge in edges))

    def read(self, cells: Cells, padded: bool) -> Terms:
        build, grid = cells.build, cells.read(self.region)
        grid = cells.loosely(grid) if self.loose else grid
        if not (self.height.is_constant and self.width.is_constant):
            if not padded:
                raise Unsupported("a range of changing size")
            return self._masked(build, grid)
        sizes = np.nan_to_num(np.stack(np.broadcast_arrays(self.height.offset, self.width.offset), -1))
        distinct, which = np.unique(sizes.reshape(-1, 2).astype(np.int64), axis=0, return_inverse=True)
        if len(distinct) > 1:
            if sizes.shape[1:3] != (1, 1):
                raise Unsupported("an array of ranges")
            raise Uneven(which.reshape(-1))
        height, width = distinct[0].tolist()
        if height < 1 or width < 1:
            return Terms.constant(np.nan)
        rows = build.add(self.row, Terms.constant(np.arange(height)[:, None]))
        return entry(build, grid, rows, build.add(self.column, Terms.constant(np.arange(width))))

    def _masked(self, build: Builder, grid: Terms) -> Terms:
        """The whole region, blank outside the range."""
        inside = Terms.constant(1)
        lines = (np.arange(grid.shape[1])[:, None], np.arange(grid.shape[2]))
        for line, first, size in zip(lines, (self.row, self.column), (self.height, self.width), strict=True):
            first, size = build.apply(Op.FLOOR, first), build.apply(Op.FLOOR, size)
            steps = build.subtract(Terms.constant(line), first)
            within = build.both(build.apply(Op.LESS_EQUAL, 0.0, steps), build.apply(Op.LESS, steps, size))
            inside = build.both(inside, coercion.valid_if(build, build.apply(Op.LESS, 0.0, size), within))
        return where(grid.kind == EMPTY.kind, EMPTY, coercion.choose(build, inside, grid, EMPTY))
