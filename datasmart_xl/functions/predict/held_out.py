"""Predictions against what happened, for a chart or a report. Rows that lack either are passed over."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.predict import evaluation
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.predict.arguments import Positive
from datasmart_xl.functions.predict.evaluation import Actual, Scores, confusion_counts
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models.target import read_two_labels
from datasmart_xl.tables.models.training import read_lined_up

ActualLabels = Annotated[Grid, "What happened: a column of labels."]
PredictedLabels = Annotated[Grid, "The predicted labels of the same rows."]

_SIZES = ["S", "S", "M", "M", "M", "L"], ["S", "M", "M", "M", "M", "L"]


def _complete_rows(actual: Grid, predicted: Grid) -> tuple[Column, Column]:
    outcomes, predictions = (part.only_column() for part in read_lined_up(actual, predicted))
    kept = np.delete(np.arange(len(outcomes)), np.union1d(outcomes.gaps(), predictions.gaps()))
    if not len(kept):
        raise InputError(f"No row has a value in both {actual.label} and {predicted.label}.")
    return (
        (outcomes, predictions)
        if len(kept) == len(outcomes)
        else (outcomes.take(kept), predictions.take(kept))
    )


@cell_function(
    "Predict",
    example=Example(
        ([1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.6, 0.55, 0.3, 0.1], 2),
        [
            ["Share of rows", "Share caught", "Rate", "Lift"],
            [0, 0, None, None],
            [0.5, 0.6667, 0.6667, 1.3333],
        ],
    ),
)
def gains_table(
    actual: Actual,
    scores: Scores,
    steps: Annotated[int, Arg("How many equal parts the rows are taken in.", minimum=1, maximum=10_000)] = 10,
    positive: Positive = None,
) -> Rows:
    """The share of a label's rows that is caught in the top tenth of the scores, the top fifth, and so on.

    Rate is the label's share of the rows taken so far, and Lift is that rate over its share of all the rows.
    Rows with an empty outcome or score are passed over.
    """
    outcomes, scored = _complete_rows(actual, scores)
    is_positive, shares = read_two_labels(outcomes, positive).values == 1, np.arange(steps + 1) / steps
    caught = evaluation.gains(is_positive, scored.numbers(), shares)
    lift = np.append(np.nan, caught[1:] / shares[1:])
    return table(
        ["Share of rows", "Share caught", "Rate", "Lift"], shares, caught, lift * is_positive.mean(), lift
    )


@cell_function(
    "Predict",
    example=Example(
        _SIZES, [["Label", "Rows", "Found", "Right when predicted"], ["L", 1, 1, 1], ["M", 3, 1, 0.75]]
    ),
)
def label_accuracy(actual: ActualLabels, predicted: PredictedLabels) -> Rows:
    """For each label, the share of its rows that were found and of its predictions that were right.

    These are also called recall and precision. Rows with an empty outcome or prediction are passed over.
    """
    names, counts = confusion_counts(*_complete_rows(actual, predicted))
    right, sizes = counts.diagonal(), counts.sum(axis=1)
    return table(
        ["Label", "Rows", "Found", "Right when predicted"],
        names,
        sizes,
        right / sizes,
        right / counts.sum(axis=0),
    )


@cell_function(
    "Predict",
    example=Example(_SIZES, [["Actual", "Taken for", "Rows", "Share of the label"], ["S", "M", 1, 0.5]]),
)
def common_confusions(
    actual: ActualLabels,
    predicted: PredictedLabels,
    top: Annotated[int, Arg("How many to list.", minimum=1, maximum=10_000)] = 10,
) -> Rows:
    """The commonest mistakes among labels: which was taken for which, and how often.

    The result always has `top` rows, and those past the last mistake are empty.
    """
    names, counts = confusion_counts(*_complete_rows(actual, predicted))
    wrong = counts - np.diag(counts.diagonal())
    pairs = zip(
        *np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:top], wrong.shape), strict=True
    )
    found = [
        [names[a], names[b], wrong[a, b], wrong[a, b] / counts[a].sum()] for a, b in pairs if wrong[a, b]
    ]
    return [["Actual", "Taken for", "Rows", "Share of the label"], *found, *[[None] * 4] * (top - len(found))]
