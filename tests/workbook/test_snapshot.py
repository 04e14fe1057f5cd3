import tracemalloc
import zipfile
from datetime import date, time

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.formula_text import shifted, tokens
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import MAIN, parts, points, raw_book, repack, typed_book
from tests.support import shared

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported:UserWarning")

SHEET = "xl/worksheets/sheet1.xml"


def read_all(path):
    book = Snapshot.open(path)
    return [book.grid(book.sheet(name).used).rows for name in book.sheet_names], book.tables, book.selection


@pytest.mark.parametrize("name", ["Concessions", "OrangeJuiceBlending", "SwordForecasting"])
def test_values_and_formulas_are_what_openpyxl_reads(name):
    path = shared(f"book/{name}.xlsx")
    book, values, formulas = (
        Snapshot.open(path),
        openpyxl.load_workbook(path, data_only=True),
        openpyxl.load_workbook(path),
    )
    assert book.sheet_names == values.sheetnames
    for sheet in values:
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            key, typed = (sheet.title, cell.row, cell.column), formulas[sheet.title][cell.coordinate]
            assert book.value(*key) == cell.value or book.value(*key) == ""
            assert book.formula(*key) == (
                getattr(typed.value, "text", typed.value) if typed.data_type == "f" else None
            )


@pytest.fixture
def rich(tmp_path):
    path = tmp_path / "rich.xlsx"
    with xlsxwriter.Workbook(path, {"date_1904": True}) as book:
        book.add_worksheet("Hidden").hide()
        sheet = book.add_worksheet("O'Neil! 数据")
        sheet.activate()
        sheet.add_table(
            "A1:C4",
            {
                "name": "Sales",
                "total_row": True,
                "columns": [{"header": each} for each in ("Day", "Cost [$]", "At")],
            },
        )
        sheet.write_column("A2", [date(2024, 1, 1)] * 2, book.add_format({"num_format": "d mmm yy"}))
        sheet.write_column("B2", [1, 2], book.add_format({"num_format": '[Red]0.0 "days"', "locked": False}))
        sheet.write_column("C2", [time(9)] * 2, book.add_format({"num_format": "h:mm"}))
        sheet.write_row("A6", ["a\rb", "_x0041_", " 😀 ", True])
        sheet.write_rich_string("A7", "pl", book.add_format({"bold": True}), "ain")
        sheet.write_dynamic_array_formula("E1:E2", "=SORT(B2:B3)")
        sheet.write_array_formula("F1:F2", "{=B2:B3}")
        sheet.merge_range("A9:B9", "wide")
        sheet.set_column("H:H", None, book.add_format({"locked": False}))
        sheet.protect()
        sheet.freeze_panes(1, 1)
        sheet.set_selection("B2:C3")
        book.define_name("Rate", "=Hidden!$A$1")
        book.define_name("Hidden!Rate", "=Hidden!$B$1")
    return Snapshot.open(path)


def test_text_is_read_as_it_was_typed(rich):
    assert rich.rows(rich.resolve("A6:D7")) == [
        ["a\rb", "_x0041_", " 😀 ", True],
        ["plain", None, None, None],
    ]


def test_settings_of_the_workbook_and_its_sheets(rich):
    sheet = rich.sheet("o'neil! 数据")
    assert rich.date1904 and rich.sheet("HIDDEN").hidden and sheet.protected
    assert rich.selection == Area.parse("B2:C3", sheet.name)
    assert sheet.merged == [Area.parse("A9:B9", sheet.name)]
    assert [rich.locked(sheet.name, 2, column) for column in (1, 2, 8, 9)] == [True, False, False, True]
    assert [(each.kind, each.area.local()) for each in sheet.arrays.values()] == [
        ("spill", "E1:E2"),
        ("array", "F1:F2"),
    ]
    assert sheet.array_at(2, 5).kind == "spill"
    assert sheet.unsaved == {(1, 5), (1, 6)}


def test_a_grid_is_trimmed_and_knows_its_dates(rich):
    grid = rich.grid(rich.resolve("A:C"))
    assert (grid.height, grid.date_columns, grid.date1904) == (9, {0}, True)
    assert grid.rows[1][0] == (date(2024, 1, 1) - date(1904, 1, 1)).days


