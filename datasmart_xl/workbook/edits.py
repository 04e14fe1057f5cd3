"""The changes that a tool can ask for. Every host applies the same few, in order, all or none.

Formulas are spelled as an .xlsx file stores them: English names, commas, a leading `=`, and our own
functions by their bare names. Colours are `RRGGBB`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell

ChartKind: TypeAlias = Literal["column", "bar", "line", "scatter"]
PRINT_AREA = "_xlnm.Print_Area"
DAYS_IN_A_UNIT = (1, 30.4, 365.25)


@dataclass(frozen=True)
class AddSheet:
    """A new last sheet, whose name is valid and not yet taken. The user sees the first that a tool adds."""

    name: str
    gridlines: bool = False


@dataclass(frozen=True)
class DeleteSheet:
    """Only ever takes back an `AddSheet`."""

    name: str


@dataclass(frozen=True)
class SetValues:
    """Constants, in the shape of `area`. Text stays text whatever it looks like; `None` empties a cell."""

    area: Area
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class SetFormula:
    """`fill` copies the top left cell's formula over the area, moving its relative references.

    `spill` is one formula whose result is now the size of `area`: it spills where the host can, and is
    an array formula of that size elsewhere. `array` is an array formula of that size everywhere.

    `values` is the result, in the shape of `area`, if the tool has worked it out. A file then saves it as
    it is, and does not calculate the formula again.
    """

    area: Area
    formula: str
    kind: Literal["fill", "spill", "array"] = "fill"
    values: Sequence[Sequence[Cell]] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Clear:
    """Empties the cells and keeps their formats."""

    area: Area


@dataclass(frozen=True)
class Wipe:
    """Empties a part of a result, and removes its formats, merges, colour scales and our charts."""

    area: Area


@dataclass(frozen=True)
class Format:
    """Whatever is `None` stays as it was. `width` is in characters, `height` in points, `indent` in steps.

    `rule` is the colour of a thin line under each cell. `hidden` hides the area's columns.
    """

    area: Area
    number_format: str | None = None
    bold: bool | None = None
    italic: bool | None = None
    font_size: float | None = None
    color: str | None = None
    fill: str | None = None
    align: Literal["left", "center", "right"] | None = None
    indent: int | None = None
    vertical: Literal["top", "center", "bottom"] | None = None
    wrap: bool | None = None
    merge: bool = False
    width: float | None = None
    height: float | None = None
    rule: str | None = None
    hidden: bool = False


@dataclass(frozen=True)
class SetPage:
    """Makes `area` all that its sheet prints, upright and on one page."""

    area: Area


@dataclass(frozen=True)
class FreezeRows:
    """Keeps the rows down to the bottom of `area` in view as its sheet scrolls."""

    area: Area


@dataclass(frozen=True)
class ColorScale:
    """Shades each number between the area's least and greatest."""

    area: Area
    low: str = "FFFFFF"
    high: str = "F4A582"


@dataclass(frozen=True)
class Series:
    """`x` holds the categories, or the x values of a scatter chart. `draw` is for line and scatter charts.

    A line chart shades a range with an unseen `base` series and then a `band`, which holds the range's width.
    They come before the lines. `label` writes each point's value, or the series' name, beside it.
    """

    name: str
    y: Area
    x: Area | None = None
    color: str = "2166AC"
    draw: Literal["line", "thin", "dashed", "markers", "both", "base", "band"] = "line"
    marker_size: int = 5
    label: Literal["value", "name"] | None = None
    in_legend: bool = True

    @property
    def is_area(self) -> bool:
        return self.draw in ("base", "band")

    @property
    def is_keyed(self) -> bool:
        """Whether a legend lists it."""
        return self.in_legend and self.draw != "base"


@dataclass(frozen=True)
class Axis:
    """`step` is the distance between labels. Among categories it counts them, and Calc chooses its own.

    With `dates`, the categories are whole days, which are spaced by the calendar, and `step` is in days.
    """

    title: str = ""
    number_format: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    visible: bool = True
    step: float | None = None
    dates: bool = False

    @property
    def calendar_step(self) -> tuple[int, int]:
        """`step` as a count and a unit, which is 0 for days, 1 for months and 2 for years."""
        days = self.step or 0
        unit = (days >= 28) + (days >= 360)
        return round(days / DAYS_IN_A_UNIT[unit]), unit


@dataclass(frozen=True)
class AddChart:
    """A native chart that covers `area`.

    `x` is the axis of the categories, also in a `bar` chart, which lists them from the top down. The
    legend is below the plot. An empty cell is a gap in a line. Bars may be `stacked`, and `gap` is the space
    between them as a percentage of their width.
    """

    area: Area
    kind: ChartKind
    title: str
    series: Sequence[Series]
    x: Axis
    y: Axis
    legend: bool = False
    stacked: bool = False
    gap: int = 40


@dataclass(frozen=True)
class SetName:
    """Defines or replaces a name. `sheet` is its scope, or `None` for the whole workbook."""

    name: str
    formula: str
    sheet: str | None = None
    hidden: bool = False


@dataclass(frozen=True)
class DeleteName:
    """Does nothing if there is no such name."""

    name: str
    sheet: str | None = None


Edit: TypeAlias = (
    AddSheet
    | DeleteSheet
    | SetValues
    | SetFormula
    | Clear
    | Wipe
    | Format
    | SetPage
    | FreezeRows
    | ColorScale
    | AddChart
    | SetName
    | DeleteName
)
