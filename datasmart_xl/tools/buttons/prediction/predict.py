"""The Predict button: every model that suits the target, compared on rows that it has not seen."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.core.declaration import Seed
from datasmart_xl.tables.models.target import read_either
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tools.buttons.prediction import blocks
from datasmart_xl.tools.buttons.prediction.problem import (
    Data,
    LeaveOut,
    PositiveLabel,
    Problem,
    TargetName,
    TestRows,
    filled,
    positive_of,
    read_problem,
    suggest_problem,
)
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import table_in
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Format, Series

_MOST_TREES, _FEWEST_TREES = 200, 25
# The sheet grows a forest for every fold each time that it recalculates, so long tables get fewer trees.
_ROWS_TIMES_TREES = 1_000_000
_MOST_POINTS = 2_000


@dataclass(frozen=True)
class _Settings:
    """The cells that the sheet's formulas read. `positive` is `None` for a quantity."""

    problem: Problem
    positive: Cells | None
    terms: Cells
    folds: Cells | None
    seed: Cells
    trees: Cells

    @property
    def known(self) -> tuple[Area, Area | Call]:
        return self.problem.known.y, self.problem.known.x

    def call(self, name: str, *more: Any) -> Call:
        return Call(name, *self.known, self.folds, self.seed, self.positive, self.terms, self.trees, *more)

    def scores(self, model: Cells | None = None) -> Call:
        test = self.problem.test
        return self.call("MODEL_SCORES", test and test.x, model)

    @property
    def judged_by(self) -> Any:
        return joined("by ", self.folds, "-fold cross-validation") if self.folds else "on the test rows"


class _UnlessNoted(Call):
    """A regression's table, which is blank while the comparison's note says why it cannot be fitted."""

    def __init__(self, note: Cells, name: str, *arguments: Any) -> None:
        super().__init__(name, *arguments)
        self.note = note

    def __str__(self) -> str:
        return f'IF(LEN({self.note})=0,{super().__str__()},"")'


