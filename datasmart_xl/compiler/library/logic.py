"""Choices, tests and joined text."""

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.constant_calls import joined_text
from datasmart_xl.compiler.frame import Arguments, Value, function
from datasmart_xl.compiler.graph import BLANK_CODE, FALSE_CODE, NOT_A_NUMBER, Op
from datasmart_xl.compiler.library.arithmetic import floor
from datasmart_xl.compiler.terms import (
    BLANK,
    ERROR,
    FALSE,
    LOGICAL,
    MIXED,
    NUMBER,
    TEXT,
    ZERO,
    Terms,
    Unsupported,
    aligned,
    joined,
    stacked,
    where,
)


def _branch(call: Arguments, place: int) -> Terms:
    return call.branch(place) if call.given(place) else ZERO if place < len(call) else FALSE


def _is_settled(terms: Terms) -> bool:
    return terms.is_constant and terms.shape[1:] == (1, 1) and bool((terms.offset == terms.offset[0]).all())


@function("IF")
def _if(call: Arguments) -> Value:
    condition = call.number(0)
    if _is_settled(condition):
        place = 1 if condition.offset.flat[0] else 2
        return (
            call.frame.evaluate(call.syntax(place), call.whole) if call.given(place) else _branch(call, place)
        )
    return coercion.choose(call.build, condition, _branch(call, 1), _branch(call, 2))


@function("IFS")
def _ifs(call: Arguments) -> Terms:
    result = ERROR
    for place in reversed(range(0, len(call), 2)):
        result = coercion.choose(call.build, call.number(place), call.branch(place + 1), result)
    return result


@function("SWITCH")
def _switch(call: Arguments) -> Terms:
    subject, result = call.value(0), ERROR if len(call) % 2 else call.branch(len(call) - 1)
    for place in reversed(range(1, len(call) - 1, 2)):
        same = coercion.compare(call.build, "=", subject, call.value(place))
        result = coercion.choose(call.build, same, call.branch(place + 1), result)
    return result


@function("CHOOSE")
def _choose(call: Arguments) -> Value:
    place = call.number(0)
    if _is_settled(place) and 1 <= place.offset.flat[0] < len(call):
        return call.frame.evaluate(call.syntax(int(place.offset.flat[0])), call.whole)
    options = stacked([_branch(call, option) for option in range(1, len(call))])
    return coercion.pick(call.build, call.build.subtract(place, 1.0), options)


def or_else(call: Arguments, value: Terms, instead: Terms) -> Terms:
    value, instead = aligned(value, instead)
    return call.build.if_error(*coercion.alike(call.build, value, instead, value.varies))


# The graph has one kind of error. Solve and Simulate each check whether that matters to a model.
@function("IFERROR", "IFNA")
def _if_error(call: Arguments) -> Terms:
    return coercion.unblank(call.build, or_else(call, call.value(0), call.value(1)), ZERO)


@function("ISERROR", "ISERR", "ISNA")
def _is_error(call: Arguments) -> Terms:
    return coercion.is_error(call.build, call.value(0))


@function("ISNUMBER", "ISTEXT", "ISLOGICAL", "ISBLANK")
def _is_kind(call: Arguments) -> Terms:
    build, value = call.build, call.value(0)
    kind, low, high = {
        "ISNUMBER": (NUMBER, -NOT_A_NUMBER, NOT_A_NUMBER),
        "ISTEXT": (TEXT, NOT_A_NUMBER, FALSE_CODE),
        "ISLOGICAL": (LOGICAL, FALSE_CODE, BLANK_CODE),
        "ISBLANK": (BLANK, BLANK_CODE, 2 * BLANK_CODE),
    }[call.name]
    holds = build.both(Terms.constant(value.kind == kind), build.opposite(coercion.is_error(build, value)))
    if (value.kind == MIXED).any():
        within = build.both(build.apply(Op.LESS_EQUAL, low, value), build.apply(Op.LESS, value, high))
        holds = where(value.kind == MIXED, build.if_error(within, 0.0), holds)
    return holds.as_kind(LOGICAL)


@function("ISODD", "ISEVEN")
def _parity(call: Arguments) -> Terms:
    build = call.build
    whole = floor(build, build.apply(Op.ABS, call.number(0)))
    odd = build.subtract(whole, build.multiply(2.0, floor(build, build.divide(whole, 2.0))))
    return odd.as_kind(LOGICAL) if call.name == "ISODD" else build.opposite(odd)


@function("AND", "OR", "XOR")
def _connective(call: Arguments) -> Terms:
    build = call.build
    parts = [call.frame.read(call.reference(place, array=False), padded=True) for place in range(len(call))]
    values = joined([part.listed() for part in parts])
    if (values.kind == MIXED).any():
        raise Unsupported(f"{call.name} of values that change between text and numbers")
    counts = values.kind <= LOGICAL
    truths = coercion.truth(build, where(counts, values, FALSE))
    if call.name == "XOR":
        total = build.total(truths)
        result = build.subtract(total, build.multiply(2.0, floor(build, build.divide(total, 2.0))))
    else:
        op, neutral = (Op.MIN, 1) if call.name == "AND" else (Op.MAX, 0)
        result = build.extreme(op, where(counts, truths, Terms.constant(neutral)))
    return where(counts.sum(axis=-1) > 0, result.as_kind(LOGICAL), ERROR)


@function("NOT")
def _not(call: Arguments) -> Terms:
    return call.build.opposite(coercion.truth(call.build, call.value(0)))


@function("TRUE", "FALSE")
def _truth_value(call: Arguments) -> Terms:
    return Terms.constant(call.name == "TRUE", LOGICAL)


@function("NA")
def _not_available(call: Arguments) -> Terms:
    return ERROR


@function("N")
def _as_number(call: Arguments) -> Terms:
    value = call.value(0)
    return coercion.numbers_only(
        call.build, value.as_kind(np.where(value.kind == LOGICAL, NUMBER, value.kind)), 0
    )


@function("CONCATENATE")
def _concatenate(call: Arguments) -> Terms:
    return joined_text(call.build, *(call.value(place) for place in range(len(call))))
