"""What counts as a basket and as an item, in order lines or in a range of baskets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.baskets import Layout, basket_table, is_basket_a_row, read_baskets
from datasmart_xl.tables.layouts.customer_columns import has_customers_in_columns
from datasmart_xl.tables.roles import Role
from datasmart_xl.tools.buttons.segmenting.customers import from_customer_columns
from datasmart_xl.tools.buttons.transactions import OrderLines
from datasmart_xl.tools.core.selection import table_in, with_room
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.snapshot import Snapshot

_FULLEST = 0.7
_FEW_BASKETS = 30


@dataclass(frozen=True)
class BasketSource:
    """One way to read the data as baskets.

    `rules` makes BEST_RULES from its settings, and `offers` makes NEXT_OFFERS or OFFER_HITS. `report` says on
    the page how the data was read. `noun` is what one basket is, and `buyer` whom the offers are for.
    """

    rules: Callable[..., Call]
    offers: Callable[[str, Any], Call]
    report: Callable[[ResultSheets], None]
    noun: str = "basket"
    buyer: str = "basket"
    level: str = ""
    money: Column | None = None
    money_name: str = ""


def order_lines_in(book: Snapshot, data: Area) -> OrderLines | None:
    """`None` unless the range is a list of sales with a header."""
    grid = book.grid(data)
    if is_basket_a_row(grid) or not basket_table(grid, "auto").has_header:
        return None
    lines = OrderLines.of(*table_in(book, data))
    return lines if lines.found.is_likely and lines.found.item else None


def ways_to_read(lines: OrderLines, basket: Column | None) -> list[BasketSource]:
    """Orders before customers, and items before their groups. `basket` is the column that the user chose."""
    found = lines.found
    owners: list[tuple[Column, Column | None]] = [(basket or found.order or lines.who, None)]
    if basket is None and found.customer:
        visits = [] if found.order else [(found.customer, found.date)] * bool(found.date)
        owners = [*visits, *owners, *[(found.customer, None)] * bool(found.order)]
    return [_from_lines(lines, owner, day, level) for owner, day in owners for level in lines.item_levels]


def _from_lines(lines: OrderLines, owner: Column, day: Column | None, level: Column) -> BasketSource:
    found = lines.found
    items, amounts = lines.range_of(level), lines.range_of(lines.money)
    buyer = found.customer or owner
    names = lines.names if found.customer else None
    dates, units = lines.range_of(found.date), lines.range_of(lines.units)

    def rules(*settings: Any, room: int, evidence: str) -> Call:
        return Call(
            "BEST_RULES",
            lines.range_of(owner),
            items,
            amounts,
            *settings,
            None,
            room,
            evidence,
            lines.range_of(day),
            units,
        )

    def offers(function: str, top: Any) -> Call:
        shown = [lines.range_of(names)] * (function == "NEXT_OFFERS")
        return Call(function, lines.range_of(buyer), items, top, amounts, dates, *shown, None, units)

    def report(result: ResultSheets) -> None:
        lines.report(result, [owner, level, lines.money, lines.units, buyer, names, found.date], owner)
        basket = f"each {owner.name}" + (f" on one {day.name}" if day else "")
        result.note(f"A basket is all the lines of {basket}, and its items are taken from {level.name}.")
        if lines.money and lines.units:
            result.note(f"Spend is {lines.money.name} times {lines.units.name}.")
        if returns := lines.returns():
            result.note(f"{returns:,} lines below 0 were read as returns, which are not purchases.")

    noun = "visit" if day else "customer" if owner is found.customer else "order"
    offered_to = "customer" if found.customer else noun
    return BasketSource(rules, offers, report, noun, offered_to, level.name, lines.money, lines.money_name)


def from_range(result: ResultSheets, data: Area, layout: Layout) -> BasketSource:
    book = result.book
    if layout == "auto" and has_customers_in_columns(basket_table(book.grid(data), layout)):
        matrix = from_customer_columns(result, data).data
        return replace(_as_given(matrix, "matrix", lambda _: None), noun="customer", buyer="customer")
    area = with_room(book, data)
    grid = book.grid(area)
    if layout == "auto" and (reason := _why_not_baskets(grid)):
        raise InputError(
            f"{data} does not hold baskets: {reason} Baskets needs a line for each item of an order, "
            "the items of "
            "a basket across each row, or a 0/1 column for each item. To look for rules all the "
            "same, choose a "
            "Layout, or the Basket and Item columns."
        )

    def report(result: ResultSheets) -> None:
        table, bought = basket_table(grid, layout), read_baskets(grid, layout)
        result.read(table, table.columns)
        result.note(f"They were read as {bought.count:,} baskets of {len(bought.names):,} different items.")

    return _as_given(area, None if layout == "auto" else layout, report)


def _as_given(
    area: Area | Call | Cells, shape: Layout | None, report: Callable[[ResultSheets], None]
) -> BasketSource:
    return BasketSource(
        lambda *settings, room, evidence: Call(
            "BEST_RULES", area, None, None, *settings, shape, room, evidence
        ),
        lambda function, top: Call(
            function, area, None, top, *[None] * (2 + (function == "NEXT_OFFERS")), shape
        ),
        report,
    )


def _why_not_baskets(grid: Grid) -> str | None:
    table = basket_table(grid, "auto")
    measured = [c for c in table.columns if c.kind == "date" or (c.kind == "number" and not c.is_whole)]
    if measured and len(table.columns) > 3 and sum(column.kind == "text" for column in table.columns) > 1:
        return "it mixes text with dates or amounts, and no columns name an order and what it held."
    try:
        bought = read_baskets(grid)
    except InputError:
        measured = table.having(Role.DATE, Role.AMOUNT, Role.LEVEL)
        if not (table.has_header and measured):
            raise
        return f"{measured[0].name} is not an item, and no columns name an order and what it held."
    if bought.count < _FEW_BASKETS:
        return None
    if np.bincount(bought.owners, minlength=1).max() < 2:
        return "no row, and no ID, has more than one item."
    if 2 * bought.missable.sum() < len(bought.names) and not all(
        name.lower().endswith(("= yes", "= no")) for name in bought.names
    ):
        return "its columns are categories, such as the answers to questions."
    if len(bought.items) > _FULLEST * bought.count * len(bought.names):
        return "nearly every row has a number in every column."
    if len(bought.names) > 0.4 * len(bought.items):
        return "hardly any item comes twice."
    return None
