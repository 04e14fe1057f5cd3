"""Pressing a button on a workbook file, and reading the sheet that it makes."""

from itertools import takewhile

import pandas as pd
import xlsxwriter

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, DateSerial
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared


def wholesale_rows():
    """Without the notes that the file has beside its table."""
    frame = pd.read_csv(shared("public/wholesale.csv"), encoding="latin-1", usecols=range(8))
    return [list(frame), *frame.to_numpy(float).tolist()]


def workbook_of(rows, folder):
    path = folder / "data.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet, as_date = book.add_worksheet("Data"), book.add_format({"num_format": "yyyy-mm-dd"})
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell, as_date if isinstance(cell, DateSerial) else None)
    return path


class Pressed:
    """A button's result on a copy of a workbook. Reading it checks that no visible cell shows an error.

    `details` is what `--json` prints, `page` the summary's visible rows, and `said` all the text on them.
    """

    def __init__(self, tool, source, folder, **options):
        from datasmart_xl.hosts.file import run_tool

        self.path = folder / "made.xlsx"
        self.details = run_tool(tool, source, self.path, **options).details
        self.name = self.details["sheet"]
        self._read()

    def _read(self):
        self.book = Snapshot.open(self.path)
        self.page = self.book.rows(self.book.resolve("_xlnm.Print_Area", self.name))
        self.said = "\n".join(cell for row in self.page for cell in row if cell and isinstance(cell, str))
        others = self.book.sheet_names[self.book.sheet_names.index(self.name) + 1 :]
        rows = self.page + [row for name in others for row in self.book.rows(self.book.sheet(name).used)]
        assert not [cell for row in rows for cell in row if isinstance(cell, CellError)]
        assert "cannot be worked out" not in self.said

    @property
    def is_out_of_date(self):
        return bool(self.page[1][0])

    def _row(self, label):
        return max(at for at, row in enumerate(self.page) if row[0] == label)

    def setting(self, label):
        return self.page[self._row(label)][3]

    def table(self, heading):
        """The columns of one of the summary's tables, by their headers."""
        header, *rest = self.page[self._row(heading) + 1 :]
        body = list(takewhile(lambda row: row[0] is not None, rest))
        return {name: [row[at] for row in body] for at, name in enumerate(header) if name is not None}

    def column(self, header, ending="rows"):
        """The filled cells under the first such header on a further sheet."""
        sheet = self.book.sheet(f"{self.name} {ending}")
        rows = self.book.rows(Area(sheet.name, 1, 1, sheet.used.bottom, sheet.used.right))
        top = 1 if header in rows[1] else 0
        at = rows[top].index(header)
        return [row[at] for row in rows[top + 1 :] if row[at] not in (None, "")]

    def change(self, where, value):
        """Types into a setting, by its label, or into a cell, by its address."""
        area = Area.parse(where) if "!" in where else Area.at(self.name, self._row(where) + 1, 4)
        self.edit(SetValues(area, [[value]]))

    def edit(self, *edits):
        from datasmart_xl.hosts.file import apply_edits

        apply_edits(self.path, edits, self.path)
        self._read()

    def press(self, tool, **options):
        """Presses another button, such as Refresh, on the same workbook."""
        from datasmart_xl.hosts.file import run_tool

        self.details = run_tool(tool, self.path, self.path, **options).details
        self._read()
