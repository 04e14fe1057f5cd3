"""Rounding error. IronCalc takes any numbers within 2E-16 of each other as equal, and Excel those that agree
to 15 digits.
"""

from datasmart_xl.engine.criteria_text import SIGNS
from datasmart_xl.engine.syntax.tree import Call, Constant, Node, Operation, Ref, spliced

_TINY = 1e-6
_SCALE = "1E+290"


def comparison(operation: Operation) -> Node:
    match operation:
        case Operation((_, sign, _), (one, Constant(float(limit))), False) if sign in SIGNS and not limit:
            text = f"LET(_a,{{0}},IF({_is_below('_a', _TINY)},_a*{_SCALE},_a){sign}0)"
            return spliced(text, without_residue(one))
        case Operation((_, sign, _), (one, other), False) if (
            sign in SIGNS and _may_be_tiny(one) and _may_be_tiny(other)
        ):
            both = f"IF({_is_below('_a', _TINY)},{_is_below('_b', _TINY)})"
            text = f"LET(_a,{{0}},_b,{{1}},IF({both},_a*{_SCALE}{sign}_b*{_SCALE},_a{sign}_b))"
            return spliced(text, one, other)
    return operation


def without_residue(node: Node) -> Node:
    """Where the last step of a sum cancels all but rounding error, as in 0.3-0.1-0.2, Excel gives 0."""
    match node:
        case Operation(("", *signs, ("+" | "-") as sign, ""), (*first, last), False):
            text = f"LET(_a,{{0}},_b,{{1}},_r,_a{sign}_b,IF({_is_residue('_r', '_b')},0,_r))"
            return spliced(text, Operation(("", *signs, ""), tuple(first)), last)
        case Call("SUM", ranges) if ranges and all(isinstance(each, Ref) for each in ranges):
            text = f"LET(_r,{{0}},IF(IF(ABS(_r)<{_TINY:.0E},{_is_residue('_r', '{1}')}),0,_r))"
            return spliced(text, node, Call("MAX", ranges))
    return node


def whole_part(number: Node) -> Node:
    """INT, to which (0.1+0.7)*10 is 8 as it is in a comparison."""
    return spliced(f"LET(_x,{{0}},_r,ROUND(_x,0),IF({_is_residue('(_x-_r)', '_x')},_r,INT(_x)))", number)


def exact_match(call: Call) -> Node:
    key, keys, *_ = call.arguments
    if not _may_be_tiny(key):
        return call
    text = f"LET(_a,{{0}},IF({_is_below('_a', _TINY)},MATCH(_a*{_SCALE},{{1}}*{_SCALE},0),{{2}}))"
    return spliced(text, key, keys, Call("MATCH", (spliced("_a"), *call.arguments[1:])))


def _is_residue(difference: str, size: str) -> str:
    """Whether the difference lies beyond the size's 15th digit. It is scaled up for IronCalc to compare."""
    return f"IFERROR(ABS({difference}/{size})*1E+15<1,FALSE)"


def _is_below(variable: str, size: float) -> str:
    """Formula text that tests whether a variable is a number nearer to 0 than `size`, but not 0 itself."""
    return f"IF(ISNUMBER({variable}),IFERROR(ABS(1/{variable})>{1 / size:.0E},FALSE))"


def _may_be_tiny(node: Node) -> bool:
    return not isinstance(node, Constant) or (isinstance(node.value, float) and 0 < abs(node.value) < _TINY)