@pytest.mark.parametrize(
    ("text", "sheet", "expected"),
    [
        ("sales", "", "A1:C3"),
        ("Sales[Cost '[$']]", "", "B2:B3"),
        ("Sales[[#All],[Day]]", "", "A1:A4"),
        ("Sales[#Totals]", "", "A4:C4"),
        ("rate", "", "A1"),
        ("Rate", "Hidden", "B1"),
        ("Hidden!Rate", "", "B1"),
    ],
)
def test_names_and_tables_resolve(rich, text, sheet, expected):
    assert rich.resolve(text, sheet).local() == expected


def test_a_missing_sheet_lists_the_others(rich):
    with pytest.raises(InputError, match=r'no sheet "Nope"\. The sheets are: Hidden'):
        rich.resolve("Nope!A1")


def test_prefixes_missing_addresses_and_iso_dates(tmp_path):
    sheet = f"""<x:worksheet xmlns:x="{MAIN}"><x:sheetData>
      <x:row><x:c><x:v> 1 </x:v></x:c><x:c t="inlineStr">
        <x:is><x:t>東京</x:t><x:rPh><x:t>とう</x:t></x:rPh></x:is></x:c></x:row>
      <x:row><x:c t="d"><x:v>2024-01-01T12:00:00Z</x:v></x:c><x:c t="e"><x:v>#N/A</x:v></x:c></x:row>
    </x:sheetData></x:worksheet>"""
    book = Snapshot.open(repack(typed_book(tmp_path / "b.xlsx", {}), {SHEET: sheet}))
    assert book.rows(Area.parse("Data!A1:B2")) == [[1, "東京"], [45292.5, CellError.NA]]


def test_cells_that_share_a_formula_share_one_object(tmp_path):
    rows = """<row r="1"><c r="B1"><f t="shared" si="0" ref="B1:B2">A1+$A$1&amp;"A1"</f><v>1</v></c></row>
    <row r="2"><c r="B2"><f t="shared" si="0"/><v>1</v></c></row>"""
    book = Snapshot.open(raw_book(tmp_path / "b.xlsx", rows))
    assert book.formula("Data", 2, 2) == '=A2+$A$1&"A1"'
    assert len(set(book.sheet("Data").formulas.values())) == 1


@pytest.mark.parametrize("formula", ["=SUM($A1:B$2,'A1 b'!C3)*LOG10(D:$E)", '=IF(A1="B2",3:4,Q1.x)+1E5'])
def test_references_move_as_openpyxl_moves_them(formula):
    assert shifted(formula, 3, 2) == Translator(formula, "A1").translate_formula("C4")


@given(st.text("aA1$:!'\"[]#(),. é", max_size=30) | st.text())
def test_tokens_join_up_to_the_text(text):
    assert "".join(map(str, tokens(text))) == text


def _write(content):
    return lambda path: path.write_bytes(content)


def _change(changes):
    return lambda path: repack(path, changes)


def _in_sheet(rows):
    return lambda path: raw_book(path, rows)


