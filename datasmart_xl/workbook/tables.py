"""Excel tables, and references such as `Sales[[#All],[Price]]`."""

import re
from dataclasses import dataclass, replace

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.package import required, saved_area, unescape, whole_number

_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*)\]", re.DOTALL)
_ESCAPED = re.compile(r"'(.)", re.DOTALL)


@dataclass(frozen=True)
class Table:
    """An Excel table, whose `area` includes its header and totals rows."""

    name: str
    area: Area
    columns: tuple[str, ...]
    header_rows: int = 1
    totals_rows: int = 0

    def select(self, brackets: str = "[]", row: int = 0) -> Area:
        """The cells that the part in brackets stands for, in a formula on `row`."""
        inner = brackets[1:-1].strip()
        items = ["#This Row"] if inner.startswith("@") else []
        inner = inner.removeprefix("@")
        items += _ITEM.findall(inner) if inner.startswith("[") else [inner]
        spans = [self._rows(item, row) for item in items if item.startswith("#")] or [
            self._rows("#Data", row)
        ]
        columns = [self._column(item) for item in items if item and not item.startswith("#")]
        spans = [span for span in spans if span]
        if not spans:
            raise InputError(f"Table {self.name} has no such rows as {brackets}.")
        return replace(
            self.area,
            top=min(span[0] for span in spans),
            bottom=max(span[-1] for span in spans),
            left=min(columns, default=self.area.left),
            right=max(columns, default=self.area.right),
        )

    def _rows(self, item: str, row: int) -> range:
        everything = range(self.area.top, self.area.bottom + 1)
        data = range(everything.start + self.header_rows, everything.stop - self.totals_rows)
        return {
            "#all": everything,
            "#data": data,
            "#headers": range(everything.start, data.start),
            "#totals": range(data.stop, everything.stop),
            "#this row": range(row, row + (row in data)),
        }.get(item.casefold(), range(0))

    def _column(self, item: str) -> int:
        wanted = _ESCAPED.sub(r"\1", item)
        for offset, name in enumerate(self.columns):
            if name.strip().casefold() == wanted.strip().casefold():
                return self.area.left + offset
        raise InputError(f'Table {self.name} has no column "{wanted}".')


def read_table_part(root: etree._Element, sheet: str) -> Table:
    return Table(
        root.get("displayName") or required(root.get("name")),
        saved_area(root.get("ref"), sheet),
        tuple(unescape(column.get("name", "")) for column in root.iterfind("{*}tableColumns/{*}tableColumn")),
        whole_number(root.get("headerRowCount", 1)),
        whole_number(root.get("totalsRowCount", 0)),
    )
