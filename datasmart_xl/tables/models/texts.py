"""Texts, their labels and the classes' priors."""

import re

import numpy as np

from datasmart_xl.cells.kinds import (
    cell_text,
    is_blank,
    is_blank_row,
    is_missing_mark,
    kind_of,
    label_key,
    quoted,
)
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, Labels
from datasmart_xl.tables.reading import as_column, read_new, read_table, read_together
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import NO_COMMENT, is_header_word, pattern_of, plain_words

# Beyond this many, labels that hardly ever repeat are taken for texts in the wrong place.
_FEW_CLASSES = 20
_TOP_ROWS = 5
_MOST_HEADER_WORDS = 3
_NO_COMMENT, _LONGEST_NON_ANSWER = re.compile(pattern_of(NO_COMMENT)), 20


def read_texts(grid: Grid, known: Table | None = None) -> Table:
    """Texts with no labels. A number among them, or a repeat, says nothing of a header."""
    if known is None or known.grid.width == 1:
        grid = as_column(grid)
    if grid.width > 1:
        return read_new(grid, known) if known else read_table(grid)
    own = label_key(known.only_column().header) if known else ""
    top = (cell for (cell,) in grid.rows[:_TOP_ROWS] if isinstance(cell, str) and cell.strip())
    if not any(is_header_word(cell) or label_key(cell) == own for cell in top):
        return read_table(grid, header=False)
    return read_new(grid, known) if known else read_table(grid)


def comments_in(column: Column) -> list[str]:
    """Each cell's text, or an empty one where it says nothing, as "n/a", "-" and "No comment" do."""
    texts = [text.strip() for text in column.texts()]
    silent = {text for text in set(texts) if len(text) < _LONGEST_NON_ANSWER and _says_nothing(text)}
    return ["" if text in silent else text for text in texts]


def _says_nothing(text: str) -> bool:
    words = plain_words(text)
    return not words or is_missing_mark(text) or is_missing_mark(words) or bool(_NO_COMMENT.fullmatch(words))


def read_labelled(known_labels: Grid, known_texts: Grid, blanks: bool = False) -> tuple[Labels, Table]:
    """The labels, and the table whose only column is the texts. With `blanks`, a label may be empty."""
    grids = as_column(known_labels), as_column(known_texts)
    labelled, texts = read_together(*grids)
    if labelled.header_row == texts.header_row == 0 and _is_rare_class(labelled, texts):
        labelled, texts = read_together(*grids, header=False)
    column = labelled.only_column()
    labels = column.labels(blanks=True)
    if labels.codes.min() < 0 and not blanks:
        raise InputError(
            f"{column.where(int(labels.codes.argmin()))} is empty. Label that text or leave it out."
        )
    if len(labels.levels) < 2:
        raise InputError(
            f"Every label in {known_labels.label} is {quoted(labels.levels[0])}. It takes two classes."
        )
    if len(labels.levels) > max(_FEW_CLASSES, 0.8 * len(column)) and not _is_wordier(texts, labels):
        raise InputError(
            f"{known_labels.label} has {len(labels.levels):,} different labels in {len(column):,} rows. "
            "The labels come first, and then the texts."
        )
    return labels, texts


def _is_wordier(texts: Table, labels: Labels) -> bool:
    """Whether the texts are longer than their labels, as when each label has one example or description."""
    return sum(map(len, texts.only_column().texts())) > sum(map(len, labels.names))


def _is_rare_class(labelled: Table, texts: Table) -> bool:
    """Whether what passed for a header is a sentence, with a label that no other text has."""
    label, text = labelled.only_column(), texts.only_column()
    is_sentence = len(text.header.split()) > _MOST_HEADER_WORDS and not text.header.endswith(("?", ":"))
    return is_sentence and label.kind == "text" and not is_header_word(label.header)


def read_priors(grid: Grid | None, labels: Labels) -> Floats | None:
    """A weight for each class, or `None` to leave it to the rules."""
    if grid is None:
        return None
    filled = [row for row in grid.rows if not is_blank_row(row)]
    if not filled:
        return None
    word = cell_text(filled[0][0]).strip().lower() if grid.height * grid.width == 1 else ""
    if word in ("equal", "data"):
        return np.ones(len(labels.levels)) if word == "equal" else np.bincount(labels.codes).astype(float)
    across = len(filled) == 2 and all(is_blank(cell) or kind_of(cell) == "number" for cell in filled[1])
    across = across and (grid.width > 2 or (kind_of(filled[0][-1]) == "text" and grid.width > 1))
    *named, amounts = read_table(grid.turned() if across else as_column(grid)).columns
    if len(named) > 1 or amounts.kind != "number" or len(amounts) != len(labels.levels):
        raise InputError(
            f'priors must be "equal", "data", or a number for each of the {len(labels.levels)} classes: '
            + ", ".join(labels.names)
        )
    weights = amounts.numbers()
    if weights.min() < 0 or not weights.any():
        raise InputError(f"{amounts.where(int(weights.argmin()))} must be a share above 0.")
    if not named:
        return weights
    places = named[0].labels().positions_of(labels.levels)
    if places.min() < 0:
        raise InputError(f"{grid.label} has no prior for {quoted(labels.levels[int(places.argmin())])}.")
    return weights[np.argsort(named[0].labels().codes)][places]
