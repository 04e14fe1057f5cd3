"""Turning a list of transactions into one row a customer."""

from typing import Annotated, Any

import numpy as np

from datasmart_xl.cells import results
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.order_lines import Ids, Keys, Names, Quantities, keys_of, line_totals, owned_lines
from datasmart_xl.tables.keys import header_for_names
from datasmart_xl.tables.layouts.baskets import basket_table, read_baskets
from datasmart_xl.tables.layouts.shared_labels import pooled_labels
from datasmart_xl.tables.reading import as_column, read_table, read_together

# RFM's headers, each with the words for a segment that is low and high in it, and what it means.
RFM_WORDS = {
    "Recency": ("recent", "lapsed", "Days since the last order"),
    "Frequency": ("few orders", "frequent", "Orders"),
    "Money": ("low spend", "high spend", "Spend"),
}

_WHO = [["Customer"], ["Ana"], ["Bo"], ["Ana"]]


def _pivot(corner: str, down: Keys, across: Keys, values: np.ndarray | None = None) -> Rows:
    (rows, names), (columns, products) = down, across
    results.check_size(len(names) + 1, len(products) + 1, "Group the items into fewer kinds.")
    filled = columns >= 0
    cells = (rows * len(products) + columns)[filled]
    sums = np.bincount(cells, None if values is None else values[filled], len(names) * len(products))
    body = (np.minimum(sums, 1) if values is None else sums).reshape(len(names), -1).tolist()
    for name, row in zip(names, body, strict=True):
        row.insert(0, name)
    return [[corner, *map(cell_text, products)], *body]


def _is_wide(items: Grid) -> bool:
    return items.width > 1 and len(basket_table(items, "rows").features) > 1


def _numbered_baskets(baskets: Grid) -> Rows:
    bought = read_baskets(baskets, "rows")
    return _pivot("Basket", (bought.owners, range(1, bought.count + 1)), (bought.items, bought.names))


def _named_baskets(ids: Grid, items: Grid) -> Rows:
    named, listed = read_together(as_column(ids), items, header=basket_table(items, "rows").has_header)
    who, bought = named.only_column(), pooled_labels(listed.columns)
    who.labels()
    rows, names = keys_of(who)
    places, owners = np.nonzero(bought.codes >= 0)
    return _pivot(header_for_names(who), (rows[owners], names), (bought.codes[places, owners], bought.levels))


@cell_function(
    "Prepare",
    example=Example(
        (_WHO, [["Item"], ["Tea"], ["Tea"], ["Jam"]]),
        [["Customer", "Jam", "Tea"], ["Ana", 1, 1], ["Bo", 0, 1]],
    ),
)
def basket_matrix(
    ids: Ids,
    items: Annotated[
        Grid | None, Arg("What each transaction was for.", default="ids holds one basket a row")
    ] = None,
    amounts: Annotated[
        Grid | None, "Quantities or money to add up. The number 1 counts the transactions."
    ] = None,
    names: Names = None,
) -> Rows:
    """A pivot of transactions: one row an ID and one column an item, with 1 if it was bought and 0 if not.

    With `amounts`, each cell is their sum instead. IDs and items are sorted, and a line that lacks either is
    left out. The result can go straight into the cluster, network, outlier and basket functions.

    Baskets that list their items across a row may be given as `items`, beside their IDs. Given alone, as
    the first argument, they are numbered from 1.
    """
    if items is None or _is_wide(as_column(items)):
        if amounts is not None:
            raise InputError("amounts needs one column of ids and one of items beside it.")
        return _numbered_baskets(ids) if items is None else _named_baskets(ids, items)
    is_constant = amounts is not None and amounts.height == amounts.width == 1
    who, what, how_much, called = owned_lines(ids, items, None if is_constant else amounts, names)
    values = None if how_much is None else how_much.numbers()
    if amounts is not None and is_constant:
        values = np.repeat(read_table(amounts).only_column().numbers(), len(who))
    return _pivot(header_for_names(called or who), keys_of(who, called), keys_of(what), values)


@cell_function(
    "Prepare",
    example=Example(
        (_WHO, [["Date"], ["2025-03-01"], ["2025-03-04"], ["2025-03-11"]], [["Paid"], [20], [15], [30]]),
        [["Customer", "Recency", "Frequency", "Money"], ["Ana", 0, 2, 50], ["Bo", 7, 1, 15]],
    ),
)
def rfm(
    ids: Ids,
    dates: Annotated[Grid, "The date of each transaction."],
    amounts: Annotated[Grid | None, Arg("The amount of each transaction.", default="no Money column")] = None,
    as_of: Annotated[Grid | None, Arg("The day to count back from.", default="the last date")] = None,
    orders: Annotated[Grid | None, Arg("The order that each line is part of.", default="one a day")] = None,
    names: Names = None,
    quantities: Quantities = None,
) -> Rows:
    """For each customer: days since the last order, the number of orders, and the total spent.

    Orders are counted by their IDs, or else by the days on which a customer bought. A negative amount is a
    return: it lowers Money, and is no order. An empty amount adds nothing. Lines with no customer are left
    out. So are those after `as_of`, and a customer who has no others. A line with no date counts as part of
    the customer's first day, but with `as_of` every line needs a date.
    """
    who, when, how_much, order, called, how_many = owned_lines(ids, dates, amounts, orders, names, quantities)
    (codes, shown), days = keys_of(who, called), np.floor(when.dates(blanks=as_of is None))
    money = line_totals(how_much, how_many, len(who))
    if np.isnan(days).all():
        raise InputError(f"{dates.label} holds no dates.")
    today, first_days = np.nanmax(days), np.full(len(shown), np.nan)
    np.fmin.at(first_days, codes, days)
    days = np.where(np.isnan(days), np.nan_to_num(first_days)[codes], days)
    if as_of is not None:
        if as_of.height * as_of.width > 1:
            raise InputError(f"as_of takes one date, but it was given a range ({as_of.label}).")
        today = np.floor(read_table(as_of).only_column().dates()[0])
    if not (counted := days <= today).any():
        first, asked = (date_text(day, dates.date1904) for day in (days.min(), today))
        raise InputError(f"as_of is {asked}, but the first transaction is on {first}.")
    seen, codes = np.unique(codes[counted], return_inverse=True)
    # A line with no order ID counts by its day, which is made negative so that it is no order's code.
    visits = -1 - days.astype(np.int64)
    if order:
        visits = np.where(order.labels(blanks=True).codes >= 0, order.labels(blanks=True).codes, visits)
    days, money, visits = days[counted], money[counted], visits[counted] - visits.min()
    is_sale = money >= 0 if (money > 0).any() else np.ones(len(money), bool)
    span = visits.max() + 1
    frequency = np.bincount(np.unique((codes * span + visits)[is_sale]) // span, minlength=len(seen))
    dated = is_sale | (frequency[codes] == 0)
    last = np.zeros(len(seen))
    np.maximum.at(last, codes[dated], days[dated])
    columns: list[Any] = [
        [shown[code] for code in seen.tolist()],
        np.where(np.isnan(first_days[seen]), np.nan, today - last),
        frequency,
        *[np.bincount(codes, money)] * (amounts is not None),
    ]
    return results.table([header_for_names(called or who), *RFM_WORDS][: len(columns)], *columns)
