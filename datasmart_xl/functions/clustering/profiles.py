"""Judging and describing clusters, wherever their labels came from."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.clusters import profiles
from datasmart_xl.analytics.clusters.silhouette import silhouettes
from datasmart_xl.analytics.distances import Metric
from datasmart_xl.cells import results
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.clustering.answers import MixedData, answers_in, points_of, with_something
from datasmart_xl.functions.clustering.kmeans import MAX_CLUSTERS, PEOPLE
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import (
    Columns,
    DistanceMetric,
    Standardize,
    narrowed,
    versus,
)
from datasmart_xl.tables.columns import Labels
from datasmart_xl.tables.layouts.answers import read_answers
from datasmart_xl.tables.layouts.graphs import read_node_labels
from datasmart_xl.tables.reading import as_column, read_table, read_together
from datasmart_xl.tables.table import Table

ClusterLabels = Annotated[Grid, "The cluster of each row, alone or beside the row's name."]
IncludeSelf = Annotated[
    bool, "TRUE counts a row's distance to itself in its cluster's average, as Data Smart does."
]
Room = Annotated[
    int,
    Arg("Pads the result to this many clusters, so that it keeps its size when k changes.", 0, MAX_CLUSTERS),
]

_LABELS = [["Cluster"], [1], [1], [1], [2], [2]]
# To be worth a mention, a gap must be this many standard deviations and, in a 0/1 column, this large.
_NOTABLE, _NOTABLE_SHARE = 0.25, 0.05


def _labelled(data: Grid, labels: Grid, columns: str | None) -> tuple[Table, Labels]:
    labels = as_column(labels)
    if labels.width > 1:
        # Names beside labels, as COMMUNITIES gives them, may come in another order than the rows.
        table, listed = with_something(narrowed(read_table(data), columns)), read_table(labels)
        named = listed.names
        if table.names and named and (named.labels(blanks=True).positions_of(table.names.values) >= 0).any():
            return table, read_node_labels(labels, table.names.values)
        if not table.names and len(listed.columns) == 2 and len(listed) == len(table):
            return table, listed.columns[-1].labels()
    every, beside = read_together(data, labels)
    table, clusters = with_something(narrowed(every, columns)), beside.only_column()
    if len(table) < len(every):
        clusters = clusters.take(np.searchsorted(every.rows, table.rows))
    return table, clusters.labels()


@cached
def _silhouettes(points: np.ndarray, codes: np.ndarray, metric: Metric, include_self: bool) -> np.ndarray:
    if not codes.any():
        raise InputError("Every row has the same label. A silhouette compares at least two clusters.")
    return silhouettes(points, codes, metric, include_self)


def _scores(
    data: Grid, labels: Grid, metric: Metric, include_self: bool, standardize: bool, columns: str | None
) -> tuple[Table, np.ndarray]:
    table, clusters = _labelled(data, labels, columns)
    points = points_of(read_answers(table), standardize, metric)
    return table, _silhouettes(points, clusters.codes, metric, include_self)


@cell_function("Cluster", one_value=True, example=Example((PEOPLE, _LABELS), [[0.9141]]))
def silhouette(
    data: MixedData,
    labels: ClusterLabels,
    metric: DistanceMetric = "euclidean",
    include_self: IncludeSelf = False,
    standardize: Standardize = False,
    columns: Columns = None,
) -> float:
    """How distinct the clusters are: 1 is well apart, 0 is overlapping, and below 0 is misplaced.

    It is the mean of SILHOUETTE_VALUES.
    """
    return float(_scores(data, labels, metric, include_self, standardize, columns)[1].mean())


@cell_function(
    "Cluster", per_row="data", example=Example((PEOPLE, _LABELS), [["Silhouette"], [0.9255], [0.9375]])
)
def silhouette_values(
    data: MixedData,
    labels: ClusterLabels,
    metric: DistanceMetric = "euclidean",
    include_self: IncludeSelf = False,
    standardize: Standardize = False,
    columns: Columns = None,
) -> Rows:
    """How well each row sits in its cluster, from -1 to 1.

    With a as its mean distance to the other rows of its cluster, and b as that to the nearest other
    cluster, it is (b − a) / max(a, b). A row alone in its cluster scores 0, or 1 with `include_self`.
    """
    table, scores = _scores(data, labels, metric, include_self, standardize, columns)
    return table.per_row(scores, "Silhouette")


def _described(table: Table) -> tuple[list[str], np.ndarray]:
    """The features by name, with a 0/1 column for each label of a text column, and NaN for a blank."""
    if table.block is not None and not table.chosen_roles:
        return [column.name for column in table.features], table.block[:, [c.index for c in table.features]]
    names, parts = [], []
    for column in table.features:
        if column.kind == "text" or column.index in table.chosen_roles:
            found = column.labels(blanks=True)
            results.check_size(len(table), len(found.levels), f"Leave out {column.label}.")
            names += [f"{column.name} = {level}" for level in found.names]
            codes = found.codes[:, None]
            parts.append(np.where(codes < 0, np.nan, codes == np.arange(len(found.levels))))
        else:
            names.append(column.name)
            parts.append((column.dates() if column.kind == "date" else table.numbers(column, True))[:, None])
    return names, np.hstack(parts, dtype=float)


@cell_function(
    "Cluster",
    example=Example(
        (PEOPLE, _LABELS),
        [["Column", "Cluster 1", "Cluster 2"], ["Size", 3, 2], ["Age", 23, 63], ["Visits", 9, 1.5]],
    ),
)
def cluster_profile(
    data: MixedData,
    labels: ClusterLabels,
    statistic: Annotated[profiles.Statistic, "mean, sum, lift, median or zscore."] = "mean",
    columns: Columns = None,
    room: Room = 0,
) -> Rows:
    """Each column's mean, or another statistic, in each cluster, under the clusters' sizes.

    On a matrix of purchases, `sum` counts each item's buyers. `lift` is the cluster's mean over the mean
    of all rows, and is empty where that is 0. `zscore` is how many standard deviations the cluster's mean
    lies above the mean of all rows. A text column gets a row for each of its labels, counted as 1 or 0.
    Blanks are skipped.
    """
    table, clusters = _labelled(data, labels, columns)
    names, matrix = _described(table)
    results.check_size(len(names) + 2, len(clusters.levels) + 1, "Check that labels holds clusters.")
    headers = [
        level if isinstance(level, str) and not level.isdigit() else f"Cluster {name}"
        for level, name in zip(clusters.levels, clusters.names, strict=True)
    ]
    found = profiles.profile(matrix, clusters.codes, statistic)
    sizes = ["Size", *np.bincount(clusters.codes).tolist()]
    spare = [None] * (room - len(headers))
    return [row + spare for row in (["Column", *headers], sizes, *results.rows_of(names, *found.T))]


@cell_function(
    "Cluster",
    example=Example(
        (PEOPLE, _LABELS),
        [
            ["Cluster", "Size", "Share", "High in", "Low in"],
            [1, 3, 0.6, "Visits (9 vs 1.5)", "Age (23 vs 63)"],
        ],
    ),
)
def cluster_summary(
    data: MixedData,
    labels: ClusterLabels,
    top: Annotated[int, Arg("The most columns to name on each side.", minimum=1, maximum=50)] = 3,
    columns: Columns = None,
    room: Room = 0,
) -> Rows:
    """Each cluster's size, and in words the columns that set it apart.

    Each column is shown with its mean in the cluster and its mean in the other rows, as percentages if it
    holds only 0 and 1. The widest gaps, in standard deviations, come first. A gap of less than a quarter
    of one, or less than 5 percentage points, is left out.
    """
    table, clusters = _labelled(data, labels, columns)
    names, matrix = _described(table)
    results.check_size(len(names), len(clusters.levels), "Check that labels holds clusters.")
    sizes = np.bincount(clusters.codes)
    means, others, scores = profiles.contrasts(matrix, clusters.codes)
    is_share = ((matrix == 0) | (matrix == 1) | np.isnan(matrix)).all(axis=0)
    scores[is_share[:, None] & (np.abs(means - others) < _NOTABLE_SHARE)] = 0

    def phrase(at: int, cluster: int) -> str:
        show = "{:.0%} vs {:.0%}".format if is_share[at] else versus
        name = f"#{names[at]}" if names[at].isdigit() else names[at]
        return f"{name} ({show(means[at, cluster], others[at, cluster])})"

    def standing_out(cluster: int, side: int) -> str:
        ranked = np.argsort(-side * scores[:, cluster], kind="stable")[:top]
        return "; ".join(phrase(at, cluster) for at in ranked if side * scores[at, cluster] >= _NOTABLE)

    sides = ([standing_out(cluster, side) for cluster in range(len(sizes))] for side in (1, -1))
    header = ["Cluster", "Size", "Share", "High in", "Low in"]
    rows = results.table(header, clusters.levels, sizes, sizes / len(table), *sides)
    return rows + [[None] * len(header) for _ in range(room - len(sizes))]


@cell_function("Cluster", example=Example(([[0, 0], [3, 4], [6, 8]],), [[-5, 0], [0, 0], [5, 0]]))
def principal_components(
    data: MixedData,
    n: Annotated[int, Arg("How many components to return.", minimum=1)] = 2,
    standardize: Standardize = False,
    columns: Columns = None,
) -> Rows:
    """Each row's place along the directions in which rows differ most. Plot the first two to see clusters.

    Each component points the way of the column that weighs most in it. Any beyond those that the data has
    are 0.
    """
    answers = answers_in(read_table(data), columns)
    table = answers.table
    results.check_size(table.height, n, "Lower n.")
    scores = profiles.principal_components(points_of(answers, standardize), n)
    return table.per_row(scores, [f"Component {number + 1}" for number in range(n)])
