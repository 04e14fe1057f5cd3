"""What every tool gets from the shared machinery: options, jobs, protection, undo and Restore."""

import threading
from typing import Annotated

import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.hosts import session
from datasmart_xl.tools.core import declaration, registry
from datasmart_xl.tools.core.declaration import Context, Offer, Outcome
from datasmart_xl.tools.core.selection import region_around, table_in
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook.edits import AddSheet, DeleteSheet, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

TABLE = [["Name", "Height", "Age"], ["Ash", 1.5, 31], ["Elm", 1.8, 44], ["Fir", 1.6, 27]]


def save(tmp_path, rows, change=lambda book: None):
    book = openpyxl.Workbook()
    book.active.title = "My data"
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


@pytest.fixture
def probe(monkeypatch):
    """A tool that overwrites a range, and that waits for as long as the test wants."""
    monkeypatch.setattr(declaration, "DECLARED", {})
    go = threading.Event()
    go.set()

    def suggest(context):
        return {"cells": context.selection, "text": Offer("=1+1", ["a", "b"])}

    @declaration.tool("Probe", group="Workbook", icon="", suggest=suggest)
    def probe(
        context: Context,
        cells: Annotated[Area, "Where."],
        text: Annotated[str, "What."],
        copies: Annotated[int, declaration.Arg("How many sheets.", maximum=1)] = 0,
    ) -> Outcome:
        """Overwrites."""
        go.wait(10)
        context.progress.step("Writing")
        return Outcome([*[AddSheet("New")] * copies, SetValues(cells, [[text] * cells.width] * cells.height)])

    tools = registry.all_tools() | declaration.DECLARED
    monkeypatch.setattr(registry, "all_tools", lambda: tools)
    return go


@pytest.fixture(autouse=True)
def real_tools_first():
    registry.all_tools()


def ended(path, selection="'My data'!B2", **values):
    return session.poll_job(session.start_job("probe", str(path), selection, values), wait=10)


def test_a_dialog_opens_filled_in(tmp_path, probe):
    fields = session.open_dialog("probe", str(save(tmp_path, TABLE)), "'My data'!$B$2:$C$3,E5").fields
    assert [(field.value, list(field.choices)) for field in fields] == [
        ("'My data'!B2:C3", []),
        ("=1+1", ["a", "b"]),
        ("0", []),
    ]


def test_a_job_ends_with_its_edits_and_those_that_undo_them(tmp_path, probe):
    status = ended(save(tmp_path, TABLE), copies="1")
    cell = Area.parse("'My data'!B2")
    assert (status.state, status.edits[:2]) == ("done", [AddSheet("New"), SetValues(cell, [["=1+1"]])])
    assert status.undo[:2] == [DeleteSheet("New"), SetValues(cell, [[1.5]])]


def test_a_cancelled_job_has_no_edits(tmp_path, probe):
    probe.clear()
    job = session.start_job("probe", str(save(tmp_path, TABLE)), "A1", {})
    assert session.poll_job(job, 0).state == "running"
    session.cancel_job(job)
    probe.set()
    status = session.poll_job(job, 10)
    assert (status.state, status.edits) == ("cancelled", ())
    assert "Nothing was changed" in session.poll_job(job).text


def protect_sheet(book):
    book.active.protection.sheet = True


def protect_structure(book):
    book.security = openpyxl.workbook.protection.WorkbookProtection(lockStructure=True)


def add_array(book):
    book.active["B2"] = openpyxl.worksheet.formula.ArrayFormula("B2:B4", "=C2:C4")


