"""Clusters: finding them, choosing how many, and saying what is in them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from datasmart_xl.analytics.clusters import METRIC_OF, Method, TooManyClusters
from datasmart_xl.analytics.clusters.mixed import (
    Encoding,
    assign_around_blanks,
    cluster_around_blanks,
    filled_with_means,
)
from datasmart_xl.analytics.clusters.silhouette import silhouettes
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.clustering.answers import MixedData, answers_in
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.core.features import Columns, Standardize
from datasmart_xl.tables.layouts.answers import Answers
from datasmart_xl.tables.reading import read_new, read_table

if TYPE_CHECKING:
    from datasmart_xl.analytics.clusters.kmeans import Clustering

MAX_CLUSTERS = 1_000
SCANNED_SILHOUETTE_ROWS = 10_000

ClusterCount = Annotated[int, Arg("How many clusters to make.", minimum=1, maximum=MAX_CLUSTERS)]
ClusterMethod = Annotated[Method, "kmeans, distance, medians, cosine or spherical."]

PEOPLE = [["Age", "Visits"], [21, 9], [23, 8], [25, 10], [61, 2], [65, 1]]


@dataclass(frozen=True)
class ClusterModel:
    clustering: "Clustering"
    encoding: Encoding


@cached
def _fit(
    values: np.ndarray, categorical: np.ndarray, k: int, method: Method, standardize: bool, seed: int
) -> ClusterModel:
    if standardize and method == "cosine":
        raise InputError(
            'Method "cosine" has centres of 0 and 1, which mean nothing on standardised columns or labels. '
            'Set standardize to FALSE, or use "spherical".'
        )
    encoding = Encoding.of(values, categorical, standardize)
    return ClusterModel(cluster_around_blanks(encoding.apply(values), k, method, seed), encoding)


def fitted(
    data: Grid, k: int, method: Method, standardize: bool, seed: int, columns: str | None
) -> tuple[Answers, ClusterModel]:
    """The table as it was read, and its clusters, for the arguments of KMEANS_LABELS."""
    answers = answers_in(read_table(data), columns)
    if k > (count := len(answers.table)):
        raise InputError(f"k is {k}, but {data.label} has only {count} row{'s' * (count > 1)}.")
    scaled = standardize or answers.has_labels
    return answers, _fit(answers.values, answers.categorical, k, method, scaled, seed)


@cell_function("Cluster", example=Example((PEOPLE, 2), [["Age", "Visits"], [23, 9], [63, 1.5]]))
def kmeans_centers(
    data: MixedData,
    k: ClusterCount,
    method: ClusterMethod = "kmeans",
    standardize: Standardize = False,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """The centres of k clusters of similar rows, in the data's own units, the largest cluster first.

    | Method | Makes least | A centre is |
    |---|---|---|
    | `kmeans` | the total squared distance | the mean of its rows |
    | `distance` | the total distance | their geometric median |
    | `medians` | the total Manhattan distance | the median of each column |
    | `cosine` | the total cosine distance | a set of columns, marked 1 |
    | `spherical` | the total cosine distance | their mean direction, at their mean length |

    The last two compare what rows have in common and ignore their size, which suits purchases. Under
    them, a row of zeros joins cluster 1. Any row that is as near to two centres joins the lower number.

    A table with labels is always standardised, so that each column weighs the same. A centre then has the
    commonest label of a category, and the nearest step of a scale. A blank has no say in a row's cluster.
    """
    answers, model = fitted(data, k, method, standardize, seed, columns)
    centres = model.encoding.undo(model.clustering.centres)
    # Rounding would show a mean of zeros as 1E-17.
    centres = np.where(np.abs(centres) < 1e-14 * np.abs(centres).max(axis=0), 0.0, centres)
    shown = (
        column
        if levels is None
        else [levels[at] for at in column.round().astype(int).clip(0, len(levels) - 1)]
        for column, levels in zip(centres.T, answers.levels, strict=True)
    )
    return [answers.names] * answers.table.has_header + rows_of(*shown)


@cell_function(
    "Cluster", per_row="data", example=Example((PEOPLE, 2), [["Cluster"], [1], [1], [1], [2], [2]])
)
def kmeans_labels(
    data: MixedData,
    k: ClusterCount,
    method: ClusterMethod = "kmeans",
    standardize: Standardize = False,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """The cluster of each row, from 1 for the largest. It agrees with KMEANS_CENTERS."""
    answers, model = fitted(data, k, method, standardize, seed, columns)
    return answers.table.per_row(model.clustering.labels + 1, "Cluster")


@cell_function("Cluster", per_row="new_data", example=Example(([[58, 3], [30, 7]], PEOPLE, 2), [[2], [1]]))
def kmeans_assign(
    new_data: Annotated[Grid, "The rows to place, with the same columns as data."],
    data: MixedData,
    k: ClusterCount,
    method: ClusterMethod = "kmeans",
    standardize: Standardize = False,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """The nearest cluster to each new row, among the clusters found in data."""
    answers, model = fitted(data, k, method, standardize, seed, columns)
    new = read_new(new_data, answers.table)
    points = model.encoding.apply(answers.of_new(new))
    return new.per_row(assign_around_blanks(model.clustering, points) + 1, "Cluster")


@cell_function(
    "Cluster",
    example=Example(
        (PEOPLE, 2),
        [["K", "Cost", "Share of total", "Silhouette"], [1, 2006, 1, None], [2, 18.5, 0.0092, 0.9141]],
    ),
)
def kmeans_scan(
    data: MixedData,
    max_k: Annotated[int, Arg("The most clusters to try.", minimum=1, maximum=100)] = 10,
    method: ClusterMethod = "kmeans",
    standardize: Standardize = False,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """The cost and the silhouette for each number of clusters, to help choose k.

    Cost is what the method makes least, on standardised columns if you ask for those. Share of total is
    the cost over that of one cluster. Look for the k after which the cost falls only slowly, or the
    highest silhouette. The list stops early if the data has too few different rows.

    The silhouette uses the method's own distance. Above 10,000 rows it is that of a sample of 10,000.
    """
    answers = answers_in(read_table(data), columns)
    scaled = standardize or answers.has_labels
    return [
        ["K", "Cost", "Share of total", "Silhouette"],
        *map(list, _scan(answers.values, answers.categorical, max_k, method, scaled, seed)),
    ]


@cached
def _scan(
    matrix: np.ndarray, categorical: np.ndarray, max_k: int, method: Method, standardize: bool, seed: int
) -> list[tuple[int, float, float, float | None]]:
    from datasmart_xl.analytics.clusters.kmeans import check_work

    check_work(matrix.shape, max_k * (max_k + 1) // 2, f"Trying 1 to {max_k} clusters")
    sample = np.sort(np.random.default_rng(seed).permutation(len(matrix))[:SCANNED_SILHOUETTE_ROWS])
    lines: list[tuple[int, float, float, float | None]] = []
    for k in range(1, max_k + 1):
        try:
            model = _fit(matrix, categorical, k, method, standardize, seed)
        except TooManyClusters:
            if k == 1:
                raise
            break
        labels = np.unique(model.clustering.labels[sample], return_inverse=True)[1]
        points = filled_with_means(model.encoding.apply(matrix[sample]))
        scores = silhouettes(points, labels, METRIC_OF[method]) if labels.any() else None
        cost = model.clustering.cost
        lines.append(
            (k, cost, cost / lines[0][1] if lines else 1.0, None if scores is None else float(scores.mean()))
        )
    return lines
