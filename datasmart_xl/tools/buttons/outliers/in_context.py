"""The page of odd rows in a ledger, a series or any table with categories."""

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.functions.odd_rows import KINDS, Judged, judge_rows
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.records import identifying_columns, repeated_rows
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.segmenting.customers import columns_argument
from datasmart_xl.tools.buttons.table_rows import LISTED, counted, first_row, report_filled_rows
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_RANKED = 200
_CHARTED = 10
_SHOWN_IF_NONE = 5
_MOST_FIGURES_OF_A_PAYMENT = 5
# A longer table's scores stand beside its row numbers alone, since copies of its columns would double the
# file.
_MOST_COPIED_ROWS = 50_000
# ODD_ROWS puts the table's own columns after these.
_OWN_COLUMNS = 4


def write_odd_rows(result: ResultSheets, area: Area, table: Table, chosen: list[Column]) -> list[int]:
    """Writes the page, and returns the sheet's numbers of the oddest rows."""
    listed_columns = columns_argument(table, chosen) or None
    judged = judge_rows(table.grid, listed_columns)
    roles, shown = judged.columns, identifying_columns(judged.table, judged.columns, judged.series)
    columns = result.working.cell("Columns", listed_columns)
    ranking = Call("ODD_ROWS", area, _RANKED, columns, first_row(result, area))
    shows: dict[str | int, str] = {0: "0", 3: "0.00"}
    shows |= {_OWN_COLUMNS + at: result.format_of(column) for at, column in enumerate(shown)}
    ranked = result.another_sheet("list").live(
        "The oddest rows. From a score of 1, a row is worth a look.", ranking, shows=shows
    )
    result.details.rows_of("Every row", table, shown if len(table) <= _MOST_COPIED_ROWS else [])
    result.details.per_row(table, Call("ODD_SCORES", area, columns), ["Score"], {0: "0.00"})

    report_filled_rows(result, table, [table.grid_columns[column.index] for column in roles.used])
    if roles.measures:
        _note_method(result, judged)
    scores = ranked.column(3)
    flagged = sum(score >= 1 for score in scores.values)
    # Among the many figures of a house or a person, no one amount says what is at stake.
    is_ledger = roles.date is not None or len(roles.measures) <= _MOST_FIGURES_OF_A_PAYMENT
    amounts = (
        ranked.column(_OWN_COLUMNS + shown.index(roles.amount))
        if is_ledger and roles.amount and roles.amount in shown
        else None
    )
    _say_findings(result, ranked, shown, len(table), flagged, roles.amount if roles.has_money else None)
    if flagged > 1:
        if amounts and roles.amount and roles.has_money and judged.series is None:
            _say_stake(result, scores, amounts, roles.amount)
        _draw(result, ranked, min(flagged, _CHARTED), amounts, roles.amount)
    listed = {"Row": ranked.column(0)} | {
        c.name: ranked.column(_OWN_COLUMNS + at) for at, c in enumerate(shown)
    }
    heading = "Open these first" if flagged else "The least ordinary rows"
    result.table(heading, listed | {"What is odd": ranked.column(2)}, min(flagged, LISTED) or _SHOWN_IF_NONE)
    return ranked.column(0).values[:LISTED]


def _note_method(result: ResultSheets, judged: Judged) -> None:
    columns = judged.columns
    subject = listing([c.name for c in columns.measures], 6) + (" were" if columns.measures[1:] else " was")
    if judged.series is not None:
        each = f", for each {listing([c.name for c in judged.series])}" if judged.series else ""
        result.note(f"{subject} compared with the dates before and after, and with the season{each}.")
    elif columns.groups:
        groups = listing([c.name for c in columns.groups], 8)
        result.note(f"{subject} compared among rows that share a label in {groups}. Blanks were skipped.")
    if (repeats := repeated_rows(columns)) > 1:
        result.note(
            f"{repeats:,} rows equal an earlier row in every column that was used. A repeat is listed "
            "only where it is large or rare."
        )


def _say_findings(
    result: ResultSheets, ranked: Block, shown: list[Column], rows: int, flagged: int, amount: Column | None
) -> None:
    scores, kinds = ranked.column(3), ranked.column(1)
    count = result.working.cell("Worth a look", Expression(f"SUMPRODUCT(--({scores}>=1))"))
    some = joined(
        *(choose(f"{count}={_RANKED}", "At least ", ""), number(count, 0), f" of the {rows:,} rows "),
        *(choose(f"{count}=1", "is", "are"), " worth a look. Start with row ", ranked.column(0).cell(), "."),
    )
    result.headline(choose(f"{count}=0", f"Nothing stands out in these {rows:,} rows.", some))
    identity: list[object] = []
    for at, column in enumerate(shown, _OWN_COLUMNS):
        header = f"{column.name} " * (column.kind == "number" and column is not amount)
        if not is_blank((cell := ranked.column(at).cell()).value):
            identity += [", " if identity else " (", header, cell]
    if flagged:
        result.say(
            "Row ",
            ranked.column(0).cell(),
            *identity,
            "): " if identity else ": ",
            ranked.column(2).cell(),
            ".",
        )
    else:
        result.say(choose(f"{count}=0", "No row is further from the usual than chance would put it.", ""))
    if flagged < 2:
        return
    parts = []
    for one, several in KINDS.values():
        found = f'SUMPRODUCT(({kinds}="{one}")*({scores}>=1))'
        parts.append(choose(f"{found}=0", "", joined(", ", counted(found, one.lower(), several))))
    result.say("The list has ", Expression(f"MID({joined(*parts)},3,999)"), ".")


def _say_stake(result: ResultSheets, scores: Cells, amounts: Cells, amount: Column) -> None:
    sizes = Computed("Size", f"IF(AND({scores.first}>=1,ISNUMBER({amounts.first})),ABS({amounts.first}),0)")
    stake = result.working.formulas("", scores.area.height, [sizes]).column(0)
    total = in_format(f"SUM({stake})", with_decimals(amounts.shows or "General", 0))
    ending = choose(f"SUMPRODUCT(({scores}>=1)*({amounts}<0))>0", ", counting refunds as positive.", ".")
    result.say(f"Their {amount.name} adds up to ", total, ending)


def _draw(
    result: ResultSheets, ranked: Block, count: int, amounts: Cells | None, amount: Column | None
) -> None:
    names = Computed("Row", f'"Row "&{ranked.column(0).first}', styles.TEXT_FORMAT)
    rows = result.working.formulas("", count, [names]).column(0)
    name, sizes = (amount.name, amounts) if amount and amounts else ("Score", ranked.column(3))
    bars = [Series(name, sizes.part(height=count).area, rows.area, label="value")]
    result.chart("column", f"{name} of the {count} oddest rows", bars, Axis(), Axis(), rows=11, wide=True)
