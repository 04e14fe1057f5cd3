import random
from itertools import pairwise

import igraph
import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from datasmart_xl import call
from datasmart_xl.analytics.networks.adjacency import links_of, quality
from datasmart_xl.analytics.networks.communities import find_communities
from datasmart_xl.analytics.networks.graph import from_matrix
from datasmart_xl.cells.values import CellError
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared


@pytest.fixture(scope="module")
def wine():
    book = Snapshot.open(shared("book/WineNetwork.xlsx"))
    return lambda address: book.rows(book.resolve(address))


@pytest.fixture(scope="module")
def wine_graph(wine):
    matrix = wine("Matrix!H1:DC33")
    customers = [["Customer", *(f"Offer {n}" for n in range(1, 33))], *map(list, zip(*matrix, strict=True))]
    return call("R_NEIGHBORHOOD", call("COSINE_SIMILARITY", customers))


def modularity_of(graph, *options):
    [[score]] = call("MODULARITY", graph, call("COMMUNITIES", graph, *options))
    return score


def random_edges(seed, nodes=60, count=150):
    """With loops, repeats and a lone node."""
    generator = np.random.default_rng(seed)
    ends = generator.integers(0, nodes, (count, 2)).tolist()
    weights = generator.integers(1, 5, count).tolist()
    rows = [[f"né{a}", f"né{b}", w] for (a, b), w in zip(ends, weights, strict=True)]
    return [["From", "To", "Weight"], *rows, ["alone", None, None]]


def as_igraph(edges, names, directed=False):
    graph = igraph.Graph(directed=directed)
    graph.add_vertices(names)
    graph.add_edges([row[:2] for row in edges[1:-1]], {"weight": [row[2] for row in edges[1:-1]]})
    return graph


def test_the_wine_graph_is_the_workbooks(wine, wine_graph):
    assert sum(sum(row[1:]) for row in wine_graph[1:]) == 858
    assert wine_graph[1:] == wine("'r-NeighborhoodAdj'!A2:CW101")
    assert call("R_NEIGHBORHOOD", wine("Similarity!B2:CX102"), 0.5)[1:] == wine_graph[1:]
    assert call("NODE_DEGREE", wine("'r-NeighborhoodAdj'!A1:CX102"))[1] == ["Adams", 14, 14, 14]


def test_modularity_of_the_books_communities(wine, wine_graph):
    assert call("MODULARITY", wine_graph, wine("Communities!D1:D101")) == [
        [pytest.approx(0.546359, abs=1e-6)]
    ]
    assert call("MODULARITY", wine_graph, wine("CommunitiesGephi!A1:B101")) == [
        [pytest.approx(0.549, abs=1e-3)]
    ]


@pytest.mark.parametrize(("method", "least", "seeds"), [("best", 0.558584, 200), ("divisive", 0.5516, 30)])
def test_any_seed_beats_the_book(wine_graph, method, least, seeds):
    assert min(modularity_of(wine_graph, method, seed) for seed in range(seeds)) >= least


