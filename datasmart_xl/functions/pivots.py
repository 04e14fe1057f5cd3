"""Turning a list of transactions into one row a customer."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from datasmart_xl.cells import results
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import shown_label
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import header_for_names
from datasmart_xl.tables.layouts.baskets import basket_table, read_baskets
from datasmart_xl.tables.layouts.shared_labels import pooled_labels
from datasmart_xl.tables.reading import as_column, read_table, read_together

Ids = Annotated[Grid, "Who each transaction belongs to: a name or an ID."]

Keys = tuple[np.ndarray, Sequence[Cell]]

_WHO = [["Customer"], ["Ana"], ["Bo"], ["Ana"]]


def _lined_up(*grids: Grid) -> list[Column]:
    return [table.only_column() for table in read_together(*map(as_column, grids))]


def _keys(column: Column) -> Keys:
    """Each row's position among the distinct values, and those values in order."""
    labels = column.labels(blanks=True)
    if labels.codes.min() < 0:
        raise InputError(
            f"{column.where(int(labels.codes.argmin()))} is empty. Fill it in, or delete that row."
        )
    return labels.codes, [shown_label(column, level) for level in labels.levels]


def _pivot(corner: str, down: Keys, across: Keys, values: np.ndarray | None = None) -> Rows:
    (rows, names), (columns, products) = down, across
    results.check_size(len(names) + 1, len(products) + 1, "Group the items into fewer kinds.")
    sums = np.bincount(rows * len(products) + columns, values, len(names) * len(products))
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
    rows, names = _keys(who)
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
) -> Rows:
    """A pivot of transactions: one row an ID and one column an item, with 1 if it was bought and 0 if not.

    With `amounts`, each cell is their sum instead. IDs and items are sorted. The result can go straight
    into the cluster, network, outlier and basket functions.

    Baskets that list their items across a row may be given as `items`, beside their IDs. Given alone, as
    the first argument, they are numbered from 1.
    """
    if items is None or _is_wide(as_column(items)):
        if amounts is not None:
            raise InputError("amounts needs one column of ids and one of items beside it.")
        return _numbered_baskets(ids) if items is None else _named_baskets(ids, items)
    if amounts is None:
        (who, what), values = _lined_up(ids, items), None
    elif amounts.height == amounts.width == 1:
        who, what = _lined_up(ids, items)
        values = np.repeat(read_table(amounts).only_column().numbers(), len(who))
    else:
        who, what, how_much = _lined_up(ids, items, amounts)
        values = how_much.numbers()
    (rows, names), (columns, products) = _keys(who), _keys(what)
    return _pivot(header_for_names(who), (rows, names), (columns, products), values)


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
    amounts: Annotated[Grid, "The amount of each transaction."],
    as_of: Annotated[Grid | None, Arg("The day to count back from.", default="the last date")] = None,
) -> Rows:
    """For each customer: days since the last transaction, the number of transactions, and their total.

    Transactions after `as_of` are left out, and so is a customer who has no others.
    """
    who, when, how_much = _lined_up(ids, dates, amounts)
    (codes, names), days, money = _keys(who), np.floor(when.dates()), how_much.numbers()
    today = days.max()
    if as_of is not None:
        if as_of.height * as_of.width > 1:
            raise InputError(f"as_of takes one date, but it was given a range ({as_of.label}).")
        today = np.floor(read_table(as_of).only_column().dates()[0])
    if not (counted := days <= today).any():
        first, asked = (date_text(day, dates.date1904) for day in (days.min(), today))
        raise InputError(f"as_of is {asked}, but the first transaction is on {first}.")
    seen, codes = np.unique(codes[counted], return_inverse=True)
    last = np.zeros(len(seen))
    np.maximum.at(last, codes, days[counted])
    return results.table(
        [header_for_names(who), "Recency", "Frequency", "Money"],
        [names[code] for code in seen.tolist()],
        (today - last).astype(int),
        np.bincount(codes),
        np.bincount(codes, money[counted]),
    )
