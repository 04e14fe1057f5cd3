"""MATCH and the lookups."""

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Op
from datasmart_xl.compiler.moving_ranges import entry
from datasmart_xl.compiler.terms import ERROR, TEXT, Terms, Unsupported, where
from datasmart_xl.engine.criteria_text import wildcard_pattern


def _place(call: Arguments, key: Terms, entries: Terms, order: Terms, wildcards: bool = True) -> Terms:
    """Where the key is in a row or column, from 0."""
    build = call.build
    if min(entries.shape[1:]) > 1:
        return ERROR
    entries = coercion.coded(build, entries.listed())
    if (key.kind >= TEXT).any() and (order.varies | (order.offset != 0)).any():
        build.texts.order_matters = True
    place = build.match(coercion.coded(build, key), entries, order)
    for code in np.unique(key.offset[(key.kind == TEXT) & ~key.varies]) if wildcards else ():
        if pattern := wildcard_pattern(build.texts.text(code)):
            if not entries.is_constant:
                raise Unsupported("wildcards on changing text")
            fits = np.isin(
                entries.offset, [build.texts.code(t) for t in build.texts.known if pattern.fullmatch(t)]
            )
            first = np.where(fits.any(axis=-1), fits.argmax(axis=-1), np.nan)
            place = where((key.offset == code) & (order.offset == 0), Terms.constant(first), place)
    return place


@function("MATCH")
def _match(call: Arguments) -> Terms:
    return call.build.add(_place(call, call.value(0), call.array(1), call.number(2, 1)), 1.0)


@function("VLOOKUP", "HLOOKUP")
def _table_lookup(call: Arguments) -> Terms:
    build, table = call.build, call.array(1)
    table = table if call.name == "VLOOKUP" else table.transposed()
    row = _place(call, call.value(0), table[:, :, :1], coercion.truth(build, call.number(3, 1)))
    return entry(build, table, row, build.subtract(call.number(2), 1.0))


@function("LOOKUP")
def _lookup(call: Arguments) -> Terms:
    table = call.array(1)
    table = table.transposed() if table.shape[2] > table.shape[1] else table
    place = _place(call, call.value(0), table[:, :, :1], Terms.constant(1))
    return coercion.pick(call.build, place, (call.array(2) if call.given(2) else table[:, :, -1:]).listed())


def _modern_place(call: Arguments, entries: Terms, first_option: int) -> Terms:
    """As XMATCH finds it: in any order, exactly or the nearest on one side, from either end."""
    build, key = call.build, call.value(0)
    mode, backwards = call.setting(first_option, 0), call.setting(first_option + 1, 1) == -1
    entries = entries[:, ::-1, ::-1] if backwards else entries
    if mode in (-1, 1):
        if key.kind.any():
            raise Unsupported(f"{call.name} for the nearest text")
        none = mode * NOT_A_NUMBER
        numbers = coercion.numbers_only(build, entries.listed(), none)
        allowed = coercion.ordered(build, "<=" if mode < 0 else ">=", numbers, key[..., None])
        key = build.extreme(Op.MAX if mode < 0 else Op.MIN, build.choose(allowed, numbers, none))
    place = _place(call, key, entries, Terms.constant(0), wildcards=mode == 2)
    return build.subtract(max(entries.shape[1:]) - 1.0, place) if backwards else place


@function("XMATCH")
def _modern_match(call: Arguments) -> Terms:
    return call.build.add(_modern_place(call, call.array(1), 2), 1.0)


@function("XLOOKUP")
def _modern_lookup(call: Arguments) -> Terms:
    build, entries, results = call.build, call.array(1), call.array(2)
    place = _modern_place(call, entries, 4)
    across = entries.shape[1] == 1 and entries.shape[2] > 1
    # One list for each column, or each row, that is handed back.
    found = coercion.pick(build, place, results[:, :, None, :] if across else results.transposed()[:, None])
    return (
        coercion.choose(build, coercion.is_error(build, place), call.value(3), found)
        if call.given(3)
        else found
    )
