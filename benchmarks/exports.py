"""What an analyst waits for on real exports, through each interface: `python -m benchmarks.exports [JOB]`.

Each job is OK on a button's defaults, on a file of ../shared/exports/ and on one of ten times its rows. The
COM server runs under Wine. A Python client sends it the result's DataSmart formulas, as Excel would.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.harness import ToolInput, print_row
from benchmarks.measure import write_input
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial, Grid
from datasmart_xl.folders import home
from datasmart_xl.functions.core import cache
from datasmart_xl.functions.core.dispatch import dispatch
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.hosts.kept_tables import FEWEST_CELLS, MOST_CELLS
from datasmart_xl.workbook.snapshot import Snapshot

_EXPORTS = Path(__file__).parents[2] / "shared/exports"


@dataclass(frozen=True)
class Job:
    """In the larger file, each copy of the rows has its own values in the `renamed` columns."""

    tool: str
    file: str
    renamed: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.tool}, {self.file}"


_ORDERS = ("Order ID", "Customer ID", "Customer Name")
JOBS = [
    Job("predict", "churn.xlsx", ("customerID",)),
    Job("predict", "houses.xlsx"),
    Job("predict", "phones.xlsx"),
    Job("forecast", "store-weeks.xlsx", ("Store",)),
    Job("forecast", "orders.xlsx", _ORDERS),
    Job("segment", "orders.xlsx", _ORDERS),
    Job("segment", "survey.xlsx"),
    Job("outliers", "card-payments.xlsx"),
    Job("baskets", "orders.xlsx", _ORDERS),
    Job("communities", "orders.xlsx", _ORDERS),
    Job("classify-text", "tickets.xlsx"),
    Job("themes", "tickets.xlsx"),
]
_HEADER = [
    *("Button and file", "Rows", "Python", "Command line"),
    *("Calc: OK", "Calc: a new setting", "Calc: a new cell", "Calc: reopen"),
    *("COM: all formulas", "COM: longest", "COM: again"),
]


def _input_file(job: Job, copies: int, folder: Path) -> Path:
    """Fractions in the copies are moved by about 1%, so that the rows are not mere repeats."""
    if copies == 1:
        return _EXPORTS / job.file
    book, rng = Snapshot.open(_EXPORTS / job.file), np.random.default_rng(0)
    grid = book.grid(book.sheet(book.sheet_names[0]).used)
    header, *rows = grid.rows

    def copied(cell: Any, at: int, copy: int) -> Any:
        if isinstance(cell, float) and at in grid.date_columns:
            return DateSerial(cell)
        if copy and header[at] in job.renamed:
            return cell + 1000 * copy if isinstance(cell, float) else f"{cell} {copy}"
        return round(cell * rng.normal(1, 0.01), 2) if isinstance(cell, float) and cell % 1 else cell

    body = [[copied(cell, at, copy) for at, cell in enumerate(row)] for copy in range(copies) for row in rows]
    write_input(ToolInput({"Data": [list(header), *body]}), folder / job.file)
    return folder / job.file


def _seconds(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def _on_files(job: Job, source: Path, result: Path) -> list[float]:
    """In a Python that has its libraries loaded, and then in a new one."""
    command = [sys.executable, "-m", "datasmart_xl", "run", job.tool, str(source), "-o", str(result)]
    whole = _seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    run_tool(job.tool, _EXPORTS / job.file, result)
    cache.clear()
    return [_seconds(run_tool, job.tool, source, result), whole]


def _in_calc(job: Job, source: Path, result: Path) -> list[float | None]:
    from tests.hosts.calc.clicking import press, virtual_display
    from tests.office import Office

    def retyped(area: Area | None) -> float | None:
        if area is None:
            return None
        [[value]] = book.read(str(area))
        new = value + 1 if isinstance(value, float) and value % 1 == 0 else (value or 100) * 0.9
        return book.enter(str(area), f"={new}")

    saved = Snapshot.open(result)
    with virtual_display() as display:
        with Office(extension=True, display=display) as office:
            book = office.open(source)
            times = [_seconds(press, book, job.tool), retyped(_setting(saved)), retyped(_number(saved))]
        with Office(extension=True, display=display) as office:
            return [*times, _seconds(lambda: office.open(result).recalculate())]


def _setting(book: Snapshot) -> Area | None:
    """The summary's first setting that takes a number, other than the seed."""
    from datasmart_xl.tools.refreshing.record import read_record, summary_sheets

    inputs = read_record(book, summary_sheets(book)[0]).layout.inputs
    fitting = (each for each in inputs if each.option != "seed" and not isinstance(each.suggested[0], str))
    return next((each.area for each in fitting if each.area.size == 1), None)


def _number(book: Snapshot) -> Area | None:
    """The last number of the data's second row."""
    row = book.sheet(book.sheet_names[0]).used.part(2, 0, 1)
    places = [at for at, cell in enumerate(book.rows(row)[0]) if isinstance(cell, float)]
    return row.cell(0, places[-1]) if places else None


def _through_com(result: Path) -> list[float] | list[None]:
    from datasmart_xl.engine.calculator import Calculator
    from tests.hosts.excel.wine import on_windows, windows_path

    with mock.patch("datasmart_xl.engine.ironcalc.steps.dispatch", wraps=dispatch) as spy:
        Calculator(Snapshot.open(result), refresh=True).calculate()
    if not spy.called:
        # The result of a large table is values.
        return [None] * 3
    calls = result.with_suffix(".calls")
    calls.write_bytes(pickle.dumps([each.args for each in spy.call_args_list]))
    return on_windows("benchmarks.exports:com_seconds", windows_path(calls), windows_path(home()))


def com_seconds(calls: str, folder: str) -> list[float]:
    """Runs in the Windows Python: all the calls, the longest of them, and all of them once more."""
    from tests.hosts.excel.windows_side import start

    tickets: dict[Area, int] = {}

    def parcel(argument: Any) -> list[Any]:
        if not isinstance(argument, Grid) or not argument.area:
            return [argument.rows if isinstance(argument, Grid) else argument]
        area, is_kept = argument.area, argument.area in tickets
        if FEWEST_CELLS <= area.size <= MOST_CELLS:
            tickets.setdefault(area, len(tickets) + 1)
        formats = ["yyyy-mm-dd" if at in argument.date_columns else "" for at in range(argument.width)]
        rows = None if is_kept else argument.rows
        return [rows, area.sheet, area.local(), 1, formats, False, tickets.get(area, 0)]

    def call(name: str, *arguments: Any) -> None:
        if client.ask("call", name, list(map(parcel, arguments)), False)[0] == "forgotten":
            tickets.clear()
            call(name, *arguments)

    os.environ["DATASMART_XL_HOME"] = folder
    listed = pickle.loads(Path(calls).read_bytes())
    with closing(start()) as client:
        first, again = ([_seconds(call, *each) for each in listed] for _ in range(2))
    return [sum(first), max(first), sum(again)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="the jobs whose name holds this text")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    print_row(_HEADER)
    print_row(["---"] * len(_HEADER))
    for job in (job for job in JOBS if options.only in str(job)):
        for copies in options.copies:
            with tempfile.TemporaryDirectory() as scratch:
                source, result = _input_file(job, copies, Path(scratch)), Path(scratch, "result.xlsx")
                times = [
                    *_on_files(job, source, result),
                    *_in_calc(job, source, result),
                    *_through_com(result),
                ]
                book = Snapshot.open(source)
                rows = book.sheet(book.sheet_names[0]).used.height - 1
            print_row([job, f"{rows:,}", *("" if each is None else f"{each:.1f}" for each in times)])


if __name__ == "__main__":
    main()
