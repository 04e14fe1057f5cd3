"""Linear, logistic and quantile regression."""

import math
from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.analytics.predict.basis import variance_inflation
from datasmart_xl.analytics.predict.least_squares import LinearFit, fit_least_squares
from datasmart_xl.analytics.predict.logistic import LogisticFit, fit_logistic
from datasmart_xl.analytics.predict.quantile import QuantileFit, fit_quantile
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.predict.arguments import (
    HOURS,
    MARKS,
    PASSED,
    KnownX,
    KnownY,
    NewX,
    Positive,
    Terms,
    naming_columns,
)
from datasmart_xl.tables.models.design import Design
from datasmart_xl.tables.models.target import Target, read_quantity, read_two_labels
from datasmart_xl.tables.models.training import Training, read_training

DROPPED = "dropped (collinear)"
_LARGEST_LOG = 700

Loss = Annotated[
    Literal["likelihood", "squared"],
    "likelihood is logistic regression proper; squared is the book's link model.",
]
Quantile = Annotated[
    float, Arg("The share of outcomes that should fall below the fit.", minimum=0.001, maximum=0.999)
]
Confidence = Annotated[
    float | None, Arg("Such as 0.95, to add confidence intervals and VIF.", 0.01, 0.999, default="none")
]

_least_squares, _logistic, _quantile = cached(fit_least_squares), cached(fit_logistic), cached(fit_quantile)


def linear_model(training: Training, positive: Cell) -> tuple[Target, LinearFit]:
    target = read_quantity(training.y, positive)
    with naming_columns(training.design):
        return target, _least_squares(training.x, target.values)


def logistic_model(training: Training, loss: str, positive: Cell) -> tuple[Target, LogisticFit]:
    target = read_two_labels(training.y, positive)
    with naming_columns(training.design):
        return target, _logistic(training.x, target.values, training.design.groups, loss == "squared")


def quantile_model(training: Training, quantile: float) -> tuple[Target, QuantileFit]:
    target = read_quantity(training.y)
    with naming_columns(training.design):
        return target, _quantile(training.x, target.values, quantile)


def _coefficients(design: Design, values: np.ndarray, further: dict[str, np.ndarray]) -> Rows:
    shown = [DROPPED if math.isnan(value) else value for value in values.tolist()]
    terms = ["Intercept", *map(design.name, design.coded)]
    return table(["Term", "Coefficient", *further], terms, shown, *further.values())


def _statistics(target: Target, values: dict[str, Any]) -> Rows:
    named = {"Positive label": target.positive} if target.has_two_labels else {}
    return [["Statistic", "Value"], *map(list, (values | named).items())]


@cell_function(
    "Predict",
    example=Example(
        (MARKS, HOURS),
        [["Term", "Coefficient", "Std error"], ["Intercept", 48.2, 1.4677], ["Hours", 3.9429, 0.3769]],
    ),
)
def linreg(
    known_y: KnownY,
    known_x: KnownX,
    terms: Terms = None,
    positive: Positive = None,
    confidence: Confidence = None,
) -> Rows:
    """Linear regression: each term's coefficient, standard error, t and p, with the intercept first.

    A text column becomes one 0/1 term for each label but the alphabetically first. `known_x` may be the whole
    table, since a column with the header and values of `known_y` is left out. A term that those before it
    explain exactly is marked `dropped (collinear)`. A `known_y` of two text labels counts as 1 and 0, and a
    last header then names the positive label.

    With `confidence`, Lower and Upper bound each coefficient, and VIF says how many times its variance is
    inflated by the other terms. Above about 5, the term overlaps with others too much to be read alone.

    | `terms` | Means |
    |---|---|
    | `Age + Gender` | Those columns, in that order. |
    | `Age*Gender` | Both columns and their product. |
    | `Age:Gender` | The product alone. |
    | `Age + Age^2` | A column and its square. |
    | `-Notes`, `. - Notes + Age^2` | Every column but Notes. A dot stands for all the columns. |
    | `. + labels(Region)` | Every column, with Region's number codes taken as labels, as text is. |
    | `[Age 65+]`, `Column 2` | A header taken as it stands; the second column, where there are no headers. |
    """
    training = read_training(known_y, known_x, terms)
    target, fit = linear_model(training, positive)
    t, p = fit.tests()
    columns = {"Std error": fit.standard_errors, "t": t, "p": p}
    if confidence is not None:
        lower, upper = fit.intervals(confidence)
        columns |= {"Lower": lower, "Upper": upper, "VIF": variance_inflation(training.x)}
    return target.named_in(_coefficients(training.design, fit.coefficients, columns))


@cell_function(
    "Predict",
    example=Example((MARKS, HOURS), [["Statistic", "Value"], ["R²", 0.9647], ["Adjusted R²", 0.9559]]),
)
def linreg_stats(known_y: KnownY, known_x: KnownX, terms: Terms = None, positive: Positive = None) -> Rows:
    """How well a linear regression fits: R², sums of squares, and the F test.

    A figure that an exact fit leaves undefined is empty.
    """
    target, fit = linear_model(read_training(known_y, known_x, terms), positive)
    if not fit.total_squares:
        raise InputError(f"The values in {known_y.label} are too small to square. Put them in smaller units.")
    variance = fit.residual_squares / fit.freedom if fit.freedom else math.nan
    explained = max(fit.total_squares - fit.residual_squares, 0)
    f, p = fit.f_test()
    statistics = {
        "R²": explained / fit.total_squares,
        "Adjusted R²": 1 - variance * (fit.rows - 1) / fit.total_squares,
        "Standard error": math.sqrt(variance),
        "F": f,
        "p of F": p,
        "Residual sum of squares": fit.residual_squares,
        "Explained sum of squares": explained,
        "Total sum of squares": fit.total_squares,
        "Observations": fit.rows,
        "Coefficients": fit.rank,
        "Degrees of freedom": fit.freedom,
    }
    return _statistics(target, statistics)


