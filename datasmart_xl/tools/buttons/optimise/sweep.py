"""Sweep: the model's answer for each value of one input."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.numbers import number_text, spells_number
from datasmart_xl.cells.values import Cell, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Model, cells_of
from datasmart_xl.solver.result import Result, Status
from datasmart_xl.tables.layouts.coefficients import read_list
from datasmart_xl.tools.buttons.optimise.page import format_of, record_model
from datasmart_xl.tools.buttons.optimise.reports import MEASURES
from datasmart_xl.tools.buttons.optimise.solve import ModelSheet, TimeLimit, run_model, saved_model
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series
from datasmart_xl.workbook.snapshot import Snapshot

MOST_VALUES = 500
MOST_RECORDED = 500
_SUGGESTED_DECISIONS = 12
_TRIALS = 10_000
_ROWS_ON_THE_PAGE = 21
_COLUMNS_ON_THE_PAGE = 6
_CAVEATS: dict[Status, str] = {
    "infeasible": "the constraints cannot all hold",
    "not_found": "no answer was found, though one may exist",
    "unbounded": "the objective can be improved without limit",
    "error": "the model cannot be calculated",
    "closest": "the target was not reached, and the closest answer is shown",
    "best_found": "the answer is the best found, but not proven optimal",
}
_STEPS = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+(?:step|by)\s+(\S+))?", re.IGNORECASE)


def suggest_sweep(context: Context) -> dict[str, Any]:
    """The selected number, or else the first limit that is a number typed in a cell."""
    book, model = context.book, saved_model(context, None)
    limits = [rule.right for rule in model.constraints if isinstance(rule.right, Area)]
    picked = [context.selection] * (context.selection.size == 1)
    for cell in [*picked, *(area.cell() for area in sorted(limits, key=lambda area: area.size > 1))]:
        value = book.value(cell.sheet, cell.top, cell.left)
        if (
            isinstance(value, float)
            and not _decides(model, cell)
            and not book.formula(cell.sheet, cell.top, cell.left)
        ):
            few = model.decision_count <= _SUGGESTED_DECISIONS
            return {"cell": cell, "record": list(model.decisions) if few else None}
    return {}


@tool("Sweep", group="Solve", icon="WhatIfAnalysisMenu", order=30, suggest=suggest_sweep, refreshes=True)
def sweep(
    context: Context,
    cell: Annotated[Area, Arg("The number to vary, such as a budget.", label="Input cell")],
    values: Annotated[
        str | None, Arg("Like 100 to 200 step 20, or 1; 2; 5, or a range.", default="around its value")
    ] = None,
    record: Annotated[
        list[Area] | None, Arg("More cells to note at each answer.", label="Also record")
    ] = None,
    sheet: ModelSheet = None,
    time_limit: TimeLimit = 10,
) -> Outcome:
    """Solves the model again for each value of an input cell, and charts how the objective answers.

    It shows what a limit costs or a price is worth, also for models with integers or curves, which have no
    shadow prices. The model's own sheet is not changed.
    """
    book, model = context.book, saved_model(context, sheet)
    labels = Labels(book, model.sheet)
    if cell.size > 1 or _decides(model, cell):
        raise InputError(f"The input must be one cell that is not a decision, but it is {cell}.")
    if model.objective is None:
        raise InputError("The model has no objective to follow. Press Model to give it one.")
    if sum(area.size for area in record or ()) > MOST_RECORDED:
        raise InputError(f"At most {MOST_RECORDED} cells can be recorded.")
    now = book.value(cell.sheet, cell.top, cell.left)
    if not values and not isinstance(now, float):
        raise InputError(f"{labels.cell(cell)} holds no number to start from. Give the values to try.")
    tried = _values(book, values or _around(now), cell.sheet)  # type: ignore[arg-type]
    recorded = [each for area in record or () for each in cells_of(area)]
    title = f"{model.sheet}: one answer for each {labels.of(cell) or cell.local()}"
    page = ResultSheets(context, "Sweep", title, details="answers")

    results = []
    for done, value in enumerate(tried):
        context.progress.step(f"Solving for {number_text(value)}", done / len(tried))
        results.append(run_model(context, model, time_limit, overrides={cell: value}))
    context.progress.step("Recording the answers")
    if all(result.objective is None for result in results):
        raise InputError(
            f"None of the values has an answer. At {number_text(tried[0])}: {results[0].message}"
        )

    shown = (cell, model.objective, *recorded)
    uses = Counter(map(labels.of, shown))
    header = [
        label if (label := labels.of(each)) and uses[label] == 1 else labels.cell(each) for each in shown
    ]
    rows: list[list[Any]] = [[*header[:2], "Status", *header[2:]]]
    for value, result, cells in zip(
        tried, results, _recorded(book, cell, tried, results, recorded), strict=True
    ):
        rows.append([value, result.objective, result.status.replace("_", " "), *cells])
    places = zip([0, 1, *range(3, len(rows[0]))], shown, strict=True)
    codes: dict[int | str, str] = {place: code for place, each in places if (code := format_of(book, each))}
    block = page.details.values("Answers", rows, shows=codes)
    _say(page, block, results)
    series = Series(header[1], block.column(1).area, block.column(0).area, draw="both")
    page.chart(
        "scatter", f"{header[1]} by {header[0]}", [series], Axis(header[0]), Axis(header[1]), wide=True
    )
    heading = "Answers" if len(tried) <= _ROWS_ON_THE_PAGE else "The first answers"
    columns = {name: block.column(at) for at, name in enumerate(rows[0][:_COLUMNS_ON_THE_PAGE])}
    page.table(heading, columns, rows=_ROWS_ON_THE_PAGE)
    record_model(page, model)
    answers = [
        {"value": value, "objective": result.objective, "status": result.status}
        for value, result in zip(tried, results, strict=True)
    ]
    return page.finish(answers=answers)


def _decides(model: Model, cell: Area) -> bool:
    return any(area.overlap(cell) for area in model.decisions)


def _around(value: float) -> str:
    """Five round steps either way, of about a fiftieth; whole ones for a whole number; never across 0."""
    rough = abs(value) / 50 or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * min((1, 2, 5, 10), key=lambda digit: abs(digit * power - rough))
    step = step if value % 1 else max(step, 1)
    first = max(value - 5 * step, 0) if value >= 0 else value - 5 * step
    return f"{first:.12g} to {value + 5 * step:.12g} step {step:.12g}"


def _values(book: Snapshot, text: str, sheet: str) -> list[float]:
    """In rising order, so that the chart is a curve."""
    steps = _STEPS.fullmatch(text.strip())
    parts = list(filter(None, steps.groups() if steps else re.split(r",?\s+|;", text)))
    parts = parts[0].split(",") if len(parts) == 1 else parts
    grid = (
        Grid([parts], argument="the values")
        if spells_number(parts[0] if parts else "")
        else book.grid(book.resolve(text, sheet))
    )
    numbers = read_list(grid)[0]
    if numbers.size < len(parts) and grid.area is None:
        raise InputError(f'The values "{text[:80]}" are not all numbers.')
    if steps:
        first, last = sorted(numbers[:2])
        step = abs(numbers[2]) if len(numbers) > 2 else (last - first) / 10
        count = (last - first) / step + 1e-9 if step else 0
        numbers = np.array(
            [float(f"{first + k * step:.14g}") for k in range(int(min(count, MOST_VALUES)) + 1)]
        )
    if len(numbers) > MOST_VALUES:
        raise InputError(f"A sweep takes at most {MOST_VALUES} values. Use larger steps.")
    return np.unique(numbers).tolist()


def _recorded(
    book: Snapshot, cell: Area, tried: Sequence[float], results: Sequence[Result], cells: Sequence[Area]
) -> list[list[Cell]]:
    from datasmart_xl.engine.calculator import Calculator

    calculator, rows = Calculator(book), []
    for value, result in zip(tried, results, strict=True):
        calculator.set(cell.sheet, cell.top, cell.left, value)
        for edit in result.edits() if cells else ():
            calculator.set_rows(edit.area, edit.rows)
        solved = result.decisions is not None
        rows.append([calculator.value(each.sheet, each.top, each.left) if solved else None for each in cells])
        if cells and solved and result.risk:
            rows[-1] = _averaged(book, cells, rows[-1], {cell: value}, result)
    return rows


def _averaged(
    book: Snapshot, cells: Sequence[Area], shown: list[Cell], varied: dict[Area, float], result: Result
) -> list[Cell]:
    """The mean of each cell that RAND feeds, in place of the one draw that is `shown`."""
    from datasmart_xl.simulation.trials import NothingRandom, simulate

    assert result.decisions is not None
    decided = [each for area in result.model.decisions for each in cells_of(area)]
    overrides = varied | dict(zip(decided, result.decisions.tolist(), strict=True))
    try:
        trials = simulate(book, cells, _TRIALS, overrides=overrides).values.T
    except NothingRandom:
        return shown
    numbers = [each[~np.isnan(each)] for each in trials]
    return [
        float(each.mean()) if len(each) and np.ptp(each) else value
        for each, value in zip(numbers, shown, strict=True)
    ]


def _say(page: ResultSheets, block: Block, results: Sequence[Result]) -> None:
    (varied, objective), tried, found = block.header[:2], block.column(0), block.column(1)
    solved = [at for at, result in enumerate(results) if result.objective is not None]
    first, last = solved[0], solved[-1]
    span = f"As {varied} goes from ", tried.cell(first), " to ", tried.cell(last), f", {objective} "
    if np.allclose([found.values[at] for at in solved], found.values[first], rtol=1e-9, atol=0):
        page.headline(*span, "stays at ", found.cell(first), ".")
    else:
        page.headline(*span, "goes from ", found.cell(first), " to ", found.cell(last), ".")
    if risk := results[first].risk:
        measure = MEASURES[risk["measure"]]
        others = " Any other cell that it feeds is given on average." * (len(block.header) > 3)
        page.say(f"RAND feeds this model, so {objective} is given{measure}, over many trials.{others}")
    counts = Counter(result.status for result in results)
    for status, words in _CAVEATS.items():
        if counts[status]:
            page.say(f"At {counts[status]} of the {len(results)} values, {words}.")
