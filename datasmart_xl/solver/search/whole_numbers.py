"""Whole-number decisions: try them all, match them up, or branch on them."""

import heapq
import itertools
import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search.descent import Descent
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space

_ENUMERATION_EFFORT = 400_000
_BATCH = 4096


def _choices(space: Space) -> list[int] | None:
    """How many values each plain decision and each order can take; `None` if that is too many to try."""
    land = space.land
    plain = np.flatnonzero(~space.ordered & (space.low < space.high))
    if not (space.integer & space.bounded)[plain].all() or len(plain) > 30:
        return None
    counts = [int(space.high[index] - space.low[index]) + 1 for index in plain]
    counts += [math.factorial(min(len(order), 20)) for order in space.orders]
    each = land.point_effort + 0.02 * (space.size + len(land.left))
    return None if math.prod(counts) * each > _ENUMERATION_EFFORT else counts


def can_try_everything(space: Space) -> bool:
    return _choices(space) is not None


def try_everything(space: Space) -> None:
    land, counts = space.land, _choices(space) or []
    plain, total = np.flatnonzero(~space.ordered & (space.low < space.high)), math.prod(counts)
    orders = [np.array(list(itertools.permutations(range(1, len(order) + 1)))) for order in space.orders]
    batch = 16 if land.recalculate else _BATCH
    for first in range(0, total, batch):
        digits = np.unravel_index(np.arange(first, min(first + batch, total)), [*counts, 1])
        points = np.tile(space.low, (len(digits[0]), 1))
        points[:, plain] += np.array(digits[: len(plain)]).reshape(len(plain), len(points)).T
        for order, arrangements, digit in zip(space.orders, orders, digits[len(plain) :], strict=False):
            points[:, order] = arrangements[digit]
        cost, violation, _ = land.measure(points)
        land.offer(points[np.lexsort((cost, violation))[0]])
        land.spend(0)


def matched(space: Space, x: Floats) -> Floats:
    """The best orders if each decision's cost is its own, as in an assignment. Otherwise only a guess."""
    land, x = space.land, x.copy()
    for order in space.orders:
        count = len(order)
        if count**2 * (land.point_effort + 0.02 * space.size) > _ENUMERATION_EFFORT:
            continue
        costs = np.empty((count, count))
        for row, index in enumerate(order):
            points = np.tile(x, (count, 1))
            points[:, index] = np.arange(1, count + 1)
            costs[row] = land.measure(points)[0]
        if np.isfinite(costs).all():
            x[order] = linear_sum_assignment(costs)[1] + 1
    return x


def branch(space: Space, x: Floats, effort: float) -> Point:
    """Branch and bound on local answers, diving from the most promising open branch."""
    land, limit = space.land, space.land.effort + effort
    found, numbers = Point(x, math.inf, math.inf), itertools.count()
    branches = [(-math.inf, next(numbers), space.lower, space.upper, x)]
    while branches and land.effort < limit:
        floor, _, lower, upper, x = heapq.heappop(branches)
        while not (land.best.feasible and floor >= land.best.cost - 1e-9 * abs(land.best.cost)):
            x = np.clip(x, lower, upper)
            x = Descent(land, x, lower < upper, lower, upper, space.sizes(x), steps=100).run()
            cost, violation, _ = land.measure(x[None])
            if violation[0] > 1e-5:
                break
            floor, fraction = float(cost[0]), np.where(space.integer, np.abs(x - np.rint(x)), 0)
            index = int(np.argmax(fraction))
            if fraction[index] < 1e-6:
                x = space.fit(x)
                point = land.offer(Descent(land, x, space.real, lower, upper, space.sizes(x)).run())
                found = point if point.beats(found) else found
                break
            above, below = lower.copy(), upper.copy()
            above[index], below[index] = math.ceil(x[index]), math.floor(x[index])
            near, far = ((above, upper), (lower, below))[:: 1 if x[index] % 1 > 0.5 else -1]
            heapq.heappush(branches, (floor, next(numbers), *far, x))
            lower, upper = near
    return found
