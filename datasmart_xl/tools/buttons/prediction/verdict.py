"""How good Predict's model is on rows that it has not seen: the headline, key figures and a chart."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.tools.buttons.prediction.cutoffs import (
    CHART_ROWS,
    GUESSING_COLOUR,
    gains_chart,
    with_header,
)
from datasmart_xl.tools.buttons.prediction.model import SHARE, Model
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells, choose, joined, number, percent, spell
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_WEAK_AUC, _WEAK_GAIN = 0.6, 0.05
_MOST_POINTS, _MOST_BARS, _MOST_LABELLED_BARS, _CONFUSIONS = 600, 26, 10, 4


@dataclass(frozen=True)
class _Verdict:
    """`sentence` can follow a comma. `is_weak` is a formula, so that the headline follows the data."""

    sentence: list[Any]
    is_weak: str


class _Accuracy:
    """The cells of AUTOPREDICT_ACCURACY, by the measure's name."""

    def __init__(self, block: Block) -> None:
        self._block = block

    def of(self, measure: str, shows: str = SHARE, column: str = "Model") -> Cells:
        at = self._block.column("Measure").values.index(measure)
        return self._block.column(column).cell(at).shown_as(shows)

    def guessing(self, measure: str, shows: str = SHARE) -> Cells:
        return self.of(measure, shows, "Guessing")


def add_verdict(result: ResultSheets, model: Model) -> bool:
    """Adds every judged row's prediction too. Returns whether the model is hardly better than guessing."""
    test, labels = model.problem.test, model.rows.outcome.labels
    call = model.call("AUTOPREDICT_ACCURACY", *([test.y, test.area] if test else []))
    accuracy = _Accuracy(result.working.live("Accuracy", call))
    scored = _scored_rows(result, model)
    judge = _quantity if not labels else _two_labels if len(labels) == 2 else _many_labels
    verdict = judge(result, model, accuracy, scored)
    is_weak = bool(result.evaluate(verdict.is_weak)[0][0])
    _headline(result, model, verdict, is_weak)
    result.figure("Rows judged", accuracy.of("Rows judged"), _how_judged(model), "#,##0")
    result.figure("Models blended", accuracy.of("Blend", styles.TEXT_FORMAT))
    return is_weak


def _headline(result: ResultSheets, model: Model, verdict: _Verdict, is_weak: bool) -> None:
    """A leak comes first, and then any weakness."""
    leaks, is_forward = model.leaks, model.rows.time_column and not model.problem.test
    names, is_one = listing(leaks.columns, 4), len(leaks.columns) == 1
    warning, weakness = "", f"These columns say little about {model.name}: "
    opening = "Predicting forward in time, " if is_forward else "On rows that it has not seen, "
    if leaks.columns:
        warning = f"{names} {'gives' if is_one else 'give'} the answer away. "
        opening = f"{'With' if leaks.kept else 'Without'} {'it' if is_one else 'them'}, "
        opening += "and predicting forward in time, " if is_forward else ""
        weakness = "The other columns say little: "
        caution = f"The figures hold only if {names} will be known beforehand."
        advice = caution if leaks.kept else "A model that used this would look perfect, and fail on new rows."
        result.say(f"In this table, {'; '.join(leaks.reasons[:3])}. {advice}")
    result.headline(
        warning,
        choose(verdict.is_weak, weakness, opening),
        *verdict.sentence,
        weak=is_weak or bool(warning and leaks.kept),
    )
    if is_weak:
        result.say(
            f"Do not act on these predictions yet. Add columns that could bear on {model.name} and are known "
            "beforehand, or more rows, and press Refresh."
        )


def _how_judged(model: Model) -> str:
    if model.problem.test:
        return f"The test rows, {model.problem.test.area}."
    if dates := model.rows.time_column:
        return f"The later half by {dates.name}, each predicted only from earlier rows."
    return "Each was predicted by models fitted without it."


def _scored_rows(result: ResultSheets, model: Model) -> Block:
    judged, test = model.problem.judged, model.problem.test
    heading = (
        "The test rows, predicted" if test else "Every row, predicted by models that never saw its outcome"
    )
    result.details.rows_of(heading, judged.table, judged.identifying)
    call = Call("AUTOPREDICT", test.area, *model.settings) if test else model.call("AUTOPREDICT_HELD_OUT")
    header = ["Prediction", *(["Probability"] if model.rows.outcome.labels else ["Lower", "Upper"])]
    return result.details.per_row(judged.table, call, header, model.prediction_formats)


def _two_labels(result: ResultSheets, model: Model, accuracy: _Accuracy, scored: Block) -> _Verdict:
    judged, auc = model.problem.judged, accuracy.of("AUC", "0.00")
    caught, overall = accuracy.of("Caught in the top fifth"), accuracy.guessing("Rate in the top fifth")
    result.tile("Rate among the top 20%", accuracy.of("Rate in the top fifth", model.shows))
    result.tile("Rate among all rows", overall.shown_as(model.shows))
    result.tile("Rows predicted right", accuracy.of("Share right"))
    result.tile("AUC: 0.5 is guessing, 1 is perfect", auc)

    assert model.positive is not None
    gains_chart(result, judged.y, with_header(scored, judged.table.has_header, "Probability"), model.positive)

    # Two standard errors of the AUC of guessing, so that a few lucky rows do not pass for a result.
    luck = 2 / math.sqrt(12 * accuracy.of("Rows judged").value * overall.value * (1 - overall.value))
    sentence = [
        "the 20% that the model ranks highest hold ",
        caught,
        " of the cases of ",
        model.outcome,
        ", ",
    ]
    sentence += [number(f"5*{caught}", 1), " times as many as guessing would."]
    return _Verdict(sentence, f"{auc}<{max(_WEAK_AUC, min(0.5 + luck, 0.95)):.3f}")


