"""SUMIF, COUNTIF and their relatives."""

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import CopiedRange
from datasmart_xl.compiler.constants import text_number
from datasmart_xl.compiler.frame import Arguments, Value, function
from datasmart_xl.compiler.graph import BLANK_CODE, FALSE_CODE, NOT_A_NUMBER, TRUE_CODE, Op
from datasmart_xl.compiler.library.aggregates import Sample
from datasmart_xl.compiler.terms import (
    BLANK,
    ERROR,
    LOGICAL,
    MIXED,
    NUMBER,
    TEXT,
    ZERO,
    Terms,
    Unsupported,
    where,
)
from datasmart_xl.engine.criteria_text import SIGNS, split_criterion, wildcard_pattern
from datasmart_xl.engine.syntax.tree import Constant, Operation


def _test(build: Builder, operator: str, values: Terms, key: Terms) -> Terms:
    """Tests coded values against a criterion.

    Only those of the key's own kind are less or greater than it.
    """
    if operator in ("=", "<>"):
        spelled = (values.kind == TEXT) & ~values.varies
        if spelled.any():
            numbers = coercion.number(build, where(spelled, values, ERROR))
            values = where(spelled & ~np.isnan(numbers.offset), numbers, values)
        holds = build.apply(Op.EQUAL, values, key)
    else:
        holds = coercion.ordered(build, operator, values, key)
        is_text = key.kind == TEXT
        build.texts.order_matters |= bool(is_text.any())
        if is_text.any() or values.kind.any():
            low, high = (
                np.where(is_text, NOT_A_NUMBER, -NOT_A_NUMBER),
                np.where(is_text, FALSE_CODE, NOT_A_NUMBER),
            )
            within = build.both(
                build.apply(Op.LESS, Terms.constant(low), values),
                build.apply(Op.LESS, values, Terms.constant(high)),
            )
            same_kind = where(values.kind == MIXED, within, Terms.constant(values.kind == key.kind))
            holds = build.both(same_kind, holds)
    if np.isnan(holds.offset).any():
        holds = where(np.isnan(holds.offset), ZERO, holds)
    return build.opposite(holds) if operator == "<>" else holds


def _text_test(build: Builder, values: Terms, criterion: str) -> Terms:
    """Tests values against a criterion that is about blanks or has wildcards."""
    operator, operand = split_criterion(criterion)
    if pattern := wildcard_pattern(operand):
        if values.varies[values.kind >= TEXT].any():
            raise Unsupported("wildcards on changing text")
        codes = [build.texts.code(text) for text in build.texts.known if pattern.fullmatch(text)]
        holds = Terms.constant(np.isin(values.offset, codes) & (values.kind == TEXT))
    else:
        holds = build.apply(Op.EQUAL, values, BLANK_CODE)
        if not operator:
            holds = build.add(holds, build.apply(Op.EQUAL, values, build.texts.code("")))
        holds = where((values.kind <= LOGICAL) | np.isnan(holds.offset), ZERO, holds)
    return build.opposite(holds) if operator == "<>" else holds


def _matches(call: Arguments, values: Terms, place: int) -> Terms:
    """For each criterion, 1 or 0 for each value along a last axis."""
    build, syntax = call.build, call.syntax(place)
    values = coercion.coded(build, values)
    match syntax:
        case Operation((_, "&", _), (Constant(str(sign)), joined)) if sign in SIGNS:
            key = call.frame.value(joined)
            if not key.is_constant:
                return _test(build, sign, values, coercion.coded(build, key)[..., None])
    criteria = call.value(place)
    keys = coercion.coded(build, where(criteria.kind == BLANK, ZERO, criteria))
    offset, kind = keys.offset.copy(), keys.kind.copy()
    operators = np.full(keys.shape, "=", object)
    special = {}
    written = (keys.kind == TEXT) & ~keys.varies
    for code in np.unique(keys.offset[written]):
        text, here = build.texts.text(code), written & (keys.offset == code)
        operator, operand = split_criterion(text)
        if operator in ("", "=", "<>") and (not operand or wildcard_pattern(operand)):
            special[text] = here
            continue
        operators[here] = operator or "="
        if not np.isnan(number := text_number(operand)):
            offset[here], kind[here] = number, NUMBER
        elif operand.lower() in ("true", "false"):
            offset[here], kind[here] = TRUE_CODE if operand.lower() == "true" else FALSE_CODE, LOGICAL
        else:
            offset[here] = build.texts.code(operand)
    keys = Terms(keys.node, keys.scale, offset, kind)[..., None]
    first, *others = sorted(set(operators.reshape(-1)))
    result = _test(build, first, values, keys)
    for operator in others:
        result = where((operators == operator)[..., None], _test(build, operator, values, keys), result)
    for text, here in special.items():
        result = where(here[..., None], _text_test(build, values, text), result)
    return result


def _included(call: Arguments, first: int, shape: tuple[int, ...] | None = None) -> Terms | None:
    """Where all pairs of a range and a criterion hold; `None` if the ranges differ in shape."""
    included = None
    for place in range(first, len(call), 2):
        values = call.array(place, padded=True)
        if values.shape[1:] != (shape := shape or values.shape[1:]):
            return None
        holds = _matches(call, values.listed(), place + 1)
        included = call.build.both(included, holds) if included else holds
    return included


@function("COUNTIF", "COUNTIFS")
def _count_if(call: Arguments) -> Terms:
    included = _included(call, 0)
    return call.build.total(included) if included else ERROR


@function("RESIZED")
def _resized(call: Arguments) -> Value:
    """The first range from its corner, in the shape of the second."""
    return _in_shape(call.reference(0), call.reference(1))


def _in_shape(value: Value, like: Value) -> Value:
    if not (isinstance(value, CopiedRange) and isinstance(like, CopiedRange)):
        return value
    bottom, right = value.top + like.heights - 1, value.left + like.widths - 1
    return CopiedRange.spanning(value.sheet, value.top, value.left, bottom, right)


@function("SUMIF", "AVERAGEIF")
def _sum_if(call: Arguments) -> Terms:
    tested = call.reference(0)
    values = call.frame.read(tested, padded=True).listed()
    added = (
        call.frame.read(_in_shape(call.reference(2), tested), padded=True).listed()
        if call.given(2)
        else values
    )
    sample = Sample(call.build, added, _matches(call, values, 1))
    return sample.total() if call.name == "SUMIF" else sample.mean()


@function("SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS")
def _sum_ifs(call: Arguments) -> Terms:
    values = call.array(0, padded=True)
    included = _included(call, 1, values.shape[1:])
    if not included:
        return ERROR
    sample = Sample(call.build, values.listed(), included)
    if call.name in ("MINIFS", "MAXIFS"):
        return sample.extreme(Op[call.name[:3]])
    return sample.total() if call.name == "SUMIFS" else sample.mean()
