"""Every button that Refresh may run, on the data of its benchmark."""

import numpy as np
import pytest

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.syntax.function_names import our_functions
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.tools.refreshing.record import summary_sheets
from datasmart_xl.tools.sheets import large_results
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.snapshot import Snapshot
from tests.functions.test_untidy_ranges import workloads

MOST_ROWS = 150


def contents(path):
    book = Snapshot.open(path)
    return {name: book.rows(book.sheet(name).used) for name in book.sheet_names}


def written(name, path):
    """Writes the tool's data, and gives its options."""
    given = workloads()[name].make(np.random.default_rng(1), 1)
    if not (callable(given.sheets) or given.options):
        given = ToolInput({sheet: rows[:MOST_ROWS] for sheet, rows in given.sheets.items()})
    write_input(given, path)
    return given.options


every_result = pytest.mark.parametrize("name", [name for name, tool in all_tools().items() if tool.refreshes])


@every_result
def test_with_nothing_changed_refresh_gives_the_same_result(name, tmp_path):
    path = tmp_path / "book.xlsx"
    options = written(name, path)
    details = run_tool(name, path, path, **options).details
    assert details["sheet"] in summary_sheets(Snapshot.open(path))
    assert details["findings"] and {"rows", "columns", "left_out"} <= set(details)
    before = contents(path)
    outcome = run_tool("refresh", path, path)
    assert outcome.details["findings"] == details["findings"] and "replaced" not in outcome.message
    assert contents(path) == before


@every_result
def test_a_large_result_has_the_same_values_and_makes_no_call(name, tmp_path, monkeypatch):
    source, live, large = (tmp_path / f"{each}.xlsx" for each in ("data", "live", "large"))
    options = written(name, source)
    expected = run_tool(name, source, live, **options).details
    monkeypatch.setattr(large_results, "MOST_LIVE_CELLS", 0)
    assert run_tool(name, source, large, **options).details["findings"] == expected["findings"]

    book, data = Snapshot.open(large), Snapshot.open(source).sheet_names
    results = [sheet for sheet in book.sheet_names if sheet not in data]
    for sheet in results:
        for at in book.sheet(sheet).formulas:
            formula = book.formula(sheet, *at)
            if not formula.lstrip("=").startswith("IF(FALSE,"):
                assert not our_functions(formula)
                assert at == (2, 1) or not {token.sheet for token in tokens(formula)} & set(data), formula

    def filled(path, sheet):
        rows = enumerate(contents(path)[sheet])
        return {(down, at): cell for down, row in rows for at, cell in enumerate(row) if not is_blank(cell)}

    assert all(filled(large, sheet) == filled(live, sheet) for sheet in results[1:])
    calculator = Calculator(book, refresh=True)
    calculator.calculate()
    assert calculator.book.value(results[0], 2, 1) == ""
