"""What a summary says under "How your data was read", and the same facts for `--json`."""

from collections.abc import Sequence
from typing import Any

from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table

_MOST_NAMED = 20
_LONGEST_LIST = 400


class DataNotes:
    def __init__(self) -> None:
        self.rows: int | None = None
        self.columns: list[str] = []
        self.left_out: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self._used: list[str] = []

    def read(self, table: Table, used: Sequence[Column], rows: int | None) -> None:
        count = len(table) if rows is None else rows
        self.rows = count if self.rows is None else self.rows
        self.columns += [column.name for column in used if column.name not in self.columns]
        share = f"{count:,} rows" if count == len(table) else f"{count:,} of the {len(table):,} rows"
        names = f"the {'columns' if used[1:] else 'column'} {listing([column.name for column in used])}"
        if len(names) > _LONGEST_LIST or (len(used) > 3 and not table.has_header):
            names = f"{len(used):,} columns"
        self._used.append(f"Used {share} of {table.grid.label}" + (f", and {names}." if used else "."))
        said = {what for what, _ in self.left_out}
        found = (*table.left_out, *table.unused(used))
        self.left_out += [(each.what, each.why) for each in found if each.what not in said]
        if measured := [f"{c.name} in {c.unit}" for c in used if c.kind == "number" and c.unit]:
            self.notes.append(f"Read text with a unit as numbers: {listing(measured)}.")
        chosen = [column for column in used if column.index in table.chosen_roles]
        if chosen:
            roles = listing([f"{column.name} as {table.role(column)}" for column in chosen])
            self.notes.append(f"As you chose, read {roles}.")

    def sentences(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for what, why in dict.fromkeys(self.left_out):
            by_reason.setdefault(why.rstrip("."), []).append(what)
        left_out = "; ".join(
            f"{listing(whats)} ({'for each, ' if whats[1:] and why.startswith('it') else ''}{why})"
            for why, whats in by_reason.items()
        )
        return [*self._used, *[f"Left out: {left_out}."] * bool(left_out), *self.notes]

    def details(self) -> dict[str, Any]:
        left_out = [{"what": what, "why": why} for what, why in dict.fromkeys(self.left_out)]
        return {"rows": self.rows, "columns": self.columns, "left_out": left_out}


def listing(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """Names as a sentence lists them: "A, B and C", or "A, B and 7 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
