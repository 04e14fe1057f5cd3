"""Baskets as people lay them out: a matrix, pairs of id and item, or one basket a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import cell_text, is_blank, is_blank_row, kind_of, label_key, quoted
from datasmart_xl.cells.values import Cell, CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Labels
from datasmart_xl.tables.layouts.shared_labels import labels_of, pooled_labels, stem
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import is_header_word, says_total

Known = Literal["matrix", "pairs", "rows"]
Layout = Literal["auto", Known]
Codes = NDArray[np.intp]

# A column of numbers with no zeros, such as a size, is read as categories up to this many.
_FEW_LEVELS = 12
_TOP_ROWS = 5000
_SEPARATOR = re.compile(r"[,;]")


@dataclass(frozen=True)
class Purchases:
    """Item `items[i]` is in basket `owners[i]`, and no pair is repeated.

    `missable` marks the items that a basket either has or lacks, unlike `Working = Yes`.
    """

    count: int
    names: list[str]
    owners: Codes
    items: Codes
    missable: NDArray[np.bool_]


def read_baskets(grid: Grid, layout: Layout = "auto") -> Purchases:
    found = basket_table(grid, layout)
    chosen = _likely_layout(found) if layout == "auto" else layout
    return {"matrix": _from_matrix, "pairs": _from_pairs, "rows": _from_rows}[chosen](found)


def basket_table(grid: Grid, layout: Layout) -> Table:
    """The range as a table, taking care that a first basket is not read as a header or a title."""
    top = list(islice((row for row in grid.rows if not is_blank_row(row)), _TOP_ROWS))
    if len(top) > 1 and layout != "matrix":
        first = {label_key(cell) for cell in top[0] if not is_blank(cell)}
        below = {
            label_key(cell) for cell in set().union(*top[1:]) if not (is_blank(cell) or says_total(cell))
        }
        words = {key for key in first if kind_of(key) == "text"}
        if (words & below) or not (words or below <= {0.0, 1.0} or isinstance(top[0][0], str)):
            return read_table(grid, header=False)
        if len(below) == 1 < len(words):
            return read_table(grid, header=True)  # A matrix ticked with x.
    found = read_table(grid)
    headed = [column for column in found.columns if column.header]
    if not headed or any(column.kind != "text" for column in found.columns):
        return found
    stems = [stem(column.header) for column in headed]
    if len(set(stems)) < len(stems) or any(word.startswith("item") or is_header_word(word) for word in stems):
        return found
    is_basket = len(headed) < len(found.columns) or _lists_items(found)
    return read_table(grid, header=False) if is_basket else found


def is_basket_a_row(grid: Grid) -> bool:
    """Whether each row lists its items across, by name."""
    found = basket_table(grid, "auto")
    return len(found.columns) > 2 and found.columns[-1].kind == "text" and _lists_items(found)


def _lists_items(found: Table) -> bool:
    """Whether the columns draw on one set of labels that no row repeats, unlike answers to questions."""
    first, *others = found.columns
    if not others or not first.kind == others[0].kind == "text" or not _share_labels(first, others[0]):
        return False
    codes = np.sort(pooled_labels(found.columns).codes, axis=0)
    repeats = ((np.diff(codes, axis=0) == 0) & (codes[1:] >= 0)).any(axis=0)
    return bool(repeats.mean() < 0.05) and not _is_answer(first)


def _is_answer(column: Column) -> bool:
    return all(label_key(level) in (0, 1, "yes", "no", "y", "n") for level in _levels(column))


def _is_flag(column: Column) -> bool:
    return column.kind == "number" and all(label_key(level) in (0, 1) for level in _levels(column))


def _levels(column: Column) -> list[Cell]:
    return column.labels(blanks=True).levels


def _has_blanks(column: Column) -> bool:
    return bool(column.labels(blanks=True).codes.min() < 0)


def _share_labels(one: Column, other: Column) -> bool:
    return bool((one.labels(blanks=True).positions_of(_levels(other)) >= 0).any())


def _likely_layout(found: Table) -> Known:
    """The layout that the table seems to have. The surest signs are tried first."""
    first, *others = found.columns
    if _is_ticked(found):
        return "matrix"
    if not others or (found.has_header and _has_item_slots(found)):
        return "rows"
    repeats = len(_levels(first)) < len(found) and not _is_flag(first)
    first_holds_items = first.kind == others[0].kind == "text" and _share_labels(first, others[0])
    if found.has_header and _holds_amounts(found) and not (repeats and len(others) == 2 and first.header):
        return "matrix"
    if repeats and not first_holds_items and (len(others) == 1 or _has_item_and_amount(found)):
        return _pairs_or_doubt(found)

    if not all(column.header for column in others):
        return "rows"
    if len(others) == 1 and not first_holds_items and not any(map(_is_flag, found.columns)):
        return "rows"  # An id beside a list of items.
    if _lists_items(found) or (first_holds_items and _has_blanks(others[-1]) and len(_levels(first)) > 5):
        return "rows"
    if repeats and len(_levels(first)) > max(_FEW_LEVELS, len(found) / 50) and not _is_flag(others[0]):
        raise InputError(
            f"{found.grid.label} looks like a list of sales with more than two columns. Select only the "
            'basket and the item, or use BASKET_MATRIX. If each row is a basket, set layout to "matrix".'
        )
    return "matrix"


def _is_ticked(found: Table) -> bool:
    """Whether the cells hold only 0 and 1, or only one mark such as x."""
    marks = {label_key(level) for column in found.features for level in _levels(column)[:2]}
    return all(map(_is_flag, found.features)) or (found.has_header and len(marks) == 1 < len(found.features))


def _has_item_slots(found: Table) -> bool:
    """Whether the headers run Item 1, Item 2. Questions run Q1, Q2 too, but leave no ragged edge."""
    *_, before, last = found.columns
    if stem(before.header) != stem(last.header) or _holds_amounts(found) or _is_flag(last):
        return False
    return stem(last.header) in ("item", "product") or _has_blanks(last)


def _holds_amounts(found: Table) -> bool:
    """Whether every column is a quantity bought, which is 0 somewhere, and none is an item's code."""
    features = found.features
    if any(column.kind != "number" for column in features):
        return False
    zeros = [(column.numbers(blanks=True) == 0).any() for column in features if not _is_flag(column)]
    return not zeros or 2 * sum(zeros) > len(zeros)


