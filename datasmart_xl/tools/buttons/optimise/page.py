"""What the result sheets of Sweep and Reports have in common."""

from datasmart_xl.cells.addresses import Area
from datasmart_xl.solver.model import Model
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.snapshot import Snapshot


def format_of(book: Snapshot, *areas: Area) -> str | None:
    """The number format that the first cells of these areas share, if the user has given them one."""
    codes = {book.style(area.sheet, area.top, area.left).number_format for area in areas}
    if len(codes) != 1 or "General" in codes:
        return None
    # An accounting format would push its currency sign to the far side of a wide cell.
    return codes.pop().replace("* ", "")


def record_model(page: ResultSheets, model: Model) -> None:
    """Names the model, so that Refresh solves the same one."""
    page.setting("Model", model.sheet, "The sheet whose model was solved.", option="sheet")
    page.note("This page records one run. After a change to the model, press Refresh.")
