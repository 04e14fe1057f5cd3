"""Communities by cutting in two, again and again, while modularity rises (Newman, 2006)."""

import numpy as np

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.networks.adjacency import (
    Links,
    collapse,
    connected_parts,
    quality,
    renumber,
)
from datasmart_xl.analytics.networks.graph import Integers
from datasmart_xl.analytics.networks.louvain import TINY, improve
from datasmart_xl.analytics.random_draws import RandomState, random_below

_COARSE_STARTS = 8
_MOST_SWEEPS = 50


@kernel
def _inside(links: Links, members: Integers, place: Integers) -> Links:
    """The links among `members`, which keep their masses. `place` is scratch space, all -1."""
    starts, neighbours, weights, masses = links
    room = 0
    for index, node in enumerate(members):
        place[node] = index
        room += int(starts[node + 1] - starts[node])
    own_starts = np.zeros(len(members) + 1, np.uint32)
    own_neighbours = np.empty(room, np.uint32)
    own_weights = np.empty(room)
    own_masses = np.empty(len(members))
    filled = 0
    for index, node in enumerate(members):
        for link in range(starts[node], starts[node + 1]):
            if place[neighbours[link]] >= 0:
                own_neighbours[filled] = place[neighbours[link]]
                own_weights[filled] = weights[link]
                filled += 1
        own_starts[index + 1] = filled
        own_masses[index] = masses[node]
    for node in members:
        place[node] = -1
    return own_starts, own_neighbours[:filled], own_weights[:filled], own_masses


@kernel
def _settle(links: Links, sides: Integers) -> float:
    """Sends nodes to the other side while that gains, and returns the quality reached."""
    starts, neighbours, weights, masses = links
    balance = 0.0
    for node in range(len(sides)):
        balance += masses[node] * (2 * sides[node] - 1)
    for _ in range(_MOST_SWEEPS):
        moved = False
        for node in range(len(sides)):
            sign = 2 * sides[node] - 1
            pull = -masses[node] * (balance - sign * masses[node])
            for link in range(starts[node], starts[node + 1]):
                pull += weights[link] * (2 * sides[neighbours[link]] - 1)
            if pull * sign < -TINY:
                sides[node] = 1 - sides[node]
                balance -= 2 * sign * masses[node]
                moved = True
        if not moved:
            break
    return quality(links, sides)


@kernel
def _random_cut(links: Links, state: RandomState) -> Integers:
    """The best of a few cuts, each settled from a random start."""
    size = len(links[3])
    best, most = np.zeros(size, np.int64), -np.inf
    for _ in range(_COARSE_STARTS):
        sides = np.empty(size, np.int64)
        for node in range(size):
            sides[node] = random_below(state, 2)
        score = _settle(links, sides)
        if score > most:
            best, most = sides, score
    return best


def best_cut(links: Links, attempts: int, state: RandomState) -> Integers:
    """Side 0 or 1 for each node; all 0 when no cut gains.

    Moving one node at a time cannot carry a tight group across, so each attempt first places whole groups.
    """
    size = len(links[3])
    best = np.zeros(size, np.int64)
    most = quality(links, best) + TINY
    for _ in range(attempts):
        sides = improve(links, np.arange(size), state)
        count = renumber(sides, size)
        if count > 1:
            sides = _random_cut(collapse(links, sides, count), state)[sides]
        else:
            sides = _random_cut(links, state)
        score = _settle(links, sides)
        if score > most:
            best, most = sides, score + TINY
    return best


def divide(links: Links, attempts: int, state: RandomState) -> Integers:
    """A label for each node. A cut, once made, is never undone."""
    size = len(links[3])
    labels = connected_parts(links, np.zeros(size, np.int64))
    pending = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    place = np.full(size, -1, np.int64)
    while pending:
        members = pending.pop()
        labels[members] = members[0]
        if len(members) > 1:
            sides = best_cut(_inside(links, members, place), attempts, state)
            if 0 < sides.sum() < len(members):
                pending += [members[sides == 0], members[sides == 1]]
    return labels
