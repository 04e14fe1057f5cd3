"""Sheets made from untidy tables say the same when real LibreOffice calculates them."""

import pytest

from datasmart_xl.cells.values import DateSerial
from datasmart_xl.workbook.snapshot import Snapshot
from tests.hosts.calc.comparing import differences
from tests.tables.test_roles import SIZE, under_a_title
from tests.tools.sheets import Pressed, workbook_of

pytestmark = pytest.mark.calc

YEARLY = [[1980 + at, size * (1 + 9 * (at == 20)), size + at % 3] for at, size in enumerate(SIZE)]


def insert_rows(document, sheet, count):
    document.Sheets[sheet].Rows.insertByIndex(0, count)


@pytest.mark.parametrize("tool", ["outliers", "communities", "forecast"])
def test_a_table_with_no_names(office, tmp_path, tool):
    made = Pressed(tool, under_a_title(tmp_path, ["Year", "Size", "Weight"], YEARLY), tmp_path)
    with office.open(made.path) as book:
        book.recalculate()
        assert differences(book, Snapshot.open(made.path), [made.name]) == []


def test_row_numbers_follow_the_table_down_its_sheet(office, tmp_path):
    made = Pressed("outliers", under_a_title(tmp_path, ["Year", "Size", "Weight"], YEARLY), tmp_path)
    with office.open(made.path) as book:
        book.run(insert_rows, "Data", 5)
        book.recalculate()
        assert "row 30 (Year 2000)" in str(book.read("Outliers!A2:A8"))


def test_hours(office, tmp_path):
    rows = [["Time", "Calls"], *([DateSerial(45292 + at / 24), size] for at, size in enumerate(SIZE))]
    made = Pressed("forecast", workbook_of(rows, tmp_path), tmp_path)
    with office.open(made.path) as book:
        book.recalculate()
        assert "from 2024-01-02 16:00" in book.read("Forecast!A3")[0][0]
