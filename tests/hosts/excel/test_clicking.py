"""Ribbon buttons, from the callback to the finished sheet, through the shipped VBA."""

import itertools
import threading
from pathlib import Path
from typing import Annotated, Literal

import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.hosts import session
from datasmart_xl.hosts.excel import clicks, dialogs
from datasmart_xl.tools.core import declaration
from datasmart_xl.tools.core.declaration import Context, Offer, Outcome, tool
from datasmart_xl.workbook.edits import AddSheet, SetFormula, SetValues
from tests.hosts.excel.simulator import Excel
from tests.support import shared_rows


@pytest.fixture
def excel():
    excel = Excel()
    excel.fill([["a", "b"], [1, 2], [3, 4]])
    return excel


@pytest.fixture
def declare(monkeypatch):
    """Declares a tool for this test alone."""
    declared = {}
    monkeypatch.setattr(declaration, "DECLARED", declared)
    monkeypatch.setattr(clicks, "_QUIET_SECONDS", 0)
    for module in (clicks, session):
        monkeypatch.setattr(module, "find_tool", declared.__getitem__)
    return lambda **settings: tool("Probe", group="Help", icon="Help", **settings)


@pytest.fixture
def received(declare):
    """What a tool with one option of each kind was given."""
    seen = []

    @declare(suggest=lambda context: {"data": context.selection, "target": Offer("b", ["a", "b"])})
    def probe(
        context: Context,
        data: Annotated[list[Area], "The cells."],
        share: Annotated[float, "A number."] = 0.25,
        method: Annotated[Literal["one", "two"], "A choice."] = "two",
        target: Annotated[str, "A column."] = "",
        careful: Annotated[bool, "A switch."] = True,
        rules: Annotated[list[str] | None, "Some lines."] = None,
    ):
        """Notes its options."""
        seen.append((list(map(str, data)), share, method, target, careful, rules))
        return Outcome([AddSheet("Result")], "Done: 漢字")

    return seen


def acts(excel, *moves):
    """Each move is what to type into one showing of the dialog, and the button to press."""
    pending = list(moves)

    def user(dialog):
        typed, button = pending.pop(0)
        dialog.type(**typed)
        dialog.press(button)

    excel.user = user


@pytest.mark.parametrize("spills", [True, False])
def test_find_outliers_makes_a_live_sheet_with_a_chart(spills):
    excel = Excel(spills=spills)
    excel.fill(shared_rows("book/CallCenter.csv"))
    acts(excel, ({"k": "5"}, "ok"))
    excel.click("outliers", select="C7")
    assert (
        excel.sheet_names == ["Sheet1", "Outliers", "Outliers rows"]
        and excel.book.active_sheet.name == "Outliers"
    )

    def highest_shown(score):
        return any(
            cell == pytest.approx(score, abs=1e-6)
            for row in excel.sheet_values("Outliers rows")
            for cell in row
        )

    assert highest_shown(1.970422) and excel.charts
    excel.fill([[1000]], "B2", "Sheet1")
    assert not highest_shown(1.970422)
    assert list((home() / "copies").iterdir()) == []


def test_the_dialog_opens_filled_in_and_ok_runs_it(excel, received):
    excel.click("probe", select="A1:B2,D4")
    assert received == [(["Sheet1!A1:B2"], 0.25, "two", "b", True, None)]
    assert excel.dialogs[0]["field_target"].items == ["a", "b"] and excel.dialogs[0]["cancel"]["cancel"]
    assert excel.told == ["Done: 漢字"] and excel.sheet_names == ["Sheet1", "Result"]


def test_typing_survives_picking_cells_with_the_mouse(excel, received):
    typed = {"share": "2", "method": "one", "target": "new", "careful": False, "rules": "x\r\ny"}
    excel.book.active_sheet.vba_set("Name", "Bo's, data")
    elsewhere = excel.app.add_workbook().active_sheet.vba_get("Range", ["A1"])
    excel.book.Activate()
    excel.picks = [elsewhere, False, excel.range("A1:A3,B2")]
    acts(excel, (typed, "pick_data"), ({}, "pick_data"), ({}, "pick_data"), ({}, "ok"))
    excel.click("probe")
    assert received == [(["'Bo''s, data'!A1:A3", "'Bo''s, data'!B2"], 2, "one", "new", False, ["x", "y"])]
    assert ["another workbook" in dialog.warning for dialog in excel.dialogs] == [False, True, False, False]


def test_a_bad_option_brings_the_dialog_back_and_cancel_changes_nothing(excel, received):
    acts(excel, ({"share": "lots"}, "ok"), ({}, "cancel"))
    excel.click("probe")
    again = excel.dialogs[1]
    assert '"lots"' in again.warning and again["field_share"]["text"] == "lots"
    assert (received, excel.told, excel.sheet_names) == ([], [], ["Sheet1"])


