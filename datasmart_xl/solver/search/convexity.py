"""Proving that a smooth model is convex, so that it has only one valley."""

from dataclasses import replace
from typing import Any

import numpy as np

from datasmart_xl.analytics.compiled import lean_kernel
from datasmart_xl.compiler import evaluation
from datasmart_xl.compiler.graph import Flags, Floats, Nodes, Op
from datasmart_xl.solver.algebra import unwrapped
from datasmart_xl.solver.search.space import Space

# What is known of a node, as bits. An affine node is both convex and concave.
_CONVEX, _CONCAVE, _QUADRATIC, _NOT_NEGATIVE, _SQUARES = 1, 2, 4, 8, 16
_AFFINE = _CONVEX | _CONCAVE
_MAX_QUADRATIC_WORK = 3e8


@lean_kernel
def _negated(known: int) -> int:
    return (known & _CONVEX) << 1 | (known & _CONCAVE) >> 1 | known & _QUADRATIC


@lean_kernel
def _of_power(base: int, power: float) -> int:
    even, positive = power > 0 and power % 2 == 0, base & _NOT_NEGATIVE != 0 or power % 1 != 0
    sign = _NOT_NEGATIVE if even or positive else 0
    if power > 1:
        rising = base & _CONVEX != 0 and base & _NOT_NEGATIVE != 0
        return sign | (_CONVEX if rising or (base & _AFFINE == _AFFINE and sign) else 0)
    if base & _CONCAVE and positive:
        return sign | (_CONCAVE if power > 0 else _CONVEX)
    return sign


@lean_kernel
def _classify(nodes: Nodes, not_negative: Flags, known: Any) -> None:
    for node in range(len(known)):
        op, first, last = nodes.op[node], np.int64(nodes.start[node]), np.int64(nodes.start[node + 1])
        if op == Op.INPUT:
            known[node] = _AFFINE | _QUADRATIC | (_NOT_NEGATIVE if not_negative[node] else 0)
            continue
        if op <= Op.SUM:
            known[node] = _AFFINE | _QUADRATIC | (_NOT_NEGATIVE | _SQUARES if nodes.offset[node] >= 0 else 0)
            for edge in range(first, last):
                term = known[nodes.arguments[edge]]
                known[node] &= term if nodes.weights[edge] >= 0 else _negated(term)
            continue
        left, right = nodes.arguments[first], nodes.arguments[last - 1]
        a, b = known[left], known[right]
        if (op == Op.SQUARE or op == Op.MULTIPLY) and a & b & _AFFINE == _AFFINE:
            known[node] = _QUADRATIC | (_CONVEX | _NOT_NEGATIVE | _SQUARES if left == right else 0)
        elif op == Op.SQRT and a & _SQUARES:
            known[node] = _CONVEX | _NOT_NEGATIVE
        elif op == Op.SQUARE or op == Op.SQRT:
            known[node] = _of_power(a, 2.0 if op == Op.SQUARE else 0.5)
        elif op == Op.POWER and nodes.op[right] == Op.CONSTANT:
            known[node] = _of_power(a, nodes.offset[right])
        elif op == Op.DIVIDE and nodes.op[left] == Op.CONSTANT:
            known[node] = _of_power(b, -1.0) if nodes.offset[left] > 0 else _negated(_of_power(b, -1.0))
        elif op == Op.EXP:
            known[node] = _NOT_NEGATIVE | a & _CONVEX
        elif op == Op.LN:
            known[node] = a & _CONCAVE


class Convexity:
    def __init__(self, space: Space) -> None:
        self.space, self.land, self.graph = space, space.land, space.land.graph
        self._known = np.zeros(self.graph.size, np.int64)
        self._work = 0.0

    def holds(self) -> bool:
        land = self.land
        if land.recalculate or not land.sign:
            return False
        _classify(self.graph.nodes, self.space.lower >= 0, self._known)
        if not self._bends(*unwrapped(self.graph, land.objective, land.sign)):
            return False
        bent = ~self.space.linear
        sides = zip(land.left[bent].tolist(), land.right[bent].tolist(), strict=True)
        return not land.equal[bent].any() and all(self._encloses(left, right) for left, right in sides)

    def _encloses(self, left: int, right: int) -> bool:
        """Whether the points at which `left <= right` form a convex set."""
        op = self.graph.nodes.op
        if op[right] == Op.CONSTANT:
            return self._bends(*unwrapped(self.graph, left, 1))
        if op[left] == Op.CONSTANT:
            return self._bends(*unwrapped(self.graph, right, -1))
        return self._bends(left, 1) and self._bends(right, -1)

    def _bends(self, node: int, sign: float) -> bool:
        """Whether the node times the sign is convex."""
        graph = self.graph
        if self._known[node] & (_CONVEX if sign > 0 else _CONCAVE):
            return True
        self._work += graph.inputs * (len(graph.nodes.weights) + graph.inputs**2 / 10 + 10_000)
        if not self._known[node] & _QUADRATIC or self._work > _MAX_QUADRATIC_WORK:
            return False

        # Constants do not change a quadratic's curvature, and large ones would blur it.
        graph = replace(graph, nodes=graph.nodes._replace(offset=np.zeros(graph.size)))

        def slope(x: Floats) -> Floats:
            return evaluation.gradient(
                graph, evaluation.evaluate(graph, x), np.array([node]), np.array([sign])
            )

        curvature = np.array([slope(step) for step in np.eye(graph.inputs)]) - slope(np.zeros(graph.inputs))
        root = np.sqrt(np.abs(np.diag(curvature))) + 1e-100
        bends = np.linalg.eigvalsh(curvature / root / root[:, None])
        # Any more than rounding, and a long flat valley may fall away at its ends.
        return bool(bends[0] >= -1e-14 * bends[-1])
