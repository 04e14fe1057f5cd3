"""The shapes in which customers come, each brought to one row a customer."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.baskets import is_basket_a_row
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.transactions import Transactions
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.core.selection import selected_block, table_in, with_room
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Expression, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report

Layout = Literal["table", "transactions", "customers in columns", "baskets"]

_MATRIX = "Purchases"
_ITEM_HEADER = re.compile("offer|item|product|deal|sku|row labels", re.IGNORECASE)


@dataclass(frozen=True)
class CustomerTable:
    """`data` is what the functions read. `write_matrix` adds it to the sheet if it is not the user's own.

    `area` is the user's table, where its rows are the customers.
    """

    data: Area | Call | Expression
    table: Table
    chosen: list[Column]
    names: Computed
    write_matrix: Callable[[Report], None] | None = None
    area: Area | None = None


def suggest_source(context: Context) -> tuple[dict[str, Any], bool]:
    """The options that say where the data is, and whether it records purchases rather than measurements."""
    block = selected_block(context)
    if is_basket_a_row(context.book.grid(block)):
        return {"data": block, "layout": "baskets"}, True
    area, table = table_in(context.book, block)
    listing, measured = Transactions.guess(area, table), table.measurements
    layout: Layout = "transactions" if listing.is_likely and listing.what else "table"
    if has_customers_in_columns(table):
        layout = "customers in columns"
    options = {
        "data": area,
        "layout": layout,
        "columns": row_columns.listed(table, measured) if layout == "table" else None,
        "ids": listing.offer(listing.who),
        "items": listing.offer(listing.what),
    }
    return options, layout != "table" or (len(measured) > 2 and all(map(is_ticked, measured)))


def source_of(
    report: Report, data: Area, layout: Layout, columns: str | None, ids: str | None, items: str | None
) -> CustomerTable:
    if layout == "baskets":
        return from_baskets(report, Call("BASKET_MATRIX", with_room(report.book, data)))
    area, table = table_in(report.book, data)
    if layout == "transactions":
        return from_transactions(report, Transactions.guess(area, table).pivot(ids, items, None))
    if layout == "customers in columns":
        return from_customer_columns(area, table)
    chosen = row_columns.chosen_columns(table, columns)
    filled = row_columns.without_blanks(report, area, table, chosen)
    return CustomerTable(filled, table, chosen, row_columns.names_column(area, table), area=area)


def from_transactions(report: Report, pivot: Call) -> CustomerTable:
    def write(report: Report) -> Block:
        return report.live("One row a customer", pivot, grows="across")

    return _from_matrix(pivot.evaluate(report.book), write)


def from_baskets(report: Report, pivot: Call) -> CustomerTable:
    """The matrix stays off the sheet: it is large, and says nothing that the baskets do not."""
    table = read_table(Grid(pivot.evaluate(report.book), argument="the matrix of baskets"))
    return CustomerTable(pivot, table, table.features, Computed("Basket", row_columns.position, "0"))


def from_customer_columns(area: Area, table: Table) -> CustomerTable:
    """Each row of the table is an item, described by its first columns, and each later column a customer."""
    customers = customer_columns(table)
    describing = [column for column in table.columns if customers and column.index < customers[0].index]
    if len(customers) < 2 or not table.has_header:
        raise InputError(f"{area} needs a header row of customers, with a column of numbers under each.")
    # Read where it stands, so that a bad cell is named by its own address.
    replace(table, matched=customers).matrix()
    first, width = customers[0].index, customers[-1].index - customers[0].index + 1
    texts = [column for column in describing[1:] if column.kind == "text"]
    # An offer's number says little, so the most telling description goes beside it.
    naming = describing[:1] + sorted(texts, key=lambda column: -len("".join(set(column.texts()))))[:1]
    names = table.grid.rows[0][first : first + width]
    columns = [row_columns.copied("Customer ID", area.part(0, first, 1, width), 0, names, styles.TEXT_FORMAT)]
    headers, items = ["Customer ID"], []
    for row in table.rows.tolist():
        cells = table.grid.rows[row]
        if all(map(is_blank, cells[first : first + width])) and not any(cells[c.index] for c in naming):
            continue
        headers.append(" ".join(cell_text(cells[c.index]) for c in naming) or f"Item {row}")
        label = '&" "&'.join(spell(area.cell(row, column.index)) for column in naming)
        header = Expression(f'{label}&""', headers[-1]) if naming else headers[-1]
        items.append(cells[first : first + width])
        columns.append(row_columns.copied(header, area.part(row, first, 1, width), 0, items[-1], "General"))
    rows = [headers, *map(list, zip(names, *items, strict=True))]
    return _from_matrix(rows, lambda report: report.formulas("One row a customer", width, columns))


def _from_matrix(rows: Rows, write: Callable[[Report], Block]) -> CustomerTable:
    table = read_table(Grid(rows, argument="the matrix of customers"))
    heading = str(rows[0][0])
    first_column = Expression(f"INDEX({_MATRIX},0,1)")
    names = row_columns.copied(heading, first_column, 1, [row[0] for row in rows[1:200]], styles.TEXT_FORMAT)
    return CustomerTable(
        Expression(_MATRIX, rows),
        table,
        table.features,
        names,
        lambda report: row_columns.name_block(report, _MATRIX, write(report).whole.area),
    )


def is_ticked(column: Column) -> bool:
    """Whether it holds only 1, 0 and blanks. TRUE and FALSE describe a row; they do not record a purchase."""
    return all(is_blank(cell) or cell in (0, 1, "0", "1") for cell in set(column.values)) and not any(
        isinstance(cell, bool) for cell in column.values
    )


def customer_columns(table: Table) -> list[Column]:
    """The run of 0/1 columns that ends the table or, failing that, the run of numbers."""
    backwards = table.features[::-1]
    ticked = list(takewhile(is_ticked, backwards))
    numeric = list(takewhile(lambda column: column.kind == "number", backwards))
    return (ticked if 2 * len(ticked) > len(numeric) else numeric)[::-1]


def has_customers_in_columns(table: Table) -> bool:
    customers = customer_columns(table)
    described = len(table.features) > len(customers) + 1 or _ITEM_HEADER.search(table.columns[0].header)
    return table.has_header and len(customers) > len(table) and bool(described)
