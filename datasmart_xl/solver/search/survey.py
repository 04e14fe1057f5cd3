"""A coarse look along each decision at every order of magnitude, which needs no slopes.

It finds the way off a plateau, and to answers in the trillions or the billionths.
"""

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space

_SIZES = np.outer(10.0 ** np.arange(-15, 15), [1, 3]).ravel()
_LADDER = np.concatenate([-_SIZES, [0], _SIZES])
_MOST_ALONE = 40
_MOST_CROSSINGS = 4
_HALVINGS = 60
# A point far away must be clearly better, since out there rounding alone can make it seem so.
_MARGIN = 1e-6


def effort(space: Space) -> float:
    return 3 * len(_LADDER) * (min(space.size, _MOST_ALONE) + 1) * space.land.point_effort


def survey(space: Space) -> bool:
    """Moves the best point along each decision, and along all at once. Gives whether that improved it."""
    land, scales = space.land, space.magnitudes
    before, wide = land.best, ~space.ordered & (space.high - space.low > np.where(space.integer, 100, 0))
    for _ in range(2):
        record = land.best
        if wide.sum() > 1:
            _scan(space, np.where(wide, scales.typical, land.best.x)[None])
            _scan(space, np.where(wide, scales.origin + np.sort(_LADDER)[:, None], land.best.x))
        for index in np.flatnonzero(wide)[:_MOST_ALONE]:
            around = scales.origin[index] + _LADDER
            values = np.unique(np.concatenate([_LADDER, around, scales.landmarks[index]]))
            _scan(space, np.where(np.arange(space.size) == index, values[:, None], land.best.x))
        if land.best is record or wide.sum() < 2:
            break
    return land.best is not before


def _scan(space: Space, line: Floats) -> None:
    """Takes the best point on a line, looking closer wherever a constraint's gap changes sign."""
    land = space.land
    line = space.fit(line)
    line = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
    distance = np.abs(line - space.magnitudes.origin).sum(axis=1)
    cost, violation, gaps = land.measure(line)
    places, rows = np.nonzero(gaps[:-1] * gaps[1:] < 0)
    if len(places):
        nearest = np.argsort(distance[places], kind="stable")[:_MOST_CROSSINGS]
        places, rows = places[nearest], rows[nearest]
        low, high = line[places], line[places + 1]
        for _ in range(_HALVINGS):
            middle = space.fit((low + high) / 2)
            is_low = (land.measure(middle)[2][np.arange(len(rows)), rows] * gaps[places, rows] > 0)[:, None]
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        more_cost, more_violation, _ = land.measure(np.concatenate([low, high]))
        line, distance = np.concatenate([line, low, high]), np.append(distance, [distance[places]] * 2)
        cost, violation = np.append(cost, more_cost), np.append(violation, more_violation)
    best = land.best
    for place in np.argsort(distance, kind="stable"):
        point = Point(line[place], cost[place], violation[place])
        best = point if point.beats(best, _MARGIN) else best
    land.offer(best.x)
    land.spend(0)
