"""Holding a simulation's graph to the workbook. Each check raises `NeedsEngine` where the graph is wrong."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import WHOLE_RANGE, Compiled, Compiler, NeedsEngine
from datasmart_xl.compiler.constants import Output
from datasmart_xl.compiler.graph import ExpressionGraph, Floats, Op
from datasmart_xl.errors import InputError
from datasmart_xl.simulation.batches import evaluate_batch
from datasmart_xl.simulation.redrawing import Redrawn


def check_one_trial(
    compiler: Compiler, compiled: Compiled, outputs: Sequence[Output], decisions: Sequence[float] = ()
) -> None:
    """Works out one trial by the graph and by the embedded engine, and compares the cells among `outputs`.

    A cell's draws are all the same in this trial, since the two take them in different orders.
    """
    graph, random = compiled.graph, np.random.default_rng(0)
    pairs = [pair for pair in zip(outputs, compiled.outputs, strict=False) if isinstance(pair[0], Area)]
    areas = [output for output in outputs if isinstance(output, Area)]
    draws: defaultdict[Area, float] = defaultdict(lambda: random.uniform(0.01, 0.99))
    try:
        sheet = Redrawn(compiler)
        for node, value in enumerate(decisions):
            cell = graph.cell(node)
            sheet.calculator.set(cell.sheet, cell.top, cell.left, float(value))
        expected = sheet.trial(np.array([draws[cell] for cell in sheet.drawers]), areas)
    except InputError:
        # The graph can calculate some things that the engine cannot.
        return
    inputs = [*decisions, *(draws[graph.cell(node)] for node in range(len(decisions), graph.inputs))]
    values = evaluate_batch(compiled, np.array(inputs)[:, None])[:, 0]
    found = np.array([values[node] for _, nodes in pairs for node in nodes])
    # The two libraries' inverse distributions agree to only a few digits.
    differs = ~np.isclose(found, expected, rtol=1e-4, atol=1e-6, equal_nan=True)
    if differs.any():
        cells = [area.cell(*divmod(at, area.width)) for area in areas for at in range(area.size)]
        raise NeedsEngine(cells[differs.argmax()], "does not calculate as its formula was read")


def error_tests(compiler: Compiler) -> dict[str, Area]:
    """Each function that tells #N/A from other errors, with a cell that uses it."""
    return {call.name: cell for call, cell in compiler.error_tests()}


def check_error_kinds(graph: ExpressionGraph, values: Floats, tests: dict[str, Area]) -> None:
    """The graph has one kind of error, which stands for #N/A only as long as each arises in a lookup."""
    if not tests:
        return
    nodes, fails = graph.nodes, np.isnan(values)
    fails[(nodes.op == Op.CONSTANT) | (nodes.op == Op.TABLE)] = False
    for node in np.flatnonzero(fails.any(axis=1)).tolist():
        if (fails[node] & ~fails[graph.arguments(node)].any(axis=0)).any():
            for name, cell in tests.items():
                if name == "ISERR" or nodes.op[node] != Op.MATCH:
                    raise NeedsEngine(cell, f"uses {name} to tell errors apart")


def check_positions(compiled: Compiled, draws: Floats) -> None:
    if positions := compiled.positions:
        values = evaluate_batch(replace(compiled, graph=positions.graph), draws)[positions.nodes]
        if (is_zero := (np.abs(values) < 1 - 1e-9).any(axis=1)).any():
            raise NeedsEngine(positions.cell(int(is_zero.argmax())), WHOLE_RANGE)
