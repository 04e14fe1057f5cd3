"""Communities against networkx and igraph, on synthetic graphs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from datasmart_xl import call
from datasmart_xl.cells.values import Rows


def planted_edges(random: np.random.Generator, nodes: int, count: int) -> Rows:
    """Groups of uneven size, with hubs. Seven links in ten stay inside a group."""
    borders = np.unique([0, nodes, *random.integers(0, nodes, int(nodes**0.5 / 2))])
    activity = random.lognormal(0, 0.7, nodes)
    sources = random.choice(nodes, 2 * count, p=activity / activity.sum())
    group = np.searchsorted(borders, sources, side="right")
    inside = random.integers(borders[group - 1], borders[group])
    targets = np.where(random.random(2 * count) < 0.7, inside, random.integers(0, nodes, 2 * count))
    pairs = np.unique(np.sort(np.column_stack([sources, targets])[sources != targets]), axis=0)
    return [["From", "To"], *([f"N{a}", f"N{b}"] for a, b in random.permutation(pairs)[:count].tolist())]


def _as_matrix(edges: Rows) -> Rows:
    names = sorted({name for edge in edges[1:] for name in edge})
    linked = set(map(frozenset, edges[1:]))
    return [["Node", *names], *([a, *(float({a, b} in linked) for b in names)] for a in names)]


def _networkx(rows: Rows) -> Rows:
    import networkx

    if len(rows[0]) == 2:
        graph = networkx.Graph(rows[1:])
    else:
        graph = networkx.from_numpy_array(np.array([row[1:] for row in rows[1:]]), nodelist=rows[0][1:])
    groups = networkx.community.louvain_communities(graph, seed=0)
    return [["Node", "Community"], *([node, label] for label, group in enumerate(groups) for node in group)]


def _igraph(rows: Rows) -> Rows:
    import igraph

    graph = igraph.Graph.TupleList(rows[1:])
    labels = graph.community_leiden("modularity").membership
    return [["Node", "Community"], *map(list, zip(graph.vs["name"], labels, strict=True))]


def _race(
    peer: Callable[[Rows], Rows], nodes: int, count: int, matrix: bool, random: np.random.Generator
) -> Race:
    edges = planted_edges(random, nodes, count)
    rows = _as_matrix(edges) if matrix else edges

    def judge(*answers: Rows) -> str:
        ours, theirs = (call("MODULARITY", edges, answer)[0][0] for answer in answers)
        return f"modularity {ours:.4f} against {theirs:.4f}"

    return Race(partial(call, "COMMUNITIES", rows), partial(peer, rows), judge)


def _edges(random: np.random.Generator, scale: int) -> tuple[Rows]:
    return (planted_edges(random, 300 * scale, 1500 * scale),)


def _table(random: np.random.Generator, count: int) -> Rows:
    return [[f"Measure {letter}" for letter in "ABCDEF"], *random.normal(size=(count, 6)).tolist()]


def _labelled(random: np.random.Generator, scale: int) -> tuple[Rows, Rows]:
    (edges,) = _edges(random, scale)
    return edges, call("COMMUNITIES", edges)


def _similarity(random: np.random.Generator, scale: int) -> tuple[Rows]:
    names = [f"N{number}" for number in range(int(100 * scale**0.5))]
    values = np.array(np.corrcoef(random.normal(size=(len(names), 6)))).tolist()
    return ([["Node", *names], *([name, *row] for name, row in zip(names, values, strict=True))],)


_SMALL, _LARGE = "communities, 100 nodes", "communities, 200,000 edges"
COMPARISONS = [
    Comparison(f"{_SMALL} as edges", "networkx's Louvain", partial(_race, _networkx, 100, 430, False)),
    Comparison(f"{_SMALL} as a matrix", "networkx's Louvain", partial(_race, _networkx, 100, 430, True)),
    Comparison(f"{_SMALL} as edges", "igraph's Leiden", partial(_race, _igraph, 100, 430, False), goal=None),
    Comparison(_LARGE, "networkx's Louvain", partial(_race, _networkx, 30_000, 200_000, False)),
    Comparison(_LARGE, "igraph's Leiden", partial(_race, _igraph, 30_000, 200_000, False), goal=None),
]
WORKLOADS = [
    Workload("R_NEIGHBORHOOD", _similarity),
    Workload("KNN_GRAPH", lambda random, scale: (_table(random, 1000 * scale), 5)),
    *(Workload(name, _labelled) for name in ("MODULARITY", "COMMUNITY_SUMMARY", "BRIDGES", "COMMUNITY_MAP")),
    Workload("COMMUNITY_TEST", _edges),
    *(Workload(name, _edges) for name in ("NODE_DEGREE", "COMMUNITIES", "GRAPH_LAYOUT", "GRAPH_LINES")),
    Workload("communities", lambda random, scale: ToolInput({"Links": _edges(random, scale)[0]})),
]
