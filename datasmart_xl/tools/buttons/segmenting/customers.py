"""The shapes in which customers come, each brought to one row a customer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import level_count
from datasmart_xl.tables.layouts.answers import describing_columns
from datasmart_xl.tables.layouts.baskets import basket_table, is_basket_a_row
from datasmart_xl.tables.layouts.customer_columns import customer_columns, has_customers_in_columns, is_ticked
from datasmart_xl.tables.layouts.records import number_codes
from datasmart_xl.tables.models.terms import spell as spell_header
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.transactions import OrderLines
from datasmart_xl.tools.core.columns import ColumnOffer, chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.core.selection import selected_block, table_in, with_room
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, spell
from datasmart_xl.tools.sheets.result import ResultSheets

Layout = Literal["table", "transactions", "customers in columns", "baskets"]

# A matrix of purchases with more cells is worked out inside each formula, and is not put on a sheet.
_MOST_SHOWN_CELLS = 200_000
# An item level with more cells, or more items, is tried only if the table has no wider one.
_MOST_TRIED_CELLS, _MOST_TRIED_ITEMS = 2_000_000, 300


@dataclass(frozen=True)
class Customers:
    """`data` and `columns` are what the functions are given, and `noun` is what the page calls the rows.

    `identify` writes the columns that say who each row is. `table` is the user's own, if its rows are these.
    """

    data: Area | Call | Cells
    count: int
    noun: str
    are_purchases: bool
    identify: Callable[[], object]
    columns: str | None = None
    table: Table | None = None


def suggest_source(context: Context) -> dict[str, Any]:
    """The options that say where the data is, and how it is laid out."""
    block = selected_block(context)
    if is_basket_a_row(context.book.grid(block)):
        return {"data": block, "layout": "baskets"}
    area, table = table_in(context.book, block)
    lines = OrderLines.of(area, table)
    found = lines.found
    is_list = found.is_likely and (found.item or (found.date and lines.money))
    layout = (
        "customers in columns" if has_customers_in_columns(table) else "transactions" if is_list else "table"
    )
    return {
        "data": area,
        "layout": layout,
        "columns": ColumnOffer(table, describing_columns(table) if layout == "table" else []),
        "ids": lines.offer(found.customer),
        "items": lines.offer(None),
    }


def columns_argument(table: Table, chosen: Sequence[Column]) -> str | None:
    """`chosen` for a function, with number codes as labels. It lists those left out where that is shorter."""
    codes = number_codes(table)
    coded = [f"labels({spell_header(column.name)})" for column in chosen if column in codes]
    plain = [spell_header(column.name) for column in chosen if column not in codes]
    left_out = [spell_header(column.name) for column in table.features if column not in chosen]
    if len(", ".join(plain)) > 200 and len(left_out) < len(plain) and set(chosen) <= set(table.features):
        plain = [" - ".join([".", *left_out])]
    return ", ".join(plain + coded)


def from_table(
    result: ResultSheets, data: Area, columns: str | None, roles: str | None
) -> tuple[Customers, list[Column]]:
    area, table = table_in(result.book, data)
    table = with_chosen_roles(table, roles)
    chosen = chosen_columns(table, columns) or describing_columns(table)
    if not chosen:
        raise InputError(f"{area} has no column of numbers or categories to compare the rows on.")
    naming = list(filter(None, [table.names])) or table.having(Role.NAME, Role.ID)[:1]
    customers = Customers(
        area,
        len(table),
        "rows",
        len(chosen) > 2 and all(map(is_ticked, chosen)),
        lambda: result.details.rows_of("Every row", table, naming, numbered=table.names is None),
        columns_argument(table, chosen),
        table,
    )
    return customers, chosen


def purchase_levels(lines: OrderLines) -> list[Column]:
    """The item levels that are worth trying, finest first."""
    most = min(_MOST_TRIED_ITEMS, _MOST_TRIED_CELLS // level_count(lines.who))
    levels = lines.item_levels
    return [level for level in levels if level_count(level) <= most] or levels[-1:]


def purchases_call(lines: OrderLines, level: Column) -> Call:
    """It counts the lines where customers often buy an item again, and otherwise marks each item with 1."""
    pairs = lines.who.labels(blanks=True).codes * (level_count(level) + 1) + level.labels(blanks=True).codes
    return lines.matrix(level, 1 if len(np.unique(pairs)) < 0.9 * len(pairs) else None)


def from_purchases(result: ResultSheets, call: Call, noun: str) -> Customers:
    rows = result.evaluate(call)
    data: Call | Cells = call
    if len(rows) * len(rows[0]) <= _MOST_SHOWN_CELLS:
        sheet = result.another_sheet("purchases")
        data = sheet.live("What each has bought", call, shows={0: styles.TEXT_FORMAT}, grows="across").whole

    def identify() -> object:
        if isinstance(data, Cells):
            return _copy_names(result, data)
        # Anything beside it would be a second copy of a large matrix, so the names are taken once.
        result.watch.call(call)
        return result.details.values("Every row", [row[:1] for row in rows])

    return Customers(data, len(rows) - 1, noun, True, identify)


def from_baskets(result: ResultSheets, data: Area) -> Customers:
    area = with_room(result.book, data)
    report_baskets(result, area, "rows")
    return from_purchases(result, Call("BASKET_MATRIX", area), "baskets")


def report_baskets(result: ResultSheets, area: Area, layout: Any) -> None:
    grid = result.book.grid(area)
    table = basket_table(grid, layout)
    result.read(table, table.columns)


def from_customer_columns(result: ResultSheets, data: Area) -> Customers:
    """Each row of the table is an item, described by its first columns, and each later column a customer."""
    area, table = table_in(result.book, data)
    customers = customer_columns(table)
    if len(customers) < 2 or not table.has_header:
        raise InputError(f"{area} needs a header row of customers, with a column of numbers under each.")
    # Read where it stands, so that a bad cell is named by its own address.
    replace(table, matched=customers).matrix()
    first, width = customers[0].index, customers[-1].index - customers[0].index + 1
    describing = [column for column in table.columns if column.index < first]
    texts = [column for column in describing[1:] if column.kind == "text"]
    # An offer's number says little, so the most telling description goes beside it.
    naming = describing[:1] + sorted(texts, key=lambda column: -len("".join(set(column.texts()))))[:1]

    def turned(header: str | Expression, row: int, blank: str) -> Computed:
        cells = f"TRANSPOSE({spell(area.part(row, first, 1, width))})"
        return Computed(header, f"IF(LEN({cells})=0,{blank},{cells})", array=True)

    columns = [turned("Customer ID", 0, '""')]
    for row in table.rows.tolist():
        cells = table.grid.rows[row]
        if not all(map(is_blank, cells[first : first + width])) or any(cells[c.index] for c in naming):
            label = '&" "&'.join(spell(area.cell(row, column.index)) for column in naming)
            columns.append(turned(Expression(f'{label}&""') if naming else f"Item {row}", row, "0"))
    matrix = result.another_sheet("purchases").formulas("What each has bought", width, columns).whole
    result.read(table, [*naming, *customers])
    result.note("Each column was read as a customer, and each row as an item.")
    return Customers(matrix, len(customers), "customers", True, lambda: _copy_names(result, matrix))


def _copy_names(result: ResultSheets, matrix: Cells) -> object:
    names = matrix.part(1, 0, None, 1)
    copy = Computed(cell_text(matrix.value), str(names), styles.TEXT_FORMAT, array=True)
    return result.details.formulas("Every row", names.area.height, [copy])
