"""How the cluster functions read a table, which may mix numbers, scales, categories and blanks."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.clusters.mixed import Encoding, filled_with_means
from datasmart_xl.analytics.distances import Metric
from datasmart_xl.cells.values import Grid
from datasmart_xl.functions.core.features import narrowed, without_empty_rows
from datasmart_xl.tables.layouts.answers import Answers, read_answers
from datasmart_xl.tables.table import Table

MixedData = Annotated[Grid, "The table, one row an observation. It may hold numbers, labels and blanks."]


def answers_in(table: Table, columns: str | None) -> Answers:
    """A row that has none of the columns, such as a heading between groups, is left out."""
    return read_answers(with_something(narrowed(table, columns)))


def with_something(table: Table) -> Table:
    """Without the rows that are blank throughout, unless a blank means that nothing was bought."""
    return table if table.block is not None or table.blanks_are_zero else without_empty_rows(table)


def is_scaled(answers: Answers, standardize: bool, metric: Metric = "euclidean") -> bool:
    """A table with labels is always scaled.

    Scale means nothing to hamming distance, and would hide the zeros that jaccard counts.
    """
    return answers.has_labels or (standardize and metric not in ("hamming", "jaccard"))


def points_of(answers: Answers, standardize: bool, metric: Metric = "euclidean") -> np.ndarray:
    """The rows as the cluster functions compare them, with each blank at its column's mean."""
    encoding = Encoding.of(answers.values, answers.categorical, is_scaled(answers, standardize, metric))
    return filled_with_means(encoding.apply(answers.values))
