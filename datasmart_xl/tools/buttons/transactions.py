"""Recognising a list of transactions, and which of its columns is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Arg, Offer
from datasmart_xl.tools.core.selection import column_area, find_column
from datasmart_xl.tools.sheets.formulas import Call

IdsOption = Annotated[str | None, Arg("For transactions: the column that says who.", label="Customer column")]
ItemsOption = Annotated[str | None, Arg("For transactions: the column that says what.", label="Item column")]

# Each list of patterns starts with the surest.
_WHO = (
    "customer|client|user|member|shopper|buyer|account|donor|guest",
    "order|basket|invoice|transaction|receipt",
)
_WHAT = ("item|product|offer|deal|article|sku", "description|category|stock")
_HOW_MUCH = ("amount|total|revenue|sales|spen[dt]|paid|value", "price|cost")


@dataclass(frozen=True)
class Transactions:
    """The likely role of each column. `is_likely` says whether the table looks like transactions at all."""

    area: Area
    table: Table
    who: Column | None
    what: Column | None
    when: Column | None
    how_much: Column | None
    is_likely: bool

    @classmethod
    def guess(cls, area: Area, table: Table) -> Self:
        columns = table.columns
        labels = [column for column in columns if column.kind != "date" and _repeats(column)]
        texts = [column for column in labels if column.kind == "text"]
        numbers = [column for column in columns if column.kind == "number" and column is not table.names]
        how_much = _headed(numbers, _HOW_MUCH)
        named_who = _headed([column for column in labels if column is not how_much], _WHO)
        who = named_who or next(iter(texts or labels), None)
        named_what = _headed([column for column in labels if column not in (who, how_much)], _WHAT)
        spare = labels if len(columns) == 2 else texts
        what = named_what or next((column for column in spare if column not in (who, how_much)), None)
        when = next((column for column in columns if column.kind == "date"), None)
        numbers = [column for column in numbers if column not in (who, what)]
        by_headers = named_who is not None and (named_what or when) is not None
        by_shape = who in texts and table.names is None and len(numbers) < 2 and (what or when) is not None
        # A handful of labels is a category, such as a region, and not a list of customers.
        many = who is not None and len(who.labels(blanks=True).levels) > min(12, len(table) // 6)
        likely = many and (by_headers or (by_shape and len(columns) <= 4))
        return cls(area, table, who, what, when, how_much or (numbers[-1] if numbers else None), likely)

    def offer(self, column: Column | None) -> Offer:
        return Offer(column.name if column and self.is_likely else "", [c.name for c in self.table.columns])

    def pivot(self, ids: str | None, items: str | None, amounts: str | None) -> Call:
        sums = self._area(amounts, None, "Amount column") if amounts else None
        who, what = self._area(ids, self.who, "Customer column"), self._area(items, self.what, "Item column")
        if who == what:
            raise InputError(
                "The customer column and the item column are the same. Choose two different ones."
            )
        return Call("BASKET_MATRIX", who, what, sums)

    def rfm_columns(self, ids: str | None, dates: str | None, amounts: str | None) -> tuple[Area, Area, Area]:
        return (
            self._area(ids, self.who, "Customer column"),
            self._area(dates, self.when, "Date column"),
            self._area(amounts, self.how_much, "Amount column"),
        )

    def _area(self, named: str | None, guessed: Column | None, option: str) -> Area:
        column = find_column(self.table.columns, named, option) if named else guessed
        if column is None:
            raise InputError(f"{option} is missing. Give the header of that column in {self.area}.")
        return column_area(self.area, column)


def _repeats(column: Column) -> bool:
    """Whether it holds labels, text or whole numbers, of which some come more than once."""
    levels = column.labels(blanks=True).levels
    whole = all(not isinstance(level, float) or level.is_integer() for level in levels)
    return whole and 1 < len(levels) < 0.9 * len(column)


def _headed(columns: Sequence[Column], patterns: Sequence[str]) -> Column | None:
    """A plural, as in Orders or Items, heads a count and not a label."""
    for pattern in patterns:
        for column in columns:
            if re.search(f"(?i:{pattern})(?![a-z])|(?i:({pattern})(id|no|name|code)$)", column.header):
                return column
    return None
