"""Several columns that draw on one set of labels, as the two ends of edges and the items of baskets do."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import cell_text, label_key
from datasmart_xl.cells.values import Grid
from datasmart_xl.tables.columns import Column, Labels


def labels_of(values: list[Any]) -> Labels:
    """Values that stand in no one column, read as labels."""
    return Column(Grid([]), 0, "", np.arange(len(values)), None, values).labels(blanks=True)


def pooled_labels(columns: Sequence[Column]) -> Labels:
    """One set of labels for all the columns. `codes` has a row for each column, with -1 for a blank."""
    values: list[Any] = []
    for column in columns:
        values += column.values
    pooled = labels_of(values)
    return Labels(pooled.codes.reshape(len(columns), -1), pooled.levels)


def stem(label: Any) -> str:
    """What "Item 1" and "Item 2" have in common."""
    return re.sub(r"[\d\s_#.-]+$", "", cell_text(label_key(label)))
