"""From nodes in the order they were made to a finished graph: sorted, pruned, and with duplicates merged."""

import math
from typing import Any

import numpy as np

from datasmart_xl.analytics.compiled import kernel, lean_kernel
from datasmart_xl.compiler.graph import ExpressionGraph, Flags, Integers, Nodes, Op

_NEW, _OPEN, _DONE = 0, 1, 2


class Tangled(Exception):
    """An output needs a node that is part of a circle, or one that is UNKNOWN."""

    def __init__(self, node: int) -> None:
        self.node = node


@kernel
def _post_order(nodes: Nodes, roots: Integers, optional: Flags, error: int) -> tuple[Integers, int]:
    """Each needed node after its arguments, or else the node that is in the way.

    An `optional` node reads a cell that OFFSET might reach. If that leads into a circle or to an unknown
    formula, it reads `error` instead, and a search then keeps away from it.
    """
    size = len(nodes.op)
    state, cursor = np.zeros(size, np.uint8), np.zeros(size, np.int64)
    stack, order, count = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for root in roots:
        depth = -1
        if state[root] == _NEW:
            depth, stack[0], state[root], cursor[root] = 0, root, _OPEN, nodes.start[root]
        while depth >= 0:
            node, blocker = stack[depth], -1
            if nodes.op[node] == Op.UNKNOWN:
                blocker = node
            elif cursor[node] == nodes.start[node + 1]:
                state[node], order[count] = _DONE, node
                count, depth = count + 1, depth - 1
            else:
                child: Any = np.int64(nodes.arguments[cursor[node]])
                cursor[node] += 1
                if state[child] == _NEW:
                    depth += 1
                    stack[depth], state[child], cursor[child] = child, _OPEN, nodes.start[child]
                elif state[child] == _OPEN:
                    blocker = child
            if blocker >= 0:
                while depth >= 0 and not optional[stack[depth]]:
                    state[stack[depth]] = _NEW
                    depth -= 1
                if depth < 0:
                    return order[:0], blocker
                cursor[stack[depth]] = nodes.start[stack[depth]]
                nodes.arguments[cursor[stack[depth]]] = error
    return order[:count], -1


@lean_kernel
def _same_node(nodes: Nodes, first: int, second: int) -> bool:
    a, b = np.int64(nodes.start[first]), np.int64(nodes.start[second])
    length = nodes.start[first + 1] - a
    if nodes.op[first] != nodes.op[second] or length != nodes.start[second + 1] - b:
        return False
    for edge in range(length):
        if nodes.arguments[a + edge] != nodes.arguments[b + edge]:
            return False
        if nodes.weights[a + edge] != nodes.weights[b + edge]:
            return False
    return bool(nodes.offset[first] == nodes.offset[second])


@lean_kernel
def _copy(old: Nodes, node: int, renamed: Integers, fallible: Flags, new: Nodes, place: int) -> None:
    """Writes a node into its new place. Constants that reach a sum or a product are taken into it."""
    op: Any = np.int64(old.op[node])
    offset, end = old.offset[node], np.int64(new.start[place])
    first, last, factor = np.int64(old.start[node]), np.int64(old.start[node + 1]), -1
    if op == Op.MULTIPLY:
        for edge in range(first, last):
            if new.op[renamed[old.arguments[edge]]] == Op.CONSTANT:
                op, factor = Op.SUM.value, edge
    for edge in range(first, last):
        argument, weight = renamed[old.arguments[edge]], old.weights[edge]
        if factor >= 0:
            weight = new.offset[renamed[old.arguments[factor]]]
        if edge == factor:
            continue
        if op == Op.SUM and new.op[argument] == Op.CONSTANT:
            offset += weight * new.offset[argument]
        elif op != Op.SUM or weight != 0 or fallible[argument]:
            new.arguments[end], new.weights[end] = argument, weight
            end += 1
    if op == Op.SUM and end == new.start[place]:
        op = Op.CONSTANT.value
    new.op[place], new.offset[place], new.start[place + 1] = op, offset, end


