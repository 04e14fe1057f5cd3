"""Excel's rules for blanks, text and truth values in arithmetic, comparisons and choices."""

from dataclasses import replace

import numpy as np

from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.constants import text_number
from datasmart_xl.compiler.graph import BLANK_CODE, FALSE_CODE, NOT_A_NUMBER, TRUE_CODE, Flags, Op
from datasmart_xl.compiler.terms import BLANK, ERROR, LOGICAL, MIXED, NUMBER, TEXT, Terms, aligned, where


def number(build: Builder, terms: Terms) -> Terms:
    """The values as arithmetic reads them, with text that spells a number converted."""
    if not terms.kind.any():
        return terms
    is_code = (terms.kind == TEXT) | (terms.kind == MIXED)
    spelled = is_code & ~terms.varies & ~np.isnan(terms.offset)
    if spelled.any():
        codes, which = np.unique(terms.offset[spelled], return_inverse=True)
        offset = terms.offset.copy()
        offset[spelled] = np.array([text_number(build.texts.text(code)) for code in codes])[which]
        terms = replace(terms, offset=offset)
    return build.combine(Op.DECODE, is_code & terms.varies, terms, otherwise=terms.as_kind(NUMBER))


def coded(build: Builder, terms: Terms) -> Terms:
    """Truth values and blanks as codes, so that anything can be compared with anything."""
    logical = terms.kind == LOGICAL
    if logical.any():
        scale = np.where(logical, terms.scale * (TRUE_CODE - FALSE_CODE), terms.scale)
        offset = np.where(logical, FALSE_CODE + terms.offset * (TRUE_CODE - FALSE_CODE), terms.offset)
        terms = replace(terms, scale=scale, offset=offset)
    return replace(terms, offset=np.where(terms.kind == BLANK, BLANK_CODE, terms.offset))


def mixed(build: Builder, terms: Terms, wanted: Flags) -> Terms:
    """Coded where wanted, to stand beside values of other kinds in a choice that varies."""
    return where(wanted, coded(build, terms).as_kind(MIXED), terms) if wanted.any() else terms


def alike(build: Builder, first: Terms, second: Terms, wanted: Flags) -> tuple[Terms, Terms]:
    differ = wanted & (first.kind != second.kind)
    return mixed(build, first, differ), mixed(build, second, differ)


def choose(build: Builder, condition: Terms, if_true: Terms, if_false: Terms) -> Terms:
    condition, if_true, if_false = aligned(condition, if_true, if_false)
    return build.choose(condition, *alike(build, if_true, if_false, condition.varies))


def pick(build: Builder, place: Terms, entries: Terms) -> Terms:
    """The entry at each place along the last axis, whatever their kinds."""
    if place.is_constant or (entries.kind == entries.kind[..., :1]).all():
        return build.pick(place, entries)
    varying = build.pick(place, coded(build, entries).as_kind(MIXED))
    if place.varies.all():
        return varying
    return where(place.varies, varying, build.pick(Terms.constant(place.offset), entries))


def unblank(build: Builder, terms: Terms, instead: Terms) -> Terms:
    """`instead`, a constant, wherever a value is blank."""
    if (terms.kind == MIXED).any():
        is_blank = build.apply(Op.EQUAL, terms, BLANK_CODE)
        terms = where(
            terms.kind == MIXED, build.choose(is_blank, coded(build, instead).as_kind(MIXED), terms), terms
        )
    return where(terms.kind == BLANK, instead, terms) if (terms.kind == BLANK).any() else terms


def numbers_only(build: Builder, terms: Terms, instead: float) -> Terms:
    """As SUM or MAX reads a range: whatever is not a number becomes `instead`."""
    if not terms.kind.any():
        return terms
    filler = Terms.constant(instead)
    settled = where((terms.kind == NUMBER) | np.isnan(terms.offset), terms.as_kind(NUMBER), filler)
    return build.combine(Op.NUMBER_OR, terms.kind == MIXED, terms, filler, otherwise=settled)


def is_number(build: Builder, terms: Terms) -> Terms:
    """An error counts as a number here, so that it spreads."""
    settled = Terms.constant(terms.kind == NUMBER, LOGICAL)
    limit = Terms.constant(NOT_A_NUMBER)
    return build.combine(Op.LESS, terms.kind == MIXED, terms, limit, otherwise=settled, kind=LOGICAL)


def is_error(build: Builder, terms: Terms) -> Terms:
    return build.if_error(build.apply(Op.LESS, terms, terms), 1.0).as_kind(LOGICAL)


def truth(build: Builder, terms: Terms) -> Terms:
    """1 or 0, from a truth value or any number."""
    if (terms.kind == LOGICAL).all():
        return terms
    nonzero = build.opposite(build.apply(Op.EQUAL, number(build, terms), 0.0))
    return where(terms.kind == LOGICAL, terms, nonzero)


def valid_if(build: Builder, holds: Terms, value: Terms) -> Terms:
    return build.choose(holds, value, ERROR)


def compare(build: Builder, operator: str, first: Terms, second: Terms) -> Terms:
    if first.kind.any() or second.kind.any():
        first, second = aligned(first, second)
        if operator not in ("=", "<>") and ((first.kind >= TEXT) & (second.kind >= TEXT)).any():
            build.texts.order_matters = True
        first, second = _beside(build, first, second), _beside(build, second, first)
        differ = first.kind != second.kind
        first, second = mixed(build, first, differ), mixed(build, second, differ)
    return ordered(build, operator, first, second)


def _beside(build: Builder, terms: Terms, other: Terms) -> Terms:
    """A blank equals "", FALSE or 0, according to what it is compared with."""
    kind = np.where(other.kind < BLANK, other.kind, NUMBER)
    return unblank(build, terms, Terms.constant(np.where(kind == TEXT, build.texts.code(""), 0), kind))


def ordered(build: Builder, operator: str, first: Terms, second: Terms) -> Terms:
    """A comparison of numbers or codes as they stand."""
    if operator[0] == ">":
        first, second = second, first
    op = Op.EQUAL if operator in ("=", "<>") else Op.LESS if len(operator) == 1 else Op.LESS_EQUAL
    result = build.apply(op, first, second)
    return build.opposite(result) if operator == "<>" else result
