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
from datasmart_xl.engine.syntax.tree import Call, Node
from datasmart_xl.workbook.snapshot import Snapshot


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
    if name == "LOG" and len(arguments) == 1:
        # As a ratio of logarithms, LOG(1000) would fall just short of 3.
        name = "LOG10"
    if name == "INT" and len(arguments) == 1:
        return tiny_numbers.whole_part(arguments[0])
    if name == "UPPER" and len(arguments) == 1:
        return text.upper(arguments[0])
    if name in statistics.NAMES:
        return statistics.corrected(name, arguments)
    return dates.corrected(Call(name, tuple(arguments), many), book.date1904)
