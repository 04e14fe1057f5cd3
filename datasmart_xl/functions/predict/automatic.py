"""AUTOPREDICT, and how well it does on rows that it has not seen."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.predict import evaluation
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.predict.arguments import (
    RENEWED,
    SHOPPERS,
    SPEND,
    KnownY,
    NewX,
    Positive,
    RawX,
    Terms,
    TreatOutcomeAs,
)
from datasmart_xl.functions.predict.fitted import CONFIDENCE, Fitted, fit
from datasmart_xl.tables.models.training import read_lined_up

Confidence = Annotated[
    float,
    Arg(
        "For a quantity, the share of outcomes that Lower and Upper should hold.", minimum=0.01, maximum=0.999
    ),
]


@cell_function(
    "Predict",
    per_row="new_x",
    example=Example(
        ([["Visits", "Plan"], [4, "Plus"]], SPEND, SHOPPERS), [["Prediction", "Lower", "Upper"], [80, 80, 80]]
    ),
)
def autopredict(
    new_x: NewX,
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    confidence: Confidence = CONFIDENCE,
) -> Rows:
    """Predicts a label or a quantity for each new row, from a table as it comes. Start with this one.

    For labels, the result is Prediction and Probability: that of the positive label or, among more than two,
    that of the one predicted. For a quantity it is Prediction, Lower and Upper.

    The table may have blanks, dates, and text with many labels, and a new row may have a label that the known
    rows lack. Rows whose `known_y` is empty are not learnt from. `known_x` may be the whole table.

    The model blends boosted trees, regularised regressions, a random forest and a model of similar rows, by
    how each does on held-out rows. Those rows also calibrate the probabilities and size the intervals. Where
    the rows run in time, the held-out rows always come after those that are fitted. The model is fitted once
    for all the formulas that have the same arguments. It uses every column that it is given, so check them
    with PREDICT_LEAKS.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    new, x = model.rows.read_new(new_x)
    columns = model.predictions(model.blend.estimate(x), confidence)
    return new.per_row(rows_of(*columns.values()), list(columns))


@cell_function("Predict", example=Example((RENEWED, SHOPPERS), [["Prediction"], ["No"], ["No"]]))
def autopredict_held_out(
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    confidence: Confidence = CONFIDENCE,
) -> Rows:
    """AUTOPREDICT's result for each known row, from models that were fitted without it.

    These are the scores to judge the model by, as with GAINS_TABLE, since a model flatters the rows that it
    was fitted to. A row with an empty outcome gets AUTOPREDICT's own result. Where the rows run in time, the
    earlier half is only learnt from, and is left empty.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    columns = model.predictions(model.unseen_estimates(), confidence)
    return model.rows.table.per_row(rows_of(*columns.values()), list(columns))


@cell_function("Predict", example=Example((SPEND, SHOPPERS), [["Measure", "Model"], ["R²", 1]]))
def autopredict_accuracy(
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    test_y: Annotated[Grid | None, "What happened in test rows, to judge by those instead."] = None,
    test_x: Annotated[Grid | None, "The columns of those test rows."] = None,
) -> Rows:
    """How well AUTOPREDICT does on rows that it has not seen, beside guessing.

    Guessing gives every row the known rows' mean, or their commonest label, and where the rows run in time
    those of the latest quarter of them. Two labels get the AUC, the share predicted right, and what the fifth
    of the rows with the highest probabilities holds. More labels get the share right. A quantity gets R², its
    misses, and the share of any test rows within their 95% intervals.

    The last rows give how many rows were judged and the weight of each model in the blend.
    """
    if (test_y is None) != (test_x is None):
        raise InputError("Give both test_y and test_x, or neither.")
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    blend = model.blend
    if test_y is None or test_x is None:
        actual, estimates, guesses = model.rows.examples.y[blend.judged], blend.held_out, blend.guesses
    else:
        actual, estimates = _tested(model, test_y, test_x)
        guesses = model.rows.examples.guesses(len(actual))
    measure = _label_measures if model.rows.outcome.labels else _quantity_measures
    members = sorted(blend.members, key=lambda member: -member.weight)
    weights = ", ".join(f"{member.learner.name.lower()} {member.weight:.0%}" for member in members)
    return [
        ["Measure", "Model", "Guessing"],
        *measure(model, actual, estimates, guesses),
        ["Rows judged", len(actual), len(actual)],
        ["Blend", weights, None],
    ]


def _tested(model: Fitted, test_y: Grid, test_x: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The outcomes and the estimates of the test rows that have an outcome."""
    actual = model.rows.outcome.values(read_lined_up(test_y, test_x)[0].only_column())
    x = model.rows.read_new(test_x)[1]
    if len(x) != len(actual):
        raise InputError(f"test_y has {len(actual):,} rows of data but test_x has {len(x):,}.")
    known = ~np.isnan(actual)
    return actual[known], model.blend.estimate(x[known])


def _label_measures(model: Fitted, actual: np.ndarray, estimates: np.ndarray, guesses: np.ndarray) -> Rows:
    right = ["Share right", *(np.mean(each.argmax(axis=1) == actual) for each in (estimates, guesses))]
    if estimates.shape[1] > 2:
        return [right]
    if np.ptp(actual) == 0:
        raise InputError(
            f"The rows to judge by all have the same {model.rows.outcome.name}. They need both labels."
        )
    caught = evaluation.gains(actual == 1, estimates[:, 1], np.array([0.2]))[0]
    return [
        ["AUC", evaluation.area_under_curve(actual == 1, estimates[:, 1]), 0.5],
        right,
        ["Rate in the top fifth", caught * actual.mean() / 0.2, actual.mean()],
        ["Caught in the top fifth", caught, 0.2],
    ]


def _quantity_measures(model: Fitted, actual: np.ndarray, estimates: np.ndarray, guesses: np.ndarray) -> Rows:
    misses = np.abs(np.hstack([estimates, guesses]) - actual[:, None])
    squared = np.square(misses).mean(axis=0)
    lower, upper = model.blend.interval(estimates[:, 0], CONFIDENCE)
    # The held-out rows set the intervals, so only test rows can check them.
    within = None if estimates is model.blend.held_out else np.mean((actual >= lower) & (actual <= upper))
    return [
        ["R²", *(1 - squared / (actual.var() or np.nan))],
        ["Average miss", *misses.mean(axis=0)],
        ["Median miss", *np.median(misses, axis=0)],
        ["Root mean squared error", *np.sqrt(squared)],
        ["Within the interval", within, None],
    ]
