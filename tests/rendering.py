"""Pictures of a workbook as LibreOffice draws it: `python -m tests.rendering book.xlsx outdir [sheet]`."""

# ruff: noqa: F821

import re
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.office import Office

ROWS, COLUMNS, DOTS_PER_INCH = 60, 24, 90
FORMULA = re.compile(rb"<f(?: [^>]*)?/>|<f(?: [^>]*)?>.*?</f>", re.DOTALL)


def render(path, folder, sheet=None, rows=None):
    """Writes a PNG of the top of each visible sheet, showing saved values, and returns the paths.

    Given `rows`, it draws only that many, with no row numbers or column letters.
    """
    with Office() as office:
        return pictures(office.open(_without_formulas(Path(path), office.folder)), folder, sheet, rows)


def pictures(book, folder, sheet=None, rows=None):
    """The same for a document that is open. It changes the document's page layout."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    printed = book.office.folder / "sheet.pdf"
    written = []
    for name in [sheet] if sheet else book.sheet_names:
        if book.run(_print_top, name, printed.as_uri(), ROWS, COLUMNS, rows):
            stem = Path(folder) / re.sub(r"\W+", "_", name)
            command = ["pdftoppm", "-png", "-singlefile", "-r", str(DOTS_PER_INCH), printed, stem]
            subprocess.run(command, check=True)
            written.append(stem.with_suffix(".png"))
    return written


def _without_formulas(path, folder):
    """Calc would otherwise recalculate array formulas, and hide what the file holds."""
    copy = folder / f"values{path.suffix}"
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, FORMULA.sub(b"", part) if name.startswith("xl/worksheets/") else part)
    return copy


def _print_top(document, name, url, most_rows, most_columns, only_rows):
    sheet = document.Sheets[name]
    if not sheet.IsVisible:
        return False
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(False)
    bottom = min(cursor.RangeAddress.EndRow + 1, most_rows)
    right = min(max(cursor.RangeAddress.EndColumn + 1, 8), most_columns)
    for printed in sheet.PrintAreas:
        bottom, right = printed.EndRow + 1, printed.EndColumn + 1
    for shape in sheet.DrawPage:
        while shape.Position.Y + shape.Size.Height > sheet.getCellByPosition(0, bottom).Position.Y:
            bottom += 1
        while shape.Position.X + shape.Size.Width > sheet.getCellByPosition(right, 0).Position.X:
            right += 1
    cells = sheet.getCellRangeByPosition(0, 0, right, only_rows - 1 if only_rows else bottom)
    sheet.setPrintAreas((cells.RangeAddress,))
    page = document.StyleFamilies["PageStyles"][sheet.PageStyle]
    page.HeaderIsOn = page.FooterIsOn = False
    page.LeftMargin = page.RightMargin = page.TopMargin = page.BottomMargin = 100
    page.Width, page.Height = cells.Size.Width + 1400, cells.Size.Height + 900
    page.IsLandscape = page.Width > page.Height
    page.PrintHeaders = not only_rows
    page.ScaleToPages = 1
    selection = uno.Any("[]com.sun.star.beans.PropertyValue", properties(Selection=cells))
    document.storeToURL(url, properties(FilterName="calc_pdf_Export", FilterData=selection))
    return True


if __name__ == "__main__":
    print(*render(*sys.argv[1:]), sep="\n")
