"""A user's own formulas find the text in our results, and the other hosts see the plain call."""

import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.workbook.snapshot import Snapshot
from tests.hosts.calc.clicking import wait_for
from tests.hosts.excel.simulator import Excel
from tests.hosts.excel.test_relinking import opened

pytestmark = pytest.mark.calc

LOOKUPS = [
    '=SUMIF(C1:C9,"Median",D1:D9)',
    '=VLOOKUP("median",C1:D9,2,0)',
    '=SUMPRODUCT((C2:C9="Median")*D2:D9)',
]


def modified(document):
    return document.isModified()


@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_typed_saved_and_opened_again(office, book, tmp_path, ending):
    book.write("A1", [[value] for value in (1, 2, 3, 4, 5, 6, 7, 50)])
    book.enter("C1:D9", "=TUKEY_FENCES($A$1:$A$8)", array=True)
    for column, formula in zip("FGH", LOOKUPS, strict=True):
        book.enter(f"{column}1", formula)
    wait_for(lambda: book.read("F1:H1") == [[4.5] * 3])
    path = tmp_path / f"saved.{ending}"
    book.save(path)
    assert book.read("F1:H1") == [[4.5] * 3]
    with office.open(path) as again:
        assert not again.run(modified)
        again.write("A4", [[5]])
        assert again.read("F1:H1") == [[5] * 3]
    if ending == "xlsx":
        saved = Snapshot.open(path)
        assert saved.sheet("Sheet1").formulas[1, 3].text == "=TUKEY_FENCES($A$1:$A$8)"
        assert saved.rows(Area.parse("Sheet1!F1:H1")) == [[4.5] * 3]
        excel = Excel(path, spills=False)
        opened(excel)
        assert excel.range("C1").vba_get("Formula") == "=TUKEY_FENCES($A$1:$A$8)"
