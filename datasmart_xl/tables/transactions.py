"""Which columns of a list of sales say who bought what, in which order, when and for how much."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.keys import determines, level_count, name_of
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import Topic, ends_with, is_key_of, suggests

_FEW_LABELS = 12


@dataclass(frozen=True)
class Transactions:
    """`item_levels` holds the item and then its ever wider groups, such as sub-category and category.

    `amount` is the money on each line, and `price` that for one unit. Where `is_likely` is false, the table
    does not look like a list of sales, and the columns are only the best that it offers.
    """

    customer: Column | None
    order: Column | None
    item: Column | None
    item_levels: list[Column]
    date: Column | None
    amount: Column | None
    quantity: Column | None
    price: Column | None
    is_likely: bool


def transactions_of(table: Table) -> Transactions:
    date = next(iter(table.having(Role.DATE)), None)
    labels = [column for column in table.columns if _holds_repeated_labels(table, column)]
    customer, order, item = (_headed(labels, topic) for topic in ("customer", "order", "item"))
    customer = customer or next(filter(_holds_emails, labels), None)
    is_named = (customer or order) is not None and (item or date) is not None

    spare = [column for column in labels if column not in (customer, order, item)]
    spare = [
        column for column in spare if not any(_is_alias(column, c) for c in (customer, order, item) if c)
    ]
    many = sorted((c for c in spare if level_count(c) > _FEW_LABELS), key=level_count, reverse=True)
    numbered = [c for c in table.having(Role.AMOUNT, Role.LEVEL) if _could_be_key(c)]
    if date and not order:
        serials = [column for column in numbered if level_count(column) > level_count(date)]
        order = next((column for column in many + serials if _is_order(column, date, customer)), None)
    many = [column for column in many if column is not order]
    if order:
        # An order has one customer and several items.
        customer = customer or _likeliest(table, [c for c in many if determines(order, c)], date)
        customer = customer or _likeliest(table, [c for c in numbered if determines(order, c)], date)
        item = item or _likeliest(table, [c for c in many if not determines(order, c)], date)
    by_shape = order is not None and item is not None
    if not (customer or order):
        customer = next(iter([column for column in spare if column.kind == "text"] or spare), None)
    item = item or next((c for c in spare if _could_be_item(table, c, order, customer)), None)

    numbers = [column for column in table.measurements if column not in (customer, order, item)]
    amount, quantity, price = _money_columns(table, numbers)
    who = customer or order
    is_short = who is not None and who.kind == "text" and len(table.columns) <= 4 and len(numbers) < 2
    by_shape |= is_short and table.names is None and (item or date) is not None
    # A handful of labels is a category, such as a region, and not a list of customers.
    has_many = who is not None and level_count(who) > min(_FEW_LABELS, len(table) // 6)
    levels = [item, *_groups_of(item, [c for c in spare if c not in (customer, order)])] if item else []
    is_likely = has_many and (is_named or by_shape)
    return Transactions(customer, order, item, levels, date, amount, quantity, price, is_likely)


def _holds_repeated_labels(table: Table, column: Column) -> bool:
    role = table.role(column)
    is_label = role in (Role.CATEGORY, Role.ID, Role.NAME, Role.SCALE, Role.TEXT)
    is_label |= column.is_whole and len(table.columns) == 2
    return is_label and 1 < level_count(column) < 0.9 * len(column)


def _could_be_key(column: Column) -> bool:
    """Whether numbers under a header that we do not know repeat and lie close together, as IDs do."""
    if not column.is_whole or suggests(column.header, "amount", "level", "size"):
        return False
    levels = column.distinct_numbers
    is_dense = levels[-1] - levels[0] < 5 * len(levels)
    return _FEW_LABELS < len(levels) < 0.9 * len(column) and levels[0] >= 0 and is_dense


def _headed(columns: Sequence[Column], topic: Topic) -> Column | None:
    """A key such as Customer ID is preferred to a name. Order Priority and Customer Type are neither."""
    keys = (c for c in columns if is_key_of(c.header, topic) or ends_with(c.header, topic))
    names = (c for c in columns if suggests(c.header, topic) and suggests(c.header, "name"))
    return next(keys, None) or next(names, None)


def _holds_emails(column: Column) -> bool:
    return all("@" in name[1:] for name in column.labels(blanks=True).names[:20])


def _is_alias(one: Column, other: Column) -> bool:
    return 0.8 < level_count(one) / level_count(other) < 1.25 and determines(one, other)


def _is_order(column: Column, date: Column, customer: Column | None) -> bool:
    """Whether each of its labels has few lines, all of one day and one customer."""
    is_small = len(column) < 50 * level_count(column) and level_count(column) >= level_count(date) > 1
    return is_small and determines(column, date) and (customer is None or determines(column, customer))


def _likeliest(table: Table, columns: Sequence[Column], date: Column | None) -> Column | None:
    """The first that is neither a date in disguise nor the name of another."""
    names = [name_of(table, column) for column in columns]
    return next((c for c in columns if c not in names and not (date and determines(c, date))), None)


def _could_be_item(table: Table, column: Column, order: Column | None, customer: Column | None) -> bool:
    if column in (order, customer) or not (column.kind == "text" or len(table.columns) == 2):
        return False
    owner = order or customer
    if len(table.columns) <= 4 or owner is None:
        return True
    # A few labels that vary among a customer's rows may as well be a status or a way to pay.
    is_varied = level_count(column) > _FEW_LABELS or suggests(column.header, "item_group")
    return (is_varied or order is not None) and not determines(owner, column)


def _groups_of(item: Column, columns: Sequence[Column]) -> list[Column]:
    wider = [column for column in columns if level_count(column) < 0.8 * level_count(item)]
    return sorted((column for column in wider if determines(item, column)), key=level_count, reverse=True)


def _money_columns(table: Table, numbers: Sequence[Column]) -> tuple[Column | None, ...]:
    """The amount, the quantity and the price."""
    numbers = [
        column for column in numbers if table.role(column) is not Role.FLAG and column.kind == "number"
    ]
    amounts = [column for column in numbers if table.adds_up(column)] + table.having(Role.TOTAL)
    price = next((c for c in numbers if c not in amounts and suggests(c.header, "price")), None)
    quantity = next((column for column in amounts if suggests(column.header, "quantity")), None)
    if quantity is None and len(numbers) > 1:
        quantity = next((c for c in amounts if c.is_whole and np.median(c.filled_numbers) < 10), None)
    others = [column for column in amounts if column is not quantity]
    if quantity:
        for amount in others:
            for unit in numbers:
                if unit not in (amount, quantity) and _is_product(amount, quantity, unit):
                    return amount, quantity, unit
    named = next((column for column in others if suggests(column.header, "money", "total")), None)
    # Money has cents, and a postcode under a header that we do not know has none.
    largest = max(others, key=lambda c: (not c.is_whole, np.abs(c.filled_numbers).sum()), default=None)
    return named or largest, quantity, price


def _is_product(amount: Column, quantity: Column, price: Column) -> bool:
    def top(column: Column) -> Floats:
        return column.readable_numbers[:200]

    return bool(np.mean(np.abs(top(quantity) * top(price) - top(amount)) < 0.011) > 0.9)
