"""Bagged and boosted stumps."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from datasmart_xl.analytics.predict.validation import deal_folds, out_of_fold
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.predict.arguments import (
    KnownX,
    KnownY,
    NewX,
    Positive,
    Terms,
    refuse_lone_label,
)
from datasmart_xl.tables.models.design import Design
from datasmart_xl.tables.models.target import Target, read_two_labels
from datasmart_xl.tables.models.training import Training, read_training

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.stumps import Stumps

MOST_STUMPS = 10_000
_FOLDS = 5
# Rows × columns × stumps: about a minute's work.
_MOST_STUMP_WORK = 40_000_000_000

Count = Annotated[int, Arg("How many stumps.", minimum=1, maximum=MOST_STUMPS)]
Rules = Annotated[
    Literal["standard", "book"], "standard is AdaBoost; book is chapter 7's arithmetic exactly."
]

BOUGHT = [["Bought"], [0], [0], [0], [1], [0], [1], [1], [1], [1]]
_COUPON = [["Coupon"], [0], [0], [0], [0], [0], [1], [1], [1], [1]]
VISITS: Rows = [["Coupon", "Region"], *[[0, "North"]] * 5, *[[1, "North"]] * 4]
ALL_COUPON: Rows = [["Feature", "Importance"], ["Coupon", 1], ["Region", 0]]


@cached
def _bag(x: np.ndarray, y: np.ndarray, count: int, seed: int) -> "Stumps":
    from datasmart_xl.analytics.predict.stumps import bag

    return bag(x, y, count, seed)


@cached
def _boost(x: np.ndarray, y: np.ndarray, count: int, book: bool) -> "Stumps":
    from datasmart_xl.analytics.predict.stumps import boost

    return boost(x, y, count, book)


def _stump_target(training: Training, count: int, positive: Cell) -> Target:
    if training.x.size * count > _MOST_STUMP_WORK:
        raise InputError(
            f"n is {count:,}; this much data allows {_MOST_STUMP_WORK // training.x.size:,} stumps."
        )
    return read_two_labels(training.y, positive)


def bagged_model(training: Training, count: int, seed: int, positive: Cell) -> tuple[Target, "Stumps"]:
    target = _stump_target(training, count, positive)
    return target, _bag(training.x, target.values, count, seed)


def boosted_model(training: Training, count: int, rules: str, positive: Cell) -> tuple[Target, "Stumps"]:
    target = _stump_target(training, count, positive)
    return target, _boost(training.x, target.values, count, rules == "book")


def _is_flag(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def stump_questions(training: Training, stumps: "Stumps") -> tuple[list[str], list[str]]:
    """Each stump's feature, and the test that a row passes to get a positive vote."""
    flags = {at for at in set(stumps.columns.tolist()) if at >= 0 and _is_flag(training.x[:, at])}
    cuts = list(zip(stumps.columns.tolist(), stumps.thresholds.tolist(), stumps.above.tolist(), strict=True))
    worded = {cut: _question(training.design, *cut, is_binary=cut[0] in flags) for cut in set(cuts)}
    return [worded[cut][0] for cut in cuts], [worded[cut][1] for cut in cuts]


def _question(design: Design, column: int, threshold: float, above: bool, is_binary: bool) -> tuple[str, str]:
    if column < 0:
        return "(every row)", "always" if above else "never"
    coded = design.coded[column]
    if len(coded.term) == 1 and coded.levels[0] is not None:
        label = design.level_name(coded.term[0], coded.levels[0])
        return design.term_name(coded.term), f"{'=' if above else '<>'} {label}"
    if is_binary:
        return design.name(coded), f"= {int(above)}"
    return design.name(coded), f"{'>' if above else '<='} {cell_text(threshold)}"


