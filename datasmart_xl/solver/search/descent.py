"""Going downhill from one point, on exact slopes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, optimize

from datasmart_xl.compiler.graph import Flags, Floats
from datasmart_xl.solver.search.landscape import FARTHEST, RUNAWAY_COST, Landscape, Stop

# SLSQP and Newton's method hold dense matrices, so their work grows with the cube of the size.
_MAX_DENSE_WORK = 3e7
_MAX_NEWTON = 60
_RESTORING_STEPS = 20
_PATIENCE = 30

Merit = Callable[[Floats], tuple[float, Floats]]


@dataclass
class Descent:
    """Moves the `free` decisions of `x`, each in units of its `sizes` entry, and holds the others.

    `reached` is the last point on the way, which is worth a look if time runs out.
    """

    land: Landscape
    x: Floats
    free: Flags
    lower: Floats
    upper: Floats
    sizes: Floats
    tolerance: float = 1e-8
    steps: int = 300
    reached: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.reached = self.x
        # Powers of two lose no digits, which matters where a decision is far larger than its steps.
        self._unit = np.exp2(np.round(np.log2(self.sizes[self.free])))
        self._low, self._high = self.lower[self.free] / self._unit, self.upper[self.free] / self._unit
        self._start = self.x[self.free] / self._unit

    def run(self) -> Floats:
        land, values = self.land, self.land.values(self.x)
        if not self.free.any() or math.isnan(land.cost(values) + land.gaps(values).sum()):
            return self.x
        self._cost_unit = _unit_of(land.gradient(self.x, 1)[self.free] * self._unit)
        count = len(self._start)
        if not len(land.left):
            return self._point(self._within_bounds(self._cost, self._start))
        if count**2 * (count + len(land.left)) <= _MAX_DENSE_WORK:
            return self._point(self._sequential_quadratic())
        return self._point(self._augmented_lagrangian())

    def least_violation(self) -> Floats:
        """Lowers the sum of the squared breaches, and nothing else."""

        def merit(z: Floats) -> tuple[float, Floats]:
            x = self._point(z)
            breach = self.land.breaches(self.land.gaps(self.land.values(x))) / self.land.gap_scale
            return float(breach @ breach), self._slope(x, 0, 2 * breach / self.land.gap_scale)

        return self._point(self._within_bounds(merit, self._start)) if self.free.any() else self.x

    def restore(self) -> Floats:
        """Gauss-Newton steps onto the broken constraints. From nearby, they meet those to the last digit."""
        land, z = self.land, self._start
        if len(land.left) * len(z) ** 2 > _MAX_DENSE_WORK:
            return self.x

        def breaches(z: Floats) -> Floats:
            return land.breaches(land.gaps(land.values(self._point(z))))

        held = land.equal.copy()
        for _ in range(_RESTORING_STEPS):
            breach = breaches(z)
            if not (breach.any() and np.isfinite(breach).all()):
                break
            held |= breach != 0
            land.spend(200)
            slopes = np.nan_to_num(land.jacobian(self._point(z), held)[:, self.free] * self._unit)
            units = np.abs(slopes).max(axis=1, initial=0)
            units[units == 0] = np.inf
            slopes, miss = slopes / units[:, None], breach[held] / units
            step = -np.linalg.lstsq(slopes, miss)[0]
            is_blocked = np.where(step < 0, z <= self._low, z >= self._high)
            step = -np.linalg.lstsq(slopes * ~is_blocked, miss)[0]
            for share in (1, 0.5, 0.1, 0.01):
                trial = np.clip(z + share * step, self._low, self._high)
                if np.linalg.norm(breaches(trial)[held] / units) < np.linalg.norm(miss):
                    break
            else:
                break
            z = trial
        return self._point(z)

    def newton(self) -> Floats:
        """Damped Newton steps within the bounds. They are blind to scale, and reach full precision."""
        if len(self.land.left) or not 0 < len(self._start) <= _MAX_NEWTON or self.land.recalculate:
            return self.x
        self._cost_unit, z, damping = 1.0, self._start, 1e-6
        cost, slope = self._cost(z)
        for _ in range(self.steps):
            loose = ~(((z <= self._low) & (slope > 0)) | ((z >= self._high) & (slope < 0)))
            curvature = self._curvature(z, slope, loose)
            if not (loose.any() and np.isfinite(curvature).all() and np.isfinite(slope).all()):
                break
            root = np.sqrt(np.abs(np.diag(curvature))) + 1e-150
            scaled = curvature / root / root[:, None]
            bends, axes = linalg.eigh(np.clip(scaled, -1e6, 1e6))
            pull, gain = axes.T @ (slope[loose] / root), 0.0
            while damping < 1e12 and not gain > 0:
                trial = z.copy()
                trial[loose] -= axes @ (pull / (np.abs(bends) + damping)) / root
                trial = np.clip(trial, self._low, self._high)
                new_cost, new_slope = self._cost(trial)
                gain = cost - new_cost
                damping = max(damping / 10, 1e-16) if gain > 0 else damping * 10
            if not gain > 0:
                break
            z, cost, slope = trial, new_cost, new_slope
            self.reached = self._point(z)
            if gain <= self.tolerance * abs(cost) and damping < 1e-6:
                break
        return self._point(z)

    def _curvature(self, z: Floats, slope: Floats, loose: Flags) -> Floats:
        columns = np.zeros((np.count_nonzero(loose), np.count_nonzero(loose)))
        for column, index in enumerate(np.flatnonzero(loose)):
            step = max(1e-7 * np.clip(abs(z[index]), 1e-3, 1), 1e-14 * abs(z[index]))
            nudged = z.copy()
            nudged[index] += step if z[index] + step <= self._high[index] else -step
            columns[column] = (self._cost(nudged)[1] - slope)[loose] / (nudged[index] - z[index])
        return (columns + columns.T) / 2

    def _point(self, z: Floats) -> Floats:
        x = self.x.copy()
        x[self.free] = z * self._unit
        return np.minimum(np.maximum(x, np.maximum(self.lower, -FARTHEST)), np.minimum(self.upper, FARTHEST))

    def _slope(self, x: Floats, of_cost: float, of_gaps: Floats | None = None) -> Floats:
        return self.land.gradient(x, of_cost, of_gaps)[self.free] * self._unit

    def _cost(self, z: Floats) -> tuple[float, Floats]:
        x = self._point(z)
        cost = self.land.cost(self.land.values(x))
        if cost < RUNAWAY_COST and not len(self.land.left):
            self.reached = x
            raise Stop
        return cost / self._cost_unit, self._slope(x, 1 / self._cost_unit)

    def _within_bounds(self, merit: Merit, z: Floats) -> Floats:
        lowest, found = math.inf, z

        def guarded(z: Floats) -> tuple[float, Floats]:
            nonlocal lowest, found
            value, slope = merit(z)
            if not math.isfinite(value + slope.sum()):
                # An error must only shorten the step, which a value of infinity would end.
                return min(lowest, 1e100) + 1 + abs(lowest), np.zeros(len(z))
            if value < lowest:
                lowest, found = value, z.copy()
                self.reached = self._point(z)
            return value, slope

        options = {
            "maxiter": self.steps,
            "maxfun": 2 * self.steps,
            "ftol": self.tolerance,
            "gtol": 0,
            "maxls": 30,
        }
        bounds = optimize.Bounds(self._low, self._high)
        optimize.minimize(guarded, z, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return found

    def _gap_units(self) -> Floats:
        """What a unit step changes in each gap; 0 where the free decisions have no part in it."""
        land = self.land
        if len(land.left) * land.size > _MAX_DENSE_WORK / 10:
            return land.gap_scale
        nearby = self._point(self._start + 1e-3 * np.cos(np.arange(len(self._start))))
        slopes = [np.abs(land.jacobian(x)[:, self.free] * self._unit).max(axis=1) for x in (nearby, self.x)]
        return np.nan_to_num(np.fmax(*slopes), posinf=1e100)

    def _sequential_quadratic(self) -> Floats:
        land, units = self.land, self._gap_units()
        equal = land.equal & (units > 0)
        if np.count_nonzero(equal) > 1:
            # SLSQP fails on equalities that repeat each other, as a balanced table's row and column sums do.
            slopes = np.nan_to_num(
                land.jacobian(self.x, equal)[:, self.free] * self._unit / units[equal, None]
            )
            triangle, pivots = linalg.qr(slopes.T, mode="r", pivoting=True)
            rank = np.count_nonzero(np.abs(np.diag(triangle)) > 1e-9)
            equal[np.flatnonzero(equal)[pivots[rank:]]] = False

        def constraint(kind: str, rows: Flags) -> dict[str, object]:
            def slack(z: Floats) -> Floats:
                return np.nan_to_num(-land.gaps(land.values(self._point(z)))[rows] / units[rows], nan=-1e3)

            def slopes(z: Floats) -> Floats:
                return -land.jacobian(self._point(z), rows)[:, self.free] * self._unit / units[rows, None]

            return {"type": kind, "fun": slack, "jac": slopes}

        def cost(z: Floats) -> float:
            land.spend(40)
            value = land.cost(land.values(self._point(z))) / self._cost_unit
            return ceiling if math.isnan(value) else value

        least_miss, idle = math.inf, 0

        def note(z: Floats) -> None:
            """SLSQP would go on to its last step where the constraints cannot be met."""
            nonlocal least_miss, idle
            self.reached = self._point(z)
            miss = np.abs(
                land.breaches(land.gaps(land.values(self.reached)))[units > 0] / units[units > 0]
            ).sum()
            idle = 0 if miss < 0.99 * least_miss else idle + 1
            least_miss = min(least_miss, miss)
            if idle > _PATIENCE and least_miss > 1e-6:
                raise StopIteration

        ceiling = abs(land.cost(land.values(self.x))) / self._cost_unit + 1e3
        kinds = (("eq", equal), ("ineq", ~land.equal & (units > 0)))
        result = optimize.minimize(
            cost,
            self._start,
            jac=lambda z: self._slope(self._point(z), 1 / self._cost_unit),
            method="SLSQP",
            bounds=optimize.Bounds(self._low, self._high),
            constraints=[constraint(kind, rows) for kind, rows in kinds if rows.any()],
            callback=note,
            options={"maxiter": self.steps, "ftol": self.tolerance / 100},
        )
        land.effort += result.nit * 0.0005 * len(self._start) ** 2 * (len(self._start) + len(units))
        return result.x if np.isfinite(result.x).all() else self._start

    def _augmented_lagrangian(self) -> Floats:
        land, units = self.land, self._gap_units()
        weights = np.divide(1, units, out=np.zeros(len(units)), where=units > 0)
        prices, penalty, z, before = np.zeros(len(units)), 10.0, self._start, math.inf

        def pushes(x: Floats) -> Floats:
            return land.breaches(prices + penalty * land.gaps(land.values(x)) * weights)

        def merit(z: Floats) -> tuple[float, Floats]:
            x = self._point(z)
            push = pushes(x)
            value = land.cost(land.values(x)) / self._cost_unit + (push @ push - prices @ prices) / (
                2 * penalty
            )
            return float(value), self._slope(x, 1 / self._cost_unit, push * weights)

        self.tolerance, wanted = min(self.tolerance, 1e-13), self.tolerance
        for _ in range(40):
            z = self._within_bounds(merit, z)
            push = pushes(self._point(z))
            miss, prices = np.abs(push - prices).max() / penalty, push
            if not miss > 1e-12 or (miss < math.sqrt(wanted) and land.measure(self._point(z)[None])[1] == 0):
                break
            if miss > before / 4:
                penalty *= 5
            before = miss
        return z


def _unit_of(slopes: Floats) -> float:
    steepest = float(np.abs(slopes).max())
    return steepest if 0 < steepest < math.inf else 1.0
