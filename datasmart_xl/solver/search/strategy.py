"""Which methods to run, from where, and when to stop.

The search is a series of independent attempts by whichever methods suit the model. It has stalled once
several of them have ended at the best value, or none has improved on it for long.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search import survey
from datasmart_xl.solver.search.annealing import Annealer
from datasmart_xl.solver.search.convexity import Convexity
from datasmart_xl.solver.search.evolution import MAX_EVOLVED, evolve
from datasmart_xl.solver.search.landscape import Landscape, Point, Stop
from datasmart_xl.solver.search.linear_steps import nearest_that_fits, scaled_corner, towards_corners
from datasmart_xl.solver.search.local import descend, polish
from datasmart_xl.solver.search.optimality import is_lowest
from datasmart_xl.solver.search.space import Space
from datasmart_xl.solver.search.whole_numbers import (
    branch,
    can_try_everything,
    matched,
    try_everything,
)

# Efforts are in the landscape's rough microseconds.
_LEAST_EFFORT = 300_000
_LEAST_EFFORT_EACH = 9_000
_STALL_EFFORT = 400_000
_STALL_EFFORT_EACH = 150_000
_BRIEF_EFFORT = 25_000
_CONFIRMATIONS = 3
_MAX_RESTARTS = 40
_LARGE = 300
_SAME = 1e-6
# Descent stops a little short where the model has corners.
_NEAR = 1e-4


@dataclass(frozen=True)
class Found:
    """`proven` is whether nothing better exists, and `stalled` whether the search ended by itself."""

    best: Point
    method: str
    proven: bool
    stalled: bool


class Search:
    def __init__(self, land: Landscape, seed: int) -> None:
        self.land, self.random = land, np.random.default_rng(seed)
        self.space = Space(land, self.random)
        self.smooth = land.is_smooth and not self.space.integer.any()
        self.method = "descent from several starts" if self.smooth else "global search"
        self.usual_cost = self._floor = 0.0
        self.proven = False

    @cached_property
    def annealer(self) -> Annealer:
        return Annealer(self.space)

    def run(self, starts: Sequence[Floats], polish_seconds: float) -> Found:
        """The last `polish_seconds` before the deadline are kept for refining the best point."""
        land, exhaustive, stalled = self.land, False, False
        land.deadline -= polish_seconds
        with suppress(Stop):
            self._take_scales()
            starts = [land.offer(self.space.fit(start)).x for start in starts]
            if can_try_everything(self.space):
                try_everything(self.space)
                exhaustive = True
            else:
                self._seek(starts)
            stalled = True
        land.deadline += polish_seconds
        if not (exhaustive or self.proven) and (land.sign or not land.best.feasible):
            with suppress(Stop):
                polish(self.space)
        return Found(
            land.best,
            "trying every combination" if exhaustive else self.method,
            exhaustive or self.proven,
            stalled,
        )

    def _take_scales(self) -> None:
        """Learns how much the cost and each gap vary, so that unlike constraints can be weighed together."""
        land = self.land
        cost, _, gaps = land.measure(self.space.sample(4 if land.recalculate else self._affordable(64)))
        gaps = np.ma.masked_invalid(gaps)
        spread = np.ma.median(np.abs(gaps - np.ma.median(gaps, axis=0)), axis=0).filled(0)
        size = np.abs(gaps).mean(axis=0).filled(0)
        land.gap_scale = np.where(spread > 1e-6 * size, spread, np.where(size > 0, size, 1e-3))
        if np.abs(cost - land.constant).min() < 1e-3 * abs(land.constant) < np.abs(cost).min() / 500:
            land.left_out = land.constant
        finite = np.abs(cost[np.isfinite(cost)] - land.left_out)
        self._floor = 1e-12 * float(finite.min()) if len(finite) else 0.0
        self.usual_cost = float(np.median(finite)) if len(finite) else 0.0

    def _affordable(self, count: int) -> int:
        return int(np.clip(20_000 / (self.land.point_effort + 0.1 * self.space.size), 2, count))

    def _fresh(self) -> Floats:
        """A random point; half of the time, the best of several."""
        points = self.space.sample(self._affordable(32))
        cost, violation, _ = self.land.measure(points)
        picky = self.random.random() < 0.5
        return points[np.lexsort((cost, violation))[0] if picky else np.argmin(np.isinf(violation))]

    def _ties(self, point: Point, other: Point, share: float = _SAME) -> bool:
        margin = share * abs(other.cost) + self._floor
        return point.feasible and other.feasible and abs(point.cost - other.cost) <= margin

    def _seek(self, starts: Sequence[Floats]) -> None:
        land, convexity = self.land, Convexity(self.space)
        if self.space.size > _LARGE and self.space.linear.any() and not self.space.integer.any():
            starts = [*starts[:-1], towards_corners(self.space, starts[-1])]
        if self.smooth and convexity.holds():
            self.method = "descent on a convex model"
            for attempt in range(_CONFIRMATIONS):
                descend(self.space, self._fresh() if attempt else starts[-1])
                if attempt == 1:
                    self._survey()
                polish(self.space)
                if land.best.feasible and is_lowest(self.space, land.best, self._floor):
                    self.proven = True
                    return
            if land.best.feasible:
                return
        # Starts that agree may all have missed a narrow valley, so a brief wider search follows even then.
        agreed = self.smooth and self._restart(starts)
        if not self.smooth:
            descend(self.space, starts[-1])
        agreed = not self._survey() and agreed and not self._is_on_plateau()
        brief = _BRIEF_EFFORT * min(self.space.size, 4) * (1 if self.space.bounded.all() else 5)
        self._explore(starts[-1], brief if agreed else math.inf)

    def _survey(self) -> bool:
        """Looks at other magnitudes if that is cheap or the search is stuck. Gives whether it helped."""
        land, space = self.land, self.space
        is_stuck = not land.best.feasible or self._is_on_plateau()
        if survey.effort(space) > (_STALL_EFFORT * 5 if is_stuck else _BRIEF_EFFORT) or not survey.survey(
            space
        ):
            return False
        space.magnitudes.notice(land.best.x)
        descend(self.space, land.best.x)
        return True

    def _is_on_plateau(self) -> bool:
        """Whether some decision has no effect here, like the place of a fitted peak of height 0."""
        best, space = self.land.best, self.space
        if space.size > MAX_EVOLVED:
            return False
        cost, violation, _ = self.land.measure(best.x + np.diag(space.sizes(best.x) / 100))
        return bool(
            (space.real & (violation == 0) & (np.abs(cost - best.cost) <= 1e-9 * abs(best.cost))).any()
        )

    def _restart(self, starts: Sequence[Floats]) -> bool:
        """Descends from one start after another. Gives whether that has likely found every valley."""
        valleys: list[Point] = []
        reached = hits = 0
        for count in range(_MAX_RESTARTS):
            point = descend(self.space, starts[count] if count < len(starts) else self._fresh())
            if not point.feasible:
                continue
            reached += 1
            if not any(self._ties(point, valley) for valley in valleys):
                hits = 0 if all(point.beats(valley) for valley in valleys) else hits
                valleys.append(point)
            hits += self._ties(point, self.land.best)
            # Boender and Rinnooy Kan's estimate of the number of valleys, against the number seen.
            seen = len(valleys)
            if reached > seen + 2 and seen * (reached - 1) / (reached - seen - 2) < seen + 0.5:
                return True
            if hits >= 12:
                return True
        return False

    def _explore(self, start: Floats, allowance: float) -> None:
        """`allowance` is the effort after which to give up if nothing at all has improved."""
        land = self.land
        least = _LEAST_EFFORT + _LEAST_EFFORT_EACH * self.space.size
        stall = _STALL_EFFORT + _STALL_EFFORT_EACH * self.space.size + 5000 * land.point_effort
        close = _NEAR if self.space.real.any() and not land.is_smooth else _SAME
        record, improved_at, hits = land.best, land.effort, 0
        for point in self._attempts(start):
            if land.best.beats(record, _SAME if record.feasible else 0.01) and not self._ties(
                land.best, record
            ):
                record, improved_at, hits, allowance = land.best, land.effort, 0, math.inf
            hits += point is not None and self._ties(point, land.best, close)
            idle = land.effort - improved_at
            if (
                hits > _CONFIRMATIONS
                and idle > max(least, improved_at)
                and not (self.smooth and self._is_on_plateau())
            ):
                return
            if idle > min(allowance, max(stall, 2 * improved_at)):
                return

    def _attempts(self, start: Floats) -> Iterator[Point | None]:
        """Where each attempt ends, or `None` for one that began at the best point and so confirms nothing."""
        land, space = self.land, self.space
        yield self._hop(descend(self.space, nearest_that_fits(space, start)), 0)
        if space.orders and land.sign:
            yield descend(self.space, matched(space, start))
        if space.integer.any() and not space.orders and not land.recalculate and space.size <= _LARGE:
            yield branch(space, self._fresh(), 1_000_000 if land.is_smooth else 50_000)
        methods: list[Callable[[int], Point | None]] = [self._anneal, self._reheat]
        if space.real.any():
            methods.insert(0, lambda turn: self._hop(descend(self.space, self._fresh()), 10 * turn))
        if not space.integer.any():
            methods.insert(0, lambda turn: descend(self.space, self._fresh()))
        if space.size <= MAX_EVOLVED and not space.orders and (space.high - space.low > 1).any():
            methods.insert(0, self._evolve)
        if land.sign and not space.integer.any() and 0 < np.count_nonzero(space.linear) == len(space.linear):
            methods.append(self._scale_slopes)
        spent, turns = np.zeros(len(methods)), np.zeros(len(methods), np.int64)
        leaders = [Point(start, math.inf, math.inf)] * len(methods)
        while True:
            choice, before, record = int(np.argmin(spent)), land.effort, land.best
            turns[choice] += 1
            point = methods[choice](int(turns[choice]))
            yield point
            if land.best.beats(record, _SAME) or (point and self._ties(point, land.best)):
                leaders[choice] = land.best
            # The methods share the effort, and those that have reached the best value get more of it.
            spent[choice] += (land.effort - before + 1) * (1 if self._ties(leaders[choice], land.best) else 3)

    def _length(self, turn: int) -> int:
        """How many moves an annealing run gets: more each turn, up to an effort of about a second."""
        longest = 1_500_000 / self.annealer.move_effort
        return int(max(min(60 * (self.space.size + 20) * 1.6 ** min(turn, 30), longest), 100))

    def _annealed(self, x: Floats, turn: int, heat: float) -> Point:
        point = self.annealer.run(x, self._length(turn), heat)
        return descend(self.space, point.x if point.feasible else nearest_that_fits(self.space, point.x))

    def _anneal(self, turn: int) -> Point:
        return self._annealed(nearest_that_fits(self.space, self._fresh()), turn, 1)

    def _reheat(self, turn: int) -> None:
        best = self.land.best
        if self.space.real.any() or turn % 2:
            self._hop(best, 10 + 5 * turn)
        self._annealed(self.land.best.x, turn, 10 ** self.random.uniform(-1, -0.1))

    def _scale_slopes(self, turn: int) -> None:
        scaled_corner(self.space, self.land.best.x, 0.7 * (turn % 2 == 0))

    def _evolve(self, turn: int) -> Point:
        space = self.space
        people = space.sample(min(20 + 4 * space.size + 10 * turn, 30 if self.land.recalculate else 200))
        return descend(self.space, evolve(space, people, 100 + 30 * space.size, greedy=turn % 2 == 0).x)

    def _hop(self, point: Point, patience: int) -> Point:
        """Shakes part of a point and lets it settle, until that has failed `patience` times running."""
        failures = 0
        while failures < min(patience, 10 + self.space.size):
            trial = self._shaken(point.x)
            if self.space.integer.any() and (not self.space.real.any() or self.random.random() < 0.3):
                trial = self.annealer.run(trial, 12 * self.space.size, heat=0).x
            settled = descend(self.space, trial, tolerance=1e-7)
            failures = 0 if settled.beats(point, _SAME if point.feasible else 0.01) else failures + 1
            point = settled if settled.beats(point) else point
        return point

    def _shaken(self, x: Floats) -> Floats:
        space, random = self.space, self.random
        grid = space.grids[random.integers(len(space.grids))]
        luck = random.random()
        if luck < 0.6 and min(grid.shape) > 1:
            # The shorter side of a table usually counts things, such as clusters, that stand or fall whole.
            lines = grid.T if (grid.shape[0] > grid.shape[1]) == (luck < 0.5) else grid
            part = lines[random.integers(len(lines))]
        else:
            part = random.permutation(space.size)[: math.ceil(space.size ** random.random())]
        shaken, fresh = x.copy(), space.sample(1)[0]
        if random.random() < 0.5:
            shaken[part] = fresh[part]
        else:
            # Values like those that the answer holds already.
            donors = random.choice(grid.ravel(), len(part))
            noise = random.standard_normal(len(part)) * space.sizes(x)[part] * 10 ** random.uniform(-2, -0.5)
            shaken[part] = (x[donors] if np.isin(part, grid).all() and luck < 0.8 else x[part]) + noise
        return space.fit(np.clip(shaken, space.low, space.high))