@pytest.mark.parametrize(("typed", "share"), [("0,125", 0.125), ("0.125", 0.125), ("1.234,5", 1234.5)])
def test_a_decimal_comma(excel, received, typed, share):
    excel.decimal = ","
    acts(excel, ({}, "pick_data"), ({"share": typed}, "ok"))
    excel.picks = [False]
    excel.click("probe")
    assert excel.dialogs[0]["field_share"]["text"] == "0,25" and received[0][1] == share


def test_a_point_between_thousands_is_never_read_as_a_decimal_point(excel, received):
    excel.decimal = ","
    acts(excel, ({"share": "1.000"}, "ok"), ({}, "cancel"))
    excel.click("probe")
    assert [options[1] for options in received] in ([], [1000])


@pytest.mark.parametrize(
    ("file_format", "route"), [(52, "direct"), (56, "reopen"), (50, "reopen"), (6, "sheets")]
)
def test_the_copy_is_always_one_that_we_can_read(excel, received, file_format, route):
    excel.file_format = file_format
    excel.click("probe")
    assert received, excel.told
    assert [book.name for book in excel.app.workbooks()] == ["DataSmart.xlam", excel.book.name]
    assert any(call[0] == "Open" for call in excel.calls) is (route == "reopen")
    assert excel.book.path == "" and excel.sheet_names == ["Sheet1", "Result"]


def test_a_protected_workbook_is_left_alone(excel, received):
    excel.vba("ActiveWorkbook.Protect Structure:=True")
    excel.click("probe")
    assert "protected" in excel.dialogs[1].warning and excel.sheet_names == ["Sheet1"]


def test_no_open_workbook(excel, received):
    excel.application.active_book = None
    excel.click("probe")
    assert excel.told == ["Open a workbook first, then press Probe."]


def test_a_refused_edit_is_taken_back_and_explained(excel, declare):
    @declare()
    def probe(context: Context):
        """Fails half way."""
        broken = SetFormula(Area.parse("New!A1"), "=1+")
        return Outcome([SetValues(Area.parse("Sheet1!A2:B2"), [[9, "x"]]), AddSheet("New"), broken], "Done")

    excel.click("probe")
    assert excel.values("A2:B2") == ((1, 2),) and excel.sheet_names == ["Sheet1"]
    assert len(excel.told) == 1 and "taken back" in excel.told[0] and excel.app.named_ranges() == []


@pytest.mark.parametrize(("kind", "sheets"), [("work", 1), ("search", 2), ("stuck", 1)])
def test_esc_stops_a_job_and_a_search_keeps_its_best(excel, declare, kind, sheets):
    release = threading.Event()

    @declare()
    def probe(context: Context):
        """Runs until stopped."""
        while not release.wait(0.005) and not (kind == "search" and context.progress.cancelled):
            (context.progress.step if kind == "work" else context.progress.report)("Half way", 0.5)
        return Outcome([AddSheet("Best")])

    def watch(dialog):
        if dialog["status"]["caption"].startswith("Half way"):
            assert dialog["bar"]["width"] == dialogs.bar_width(0.5)
            if kind == "stuck" or "Stopping" not in dialog["status"]["caption"]:
                dialog.press("cancel")

    excel.watcher = watch
    excel.click("probe")
    release.set()
    assert len(excel.sheet_names) == sheets
    assert ["Nothing was changed" in text for text in excel.told] == [True] * (sheets == 1)


def test_a_server_that_dies_in_a_job_changes_nothing_and_the_next_click_works(excel, declare):
    release = threading.Event()

    @declare()
    def probe(context: Context):
        """Waits."""
        release.wait(30)
        return Outcome([AddSheet("Late")])

    def kill(dialog):
        excel.server.alive = False

    excel.watcher = kill
    excel.click("probe")
    assert excel.sheet_names == ["Sheet1"] and "stopped before" in excel.told[0]
    release.set()
    excel.watcher = lambda dialog: None
    excel.click("probe")
    assert excel.sheet_names == ["Sheet1", "Late"]


def test_a_page_opens_in_the_browser_and_a_problem_is_told(excel, declare):
    pages = [Path("help.html")]

    @declare(needs_workbook=False)
    def probe(context: None):
        """Opens a page once."""
        if not pages:
            raise InputError("No page.")
        return Outcome(open_path=pages.pop())

    excel.click("probe")
    excel.click("probe")
    assert excel.calls == [("FollowHyperlink", "help.html")] and excel.told == ["No page."]


def test_controls_never_overlap_and_many_options_fit_a_small_screen():
    kinds = itertools.cycle(["range", "boolean", "number", "choice", "text"])
    for count in (1, 5, 14):
        fields = [
            session.Field(f"n{index}", "A fairly long label", next(kinds), "", "Help. " * 20, ["x"])
            for index in range(count)
        ]
        window = dialogs.OptionsForm(session.Dialog("T", "About. " * 30, fields), False).window(
            "Wrong. " * 30
        )
        assert window.height <= dialogs.TALLEST
        for a, b in itertools.combinations(window.controls, 2):
            apart = a.left + a.width <= b.left or a.top + a.height <= b.top or b.left + b.width <= a.left
            assert apart and b.left + b.width <= dialogs.WIDTH, (a, b)
