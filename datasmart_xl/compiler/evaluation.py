"""Values and exact slopes of a graph."""

import math
from typing import Any

import numpy as np

from datasmart_xl.analytics.compiled import lean_kernel
from datasmart_xl.compiler.graph import ExpressionGraph, Flags, Floats, Integers, Nodes, Op
from datasmart_xl.compiler.primitives import chosen, formula, formula_value, match, node_value

# Stands in for an infinite slope, such as a square root's at 0.
_STEEP = 1e6


@lean_kernel
def forward(nodes: Nodes, inputs: int, values: Floats) -> None:
    for node in range(inputs, len(values)):
        values[node] = node_value(nodes, values, node)


@lean_kernel
def backward(nodes: Nodes, inputs: int, values: Floats, slopes: Floats) -> None:
    """Carries `slopes` back to the inputs, and leaves the other nodes' at 0."""
    start, arguments = nodes.start, nodes.arguments
    for node in range(len(values) - 1, inputs - 1, -1):
        slope = slopes[node]
        if slope == 0:
            continue
        slopes[node] = 0
        op, first, last = nodes.op[node], np.uint64(start[node]), np.uint64(start[node + 1])
        if op <= Op.SUM:
            for edge in range(first, last):
                slopes[arguments[edge]] += slope * nodes.weights[edge]
        elif op <= Op.DECODE:
            a, b = arguments[first], arguments[last - np.uint64(1)]
            _, in_a, in_b = formula(op, values[a], values[b])
            slopes[a] += slope * _bounded(in_a)
            slopes[b] += slope * _bounded(in_b)
        elif op != Op.MATCH and op != Op.TABLE:
            source = chosen(nodes, values, node)
            if source >= 0:
                slopes[source] += slope


@lean_kernel
def _bounded(slope: float) -> float:
    return slope if math.isfinite(slope) else 0.0 if math.isnan(slope) else math.copysign(_STEEP, slope)


@lean_kernel
def _forward_many(nodes: Nodes, values: Floats, points: Floats, outputs: Integers, results: Floats) -> None:
    inputs = points.shape[1]
    for point in range(len(points)):
        for node in range(inputs):
            values[node] = points[point, node]
        forward(nodes, inputs, values)
        for place in range(len(outputs)):
            results[point, place] = values[outputs[place]]


@lean_kernel
def _backward_many(
    nodes: Nodes, values: Floats, slopes: Floats, left: Integers, right: Integers, results: Floats
) -> None:
    inputs = results.shape[1]
    for row in range(len(left)):
        slopes[left[row]] += 1
        slopes[right[row]] -= 1
        end = max(left[row], right[row]) + 1
        backward(nodes, inputs, values[:end], slopes)
        for node in range(inputs):
            results[row, node], slopes[node] = slopes[node], 0


@lean_kernel
def fold(op: int, a: Floats, b: Floats, results: Floats) -> None:
    """An operation on constants, exactly as a node would do it."""
    for place in range(len(a)):
        results[place] = formula_value(op, a[place], b[place])


@lean_kernel
def fold_match(
    tables: Floats, entries: Any, which: Integers, keys: Floats, orders: Floats, results: Floats
) -> None:
    for place in range(len(keys)):
        results[place] = match(tables[which[place]], entries, keys[place], orders[place])


@lean_kernel
def spread(nodes: Nodes, marked: Flags) -> None:
    """Also marks every node that reads a marked one, however indirectly."""
    for node in range(len(marked)):
        for edge in range(nodes.start[node], nodes.start[node + 1]):
            marked[node] |= marked[nodes.arguments[edge]]


def evaluate(graph: ExpressionGraph, point: Floats) -> Floats:
    """The value of every node."""
    values = np.empty(graph.size)
    values[: graph.inputs] = point
    forward(graph.nodes, graph.inputs, values)
    return values


def evaluate_many(graph: ExpressionGraph, points: Floats, outputs: Integers) -> Floats:
    """A row of outputs for each row of inputs."""
    results = np.empty((len(points), len(outputs)))
    _forward_many(graph.nodes, np.empty(graph.size), np.ascontiguousarray(points), outputs, results)
    return results


def gradient(graph: ExpressionGraph, values: Floats, outputs: Integers, weights: Floats) -> Floats:
    """The slope of `weights · outputs` in each input, given the value of every node."""
    slopes = np.bincount(outputs, weights, graph.size).astype(np.float64, copy=False)
    backward(graph.nodes, graph.inputs, values, slopes)
    return slopes[: graph.inputs]


def jacobian(graph: ExpressionGraph, values: Floats, left: Integers, right: Integers) -> Floats:
    """A row of slopes for each `left - right`."""
    results = np.empty((len(left), graph.inputs))
    _backward_many(graph.nodes, values, np.zeros(graph.size), left, right, results)
    return results


def downstream(graph: ExpressionGraph, marked: Flags) -> Flags:
    """The marked nodes and all that depend on them."""
    reached = marked.copy()
    spread(graph.nodes, reached)
    return reached
