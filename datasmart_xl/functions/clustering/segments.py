"""Segments: clusters with a suggested number, names, and a test of whether they are real."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from datasmart_xl.analytics.clusters import METRIC_OF, Method, TooManyClusters
from datasmart_xl.analytics.clusters.mixed import Encoding, cluster_around_blanks, mostly_filled
from datasmart_xl.analytics.clusters.profiles import scatter_columns, separating_view
from datasmart_xl.analytics.distances import unit_rows
from datasmart_xl.cells import results
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.functions.clustering.answers import MixedData
from datasmart_xl.functions.clustering.kmeans import ClusterMethod, ClusterModel
from datasmart_xl.functions.clustering.traits import ORDINARY, portraits
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.core.features import Columns, narrowed
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.answers import Answers, read_answers
from datasmart_xl.tables.reading import as_column, read_table, read_together
from datasmart_xl.tables.table import Table

if TYPE_CHECKING:
    from datasmart_xl.analytics.clusters.validation import Sample, Trial

MOST_SEGMENTS = 30
UNPLACED = "Too many blanks to place"

SegmentCount = Annotated[int | None, Arg("How many segments to make.", 1, MOST_SEGMENTS, default="suggested")]
Scaled = Annotated[bool, "TRUE makes each column count equally, and compares long-tailed amounts by ratio."]

SCANNED = 8
_RESAMPLES = 20
_PLOTTED = 250
_MEMBERS = [
    ["Age", "Plan"],
    *([age, "Student"] for age in (19, 20, 21, 22, 23, 24)),
    *([age, "Family"] for age in (44, 45, 46, 47)),
]


@dataclass(frozen=True)
class _Problem:
    """What decides the segments. It holds nothing of the range's address, so it can key the cache."""

    values: np.ndarray
    categorical: np.ndarray
    method: Method
    standardize: bool
    seed: int

    @property
    def by_angle(self) -> bool:
        return METRIC_OF[self.method] == "cosine"

    def placed(self) -> tuple[np.ndarray, Encoding]:
        """Which rows have enough filled in to be given a segment, and how they are compared."""
        rows = mostly_filled(self.values)
        return rows, Encoding.of(self.values[rows], self.categorical, self.standardize, tame=True)


@dataclass(frozen=True)
class _Fit:
    """`labels` is -1 for a row that is not placed. `stability` has a share for each segment."""

    labels: np.ndarray
    stability: np.ndarray
    model: ClusterModel


def _problem(
    table: Table, columns: str | None, method: Method, standardize: bool, seed: int
) -> tuple[Answers, _Problem]:
    answers = read_answers(narrowed(table, columns))
    # Centres of 0 and 1 cannot be standardised.
    scaled = answers.has_labels or (standardize and method != "cosine")
    return answers, _Problem(answers.values, answers.categorical, method, scaled, seed)


@cached
def _sample(problem: _Problem) -> "Sample":
    from datasmart_xl.analytics.clusters.validation import Sample

    rows, encoding = problem.placed()
    return Sample(problem.values[rows], encoding, problem.method, problem.seed)


@cached
def _trials(problem: _Problem, most: int) -> list["Trial"]:
    if trials := _sample(problem).trials(most):
        return trials
    raise TooManyClusters("The rows are all alike, so there is nothing to segment.")


@cached
def _fit(problem: _Problem, k: int | None) -> _Fit:
    from datasmart_xl.analytics.clusters.validation import suggested_k

    if k is None:
        return _fit(problem, suggested_k(_trials(problem, SCANNED)))
    rows, encoding = problem.placed()
    found = cluster_around_blanks(encoding.apply(problem.values[rows]), k, problem.method, problem.seed)
    labels = np.full(len(rows), -1)
    labels[rows] = found.labels
    sample = _sample(problem)
    sampled = found.labels[sample.rows]
    with np.errstate(invalid="ignore"):
        stability = np.bincount(sampled, sample.staying(found, _RESAMPLES), k) / np.bincount(sampled, None, k)
    return _Fit(labels, stability, ClusterModel(found, encoding))


def fitted(
    data: Grid, k: int | None, method: Method, standardize: bool, seed: int, columns: str | None
) -> tuple[Answers, ClusterModel]:
    """The table as it was read, and its clusters, for the arguments of SEGMENT_LABELS."""
    answers, problem = _problem(read_table(data), columns, method, standardize, seed)
    return answers, _fit(problem, k).model


def unplaced_traits(table: Table, columns: str | None) -> str:
    """What sets apart the rows that have too many blanks to be placed, if anything does."""
    answers = read_answers(narrowed(table, columns))
    traits = portraits(answers, mostly_filled(answers.values).astype(int), are_purchases=False)[0][1]
    return "" if traits == ORDINARY else traits


def _with_values(data: Grid, value: Grid) -> tuple[Table, Column]:
    """A range of one column that lines up with the table leaves it read just as SEGMENT_LABELS reads it."""
    if (value.height, value.width) == (data.height, 1):
        table = read_table(data)
        return table, Column(value, 0, "", table.rows, None, None)
    table, beside = read_together(data, value)
    return table, beside.only_column()


def _portraits(answers: Answers, problem: _Problem, labels: np.ndarray) -> list[tuple[str, str]]:
    if not labels.max():
        return [("All rows", "")]
    return portraits(answers, labels, problem.by_angle and not problem.standardize)


