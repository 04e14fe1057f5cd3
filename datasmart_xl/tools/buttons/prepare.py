"""The Prepare button."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_missing_mark
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.features import named_columns
from datasmart_xl.tables.codes import is_identifier
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption, OrderLines
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import selected_table, table_in
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import (
    Call,
    Cells,
    Expression,
    choose,
    day,
    joined,
    number,
    percent,
    spell,
)
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Series

Action = Literal["standardise", "dummy-code", "fill blanks", "pivot", "rfm"]

_RESULT = "Prepared"
_CHARTED = 15


def _likely_action(table: Table, listing: OrderLines) -> Action:
    if listing.found.is_likely:
        return (
            "rfm" if listing.found.date and listing.money else "pivot" if listing.found.item else "dummy-code"
        )
    if not table.blanks_are_zero and any(len(column.gaps()) for column in _fillable(table)):
        return "fill blanks"
    return "dummy-code" if _categories(table) else "standardise"


def _categories(table: Table) -> list[Column]:
    """The text columns that are mostly filled and whose labels repeat, unlike notes or e-mail addresses."""
    texts = [c for c in table.features if c.kind == "text" and 2 * len(c.gaps()) <= len(table)]
    return [column for column in texts if len(column.labels(blanks=True).levels) <= max(len(table) // 2, 5)]


def _fillable(table: Table) -> list[Column]:
    """To copy someone else's note, address or ID into a blank would be to invent it."""
    categories = _categories(table)
    return [c for c in table.features if c in categories or (c.kind != "text" and not is_identifier(c))]


def _suggest(context: Context) -> dict[str, Any]:
    area, table = selected_table(context)
    listing = OrderLines.of(area, table)
    found = listing.found
    roles = {"ids": found.customer or found.order, "items": found.item, "dates": found.date, "amounts": None}
    offers = {option: listing.offer(column) for option, column in roles.items()}
    return {"data": area, "action": _likely_action(table, listing), **offers}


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
        Arg(
            "The column to add up. Without one, pivot marks each purchase with 1.",
            label="Amount column",
        ),
    ] = None,
) -> Outcome:
    """Standardise a table, dummy-code its text, fill its blanks, or make one row a customer from sales.

    `pivot` gives a column an item, and `rfm` gives each customer's recency, frequency and money. The result
    is a live formula on a new sheet, ready for the other buttons. Your own table is not changed.

    Blanks take their column's median, or are interpolated where each row is the next period.
    """
    area, table = table_in(context.book, data)
    if action == "standardise":
        return _standardised(context, area, table, columns)
    if action == "dummy-code":
        return _dummy_coded(context, area, table, columns)
    if action == "fill blanks":
        return _filled(context, area, table, columns)
    listing = OrderLines.of(area, table, customer=ids, item=items, date=dates, amount=amounts)
    if action == "pivot":
        sums = listing.range_of(listing.found.amount if amounts else None)
        return _pivoted(context, area, listing.matrix(listing.item_levels[0], sums))
    return _recency_frequency_money(context, area, listing)


def _stand_in_header(table: Table, width: int) -> list[str] | None:
    return None if table.has_header else [f"Column {at + 1}" for at in range(width)]


def _ranked(
    report: Report,
    result: object,
    positions: Sequence[int],
    measure: str,
    figure: Callable[[str], str],
    shows: str,
    each: str = "Column",
) -> tuple[Cells, Block]:
    """A figure for some of the result's columns, and the highest of those in a chart.

    `figure` makes the formula from the column's position. Returns every figure, and the highest in order.
    """
    places = report.values(f"By {each.lower()}", [["Place"], *([at + 1] for at in positions)]).column(0)

    def rank(block: Block) -> str:
        own = block.column(1)
        return f"RANK({own.first},{own})+COUNTIF({own.cell()}:{own.first},{own.first})-1"

    name = Computed(each, f'INDEX({result},1,{places.first})&""', styles.TEXT_FORMAT, width=26)
    worked = Computed(measure, f"IFERROR(ROUND({figure(places.first)},6),0)", shows)
    every = report.formulas("", len(positions), [name, worked, Computed("Rank", rank, "0")], beside=True)

    def in_order(at: int) -> Callable[[Block], str]:
        return lambda block: (
            f"INDEX({every.column(at)},MATCH({row_columns.position(block)},{every.column(2)},0))"
        )

    ordered = [
        Computed(each, in_order(0), styles.TEXT_FORMAT, width=26),
        Computed(measure, in_order(1), shows),
    ]
    top = report.formulas("Highest first", min(_CHARTED, len(positions)), ordered)
    title = f"{measure}, by {each.lower()}" + (f" (the top {_CHARTED})" if len(positions) > _CHARTED else "")
    bars = [Series(measure, top.column(1).area, top.column(0).area)]
    report.chart("bar", title, bars, Axis(each), Axis(measure, shows, minimum=0))
    return every.column(1), top


