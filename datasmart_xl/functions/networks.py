"""Making graphs, measuring them, finding their communities and drawing them."""

from typing import Annotated, Literal

import numpy as np

from datasmart_xl.analytics.networks import graph as graphs
from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.results import check_size, table
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.clustering.answers import answers_in, points_of
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.core.features import (
    Columns,
    DistanceMetric,
    NodeRow,
    Standardize,
    row_numbers,
)
from datasmart_xl.tables.layouts.graphs import EdgeList, read_graph, read_matrix, read_node_labels
from datasmart_xl.tables.reading import read_table

Method = Literal["best", "divisive"]
GraphRange = Annotated[Grid, "A square matrix of links, or a list of edges: from, to and perhaps weight."]
NodeLabels = Annotated[Grid, "Nodes beside their communities, or one column in the order of NODE_DEGREE."]
SearchMethod = Annotated[Method, '"best", or "divisive" to cut in two repeatedly.']
Resolution = Annotated[
    float, Arg("Above 1 favours smaller communities, below 1 larger.", minimum=0, maximum=1000)
]

TRIANGLES = [["From", "To"], *(list(edge) for edge in ("AB", "BC", "CA", "CD", "DE", "EF", "FD"))]


def named_graph(grid: Grid) -> tuple[graphs.Network, list[Cell]]:
    """The graph in a range, and its nodes' names, which are 1, 2, 3 where it has none."""
    found = read_graph(grid)
    if isinstance(found, EdgeList):
        return graphs.Network(len(found.names), found.sources, found.targets, found.weights), found.names
    return graphs.from_matrix(found.values), found.names or list(range(1, len(found.values) + 1))


@cached
def communities_of(graph: graphs.Network, method: Method, seed: int, resolution: float) -> graphs.Integers:
    from datasmart_xl.analytics.networks.communities import find_communities

    return find_communities(graph, method, seed, resolution)


@cached
def places_of(graph: graphs.Network, seed: int) -> graphs.Floats:
    from datasmart_xl.analytics.networks.layout import layout

    return layout(graph, seed)


@cell_function(
    "Networks",
    example=Example(([[1, 0.8, 0.1], [0.8, 1, 0.5], [0.1, 0.5, 1]], 0.5), [[0, 1, 0], [1, 0, 1], [0, 1, 0]]),
)
def r_neighborhood(
    similarity: Annotated[Grid, "A square matrix of similarities, such as COSINE_SIMILARITY gives."],
    r: Annotated[
        float | None, Arg("The least similarity that makes a link.", default="from top_share")
    ] = None,
    top_share: Annotated[
        float, Arg("Without r, the share of the positive similarities to keep.", minimum=1e-9, maximum=1)
    ] = 0.2,
) -> Rows:
    """A 0/1 matrix that links the pairs whose similarity is at least r.

    No node is linked to itself, and names are kept. Numbers are compared to 15 digits, as Excel compares
    them. Pairs that tie at the cutoff are all kept, so the share can be larger than `top_share`.
    """
    found = read_matrix(similarity)
    if found is None:
        raise InputError(
            f"{similarity.label} is not a square matrix. COSINE_SIMILARITY makes one from a table."
        )
    check_size(len(found.values) + bool(found.names), len(found.values) + bool(found.names), "Use KNN_GRAPH.")
    cutoff = graphs.top_share_cutoff(found.values, top_share) if r is None else r
    rows = graphs.r_neighborhood(found.values, cutoff).astype(np.int8).tolist()
    if found.names is None:
        return rows
    header = [found.corner or "Node", *map(cell_text, found.names)]
    return [header, *([name, *row] for name, row in zip(found.names, rows, strict=True))]


@cell_function(
    "Networks",
    example=Example(
        ([["Shop", "Km"], ["A", 0], ["B", 1], ["C", 5]], 1),
        [["From", "To"], ["A", "B"], ["B", "A"], ["C", "B"]],
    ),
)
def knn_graph(
    data: Annotated[Grid, "The table, one row a node."],
    k: Annotated[int, Arg("How many neighbours each row is linked to.", minimum=1)],
    metric: DistanceMetric = "euclidean",
    standardize: Standardize = False,
    columns: Columns = None,
    first_row: NodeRow = None,
) -> Rows:
    """A list of edges from each row to its k nearest, nearest first.

    Nodes are the rows' names, or else 1, 2, 3. A tie goes to the earlier row. The list has no distances,
    since other functions would take a third column as a link's strength.
    """
    from datasmart_xl.analytics.neighbours import nearest_neighbours

    answers = answers_in(read_table(data), columns)
    found = answers.table
    if k >= len(found):
        raise InputError(f"k is {k}, but each row of {data.label} has only {len(found) - 1:,} others.")
    check_size(len(found) * k + 1, 2, "Give a smaller k.")
    names = (row_numbers(found, first_row) if first_row else np.arange(1, len(found) + 1)).astype(object)
    if found.names is not None:
        labels = found.names.labels()
        if len(labels.levels) < len(found):
            repeated = labels.levels[int(np.bincount(labels.codes).argmax())]
            raise InputError(
                f"{quoted(repeated)} names more than one row of {data.label}. Make the names differ."
            )
        names = np.array(labels.levels, object)[labels.codes]
    matrix = points_of(answers, standardize, metric)
    return table(
        ["From", "To"], np.repeat(names, k), names[nearest_neighbours(matrix, k, metric).index.ravel()]
    )


