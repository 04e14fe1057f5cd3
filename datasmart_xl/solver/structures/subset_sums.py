"""Which whole amounts add up to a total, by meeting in the middle."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from datasmart_xl.compiler.graph import Flags, Integers

_LONGEST_LIST = 2**21
_MOST_STORED = 12_000_000
# With more amounts than this left out of the lists, their combinations are drawn at random.
_MOST_ENUMERATED = 7
_MOST_DRAWS = 150
_MOST_PAIRED = 2000


def small_match(amounts: Integers, total: int) -> Flags | None:
    """A set of up to four amounts that comes to the total. Of many matches, it is the likeliest."""
    count = len(amounts)
    if count > _MOST_PAIRED:
        return None
    # Row 0 is no amount, then come the single ones, then the pairs. Place `count` stands for none.
    members = np.full((count + 1, 2), count)
    members[1:, 0] = np.arange(count)
    members = np.concatenate([members, np.column_stack(np.triu_indices(count, 1))])
    sums = np.append(amounts, 0)[members].sum(axis=1)
    order = np.argsort(sums, kind="stable")
    partners = order[np.minimum(np.searchsorted(sums[order], total - sums), len(sums) - 1)]
    sets = np.sort(np.hstack([members, members[partners]])[sums + sums[partners] == total], axis=1)
    sets = sets[((sets[:, 1:] != sets[:, :-1]) | (sets[:, 1:] == count)).all(axis=1) & (sets[:, 0] < count)]
    return np.isin(np.arange(count), sets[(sets < count).sum(axis=1).argmin()]) if len(sets) else None


class _Half:
    """`stages[k]` holds every sum of the first k `members` up to a ceiling, sorted and once each."""

    def __init__(self) -> None:
        self.members: list[tuple[int, int]] = []
        self.stages = [np.zeros(1, np.int64)]

    @property
    def sums(self) -> Integers:
        return self.stages[-1]

    def add(self, index: int, amount: int, ceiling: int) -> None:
        room = np.searchsorted(self.sums, ceiling - amount, side="right")
        merged = np.sort(np.concatenate([self.sums, self.sums[:room] + amount]), kind="stable")
        self.members.append((index, amount))
        self.stages.append(merged[np.append(True, merged[1:] != merged[:-1])])

    def subsets(self, total: int) -> Iterator[list[int]]:
        """Every set of members that comes to one of the sums."""
        pending: list[tuple[int, int, list[int]]] = [(len(self.members), total, [])]
        while pending:
            count, left, taken = pending.pop()
            if not left:
                yield taken
                continue
            (index, amount), before = self.members[count - 1], self.stages[count - 1]
            for rest, chosen in ((left, taken), (left - amount, [*taken, index])):
                place = before.searchsorted(rest)
                if place < len(before) and before[place] == rest:
                    pending.append((count - 1, rest, chosen))


class SubsetSums:
    """Amounts may be negative, but not 0. While `is_exhaustive`, no set has been passed over.

    The smallest amounts go into two lists of sums. Each choice among the rest leaves a remainder, which one
    pass over both lists meets if anything can. With hundreds of amounts, a few choices nearly always do.
    """

    def __init__(self, amounts: Integers, total: int, seed: int, goes_on: Callable[[], bool]) -> None:
        self._random, self._goes_on = np.random.default_rng(seed), goes_on
        # Leaving out a credit is the same as adding its amount, and a large total is the rest left out.
        self._amounts, self._is_flipped = np.abs(amounts), amounts < 0
        self._total, whole = total - int(amounts[amounts < 0].sum()), int(self._amounts.sum())
        if 2 * self._total > whole:
            self._total, self._is_flipped = whole - self._total, ~self._is_flipped
        order = np.argsort(self._amounts, kind="stable")
        # Adding the amounts in order passes the total somewhere, and no nearest sum lies beyond that.
        running = np.cumsum(self._amounts[order])
        ceiling = int(running[np.searchsorted(running, self._total)])
        self._halves, self._rest, stored = (_Half(), _Half()), list[int](), 0
        for index in order[self._amounts[order] <= ceiling].tolist():
            half = min(self._halves, key=lambda half: len(half.sums))
            if 2 * len(half.sums) > _LONGEST_LIST or stored > _MOST_STORED:
                self._rest.append(index)
            else:
                half.add(index, int(self._amounts[index]), ceiling)
                stored += len(half.sums)
        self.is_exhaustive = len(self._rest) <= _MOST_ENUMERATED
        self._nearest: dict[bool, tuple[int, list[int]]] = {}

    def matches(self) -> Iterator[Flags]:
        """The sets that come to the total, each once."""
        left, right = self._halves
        for taken in self._choices():
            if not self._goes_on():
                self.is_exhaustive = False
                return
            wanted = self._total - int(self._amounts[taken].sum()) - left.sums[::-1]
            places = np.searchsorted(right.sums, wanted)
            for near in (np.maximum(places - 1, 0), np.minimum(places, len(right.sums) - 1)):
                misses = right.sums[near] - wanted
                self._note_nearest(taken, misses, near)
            for hit in np.flatnonzero(misses == 0).tolist():
                for first in left.subsets(int(left.sums[-1 - hit])):
                    for second in right.subsets(int(wanted[hit])):
                        yield self._flags([*taken, *first, *second])

    def nearest(self) -> list[Flags]:
        """The closest sets on either side of the total that `matches` has come across."""
        return [self._flags(members) for _, members in self._nearest.values()]

    def _note_nearest(self, taken: list[int], misses: Integers, near: Integers) -> None:
        left, right = self._halves
        for is_over in (False, True):
            distances = np.where(misses > 0 if is_over else misses < 0, np.abs(misses), np.inf)
            best = int(np.argmin(distances))
            if distances[best] < self._nearest.get(is_over, (np.inf,))[0]:
                first, second = (
                    left.subsets(int(left.sums[-1 - best])),
                    right.subsets(int(right.sums[near[best]])),
                )
                self._nearest[is_over] = int(distances[best]), [*taken, *next(first), *next(second)]

    def _choices(self) -> Iterator[list[int]]:
        """Sets of the amounts that are in neither list."""
        if len(self._rest) <= _MOST_ENUMERATED:
            for picks in itertools.product((False, True), repeat=len(self._rest)):
                yield list(itertools.compress(self._rest, picks))
            return
        # The lists' sums lie thickest around their middles, so that is the remainder to leave.
        middle = sum(int(half.sums[len(half.sums) // 2]) for half in self._halves)
        seen: set[frozenset[int]] = set()
        for draw in range(_MOST_DRAWS):
            taken, left = [], self._total
            aim = middle * self._random.random() * 2 if draw % 2 else middle
            for index in self._random.permutation(self._rest).tolist():
                if self._amounts[index] <= min(left, 2 * (left - aim)):
                    taken.append(index)
                    left -= int(self._amounts[index])
            if frozenset(taken) not in seen:
                seen.add(frozenset(taken))
                yield taken

    def _flags(self, members: list[int]) -> Flags:
        chosen = np.zeros(len(self._amounts), bool)
        chosen[members] = True
        return chosen ^ self._is_flipped
