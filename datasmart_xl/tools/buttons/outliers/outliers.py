"""The Find outliers button, which chooses the method that suits a table."""

from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.analytics.distances import first_copies
from datasmart_xl.analytics.outliers.local_factor import DEFAULT_NEIGHBOURS
from datasmart_xl.analytics.skew import is_long_tailed
from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import name_of
from datasmart_xl.tables.layouts.records import likely_record_columns, near_copies, number_codes
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.outliers.fences import write_fences
from datasmart_xl.tools.buttons.outliers.in_context import write_odd_rows
from datasmart_xl.tools.buttons.outliers.neighbours import write_neighbours
from datasmart_xl.tools.core.columns import ColumnOffer, Columns, Roles, chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import selected_table, table_in
from datasmart_xl.tools.sheets.result import ResultSheets

Method = Literal["suggested", "in context", "neighbours", "fences"]

_MOST_NEIGHBOURED_ROWS = 20_000


def _suggest(context: Context) -> dict[str, Any]:
    area, table = selected_table(context)
    return {"data": area, "columns": ColumnOffer(table, likely_record_columns(table))}


@tool("Find outliers", group="Explore", icon="Filter", order=40, suggest=_suggest)
def outliers(
    context: Context,
    data: Annotated[Area, Arg("The rows to compare, with their header.", label="Table")],
    columns: Columns = None,
    k: Annotated[
        int | None,
        Arg(
            "For neighbours: how many nearby rows each is compared with.", 1, default="20", label="Neighbours"
        ),
    ] = None,
    standardize: Annotated[
        bool, Arg("For neighbours: put the columns on one scale.", label="Standardise")
    ] = True,
    method: Annotated[
        Method, "In context suits a ledger; neighbours and fences suit plain measurements."
    ] = "suggested",
    roles: Roles = None,
) -> Outcome:
    """List the rows to open first, and say in words what is odd about each.

    `in context` judges each number within its row's categories, against the row's other numbers and, in a
    series, for its season. It also finds likely duplicates and rare combinations of labels, and ranks the
    rows by how odd and how large they are.

    A table of plain measurements gets the local outlier factor (`neighbours`), and one column of them gets
    Tukey's `fences`. Plain means no categories, dates, blanks, long tails or piles of equal rows, and for
    neighbours at most 20,000 rows.
    """
    area, table = table_in(context.book, data)
    table = with_chosen_roles(table, roles)
    named = chosen_columns(table, columns)
    chosen = named or likely_record_columns(table)
    if method == "suggested":
        method = _likely_method(table, chosen) if k is None and standardize else "neighbours"
    result = ResultSheets(context, "Outliers", f"Odd rows in {area.sheet}")
    if method == "in context":
        for copy, kept in near_copies(table).items() if not named else ():
            result.left_out(copy.name, f"it nearly always equals {kept.name}")
        for code in table.having(Role.ID):
            if code not in chosen and (name := name_of(table, code)) and name in chosen:
                result.left_out(code.name, f"{name.name} says the same")
        return result.finish(top=write_odd_rows(result, area, table, chosen))
    measures = [column for column in named or table.measurements if column.kind in ("number", "empty")]
    if not measures:
        raise InputError(f"{area} has no column of numbers.")
    if len(measures) == 1:
        return result.finish(top=write_fences(result, area, table, measures[0]))
    if method == "fences":
        raise InputError(
            f"Fences judge one column, but {len(measures)} are chosen. Tick one, or use another method."
        )
    return result.finish(top=write_neighbours(result, area, table, measures, k, standardize))


def _likely_method(table: Table, chosen: list[Column]) -> Method:
    codes = number_codes(table)
    if not chosen or any(column.kind in ("text", "date") or column in codes for column in chosen):
        return "in context"
    numbers = np.column_stack([table.numbers(column, blanks=True) for column in chosen])
    tails = sum(map(is_long_tailed, numbers.T)) if len(table) >= 50 else 0
    if len(chosen) == 1:
        return "in context" if tails else "fences"
    if len(table) > _MOST_NEIGHBOURED_ROWS or np.isnan(numbers).any() or 2 * tails >= len(chosen):
        return "in context"
    return "neighbours" if np.bincount(first_copies(numbers)).max() <= DEFAULT_NEIGHBOURS else "in context"
