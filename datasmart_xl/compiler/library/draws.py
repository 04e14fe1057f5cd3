"""Random numbers."""

from typing import Any

import numpy as np

from datasmart_xl.compiler.coercion import valid_if
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.compiler.library.arithmetic import ceiling, floor
from datasmart_xl.compiler.terms import Terms, common_shape
from datasmart_xl.engine.syntax.tree import Call


def _shape(call: Arguments, *parameters: Terms) -> tuple[int, ...]:
    """Every cell of an array formula has a draw of its own."""
    return common_shape((len(call.frame.rows), *call.frame.extent), *(terms.shape for terms in parameters))


def _whole_between(call: Arguments, low: Terms, high: Terms, shape: tuple[int, ...]) -> Terms:
    build = call.build
    low, high = ceiling(build, low), floor(build, high)
    choices = build.add(build.subtract(high, low), 1.0)
    drawn = build.add(low, floor(build, build.multiply(call.frame.draw(shape, None), choices)))
    return valid_if(build, build.apply(Op.LESS_EQUAL, low, high), drawn)


@function("RAND")
def _random(call: Arguments) -> Terms:
    return call.frame.draw(_shape(call), None)


@function("RANDBETWEEN")
def _random_between(call: Arguments) -> Terms:
    low, high = call.number(0), call.number(1)
    return _whole_between(call, low, high, _shape(call, low, high))


@function("RANDARRAY")
def _random_array(call: Arguments) -> Terms:
    build, sizes = call.build, (int(call.setting(place)) if call.given(place) else 1 for place in (0, 1))
    shape = (len(call.frame.rows), *(max(size, 1) for size in sizes))
    low, high = call.number(2, 0), call.number(3) if call.given(3) else Terms.constant(1)
    if call.setting(4, 0):
        return _whole_between(call, low, high, shape)
    return build.add(low, build.multiply(call.frame.draw(shape, None), build.subtract(high, low)))


def _quantile(name: str, share: Floats, *parameters: Floats) -> Any:
    from scipy import stats

    if name.startswith("BETA"):
        low, high = parameters[2] if len(parameters) > 2 else 0, parameters[3] if len(parameters) > 3 else 1
        return stats.beta.ppf(share, parameters[0], parameters[1], low, high - low)
    if name.startswith("GAMMA"):
        return stats.gamma.ppf(share, parameters[0], scale=parameters[1])
    whole = np.floor(parameters[0])
    if name in ("T.INV", "CHISQ.INV"):
        return (stats.t if name == "T.INV" else stats.chi2).ppf(share, whole)
    return stats.binom.ppf(share, whole, parameters[1])


_ARGUMENT_COUNTS = {
    **dict.fromkeys(("BETAINV", "BETA.INV"), (3, 4, 5)),
    **dict.fromkeys(("GAMMAINV", "GAMMA.INV", "CRITBINOM", "BINOM.INV"), (3,)),
    **dict.fromkeys(("T.INV", "CHISQ.INV"), (2,)),
}


@function(*_ARGUMENT_COUNTS)
def _drawn_from(call: Arguments) -> Terms:
    """The graph lacks these, but of RAND() and constants each is just another kind of input."""
    place = len(call) - 1 if "BINOM" in call.name else 0
    share = call.syntax(place)
    if len(call) in _ARGUMENT_COUNTS[call.name] and isinstance(share, Call) and share.name == "RAND":
        parameters = [call.number(other) for other in range(len(call)) if other != place]
        if all(terms.is_constant for terms in parameters):
            shape = _shape(call, *parameters)
            flat = [terms.spread(shape).offset.reshape(-1) for terms in parameters]
            return call.frame.draw(shape, lambda shares: _quantile(call.name, shares, *flat))
    return call.frame.by_engine(call.call)