def _standardised(context: Context, area: Area, table: Table, columns: str | None) -> Outcome:
    report = Report(context, "Standardised", f"{area.sheet}, standardised")
    chosen = row_columns.chosen_columns(table, columns)
    center = report.setting("Centre", "mean", "Or median, midhinge, trimean, trimmed, winsorized.")
    scale = report.setting("Scale", "sd", "Or iqr, interdecile, mad.")
    numeric = [column for column in table.features if column.kind in ("number", "empty")]
    which = None if chosen == numeric else row_columns.listed(table, chosen)
    positions = [column.index for column in chosen]
    result = report.live(
        "Standardised",
        Call("ZSCORE", area, center, scale, None, which),
        header=_stand_in_header(table, area.width),
        shows=dict.fromkeys(positions, "0.00"),
    ).whole

    def furthest(at: str) -> str:
        return f"MAX(MAX(INDEX({result},0,{at})),-MIN(INDEX({result},0,{at})))"

    _, top = _ranked(report, result, positions, "Furthest from the centre", furthest, "#,##0.0")
    report.say(
        "Each standardised number is the original less its column's ",
        *(center, ", divided by the column's "),
        *(scale, ". So 0 is typical, and columns in different units can be compared."),
    )
    report.say(
        *("The value furthest from its centre is in ", top.column(0).cell(), ", "),
        *(number(top.column(1).cell(), 1), " times the ", scale, " away."),
    )
    return report.finish()


def _filled(context: Context, area: Area, table: Table, columns: str | None) -> Outcome:
    report = Report(context, "Filled", f"{area.sheet}, with blanks filled")
    method = row_columns.fill_setting(report, "Method", table)
    header = _stand_in_header(table, area.width)
    chosen = (_fillable(table) or table.features) if columns is None else named_columns(table, columns)
    which = row_columns.columns_setting(report, table, chosen)
    result = report.live("Filled in", Call("IMPUTE", area, method, None, None, which), header=header)
    given, made = spell(area.part(table.has_header, height=result.body.area.height)), result.body
    numeric = [column for column in table.features if column.kind == "number"]
    marks = {cell for column in numeric for cell in set(column.values) if is_missing_mark(cell)}

    def filled(at: str) -> str:
        def gaps(cells: object) -> str:
            column = f"INDEX({cells},0,{at})"
            marked = (f"+COUNTIF({column},{spell(mark.replace('?', '~?'))})" for mark in sorted(marks))
            return f"(COUNTBLANK({column}){''.join(marked)})"

        return f"{gaps(given)}-{gaps(made)}"

    counts, top = _ranked(
        report, result.whole, [c.index for c in table.features], "Blanks filled", filled, "#,##0"
    )
    total, most = f"SUM({counts})", top.column(1).cell()
    report.say(
        choose(
            f"{total}=0",
            "There were no blanks to fill.",
            joined(
                *("Blanks filled: ", number(total, 0), ", by the ", method, " method. "),
                *(top.column(0).cell(), " had the most, with ", number(most, 0), "."),
            ),
        )
    )
    report.say(
        "A filled value is an estimate. If a blank means something, such as a refusal, keep note of it."
    )
    return report.finish()


def _wide_result(report: Report, heading: str, call: Call, header: list[str] | None) -> None:
    block = report.live(heading, call, header=header, grows="across")
    row_columns.name_block(report, _RESULT, block.whole.area)


