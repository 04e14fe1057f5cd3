"""A list of order lines as the buttons use it: its columns by role, and the calls that summarise it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import name_of
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.transactions import Transactions, transactions_of
from datasmart_xl.tools.core.declaration import Arg, Offer
from datasmart_xl.tools.core.selection import column_area, find_column
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets

IdsOption = Annotated[str | None, Arg("For transactions: the column that says who.", label="Customer column")]
ItemsOption = Annotated[
    str | None, Arg("For transactions: the column that says what.", default="suggested", label="Item column")
]


@dataclass(frozen=True)
class OrderLines:
    area: Area
    table: Table
    found: Transactions

    @classmethod
    def of(cls, area: Area, table: Table, **named: str | None) -> Self:
        """`named` holds the headers that the user gave, by the fields of `Transactions`."""
        chosen: dict[str, Any] = {
            role: find_column(table.columns, header, f"{role.capitalize()} column")
            for role, header in named.items()
            if header
        }
        if "item" in chosen:
            chosen["item_levels"] = [chosen["item"]]
        found = replace(transactions_of(table), **chosen)
        if found.item and found.item is (found.customer or found.order):
            raise InputError(
                "The customer column and the item column are the same. Choose two different ones."
            )
        return cls(area, table, found)

    @property
    def who(self) -> Column:
        """The customer or, where none is named, the order."""
        return self.needed(self.found.customer or self.found.order, "Customer column")

    @property
    def money(self) -> Column | None:
        """The amount or, failing that, the unit price."""
        return self.found.amount or self.found.price

    @property
    def units(self) -> Column | None:
        """The quantity, unless the table has each line's amount already."""
        return None if self.found.amount else self.found.quantity

    @property
    def money_name(self) -> str:
        return self.found.amount.name if self.found.amount else "Spend"

    @property
    def item_levels(self) -> list[Column]:
        """From the item to its widest group, each by its name where the table has one beside a code."""
        self.needed(self.found.item, "Item column")
        return list(dict.fromkeys(name_of(self.table, level) or level for level in self.found.item_levels))

    def needed(self, column: Column | None, option: str) -> Column:
        if column is None:
            raise InputError(f"{option} is missing. Give the header of that column in {self.area}.")
        return column

    def offer(self, column: Column | None) -> Offer:
        return Offer(
            column.name if column and self.found.is_likely else "", [c.name for c in self.table.columns]
        )

    def range_of(self, column: Column | None) -> Area | None:
        return None if column is None else column_area(self.area, column)

    @property
    def names(self) -> Column | None:
        """The customers' names, where `who` holds their codes."""
        return name_of(self.table, self.who)

    def matrix(self, item: Column, amounts: Area | int | None = None) -> Call:
        return Call(
            "BASKET_MATRIX", *map(self.range_of, (self.who, item)), amounts, self.range_of(self.names)
        )

    @property
    def rfm_columns(self) -> list[Column | None]:
        """In the order of RFM's ranges."""
        found = self.found
        when = self.needed(found.date, "Date column")
        order = None if found.order is self.who else found.order
        return [self.who, when, self.money, order, self.names, self.units]

    def rfm(self, as_of: Cells | None = None) -> Call:
        ranges = list(map(self.range_of, self.rfm_columns))
        return Call("RFM", *ranges[:3], as_of, *ranges[3:])

    def report(
        self, result: ResultSheets, used: Sequence[Column | None], owner: Column | None = None
    ) -> None:
        """Says which lines and columns were used. `owner` is the column that lines were gathered by."""
        owner, columns = owner or self.who, [column for column in self.table.columns if column in used]
        if ownerless := len(owner.gaps()):
            result.left_out(f"{ownerless:,} line{'s' * (ownerless > 1)}", f"{owner.name} is empty")
        for column in self.table.columns:
            if column not in columns:
                result.left_out(column.name, "not needed for this")
        result.read(self.table, columns, len(self.table) - ownerless)

    def returns(self) -> int:
        """How many lines have an amount below 0."""
        signed = self.found.amount or self.units
        return 0 if signed is None else int(np.count_nonzero(signed.readable_numbers < 0))
