"""Every model side by side, judged on rows that it has not seen."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.predict import validation
from datasmart_xl.analytics.predict.evaluation import area_under_curve
from datasmart_xl.cells.kinds import label_key, quoted
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.predict.arguments import (
    HOURS,
    KnownX,
    KnownY,
    Positive,
    Terms,
    Trees,
    refuse_lone_label,
)
from datasmart_xl.functions.predict.regression import linear_model, logistic_model
from datasmart_xl.tables.models.target import Target, read_either, read_outcomes
from datasmart_xl.tables.models.training import Training, read_lined_up, read_training
from datasmart_xl.tables.table import Table

Folds = Annotated[
    int, Arg("How many parts the rows are dealt into, each held out in turn.", minimum=2, maximum=100)
]

_ON_A_LINE = [["Cost"], [12], [14], [16], [18], [20], [22]]


@cached
def _cross_validated(
    x: np.ndarray, y: np.ndarray, two_labels: bool, folds: int, trees: int, seed: int
) -> dict[str, np.ndarray]:
    models = validation.scorers(two_labels, trees, seed)
    scores = validation.out_of_fold(models.values(), x, y, validation.deal_folds(y, folds, seed, two_labels))
    return dict(zip(models, scores.T, strict=True))


@cached
def _held_out(
    x: np.ndarray, y: np.ndarray, two_labels: bool, new: np.ndarray, trees: int, seed: int
) -> dict[str, np.ndarray]:
    return {name: model(x, y, new) for name, model in validation.scorers(two_labels, trees, seed).items()}


def _scores(
    training: Training, target: Target, folds: int, trees: int, seed: int, new_x: Grid | None
) -> tuple[Table, dict[str, np.ndarray]]:
    """The rows that were scored, and each model's scores for them."""
    x, y, two_labels = training.x, target.values, target.has_two_labels
    if new_x is not None:
        new, matrix = training.design.read_new(new_x)
        return new, _held_out(x, y, two_labels, matrix, trees, seed)
    if len(y) < max(folds, 4):
        raise InputError(f"folds is {folds}, but {target.column.label} has only {len(y)} rows.")
    if two_labels:
        refuse_lone_label(target)
    return training.design.table, _cross_validated(x, y, two_labels, folds, trees, seed)


def _caution(model: str, training: Training, target: Target) -> str | None:
    """Why a regression has no coefficients to show, if so."""
    try:
        if model == "Logistic":
            logistic_model(training, "likelihood", target.positive)
        elif model in ("Linear", "Median"):
            linear_model(training, target.positive)
    except InputError as error:
        return str(error)
    return None


@cell_function(
    "Predict", example=Example((_ON_A_LINE, HOURS, 3), [["Model", "RMSE", "MAE", "R²"], ["Linear", 0, 0, 1]])
)
def compare_models(
    known_y: KnownY,
    known_x: KnownX,
    folds: Folds = 5,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    trees: Trees = 200,
    test_y: Annotated[Grid | None, "What happened in held-out rows, to judge by instead of folds."] = None,
    test_x: Annotated[Grid | None, "The columns of those held-out rows."] = None,
) -> Rows:
    """How well each model predicts rows that it has not seen, by cross-validation or on test rows.

    For two labels, the models are linear and logistic regression, 200 bagged and 200 boosted stumps, and a
    forest. Each gets its AUC, and its accuracy at a cutoff of 0.5. For a quantity they are linear
    and median regression and a forest, with root mean squared error, mean absolute error and R².

    The figures are taken over the scores that MODEL_SCORES gives. Note names any column that keeps a
    regression from having coefficients.
    """
    if (test_y is None) != (test_x is None):
        raise InputError("Give both test_y and test_x, or neither.")
    training = read_training(known_y, known_x, terms)
    target = read_either(training.y, positive)
    actual = target.values
    if test_y is not None and test_x is not None:
        actual = read_outcomes(read_lined_up(test_y, test_x)[0].only_column(), target).values
    scored, scores = _scores(training, target, folds, trees, seed, test_x)
    if len(scored) != len(actual):
        raise InputError(f"test_y has {len(actual):,} rows of data but test_x has {len(scored):,}.")

    if target.has_two_labels:
        figures = {
            "AUC": [area_under_curve(actual == 1, score) for score in scores.values()],
            "Accuracy": [((score >= 0.5) == actual).mean() for score in scores.values()],
        }
    else:
        errors = np.array(list(scores.values())) - actual
        squared = np.square(errors).mean(axis=1)
        figures = {
            "RMSE": np.sqrt(squared),
            "MAE": np.abs(errors).mean(axis=1),
            "R²": 1 - squared / actual.var(),
        }
    notes = [_caution(name, training, target) for name in scores]
    return target.named_in(table(["Model", *figures, "Note"], scores, *figures.values(), notes))


@cell_function("Predict", example=Example((_ON_A_LINE, HOURS, 3), [["Linear", "Median"], [12, 12], [14, 14]]))
def model_scores(
    known_y: KnownY,
    known_x: KnownX,
    folds: Folds = 5,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    trees: Trees = 200,
    new_x: Annotated[Grid | None, "Rows to score instead, with models fitted to all the known rows."] = None,
    model: Annotated[str | None, Arg("One model's name, for its column alone.", default="all")] = None,
) -> Rows:
    """Each row's score from each model of COMPARE_MODELS, fitted without that row's fold.

    These are the scores to give ROC_CURVE, CUTOFF_TABLE and BEST_CUTOFF, since a model flatters the rows
    that it was fitted to. So that one cutoff suits every model, the boosted stumps' sum s is given as the
    probability 1 / (1 + exp(−2s)). Under perfect separation, logistic scores are the limits that the
    probabilities tend to.
    """
    training = read_training(known_y, known_x, terms)
    scored, scores = _scores(training, read_either(training.y, positive), folds, trees, seed, new_x)
    names = [name for name in scores if model is None or label_key(name) == label_key(model)]
    if not names:
        raise InputError(f"model is {quoted(model)}, but it must be one of {', '.join(scores)}.")
    return scored.per_row(np.column_stack([scores[name] for name in names]), names)
