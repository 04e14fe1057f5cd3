"""The Segment button."""

from typing import Annotated

from datasmart_xl.analytics.clusters import METRIC_OF, Method
from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.clustering.segments import MOST_SEGMENTS, unplaced_traits
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.answers import likely_value
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.segmenting import customers as sources
from datasmart_xl.tools.buttons.segmenting.customers import Customers, Layout
from datasmart_xl.tools.buttons.segmenting.order_lines import Basis, grouping_of
from datasmart_xl.tools.buttons.segmenting.page import SegmentPage, Worth
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption, OrderLines
from datasmart_xl.tools.core.columns import Columns, Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import column_area, find_column, table_in
from datasmart_xl.tools.sheets.result import ResultSheets

_TELLING_ROWS = 20


@tool(
    "Segment",
    group="Explore",
    icon="ChartTypeXYScatterInsertGallery",
    order=20,
    suggest=sources.suggest_source,
)
def segment(
    context: Context,
    data: Annotated[Area, Arg("The customers or transactions, with their header.", label="Table")],
    layout: Annotated[
        Layout, "One row a customer, a purchase or a basket, or one column a customer."
    ] = "table",
    columns: Columns = None,
    ids: IdsOption = None,
    items: ItemsOption = None,
    k: Annotated[
        int | None, Arg("How many segments to make.", 2, MOST_SEGMENTS, default="suggested", label="Segments")
    ] = None,
    method: Annotated[
        Method | None,
        Arg("kmeans suits measurements, and spherical or cosine suit purchases.", default="suggested"),
    ] = None,
    standardize: Annotated[
        bool, Arg("Put measurements on one scale, so that each counts equally.", label="Standardise")
    ] = True,
    by: Annotated[
        Basis, Arg("For transactions: value is recency, orders and spend.", label="Group by")
    ] = "suggested",
    value: Annotated[
        str | None,
        Arg("For a table: the column to add up by segment.", default="suggested", label="Value column"),
    ] = None,
    roles: Roles = None,
) -> Outcome:
    """Group similar customers or rows, name each group, and say whether the groups are real.

    It takes a table with one row a customer, whose columns may be numbers, scales and categories with blanks
    among them. It also takes order lines, one basket a row, or a matrix with one column a customer.

    Customers in order lines are grouped by what they buy where that shows clear groups, and otherwise by
    recency, orders and spend. Type over a segment's name to change it everywhere.
    """
    result = ResultSheets(context, "Segments", f"Segments in {data.sheet}")
    worth: Worth | None = None
    chosen: list[Column] = []
    choice = ""
    if layout == "transactions":
        lines = OrderLines.of(*table_in(context.book, data), customer=ids, item=items)
        grouping = grouping_of(result, lines, "purchases" if items and by == "suggested" else by)
        customers, choice = grouping.customers, grouping.choice
        if grouping.spend:
            worth = Worth(lines.money_name, grouping.spend, grouping.spend.shows or "General")
    elif layout == "table":
        customers, chosen = sources.from_table(result, data, columns, roles)
        worth = _worth_in_table(result, customers.table, value)
    else:
        customers = (sources.from_baskets if layout == "baskets" else sources.from_customer_columns)(
            result, data
        )

    method = method or ("spherical" if customers.are_purchases else "kmeans")
    scaled = standardize and not customers.are_purchases and METRIC_OF[method] != "cosine"
    page = SegmentPage(result, customers, k, method, scaled, worth)
    if customers.table:
        _report_table(result, customers, chosen, page.placed)
    if choice:
        result.say(choice)
    page.write()
    return result.finish(sizes=page.sizes)


def _worth_in_table(result: ResultSheets, table: Table | None, header: str | None) -> Worth | None:
    assert table is not None and table.grid.area is not None
    column = find_column(table.columns, header, "Value column") if header else likely_value(table)
    return (
        Worth(column.name, column_area(table.grid.area, column), result.format_of(column)) if column else None
    )


def _report_table(result: ResultSheets, customers: Customers, chosen: list[Column], placed: int) -> None:
    table = customers.table
    assert table is not None
    if unplaced := len(table) - placed:
        result.left_out(f"{unplaced:,} row{'s' * (unplaced > 1)}", "over half of the usual answers are blank")
        traits = unplaced_traits(table, customers.columns)
        result.say(
            f"{unplaced:,} of the {len(table):,} rows {'have' if unplaced > 1 else 'has'} too many "
            "blanks to be given a segment."
            + f" What sets them apart: {traits}."
            * bool(traits and unplaced >= _TELLING_ROWS)
        )
    result.read(table, chosen, placed)
    if not table.blanks_are_zero and any(len(column.gaps()) for column in chosen):
        result.note("No blank was filled in: each row was compared on the columns that it has.")
