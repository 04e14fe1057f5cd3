"""Simulate against recalculating in Calc.

Ours runs from opening the workbook to the finished page. Calc is timed on a sample of the recalculations, by
a script inside it that reads the result after each one.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter

from benchmarks.harness import Comparison, Race, Timed, ToolInput, Workload
from datasmart_xl.cells.addresses import Area, column_letters
from datasmart_xl.tools.buttons.risk.simulate import simulate
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.workbook.snapshot import Snapshot

_BOOK = Path(__file__).parents[2] / "shared" / "book"
_FOLDER = tempfile.TemporaryDirectory()
_SAMPLE = 500


def _recalculate(document: "Any", sheet: str, address: str, count: int) -> "Any":
    """Runs inside LibreOffice: what F9 does, which is only the formulas that RAND reaches."""
    import time

    cells = document.Sheets[sheet].getCellRangeByName(address)
    results = []
    start = time.perf_counter()
    for _ in range(count):
        document.calculate()
        results.append(cells.getDataArray()[-1][-1])
    return time.perf_counter() - start, results


def _race(path: Path, cells: Area, trials: int, rng: np.random.Generator) -> Race:
    def peer() -> Timed:
        from tests.office import Office

        with Office() as office, office.open(path) as book:
            seconds, results = book.run(_recalculate, cells.sheet, cells.local(), _SAMPLE)
        assert len(set(results)) == _SAMPLE
        return Timed(seconds * trials / _SAMPLE, results)

    def judge(ours: Any, results: list[float]) -> str:
        mean, margin = np.mean(results), 2 * np.std(results) / _SAMPLE**0.5
        found = ours.details["outputs"][0]
        return f"mean {found['mean']:.5g} against {mean:.5g} ± {margin:.2g} in the {_SAMPLE} that are timed"

    seed = int(rng.integers(1000))
    return Race(lambda: simulate(Context(Snapshot.open(path), cells), [cells], trials, seed), peer, judge)


def _budget(rng: np.random.Generator) -> Race:
    """125 items of four formulas each: a random number, a triangular or PERT cost, a risk and a total."""
    triangular = "=IF(E#<(C#-B#)/(D#-B#),B#+SQRT(E#*(D#-B#)*(C#-B#)),D#-SQRT((1-E#)*(D#-B#)*(D#-C#)))"
    pert = "=_xlfn.BETA.INV(E#,1+4*(C#-B#)/(D#-B#),1+4*(D#-C#)/(D#-B#),B#,D#)"
    path = Path(_FOLDER.name, "budget.xlsx")
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Model")
        sheet.write_row("A1", ["Item", "Low", "Likely", "High", "U", "Cost", "Rework", "Total"])
        for row in range(2, 127):
            estimates = rng.uniform(1e4, 1e5) * np.array([rng.uniform(0.7, 0.95), 1, rng.uniform(1.1, 2)])
            formulas = ["=RAND()", (triangular, pert)[row % 2], "=IF(RAND()<0.1,0.3*F#,0)", "=(F#+G#)*1.04"]
            cells = [f"Item {row}", *estimates.round(), *(each.replace("#", str(row)) for each in formulas)]
            sheet.write_row(f"A{row}", cells)
        sheet.write_row("A128", ["Total cost", "=SUM(H2:H126)"])
    return _race(path, Area.parse("Model!B128"), 100_000, rng)


def _cash_flow(rng: np.random.Generator) -> Race:
    """Ten plain formulas for each of 50 months, which is what Calc recalculates fastest."""
    lines = {
        "Growth": f"=NORMINV(RAND(),{rng.uniform(0.005, 0.015):.4f},0.04)",
        "Units": "=@2*(1+#1)",
        "Price": "=@3*(0.99+0.024*RAND())",
        "Revenue": "=#2*#3",
        "Materials": "=#2*11",
        "Overheads": "=4000+0.05*#4",
        "Profit": "=#4-#5-#6",
        "Tax": "=MAX(0,#7)*0.25",
        "Interest": "=IF(@10<0,0.01,0.002)*@10",
        "Cash": "=@10+#7-#8+#9",
    }
    path = Path(_FOLDER.name, "cash.xlsx")
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Model")
        sheet.write_column("A1", list(lines))
        sheet.write_column("B1", [0, 1000, 20, 0, 0, 0, 0, 0, 0, -50_000])
        for column in range(3, 53):
            own, before = column_letters(column), column_letters(column - 1)
            sheet.write_column(
                f"{own}1", [each.replace("#", own).replace("@", before) for each in lines.values()]
            )
    return _race(path, Area.parse("Model!AZ10"), 100_000, rng)


def _savings_plan(rng: np.random.Generator, scale: int) -> ToolInput:
    def write(path: Path) -> None:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet("Plan")
            sheet.write("A1", 1000)
            for row in range(2, months + 1):
                sheet.write(
                    f"A{row}", f"=MAX(0,A{row - 1}*(1+NORMINV(RAND(),0.004,0.03))+B{row})", None, 1000
                )
                sheet.write(f"B{row}", int(rng.integers(-50, 100)))

    months = 120 * scale
    return ToolInput(write, {"cells": f"Plan!A{months}"})


def _estimates(rng: np.random.Generator, scale: int) -> ToolInput:
    likely = rng.integers(100, 1000, 20 * scale).tolist()
    rows = [[f"Item {at}", 0.8 * value, float(value), 1.5 * value] for at, value in enumerate(likely, 1)]
    return ToolInput({"Data": [["Item", "Low", "Likely", "High"], *rows]})


_intervals = partial(
    _race, _BOOK / "SwordForecasting.xlsx", Area.parse("PredictionIntervals!B53:B64"), 10_000
)
COMPARISONS = [
    Comparison("Simulate 10,000 trials of PredictionIntervals", "Recalculating in Calc", _intervals, 20),
    Comparison("Simulate 100,000 trials of a 500-formula budget", "Recalculating in Calc", _budget, 100),
    Comparison(
        "Simulate 100,000 trials of a 500-formula cash flow", "Recalculating in Calc", _cash_flow, 100
    ),
]
WORKLOADS = [Workload("simulate", _savings_plan), Workload("uncertain-inputs", _estimates)]
