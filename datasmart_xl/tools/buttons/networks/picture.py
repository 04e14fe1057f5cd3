"""A network drawn as a scatter chart: grey lines for the links, dots for each community, and a few names."""

from dataclasses import replace

from datasmart_xl.analytics.networks.graph import Network
from datasmart_xl.analytics.networks.polylines import Polylines
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

COLOURED = len(styles.PALETTE)

_GREY, _LINK_GREY = "AAAAAA", "D5D8DC"
_MOST_LINKED_NODES = 1_500
# The lines have room for about three times the links, and for more separate parts than there are now.
_SPARE_LINES, _MOST_LINES = 7, 40
_FEWEST_POINTS, _MOST_POINTS = 30, 600
_CANDIDATES, _MOST_NAMED = 40, 10
# The share of the picture that one letter of a name takes across, and that a name takes upwards.
_LETTER, _LINE = 0.009, 0.05


def color_of(community: int) -> str:
    return styles.palette(community - 1) if community <= COLOURED else _GREY


def draw_network(
    result: ResultSheets, links: Area | Call | Cells, graph: Network, nodes: Block, seed: Cells, prefix: str
) -> None:
    """`prefix` goes before each name, as "Row " does before a number."""
    count = min(max(nodes.column("Community").values), COLOURED)
    points = result.working.live(
        "Points", Call("COMMUNITY_MAP", links, nodes.whole, count, _CANDIDATES, seed)
    )
    size = 6 if graph.size <= 300 else 4
    dots = [
        Series(
            f"Community {at + 1}",
            points.column(4 + 2 * at).area,
            points.column(3 + 2 * at).area,
            color_of(at + 1) if at < count else _GREY,
            "markers",
            size,
            in_legend=at < count,
        )
        for at in range(count + 1)
    ]
    names = _names(result, points, prefix)
    series, title = [*dots, *names], "A sample of the nodes, without links"
    if graph.size <= _MOST_LINKED_NODES:
        # Excel draws the last series on top, and Calc the first.
        series, title = (
            [
                *dots,
                *_lines(result, links, graph, seed),
                *(replace(each, in_legend=False) for each in dots),
                *names,
            ],
            "The network",
        )
    axes = Axis("", None, -0.08, 1.12, visible=False), Axis("", None, -0.04, 1.06, visible=False)
    result.chart("scatter", title, series, *axes, legend=True, rows=25, wide=True)


def _names(result: ResultSheets, points: Block, prefix: str) -> list[Series]:
    """The leading nodes whose names do not run into each other."""
    kept: list[tuple[object, float, float]] = []
    for name, x, y in list(zip(*(points.column(at).values for at in range(3)), strict=True))[:_CANDIDATES]:
        room = _LETTER * len(prefix + cell_text(name))
        if len(kept) < _MOST_NAMED and all(
            abs(x - at) > room + _LETTER or abs(y - up) > _LINE for _, at, up in kept
        ):
            kept.append((name, x, y))
    labels = result.working.values("Named", [["Name"], *([name] for name, *_ in kept)]).column(0)
    # A chart's names are fixed, so each point is looked up by its name and leaves the picture if that is
    # gone.
    place = f"MATCH({labels.first},{points.column(0)},0)"
    columns = [Computed(axis, f"IFERROR(INDEX({points.column(axis)},{place}),-1)") for axis in "XY"]
    xs, ys = map(result.working.formulas("", len(kept), columns).column, "XY")
    return [
        Series(
            prefix + cell_text(name),
            ys.cell(at).area,
            xs.cell(at).area,
            styles.TEXT,
            "markers",
            2,
            "name",
            False,
        )
        for at, (name, *_) in enumerate(kept)
    ]


def _lines(result: ResultSheets, links: Area | Call | Cells, graph: Network, seed: Cells) -> list[Series]:
    count = min(Polylines(graph).lines + _SPARE_LINES, _MOST_LINES)
    points = min(max(_FEWEST_POINTS, len(graph.weights) // 3), _MOST_POINTS)
    lines = result.working.live("Links", Call("GRAPH_LINES", links, seed, count, points))
    return [
        Series(
            "Links",
            lines.column(2 * at + 1).area,
            lines.column(2 * at).area,
            _LINK_GREY,
            "thin",
            in_legend=False,
        )
        for at in range(count)
    ]
