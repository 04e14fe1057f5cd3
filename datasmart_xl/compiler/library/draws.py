"""RAND, RANDBETWEEN and RANDARRAY."""

from datasmart_xl.compiler.coercion import valid_if
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import Op
from datasmart_xl.compiler.library.arithmetic import ceiling, floor
from datasmart_xl.compiler.terms import Terms, common_shape


def _shape(call: Arguments, *parameters: Terms) -> tuple[int, ...]:
    """Every cell of an array formula has a draw of its own."""
    return common_shape((len(call.frame.rows), *call.frame.extent), *(terms.shape for terms in parameters))


def _whole_between(call: Arguments, low: Terms, high: Terms, shape: tuple[int, ...]) -> Terms:
    build = call.build
    low, high = ceiling(build, low), floor(build, high)
    choices = build.add(build.subtract(high, low), 1.0)
    drawn = build.add(low, floor(build, build.multiply(call.frame.draw(shape), choices)))
    return valid_if(build, build.apply(Op.LESS_EQUAL, low, high), drawn)


@function("RAND")
def _random(call: Arguments) -> Terms:
    return call.frame.draw(_shape(call))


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
    return build.add(low, build.multiply(call.frame.draw(shape), build.subtract(high, low)))
