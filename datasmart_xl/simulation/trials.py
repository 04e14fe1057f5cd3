"""Repeating a sheet that RAND drives, many trials at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.analytics.threads import chunks
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiled, Compiler, NeedsEngine
from datasmart_xl.compiler.constants import Constants
from datasmart_xl.compiler.graph import ExpressionGraph, Floats, Op
from datasmart_xl.engine.syntax.tree import Call, walk
from datasmart_xl.errors import InputError
from datasmart_xl.simulation.batches import evaluate_batch
from datasmart_xl.simulation.redrawing import Redrawn
from datasmart_xl.solver.checking import MISREAD
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import cells_of
from datasmart_xl.workbook.snapshot import Snapshot

# Trials are evaluated in batches of about this many nodes, between which a cancel is noticed.
_BATCH = 4_000_000


@dataclass(frozen=True)
class Simulation:
    """A row a trial and a column a cell, with NaN for an error or text. `note` says what made it slow."""

    values: Floats
    note: str = ""


def simulate(
    book: Snapshot, areas: Sequence[Area], trials: int, seed: int = 0, progress: Progress | None = None
) -> Simulation:
    """Records the cells of the areas, row by row. More trials from one seed begin with the same ones."""
    compiler = Compiler(Constants(book), (), areas, random=True, progress=progress)
    if not compiler.live_cells():
        raise InputError(
            f"Nothing in {', '.join(map(str, areas))} depends on RAND or RANDBETWEEN, so every trial would "
            "be the same. Pick the cells that hold your model's results."
        )
    try:
        return Simulation(_by_graph(compiler, areas, trials, seed))
    except NeedsEngine as need:
        cell = Labels(book, areas[0].sheet).cell(need.cell)
        note = f"{cell} {need.fault}, so every trial recalculated the sheet, which is slow."
        return Simulation(np.array(list(_by_engine(compiler, areas, trials, seed))), note)


def depends_on_random(book: Snapshot, areas: Sequence[Area]) -> bool:
    return bool(Compiler(Constants(book), (), areas, random=True).live_cells())


def result_cells(book: Snapshot, sheet: str) -> list[Area]:
    """The cells of a sheet that random numbers reach and that no other formula on it reads."""
    compiler = Compiler(Constants(book), (), [book.sheet(sheet).used], random=True)
    page, patterns = compiler.pages[sheet], compiler.precedents.patterns
    read = np.zeros(len(page.keys), bool)
    for pattern in patterns:
        for place in pattern.places:
            for name, *edges in compiler.precedents.rectangles(pattern, *pattern.page.position(place)):
                for first, last in page.runs(*edges) if name == sheet else ():
                    read[first:last] = True
    # The last cell of a column that feeds itself is unread too, but is only a result if nothing else is.
    unread = [pattern for pattern in patterns if pattern.page is page and not read[pattern.places].all()]
    whole = [pattern for pattern in unread if not read[pattern.places].any()] or unread
    places = sorted(place for pattern in whole for place in pattern.places if not read[place])
    return [Area.at(sheet, *page.position(place)) for place in places]


def _uniform(random: np.random.Generator, *shape: int) -> Floats:
    """Never exactly 0, at which an inverse distribution is an error."""
    return np.maximum(random.random(shape), 2.0**-54)


def _by_graph(compiler: Compiler, areas: Sequence[Area], trials: int, seed: int) -> Floats:
    compiled, random = compiler.compile(), np.random.default_rng(seed)
    _check_against_engine(compiler, compiled, areas)
    graph, outputs, batches = compiled.graph, np.concatenate(compiled.outputs), []
    tests = dict(_error_tests(compiler))
    for batch in chunks(trials, max(_BATCH // graph.size, 1)):
        compiler.progress.step(f"Trial {batch.start + 1:,} of {trials:,}", batch.start / trials)
        values = evaluate_batch(compiled, _uniform(random, batch.stop - batch.start, graph.inputs).T).T
        if tests:
            _check_error_kinds(graph, values, tests)
        batches.append(values[:, outputs])
    return np.vstack(batches)


def _by_engine(compiler: Compiler, areas: Sequence[Area], trials: int, seed: int) -> Iterator[Floats]:
    sheet, random = Redrawn(compiler), np.random.default_rng(seed)
    for trial in range(trials):
        compiler.progress.step(f"Trial {trial + 1:,} of {trials:,}", trial / trials)
        yield sheet.trial(_uniform(random, len(sheet.drawers)), areas)


def _check_against_engine(compiler: Compiler, compiled: Compiled, areas: Sequence[Area]) -> None:
    """One trial both ways. A cell's draws are all the same in it, since the two take them in other orders."""
    graph, random = compiled.graph, np.random.default_rng(0)
    draws: defaultdict[Area, float] = defaultdict(lambda: random.uniform(0.01, 0.99))
    try:
        sheet = Redrawn(compiler)
        expected = sheet.trial(np.array([draws[cell] for cell in sheet.drawers]), areas)
    except InputError:
        # The graph can do what the engine cannot, such as draw a whole array.
        return
    shares = np.array([[draws[graph.cell(node)] for node in range(graph.inputs)]])
    found = evaluate_batch(compiled, shares.T)[np.concatenate(compiled.outputs), 0]
    # The two libraries' inverse distributions agree to only a few digits.
    differs = ~np.isclose(found, expected, rtol=1e-4, atol=1e-6, equal_nan=True)
    if differs.any():
        raise NeedsEngine([cell for area in areas for cell in cells_of(area)][differs.argmax()], MISREAD)


def _error_tests(compiler: Compiler) -> Iterator[tuple[str, Area]]:
    """Each function that tells #N/A from other errors, with a cell that uses it."""
    for pattern in compiler.precedents.patterns:
        for part in walk(pattern.syntax):
            if isinstance(part, Call) and part.name in ("IFNA", "ISNA", "ISERR"):
                yield part.name, Area.at(pattern.page.sheet.name, *pattern.page.position(pattern.places[0]))


def _check_error_kinds(graph: ExpressionGraph, values: Floats, tests: dict[str, Area]) -> None:
    """The graph has one kind of error. It stands for #N/A only while each arises in a lookup."""
    nodes = graph.nodes
    fails = np.isnan(values)
    fails[:, (nodes.op == Op.CONSTANT) | (nodes.op == Op.TABLE)] = False
    for node in np.flatnonzero(fails.any(axis=0)).tolist():
        if (fails[:, node] & ~fails[:, graph.arguments(node)].any(axis=1)).any():
            for name, cell in tests.items():
                if name == "ISERR" or nodes.op[node] != Op.MATCH:
                    raise NeedsEngine(cell, f"uses {name} to tell errors apart")
