"""Statistics. Excel drops a pair that is not two numbers, and takes the mean off before it squares."""

from collections.abc import Sequence

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, spliced


def _total(term: str) -> str:
    other = "IF(ISERROR(_x),_x,IF(ISERROR(_y),_y,0))"
    return f"SUM(MAP(_xs,_ys,LAMBDA(_x,_y,IF(AND(ISNUMBER(_x),ISNUMBER(_y)),{term},{other}))))"


def _centred(result: str) -> str:
    return f"LET(_n,{_total('1')},_mx,{_total('_x')}/_n,_my,{_total('_y')}/_n,{result})"


_XX, _XY, _YY = _total("(_x-_mx)^2"), _total("(_x-_mx)*(_y-_my)"), _total("(_y-_my)^2")

# Each is of its last two arguments, `_ys` and then `_xs`.
_OF_PAIRS = {
    "SUMXMY2": _total("(_y-_x)^2"),
    "SUMX2MY2": _total("_y^2-_x^2"),
    "SUMX2PY2": _total("_y^2+_x^2"),
    **dict.fromkeys(["COVAR", "COVARIANCE.P"], _centred(f"{_XY}/_n")),
    "COVARIANCE.S": _centred(f"{_XY}/(_n-1)"),
}
# IronCalc's own versions of the rest are far quicker, and right unless the numbers are large and close.
_OF_CLOSE_PAIRS = {
    **dict.fromkeys(["CORREL", "PEARSON"], _centred(f"{_XY}/SQRT({_XX}*{_YY})")),
    "RSQ": _centred(f"{_XY}^2/{_XX}/{_YY}"),
    "STEYX": _centred(f"LET(_b,{_XY}/{_XX},SQRT({_total('(_y-_my-_b*(_x-_mx))^2')}/(_n-2)))"),
    "SLOPE": _centred(f"{_XY}/{_XX}"),
    "INTERCEPT": _centred(f"_my-_mx*{_XY}/{_XX}"),
    **dict.fromkeys(["FORECAST", "FORECAST.LINEAR"], _centred(f"_my+({{2}}-_mx)*{_XY}/{_XX}")),
}
_OF_CLOSE_NUMBERS = {
    "DEVSQ": _centred(_XX),
    **dict.fromkeys(["VAR", "VAR.S"], _centred(f"{_XX}/(_n-1)")),
    **dict.fromkeys(["VARP", "VAR.P"], _centred(f"{_XX}/_n")),
    **dict.fromkeys(["STDEV", "STDEV.S"], _centred(f"SQRT({_XX}/(_n-1))")),
    **dict.fromkeys(["STDEVP", "STDEV.P"], _centred(f"SQRT({_XX}/_n)")),
}
_PERCENT_RANKS = ("PERCENTRANK", "PERCENTRANK.EXC", "PERCENTRANK.INC")
NAMES = {*_OF_PAIRS, *_OF_CLOSE_PAIRS, *_OF_CLOSE_NUMBERS, *_PERCENT_RANKS, "LARGE"}


def corrected(name: str, arguments: Sequence[Node]) -> Node:
    call = Call(name, tuple(arguments))
    match arguments:
        case [numbers, rank] if name == "LARGE":
            return Call(name, (numbers, spliced("ROUNDUP({0},0)", rank)))
        case [numbers, value, *digits] if name in _PERCENT_RANKS:
            # IronCalc cuts 0.58 short as 0.57, since it is stored as 0.57999….
            in_full = Call(name, (numbers, value, Constant(15.0)))
            return spliced("ROUNDDOWN(ROUND({0},13),{1})", in_full, *digits, Constant(3.0))
        case [ys, xs] if name in _OF_PAIRS:
            return _paired(_OF_PAIRS[name], ys, xs)
        case [*at, ys, xs] if name in _OF_CLOSE_PAIRS and len(at) == name.startswith("FORECAST"):
            close = Call("OR", (_are_close(ys), _are_close(xs)))
            return Call("IF", (close, _paired(_OF_CLOSE_PAIRS[name], ys, xs, *at), call))
        case [xs] if name in _OF_CLOSE_NUMBERS and xs.many:
            return Call("IF", (_are_close(xs), _paired(_OF_CLOSE_NUMBERS[name], xs, xs), call))
        case [_, _, *_] if name in _OF_CLOSE_NUMBERS:
            xs = Call("VSTACK", tuple(Call("TOCOL", (each,)) if each.many else each for each in arguments))
            return Call("IF", (_are_close(*arguments), _paired(_OF_CLOSE_NUMBERS[name], xs, xs), call))
    return call


def _are_close(*numbers: Node) -> Node:
    return spliced("IFERROR({0}/{1}<1E-6,FALSE)", Call("DEVSQ", numbers), Call("SUMSQ", numbers))


def _paired(text: str, *arguments: Node) -> Node:
    return spliced(f"LET(_ys,TOCOL({{0}}),_xs,TOCOL({{1}}),IF(ROWS(_xs)=ROWS(_ys),{text},NA()))", *arguments)
