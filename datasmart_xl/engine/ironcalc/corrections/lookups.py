"""Lookups. Excel passes over cells of another kind than the key, and IronCalc does not.

Left alone, VLOOKUP of the nearest value in a table with empty rows below it would give the last of those, and
an exact one would take an empty cell for 0.
"""

from collections.abc import Sequence

from datasmart_xl.engine.ironcalc.corrections.tiny_numbers import exact_match
from datasmart_xl.engine.syntax.tree import Call, Constant, Node, is_omitted, spliced

# Where each says whether the match is exact.
ORDER_AT = {"MATCH": 2, "VLOOKUP": 3, "HLOOKUP": 3, "LOOKUP": 3}

# Of several keys that equal the one sought, IronCalc gives whichever it meets, and Excel the last.
_LAST_MATCH = (
    "LET(_at,MATCH(_key,_sorted,_order),"
    "IF(IFERROR(INDEX(_sorted,_at+1)=_key,FALSE),XMATCH(_key,_sorted,0,-1),_at))"
)
# Numbers sort before any text, and text before FALSE. Comparing is far quicker than asking each cell's kind.
# The extra row keeps one cell an array.
_AMONG_ITS_KIND = (
    'LET(_keys,VSTACK(TOCOL(_line),""),'
    '_alike,IFERROR(IF(ISTEXT(_key),(_keys>"")*(_keys<FALSE),IF(ISLOGICAL(_key),(_keys>"")*(_keys>=FALSE),_keys<"")),0),'
    "_sorted,FILTER(_keys,_alike),"
    f"IFERROR(INDEX(FILTER(SEQUENCE(ROWS(_keys)),_alike),{_LAST_MATCH}),"
    "IF(ISERROR(_key),_key,NA())))"
)
# Quicker still is the usual case: numbers with no gap, perhaps under a header.
_PLACE = (
    "LET(_key,{0},_line,{1},_order,{2},_count,COUNT(_line),_skip,1-COUNT(INDEX(_line,1,1)),"
    "_sorted,IF(ROWS(_line)>1,OFFSET(_line,_skip,0,_count,1),OFFSET(_line,0,_skip,1,_count)),"
    f"IF(ISNUMBER(_key)*(_count>1)*(COUNT(_sorted)=_count),_skip+{_LAST_MATCH},{_AMONG_ITS_KIND}))"
)
_RISING = Constant(1.0)
# XMATCH and XLOOKUP do find an empty cell with an empty one.
_X_PLACE = 'IF(ISBLANK(_key),MATCH(TRUE,TOCOL({0}&"")="",0),MATCH(_key,{0},0))'
_IF_LIKE_EMPTY = 'LET(_key,{0},IF(IFERROR(OR(_key=0,_key="",_key=FALSE),FALSE),{1},{2}))'


def corrected(name: str, arguments: Sequence[Node]) -> Node:
    call, order = Call(name, tuple(arguments)), (*arguments, _RISING, _RISING)[ORDER_AT[name]]
    if isinstance(order, Constant):
        return _nearest(call, order) if order.value else exact(call)
    return Call("IF", (order, _nearest(call, order), exact(call)))


def exact(call: Call) -> Node:
    """IronCalc's MATCH alone tells an empty cell from 0, "" and FALSE, so it is asked for those keys."""
    if call.name == "MATCH":
        return exact_match(call)
    key, table, *rest = call.arguments
    usual = Call(call.name, (spliced("_key"), table, *rest))
    match call.name, rest:
        case "VLOOKUP", [column, *_]:
            text, parts = "INDEX({0},MATCH(_key,INDEX({0},0,1),0),{1})", [_from_1(column)]
        case "HLOOKUP", [row, *_]:
            text, parts = "INDEX({0},{1},MATCH(_key,INDEX({0},1,0),0))", [_from_1(row)]
        case "XMATCH", _:
            text, parts = _X_PLACE, []
        case "XLOOKUP", [results, *options]:
            text = f"LET(_at,{_X_PLACE},IF(ISNA(_at),{{2}},INDEX({{1}},_at)))"
            parts = [results, _if_missing(options)]
        case _:
            return call
    return spliced(_IF_LIKE_EMPTY, key, spliced(text, table, *parts), usual)


def whole_line(key: Node, keys: Node, table: Node, *options: Node) -> Node:
    """XLOOKUP of a row or column of a table, which IronCalc lacks."""
    text = "LET(_at,{0},IF(ISNA(_at),{1},IF(ROWS({2})>1,INDEX({3},_at,0),INDEX({3},0,_at))))"
    return spliced(text, exact(Call("XMATCH", (key, keys))), _if_missing(options), keys, table, many=True)


def _if_missing(options: Sequence[Node]) -> Node:
    return options[0] if options and not is_omitted(options[0]) else Call("NA", ())


def _nearest(call: Call, order: Node) -> Node:
    match call:
        case Call("MATCH", (key, keys, *_)):
            return spliced(_PLACE, key, keys, order)
        case Call("VLOOKUP", (key, table, column, *_)):
            return spliced("INDEX({0},{1},{2})", table, _place(key, "INDEX({0},0,1)", table), _from_1(column))
        case Call("HLOOKUP", (key, table, row, *_)):
            return spliced("INDEX({0},{1},{2})", table, _from_1(row), _place(key, "INDEX({0},1,0)", table))
        case Call("LOOKUP", (key, table, *results)):
            place = _place(key, "IF(COLUMNS({0})>ROWS({0}),INDEX({0},1,0),INDEX({0},0,1))", table)
            last = "IF(COLUMNS({0})>ROWS({0}),INDEX({0},ROWS({0}),0),INDEX({0},0,COLUMNS({0})))"
            return spliced("INDEX(TOCOL({0}),{1})", results[0] if results else spliced(last, table), place)
    return call


def _place(key: Node, first_line: str, table: Node) -> Node:
    return spliced(_PLACE, key, spliced(first_line, table), _RISING)


def _from_1(index: Node) -> Node:
    return spliced("LET(_i,{0},IF(_i<1,#VALUE!,_i))", index)
