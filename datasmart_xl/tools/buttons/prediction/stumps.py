"""The Bag and Boost buttons: a sheet of stumps, or the stumps written into a model that the user built."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from datasmart_xl.analytics.predict.evaluation import round_cutoffs
from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Seed
from datasmart_xl.functions.predict.ensembles import (
    MOST_STUMPS,
    Rules,
    bagged_model,
    boosted_model,
    stump_questions,
)
from datasmart_xl.tables.models.target import read_two_labels
from datasmart_xl.tools.buttons.prediction import blocks
from datasmart_xl.tools.buttons.prediction.problem import (
    Data,
    LeaveOut,
    PositiveLabel,
    Problem,
    TargetName,
    TestRows,
    positive_of,
    read_problem,
    suggest_problem,
)
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets.formulas import Call, Cells, number, percent
from datasmart_xl.tools.sheets.report import Report
from datasmart_xl.workbook.edits import Axis, Series, SetValues

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.stumps import Stumps

Count = Annotated[int, Arg("How many stumps.", minimum=1, maximum=MOST_STUMPS, label="Stumps")]
Output = Annotated[
    Area | None, Arg("Cells to write the stumps into, instead of making a sheet.", label="Write into")
]
Direction = Annotated[
    Literal["across", "down"],
    "From one cell: a stump a column, or a stump a row. A range's shape settles it.",
]

_NEVER = "never"


@dataclass(frozen=True)
class _Method:
    """`weight` is the column of the stumps that gives their say, where they are not equal."""

    function: str
    sheet: str
    name: str
    cutoff: float
    cutoff_note: str
    weight: str | None = None


_BAGGING = _Method("BAG", "Bag", "Bagged stumps", 0.5, "The share of votes that flags a row.")
_BOOSTING = _Method("BOOST", "Boost", "Boosted stumps", 0, "The sum of alphas that flags a row.", "Alpha")


@tool("Bag", group="Predict", icon="DiagramRadialInsertClassic", order=11, suggest=suggest_problem)
def bag(
    context: Context,
    data: Data,
    target: TargetName,
    leave_out: LeaveOut = None,
    positive: PositiveLabel = None,
    test: TestRows = None,
    n: Count = 200,
    seed: Seed = 0,
    output: Output = None,
    direction: Direction = "across",
) -> Outcome:
    """Train many one-question rules on random parts of the data, and let them vote on a yes-or-no outcome.

    The sheet lists the stumps and the columns that they ask about, and scores the test rows, with a cutoff
    table and a ROC curve.

    **Write into** puts two values a stump into your own sheet instead: its column, counted from 0 at the
    table's left edge, and the value, 0 or 1, that gets a positive vote. For a column that is not 0 and 1, the
    second is a test that COUNTIF reads, such as `>12.5`. In the book's Ensemble workbook, pick `TestBag!W1`.
    """
    problem = read_problem(context.book, data, target, leave_out, None if output else test)
    if output:
        _, stumps = bagged_model(problem.training, n, seed, positive)
        return _write(problem, _lookups(problem, stumps), output, direction)
    report, label, count = _start(context, problem, _BAGGING, positive, n)
    variant = report.setting("Seed", seed, "Another whole number gives other random draws.")
    return _finish(report, problem, _BAGGING, label, count, variant)


@tool("Boost", group="Predict", icon="DiagramPyramidInsertClassic", order=12, suggest=suggest_problem)
def boost(
    context: Context,
    data: Data,
    target: TargetName,
    leave_out: LeaveOut = None,
    positive: PositiveLabel = None,
    test: TestRows = None,
    n: Count = 200,
    rules: Rules = "standard",
    output: Output = None,
    direction: Direction = "across",
) -> Outcome:
    """Train one-question rules in turn, each on the rows that those before it got wrong.

    The sheet is like Bag's, with each stump's error and alpha.

    **Write into** puts four values a stump into your own sheet instead, newest first: its error, its column
    and value as Bag writes them, and its alpha. A stump that treats all rows alike has the value `never`,
    which matches no row. In the book's Ensemble workbook, pick `TestBoost!W1` and the rules `book`.
    """
    problem = read_problem(context.book, data, target, leave_out, None if output else test)
    if output:
        _, stumps = boosted_model(problem.training, n, rules, positive)
        assert stumps.alphas is not None
        # Voting for every row is voting for none with the opposite alpha.
        alphas = np.where((stumps.columns < 0) & stumps.above, -stumps.alphas, stumps.alphas)
        parts = zip(stumps.losses.tolist(), _lookups(problem, stumps), alphas.tolist(), strict=True)
        rows: Rows = [[error, *lookup, alpha] for error, lookup, alpha in parts]
        # After a flawless stump, idle ones keep the user's formulas from reading an earlier run.
        rows += [[0.5, 0, _NEVER, 0]] * (n - len(rows))
        return _write(problem, rows[::-1], output, direction)
    report, label, count = _start(context, problem, _BOOSTING, positive, n)
    variant = report.setting("Rules", rules, "standard is AdaBoost; book is chapter 7's arithmetic.")
    return _finish(report, problem, _BOOSTING, label, count, variant)


def _lookups(problem: Problem, stumps: "Stumps") -> Rows:
    """For each stump: how far its column is from the table's left edge, and what must be there."""
    design = problem.training.design
    rows: Rows = []
    for column, test in zip(
        stumps.columns.tolist(), stump_questions(problem.training, stumps)[1], strict=True
    ):
        if column < 0:
            rows.append([0, _NEVER])
            continue
        source = design.table.grid_columns[design.coded[column].term[0]]
        value: Cell = test.replace(" ", "", 1)
        if source.kind != "text" and test.startswith("="):
            # Excel does not count TRUE as equal to 1.
            value = bool(int(test[-1])) if isinstance(source.values[0], bool) else int(test[-1])
        rows.append([source.index, value])
    return rows


