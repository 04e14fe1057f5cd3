"""Finding communities, with as much search as the graph's size allows."""

from typing import Literal

import numpy as np

from datasmart_xl.analytics.networks.adjacency import (
    Links,
    connected_parts,
    links_of,
    quality,
)
from datasmart_xl.analytics.networks.divisive import divide
from datasmart_xl.analytics.networks.graph import Integers, Network
from datasmart_xl.analytics.networks.louvain import TINY, regroup, search, search_cores
from datasmart_xl.analytics.random_draws import RandomState, random_state

# Effort is counted in edges visited, not in time, so that every machine gives the same answer.
_EDGE_VISITS = 2_000_000
_QUICK_RUNS, _CORE_PASSES = 6, 16
_SEEDED_PASSES, _AMPLE_PASSES = 16, 56
_MIXING_PASSES = 8
_FEW_NODES = 50
_MOST_CUTS = 40


def find_communities(
    graph: Network, method: Literal["best", "divisive"], seed: int, resolution: float = 1.0
) -> Integers:
    """Each node's community, numbered from 0, largest first. Every community is connected."""
    links = links_of(graph, resolution)
    affordable = _EDGE_VISITS // (len(graph.weights) + graph.size)
    if method == "divisive":
        labels = divide(links, min(max(1, affordable // 20), _MOST_CUTS), random_state(seed))
    elif affordable < _AMPLE_PASSES:
        labels = search(links, max(4, affordable), random_state(seed))
    else:
        # The two searches fail on different graphs. No seed does worse than the first, which has none.
        state = random_state(seed)
        steady = search_cores(links, _QUICK_RUNS, _CORE_PASSES, np.zeros(1, np.uint64))
        seeded = search(links, _AMPLE_PASSES if graph.size <= _FEW_NODES else _SEEDED_PASSES, state)
        labels = _best_of_both(links, steady, seeded, state)
    labels = connected_parts(links, labels)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _best_of_both(links: Links, one: Integers, other: Integers, state: RandomState) -> Integers:
    """Where two answers differ, each is often right about a different part of the graph."""
    first, second = quality(links, one), quality(links, other)
    if abs(first - second) > TINY:
        mixed = regroup(links, one * len(one) + other, _MIXING_PASSES, state)
        if quality(links, mixed) > max(first, second) + TINY:
            return mixed
    return other if second > first else one


def warm_up() -> None:
    path = Network(4, np.arange(3), np.arange(1, 4), np.ones(3))
    find_communities(path, "best", 0)
    find_communities(path, "divisive", 0)