OLE = bytes.fromhex("D0CF11E0A1B11AE1")
ENTITIES = '<!DOCTYPE a [<!ENTITY b "boom">]>'
BAD_FILES = {
    "missing": (lambda path: path.unlink(), "Cannot read"),
    "empty": (_write(b""), "save it as .xlsx"),
    "csv": (_write(b"a,b\n1,2\n"), "save it as .xlsx"),
    "xls": (_write(OLE + bytes(504)), "save it as .xlsx"),
    "xlsb": (
        _change(
            {
                "xl/workbook.bin": b"\x83\x01",
                "_rels/.rels": lambda text: text.replace("workbook.xml", "workbook.bin"),
            }
        ),
        "save it as .xlsx",
    ),
    "ods": (_change({"_rels/.rels": None}), "save it as .xlsx"),
    "password": (_write(OLE + "EncryptedPackage".encode("utf-16-le")), "password-protected"),
    "sensitivity label": (
        _write(OLE + "EncryptedPackage DRMEncryptedDataSpace".encode("utf-16-le")),
        "b.xlsx is encrypted by a sensitivity label",
    ),
    "truncated": (lambda path: path.write_bytes(path.read_bytes()[:-400]), "damaged or incomplete"),
    "no sheet part": (_change({SHEET: None}), "damaged"),
    "bomb": (_change({SHEET: b" " * 30_000_000}), "too large"),
    "entities in a sheet": (_change({SHEET: lambda text: ENTITIES + text}), "damaged"),
    "entities elsewhere": (_change({"xl/workbook.xml": lambda text: ENTITIES + text}), "damaged"),
    "deep formula": (_in_sheet(f"<row><c><f>{'(' * 2000}1{')' * 2000}</f></c></row>"), "Data!A1 is over"),
    "endless columns": (
        lambda path: raw_book(path, "", '<cols><col min="1" max="9999999999"/></cols>'),
        "damaged",
    ),
    "vast array": (_in_sheet('<row><c><f t="array" ref="A1:XFD1048576">1</f></c></row>'), "too large"),
    "vast range": (
        _in_sheet('<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
        "limit",
    ),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, kind):
    spoil, message = BAD_FILES[kind]
    spoil(path := typed_book(tmp_path / "b.xlsx", {"A1": points()}))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_all(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_damage_anywhere_gives_a_reading_or_a_message(tmp_path, rich):
    random, whole, refused = np.random.default_rng(0), parts(rich.path), 0
    names = [name for name in whole if "theme" not in name and "docProps" not in name]
    packed, path = rich.path.read_bytes(), tmp_path / "damaged.xlsx"
    for trial in range(600):
        name = names[trial % len(names)]
        content = bytearray(packed if trial % 4 == 0 else whole[name])
        # Changing a letter or digit inside quotation marks keeps the XML well formed, and so gets further.
        places = [at + 1 for at, byte in enumerate(content[:-1]) if byte in b'">' or trial % 4 == 0]
        content[random.choice(places)] = random.choice(list(b"09-Z<\xff"))
        if trial % 4 == 0:
            path.write_bytes(content)
        else:
            with zipfile.ZipFile(path, "w") as archive:
                for part, data in (whole | {name: bytes(content)}).items():
                    archive.writestr(part, data)
        try:
            read_all(path)
        except InputError:
            refused += 1
    assert 100 < refused < 550


def test_cells_in_the_usual_spelling_read_like_any_others(tmp_path):
    """Over a megabyte, so that some cell lies across two of the pieces that are read."""
    random, path = np.random.default_rng(0), tmp_path / "usual.xlsx"
    kinds = [None, 0, -1.5, 1e-7, 1e300, True, "=1+1", "a", " b", "a<b&c>", "?>", "é\n漢", "_x0041_", "a\rb"]
    with xlsxwriter.Workbook(path) as book:
        sheet, looks = book.add_worksheet("Data"), [None, book.add_format({"bold": True})]
        for at, (kind, look) in enumerate(random.integers([2 * len(kinds), 2], size=(36_000, 2)).tolist()):
            sheet.write(*divmod(at, 30), kinds[kind] if kind < len(kinds) else random.normal(), looks[look])
    usual = Snapshot.open(path).sheet("Data")
    respelled = {
        SHEET: lambda text: text.replace("<c r=", "<c  r="),
        "xl/sharedStrings.xml": lambda text: text.replace("<si>", "<si >"),
    }
    other = Snapshot.open(repack(path, respelled)).sheet("Data")
    assert len(usual.values) == 1200
    assert (usual.values, usual.styles, usual.unsaved) == (other.values, other.styles, other.unsaved)


def test_what_only_looks_like_a_cell_is_not_one(tmp_path):
    cell = '<c r="C1"><v>9</v></c>'
    commented = f'<row><!--{cell}--><c r="A1"><v>1</v></c><c><v>1e999</v></c></row>'
    quoted = f'<row><c t="str"><v><![CDATA[{cell}]]></v></c></row>'
    for rows, expected in ((commented, [1, CellError.NUM, None]), (quoted, [cell, None, None])):
        assert Snapshot.open(raw_book(tmp_path / "b.xlsx", rows)).rows(Area.parse("Data!A1:C1")) == [expected]
