"""The Find outliers button."""

from typing import Annotated, Any

from datasmart_xl.analytics.outliers.local_factor import default_neighbours
from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import column_area, selected_table, table_in
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, day, joined, number, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, ColorScale, Series

_LISTED_ROWS = 15
_MOST_EXTREMES = 500


def _suggest(context: Context) -> dict[str, Any]:
    area, table = selected_table(context)
    return {"data": area, "columns": row_columns.listed(table, table.measurements)}


@tool("Find outliers", group="Explore", icon="Filter", order=40, suggest=_suggest)
def outliers(
    context: Context,
    data: Annotated[Area, Arg("The rows to compare, with their header.", label="Table")],
    columns: Annotated[
        str | None, Arg("The headers of the columns to use, with commas between them.", default="all numbers")
    ] = None,
    k: Annotated[
        int | None,
        Arg("How many nearby rows each row is compared with.", 1, default="20", label="Neighbours"),
    ] = None,
    standardize: Annotated[
        bool, Arg("Put the columns on one scale, so that each counts equally.", label="Standardise")
    ] = True,
) -> Outcome:
    """Find the rows that stand apart, and say what is odd about each.

    One column of numbers gets Tukey's fences and a box plot. Several get the local outlier factor,
    k-distance and indegree of every row. Text, dates, IDs, counters, years in order and number codes such as
    a postcode are left out unless you list them. A blank is skipped in one column, and among several is
    filled as by Prepare, where up to a fifth of that column is empty. A row with no name goes by its number
    on its own sheet.
    """
    area, table = table_in(context.book, data)
    chosen = row_columns.chosen_columns(table, columns)
    if len(chosen) == 1:
        return _fences_sheet(context, area, table, chosen[0])
    return _neighbours_sheet(context, area, table, chosen, k, standardize)


def _count(formula: str, one: str, several: str) -> Expression:
    some = choose(f"{formula}=1", "1 " + one, joined(number(formula, 0), " " + several))
    return choose(f"{formula}=0", "none " + one, some)


def _holds_names(column: Column) -> bool:
    return column.kind == "text" and len(column.labels(blanks=True).levels) > 0.8 * len(column)


def _called(ranked: Block, area: Area, table: Table, first_row: Cells | None) -> Expression:
    """The first row of a ranked list: by name, or by number and any name, date or year beside it."""
    name = ranked.column(0).cell()
    if first_row is None:
        return choose(f"ISNUMBER({name})", joined(ranked.whole.cell(), " ", name), name)
    times = table.having(Role.DATE, Role.PERIOD)
    hint = next(filter(_holds_names, table.columns), times[0] if len(times) == 1 else None)
    if hint is None:
        return joined("row ", name)
    when = f"INDEX({spell(column_area(area, hint))},{name}-{first_row}+1)"
    if hint.kind == "date":
        shown = choose(f"ISNUMBER({when})", day(when), Expression(when))
    else:
        shown = joined(f"{hint.header} " * (hint.kind == "number"), Expression(f"LEFT({when},40)"))
    return joined("row ", name, choose(f"LEN({when})=0", "", joined(" (", shown, ")")))


def _neighbours_sheet(
    context: Context, area: Area, table: Table, chosen: list[Column], k: int | None, standardize: bool
) -> Outcome:
    report = Report(context, "Outliers", f"Outliers in {area.sheet}")
    k = k or default_neighbours(len(row_columns.measured_rows(table, chosen)))
    settings = (
        report.setting("Neighbours (k)", k, "How many nearby rows each row is compared with."),
        report.setting("Standardise", standardize, "TRUE makes each column count equally."),
        report.setting("Distance", "euclidean", "Or manhattan, hamming, cosine, jaccard."),
        row_columns.columns_setting(report, table, chosen),
    )
    threshold = report.setting("Outlier above", 1.5, "The LOF above which a row is counted as an outlier.")
    data = row_columns.without_blanks(report, area, table, chosen)
    first_row = row_columns.first_row(report, area, table)
    top = report.live(
        "The most unusual rows",
        Call("TOP_OUTLIERS", data, _LISTED_ROWS, *settings, first_row),
        shows={1: "0.00", 2: "#,##0.00"},
    )
    row_columns.fit_sentences(report, top, (4,))
    report.formulas("Every row", table.height - table.has_header, [row_columns.names_column(area, table)])
    scores = row_columns.per_row(report, table, Call("LOF", data, *settings), "LOF", "0.00")
    distances = row_columns.per_row(
        report, table, Call("K_DISTANCE", data, *settings), "K-distance", "#,##0.00"
    )
    row_columns.per_row(report, table, Call("KNN_INDEGREE", data, *settings), "Indegree", "0")
    report.edits += [ColorScale(scores.area), ColorScale(top.column(1).area)]

    above = _count(f'COUNTIF({scores},">"&{threshold})', "has", "have")
    report.say(
        *("Of ", number(f"COUNT({scores})", 0), " rows, ", above, " a local outlier factor (LOF) above "),
        *(threshold, ". A row that is as close to its neighbours as they are to theirs scores about 1."),
    )
    reason = top.column(-1).cell()
    report.say(
        *(
            "The most unusual is ",
            _called(top, area, table, first_row),
            ", which scores ",
            number(top.column(1).cell()),
        ),
        choose(f"LEN({reason})=0", ".", joined(". It differs most from its neighbours in ", reason, ".")),
    )
    bars = [Series("LOF", top.column(1).area, top.column(0).area)]
    report.chart(
        "bar", "The most unusual rows", bars, Axis(str(top.header[0])), Axis("LOF", "0.0", minimum=0)
    )
    across, up = row_columns.scatter_data(report, {"K-distance": distances, "LOF": scores})
    crowd = "Every row" if up.height == scores.area.height else f"{up.height:,} evenly spaced rows"
    score = top.column(1).first
    past = Computed("Listed outliers", f"IF({score}>{threshold},{score},-9)", "0.00")
    marked = report.formulas("", top.body.area.height, [past], beside=True).column(0)
    points = [
        Series(crowd, up, across, "9DB8D9", "markers", 4),
        Series("Listed outliers", marked.area, top.column(2).area, styles.WARNING, "markers", 8),
    ]
    axes = Axis("Distance to the kth nearest row", minimum=0), Axis("LOF", "0.0", minimum=0)
    report.chart("scatter", "Odd among its neighbours, or far from everything?", points, *axes)
    return report.finish()


