"""The last few tables that a spreadsheet sent, so that it need not send one again for each formula.

The spreadsheet keeps the same tables by the same rule, in `vba/Packing.bas` and in Calc's `tickets.py`. It
compares a range's cells with those, and sends only the ticket of one that has not changed.
"""

from collections.abc import Sequence
from typing import Any

SLOTS = 8
# A table is kept if it has this many cells. The upper bound also limits all tables together.
FEWEST_CELLS, MOST_CELLS = 200, 3_000_000

Table = Sequence[Sequence[Any]]
kept_tables: dict[int, tuple[int, Table]] = {}


class Forgotten(Exception):
    """A ticket is for a table that this process has not seen, as after a restart."""


def kept_rows(ticket: int, sent: Table | None) -> Table:
    if sent is not None:
        if sum(len(rows) * len(rows[0]) for _, rows in [(ticket, sent), *kept_tables.values()]) > MOST_CELLS:
            kept_tables.clear()
        kept_tables[ticket % SLOTS] = ticket, sent
    kept, rows = kept_tables.get(ticket % SLOTS, (0, ()))
    if kept != ticket:
        raise Forgotten
    return rows
