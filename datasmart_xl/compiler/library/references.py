"""Functions and operators that make ranges, or tell where one is."""

from dataclasses import replace

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import CopiedRange
from datasmart_xl.compiler.frame import Arguments, Value, function
from datasmart_xl.compiler.graph import Integers
from datasmart_xl.compiler.library.arithmetic import floor, truncated
from datasmart_xl.compiler.moving_ranges import Moving, entry
from datasmart_xl.compiler.terms import ERROR, ONE, TEXT, ZERO, Terms, Uneven, Unsupported, where
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import Ref


def _each(values: Integers) -> Terms:
    return Terms.constant(values[:, None, None])


def _moving(call: Arguments, place: int) -> Moving:
    value = call.reference(place)
    if isinstance(value, CopiedRange):
        return Moving.over(value)
    if not isinstance(value, Moving):
        raise Unsupported(f"{call.name} of something that is not one range")
    return value


def _corner(build: Builder, moving: Moving) -> tuple[Terms, Terms]:
    """The row and column on the sheet at which a range starts."""
    region = moving.region
    top, left = floor(build, moving.row), floor(build, moving.column)
    return build.add(_each(region.top), top), build.add(_each(region.left), left)


def _within(build: Builder, region: CopiedRange, top: Terms, left: Terms, *size: Terms, loose: bool) -> Value:
    row, column = build.subtract(top, _each(region.top)), build.subtract(left, _each(region.left))
    return Moving(region, row, column, size[0], size[1], loose).settled()


def _watch_for_zero(call: Arguments, source: Value, index: Terms, across: bool) -> None:
    """Lists a varying position among the `Positions`, unless the sheet too gives an error where it is 0."""
    frame, watched = call.frame, index.varies
    if isinstance(source, CopiedRange) and not (call.whole or frame.array):
        # The whole range would stand for its cell in the formula's own row or column, if it has one.
        first, last = (source.left, source.right) if across else (source.top, source.bottom)
        own = frame.columns if across else frame.rows
        watched = watched & ((first == last) | ((first <= own) & (own <= last)))[:, None, None]
    if watched.any():
        # No output may need this position, so an unknown formula behind it must not stop the compiler.
        optional = frame.cells.loosely(where(watched, index, ZERO))
        nodes, origins = call.build.nodes(optional, watched)[watched], call.build.origins
        frame.cells.positions.append((nodes, origins[np.nonzero(watched)[0] % len(origins)]))


@function("INDEX")
def _index(call: Arguments) -> Value:
    build, source = call.build, call.reference(0)
    if call.setting(3, 1) != 1:
        raise Unsupported("INDEX into one of several ranges")
    row, column = call.number(1, 0), call.number(2, 0)
    grid = None if isinstance(source, CopiedRange) else call.frame.read(source)
    height, width = source.shape if isinstance(source, CopiedRange) else (grid or ERROR).shape[1:]
    if len(call) == 2 and height == 1:
        row, column = column, row
    for index, across in ((row, False), (column, True)):
        _watch_for_zero(call, source, index, across)
    # An index of 0 stands for the whole row or column.
    every_row, every_column = (~index.varies & (index.offset == 0) for index in (row, column))
    row = where(every_row, ZERO, build.subtract(row, 1.0))
    column = where(every_column, ZERO, build.subtract(column, 1.0))
    heights, widths = (
        Terms.constant(np.where(every, n, 1)) for every, n in ((every_row, height), (every_column, width))
    )
    if isinstance(source, CopiedRange):
        return Moving(source, row, column, heights, widths).settled()
    if every_row.any() != every_row.all() or every_column.any() != every_column.all():
        raise Unsupported("INDEX of whole rows in some copies only")
    rows = Terms.constant(np.arange(height)[:, None]) if every_row.all() else row
    return entry(
        build, grid or ERROR, rows, Terms.constant(np.arange(width)) if every_column.all() else column
    )


def _reach(first: Terms, size: Terms, used: int, limit: int) -> tuple[Integers, Integers]:
    """The rows, or columns, that a range starting at `first` might cover."""
    if not first.is_constant:
        return np.array([1]), np.array([min(used + 1, limit)])
    start = np.clip(np.nan_to_num(first.offset), 1, limit)
    end = start + np.nan_to_num(size.offset) - 1 if size.is_constant else np.maximum(start, used + 1)
    return start.min(axis=(1, 2)).astype(np.int64), np.clip(end, start, limit).max(axis=(1, 2)).astype(
        np.int64
    )


