"""Finds the charts that our tools have put on a saved sheet."""

from collections.abc import Iterator

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.workbook.chart_style import CHART_NAME, UNITS_IN_A_POINT
from datasmart_xl.workbook.package import Package, relationship_id


def our_charts(
    package: Package, drawing: str, shapes: etree._Element, area: Area
) -> Iterator[tuple[etree._Element, Area, str]]:
    """Those that start within `area`, each as its element in `shapes`, the cells it covers and its part."""
    parts = {link.id: link.target for link in package.relationships(drawing)}
    for anchor in shapes.findall("{*}twoCellAnchor"):
        name, chart = anchor.find(".//{*}cNvPr"), anchor.find(".//{*}graphicData/{*}chart")
        if chart is None or name is None or not name.get("name", "").startswith(CHART_NAME):
            continue
        (top, left), (bottom, right) = (_nearest_corner(anchor.find(f"{{*}}{end}")) for end in ("from", "to"))
        if area.contains(top + 1, left + 1) and relationship_id(chart) in parts:
            place = Area(area.sheet, top + 1, left + 1, max(bottom, top + 1), max(right, left + 1))
            yield anchor, place, parts[relationship_id(chart)]


def _nearest_corner(marker: etree._Element) -> tuple[int, int]:
    """A spreadsheet may save a corner as just short of the end of the cell before."""
    row, down, column, across = (
        int(marker.findtext(f"{{*}}{tag}", "0")) for tag in ("row", "rowOff", "col", "colOff")
    )
    return row + (down > 4 * UNITS_IN_A_POINT), column + (across > 12 * UNITS_IN_A_POINT)
