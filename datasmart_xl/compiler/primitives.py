"""The value and the derivative of each kind of node."""

import math
from typing import Any

import numpy as np

from datasmart_xl.analytics.compiled import bare_kernel, lean_kernel
from datasmart_xl.compiler.graph import BLANK_CODE, FALSE_CODE, NOT_A_NUMBER, TRUE_CODE, Floats, Nodes, Op

# Excel compares and rounds on 15 significant digits.
PRECISION = 2e-15
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


@bare_kernel
def _same(a: float, b: float) -> bool:
    return abs(a - b) <= PRECISION * abs(a)


@bare_kernel
def _normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2))


@lean_kernel
def _normal_inverse(p: float) -> float:
    if not 0 < p < 1:
        return math.nan
    tail = min(p, 1 - p)
    # Abramowitz and Stegun 26.2.22, then Halley's method.
    t = math.sqrt(-2 * math.log(tail))
    z = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t
    for _ in range(2):
        step = (_normal_cdf(z) - tail) * _ROOT_TWO_PI * math.exp(z * z / 2)
        z -= step / (1 + z * step / 2)
    return 0.0 if p == 0.5 else z if p < 0.5 else -z


@lean_kernel
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 12:
        shift += 1 / x
        x += 1
    r = 1 / (x * x)
    return math.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r / 240))) - shift


@bare_kernel
def formula(op: int, a: float, b: float) -> tuple[float, float, float]:
    """The value of an operation from MULTIPLY to DECODE, and its slopes in `a` and `b`."""
    if op == Op.MULTIPLY:
        return a * b, b, a
    if op == Op.DIVIDE:
        return a / b, 1 / b, -a / (b * b)
    if op == Op.SQUARE:
        return a * a, 2 * a, 0.0
    if math.isnan(a) or math.isnan(b):
        return math.nan, 0.0, 0.0
    if op == Op.SQRT:
        root = math.sqrt(a)
        return root, 0.5 / root, 0.0
    if op == Op.POWER:
        power = math.nan if a == 0 and b == 0 else a**b
        return power, b * a ** (b - 1), power * math.log(a) if a > 0 else 0.0
    if op == Op.EXP:
        power = math.exp(a)
        return power, power, 0.0
    if op == Op.LN:
        return math.log(a), 1 / a, 0.0
    if op == Op.SIN:
        return math.sin(a), math.cos(a), 0.0
    if op == Op.COS:
        return math.cos(a), -math.sin(a), 0.0
    if op == Op.TAN:
        tangent = math.tan(a)
        return tangent, 1 + tangent * tangent, 0.0
    if op == Op.ASIN:
        return math.asin(a), 1 / math.sqrt(1 - a * a), 0.0
    if op == Op.ATAN2:
        square = a * a + b * b
        return math.nan if a == 0 and b == 0 else math.atan2(b + 0.0, a), -b / square, a / square
    if op == Op.TANH:
        tangent = math.tanh(a)
        return tangent, 1 - tangent * tangent, 0.0
    if op == Op.NORMAL_CDF:
        return _normal_cdf(a), math.exp(-a * a / 2) / _ROOT_TWO_PI, 0.0
    if op == Op.NORMAL_INVERSE:
        z = _normal_inverse(a)
        return z, _ROOT_TWO_PI * math.exp(z * z / 2), 0.0
    if op == Op.LOG_GAMMA:
        return (math.lgamma(a), _digamma(a), 0.0) if a > 0 else (math.nan, 0.0, 0.0)
    if op == Op.ABS:
        return abs(a), 1.0 if a > 0 else -1.0 if a < 0 else 0.0, 0.0
    if op == Op.FLOOR:
        return whole(a), 0.0, 0.0
    if op == Op.LESS:
        return 1.0 if a < b and not _same(a, b) else 0.0, 0.0, 0.0
    if op == Op.LESS_EQUAL:
        return 1.0 if a < b or _same(a, b) else 0.0, 0.0, 0.0
    if op == Op.EQUAL:
        return 1.0 if _same(a, b) else 0.0, 0.0, 0.0
    if a < NOT_A_NUMBER:
        return a, 1.0, 0.0
    return 1.0 if a == TRUE_CODE else 0.0 if a in (FALSE_CODE, BLANK_CODE) else math.nan, 0.0, 0.0


@bare_kernel
def formula_value(op: int, a: float, b: float) -> float:
    value = formula(op, a, b)[0]
    return value if math.isfinite(value) else math.nan


