"""Edits, lowered to steps and applied by the shipped VBA."""

from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyopenvba.exceptions import VBARuntimeError

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, DateSerial
from datasmart_xl.hosts.excel.orders import edit_order
from datasmart_xl.hosts.excel.steps import as_typed, steps_of
from datasmart_xl.hosts.excel.wire import ERROR_BASE
from datasmart_xl.workbook import edits as ed
from tests.hosts.excel.simulator import Excel, from_vba, to_vba

MANUAL, AUTOMATIC = -4135, -4105


def at(address, sheet="Sheet1"):
    return Area.parse(address, sheet)


def apply(excel, *edits, undo=()):
    excel.app.run("ApplyEdits", excel.book, *map(to_vba, edit_order(edits, undo)[1:]))


def get(excel, expression):
    return excel.app.evaluate(expression)


@pytest.fixture
def excel():
    return Excel()


def test_text_stays_text(excel):
    awkward = [
        "=1+1",
        "+44",
        "007",
        "1/2",
        "TRUE",
        "#N/A",
        "'quoted",
        "@x",
        "1e5",
        " 5",
        "5%",
        "漢字",
        "x" * 9000,
    ]

    @given(st.lists(st.text(min_size=1, max_size=6) | st.sampled_from(awkward), min_size=2, max_size=20))
    def check(texts):
        area = Area.at("Sheet1", 1, 1, 1, len(texts))
        apply(excel, ed.SetValues(area, [texts]))
        assert excel.values(area.local()) == (tuple(texts),)

    check()


def test_values_keep_their_types(excel):
    excel.fill([["old"] * 5])
    apply(excel, ed.SetValues(at("A1:E1"), [[True, 2**40, DateSerial(45000), None, CellError.NA]]))
    assert excel.values("A1:E1") == ((True, 2.0**40, 45000, None, ERROR_BASE + 2042),)


def test_rows_that_a_filter_hides_are_written_too(excel):
    excel.fill([["Keep", "B", "C", "D"], ["y", 0, 0, 0], ["n", 0, 0, 0], ["y", 0, 0, 0]])
    excel.vba('Range("A1:D4").AutoFilter 1, "y"')
    values = ed.SetValues(at("B2:B4"), [[1], [2], [3]])
    apply(excel, values, ed.SetFormula(at("C2:C4"), "=B2*10"), ed.Clear(at("D2:D4")))
    assert excel.values("B2:D4") == ((1, 10, None), (2, 20, None), (3, 30, None))


@pytest.mark.parametrize("spills", [True, False])
def test_a_spill_is_an_array_formula_where_excel_cannot_spill(spills):
    excel = Excel(spills=spills)
    excel.fill([[1], [2], [3]])
    apply(excel, ed.SetFormula(at("C1:C3"), "=ZSCORE(A1:A3)", "spill"))
    assert excel.values("C1:C3") == ((-1,), (0,), (1,))
    assert get(excel, 'Range("C2").HasArray') is not spills


@pytest.mark.parametrize(
    ("spills", "address"), [(True, "C1"), (False, "C1"), (False, "C1:C2"), (True, "C1:C2")]
)
def test_an_array_formula_may_be_longer_than_formula_array_allows(spills, address):
    excel = Excel(spills=spills)
    excel.fill([[1], [2], [3]])
    apply(excel, ed.SetFormula(at(address), "=SUM($A$1:$A$3*2)" + "+0" * 150, "array"))
    assert excel.values("C1") == 12


@pytest.mark.parametrize("spills", [True, False])
@pytest.mark.parametrize("text_cells", ["C1:C3", "C1"])
@pytest.mark.parametrize(
    ("kind", "formula"), [("fill", "=A1*2"), ("spill", "=A1:A3*2"), ("array", "=A1:A3*2")]
)
def test_a_cell_formatted_as_text_takes_a_formula_and_keeps_its_format(spills, text_cells, kind, formula):
    excel = Excel(spills=spills)
    excel.fill([[1], [2], [3]])
    apply(excel, ed.Format(at("C1:C3"), "0.0"), ed.Format(at(text_cells), "@"))
    before = [get(excel, f'Range("C{row}").NumberFormat') for row in (1, 2, 3)]
    with pytest.raises(VBARuntimeError):
        apply(excel, ed.SetFormula(at("C1:C3"), "=1+"))
    apply(excel, ed.SetFormula(at("C1:C3"), formula, kind))
    assert excel.values("C1:C3") == ((2,), (4,), (6,))
    assert [get(excel, f'Range("C{row}").NumberFormat') for row in (1, 2, 3)] == before


def test_formats_and_a_merged_array_formula(excel):
    look = ed.Format(
        at("A1:B1"), "0.0%", True, True, 14, "112233", "AABBCC", "right", 1, "top", True, True, 20, 30
    )
    look = replace(look, rule="D9DEE7", hidden=True)
    apply(excel, look, ed.SetFormula(at("A1"), "=SUM({1,2}*2)", "array"), ed.ColorScale(at("D1:D9")))
    assert len(steps_of([look])) == len(fields(ed.Format))
    wanted = {
        "Value2": 6,
        "NumberFormat": "0.0%",
        "Font.Bold": True,
        "Font.Italic": True,
        "Font.Size": 14,
        "Font.Color = RGB(17, 34, 51)": True,
        "Interior.Color = RGB(170, 187, 204)": True,
        "HorizontalAlignment = xlRight": True,
        "VerticalAlignment = xlTop": True,
        "IndentLevel": 1,
        "WrapText": True,
        "MergeCells": True,
        "EntireColumn.Hidden": True,
        "RowHeight": 30,
        "Borders(xlEdgeBottom).Color = RGB(217, 222, 231)": True,
    }
    assert {member: get(excel, f'Range("A1").{member}') for member in wanted} == wanted


