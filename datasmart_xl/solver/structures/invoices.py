"""Recognising a subset sum: yes-or-no decisions that pick the amounts which make up a total.

Branch and bound is of no use on these, since fractions of the amounts can always make up the total.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.linear.program import whole_bounds
from datasmart_xl.compiler.evaluation import evaluate, evaluate_many
from datasmart_xl.compiler.graph import Flags, Floats, Integers, Op
from datasmart_xl.solver import algebra
from datasmart_xl.solver.answer import Answer, Brief
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.problem import Problem
from datasmart_xl.solver.structures.subset_sums import SubsetSums, small_match

_METHOD = "subset sums"
_MOST_AMOUNTS = 5000
_MOST_CONSTRAINTS = 4
_MOST_DECIMALS = 12
_MOST_COUNTED = 100
_MOST_COMPARED = 20_000
_MOST_NAMED = 15


@dataclass(frozen=True)
class _Total:
    """Decisions `picked` choose among whole `amounts`, to come to `total`. The others stay as in `base`.

    `is_certain` says that the graph's form proves this reading, and `is_required` that a miss is no answer.
    With `is_whole_model`, nothing else tells one set from another.
    """

    base: Floats
    picked: Integers
    amounts: Integers
    total: int
    is_certain: bool
    is_required: bool
    is_whole_model: bool

    def decisions(self, chosen: Flags) -> Floats:
        x = self.base.copy()
        x[self.picked] = chosen
        return x


def solve_subset_sum(problem: Problem, brief: Brief) -> Answer | None:
    """`None` for another kind of model, or if no set turned up and that proves nothing."""
    found = _total(problem)
    if found is None:
        return None
    brief.progress.report(f"Looking for amounts that add up, among {len(found.picked):,}")
    sums = SubsetSums(found.amounts, found.total, brief.seed, brief.goes_on)
    limit = _MOST_COUNTED if found.is_whole_model else _MOST_COMPARED
    sets = list(itertools.islice(sums.matches(), limit))
    has_seen_all = sums.is_exhaustive and found.is_certain and len(sets) < limit
    small = None if has_seen_all else small_match(found.amounts, found.total)
    if small is not None and not any(np.array_equal(small, chosen) for chosen in sets):
        sets.append(small)
    ranked = _ranked(problem, [found.decisions(chosen) for chosen in sets])
    if ranked:
        is_best = has_seen_all or problem.target is not None or problem.objective is None
        is_best |= found.is_certain and not found.is_required
        words = _other_sets(problem, ranked, has_seen_all)
        return Answer("optimal" if is_best else "best_found", ranked[0], _METHOD, words)
    if found.is_required:
        words = "No set of the amounts adds up to the total" + (
            " and meets the other constraints." if sets else "."
        )
        return Answer("infeasible", None, _METHOD, words) if has_seen_all else None
    nearest = _ranked(problem, [found.decisions(chosen) for chosen in sums.nearest()])
    if not nearest:
        return None
    return Answer("optimal" if has_seen_all and found.is_whole_model else "best_found", nearest[0], _METHOD)


def _ranked(problem: Problem, points: list[Floats]) -> list[Floats]:
    """Those that meet every constraint: the best first, and among equals the one with the fewest amounts."""
    scored = []
    for x in points:
        if problem.accepts(x, values := evaluate(problem.graph, x)):
            cost = 0.0 if problem.target is not None else problem.shortfall(values)
            scored.append((round(cost, 6), x.sum(), x))
    return [x for *_, x in sorted(scored, key=lambda entry: entry[:2])]


def _other_sets(problem: Problem, ranked: list[Floats], has_seen_all: bool) -> str:
    if len(ranked) == 1:
        return "No other set matches." if has_seen_all else "Other sets may match too."
    others = len(ranked) - 1
    count = f"{others:,} other sets match" if others > 1 else "1 other set matches"
    words = f"{'' if has_seen_all else 'At least '}{count} too"
    cells = [problem.graph.cell(index).local() for index in np.flatnonzero(ranked[1]).tolist()]
    if not 0 < len(cells) <= _MOST_NAMED:
        return f"{words}."
    return f"{words}{', such as' if others > 1 else ':'} {', '.join(cells)}."


def _total(problem: Problem) -> _Total | None:
    graph, rows = problem.graph, problem.rows
    lower, upper = whole_bounds(problem.lower, problem.upper, problem.integer)
    free, rules = np.flatnonzero(lower < upper), np.flatnonzero(~rows.is_bound)
    is_binary = (
        problem.integer.all()
        and (lower <= upper).all()
        and (lower[free] == 0).all()
        and (upper[free] == 1).all()
    )
    if not is_binary or not 3 <= len(free) <= _MOST_AMOUNTS or len(rules) > _MOST_CONSTRAINTS:
        return None
    if len(free) * graph.size > 2e8:
        return None
    for left, right, is_required in _candidates(problem, rules):
        points = np.tile(lower, (len(free) + 3, 1))
        points[np.arange(len(free)), free] = 1
        points[-2:, free] = np.random.default_rng(0).integers(2, size=(2, len(free)))
        sides = evaluate_many(graph, points, np.array([left, left if right is None else right]))
        gaps = sides[:, 0] - (0 if right is None else sides[:, 1])
        total, amounts = -gaps[-3], gaps[: len(free)] - gaps[-3]
        noise = 4e-15 * (np.abs(sides).max() + np.abs(amounts).sum())
        is_additive = (np.abs(points[-2:, free] @ amounts - total - gaps[-2:]) <= len(free) * noise).all()
        whole = _in_smallest_units(np.append(amounts, total), noise) if is_additive else None
        if whole is None or len(np.unique(np.abs(whole[:-1]))) < min(len(free) // 2 + 1, 8):
            continue
        # The total takes one constraint or the objective, or both if the objective is pushed against it.
        parts = len(rules) + (problem.objective is not None)
        is_whole_model = parts == (2 if right is not None and not is_required else 1)
        # Blank rows among the amounts are left unpicked, which is safe only if nothing else reads them.
        counts = whole[:-1] != 0
        if counts.all() or is_whole_model:
            is_certain = _is_separable(problem, free, left, right)
            return _Total(
                lower,
                free[counts],
                whole[:-1][counts],
                int(whole[-1]),
                is_certain,
                is_required,
                is_whole_model,
            )
    return None


def _candidates(problem: Problem, rules: Integers) -> list[tuple[int, int | None, bool]]:
    """Pairs of nodes, or a node and 0, that the model wants equal; and whether it insists."""
    graph, rows, objective = problem.graph, problem.rows, problem.objective
    found: list[tuple[int, int | None, bool]] = [
        (rows.left[row], rows.right[row], True) for row in rules if rows.relation[row] == Relation.EQUAL
    ]
    if objective is None:
        return found
    sign = -1 if problem.model.goal == "max" else 1
    top, direction = algebra.unwrapped(graph, objective, sign)
    is_distance = graph.nodes.op[top] in (Op.ABS, Op.SQUARE)
    inner = int(graph.arguments(top)[0]) if is_distance else top
    if problem.target is not None:
        wants_no_distance = is_distance and top == objective and problem.model.target == 0
        return [(inner, None, True) if wants_no_distance else (objective, problem.target, True), *found]
    if is_distance and direction > 0:
        return [*found, *_distance(problem, inner)]
    # The objective may be pushed against a limit on the same sum.
    for row in rules[rows.relation[rules] != Relation.EQUAL]:
        left, right, is_cap = rows.left[row], rows.right[row], rows.relation[row] == Relation.AT_MOST
        if left == objective and graph.nodes.op[right] == Op.CONSTANT and is_cap == (sign < 0):
            found.append((left, right, False))
    return found


def _distance(problem: Problem, inner: int) -> list[tuple[int, int | None, bool]]:
    """The gap whose size is minimised. If that gap is itself a size less 0, the one inside it."""
    graph = problem.graph
    leaves, _, constant = algebra.terms(graph, np.array([inner]), np.ones(1))
    if len(leaves) == 1 and not constant and graph.nodes.op[leaves[0]] in (Op.ABS, Op.SQUARE):
        inner = int(graph.arguments(leaves[0])[0])
    return [(inner, None, False)]


def _is_separable(problem: Problem, free: Integers, left: int, right: int | None) -> bool:
    """Whether the gap is a sum of terms that each read one decision, and so is additive for certain."""
    sides = np.array([left] if right is None else [left, right])
    leaves = algebra.terms(problem.graph, sides, np.array([1.0, -1.0])[: len(sides)])[0]
    first, last = algebra.source_span(problem.graph, free)
    return bool((first[leaves] >= last[leaves]).all())


def _in_smallest_units(numbers: Floats, noise: float) -> Integers | None:
    """The numbers as whole cents, or whatever their last decimal is; `None` if they have no last decimal."""
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = numbers * 10**decimals
        if not noise * 10**decimals < 0.01:
            break
        if (np.abs(scaled - np.rint(scaled)) <= noise * 10**decimals).all():
            return np.rint(scaled).astype(np.int64)
    return None
