"""Evaluating a graph for a whole batch of trials, one node at a time."""

import numpy as np

from datasmart_xl.analytics.compiled import lean_kernel
from datasmart_xl.compiler.compiling import Compiled
from datasmart_xl.compiler.graph import Floats, Nodes, Op
from datasmart_xl.compiler.primitives import formula_value, node_value


@np.errstate(all="ignore")
def evaluate_batch(compiled: Compiled, inputs: Floats) -> Floats:
    """Gives a row of trials for each node, from such a row for each input."""
    graph, nodes = compiled.graph, compiled.graph.nodes
    values = np.empty((graph.size, inputs.shape[1]))
    values[: graph.inputs], done = inputs, graph.inputs
    for node in np.flatnonzero(nodes.op == Op.CALL).tolist():
        _forward(nodes, done, node, values)
        found = compiled.calls[int(nodes.offset[node])](*values[graph.arguments(node)])
        values[node], done = np.where(np.isfinite(found), found, np.nan), node + 1
    _forward(nodes, done, graph.size, values)
    return values


@lean_kernel
def _forward(nodes: Nodes, first: int, last: int, values: Floats) -> None:
    trials = values.shape[1]
    for node in range(first, last):
        op, row = nodes.op[node], values[node]
        start, end = np.int64(nodes.start[node]), np.int64(nodes.start[node + 1])
        if op <= Op.SUM:
            row[:] = nodes.offset[node]
            for edge in range(start, end):
                weight, term = nodes.weights[edge], values[nodes.arguments[edge]]
                for trial in range(trials):
                    row[trial] += weight * term[trial]
        elif op <= Op.DECODE:
            _apply(op, values[nodes.arguments[start]], values[nodes.arguments[end - 1]], row)
        elif op == Op.IF:
            test, yes = values[nodes.arguments[start]], values[nodes.arguments[start + 1]]
            no = values[nodes.arguments[start + 2]]
            for trial in range(trials):
                chosen = yes[trial] if test[trial] != 0 else no[trial]
                row[trial] = np.nan if np.isnan(test[trial]) else chosen
        else:
            for trial in range(trials):
                row[trial] = node_value(nodes, values[:, trial], node)


@lean_kernel
def _apply(op: int, a: Floats, b: Floats, results: Floats) -> None:
    """With the operation fixed, the commonest loops are compiled to handle several trials at once."""
    if op == Op.MULTIPLY:
        for trial in range(len(a)):
            results[trial] = formula_value(Op.MULTIPLY, a[trial], b[trial])
    elif op == Op.DIVIDE:
        for trial in range(len(a)):
            results[trial] = formula_value(Op.DIVIDE, a[trial], b[trial])
    else:
        for trial in range(len(a)):
            results[trial] = formula_value(op, a[trial], b[trial])
