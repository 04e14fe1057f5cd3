"""The answer report, and for a linear model the sensitivity report."""

from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.results import table
from datasmart_xl.errors import InputError
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Relation, short_address
from datasmart_xl.solver.problem import TOLERANCE, Problem
from datasmart_xl.solver.result import Result
from datasmart_xl.tools.buttons.optimise.solve import (
    TIME_LIMIT,
    ModelSheet,
    TimeLimit,
    run_model,
    saved_model,
)
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.tools.sheets.report import Report
from datasmart_xl.tools.sheets.styles import number_format
from datasmart_xl.workbook.edits import Axis, Series

_CHARTED = 12
_NO_LIMIT = "no limit"
_AS_SOLVED = "This sheet records one run. It does not follow later changes to the model."


@tool("Reports", group="Solve", icon="CreateReport", order=40)
def reports(
    context: Context,
    report: Annotated[
        Literal["both", "answer", "sensitivity"],
        "A sensitivity report needs a linear model without integers.",
    ] = "both",
    sheet: ModelSheet = None,
    time_limit: TimeLimit = TIME_LIMIT,
) -> Outcome:
    """Reports the model's answer and binding constraints, with shadow prices and ranges if it is linear.

    It solves the model and adds a sheet for each report. The decision cells are not changed. A shadow price
    or a reduced cost is the change in the objective for one more unit, as in Solver's own report.
    """
    refuse_new_sheet_if_protected(context.book)
    result = run_model(context, saved_model(context, sheet), time_limit)
    if result.decisions is None or result.problem is None:
        raise InputError(result.message)
    # Esc during the search meant "this answer will do".
    context.progress.cancelled = False
    names, made, message = _Names(context, result.problem), [], ""
    if report != "sensitivity":
        made.append(_answer_report(context, result, result.problem, names))
    if report != "answer":
        try:
            made.append(_sensitivity_report(context, result.problem, names, time_limit))
        except InputError as reason:
            if not made:
                raise
            message = str(reason)
    sheets = [outcome.details["sheet"] for outcome in made]
    edits = [edit for outcome in made for edit in outcome.edits]
    return Outcome(
        edits, message, details={"sheet": sheets[0], "sheets": sheets, "objective": result.objective}
    )


class _Names:
    """Addresses and labels of the decisions and of the rows."""

    def __init__(self, context: Context, problem: Problem) -> None:
        sheet = problem.model.sheet
        self.labels = Labels(context.book, sheet)
        cells = problem.model.decision_cells()
        rules = [problem.rule(row) for row in range(len(problem.rows))]
        self.cells = np.array([short_address(cell, sheet) for cell in cells], object)
        self.decisions = np.array([self.labels.of(cell) for cell in cells], object)
        self.rules = np.array([rule.text(sheet) for rule in rules], object)
        self.constraints = np.array([self.labels.of(rule.left) for rule in rules], object)

    def objective(self, cell: Area | None) -> str:
        return self.labels.cell(cell) if cell else "The objective"


def _answer_report(context: Context, result: Result, problem: Problem, names: _Names) -> Outcome:
    assert result.decisions is not None and result.left is not None and result.right is not None
    report = Report(context, "Answer report", f"Answer report for {result.model.sheet}")
    slack = np.abs(result.left - result.right)
    binding = (slack <= TOLERANCE * np.abs(result.right)) | (slack < 1e-9)
    binding |= problem.rows.relation == Relation.EQUAL
    report.say(result.message)
    if len(slack):
        report.say(f"{binding.sum():,} of the {len(slack):,} constraints bind: they have nothing to spare.")
    unchanged = np.array_equal(result.decisions, problem.start)
    report.say(
        _AS_SOLVED + ("" if unchanged else " Press Solve on the model's sheet to put the answer there.")
    )
    for label, value in [("Objective before", result.start_objective), ("Objective", result.objective)]:
        if value is not None:
            report.figure(label, value, names.objective(result.model.objective), number_format([value]))
    report.figure("Status", result.status.replace("_", " "), result.method)

    kind = np.where(
        problem.integer,
        np.where((problem.lower == 0) & (problem.upper == 1), "Binary", "Integer"),
        "Continuous",
    )
    header = ["Cell", "Name", "Before", "Value", "Kind"]
    report.values(
        "Decisions", table(header, names.cells, names.decisions, problem.start, result.decisions, kind)
    )
    if len(slack):
        header = ["Constraint", "Name", "Value", "Limit", "Slack", "Status"]
        status = np.where(binding, "Binding", "Not binding")
        columns = names.rules, names.constraints, result.left, result.right, slack * ~binding, status
        report.values("Constraints", table(header, *columns))
    _chart_largest(
        report, "Largest decisions", "Decision", "Value", names.decisions, names.cells, result.decisions
    )
    return report.finish()


def _sensitivity_report(context: Context, problem: Problem, names: _Names, time_limit: float) -> Outcome:
    from datasmart_xl.solver.linear.pricing import price

    prices = price(problem, time_limit, context.progress)
    found, rows = prices.sensitivity, prices.rows
    report = Report(context, "Sensitivity report", f"Sensitivity report for {problem.model.sheet}")
    objective = names.objective(problem.model.objective)
    report.figure("Objective", prices.objective, objective, number_format([prices.objective]))
    if found.shadow_prices.any():
        top = int(np.abs(found.shadow_prices).argmax())
        change = found.shadow_prices[top]
        report.say(
            f"The largest shadow price is that of {names.labels.rule(problem.rule(rows[top]))}: each unit "
            f"added to its limit {'raises' if change > 0 else 'lowers'} {objective} by {abs(change):,.6g}."
        )
    report.say(
        "A shadow price holds while its limit stays within the allowed increase and decrease. The "
        "decisions stay while an objective coefficient does. Each range is for one change at a time."
    )
    report.say(_AS_SOLVED)
    moves = ["Allowed increase", "Allowed decrease"]
    columns = (
        prices.x,
        found.reduced_costs,
        prices.costs,
        _capped(found.cost_increase),
        _capped(found.cost_decrease),
    )
    header = ["Cell", "Name", "Value", "Reduced cost", "Objective coefficient", *moves]
    report.values("Decisions", table(header, names.cells, names.decisions, *columns))
    if len(rows):
        ranges = _capped(found.limit_increase), _capped(found.limit_decrease)
        header = ["Constraint", "Name", "Value", "Shadow price", "Limit", *moves]
        labels = names.rules[rows], names.constraints[rows]
        report.values(
            "Constraints", table(header, *labels, prices.left, found.shadow_prices, prices.right, *ranges)
        )
        _chart_largest(
            report, "Largest shadow prices", "Constraint", "Shadow price", *labels[::-1], found.shadow_prices
        )
    return report.finish()


def _capped(moves: np.ndarray) -> list[Any]:
    return [_NO_LIMIT if np.isinf(move) else move for move in moves.tolist()]


def _chart_largest(
    report: Report,
    title: str,
    thing: str,
    measure: str,
    labels: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
) -> None:
    order = [index for index in np.argsort(-np.abs(values), kind="stable")[:_CHARTED] if values[index]]
    if order:
        shown = [labels[index] for index in order]
        if not all(shown) or len(set(shown)) < len(shown):
            shown = [
                f"{labels[index]} ({cells[index]})" if labels[index] else cells[index] for index in order
            ]
        block = report.values(title, table([thing, measure], shown, values[order]))
        series = Series(measure, block.column(1).area, block.column(0).area)
        report.chart("bar", title, [series], Axis(thing), Axis(measure, "General"))