@cell_function(
    "Cluster",
    example=Example(
        (_MEMBERS, 2),
        [
            ["Segment", "Name", "Size", "Share"],
            [1, "Low Age; Plan: Student", 6, 0.6],
            [2, "High Age; Plan: Family", 4, 0.4],
        ],
    ),
)
def segments(
    data: MixedData,
    k: SegmentCount = None,
    method: ClusterMethod = "kmeans",
    standardize: Scaled = True,
    seed: Seed = 0,
    columns: Columns = None,
    value: Annotated[
        Grid | None, Arg("What each row is worth, to add up by segment.", default="none")
    ] = None,
) -> Rows:
    """Groups of similar rows, largest first, each with a name, its size and value, and what sets it apart.

    Each column weighs the same, whether it holds numbers, an ordered scale or categories. A blank has no say,
    and a row with under half as many answers as most rows have is not placed. Where SEGMENT_SCAN finds no
    real segments, the suggested number is 1.

    Stability is the share of a segment's rows that stay together when the table is resampled and clustered
    again, 20 times. The last column gives the segment's mean, or its share of an answer, beside that of the
    other rows.
    """
    table, values = _with_values(data, as_column(value)) if value else (read_table(data), None)
    answers, problem = _problem(table, columns, method, standardize, seed)
    fit = _fit(problem, k)
    placed = fit.labels >= 0
    sizes = np.bincount(fit.labels[placed])
    worth = np.full(len(sizes), np.nan)
    if values is not None:
        worth = np.bincount(fit.labels[placed], np.nan_to_num(values.numbers(blanks=True))[placed])
    names, traits = zip(*_portraits(answers, problem, fit.labels), strict=True)
    return results.table(
        ["Segment", "Name", "Size", "Share", "Value", "Share of value", "Stability", "What sets it apart"],
        *(range(1, len(sizes) + 1), names, sizes, sizes / sizes.sum()),
        *(worth, worth / (worth.sum() or np.nan), fit.stability, traits),
    )


@cell_function(
    "Cluster",
    per_row="data",
    example=Example((_MEMBERS, 2), [["Segment", "Name"], [1, "Low Age; Plan: Student"]]),
)
def segment_labels(
    data: MixedData,
    k: SegmentCount = None,
    method: ClusterMethod = "kmeans",
    standardize: Scaled = True,
    seed: Seed = 0,
    columns: Columns = None,
    names: Annotated[Grid | None, Arg("Your own names, a cell a segment.", default="as in SEGMENTS")] = None,
) -> Rows:
    """The number and the name of each row's segment. It agrees with SEGMENTS."""
    answers, problem = _problem(read_table(data), columns, method, standardize, seed)
    labels = _fit(problem, k).labels
    given = [cell_text(cell) for row in names.rows for cell in row] if names else []
    given += [""] * (labels.max() + 1 - len(given))
    if not all(given):
        found = _portraits(answers, problem, labels)
        given = [own or name for own, (name, _) in zip(given, found, strict=False)]
    numbers = np.array([*range(1, len(given) + 1), None], object)
    rows = results.rows_of(numbers[labels], np.array([*given, UNPLACED], object)[labels])
    return answers.table.per_row(rows, ["Segment", "Name"])


@cell_function("Cluster", example=Example((_MEMBERS,), [["K", "Structure"], [2, "distinct"]]))
def segment_scan(
    data: MixedData,
    max_k: Annotated[int, Arg("The most segments to try.", 2, MOST_SEGMENTS)] = SCANNED,
    method: ClusterMethod = "kmeans",
    standardize: Scaled = True,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """For each number of segments: whether they are real, how much they explain, and how stable they are.

    | Structure | Meaning |
    |---|---|
    | `distinct` | Few rows lie between any two segments, unlike in shuffled data. |
    | `gradual` | The columns go together more than in shuffled data, but there are no such gaps. |
    | `none` | Shuffled data splits about as well. |

    Explained is the share of the differences between rows that the segments account for, and Shuffled is the
    same for five shuffled copies of the table. The figures are those of a sample of at most 2,000 rows.
    """
    from datasmart_xl.analytics.clusters.validation import structure_of

    trials = _trials(_problem(read_table(data), columns, method, standardize, seed)[1], max_k)
    return [
        ["K", "Structure", "Explained", "Shuffled", "Silhouette", "Stability"],
        *(
            [t.k, structure_of(trials, t.k), t.explained, t.explained_by_chance, t.silhouette, t.stability]
            for t in trials
        ),
    ]


@cell_function("Cluster", example=Example((_MEMBERS, 2), [["X 1", "Y 1", "X 2", "Y 2"]]))
def segment_map(
    data: MixedData,
    k: SegmentCount = None,
    method: ClusterMethod = "kmeans",
    standardize: Scaled = True,
    seed: Seed = 0,
    columns: Columns = None,
) -> Rows:
    """Points for a scatter chart of the segments, in two columns for each, from 0 to 1.

    The axes are the two directions in which the segments differ most. Each segment has 250 points: a sample
    of a large one, and repeats of a small one.
    """
    problem = _problem(read_table(data), columns, method, standardize, seed)[1]
    labels, sample = _fit(problem, k).labels, _sample(problem)
    sampled = labels[labels >= 0][sample.rows]
    places = separating_view(unit_rows(sample.points) if problem.by_angle else sample.points, sampled)
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-300)
    points = scatter_columns(places, sampled, labels.max() + 1, _PLOTTED)
    return [[f"{axis} {at + 1}" for at in range(labels.max() + 1) for axis in "XY"], *points.tolist()]
