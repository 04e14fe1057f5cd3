"""A model in the one form that plain formulas can score: a weighted sum of simple terms.

Rows are as in `Examples.x`: numbers, or label codes from 0, with NaN for a blank.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from datasmart_xl.analytics.clusters.mixed import Encoding, NumberCoding
from datasmart_xl.analytics.predict.automatic.rules import BLANK, Among, Rule

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.stumps import Stumps

Test = Literal["value", "filled", "among", "not among", "over", "up to", "held", "log held"]
Link = Literal["plain", "logistic", "exponential", "nearest"]


@dataclass(frozen=True)
class Factor:
    """`values` are the labels' codes, the cut, or the bounds within which a number is `held`.

    A third value of `log held` is the knee of the inverse hyperbolic sine that is taken first.
    """

    column: int
    test: Test = "value"
    values: tuple[float, ...] = ()

    def of(self, x: np.ndarray, fills: np.ndarray) -> np.ndarray:
        blanks = np.isnan(x[:, self.column])
        cells = np.where(blanks, np.nan_to_num(fills[self.column]), x[:, self.column])
        match self.test:
            case "filled":
                return ~blanks
            case "among" | "not among":
                return np.isin(cells, self.values, invert=self.test == "not among")
            case "over" | "up to":
                return np.asarray((cells > self.values[0]) == (self.test == "over"))
            case "held":
                return np.clip(cells, self.values[0], self.values[1])
            case "log held":
                return np.clip(np.arcsinh(cells / self.values[2]), self.values[0], self.values[1])
        return cells


# A product of factors. The empty one is the intercept.
Term = tuple[Factor, ...]


def term_values(terms: Sequence[Term], x: np.ndarray, fills: np.ndarray) -> np.ndarray:
    matrix = np.ones((len(x), len(terms)), order="F")
    for values, term in zip(matrix.T, terms, strict=True):
        for factor in term:
            values *= factor.of(x, fills)
    return matrix


@dataclass(frozen=True)
class Scorecard:
    """`weights` has a row for each term, and one column, or one for each of many labels or clusters.

    `fills` is what a blank counts as in each column: a number, a label's code, `BLANK` for a label of its
    own, or NaN where a blank number has no say. The `link` turns the sums into results. An `exponential`
    one then loses `offset`, and a quantity is kept within `bounds`.
    """

    terms: Sequence[Term]
    weights: np.ndarray
    fills: np.ndarray
    link: Link = "plain"
    offset: float = 0.0
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def estimate(self, x: np.ndarray) -> np.ndarray:
        return self.linked(term_values(self.terms, x, self.fills) @ self.weights)

    def linked(self, sums: np.ndarray) -> np.ndarray:
        from scipy.special import expit, softmax

        if self.link == "logistic":
            return np.asarray(expit(sums) if sums.shape[1] == 1 else softmax(sums, axis=1))
        return np.clip(np.exp(sums) - self.offset if self.link == "exponential" else sums, *self.bounds)


def of_stumps(stumps: "Stumps", columns: Sequence[Term], fills: np.ndarray) -> Scorecard:
    """`columns` are what the stumps were fitted to: numbers, or terms of 0 and 1. Like cuts are added up."""
    count = len(stumps.columns)
    yes, no = ([1 / count] * count, [0] * count) if stumps.alphas is None else (stumps.alphas, -stumps.alphas)
    points: dict[Term, float] = defaultdict(float, {(): 0.0})
    for at, column in enumerate(stumps.columns.tolist()):
        over, under = (yes[at], no[at]) if stumps.above[at] else (no[at], yes[at])
        term = columns[column] if column >= 0 else ()
        if term and term[0].test == "value":
            term = (Factor(term[0].column, "over", (float(stumps.thresholds[at]),)),)
        points[()] += under
        points[term] += over - under
    terms = sorted(points, key=lambda term: [(factor.column, factor.values) for factor in term])
    return Scorecard(terms, np.array([[points[term]] for term in terms]), fills)


def of_rules(rules: Sequence[Rule], fills: np.ndarray) -> Scorecard:
    """A row meets one rule, whose mean or rates are its weights."""
    terms, fills = [], fills.copy()
    for rule in rules:
        factors = []
        for each in rule.conditions:
            if isinstance(each, Among):
                factors.append(Factor(each.column, "not among" if each.negated else "among", each.codes))
                fills[each.column] = BLANK
                continue
            cuts: dict[Test, float] = {"over": each.low, "up to": each.high}
            factors += [Factor(each.column, test, (cut,)) for test, cut in cuts.items() if math.isfinite(cut)]
            fills[each.column] = each.fill
        terms.append(tuple(factors))
    means = np.array([rule.mean for rule in rules])
    return Scorecard(terms, means[:, 1:] if means.shape[1] == 2 else means, fills)


def of_centres(
    centres: np.ndarray, encoding: Encoding, level_counts: Sequence[int], by_angle: bool
) -> Scorecard:
    """The nearest centre has the greatest sum. `level_counts` is 0 for a column of numbers.

    The squared distance from z to c is z² − 2zc + c², and z² is the same for every centre. Among centres of
    length 1, zc alone decides the angle.
    """
    if by_angle:
        centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-300)
    terms: list[Term] = []
    weights, left = [], 0
    for at, (coding, count) in enumerate(zip(encoding.columns, level_counts, strict=True)):
        points = coding.apply(np.arange(count or 1.0))
        own = centres[:, left : left + points.shape[1]]
        left += points.shape[1]
        squares = 0 if by_angle else np.square(own).sum(axis=1)
        if count:
            terms += [(Factor(at, "among", (code,)),) for code in range(count)]
            weights += list(2 * points @ own.T - squares)
            continue
        assert isinstance(coding, NumberCoding)
        reach = coding.limit * coding.scale
        ends = coding.centre - reach, coding.centre + reach
        number = Factor(at, "held", ends) if math.isfinite(reach) else Factor(at)
        if coding.knee is not None:
            number = Factor(at, "log held", (*ends, coding.knee))
        slopes = 2 * own[:, 0] / coding.scale
        terms += [(Factor(at, "filled"),), (Factor(at, "filled"), number)]
        weights += [-slopes * coding.centre - squares, slopes]
    return Scorecard(terms, np.array(weights), np.where(level_counts, BLANK, np.nan), "nearest")
