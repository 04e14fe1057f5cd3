"""The readings of one button press, kept so that no range is read twice and Explain can describe them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.table import Table

_MOST_KEPT = 8

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reading:
    """Tables that were read together. `header` is what the reader was told about a header, if anything."""

    tables: Sequence[Table]
    header: bool | None = None
    is_new_data: bool = False


_readings: ContextVar[deque[Reading] | None] = ContextVar("readings", default=None)
_results: ContextVar[deque[tuple[Any, Any]] | None] = ContextVar("results", default=None)


@contextmanager
def remembered_readings() -> Iterator[deque[Reading]]:
    """Within this, a range is read only once. It gives the latest readings, oldest first."""
    readings = deque[Reading](maxlen=_MOST_KEPT)
    token, results = _readings.set(readings), _results.set(deque(maxlen=_MOST_KEPT))
    try:
        yield readings
    finally:
        _readings.reset(token)
        _results.reset(results)


def read_once(read: Callable[..., Result], *arguments: Any) -> Result:
    """`read(*arguments)`, for a reading that several formulas of one button press would each repeat."""
    results, key = _results.get(), (read, arguments)
    if results is None:
        return read(*arguments)
    for known, result in results:
        if known == key:
            return result
    results.append((key, read(*arguments)))
    return results[-1][1]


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
