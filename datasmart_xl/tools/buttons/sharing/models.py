"""The model behind a call of one of our functions, as a scorecard with the user's names and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from datasmart_xl.analytics.clusters import METRIC_OF
from datasmart_xl.analytics.predict import evaluation, scorecard
from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.predict.automatic.rules import median_fills
from datasmart_xl.analytics.predict.scorecard import Factor, Scorecard
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.functions.clustering import kmeans, segments
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.functions.predict import regression
from datasmart_xl.functions.predict.explanations import rules_of
from datasmart_xl.functions.predict.fitted import fit
from datasmart_xl.functions.predict.stumps import bagged_model, boosted_model
from datasmart_xl.tables.models.examples import KnownRows, read_known_rows
from datasmart_xl.tables.models.training import read_training

Form = Literal["best", "regression", "stumps", "tree"]

# Where a result has several models, the first of these is its main one.
SHARED_FUNCTIONS = [
    *("AUTOPREDICT_ACCURACY", "AUTOPREDICT", "AUTOPREDICT_HELD_OUT", "AUTOPREDICT_RANKING"),
    *("AUTOPREDICT_REASONS", "AUTOPREDICT_DRIVERS", "AUTOPREDICT_EFFECTS", "PREDICT_RULES"),
    *(f"{model}{part}" for model in ("LOGREG", "LINREG") for part in ("", "_PREDICT", "_STATS")),
    *("MEDIANREG", "MEDIANREG_PREDICT"),
    *(f"{model}_{part}" for model in ("BAG", "BOOST") for part in ("STUMPS", "PREDICT", "IMPORTANCE")),
    *("SEGMENT_LABELS", "SEGMENTS", "KMEANS_LABELS", "KMEANS_ASSIGN", "KMEANS_CENTERS"),
]


@dataclass(frozen=True)
class Input:
    """A column to type in. `levels` are its labels, or `None` for numbers and dates."""

    name: str
    levels: Sequence[Cell] | None
    is_date: bool = False


@dataclass(frozen=True)
class SharedModel:
    """`x` has the known rows, with dates as serials. `outputs` name the card's columns, if it has several.

    `result` heads what the sheet works out, and `findings` say what the model is.
    """

    card: Scorecard
    inputs: Sequence[Input]
    x: np.ndarray
    result: str
    findings: Sequence[str]
    outputs: Sequence[Cell] = ()
    shows: Literal["number", "share", "date"] = "number"


def shared_model(function: str, given: Mapping[str, Any], form: Form) -> SharedModel:
    """`given` has the function's arguments by name."""
    family = function.partition("_")[0]
    if family == "AUTOPREDICT":
        return _stand_in(given, form)
    if family == "PREDICT":
        return _tree(given)
    return _clusters(family, given) if "data" in given else _book_model(family, given)


def _with_serials(rows: KnownRows) -> Examples:
    dates = np.array([kind == "date" for kind in rows.kinds])
    return replace(rows.examples, x=rows.examples.x + dates * rows.serial(0))


def _of_raw_table(rows: KnownRows, examples: Examples, card: Scorecard, findings: list[str]) -> SharedModel:
    inputs = [
        Input(column.name, column.labels(blanks=True).levels if kind == "label" else None, kind == "date")
        for column, kind in zip(rows.columns, rows.kinds, strict=True)
    ]
    outcome = rows.outcome
    model = SharedModel(card, inputs, examples.x, f"Predicted {outcome.name}", findings)
    if len(outcome.labels) == 2:
        result = f"Probability of {outcome.name} = {cell_text(outcome.positive)}"
        return replace(model, result=result, shows="share")
    return replace(model, outputs=outcome.labels, shows="date" if outcome.column.kind == "date" else "number")


def _tree(given: Mapping[str, Any]) -> SharedModel:
    rows = read_known_rows(*(given[name] for name in ("known_y", "known_x", "positive", "terms", "treat_as")))
    card, shift = (
        scorecard.of_rules(rules_of(rows.examples, given["rules"]), median_fills(rows.x)),
        rows.serial(0),
    )
    dates = np.array([kind == "date" for kind in rows.kinds])
    terms = [
        tuple(
            replace(each, values=(each.values[0] + shift,)) if dates[each.column] else each for each in term
        )
        for term in card.terms
    ]
    card = replace(card, terms=terms, fills=card.fills + dates * shift)
    said = f"The model is a small tree of {len(terms)} rules, learnt from {len(rows.known):,} rows."
    return _of_raw_table(rows, _with_serials(rows), card, [said])


