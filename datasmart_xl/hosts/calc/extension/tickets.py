"""Calc's side of `hosts/kept_tables.py`: comparing a table is far quicker than sending it again."""

from itertools import count

from .child import SETTINGS
from .origins import Values

_SLOTS, _FEWEST_CELLS, _MOST_CELLS = SETTINGS["kept_tables"]
_tickets = count(1)
sent_tables: dict[int, tuple[int, Values]] = {}


def ticketed(rows: Values) -> tuple[int, Values | None]:
    """The table's ticket, or 0 if it is not kept, and its rows unless the server has them."""
    if not _FEWEST_CELLS <= len(rows) * len(rows[0]) <= _MOST_CELLS:
        return 0, rows
    for ticket, sent in sent_tables.values():
        if sent == rows:
            return ticket, None
    ticket = next(_tickets)
    if sum(len(each) * len(each[0]) for _, each in [(ticket, rows), *sent_tables.values()]) > _MOST_CELLS:
        sent_tables.clear()
    sent_tables[ticket % _SLOTS] = ticket, rows
    return ticket, rows
