"""Small random changes to the decisions, of the kinds that keep common constraints true."""

import math
from typing import NamedTuple

import numpy as np

from datasmart_xl.analytics.compiled import bare_kernel, lean_kernel
from datasmart_xl.analytics.random_draws import RandomState, random_below, random_share, random_state
from datasmart_xl.compiler.graph import Flags, Floats, Integers
from datasmart_xl.solver.search.landscape import FARTHEST
from datasmart_xl.solver.search.space import Space

_TRIES = 8
_SWAP, _BY_PLACE, _BY_VALUE = range(3)


class Moves(NamedTuple):
    """`members[start[g]:start[g + 1]]` is group `g`: a line of decisions, or an all-different order.

    `groups[first_group[i]:first_group[i + 1]]` lists those that hold decision `i`. Row `i` of `grid` is the
    first decision, height and width of its area. `steps` adapts to what gets accepted, and so does
    `success`, which has an entry for each way to rearrange an order. `way` holds the one last tried.
    """

    movable: Integers
    low: Floats
    high: Floats
    integer: Flags
    ordered: Flags
    start: Integers
    members: Integers
    first_group: Integers
    groups: Integers
    grid: Integers
    steps: Floats
    success: Floats
    way: Integers
    state: RandomState
    changed: Integers
    proposed: Floats

    @classmethod
    def of(cls, space: Space, x: Floats) -> "Moves":
        lines = [*space.lines(), *space.orders]
        members = np.concatenate([*lines, np.zeros(0, np.int64)])
        lengths = np.array([len(line) for line in lines], np.int64)
        by_member = np.argsort(members, kind="stable")
        return cls(
            np.flatnonzero(space.low < space.high),
            np.maximum(space.low, -FARTHEST),
            np.minimum(space.high, FARTHEST),
            space.integer,
            space.ordered,
            np.concatenate([[0], np.cumsum(lengths)]),
            members,
            np.searchsorted(members[by_member], np.arange(space.size + 1)),
            np.repeat(np.arange(len(lines)), lengths)[by_member],
            np.concatenate([np.tile([grid[0, 0], *grid.shape], (grid.size, 1)) for grid in space.grids]),
            space.sizes(x) / 4,
            np.ones(3),
            np.zeros(1, np.int64),
            random_state(int(space.random.integers(2**63))),
            np.zeros(space.size + 4, np.int64),
            np.zeros(space.size + 4),
        )


@bare_kernel
def _put(moves: Moves, count: int, index: int, value: float) -> int:
    moves.changed[count], moves.proposed[count] = index, value
    return count + 1


@lean_kernel
def _step(moves: Moves, index: int) -> float:
    """Mostly about the size that has been working, sometimes far larger."""
    size = moves.steps[index] * math.tan(math.pi * (random_share(moves.state) - 0.5))
    if not moves.integer[index]:
        return size
    return math.copysign(1.0 if random_share(moves.state) < 0.5 else np.ceil(abs(size)), size)


@lean_kernel
def _alone(moves: Moves, x: Floats, index: int) -> int:
    low, high, luck = moves.low[index], moves.high[index], random_share(moves.state)
    if moves.integer[index] and high - low == 1:
        value = low + high - x[index]
    elif luck < 0.2 and high - low < FARTHEST:
        value = low + random_share(moves.state) * (high - low + moves.integer[index])
        value = np.floor(value) if moves.integer[index] else value
    elif luck < 0.25:
        value = 0.0
    else:
        step = _step(moves, index)
        value = x[index] + (-step if x[index] == (high if step > 0 else low) else step)
    return _put(moves, 0, index, min(max(value, low), high))


@lean_kernel
def _reorder(moves: Moves, x: Floats, line: Integers) -> int:
    """An order may list the cities by turn, or give each city its turn, so both readings get moves."""
    first, last, count = random_below(moves.state, len(line)), random_below(moves.state, len(line) - 1), 0
    first, last = (first, last + 1) if last >= first else (last, first)
    success, length = moves.success, last - first + 1
    luck = random_share(moves.state) * (success[_SWAP] + success[_BY_PLACE] + success[_BY_VALUE])
    way = (
        _SWAP
        if luck < success[_SWAP]
        else _BY_PLACE
        if luck < success[_SWAP] + success[_BY_PLACE]
        else _BY_VALUE
    )
    way = random_below(moves.state, 3) if random_share(moves.state) < 0.1 else way
    # Any way of moving neighbours is only a swap, and says nothing about which suits the model.
    moves.way[0] = way if length > 4 else -1
    if way == _SWAP:
        return _put(moves, _put(moves, 0, line[first], x[line[last]]), line[last], x[line[first]])
    turn = min(1 + random_below(moves.state, 3), length - 1)
    turn = turn if random_share(moves.state) < 0.5 else length - turn
    mirror = random_share(moves.state) < 0.5
    if way == _BY_PLACE:
        for place in range(length):
            source = last - place if mirror else first + (place + turn) % length
            count = _put(moves, count, line[first + place], x[line[source]])
        return count
    for index in line:
        place = x[index] - 1 - first
        if 0 <= place < length:
            count = _put(
                moves, count, index, 1 + (last - place if mirror else first + (place + turn) % length)
            )
    return count


