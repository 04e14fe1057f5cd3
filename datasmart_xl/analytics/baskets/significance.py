"""The rules that are neither chance nor implied by a shorter rule, and what each is worth.

A rule must beat every rule that has one item fewer (Webb, 2007), allowing for the number of rules that
were tried. It must also beat what the sizes of its baskets explain, since a large basket holds more of
everything.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from math import ceil, comb

import numpy as np
from scipy.special import ndtri, xlogy

from datasmart_xl.analytics.baskets.itemsets import COUNT, Baskets, Integers, Miner, Nodes
from datasmart_xl.analytics.baskets.rules import SLACK, Floats

FEWEST_BASKETS = 5

_FALSE_ALARM = 0.05
_MOST_ITEMSETS = 60_000
_EFFORT = 500_000_000
_MOST_CHECKED = 2_000
# However sure it is, a smaller gain than this is not worth acting on.
_LEAST_GAIN = 1.1


class Strength(IntEnum):
    CHANCE, BASKET_SIZE, REAL = range(3)


@dataclass(frozen=True)
class JudgedRules:
    """The strongest first, and then by worth. Each set of items has one rule, in its surest direction.

    `extra` is how many more baskets hold the whole rule than the best shorter rule predicts.
    """

    antecedents: Nodes
    consequents: Integers
    counts: Integers
    confidence: Floats
    lift: Floats
    extra: Floats
    worth: Floats
    strength: Integers


def judged_rules(
    baskets: Baskets,
    values: Floats,
    wanted: np.ndarray,
    support: float | None = None,
    confidence: float = 0.0,
    longest: int = 3,
) -> JudgedRules:
    """The rules with a lift above 1 that lead to a `wanted` item. `values` is what each item sells for."""
    least = FEWEST_BASKETS if support is None else max(1, ceil(support * baskets.count * SLACK))
    sets = _Counts(baskets, least, longest)
    owner, place = np.nonzero((sets.members >= 0) & (sets.lengths > 1)[:, None])
    counts, then = sets.counts[owner], sets.members[owner, place].astype(np.int64)
    given = _without(sets.members[owner], place)
    holders = sets.of(given)
    scores, baseline = np.full(len(owner), np.inf), np.zeros(len(owner))
    for dropped in range(1, given.shape[1]):
        at = np.flatnonzero(given[:, dropped] >= 0)
        shorter = _without(given[at], dropped)
        among, with_then = sets.of(shorter), sets.of(_with(shorter, then[at]))
        scores[at] = np.minimum(scores[at], _association(counts[at], holders[at], with_then, among))
        baseline[at] = np.maximum(baseline[at], with_then / among)
    sureness, extra = counts / holders, counts - holders * baseline

    useful = np.flatnonzero(wanted[then] & (sureness >= confidence * SLACK) & (extra > 1e-9))
    needed = sets.needed_scores()[sets.lengths[owner]]
    useful = useful[np.lexsort((-sureness[useful], scores[useful] < needed[useful]))]
    useful = useful[np.unique(owner[useful], return_index=True)[1]]
    strength = np.zeros(len(owner), np.int64)
    sure = useful[scores[useful] >= needed[useful]]
    sure = sure[np.argsort(-(extra * values[then])[sure], kind="stable")]
    strength[sure] = Strength.BASKET_SIZE
    sizes = _BasketSizes(baskets)
    for at in sure[:_MOST_CHECKED].tolist():
        if sizes.excess(given[at][given[at] >= 0].tolist(), then[at]) >= needed[at]:
            strength[at] = Strength.REAL
    worth = extra * values[then]
    # Rules that could be chance go by how near they came.
    merit = np.where(strength > Strength.CHANCE, worth, scores - needed)
    kept = useful[np.lexsort((-merit[useful], -strength[useful]))]
    lift = sureness * baskets.count / np.bincount(baskets.items, minlength=baskets.item_count)[then]
    parts: list[np.ndarray] = [given, then, counts, sureness, lift, extra, worth, strength]
    return JudgedRules(*(part[kept] for part in parts))


class _Counts:
    """The itemsets that `least` baskets hold, or as many more baskets as it takes to keep them few."""

    def __init__(self, baskets: Baskets, least: int, longest: int) -> None:
        miner = Miner(baskets, least)
        while (found := miner.mine(least, longest, _MOST_ITEMSETS, _EFFORT)) is None:
            least = ceil(1.5 * least)
        self.members = found.members(np.arange(len(found.tree)))
        self.counts = found.tree[:, COUNT].astype(np.int64)
        self.lengths = (self.members >= 0).sum(axis=1)
        self._items = len(found.items)
        self._order = np.argsort(_keys(self.members))

    def of(self, members: Nodes) -> Integers:
        places = np.searchsorted(_keys(self.members), _keys(members), sorter=self._order)
        return self.counts[self._order[places]]

    def needed_scores(self) -> Floats:
        """By a rule's length. Pairs get half of the chance of a false alarm, triples a quarter, and so on."""
        lengths = range(self.members.shape[1] + 1)
        return -ndtri([_FALSE_ALARM / 2 ** (size - 1) / max(comb(self._items, size), 1) for size in lengths])


