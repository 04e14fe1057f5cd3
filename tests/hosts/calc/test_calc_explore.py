"""The Explore buttons' sheets say the same when real LibreOffice calculates them."""

import pytest

from datasmart_xl.workbook.snapshot import Snapshot
from tests.hosts.calc.comparing import differences
from tests.support import shared
from tests.tools.sheets import Pressed, workbook_of
from workbooks.recipes import clustering, outliers

pytestmark = pytest.mark.calc

ORDERS, CARDS = clustering.COMPANION.data()["Orders"], outliers.COMPANION.data()["Cards"]


@pytest.mark.parametrize(
    ("tool", "rows", "options"),
    [
        ("segment", ORDERS, {"by": "value"}),
        ("segment", None, {"select": "Matrix!A1"}),
        ("outliers", CARDS, {}),
        ("baskets", ORDERS, {}),
    ],
    ids=["order lines", "customers in columns", "ledger", "baskets"],
)
def test_every_sheet_is_the_same_in_calc(office, tmp_path, tool, rows, options):
    source = workbook_of(rows, tmp_path) if rows else shared("book/WineKMC.xlsx")
    made = Pressed(tool, source, tmp_path, **options)
    sheets = [name for name in made.book.sheet_names if name.startswith(made.name)]
    with office.open(made.path) as book:
        book.recalculate()
        assert differences(book, Snapshot.open(made.path), sheets) == []
