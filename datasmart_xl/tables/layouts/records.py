"""A ledger or any other list of records: which columns are measured, which group the rows, and when."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import groupings, level_count
from datasmart_xl.tables.likely import likely_amount
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import starts_with, suggests

_MOST_GROUPINGS = 20


@dataclass(frozen=True)
class RecordColumns:
    """`amount` is the measure that says how much is at stake."""

    measures: list[Column]
    groups: list[Column]
    date: Column | None
    amount: Column | None

    @property
    def has_money(self) -> bool:
        return self.amount is not None and (
            suggests(self.amount.header, "money")
            or not (self.amount.is_whole or suggests(self.amount.header, "quantity"))
        )

    @property
    def used(self) -> list[Column]:
        return sorted([*self.measures, *self.groups, *filter(None, [self.date])], key=lambda c: c.index)


def record_columns(table: Table, chosen: list[Column], as_labels: Collection[Column]) -> RecordColumns:
    """Numbers are measures, unless they are flags or `as_labels`. Only the first dates are used."""
    dates = [column for column in chosen if column.kind == "date"]
    numbers = [column for column in chosen if column.kind == "number"]
    measures = [c for c in numbers if c not in as_labels and table.role(c) is not Role.FLAG]
    groups = [c for c in chosen if c not in measures and c.kind in ("text", "number")]
    amounts = [c for c in measures if table.adds_up(c) and (table.is_sure(c) or len(measures) == 1)]
    # Month sold is no quantity, though Units sold is.
    amounts = [
        c
        for c in amounts
        if suggests(c.header, "money") or not (c.is_whole and starts_with(c.header, "time"))
    ]
    likeliest = likely_amount(table)
    money = (column for column in amounts if suggests(column.header, "money"))
    amount = (
        likeliest
        if likeliest in amounts
        else next(money, amounts[0] if len(measures) == 1 == len(amounts) else None)
    )
    return RecordColumns(measures, groups, next(iter(dates), None), amount)


def number_codes(table: Table) -> list[Column]:
    """The columns of numbers that stand for groups."""
    return [c for c in table.having(Role.CATEGORY, Role.ID, Role.PERIOD) if c.kind == "number"]


def likely_record_columns(table: Table) -> list[Column]:
    """The columns to judge rows by: no row names, no free text, and only one of a code and its name."""
    measures = table.having(Role.AMOUNT, Role.LEVEL, Role.TOTAL)
    measures += [column for column in table.having(Role.SCALE) if column.kind == "number"]
    copies = near_copies(table)
    groups = groupings(table, len(table))[:_MOST_GROUPINGS] + table.having(Role.FLAG)
    groups += [column for column in table.having(Role.PERIOD) if 2 * level_count(column) <= len(table)]
    chosen = {*(measures or table.measurements), *groups, *table.having(Role.DATE)[:1]} - copies.keys()
    return [column for column in table.columns if column in chosen]


def identifying_columns(table: Table, columns: RecordColumns, series: list[Column] | None) -> list[Column]:
    """Who, what, when and how much: the few columns by which a reader knows a row.

    Where the rows are points in time, `series` has the columns that say of which series.
    """
    finest = sorted(columns.groups, key=level_count, reverse=True) if series is None else series
    naming = [table.names] if table.names and table.role(table.names) is not Role.COUNTER else []
    naming = naming or [c for c in table.having(Role.NAME) if level_count(c) > 0.8 * len(table)][:1]
    naming += [c for c in finest if series or c.kind == "text" or level_count(c) > 2]
    if series is None and naming and table.role(naming[0]) is Role.ID:
        # After one code, a name tells the reader more than a second code would.
        naming[1:] = sorted(naming[1:], key=lambda c: c.kind != "text" or table.role(c) is Role.ID)
    prices = (c for c in columns.measures if len(columns.measures) == 1 or suggests(c.header, "price"))
    amount = columns.amount or next(prices, None)
    return list(dict.fromkeys(filter(None, [columns.date, *naming[:2], amount])))


def repeated_rows(columns: RecordColumns) -> int:
    """How many rows equal an earlier one in all these columns."""
    parts = [
        c.readable_numbers if c in columns.measures else c.labels(blanks=True).codes for c in columns.used
    ]
    rows = np.nan_to_num(np.column_stack(parts), nan=1e300)
    return int((np.diff(rows[np.lexsort(rows.T)], axis=0) == 0).all(axis=1).sum())


def near_copies(table: Table) -> dict[Column, Column]:
    """Each amount that nearly always equals another, as one in the original currency does, with that other.

    The one that is kept has the more ordinary values where they differ.
    """
    copies = {}
    for pair in combinations(table.having(Role.AMOUNT)[:30], 2):
        first, second = (np.abs(column.readable_numbers) for column in pair)
        counted = (first > 0) & (second > 0)
        differ = counted & (first != second)
        if counted.mean() > 0.5 and differ.sum() < 0.1 * counted.sum() and not pair[0].is_whole:
            typical = np.median(first[counted])
            wildness = [np.sum(np.log(sizes[differ] / typical) ** 2) for sizes in (first, second)]
            kept, copy = pair if wildness[0] <= wildness[1] else pair[::-1]
            copies[copy] = kept
    return copies