def test_names_keep_their_scope(excel):
    apply(excel, ed.SetName("rate", "=2"), ed.SetName("solver_adj", "=Sheet1!$A$1", "Sheet1", hidden=True))
    apply(excel, ed.SetName("rate", "=3", "Sheet1"), ed.DeleteName("RATE"), ed.DeleteName("absent", "Sheet1"))
    names = {name.name: (name.refers_to, name.visible) for name in excel.app.named_ranges()}
    assert names == {"Sheet1!rate": ("=3", True), "Sheet1!solver_adj": ("=Sheet1!$A$1", False)}


@pytest.mark.parametrize(
    ("kind", "constant"),
    [
        ("column", "xlColumnClustered"),
        ("bar", "xlBarClustered"),
        ("line", "xlLine"),
        ("scatter", "xlXYScatterLines"),
    ],
)
def test_charts(excel, kind, constant):
    """The simulator hands a property the values of a Range, where VBA hands it the Range."""
    elsewhere = at("C1:C3", "Bo's data")
    excel.fill([[1], [2], [3]])
    apply(excel, ed.AddSheet(elsewhere.sheet), ed.SetValues(elsewhere, [[7], [8], [9]]))
    excel.vba("Worksheets(1).Activate")
    series = [ed.Series("=evil", at("B1:B3"), at("A1:A3"), "FF0000", "markers"), ed.Series("b", elsewhere)]
    axes = ed.Axis("Across", visible=False), ed.Axis("Up", "0.0", 0, 1)
    apply(excel, ed.AddChart(at("E2:H9"), kind, "Title", series, *axes, True), ed.Format(at("A1"), width=40))
    (frame,) = excel.charts
    chart = frame["chart"]
    assert frame["box"][0] == get(excel, 'Range("E2").Left') and chart["charttype"] == get(excel, constant)
    first, second = chart["seriescollection"].made
    assert first["name"] == " =evil" and from_vba(first["xvalues"]) == ((1,), (2,), (3,))
    assert from_vba(second["values"]) == ((7,), (8,), (9,)) and "xvalues" not in second.set
    color = "format.fill.forecolor.rgb" if kind in ("column", "bar") else "markerbackgroundcolor"
    assert first[color] == get(excel, "vbRed")
    up = chart["axes(2)"]
    assert (up["axistitle.text"], up["minimumscale"], up["ticklabels.numberformatlocal"]) == ("Up", 0, "0.0")
    assert chart["axes(1).ticklabelposition"] == get(excel, "xlNone")
    assert chart["charttitle.text"] == "Title"
    assert ("reverseplotorder" in chart["axes(1)"].set) is (kind == "bar")


@pytest.mark.parametrize("failing", [ed.SetFormula(at("A1", "New"), "=1+"), ed.AddSheet("sheet1")])
@pytest.mark.parametrize("mode", [MANUAL, AUTOMATIC])
def test_a_refused_edit_takes_all_back_and_leaves_excels_settings_alone(excel, failing, mode):
    excel.fill([["mine"]])
    excel.vba(f"Application.Calculation = {mode}")
    undo = [ed.DeleteSheet("sheet1"), ed.SetValues(at("A1"), [["mine"]]), ed.DeleteSheet("New")]
    with pytest.raises(VBARuntimeError):
        apply(excel, ed.AddSheet("New"), ed.SetValues(at("A1"), [[1]]), failing, undo=undo)
    assert excel.sheet_names == ["Sheet1"] and excel.values("A1") == "mine"
    settings = ("Calculation", "EnableEvents", "ScreenUpdating", "DisplayAlerts")
    assert [get(excel, f"Application.{name}") for name in settings] == [mode, True, True, True]


def test_results_show_under_manual_calculation(excel):
    excel.fill([[1, "=A1*2"]])
    excel.vba("Application.Calculation = xlCalculationManual")
    apply(excel, ed.SetValues(at("A1"), [[5]]))
    assert excel.values("B1") == 10 and get(excel, "Application.Calculation") == MANUAL


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("=_xlfn._xlws.SORT(_xlfn.UNIQUE(A1:A9))", "=SORT(UNIQUE(A1:A9))"),
        ("=_xlfn.LET(_xlpm.x,(1+2),_xlpm.x*2)", "=LET(x,(1+2),x*2)"),
        ("=SUM(_xlfn.ANCHORARRAY('My data'!$B$2))", "=SUM('My data'!$B$2#)"),
        ("=_xlfn.SINGLE(A1:A3)+1", "=@(A1:A3)+1"),
        ('=[1]!LOF(A1:B9)&"_xlfn.(text)"', '=LOF(A1:B9)&"_xlfn.(text)"'),
    ],
)
def test_stored_formulas_are_respelled(stored, typed):
    assert as_typed(stored) == typed
