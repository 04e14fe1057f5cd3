"""A matrix of purchases that has one column a customer, and one row an item."""

from itertools import takewhile

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import plain_words, suggests


def is_ticked(column: Column) -> bool:
    """Whether it holds only 1, 0 and blanks. TRUE and FALSE describe a row; they do not record a purchase."""
    if not all(is_blank(cell) or cell in (0, 1, "0", "1") for cell in column.distinct):
        return False
    return not any(isinstance(cell, bool) for cell in column.values)


def customer_columns(table: Table) -> list[Column]:
    """The run of 0/1 columns that ends the table or, failing that, the run of numbers."""
    backwards = table.features[::-1]
    ticked = list(takewhile(is_ticked, backwards))
    numeric = list(takewhile(lambda column: column.kind == "number", backwards))
    return (ticked if 2 * len(ticked) > len(numeric) else numeric)[::-1]


def has_customers_in_columns(table: Table) -> bool:
    if not table.has_header or len(table.features) <= len(table):
        return False
    customers, corner = customer_columns(table), table.columns[0].header
    names_items = suggests(corner, "item") or plain_words(corner) == "row labels"
    return len(customers) > len(table) and (len(table.features) > len(customers) + 1 or names_items)
