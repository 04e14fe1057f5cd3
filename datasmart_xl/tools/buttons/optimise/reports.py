"""The answer report, and for a linear model the sensitivity report."""

from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.errors import InputError
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Relation, short_address
from datasmart_xl.solver.problem import TOLERANCE, Problem
from datasmart_xl.solver.result import Result
from datasmart_xl.tools.buttons.optimise.page import format_of, record_model
from datasmart_xl.tools.buttons.optimise.solve import (
    TIME_LIMIT,
    ModelSheet,
    TimeLimit,
    run_model,
    saved_model,
)
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.tools.sheets.styles import number_format
from datasmart_xl.workbook.edits import Axis, Series

_CHARTED = 12
_NO_LIMIT = "no limit"
MEASURES = {"mean": " on average", "percentile": " at the chosen percentile", "tail": " in the worst cases"}


@tool("Reports", group="Solve", icon="CreateReport", order=40, refreshes=True)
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

    It solves the model and adds a summary, and a sheet for each report. The decision cells are not changed. A
    shadow price or a reduced cost is the change in the objective for one more unit, as in Solver's report.
    """
    model = saved_model(context, sheet)
    page = ResultSheets(context, "Report", f"The answer to the model on {model.sheet}", details="answer")
    result = run_model(context, model, time_limit)
    if result.decisions is None or result.problem is None:
        raise InputError(result.message)
    # Esc during the search meant "this answer will do".
    context.progress.cancelled = False
    names, sheets = _Names(context, result.problem), [page.sheet]
    _summary(page, result, names)
    if report != "sensitivity":
        sheets.append(_answer_report(page, result, result.problem, names))
    if report != "answer":
        try:
            if result.risk:
                raise InputError("There is no sensitivity report, because RAND feeds the model.")
            sheets.append(_sensitivity_report(page, result.problem, result.decisions, names, time_limit))
        except InputError as reason:
            if report == "sensitivity":
                raise
            page.note(str(reason))
    if not np.array_equal(result.decisions, result.problem.start):
        page.note(f"{model.sheet} still holds its own values. Press Solve there to put this answer in.")
    record_model(page, model)
    return page.finish(sheets=sheets, objective=result.objective, status=result.status)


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
        objective = problem.model.objective
        self.objective = (self.labels.of(objective) or objective.local()) if objective else ""


def _summary(page: ResultSheets, result: Result, names: _Names) -> None:
    objective, is_optimal = result.model.objective, result.status == "optimal"
    if objective is None or result.objective is None:
        page.headline("Every constraint can be met.")
    else:
        code = format_of(page.book, objective) or number_format([result.objective])
        value = page.working.cell("Objective", result.objective, code)
        best = "highest" if result.model.goal == "max" else "lowest"
        if result.model.goal != "value":
            ending = f", the {best} possible." if is_optimal else f", the {best} found."
        else:
            ending = (
                f", the closest it came to {result.model.target:,.15g}."
                if result.status == "closest"
                else "."
            )
        measure = MEASURES[result.risk["measure"]] if result.risk else ""
        page.headline(
            f"{names.objective} comes to ", value, measure + ending, weak=result.status == "closest"
        )
        page.tile(names.objective, value)
        if result.start_objective is not None:
            page.figure("Objective before", result.start_objective, "At the values now on the sheet.", code)
    page.tile("Status", result.status.replace("_", " "))
    for line in result.message.splitlines():
        (page.note if is_optimal else page.say)(line)
    page.note(f"The method was {result.method}.")


def _answer_report(page: ResultSheets, result: Result, problem: Problem, names: _Names) -> str:
    assert result.decisions is not None
    is_binary = (problem.lower == 0) & (problem.upper == 1)
    kind = np.where(problem.integer, np.where(is_binary, "Binary", "Integer"), "Continuous")
    code = format_of(page.book, *result.model.decisions) or number_format(result.decisions[:1000].tolist())
    header = ["Cell", "Name", "Before", "Value", "Kind"]
    rows = table(header, names.cells, names.decisions, problem.start, result.decisions, kind)
    page.details.values("Decisions", rows, shows={"Before": code, "Value": code})
    _chart_largest(
        page, "Largest decisions", "Decision", names.decisions, names.cells, result.decisions, code
    )
    if result.risk:
        _chances_of_breaking(page, result.risk["constraints"])
    elif len(problem.rows):
        _binding_constraints(page, result, problem, names)
    return page.details.sheet


def _chances_of_breaking(page: ResultSheets, constraints: list[dict[str, Any]]) -> None:
    if constraints:
        ranked = sorted(constraints, key=lambda each: -each["broken"])
        rows = [
            ["Constraint", "Trials that break it"],
            *([each["constraint"], each["broken"]] for each in ranked),
        ]
        page.table("Constraints at risk", page.details.values("Constraints", rows, shows={1: "0.0%"}))


def _binding_constraints(page: ResultSheets, result: Result, problem: Problem, names: _Names) -> None:
    assert result.left is not None and result.right is not None
    slack = np.abs(result.left - result.right)
    binding = (slack <= TOLERANCE * np.abs(result.right)) | (slack < 1e-9)
    binding |= problem.rows.relation == Relation.EQUAL
    page.say(f"{binding.sum():,} of the {len(slack):,} constraints bind: they have nothing to spare.")
    header = ["Constraint", "Name", "Value", "Limit", "Slack", "Status"]
    status = np.where(binding, "Binding", "Not binding")
    figures = map(_shown, (result.left, result.right, slack * ~binding))
    rows = table(header, names.rules, names.constraints, *figures, status)
    page.details.values("Constraints", rows, shows=_in_full(header))
    if binding.any():
        shown = np.flatnonzero(binding)[:_CHARTED]
        rows = table(
            ["Constraint", "Name", "Limit"], names.rules[shown], names.constraints[shown], result.right[shown]
        )
        heading = "Binding constraints" if binding.sum() <= _CHARTED else "The first binding constraints"
        page.table(heading, page.working.values(heading, rows, shows={"Limit": "General"}), rows=_CHARTED)


def _sensitivity_report(
    page: ResultSheets, problem: Problem, answer: np.ndarray, names: _Names, time_limit: float
) -> str:
    from datasmart_xl.solver.linear.pricing import price

    prices = price(problem, answer, time_limit, page.context.progress)
    found, rows, sheet = prices.sensitivity, prices.rows, page.another_sheet("sensitivity")
    # Each price is in units of its own. Those of 1% of each limit can be compared, unless a limit is 0.
    by_share = bool(prices.right[found.shadow_prices != 0].all())
    worth = found.shadow_prices * (np.abs(prices.right) / 100 if by_share else 1)
    if worth.any():
        top = int(np.abs(worth).argmax())
        size = f"{abs(worth[top]):,.0f}" if abs(worth[top]) >= 1e3 else f"{abs(worth[top]):.4g}"
        page.say(
            f"The limit that matters most is {names.labels.rule(problem.rule(rows[top]))}. At its shadow "
            f"price, {'1%' if by_share else 'one unit'} more {'raises' if worth[top] > 0 else 'lowers'} "
            f"{names.objective} by {size}."
        )
    if not np.allclose(prices.x, answer, rtol=1e-6, atol=1e-9):
        page.note("Several answers are equally good, and the sensitivity report is of another one.")
    page.note(
        "A shadow price holds while its limit stays within the allowed increase and decrease. The "
        "decisions stay while an objective coefficient does. Each range is for one change at a time."
    )
    moves = ["Allowed increase", "Allowed decrease"]
    header = ["Cell", "Name", "Value", "Reduced cost", "Objective coefficient", *moves]
    ranges = found.cost_increase, found.cost_decrease
    figures = prices.x, found.reduced_costs, prices.costs
    sheet.values(
        "Decisions",
        table(header, names.cells, names.decisions, *map(_shown, (*figures, *ranges))),
        shows=_in_full(header),
    )
    if len(rows):
        header = ["Constraint", "Name", "Value", "Shadow price", "Limit", *moves]
        ranges = found.limit_increase, found.limit_decrease
        rules, labels = names.rules[rows], names.constraints[rows]
        figures = prices.left, found.shadow_prices, prices.right
        sheet.values(
            "Constraints",
            table(header, rules, labels, *map(_shown, (*figures, *ranges))),
            shows=_in_full(header),
        )
        measure = f"Change in {names.objective}"
        title = f"What {'1%' if by_share else 'one unit'} more of each limit is worth"
        _chart_largest(page, title, measure, labels, rules, worth)
    return sheet.sheet


def _in_full(header: list[str]) -> dict[int | str, str]:
    """Each row has units of its own, so no fixed number of decimals suits a column of figures."""
    return {name: "General" for name in header[2:] if name != "Status"}


def _shown(figures: np.ndarray) -> list[Any]:
    """Without the last digits, which are rounding error."""
    return [_NO_LIMIT if np.isinf(figure) else float(f"{figure:.9g}") for figure in figures.tolist()]


def _chart_largest(
    page: ResultSheets,
    title: str,
    measure: str,
    labels: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    code: str | None = None,
) -> None:
    order = [index for index in np.argsort(-np.abs(values), kind="stable")[:_CHARTED] if values[index]]
    if not order:
        return
    shown = [labels[index] for index in order]
    if not all(shown) or len(set(shown)) < len(shown):
        shown = [f"{labels[index]} ({cells[index]})" if labels[index] else cells[index] for index in order]
    block = page.working.values(
        title, table(["Name", measure], shown, values[order]), shows={measure: code} if code else None
    )
    series = Series(
        measure,
        block.column(1).area,
        block.column(0).area,
        label="value" if values[order].min() > 0 else None,
    )
    page.chart("bar", title, [series], Axis(""), Axis(measure))
