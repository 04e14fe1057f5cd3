import networkx
import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.analytics.networks.graph import Network
from datasmart_xl.analytics.networks.rewiring import rewired
from datasmart_xl.analytics.shuffling import shuffled_purchases


def edges(graph):
    return [["From", "To"], *([f"N{one}", f"N{other}"] for one, other in graph.edges)]


@pytest.mark.parametrize("seed", range(2))
def test_a_random_network_scores_well_above_0_and_is_still_chance(seed):
    own, shuffled, is_real = call("COMMUNITY_TEST", edges(networkx.gnm_random_graph(150, 450, seed)))[1]
    assert own > 0.3 and shuffled == pytest.approx(own, abs=0.03) and not is_real


def test_the_karate_club_is_more_than_chance():
    assert call("COMMUNITY_TEST", edges(networkx.karate_club_graph()))[1][2] is True


def test_linked_rows_are_tested_against_a_shuffled_table():
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, 4))
    assert call("COMMUNITY_TEST", noise.tolist(), neighbours=8)[1][2] is False
    assert call("COMMUNITY_TEST", (noise + 5 * np.eye(4)[np.arange(200) % 4]).tolist(), neighbours=8)[1][2]


def test_rewiring_keeps_every_degree_and_repeats_no_link():
    sources, targets = np.array(networkx.barabasi_albert_graph(80, 4, 0).edges).T
    graph = Network(80, sources, targets, np.ones(len(sources)))
    copy = rewired(graph, np.random.default_rng(0))
    links = set(map(frozenset, zip(copy.sources, copy.targets, strict=True)))
    assert (copy.strengths() == graph.strengths()).all() and len(links) == len(sources)
    assert len(links & set(map(frozenset, zip(sources, targets, strict=True)))) < 0.3 * len(links)


def test_shuffled_purchases_keep_each_rows_and_each_items_total():
    counts = np.random.default_rng(0).poisson(0.7, (50, 12)).astype(float)
    copy = shuffled_purchases(counts, np.random.default_rng(1))
    assert all((copy.sum(axis) == counts.sum(axis)).all() for axis in (0, 1)) and (copy != counts).any()


def test_the_node_between_two_cliques_is_the_first_bridge():
    graph = networkx.disjoint_union(networkx.complete_graph(6), networkx.complete_graph(5))
    graph.add_edges_from([(0, 6), (0, 7)])
    links = edges(graph)
    assert call("BRIDGES", links, call("COMMUNITIES", links), 1)[1] == ["N0", 1, 2, pytest.approx(2 / 7)]
