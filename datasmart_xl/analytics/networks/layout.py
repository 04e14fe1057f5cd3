"""Places for a graph's nodes: links pull like springs and all nodes push, as in ForceAtlas2 (2014).

As in Walshaw's multilevel method (2003), a coarse copy of the graph is placed first and unfolded step by
step, so that large graphs do not stay tangled.
"""

import numpy as np

from datasmart_xl.analytics.compiled import kernel, vector_kernel
from datasmart_xl.analytics.networks.adjacency import (
    Links,
    collapse,
    links_of,
    renumber,
)
from datasmart_xl.analytics.networks.graph import Floats, Integers, Network
from datasmart_xl.analytics.networks.louvain import refine
from datasmart_xl.analytics.random_draws import RandomState, random_below, random_state

# In a larger graph, a node is pushed by this many others, drawn anew at each step.
_PUSHERS = 400
_FORCE_SUMS = 400_000_000
# Holds unlinked parts near the rest.
_GRAVITY = 0.4
_COARSEST = 8


@vector_kernel
def _push(x: float, y: float, xs: Floats, ys: Floats, masses: Floats) -> tuple[float, float]:
    along_x = along_y = 0.0
    for other in range(len(xs)):
        dx, dy = x - xs[other], y - ys[other]
        force = masses[other] / (dx * dx + dy * dy + 1e-4)
        along_x += dx * force
        along_y += dy * force
    return along_x, along_y


@kernel
def _relax(links: Links, xs: Floats, ys: Floats, gravity: float, strides: Floats, state: RandomState) -> None:
    """Moves each node with the forces on it, once for each stride and no farther than that."""
    starts, neighbours, weights, masses = links
    size = len(xs)
    pushers = min(size, _PUSHERS)
    for stride in strides:
        for node in range(size):
            first = random_below(state, size - pushers + 1)
            last = first + pushers
            force_x, force_y = _push(xs[node], ys[node], xs[first:last], ys[first:last], masses[first:last])
            force_x = (force_x * size / pushers - gravity * xs[node]) * masses[node]
            force_y = (force_y * size / pushers - gravity * ys[node]) * masses[node]
            stiffness = masses[node] * (gravity + 1)
            for link in range(starts[node], starts[node + 1]):
                force_x += (xs[neighbours[link]] - xs[node]) * weights[link]
                force_y += (ys[neighbours[link]] - ys[node]) * weights[link]
                stiffness += weights[link]
            scale = 1 / max(stiffness, np.sqrt(force_x * force_x + force_y * force_y) / stride)
            xs[node] += force_x * scale
            ys[node] += force_y * scale


def _coarsen(links: Links, state: RandomState) -> list[tuple[Links, Integers]]:
    """Ever smaller graphs, each with the group that its nodes join in the next."""
    levels: list[tuple[Links, Integers]] = []
    while True:
        size = len(links[3])
        groups = refine(links, np.zeros(size, np.int64), state)
        count = renumber(groups, size)
        if count < _COARSEST or count > 0.9 * size:
            return [*levels, (links, np.arange(size))]
        levels.append((links, groups))
        links = collapse(links, groups, count)


def layout(graph: Network, seed: int) -> Floats:
    """X and Y for each node, between 0 and 1, with the longer side across."""
    random, state = np.random.default_rng(seed), random_state(seed)
    # Shuffled, so that any run of nodes is a fair sample of them.
    place = random.permutation(graph.size)
    shuffled = Network(graph.size, place[graph.sources], place[graph.targets], np.sqrt(graph.weights))
    levels = _coarsen(links_of(shuffled), state)
    counts: list[Floats] = [np.ones(graph.size)]
    for _, groups in levels[:-1]:
        counts.append(np.bincount(groups, counts[-1]).astype(float))

    # Links are weakened in a dense graph, which would otherwise shrink to a dot.
    tension = 6.0 * graph.size
    radius = np.sqrt(graph.size / _GRAVITY)
    points = random.normal(size=(2, len(counts[-1]))) * radius / 2
    for ((starts, neighbours, weights, _), groups), masses in zip(levels[::-1], counts[::-1], strict=True):
        spacing = radius / np.sqrt(len(masses))
        points = np.ascontiguousarray(points[:, groups] + random.normal(size=(2, len(groups))) * spacing / 4)
        work = len(masses) * min(len(masses), _PUSHERS) + 10 * len(neighbours)
        strides = np.geomspace(radius / 8, spacing / 50, np.clip(_FORCE_SUMS // work, 20, 300))
        _relax(
            (starts, neighbours, weights * tension, masses), points[0], points[1], _GRAVITY, strides, state
        )
    return _fit_unit_square(points.T[place])


def _fit_unit_square(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    x, y = centred.T
    angle = np.arctan2(2 * (x * y).sum(), (x * x - y * y).sum()) / 2
    turned = np.column_stack([x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)])
    low, high = turned.min(axis=0), turned.max(axis=0)
    return np.clip((turned - (low + high) / 2) / ((high - low).max() or 1.0) + 0.5, 0, 1)


def warm_up() -> None:
    layout(Network(40, np.arange(39), np.arange(1, 40), np.ones(39)), 0)