@lean_kernel
def _trade(moves: Moves, x: Floats, index: int, line: Integers) -> int:
    """Swaps two decisions, or moves an amount from one to the other."""
    other = index
    for _ in range(_TRIES):
        other = line[random_below(moves.state, len(line))]
        if x[other] != x[index]:
            break
    if other == index or moves.integer[other] != moves.integer[index]:
        return 0
    amount = x[other] - x[index] if random_share(moves.state) < 0.4 else _step(moves, index)
    for _ in range(2):
        amount = min(amount, moves.high[index] - x[index], x[other] - moves.low[other])
        amount = max(amount, moves.low[index] - x[index], x[other] - moves.high[other])
        if amount != 0:
            return _put(moves, _put(moves, 0, index, x[index] + amount), other, x[other] - amount)
        amount = x[other] - x[index]
    return 0


@lean_kernel
def _round_a_rectangle(moves: Moves, x: Floats, index: int) -> int:
    """Takes from two opposite corners and gives to the other two, which keeps row and column sums."""
    first, height, width = moves.grid[index, 0], moves.grid[index, 1], moves.grid[index, 2]
    row, column = divmod(index - first, width)
    other_row, other_column = random_below(moves.state, height), random_below(moves.state, width)
    for _ in range(width):
        if x[first + other_row * width + other_column] > moves.low[first + other_row * width + other_column]:
            break
        other_column = (other_column + 1) % width
    a, b = first + other_row * width + other_column, first + row * width + other_column
    c = first + other_row * width + column
    if other_row == row or other_column == column or moves.ordered[a] | moves.ordered[b] | moves.ordered[c]:
        return 0
    amount = min(x[index] - moves.low[index], x[a] - moves.low[a], moves.high[b] - x[b], moves.high[c] - x[c])
    if amount >= FARTHEST or random_share(moves.state) < 0.5:
        amount = min(amount, abs(_step(moves, index)))
    if moves.integer[index] | moves.integer[a] | moves.integer[b] | moves.integer[c]:
        amount = np.floor(amount)
    if amount <= 0:
        return 0
    count = _put(moves, _put(moves, 0, index, x[index] - amount), a, x[a] - amount)
    return _put(moves, _put(moves, count, b, x[b] + amount), c, x[c] + amount)


@lean_kernel
def propose(moves: Moves, x: Floats) -> int:
    """Fills this many entries of `changed` and `proposed`."""
    index = moves.movable[random_below(moves.state, len(moves.movable))]
    luck = random_share(moves.state)
    if luck < 0.6:
        # In a sparse answer, the decisions that are off their floor are the ones to trade.
        for _ in range(2 * _TRIES):
            if x[index] > moves.low[index]:
                break
            index = moves.movable[random_below(moves.state, len(moves.movable))]
    choices = moves.first_group[index + 1] - moves.first_group[index]
    if choices:
        group = moves.groups[moves.first_group[index] + random_below(moves.state, choices)]
        line = moves.members[moves.start[group] : moves.start[group + 1]]
        if moves.ordered[index]:
            return _reorder(moves, x, line) if len(line) > 1 else 0
        count = _round_a_rectangle(moves, x, index) if luck < 0.15 else 0
        count = _trade(moves, x, index, line) if luck < 0.5 and not count else count
        if count:
            return count
    return _alone(moves, x, index)


@bare_kernel
def adapt(moves: Moves, accepted: bool) -> None:
    index = moves.changed[0]
    if moves.ordered[index] and moves.way[0] >= 0:
        moves.success[moves.way[0]] += (accepted - moves.success[moves.way[0]]) / 2000
    size = moves.steps[index] * (1.3 if accepted else 0.9)
    width = moves.high[index] - moves.low[index]
    moves.steps[index] = min(max(size, 1.0 if moves.integer[index] else 1e-9 * min(width, 1.0)), width / 2)
