"""Simulated annealing, with a price on broken constraints that follows how often they are broken."""

import math
import time

import numpy as np

from datasmart_xl.analytics.compiled import bare_kernel, lean_kernel
from datasmart_xl.analytics.random_draws import random_share
from datasmart_xl.compiler.evaluation import forward
from datasmart_xl.compiler.graph import Floats, Nodes, Op
from datasmart_xl.solver.search.incremental import Incremental, apply_move, undo_move
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.moves import Moves, adapt, propose
from datasmart_xl.solver.search.space import Space

_STAGES = 100
_MET = 1e-10
# The effort of one call into the kernel, which cannot be interrupted.
_SLICE = 20_000


@bare_kernel
def _accepts(rise: float, temperature: float, moves: Moves) -> bool:
    return rise <= 0 or rise < -temperature * math.log(random_share(moves.state))


@lean_kernel
def _try_moves(
    nodes: Nodes,
    state: Incremental,
    moves: Moves,
    count: int,
    temperature: float,
    price: float,
    best: Floats,
    seen: Floats,
) -> tuple[int, int]:
    """Tries moves. The last two nodes are the cost and the violation, and `best` ends with those too.

    `seen` takes the first moves' changes in both. Gives the work done, and the moves spent feasible.
    """
    values, inputs, work, inside = state.values, len(best) - 2, 0, 0
    for move in range(count):
        cost, violation = values[-2], values[-1]
        changes = propose(moves, values)
        touched, evaluated = apply_move(nodes, state, moves.changed[:changes], moves.proposed[:changes])
        work += evaluated + 15
        if move < len(seen):
            seen[move, 0], seen[move, 1] = values[-2] - cost, values[-1] - violation
        breach = 0.0 if values[-1] < _MET else values[-1]
        if not math.isnan(values[-2]) and (
            breach < best[-1] or (breach == best[-1] and values[-2] < best[-2])
        ):
            for node in range(inputs):
                best[node] = values[node]
            best[-2], best[-1] = values[-2], breach
        rise = values[-2] - cost + price * (values[-1] - violation)
        accepted = math.isnan(cost + violation) or _accepts(rise, temperature, moves)
        if not accepted:
            undo_move(state, touched)
        adapt(moves, accepted)
        inside += values[-1] < _MET
    return work, inside