def _dummy_coded(context: Context, area: Area, table: Table, columns: str | None) -> Outcome:
    report = Report(context, "Dummies", f"{area.sheet}, dummy-coded")
    chosen = _categories(table) if columns is None else named_columns(table, columns)
    if not chosen:
        raise InputError(f"{area} has no column of repeating text. To code numbers, list them under Columns.")
    if not table.has_header:
        raise InputError(f"{area} needs a header row, so that the new columns can be named.")
    every_text = chosen == [column for column in table.features if column.kind == "text"]
    has_blanks = any(len(column.gaps()) for column in table.features)
    names = None if every_text and not has_blanks else row_columns.listed(table, chosen)
    which = row_columns.headers_setting(report, names, "Empty means all text.")
    call = Call("DUMMIES", area, which)
    own = {column.header for column in table.grid_columns}
    positions = [at for at, name in enumerate(call.evaluate(context.book)[0]) if name not in own]
    if not positions:
        raise InputError(f"{chosen[0].label} holds only one label, so there is nothing to code.")
    _, top = _ranked(
        report, _RESULT, positions, "Share of rows", lambda at: f"AVERAGE(INDEX({_RESULT},0,{at}))", "0%"
    )
    _wide_result(report, "Dummy-coded", call, None)
    report.say(
        "Each label now has a column that is 1 in its rows and 0 elsewhere. The first label of each column, "
        "from A to Z, has none: it is the base that the others are compared with."
    )
    report.say(
        *("Of the labels with a column, the commonest is ", top.column(0).cell()),
        *(", in ", percent(top.column(1).cell()), " of the rows."),
    )
    return report.finish()


def _pivoted(context: Context, area: Area, call: Call) -> Outcome:
    report = Report(context, "Pivot", f"{area.sheet}, one row a customer")
    positions = range(1, len(call.evaluate(context.book)[0]))

    def buyers(at: str) -> str:
        return f"COUNT(INDEX({_RESULT},0,{at}))-COUNTIF(INDEX({_RESULT},0,{at}),0)"

    counts, top = _ranked(report, _RESULT, positions, "Customers", buyers, "#,##0", "Item")
    _wide_result(report, "One row a customer", call, None)
    customers = f"COUNT(INDEX({_RESULT},0,2))"
    report.say(
        *("There are ", number(customers, 0), " customers and ", number(f"COUNT({counts})", 0), " items. "),
        *("On average a customer has ", number(f"SUM({counts})/{customers}", 1), " different items."),
    )
    report.say(
        'The item with the most customers is "', top.column(0).cell(), '", with ', top.column(1).cell(), "."
    )
    return report.finish()


def _recency_frequency_money(context: Context, area: Area, listing: OrderLines) -> Outcome:
    report = Report(context, "RFM", f"Recency, frequency and money in {area.sheet}")
    as_of = report.setting("As of", None, "Empty means the last date in the data.", styles.DATE_FORMAT)
    shows: dict[str | int, str] = {1: "#,##0", 2: "#,##0", 3: "#,##0.00"}
    result = report.live("One row a customer", listing.rfm(as_of), shows=shows, grows="down")
    names, recency, frequency, money = map(result.column, range(4))
    until = choose(f'{as_of}=""', "the last date in the data", day(as_of))
    report.say(
        *("There are ", number(f"COUNT({recency})", 0), " customers. Counting back from ", until),
        *(", the median customer last bought ", number(f"MEDIAN({recency})", 0), " days ago, has "),
        *(
            Expression(f"MEDIAN({frequency})"),
            " orders and has spent ",
            number(f"MEDIAN({money})"),
            ".",
        ),
    )
    best = Expression(f"INDEX({names},MATCH(MAX({money}),{money},0))")
    report.say("The biggest spender is ", best, ", with ", number(f"MAX({money})"), ".")
    shown = min(money.area.height, row_columns.MOST_PLOTTED_ROWS)
    title = "Money against recency"
    title += "" if shown == money.area.height else f" (the first {shown:,} customers)"
    points = Series(
        "Customers", money.area.part(height=shown), recency.area.part(height=shown), draw="markers"
    )
    report.chart(
        "scatter", title, [points], Axis("Days since the last transaction", "0"), Axis("Money", "#,##0")
    )
    return report.finish()
