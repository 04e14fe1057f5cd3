"""The Prepare button: its options, and which action suits a table."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.preparing import pages
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption, OrderLines
from datasmart_xl.tools.core.columns import ColumnOffer, Roles, chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import selected_table, table_in

Action = Literal["standardise", "dummy-code", "fill blanks", "pivot", "rfm"]


def _likely_action(lines: OrderLines) -> Action:
    table, found = lines.table, lines.found
    if found.is_likely:
        return "rfm" if found.date and lines.money else "pivot" if found.item else "dummy-code"
    if not table.blanks_are_zero and any(len(column.gaps()) for column in _suited(table, "fill blanks")):
        return "fill blanks"
    return "dummy-code" if _suited(table, "dummy-code") else "standardise"


def _suited(table: Table, action: Action) -> list[Column]:
    """The columns that an action takes unless the user chooses."""
    if action == "standardise":
        return table.measurements
    labelled = [
        column
        for column in table.having(Role.CATEGORY, Role.SCALE)
        if column in table.features and 2 * len(column.gaps()) <= len(table)
    ]
    if action == "dummy-code":
        return [column for column in labelled if column.kind == "text" or column.index in table.chosen_roles]
    # To copy someone else's note, address or ID into a blank would be to invent it.
    measured = [
        column for column in table.features if column.kind != "text" and table.role(column) != Role.ID
    ]
    return [column for column in table.features if column in labelled or column in measured]


def _suggest(context: Context) -> dict[str, Any]:
    lines = OrderLines.of(*selected_table(context))
    found, action = lines.found, _likely_action(lines)
    roles = {"ids": found.customer or found.order, "items": found.item, "dates": found.date, "amounts": None}
    offers: dict[str, Any] = {option: lines.offer(column) for option, column in roles.items()}
    if action not in ("pivot", "rfm"):
        offers["columns"] = ColumnOffer(lines.table, _suited(lines.table, action))
    return {"data": lines.area, "action": action, **offers}


@tool("Prepare", group="Explore", icon="TableInsertExcel", order=10, suggest=_suggest)
def prepare(
    context: Context,
    data: Annotated[Area, Arg("The table to prepare, with its header.", label="Table")],
    action: Annotated[Action, Arg("What to do with it.", label="Do what")] = "standardise",
    columns: Annotated[
        str | None,
        Arg("The headers to standardise, dummy-code or fill, with commas between.", default="all that suit"),
    ] = None,
    ids: IdsOption = None,
    items: ItemsOption = None,
    dates: Annotated[str | None, Arg("For rfm: the column that says when.", label="Date column")] = None,
    amounts: Annotated[
        str | None,
        Arg("The column to add up. Without one, pivot marks each purchase with 1.", label="Amount column"),
    ] = None,
    roles: Roles = None,
) -> Outcome:
    """Standardise a table, dummy-code its text, fill its blanks, or make one row a customer from sales.

    `pivot` gives a column an item, and `rfm` gives each customer's recency, frequency and money. The result
    is a plain, live table on a sheet of its own, after a summary. Another button takes that table when it is
    pressed on either sheet. Your own table is not changed.

    Blanks take their column's median, or are interpolated where each row is the next period.
    """
    area, table = table_in(context.book, data)
    table = with_chosen_roles(table, roles)
    if action in ("pivot", "rfm"):
        lines = OrderLines.of(area, table, customer=ids, item=items, date=dates, amount=amounts)
        return (
            pages.pivoted(context, lines, bool(amounts)) if action == "pivot" else pages.rfm(context, lines)
        )
    chosen = chosen_columns(table, columns) or _suited(table, action)
    if action == "fill blanks":
        return pages.filled(context, area, table, chosen or table.features)
    if not chosen:
        raise InputError(
            f"{area} has no column of numbers to standardise."
            if action == "standardise"
            else f"{area} has no column of repeating text. To code numbers, choose them under Columns."
        )
    return (pages.standardised if action == "standardise" else pages.dummy_coded)(
        context, area, table, chosen
    )