def _write(problem: Problem, stumps: Rows, output: Area, direction: str) -> Outcome:
    count, each = len(stumps), len(stumps[0])
    shapes = {"across": (each, count), "down": (count, each)}
    if output.size > 1:
        fitting = [way for way in (direction, *shapes) if shapes[way] == (output.height, output.width)]
        if not fitting:
            raise InputError(
                f"{count:,} stumps need {each} rows by {count:,} columns, or the reverse, but {output} is "
                f"{output.height:,} by {output.width:,}. Pick cells of that size, or only the first cell."
            )
        direction = fitting[0]
    area = output.part(0, 0, *shapes[direction])
    if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
        raise InputError(f"{count:,} stumps from {output} would run off the sheet.")
    if area.overlap(problem.known.area):
        raise InputError(f"The stumps, in {area}, would overwrite the table. Pick other cells.")
    rows = stumps if direction == "down" else list(zip(*stumps, strict=True))
    message = f"Wrote {count:,} stumps into {area}. Restore brings back what was there."
    return Outcome([SetValues(area, rows)], message, details={"range": str(area)})


def _start(
    context: Context, problem: Problem, method: _Method, positive: str | None, count: int
) -> tuple[Report, Cells, Cells]:
    target = read_two_labels(problem.training.y, positive_of(problem, positive))
    report = Report(context, method.sheet, method.name)
    label = blocks.positive_setting(report, target)
    return report, label, report.setting("Stumps", count, "How many one-question rules vote.")


def _finish(
    report: Report, problem: Problem, method: _Method, positive: Cells, count: Cells, variant: Cells
) -> Outcome:
    known, judged = problem.known, problem.judged
    model = known.y, known.x, count, variant, positive, blocks.terms_setting(report, problem)
    cutoff = report.setting("Cutoff", method.cutoff, method.cutoff_note)
    scores = Call(f"{method.function}_PREDICT", judged.x, *model)
    auc = report.figure(
        "AUC", Call("AUC", judged.y, scores, positive), "0.5 is guessing; 1 is perfect.", "0.000"
    )

    stumps = blocks.labelled_table(
        report, "The stumps, in order", Call(f"{method.function}_STUMPS", *model), grows="down"
    )
    importance = Call(f"{method.function}_IMPORTANCE", *model)
    ranked = report.live("What moves the score", importance, shows={"Importance": "0.0%"}, grows="down")
    effect = blocks.confusion_table(report, judged.y, scores, cutoff, positive)
    values = np.array([row[0] for row in scores.evaluate(report.book) if isinstance(row[0], float)])
    blocks.cutoff_table(report, judged.y, scores, round_cutoffs(values).tolist(), positive)
    heading = "Test rows, scored" if problem.test else "Each row, scored"
    blocks.scored_rows(report, heading, judged, scores, ["Score"])
    blocks.roc_chart(report, judged.y, scores, [method.name], positive)

    rows = "the test rows" if problem.test else "the rows that they were fitted to, which flatters them"
    outcome = blocks.outcome_name(problem, positive)
    report.say("The stumps predict ", outcome, " with an AUC of ", number(auc, 3), f" on {rows}.")
    report.say("A cutoff of ", number(cutoff), " ", effect, ".")
    top = ranked.body
    report.say(top.cell(), " moves the score most, with ", percent(top.cell(0, 1)), " of the importance.")
    blocks.ranking_chart(report, "What moves the score most", ranked)
    if method.weight:
        series = [Series("Alpha", stumps.column(method.weight).area)]
        report.chart("line", "Each stump's say, in order", series, Axis("Stump"), Axis("Alpha", "0.00"))
    return report.finish()
