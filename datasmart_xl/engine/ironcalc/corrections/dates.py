"""Dates. IronCalc counts days from 1900 only, takes no empty cell for one, and never rounds to the second.

To Excel an empty cell is Saturday 0 January 1900, and that year has a 29 February. So before March 1900,
IronCalc's number for a date is 1 more than Excel's.
"""

import re
from dataclasses import replace

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, is_omitted, spliced
from datasmart_xl.workbook.styles import is_date_format

_TAKE_DATES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["DAY", "EDATE", "EOMONTH", "ISOWEEKNUM", "MONTH", "WEEKDAY", "WEEKNUM", "YEAR"], (0,)),
    **dict.fromkeys(["DATEDIF", "DAYS360", "YEARFRAC"], (0, 1)),
    "NETWORKDAYS": (0, 1, 2),
    "WORKDAY": (0, 2),
}
_GIVE_DATES = {"DATE", "DATEVALUE", "EDATE", "EOMONTH", "NOW", "TODAY", "WORKDAY"}
_DAYS_FROM_1900_TO_1904 = 1462

_ROUND_TO_THE_SECOND = {"DAY", "HOUR", "MINUTE", "MONTH", "SECOND", "TEXT", "WEEKDAY", "YEAR"}
_TO_THE_SECOND = "LET(_d,{0},IF(ISNUMBER(_d),ROUND(_d*86400,0)/86400+1E-9,_d))"
_IS_DAY_0 = "IFERROR(INT(_d)=0,FALSE)"
_SAME_DATE = "LET(_d,{0},IF(IFERROR(AND(_d>=0,_d<60),FALSE),MAX(_d,1)+1,_d))"
# Day 7 is a Saturday in January, and day 1 is no more a working day than day 0.
_SAME_WEEKDAY, _NEXT_DAY = f"LET(_d,{{0}},IF({_IS_DAY_0},_d+7,_d))", f"LET(_d,{{0}},IF({_IS_DAY_0},1,_d))"
_EARLY_ARGUMENTS = {
    **dict.fromkeys(["DAY", "EDATE", "EOMONTH", "MONTH", "YEAR"], _SAME_DATE),
    **dict.fromkeys(["NETWORKDAYS", "WORKDAY"], _NEXT_DAY),
    "WEEKDAY": _SAME_WEEKDAY,
}
# What each gives when its first argument is day 0. Day 2 is 1 January to IronCalc.
_FROM_DAY_0 = {
    "DAY": "0",
    "ISOWEEKNUM": "52",
    "WEEKNUM": "IF(OR({1}=2,{1}=11),1,IF({1}=21,52,0))",
    "EDATE": "IF({1}=0,0,EOMONTH(2,{1}-1))",
    "DATEDIF": 'IF({2}="d",INT({1}),DATEDIF(2,MAX({1},2),{2})+OR({2}="md",{2}="yd"))',
    "YEARFRAC": (
        "IF({1}=0,0,CHOOSE({2}+1,DAYS360(0,{1})/360,INT({1})*(YEAR({1})-1899)/(DATE(YEAR({1})+1,1,1)-1),"
        "INT({1})/360,INT({1})/365,DAYS360(0,{1},TRUE)/360))"
    ),
}
_DAY_IN_FORMAT = re.compile("d+")


def corrected(call: Call, date1904: bool) -> Node:
    name, arguments = call.name, list(call.arguments)
    if name in _ROUND_TO_THE_SECOND and arguments:
        arguments[0] = spliced(_TO_THE_SECOND, arguments[0])
    positions = _TAKE_DATES.get(name, ())
    match call:
        case Call("TEXT", (_, Constant(str(code)))) if is_date_format(code):
            if not date1904:
                text = f"LET(_d,{{0}},IF({_IS_DAY_0},TEXT(_d+7,{{2}}),TEXT(_d,{{1}})))"
                return spliced(text, *arguments, Constant(_DAY_IN_FORMAT.sub(_as_day_0, code)))
            positions = (0,)
    if not date1904:
        return _from_1900(replace(call, arguments=tuple(arguments)), positions[:2])
    shifted = [
        spliced(f"{{0}}+{_DAYS_FROM_1900_TO_1904}", each, many=each.many) if at in positions else each
        for at, each in enumerate(arguments)
    ]
    call = replace(call, arguments=tuple(shifted))
    return spliced(f"{{0}}-{_DAYS_FROM_1900_TO_1904}", call) if name in _GIVE_DATES else call


def _as_day_0(found: re.Match[str]) -> str:
    """One or two d's show the day of the month, and more show the day of the week."""
    return '"' + "0" * len(found[0]) + '"' if len(found[0]) <= 2 else found[0]


def _from_1900(call: Call, positions: tuple[int, ...]) -> Node:
    name, arguments = call.name, list(call.arguments)
    if name == "YEARFRAC" and len(arguments) > 1:
        # The dates may come in either order.
        arguments[:2] = (spliced(f"{end}({{0}}+0,{{1}}+0)", *arguments[:2]) for end in ("MIN", "MAX"))
    first = arguments[:1]
    if name in _FROM_DAY_0 and first:
        arguments[0] = spliced("_d")
    if name in _EARLY_ARGUMENTS:
        arguments = [
            spliced(_EARLY_ARGUMENTS[name], each) if at in positions and at < 2 else each
            for at, each in enumerate(arguments)
        ]
    result: Node = replace(call, arguments=tuple(arguments))
    if name in _FROM_DAY_0 and first:
        others = [Constant(0.0) if is_omitted(each) else each for each in arguments[1:]]
        text = f"LET(_d,{{0}},IF({_IS_DAY_0},{_FROM_DAY_0[name]},{{3}}))"
        result = spliced(text, *first, *(*others, Constant(0.0), Constant(0.0))[:2], result)
    if name in ("DATE", "EDATE", "EOMONTH"):
        result = spliced("LET(_r,{0},IF(AND(_r>1,_r<61),_r-1,_r))", result)
    return result
