"""Answers the requests of Bridge.bas. It knows nothing of COM, so it runs on any system."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from datasmart_xl.cells.values import CellError, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.excel.wire import Message, read_argument, shortened, write_rows
from datasmart_xl.hosts.kept_tables import Forgotten, dispatch_remembering

if TYPE_CHECKING:
    from datasmart_xl.hosts.excel.clicks import Clicks


def answer(request: Sequence[Any]) -> Message:
    verb, *details = request
    if verb == "call":
        return _call(*details)
    if verb == "click":
        return _clicks().begin(*details)
    if verb == "solve":
        return _clicks().begin_solving(*details)
    return _clicks().poll(*details) if verb == "poll" else _clicks().advance(*details)


def _call(name: str, parcels: Sequence[Sequence[Any]], date1904: bool) -> Message:
    """What kind of result it is, then its values and their errors."""
    rows: Rows
    try:
        rows = dispatch_remembering(name, *(read_argument(parcel, date1904) for parcel in parcels))
    except Forgotten:
        return ["forgotten", *write_rows([[CellError.VALUE]])]
    except InputError as failure:
        rows = [[CellError.VALUE, str(failure)]]
    single = len(rows) == len(rows[0]) == 1
    # Excel shows #VALUE! for a whole array from VBA that holds a long string.
    if not single and str in set(map(type, chain.from_iterable(rows))):
        rows = [[shortened(cell) if type(cell) is str else cell for cell in row] for row in rows]
    return ["value" if single else "table", *write_rows(rows)]


@cache
def _clicks() -> "Clicks":
    # The tools load on the first click, so that no formula waits for them.
    from datasmart_xl.hosts.excel.clicks import Clicks

    return Clicks()