def _fences_sheet(context: Context, area: Area, table: Table, column: Column) -> Outcome:
    report = Report(context, "Outliers", f"Outliers in {column.header or area.sheet}")
    values = column_area(area, column)
    which = row_columns.listed(table, [column]) if table.features != [column] or len(column.gaps()) else None
    flagging = Call("TUKEY_FLAG", area, which)
    flagged = sum(row[0] in (1, 2) for row in flagging.evaluate(context.book))
    fences = report.live("Tukey's fences", Call("TUKEY_FENCES", area, which))
    level = {name: fences.column(1).cell(at) for at, name in enumerate(fences.column(0).values)}
    listed = min(2 * flagged + _LISTED_ROWS, _MOST_EXTREMES)
    first_row = row_columns.first_row(report, area, table)
    extremes = report.live("The values furthest out", Call("TUKEY_EXTREMES", area, listed, which, first_row))
    amounts = row_columns.copied(column.name, values, table.has_header, column.values)
    report.formulas(
        "Every row", table.height - table.has_header, [row_columns.names_column(area, table), amounts]
    )
    flags = row_columns.per_row(report, table, flagging, "Flag", "0")
    report.edits += [ColorScale(flags.area), ColorScale(extremes.column(2).area)]

    def shown(name: str) -> Expression:
        return _plain(level[name], level["Interquartile range"])

    outside, far = f'COUNTIF({flags},">0")', f"COUNTIF({flags},2)"
    report.say(
        *("Of ", number(f"COUNT({flags})", 0), " values, ", _count(outside, "lies", "lie")),
        *(" outside the inner fences of ", shown("Lower inner fence"), " and ", shown("Upper inner fence")),
        *(" (flag 1 or 2), and ", _count(far, "lies", "lie"), " outside the outer fences of "),
        *(shown("Lower outer fence"), " and ", shown("Upper outer fence"), " (flag 2)."),
    )
    report.say(
        *("The middle half runs from ", shown("First quartile"), " to ", shown("Third quartile")),
        *(
            ". The furthest from it is ",
            _plain(extremes.column(1).cell(), level["Interquartile range"]),
            ", at ",
            _called(extremes, area, table, first_row),
            ".",
        ),
    )
    _box_plot(report, level, extremes, column.name)
    return report.finish()


def _plain(cell: Cells, spread: Cells) -> Expression:
    """A number as precise as four digits of the spread, without trailing zeros."""
    rounded = f"IF({spread}=0,{cell},ROUND({cell},MAX(0,3-INT(LOG10({spread})))))"
    return choose(f"{spread}>=1000", number(cell, 0), Expression(rounded))


def _box_plot(report: Report, level: dict[str, Cells], extremes: Block, measured: str) -> None:
    """A scatter chart whose line traces the box, since a native box plot cannot be drawn everywhere."""
    names = ("Lower whisker", "First quartile", "Median", "Third quartile", "Upper whisker")
    low, first, median, third, high = (level[name] for name in names)
    trace = [(low, 0.8), (low, 1.2), (low, 1), (first, 1), (first, 1.4), (median, 1.4), (median, 0.6)]
    trace += [(first, 0.6), (first, 1.4), (third, 1.4), (third, 0.6), (median, 0.6), (third, 0.6), (third, 1)]
    trace += [(high, 1), (high, 1.2), (high, 0.8)]
    corners = ",".join(str(x) for x, _ in trace)
    across = Computed("Box at", lambda block: f"CHOOSE({row_columns.position(block)},{corners})")
    xs = report.formulas("Chart data", len(trace), [across]).column(0)
    ys = report.values("", [["Height"], *([y] for _, y in trace)], beside=True).column(0)
    # A value with another flag is drawn below the axis, out of sight.
    flag = extremes.column(2).first
    heights = [Computed(f"Flag {at}", f"IF({flag}={at},1,-9)", "0") for at in (1, 2)]
    dots = report.formulas("", extremes.body.area.height, heights, beside=True)
    values = extremes.column(1).area
    series = [
        Series("Quartiles and whiskers", ys.area, xs.area),
        Series("Past an inner fence", dots.column(0).area, values, styles.palette(1), "markers", 7),
        Series("Past an outer fence", dots.column(1).area, values, styles.WARNING, "markers", 8),
    ]
    report.chart(
        "scatter",
        f"Box plot of {measured}",
        series,
        Axis(measured),
        Axis("", None, 0, 2, visible=False),
        rows=14,
    )
