"""Running the trials: on the compiled graph where it can follow the model, and else by recalculating."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.analytics.threads import parallel_map
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiler, NeedsEngine
from datasmart_xl.compiler.constants import Constants, Output
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.errors import InputError
from datasmart_xl.simulation.batches import evaluate_batch
from datasmart_xl.simulation.checking import check_error_kinds, check_one_trial, check_positions, error_tests
from datasmart_xl.simulation.redrawing import Redrawn
from datasmart_xl.simulation.sampling import batches, method_name
from datasmart_xl.workbook.snapshot import Snapshot

# The trials are drawn in independent groups, whose differences measure the simulation's own error.
_GROUPS = 10
_MOST_SAMPLE_TRIALS = 10_000
_MOST_SAMPLE_VALUES = 10_000_000


class NothingRandom(InputError):
    """RAND feeds none of the cells that were to be recorded."""


@dataclass(frozen=True)
class Simulation:
    """`values` has a row for each trial and a column for each recorded cell, with NaN for an error or text.

    `groups` are runs of trials that were drawn independently of each other. For the trials listed in
    `sampled`, `watched` has a row for each watched cell, and `draws` a row of uniform numbers for each of
    `drawers`, the cells that drew them. `note` says what made the simulation slow, if anything did.
    """

    values: Floats
    groups: list[slice]
    sampled: list[int]
    watched: Floats
    draws: Floats
    drawers: list[Area]
    note: str = ""

    @property
    def method(self) -> str:
        return method_name(len(self.drawers))


@dataclass(frozen=True)
class _Model:
    """`evaluate` turns a row of trials for each draw into one for each recorded and watched cell."""

    evaluate: Callable[[Floats], Floats]
    drawers: list[Area]
    values_each: int
    note: str = ""


def simulate(
    book: Snapshot,
    recorded: Sequence[Output],
    trials: int,
    seed: int = 0,
    progress: Progress | None = None,
    watched: Sequence[Area] = (),
    overrides: Mapping[Area, float] | None = None,
) -> Simulation:
    """Records cells, row by row, at every trial. The `watched` cells are kept for a sample of the trials."""
    compiler = Compiler(Constants(book, overrides), (), [*recorded, *watched], random=True, progress=progress)
    if not any(pattern.is_random for pattern in compiler.precedents.patterns):
        cells = ", ".join(str(each) for each in recorded if isinstance(each, Area)) or "these cells"
        raise NothingRandom(
            f"Nothing in {cells} depends on RAND or RANDBETWEEN, so every trial would be the same. "
            "Pick the cells that hold your model's results."
        )
    counts = (
        sum(each.size if isinstance(each, Area) else 1 for each in recorded),
        sum(a.size for a in watched),
    )
    try:
        return _run(_compiled(compiler, recorded), *counts, trials, seed, compiler.progress)
    except NeedsEngine as need:
        note = f"{need.cell} {need.fault}, so every trial recalculated the sheet, which is slow."
        model = _recalculated(compiler, [*recorded, *watched], trials, note)
        return _run(model, *counts, trials, seed, Progress())


def _compiled(compiler: Compiler, recorded: Sequence[Output]) -> _Model:
    compiled, tests = compiler.compile(), error_tests(compiler)
    check_one_trial(compiler, compiled, recorded)
    graph, outputs = compiled.graph, np.concatenate(compiled.outputs)

    def evaluate(draws: Floats) -> Floats:
        values = evaluate_batch(compiled, draws)
        check_error_kinds(graph, values, tests)
        check_positions(compiled, draws)
        return values[outputs]

    return _Model(evaluate, [graph.cell(node) for node in range(graph.inputs)], graph.size)


def _recalculated(compiler: Compiler, outputs: Sequence[Output], trials: int, note: str) -> _Model:
    sheet, done = Redrawn(compiler), 0
    # An error here is the model's. A later one is a trial's own, such as a circle that does not settle.
    failed = np.nan * sheet.trial(np.linspace(0.4, 0.6, len(sheet.drawers)), outputs)

    def trial(draws: Floats) -> Floats:
        nonlocal done
        done += 1
        compiler.progress.step(f"Trial {done:,} of {trials:,}", done / trials)
        try:
            return sheet.trial(draws, outputs)
        except InputError:
            return failed

    size = len(sheet.drawers) + len(failed)
    return _Model(lambda draws: np.column_stack([trial(each) for each in draws.T]), sheet.drawers, size, note)


def _run(
    model: _Model, recorded: int, watched: int, trials: int, seed: int, progress: Progress
) -> Simulation:
    inputs, count = len(model.drawers), min(_GROUPS, trials)
    groups = [slice(*ends) for ends in pairwise(trials * group // count for group in range(count + 1))]
    kept = max(min(trials, _MOST_SAMPLE_TRIALS, _MOST_SAMPLE_VALUES // (inputs + watched)) // count, 1)
    values, sample = np.empty((trials, recorded)), np.empty((watched + inputs, count, kept))
    generators, finished = np.random.default_rng(seed).spawn(count), np.zeros(count, int)

    def run_group(group: int) -> None:
        rows = values[groups[group]]
        for draws in batches(inputs, len(rows), model.values_each, generators[group]):
            progress.step(f"Trial {finished.sum() + 1:,} of {trials:,}", finished.sum() / trials)
            found, first = model.evaluate(draws), finished[group]
            finished[group] += draws.shape[1]
            rows[first : finished[group]] = found[:recorded].T
            room = sample[:, group, first : finished[group]]
            room[:watched], room[watched:] = found[recorded:, : room.shape[1]], draws[:, : room.shape[1]]

    # The embedded engine holds one trial at a time.
    list((map if model.note else parallel_map)(run_group, range(count)))
    sampled = [trial for group in groups for trial in range(group.start, group.start + kept)]
    rows = sample.reshape(len(sample), -1)
    return Simulation(values, groups, sampled, rows[:watched], rows[watched:], model.drawers, model.note)
