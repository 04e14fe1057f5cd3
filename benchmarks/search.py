"""Solve against LibreOffice's DEPS, and on tours and invoices against the known best.

DEPS is in Debian's libreoffice-nlpsolver, which needs Java. It keeps its own settings, except that on the
clustering and regression sheets it gets 60 cycles rather than 2,000, which take too long. That lowers the
ratio, and worsens its answer. The book's workbooks are read from ../shared.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race, Timed
from datasmart_xl.hosts.file import apply_edits
from datasmart_xl.solver.formulation import compile_problem
from datasmart_xl.solver.saved import read_model
from datasmart_xl.solver.solving import solve
from datasmart_xl.solver.warm_up import warm_up
from datasmart_xl.workbook.edits import Clear
from datasmart_xl.workbook.snapshot import Snapshot

_BOOK = Path(__file__).parents[2] / "shared" / "book"
_FOLDER = tempfile.TemporaryDirectory()
# The goal there is a better answer in a tenth of the time, so Solve is stopped rather than left to stall.
_CLUSTERING_SECONDS = 1.5


def _in_calc(path: Path, script: Callable[..., Any], *arguments: Any) -> Any:
    from tests.office import Office

    with Office() as office, office.open(path) as book:
        return book.run(script, *arguments)


def _deps(document: "Any", sheet: str, objective: str, maximize: bool, bounds: "Any", binary: bool) -> "Any":
    """Runs inside LibreOffice. `bounds` lists each cell with its two bounds."""
    import time

    import uno

    service = "com.sun.star.comp.Calc.NLPSolver.DEPSSolverImpl"
    solver = globals()["context"].ServiceManager.createInstance(service)
    assert solver, "DEPS is not installed: it is in libreoffice-nlpsolver."
    cell = document.Sheets[sheet].getCellRangeByName
    rules = []
    for address, lower, upper in bounds:
        for operator, limit in [("GREATER_EQUAL", lower), ("LESS_EQUAL", upper)] + [("BINARY", 0.0)] * binary:
            rule = uno.createUnoStruct("com.sun.star.sheet.SolverConstraint")
            rule.Left, rule.Right = cell(address).CellAddress, limit
            rule.Operator = uno.Enum("com.sun.star.sheet.SolverConstraintOperator", operator)
            rules.append(rule)
    solver.Document, solver.Objective, solver.Maximize = document, cell(objective).CellAddress, maximize
    solver.Variables = tuple(cell(address).CellAddress for address, _, _ in bounds)
    solver.Constraints = tuple(rules)
    solver.setPropertyValue("EnhancedSolverStatus", False)
    if len(bounds) > 3:
        uno.invoke(solver, "setPropertyValue", ("LearningCycles", uno.Any("long", 60)))
    document.calculateAll()
    start = time.perf_counter()
    solver.solve()
    return time.perf_counter() - start, solver.ResultValue


def _against_deps(workbook: str, sheet: str, rng: np.random.Generator) -> Race:
    path = Path(_FOLDER.name) / "wiped.xlsx"
    model = read_model(Snapshot.open(_BOOK / workbook), sheet)
    apply_edits(_BOOK / workbook, [Clear(area) for area in model.decisions], path)
    problem, seed = compile_problem(Snapshot.open(path), model), int(rng.integers(1000))
    cells = [cell.local() for cell in model.decision_cells()]
    bounds = list(zip(cells, problem.lower.tolist(), problem.upper.tolist(), strict=True))
    assert model.objective
    goal = model.objective.local(), model.goal == "max"
    limit = _CLUSTERING_SECONDS if workbook == "WineKMC.xlsx" else 20
    warm_up()
    solve(Snapshot.open(path), model, time_limit=0.1)

    return Race(
        lambda: solve(Snapshot.open(path), model, time_limit=limit, seed=seed).objective,
        lambda: Timed(*_in_calc(path, _deps, sheet, *goal, bounds, bool(problem.integer.all()))),
        lambda ours, peer: f"{model.goal} {ours:.9g} against {peer:.9g}",
    )


def _solving(layout: dict[str, Any], best: float) -> Race:
    from tests.solver.books import model_book

    book = Snapshot.open(model_book(Path(_FOLDER.name), **layout))
    warm_up()
    return Race(
        lambda: solve(book, read_model(book, "Model"), time_limit=10).objective,
        judge=lambda ours, _: f"{abs(ours / best - 1):.2%} from the best possible",
    )


def _tour(count: int, rng: np.random.Generator) -> Race:
    """Cities on a grid, in a shuffled list. The shortest tour takes one step from each."""
    places = rng.permutation(np.mgrid[: count // 20, :20].reshape(2, -1).T)
    cells = {
        "H1": places,
        f"A{count + 1}": "=A1",
        f"E1:F{count + 1}": f"=INDEX(H$1:H${count},$A1)",
        f"C1:C{count}": "=SQRT((E1-E2)^2+(F1-F2)^2)",
        "D1": f"=SUM(C1:C{count})",
    }
    model = {"minimize": "D1", "by": f"A1:A{count}", "subject_to": [f"A1:A{count} alldifferent"]}
    return _solving({"cells": cells, **model}, count)


def _invoices(count: int, rng: np.random.Generator) -> Race:
    cents = rng.integers(10_000, 9_000_000, count)
    payment = int(rng.choice(cents, count // 2, replace=False).sum()) / 100
    cells = {"A1": cents[:, None] / 100, "D1": f"=SUMPRODUCT(A1:A{count},B1:B{count})"}
    model = {"reach": ("D1", payment), "by": f"B1:B{count}", "subject_to": [f"B1:B{count} binary"]}
    return _solving({"cells": cells, **model}, payment)


COMPARISONS = [
    *(
        Comparison(job.format(count), "", partial(prepare, count), None, once=True)
        for job, prepare, counts in (
            ("Solve a tour of {} cities", _tour, (100, 280)),
            ("Find which of {} invoices make up a payment", _invoices, (40, 300)),
        )
        for count in counts
    ),
    *(
        Comparison(
            f"Solve {sheet}", "LibreOffice DEPS", partial(_against_deps, workbook, sheet), goal, once=True
        )
        for workbook, sheets, goal in (
            ("WineKMC.xlsx", ("4MC", "5MC", "5MedC"), 10),
            ("RetailMart.xlsx", ("Linear Model", "Logistic Link Model", "Logistic Regression"), 2),
            ("SwordForecasting.xlsx", ("SES", "Holt'sTrend-Corrected", "HoltWintersSeasonal"), 2),
        )
        for sheet in sheets
    ),
]
