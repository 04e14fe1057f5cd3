"""Each kind of edit, applied by the extension's own code and read back from a saved file by openpyxl."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.workbook import edits as e

pytestmark = pytest.mark.calc
NEW = "It's new!"


def at(address, sheet=NEW):
    return Area.parse(address, sheet)


@pytest.fixture
def applied(book, apply_in_calc, tmp_path):
    def apply(*edits):
        apply_in_calc(edits)
        book.save(tmp_path / "saved.xlsx")
        return openpyxl.load_workbook(tmp_path / "saved.xlsx")

    return apply


def test_text_stays_text(book, applied):
    texts = ["=1+1", "+44", "007", "'quoted", "1/2", "TRUE", "#N/A", "two\nlines", "東京"]
    saved = applied(e.AddSheet(NEW), e.SetValues(at("A1:I1"), [texts]))
    assert book.read(NEW) == [texts]
    assert {cell.data_type for cell in saved[NEW][1]} == {"s"}


def test_other_constants(book, applied):
    book.write("A1", [["old"] * 4])
    saved = applied(e.SetValues(at("A1:D1", "Sheet1"), [[True, None, CellError.DIV0, np.float64(0.25)]]))
    assert book.read("A1:D1") == [[1, None, CellError.DIV0, 0.25]]
    assert saved.active["A1"].data_type in ("b", "f")


@pytest.mark.parametrize("sheet", [NEW, "Sheet1"])
def test_formulas_in_excels_spelling(book, applied, sheet):
    applied(
        e.AddSheet(NEW),
        e.SetValues(at("A1:B2"), [[1, 2], [3, 4]]),
        e.SetFormula(at("D1:E2", sheet), "=SUM('It''s new!'!$A$1:A1,{1,2;3,4})"),
        e.SetFormula(at("D3:E3", sheet), '=_xlfn.CONCAT("a,b;",1.5)&{1,2}', "spill"),
    )
    assert book.read(at("D1:E3", sheet)) == [[11, 13], [14, 20], ["a,b;1.51", "a,b;1.52"]]


def test_formats_and_a_colour_scale(applied):
    look = e.Format(at("A1:B1"), "0.0%", True, True, 14, "112233", "FFEEDD", "left")
    look = replace(look, vertical="top", wrap=True, merge=True, width=20, height=30, indent=1)
    saved = applied(
        e.AddSheet(NEW), e.SetValues(at("C2:C4"), [[1], [2], [3]]), e.ColorScale(at("C2:C4")), look
    )
    sheet, cell = saved[NEW], saved[NEW]["A1"]
    assert (cell.number_format, cell.font.b, cell.font.i, cell.font.sz) == ("0.0%", True, True, 14)
    assert (cell.font.color.rgb, cell.fill.fgColor.rgb) == ("FF112233", "FFFFEEDD")
    placed = cell.alignment
    assert (placed.horizontal, placed.vertical, placed.wrap_text, placed.indent) == ("left", "top", True, 1)
    assert (str(sheet.merged_cells), sheet.row_dimensions[1].height) == ("A1:B1", pytest.approx(30, abs=0.5))
    assert sheet.column_dimensions["A"].width == pytest.approx(20, abs=1.5)
    [scale] = sheet.conditional_formatting
    assert str(scale.sqref) == "C2:C4" and sheet["C4"].value == 3
    assert [color.rgb for color in scale.rules[0].colorScale.color] == ["FFFFFFFF", "FFF4A582"]
    assert [each.sheet_view.showGridLines for each in saved] == [True, False] and saved.active is sheet


@pytest.mark.parametrize("kind", ["column", "bar", "line", "scatter"])
def test_a_chart_is_native_and_follows_its_cells(book, applied, kind):
    def plotted(document, name):
        plot = document.Sheets[name].Charts[0].EmbeddedObject.FirstDiagram.CoordinateSystems[0].ChartTypes[0]
        return [list(series.DataSequences[-1].Values.Data) for series in plot.DataSeries]

    series = [
        e.Series('Say "a"', at("B1:B3"), at("A1:A3")),
        e.Series("=b, c; it's", at("C1:C3"), at("A1:A3"), draw="both"),
    ]
    chart = e.AddChart(at("E2:K18"), kind, "Title", series, e.Axis("Across"), e.Axis("Up", "0.0", 0, 9), True)
    saved = applied(e.AddSheet(NEW), e.SetValues(at("A1:C3"), [[1, 4, 7], [2, 5, 8], [3, 6, 9]]), chart)
    [drawn] = saved[NEW]._charts
    assert type(drawn).__name__ == {"line": "LineChart", "scatter": "ScatterChart"}.get(kind, "BarChart")
    assert (drawn.anchor._from.col, drawn.anchor._from.row) == (4, 1)
    assert [(each.yVal or each.val).numRef.f for each in drawn.series] == [
        str(s.y.reference()) for s in series
    ]
    assert [each.tx.v or each.tx.strRef.strCache.pt[0].v for each in drawn.series] == [
        'Say "a"',
        "=b\u201a c\u037e it\u2019s",
    ]
    book.write(at("B1").reference(), [[0.5]])
    assert book.run(plotted, NEW) == [[0.5, 5, 6], [7, 8, 9]]


def test_solvers_hidden_names(applied):
    applied(e.SetName("solver_adj", "=Sheet1!$A$1", "Sheet1"), e.SetName("gone", "=1"))
    saved = applied(
        e.SetName("solver_adj", "=Sheet1!$A$1:$A$2,Sheet1!$C$1", "Sheet1", hidden=True),
        e.SetName("solver_val", "=0.5", "Sheet1", hidden=True),
        e.DeleteName("gone"),
        e.DeleteName("never"),
    )
    names = {name: (found.attr_text, found.hidden) for name, found in saved.active.defined_names.items()}
    assert names == {"solver_adj": ("Sheet1!$A$1:$A$2,Sheet1!$C$1", True), "solver_val": ("0.5", True)}
    assert not saved.defined_names


def test_a_failing_edit_takes_back_those_before_it(book, applied):
    book.write("A1", [["kept", 2]])
    book.enter("C1:C2", "={1;2}", array=True)
    applied(e.SetName("rate", "=1", "Sheet1", hidden=True))
    earlier = [
        e.AddSheet(NEW),
        e.ColorScale(at("A1:A3")),
        e.SetValues(at("A1", "Sheet1"), [["lost"]]),
        e.SetFormula(at("B1", "Sheet1"), "=3"),
        e.SetName("rate", "=2", "Sheet1"),
        e.SetName("added", "=2"),
    ]
    with pytest.raises(RuntimeError):
        applied(*earlier, e.Clear(at("C1", "Sheet1")))
    saved = applied()
    assert (saved.sheetnames, book.read("A1:C1")) == (["Sheet1"], [["kept", 2, 1]])
    assert saved.active.defined_names["rate"].attr_text == "1" and not saved.defined_names
