"""The Simulate button."""

import math
from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Seed
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import cells_of, short_address
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Cells, number, percent
from datasmart_xl.tools.sheets.report import Block, Report
from datasmart_xl.workbook.edits import Axis, Format, Series, SetFormula, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

MOST_CELLS = 500
MOST_VALUES = 2_000_000

_SUGGESTED = 60
_HISTOGRAMS = 3
_BARS = 30
_SHORTEST_SERIES = 5


def _suggest(context: Context) -> dict[str, Any]:
    from datasmart_xl.simulation.trials import depends_on_random, result_cells

    selected = [context.selection, *context.more_selected]
    if sum(area.size for area in selected) <= MOST_CELLS and depends_on_random(context.book, selected):
        return {"cells": selected}
    areas: list[Area] = []
    for cell in result_cells(context.book, context.selection.sheet)[:_SUGGESTED]:
        last = areas[-1] if areas else cell
        if cell in (last.cell(last.height, 0), last.cell(0, last.width)):
            grown = Area(
                cell.sheet, last.top, last.left, max(last.bottom, cell.top), max(last.right, cell.left)
            )
            if grown.size == last.size + 1:
                areas[-1] = grown
                continue
        areas.append(cell)
    if not areas:
        raise InputError(
            f'No formula on the sheet "{context.selection.sheet}" depends on RAND or RANDBETWEEN.'
        )
    # Single cells are totals. Failing those, the first series is the one that the others serve.
    return {"cells": [area for area in areas if area.size < _SHORTEST_SERIES] or areas[:1]}


@tool("Simulate", group="Predict", icon="CalculateNow", order=70, suggest=_suggest)
def simulate(
    context: Context,
    cells: Annotated[list[Area], Arg("The results to record at each trial.", label="Cells to record")],
    trials: Annotated[int, Arg("How many times to repeat the sheet.", minimum=2, maximum=1_000_000)] = 10_000,
    seed: Seed = 0,
    output: Annotated[
        Area | None, Arg("Cells to write the trials into, instead of making a sheet.", label="Write into")
    ] = None,
    direction: Annotated[
        Literal["down", "across"],
        "From one cell: a trial a row, or a trial a column. A range's shape settles it.",
    ] = "down",
) -> Outcome:
    """Repeat a sheet that uses RAND many times, and see how widely its results vary.

    The sheet has every trial, each cell's mean and percentiles, and histograms; for a row or column of five
    cells or more, a fan chart. The same seed gives the same trials. Press the button again after changing
    the model.

    **Write into** puts only the trials into your own sheet. A range there sets the number of trials: as
    many as it has room for.
    """
    from datasmart_xl.simulation.trials import simulate as run_trials

    count = sum(area.size for area in cells)
    if count > MOST_CELLS:
        raise InputError(
            f"That is {count:,} cells to record, and the limit is {MOST_CELLS}. Pick only the results."
        )
    if output:
        output, direction = _placed(context.book, output, cells, trials, direction)
        trials = output.size // count
    if trials * count > MOST_VALUES:
        raise InputError(
            f"{trials:,} trials of {count:,} cells are more than {MOST_VALUES:,} values. "
            f"Ask for at most {MOST_VALUES // count:,} trials, or record fewer cells."
        )
    report = None if output else Report(context, "Simulation", f"Simulation of {cells[0].sheet}")
    simulation = run_trials(context.book, cells, trials, seed, context.progress)
    recorded = [cell for area in cells for cell in cells_of(area)]
    failed = np.isnan(simulation.values)
    if failed.all(axis=0).any():
        cell = Labels(context.book).cell(recorded[int(np.argmax(failed.all(axis=0)))])
        raise InputError(f"{cell} is text or an error in every trial. Record only cells that give numbers.")
    notes = [simulation.note]
    if failed.any():
        notes.append(
            f"{failed.any(axis=1).sum():,} trials gave an error or text in a cell, which is left empty."
        )
    rows = np.where(failed, None, simulation.values)  # type: ignore[call-overload]
    if report:
        is_series = (
            len(cells) == 1 and min(cells[0].height, cells[0].width) == 1 and count >= _SHORTEST_SERIES
        )
        labels = Labels(context.book)
        common = labels.of(recorded[0]) if labels.of(recorded[0]) == labels.of(recorded[-1]) else ""
        what = (common or "the result") if is_series else ""
        _describe(report, _names(context.book, recorded, is_series), rows.tolist(), seed, what)
        if failed.any():
            report.say(notes[-1])
        return report.finish(simulation.note)
    assert output
    message = " ".join(filter(None, [f"Wrote {trials:,} trials into {output}.", *notes]))
    return Outcome([SetValues(output, (rows if direction == "down" else rows.T).tolist())], message)


