"""Random forests."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Example, Seed, cell_function
from datasmart_xl.functions.predict.arguments import KnownX, KnownY, NewX, Positive, Terms, Trees
from datasmart_xl.functions.predict.stumps import ALL_COUPON, BOUGHT, VISITS, importance_table
from datasmart_xl.tables.models.target import Target, read_either
from datasmart_xl.tables.models.training import Training, read_training

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.forest import Forest

MOST_LABELS = 100


@cached
def _grow(
    x: np.ndarray, y: np.ndarray, count: int, seed: int, labels: int, groups: np.ndarray | None
) -> "Forest":
    from datasmart_xl.analytics.predict.forest import grow_forest

    return grow_forest(x, y, count, seed, labels, groups)


def _forest_model(
    training: Training, count: int, seed: int, positive: Cell, groups: np.ndarray | None = None
) -> tuple[Target | None, "Forest"]:
    """The forest, and its target unless that is more than two text labels."""
    column = training.y
    if positive is None and column.kind == "text" and len((labels := column.labels()).levels) > 2:
        if len(labels.levels) > MOST_LABELS:
            raise InputError(f"{column.label} has {len(labels.levels):,} labels. The limit is {MOST_LABELS}.")
        return None, _grow(training.x, labels.codes, count, seed, len(labels.levels), groups)
    target = read_either(column, positive)
    return target, _grow(training.x, target.values, count, seed, 2 if target.has_two_labels else 0, groups)


@cell_function(
    "Predict",
    per_row="new_x",
    example=Example(
        (
            [[1.5], [9]],
            ["Small"] * 4 + ["Medium"] * 4 + ["Large"] * 4,
            [1, 1, 2, 2, 5, 5, 6, 6, 8, 8, 9, 9],
            20,
        ),
        [["Small"], ["Large"]],
    ),
)
def forest_predict(
    new_x: NewX,
    known_y: KnownY,
    known_x: KnownX,
    n: Trees = 500,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """A random forest's prediction for each new row: a probability, a number or a label.

    If `known_y` has two values, it is the probability of the positive label. If it has more, it is the mean
    for numbers and the likeliest label for text; give `positive` to get one label's probability instead. The
    trees are grown in full, by the method and defaults of scikit-learn.
    """
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, forest = _forest_model(training, n, seed, positive)
    if target is None:
        levels = training.y.labels().levels
        labels = [levels[code] for code in forest.predict(x).argmax(axis=1).tolist()]
        return new.per_row(labels, f"Predicted {training.y.header or 'label'}")
    heading = "Probability of" if target.has_two_labels else "Predicted"
    return new.per_row(forest.predict(x)[:, 0], f"{heading} {target.outcome}")


@cell_function(
    "Predict",
    example=Example((BOUGHT, VISITS, 20), ALL_COUPON),
)
def forest_importance(
    known_y: KnownY,
    known_x: KnownX,
    n: Trees = 500,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    measure: Annotated[Literal["impurity", "permutation"], "How importance is measured."] = "impurity",
) -> Rows:
    """Each column's share of a random forest's importance, largest first.

    `impurity` is what the splits on a column remove, as in scikit-learn and the book. It favours columns with
    many different values, even useless ones. `permutation` does not: it is the rise in squared error when
    the column is shuffled among the rows that each tree did not see, and at least 0. A text column's dummies
    count together.
    """
    training = read_training(known_y, known_x, terms)
    design, shuffled = training.design, measure == "permutation"
    weights = _forest_model(training, n, seed, positive, design.groups if shuffled else None)[1].importances
    return importance_table(design, weights if shuffled else np.bincount(design.groups, weights))
