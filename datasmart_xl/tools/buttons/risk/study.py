"""A simulation in the analyst's terms: each result with its name and number format, and what drives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.constants import Expression, Output
from datasmart_xl.errors import InputError
from datasmart_xl.simulation.figures import Outcomes
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import cells_of
from datasmart_xl.tools.buttons.risk.naming import names_of, series_name, step_labels
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.number_formats import with_decimals
from datasmart_xl.workbook.formula_text import quoted
from datasmart_xl.workbook.snapshot import Snapshot
from datasmart_xl.workbook.styles import is_date_format

# These load the compiler, which listing the tools must not wait for.
if TYPE_CHECKING:
    from datasmart_xl.simulation.drivers import Driver
    from datasmart_xl.simulation.flow import Flow
    from datasmart_xl.simulation.results import Target
    from datasmart_xl.simulation.trials import Simulation

_YEARS = 1900, 2200


@dataclass(frozen=True, eq=False)
class Result:
    """`shows` is a number format. The trials of a result that `is_chance` are 1 for yes and 0 for no."""

    cell: Area
    name: str
    shows: str
    is_chance: bool
    outcomes: Outcomes


@dataclass(frozen=True)
class Study:
    """`main` is the result that the page is about. `steps` labels the results if they make up one series."""

    results: list[Result]
    main: Result
    steps: list[str]
    drivers: list["Driver"]
    target: "Target | None"
    simulation: "Simulation"
    seed: int
    flow: "Flow"
    failures: str


def run_study(context: Context, areas: list[Area], trials: int, seed: int) -> Study:
    from datasmart_xl.simulation.drivers import drivers, possible_inputs
    from datasmart_xl.simulation.flow import Flow, joined_areas
    from datasmart_xl.simulation.results import is_series, is_verdict, target_of, verdict_words
    from datasmart_xl.simulation.trials import simulate

    book, flow = context.book, Flow(context.book, context.progress)
    cells = [cell for area in areas for cell in cells_of(area)]
    verdicts = {cell for cell in cells if cell in flow.index and is_verdict(flow, flow.index[cell])}
    words = {cell: found for cell in verdicts if (found := verdict_words(flow, flow.index[cell]))}
    is_line = len(areas) == 1 and 1 in (areas[0].height, areas[0].width) and not words
    steps = []
    if is_line and is_series(flow, cells):
        steps = step_labels(book, cells) or [str(step) for step in range(1, len(cells) + 1)]

    # A verdict in words is recorded as a test for each word. The second of two adds nothing.
    columns: list[tuple[Area, str | None]] = []
    for cell in cells:
        said: Sequence[str | None] = words.get(cell) or [None]
        columns += [
            (cell, word) for word in ([each for each in said if each != ""][:1] if len(said) == 2 else said)
        ]
    recorded: list[Output] = [
        cell if word is None else Expression(f"={cell.reference()}={quoted(word)}", cell.sheet)
        for cell, word in columns
    ]
    order = sorted(
        range(len(columns)), key=lambda at: (columns[at][0] not in flow.index, columns[at][0] in verdicts)
    )
    main = len(columns) - 1 if steps else order[0]
    number = flow.index.get(columns[main][0])
    watched = [] if number is None else possible_inputs(flow, number)
    inputs = list(joined_areas(flow.cells[each] for each in watched))
    simulation = simulate(book, recorded if words else areas, trials, seed, context.progress, inputs)
    failed = failures(book, [cell for cell, _ in columns], simulation)

    labels = [f"{series_name(book, cells)} at {step}" for step in steps] or names_of(book, cells)
    names = dict(zip(cells, labels, strict=True))
    results = []
    for (cell, word), values in zip(columns, simulation.values.T, strict=True):
        outcomes = Outcomes(values, simulation.groups)
        is_chance = cell in verdicts or set(np.unique(outcomes.numbers)) == {0, 1}
        shows = "0.0%" if is_chance else format_of(book, cell, outcomes.mean.value, outcomes.deviation)
        name = names[cell] if word is None else f"{names[cell]}: {word}"
        results.append(Result(cell, name, shows, is_chance, outcomes))
    return Study(
        results if steps else [results[at] for at in order],
        results[main],
        steps,
        [] if number is None else drivers(flow, number, watched, simulation, main),
        None if number is None else target_of(flow, number),
        simulation,
        seed,
        flow,
        failed,
    )


def failures(book: Snapshot, areas: Sequence[Area], simulation: "Simulation") -> str:
    """Says which cells gave no number in some trials. One that never gave a number is refused."""
    counts, trials = np.isnan(simulation.values).sum(axis=0), len(simulation.values)
    if not counts.any():
        return ""
    labels, cells = Labels(book, areas[0].sheet), [cell for area in areas for cell in cells_of(area)]
    failed = {labels.cell(cells[at]): counts[at] for at in np.argsort(-counts, kind="stable") if counts[at]}
    worst, *others = failed
    if counts.max() == trials:
        raise InputError(f"{worst} is text or an error in every trial. Record only cells that give numbers.")
    also = f" So did {listing([f'{name} in {failed[name]:,}' for name in others], 3)}." if others else ""
    return (
        f"{worst} gave an error or text in {counts.max():,} of {trials:,} trials, "
        f"which are left out of its own figures.{also}"
    )


def format_of(book: Snapshot, cell: Area, size: float, spread: float) -> str:
    """The cell's own number format, with as many decimals as it takes to show the spread."""
    code = book.style(cell.sheet, cell.top, cell.left).number_format
    if is_date_format(code) or ":" in code or "E+" in code.upper():
        return code
    scale = (spread or abs(size) or 100) * (100 if "%" in code else 1)
    decimals = int(np.clip(np.ceil(1.5 - np.log10(scale)), 0, 9))
    if code in ("General", "@"):
        # A year takes no thousands separator.
        is_year = _YEARS[0] < size < _YEARS[1] and spread < 20
        return with_decimals("0" if is_year else "General", decimals)
    return with_decimals(code, decimals) if scale < 3 and "." not in code else code
