"""The Segment button."""

from dataclasses import dataclass
from typing import Annotated, Any

from datasmart_xl.analytics.clusters import Method
from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.segmenting import layouts
from datasmart_xl.tools.buttons.segmenting.layouts import CustomerTable, Layout
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Format, Series

_SCANNED = 10
# Fewer clusters are easier to act on, so a silhouette may trail the best by a share of what the best
# lacks of 1. Where even the best is weak, the differences are mostly noise, and the share is larger.
_WEAK, _CLOSE, _CLOSE_IF_WEAK = 0.25, 0.02, 0.05


def _suggest(context: Context) -> dict[str, Any]:
    suggested, purchases = layouts.suggest_source(context)
    return suggested | {"method": "spherical" if purchases else "kmeans", "standardize": not purchases}


@tool("Segment", group="Explore", icon="ChartTypeXYScatterInsertGallery", order=20, suggest=_suggest)
def segment(
    context: Context,
    data: Annotated[Area, Arg("The customers or transactions, with their header.", label="Table")],
    layout: Annotated[
        Layout, "One row a customer, a purchase or a basket, or one column a customer."
    ] = "table",
    columns: Annotated[
        str | None, Arg("For a table: the headers to use, with commas between them.", default="all numbers")
    ] = None,
    ids: IdsOption = None,
    items: ItemsOption = None,
    k: Annotated[
        int | None, Arg("How many clusters to make.", 2, 30, default="suggested", label="Clusters")
    ] = None,
    method: Annotated[
        Method, "kmeans suits measurements, and spherical or cosine suit purchases."
    ] = "kmeans",
    standardize: Annotated[
        bool, Arg("Put the columns on one scale, so that each counts equally.", label="Standardise")
    ] = False,
) -> Outcome:
    """Group similar customers or rows, and say what sets each group apart.

    It takes a table with one row a customer, a list of who bought what, one basket a row, or a matrix with
    one column a customer.

    Unless you give the number of clusters, it tries up to 10 and takes the fewest whose
    silhouette is nearly the best. The scatter plot shows at most 1,500 evenly spaced rows. Where up to
    a fifth of a column is empty, the blanks are filled as Prepare fills them. IDs, counters and number codes
    are left out unless you list them.
    """
    report = Report(context, "Segments", f"Segments in {data.sheet}")
    source = layouts.source_of(report, data, layout, columns, ids, items)
    # Centres of 0 and 1 cannot be standardised.
    standardize = standardize and method != "cosine"
    room = max(_SCANNED, k or 0)
    if k is None:
        context.progress.step("Trying each number of clusters")
        names = None if layout != "table" else row_columns.listed(source.table, source.chosen)
        trial = Call("KMEANS_SCAN", source.data, room, method, standardize, None, names).evaluate(
            context.book
        )
        k = _suggested_k([line[3] for line in trial[2:]], data)
    settings = _Settings(
        report.setting("Clusters (k)", k, f"Up to {room}. For more, press Segment again."),
        report.setting("Method", method, "kmeans, distance, medians, cosine or spherical."),
        report.setting("Standardise", standardize, "TRUE makes each column count equally."),
        report.setting("Seed", 0, "Another number starts the search elsewhere."),
        row_columns.columns_setting(report, source.table, source.chosen),
    )
    _write(report, source, settings, room)
    return report.finish()


@dataclass(frozen=True)
class _Settings:
    k: Cells
    method: Cells
    standardize: Cells
    seed: Cells
    columns: Cells

    def call(self, name: str, data: Area | Call | Expression, k: Cells | int) -> Call:
        return Call(name, data, k, self.method, self.standardize, self.seed, self.columns)


def _suggested_k(silhouettes: list[float], area: Area) -> int:
    """`silhouettes` start at two segments."""
    if not silhouettes:
        raise InputError(f"The rows of {area} are all alike, so there is nothing to segment.")
    best = max(silhouettes)
    good_enough = best - (_CLOSE_IF_WEAK if best < _WEAK else _CLOSE) * (1 - best)
    return next(k for k, score in enumerate(silhouettes, 2) if score >= good_enough)


def _write(report: Report, source: CustomerTable, settings: _Settings, room: int) -> None:
    data, table, columns = source.data, source.table, settings.columns
    statistic = report.setting("Profile shows", "mean", "Or sum, lift, median, zscore.")
    labelling = settings.call("KMEANS_LABELS", data, settings.k)
    summary = report.live(
        "What sets each cluster apart (its mean vs that of the other rows)",
        Call("CLUSTER_SUMMARY", data, labelling, None, columns, room),
        shows={0: styles.KEY_FORMAT, 1: "#,##0", 2: "0%", 3: styles.TEXT_FORMAT, 4: styles.TEXT_FORMAT},
    )
    report.edits += styles.colour_key(summary.column(0).area)
    row_columns.fit_sentences(report, summary, (3, 4))
    report.formulas("Every row", table.height - table.has_header, [source.names])
    labels = row_columns.per_row(report, table, labelling, "Cluster", "0")
    scan = report.live(
        "How many clusters?",
        settings.call("KMEANS_SCAN", data, room),
        shows={2: "0%", 3: "0.000"},
        grows="down",
    )
    scores = scan.column("Silhouette")
    slack = f"IF(MAX({scores})<{_WEAK},{_CLOSE_IF_WEAK},{_CLOSE})*(1-MAX({scores}))"
    close = f"IF(ISNUMBER({scores.first}),{scores.first}>=MAX({scores})-{slack},FALSE)"
    near_best = Computed("Near the best", f'IF({close},"Yes","")', styles.TEXT_FORMAT, width=16)
    verdicts = report.formulas("", scores.area.height, [near_best], beside=True).column(0)
    _write_profile(report, Call("CLUSTER_PROFILE", data, labelling, statistic, columns, room))
    _say_findings(report, settings.k, summary, scores, verdicts, len(source.chosen))
    _plot_rows(report, source, settings, labels, room)
    ks = scan.column("K").area
    lines = [
        Series("Cost left, as a share of the total", scan.column(2).area, ks, draw="both"),
        Series("Silhouette (higher is better)", scores.area.part(1), ks.part(1), styles.palette(1), "both"),
    ]
    axes = Axis("Number of clusters", "0", 1, room), Axis("Share, or silhouette", "0.0", maximum=1)
    report.chart("scatter", "Elbow and silhouette", lines, *axes)
    if source.write_matrix:
        source.write_matrix(report)


