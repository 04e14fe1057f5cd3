"""Model: viewing, creating and editing a sheet's Solver model."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.solver.excel_engine import excel_engine
from datasmart_xl.solver.model import USUAL_CONFIDENCE, Model, short_address
from datasmart_xl.solver.model_ranges import as_number, plain, read_decisions, read_objective
from datasmart_xl.solver.model_text import constraint_lines, parse_constraint
from datasmart_xl.solver.saved import GOALS, model_edits, read_model, saved_names, saved_uncertainty
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.workbook.snapshot import Snapshot


def suggest_model(context: Context) -> dict[str, Any]:
    """The saved model; or, for a new one, what is selected: a formula to optimise or cells to change."""
    book, picked = context.book, context.selection
    names = saved_names(book, picked.sheet)
    if not names.get("adj"):
        is_formula = picked.size == 1 and book.formula(picked.sheet, picked.top, picked.left)
        return {"objective": picked} if is_formula else {"decisions": [picked, *context.more_selected]}
    uncertainty, confidence = saved_uncertainty(book, picked.sheet)
    return {
        "decisions": plain(names["adj"], ""),
        "objective": plain(names.get("opt", "").strip('"'), ""),
        "goal": GOALS.get(names.get("typ", "1"), "max"),
        "target": as_number(names.get("val", "0")),
        "constraints": constraint_lines(book, picked.sheet),
        "non_negative": names.get("neg") == "1",
        "ignore_integers": names.get("rlx") == "1",
        "uncertainty": uncertainty,
        "confidence": confidence,
    }


@tool("Model", group="Solve", icon="FunctionWizard", order=20, suggest=suggest_model)
def model(
    context: Context,
    decisions: Annotated[list[Area], Arg("The cells that Solve may change.", label="Decision cells")],
    objective: Annotated[
        Area | None, "The cell to optimise. Leave it empty to only meet the constraints."
    ] = None,
    goal: Annotated[Literal["max", "min", "value"], "Maximise, minimise, or reach the target."] = "max",
    target: Annotated[float, "The value to reach, if that is the goal."] = 0,
    constraints: Annotated[
        list[str] | None, "One a line: E7:E9 <= D7:D9, or 0 <= B4:C4 <= 25, or B4:C4 integer."
    ] = None,
    non_negative: Annotated[
        bool, Arg("Keep decisions with no lower bound at 0 or more.", label="Non-negative")
    ] = True,
    ignore_integers: Annotated[bool, "Allow fractions despite integer and binary constraints."] = False,
    uncertainty: Annotated[
        Literal["mean", "percentile", "tail", "shown"],
        "If RAND feeds the model: optimise the mean, a percentile, the worst tail, or the values shown.",
    ] = "mean",
    confidence: Annotated[
        float,
        Arg("For a percentile or a tail: 0.95 looks at the worst 5% of trials.", minimum=0.01, maximum=0.999),
    ] = USUAL_CONFIDENCE,
) -> Outcome:
    """Shows, creates or changes this sheet's model, which Excel's Solver can open too.

    A constraint compares cells with a number, a cell, a range of the same size or a formula, by `<=`, `=` or
    `>=`. Or it follows decision cells with `integer`, `binary` or `alldifferent`. Names may stand for ranges.
    A new model is saved with the sheet that holds its first decision cell.

    A constraint that RAND feeds holds on average, unless it ends in words such as `in 95% of trials`.
    """
    book, active = context.book, _saved_or_none(context.book, context.selection.sheet)
    # OpenSolver lets a sheet's model have its decisions elsewhere, and such a model stays where it is.
    stays = active and active.decisions[0].sheet == decisions[0].sheet
    sheet = context.selection.sheet if stays else decisions[0].sheet
    wanted = Model(
        sheet,
        read_decisions(book, sheet, ",".join(area.reference() for area in decisions)),
        read_objective(book, sheet, objective.reference() if objective else ""),
        goal,
        target if goal == "value" else 0.0,
        tuple(rule for line in constraints or () for rule in parse_constraint(book, sheet, line)),
        non_negative,
        ignore_integers,
        uncertainty,
        confidence,
    )
    details = _details(wanted)
    if wanted == _saved_or_none(book, sheet):
        return Outcome([], "\n".join([f"The model on {sheet}:", *_lines(details)]), details=details)
    edits = model_edits(book, wanted, excel_engine(book, wanted, context.progress))
    message = "\n".join([f"The model is saved on {sheet}. Press Solve to run it.", *_lines(details)])
    return Outcome(edits, message, details=details)


def _saved_or_none(book: Snapshot, sheet: str) -> Model | None:
    try:
        return read_model(book, sheet)
    except InputError:
        return None


def _details(shown: Model) -> dict[str, Any]:
    return {
        "sheet": shown.sheet,
        "objective": shown.objective and short_address(shown.objective, shown.sheet),
        "goal": shown.goal,
        "target": shown.target,
        "decisions": [short_address(area, shown.sheet) for area in shown.decisions],
        "constraints": [rule.text(shown.sheet) for rule in shown.constraints],
        "non_negative": shown.non_negative,
        "ignore_integers": shown.ignore_integers,
        "uncertainty": shown.uncertainty,
        "confidence": shown.confidence,
    }


def _lines(details: dict[str, Any]) -> list[str]:
    cell, sure = details["objective"], 100 * details["confidence"]
    measures = {
        "percentile": f"the value of {cell} that is {sure:.6g}% sure",
        "tail": f"the mean of {cell} in the worst {100 - sure:.6g}% of trials",
    }
    measure = measures.get(details["uncertainty"], cell)
    aims = {
        "max": f"Maximise {measure}",
        "min": f"Minimise {measure}",
        "value": f"Make {cell} equal {details['target']:.15g}",
    }
    aim = aims[details["goal"]] if cell else "Meet the constraints"
    lines = [f"{aim} by changing {', '.join(details['decisions'])}"]
    lines += [f"  {text}" for text in details["constraints"]]
    if details["non_negative"]:
        lines.append("Decisions with no lower bound are non-negative.")
    if details["ignore_integers"]:
        lines.append("Integer constraints are ignored.")
    if details["uncertainty"] == "shown":
        lines.append("Random numbers are held at the values shown.")
    return lines
