"""Discounting and annuities."""

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Op
from datasmart_xl.compiler.library.aggregates import listed_sample
from datasmart_xl.compiler.library.arithmetic import floor
from datasmart_xl.compiler.terms import Terms


def _discounted(call: Arguments, flows: Terms, periods: Terms) -> Terms:
    build = call.build
    return build.total(build.divide(flows, build.power(build.add(1.0, call.number(0))[..., None], periods)))


@function("NPV")
def _net_present_value(call: Arguments) -> Terms:
    # What is not a number takes up no period.
    flows = listed_sample(call, first=1)
    present = flows.present()
    if present.is_constant:
        return _discounted(call, flows.filled(0), Terms.constant(np.cumsum(present.offset, axis=-1)))
    so_far = np.tri(present.shape[-1], dtype=bool)
    return _discounted(call, flows.filled(0), call.build.total(present[..., None, :], only=so_far))


@function("XNPV")
def _dated_net_present_value(call: Arguments) -> Terms:
    build = call.build
    flows, dates = (coercion.number(build, call.array(place).listed()) for place in (1, 2))
    days = floor(build, dates)
    return _discounted(call, flows, build.divide(build.subtract(days, days[..., :1]), 365.0))


def _factors(build: Builder, rate: Terms, periods: Terms, early: Terms) -> tuple[Terms, Terms]:
    """`growth` and `annuity` in `present * growth + payment * annuity + future = 0`."""
    growth = build.power(build.add(1.0, rate), periods)
    timing = build.add(1.0, build.multiply(rate, early))
    annuity = build.multiply(timing, build.divide(build.subtract(growth, 1.0), rate))
    return growth, build.choose(rate, annuity, periods)


def _payment(build: Builder, growth: Terms, annuity: Terms, present: Terms, future: Terms) -> Terms:
    return build.negate(build.divide(build.add(build.multiply(present, growth), future), annuity))


def _future(build: Builder, growth: Terms, annuity: Terms, payment: Terms, present: Terms) -> Terms:
    return build.negate(build.add(build.multiply(payment, annuity), build.multiply(present, growth)))


@function("PMT", "PV", "FV")
def _annuity(call: Arguments) -> Terms:
    build, first, second = call.build, call.number(2), call.number(3, 0)
    early = coercion.truth(build, call.number(4, 0))
    growth, annuity = _factors(build, call.number(0), call.number(1), early)
    if call.name == "PV":
        return build.negate(build.divide(build.add(build.multiply(first, annuity), second), growth))
    return (_payment if call.name == "PMT" else _future)(build, growth, annuity, first, second)


@function("IPMT", "PPMT")
def _part_of_payment(call: Arguments) -> Terms:
    build, (rate, period, periods, present) = call.build, map(call.number, range(4))
    early, before = coercion.truth(build, call.number(5, 0)), build.subtract(period, 1.0)
    payment = _payment(build, *_factors(build, rate, periods, early), present, call.number(4, 0))
    interest = build.multiply(rate, _future(build, *_factors(build, rate, before, early), payment, present))
    # Paid in advance, a period's interest is on the balance a period earlier, and the first has none.
    in_advance = build.choose(before, build.divide(interest, build.add(1.0, rate)), 0.0)
    interest = build.choose(early, in_advance, interest)
    within = build.both(build.apply(Op.LESS_EQUAL, 1.0, period), build.apply(Op.LESS_EQUAL, period, periods))
    return coercion.valid_if(
        build, within, interest if call.name == "IPMT" else build.subtract(payment, interest)
    )


@function("NPER")
def _periods(call: Arguments) -> Terms:
    build, (rate, payment, present) = call.build, map(call.number, range(3))
    future, early = call.number(3, 0), coercion.truth(build, call.number(4, 0))
    perpetuity = build.divide(build.multiply(payment, build.add(1.0, build.multiply(rate, early))), rate)
    growth = build.divide(build.subtract(perpetuity, future), build.add(perpetuity, present))
    periods = build.divide(build.apply(Op.LN, growth), build.apply(Op.LN, build.add(1.0, rate)))
    return build.choose(rate, periods, build.negate(build.divide(build.add(present, future), payment)))
