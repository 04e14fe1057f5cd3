"""Recognising a tour: an all-different order whose objective adds a cost for each two stops in a row.

Only the graph is read, so it does not matter how the sheet looks its distances up or works them out. The
decisions may give the city at each stop, or each city's turn, from which MATCH finds the stops.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph

from datasmart_xl.compiler.evaluation import evaluate, forward
from datasmart_xl.compiler.graph import NOT_A_NUMBER, ExpressionGraph, Floats, Integers, Op
from datasmart_xl.solver import algebra
from datasmart_xl.solver.answer import Answer, Brief
from datasmart_xl.solver.problem import Problem
from datasmart_xl.solver.structures.tour_search import short_tour

_METHOD = "iterated 3-opt on a tour"
# With fewer stops, trying every order gives a proof.
_FEWEST_STOPS = 10
_MOST_STOPS = 3000
_CHECKS = 3


@dataclass(frozen=True)
class _Route:
    """`stops` are nodes, in the order travelled. If they are MATCH, `turns` holds what each looks for.

    An open route has one more city in `costs`, which stands for both of its ends.
    """

    problem: Problem
    stops: Integers
    turns: Integers | None
    costs: Floats

    def decisions(self, cities: Integers) -> Floats:
        """From the city at each stop, counted from 0."""
        x = np.zeros(len(cities))
        if self.turns is None:
            x[self.stops] = cities + 1
        else:
            table = self.problem.graph.arguments(self.problem.graph.arguments(self.stops[0])[1])
            x[table[cities]] = self.turns
        return x

    def objective_at(self, cities: Integers) -> float:
        return self.problem.shortfall(evaluate(self.problem.graph, self.decisions(cities)))

    def length(self, cities: Integers) -> float:
        tour = np.append(cities, np.arange(len(cities), len(self.costs)))
        return float(self.costs[tour, np.roll(tour, -1)].sum())


def solve_tour(problem: Problem, brief: Brief) -> Answer | None:
    """A short tour, or `None` for another kind of model. It may break constraints that are not bounds."""
    count = len(problem.start)
    is_one_order = [len(order) for order in problem.all_different] == [count]
    if not is_one_order or problem.target is not None or not _FEWEST_STOPS <= count <= _MOST_STOPS:
        return None
    route = _route(problem)
    if route is None:
        return None
    random = np.random.default_rng(0)
    trials = [random.permutation(count) for _ in range(_CHECKS)]
    rests = [route.objective_at(cities) - route.length(cities) for cities in trials]
    if not np.ptp(rests) <= 1e-9 * (abs(rests[0]) + count * np.abs(route.costs).mean()):
        return None
    sign = 1 if problem.model.goal == "min" else -1

    def goes_on(length: float) -> bool:
        brief.progress.report(
            f"Best so far: {sign * (length + rests[0]):,.7g}. Press Esc to stop and keep it."
        )
        return brief.goes_on()

    tour, has_stalled = short_tour(_with_bounded_ends(route), brief.seed, goes_on)
    if len(tour) > count:
        x = route.decisions(np.roll(tour, -np.argmax(tour))[1:])
    else:
        turned = [route.decisions(np.roll(tour, -shift)) for shift in range(count)]
        x = max(turned, key=lambda x: np.count_nonzero((problem.lower <= x) & (x <= problem.upper)))
    return Answer("best_found", x, _METHOD) if has_stalled else brief.cut_short(x, _METHOD)


def _with_bounded_ends(route: _Route) -> Floats:
    """The costs, with an open route's first and last stops kept to their bounds."""
    problem, costs = route.problem, route.costs.copy()
    count = len(route.stops)
    if len(costs) == count:
        return costs
    penalty, cities = 2 * count * np.ptp(costs), np.arange(count)
    for place, legs in ((0, costs[count, :count]), (-1, costs[:count, count])):
        for city in cities:
            x = route.decisions(np.roll(cities, place - city))
            cell = route.stops[place] if route.turns is None else np.argmax(x == route.turns[place])
            legs[city] += penalty * (not problem.lower[cell] <= x[cell] <= problem.upper[cell])
    return costs


