"""Proving that an objective improves without limit, from how each node grows along a path.

On the path each decision is `x + d·t` or `x + d/t`, and t grows for ever. A node is then a series: a
coefficient for each order of growth. The order (r, p, q, 0) stands for e^(rt) · t^p · ln(t)^q, and a last
entry below 0 for anything that is negligible beside that. A coefficient of NaN is bounded but not known.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from datasmart_xl.compiler.evaluation import downstream
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Floats, Op
from datasmart_xl.compiler.primitives import formula_value
from datasmart_xl.solver.search.landscape import Landscape

Order: TypeAlias = tuple[float, ...]
Series: TypeAlias = dict[Order, float]

_CONSTANT, _RISING, _FADING = (0.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, -1.0, 0.0, 0.0)
_MOST_TERMS = 6
_MOST_NODES = 20_000


class _Unknown(Exception):
    """The growth of some node cannot be worked out."""


def improves_for_ever(land: Landscape, x: Floats, direction: Floats, is_pole: bool) -> bool:
    """Whether the path is sure to be feasible in the end, at a cost that falls without limit.

    The caller sees to the bounds, and that `x` meets the constraints that the path does not change.
    """
    graph = land.graph
    moving = np.zeros(graph.size, bool)
    moving[: len(x)] = direction != 0
    moving = downstream(graph, moving)
    if land.recalculate or moving.sum() > _MOST_NODES:
        return False
    values, known = land.values(x).copy(), dict[int, Series]()

    def series(node: int) -> Series:
        if not (moving[node] or abs(values[node]) < NOT_A_NUMBER):
            raise _Unknown
        return known[node] if moving[node] else _sum([(values[node], {_CONSTANT: 1.0})])

    try:
        for node in np.flatnonzero(moving).tolist():
            op, arguments = graph.nodes.op[node], [series(each) for each in graph.arguments(node)]
            if op == Op.INPUT:
                known[node] = _sum(
                    [(1, {_CONSTANT: x[node], _FADING if is_pole else _RISING: direction[node]})]
                )
            elif op == Op.SUM:
                weights = graph.nodes.weights[graph.nodes.start[node] : graph.nodes.start[node + 1]]
                offset: tuple[float, Series] = (graph.nodes.offset[node], {_CONSTANT: 1.0})
                known[node] = _sum([offset, *zip(weights, arguments, strict=True)])
            else:
                known[node] = _apply(op, arguments)
        for left, right, is_equation in zip(land.left, land.right, land.equal, strict=True):
            gap = _difference(series(left), series(right))
            is_changed = any(order != _CONSTANT or math.isnan(size) for order, size in gap.items())
            if is_changed and (is_equation or _sign(gap) > 0):
                return False
        order, size = _leading(series(land.objective))
    except (_Unknown, ArithmeticError):
        return False
    return order[:3] > _CONSTANT[:3] and land.sign * size < 0


def _sum(parts: Iterable[tuple[float, Series]]) -> Series:
    total: Series = defaultdict(float)
    for weight, series in parts:
        for order, size in series.items():
            total[order] += float(weight) * float(size)
    kept: Series = {}
    for order in sorted((order for order in total if total[order] != 0), reverse=True):
        kept[order] = total[order] if len(kept) < _MOST_TERMS else math.nan
        if math.isinf(kept[order]):
            raise _Unknown
        if math.isnan(kept[order]):
            break
    return kept


def _difference(a: Series, b: Series) -> Series:
    return _sum([(1, a), (-1, b)])


def _product(a: Series, b: Series) -> Series:
    return _sum((a[i], {tuple(np.add(i, j).tolist()): b[j]}) for i in a for j in b)


def _leading(series: Series) -> tuple[Order, float]:
    if not series or math.isnan(series[max(series)]):
        raise _Unknown
    return max(series), series[max(series)]


def _sign(series: Series) -> float:
    return math.copysign(1, _leading(series)[1]) if series else 0.0


def _about(order: Order, size: float) -> Series:
    """A leading term, and a remainder that is negligible beside it."""
    if not math.isfinite(size):
        raise _Unknown
    return _sum([(1, {order: size, (*order[:3], -1.0): math.nan})])


def _limit(series: Series) -> float:
    if not series or max(series) < _CONSTANT:
        return 0.0
    order, size = _leading(series)
    return size if order == _CONSTANT else math.copysign(math.inf, size)


def _power(base: Series, exponent: float) -> Series:
    order, size = _leading(base)
    if size < 0 and exponent % 1:
        raise _Unknown
    raised = tuple(exponent * part for part in order)
    return {raised: size**exponent} if len(base) == 1 else _about(raised, size**exponent)


def _exponential(a: Series) -> Series:
    rate = a.get(_RISING, 0.0)
    rest = _limit(_difference(a, {_RISING: rate}))
    if math.isnan(rate) or (math.isinf(rest) and _limit(a) > 0):
        raise _Unknown
    if math.isinf(rest):
        return {(0.0, 0.0, 0.0, -1.0): math.nan}
    return _about((rate, 0.0, 0.0, 0.0), math.exp(rest))


def _logarithm(a: Series) -> Series:
    (rate, power, logs, _), size = _leading(a)
    if size < 0 or (logs and not rate and not power):
        raise _Unknown
    if rate or power:
        return _about(_RISING, rate) if rate else _about((0.0, 0.0, 1.0, 0.0), power)
    return _about(_CONSTANT, math.log(size))


def _apply(op: int, arguments: list[Series]) -> Series:
    a, b = arguments[0], arguments[-1]
    match op:
        case Op.MULTIPLY | Op.SQUARE:
            return _product(a, b)
        case Op.DIVIDE:
            return _product(a, _power(b, -1))
        case Op.SQRT:
            return _power(a, 0.5)
        case Op.POWER if list(b) == [_CONSTANT]:
            return _power(a, _limit(b))
        case Op.POWER if list(a) == [_CONSTANT] and _limit(a) > 0:
            return _exponential(_sum([(math.log(_limit(a)), b)]))
        case Op.EXP:
            return _exponential(a)
        case Op.LN:
            return _logarithm(a)
        case Op.SIN | Op.COS:
            return {_CONSTANT: math.nan}
        case Op.TANH | Op.NORMAL_CDF:
            return _about(_CONSTANT, formula_value(op, _limit(a), 0.0))
        case Op.FLOOR:
            return _sum([(1, a), (1, {_CONSTANT: math.nan})])
        case Op.ABS:
            return _sum([(_sign(a), a)])
        case Op.LESS | Op.LESS_EQUAL | Op.EQUAL:
            return _sum([(formula_value(op, _sign(_difference(a, b)), 0.0), {_CONSTANT: 1.0})])
        case Op.IF:
            return arguments[1] if _sign(a) else b
        case Op.MIN | Op.MAX:
            for other in arguments[1:]:
                a = other if (_sign(_difference(other, a)) > 0) == (op == Op.MAX) else a
            return a
        case Op.IFERROR | Op.DECODE | Op.NUMBER_OR:
            return a
    raise _Unknown
