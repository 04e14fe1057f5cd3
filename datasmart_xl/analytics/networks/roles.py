"""The part that each node plays among communities: leading its own, or bridging to others."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.networks.graph import Floats, Integers, Network


@dataclass(frozen=True)
class Roles:
    """For each node: the weight of its links inside and outside its community.

    `partner` is the other community that it is most linked to, or -1.
    """

    inside: Floats
    outside: Floats
    partner: Integers

    def leaders(self, labels: Integers) -> list[Integers]:
        """The nodes of each community, from the one that is best connected within it."""
        order = np.lexsort((-self.outside, -self.inside, labels))
        return np.split(order, np.cumsum(np.bincount(labels))[:-1])

    def bridges(self) -> Integers:
        """The nodes that have links outside, from the one with most weight on both sides."""
        both_sides = self.inside * self.outside / np.maximum(self.inside + self.outside, 1e-300)
        return np.argsort(-both_sides, kind="stable")[: np.count_nonzero(both_sides)]


def roles_of(graph: Network, labels: Integers) -> Roles:
    nodes, weights = np.concatenate([graph.sources, graph.targets]), np.tile(graph.weights, 2)
    reached = labels[np.concatenate([graph.targets, graph.sources])]
    away = reached != labels[nodes]
    pairs, which = np.unique(nodes[away] * graph.size + reached[away], return_inverse=True)
    # Later assignments win, so the strongest tie of each node is made last.
    pairs = pairs[np.argsort(np.bincount(which, weights[away]), kind="stable")]
    partner = np.full(graph.size, -1)
    partner[pairs // graph.size] = pairs % graph.size
    inside, outside = (np.bincount(nodes, weights * side, graph.size).astype(float) for side in (~away, away))
    return Roles(inside, outside, partner)
