"""Powers, logarithms, trigonometry and rounding."""

import math
from collections.abc import Callable

import numpy as np

from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.coercion import valid_if
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Op
from datasmart_xl.compiler.terms import Terms


def _primitive(op: Op) -> Callable[[Builder, Terms], Terms]:
    return lambda build, x: build.apply(op, x)


def floor(build: Builder, x: Terms) -> Terms:
    return build.apply(Op.FLOOR, x)


def ceiling(build: Builder, x: Terms) -> Terms:
    return build.negate(floor(build, build.negate(x)))


def _mirrored(build: Builder, x: Terms, rounding: Callable[[Builder, Terms], Terms]) -> Terms:
    """Rounds a negative number as it would the positive one."""
    below = build.negate(rounding(build, build.negate(x)))
    return build.choose(build.apply(Op.LESS, x, 0.0), below, rounding(build, x))


def truncated(build: Builder, x: Terms) -> Terms:
    return _mirrored(build, x, floor)


def _nearest(build: Builder, x: Terms) -> Terms:
    return floor(build, build.add(x, 0.5))


def _hyperbolic(build: Builder, x: Terms, sign: float) -> Terms:
    falling = build.multiply(build.apply(Op.EXP, build.negate(x)), sign)
    return build.multiply(build.add(build.apply(Op.EXP, x), falling), 0.5)


def _area_function(build: Builder, x: Terms, shift: float) -> Terms:
    return build.apply(Op.LN, build.add(x, build.power(build.add(build.power(x, 2.0), shift), 0.5)))


def log_factorial(build: Builder, x: Terms) -> Terms:
    return build.apply(Op.LOG_GAMMA, build.add(x, 1.0))


def log_combinations(build: Builder, n: Terms, k: Terms) -> Terms:
    below = build.add(log_factorial(build, k), log_factorial(build, build.subtract(n, k)))
    return build.subtract(log_factorial(build, n), below)


_OF_ONE: dict[str, Callable[[Builder, Terms], Terms]] = {
    **{
        op.name: _primitive(op)
        for op in (Op.ABS, Op.SQRT, Op.EXP, Op.LN, Op.SIN, Op.COS, Op.TAN, Op.ASIN, Op.TANH)
    },
    "GAMMALN": _primitive(Op.LOG_GAMMA),
    "GAMMALN.PRECISE": _primitive(Op.LOG_GAMMA),
    "INT": floor,
    "VALUE": lambda b, x: x,
    "LOG10": lambda b, x: b.divide(b.apply(Op.LN, x), math.log(10)),
    "ACOS": lambda b, x: b.subtract(math.pi / 2, b.apply(Op.ASIN, x)),
    "ATAN": lambda b, x: b.apply(Op.ATAN2, 1.0, x),
    "SINH": lambda b, x: _hyperbolic(b, x, -1),
    "COSH": lambda b, x: _hyperbolic(b, x, 1),
    "ASINH": lambda b, x: _area_function(b, x, 1),
    "ACOSH": lambda b, x: _area_function(b, x, -1),
    "ATANH": lambda b, x: b.divide(b.apply(Op.LN, b.divide(b.add(1.0, x), b.subtract(1.0, x))), 2.0),
    "RADIANS": lambda b, x: b.multiply(x, math.pi / 180),
    "DEGREES": lambda b, x: b.multiply(x, 180 / math.pi),
    "SIGN": lambda b, x: b.subtract(b.apply(Op.LESS, 0.0, x), b.apply(Op.LESS, x, 0.0)),
    "FACT": lambda b, x: _nearest(b, b.apply(Op.EXP, log_factorial(b, floor(b, x)))),
}


@function(*_OF_ONE)
def _of_one(call: Arguments) -> Terms:
    return _OF_ONE[call.name](call.build, call.number(0))


@function("PI")
def _pi(call: Arguments) -> Terms:
    return Terms.constant(math.pi)


@function("POWER")
def _power(call: Arguments) -> Terms:
    return call.build.power(call.number(0), call.number(1))


@function("LOG")
def _log(call: Arguments) -> Terms:
    build = call.build
    return build.divide(build.apply(Op.LN, call.number(0)), build.apply(Op.LN, call.number(1, 10)))


@function("ATAN2")
def _angle(call: Arguments) -> Terms:
    return call.build.apply(Op.ATAN2, call.number(0), call.number(1))


@function("COMBIN")
def _combinations(call: Arguments) -> Terms:
    build = call.build
    count = log_combinations(build, floor(build, call.number(0)), floor(build, call.number(1)))
    return _nearest(build, build.apply(Op.EXP, count))


@function("ROUND", "ROUNDUP", "ROUNDDOWN", "TRUNC")
def _round(call: Arguments) -> Terms:
    build = call.build
    factor = build.power(10.0, truncated(build, call.number(1, 0)))
    rounding = {"ROUND": _nearest, "ROUNDUP": ceiling}.get(call.name, floor)
    return build.divide(_mirrored(build, build.multiply(call.number(0), factor), rounding), factor)


@function("MOD")
def _remainder(call: Arguments) -> Terms:
    build, x, divisor = call.build, call.number(0), call.number(1)
    return build.subtract(x, build.multiply(divisor, floor(build, build.divide(x, divisor))))


@function("QUOTIENT")
def _quotient(call: Arguments) -> Terms:
    return truncated(call.build, call.build.divide(call.number(0), call.number(1)))


@function("CEILING", "FLOOR", "MROUND", "CEILING.MATH", "FLOOR.MATH", "CEILING.PRECISE", "FLOOR.PRECISE")
def _to_multiple(call: Arguments) -> Terms:
    build, x, step = call.build, call.number(0), call.number(1, 1)
    rounding = {"C": ceiling, "F": floor, "M": _nearest}[call.name[0]]
    if "." in call.name:
        step = build.apply(Op.ABS, step)
    steps = build.divide(x, step)
    count = _mirrored(build, steps, rounding) if call.setting(2, 0) else rounding(build, steps)
    if call.name == "MROUND":
        count = valid_if(build, build.apply(Op.LESS_EQUAL, 0.0, steps), count)
    elif "." not in call.name:
        wrong_way = build.both(build.apply(Op.LESS, step, 0.0), build.apply(Op.LESS, 0.0, x))
        count = build.choose(wrong_way, np.nan, count)
    return build.choose(step, build.multiply(count, step), np.nan if call.name == "FLOOR" else 0.0)
