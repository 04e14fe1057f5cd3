"""Readings that are kept, so that no range is read twice and Explain can describe them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass, replace
from itertools import chain
from operator import is_
from typing import Any, TypeAlias, TypeVar

from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.table import Table

_MOST_KEPT = 8

Result = TypeVar("Result")
# Each reader with its arguments and its result, the last used first.
Memory: TypeAlias = list[tuple[Callable[..., Any], tuple[Any, ...], Any]]


@dataclass(frozen=True)
class Reading:
    """Tables that were read together. `header` is what the reader was told about a header, if anything."""

    tables: Sequence[Table]
    header: bool | None = None
    is_new_data: bool = False


_readings: ContextVar[deque[Reading] | None] = ContextVar("readings", default=None)
_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: Memory) -> Iterator[None]:
    """Within this, `read_once` keeps its results in `memory`. The rows of a range must not be changed."""
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


@contextmanager
def remembered_readings() -> Iterator[deque[Reading]]:
    """For a button press, in which a range is read once. It gives the latest readings, oldest first."""
    readings = deque[Reading](maxlen=_MOST_KEPT)
    token = _readings.set(readings)
    try:
        with remembering([]):
            yield readings
    finally:
        _readings.reset(token)


def read_once(read: Callable[..., Result], *arguments: Any) -> Result:
    """`read(*arguments)`, for a reading that several formulas would each repeat. Do not change the result."""
    if (memory := _memory.get()) is None:
        return read(*arguments)
    for at, (reader, known, result) in enumerate(memory):
        if reader is read and known == arguments and _has_same_types(known, arguments):
            memory.insert(0, memory.pop(at))
            return result
    result = read(*arguments)
    memory.insert(0, (read, arguments, result))
    del memory[_MOST_KEPT:]
    return result


def _has_same_types(known: Any, given: Any) -> bool:
    """To Python, TRUE equals 1 and an error equals its own text."""
    if known is given or type(known) is not type(given):
        return known is given
    if isinstance(known, Grid):
        types = (map(type, chain.from_iterable(grid.rows)) for grid in (known, given))
        return known.rows is given.rows or all(map(is_, *types))
    if is_dataclass(known):
        return all(map(_has_same_types, vars(known).values(), vars(given).values()))
    return not isinstance(known, tuple) or all(map(_has_same_types, known, given))


def remember(reading: Reading) -> None:
    if (readings := _readings.get()) is not None:
        readings.append(reading)


def recall(grids: Sequence[Grid], header: bool | None) -> list[Table] | None:
    """The tables for these very ranges of the sheet, if they were read in the same way before."""
    for reading in _readings.get() or ():
        is_alike = reading.header == header and not reading.is_new_data and len(reading.tables) == len(grids)
        if is_alike and all(map(_is_read_as, grids, reading.tables)):
            return list(reading.tables)
    return None


def _is_read_as(grid: Grid, table: Table) -> bool:
    is_same_range = grid.area is not None and grid.area == table.grid.area
    return is_same_range and replace(grid, argument=table.grid.argument) == table.grid
