import re
import zipfile

import pytest

from datasmart_xl import CellError
from datasmart_xl.bundle import bundled
from datasmart_xl.engine.syntax.function_names import our_functions
from datasmart_xl.workbook.snapshot import Snapshot
from workbooks.build import companions

FILES = [companion.file for companion in companions().values()]


def test_each_recipe_has_its_workbook():
    assert sorted(FILES) == sorted(path.name for path in bundled("workbooks").glob("*.xlsx"))


@pytest.mark.parametrize("file", FILES)
def test_a_workbook_reads_well_with_no_add_in(file):
    path = bundled("workbooks") / file
    book = Snapshot.open(path)
    assert book.active_sheet == "Start"
    for name in book.sheet_names:
        sheet = book.sheet(name)
        cells = [cell for row in sheet.values.values() for cell in row.values()]
        assert not sheet.unsaved
        assert not any(isinstance(cell, CellError) for cell in cells)
        assert not any(re.search("Out of date:|cannot be worked out", str(cell)) for cell in cells)
    with zipfile.ZipFile(path) as package:
        assert b"fullCalcOnLoad" not in package.read("xl/workbook.xml")
        assert any(part.startswith("xl/charts/") for part in package.namelist())


@pytest.mark.parametrize("file", FILES)
def test_excel_2016_can_enter_every_call_again(file):
    """`FormulaArray` takes 255 characters, and the add-in enters our calls again as a workbook opens."""
    book = Snapshot.open(bundled("workbooks") / file)
    arrays = [array for name in book.sheet_names for array in book.sheet(name).arrays.values()]
    assert [str(array.area) for array in arrays if our_functions(array.text) and len(array.text) >= 255] == []