@cell_function("Predict", example=Example((BOUGHT, _COUPON, 3), [["Feature", "Test"], ["Coupon", "= 1"]]))
def bag_stumps(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """Bagged decision stumps, a row a stump: its feature, its test and its Gini impurity.

    Each stump is the purest split among √p random features, on a random two thirds of the rows. It votes for
    the positive label where its test holds, which is the side with the greater share of that label.
    """
    training = read_training(known_y, known_x, terms)
    target, stumps = bagged_model(training, n, seed, positive)
    return target.named_in(
        table(["Feature", "Test", "Impurity"], *stump_questions(training, stumps), stumps.losses)
    )


@cell_function("Predict", per_row="new_x", example=Example(([[0], [1]], BOUGHT, _COUPON), [[0], [1]]))
def bag_predict(
    new_x: NewX,
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """For each new row, the share of the bagged stumps that vote for the positive label.

    The share ranks rows well, but it is not a probability.
    """
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, stumps = bagged_model(training, n, seed, positive)
    return new.per_row(stumps.predict(x), f"Votes for {target.outcome}")


@cell_function(
    "Predict",
    example=Example(
        (BOUGHT, _COUPON, 3), [["Feature", "Test", "Error", "Alpha"], ["Coupon", "= 1", 0.1111, 1.0397]]
    ),
)
def boost_stumps(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    rules: Rules = "standard",
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """Boosted decision stumps, oldest first: each one's feature, test, weighted error and alpha.

    Each stump has the least weighted error, and alpha is ½ ln((1 − error) / error). It adds alpha to a row's
    score where its test holds, and takes it away elsewhere. A stump with no error is the last.

    `standard` multiplies the weights of wrong rows by exp(2 × alpha), and may add a stump for `(every row)`,
    which serves as an intercept. `book` multiplies them by exp(alpha), and fixes which side of each split is
    positive before the first round.
    """
    training = read_training(known_y, known_x, terms)
    target, stumps = boosted_model(training, n, rules, positive)
    assert stumps.alphas is not None
    columns = *stump_questions(training, stumps), stumps.losses, stumps.alphas
    return target.named_in(table(["Feature", "Test", "Error", "Alpha"], *columns))


@cell_function(
    "Predict", per_row="new_x", example=Example(([[0], [1]], BOUGHT, _COUPON, 1), [[-1.0397], [1.0397]])
)
def boost_predict(
    new_x: NewX,
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    rules: Rules = "standard",
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """For each new row, the boosted stumps' sum of ±alpha. Above 0 leans to the positive label."""
    training = read_training(known_y, known_x, terms)
    new, x = training.design.read_new(new_x)
    target, stumps = boosted_model(training, n, rules, positive)
    return new.per_row(stumps.predict(x), f"Score for {target.outcome}")


@cell_function("Predict", example=Example((BOUGHT, VISITS, 20), ALL_COUPON))
def bag_importance(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """Each column's share of the spread in the bagged stumps' votes, largest first.

    A column's spread is the standard deviation, over the known rows, of the votes of the stumps that ask
    about it.
    """
    training = read_training(known_y, known_x, terms)
    _, stumps = bagged_model(training, n, seed, positive)
    return importance_table(
        training.design, np.bincount(training.design.groups, stumps.importances(training.x))
    )


@cell_function("Predict", example=Example((BOUGHT, VISITS, 20), ALL_COUPON))
def boost_importance(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    rules: Rules = "standard",
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """Each column's share of the spread in the boosted stumps' scores, largest first.

    It is measured as in BAG_IMPORTANCE, so stumps that cancel each other count for nothing.
    """
    training = read_training(known_y, known_x, terms)
    _, stumps = boosted_model(training, n, rules, positive)
    return importance_table(
        training.design, np.bincount(training.design.groups, stumps.importances(training.x))
    )


@cell_function("Predict", example=Example((BOUGHT, _COUPON), [["Votes for Bought = 1"], [0]]))
def bag_held_out(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """BAG_PREDICT's result for each known row, from stumps fitted without that row's fifth of the table."""
    training = read_training(known_y, known_x, terms)
    target = _stump_target(training, n, positive)
    scores = _held_out(training, target, lambda x, y: _bag(x, y, n, seed))
    return training.design.table.per_row(scores, f"Votes for {target.outcome}")


@cell_function("Predict", example=Example((BOUGHT, _COUPON), [["Score for Bought = 1"]]))
def boost_held_out(
    known_y: KnownY,
    known_x: KnownX,
    n: Count = 200,
    rules: Rules = "standard",
    positive: Positive = None,
    terms: Terms = None,
) -> Rows:
    """BOOST_PREDICT's result for each known row, from stumps fitted without that row's fifth of the table."""
    training = read_training(known_y, known_x, terms)
    target = _stump_target(training, n, positive)
    scores = _held_out(training, target, lambda x, y: _boost(x, y, n, rules == "book"))
    return training.design.table.per_row(scores, f"Score for {target.outcome}")


def _held_out(
    training: Training, target: Target, fit: Callable[[np.ndarray, np.ndarray], "Stumps"]
) -> np.ndarray:
    refuse_lone_label(target)
    fold_of = deal_folds(target.values, min(_FOLDS, len(target.values)), 0, two_labels=True)
    return out_of_fold([lambda x, y, new: fit(x, y).predict(new)], training.x, target.values, fold_of)[:, 0]


def importance_table(design: Design, weights: np.ndarray) -> Rows:
    """The terms with their shares of these weights, largest first."""
    shares = weights / (weights.sum() or 1)
    order = np.argsort(-shares, kind="stable")
    return table(
        ["Feature", "Importance"], [design.term_name(design.terms[at]) for at in order], shares[order]
    )
