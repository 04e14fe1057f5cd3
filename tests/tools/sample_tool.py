"""A small button that uses every part of a result, so that those parts are tested apart from any real one."""

from typing import Annotated, Literal

import xlsxwriter

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.core.columns import ColumnOffer, Columns, Roles, chosen_columns, with_chosen_roles
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.core.questions import Asked, Question
from datasmart_xl.tools.core.selection import find_column, selected_table, table_in
from datasmart_xl.tools.sheets.blocks import Computed
from datasmart_xl.tools.sheets.formulas import Call, number
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series


def suggest(context):
    area, table = selected_table(context)
    return {"data": area, "columns": ColumnOffer(table, table.columns[:1])}


def largest(
    context: Context,
    data: Annotated[Area, "The table."],
    amount: Annotated[str, "The column to rank by."] = "Amount",
    name: Annotated[str, "The column of names."] = "Shop",
    listed: Annotated[int, "How many to list."] = 5,
    columns: Columns = None,
    roles: Roles = None,
    refunds: Annotated[Literal["keep", "drop"] | None, Asked("What to do with amounts below 0.")] = None,
) -> Outcome:
    """Lists the largest amounts."""
    area, table = table_in(context.book, data)
    table = with_chosen_roles(table, roles)
    money, who = (find_column(table.columns, wanted, "Column") for wanted in (amount, name))
    if refunds is None and (money.readable_numbers < 0).any():
        raise Question("Some amounts are below 0. Do they count?", "refunds")
    beside = [column for column in chosen_columns(table, columns) if column not in (who, money)]
    result = ResultSheets(context, "Largest", f"The largest amounts in {area.sheet}")
    result.read(table, [who, money, *beside])
    limit = result.setting("Large above", 100.0, "Amounts above this are counted.", result.format_of(money))
    listed = int(result.setting("Rows listed", listed, option="listed").value)
    every = result.details.rows_of("Every row", table, [who, money, *beside])
    names, amounts = every.column(1), every.column(2)
    flags = result.details.per_row(table, Call("TUKEY_FLAG", area, amount), ["Flag"]).column(0)
    ranks = result.working.values("", [["Rank"], *([at + 1] for at in range(listed))]).column(0)
    columns = [
        Computed(amount, f"LARGE({amounts},{ranks.first})", amounts.shows),
        Computed(name, lambda top: f"INDEX({names},MATCH({top.column(0).first},{amounts},0))"),
    ]
    top = result.working.formulas("", listed, columns)
    notes = result.typed([f"Note {at}" for at in range(listed)], ["To check"] * listed)
    result.headline("The largest is ", top.column(0).cell(), ", at ", top.column(1).cell(), ".")
    result.say(number(f'COUNTIF({amounts},">"&{limit})', 0), " amounts are above ", limit, ".")
    result.say("The first is noted as ", notes.cell(), ".")
    result.tile("Largest amount", top.column(0).cell())
    result.tile("Far out", result.working.cell("Far out", number(f"COUNTIF({flags},2)", 0)))
    bars = [Series(amount, top.column(0).area, top.column(1).area)]
    result.chart("bar", "The largest", bars, Axis(), Axis())
    result.chart("column", "By rank", [Series(amount, top.column(0).area, ranks.area)], Axis("Rank"), Axis())
    result.chart("line", "Nothing", [Series("Names", top.column(1).area)], Axis(), Axis())
    result.details.chart("column", "The largest", bars, Axis(), Axis())
    shown = {"Rank": ranks, name: top.column(1), amount: top.column(0), "Your note": notes}
    result.table("Open these first", shown, shaded=[amount])
    return result.finish(top=top.column(1).values)


def sales_workbook(folder, rows=None):
    """Shops and their amounts in pounds, on the sheet Data."""
    rows = rows or [[f"Shop {at}", 10.5 * at, ["North", "South"][at % 2]] for at in range(1, 21)]
    path = folder / "sales.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet, pounds = book.add_worksheet("Data"), book.add_format({"num_format": '"£"#,##0.00'})
        sheet.write_row(0, 0, ["Shop", "Amount", "Region"])
        for at, row in enumerate(rows, 1):
            for column, cell in enumerate(row):
                sheet.write(at, column, cell, pounds if column == 1 else None)
    return path
