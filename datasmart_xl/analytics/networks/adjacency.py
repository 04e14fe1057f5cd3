"""Each node's neighbours, in the form that the compiled searches walk."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.networks.graph import Floats, Integers, Network
from datasmart_xl.analytics.random_draws import RandomState, random_below

# Unsigned, so that compiled code need not check for positions counted from the end.
Indices: TypeAlias = NDArray[np.uint32]
# (starts, neighbours, weights, masses). Node i's links are starts[i]:starts[i + 1], with no loops.
Links: TypeAlias = tuple[Indices, Indices, Floats, Floats]


def links_of(graph: Network, resolution: float = 1.0) -> Links:
    """Scaled so that putting two nodes together gains `weight - mass * mass`, in half modularity."""
    total = 2 * graph.weights.sum() or 1.0
    masses = graph.strengths() / total * np.sqrt(resolution)
    sources, targets = (np.ascontiguousarray(ends, np.int64) for ends in (graph.sources, graph.targets))
    return _both_ways(sources, targets, graph.weights / total, masses)


@kernel
def _both_ways(sources: Integers, targets: Integers, edge_weights: Floats, masses: Floats) -> Links:
    starts = np.zeros(len(masses) + 1, np.uint32)
    for edge in range(len(sources)):
        if sources[edge] != targets[edge]:
            starts[sources[edge]] += 1
            starts[targets[edge]] += 1
    for node in range(len(masses)):
        starts[node + 1] += starts[node]
    neighbours = np.empty(starts[-1], np.uint32)
    weights = np.empty(starts[-1])
    for edge in range(len(sources)):
        if sources[edge] != targets[edge]:
            for node, other in ((sources[edge], targets[edge]), (targets[edge], sources[edge])):
                starts[node] -= 1
                neighbours[starts[node]] = other
                weights[starts[node]] = edge_weights[edge]
    return starts, neighbours, weights, masses


@kernel
def shuffled(state: RandomState, size: int) -> Integers:
    order = np.zeros(size, np.int64)
    for node in range(size):
        place = random_below(state, node + 1)
        order[node] = order[place]
        order[place] = node
    return order


@kernel
def renumber(labels: Integers, limit: int) -> int:
    """Numbers labels, all below `limit`, from 0 in place, and says how many there are."""
    numbers = np.zeros(limit, np.int64)
    count = 0
    for node in range(len(labels)):
        if numbers[labels[node]] == 0:
            count += 1
            numbers[labels[node]] = count
        labels[node] = numbers[labels[node]] - 1
    return count


@kernel
def collapse(links: Links, groups: Integers, count: int) -> Links:
    """The graph with a node for each group."""
    starts, neighbours, weights, masses = links
    # Each group's members are a chain: `first` and `following` hold a node's number plus one.
    first = np.zeros(count, np.int64)
    following = np.zeros(len(groups), np.int64)
    group_masses = np.zeros(count)
    for node in range(len(groups)):
        following[node] = first[groups[node]]
        first[groups[node]] = node + 1
        group_masses[groups[node]] += masses[node]

    group_starts = np.zeros(count + 1, np.uint32)
    group_neighbours = np.empty(len(neighbours), np.uint32)
    group_weights = np.empty(len(neighbours))
    slot_after = np.zeros(count, np.int64)
    filled = 0
    for group in range(count):
        node = first[group] - 1
        while node >= 0:
            for link in range(starts[node], starts[node + 1]):
                other = np.uint32(groups[neighbours[link]])
                if other == group:
                    continue
                if slot_after[other] > group_starts[group]:
                    group_weights[slot_after[other] - 1] += weights[link]
                else:
                    group_neighbours[filled] = other
                    group_weights[filled] = weights[link]
                    filled += 1
                    slot_after[other] = filled
            node = following[node] - 1
        group_starts[group + 1] = filled
    return group_starts, group_neighbours[:filled], group_weights[:filled], group_masses


@kernel
def connected_parts(links: Links, labels: Integers) -> Integers:
    """`labels` with each community cut into its connected pieces, which never lowers modularity."""
    starts, neighbours, _, _ = links
    parts = np.zeros(len(labels), np.int64)
    stack = np.empty(len(labels), np.int64)
    count = 0
    for root in range(len(labels)):
        if parts[root]:
            continue
        count += 1
        parts[root] = count
        stack[0] = root
        height = 1
        while height:
            height -= 1
            node = stack[height]
            for link in range(starts[node], starts[node + 1]):
                other = neighbours[link]
                if not parts[other] and labels[other] == labels[node]:
                    parts[other] = count
                    stack[height] = other
                    height += 1
    renumber(parts, count + 1)
    return parts


@kernel
def quality(links: Links, labels: Integers) -> float:
    """Modularity, apart from the constant that loops add. Labels are below the number of nodes."""
    starts, neighbours, weights, masses = links
    totals = np.zeros(len(labels))
    score = 0.0
    for node in range(len(labels)):
        totals[labels[node]] += masses[node]
        for link in range(starts[node], starts[node + 1]):
            score += weights[link] * (labels[neighbours[link]] == labels[node])
    for total in totals:
        score -= total * total
    return score
