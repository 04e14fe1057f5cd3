"""A random network in which every node has as many links as in a given one (Maslov and Sneppen, 2002)."""

import numpy as np

from datasmart_xl.analytics.networks.graph import Network

_ROUNDS = 12


def rewired(graph: Network, random: np.random.Generator) -> Network:
    """Pairs of links swap ends, unless that repeats a link or makes a loop. The weights are dealt anew."""
    simple = graph.merged()
    ends, half = np.array([simple.sources, simple.targets]), len(simple.weights) // 2

    def keys(pairs: np.ndarray) -> np.ndarray:
        return pairs.min(axis=0) * graph.size + pairs.max(axis=0)

    for _ in range(_ROUNDS):
        ends = random.permuted(ends[:, random.permutation(ends.shape[1])], axis=0)
        swapped = np.array([ends[0, : 2 * half], np.roll(ends[1, : 2 * half], half)])
        _, which, times = np.unique(keys(np.hstack([swapped, ends])), return_inverse=True, return_counts=True)
        is_new = (times[which[: 2 * half]] == 1) & (swapped[0] != swapped[1])
        taken = np.flatnonzero(is_new & np.roll(is_new, half))
        ends[:, taken] = swapped[:, taken]
    return Network(graph.size, ends[0], ends[1], random.permutation(simple.weights), mutual=True)