def _route(problem: Problem) -> _Route | None:
    graph, count = problem.graph, len(problem.start)
    if problem.objective is None:
        return None
    sign = 1.0 if problem.model.goal == "min" else -1.0
    leaves, weights, _ = algebra.terms(graph, np.array([problem.objective]), np.array([sign]))
    stops, turns = _stops(graph, count)
    first, last = (ends[leaves] for ends in algebra.source_span(graph, stops))
    if not len(leaves) or (last < 0).any():
        return None
    is_leg = first != last
    links = coo_array((np.ones(is_leg.sum()), (first[is_leg], last[is_leg])), (count, count)).tocsr()
    degrees = np.diff((links + links.T).tocsr().indptr)
    chain = csgraph.depth_first_order(links, int(np.argmin(degrees)), directed=False)[0].astype(np.int64)
    if degrees.max() > 2 or len(chain) < count:
        return None
    place = np.argsort(chain)
    first, last = np.sort([place[first], place[last]], axis=0)
    costs = _costs(graph, stops[chain], turns is None, (leaves, weights, first, last), degrees.min() == 1)
    if not (np.abs(costs) < NOT_A_NUMBER).all():
        return None
    return _Route(problem, stops[chain], None if turns is None else turns[chain], costs)


def _stops(graph: ExpressionGraph, count: int) -> tuple[Integers, Floats | None]:
    """The nodes that say which city each stop is, and if those are MATCH, the turn that each looks for."""
    nodes = graph.nodes
    matches = np.flatnonzero(nodes.op == Op.MATCH)
    keys, tables = (nodes.arguments[nodes.start[matches] + place] for place in (0, 1))
    is_turn = nodes.op[keys] == Op.CONSTANT
    matches, turns, tables = matches[is_turn], nodes.offset[keys[is_turn]], np.unique(tables[is_turn])
    finds_every_turn = np.array_equal(np.sort(turns), np.arange(1, count + 1)) and len(tables) == 1
    if finds_every_turn and np.array_equal(np.sort(graph.arguments(tables[0])), np.arange(count)):
        return matches, turns
    return np.arange(count), None


def _costs(
    graph: ExpressionGraph,
    stops: Integers,
    counts_from_1: bool,
    terms: tuple[Integers, Floats, Integers, Integers],
    is_open: bool,
) -> Floats:
    """The cost of each leg, and of starting and ending at each city if the route is open.

    `terms` are the objective's nodes, their weights, and the first and last stop that each reads. One
    evaluation prices many legs at once, by going back and forth between one city and all the others.
    """
    (leaves, weights, first, last), count = terms, len(stops)
    nodes = graph.nodes._replace(op=graph.nodes.op.copy(), offset=graph.nodes.offset.copy())
    nodes.op[stops] = Op.CONSTANT
    values, fixed = evaluate(graph, np.ones(graph.inputs)), int(np.searchsorted(graph.level, 1))

    def priced(cities: Integers, chosen: np.ndarray) -> Floats:
        values[stops] = nodes.offset[stops] = cities + counts_from_1
        forward(nodes, fixed, values)
        return np.bincount(first[chosen], (weights * values[leaves])[chosen], count).astype(float)

    costs, width = np.zeros((count + is_open,) * 2), count // 2
    for city in range(count):
        cities = np.full(count, city)
        for start in range(0, count, width):
            others = (start + np.arange(width)) % count
            cities[1 : 2 * width : 2] = others
            costs[city, others] = priced(cities, last == first + 1)[: 2 * width : 2]
        if is_open:
            # What every stop pays for a city is the same in any order.
            own = priced(np.full(count, city), first == last)
            costs[count, city], costs[city, count] = own[0] - own[1], own[-1] - own[1]
    np.fill_diagonal(costs, 0)
    return costs
