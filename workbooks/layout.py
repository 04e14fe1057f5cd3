"""Writing a sheet of a companion workbook by hand, for models that no tool makes."""

from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Rows
from datasmart_xl.tools.sheets import styles
from datasmart_xl.workbook.edits import (
    AddChart,
    AddSheet,
    Axis,
    ChartKind,
    Edit,
    Format,
    Series,
    SetFormula,
    SetValues,
)

DECISION_FILL = "DDEBF7"


class Page:
    """A new sheet with a title and a note across its first two rows. `widths` start at column A."""

    def __init__(self, name: str, title: str, note: str, widths: Sequence[int]) -> None:
        self.name = name
        self.edits: list[Edit] = [AddSheet(name)]
        self.edits += [
            Format(Area.at(name, 1, column), width=width) for column, width in enumerate(widths, 1)
        ]
        self.put("A1", title, bold=True, font_size=16, color=styles.INK, height=26)
        self.put("A2", note)
        lines = len(note) // sum(widths) + 1
        across = Area.at(name, 2, 1, 1, len(widths))
        self.edits.append(Format(across, merge=True, wrap=True, vertical="top", height=15 * lines + 6))

    def at(self, address: str) -> Area:
        return Area.parse(address, self.name)

    def put(self, address: str, content: Any, shows: str | None = None, **look: Any) -> None:
        """A formula to fill the range with, one value for all of it, or a list of its values."""
        area = self.at(address)
        if isinstance(content, str) and content.startswith("="):
            self.edits.append(SetFormula(area, content))
        else:
            cells = content if isinstance(content, list) else [content] * area.size
            rows = [cells[start : start + area.width] for start in range(0, area.size, area.width)]
            self.edits.append(SetValues(area, rows))
        if shows or look:
            self.edits.append(Format(area, shows, **look))

    def table(self, address: str, rows: Rows) -> None:
        """Constants, header row first."""
        self.edits.append(SetValues(self.at(address), rows))
        self.header(self.at(address).part(height=1).local(), rows[0])

    def spill(self, address: str, formula: str) -> None:
        """One of our functions, whose result has a header and fills the range."""
        self.edits.append(SetFormula(self.at(address), formula, "spill"))
        self.look(self.at(address).part(height=1).local(), bold=True, color=styles.INK, fill=styles.TINT)
        self.look(address, align="right")

    def look(self, address: str, **look: Any) -> None:
        self.edits.append(Format(self.at(address), **look))

    def header(self, address: str, names: Sequence[Any]) -> None:
        self.put(address, list(names), bold=True, color="FFFFFF", fill=styles.INK, align="right")
        self.look(self.at(address).cell().local(), align="left")

    def given(self, address: str, content: Any, shows: str | None = None) -> None:
        self.put(address, content, shows, fill=styles.INPUT_FILL)

    def decisions(self, address: str, shows: str) -> None:
        self.put(address, 0, shows, fill=DECISION_FILL)

    def chart(
        self,
        address: str,
        kind: ChartKind,
        title: str,
        series: Sequence[Series],
        x: Axis,
        y: Axis,
    ) -> None:
        self.edits.append(AddChart(self.at(address), kind, title, series, x, y, len(series) > 1))