def _many_labels(result: ResultSheets, model: Model, accuracy: _Accuracy, scored: Block) -> _Verdict:
    judged, right, guessed = (
        model.problem.judged,
        accuracy.of("Share right"),
        accuracy.guessing("Share right"),
    )
    result.tile("Rows predicted right", right)
    result.tile("Right by guessing the commonest label", guessed)
    result.tile("Labels", len(model.rows.outcome.labels))

    pair = judged.y, with_header(scored, judged.table.has_header, "Prediction")
    shows: Formats = {
        "Rows": "#,##0",
        "Found": SHARE,
        "Right when predicted": SHARE,
        "Share of the label": SHARE,
    }
    by_label = result.details.live(
        "Accuracy by label", Call("LABEL_ACCURACY", *pair), shows=shows, grows="down"
    )
    confusions = result.working.live("Confusions", Call("COMMON_CONFUSIONS", *pair, _CONFUSIONS), shows=shows)
    labels, found = (
        by_label.column(name).part(height=min(by_label.body.area.height, _MOST_BARS))
        for name in ("Label", "Found")
    )
    is_labelled = len(found.values) <= _MOST_LABELLED_BARS
    bars = [Series("Found", found.area, labels.area, label="value" if is_labelled else None)]
    result.chart(
        "column",
        "Share of each label's rows predicted right",
        bars,
        Axis(model.name),
        Axis("", SHARE, 0, visible=not is_labelled),
        rows=CHART_ROWS,
    )
    result.table("The commonest confusions", confusions)

    luck = 2 * math.sqrt(guessed.value * (1 - guessed.value) / accuracy.of("Rows judged").value)
    sentence = [
        f"the model gets {model.name} right ",
        right,
        " of the time, against ",
        guessed,
        " for guessing.",
    ]
    return _Verdict(sentence, f"{right}-{guessed}<{max(luck, _WEAK_GAIN * (1 - guessed.value)):.4f}")


def _quantity(result: ResultSheets, model: Model, accuracy: _Accuracy, scored: Block) -> _Verdict:
    is_date = model.problem.known.target.kind == "date"
    shows, unit = ("#,##0.0", " days") if is_date else (model.shows, "")
    miss, guessed = accuracy.of("Average miss", shows), accuracy.guessing("Average miss", shows)
    guess = "the recent average" if model.rows.time_column else "the average"
    result.tile("Average miss", miss)
    result.tile("Half of the misses are under", accuracy.of("Median miss", shows))
    result.tile("Average miss by guessing", guessed)
    result.tile("R²: the variation explained", accuracy.of("R²", "0.00"))
    _predicted_against_actual(result, model, scored)

    gain = f"1-{miss}/{guessed}"
    closer = choose(f"{gain}>=0.005", joined(percent(gain), " less than"), "no less than")
    sentence = [
        f"the model misses {model.name} by ",
        miss,
        f"{unit} on average, ",
        closer,
        f" guessing {guess}.",
    ]
    squared = f"{accuracy.of('Root mean squared error')}/{accuracy.guessing('Root mean squared error')}"
    return _Verdict(sentence, f"{squared}>{1 - _WEAK_GAIN}")


def _predicted_against_actual(result: ResultSheets, model: Model, scored: Block) -> None:
    """Of some rows that have both numbers, since one text among the x values has Excel plot 1, 2, 3."""
    judged, predicted = model.problem.judged, scored.column("Prediction")
    first = int(judged.table.has_header)
    cells = judged.table.grid.rows[first:]

    def numbers_in(index: int) -> list[int]:
        pairs = enumerate(zip(cells, predicted.values, strict=False))
        return [
            at for at, (row, guess) in pairs if isinstance(row[index], float) and isinstance(guess, float)
        ]

    def copy(header: str, source: Any, shows: str) -> Computed:
        return Computed(header, f"IFERROR(INDEX({spell(source)},{places.first})+0,NA())", shows)

    complete = numbers_in(judged.target.index)
    if not complete:
        return
    some = np.array(complete[:: math.ceil(len(complete) / _MOST_POINTS)])
    places = result.working.values("Points", [["Place"], *(some[:, None] + 1).tolist()]).column(0)
    columns = [copy("Actual", judged.y.part(first), model.shows), copy("Predicted", predicted, model.shows)]
    dates = None if model.problem.test else model.rows.time_column
    # Where several rows share a date, as stores do, a line through time would only zigzag.
    if dates and len({cells[at][dates.index] for at in numbers_in(dates.index)}) == len(complete):
        columns.append(copy("Date", judged.area.part(first, dates.index, None, 1), "mmm yy"))
    points = result.working.formulas("", len(some), columns, beside=True)
    actual, guesses = points.column("Actual").area, points.column("Predicted").area
    if dates and len(columns) > 2:
        days = points.column("Date")
        series = [
            Series("Actual", actual, days.area, GUESSING_COLOUR, "markers", marker_size=3),
            Series("Predicted from earlier rows", guesses, days.area, draw="thin"),
        ]
        x, y = Axis("", "mmm yy", min(days.values), max(days.values)), Axis(model.name)
    else:
        series = [
            Series("Rows", guesses, actual, draw="markers", marker_size=3, in_legend=False),
            Series("A perfect prediction", actual, actual, GUESSING_COLOUR, "thin"),
        ]
        x, y = Axis(f"Actual {model.name}"), Axis("Predicted")
    result.chart("scatter", "Predicted against actual", series, x, y, rows=CHART_ROWS, legend=True)
