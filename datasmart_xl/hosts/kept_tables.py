"""The last few tables that a spreadsheet sent, so that it need not send one again for each formula.

The spreadsheet keeps the same tables by the same rule, in `vba/Packing.bas` and in Calc's `tickets.py`. It
compares a range's cells with those, and sends only the ticket of one that has not changed.
"""

from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.functions.core.dispatch import dispatch
from datasmart_xl.tables.memory import Memory, remembering

SLOTS = 8
# A table is kept if it has this many cells. The upper bound also limits all tables together.
FEWEST_CELLS, MOST_CELLS = 200, 3_000_000

Table = Sequence[Sequence[Any]]
kept_tables: dict[int, tuple[int, Table]] = {}
_readings: Memory = []


class Forgotten(Exception):
    """A ticket is for a table that this process has not seen, as after a restart."""


def kept_rows(ticket: int, sent: Table | None) -> Table:
    if sent is not None:
        # A reading would keep its table in memory after that has been dropped here.
        _readings.clear()
        if sum(len(rows) * len(rows[0]) for _, rows in [(ticket, sent), *kept_tables.values()]) > MOST_CELLS:
            kept_tables.clear()
        kept_tables[ticket % SLOTS] = ticket, sent
    kept, rows = kept_tables.get(ticket % SLOTS, (0, ()))
    if kept != ticket:
        raise Forgotten
    return rows


def dispatch_remembering(name: str, *arguments: Any) -> Rows:
    """As `dispatch`, but a table that the last calls have read is not read again."""
    sizes = (each.height * each.width for each in arguments if isinstance(each, Grid))
    with remembering(_readings if max(sizes, default=0) <= MOST_CELLS else []):
        return dispatch(name, *arguments)
