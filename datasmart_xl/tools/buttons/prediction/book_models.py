"""A further sheet of Predict's, on which the book's models are compared and their coefficients shown."""

from typing import Any

from datasmart_xl.tools.buttons.prediction.book_rows import book_rows
from datasmart_xl.tools.buttons.prediction.cutoffs import cutoff_table, roc_chart, with_header
from datasmart_xl.tools.buttons.prediction.model import Model
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Formats
from datasmart_xl.tools.sheets.formulas import Call
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.tools.sheets.table_row import TableRow

_MOST_TREES, _FEWEST_TREES = 200, 25
# A forest is grown for every fold, so long tables get fewer trees.
_ROWS_TIMES_TREES = 1_000_000
_SMALL_TABLE, _FEW_TERMS = 25_000, 60
_CONFIDENCE = 0.95


def suits_book_models(model: Model) -> bool:
    """Whether they are quick on this table, and their shuffled folds are a fair test."""
    rows = model.rows
    widths = [len(c.labels(blanks=True).levels) if c.kind == "text" else 1 for c in rows.columns]
    is_small = len(rows.table) * len(rows.columns) <= _SMALL_TABLE and sum(widths) <= _FEW_TERMS
    return is_small and len(rows.outcome.labels) <= 2 and rows.time_column is None


def add_book_models(result: ResultSheets, model: Model, folds: int) -> None:
    """Raises `InputError` before it adds anything if the models cannot take the table."""
    problem, positive = model.problem, model.positive
    rows = book_rows(problem)
    trees = max(_FEWEST_TREES, min(_MOST_TREES, _ROWS_TIMES_TREES // len(model.rows.known)))
    settings = rows.y, rows.x, folds, model.seed, positive, rows.terms, trees
    compare = Call("COMPARE_MODELS", *settings, *([rows.judged_y, rows.judged_x] if problem.test else []))
    result.evaluate(compare)

    sheet = result.another_sheet("models")
    judged = "on the test rows" if problem.test else f"by {folds}-fold cross-validation"
    if not problem.test:
        result.setting("Folds", folds, "For the book's models, after Refresh.", option="folds")
    shows: Formats = {"AUC": "0.000", "Accuracy": "0.0%", "R²": "0.000"}
    comparison = sheet.live(f"The book's models, {judged}", compare, shows=shows)
    names = comparison.column("Model").values
    fitted = {name for name, note in zip(names, comparison.column("Note").values, strict=True) if not note}
    known = rows.y, rows.x, rows.terms
    if "Logistic" in fitted:
        _coefficients(
            result, sheet, "Logistic regression", Call("LOGREG", *known, None, positive, _CONFIDENCE)
        )
        sheet.live("Logistic fit", Call("LOGREG_STATS", *known, None, positive), shows={"Value": "#,##0.000"})
    if "Linear" in fitted:
        _coefficients(result, sheet, "Linear regression", Call("LINREG", *known, positive, _CONFIDENCE))
        sheet.live("Linear fit", Call("LINREG_STATS", *known, positive), shows={"Value": "#,##0.000"})
    if "Median" in fitted:
        _coefficients(result, sheet, "Median regression", Call("MEDIANREG", *known))

    has_header = problem.judged.table.has_header
    call = Call("MODEL_SCORES", *settings, rows.judged_x if problem.test else None)
    scores = sheet.live("Each row's scores", call, header=None if has_header else names)
    if positive:
        merits = comparison.column("AUC").values
        best = names[merits.index(max(merits))]
        steps = [step / 20 for step in range(21)]
        heading = f"What each cutoff would flag: {best}"
        cutoff_table(sheet, heading, rows.judged_y, with_header(scores, has_header, best), steps, positive)
        roc_chart(sheet, rows.judged_y, with_header(scores, has_header), names, positive)
    result.note(f"The book's models, with the regressions' coefficients, are on the sheet {sheet.sheet}.")


def _coefficients(result: ResultSheets, sheet: TableRow, heading: str, call: Call) -> None:
    # Terms come in different units, so the smallest decides the decimals.
    sizes = [abs(row[1]) for row in result.evaluate(call) if isinstance(row[1], float) and row[1]]
    code = styles.number_format([max(min(sizes, default=1), 1e-4) * (1 + 1e-9)])
    shows: dict[Any, str] = dict.fromkeys(("Coefficient", "Std error", "Lower", "Upper"), code)
    sheet.live(
        heading, call, shows=shows | {"t": "0.00", "z": "0.00", "p": "0.0000", "VIF": "0.0"}, grows="down"
    )
