"""Probability distributions."""

import math
from collections.abc import Callable

import numpy as np

from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.coercion import valid_if
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Floats, Op, TrialFunction
from datasmart_xl.compiler.library.arithmetic import floor
from datasmart_xl.compiler.library.simulated import in_trials
from datasmart_xl.compiler.terms import Terms, stacked

# A cumulative chance is compiled as the sum of up to this many single ones.
_MAX_COUNT = 200


def _positive(call: Arguments, place: int) -> Terms:
    value = call.number(place)
    return valid_if(call.build, call.build.apply(Op.LESS, 0.0, value), value)


def _cumulative(family: str) -> TrialFunction:
    """The cumulative chance in one of scipy's families, which is an error below 0."""

    def chance(x: Floats, *parameters: Floats) -> Floats:
        from scipy import stats

        return np.where(x < 0, np.nan, getattr(stats, family).cdf(x, *parameters))

    return chance


def _density(call: Arguments, z: Terms) -> Terms:
    build = call.build
    return build.divide(
        build.apply(Op.EXP, build.multiply(build.power(z, 2.0), -0.5)), math.sqrt(2 * math.pi)
    )


@function("STANDARDIZE")
def _standardize(call: Arguments) -> Terms:
    return call.build.divide(call.build.subtract(call.number(0), call.number(1)), _positive(call, 2))


@function("NORMSDIST", "NORM.S.DIST", "PHI")
def _standard_normal(call: Arguments) -> Terms:
    z = call.number(0)
    cumulative = call.setting(1, call.name != "PHI")
    return call.build.apply(Op.NORMAL_CDF, z) if cumulative else _density(call, z)


@function("NORMDIST", "NORM.DIST", "LOGNORMDIST", "LOGNORM.DIST")
def _normal(call: Arguments) -> Terms:
    build, x, spread = call.build, call.number(0), _positive(call, 2)
    logged = call.name.startswith("LOG")
    z = build.divide(build.subtract(build.apply(Op.LN, x) if logged else x, call.number(1)), spread)
    if call.setting(3, 1):
        return build.apply(Op.NORMAL_CDF, z)
    return build.divide(_density(call, z), build.multiply(spread, x) if logged else spread)


@function("NORMSINV", "NORM.S.INV")
def _standard_normal_inverse(call: Arguments) -> Terms:
    return call.build.apply(Op.NORMAL_INVERSE, call.number(0))


@function("NORMINV", "NORM.INV", "LOGINV", "LOGNORM.INV")
def _normal_inverse(call: Arguments) -> Terms:
    build = call.build
    value = build.add(
        call.number(1), build.multiply(_positive(call, 2), build.apply(Op.NORMAL_INVERSE, call.number(0)))
    )
    return build.apply(Op.EXP, value) if call.name.startswith("LOG") else value


@function("EXPONDIST", "EXPON.DIST", "WEIBULL", "WEIBULL.DIST")
def _lifetime(call: Arguments) -> Terms:
    build, x = call.build, call.number(0)
    x = valid_if(build, build.apply(Op.LESS_EQUAL, 0.0, x), x)
    if call.name.startswith("EXPON"):
        hazard = _positive(call, 1)
        exposure = build.multiply(hazard, x)
    else:
        shape, scale = _positive(call, 1), _positive(call, 2)
        scaled = build.divide(x, scale)
        exposure = build.power(scaled, shape)
        hazard = build.multiply(build.divide(shape, scale), build.power(scaled, build.subtract(shape, 1.0)))
    survival = build.apply(Op.EXP, build.negate(exposure))
    return build.subtract(1.0, survival) if call.setting(len(call) - 1) else build.multiply(hazard, survival)


def _log_power(build: Builder, base: Terms, exponent: Terms) -> Terms:
    """The logarithm of a power, which stays in range where the power would not. 0^0 is 1, and 0^n is 0."""
    at_zero = valid_if(build, build.apply(Op.LESS_EQUAL, 0.0, exponent), build.choose(exponent, -1e4, 0.0))
    return build.choose(base, build.multiply(exponent, build.apply(Op.LN, base)), at_zero)


def _exp_of_sum(build: Builder, plus: list[Terms], minus: list[Terms]) -> Terms:
    return build.apply(Op.EXP, build.total(stacked([*plus, *map(build.negate, minus)])))


def _log_factorial(build: Builder, count: Terms) -> Terms:
    return build.apply(Op.LOG_GAMMA, build.add(count, 1.0))


def _counted(call: Arguments, chance: Callable[..., Terms], *parameters: Terms) -> Terms:
    """The chance of the count in the first argument; or, if the last one says so, of any up to it."""
    build, count = call.build, floor(call.build, call.number(0))
    if not call.setting(len(call) - 1):
        return chance(count, *parameters)
    if not (count.is_constant and np.all((count.offset >= 0) & (count.offset <= _MAX_COUNT))):
        return in_trials(
            call, _cumulative("binom" if "BINOM" in call.name else "poisson"), count, *parameters
        )
    counts = np.arange(count.offset.max() + 1)
    each = Terms.constant(np.minimum(counts, count.offset[..., None]))
    chances = chance(each, *(parameter[..., None] for parameter in parameters))
    return build.total(chances, only=np.broadcast_to(each.offset == counts, chances.shape))


@function("POISSON", "POISSON.DIST")
def _poisson(call: Arguments) -> Terms:
    build = call.build

    def chance(count: Terms, mean: Terms) -> Terms:
        return _exp_of_sum(build, [_log_power(build, mean, count)], [mean, _log_factorial(build, count)])

    return _counted(call, chance, call.number(1))


@function("BINOMDIST", "BINOM.DIST")
def _binomial(call: Arguments) -> Terms:
    build = call.build

    def chance(hits: Terms, trials: Terms, share: Terms) -> Terms:
        misses = build.subtract(trials, hits)
        powers = [_log_power(build, share, hits), _log_power(build, build.subtract(1.0, share), misses)]
        orders = [_log_factorial(build, hits), _log_factorial(build, misses)]
        return _exp_of_sum(build, [*powers, _log_factorial(build, trials)], orders)

    return _counted(call, chance, floor(build, call.number(1)), call.number(2))


@function("GAMMADIST", "GAMMA.DIST")
def _gamma_density(call: Arguments) -> Terms:
    build, shape, scale = call.build, call.number(1), call.number(2)
    if call.setting(3):
        return in_trials(call, _cumulative("gamma"), build.divide(call.number(0), scale), shape)
    scaled = build.divide(call.number(0), scale)
    divisors = [scaled, build.apply(Op.LOG_GAMMA, shape), build.apply(Op.LN, scale)]
    return _exp_of_sum(build, [_log_power(build, scaled, build.subtract(shape, 1.0))], divisors)