def _stand_in(given: Mapping[str, Any], form: Form) -> SharedModel:
    from datasmart_xl.analytics.predict.automatic.stand_ins import best_stand_in

    model = fit(*(given[name] for name in ("known_y", "known_x", "seed", "positive", "terms", "treat_as")))
    rows, examples = model.rows, _with_serials(model.rows)
    if form == "stumps" and examples.labels != 2:
        raise InputError(f"Stumps predict one of two labels, which {rows.outcome.name} does not hold.")
    plain = best_stand_in(
        examples, model.seed, ["regression", "stumps", "tree"] if form == "best" else [form]
    )
    blended, actual = model.unseen_estimates()[rows.known[plain.judged]], examples.y[plain.judged]
    if not examples.labels:
        misses = [np.abs(each[:, 0] - actual).mean() for each in (plain.held_out, blended)]
        decimals = int(np.clip(2 - np.floor(np.log10(max(misses) or 1)), 0, 8))
        own, full = (f"{miss:,.{decimals}f}" for miss in misses)
        said = f"it misses by {own} on average"
    elif examples.labels == 2 and np.ptp(actual):
        areas = (evaluation.area_under_curve(actual == 1, each[:, 1]) for each in (plain.held_out, blended))
        own, full = (f"{area:.3f}" for area in areas)
        said = f"its AUC (0.5 is guessing, 1 is perfect) is {own}"
    else:
        own, full = (f"{np.mean(each.argmax(axis=1) == actual):.1%}" for each in (plain.held_out, blended))
        said = f"its share right is {own}"
    findings = [
        f"Predict's full model cannot be written as formulas, so this sheet uses {plain.name}, learnt from "
        f"the same {len(examples):,} rows.",
        f"On rows that it has not seen, {said}, against {full} for the full model.",
    ]
    return _of_raw_table(rows, examples, plain.card, findings)


def _book_model(family: str, given: Mapping[str, Any]) -> SharedModel:
    training = read_training(given["known_y"], given["known_x"], given["terms"])
    design = training.design
    place = {column.index: at for at, column in enumerate(design.sources)}
    terms = [
        tuple(
            Factor(place[index]) if level is None else Factor(place[index], "among", (level,))
            for index, level in zip(coded.term, coded.levels, strict=True)
        )
        for coded in design.coded
    ]
    inputs = [
        Input(c.name, c.labels().levels if c.kind == "text" else None, c.kind == "date")
        for c in design.sources
    ]
    x = np.column_stack([design.values(column, column) for column in design.sources]).astype(float)
    fills = np.zeros(len(inputs)) if design.table.blanks_are_zero else median_fills(x)
    for at, each in enumerate(inputs):
        fills[at] = np.bincount(x[:, at].astype(int)).argmax() if each.levels else fills[at]

    shows: Literal["number", "share", "date"] = "date" if training.y.kind == "date" else "number"
    if family in ("BAG", "BOOST"):
        if any(len(term) > 1 and any(each.test == "value" for each in term) for term in terms):
            raise InputError(
                "Stumps that cut a product of numbers cannot be shared. Give it a column of its own."
            )
        if family == "BAG":
            target, stumps = bagged_model(training, given["n"], given["seed"], given["positive"])
            name, result, shows = "bagged stumps", "Votes for", "share"
        else:
            target, stumps = boosted_model(training, given["n"], given["rules"], given["positive"])
            name, result = "boosted stumps", "Score for"
        card = scorecard.of_stumps(stumps, terms, fills)
    else:
        name, result = "linear regression", "Predicted"
        fitted: Any
        if family == "LOGREG":
            target, fitted = regression.logistic_model(training, given["loss"], given["positive"])
            name, result, shows = "logistic regression", "Probability of", "share"
        elif family == "LINREG":
            target, fitted = regression.linear_model(training, given["positive"])
        else:
            (target, fitted), name = (
                regression.quantile_model(training, given["quantile"]),
                "quantile regression",
            )
        weights = np.nan_to_num(fitted.coefficients)[:, None]
        card = Scorecard([(), *terms], weights, fills, "logistic" if family == "LOGREG" else "plain")
    said = (
        f"The model is {name}, learnt from {len(x):,} rows. It scores a row exactly as {family}_PREDICT does."
    )
    return SharedModel(card, inputs, x, f"{result} {target.outcome}", [said], shows=shows)


def _clusters(family: str, given: Mapping[str, Any]) -> SharedModel:
    if given["method"] == "medians":
        raise InputError('Clusters made by the method "medians" cannot be shared. Choose another method.')
    settings = [given[name] for name in ("data", "k", "method", "standardize", "seed", "columns")]
    answers, model = (kmeans if family == "KMEANS" else segments).fitted(*settings)
    centres, counts = model.clustering.centres, [len(levels or ()) for levels in answers.levels]
    if len(centres) < 2:
        raise InputError("All the rows are in one group, so there is nothing to share.")
    card = scorecard.of_centres(centres, model.encoding, counts, METRIC_OF[given["method"]] == "cosine")
    if answers.table.blanks_are_zero:
        terms = [tuple(each for each in term if each.test != "filled") for term in card.terms]
        card = replace(card, terms=terms, fills=np.nan_to_num(card.fills))
    noun = "Cluster" if family == "KMEANS" else "Segment"
    outputs: Sequence[Cell] = range(1, len(centres) + 1)
    if family != "KMEANS":
        named = {row[-2]: row[-1] for row in evaluate("SEGMENT_LABELS", *settings, given.get("names"))}
        outputs = [f"{number}: {named[number]}" for number in outputs]
    inputs = [Input(name, levels) for name, levels in zip(answers.names, answers.levels, strict=True)]
    said = (
        f"Each row joins the nearest of {len(centres)} {noun.lower()}s, which were found in "
        f"{len(model.clustering.labels):,} rows. That is the one with the greatest sum of weights."
    )
    return SharedModel(card, inputs, answers.values, noun, [said], outputs)
