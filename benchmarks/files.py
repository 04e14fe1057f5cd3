"""Reading, editing and calculating workbook files."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any

import numpy as np
import xlsxwriter

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from benchmarks.measure import write_input
from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts.file import apply_edits, calculate, run_tool
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot

COLUMNS = 10


def _scratch_file() -> Path:
    folder = tempfile.mkdtemp(prefix="datasmart-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder) / "book.xlsx"


def _write(path: Path, numbers: np.ndarray, add: Callable[[Any], None] | None = None) -> Path:
    """`add` is given a second sheet to fill."""
    with xlsxwriter.Workbook(path) as book:
        report, data = book.add_worksheet("Report"), book.add_worksheet("Data")
        for row, cells in enumerate(numbers.tolist()):
            data.write_row(row, 0, cells)
        if add:
            add(report)
    return path


def _same(ours: Any, peer: Any) -> str:
    return "same values" if np.allclose(ours, peer) else "different values"


def _reading(random: np.random.Generator) -> Race:
    import openpyxl

    path = _write(_scratch_file(), random.normal(size=(100_000, COLUMNS)))

    def ours() -> Any:
        return Snapshot.open(path).grid(Area.parse("Data!A:J")).rows

    return Race(ours, lambda: list(openpyxl.load_workbook(path, read_only=True)["Data"].values), _same)


def _editing(random: np.random.Generator) -> Race:
    import openpyxl

    path = _write(_scratch_file(), random.normal(size=(20_000, COLUMNS)))

    def peer() -> None:
        book = openpyxl.load_workbook(path)
        book["Data"]["B2"] = 1
        book.save(path.with_name("peer.xlsx"))

    edit = SetValues(Area.parse("Data!B2"), [[1]])
    return Race(lambda: apply_edits(path, [edit], path.with_name("ours.xlsx")), peer)


def _calculating(rows: int, formula: str, count: int, random: np.random.Generator) -> Race:
    formulas = [formula.format(row=row) for row in range(1, count + 1)]
    numbers = random.normal(size=(rows, COLUMNS))
    path = _write(_scratch_file(), numbers, lambda sheet: sheet.write_column("A1", formulas))
    return Race(lambda: calculate(path, path.with_name("calculated.xlsx")))


def _command(formula: str, random: np.random.Generator) -> Race:
    path = _write(_scratch_file(), random.normal(size=(400, COLUMNS)))
    command = [sys.executable, "-m", "datasmart_xl", "eval", formula, "--book", str(path)]
    return Race(lambda: subprocess.run(command, check=True, capture_output=True))


def _button(tool: str, random: np.random.Generator) -> Race:
    """On a ledger of eight columns: a code, a date, four of text, money and a count."""
    count, path = 300_000, _scratch_file()
    staff, kinds, shops = (random.integers(most, size=count) for most in (1_500, 6, 15))
    columns = {
        "Entry": [f"E-{at:06}" for at in range(count)],
        "Date": np.sort(random.integers(45_292, 45_657, count)).tolist(),
        "Employee": [f"Employee {at}" for at in staff.tolist()],
        "Department": np.array(["Sales", "Buying", "Finance", "Systems"])[staff % 4].tolist(),
        "Category": np.array(["Travel", "Meals", "Hotel", "Office", "Software", "Fuel"])[kinds].tolist(),
        "Supplier": [f"Supplier {at}" for at in (15 * kinds + shops).tolist()],
        "Amount": random.lognormal(3 + kinds / 2, 0.5).round(2).tolist(),
        "Units": random.integers(1, 9, count).tolist(),
    }
    with xlsxwriter.Workbook(path) as book:
        data, dated = book.add_worksheet("Data"), book.add_format({"num_format": "yyyy-mm-dd"})
        data.write_row(0, 0, list(columns))
        for at, (header, cells) in enumerate(columns.items()):
            data.write_column(1, at, cells, dated if header == "Date" else None)
    command = [sys.executable, "-m", "datasmart_xl", "run", tool, str(path), "--sheet", "Data", "-o"]
    command.append(str(path.with_name("result.xlsx")))
    return Race(
        lambda: subprocess.run(command, check=True, capture_output=True),
        judge=lambda *_: f"the command peaks at {getrusage(RUSAGE_CHILDREN).ru_maxrss // 1024:,} MB",
    )


COMPARISONS = [
    *(
        Comparison(
            f"The command line: run {tool} on 300,000 rows", "", partial(_button, tool), None, once=True
        )
        for tool in ("outliers", "segment", "predict")
    ),
    Comparison("The command line: eval of LOF on 400 rows", "", partial(_command, "=LOF(Data!A:J,5)"), None),
    Comparison(
        "The command line: eval of KMEANS_LABELS on 400 rows",
        "",
        partial(_command, "=KMEANS_LABELS(Data!A:J,4)"),
        None,
    ),
    Comparison("Read a million cells from a file", "openpyxl, read-only", _reading, once=True),
    Comparison("Change one of 200,000 cells in a file", "openpyxl", _editing, once=True),
    Comparison(
        "calc: a prediction filled down 1,000 rows",
        "",
        partial(
            _calculating,
            1000,
            "=LINREG_PREDICT(Data!B{row}:J{row},Data!$A$1:$A$1000,Data!$B$1:$J$1000)",
            1000,
        ),
        goal=None,
        once=True,
    ),
    Comparison(
        "calc: 20,000 ordinary formulas with no saved values",
        "",
        partial(_calculating, 20_000, "=IF(Data!A{row}>0,SUM(Data!B{row}:J{row}),0)", 20_000),
        goal=None,
        once=True,
    ),
]


def _with_formula(formula: str, random: np.random.Generator, scale: int) -> ToolInput:
    def write(path: Path) -> None:
        numbers = random.normal(size=(500 * scale, COLUMNS))
        calculate(_write(path, numbers, lambda sheet: sheet.write("A1", formula)), path)

    return ToolInput(write)


def _frozen(random: np.random.Generator, scale: int) -> ToolInput:
    def write(path: Path) -> None:
        write_input(_with_formula("=ZSCORE(Data!A:J)", random, scale), path)
        run_tool("freeze", path, path)

    return ToolInput(write)


def _outgrown(random: np.random.Generator, scale: int) -> ToolInput:
    def write(path: Path) -> None:
        *rows, added = random.normal(size=(60 * scale + 1, 3)).round(3).tolist()
        write_input(ToolInput({"Data": [["a", "b", "c"], *rows]}), path)
        run_tool("prepare", path, path)
        apply_edits(path, [SetValues(Area.at("Data", len(rows) + 2, 1, 1, 3), [added])], path)

    return ToolInput(write)


WORKLOADS = [
    Workload("refresh", _outgrown),
    Workload("restore", _frozen),
    Workload("explain", partial(_with_formula, "=LOF(Data!A:J,1000000)")),
    Workload("freeze", partial(_with_formula, "=ZSCORE(Data!A:J)")),
]
