"""What to make of the best point: tidy its digits, see if it runs away, or say why it is not feasible."""

import math

import numpy as np

from datasmart_xl.compiler.graph import Floats, Integers, Op
from datasmart_xl.solver.search.descent import Descent
from datasmart_xl.solver.search.landscape import FARTHEST, RUNAWAY_COST, Point
from datasmart_xl.solver.search.space import Space


def _rounded(x: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in x.ravel()]).reshape(x.shape)


def tidied(space: Space, best: Point) -> Floats:
    """2 for 1.9999999998 where that costs nothing; never a point that hangs on its last digits at a jump."""
    land, x = space.land, best.x
    if not space.real.any():
        return x
    plain, largest = _rounded(x, 5), np.abs(x).max()
    candidates = [
        np.where(
            np.abs(x) < near * min(largest, 1), 0, np.where(np.abs(plain - x) <= near * np.abs(x), plain, x)
        )
        for near in (1e-6, 1e-8, 1e-11)
    ]
    allowance = 1e-13
    if np.isin(land.graph.nodes.op, (Op.FLOOR, Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.PICK, Op.MATCH)).any():
        noise = space.random.standard_normal((int(np.clip(20_000 / len(x), 2, 200)), len(x))) * space.real
        noise *= 10 ** space.random.uniform(-11, -8, (len(noise), 1))
        candidates = list(_rounded(np.vstack([*candidates, x, x * (1 + noise)]), 11))
        allowance = 1e-7
    points = space.fit(np.array(candidates[: 8 if land.recalculate else None]))
    cost, violation, _ = land.measure(points)
    fine = (violation == 0) & (cost <= best.cost + allowance * abs(best.cost))
    return points[np.argmax(fine)] if fine.any() else x


def runaways(space: Space, best: Point, usual_cost: float) -> Integers:
    """The decisions through which the cost falls without end; none if it does not."""
    land, x = space.land, best.x
    if best.cost < max(RUNAWAY_COST, -1e12 * usual_cost) and best.cost < -1e15:
        suspects = np.sort(np.argsort(-np.abs(np.log(np.abs(x) + (x == 0))))[:100])
        halved = np.where(np.arange(len(x)) == suspects[:, None], x / 2, x)
        change = np.nan_to_num(np.abs(land.measure(halved)[0] - best.cost), posinf=abs(best.cost))
        return suspects[change >= 1e-3 * change.max()]
    endless = np.where(x > 0, np.isinf(space.high), np.isinf(space.low))
    for least in (1e-3 * np.abs(x[endless]).max(initial=0), 0):
        moving = endless & (np.abs(x) > max(least, 100 * space.largest))
        if moving.any():
            points = x * np.where(moving, np.array([[1], [1e3], [1e6]]), 1)
            cost, violation, _ = land.measure(points)
            gains = -np.diff(cost)
            # Gains that shrink from one thousandfold to the next only approach a limit.
            if not violation.any() and gains[0] > 1e-6 * abs(cost[0]) and gains[1] > 0.9 * gains[0]:
                return np.flatnonzero(moving)
    # Along a curved constraint, the search itself has gone as far as it may.
    at_edge = endless & (np.abs(x) >= FARTHEST / 1000)
    return np.flatnonzero(at_edge & (best.cost < -1e3 * usual_cost))


def conflict(space: Space, best: Point) -> tuple[Integers, Integers]:
    """At the nearest miss: the constraints still broken, worst first, and the decisions held by bounds."""
    land, x = space.land, best.x
    x = Descent(land, x, space.real, space.lower, space.upper, space.sizes(x), 1e-12).least_violation()
    breach = land.breaches(land.gaps(land.values(x))) / land.gap_scale
    if not math.isfinite(breach.sum()) or not breach.any():
        x = best.x
        breach = land.breaches(land.gaps(land.values(x))) / land.gap_scale
    push = land.gradient(x, 0, breach / land.gap_scale) * space.sizes(x)
    firm = np.abs(push) > 1e-4 * (breach @ breach)
    held = firm & np.where(push > 0, x <= space.lower, x >= space.upper)
    order = np.argsort(-np.abs(breach), kind="stable")
    return order[np.abs(breach[order]) > 1e-4 * np.abs(breach).max()], np.flatnonzero(held)