def _write_profile(report: Report, profiling: Call) -> None:
    """A row's format suits its own numbers, which may be thousands in one row and shares in the next."""
    profile = report.live("Profile", profiling, grows="down")
    figures = profile.body.part(0, 1)
    report.edits += [Format(figures.area, "#,##0.00", align="right", width=12)]
    report.edits += [Format(profile.whole.area.part(0, 1, 1), align="right")]
    for at, row in enumerate(figures.rows or ()):
        if at == 0 or max(abs(value or 0) for value in row) >= 1e6:
            report.edits.append(Format(figures.area.part(at, 0, 1), "#,##0" if at == 0 else "General"))


def _say_findings(
    report: Report, k: Cells, summary: Block, scores: Cells, verdicts: Cells, columns: int
) -> None:
    sizes = summary.column("Size")
    score, suggested = f"INDEX({scores},{k})", f'MATCH("Yes",{verdicts},0)'
    strength: Any = "overlapping"
    for least, verdict in ((_WEAK, "loosely separated"), (0.35, "fairly distinct"), (0.5, "well separated")):
        strength = choose(f"{score}>={least}", verdict, strength)
    if columns == 1:
        # Any one column can be cut into bands with a high silhouette.
        strength = "bands of one column"
    judged = joined(", which are ", strength, " (silhouette ", number(score), ").")
    report.say(
        *("The ", number(f"SUM({sizes})", 0), " rows fall into ", k),
        choose(f"{k}=1", " cluster.", joined(" clusters", Expression(f'IFERROR({judged},".")'))),
        choose(
            f"{suggested}={k}",
            " That is the suggested number.",
            joined(" The silhouettes suggest ", Expression(suggested), "."),
        ),
    )
    report.say(_portrait("The largest", summary, 1))
    report.say(choose(f"{k}=1", "", _portrait("The smallest", summary, k)))


def _portrait(which: str, summary: Block, cluster: Cells | int) -> Expression:
    size, share, high, low = (Expression(f"INDEX({summary.column(at)},{cluster})") for at in range(1, 5))
    rows = choose(f"{size}=1", " row (", " rows (")
    return joined(
        which, " has ", number(size, 0), rows, percent(share), ") and is ", row_columns.traits(high, low), "."
    )


def _plot_rows(report: Report, source: CustomerTable, settings: _Settings, labels: Cells, room: int) -> None:
    """Both axes run from 0 to 1, so that a row can be put out of sight in the series that are not its own."""
    placing = Call("PRINCIPAL_COMPONENTS", source.data, 2, settings.standardize, settings.columns)
    header = None if source.table.has_header else ["Component 1", "Component 2"]
    places = report.live("Each row's place", placing, header=header)
    count = row_columns.plotted(labels)

    def extreme(name: str, function: str) -> Computed:
        return Computed(
            name, lambda block: f"{function}(INDEX({places.body},0,{row_columns.position(block)}))", "0.00"
        )

    ends = report.formulas("Each component's ends", 2, [extreme("Least", "MIN"), extreme("Greatest", "MAX")])

    def stretched(name: str, axis: int) -> Computed:
        cells, least, most = places.column(axis), ends.body.cell(axis, 0), ends.body.cell(axis, 1)
        return Computed(
            name,
            lambda block: f"IFERROR(({row_columns.sampled(cells, block)}-{least})/({most}-{least}),0.5)",
            "0.00",
        )

    def members(name: str, test: str) -> Computed:
        return Computed(
            name, lambda block: f"IF({block.column(0).first}{test},{block.column(2).first},-9)", "0.00"
        )

    own = Computed("Cluster", lambda block: f"IFERROR({row_columns.sampled(labels, block)}+0,0)", "0")
    groups = [members(f"Cluster {at}", f"={at}") for at in range(1, room + 1)]
    groups.append(members("Any others", f">{room}"))
    points = report.formulas("Chart data", count, [own, stretched("Across", 0), stretched("Up", 1), *groups])
    colors = [*map(styles.palette, range(room)), "BBBBBB"]
    series = [
        Series(str(group.header), points.column(at + 3).area, points.column(1).area, colors[at], "markers")
        for at, group in enumerate(groups)
    ]
    titles = ("The way in which rows differ most", "The way in which they differ next most")
    axes = (Axis(title, ";;;", -0.05, 1.05) for title in titles)
    title = "Similar rows lie close together, coloured as in the table"
    report.chart("scatter", title, series, *axes, legend=False, rows=21)
