"""Circular references, in a workbook that is set to iterate.

Excel stops after a set number of rounds, or at a change of 0.001. Here the rounds go on until the values
stand still, which Solve needs to see what a small change does. They always start from the saved values.
"""

from collections.abc import Callable, Sequence

from datasmart_xl.cells.values import Cell
from datasmart_xl.engine.syntax.tree import Unsupported

_MOST_ROUNDS = 2_000
_STILL = 1e-14
# Values that still move after all the rounds pass if Excel's usual setting would stop at them.
_LARGEST_LAST_CHANGE = 0.001
_RUNAWAY = 1e100


def settle(next_round: Callable[[], Sequence[Cell]]) -> None:
    """Repeats a round of calculation, which gives the values of the circle, until they stop changing."""
    values, change = next_round(), 0.0
    for _ in range(_MOST_ROUNDS):
        before, values = values, next_round()
        moved = [(old, new) for old, new in zip(before, values, strict=True) if old != new]
        numbers = [(old, new) for old, new in moved if isinstance(old, float) and isinstance(new, float)]
        if len(numbers) < len(moved):
            change = _RUNAWAY
            continue
        if all(abs(new - old) <= _STILL * abs(new) for old, new in numbers):
            return
        change = max(abs(new - old) for old, new in numbers)
        if change >= _RUNAWAY:
            break
    if change > _LARGEST_LAST_CHANGE:
        raise Unsupported("is part of a circular reference whose values do not settle")
