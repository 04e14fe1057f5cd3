"""The parts that every result is made of."""

import json

import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cli import exit_status
from datasmart_xl.errors import InputError
from datasmart_xl.hosts import session
from datasmart_xl.hosts.file import apply_edits, calculate, evaluate, run_tool
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.sheets.formulas import Call
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import AddChart, Axis, Series, SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.tools.sample_tool import sales_workbook
from tests.tools.sheets import Pressed

pytestmark = pytest.mark.usefixtures("sample_tool")


@pytest.fixture
def result(tmp_path):
    return ResultSheets(
        Context(Snapshot.open(sales_workbook(tmp_path)), Area.parse("Data!A1")), "New", "Title"
    )


def test_the_summary_is_one_page_with_hidden_working_and_no_empty_chart(tmp_path):
    made = Pressed("largest", sales_workbook(tmp_path), tmp_path)
    book = openpyxl.load_workbook(made.path)
    sheet = book["Largest"]
    assert book.active is sheet and book.sheetnames == ["Data", "Largest", "Largest rows"]
    assert sheet.print_area == f"'Largest'!$A$1:$L${len(made.page)}" and sheet.page_setup.fitToHeight == 1
    hidden = {
        at for each in sheet.column_dimensions.values() if each.hidden for at in range(each.min, each.max + 1)
    }
    assert {cell.column for row in sheet for cell in row if cell.value is not None} - hidden <= set(
        range(1, 13)
    )
    assert [chart.title.tx.rich.p[0].r[0].t for chart in sheet._charts] == ["The largest", "By rank"]
    assert sheet._charts[0].y_axis.number_format.formatCode == '"£"#,##0'
    assert book["Largest rows"]["C3"].number_format == '"£"#,##0.00'
    assert made.column("Row") == list(range(2, 22))


def test_the_saved_values_are_those_that_the_formulas_give(tmp_path):
    rows = [[None if at == 4 else f"Shop {at}", 10.5 * at, "North"] for at in range(1, 21)]
    made = Pressed("largest", sales_workbook(tmp_path, rows), tmp_path)
    # openpyxl keeps the formulas and drops their values.
    openpyxl.load_workbook(made.path).save(tmp_path / "bare.xlsx")
    again = calculate(tmp_path / "bare.xlsx", tmp_path / "again.xlsx").book
    for sheet in ("Largest", "Largest rows"):
        assert again.rows(made.book.sheet(sheet).used) == made.book.rows(made.book.sheet(sheet).used)


def test_a_call_is_worked_out_once(result):
    call = Call("ZSCORE", Area.parse("Data!B1:B21"))
    assert result.evaluate(call) is result.details.live("", call).whole.rows


def test_text_in_a_line_is_a_gap(result, tmp_path):
    cells = result.working.values("", [["y"], [1], [""], [3], [4]]).column(0)
    result.chart("line", "Line", [Series("y", cells.area)], Axis(), Axis())
    edits = result.finish().edits
    (chart,) = (edit for edit in edits if isinstance(edit, AddChart))
    saved = apply_edits(tmp_path / "sales.xlsx", edits, tmp_path / "sales.xlsx").book
    assert saved.rows(chart.series[0].y) == [[1], [None], [3], [4]]


def test_a_result_that_is_not_live_notices_a_changed_number(result, tmp_path):
    path = tmp_path / "sales.xlsx"
    result.watch.numbers(Area.parse("Data!A1:C21"))
    apply_edits(path, result.finish().edits, path)
    assert apply_edits(path, [SetValues(Area.parse("Data!A3"), [["x"]])], path).book.value("New", 2, 1) == ""
    assert "Out of date" in apply_edits(path, [SetValues(Area.parse("Data!B3"), [[1]])], path).book.value(
        "New", 2, 1
    )


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ('"£"#,##0.00', -1234.5, "-£1,234.50"),
        ("[$€-407] #,##0", 1234.5, "€ 1,235"),
        ('#,##0.00\\ "zł"', 5, "5.00 zł"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 7, "$7.00"),
        ("0.0%", 0.1234, "12.3%"),
        ('#,##0,"k"', 12_600, "13k"),
        ("0", 2024, "2024"),
        ("General", 1 / 3, "0.3333"),
        ("dd/mm/yyyy", 45_356, "05/03/2024"),
        ("[$-409]mmm\\-yy;@", 45_356, "Mar-24"),
        ("yyyy-mm-dd hh:mm", 45_356.5625, "2024-03-05 13:30"),
    ],
)
def test_a_number_reads_in_a_sentence_as_it_does_in_its_cell(code, value, text):
    assert evaluate(f'=""&{in_format(f"({value})", code)}') == [[text]]


def test_decimals_change_and_the_currency_stays():
    assert with_decimals('"$"#,##0.000;[Red]-"$"#,##0.000', 0) == '"$"#,##0;[Red]-"$"#,##0'
    assert with_decimals('0 "m.0"', 1) == '0.0 "m.0"'


def test_the_command_line_prints_the_findings_and_what_was_used(tmp_path, capsys):
    path = str(sales_workbook(tmp_path))
    assert exit_status(["run", "largest", path]) == 0
    assert capsys.readouterr().out.startswith(
        "The largest is £210.00, at Shop 20.\n11 amounts are above £100.00."
    )
    assert exit_status(["run", "largest", path, "--json", "--listed", "1"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["sheet"], printed["rows"], printed["columns"]) == ("Largest", 20, ["Shop", "Amount"])
    assert (printed["top"], printed["message"], len(printed["findings"])) == (["Shop 20"], "", 3)
    assert [each["what"] for each in printed["left_out"]] == ["Region"] and printed["left_out"][0]["why"]


def test_a_question_names_its_flag(tmp_path):
    path = sales_workbook(tmp_path, [[f"Shop {at}", at * at - 5, "North"] for at in range(9)])
    with pytest.raises(InputError, match=r"Do they count\? Answer with --refunds keep or --refunds drop"):
        run_tool("largest", path, None)
    assert run_tool("largest", path, None, refunds="keep").details["rows"] == 9


@pytest.mark.parametrize(
    ("ticks", "role", "columns", "roles"),
    [
        ([True, False, False], "amount", "", ""),
        ([False, True, True], "amount", "Amount, Region", ""),
        ([True, False, False], "level", "Shop", "Amount=level"),
    ],
)
def test_the_list_of_columns_fills_two_options(tmp_path, ticks, role, columns, roles):
    fields = {
        each.name: each for each in session.open_dialog("largest", str(sales_workbook(tmp_path)), "A1").fields
    }
    assert not {"roles", "refunds"} & set(fields)
    values = session.column_values(fields["columns"], ticks, ["name", role, "category"])
    assert values == {"columns": columns, "roles": roles}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roles": "Region=amount"}, 'Region cannot be "amount". It can be: category'),
        ({"roles": "Region"}, "must be like"),
        ({"roles": "Town=category"}, "Town"),
        ({"columns": "[no column is ticked]"}, "No column is ticked"),
    ],
)
def test_a_wrong_choice_of_columns_is_explained(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run_tool("largest", sales_workbook(tmp_path), None, **options)
