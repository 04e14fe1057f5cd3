"""The process that Calc starts. It answers pickled requests on its standard input, one at a time."""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import describe
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.calc.values import plain, portable, settle_doubtful_zero, to_calc, to_grid
from datasmart_xl.hosts.kept_tables import Forgotten, dispatch_remembering, kept_rows
from datasmart_xl.workbook.edits import Wipe

_PROTOCOL = 5

# A sheet's name, then the top, left, bottom and right.
Corners = Sequence[Any]


def call(name: str, arguments: Sequence[Any], date1904: bool) -> Any:
    """An argument is its ticket, rows and origin, or `None` if it was left out.

    The result is `None` if a table must be sent again.
    """

    def grid(parameter: Parameter, ticket: int, rows: Any, origin: Mapping[str, Any]) -> Grid:
        rows = kept_rows(ticket, rows) if ticket else rows
        return to_grid(rows, settle_doubtful_zero(parameter, origin), date1904)

    try:
        pairs = zip(all_functions()[name].parameters, arguments, strict=False)
        grids = [given and grid(parameter, *given) for parameter, given in pairs]
    except Forgotten:
        return None
    except InputError as doubt:
        return to_calc([[CellError.VALUE, str(doubt)]])
    return to_calc(dispatch_remembering(name, *grids))


def address(areas: Sequence[Corners]) -> str:
    return ", ".join(str(Area(*corners)) for corners in areas)


def _session() -> Any:
    """The tools load on first use, so that cell functions do not wait for them."""
    from datasmart_xl.hosts import session

    return session


def open_dialog(name: str, path: str, selection: Sequence[Corners]) -> SimpleNamespace:
    return plain(_session().open_dialog(name, path, address(selection)))


def start_job(name: str, path: str, selection: Sequence[Corners], values: Mapping[str, str]) -> int:
    return _session().start_job(name, path, address(selection), values)


def poll_job(number: int) -> SimpleNamespace:
    status = _session().poll_job(number)
    return SimpleNamespace(
        state=status.state,
        text=str(status.text),
        fraction=plain(status.fraction),
        edits=list(map(portable, status.edits)),
        # Calc's own Undo takes back any other job.
        undo=list(map(portable, status.undo)) if any(isinstance(edit, Wipe) for edit in status.edits) else [],
        question=plain(status.question),
        open_path=status.open_path and str(status.open_path),
    )


REQUESTS: dict[str, Callable[..., Any]] = {
    "ready": lambda: True,
    "call": call,
    "address": address,
    "open_dialog": open_dialog,
    "close_dialog": lambda: _session().close_dialog(),
    "column_values": lambda *given: _session().column_values(*given),
    "start_job": start_job,
    "poll_job": poll_job,
    "cancel_job": lambda number: _session().cancel_job(number),
}


def serve() -> None:
    # Whatever a library prints must not end up among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        name, arguments = requests.get()
        try:
            reply = pickle.dumps((True, REQUESTS[name](*arguments)), _PROTOCOL)
        except Exception as failure:
            reply = pickle.dumps((False, describe(failure)), _PROTOCOL)
        replies.write(reply)
        replies.flush()


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """On a thread of its own, so that the process ends with Calc even in the middle of a long call."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
