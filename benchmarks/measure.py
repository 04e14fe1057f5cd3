"""Measures one job in this process, and prints its table row as JSON."""

import importlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter

from benchmarks.harness import Comparison, Timed, ToolInput, Workload
from datasmart_xl import CellError, call
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.functions.core import cache

_REPEAT_FOR_SECONDS = 0.7
_MOST_RUNS = 20


def best_time(work: Callable[[], Any], once: bool = False) -> Timed:
    """The quickest of a few runs, each with no fitted model cached. The first run loads the libraries."""
    runs: list[Timed] = []
    while len(runs) < _MOST_RUNS:
        cache.clear()
        start = time.perf_counter()
        result = work()
        runs.append(result if isinstance(result, Timed) else Timed(time.perf_counter() - start, result))
        runs[:-1] = [Timed(run.seconds) for run in runs[:-1]]
        is_slow = runs[0].seconds > 20 * _REPEAT_FOR_SECONDS
        if once or is_slow or (len(runs) > 1 and sum(run.seconds for run in runs[1:]) > _REPEAT_FOR_SECONDS):
            break
    return Timed(min(run.seconds for run in runs), runs[-1].result)


def write_input(given: ToolInput, path: Path) -> None:
    if callable(given.sheets):
        given.sheets(path)
        return
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        as_date = book.add_format({"num_format": "yyyy-mm-dd"})
        for name, rows in given.sheets.items():
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows):
                for across, cell in enumerate(row):
                    sheet.write(down, across, cell, as_date if isinstance(cell, DateSerial) else None)


def _peak_megabytes() -> int:
    """Not `getrusage`, whose peak starts at that of the process that launched this one."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) // 1024


def _shown(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _checked(result: Any) -> Any:
    """An error comes back quickly, and must not pass for a fast answer."""
    if isinstance(result, list) and result and isinstance(result[0], list):
        assert not isinstance(result[0][0], CellError), result[0]
    return result


def compare(comparison: Comparison, rng: np.random.Generator) -> list[Any]:
    race = comparison.prepare(rng)
    ours = best_time(race.ours, comparison.once)
    _checked(ours.result)
    peak = _peak_megabytes()
    peer = best_time(race.peer, comparison.once) if race.peer else None
    answers = race.judge(ours.result, peer and peer.result) if race.judge else ""
    if peer is None:
        return [comparison.peer, _shown(ours.seconds), "", "", "", peak, answers]
    ratio = peer.seconds / ours.seconds
    goal = "" if comparison.goal is None else f"{comparison.goal:g}" + (" missed" * (ratio < comparison.goal))
    shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}"
    return [comparison.peer, _shown(ours.seconds), _shown(peer.seconds), shown, goal, peak, answers]


def _workload_seconds(workload: Workload, rng: np.random.Generator, scale: int) -> float:
    given = workload.make(rng, scale)
    if not isinstance(given, ToolInput):
        return best_time(lambda: _checked(call(workload.name, *given))).seconds
    from datasmart_xl.hosts.file import run_tool

    with tempfile.TemporaryDirectory() as scratch:
        source, destination = Path(scratch, "in.xlsx"), Path(scratch, "out.xlsx")
        write_input(given, source)
        return best_time(lambda: run_tool(workload.name, source, destination, **given.options)).seconds


def scale_up(workload: Workload, rng: np.random.Generator) -> list[Any]:
    usual, tenfold = (_workload_seconds(workload, rng, scale) for scale in (1, 10))
    return [_shown(usual), _shown(tenfold), f"{tenfold / usual:.1f}×", _peak_megabytes()]


if __name__ == "__main__":
    module, kind, index, seed = sys.argv[1:]
    job = getattr(importlib.import_module(f"benchmarks.{module}"), kind)[int(index)]
    measure: Any = compare if isinstance(job, Comparison) else scale_up
    with tempfile.TemporaryDirectory() as home:
        # Restore's records must not push out the user's own.
        os.environ["DATASMART_XL_HOME"] = home
        print(json.dumps(measure(job, np.random.default_rng(int(seed)))))
