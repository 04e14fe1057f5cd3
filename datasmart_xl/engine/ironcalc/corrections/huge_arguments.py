"""Keeps from IronCalc the numbers on which it would run for minutes, since nothing can interrupt it."""

from collections.abc import Sequence

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS
from datasmart_xl.engine.syntax.tree import Constant, Node, is_omitted, spliced

_OVERFLOWS_AT = {"FACT": 171, "PERMUT": 171, "FACTDOUBLE": 301, "COMBIN": 600}

# The largest size that the arguments in these positions may have.
_LIMITS: list[tuple[str, dict[int, float]]] = [
    ("BASE", {2: 255}),
    ("DOLLAR FIXED", {1: 255}),
    ("BESSELI BESSELJ BESSELK BESSELY T.INV T.INV.2T TINV", {1: 1e6}),
    ("BETA.INV BETAINV F.INV F.INV.RT FINV", {1: 1e5, 2: 1e5}),
    ("CHISQ.INV CHISQ.INV.RT CHIINV GAMMA.INV GAMMAINV", {1: 1e7}),
    ("COMBINA", {1: 1e6}),
    ("CONFIDENCE.T", {2: 1e6}),
    ("DATE", {1: 2e5, 2: 4e6}),
    ("EDATE EOMONTH", {1: 2e5}),
    ("DB", {3: 1e6}),
    ("AMORDEGRC AMORLINC VDB", {4: 1e6}),
    ("EXPAND", {1: MAX_ROWS, 2: MAX_COLUMNS}),
    ("F.DIST F.DIST.RT FDIST", {0: 1e100, 1: 1e10, 2: 1e10}),
    ("HYPGEOM.DIST", {0: 1e6}),
    ("MULTINOMIAL", dict.fromkeys(range(255), 1e6)),
    ("PERMUT", {0: 1e15}),
    ("POISSON POISSON.DIST", {0: 1e9}),
    ("WRAPCOLS WRAPROWS", {1: MAX_ROWS}),
]
_LARGEST = {name: limits for names, limits in _LIMITS for name in names.split()}

# These search for a quantile, and may never find that of a tiny chance.
_INVERSES = ("BETA.INV", "BETAINV", "CONFIDENCE.T", "F.INV", "F.INV.RT", "FINV", "T.INV", "T.INV.2T", "TINV")


def within_reach(name: str, arguments: Sequence[Node]) -> list[Node]:
    """A function's arguments, changed so that it answers quickly whatever they turn out to be."""
    limits = _LARGEST.get(name, {})
    bounded = [
        _unless(f"ABS(_v)>{limits[at]:.9G}", each) if at in limits and not _is_small(each) else each
        for at, each in enumerate(arguments)
    ]
    if name in _OVERFLOWS_AT and arguments:
        # IronCalc multiplies on long after a product has overflowed.
        fewer = ",INT({1})-INT(_k)" if name == "COMBIN" else ""
        text = f"LET(_k,{{0}},IF(ISNUMBER(_k),MIN(_k,{_OVERFLOWS_AT[name]}{fewer}),_k))"
        bounded[-1] = spliced(text, bounded[-1], bounded[0])
    if name in _INVERSES and arguments:
        bounded[0] = _unless("1/_v>1E20", bounded[0])
    if name == "EXPAND" and len(bounded) > 2 and not any(map(is_omitted, bounded[1:3])):
        bounded[2] = _unless(f"_v*{{1}}>{2 * MAX_ROWS}", bounded[2], bounded[1])
    return bounded


def _unless(test: str, argument: Node, *others: Node) -> Node:
    """#N/IMPL! is IronCalc's error for what it cannot do. The engine reports it, and stores it nowhere."""
    return spliced(
        f"LET(_v,{{0}},IF(IFERROR({test},FALSE),#N/IMPL!,_v))", argument, *others, many=argument.many
    )


def _is_small(node: Node) -> bool:
    return is_omitted(node) or (isinstance(node, Constant) and node.value in range(100))
