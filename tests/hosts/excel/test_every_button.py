"""Each tool, clicked on the data of its benchmark, against the same tool on the file host.

pyOpenVBA calculates the sheet by Excel's rules, implicit intersection included.
"""

import re

import numpy as np
import pytest
from pyopenvba.formula._prefixes import _NEWER

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl.cells.values import CellError
from datasmart_xl.hosts.excel import clicks, dialogs
from datasmart_xl.hosts.excel.orders import edit_order
from datasmart_xl.hosts.excel.wire import ERROR_BASE, ERROR_CODES
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.tools.core import files
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.tools.core.running import option_text
from datasmart_xl.workbook.edits import AddChart, SetFormula
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.snapshot import Snapshot
from tests.functions.test_untidy_ranges import workloads
from tests.hosts.excel.simulator import Excel
from tests.tools.sheets import workbook_of

# A file spells these with _xlfn., and Excel 2016 has them.
NEWER_BUT_IN_2016 = ("IFNA", "AGGREGATE", "UNICHAR", "DAYS", "ISFORMULA", "FORMULATEXT")

# pyOpenVBA is slow with long columns of formulas.
MOST_ROWS = 120


@pytest.fixture(autouse=True)
def documents(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "user_documents_path", lambda: tmp_path)


@pytest.fixture
def edits(monkeypatch):
    applied = []
    monkeypatch.setattr(clicks, "edit_order", lambda *both: applied.extend(both[0]) or edit_order(*both))
    return applied


def check_formula(formula):
    assert len(formula) <= 8192
    for token in tokens(formula):
        assert token.kind != "text" or len(token.body) <= 257, formula
        # In Excel with a decimal comma, a test such as ">0.5" matches nothing.
        assert token.kind != "text" or not re.fullmatch(r'"[<>=]+-?\d*\.\d+"', token.body), formula
        if token.kind == "function":
            assert token.body not in _NEWER, f"{token.body} needs _xlfn."
            name = token.body.removeprefix("_xlfn.")
            assert name == token.body or "." in name.removeprefix("_xlws.") or name in NEWER_BUT_IN_2016


def check_charts(book, edits):
    """Excel plots a text as 0, and one text among the x values of a scatter chart makes them 1, 2, 3."""
    charts = [edit for edit in edits if isinstance(edit, AddChart) and edit.kind in ("line", "scatter")]
    for chart in charts:
        assert len(chart.series) <= 255
        for series in chart.series:
            for area in filter(None, (series.y, chart.kind == "scatter" and series.x)):
                assert not [cell for row in book.rows(area) for cell in row if type(cell) is str], chart.title
    return charts


def as_in_vba(cell):
    if isinstance(cell, CellError):
        return ERROR_BASE + ERROR_CODES[cell]
    return pytest.approx(cell, rel=1e-6, abs=1e-9) if isinstance(cell, float) else cell


@pytest.mark.parametrize(
    "name", [name for name in all_tools() if name in workloads() and name != "self-test"]
)
def test_the_sheet_is_the_one_that_the_file_host_makes(name, tmp_path, edits):
    given = workloads()[name].make(np.random.default_rng(1), 1)
    if not (callable(given.sheets) or given.options):
        given = ToolInput({sheet: rows[:MOST_ROWS] for sheet, rows in given.sheets.items()})
    write_input(given, tmp_path / "book.xlsx")
    # As Excel 2016 has it: pyOpenVBA sees false circles between spills that read one another.
    excel = Excel(tmp_path / "book.xlsx", spills=False)

    def user(dialog):
        assert dialog.warning == "" and dialog.frame["Height"] <= dialogs.TALLEST + 30
        for option, value in given.options.items():
            dialog.type(**{option: value if isinstance(value, bool) else option_text(value)})
        dialog.press("ok")

    excel.user, before = user, excel.sheet_names
    excel.click(name)

    assert all(request[1] for request in excel.requests if request[0] == "next"), excel.told
    assert edits or excel.told or excel.calls
    for edit in edits:
        if isinstance(edit, SetFormula):
            check_formula(edit.formula)
    saved = apply_edits(tmp_path / "book.xlsx", edits, tmp_path / "saved.xlsx").book
    assert excel.sheet_names == saved.sheet_names
    check_charts(saved, edits)
    for sheet in excel.sheet_names[len(before) :]:
        used = saved.sheet(sheet).used
        shown = excel.values(used.local(), sheet)
        for down, (row, expected) in enumerate(zip(shown, saved.rows(used), strict=True)):
            for across, (cell, wanted) in enumerate(zip(row, expected, strict=True)):
                # Each host draws its own random numbers.
                if name == "uncertain-inputs" and isinstance(cell, float) and isinstance(wanted, float):
                    continue
                assert cell == as_in_vba(wanted) or {cell, wanted} <= {None, ""}, used.cell(down, across)


@pytest.mark.parametrize("name", ["outliers", "segment", "predict"])
def test_an_empty_row_and_a_number_stored_as_text_do_not_spoil_a_chart(name, tmp_path):
    rows = [[*row, sum(row)] for row in np.random.default_rng(0).normal(size=(60, 3)).tolist()]
    rows[5][3], rows[20] = "1.5", [None] * 4
    source = workbook_of([list("abcy"), *rows], tmp_path)
    # Find outliers draws a scatter chart for the fences of one column.
    select = "Data!D1:D61" if name == "outliers" else "Data!A1:D61"
    outcome = run_tool(name, source, tmp_path / "made.xlsx", select=select)
    made = Snapshot.open(tmp_path / "made.xlsx")
    charts = check_charts(made, outcome.edits)
    assert charts
    if name == "predict":
        actual = [row[3] for row in rows if isinstance(row[3], float)]
        assert [x for (x,) in made.rows(charts[0].series[0].x)] == pytest.approx(actual)


@pytest.mark.parametrize("name", [name for name in all_tools() if name != "self-test"])
def test_on_an_empty_sheet_the_button_asks_or_tells_or_shows_something(name):
    excel = Excel()
    excel.click(name)
    said = excel.told + [dialog.warning for dialog in excel.dialogs]
    assert any(said) or excel.calls or len(excel.sheet_names) > 1
    assert not [text for text in said if "unexpectedly" in text or "cannot reach" in text]
    assert all(request[1] for request in excel.requests if request[0] == "next"), said


@pytest.mark.parametrize("spills", [True, False])
def test_every_case_of_self_test_passes(spills):
    excel = Excel(spills=spills)
    excel.click("self-test")
    assert excel.sheet_names == ["Sheet1", "Self-test", "Self-test in Excel"], excel.told
    assert re.fullmatch(r"All \d+ cases pass.", excel.values("A2", "Self-test"))
    assert [row for row in excel.values("A4:B18", "Self-test in Excel") if row[1] != "pass"] == []
    assert excel.values("A2", "Self-test in Excel") == "None of the 15 cases failed."
