"""The DataSmart menu in real LibreOffice, with its dialogs on a virtual screen."""

# ruff: noqa: F821

import importlib
import os
import pkgutil
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest

import benchmarks
from benchmarks.measure import write_input
from datasmart_xl.hosts.calc.oxt import menu_url
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.registry import all_tools, ribbon_groups
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import points
from tests.hosts.calc.clicking import answer, child_processes, choose, press, wait_for, window
from tests.hosts.calc.comparing import differences, error_cells
from tests.support import shared, unavailable

pytestmark = pytest.mark.calc

MODULES = (module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__")
WORKLOADS = {
    workload.name: workload
    for module in MODULES
    for workload in getattr(importlib.import_module(f"benchmarks.{module}"), "WORKLOADS", ())
}
# These make no sheet from a table, and have tests of their own.
NO_SHEET = {
    "examples",
    "explain",
    "export",
    "freeze",
    "help",
    "model",
    "restore",
    "self-test",
    "solve-with-options",
    "uncertain-inputs",
}


@pytest.mark.parametrize("name", [name for name in all_tools() if name not in NO_SHEET])
def test_a_menu_entry_does_what_the_file_host_does(office, name, tmp_path):
    given = WORKLOADS[name].make(np.random.default_rng(0), 1)
    options = given.options if all_tools()[name].asks else {}
    written, source, expected = (tmp_path / f"{stem}.xlsx" for stem in ("written", "source", "expected"))
    write_input(given, written)
    # Both hosts start from Calc's copy, which has 15 digits.
    with office.open(written) as book:
        book.recalculate()
        book.save(source)
    outcome = run_tool(name, source, expected, **options)
    with office.open(source) as book:
        before = book.sheet_names
        message = press(book, name, **options)
        saved = Snapshot.open(expected)
        assert book.sheet_names == saved.sheet_names, message
        assert bool(message) == bool(outcome.message)
        changed = saved.sheet_names[len(before) :] or before
        assert [cell for sheet in changed for cell in error_cells(book, sheet)] == []
        assert differences(book, saved, changed) == []


def test_the_menu_lists_every_tool_in_order(book):
    def listed(document):
        def entries(menu):
            items = [menu.getItemId(at) for at in range(menu.ItemCount)]
            return {menu.getItemText(item).replace("~", ""): item for item in items if item}

        bar = document.CurrentController.Frame.LayoutManager.getElement(
            "private:resource/menubar/menubar"
        ).XMenuBar
        menu = bar.getPopupMenu(entries(bar)["DataSmart"])
        return [menu.getCommand(item) for item in entries(menu).values()]

    in_order = [menu_url(tool) for tools in ribbon_groups().values() for tool in tools]
    assert book.run(listed) == in_order and len(in_order) == len(all_tools())


def test_a_second_press_makes_a_second_sheet_and_undo_takes_it_back(book):
    book.write("A1", points(40))
    assert [press(book, "outliers", "Sheet1!A:B") for _ in range(2)] == ["", ""]
    assert book.sheet_names == ["Sheet1", "Outliers", "Outliers rows", "Outliers 2", "Outliers 2 rows"]
    assert book.read("Outliers 2") == book.read("Outliers")
    book.run(undo)
    wait_for(lambda: book.sheet_names == ["Sheet1", "Outliers", "Outliers rows"])


def undo(document):
    document.UndoManager.undo()


def test_a_refused_option_is_explained_and_the_dialog_comes_back(office, book):
    book.write("A1", points(40))
    tip = next(option.help for option in all_tools()["outliers"].options if option.name == "k")
    choose(book, "outliers", "A1")
    answer(office, "options", {tip: "many"})
    assert '"many"' in wait_for(lambda: window(office, "message"))
    answer(office, "message")
    answer(office, "options", {tip: "3"})
    wait_for(lambda: book.sheet_names == ["Sheet1", "Outliers", "Outliers rows"])


def test_cancel_an_empty_sheet_and_protection_change_nothing(office, book):
    def protect(document):
        document.protect("")

    assert press(book, "outliers", "A1")
    book.write("A1", points(40))
    choose(book, "outliers", "A1")
    answer(office, "options", button="Cancel")
    book.run(protect)
    assert "protected" in press(book, "outliers", "A1")
    assert book.sheet_names == ["Sheet1"]


def test_a_range_is_picked_with_the_mouse(office, book):
    def middle_of(document, address):
        cell, view = document.Sheets[0].getCellRangeByName(address), document.CurrentController
        pixels = 96 / 2540
        across, down = cell.Position.X + cell.Size.Width / 2, cell.Position.Y + cell.Size.Height / 2
        grid = view.VisibleAreaOnScreen
        return [str(round(grid.X + across * pixels)), str(round(grid.Y + down * pixels))]

    if not shutil.which("xdotool"):
        unavailable("xdotool is not installed")
    book.write("A1", points(20))
    book.write("C20", [["u", "v"], *points(10, seed=1)[1:]])
    start, end = book.run(middle_of, "C20"), book.run(middle_of, "D30")
    choose(book, "outliers", "A1")
    answer(office, "options", button="Pick")
    wait_for(lambda: not window(office, "options"))
    time.sleep(1)
    drag = [
        "mousemove",
        *start,
        "mousedown",
        "1",
        "sleep",
        "0.2",
        "mousemove",
        *end,
        "sleep",
        "0.2",
        "mouseup",
        "1",
    ]
    subprocess.run(["xdotool", *drag], env={**os.environ, "DISPLAY": office.display}, check=True)
    assert wait_for(lambda: window(office, "texts"))[0] == "Sheet1!C20:D30"
    assert {"u", "v"} <= set(window(office, "labels"))
    answer(office, "options", button="Cancel")


def start_long_job(office, book):
    table = np.random.default_rng(0).normal(size=(20_000, 24))
    # Trees go on growing only while there is a pattern left to learn.
    table[:, -1] = np.sin(2 * table[:, :-1]).sum(axis=1)
    book.write("A1", [list("abcdefghijklmnopqrstuvwy"), *table.tolist()])
    choose(book, "predict", "A1")
    answer(office, "options")
    wait_for(lambda: window(office, "progress"))


def test_stopping_a_job_changes_nothing(office, book):
    start_long_job(office, book)
    answer(office, "progress", button="Stop")
    assert "Nothing was changed" in wait_for(lambda: window(office, "message"))
    answer(office, "message")
    assert book.sheet_names == ["Sheet1"]


def test_a_process_killed_in_a_job_changes_nothing(office, book):
    start_long_job(office, book)
    os.kill(*child_processes(office), signal.SIGKILL)
    assert "Nothing was changed" in wait_for(lambda: window(office, "message"))
    answer(office, "message")
    assert book.sheet_names == ["Sheet1"]
    book.enter("K1", "=AUC({1;0},{0.9;0.1})")
    assert book.read("K1") == [[1]]


def test_a_model_saved_by_excel_survives_the_copy(office, tmp_path):
    def model(path):
        names = Snapshot.open(path).names
        return {
            (each.name, each.sheet, each.hidden, each.formula) for each in names if "solver_" in each.name
        }

    source = shared("book/OrangeJuiceBlending.xlsx")
    with office.open(source) as book:
        book.save(tmp_path / "copy.xlsx")
    assert model(source) and model(tmp_path / "copy.xlsx") == model(source)


def test_model_solve_and_restore(book):
    book.write("A1", [[1, 3], [1, 2]])
    book.enter("C1", "=SUMPRODUCT(A1:A2,B1:B2)")
    book.enter("C2", "=SUM(A1:A2)")
    press(book, "model", decisions="A1:A2", objective="C1", goal="max", constraints="C2 <= 4\nA1 <= 3")
    assert "11" in press(book, "solve")
    assert book.read("A1:C2") == [[3, 3, 11], [1, 2, 4]]
    press(book, "restore")
    assert book.read("A1:C2") == [[1, 3, 5], [1, 2, 2]]
    assert "11" in press(book, "solve-with-options", time_limit=5)
    assert "DataSmart" in press(book, "export")


def test_freeze_explain_and_restore(book):
    book.write("A1", [[1], [2], [3]])
    book.enter("C1:C3", "=ZSCORE(A1:A3)", array=True)
    press(book, "freeze")
    book.enter("A2", "=1/0")
    assert book.read("C1:C3") == [[-1], [0], [1]]
    press(book, "restore")
    assert "A2" in press(book, "explain", "C1")


def test_examples_opens_a_copy(office, book):
    def close_example():
        for example in desktop.Components:
            if "Tour" in getattr(example, "URL", ""):
                address = uno.fileUrlToSystemPath(example.URL)
                example.close(True)
                return address
        return None

    book.write("A1", [["Calc would reuse an untouched window."]])
    assert press(book, "examples") == ""
    assert wait_for(lambda: office.run(close_example)) == str(office.user / "DataSmart Tour.xlsx")


def test_help_opens_in_the_browser(office, book):
    choose(book, "help")
    note = office.user / "opened"
    address = wait_for(lambda: note.exists() and note.read_text().strip())
    assert "KMEANS_LABELS" in Path(url2pathname(urlparse(address).path)).read_text(encoding="utf-8")