@tool(
    "Predict",
    group="Predict",
    icon="ChartTrendline",
    order=10,
    suggest=lambda context: suggest_problem(context, quantities=True),
)
def predict(
    context: Context,
    data: Data,
    target: TargetName,
    leave_out: LeaveOut = None,
    positive: PositiveLabel = None,
    test: TestRows = None,
    new: Annotated[Area | None, Arg("Rows whose outcome is not known yet.", label="Rows to predict")] = None,
    folds: Annotated[int, Arg("For cross-validation, used without test rows.", minimum=2, maximum=100)] = 5,
    seed: Seed = 0,
) -> Outcome:
    """Fit several models to predict one column from the others, and see which does best on unseen rows.

    For two labels, the sheet compares linear and logistic regression, bagged and boosted stumps and a forest,
    with ROC curves, a cutoff table and the cutoff that earns most. For a quantity it compares linear and
    median regression and a forest. Both have coefficients, importances and every row's scores.

    Models are judged on the test rows, or without them by cross-validation. A regression that cannot be
    fitted has no coefficient table; the comparison's Note says which column is the cause. The forest starts
    with 200 trees, or as few as 25 on a long table.

    Blanks in the other columns are filled by `IMPUTE`, and the sheet says so. Of more than two
    labels, the rarest is set against the rest. IDs, row counters and postcodes are suggested under
    **Leave out**, and a few number codes, such as a region's, are taken as labels.
    """
    problem = read_problem(context.book, data, target, leave_out, test)
    outcome = read_either(problem.training.y, positive_of(problem, positive))
    report = Report(context, "Predict", "Prediction models compared")
    trees = max(_FEWEST_TREES, min(_MOST_TREES, _ROWS_TIMES_TREES // len(outcome.values)))
    settings = _Settings(
        problem,
        blocks.positive_setting(report, outcome) if outcome.has_two_labels else None,
        blocks.terms_setting(report, problem),
        None
        if problem.test
        else report.setting("Folds", folds, "Each part of the rows is held out in turn."),
        report.setting("Seed", seed, "Another whole number gives other random draws."),
        report.setting("Trees in the forest", trees, "More are steadier, and slower."),
    )
    from datasmart_xl.analytics.predict.watching import watched_by

    with watched_by(context.progress):
        _lay_out(report, settings, new)
    return report.finish()


def _lay_out(report: Report, settings: _Settings, new: Area | None) -> None:
    comparison, model = _compare(report, settings)
    cutoff = None
    if settings.positive:
        cutoff = _best_cutoff(report, settings, settings.positive, model)
    else:
        _say_typical_miss(report, comparison, model)
    if new:
        _predict_new_rows(report, settings, new, model, cutoff)
    importances = _importances(report, settings, comparison)
    _regressions(report, settings, comparison)
    if settings.positive:
        steps = [step / 20 for step in range(21)]
        blocks.cutoff_table(
            report, settings.problem.judged.y, settings.scores(model), steps, settings.positive
        )
    _held_out_rows(report, settings, comparison, model, cutoff)
    blocks.ranking_chart(report, "What the forest leans on most", importances)


def _compare(report: Report, settings: _Settings) -> tuple[Block, Cells]:
    """The comparison, and the cell that names the model which the rest of the sheet uses."""
    test = settings.problem.test
    call = settings.call("COMPARE_MODELS", *((test.y, test.x) if test else ()))
    shows: dict[str | int, str] = {"AUC": "0.000", "Accuracy": "0.0%", "R²": "0.000"}
    comparison = blocks.labelled_table(report, "How well each model predicts unseen rows", call, shows=shows)
    notes = comparison.column("Note")
    width = max(9, *(len(note or "") * 3 // 4 for note in notes.values))
    report.edits.append(Format(notes.area, font_size=9, color=styles.WARNING, width=width))
    models, merits = comparison.column("Model"), comparison.column("AUC" if settings.positive else "R²")
    best = Expression(f"INDEX({models},MATCH(MAX({merits}),{merits},0))")
    outcome = blocks.outcome_name(settings.problem, settings.positive)
    merit = (
        ("AUC ", number(f"MAX({merits})", 3)) if settings.positive else ("R² ", number(f"MAX({merits})", 3))
    )
    scale = "0.5 is guessing" if settings.positive else "0 is no better than the average"
    report.say(
        *("The best model for ", outcome, " is ", best, ", with ", *merit, " ", settings.judged_by),
        f" ({scale} and 1 is perfect).",
        choose(
            f"MAX({merits})<{0.6 if settings.positive else 0.1}", " So the columns say little about it.", ""
        ),
    )
    wanted = report.setting("Model to use", None, "Empty for the best, or a name from the first table.")
    leader = models.values[merits.values.index(max(merits.values))]
    return comparison, report.figure(
        "Model in use", Expression(f'IF({wanted}="",{best},TRIM({wanted}))', leader)
    )


def _best_cutoff(report: Report, settings: _Settings, positive: Cells, model: Cells) -> Cells:
    actual, scores = settings.problem.judged.y, settings.scores(model)
    gain = report.setting("Gain from a hit", 1, "What flagging a positive row earns.")
    cost = report.setting("Cost of a false alarm", 1, "What flagging any other row loses.")
    best = Call("BEST_CUTOFF", actual, scores, gain, cost, positive)
    cutoff = report.figure(
        "Cutoff that earns most", best, "Rows that score this or more are flagged.", "0.000"
    )
    effect = blocks.confusion_table(report, actual, scores, cutoff, positive)
    report.say("With ", model, ", a cutoff of ", number(cutoff, 3), " earns most: it ", effect, ".")
    return cutoff


def _place_of(model: Cells, comparison: Block) -> str:
    """Calc mismatches text that comes straight from an add-in, so both sides are made afresh."""
    names = ",".join(map(spell, comparison.column("Model").values))
    return f'MATCH({model}&"",{{{names}}},0)'


def _say_typical_miss(report: Report, comparison: Block, model: Cells) -> None:
    miss = f"INDEX({comparison.column('MAE')},{_place_of(model, comparison)})"
    shown = Expression(f"FIXED({miss},MAX(0,MIN(6,2-INT(LOG10({miss}+0.000001)))))")
    report.say("On rows that it has not seen, ", model, " misses by ", shown, " on average.")


def _predict_new_rows(
    report: Report, settings: _Settings, new: Area, model: Cells, cutoff: Cells | None
) -> None:
    area, table = table_in(report.book, new)
    if not table.has_header:
        # Columns are then matched by position, so empty ones count.
        area = replace(area, left=new.left, right=new.right)
        table = read_table(report.book.grid(area))
    rows = filled(area, table, settings.problem.training.design.sources)
    blocks.note_blanks(report, "Blanks in rows to predict", rows)
    heading = "Rows to predict"
    if table.names:
        blocks.copied_columns(report, heading, area, table, [table.names])
    else:
        report.formulas(heading, table.height - table.has_header, [row_columns.names_column(area, table)])
    scores = report.live(
        "",
        settings.call("MODEL_SCORES", rows, model),
        header=None if table.has_header else ["Score" if cutoff else "Prediction"],
        beside=True,
    ).column(0)
    if cutoff:
        report.formulas("", scores.area.height, [_flag(scores.first, cutoff)], beside=True)


def _flag(score: str, cutoff: Cells) -> Computed:
    formula = f'IF(ISNUMBER({score}),IF({score}>={cutoff},"Yes","No"),"")'
    return Computed("Flagged", formula, "General", width=10)


def _importances(report: Report, settings: _Settings, comparison: Block) -> Block:
    call = Call(
        "FOREST_IMPORTANCE",
        *settings.known,
        settings.trees,
        settings.seed,
        settings.positive,
        settings.terms,
        "permutation",
    )
    importances = report.live("What the forest leans on", call, shows={"Importance": "0.0%"}, grows="down")
    top = importances.body
    leaning = joined(
        "The forest leans most on ", top.cell(), " (", percent(top.cell(0, 1)), " of its importance)."
    )
    # The first two models are the regressions. A warning about them matters more than the importance.
    first, second = comparison.column("Note").cell(0), comparison.column("Note").cell(1)
    report.say(choose(f"LEN({first})>0", first, choose(f"LEN({second})>0", second, leaning)))
    return importances


def _regressions(report: Report, settings: _Settings, comparison: Block) -> None:
    terms, positive = settings.terms, settings.positive
    tables: dict[str, list[tuple[str, str, tuple[Any, ...]]]] = {
        "Logistic": [
            ("Logistic regression", "LOGREG", (terms, None, positive)),
            ("Logistic fit", "LOGREG_STATS", (terms, None, positive)),
        ],
        "Linear": [
            ("Linear regression", "LINREG", (terms, positive)),
            ("Linear fit", "LINREG_STATS", (terms, positive)),
        ],
        "Median": [("Median regression", "MEDIANREG", (terms,))],
    }
    models = comparison.column("Model").values
    for model in filter(models.__contains__, tables):
        note = comparison.column("Note").cell(models.index(model))
        for heading, function, more in [] if note.value else tables[model]:
            call = _UnlessNoted(note, function, *settings.known, *more)
            (_statistics if function.endswith("STATS") else _coefficients)(report, heading, call)


def _coefficients(report: Report, heading: str, call: Call) -> None:
    # Terms come in different units, so the smallest decides the decimals.
    sizes = [abs(row[1]) for row in call.evaluate(report.book) if isinstance(row[1], float) and row[1]]
    code = styles.number_format([max(min(sizes, default=1), 1e-4) * (1 + 1e-9)])
    shows: dict[str | int, str] = {
        "Coefficient": code,
        "Std error": code,
        "t": "0.00",
        "z": "0.00",
        "p": "0.0000",
    }
    blocks.labelled_table(report, heading, call, shows=shows)


def _statistics(report: Report, heading: str, call: Call) -> None:
    values = report.live(heading, call, shows={"Value": "#,##0.000"}).column("Value")
    for at, value in enumerate(values.values):
        if not isinstance(value, float) or abs(value) >= 1000:
            report.edits.append(Format(values.area.cell(at), "#,##0"))


def _held_out_rows(
    report: Report, settings: _Settings, comparison: Block, model: Cells, cutoff: Cells | None
) -> None:
    judged, models = settings.problem.judged, comparison.column("Model")
    heading = "Test rows, scored" if settings.problem.test else "Each row, scored by models that never saw it"
    scores = blocks.scored_rows(report, heading, judged, settings.scores(), models.values).body
    chosen = f"INDEX({scores.area.part(height=1).local()},1,{_place_of(model, comparison)})"
    height = scores.area.height
    if cutoff and settings.positive:
        report.formulas("", height, [_flag(chosen, cutoff)], beside=True)
        blocks.roc_chart(report, judged.y, settings.scores(), models.values, settings.positive)
        return
    like = [value for value in scores.part(height=min(height, 50)).values if value is not None]
    column = Computed("Model in use", f'IF(ISNUMBER({chosen}),{chosen},"")', like=like)
    scored = report.formulas("", height, [column], beside=True).column(0)
    points = min(height, _MOST_POINTS)
    first = next(
        (at for at, value in enumerate(scores.part(width=1).values, 1) if isinstance(value, float)), 1
    )
    actual, predicted = _points(
        report, judged.y.part(int(judged.table.has_header), 0, points), scored, first, like
    )
    series = [
        Series("Model in use", predicted, actual, draw="markers", marker_size=4),
        Series("A perfect prediction", actual, actual, "9CA3AF", "thin"),
    ]
    title = "Predicted against actual" + (f", first {points:,} rows" if points < height else "")
    code = styles.axis_format(like)
    report.chart("scatter", title, series, Axis("Actual", code), Axis("Predicted", code), rows=21)


def _points(report: Report, actual: Area, predicted: Cells, spare: int, like: list[Any]) -> list[Area]:
    """Numbers only: one text among the x values has Excel plot 1, 2, 3. A gap repeats the row `spare`."""

    def row(block: Block) -> str:
        at = row_columns.position(block)
        known = f"INDEX({spell(actual)},{at})"
        return f'IF(ISNUMBER(({known}&"")+INDEX({predicted},{at})),{at},{spare})'

    def copy(header: str, cells: Area | Cells) -> Computed:
        return Computed(
            header, lambda block: f"IFERROR(INDEX({spell(cells)},{block.column(0).first})+0,0)", like=like
        )

    columns = [Computed("Place", row, "0"), copy("Actual", actual), copy("Predicted", predicted)]
    block = report.formulas("Chart data", actual.height, columns)
    return [block.column(1).area, block.column(2).area]
