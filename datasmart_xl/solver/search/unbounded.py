"""Noticing that the search has run away, and looking for a proof that the model lets it."""

from collections.abc import Iterator

import numpy as np

from datasmart_xl.compiler.graph import Floats, Integers
from datasmart_xl.solver.search.asymptotics import improves_for_ever
from datasmart_xl.solver.search.landscape import FARTHEST, RUNAWAY_COST, Point
from datasmart_xl.solver.search.space import Space

_MOST_TRIED_ALONE = 10


def suspects(space: Space, best: Point, usual_cost: float) -> Integers:
    """The decisions through which the cost seems to fall without end; none if it does not."""
    land, x = space.land, best.x
    if best.cost < max(RUNAWAY_COST, -1e12 * usual_cost) and best.cost < -1e15:
        extreme = np.sort(np.argsort(-np.abs(np.log(np.abs(x) + (x == 0))))[:100])

        def costs(factor: float) -> Floats:
            return land.measure(np.where(np.arange(len(x)) == extreme[:, None], x * factor, x))[0]

        change = np.nan_to_num(np.abs(costs(0.5) - best.cost), posinf=abs(best.cost))
        is_spike = (costs(0.5) < 1.1 * best.cost) | (costs(1 + 1e-9) > 0.99 * best.cost)
        if best.cost < RUNAWAY_COST or is_spike.any():
            return extreme[change >= 1e-3 * change.max()]
    endless = np.where(x > 0, np.isinf(space.high), np.isinf(space.low))
    far = min(100 * space.largest, FARTHEST / 2)
    for least in (1e-3 * np.abs(x[endless]).max(initial=0), 0):
        moving = endless & (np.abs(x) > max(least, far))
        if moving.any():
            points = x * np.where(moving, np.array([[1], [1e3], [1e6]]), 1)
            cost, violation, _ = land.measure(points)
            gains = -np.diff(cost)
            # Gains that shrink from one thousandfold to the next only approach a limit.
            if not violation.any() and gains[0] > 1e-6 * abs(cost[0]) and gains[1] > 0.9 * gains[0]:
                return np.flatnonzero(moving)
    # Along a curved constraint, the search itself has gone as far as it may.
    at_edge = endless & (np.abs(x) >= max(FARTHEST / 1000, far))
    return np.flatnonzero(at_edge & (best.cost < -1e3 * usual_cost))


def proven_runaways(space: Space, best: Point, away: Integers) -> Integers:
    """The decisions that move on some path along which the cost provably falls without end, or none."""
    for x, direction, is_pole in _paths(space, best.x, away):
        if is_pole:
            stays_inside = space.real & np.where(direction > 0, x < space.upper, x > space.lower)
            stays_inside &= (space.lower <= x) & (x <= space.upper)
        else:
            stays_inside = np.isinf(np.where(direction > 0, space.upper, space.lower))
        if stays_inside[direction != 0].all() and improves_for_ever(space.land, x, direction, is_pole):
            return np.flatnonzero(direction)
    return away[:0]


def _paths(space: Space, x: Floats, away: Integers) -> Iterator[tuple[Floats, Floats, bool]]:
    """Where a path starts, its direction, and whether it closes in on that point instead of leaving it."""
    for index in away[:_MOST_TRIED_ALONE]:
        step = np.where(np.arange(len(x)) == index, np.sign(x), 0.0)
        yield x, step, False
        if not len(space.land.left):
            pole = np.where(step, np.round(x, 6), x)
            yield from ((pole, step, True), (pole, -step, True))
    shares: Floats = x / (np.abs(x).max() or 1)
    yield x, np.where(np.isin(np.arange(len(x)), away), np.round(shares, 3), 0), False
    yield x, shares.round(6), False
