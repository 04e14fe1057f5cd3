"""Describing communities, and testing whether they could be chance."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.clusters.mixed import Encoding, filled_with_means
from datasmart_xl.analytics.clusters.profiles import scatter_columns
from datasmart_xl.analytics.distances import Metric
from datasmart_xl.analytics.networks import graph as graphs
from datasmart_xl.analytics.networks.rewiring import rewired
from datasmart_xl.analytics.networks.roles import roles_of
from datasmart_xl.analytics.shuffling import (
    beats_chance,
    shuffled_columns,
    shuffled_purchases,
    smoothed_columns,
)
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.baskets import padded
from datasmart_xl.functions.clustering.answers import answers_in, is_scaled
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.core.features import Columns, DistanceMetric, Standardize
from datasmart_xl.functions.networks import (
    TRIANGLES,
    GraphRange,
    Method,
    NodeLabels,
    Resolution,
    SearchMethod,
    communities_of,
    named_graph,
    places_of,
)
from datasmart_xl.tables.columns import Labels
from datasmart_xl.tables.layouts.graphs import read_node_labels
from datasmart_xl.tables.reading import read_table

Listed = Annotated[int, Arg("The list is cut or padded to this many rows.", 1, 10_000)]

_HALVES = [[1], [1], [1], [2], [2], [2]]
_LEADERS = 3
_SHUFFLES = 6
_TESTED_ROWS = 2_000
_PLOTTED = 400


def _labelled(graph: Grid, labels: Grid) -> tuple[graphs.Network, list[Cell], Labels]:
    found, names = named_graph(graph)
    return found, names, read_node_labels(labels, names)


@cell_function(
    "Networks",
    example=Example(
        (TRIANGLES, _HALVES, 2),
        [["Community", "Size", "Share", "Links inside", "Best connected"], [1, 3, 0.5, 0.857, "C, A, B"]],
    ),
)
def community_summary(graph: GraphRange, labels: NodeLabels, room: Listed = 10) -> Rows:
    """Each community's size, the share of its members' links that stay inside it, and its leading nodes."""
    found, names, groups = _labelled(graph, labels)
    roles, sizes = roles_of(found, groups.codes), np.bincount(groups.codes)
    inside, outside = (np.bincount(groups.codes, part) for part in (roles.inside, roles.outside))
    leaders = [
        ", ".join(cell_text(names[at]) for at in own[:_LEADERS]) for own in roles.leaders(groups.codes)
    ]
    shares = inside / np.where(inside + outside > 0, inside + outside, np.nan)
    header = ["Community", "Size", "Share", "Links inside", "Best connected"]
    return padded(table(header, groups.levels, sizes, sizes / found.size, shares, leaders)[: room + 1], room)


@cell_function(
    "Networks",
    example=Example(
        (TRIANGLES, _HALVES, 2), [["Node", "Community", "Bridges to", "Links outside"], ["C", 1, 2, 0.333]]
    ),
)
def bridges(graph: GraphRange, labels: NodeLabels, room: Listed = 10) -> Rows:
    """The nodes that join communities, from the one with the most weight both inside and outside its own.

    Each has the other community that it is most linked to, and the share of its links that go outside.
    """
    found, names, groups = _labelled(graph, labels)
    roles = roles_of(found, groups.codes)
    nodes, levels = roles.bridges()[:room], np.array(groups.levels, object)
    rows = table(
        ["Node", "Community", "Bridges to", "Links outside"],
        [names[node] for node in nodes.tolist()],
        levels[groups.codes[nodes]],
        levels[roles.partner[nodes]],
        roles.outside[nodes] / (roles.inside + roles.outside)[nodes],
    )
    return padded(rows, room)


@cell_function(
    "Networks", example=Example((TRIANGLES, _HALVES, 2), [["Name", "X", "Y", "X 1", "Y 1"], ["C"]])
)
def community_map(
    graph: GraphRange,
    labels: NodeLabels,
    groups: Annotated[int, Arg("How many communities get their own columns.", 1, 100)] = 10,
    named: Annotated[int, Arg("How many leading nodes to name.", 1, _PLOTTED)] = 10,
    seed: Seed = 0,
) -> Rows:
    """Points for a scatter chart of communities, at the places that GRAPH_LAYOUT gives.

    The first three columns have the leading nodes, taken from each community in turn. Then come two columns
    for each community, and two for all the others. Each has 400 points: repeats, or a sample of a large one.
    """
    found, names, communities = _labelled(graph, labels)
    places, codes = places_of(found, seed), np.minimum(communities.codes, groups)
    ranked = roles_of(found, communities.codes).leaders(communities.codes)[:groups]
    turns = sorted((rank, at, node) for at, own in enumerate(ranked) for rank, node in enumerate(own[:named]))
    leaders = np.resize([node for *_, node in turns[:named]], _PLOTTED)
    header = ["Name", "X", "Y", *(f"{axis} {at + 1}" for at in range(groups + 1) for axis in "XY")]
    points = scatter_columns(places, codes, groups + 1, _PLOTTED)
    return table(header, [names[node] for node in leaders.tolist()], *places[leaders].T, *points.T)


@cell_function(
    "Networks", example=Example((TRIANGLES,), [["Modularity", "Shuffled", "Beyond chance"], [0.357]])
)
def community_test(
    data: Annotated[Grid, "A graph or, with neighbours, a table whose rows are the nodes."],
    method: SearchMethod = "best",
    seed: Seed = 0,
    resolution: Resolution = 1.0,
    neighbours: Annotated[int | None, Arg("Links rows as KNN_GRAPH does.", 1, default="none")] = None,
    metric: DistanceMetric = "euclidean",
    standardize: Standardize = False,
    columns: Columns = None,
) -> Rows:
    """The modularity of the best communities, beside that of the best communities in shuffled data.

    The best grouping of a random network scores well above 0, so only this comparison shows that communities
    are real. A graph is rewired six times, and each node keeps its number of links.

    Linking similar rows makes communities out of any table. So for such a graph give the table itself, which
    is linked to its nearest `neighbours`, both as it is and shuffled. Of more than 2,000 rows, a sample is
    tested.
    """
    search = method, seed, resolution
    if neighbours is None:
        found = named_graph(data)[0]
        if not len(found.weights):
            raise InputError(f"{data.label} has no links, so it has no modularity.")
        scores = _rewired_scores(found, *search)
    else:
        answers = answers_in(read_table(data), columns)
        scaled = is_scaled(answers, standardize, metric)
        scores = _shuffled_scores(answers.values, answers.categorical, scaled, neighbours, metric, *search)
    own, by_chance = scores[0], scores[1:]
    return [
        ["Modularity", "Shuffled", "Beyond chance"],
        [own, by_chance.mean(), beats_chance(own, by_chance, 0.02)],
    ]


def _best_modularity(graph: graphs.Network, method: Method, seed: int, resolution: float) -> float:
    if not len(graph.weights):
        return 0.0
    return graphs.modularity(graph, communities_of(graph, method, seed, resolution), resolution)


@cached
def _rewired_scores(graph: graphs.Network, method: Method, seed: int, resolution: float) -> np.ndarray:
    random = np.random.default_rng(seed)
    copies = (rewired(graph, random) if at else graph for at in range(_SHUFFLES + 1))
    return np.array([_best_modularity(copy, method, seed, resolution) for copy in copies])


@cached
def _shuffled_scores(
    values: np.ndarray,
    categorical: np.ndarray,
    standardize: bool,
    neighbours: int,
    metric: Metric,
    method: Method,
    seed: int,
    resolution: float,
) -> np.ndarray:
    from datasmart_xl.analytics.neighbours import nearest_neighbours

    random = np.random.default_rng(seed)
    values = values[np.sort(random.permutation(len(values))[:_TESTED_ROWS])]
    encoding = Encoding.of(values, categorical, standardize)
    are_purchases = not standardize and metric in ("cosine", "jaccard") and (values >= 0).all()
    # Shuffling keeps the gaps in each column, and so keeps communities that rest on those.
    ways = [shuffled_purchases] if are_purchases else [shuffled_columns, smoothed_columns]

    def linked(rows: np.ndarray) -> graphs.Network:
        points = filled_with_means(encoding.apply(rows))
        nearest = nearest_neighbours(points, min(neighbours, len(points) - 1), metric).index
        sources = np.repeat(np.arange(len(points)), nearest.shape[1])
        return graphs.Network(len(points), sources, nearest.ravel(), np.ones(nearest.size))

    if len(values) < 2:
        raise InputError("The table has only one row, so it has no links.")

    def score(rows: np.ndarray) -> float:
        return _best_modularity(linked(rows), method, seed, resolution)

    by_chance = min(([score(way(values, random)) for _ in range(_SHUFFLES)] for way in ways), key=sum)
    return np.array([score(values), *by_chance])
