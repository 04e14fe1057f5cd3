"""Steps that HiGHS takes, within those constraints that are linear."""

import time

import numpy as np
from scipy import optimize, sparse

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space

_CORNER_STEPS = 8
_SCALING_STEPS = 5
_SHARES = np.linspace(0, 1, 21)[:, None] ** 2


def _cheapest_change(
    space: Space, x: Floats, rising: Floats, falling: Floats, reach: Floats | float
) -> Floats | None:
    """The point that meets the linear constraints at the least cost of each decision's rise or fall."""
    land, gaps = space.land, space.matrix @ x - space.limits
    costs = np.concatenate([rising, falling])
    room = np.clip(np.stack([space.high - x, x - space.low]), 0, reach).ravel()
    floors = np.where(land.equal[space.linear], -gaps, -np.inf)
    seconds = max(min(land.deadline - time.monotonic(), 3), 0.01)
    result = optimize.milp(
        costs / (np.abs(costs).max() or 1),
        integrality=np.tile(space.integer, 2),
        bounds=optimize.Bounds(0, room),
        constraints=optimize.LinearConstraint(sparse.hstack([space.matrix, -space.matrix]), floors, -gaps),
        options={"mip_rel_gap": 0.5, "node_limit": 100, "time_limit": seconds},
    )
    land.effort += 5000 + 10 * space.matrix.nnz
    return None if result.x is None else space.fit(x + result.x[: space.size] - result.x[space.size :])


def nearest_that_fits(space: Space, x: Floats) -> Floats:
    """A point near `x` that meets the linear constraints, or `x` if none turns up quickly."""
    gaps = space.matrix @ x - space.limits
    if space.orders or (np.where(space.land.equal[space.linear], np.abs(gaps), gaps) <= 1e-9).all():
        return x
    weights = space.random.uniform(0.5, 1.5, space.size) / space.sizes(x)
    nearest = _cheapest_change(space, x, weights, weights, np.inf)
    return x if nearest is None else nearest


def _downhill_corner(space: Space, x: Floats, slopes_at: Floats) -> Floats | None:
    slopes = np.nan_to_num(space.land.gradient(slopes_at, 1))
    return _cheapest_change(space, x, slopes, -slopes, np.maximum(space.sizes(x), space.largest))


def scaled_corner(space: Space, x: Floats, share_kept: float) -> Point | None:
    """Slope scaling, for economies of scale: each decision is priced at the amount it last had in use.

    Descent never starts to use one whose first unit is dear. A share of those in use at `x` begin there.
    """
    random, best = space.random, None
    amounts = space.fit(space.anchor + space.sizes(x) * random.uniform(0.3, 1, space.size))
    kept = random.random(space.size) < share_kept
    for _ in range(_SCALING_STEPS):
        amounts = np.where(kept & (np.abs(x - space.anchor) > 1e-6 * space.sizes(x)), x, amounts)
        corner = _downhill_corner(space, space.anchor, amounts)
        if corner is None or not (point := space.land.offer(corner)).beats(best or Point(x, np.inf, np.inf)):
            break
        x, best, kept[:] = corner, point, True
    return best


def towards_corners(space: Space, x: Floats) -> Floats:
    """Frank and Wolfe's method. On a large model it is feasible from its first step, as descent is not."""
    land = space.land
    for _ in range(_CORNER_STEPS):
        here, corner = land.offer(x), _downhill_corner(space, x, x)
        if corner is None:
            break
        line = space.fit(x + _SHARES * (corner - x))
        cost, violation, _ = land.measure(line)
        x = line[np.lexsort((cost, violation))[0]]
        if not land.offer(x).beats(here, 1e-2):
            break
    return x
