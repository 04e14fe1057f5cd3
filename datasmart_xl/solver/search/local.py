"""Local search: from a point to the bottom of its valley, with the constraints met."""

import math
from collections.abc import Callable

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search.descent import Descent
from datasmart_xl.solver.search.evolution import MAX_EVOLVED, evolve
from datasmart_xl.solver.search.landscape import Point, Stop
from datasmart_xl.solver.search.space import Space


def descend(space: Space, x: Floats, sizes: Floats | None = None, tolerance: float = 1e-8) -> Point:
    """Improves the real decisions, and holds the whole ones."""
    land = space.land
    point = land.offer(x)
    if not space.real.any():
        return point

    def follow(method: Callable[[Descent], Floats]) -> None:
        nonlocal x, point
        units = space.sizes(x) if sizes is None else sizes
        descent = Descent(land, x, space.real, space.lower, space.upper, units, tolerance)
        try:
            x = method(descent)
        except Stop:
            land.offer(descent.reached)
            raise
        reached = land.offer(x)
        point = reached if reached.beats(point) else point

    follow(Descent.run if land.sign else Descent.restore)
    if not point.feasible and math.isfinite(point.violation):
        x = point.x
        follow(Descent.least_violation)
        if point.violation < 1e-3 and (land.sign or not land.is_smooth):
            follow(Descent.run)
        if not point.feasible and (point.violation < 1e-3 or land.is_smooth):
            x = point.x
            follow(Descent.restore)
            land.allow_for_rounding(x)
            point = again if (again := land.offer(x)).beats(point) else point
    elif land.is_smooth:
        follow(Descent.newton)
    return point


def polish(space: Space) -> None:
    """Refines the best point until its last digits stop improving."""
    land = space.land
    if not space.real.any() or math.isinf(land.best.violation):
        return
    for turn in range(8):
        before, x = land.best, land.best.x
        own_size = np.maximum(np.abs(x - space.magnitudes.origin), 1e-3 * np.minimum(space.sizes(x), 1))
        descend(space, x, own_size if turn % 2 == 0 else None, tolerance=1e-14)
        if not land.is_smooth and np.count_nonzero(space.real) <= MAX_EVOLVED:
            spread = space.real * own_size * 10 ** space.random.uniform(-6, -2, (20 + 3 * space.size, 1))
            spread[0] = 0
            people = space.fit(land.best.x + spread * space.random.standard_normal(spread.shape))
            evolve(space, people, 50 * space.size + 100, greedy=True)
        if turn and not land.best.beats(before, 1e-10):
            return
