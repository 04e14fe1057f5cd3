"""The page that a simulation ends in, with its sheets of figures and trials and its `--json` keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Rows
from datasmart_xl.simulation.figures import PERCENTILES
from datasmart_xl.tools.buttons.risk import simulation_charts as charts
from datasmart_xl.tools.buttons.risk.amount_findings import KEY_FIGURES, AmountFindings
from datasmart_xl.tools.buttons.risk.naming import names_of, series_name
from datasmart_xl.tools.buttons.risk.study import Result, Study, format_of
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Cells
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Format

if TYPE_CHECKING:
    from datasmart_xl.simulation.drivers import Driver

_MOST_LISTED_TRIALS = 10_000
_MOST_LISTED_VALUES = 150_000
# Where not every trial is listed, live formulas read this many evenly spaced percentiles instead.
_RUNGS = 2001
_RESULTS_ON_THE_PAGE = 5
_CHANCES_ON_THE_PAGE = 3
_LEAST_LEADING_SHARE = 0.1


def simulation_page(
    context: Context, study: Study, target: float | None, confidence: float, worse: str
) -> Outcome:
    main, simulation = study.main, study.simulation
    page = ResultSheets(context, "Simulation", f"Simulation of {main.name}", details="figures")
    summary, trials = _figures(page, study), _listed_trials(page, study)
    names = names_of(context.book, [driver.cell for driver in study.drivers])
    outputs = {result: _output(result) for result in [main, *study.results]}

    if study.steps:
        name = series_name(context.book, [result.cell for result in study.results])
        charts.fan(page, summary, name, main.shows, simulation.values[~np.isnan(simulation.values)])
    if not main.outcomes.varies:
        page.headline(*_unvarying(page, main), weak=True)
    elif main.is_chance:
        page.headline(_chance_sentence(main))
    else:
        row = study.results.index(main)
        figures = {name: summary.column(name).cell(row).shown_as(main.shows) for name in KEY_FIGURES}
        outputs[main] |= AmountFindings(page, study, figures, trials, target, confidence, worse).describe()
    main_fails = len(main.outcomes.numbers) < len(simulation.values)
    if main_fails:
        page.say(study.failures)
    others = [] if study.steps else [result for result in study.results if result is not main]
    if chances := [result for result in others if result.is_chance][:_CHANCES_ON_THE_PAGE]:
        page.say(" ".join(map(_chance_sentence, chances)))
    _drivers(page, study, names)
    if study.failures and not main_fails:
        page.say(study.failures)
    if amounts := [result for result in others if not result.is_chance]:
        _side_by_side(page, [main, *amounts][main.is_chance :][:_RESULTS_ON_THE_PAGE])
    _method(page, study, outputs[main].get("chance_error"))
    for area in study.flow.typed_numbers():
        page.watch.numbers(area)
    return page.finish(
        simulation.note,
        rows=len(simulation.values),
        trials=len(simulation.values),
        outputs=list(outputs.values()),
        tornado=[_bar(driver, name) for driver, name in zip(study.drivers, names, strict=True)],
    )


def _chance_sentence(result: Result) -> str:
    chance = result.outcomes.mean.value
    return f'The chance of "{result.name}" is {chance:.{int(abs(chance - 0.5) > 0.48)}%}.'


def _unvarying(page: ResultSheets, result: Result) -> list[Any]:
    value = float(result.outcomes.numbers[0])
    if result.is_chance:
        return [f'"{result.name}" came true in {"every" if value else "no"} trial.']
    shown = page.working.cell("Value", value, result.shows)
    return [f"{result.name} is ", shown, " in every trial. Check that the uncertain inputs lead to it."]


def _figure_row(result: Result) -> dict[str, float]:
    outcomes = result.outcomes
    ranks = {f"P{rank:g}": each.value for rank, each in outcomes.percentiles.items()}
    return {"Mean": outcomes.mean.value, "Error of the mean": outcomes.mean.margin} | (
        {} if result.is_chance else {"Standard deviation": outcomes.deviation, **ranks}
    )


def _figures(page: ResultSheets, study: Study) -> Block:
    header = ["Mean", "Error of the mean", "Standard deviation", *(f"P{rank:g}" for rank in PERCENTILES)]
    names = study.steps or [result.name for result in study.results]
    rows: Rows = [
        [name, str(result.cell), *map(_figure_row(result).get, header)]
        for name, result in zip(names, study.results, strict=True)
    ]
    shows: dict[str | int, str] = dict.fromkeys(header, study.main.shows)
    table = page.details.values("Results", [["Result", "Cell", *header], *rows], shows=shows)
    for row, result in enumerate(study.results):
        page.edits.append(Format(table.body.part(row, 2, 1).area, result.shows))
        page.edits.append(Format(table.body.part(row, 3, 1, 2).area, charts.difference_format(result.shows)))
    return table


def _listed_trials(page: ResultSheets, study: Study) -> Cells:
    """Lists the first trials on a sheet, and gives cells that are distributed as the main result is."""
    results, count = study.results, len(study.simulation.values)
    listed = min(count, _MOST_LISTED_TRIALS, _MOST_LISTED_VALUES // len(results))
    values = np.column_stack([np.arange(1, listed + 1), *(each.outcomes.trials[:listed] for each in results)])
    rows = np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
    shows: dict[str | int, str] = {
        at: "0" if each.is_chance else each.shows for at, each in enumerate(results, 1)
    }
    heading = "Every trial" if listed == count else f"The first {listed:,} of {count:,} trials"
    table = page.another_sheet("trials").values(
        heading, [["Trial", *(each.name for each in results)], *rows], shows=shows
    )
    if listed == count:
        return table.column(results.index(study.main) + 1)
    rungs = np.quantile(study.main.outcomes.numbers, np.linspace(0, 1, _RUNGS))
    return page.working.values("", [["Percentiles"], *rungs[:, None].tolist()]).column(0)


def _drivers(page: ResultSheets, study: Study, names: list[str]) -> None:
    main = study.main
    clear = [(driver, name) for driver, name in zip(study.drivers, names, strict=True) if driver.is_clear]
    if not clear:
        return
    flow, result = study.flow, study.flow.index[main.cell]
    itself = [result, *flow.precedents(result)] if flow.is_link(result) else [result]
    if all(flow.index[driver.cell] in itself for driver, _ in clear):
        if study.results != [main] and not study.steps and not flow.is_read[result]:
            page.say(f"No formula uses {main.name} yet. Add one, such as a total, and simulate that.")
        return
    (first, name), rest = clear[0], clear[1:3]
    following = listing([f"{name} ({driver.share:.0%})" for driver, name in rest if driver.share >= 0.01])
    what = "whether it happens" if main.is_chance else "the spread"
    if first.share < _LEAST_LEADING_SHARE:
        page.say(f"No one input explains much of {what}. The most is {first.share:.0%}, for {name}.")
    else:
        ahead = f", ahead of {following}" if following else ""
        overlaps = sum(driver.share for driver, _ in clear) > 1.15
        why = " Some inputs move together, so their shares overlap and add up to more than 100%." * overlaps
        page.say(f"{name} matters most: it explains {first.share:.0%} of {what}{ahead}.{why}")
    charts.tornado(page, main, [driver for driver, _ in clear], [name for _, name in clear])
    header = [
        "Input",
        "Cell",
        "Share of the spread",
        "Input, low",
        "Input, high",
        "Result, input low",
        "Result, input high",
    ]
    rows: Rows = [
        [name, str(each.cell), each.share, each.input_low, each.input_high, each.low, each.high]
        for each, name in clear
    ]
    heading = f"What drives {main.name}: means in each input's lowest and highest tenth of trials"
    table = page.details.values(heading, [header, *rows], shows={2: "0.0%", 5: main.shows, 6: main.shows})
    for row, (each, _) in enumerate(clear):
        if each.input_low is not None and each.input_high is not None:
            code = format_of(page.book, each.cell, each.input_high, (each.input_high - each.input_low) / 3)
            page.edits.append(Format(table.body.part(row, 3, 1, 2).area, code))


def _side_by_side(page: ResultSheets, results: Sequence[Result]) -> None:
    """A column for each result, so that each has its own number format."""
    figures = list(map(_figure_row, results))
    rows: Rows = [[name, *(each[name] for each in figures)] for name in KEY_FIGURES]
    shows: dict[str | int, str] = {at: result.shows for at, result in enumerate(results, 1)}
    page.table(
        "The results side by side",
        page.working.values("", [["Figure", *(each.name for each in results)], *rows], shows=shows),
    )


def _method(page: ResultSheets, study: Study, chance_error: float | None) -> None:
    main, simulation = study.main, study.simulation
    draws = len(simulation.drawers)
    page.note(
        f"Recorded {main.cell} in {len(simulation.values):,} trials of {draws:,} random "
        f"{'number' if draws == 1 else 'numbers'} each, "
        f"by {simulation.method} sampling with seed {study.seed}."
    )
    if not main.outcomes.varies:
        return
    margins = {"the chance" if main.is_chance else "the mean": main.outcomes.mean.margin}
    if not main.is_chance:
        margins["P10 to P90"] = max(main.outcomes.percentiles[rank].margin for rank in (10, 50, 80, 90))
    code = "0.00%" if main.is_chance else charts.difference_format(main.shows)
    sizes = (_margin_text(page, margin, code) for margin in margins.values())
    errors = [f"±{size} on {what}" for what, size in zip(margins, sizes, strict=True)]
    errors += [f"±{100 * chance_error:.1f} points on the chance"] if chance_error else []
    page.note(
        f"The simulation's own error is {listing(errors)}, 19 times in 20. More trials make it smaller."
    )


def _margin_text(page: ResultSheets, margin: float, code: str) -> str:
    """In the result's format, with enough decimals that a small margin does not show as 0."""
    shown = margin * (100 if "%" in code else 1)
    if 0 < shown < 1 and ":" not in code:
        code = with_decimals(code, min(int(np.ceil(-np.log10(shown))), 12))
    return cell_text(page.evaluate(in_format(f"{margin:.15G}", code))[0][0])


def _output(result: Result) -> dict[str, Any]:
    outcomes = result.outcomes
    named = {"cell": str(result.cell), "label": result.name, "mean": outcomes.mean.value}
    named |= {"error": outcomes.mean.margin, "sd": outcomes.deviation}
    if result.is_chance:
        return named | {"chance": outcomes.mean.value}
    return named | {f"p{rank:g}": each.value for rank, each in outcomes.percentiles.items()}


def _bar(driver: "Driver", name: str) -> dict[str, Any]:
    named = {"cell": str(driver.cell), "label": name, "share": driver.share}
    return named | {"low": driver.low, "high": driver.high, "swing": abs(driver.high - driver.low)}
