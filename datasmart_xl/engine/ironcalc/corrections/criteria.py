"""SUMIF and its kind. IronCalc's "<>Closed" misses every cell that is not text, and its ">50%" all cells."""

from collections.abc import Sequence

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, Operation, spliced

# Every second argument after it is another.
FIRST_CRITERION = {
    **dict.fromkeys(["AVERAGEIF", "COUNTIF", "COUNTIFS", "SUMIF"], 1),
    **dict.fromkeys(["AVERAGEIFS", "MAXIFS", "MINIFS", "SUMIFS"], 2),
}

_WITH_PLAIN_NUMBER = (
    'LET(_c,{0},IF(IFERROR(OR(LEFT(_c)="<",LEFT(_c)=">"),FALSE),'
    'LET(_s,1+OR(MID(_c,2,1)="=",MID(_c,2,1)=">"),IFERROR(LEFT(_c,_s)&VALUE(MID(_c,_s+1,255)),_c)),_c))'
)
# A cell of the mirror that is always empty.
EMPTY_CELL = "Page_0!XFD1048576"
# The fault shows on that cell, and "<>*" is just the cells that it misses.
_IN_PARTS = (
    'LET(_c,{0},IF(IFERROR(AND(LEFT(_c,2)="<>",LEN(_c)>2),FALSE),'
    f'IF(COUNTIF({EMPTY_CELL}:XFD1048576,_c)=0,VSTACK(_c,"<>*"),_c),_c))'
)
_FARTHEST = "1E+308"


def corrected(name: str, given: Sequence[Node]) -> Node:
    arguments = [
        spliced(_WITH_PLAIN_NUMBER, each) if at in _criteria(name, given) and _is_unsure(each) else each
        for at, each in enumerate(given)
    ]
    unsure = {arguments[at] for at in _criteria(name, given) if _may_exclude_text(given[at])}
    if not unsure:
        return Call(name, tuple(arguments))
    if name.startswith(("COUNT", "SUM")):
        return _over_parts("SUM", "{0}", [Call(name, tuple(arguments))], unsure)
    if name == "AVERAGEIF":
        arguments = [arguments[2 if len(arguments) > 2 else 0], *arguments[:2]]
    count = Call("COUNTIFS", (*arguments[1:], arguments[0], Constant(f">-{_FARTHEST}")))
    if name.startswith("AVERAGE"):
        totals = (
            _over_parts("SUM", "{0}", [call], unsure) for call in (Call("SUMIFS", tuple(arguments)), count)
        )
        return spliced("{0}/{1}", *totals)
    none = "-" * (name == "MAXIFS") + _FARTHEST
    extreme = _over_parts(name[:3], f"IF({{0}},{{1}},{none})", [count, Call(name, tuple(arguments))], unsure)
    return spliced(f"LET(_e,{{0}},IF(_e={none},0,_e))", extreme)


def _criteria(name: str, arguments: Sequence[Node]) -> range:
    return range(FIRST_CRITERION[name], len(arguments), 2)


def _start(criterion: Node) -> str | None:
    """How its text begins, where the formula shows that."""
    if isinstance(criterion, Operation) and "&" in criterion.signs:
        criterion = criterion.arguments[0]
    return str(criterion.value) or None if isinstance(criterion, Constant) else None


def _is_unsure(criterion: Node) -> bool:
    start = _start(criterion)
    return start is None or start.startswith(("<", ">"))


def _may_exclude_text(criterion: Node) -> bool:
    start = _start(criterion)
    return start is None or start.startswith("<>")


def _over_parts(combine: str, text: str, calls: Sequence[Call], unsure: set[Node]) -> Node:
    """Combines the results of the calls over each part of each unsure criterion."""
    criteria = dict.fromkeys(each for call in calls for each in call.arguments if each in unsure)
    variables = {criterion: spliced(f"_part{at}") for at, criterion in enumerate(criteria)}
    result = spliced(
        text,
        *(Call(call.name, tuple(variables.get(each, each) for each in call.arguments)) for call in calls),
    )
    for at, criterion in enumerate(criteria):
        parts = spliced(_IN_PARTS, criterion)
        result = spliced(f"{combine}(MAP({{0}},LAMBDA(_part{at},{{1}})))", parts, result)
    return result
