"""Nearest neighbours in few columns, by a k-d tree whose leaves are measured many rows at a time."""

import numpy as np

from datasmart_xl.analytics.compiled import kernel
from datasmart_xl.analytics.threads import chunks, parallel_map

_LEAF = 100
# Wider than a tie, so that a tied row is never ruled out unseen.
_MARGIN = 1 + 2.0**-27


def search_tree(points: np.ndarray, k: int, manhattan: bool) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each point's k nearest others, and their distances. Ties go to the earlier row."""
    members = _split(points)
    leaves = np.ascontiguousarray(points[members].transpose(0, 2, 1))
    # Node 1 is the root, and the children of node n are 2n and 2n + 1.
    boxes = np.empty((2 * len(leaves), 2, points.shape[1]))
    boxes[len(leaves) :, 0], boxes[len(leaves) :, 1] = leaves.min(axis=2), leaves.max(axis=2)
    level = len(leaves) // 2
    while level:
        left, right = boxes[2 * level : 4 * level : 2], boxes[2 * level + 1 : 4 * level : 2]
        boxes[level : 2 * level, 0] = np.minimum(left[:, 0], right[:, 0])
        boxes[level : 2 * level, 1] = np.maximum(left[:, 1], right[:, 1])
        level //= 2
    index, distance = np.empty((len(points), k), np.int64), np.empty((len(points), k))
    parallel_map(
        lambda part: _query(leaves, members, boxes, part.start, part.stop, manhattan, index, distance),
        chunks(len(leaves), 32),
    )
    return index, distance


def _split(points: np.ndarray) -> np.ndarray:
    """The rows of each leaf. Leaves are equal in size, and -1 fills the few spare places."""
    depth = ((len(points) - 1) // _LEAF).bit_length()
    members = np.arange(-(-len(points) // 2**depth) * 2**depth)[None]
    members[:, len(points) :] = -1
    for _ in range(depth):
        size = members.shape[1]
        widest = points[members[:, :: max(1, size // 32)]].std(axis=1).argmax(axis=1)
        along = points.take(members * points.shape[1] + widest[:, None])
        members = np.take_along_axis(members, np.argpartition(along, size // 2), 1).reshape(-1, size // 2)
    return members


@kernel
def _gap_to_box(point: np.ndarray, boxes: np.ndarray, node: int, manhattan: bool) -> float:
    total = 0.0
    for j in range(len(point)):
        gap = max(boxes[node, 0, j] - point[j], point[j] - boxes[node, 1, j], 0.0)
        total += gap if manhattan else gap * gap
    return total


@kernel
def _query(
    leaves: np.ndarray,
    members: np.ndarray,
    boxes: np.ndarray,
    first: int,
    last: int,
    manhattan: bool,
    index: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Searches for the rows of some leaves. Euclidean gaps stay squared until a row is kept."""
    count, width, size = leaves.shape
    k = index.shape[1]
    point, gaps, near = np.empty(width), np.empty(size), np.empty(size + 1, np.int64)
    ranks, kept, waiting = np.empty(k, np.int64), np.empty(k), np.empty(64, np.int64)
    for slot in range(first * size, last * size):
        home, place = divmod(slot, size)
        row = members[home, place]
        if row < 0:
            continue
        for j in range(width):
            point[j] = leaves[home, j, place]
        for at in range(k):
            ranks[at], kept[at] = 2**63 - 1, np.inf
        # The row's own leaf comes first, then the sibling of each node on the way up to the root.
        reach, climbed, depth = np.inf, count + home, 1
        waiting[0] = climbed
        while depth or climbed > 1:
            if depth:
                depth -= 1
                node = waiting[depth]
            else:
                node, climbed = climbed ^ 1, climbed // 2
            if _gap_to_box(point, boxes, node, manhattan) > reach:
                continue
            if node < count:
                waiting[depth], waiting[depth + 1] = 2 * node, 2 * node + 1
                depth += 2
                continue
            leaf = node - count
            for p in range(size):
                gaps[p] = 0.0
            for j in range(width):
                value = point[j]
                for p in range(size):
                    gap = leaves[leaf, j, p] - value
                    gaps[p] += abs(gap) if manhattan else gap * gap
            found = 0
            for p in range(size):
                near[found] = p
                found += gaps[p] <= reach
            for candidate in range(found):
                other, gap = members[leaf, near[candidate]], gaps[near[candidate]]
                if other < 0 or other == row or gap > reach:
                    continue
                apart = gap if manhattan else np.sqrt(gap)
                # The leading bits of the distance, then the position, as in the other searches.
                rank = (np.float64(apart).view(np.int64) + 2**22) >> 23 << 22 | other
                at = k - 1
                if rank < ranks[at]:
                    while at and ranks[at - 1] > rank:
                        ranks[at], kept[at] = ranks[at - 1], kept[at - 1]
                        at -= 1
                    ranks[at], kept[at] = rank, apart
                    reach = (kept[k - 1] if manhattan else kept[k - 1] ** 2) * _MARGIN
        for at in range(k):
            index[row, at], distance[row, at] = ranks[at] & (2**22 - 1), kept[at]


def warm_up() -> None:
    search_tree(np.arange(6.0).reshape(3, 2), 1, manhattan=False)