class Annealer:
    def __init__(self, space: Space) -> None:
        self.space, self.land = space, space.land
        self.nodes = self._scored()
        self.state = Incremental.of(self.nodes)
        self.move_effort = self.land.point_effort
        # Where the kernel has never been compiled, that must not use up the search's time.
        began, moves = time.monotonic(), Moves.of(space, space.anchor)
        _try_moves(self.nodes, self.state, moves, 0, 0.0, 0.0, np.zeros(2), np.zeros((0, 2)))
        self.land.deadline += time.monotonic() - began

    def run(self, x: Floats, length: int, heat: float = 1.0) -> Point:
        """`length` moves, from a temperature that `heat` scales down to one at which little changes.

        With no heat at all, the moves only ever go downhill.
        """
        self.moves = Moves.of(self.space, x)
        self.best = np.concatenate([x, [math.inf, math.inf]])
        self.state.values[: len(x)] = x
        if not len(self.moves.movable):
            return self.land.offer(x)
        try:
            self._cool(length, heat)
        finally:
            found = self.land.offer(self.space.fit(self.best[:-2]))
        return found

    def _cool(self, length: int, heat: float) -> None:
        here = self.state.values[: self.land.size].copy()
        probes = np.zeros((min(max(length // 50, 30), 400), 2))
        # First only look around, to learn what a move is worth.
        self._advance(len(probes), 0, math.nan, probes)
        costs, violations = (_sizes(column) for column in probes.T)
        base = float(np.median(costs) / np.median(violations))
        price = 2 * base
        if not heat:
            for factor in (1, 10, 1000):
                self._advance(length // 3, 0, price * factor, probes[:0])
            return
        self._advance(length // 20, 0, price, probes)
        self._advance(len(probes), 0, math.nan, probes)
        rises = _sizes(probes[:, 0] if self.land.sign else price * probes[:, 1])
        if heat < 1:
            self.state.values[: len(here)] = here
        hot = heat * float(np.quantile(rises, 0.5)) * 10 ** self.space.random.uniform(-0.8, 0)
        cold = min(hot / 10, float(np.quantile(rises, 0.05)) / (10 if self.space.integer.all() else 1000))
        for temperature in np.geomspace(hot, cold, _STAGES):
            count = max(length // _STAGES, 1)
            inside = self._advance(count, temperature, price, probes[:0])
            if self.land.sign:
                price = min(max(price * (1.3 if inside < 0.15 * count else 0.85), base / 100), base * 1e6)

    def _advance(self, count: int, temperature: float, price: float, seen: Floats) -> int:
        land, inside = self.land, 0
        while count > 0:
            part = min(count, max(int(_SLICE / self.move_effort), 1))
            if land.recalculate:
                inside += self._walk_by_recalculating(part, temperature, price, seen)
            else:
                # A fresh evaluation clears the rounding error that adjusted sums gather.
                forward(self.nodes, land.size, self.state.values)
                work, met = _try_moves(
                    self.nodes, self.state, self.moves, part, float(temperature), price, self.best, seen
                )
                self.move_effort, inside = 0.008 * work / part, inside + met
            count, seen = count - part, seen[part:]
            if self.best[-1] == 0 and self.best[-2] - land.left_out < land.best.cost:
                land.offer(self.space.fit(self.best[:-2]))
            land.spend(part * self.move_effort + land.point_effort)
        return inside

    def _walk_by_recalculating(self, count: int, temperature: float, price: float, seen: Floats) -> int:
        land, moves, inside = self.land, self.moves, 0
        x = self.state.values[: land.size]
        here = land.offer(x)
        for move in range(count):
            changes, trial = propose(moves, x), x.copy()
            trial[moves.changed[:changes]] = moves.proposed[:changes]
            there = land.offer(trial)
            seen[move : move + 1] = there.cost - here.cost, there.violation - here.violation
            if there.beats(Point(x, *self.best[-2:])):
                self.best[:] = [*trial, there.cost, there.violation]
            rise = there.cost - here.cost + price * (there.violation - here.violation)
            accepted = math.isinf(here.violation) or rise <= temperature * self.space.random.exponential()
            if accepted:
                x[:], here = trial, there
            moves.steps[moves.changed[0]] *= 1.3 if accepted else 0.9
            inside += here.feasible
        return inside

    def _scored(self) -> Nodes:
        """The graph, then nodes for each gap and its breach, for the cost, and for the total violation."""
        land, nodes = self.land, self.land.graph.nodes
        count, zero = len(land.left), land.graph.size
        gaps, breaches = zero + 1 + np.arange(count), zero + 1 + count + np.arange(count)
        op = [[Op.CONSTANT], np.full(count, Op.SUM), np.where(land.equal, Op.ABS, Op.MAX), [Op.SUM, Op.SUM]]
        lengths = np.concatenate([[0], np.full(2 * count, 2), [1, count]])
        sides, floors = np.stack([land.left, land.right], 1), np.stack([gaps, np.full(count, zero)], 1)
        arguments = [sides.ravel(), floors.ravel(), [land.objective], breaches]
        weights = [np.tile([1, -1], count), np.zeros(2 * count), [land.sign], 1 / land.gap_scale]
        return Nodes(
            np.concatenate([nodes.op, *op]).astype(np.uint8),
            np.concatenate([nodes.start, nodes.start[-1] + np.cumsum(lengths)]).astype(np.uint32),
            np.concatenate([nodes.arguments, *arguments]).astype(np.uint32),
            np.concatenate([nodes.weights, *weights]),
            np.concatenate([nodes.offset, np.zeros(len(lengths))]),
        )


def _sizes(changes: Floats) -> Floats:
    sizes = np.abs(changes[np.isfinite(changes)])
    sizes = sizes[sizes > 1e-12 * sizes.max(initial=0)]
    return sizes if len(sizes) else np.ones(1)
