"""What the three pages of Find outliers have in common."""

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Cells, Expression, choose, joined, number, spell
from datasmart_xl.tools.sheets.result import ResultSheets

LISTED = 20


def first_row(result: ResultSheets, area: Area) -> Cells:
    """For a function's argument of that name. It follows the table when that is moved."""
    # INDEX outlasts the deletion of the first row, and MIN unpacks the array that Excel's ROW returns.
    return result.working.cell("First row", Expression(f"MIN(ROW(INDEX({spell(area)},1,1)))"))


def counted(formula: object, one: str, several: str) -> Expression:
    """Such as "1 row is" or "12 rows are"."""
    return choose(f"{formula}=1", f"1 {one}", joined(number(formula, 0), f" {several}"))


def first_listed(ranked: Block, table: Table) -> Expression:
    """The first row of a list that goes by the table's names, or else by row number."""
    name = ranked.column(0).cell()
    if table.names is None:
        return joined("row ", name)
    return choose(f"ISNUMBER({name})", joined(ranked.whole.cell(), " ", name), name)


def oddest_rows(area: Area, table: Table, scores: np.ndarray) -> list[int]:
    """The sheet's numbers of the rows with the highest scores. A score of NaN is not ranked."""
    order = np.argsort(-scores.round(12), kind="stable")[: min(LISTED, np.count_nonzero(~np.isnan(scores)))]
    return (area.top + table.rows[order]).tolist()
