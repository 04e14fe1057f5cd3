"""Evaluating only the nodes that a move has changed, and taking the move back."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from datasmart_xl.analytics.compiled import bare_kernel, lean_kernel
from datasmart_xl.compiler.graph import Floats, Integers, Nodes, Op
from datasmart_xl.compiler.primitives import node_value

# A longer sum is adjusted by what changed in it, and not added up again.
_SHORT_SUM = 6


class Incremental(NamedTuple):
    """`readers[start[n]:start[n + 1]]` read node `n`, with those `weights`. `waiting` has a bit a node."""

    values: Floats
    start: Any
    readers: Any
    weights: Floats
    waiting: Any
    shifts: Floats
    undo_nodes: Integers
    undo_values: Floats

    @classmethod
    def of(cls, nodes: Nodes) -> "Incremental":
        size = len(nodes.op)
        order = np.argsort(nodes.arguments, kind="stable")
        start = np.searchsorted(nodes.arguments[order], np.arange(size + 1)).astype(np.uint32)
        readers = np.repeat(np.arange(size, dtype=np.uint32), np.diff(nodes.start))[order]
        waiting = np.zeros(size // 64 + 1, np.uint64)
        undo = np.zeros(size, np.int64), np.zeros(size)
        return cls(np.zeros(size), start, readers, nodes.weights[order], waiting, np.zeros(size), *undo)


@bare_kernel
def _assign(state: Incremental, node: int, value: float, count: int) -> int:
    shift = value - state.values[node]
    state.undo_nodes[count], state.undo_values[count] = node, state.values[node]
    state.values[node] = value
    for edge in range(np.uint64(state.start[node]), np.uint64(state.start[node + 1])):
        reader = np.uint64(state.readers[edge])
        state.waiting[reader >> np.uint64(6)] |= np.uint64(1) << (reader & np.uint64(63))
        state.shifts[reader] += state.weights[edge] * shift
    return count + 1


@lean_kernel
def apply_move(nodes: Nodes, state: Incremental, inputs: Integers, proposed: Floats) -> tuple[int, int]:
    """Sets some inputs. Gives the length of the undo list, and how many nodes were evaluated."""
    values, waiting, count, work = state.values, state.waiting, 0, 0
    for place in range(len(inputs)):
        if values[inputs[place]] != proposed[place]:
            count = _assign(state, inputs[place], proposed[place], count)
    for word in range(len(waiting)):
        while waiting[word]:
            node = word * 64 + np.int64(trailing_zeros(waiting[word]))  # type: ignore[call-arg]
            waiting[word] &= waiting[word] - np.uint64(1)
            shift, state.shifts[node] = state.shifts[node], 0.0
            value, op = values[node] + shift, nodes.op[node]
            # Where much cancels, or an error comes or goes, the adjusted sum is not to be trusted.
            long_sum = op == Op.SUM and nodes.start[node + 1] - nodes.start[node] > _SHORT_SUM
            if not (long_sum and abs(value) > 1e-6 * abs(shift)):
                value = node_value(nodes, values, node)
            work += 1
            if value != values[node] or op == Op.TABLE:
                count = _assign(state, node, value, count)
    return count, work + len(waiting) // 16


@bare_kernel
def undo_move(state: Incremental, count: int) -> None:
    for place in range(count):
        state.values[state.undo_nodes[place]] = state.undo_values[place]
