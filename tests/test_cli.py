import json
import subprocess
import sys
from datetime import date

import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table

from datasmart_xl.cli import exit_status
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import points, saved_values, typed_book
from tests.office import Office
from tests.support import ROOT, shared_rows


@pytest.fixture
def command(capfd):
    def run(*arguments):
        status = exit_status(list(map(str, arguments)))
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def path(tmp_path):
    return typed_book(tmp_path / "book.xlsx", {"A1": points(30)})


def test_the_program_finds_the_books_outlier_and_loads_no_library_that_it_does_not_use(tmp_path):
    staff = shared_rows("book/CallCenter.csv")
    path = typed_book(tmp_path / "staff.xlsx", {"A1": staff})
    program = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "datasmart_xl",
        "eval",
        "=LOF(B1:K401,5)",
        "--book",
        path,
    ]
    ended = subprocess.run(program, capture_output=True, text=True, cwd=ROOT, check=True)
    assert dict(zip((row[0] for row in staff), ended.stdout.splitlines(), strict=True))[143406] == "1.970422"
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert not imported & {"sklearn", "highspy", "pandas", "datasmart_xl.tools"}


def test_eval_prints_text_json_and_dates(command, tmp_path):
    assert command("eval", '={1.5,"a";TRUE,1000}') == (0, "1.5\ta\nTRUE\t1000\n", "")
    assert json.loads(command("eval", "ZSCORE({1;2;3})", "--json")[1]) == [[-1], [0], [1]]
    months = [[date(2024, month, 1), month * 2.0] for month in range(1, 13)]
    path = typed_book(
        tmp_path / "b.xlsx",
        {"Sales!A1": months},
        adjust=lambda book: setattr(book, "epoch", CALENDAR_MAC_1904),
    )
    assert "\n2025-01-01\t" in command("eval", "=HOLT(A:B,2)", "--book", path, "--sheet", "sales")[1]


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        (["eval", "=LOF(A1:B4,9)", "--book", "BOOK"], 1, "#VALUE! k is 9"),
        (["eval", "=MAX(LOF(A1:B4,9))", "--book", "BOOK"], 1, "#VALUE! k is 9"),
        (["eval", "=1/0"], 1, "#DIV/0!"),
        (["eval", "=LOF(A1:B4;9)"], 1, "commas"),
        (["eval", "=LOFF(1)"], 1, "LOFF"),
        (["eval", "=LOF(Nope!A:B)", "--book", "BOOK"], 1, "the sheets are: Data"),
        (["eval", "=" + "(" * 999 + "1" + ")" * 999], 1, "deeply nested"),
        (["eval", "=1", "--book", "missing.xlsx"], 1, "Cannot read"),
        (["calc", "BOOK", "-o", "no/such/folder.xlsx"], 1, "no folder"),
        (["calc", "BOOK", "-o", "out.csv"], 1, "must end in .xlsx"),
        (["calc", "BOOK"], 2, "-o"),
        (["run", "nope", "BOOK"], 1, "outliers"),
        (["run", "outliers", "BOOK", "--k", "many"], 1, "must be a plain number"),
        (["run", "outliers", "BOOK", "--nope"], 2, "--nope"),
        (["solve", "BOOK"], 1, "model"),
    ],
)
def test_a_failure_is_one_line(command, path, arguments, status, phrase):
    ended, printed, complaint = command(*[path if each == "BOOK" else each for each in arguments])
    assert (ended, printed, complaint.count("\n")) == (status, "", 1)
    assert phrase in complaint


def test_calc_saves_results_and_tells_of_errors(command, tmp_path):
    path = typed_book(
        tmp_path / "b.xlsx", {"A1": [[1], [2], [3]], "B1": "=ZSCORE(A:A)", "C1": "=B3*2", "D1": "=LOF(A:A,9)"}
    )
    status, _, notes = command("calc", path, "-o", path)
    assert status == 0 and "Data!D1 shows #VALUE!: k is 9" in notes
    assert saved_values(path, "B1:C3") == [[-1, 2], [0, None], [1, None]]


def test_calc_refuses_a_circle_through_our_formula(command, tmp_path):
    path = typed_book(tmp_path / "b.xlsx", {"A1": points(), "C1": "=LOF(A:C)"})
    status, _, complaint = command("calc", path, "-o", out := tmp_path / "out.xlsx")
    assert status == 1 and "C1 depends on itself" in complaint and not out.exists()