def _has_item_and_amount(found: Table) -> bool:
    if len(found.columns) != 3:
        return False
    ids, items, amounts = found.columns
    is_amount = amounts.kind == "number" and not _has_blanks(amounts)
    return is_amount and not _is_flag(items) and (found.has_header or "text" in (ids.kind, items.kind))


def _pairs_or_doubt(found: Table) -> Known:
    ids, items, *_ = found.columns
    if ids.kind == "text" and (_is_flag(items) or (found.has_header and _is_answer(items))):
        return "matrix"
    if not found.has_header and ids.kind == items.kind and (_has_blanks(items) or len(_levels(ids)) == 1):
        return "rows"
    if (
        ids.kind == "text"
        and len(_levels(ids)) * len(_levels(items)) * 2 < len(found)
        and len(_levels(ids)) < 6
    ):
        raise InputError(
            f"{ids.label} has only {len(_levels(ids))} different values. If they name baskets, set layout to "
            '"pairs"; if each row is a basket, set it to "matrix" or "rows".'
        )
    return "pairs"


def _purchases(count: int, owners: Codes, items: Labels) -> Purchases:
    width = max(1, len(items.levels))
    pairs = np.sort((owners * width + items.codes)[items.codes >= 0])
    owners, codes = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], width)
    return Purchases(count, items.names, owners, codes, np.ones(len(items.levels), bool))


def _from_pairs(found: Table) -> Purchases:
    if len(found.columns) not in (2, 3):
        raise InputError(
            f"Pairs are a basket, an item and perhaps an amount, but {found.grid.label} has "
            f"{len(found.columns)} columns."
        )
    ids, items = found.columns[0].labels(), found.columns[1].labels(blanks=True)
    if len(found.columns) == 3:
        items = Labels(np.where(found.columns[2].numbers() > 0, items.codes, -1), items.levels)
    return _purchases(len(ids.levels), ids.codes, items)


