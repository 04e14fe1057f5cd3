"""Finishing the best point: tidying its digits, or finding why it is not feasible."""

import math

import numpy as np

from datasmart_xl.compiler.graph import Floats, Integers, Op
from datasmart_xl.solver.search.descent import Descent
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space


def _rounded(x: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in x.ravel()]).reshape(x.shape)


def tidied(space: Space, best: Point) -> Floats:
    """2 for 1.9999999998 where that costs nothing; never a point that hangs on its last digits at a jump."""
    land, x = space.land, best.x
    if not space.real.any():
        return x
    if not land.sign:
        exact = Descent(land, x, space.real, space.lower, space.upper, space.sizes(x)).restore()
        x = exact if land.measure(exact[None])[1][0] == 0 else x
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
    cost, violation, gaps = land.measure(points)
    fine = (violation == 0) & (cost <= best.cost + allowance * land.cost_size(best.cost))
    if allowance < 1e-7:
        # Tidy digits are not worth any of a constraint's tolerance.
        values = land.values(x)
        limit = np.abs(land.breaches(land.gaps(values))) + 1e-15 * np.abs(values[land.right])
        fine &= (np.abs(land.breaches(gaps)) <= limit + 1e-13 * np.minimum(land.gap_scale, 1)).all(axis=1)
    return points[np.argmax(fine)] if fine.any() else x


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
