"""The result sheets of Bag and Boost."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.predict.evaluation import round_cutoffs
from datasmart_xl.tables.models.target import read_two_labels
from datasmart_xl.tools.buttons.prediction.book_rows import BookRows, book_rows, positive_among_many
from datasmart_xl.tools.buttons.prediction.cutoffs import (
    CHART_ROWS,
    cutoff_table,
    gains_chart,
    roc_chart,
    with_header,
)
from datasmart_xl.tools.buttons.prediction.problem import Problem
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells, choose, joined, number, percent
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_MOST_BARS, _WEAK_AUC = 10, 0.6


@dataclass(frozen=True)
class Method:
    """`variant` is the label, note and option of the setting that the method alone has."""

    function: str
    sheet: str
    name: str
    cutoff: float
    cutoff_note: str
    variant: tuple[str, str, str]


BAGGING = Method(
    "BAG",
    "Bag",
    "Bagged stumps",
    0.5,
    "The share of votes that flags a row.",
    ("Seed", "Another whole number gives other random draws.", "seed"),
)
BOOSTING = Method(
    "BOOST",
    "Boost",
    "Boosted stumps",
    0,
    "The sum of alphas that flags a row.",
    ("Rules", "standard is AdaBoost; book is chapter 7's arithmetic.", "rules"),
)


def stump_sheet(
    context: Context, problem: Problem, method: Method, positive: str | None, count: int, variant: int | str
) -> Outcome:
    known, judged, rows = problem.known, problem.judged, book_rows(problem)
    target = read_two_labels(rows.training(context.book).y, positive_among_many(known, positive))
    result = ResultSheets(context, method.sheet, f"{method.name} for {known.target.name}")
    _say_what_was_read(result, problem, rows, len(target.values))
    label = result.setting(
        "Label to look for", target.positive, "A high score points to it.", option="positive"
    )
    title, note, option = method.variant
    model = (
        *(rows.y, rows.x, result.setting("Stumps", count, "How many one-question rules vote.", option="n")),
        *(result.setting(title, variant, note, option=option), label),
        result.working.cell("Columns used", rows.terms) if rows.terms else None,
    )

    heading = "The test rows, scored" if problem.test else "Every row, scored by stumps that never saw it"
    result.details.rows_of(heading, judged.table, judged.identifying)
    call = Call(f"{method.function}_HELD_OUT", *model)
    if problem.test:
        call = Call(f"{method.function}_PREDICT", rows.judged_x, *model)
    scored = result.details.per_row(judged.table, call, ["Score"], {0: "0.000"})
    scores = with_header(scored, judged.table.has_header)
    _say_accuracy(result, problem, method, rows, scores, label)
    values = np.array([cell for cell in scores.values if isinstance(cell, float)])
    cutoffs = round_cutoffs(values).tolist()
    cutoff_table(result.details, "What each cutoff would flag", rows.judged_y, scores, cutoffs, label)
    roc_chart(result.details, rows.judged_y, scores, [method.name], label)
    gains_chart(result, rows.judged_y, scores, label)

    sheet = result.another_sheet("stumps")
    stumps = sheet.live("The stumps, in order", Call(f"{method.function}_STUMPS", *model), grows="down")
    ranked = sheet.live(
        "What moves the score", Call(f"{method.function}_IMPORTANCE", *model), shows={"Importance": "0%"}
    )
    names, shares = (ranked.column(at).part(height=min(_MOST_BARS, ranked.body.area.height)) for at in (0, 1))
    result.say(names.cell(), " moves the score most, with ", shares.cell(), " of the importance.")
    bars = [Series("Importance", shares.area, names.area, label="value")]
    result.chart(
        "bar", "What moves the score most", bars, Axis(), Axis("", "0%", 0, visible=False), rows=CHART_ROWS
    )
    shown = [name for name in stumps.header if name in ("Feature", "Test", "Impurity", "Error", "Alpha")]
    result.table("The first stumps", {name: stumps.column(name) for name in shown}, rows=8)
    return result.finish()


def _say_what_was_read(result: ResultSheets, problem: Problem, rows: BookRows, count: int) -> None:
    known = problem.known
    result.read(known.table, [known.target, *problem.used], count)
    if rows.y.height < known.area.height:
        result.left_out(f"The rows after {rows.y.bottom}", f"they have no {known.target.name} yet")
    if rows.filled:
        names = listing([column.name for column in rows.filled], 6)
        result.note(f"Blanks in {names} were filled with the known rows' median or commonest label.")


def _say_accuracy(
    result: ResultSheets, problem: Problem, method: Method, rows: BookRows, scores: Cells, label: Cells
) -> None:
    name = problem.known.target.name
    auc = result.working.live(
        "", Call("AUC", rows.judged_y, scores, label), header=["AUC"], shows={0: "0.000"}
    ).column(0)
    opening = "On the test rows, " if problem.test else "On rows that they have not seen, "
    result.headline(
        choose(f"{auc}<{_WEAK_AUC}", f"These columns say little about {name}: ", opening),
        *(f"the stumps predict {name} = ", label, " with an AUC of ", auc, ", where guessing has 0.5."),
        weak=auc.value < _WEAK_AUC,
    )
    cutoff = result.setting("Cutoff", method.cutoff, method.cutoff_note)
    call = Call("CONFUSION", rows.judged_y, scores, cutoff, label)
    counts = result.details.live("At the cutoff", call, shows={1: "#,##0", 2: "#,##0"}).whole
    hits, misses, alarms, rest = (counts.cell(row, column) for row in (1, 2) for column in (1, 2))
    caught = joined(
        number(hits, 0),
        " of the ",
        number(f"{hits}+{misses}", 0),
        " cases (",
        percent(f"{hits}/({hits}+{misses})"),
    )
    wrong = joined(
        number(alarms, 0),
        " of the other ",
        number(f"{alarms}+{rest}", 0),
        " rows (",
        percent(f"{alarms}/({alarms}+{rest})"),
    )
    result.say("A cutoff of ", number(cutoff), " catches ", caught, ") and wrongly flags ", wrong, ").")
