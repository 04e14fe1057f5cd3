"""IronCalc takes any numbers within 2E-16 of each other as equal, such as two products of probabilities."""

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, Operation, spliced

_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_TINY = 1e-6
# Anything larger may be what rounding left of a difference, which Excel turns into 0.
_SURELY_NOT_0 = 1e-20
_SCALE = "1E+290"


def comparison(operation: Operation) -> Node:
    match operation:
        case Operation((_, sign, _), (one, Constant(float(limit))), False) if (
            sign in _COMPARISONS and not limit
        ):
            return spliced(f"LET(_a,{{0}},IF({_is_below('_a', _SURELY_NOT_0)},_a*{_SCALE},_a){sign}0)", one)
        case Operation((_, sign, _), (one, other), False) if (
            sign in _COMPARISONS and _may_be_tiny(one) and _may_be_tiny(other)
        ):
            both = f"IF({_is_below('_a', _TINY)},{_is_below('_b', _TINY)})"
            text = f"LET(_a,{{0}},_b,{{1}},IF({both},_a*{_SCALE}{sign}_b*{_SCALE},_a{sign}_b))"
            return spliced(text, one, other)
    return operation


def exact_match(call: Call) -> Node:
    key, keys, *_ = call.arguments
    if not _may_be_tiny(key):
        return call
    text = f"LET(_a,{{0}},IF({_is_below('_a', _TINY)},MATCH(_a*{_SCALE},{{1}}*{_SCALE},0),{{2}}))"
    return spliced(text, key, keys, Call("MATCH", (spliced("_a"), *call.arguments[1:])))


def _is_below(variable: str, size: float) -> str:
    """False for 0 itself."""
    return f"IF(ISNUMBER({variable}),IFERROR(ABS(1/{variable})>{1 / size:.0E},FALSE))"


def _may_be_tiny(node: Node) -> bool:
    return not isinstance(node, Constant) or (isinstance(node.value, float) and 0 < abs(node.value) < _TINY)
