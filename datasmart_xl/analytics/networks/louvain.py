"""Louvain with a refinement step: the Leiden method (Traag, Waltman and van Eck, 2019)."""

import numpy as np

from datasmart_xl.analytics.compiled import bare_kernel, kernel
from datasmart_xl.analytics.networks.adjacency import (
    Links,
    collapse,
    connected_parts,
    quality,
    renumber,
    shuffled,
)
from datasmart_xl.analytics.networks.graph import Floats, Integers
from datasmart_xl.analytics.random_draws import RandomState, random_below

# Gains below this are rounding.
TINY = 1e-14


@bare_kernel
def _best_met(
    met: np.ndarray, pull: Floats, mass: float, totals: Floats, best: int, most: float
) -> tuple[int, float]:
    """The label that gains most, if that beats `most`, and its gain. Clears `pull` for the next node."""
    for label in met:
        gain = pull[label] - mass * totals[label]
        if gain > most:
            best, most = np.int64(label), gain  # type: ignore[assignment]
        pull[label] = 0
    return best, most


@kernel
def move_nodes(links: Links, labels: Integers, state: RandomState) -> None:
    """Moves nodes to the community that gains most, revisiting the neighbours of each that moves."""
    starts, neighbours, weights, masses = links
    size = len(labels)
    totals = np.zeros(size)
    members = np.zeros(size, np.int64)
    for node in range(size):
        totals[labels[node]] += masses[node]
        members[labels[node]] += 1
    unused = np.empty(size, np.int64)
    spare = 0
    for empty in range(size):
        if members[empty] == 0:
            unused[spare] = empty
            spare += 1

    queue = shuffled(state, size)
    settled = np.zeros(size, np.int64)
    pull = np.zeros(size)
    met = np.empty(size + 1, np.uint32)
    head, waiting = 0, size
    while waiting:
        node = queue[head]
        head = head + 1 if head + 1 < size else 0
        waiting -= 1
        settled[node] = 1
        found = 0
        for link in range(starts[node], starts[node + 1]):
            label = np.uint32(labels[neighbours[link]])
            met[found] = label
            found += pull[label] == 0
            pull[label] += weights[link]

        own = labels[node]
        totals[own] -= masses[node]
        members[own] -= 1
        staying = pull[own] - masses[node] * totals[own] + TINY
        best, most = _best_met(met[:found], pull, masses[node], totals, own, staying)
        if most < 0 and members[own]:
            spare -= 1
            best = unused[spare]
        totals[best] += masses[node]
        members[best] += 1
        if best == own:
            continue

        labels[node] = best
        if members[own] == 0:
            unused[spare] = own
            spare += 1
        for link in range(starts[node], starts[node + 1]):
            other = neighbours[link]
            if settled[other] and labels[other] != best:
                settled[other] = 0
                queue[head + waiting - (size if head + waiting >= size else 0)] = other
                waiting += 1


@kernel
def refine(links: Links, labels: Integers, state: RandomState) -> Integers:
    """Small connected groups inside each community, which the next level can move as one."""
    starts, neighbours, weights, masses = links
    size = len(labels)
    groups = np.arange(size)
    totals = masses.copy()
    joined = np.zeros(size, np.int64)
    pull = np.zeros(size)
    met = np.empty(size + 1, np.uint32)
    for node in shuffled(state, size):
        if joined[node]:
            continue
        found = 0
        for link in range(starts[node], starts[node + 1]):
            if labels[neighbours[link]] == labels[node]:
                group = np.uint32(groups[neighbours[link]])
                met[found] = group
                found += pull[group] == 0
                pull[group] += weights[link]
        best, _ = _best_met(met[:found], pull, masses[node], totals, node, 0.0)
        if best != node:
            groups[node] = best
            totals[best] += masses[node]
            joined[best] = 1
    return groups


@kernel
def improve(links: Links, start: Integers, state: RandomState) -> Integers:
    """One pass from `start`, through ever coarser graphs. The result is never worse."""
    labels = start.copy()
    place = np.arange(len(start))
    while True:
        size = len(labels)
        move_nodes(links, labels, state)
        if renumber(labels, size) == size:
            break
        groups = refine(links, labels, state)
        count = renumber(groups, size)
        if count == size:
            break
        coarse = np.empty(count, np.int64)
        for node in range(size):
            coarse[groups[node]] = labels[node]
        for node in range(len(place)):
            place[node] = groups[place[node]]
        links, labels = collapse(links, groups, count), coarse
    for node in range(len(place)):
        place[node] = labels[place[node]]
    return place


@kernel
def _loosen(labels: Integers, state: RandomState) -> Integers:
    """Takes a random half of the nodes out of their communities."""
    size = len(labels)
    loosened = labels.copy()
    for node in range(size):
        if random_below(state, 2):
            loosened[node] = size + node
    renumber(loosened, 2 * size)
    return loosened


@kernel
def _redraw_border(links: Links, labels: Integers, state: RandomState) -> Integers:
    """Breaks up or joins the communities at the two ends of a random link that crosses between them."""
    starts, neighbours, _, _ = links
    size = len(labels)
    one = other = labels[random_below(state, size)]
    for _attempt in range(size):
        node = random_below(state, size)
        degree = int(starts[node + 1] - starts[node])
        if degree:
            one, other = labels[node], labels[neighbours[starts[node] + random_below(state, degree)]]
            if one != other:
                break
    join = random_below(state, 3) == 0
    disturbed = labels.copy()
    for node in range(size):
        if labels[node] in (one, other):
            disturbed[node] = one if join else size + node
    renumber(disturbed, 2 * size)
    return disturbed


@kernel
def search(links: Links, passes: int, state: RandomState) -> Integers:
    """Improves until a pass gains nothing, then disturbs the best so far and improves that."""
    best = np.arange(len(links[3]))
    most = quality(links, best)
    idle = 0
    for _ in range(passes):
        start = best
        if idle:
            start = _redraw_border(links, best, state) if idle % 2 else _loosen(best, state)
        labels = improve(links, start, state)
        score = quality(links, labels)
        idle = 0 if score > most + TINY else idle + 1
        if score >= most - TINY:
            best, most = labels, score
    return best


def search_cores(links: Links, runs: int, passes: int, state: RandomState) -> Integers:
    """Searches among the groups that several quick runs keep whole (Ovelgönne and Geyer-Schulz, 2013)."""
    alone = np.arange(len(links[3]))
    best, most = alone, -np.inf
    # A hash of each node's communities so far. It may wrap around.
    histories = np.zeros(len(alone), np.int64)
    for _ in range(runs):
        labels = improve(links, improve(links, alone, state), state)
        score = quality(links, labels)
        if score > most:
            best, most = labels, score
        histories = histories * 1_000_003 + labels
    labels = regroup(links, histories, passes, state)
    return labels if quality(links, labels) > most else best


def regroup(links: Links, groups: Integers, passes: int, state: RandomState) -> Integers:
    """Searches with each group kept whole, and then frees the nodes."""
    cores = connected_parts(links, groups)
    joined = search(collapse(links, cores, cores.max() + 1), passes, state)
    return improve(links, joined[cores], state)
