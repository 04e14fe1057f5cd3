"""How columns of labels relate: a code and its name, and the columns that rows can be grouped by."""

import numpy as np

from datasmart_xl.tables.codes import has_id_header
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import ends_with, plain_words, suggests

# Real exports have a few codes that were used twice, and names that were retyped.
_NEARLY_ALL = 0.95


def level_count(column: Column) -> int:
    return len(column.labels(blanks=True).levels)


def determines(key: Column, other: Column) -> bool:
    """Whether nearly every label of `key` always comes with the same label of `other`."""
    keys, others = key.labels(blanks=True).codes, other.labels(blanks=True).codes
    both = (keys >= 0) & (others >= 0)
    width = level_count(other)
    partners = np.bincount(np.unique(keys[both] * width + others[both]) // max(width, 1))
    return bool(both.any()) and bool(np.mean(partners[partners > 0] == 1) >= _NEARLY_ALL)


def name_of(table: Table, code: Column) -> Column | None:
    """The column that spells out what `code` stands for, as Product Name does for Product ID."""
    if table.role(code) in (Role.NAME, Role.TEXT) or ends_with(code.header, "address_code"):
        return None
    count = level_count(code)
    names = [
        column
        for column in table.having(Role.NAME, Role.CATEGORY, Role.TEXT)
        if column is not code
        and column.kind == "text"
        and 0.8 * count <= level_count(column) <= 1.25 * count
        and _wordiness(column) > _wordiness(code)
        and determines(code, column)
    ]
    own_words = set(plain_words(code.header).split())

    def likelihood(column: Column) -> tuple[int, int]:
        shared = len(own_words.intersection(plain_words(column.header).split()))
        return shared + suggests(column.header, "name"), -abs(column.index - code.index)

    return max(names, key=likelihood, default=None)


def _wordiness(column: Column) -> float:
    """How many more letters than digits a label has, on average."""
    labels = column.labels(blanks=True).names[:100]
    return sum(c.isalpha() - 2 * c.isdigit() for label in labels for c in label) / len(labels)


def groupings(table: Table, most: int = 50) -> list[Column]:
    """The columns that make 2 to `most` groups of rows, likeliest first. A code gives way to its name."""
    columns = [
        column
        for column in table.having(Role.CATEGORY, Role.SCALE, Role.NAME, Role.ID)
        if 2 <= level_count(column) <= min(most, len(table) // 2)
    ]
    named = [column for column in columns if name_of(table, column) not in columns]
    return sorted(named, key=lambda column: not suggests(column.header, "category", "item_group", "entity"))


def header_for_names(column: Column) -> str:
    """A header under which the next function takes these values as names, even if they are numbers."""
    if column.header and (column.kind != "number" or has_id_header(column)):
        return column.header
    return f"{column.header} ID".strip()
