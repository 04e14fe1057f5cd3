"""One small tree, as rules that a person can read."""

import math
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples

BLANK = -1  # in place of a label's code
_MOST_ROWS = 30_000
_LEAST_SHARE, _FEWEST_ROWS = 0.02, 3
_LEAST_SHARE_OF_A_LABEL, _FEWEST_OF_A_LABEL = 0.005, 3


@dataclass(frozen=True)
class Between:
    """The number is `high`, or between that and `low`. A blank counts as `fill`."""

    column: int
    fill: float
    low: float = -math.inf
    high: float = math.inf

    def holds(self, x: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(x[:, self.column], nan=self.fill)
        return (values == self.high) | ((values > self.low) & (values < self.high))


@dataclass(frozen=True)
class Among:
    """The label has one of the `codes` or, if `negated`, none of them."""

    column: int
    codes: tuple[int, ...]
    negated: bool = False

    def holds(self, x: np.ndarray) -> np.ndarray:
        values = x[:, self.column]
        listed = np.isin(values, [code for code in self.codes if code != BLANK])
        return (listed | (np.isnan(values) & (BLANK in self.codes))) != self.negated


Condition = Between | Among


@dataclass(frozen=True)
class Rule:
    """`rows` of the known rows meet all the conditions, and `mean` is their mean of `Examples.outcomes`."""

    conditions: tuple[Condition, ...]
    rows: int
    mean: np.ndarray


def meeting(conditions: tuple[Condition, ...], x: np.ndarray) -> np.ndarray:
    return np.all([np.ones(len(x), bool), *(condition.holds(x) for condition in conditions)], axis=0)


def median_fills(x: np.ndarray) -> np.ndarray:
    """What a blank in each column counts as."""
    filled = (column[~np.isnan(column)] for column in x.T)
    return np.array([np.median(values) if len(values) else 0.0 for values in filled])


def roundest_between(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`."""
    digits = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    for places in range(digits, digits + 16):
        for candidate in (round(low, places), round((low + high) / 2, places)):
            if low <= candidate < high:
                return candidate + 0.0
    return low


class _Ordered:
    """A column as ranks that a tree can cut: numbers by size, and labels by their mean outcome.

    Rare labels share one rank, which labels that were never seen take too.
    """

    def __init__(self, examples: Examples, column: int, slack: int) -> None:
        self.column, self.is_label = column, examples.kinds[column] == "label"
        self.fill = BLANK if self.is_label else float(median_fills(examples.x[:, [column]])[0])
        values = np.nan_to_num(examples.x[:, column], nan=self.fill)
        self.values, self.ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
        self.rows_up_to, self.slack = counts.cumsum(), slack
        if not self.is_label:
            return
        # Many labels have no one mean, so the commonest of them gives the order.
        y = examples.y if examples.labels <= 2 else examples.y == np.bincount(examples.y.astype(int)).argmax()
        self.is_common = counts >= max(_FEWEST_OF_A_LABEL, _LEAST_SHARE_OF_A_LABEL * len(values))
        sums = np.bincount(self.ranks, y)
        rare = (
            sums[~self.is_common].sum() / counts[~self.is_common].sum()
            if not self.is_common.all()
            else y.mean()
        )
        places = np.unique(
            np.append(np.where(self.is_common, sums / counts, rare), rare), return_inverse=True
        )[1]
        self.rank_of_value, self.rank_of_rare = places[:-1], places[-1]
        self.ranks = self.rank_of_value[self.ranks]

    def condition(self, low: float, high: float) -> Condition:
        """The condition that the rank is over `low` and at most `high`, either of which may be infinite."""
        if self.is_label:
            inside = (self.rank_of_value > low) & (self.rank_of_value <= high)
            negated = bool(low < self.rank_of_rare <= high)
            if self.is_common.all():
                # The shorter list reads better, and no known row depends on the choice.
                negated = bool(2 * inside.sum() > len(inside))
            listed = self.values[self.is_common & (inside != negated)]
            return Among(self.column, tuple(listed.astype(int).tolist()), negated)
        return Between(self.column, self.fill, self._cut(low), self._cut(high))

    def _cut(self, rank: float) -> float:
        """A round number that parts the rows as this rank does, but for at most `slack` of them."""
        if math.isinf(rank):
            return rank
        below = self.rows_up_to[int(rank)]
        first = np.searchsorted(self.rows_up_to, below - self.slack)
        last = np.searchsorted(self.rows_up_to, below + self.slack, side="right")
        return roundest_between(float(self.values[first]), float(self.values[last]))


def find_rules(examples: Examples, most: int, least_share: float = _LEAST_SHARE) -> list[Rule]:
    """At most `most` rules, of which every known row meets exactly one."""
    from sklearn.tree import DecisionTreeRegressor

    some = examples.sample(_MOST_ROWS)
    outcomes = (some.outcomes - some.outcomes.mean(axis=0)) / (some.outcomes.std(axis=0).max() or 1)
    fewest = max(_FEWEST_ROWS, round(least_share * len(some)))
    columns = [_Ordered(some, at, fewest // 5) for at in range(len(some.kinds))]
    grower = DecisionTreeRegressor(
        max_leaf_nodes=most, min_samples_leaf=fewest, min_impurity_decrease=1e-4, random_state=0
    )
    tree = grower.fit(np.column_stack([column.ranks for column in columns]), outcomes).tree_
    rules, all_outcomes = [], examples.outcomes
    waiting: list[tuple[int, dict[int, tuple[float, float]]]] = [(0, {})]
    while waiting:
        node, ranges = waiting.pop()
        if tree.children_left[node] < 0:
            conditions = tuple(columns[at].condition(*ends) for at, ends in ranges.items())
            rows = meeting(conditions, examples.x)
            rules.append(
                Rule(conditions, int(rows.sum()), all_outcomes[rows if rows.any() else ~rows].mean(axis=0))
            )
            continue
        at, cut = int(tree.feature[node]), float(tree.threshold[node])
        low, high = ranges.get(at, (-math.inf, math.inf))
        waiting.append((tree.children_left[node], ranges | {at: (low, cut)}))
        waiting.append((tree.children_right[node], ranges | {at: (cut, high)}))
    return rules
