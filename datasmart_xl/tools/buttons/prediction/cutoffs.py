"""The tables and charts that show what each cutoff of a score would flag."""

from collections.abc import Sequence

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.tools.sheets.table_row import TableRow
from datasmart_xl.workbook.edits import Axis, Series

GUESSING_COLOUR = "9CA3AF"
CHART_ROWS = 14


def with_header(block: Block, has_header: bool, column: str | int | None = None) -> Cells:
    """A per-row result, or one column of it, lined up with the table that it is about."""
    cells = block.whole if has_header else block.body
    if column is None:
        return cells
    return cells.part(0, block.column(column).area.left - block.whole.area.left, None, 1)


def cutoff_table(
    sheet: TableRow, heading: str, actual: Area, scores: Cells, cutoffs: Sequence[float], positive: Cells
) -> None:
    """The cutoffs are spelled out, so that the table keeps its size whatever the scores become."""
    listed = Expression("{" + ";".join(map(cell_text, cutoffs)) + "}", [[cutoff] for cutoff in cutoffs])
    shows: Formats = {"Cutoff": "0.00", "Lift": "0.00", **dict.fromkeys(range(1, 5), "0.0%")}
    sheet.live(heading, Call("CUTOFF_TABLE", actual, scores, listed, positive), shows=shows)


def gains_chart(result: ResultSheets, actual: Area, scores: Cells, positive: Cells) -> None:
    gains = result.working.live("Gains", Call("GAINS_TABLE", actual, scores, 20, positive))
    taken = gains.column("Share of rows").area
    series = [
        Series("The model", gains.column("Share caught").area, taken),
        Series("Guessing", taken, taken, GUESSING_COLOUR, "dashed"),
    ]
    x, y = Axis("Rows taken, likeliest first", "0%", 0, 1), Axis("Cases caught", "0%", 0, 1)
    result.chart("scatter", "Gains from following the model", series, x, y, rows=CHART_ROWS, legend=True)


def roc_chart(sheet: TableRow, actual: Area, scores: Cells, models: Sequence[str], positive: Cells) -> None:
    shows: Formats = dict.fromkeys(range(len(models) + 1), "0.0%")
    points = sheet.live(
        "Points of the ROC chart", Call("ROC_CURVE", actual, scores, None, positive), shows=shows
    )
    rates = points.column(0).area
    curves = [
        Series(name, points.column(at + 1).area, rates, styles.palette(at)) for at, name in enumerate(models)
    ]
    sheet.chart(
        "scatter",
        "ROC: the nearer the top left, the better",
        [*curves, Series("Guessing", rates, rates, GUESSING_COLOUR, "dashed")],
        Axis("False positive rate", "0%", 0, 1),
        Axis("True positive rate", "0%", 0, 1),
        legend=True,
    )