def test_flags_reach_the_tool_and_the_rest_is_suggested(command, path):
    assert (
        command("run", "outliers", path, "--select", "B5", "--k", 4, "--no-standardize", "-o", path)[0] == 0
    )
    book = Snapshot.open(path)
    settings = {row[0]: row[3] for row in book.rows(book.sheet("Outliers").used)}
    assert settings["Neighbours (k)"] == 4 and settings["Standardise"] is False


def test_every_tool_has_help_that_lists_its_flags(command):
    for tool in all_tools().values():
        status, printed, _ = command("run", tool.name, "--help")
        assert status == 0 and all("--" + option.name.replace("_", "-") in printed for option in tool.options)


def test_a_model_is_made_shown_and_solved(command, tmp_path):
    path = typed_book(tmp_path / "b.xlsx", {"Plan!A1": [[0, 0, "=3*A1+2*B1", "=A1+B1"]]})
    rules = ["--constraints", "D1 <= 4", "--constraints", "A1 <= 1"]
    assert (
        command(
            "model", path, "--sheet", "Plan", "--decisions", "A1:B1", "--objective", "C1", *rules, "-o", path
        )[0]
        == 0
    )
    assert len(json.loads(command("model", path, "--sheet", "Plan", "--json")[1])["constraints"]) == 2
    status, printed, _ = command("solve", path, "-o", path, "--json")
    assert (status, json.loads(printed)["status"], json.loads(printed)["objective"]) == (0, "optimal", 9)
    assert saved_values(path, "Plan!A1:D1") == [[1, 3, 9, 4]]


def test_solve_prints_json_for_a_file_that_it_cannot_read(command):
    status, printed, _ = command("solve", __file__, "--json")
    answer = json.loads(printed)
    assert (status, answer["status"], answer["objective"]) == (1, "error", None)
    assert "save it as .xlsx" in answer["message"] and answer["seconds"] >= 0


TABLE = points(30)


def _with_title_and_total(path):
    total = [["Total", "=SUM(C4:C33)", "=SUM(D4:D33)"]]
    names = [["Name"], *([f"Shop {number}"] for number in range(30))]
    typed_book(path, {"B1": "Shops", "B3": names, "C3": TABLE, "B34": total})
    return "B:D"


def _as_text_in_a_table(path):
    cells = {"A1": [list(map(str, row)) for row in TABLE]}
    typed_book(
        path, cells, adjust=lambda book: book["Data"].add_table(Table(displayName="Shops", ref="A1:B31"))
    )
    return "Shops[#All]"


def _fed_by_formulas_saved_as_zero(path):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        view, raw = book.add_worksheet("It's here!"), book.add_worksheet("Raw")
        raw.hide()
        for row, cells in enumerate(TABLE):
            raw.write_row(row, 0, cells)
            view.set_row(row, None, None, {"hidden": row % 3 == 1})
            view.write_row(row, 0, [f"=Raw!A{row + 1}", f"=Raw!B{row + 1}"])
        view.write_blank(5000, 200, None, book.add_format({"bold": True}))
    return "'It''s here!'!A:Z"


def _saved_by_libreoffice(path):
    with Office() as office:
        office.open(
            typed_book(path.with_name("first.xlsx"), {"A1": TABLE}, {"Shops": "Data!$A$1:$B$31"})
        ).save(path)
    return "Shops"


@pytest.mark.parametrize(
    "save",
    [
        _with_title_and_total,
        _as_text_in_a_table,
        _fed_by_formulas_saved_as_zero,
        pytest.param(_saved_by_libreoffice, marks=pytest.mark.calc),
    ],
)
def test_workbooks_as_people_save_them_give_the_clean_result(command, path, save):
    def scores(book, data):
        rows = json.loads(command("eval", f"=LOF({data},4)", "--book", book, "--json")[1])
        return [row[0] for row in rows if isinstance(row[0], float)]

    data = save(untidy := path.with_name("My données (2).XLSX"))
    assert scores(untidy, data) == pytest.approx(scores(path, "A1:B31")) and len(scores(untidy, data)) == 30
    status, _, complaint = command("run", "outliers", untidy, "--data", data, "-o", untidy)
    assert (status, complaint) == (0, "")