def _from_rows(found: Table) -> Purchases:
    columns = found.columns
    if len(columns) > 1 and _names_baskets(found):
        columns = columns[1:]
    if len(columns) == 1 and columns[0].kind == "text":
        lists = list(map(_SEPARATOR.split, columns[0].texts()))
        owners = np.repeat(np.arange(len(found)), list(map(len, lists)))
        return _purchases(len(found), owners, labels_of([item for items in lists for item in items]))
    items = pooled_labels(columns)
    places, owners = np.nonzero(items.codes >= 0)
    return _purchases(len(found), owners, Labels(items.codes[places, owners], items.levels))


def _names_baskets(found: Table) -> bool:
    first, second, *_ = found.columns
    if len(_levels(first)) < len(found) or (first.header and stem(first.header) == stem(second.header)):
        return False
    if first.header or first.kind != second.kind:
        return True
    coded = len(set(map(stem, _levels(first)))) == 1 < len(found) and first.kind == "text"
    return coded and not any(_share_labels(first, column) for column in found.columns[1:])


def _from_matrix(found: Table) -> Purchases:
    numeric = [column for column in found.features if column.kind in ("number", "empty")]
    ones = all(label_key(level) == 1 for column in numeric for level in _levels(column))
    amounts = _holds_amounts(found)
    bought: dict[str, tuple[Codes, bool]] = {}
    for column in found.features:
        if column.kind == "date":
            raise InputError(f"{column.label} holds dates, which are not items. Leave it out.")
        if column.kind != "text" and (amounts or ones or _is_flag(column) or (column.numbers() == 0).any()):
            items = {column.name: (np.flatnonzero(column.numbers(blanks=ones) > 0), True)}
        else:
            items = _categories(column)
        if repeated := next((name for name in items if name in bought), None):
            raise InputError(f"{found.grid.label} has more than one column for {quoted(repeated)}.")
        bought |= items
    owners, missable = zip(*bought.values(), strict=True)
    codes = np.repeat(np.arange(len(owners)), list(map(len, owners)))
    return Purchases(len(found), list(bought), np.concatenate(owners), codes, np.array(missable))


def _categories(column: Column) -> dict[str, tuple[Codes, bool]]:
    labels = column.labels(blanks=True)
    if column.kind == "number" and len(labels.levels) > _FEW_LEVELS:
        raise InputError(f"{column.label} measures something. Leave it out, or group it into named bands.")
    if len(labels.levels) == 1 and _has_blanks(column):
        return {column.name: (np.flatnonzero(labels.codes == 0), True)}
    order = np.argsort(labels.codes, kind="stable")
    groups = np.split(order, np.searchsorted(labels.codes[order], np.arange(len(labels.levels))))[1:]
    return {f"{column.name} = {name}": (rows, False) for name, rows in zip(labels.names, groups, strict=True)}


def read_items(grid: Grid, names: Sequence[str]) -> NDArray[np.bool_]:
    """Which of `names` a range lists, a cell an item or several in a cell with commas between."""
    position = {label_key(name): index for index, name in enumerate(names)}
    listed = np.zeros(len(names), bool)
    for row, cells in enumerate(grid.rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, CellError):
                raise InputError(f"{grid.where(row, column)} holds the error {cell}. Fix that cell first.")
            whole = is_blank(cell) or label_key(cell) in position
            for item in [cell] if whole else _SEPARATOR.split(cell_text(cell)):
                if is_blank(item):
                    continue
                key = label_key(item)
                key = key if key in position else label_key(cell_text(item).strip().removesuffix("= 1"))
                if key in position:
                    listed[position[key]] = True
                elif not (row == 0 < grid.height - 1 and stem(item) in ("cart", "item", "items", "basket")):
                    raise InputError(
                        f"{quoted(item)}, in {grid.where(row, column)}, is in none of the baskets."
                    )
    return listed
