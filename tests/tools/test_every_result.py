"""Every button that Refresh may run, on the data of its benchmark."""

import numpy as np
import pytest

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.tools.refreshing.record import summary_sheets
from datasmart_xl.workbook.snapshot import Snapshot
from tests.functions.test_untidy_ranges import workloads

MOST_ROWS = 150


def contents(path):
    book = Snapshot.open(path)
    return {name: book.rows(book.sheet(name).used) for name in book.sheet_names}


@pytest.mark.parametrize("name", [name for name, tool in all_tools().items() if tool.refreshes])
def test_with_nothing_changed_refresh_gives_the_same_result(name, tmp_path):
    given, path = workloads()[name].make(np.random.default_rng(1), 1), tmp_path / "book.xlsx"
    if not (callable(given.sheets) or given.options):
        given = ToolInput({sheet: rows[:MOST_ROWS] for sheet, rows in given.sheets.items()})
    write_input(given, path)
    details = run_tool(name, path, path, **given.options).details
    assert details["sheet"] in summary_sheets(Snapshot.open(path))
    assert details["findings"] and {"rows", "columns", "left_out"} <= set(details)
    before = contents(path)
    outcome = run_tool("refresh", path, path)
    assert outcome.details["findings"] == details["findings"] and "replaced" not in outcome.message
    assert contents(path) == before