@cell_function(
    "Networks",
    example=Example(
        ([["From", "To", "Calls"], ["A", "B", 3], ["A", "C", 2], ["C", "A", 1]],),
        [
            ["Node", "In degree", "Out degree", "Weighted degree"],
            ["A", 1, 2, 6],
            ["B", 1, 0, 3],
            ["C", 1, 1, 3],
        ],
    ),
)
def node_degree(graph: GraphRange) -> Rows:
    """How many edges enter and leave each node, and their total weight.

    In a symmetric matrix each link runs both ways, and its weight counts once for each of its nodes.

    A list of edges gives numbered nodes in rising order, and named ones as they first appear. Where its
    first column goes through every node in turn, as KNN_GRAPH's does, that order is kept.
    """
    found, names = named_graph(graph)
    return table(
        ["Node", "In degree", "Out degree", "Weighted degree"], names, *found.degrees(), found.strengths()
    )


@cell_function(
    "Networks", one_value=True, example=Example((TRIANGLES, [[1], [1], [1], [2], [2], [2]]), [[0.357]])
)
def modularity(
    graph: GraphRange,
    labels: NodeLabels,
    resolution: Resolution = 1.0,
) -> float:
    """How much more of a graph's weight lies inside communities than chance would put there.

    It is at most 1, and 0 when all nodes are in one community. COMMUNITIES says how a graph is read.
    """
    found, names = named_graph(graph)
    if not len(found.weights):
        raise InputError(f"{graph.label} has no links, so it has no modularity.")
    return graphs.modularity(found, read_node_labels(labels, names).codes, resolution)


@cell_function(
    "Networks",
    example=Example((TRIANGLES,), [["Node", "Community"], ["A", 1], ["B", 1], ["C", 1], ["D", 2], ["E", 2]]),
)
def communities(
    graph: GraphRange,
    method: SearchMethod = "best",
    seed: Seed = 0,
    resolution: Resolution = 1.0,
) -> Rows:
    """Groups of nodes that are linked more to each other than to the rest, numbered from the largest.

    `best` is Louvain with refinement (Leiden), restarted from disturbed copies of its best answer.
    `divisive` cuts in two while that raises modularity. A node with no links is its own community.

    Direction is ignored, and repeated edges add up. A matrix keeps its order of nodes, and a diagonal that
    is filled throughout is ignored. An edge list gives the nodes of its first column, then the others; a
    row with no second node adds a node with no link.
    """
    found, names = named_graph(graph)
    return table(["Node", "Community"], names, communities_of(found, method, seed, resolution) + 1)


@cell_function(
    "Networks", example=Example(([["From", "To"], ["A", "B"]],), [["Node", "X", "Y"], ["A"], ["B"]])
)
def graph_layout(graph: GraphRange, seed: Seed = 0) -> Rows:
    """A place for each node, between 0 and 1, with linked nodes close together.

    Plot X against Y in a scatter chart. GRAPH_LINES gives the links for the same chart.
    """
    found, names = named_graph(graph)
    return table(["Node", "X", "Y"], names, *places_of(found, seed).T)


@cell_function("Networks", example=Example(([["From", "To"], ["A", "B"]],), [["X 1", "Y 1"]]))
def graph_lines(
    graph: GraphRange,
    seed: Seed = 0,
    lines: Annotated[int | None, Arg("How many lines.", minimum=1, maximum=250, default="as needed")] = None,
    points: Annotated[
        int | None, Arg("How many points each line has.", minimum=2, default="as needed")
    ] = None,
) -> Rows:
    """A graph's links as lines for a scatter chart, to go with GRAPH_LAYOUT: two columns a line.

    A line goes out and back along the links of one connected part, so it needs no gaps. Give `lines` and
    `points` for a result that keeps its size when the graph changes. If they leave too little room, some
    links are left out.
    """
    from datasmart_xl.analytics.networks.polylines import Polylines

    found, _ = named_graph(graph)
    plan = Polylines(found, lines, points)
    check_size(plan.points + 1, 2 * plan.lines, "Give fewer lines or points.")
    places = places_of(found, seed)[plan.nodes().T].reshape(plan.points, -1)
    return [[f"{axis} {line + 1}" for line in range(plan.lines) for axis in "XY"], *places.tolist()]