@function("OFFSET")
def _offset(call: Arguments) -> Value:
    build, base = call.build, _moving(call, 0)
    used = call.frame.cells.source.book.sheet(base.region.sheet).used
    top, left = (
        build.add(corner, truncated(build, call.number(place)))
        for place, corner in enumerate(_corner(build, base), 1)
    )
    height = truncated(build, call.number(3)) if call.given(3) else base.height
    width = truncated(build, call.number(4)) if call.given(4) else base.width
    # A negative size runs up or to the left.
    upward, leftward = (~size.varies & (size.offset < 0) for size in (height, width))
    top, height = (
        where(upward, build.add(top, build.add(height, 1.0)), top),
        where(upward, build.negate(height), height),
    )
    left, width = (
        where(leftward, build.add(left, build.add(width, 1.0)), left),
        where(leftward, build.negate(width), width),
    )
    (first_row, last_row), (first_column, last_column) = (
        _reach(top, height, used.bottom, MAX_ROWS),
        _reach(left, width, used.right, MAX_COLUMNS),
    )
    region = CopiedRange.spanning(used.sheet, first_row, first_column, last_row, last_column)
    return _within(build, region, top, left, height, width, loose=True)


@function(":")
def _span(call: Arguments) -> Value:
    build, ends = call.build, (_moving(call, 0), _moving(call, 1))
    a, b = (end.region for end in ends)
    if a.sheet != b.sheet:
        return ERROR
    edges = np.minimum(a.top, b.top), np.minimum(a.left, b.left)
    region = CopiedRange.spanning(
        a.sheet, *edges, np.maximum(a.bottom, b.bottom), np.maximum(a.right, b.right)
    )
    (top_a, left_a), (top_b, left_b) = (_corner(build, end) for end in ends)
    top, left = build.least(top_a, top_b), build.least(left_a, left_b)
    below = build.greatest(build.add(top_a, ends[0].height), build.add(top_b, ends[1].height))
    beyond = build.greatest(build.add(left_a, ends[0].width), build.add(left_b, ends[1].width))
    size = build.subtract(below, top), build.subtract(beyond, left)
    return _within(build, region, top, left, *size, loose=ends[0].loose or ends[1].loose)


@function(",")
def _union(call: Arguments) -> Value:
    return tuple(call.reference(place) for place in range(len(call)))


@function(" ")
def _intersection(call: Arguments) -> Value:
    a, b = call.reference(0), call.reference(1)
    if not (isinstance(a, CopiedRange) and isinstance(b, CopiedRange)):
        raise Unsupported("the intersection of moving ranges")
    edges = np.maximum(a.top, b.top), np.maximum(a.left, b.left)
    shared = CopiedRange.spanning(
        a.sheet, *edges, np.minimum(a.bottom, b.bottom), np.minimum(a.right, b.right)
    )
    empty = (shared.heights < 1) | (shared.widths < 1) | (a.sheet != b.sheet)
    if empty.any() and not empty.all():
        raise Uneven(empty.astype(np.int64))
    return ERROR if empty.any() else shared


@function("SINGLE")
def _single(call: Arguments) -> Terms:
    return call.frame.intersect(call.reference(0))[:, :1, :1]


@function("ANCHORARRAY")
def _spill(call: Arguments) -> Value:
    anchor = _moving(call, 0).region
    if len(anchor.top) > 1:
        raise Uneven(np.arange(len(anchor.top)))
    corner = anchor.hull()
    formula = call.frame.cells.source.book.sheet(anchor.sheet).arrays.get((corner.top, corner.left))
    return CopiedRange.of(formula.area) if formula and formula.area else ERROR


@function("INDIRECT")
def _indirect(call: Arguments) -> Value:
    frame, address = call.frame, call.value(0)
    if not address.is_constant or address.shape[1:] != (1, 1) or not call.setting(1, 1):
        raise Unsupported("INDIRECT")
    if len(address.node) > 1:
        raise Uneven(np.arange(len(address.node)))
    if address.kind.item() != TEXT:
        return ERROR
    text = call.build.texts.text(address.offset.item())
    named = parse(frame.cells.source.book, text, frame.sheet)
    at_a1 = replace(frame, rows=np.array([1]), columns=np.array([1]))
    return at_a1.evaluate(named) if isinstance(named, Ref) else ERROR


@function("ROW", "COLUMN")
def _position(call: Arguments) -> Terms:
    frame, across = call.frame, call.name == "COLUMN"
    if len(call):
        moving = _moving(call, 0)
        first, size = _corner(call.build, moving)[across], (moving.height, moving.width)[across]
    else:
        first, size = _each(frame.columns if across else frame.rows), Terms.constant(frame.extent[across])
    size = size if frame.array else ONE
    if not size.is_constant:
        raise Unsupported("a range of changing size")
    if (size.offset != size.offset[0]).any():
        raise Uneven(size.offset.reshape(-1).astype(np.int64))
    steps = np.arange(size.offset.flat[0])
    return call.build.add(first, Terms.constant(steps if across else steps[:, None]))


@function("ROWS", "COLUMNS")
def _size(call: Arguments) -> Terms:
    value, across = call.reference(0), call.name == "COLUMNS"
    if isinstance(value, Terms):
        return Terms.constant(value.shape[1 + across])
    moving = _moving(call, 0)
    return moving.width if across else moving.height