def _placed(
    book: Snapshot, output: Area, cells: list[Area], trials: int, direction: Literal["down", "across"]
) -> tuple[Area, Literal["down", "across"]]:
    count = sum(area.size for area in cells)
    room = {"down": output.width, "across": output.height}
    if output.size == 1:
        output = output.part(0, 0, *((trials, count) if direction == "down" else (count, trials)))
    elif room[direction] != count:
        direction = "across" if direction == "down" else "down"
        if room[direction] != count:
            raise InputError(
                f"Each trial has {count:,} values, so {output} must be that wide or that tall. "
                "Pick such a range, or only its first cell."
            )
    if output.height == MAX_ROWS or output.bottom > MAX_ROWS or output.right > MAX_COLUMNS:
        raise InputError(
            "The trials would run to the edge of the sheet. Ask for fewer, or pick a smaller range."
        )
    if formulas := [spot for spot in book.sheet(output.sheet).formulas if output.contains(*spot)]:
        cell = Area.at(output.sheet, *min(formulas))
        raise InputError(f"The trials would overwrite the formula in {cell}. Pick other cells.")
    return output, direction


def _names(book: Snapshot, cells: list[Area], is_series: bool) -> list[Any]:
    """A series goes by the numbers or words beside it, if they differ; other cells by label and address."""
    first = cells[0]
    if is_series:
        down = cells[1].left == first.left
        for step in range(1, min(first.left if down else first.top, 30)):
            beside = [book.value(c.sheet, c.top - step * (not down), c.left - step * down) for c in cells]
            if None not in beside and len(set(beside)) == len(cells):
                if all(type(name) is str for name in beside):
                    return beside
                if all(isinstance(name, float) and not name % 1 and name < 3000 for name in beside):
                    return [f"{name:.0f}" for name in beside]
    labels = Labels(book, first.sheet)
    names = [labels.of(cell) for cell in cells]
    return [
        name if name and names.count(name) == 1 else f"{name} {short_address(cell, first.sheet)}".strip()
        for name, cell in zip(names, cells, strict=True)
    ]


