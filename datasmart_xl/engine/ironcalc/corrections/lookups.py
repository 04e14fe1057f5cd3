"""Lookups of the nearest value. Excel passes over cells of another kind than the key, and IronCalc does not.

Left alone, VLOOKUP in a table with empty rows below it would give the last of those.
"""

from collections.abc import Sequence

from datasmart_xl.engine.ironcalc.corrections.tiny_numbers import exact_match
from datasmart_xl.engine.syntax.tree import Call, Constant, Node, is_omitted, spliced

# Where each says whether the match is exact.
ORDER_AT = {"MATCH": 2, "VLOOKUP": 3, "HLOOKUP": 3, "LOOKUP": 3}

# Numbers sort before any text, and text before FALSE. Comparing is far quicker than asking each cell's kind.
# The extra row keeps one cell an array.
_AMONG_ITS_KIND = (
    'LET(_keys,VSTACK(TOCOL(_line),""),'
    '_alike,IFERROR(IF(ISTEXT(_key),(_keys>"")*(_keys<FALSE),IF(ISLOGICAL(_key),_keys<>"",_keys<"")),0),'
    "IFERROR(INDEX(FILTER(SEQUENCE(ROWS(_keys)),_alike),MATCH(_key,FILTER(_keys,_alike),_order)),"
    "IF(ISERROR(_key),_key,NA())))"
)
# Quicker still is the usual case: numbers with no gap, perhaps under a header.
_PLACE = (
    "LET(_key,{0},_line,{1},_order,{2},_count,COUNT(_line),_skip,1-COUNT(INDEX(_line,1,1)),"
    "_run,IF(ROWS(_line)>1,OFFSET(_line,_skip,0,_count,1),OFFSET(_line,0,_skip,1,_count)),"
    f"IF(ISNUMBER(_key)*(_count>1)*(COUNT(_run)=_count),_skip+MATCH(_key,_run,_order),{_AMONG_ITS_KIND}))"
)
_RISING = Constant(1.0)


def corrected(name: str, arguments: Sequence[Node]) -> Node:
    call, order = Call(name, tuple(arguments)), (*arguments, _RISING, _RISING)[ORDER_AT[name]]
    if isinstance(order, Constant) and not order.value:
        return exact_match(call) if name == "MATCH" else call
    nearest = _nearest(call, order)
    return nearest if isinstance(order, Constant) else Call("IF", (order, nearest, call))


def whole_line(key: Node, keys: Node, table: Node, *options: Node) -> Node:
    """XLOOKUP of a row or column of a table, which IronCalc lacks."""
    missing = options[0] if options and not is_omitted(options[0]) else Call("NA", ())
    text = "LET(_at,{0},IF(ISNA(_at),{1},IF(ROWS({2})>1,INDEX({3},_at,0),INDEX({3},0,_at))))"
    return spliced(text, Call("XMATCH", (key, keys, *options[1:])), missing, keys, table, many=True)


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
