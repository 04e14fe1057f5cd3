"""Writes the changes to one sheet: its cells, and what surrounds them in the part."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts.file.archive import RELATIONSHIPS, Archive
from datasmart_xl.hosts.file.cells_xml import CellWriter
from datasmart_xl.hosts.file.charts import add_charts, remove_charts
from datasmart_xl.hosts.file.markup import MAIN, add, child, insert, recount, serialized
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.edits import AddChart, ColorScale
from datasmart_xl.workbook.package import Damaged
from datasmart_xl.workbook.sheet import Sheet

ELEMENT_ORDER = [
    "sheetPr",
    "dimension",
    "sheetViews",
    "sheetFormatPr",
    "cols",
    "sheetData",
    "sheetCalcPr",
    "sheetProtection",
    "protectedRanges",
    "scenarios",
    "autoFilter",
    "sortState",
    "dataConsolidate",
    "customSheetViews",
    "mergeCells",
    "phoneticPr",
    "conditionalFormatting",
    "dataValidations",
    "hyperlinks",
    "printOptions",
    "pageMargins",
    "pageSetup",
    "headerFooter",
    "rowBreaks",
    "colBreaks",
    "customProperties",
    "cellWatches",
    "ignoredErrors",
    "smartTags",
    "drawing",
    "legacyDrawing",
    "legacyDrawingHF",
    "drawingHF",
    "picture",
    "oleObjects",
    "controls",
    "webPublishItems",
    "tableParts",
    "extLst",
]

_DATA_START = re.compile(r"<((?:[\w.-]+:)?)sheetData\s*(/?)>")
_DATA_MARK = "<!--cells-->"
_VIEW = re.compile(rb"<(?:[\w.-]+:)?sheetView(?=[\s/>])")
_SELECTED = re.compile(rb"""\stabSelected=["'](?:1|true)["']""")
# A width in a file includes the cell's padding, which one typed into Excel does not.
_PADDING = 0.7109375
_DEFAULT_WIDTH = 8.43 + _PADDING

Settings = defaultdict[int, dict[str, str]]


@dataclass
class Layout:
    """What edits change on a sheet besides its cells. `rows` and `columns` hold XML attributes."""

    rows: Settings = field(default_factory=lambda: defaultdict(dict))
    columns: Settings = field(default_factory=lambda: defaultdict(dict))
    wipes: list[Area] = field(default_factory=list)
    merges: list[Area] = field(default_factory=list)
    color_scales: list[ColorScale] = field(default_factory=list)
    charts: list[AddChart] = field(default_factory=list)
    is_one_page: bool = False
    frozen_rows: int = 0

    def set_width(self, column: int, characters: float) -> None:
        self.columns[column] |= {"width": str(min(characters + _PADDING, 255)), "customWidth": "1"}

    def set_height(self, row: int, points: float) -> None:
        self.rows[row] |= {"ht": str(min(points, 409)), "customHeight": "1"}


def empty_sheet(gridlines: bool) -> bytes:
    """It prints one page wide, so that no chart is cut in two."""
    view = "" if gridlines else ' showGridLines="0"'
    return (
        f'<worksheet xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>'
        f'<dimension ref="A1"/><sheetViews><sheetView{view} workbookViewId="0"/></sheetViews>'
        '<sheetFormatPr defaultRowHeight="15"/><sheetData/>'
        '<pageMargins left="0.7" right="0.7" top="0.75" bottom="0.75" header="0.3" footer="0.3"/>'
        '<pageSetup fitToHeight="0" orientation="landscape"/></worksheet>'
    ).encode()


def set_selected(archive: Archive, part: str, selected: bool) -> None:
    """Excel groups all selected sheets, and would then repeat whatever the user types on each."""
    head = archive.read_before(part, b"sheetData")
    length = len(head)
    if selected != bool(_SELECTED.search(head)):
        head = re.sub(rb"""\stabSelected=["']\w*["']""", b"", head)
        head = _VIEW.sub(rb'\g<0> tabSelected="1"', head, count=1) if selected else head
        archive.replace_start(part, length, head)


def write_sheet(
    archive: Archive, part: str, book: Draft, name: str, layout: Layout, spill_mark: Callable[[], int]
) -> None:
    sheet = book.sheet(name)
    saved = archive.read(part).decode()
    start = _DATA_START.search(saved)
    if not start:
        raise Damaged(f"the sheet {name} has no place for cells")
    prefix, head = start[1], saved[: start.start()]
    data, _, tail = (
        ("", "", saved[start.end() :])
        if start[2]
        else saved[start.end() :].rpartition(f"</{prefix}sheetData>")
    )
    if name in book.added:
        cells = CellWriter(Sheet(name), sheet, prefix, spill_mark).write(layout.rows)
    else:
        writer = CellWriter(book.base.sheet(name), sheet, prefix, spill_mark)
        cells = [writer.rewrite(data, book.touched[name], layout.rows).encode()]
    # The cells stay out of the tree, which for a large sheet would take gigabytes.
    root = etree.fromstring(f"{head}<{prefix}sheetData>{_DATA_MARK}</{prefix}sheetData>{tail}".encode())
    _set_dimension(root, sheet)
    _set_columns(root, layout.columns)
    for area in layout.wipes:
        _wipe(root, area)
        remove_charts(archive, part, area)
    _merge(root, layout.merges)
    if layout.is_one_page:
        _fit_one_page(root)
    if layout.frozen_rows:
        _freeze(root, layout.frozen_rows)
    for scale in layout.color_scales:
        _add_color_scale(root, scale)
    if layout.charts and (link_id := add_charts(archive, part, book, layout.charts)):
        insert(root, "drawing", ELEMENT_ORDER).set(f"{{{RELATIONSHIPS}}}id", link_id)
    before, _, after = serialized(root).partition(_DATA_MARK.encode())
    archive.write(part, before, *cells, after)


def _set_dimension(root: etree._Element, sheet: Sheet) -> None:
    if (dimension := root.find("{*}dimension")) is not None:
        old, used = Area.parse(dimension.get("ref", "A1")), sheet.used
        first = Area.at("", min(old.top, used.top), min(old.left, used.left))
        last = Area.at("", max(old.bottom, used.bottom), max(old.right, used.right))
        dimension.set("ref", f"{first}:{last}" if first != last else str(first))


def _set_columns(root: etree._Element, settings: Settings) -> None:
    if not settings:
        return
    holder = child(root, "cols", ELEMENT_ORDER)
    columns: dict[int, dict[str, str]] = {}
    for saved in holder.iterfind("{*}col"):
        attributes = dict(saved.attrib)
        columns |= dict.fromkeys(
            range(int(attributes.pop("min")), int(attributes.pop("max")) + 1), attributes
        )
    sizes = root.find("{*}sheetFormatPr")
    usual = {"width": str(_DEFAULT_WIDTH if sizes is None else sizes.get("defaultColWidth", _DEFAULT_WIDTH))}
    columns |= {column: columns.get(column, usual) | changes for column, changes in settings.items()}
    holder[:] = []
    for column in sorted(columns):
        if columns.get(column - 1) == columns[column]:
            holder[-1].set("max", str(column))
        else:
            add(holder, "col", min=column, max=column, **columns[column])


def _wipe(root: etree._Element, area: Area) -> None:
    def is_outside(addresses: str) -> bool:
        return not all(area.overlap(Area.parse(each, area.sheet)) for each in addresses.split())

    for formatting in root.findall("{*}conditionalFormatting"):
        if not is_outside(formatting.get("sqref", "")):
            root.remove(formatting)
    for merges in root.findall("{*}mergeCells"):
        merges[:] = [each for each in merges if is_outside(each.get("ref", ""))]
        if not recount(merges):
            root.remove(merges)


def _merge(root: etree._Element, areas: list[Area]) -> None:
    for area in areas:
        merges = child(root, "mergeCells", ELEMENT_ORDER)
        merges[:] = [each for each in merges if not area.overlap(Area.parse(each.get("ref"), area.sheet))]
        add(merges, "mergeCell", ref=area.local())
        recount(merges)


def _fit_one_page(root: etree._Element) -> None:
    properties = child(root, "sheetPr", ELEMENT_ORDER)
    child(properties, "pageSetUpPr", ["tabColor", "outlinePr", "pageSetUpPr"]).set("fitToPage", "1")
    child(root, "pageSetup", ELEMENT_ORDER).attrib.update({"fitToHeight": "1", "orientation": "portrait"})


def _freeze(root: etree._Element, rows: int) -> None:
    view = child(child(root, "sheetViews", ELEMENT_ORDER), "sheetView", ["sheetView"])
    view[:] = []
    add(view, "pane", ySplit=rows, topLeftCell=f"A{rows + 1}", activePane="bottomLeft", state="frozen")


def _add_color_scale(root: etree._Element, scale: ColorScale) -> None:
    priority = max((int(rule.get("priority", 0)) for rule in root.iterfind(".//{*}cfRule")), default=0) + 1
    formatting = insert(root, "conditionalFormatting", ELEMENT_ORDER, sqref=scale.area.local())
    colors = add(add(formatting, "cfRule", type="colorScale", priority=priority), "colorScale")
    for end in ("min", "max"):
        add(colors, "cfvo", type=end)
    for color in (scale.low, scale.high):
        add(colors, "color", rgb="FF" + color)