@bare_kernel
def whole(a: float) -> float:
    """Rounded down, unless only rounding error keeps it below the next whole number."""
    below = np.floor(a)
    return below + 1 if a != below and _same(a, below + 1) else below


@bare_kernel
def _kind(value: float) -> int:
    return 0 if value < NOT_A_NUMBER else 1 if value < FALSE_CODE else 2 if value < BLANK_CODE else 3


@bare_kernel
def match(values: Floats, entries: Any, key: float, order: float) -> float:
    """Where MATCH finds `key` among `values[entries]`, counted from 0."""
    if math.isnan(key) or key == BLANK_CODE:
        return math.nan
    if order == 0:
        for place in range(len(entries)):
            if _same(key, values[entries[place]]):
                return place
        return math.nan
    found, low, high = math.nan, 0, len(entries) - 1
    while low <= high:
        middle = place = (low + high) // 2
        while place <= high and _kind(values[entries[place]]) != _kind(key):
            place += 1
        if place <= high and (
            _same(key, values[entries[place]]) or (values[entries[place]] < key) == (order > 0)
        ):
            found, low = float(place), place + 1
        else:
            high = middle - 1
    return found


@lean_kernel
def _ranked(values: Floats, entries: Any, rank: int) -> int:
    """The entry with this many smaller ones. A selection that moves nothing, so it needs no room."""
    low, high = -math.inf, math.inf
    while True:
        pivot, luck = np.int64(-1), 1 << 32
        for place in range(len(entries)):
            value = values[entries[place]]
            if math.isnan(value):
                return -1
            draw = (place + 1) * 2654435761 & 0xFFFFFFFF
            if low < value < high and draw < luck:
                pivot, luck = np.int64(entries[place]), draw
        if pivot < 0:
            return -1
        below = up_to = 0
        for entry in entries:
            below += values[entry] < values[pivot]
            up_to += values[entry] <= values[pivot]
        if rank < below:
            high = values[pivot]
        elif rank >= up_to:
            low = values[pivot]
        else:
            return int(pivot) if values[pivot] < NOT_A_NUMBER else -1


@bare_kernel
def chosen(nodes: Nodes, values: Floats, node: int) -> Any:
    """The node whose value and slope a choosing operation takes, or -1 for an error."""
    op, start, arguments = nodes.op[node], nodes.start, nodes.arguments
    first = np.int64(start[node])
    best = np.int64(arguments[first])
    a = values[best]
    if op == Op.IFERROR:
        return np.int64(arguments[first + 1]) if math.isnan(a) else best
    if math.isnan(a):
        return -1
    if op == Op.MIN or op == Op.MAX:
        sign = 1.0 if op == Op.MIN else -1.0
        for edge in range(first + 1, np.int64(start[node + 1])):
            b = values[arguments[edge]]
            if math.isnan(b):
                return -1
            if sign * b < sign * a:
                a, best = b, np.int64(arguments[edge])
        return best
    if op == Op.IF:
        return np.int64(arguments[first + 1 if a != 0 else first + 2])
    if op == Op.NUMBER_OR:
        return best if a < NOT_A_NUMBER else np.int64(arguments[first + 1])
    table = np.int64(arguments[first + 1])
    entries = arguments[start[table] : start[table + 1]]
    place = whole(a)
    if not 0 <= place < len(entries):
        return -1
    return np.int64(entries[int(place)]) if op == Op.PICK else _ranked(values, entries, int(place))


@bare_kernel
def node_value(nodes: Nodes, values: Floats, node: int) -> float:
    op, start, arguments = nodes.op[node], nodes.start, nodes.arguments
    first, last = np.uint64(start[node]), np.uint64(start[node + 1])
    if op <= Op.SUM:
        total = nodes.offset[node]
        for edge in range(first, last):
            total += nodes.weights[edge] * values[arguments[edge]]
        return total
    if op <= Op.DECODE:
        return formula_value(op, values[arguments[first]], values[arguments[last - np.uint64(1)]])
    if op == Op.TABLE:
        return 0.0
    if op == Op.MATCH:
        key, table, order = arguments[first], arguments[first + np.uint64(1)], arguments[last - np.uint64(1)]
        return match(values, arguments[start[table] : start[table + 1]], values[key], values[order])
    source = chosen(nodes, values, node)
    return values[source] if source >= 0 else math.nan