@lean_kernel
def _merge(
    old: Nodes, order: Integers, new: Nodes, bits: Any, book: Any, fallible: Flags, slots: Integers
) -> int:
    """Copies the nodes in order, each distinct one once. `book` rows: new name; old name; level."""
    renamed, source, level, count = book[0], book[1], book[2], 0
    for node in order:
        _copy(old, node, renamed, fallible, new, count)
        op, first, last = new.op[count], np.int64(new.start[count]), np.int64(new.start[count + 1])
        if last - first == 1 and (
            op == Op.MIN
            or op == Op.MAX
            or (op == Op.SUM and new.weights[first] == 1 and new.offset[count] == 0)
        ):
            renamed[node] = new.arguments[first]
            continue
        fallible[count] = math.isnan(new.offset[count]) or (
            (Op.DIVIDE <= op <= Op.LOG_GAMMA and op != Op.SQUARE) or op == Op.DECODE or op >= Op.PICK
        )
        digest, level[count] = np.int64(op) + bits[0][count], 0
        for edge in range(first, last):
            argument = new.arguments[edge]
            digest = (digest ^ (digest >> 31)) * 0x2545F4914F6CDD1D + argument * 0x9E3779B1 + bits[1][edge]
            level[count] = max(level[count], level[argument] + 1)
            fallible[count] |= fallible[argument]
        if op == Op.IFERROR:
            fallible[count] = fallible[new.arguments[last - 1]]
        renamed[node] = count
        if op != Op.INPUT and not math.isnan(new.offset[count]):
            slot = (((digest ^ (digest >> 31)) * 0x2545F4914F6CDD1D) >> 24) % len(slots)
            while slots[slot] >= 0 and not _same_node(new, slots[slot], count):
                slot = (slot + 1) % len(slots)
            if slots[slot] < 0:
                slots[slot] = count
            renamed[node] = slots[slot]
        if renamed[node] == count:
            source[count] = node
            count += 1
    return count


def _simplified(nodes: Nodes, roots: Integers, optional: Flags, error: int) -> tuple[Nodes, Any, int]:
    order, blocker = _post_order(nodes, roots, optional, error)
    if blocker >= 0:
        raise Tangled(blocker)
    size = len(nodes.op)
    new = Nodes._make(np.zeros_like(part) for part in nodes)
    book = np.zeros((3, size), np.int64)
    bits = (new.offset.view(np.int64), new.weights.view(np.int64))
    count = _merge(nodes, order, new, bits, book, np.zeros(size, bool), np.full(2 * len(order) + 1, -1))
    return new, book, count


def finished(
    nodes: Nodes, outputs: Integers, optional: Integers, error: int
) -> tuple[Nodes, Integers, Integers, Integers]:
    """The nodes that the outputs need, by level; their levels and old names; the outputs' new names."""
    roots = np.concatenate([np.flatnonzero(nodes.op == Op.INPUT), outputs])
    flags = np.zeros(len(nodes.op), bool)
    flags[optional] = True
    source = np.arange(len(nodes.op))
    # The second round drops what only a zero weight had read.
    for _ in range(2):
        nodes, book, count = _simplified(nodes, roots, flags, error)
        roots, source, level = book[0, roots], source[book[1, :count]], book[2, :count]
        flags[:] = False

    # Runs of one operation keep the processor's branch prediction right.
    order = np.lexsort((nodes.op[:count], level))
    renamed = np.empty(count, np.int64)
    renamed[order] = np.arange(count)
    first = nodes.start[order].astype(np.int64)
    lengths = nodes.start[order + 1] - first
    start = np.concatenate([[0], np.cumsum(lengths)])
    edges = np.repeat(first - start[:-1], lengths) + np.arange(start[-1])
    arguments = renamed[nodes.arguments[edges]].astype(np.uint32)
    result = Nodes(
        nodes.op[order], start.astype(np.uint32), arguments, nodes.weights[edges], nodes.offset[order]
    )
    return result, level[order], source[order], renamed[roots[len(roots) - len(outputs) :]]


def pruned(graph: ExpressionGraph, outputs: Integers) -> tuple[ExpressionGraph, Integers]:
    """The part of a graph that some outputs need, and those outputs' new node numbers."""
    nodes, level, kept, renamed = finished(graph.nodes, outputs, outputs[:0], 0)
    return ExpressionGraph(nodes, graph.inputs, level, graph.origin[kept], graph.sheets), renamed
