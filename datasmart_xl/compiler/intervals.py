"""Interval arithmetic on a graph: limits that each node keeps to, as long as its inputs keep to theirs."""

import numpy as np

from datasmart_xl.compiler.graph import ExpressionGraph, Floats, Op

_ANYTHING = (-np.inf, np.inf)


@np.errstate(all="ignore")
def intervals(graph: ExpressionGraph, lower: Floats, upper: Floats) -> Floats:
    """A row of the least and the most for each node. Both are NaN for one that is always an error."""
    nodes, ends = graph.nodes, np.empty((graph.size, 2))
    ends[: graph.inputs] = np.column_stack([lower, upper])
    for node in range(graph.inputs, graph.size):
        op, given = Op(nodes.op[node]), ends[graph.arguments(node)]
        if op <= Op.SUM:
            weights = nodes.weights[nodes.start[node] : nodes.start[node + 1], None]
            terms = np.where(weights == 0, 0, weights * given)
            ends[node] = nodes.offset[node] + np.sort(terms).sum(axis=0)
        else:
            ends[node] = _interval(op, given)
    return ends


def _interval(op: Op, given: Floats) -> Floats | tuple[float, float]:
    match op:
        case Op.FLOOR:
            return np.floor(given[0] + [0, 1e-9])
        case Op.MIN:
            return given.min(axis=0)
        case Op.MAX:
            return given.max(axis=0)
        case Op.LESS | Op.LESS_EQUAL | Op.EQUAL:
            return 0, 1
        case Op.ABS | Op.SQUARE | Op.SQRT | Op.EXP | Op.MATCH:
            return 0, np.inf
        case Op.MULTIPLY:
            return _hull(np.nan_to_num(np.outer(*given), posinf=np.inf, neginf=-np.inf))
        case Op.IFERROR | Op.NUMBER_OR | Op.TABLE:
            return _hull(given)
        case Op.IF | Op.PICK | Op.SMALL:
            return _hull(given[1:])
    return _ANYTHING


def _hull(values: Floats) -> tuple[float, float]:
    return np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
