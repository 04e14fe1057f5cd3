"""The summary and the table that each of Prepare's actions makes."""

from collections.abc import Callable, Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_missing_mark
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import is_time_series
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.transactions import OrderLines
from datasmart_xl.tools.core.columns import columns_text
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, spell
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_LISTED, _MOST_POINTS = 10, 1_500


def standardised(context: Context, area: Area, table: Table, chosen: Sequence[Column]) -> Outcome:
    result = ResultSheets(context, "Standardised", f"{area.sheet}, standardised")
    _read(result, table, chosen)
    center = result.setting("Centre", "mean", "Or median, midhinge, trimean, trimmed, winsorized.")
    scale = result.setting("Scale", "sd", "Or iqr, interdecile, mad.")
    positions = [column.index for column in chosen]
    shows = dict(_source_formats(result, table))
    shows.update(dict.fromkeys(positions, "0.00"))
    made = _table(result, Call("ZSCORE", area, center, scale, None, columns_text(chosen)), table, shows)

    def furthest(at: str) -> str:
        return f"MAX(MAX(INDEX({made.body},0,{at})),-MIN(INDEX({made.body},0,{at})))"

    _, top = _ranked(result, made, positions, "Furthest from the centre", furthest, "#,##0.0")
    result.headline(f"{_named(chosen)} now on one scale, in the sheet {made.whole.area.sheet}.")
    result.say(
        *(
            "Each standardised number is the original less its column's ",
            center,
            ", divided by the column's ",
        ),
        *(scale, ". So 0 is typical, and columns in different units can be compared."),
    )
    result.say(
        *("The value furthest from its centre is in ", top.column(0).cell(), ", "),
        *(top.column(1).cell(), " times the ", scale, " away."),
    )
    return _finish(result, made)


def filled(context: Context, area: Area, table: Table, chosen: Sequence[Column]) -> Outcome:
    result = ResultSheets(context, "Filled", f"{area.sheet}, with blanks filled")
    _read(result, table, chosen)
    usual = "interpolate" if is_time_series(table) else "median"
    method = result.setting("Method", usual, "median, regression, knn, zero or interpolate.")
    call = Call("IMPUTE", area, method, None, None, columns_text(chosen))
    made = _table(result, call, table, _source_formats(result, table))
    given = spell(area.part(table.has_header, height=made.body.area.height))
    numeric = [column for column in chosen if column.kind == "number"]
    marks = {cell.strip().lower() for column in numeric for cell in column.distinct if is_missing_mark(cell)}

    def is_gap(cells: object, at: str) -> str:
        text = f"TRIM(INDEX({cells},0,{at}))"
        return "+".join(f"({text}={spell(mark)})" for mark in sorted({"", *marks}))

    positions = [column.index for column in chosen if len(column.gaps())] or [chosen[0].index]
    counts, top = _ranked(
        result,
        made,
        positions,
        "Blanks filled",
        lambda at: f"SUMPRODUCT(({is_gap(given, at)})*(1-({is_gap(made.body, at)})))",
        "#,##0",
    )
    total = f"SUM({counts})"
    some = joined(number(total, 0), choose(f"{total}=1", " blank is", " blanks are"), " filled")
    none = "There were no blanks to fill. The table is copied"
    result.headline(choose(f"{total}=0", none, some), f" in the sheet {made.whole.area.sheet}.")
    if top.column(1).value:
        result.say(
            "The method is ",
            method,
            ". ",
            top.column(0).cell(),
            " had the most, with ",
            top.column(1).cell(),
            ".",
        )
        result.say(
            "A filled value is an estimate. If a blank means something, such as a refusal, keep note of it."
        )
    return _finish(result, made)


def dummy_coded(context: Context, area: Area, table: Table, chosen: Sequence[Column]) -> Outcome:
    if not table.has_header:
        raise InputError(f"{area} needs a header row, so that the new columns can be named.")
    result = ResultSheets(context, "Dummies", f"{area.sheet}, dummy-coded")
    _read(result, table, chosen)
    own: Formats = {column.header: result.format_of(column) for column in table.grid_columns}
    made = _table(result, Call("DUMMIES", area, columns_text(chosen)), table, own, grows="across")
    positions = [at for at, name in enumerate(made.header) if name not in own]
    if not positions:
        raise InputError(f"{chosen[0].label} holds only one label, so there is nothing to code.")
    _, top = _ranked(
        result, made, positions, "Share of rows", lambda at: f"AVERAGE(INDEX({made.body},0,{at}))", "0%"
    )
    result.headline(f"{_named(chosen)} now coded as 0 and 1, in the sheet {made.whole.area.sheet}.")
    result.say(
        "Each label has a column that is 1 in its rows and 0 elsewhere. The first label of each column, "
        "from A to Z, has none: it is the base that the others are compared with."
    )
    result.say(
        *("Of the labels with a column, the commonest is ", top.column(0).cell()),
        *(", in ", top.column(1).cell(), " of the rows."),
    )
    return _finish(result, made)


