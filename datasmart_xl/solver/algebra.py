"""Questions about the form of an expression graph, and adding nodes to one."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import spsolve_triangular

from datasmart_xl.compiler.evaluation import downstream, evaluate_many
from datasmart_xl.compiler.graph import NOT_A_NUMBER, ExpressionGraph, Flags, Floats, Integers, Nodes, Op


def readers(graph: ExpressionGraph) -> Integers:
    """For each entry of `arguments`, the node that reads it."""
    return np.repeat(np.arange(graph.size), np.diff(graph.nodes.start))


def affine_nodes(graph: ExpressionGraph, decisions: int) -> Flags:
    """Marks the nodes that are a number plus a weighted sum of the first inputs."""
    curved = (graph.nodes.op > Op.SUM) | ~(np.abs(graph.nodes.offset) < NOT_A_NUMBER)
    curved[decisions : graph.inputs] = True
    return ~downstream(graph, curved)


def outermost_sums(graph: ExpressionGraph, affine: Flags, outputs: Integers) -> Integers:
    """The affine nodes through which the decisions reach the rest of the graph, or an output."""
    read = np.union1d(graph.nodes.arguments[~affine[readers(graph)]], outputs).astype(np.int64)
    return read[affine[read] & (graph.nodes.op[read] != Op.CONSTANT)]


def slopes(graph: ExpressionGraph, affine: Integers, inputs: Integers) -> Floats:
    """A row for each affine node, with its weight on each of these inputs.

    The constants are taken out first, since a large one would swallow a small weight.
    """
    nodes = graph.nodes._replace(offset=np.zeros(graph.size))
    steps = np.zeros((len(inputs), graph.inputs))
    steps[np.arange(len(inputs)), inputs] = 1
    return evaluate_many(replace(graph, nodes=nodes), steps, affine).T


def terms(graph: ExpressionGraph, outputs: Integers, weights: Floats) -> tuple[Integers, Floats, float]:
    """A weighted sum of nodes, multiplied out: its nodes that are not sums, their weights, a constant."""
    nodes = graph.nodes
    edges = csr_array((nodes.weights, nodes.arguments, nodes.start), (graph.size,) * 2, copy=True)
    system = eye_array(graph.size) - diags_array((nodes.op == Op.SUM).astype(float)) @ edges
    total = spsolve_triangular(csr_array(system.T), np.bincount(outputs, weights, graph.size), lower=False)
    is_open = np.isin(nodes.op, (Op.CONSTANT, Op.SUM))
    leaves, opened = (np.flatnonzero((total != 0) & chosen) for chosen in (~is_open, is_open))
    return leaves, total[leaves], float(total[opened] @ nodes.offset[opened])


def unwrapped(graph: ExpressionGraph, node: int, sign: float) -> tuple[int, float]:
    """The node under any square root or change of units, which moves no lowest point, and its sign."""
    nodes = graph.nodes
    while nodes.op[node] in (Op.SUM, Op.SQRT) and len(inner := graph.arguments(node)) == 1:
        sign *= np.sign(nodes.weights[nodes.start[node]]) if nodes.op[node] == Op.SUM else 1
        node = int(inner[0])
    return node, sign


def source_span(graph: ExpressionGraph, sources: Integers) -> tuple[Integers, Integers]:
    """For each node, the first and the last of the `sources` that feed it. With none, the last is -1."""
    first, last = np.full(graph.size, len(sources)), np.full(graph.size, -1)
    start = graph.nodes.start.astype(np.int64)
    first[sources] = last[sources] = np.arange(len(sources))
    for low, high in pairwise(np.searchsorted(graph.level, np.arange(1, graph.level[-1] + 2)).tolist()):
        read, starts = graph.nodes.arguments[start[low] : start[high]], start[low:high] - start[low]
        first[low:high] = np.minimum.reduceat(first[read], starts)
        last[low:high] = np.maximum.reduceat(last[read], starts)
        first[sources] = last[sources] = np.arange(len(sources))
    return first, last


def appended(graph: ExpressionGraph, op: Op, arguments: Integers, weights: Floats) -> ExpressionGraph:
    """The graph with one more node at its end for each row of `arguments`."""
    nodes, (count, width) = graph.nodes, arguments.shape
    grown = Nodes(
        np.append(nodes.op, np.full(count, op, np.uint8)),
        np.append(nodes.start, nodes.start[-1] + width * np.arange(1, count + 1)).astype(np.uint32),
        np.append(nodes.arguments, arguments).astype(np.uint32),
        np.append(nodes.weights, weights),
        np.append(nodes.offset, np.zeros(count)),
    )
    level = np.append(graph.level, np.full(count, graph.level[-1] + 1))
    origin = np.concatenate([graph.origin, graph.origin[arguments[:, 0]]])
    return ExpressionGraph(grown, graph.inputs, level, origin, graph.sheets)
