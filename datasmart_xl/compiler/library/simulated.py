"""Functions that the graph has no operation for, but that a simulation can work out for many trials at once.

Where their arguments are constants, or the graph is not for a simulation, the embedded engine has them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from datasmart_xl.analytics import quantiles
from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Floats, Op, TrialFunction
from datasmart_xl.compiler.library.arithmetic import floor, truncated
from datasmart_xl.compiler.terms import NUMBER, Terms, Unsupported, stacked

_NEWTON_STEPS = 60
_LAST_DAY = 2_958_465


def in_trials(call: Arguments, work: TrialFunction, *arguments: Terms) -> Terms:
    """`work` of the arguments, for each copy of the formula."""
    return _of_list(call, work, stacked(arguments))


def _of_list(call: Arguments, work: TrialFunction, listed: Terms) -> Terms:
    build = call.build
    if listed.is_constant or not build.for_trials:
        return call.frame.by_engine(call.call)
    build.calls.append(work)
    every, number = np.ones(listed.shape[:-1], bool), len(build.calls) - 1
    return Terms.of_nodes(build.emit(Op.CALL, every, build.nodes(listed), listed.shape[-1], offset=number))


@function("BETAINV", "BETA.INV")
def _beta_inverse(call: Arguments) -> Terms:
    build, low = call.build, call.number(3, 0)
    width = build.subtract(call.number(4) if call.given(4) else 1.0, low)
    arguments = call.number(0), call.number(1), call.number(2)
    if stacked(arguments).is_constant:
        return call.frame.by_engine(call.call)
    value = build.add(low, build.multiply(width, in_trials(call, quantiles.beta, *arguments)))
    return coercion.valid_if(build, build.apply(Op.LESS, 0.0, width), value)


@function("GAMMAINV", "GAMMA.INV")
def _gamma_inverse(call: Arguments) -> Terms:
    return in_trials(call, quantiles.gamma, *map(call.number, range(3)))


@function("CRITBINOM", "BINOM.INV")
def _binomial_inverse(call: Arguments) -> Terms:
    return in_trials(
        call, quantiles.binomial, call.number(2), floor(call.build, call.number(0)), call.number(1)
    )


_OF_FREEDOMS: dict[str, Callable[..., Floats]] = {
    "T.INV": quantiles.student,
    "CHISQ.INV": lambda share, freedom: quantiles.gamma(share, freedom / 2, np.full_like(share, 2)),
    "F.INV": quantiles.fisher,
}
# These count from the right, and the last two share their chance between both tails.
_FROM_THE_RIGHT = {
    **dict.fromkeys(("CHIINV", "CHISQ.INV.RT"), ("CHISQ.INV", 1.0)),
    **dict.fromkeys(("FINV", "F.INV.RT"), ("F.INV", 1.0)),
    **dict.fromkeys(("TINV", "T.INV.2T"), ("T.INV", 0.5)),
}


@function(*_OF_FREEDOMS, *_FROM_THE_RIGHT)
def _inverse_with_freedoms(call: Arguments) -> Terms:
    build, name, share = call.build, call.name, call.number(0)
    if name in _FROM_THE_RIGHT:
        name, part = _FROM_THE_RIGHT[name]
        share = build.subtract(1.0, build.multiply(share, part))
    freedoms = [floor(build, call.number(place)) for place in ((1, 2) if name == "F.INV" else (1,))]
    return in_trials(call, _OF_FREEDOMS[name], share, *freedoms)


@function("T.DIST")
def _student_chance(call: Arguments) -> Terms:
    def chance(x: Floats, freedom: Floats, cumulative: Floats) -> Floats:
        from scipy import stats

        return np.where(cumulative, stats.t.cdf(x, freedom), stats.t.pdf(x, freedom))

    return in_trials(call, chance, call.number(0), floor(call.build, call.number(1)), call.number(2))


def _rate_of_return(years: Floats, guess: float, *flows: Floats) -> Floats:
    """Newton's method on the logarithm of the growth, which keeps the rate above -100%."""
    amounts, growth = np.array(flows), np.full(len(flows[0]), np.log1p(guess))
    open_trials = np.flatnonzero((amounts.min(axis=0) < 0) & (amounts.max(axis=0) > 0))
    rates = np.full(len(growth), np.nan)
    for _ in range(_NEWTON_STEPS):
        present = amounts[:, open_trials] * np.exp(-np.outer(years, growth[open_trials]))
        step = np.clip(present.sum(axis=0) / (years[:, None] * present).sum(axis=0), -0.5, 0.5)
        growth[open_trials] += step
        settled = np.abs(step) < 1e-11
        rates[open_trials[settled]] = np.expm1(growth[open_trials[settled]])
        if not len(open_trials := open_trials[~settled]):
            break
    return rates


@function("IRR", "XIRR")
def _internal_rate(call: Arguments) -> Terms:
    flows = call.array(0).listed()
    if flows.is_constant or not call.build.for_trials:
        return call.frame.by_engine(call.call)
    if call.name == "XIRR":
        days = np.floor(_shared_numbers(call, 1))
        flows, years = coercion.number(call.build, flows), (days - days[0]) / 365
    else:
        # A blank or a label takes up no period.
        counted = flows.kind == NUMBER
        if (counted != counted[:1]).any() or (flows.varies & ~counted).any():
            raise Unsupported("IRR of cells that may not hold numbers")
        flows = flows[..., counted[0, 0, 0]]
        years = np.arange(flows.shape[-1], dtype=float)
    if len(years) != flows.shape[-1]:
        raise Unsupported("ranges of different sizes")
    guess = call.setting(1 + (call.name == "XIRR"), 0.1)
    return _of_list(call, partial(_rate_of_return, years, guess), flows)


def _shared_numbers(call: Arguments, place: int) -> Floats:
    """The numbers of an argument that is the same in every trial and every copy of the formula."""
    terms = call.array(place)
    if not terms.is_constant or len(terms.node) > 1:
        raise Unsupported(f"{call.name} with a changing argument {place + 1}")
    return terms.offset[terms.kind == NUMBER]


@function("WORKDAY", "NETWORKDAYS")
def _working_days(call: Arguments) -> Terms:
    build = call.build
    arguments = [truncated(build, call.number(place)) for place in (0, 1)]
    if stacked(arguments).is_constant or not build.for_trials:
        return call.frame.by_engine(call.call)
    epoch = np.datetime64("1904-01-01" if call.frame.cells.source.book.date1904 else "1899-12-30")
    holidays = epoch + (_shared_numbers(call, 2) if call.given(2) else np.zeros(0)).astype(int)

    def work(start: Floats, other: Floats) -> Floats:
        valid = (start >= 0) & (start <= _LAST_DAY) & (np.abs(other) <= _LAST_DAY)
        first, second = (np.where(valid, days, 0).astype(int) for days in (start, other))
        if call.name == "NETWORKDAYS":
            early, late = epoch + np.minimum(first, second), epoch + np.maximum(first, second)
            found = np.busday_count(early, late + 1, holidays=holidays) * np.where(second < first, -1, 1)
        else:
            later = np.busday_offset(epoch + first, second, "backward", holidays=holidays)
            earlier = np.busday_offset(epoch + first, second, "forward", holidays=holidays)
            found = np.where(second == 0, first, (np.where(second > 0, later, earlier) - epoch).astype(int))
        return np.where(valid, found, np.nan)

    return in_trials(call, work, *arguments)
