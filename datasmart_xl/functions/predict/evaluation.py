"""How good a model's scores are, and where to draw the line."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.predict import evaluation
from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.predict.arguments import Positive
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.models.target import Target, read_two_labels
from datasmart_xl.tables.models.training import read_lined_up
from datasmart_xl.tables.reading import as_column, read_table

MOST_CONFUSED_LABELS = 200

Actual = Annotated[Grid, "What happened: a column of two labels."]
Scores = Annotated[
    Grid, "A model's score for the same rows. Higher means that the positive label is likelier."
]

_ACTUAL = [1, 1, 0, 1, 0, 0]
_SCORES = [0.9, 0.8, 0.6, 0.55, 0.3, 0.1]


def _scored(actual: Grid, scores: Grid, positive: Cell) -> tuple[Target, np.ndarray, Floats]:
    outcomes, scored = read_lined_up(actual, scores)
    target = read_two_labels(outcomes.only_column(), positive)
    return target, target.values == 1, scored.only_column().numbers()


@cell_function("Predict", one_value=True, example=Example((_ACTUAL, _SCORES), [[0.8889]]))
def auc(actual: Actual, scores: Scores, positive: Positive = None) -> float:
    """The area under the ROC curve: the chance that a positive row outscores a negative one.

    Ties count half. 0.5 is no better than guessing, and 1 is perfect.
    """
    return evaluation.area_under_curve(*_scored(actual, scores, positive)[1:])


@cell_function(
    "Predict",
    example=Example(
        (_ACTUAL, _SCORES, 0.5),
        [
            ["Cutoff", "Precision", "Specificity", "False positive rate", "True positive rate", "Lift"],
            [0.5, 0.75, 0.6667, 0.3333, 1, 1.5],
        ],
    ),
)
def cutoff_table(
    actual: Actual,
    scores: Scores,
    cutoffs: Annotated[
        Grid | None, "The cutoffs to try. If left out, round steps that span the scores."
    ] = None,
    positive: Positive = None,
) -> Rows:
    """Precision, specificity, false and true positive rate, and lift at each cutoff.

    A row is flagged when its score is at least the cutoff. Lift is precision over the share of positive rows;
    both are empty where no row is flagged. Scores from 0 to 1 get the cutoffs 0, 0.05 … 1.
    """
    target, is_positive, values = _scored(actual, scores, positive)
    if cutoffs is None:
        tried = evaluation.round_cutoffs(values)
    else:
        tried = read_table(as_column(cutoffs)).only_column().numbers()
    hits, alarms = evaluation.flagged(is_positive, values, tried)
    precision, false_rate = hits / (hits + alarms), alarms / np.count_nonzero(~is_positive)
    columns = {
        "Cutoff": tried,
        "Precision": precision,
        "Specificity": 1 - false_rate,
        "False positive rate": false_rate,
        "True positive rate": hits / np.count_nonzero(is_positive),
        "Lift": precision / is_positive.mean(),
    }
    return target.named_in(table(list(columns), *columns.values()))


@cell_function("Predict", one_value=True, example=Example((_ACTUAL, _SCORES, 5, 1), [[0.55]]))
def best_cutoff(
    actual: Actual,
    scores: Scores,
    gain: Annotated[float, Arg("What flagging a positive row earns.", minimum=0, maximum=1e15)] = 1,
    cost: Annotated[float, Arg("What flagging a negative row loses.", minimum=0, maximum=1e15)] = 1,
    positive: Positive = None,
) -> float:
    """The cutoff that earns most: gain for each true positive, less cost for each false positive.

    It is the lowest score worth flagging; of cutoffs that earn the same, the highest. If every cutoff loses,
    it is above all the scores. Equal gain and cost give the cutoff with the fewest mistakes.
    """
    return evaluation.best_cutoff(*_scored(actual, scores, positive)[1:], gain, cost)


@cell_function(
    "Predict",
    example=Example(
        (_ACTUAL, _SCORES, 3),
        [["False positive rate", "True positive rate"], [0, 0], [0, 0.6667], [0.3333, 1]],
    ),
)
def roc_curve(
    actual: Actual,
    scores: Annotated[Grid, "Scores for the same rows, a column a model."],
    steps: Annotated[
        int, Arg("How many steps from a false positive rate of 0 to 1.", minimum=1, maximum=10_000)
    ] = 100,
    positive: Positive = None,
) -> Rows:
    """Points to chart: each model's true positive rate at evenly spaced false positive rates.

    The first point is (0, 0). The size of the result does not depend on the data, so a chart of it stays
    whole.
    """
    outcomes, scored = read_lined_up(actual, scores)
    is_positive = read_two_labels(outcomes.only_column(), positive).values == 1
    rates = np.arange(steps + 1) / steps
    models = scored.features
    curves = [evaluation.true_positive_rates(is_positive, model.numbers(), rates) for model in models]
    header = [model.name for model in models] if len(models) > 1 else ["True positive rate"]
    return table(["False positive rate", *header], *(np.append(0, column) for column in (rates, *curves)))


@cell_function(
    "Predict",
    example=Example(
        (_ACTUAL, _SCORES), [["Count", "Predicted 1", "Predicted 0"], ["Actual 1", 3, 0], ["Actual 0", 1, 2]]
    ),
)
def confusion(
    actual: Annotated[Grid, "What happened: a column of labels."],
    predicted: Annotated[Grid, "Predicted labels, or scores for the positive label."],
    cutoff: Annotated[float | None, Arg("The least score that counts as positive.", default="0.5")] = None,
    positive: Positive = None,
) -> Rows:
    """Counts of actual against predicted labels, with the positive label first.

    Scores outside 0 to 1 need a cutoff. Predicted labels need none, and there may be more than two.
    """
    outcomes, predictions = (part.only_column() for part in read_lined_up(actual, predicted))
    labels = outcomes.labels()
    if predictions.kind == "text" or (cutoff is None and _holds_labels(predictions, outcomes)):
        return _confused_labels(outcomes, predictions, positive)
    target, scores = read_two_labels(outcomes, positive), predictions.numbers()
    if cutoff is None and not evaluation.are_probabilities(scores):
        at = int(np.abs(scores - 0.5).argmax())
        raise InputError(
            f"{predictions.where(at)} holds {scores[at]:.4g}. Scores outside 0 to 1 need a cutoff, such as "
            "0.5 for a linear model or 0 for boosted stumps."
        )
    positives = int(target.values.sum())
    [hits], [alarms] = evaluation.flagged(
        target.values == 1, scores, np.array([0.5 if cutoff is None else cutoff])
    )
    name = cell_text(target.positive)
    others = [other for other in labels.names if other != name]
    counts = [[hits, positives - hits], [alarms, len(scores) - positives - alarms]]
    return _counts_table([name, others[0] if len(others) == 1 else f"not {name}"], np.array(counts))


def _holds_labels(predictions: Column, outcomes: Column) -> bool:
    """Whether numbers are predicted labels, such as grades 1 to 5, rather than scores."""
    known, guessed = outcomes.labels(), predictions.labels()
    found = known.positions_of(guessed.levels) >= 0
    return bool(
        found.all() or (found.any() and len(known.levels) > 2 and not (predictions.numbers() % 1).any())
    )


def confusion_counts(outcomes: Column, predictions: Column) -> tuple[list[str], np.ndarray]:
    """The labels, and a matrix of counts with a row for each actual one and a column for each predicted."""
    known, guessed = outcomes.labels(), predictions.labels()
    places = known.positions_of(guessed.levels)
    if places.max() < 0 and len(known.levels) > 1:
        raise InputError(
            f"{predictions.label} has none of the labels of {outcomes.label}, such as "
            f"{quoted(known.levels[0])}."
        )
    names = known.names + [name for name, place in zip(guessed.names, places, strict=True) if place < 0]
    if len(names) > MOST_CONFUSED_LABELS:
        raise InputError(f"{outcomes.label} and its predictions have over {MOST_CONFUSED_LABELS} labels.")
    places[places < 0] = np.arange(len(known.levels), len(names))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (known.codes, places[guessed.codes]), 1)
    return names, counts


def _confused_labels(outcomes: Column, predictions: Column, positive: Cell) -> Rows:
    known, (names, counts) = outcomes.labels(), confusion_counts(outcomes, predictions)
    order = list(range(len(names)))
    if len(known.levels) == 2 or (positive is not None and len(known.levels) > 2):
        order.insert(0, order.pop(known.levels.index(read_two_labels(outcomes, positive).positive)))
    return _counts_table([names[at] for at in order], counts[np.ix_(order, order)])


def _counts_table(names: list[str], counts: np.ndarray) -> Rows:
    header = ["Count", *(f"Predicted {name}" for name in names)]
    return table(header, [f"Actual {name}" for name in names], *counts.T)
