"""A graph's links as a few unbroken lines, which is all that a scatter chart can draw."""

from collections.abc import Iterator

import numpy as np

from datasmart_xl.analytics.networks.graph import Integers, Network


def _walks(graph: Network, extra_links: int) -> list[list[int]]:
    """For each connected part, a walk that goes out and back along its links. The longest is first.

    It takes the links that reach a new node, and an even spread of `extra_links` of the others.
    """
    neighbours: list[list[int]] = [[] for _ in range(graph.size)]
    for source, target in zip(graph.sources.tolist(), graph.targets.tolist(), strict=True):
        neighbours[source].append(target)
        neighbours[target].append(source)
    share, credit = extra_links / max(1, len(graph.weights)), 0.0
    reached: dict[int, int] = {}
    walks = []
    for root in range(graph.size):
        if root in reached:
            continue
        reached[root] = len(reached)
        walk = [root]
        stack: list[tuple[int, int, Iterator[int]]] = [(root, root, iter(neighbours[root]))]
        while stack:
            node, parent, untried = stack[-1]
            for other in untried:
                if other not in reached:
                    reached[other] = len(reached)
                    walk.append(other)
                    stack.append((other, node, iter(neighbours[other])))
                    break
                if other != parent and reached[other] < reached[node] and (credit := credit + share) >= 1:
                    credit = min(credit - 1, 1)
                    walk += [other, node]
            else:
                stack.pop()
                walk.append(parent)
        if len(walk) > 2:
            walks.append(walk[:-1])
    return sorted(walks, key=len, reverse=True)


class Polylines:
    """Left open, there is a line for each connected part and room for every link.

    Where the room is too small, the links that are not needed to connect a part go first, and then the
    smallest parts.
    """

    def __init__(self, graph: Network, lines: int | None = None, points: int | None = None) -> None:
        graph = graph.merged()
        walks = _walks(graph, len(graph.weights)) or [[0, 0]]
        self.points = points or len(walks[0])
        self._pieces = self._cut(walks)
        self.lines = lines or len(self._pieces)
        if len(self._pieces) > self.lines:
            room = max(self.lines - len(walks), self.lines // 2, 1) * (self.points - 1) // 2
            self._pieces = self._cut(_walks(graph, max(0, room - graph.size)))[: self.lines]

    def _cut(self, walks: list[list[int]]) -> list[list[int]]:
        step = self.points - 1
        return [walk[at : at + self.points] for walk in walks for at in range(0, len(walk) - 1, step)]

    def nodes(self) -> Integers:
        """The nodes that each line passes through, a row a line. Spare points repeat the last."""
        pieces = self._pieces + [self._pieces[0][:1]] * (self.lines - len(self._pieces))
        return np.array([piece + piece[-1:] * (self.points - len(piece)) for piece in pieces])
