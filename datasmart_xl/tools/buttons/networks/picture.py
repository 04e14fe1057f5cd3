"""A network drawn as a scatter chart: grey lines for the links, and a series of dots a community."""

from datasmart_xl.analytics.networks.graph import Network
from datasmart_xl.analytics.networks.polylines import Polylines
from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Series

COLOURED = len(styles.PALETTE)

_GREY, _LINK_GREY = "AAAAAA", "D5D8DC"
# The lines have room for about three times the links, and for more separate parts than there are now.
_SPARE_LINES, _MOST_LINES = 17, 60
_FEWEST_POINTS, _MOST_POINTS = 30, 600


def color_of(community: int) -> str:
    return styles.palette(community - 1) if community <= COLOURED else _GREY


def draw_network(report: Report, links: Area | Call, graph: Network, seed: Cells, labels: Cells) -> Block:
    """Adds the chart and its data, and returns the table of each node's place."""
    places = report.live(
        "Each node's place", Call("GRAPH_LAYOUT", links, seed), shows={1: "0.000", 2: "0.000"}
    )
    step = -(-graph.size // row_columns.MOST_PLOTTED_ROWS)
    dots = _dots(report, places, labels, 7 if graph.size <= 300 else 4)
    if step == 1:
        # Excel draws the last series on top, and Calc the first.
        series, title = [*dots, *_lines(report, links, graph, seed), *dots], "The network"
    else:
        series, title = dots, f"One node in {step}, without links"
    axes = (Axis("", None, -0.03, 1.03, visible=False) for _ in "xy")
    report.chart(
        "scatter", f"{title}, coloured as in the table of communities", series, *axes, legend=False, rows=31
    )
    return places


def _dots(report: Report, places: Block, labels: Cells, size: int) -> list[Series]:
    """A node is put out of sight in the series that are not its own."""

    def sampled(header: str, cells: Cells, shows: str) -> Computed:
        return Computed(header, lambda block: f"IFERROR({row_columns.sampled(cells, block)}+0,-9)", shows)

    def members(header: str, test: str) -> Computed:
        return Computed(
            header, lambda block: f"IF({block.column(0).first}{test},{block.column(2).first},-9)", "0.00"
        )

    groups = [members(f"Community {at}", f"={at}") for at in range(1, COLOURED + 1)]
    groups.append(members("Others", f">{COLOURED}"))
    columns = [
        sampled("Community", labels, "0"),
        *(sampled(axis, places.column(axis), "0.00") for axis in "XY"),
    ]
    points = report.formulas("Chart data: nodes", row_columns.plotted(labels), columns + groups)
    return [
        Series(
            str(group.header),
            points.column(at + 2).area,
            points.column(1).area,
            color_of(at),
            "markers",
            size,
        )
        for at, group in enumerate(groups, 1)
    ]


def _lines(report: Report, links: Area | Call, graph: Network, seed: Cells) -> list[Series]:
    count = min(Polylines(graph).lines + _SPARE_LINES, _MOST_LINES)
    points = min(max(_FEWEST_POINTS, len(graph.weights) // 3), _MOST_POINTS)
    lines = report.live(
        "Chart data: links. If there are too many, some are left out.",
        Call("GRAPH_LINES", links, seed, count, points),
        shows=dict.fromkeys(range(2 * count), "0.000"),
    )
    return [
        Series("Links", lines.column(2 * at + 1).area, lines.column(2 * at).area, _LINK_GREY, "thin")
        for at in range(count)
    ]