def _keys(members: Nodes) -> np.ndarray:
    return np.ascontiguousarray(members, np.int32).view(f"V{4 * members.shape[1]}").ravel()


def _without(members: Nodes, places: np.ndarray | int) -> Nodes:
    rest = members.copy()
    rest[np.arange(len(rest)), places] = -1
    return np.sort(rest, axis=1)


def _with(members: Nodes, items: Integers) -> Nodes:
    return np.sort(np.column_stack([members[:, 1:], items]), axis=1).astype(np.int32)


def _association(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: np.ndarray) -> Floats:
    """The G-test of a 2 × 2 table as a normal score, with Yates's correction. No excess scores 0."""
    expected = first * second / total
    observed, by_chance = (
        np.array([cell, first - cell, second - cell, total - first - second + cell])
        for cell in (np.maximum(both - 0.5, expected), expected)
    )
    return _root_deviance(observed, by_chance)


def _root_deviance(observed: np.ndarray, expected: np.ndarray) -> Floats:
    observed = np.maximum(observed, 0)
    deviance = 2 * xlogy(observed, observed / np.maximum(expected, 1e-12)).sum(axis=0)
    return np.sqrt(np.maximum(deviance, 0))


class _BasketSizes:
    """What baskets would hold if only their sizes and the items' popularity mattered (Rasch, 1960)."""

    def __init__(self, baskets: Baskets) -> None:
        self._sizes, self._size_of, how_many = np.unique(
            np.bincount(baskets.owners, minlength=baskets.count), return_inverse=True, return_counts=True
        )
        sold = np.bincount(baskets.items, minlength=baskets.item_count)
        order = np.lexsort((baskets.owners, baskets.items))
        self._holders = np.split(baskets.owners[order], np.cumsum(sold)[:-1])
        odds: np.ndarray = np.outer(self._sizes, sold / max(sold.sum(), 1))
        for _ in range(25):
            odds *= (self._sizes / np.maximum((odds / (1 + odds)).sum(axis=1), 1e-12))[:, None]
            odds *= sold / np.maximum(how_many @ (odds / (1 + odds)), 1e-12)
        self._chances = odds / (1 + odds)

    def excess(self, given: list[int], then: int) -> float:
        """How far the rule beats the sizes of its baskets and its shorter rules, as a normal score."""
        holders, count, expected = self._tally(given, then)
        shorter = [
            self._tally([*given[:at], *given[at + 1 :]], then) for at in range(len(given)) if given[1:]
        ]
        expected *= max([1.0] + [seen / max(by_size, 1e-12) for _, seen, by_size in shorter])
        if count - 0.5 < _LEAST_GAIN * expected:
            return 0.0
        observed = np.array([count - 0.5, holders - count + 0.5])
        return float(_root_deviance(observed, np.array([expected, holders - expected])))

    def _tally(self, given: list[int], then: int) -> tuple[int, int, float]:
        """How many baskets hold `given`, how many of those hold `then`, and how many their sizes predict."""
        holders = reduce(_shared, (self._holders[item] for item in given))
        places_left = self._sizes - len(given)
        usual_places = np.maximum(self._sizes - self._chances[:, given].sum(axis=1), 1e-9)
        chances = np.clip(self._chances[:, then] * places_left / usual_places, 0, 1)
        return len(holders), len(_shared(holders, self._holders[then])), chances[self._size_of[holders]].sum()


def _shared(one: Integers, other: Integers) -> Integers:
    """The numbers in both of two rising lists."""
    short, long = sorted((one, other), key=len)
    return short[long.take(np.searchsorted(long, short), mode="clip") == short]
