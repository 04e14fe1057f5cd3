"""Single functions that IronCalc works out otherwise than Excel, each rewritten to give Excel's answer."""

from collections.abc import Sequence

from datasmart_xl.engine.ironcalc.corrections import (
    criteria,
    dates,
    huge_arguments,
    lookups,
    statistics,
    text,
    tiny_numbers,
)
from datasmart_xl.engine.syntax.tree import Call, Node, Ref, spliced
from datasmart_xl.workbook.snapshot import Snapshot

# IronCalc's own step to Celsius is out by a third of a degree.
_CONVERT = 'IF(OR(EXACT({2},"C"),EXACT({2},"cel")),CONVERT({0},{1},"K")-273.15,CONVERT({0},{1},{2}))'


def corrected(book: Snapshot, name: str, given: Sequence[Node], many: bool) -> Node:
    """The arguments are adapted already, and are single values wherever the function takes one."""
    arguments = text.prepared(name, huge_arguments.within_reach(name, given))
    if name in text.COUNT_CHARACTERS and book.counts_emoji_twice:
        return text.counting_emoji_twice(name, arguments)
    if name in criteria.FIRST_CRITERION:
        return criteria.corrected(name, arguments)
    if name in lookups.ORDER_AT and len(arguments) > 1:
        return lookups.corrected(name, arguments)
    if name == "XLOOKUP" and many:
        return lookups.whole_line(*arguments)
    if name in ("XLOOKUP", "XMATCH") and len(arguments) > 1:
        return lookups.exact(Call(name, tuple(arguments)))
    if name in ("AND", "OR") and len(arguments) > 1:
        return _with_every_error(name, arguments)
    if name == "CONVERT" and len(arguments) == 3:
        return spliced(_CONVERT, *arguments)
    if name == "LOG" and len(arguments) == 1:
        # As a ratio of logarithms, LOG(1000) would fall just short of 3.
        name = "LOG10"
    if name == "INT" and len(arguments) == 1:
        return tiny_numbers.whole_part(arguments[0])
    if name == "TEXT" and len(arguments) == 2 and (shown := text.in_plain_format(*arguments)):
        return shown
    if name == "UPPER" and len(arguments) == 1:
        return text.upper(arguments[0])
    if name in statistics.NAMES:
        return statistics.corrected(name, arguments)
    return dates.corrected(Call(name, tuple(arguments), many), book.date1904)


def _with_every_error(name: str, tests: Sequence[Node]) -> Node:
    """IronCalc's AND and OR stop at the test that settles them, where Excel, like XOR, hands on any error."""
    named = {at: test for at, test in enumerate(tests) if not isinstance(test, Ref)}
    uses = tuple(spliced(f"_test{at}") if at in named else test for at, test in enumerate(tests))
    result = spliced("LET(_odd,{0},IF(ISERROR(_odd),_odd,{1}))", Call("XOR", uses), Call(name, uses))
    return (
        Call("LET", (*(each for at, test in named.items() for each in (uses[at], test)), result))
        if named
        else result
    )
