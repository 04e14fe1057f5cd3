"""How the Explore buttons count, name and rank the rows of a table."""

from dataclasses import replace

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.clustering.answers import with_something
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.selection import column_area
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Cells, Expression, choose, joined, number, spell
from datasmart_xl.tools.sheets.number_formats import in_format
from datasmart_xl.tools.sheets.result import ResultSheets

LISTED = 20


def first_row(result: ResultSheets, area: Area) -> Cells:
    """For a function's argument of that name. It follows the table when that is moved."""
    # INDEX outlasts the deletion of the first row, and MIN unpacks the array that Excel's ROW returns.
    return result.working.cell("First row", Expression(f"MIN(ROW(INDEX({spell(area)},1,1)))", area.top))


def report_filled_rows(result: ResultSheets, table: Table, chosen: list[Column]) -> int:
    """Says how the table was read, and returns how many rows are not blank in all the chosen columns."""
    count = len(with_something(replace(table, matched=chosen)))
    if empty := len(table) - count:
        result.left_out(f"{empty:,} row{'s' * (empty > 1)}", "blank in every column that is used")
    result.read(table, chosen, count)
    return count


def counted(formula: object, one: str, several: str) -> Expression:
    """Such as "1 row is" or "12 rows are"."""
    return choose(f"{formula}=1", f"1 {one}", joined(number(formula, 0), f" {several}"))


def who_is_listed(
    result: ResultSheets, ranked: Block, table: Table, top_row: Cells
) -> tuple[Expression, dict[str, Cells]]:
    """A list's first row as a sentence calls it, and the columns that say who each of its rows is.

    A list goes by the table's names, or else by row number, with any name, date or period beside it.
    """
    keys = ranked.column(0)
    first, columns = keys.cell(), {str(ranked.header[0]): keys}
    if table.names:
        return choose(f"ISNUMBER({first})", joined(ranked.whole.cell(), " ", first), first), columns
    hint = next(iter(table.having(Role.NAME) or table.having(Role.DATE, Role.PERIOD)), None)
    if hint is None or table.grid.area is None:
        return joined("row ", first), columns
    cell = f"INDEX({spell(column_area(table.grid.area, hint))},{keys.first}-{top_row}+1)"
    copy = Computed(hint.name, f'IF(LEN({cell})=0,"",{cell})', result.format_of(hint))
    hints = result.working.formulas("", min(LISTED, keys.area.height), [copy]).column(0)
    shown = hints.cell() if hint.kind == "text" else in_format(hints.cell(), hints.shows or "General")
    header = f"{hint.header} " * (hint.kind == "number")
    return joined("row ", first, f" ({header}", shown, ")"), columns | {hint.name: hints}


def oddest_rows(area: Area, table: Table, scores: np.ndarray) -> list[int]:
    """The sheet's numbers of the rows with the highest scores. A score of NaN is not ranked."""
    order = np.argsort(-scores.round(12), kind="stable")[: min(LISTED, np.count_nonzero(~np.isnan(scores)))]
    return (area.top + table.rows[order]).tolist()