@pytest.mark.parametrize(
    ("change", "values", "message"),
    [
        (protect_sheet, {}, "B2 is locked"),
        (protect_structure, {"copies": "1"}, "structure is protected"),
        (add_array, {}, "part of the array formula in 'My data'!B2:B4"),
        (protect_sheet, {"copies": "7"}, "Copies is 7, but it must be at most 1"),
        (protect_sheet, {"cells": "Gone!A1"}, 'no sheet "Gone"'),
        (protect_sheet, {"cells": ""}, "Cells is missing"),
        (protect_sheet, {"cells": "A1, B2"}, "must be one block"),
    ],
)
def test_what_cannot_be_done_is_explained(tmp_path, probe, change, values, message):
    status = ended(save(tmp_path, TABLE, change), **values)
    assert (status.state, status.edits) == ("failed", ())
    assert message in status.text


def test_restore_goes_back_one_step_at_a_time(tmp_path, probe):
    from datasmart_xl.hosts.file import run_tool

    rows = [["007", 2, "=B1*2"], ["+44", None, "=B2*2"]]
    path = save(tmp_path, rows)

    def contents():
        return [list(row) for row in openpyxl.load_workbook(path).active.values]

    run_tool("probe", path, path, cells="A1:C2", text="first")
    run_tool("probe", path, path, cells="B1", text="second")
    run_tool("restore", path, path)
    assert contents() == [["first"] * 3] * 2
    run_tool("restore", path, path)
    assert contents() == rows
    with pytest.raises(InputError, match="nothing to restore"):
        run_tool("restore", path, path)


def test_restore_never_overwrites_later_work(tmp_path, probe):
    from datasmart_xl.hosts.file import apply_edits, run_tool

    path = save(tmp_path, TABLE)
    run_tool("probe", path, path, cells="B2:B3", text="x")
    apply_edits(path, [SetValues(Area.parse("'My data'!B3"), [["mine"]])], path)
    with pytest.raises(InputError, match="B3 has changed or moved since Probe"):
        run_tool("restore", path, path)


@pytest.mark.parametrize(
    ("rows", "cell", "table"),
    [
        (TABLE, "B3", "A1:C4"),
        ([["Trees"], [], *TABLE], "A1", "A3:C6"),
        ([["Trees"], [], *([None, *row] for row in TABLE)], "A1", "B3:D6"),
        ([[], [], *([None, None, *row] for row in TABLE)], "A1", "C3:E6"),
        ([["Trees"], *TABLE, ["Total", 4.9, 102]], "C4", "A2:C5"),
        ([["Account", 4711], ["Rows", 6], [], *TABLE, *TABLE[1:]], "A1", "A4:C10"),
        ([*TABLE[:2], [], *TABLE[2:]], "A1", "A1:C5"),
        ([*TABLE[:2], [], *TABLE[2:]], "B5", "A1:C5"),
        ([*TABLE, [], ["Shop", "Sales", "Staff"], *TABLE[1:]], "A2", "A1:C4"),
        ([*TABLE, [], ["Mean", "=AVERAGE(B2:B4)", "=AVERAGE(C2:C4)"]], "A2", "A1:C4"),
    ],
)
def test_one_cell_selects_its_table(tmp_path, rows, cell, table):
    book = Snapshot.open(save(tmp_path, rows))
    assert table_in(book, region_around(book, book.resolve(cell)))[0].local() == table


def test_sheet_names_are_valid_and_free(tmp_path):
    book = Snapshot.open(save(tmp_path, TABLE))
    names = [free_sheet_name(book, name) for name in ("my DATA", "a/b:c", "History", "x" * 40, "''")]
    assert names == ["my DATA 2", "a b c", "History 2", "x" * 31, "Results"]


def test_a_cursor_saved_far_from_the_data_does_not_hide_it(tmp_path):
    from datasmart_xl.hosts.file import run_tool

    def move_cursor(book):
        selection = book.active.sheet_view.selection[0]
        selection.activeCell = selection.sqref = "H39"

    path = save(tmp_path, TABLE, move_cursor)
    assert run_tool("outliers", path, None).details["sheet"] == "Outliers"
    with pytest.raises(InputError, match="H39 is empty"):
        run_tool("outliers", path, None, select="H39")
