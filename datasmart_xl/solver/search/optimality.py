"""Proving that a point of a convex model is the best one, in a way that rounding cannot fool."""

import numpy as np
from scipy import optimize

from datasmart_xl.compiler.graph import Flags, Floats
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space

_GAP = 1e-6
_MOST_ENTRIES = 3_000_000
_MOST_CURVED = 1000
# A valley flatter than this, beside its walls, may go on falling by slopes that are lost in rounding.
_FLATTEST = 1e-9


def is_lowest(space: Space, point: Point, floor: float) -> bool:
    """Whether no feasible point is better by more than a millionth of the cost, plus `floor`.

    A convex model lies above its tangents. Where every decision is bounded, they can settle the matter. If
    not, they only speak for the point's neighbourhood, and the model must also curve up in every direction.
    """
    land, x = space.land, point.x
    if len(land.left) * land.size > _MOST_ENTRIES:
        return False
    allowed = _GAP * land.cost_size(point.cost) + floor
    if space.bounded.all() and _multipliers(space, x, np.maximum(space.high - space.low, 1e-300), allowed):
        return True
    reach = np.maximum(np.abs(x - space.magnitudes.origin), np.minimum(space.sizes(x), space.magnitudes.unit))
    found = _multipliers(space, x, reach, allowed)
    return found is not None and _curves_up(space, x, *found, reach, allowed)


def _multipliers(space: Space, x: Floats, reach: Floats, allowed: float) -> tuple[Floats, Floats] | None:
    """The constraints' prices and scaled slopes, if within `reach` the tangents gain at most `allowed`."""
    land = space.land
    cost = land.gradient(x, 1) * reach / (allowed or np.nan)
    slopes, room = land.jacobian(x) * reach, -land.gaps(land.values(x))
    if not (np.isfinite(cost).all() and np.isfinite(slopes).all()):
        return None
    units = np.abs(slopes).max(axis=1, initial=1e-300)
    slopes, equal = slopes / units[:, None], land.equal
    if (land.breaches(-room) / units > _GAP).any():
        return None
    room = np.clip(room / units, 0, 2 * land.size)
    bounds = np.clip(np.column_stack([space.lower - x, space.upper - x]) / reach[:, None], -1, 1)
    result = optimize.linprog(cost, slopes[~equal], room[~equal], slopes[equal], 0 * room[equal], bounds)
    if not (result.success and result.fun >= -1):
        return None
    prices = np.zeros(len(room))
    prices[~equal], prices[equal] = -result.ineqlin.marginals, -result.eqlin.marginals
    return prices * allowed / units, slopes


def _curves_up(
    space: Space, x: Floats, prices: Floats, slopes: Floats, reach: Floats, allowed: float
) -> bool:
    """Whether the Lagrangian clearly curves up wherever nothing holds it, and Newton's step gains little."""
    land = space.land
    slope = land.gradient(x, 1, prices) * reach
    room = np.where(slope > 0, x - space.lower, space.upper - x) / reach
    is_at_bound = room < 1e-9
    loose: Flags = space.real & ~(is_at_bound & (np.abs(slope) > 1000 * allowed))
    if loose.sum() > _MOST_CURVED:
        return False
    curvature = np.zeros((loose.sum(), loose.sum()))
    for column, index in enumerate(np.flatnonzero(loose)):
        step, nudged = max(1e-5 * reach[index], 1e-13 * abs(x[index])), x.copy()
        nudged[index] += step if x[index] + step <= space.upper[index] else -step
        change = land.gradient(nudged, 1, prices) * reach - slope
        curvature[column] = change[loose] * reach[index] / (nudged[index] - x[index])
    binding = slopes[land.equal | (prices > 0)][:, loose]
    stiffness = max(np.diag(curvature).max(initial=0), allowed / _GAP)
    curvature = (curvature + curvature.T) / 2 + stiffness * binding.T @ binding
    pull = np.where(is_at_bound, 0, slope)[loose]
    matters = (np.diag(curvature) != 0) | (pull != 0)
    root = np.sqrt(np.diag(curvature)[matters])
    scaled = curvature[np.ix_(matters, matters)] / root / root[:, None]
    if not np.isfinite(scaled).all():
        return False
    bends, axes = np.linalg.eigh(scaled)
    gain = np.sum((axes.T @ (pull[matters] / root)) ** 2 / bends)
    return bool((bends > _FLATTEST).all() and gain <= allowed)