def test_friends_degrees():
    book = Snapshot.open(shared("book/FriendsGraph.xlsx"))
    degrees = call("NODE_DEGREE", book.rows(book.resolve("FriendsGraph!A1:G7")))
    assert [row[1] for row in degrees[1:]] == [1, 3, 3, 1, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_measures_match_igraph(seed):
    edges = random_edges(seed)
    names, entering, leaving, strengths = map(list, zip(*call("NODE_DEGREE", edges)[1:], strict=True))
    directed = as_igraph(edges, names, directed=True)
    assert (entering, leaving) == (directed.indegree(), directed.outdegree())
    assert strengths == directed.strength(weights="weight")

    labels = np.random.default_rng(seed).integers(0, 4, len(names)).tolist()
    expected = as_igraph(edges, names).modularity(labels, "weight", resolution=1.5)
    assert call("MODULARITY", edges, labels, 1.5) == [[pytest.approx(expected)]]
    named = sorted(map(list, zip(names, labels, strict=True)))
    assert call("MODULARITY", edges, named, 1.5) == [[pytest.approx(expected)]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", ["best", "divisive"])
def test_communities_are_connected_ordered_and_good(seed, method):
    edges = random_edges(seed)
    names, labels = map(list, zip(*call("COMMUNITIES", edges, method)[1:], strict=True))
    graph = as_igraph(edges, names)
    sizes = np.bincount(labels)[1:].tolist()
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[labels[names.index("alone")] - 1] == 1
    assert all(part.is_connected() for part in igraph.VertexClustering(graph, labels).subgraphs()[1:])
    random.seed(seed)
    peer = graph.community_leiden("modularity", "weight", n_iterations=-1).modularity
    assert graph.modularity(labels, "weight") >= peer - (1e-9 if method == "best" else 0.03)


@pytest.mark.parametrize("seed", range(8))
def test_small_graphs_reach_the_optimum(seed):
    edges = random_edges(seed, nodes=8, count=12)
    graph = as_igraph(edges, [row[0] for row in call("NODE_DEGREE", edges)[1:]])

    def partitions(size):
        if not size:
            return [[]]
        return [[*rest, label] for rest in partitions(size - 1) for label in range(max(rest, default=-1) + 2)]

    best = max(graph.modularity(labels, "weight") for labels in partitions(graph.vcount()))
    assert modularity_of(edges) == pytest.approx(best)


def test_a_graph_with_no_links():
    empty = np.zeros((4, 4))
    assert [row[1] for row in call("COMMUNITIES", empty)[1:]] == [1, 2, 3, 4]
    assert len({tuple(row[1:]) for row in call("GRAPH_LAYOUT", empty)[1:]}) == 4
    assert call("MODULARITY", empty, [1, 1, 2, 2]) == [[CellError.VALUE]]
    assert call("R_NEIGHBORHOOD", empty) == empty.tolist()


def test_r_is_compared_to_15_digits():
    near, below = 1 / (2**0.5 * 2**0.5), 0.499999999999999
    assert near < 0.5
    similarity = [[1, near, below], [near, 1, -0.2], [below, -0.2, 1]]
    assert call("R_NEIGHBORHOOD", similarity, 0.5) == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_knn_graph_matches_scikit_learn_and_keeps_the_rows_order():
    data = np.random.default_rng(0).normal(size=(50, 3))
    edges = call("KNN_GRAPH", data, 4, "manhattan")
    nearest = NearestNeighbors(n_neighbors=4, metric="manhattan").fit(data).kneighbors()[1]
    assert [row[1] - 1 for row in edges[1:]] == nearest.ravel().tolist()
    assert [row[0] for row in call("COMMUNITIES", edges)[1:]] == list(range(1, 51))


@pytest.mark.parametrize("side", [6, 40])
def test_layout_unfolds_a_lattice(side):
    edges = igraph.Graph.Lattice([side, side], circular=False).get_edgelist()
    places = np.array(sorted(call("GRAPH_LAYOUT", edges)[1:]))[:, 1:]
    truth = np.array([divmod(node, side) for node in range(side * side)])
    one, other = np.random.default_rng(0).integers(0, side * side, (2, 2000))
    distances = [np.linalg.norm(points[one] - points[other], axis=1) for points in (places, truth)]
    assert np.corrcoef(distances)[0, 1] > 0.95
    assert (places.min(), places.max()) == pytest.approx((0, 1))


@pytest.mark.parametrize(("room", "complete"), [((), True), ((0, 30, 20), True), ((0, 4, 20), False)])
def test_lines_draw_only_real_links(room, complete):
    edges = random_edges(3, nodes=80, count=90)
    node_at = {(x, y): name for name, x, y in call("GRAPH_LAYOUT", edges)[1:]}
    _, *rows = call("GRAPH_LINES", edges, *room)
    lines = [[node_at[row[at], row[at + 1]] for row in rows] for at in range(0, len(rows[0]), 2)]
    drawn = {frozenset(step) for line in lines for step in pairwise(line) if step[0] != step[1]}
    real = {frozenset(row[:2]) for row in edges[1:-1] if row[0] != row[1]}
    assert drawn == real if complete else set() < drawn < real
    assert not room or (len(lines), len(rows)) == room[1:]


def test_the_order_of_the_nodes_seldom_matters(wine_graph):
    links, random = np.array([row[1:] for row in wine_graph[1:]], float), np.random.default_rng(0)
    graphs = [from_matrix(links[np.ix_(order, order)]) for order in random.random((3000, 100)).argsort()]
    scores = [quality(links_of(graph), find_communities(graph, "best", 0)) for graph in graphs]
    assert sum(score < 0.558584 for score in scores) <= 2
