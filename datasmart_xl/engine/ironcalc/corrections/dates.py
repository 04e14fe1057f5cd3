"""Dates: IronCalc counts days from 1900 only, and takes no empty cell for one."""

import re
from dataclasses import replace

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, spliced
from datasmart_xl.workbook.styles import is_date_format, without_literals

_TAKE_DATES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(["DAY", "EDATE", "EOMONTH", "ISOWEEKNUM", "MONTH", "WEEKDAY", "WEEKNUM", "YEAR"], (0,)),
    **dict.fromkeys(["DATEDIF", "DAYS360", "YEARFRAC"], (0, 1)),
    "NETWORKDAYS": (0, 1, 2),
    "WORKDAY": (0, 2),
}
_GIVE_DATES = {"DATE", "DATEVALUE", "EDATE", "EOMONTH", "NOW", "TODAY", "WORKDAY"}
_DAYS_FROM_1900_TO_1904 = 1462

# To Excel an empty cell is Saturday 0 January 1900. Day 7 is a Saturday of that month in both.
_FOR_DAY_0 = "LET(_d,{0},IF(IFERROR(INT(_d)=0,FALSE),_d+7,_d))"
_SHOWS_DAY_OR_HOURS = re.compile(r"(?<!d)dd?(?!d)|h|s", re.IGNORECASE)


def corrected(call: Call, date1904: bool) -> Node:
    name, positions = call.name, _TAKE_DATES.get(call.name, ())
    takes_day_0 = name in ("EOMONTH", "MONTH", "WEEKDAY", "YEAR")
    match call:
        case Call("TEXT", (_, Constant(str(code)))) if is_date_format(code) and "[h" not in code.lower():
            positions, takes_day_0 = (0,), not _SHOWS_DAY_OR_HOURS.search(without_literals(code))
        case Call("DAY", (date,)) if not date1904:
            return spliced("LET(_d,{0},IF(IFERROR(INT(_d)=0,FALSE),0,DAY(_d)))", date)
    if not (date1904 or takes_day_0):
        return call
    text = f"{{0}}+{_DAYS_FROM_1900_TO_1904}" if date1904 else _FOR_DAY_0
    arguments = [
        spliced(text, each, many=each.many) if at in positions else each
        for at, each in enumerate(call.arguments)
    ]
    call = replace(call, arguments=tuple(arguments))
    return spliced(f"{{0}}-{_DAYS_FROM_1900_TO_1904}", call) if date1904 and name in _GIVE_DATES else call