def pivoted(context: Context, lines: OrderLines, adds_amounts: bool) -> Outcome:
    who, item = lines.who, lines.item_levels[0]
    amount = lines.found.amount if adds_amounts else None
    result = ResultSheets(context, "Pivot", f"{lines.area.sheet}, one row for each {who.name}")
    lines.report(result, [who, lines.names, item, amount])
    made = _table(result, lines.matrix(item, lines.range_of(amount)), None, {}, grows="across")
    result.watch.size(lines.matrix(item, lines.range_of(amount)), made.whole.area, "down")
    height, width = made.body.area.height, made.body.area.width - 1

    # A formula for each of thousands of items would take far longer than the pivot itself.
    assert made.body.rows is not None
    counts = [sum(map(bool, cells)) for cells in zip(*made.body.rows, strict=True)][1:]
    leading = sorted(range(width), key=lambda at: -counts[at])[:_LISTED]
    rows: Rows = [[item.name, "Customers"], *([cell_text(made.header[at + 1]), counts[at]] for at in leading)]
    top = result.working.values("Most customers first", rows, shows={1: "#,##0"})
    _chart(result, top, width)
    result.watch.numbers(lines.area)
    result.headline(f"{height:,} customers and {width:,} items are in the sheet {made.whole.area.sheet}.")
    result.say(f"On average a customer has {sum(counts) / height:,.1f} different items.")
    result.say(
        'The item with the most customers is "', top.column(0).cell(), '", with ', top.column(1).cell(), "."
    )
    return _finish(result, made)


def rfm(context: Context, lines: OrderLines) -> Outcome:
    result = ResultSheets(context, "RFM", f"Recency, frequency and money in {lines.area.sheet}")
    columns = lines.rfm_columns
    lines.report(result, columns)
    dates, currency = (result.format_of(column) for column in columns[1:3] if column)
    currency = with_decimals(currency, 2) if ".000" in currency else currency
    as_of = result.setting("As of", None, "Empty means the last date in the data.", dates)
    made = _table(result, lines.rfm(as_of), None, {1: "#,##0", 2: "#,##0", 3: currency}, grows="down")
    names, recency, frequency, money = map(made.column, range(4))
    until = choose(f"LEN({as_of})=0", "the last date in the data", in_format(as_of, dates))
    result.headline(number(f"COUNT({recency})", 0), f" customers are in the sheet {made.whole.area.sheet}.")
    result.say(
        *(
            "Counting back from ",
            until,
            ", the median customer last bought ",
            number(f"MEDIAN({recency})", 0),
        ),
        *(" days ago, has ", Expression(f"MEDIAN({frequency})"), " orders and has spent "),
        *(in_format(f"MEDIAN({money})", currency), "."),
    )
    best = Expression(f"INDEX({names},MATCH(MAX({money}),{money},0))")
    result.say("The biggest spender is ", best, ", with ", in_format(f"MAX({money})", currency), ".")
    shown = min(money.area.height, _MOST_POINTS)
    title = "Money against recency" + ("" if shown == money.area.height else f" (the first {shown:,})")
    points = Series(
        "Customers", money.area.part(height=shown), recency.area.part(height=shown), draw="markers"
    )
    result.chart("scatter", title, [points], Axis("Days since the last order"), Axis(str(made.header[3])))
    return _finish(result, made)


def _read(result: ResultSheets, table: Table, chosen: Sequence[Column]) -> None:
    """The columns that were not chosen are not left out of the new table, only unchanged."""
    copied = [column for column in (table.names, *table.features) if column and column not in chosen]
    result.read(table, [column for column in table.grid_columns if column in chosen or column in copied])
    if copied:
        result.note(f"Copied unchanged: {listing([column.name for column in copied])}.")


def _source_formats(result: ResultSheets, table: Table) -> Formats:
    return {column.index: result.format_of(column) for column in table.columns}


def _table(result: ResultSheets, call: Call, source: Table | None, shows: Formats, **options: Any) -> Block:
    """The prepared table, alone on its sheet and from A1. It has no header if its `source` has none."""
    if source is not None and not source.has_header:
        options["header"] = [column.name for column in source.grid_columns]
    return result.another_sheet("table", plain=True, is_data=True).live("", call, shows=shows, **options)


def _finish(result: ResultSheets, made: Block) -> Outcome:
    result.say("To go on with the new table, press another button here or on its sheet.")
    return result.finish(table=str(made.whole.area))


def _named(columns: Sequence[Column]) -> str:
    return listing([column.name for column in columns], most=4) + (" is" if len(columns) == 1 else " are")


def _ranked(
    result: ResultSheets,
    made: Block,
    positions: Sequence[int],
    measure: str,
    figure: Callable[[str], str],
    shows: str,
) -> tuple[Cells, Block]:
    """Charts the highest of a figure for some of the table's columns. Gives every figure, and the highest.

    `figure` makes the formula from a column's position.
    """
    working = result.working
    places = working.values("By column", [["Place"], *([at + 1] for at in positions)]).column(0)

    def rank(block: Block) -> str:
        own = block.column(1)
        return f"RANK({own.first},{own})+COUNTIF({own.cell()}:{own.area.cell().local()},{own.first})-1"

    name = Computed("Column", f'INDEX({made.whole.part(height=1)},1,{places.first})&""', styles.TEXT_FORMAT)
    worked = Computed(measure, f"IFERROR(ROUND({figure(places.first)},6),0)", shows)
    every = working.formulas("", len(positions), [name, worked, Computed("Rank", rank)], beside=True)
    ranks = working.values(
        "Highest first", [["Rank"], *([at + 1] for at in range(min(_LISTED, len(positions))))]
    )
    place = f"MATCH({ranks.column(0).first},{every.column(2)},0)"
    ordered = [
        Computed("Column", f"INDEX({every.column(0)},{place})", styles.TEXT_FORMAT),
        Computed(measure, f"INDEX({every.column(1)},{place})", shows),
    ]
    top = working.formulas("", ranks.body.area.height, ordered, beside=True)
    _chart(result, top, len(positions))
    return every.column(1), top


def _chart(result: ResultSheets, top: Block, of_all: int) -> None:
    if of_all > 1:
        measure, figures = top.header[1], top.column(1)
        title = measure + (f": the top {_LISTED}" if of_all > _LISTED else "")
        bars = [Series(measure, figures.area, top.column(0).area, label="value")]
        result.chart("bar", title, bars, Axis(), Axis("", figures.shows, minimum=0, visible=False))