@cell_function("Predict", per_row="new_x", example=Example(([[7], [8]], MARKS, HOURS), [[75.8], [79.743]]))
def linreg_predict(
    new_x: NewX, known_y: KnownY, known_x: KnownX, terms: Terms = None, positive: Positive = None
) -> Rows:
    """A linear regression's prediction for each new row."""
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, fit = linear_model(training, positive)
    return new.per_row(fit.predict(x), f"Predicted {target.outcome}")


@cell_function(
    "Predict",
    example=Example(
        (PASSED, HOURS),
        [["Term", "Coefficient", "Std error"], ["Intercept", -4.2491, 3.3878], ["Hours", 1.214, 0.9126]],
    ),
)
def logreg(
    known_y: KnownY,
    known_x: KnownX,
    terms: Terms = None,
    loss: Loss = "likelihood",
    positive: Positive = None,
    confidence: Confidence = None,
) -> Rows:
    """Logistic regression: each term's coefficient, standard error, z and p, with the intercept first.

    Coefficients are changes in the log odds of the positive label, which the last header names. Columns and
    `terms` are read as in LINREG. If some columns give the label away, in all rows or a few, no finite
    coefficients exist, and the error names those columns.

    With `squared`, the coefficients have no bounds, and the standard errors are sandwich estimates.

    With `confidence`, there are also Wald intervals, odds ratios with their intervals, and VIF as in LINREG.
    """
    training = read_training(known_y, known_x, terms)
    target, fit = logistic_model(training, loss, positive)
    z, p = fit.tests()
    columns = {"Std error": fit.standard_errors, "z": z, "p": p}
    if confidence is not None:
        lower, upper = fit.intervals(confidence)
        odds = {"Odds ratio": fit.coefficients, "Odds lower": lower, "Odds upper": upper}
        columns |= {"Lower": lower, "Upper": upper}
        # An odds ratio past the largest number is left empty, as it says nothing.
        columns |= {name: np.exp(np.where(logs < _LARGEST_LOG, logs, np.nan)) for name, logs in odds.items()}
        columns["VIF"] = variance_inflation(training.x)
    return target.named_in(_coefficients(training.design, fit.coefficients, columns))


@cell_function(
    "Predict",
    example=Example(
        (PASSED, HOURS), [["Statistic", "Value"], ["Log likelihood", -2.478], ["Null deviance", 8.3178]]
    ),
)
def logreg_stats(
    known_y: KnownY,
    known_x: KnownX,
    terms: Terms = None,
    loss: Loss = "likelihood",
    positive: Positive = None,
) -> Rows:
    """How well a logistic regression fits: log likelihood, deviances, AIC and McFadden's pseudo R².

    The p value is that of the likelihood-ratio test against a model with only an intercept.
    """
    target, fit = logistic_model(read_training(known_y, known_x, terms), loss, positive)
    statistics = {
        "Log likelihood": fit.log_likelihood,
        "Null deviance": -2 * fit.null_log_likelihood,
        "Residual deviance": -2 * fit.log_likelihood,
        "AIC": 2 * (fit.rank - fit.log_likelihood),
        "Pseudo R²": 1 - fit.log_likelihood / fit.null_log_likelihood,
        "p of the model": fit.likelihood_ratio_p(),
        "Sum of squared errors": fit.residual_squares,
        "Observations": fit.rows,
        "Coefficients": fit.rank,
        "Degrees of freedom": fit.rows - fit.rank,
    }
    return _statistics(target, statistics)


@cell_function("Predict", per_row="new_x", example=Example(([[2], [5]], PASSED, HOURS), [[0.1393], [0.8607]]))
def logreg_predict(
    new_x: NewX,
    known_y: KnownY,
    known_x: KnownX,
    terms: Terms = None,
    loss: Loss = "likelihood",
    positive: Positive = None,
) -> Rows:
    """The probability of the positive label for each new row, by logistic regression."""
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, fit = logistic_model(training, loss, positive)
    return new.per_row(fit.predict(x), f"Probability of {target.outcome}")


_WITH_OUTLIER = [["Cost"], [12], [14], [16], [95], [20], [22]]


@cell_function(
    "Predict",
    example=Example((_WITH_OUTLIER, HOURS), [["Term", "Coefficient"], ["Intercept", 10], ["Hours", 2]]),
)
def medianreg(known_y: KnownY, known_x: KnownX, terms: Terms = None, quantile: Quantile = 0.5) -> Rows:
    """Regression by least absolute error, which outliers in known_y cannot drag; or any other quantile.

    Columns and `terms` are read as in LINREG. Where several fits are equally good, the result lies between
    them.
    """
    training = read_training(known_y, known_x, terms)
    target, fit = quantile_model(training, quantile)
    return target.named_in(_coefficients(training.design, fit.coefficients, {}))


@cell_function("Predict", per_row="new_x", example=Example(([[4], [7]], _WITH_OUTLIER, HOURS), [[18], [24]]))
def medianreg_predict(
    new_x: NewX, known_y: KnownY, known_x: KnownX, terms: Terms = None, quantile: Quantile = 0.5
) -> Rows:
    """The median, or another quantile, that a quantile regression predicts for each new row."""
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, fit = quantile_model(training, quantile)
    return new.per_row(fit.predict(x), f"Predicted {target.outcome}")