def _describe(report: Report, names: list[str], rows: Rows, seed: int, what: str) -> None:
    """`what` names the series that the cells make up, if they do."""
    is_series = bool(what)
    sample = [value for row in rows[:200] for value in row if value is not None]
    interval = report.setting("Interval", 0.95, "The share of trials between Low and High.", "0%")
    threshold = report.setting("Threshold", 0, "The summary gives the chance of ending below this.")
    report.figure("Trials", len(rows), "Press Simulate again after changing the model.", "#,##0")
    report.figure("Seed", seed)
    measures = {
        "Mean": "AVERAGE({0})",
        "Standard deviation": "STDEV({0})",
        "Low": f"PERCENTILE({{0}},(1-{interval})/2)",
        "Lower quartile": "QUARTILE({0},1)",
        "Median": "MEDIAN({0})",
        "Upper quartile": "QUARTILE({0},3)",
        "High": f"PERCENTILE({{0}},(1+{interval})/2)",
        "Below threshold": f"SUMPRODUCT(ISNUMBER({{0}})*({{0}}<{threshold}))/COUNT({{0}})",
    }
    # The formulas read the trials, whose place is only known once the tables before them are laid out.
    widest = max(sample, key=abs, default=0.0)
    layout: Rows = [["Cell", *measures], *([name, *[widest] * (len(measures) - 1), 1.0] for name in names)]
    formats = [_format([row[index] for row in rows[:200]]) for index in range(len(names))]
    shows: dict[str | int, str] = dict.fromkeys(measures, max(formats, key=len))
    summary = report.values("Summary", layout, shows=shows | {"Below threshold": "0.0%"})
    shown = [] if is_series else names[:_HISTOGRAMS]
    histograms = []
    for index, name in enumerate(shown):
        bars: Rows = [[edge, 1.0] for edge in _bars([row[index] for row in rows])]
        histograms.append(report.values("Histogram", [[f"{name} from", "Share"], *bars], shows={1: "0.0%"}))
    table = report.values("Every trial", [["Trial", *names], *([at, *row] for at, row in enumerate(rows, 1))])
    for index, code in enumerate(formats):
        for place, formula in enumerate(measures.values(), 1):
            report.edits.append(
                SetFormula(
                    summary.body.cell(index, place).area, "=" + formula.format(table.column(index + 1))
                )
            )
        report.edits.append(Format(summary.body.part(index, 1, 1, len(measures) - 1).area, code))
    for index, (name, block) in enumerate(zip(shown, histograms, strict=True)):
        _histogram(report, name, block, table.column(index + 1))
    if is_series:
        _fan(report, summary, what)
    for index in (0, len(names) - 1) if is_series else range(min(len(names), 2)):
        label, mean, low, high = (
            summary.column(column).cell(index) for column in ("Cell", "Mean", "Low", "High")
        )
        decimals = len(formats[index].partition(".")[2])
        report.say(
            *(["At ", label, ", ", what] if is_series else [label]),
            " averages ", number(mean, decimals), ", and ", percent(interval), " of trials lie between ",
            number(low, decimals), " and ", number(high, decimals), ".",
        )  # fmt: skip
    chance = summary.column("Below threshold").cell()
    if not is_series:
        report.say(
            summary.column("Cell").cell(), " is below ", threshold, " in ", percent(chance, 1), " of trials."
        )


def _format(values: list[Any]) -> str:
    """With room for the fraction in a mean of whole numbers."""
    numbers = np.abs([value for value in values if value is not None] or [1.0])
    return styles.number_format([float(numbers.mean()) * (1 + 1e-9) or 0.5])


def _bars(values: list[Any]) -> list[float]:
    """Where each bar starts. Their width is round, so that whole-number results fall evenly into them."""
    numbers = np.array([value for value in values if value is not None])
    low, high = np.quantile(numbers, [0.001, 0.999])
    rough = max((high - low) / _BARS, 0.0 if (numbers % 1).any() else 1.0) or 1.0
    power = math.floor(math.log10(rough))
    width = next(step * 10.0**power for step in (1, 2, 5, 10) if step * 10.0**power >= rough)
    first = math.floor(low / width)
    return [round(bar * width, -power) for bar in range(first, max(math.floor(high / width), first + 1) + 1)]


def _histogram(report: Report, name: str, block: Block, trials: Cells) -> None:
    edges, shares = block.column(0), block.column(1)
    count = edges.area.height
    for bar in range(count):
        # The outer bars also take the few trials beyond them.
        tests = [f'{trials},">="&{edges.cell(bar)}'] if bar else []
        tests += [f'{trials},"<"&{edges.cell(bar + 1)}'] if bar < count - 1 else []
        report.edits.append(
            SetFormula(shares.cell(bar).area, f"=COUNTIFS({','.join(tests)})/COUNT({trials})")
        )
    series = [Series("Share of trials", shares.area, edges.area)]
    report.chart("column", f"How {name} varies", series, Axis(name), Axis("Share of trials", "0%"))


def _fan(report: Report, summary: Block, what: str) -> None:
    lines: dict[str, tuple[str, Literal["line", "thin", "dashed"]]] = {
        "High": ("56B4E9", "dashed"),
        "Upper quartile": ("56B4E9", "thin"),
        "Median": (styles.palette(0), "line"),
        "Lower quartile": ("56B4E9", "thin"),
        "Low": ("56B4E9", "dashed"),
    }
    names = summary.column("Cell").area
    series = [Series(name, summary.column(name).area, names, *look) for name, look in lines.items()]
    report.chart("line", f"The range of {what}", series, Axis("Step"), Axis(what), rows=20)
