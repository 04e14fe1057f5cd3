"""The Communities button."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.networks import Method, named_graph
from datasmart_xl.tables.layouts.graphs import holds_graph
from datasmart_xl.tools.buttons.networks.gexf import gexf
from datasmart_xl.tools.buttons.networks.picture import COLOURED, color_of, draw_network
from datasmart_xl.tools.buttons.segmenting import layouts
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, Unrecorded, tool
from datasmart_xl.tools.core.files import write_new_file
from datasmart_xl.tools.core.selection import selected_block, with_room
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, choose, joined, number
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Format, SetFormula

Layout = Literal["links", layouts.Layout]

# Each formula on the sheet makes the graph anew, which is slow from a larger similarity matrix.
_MOST_COMPARED = 300
_NEIGHBOURS = 10
_NAMED_MEMBERS = 3
_SUMMARY = ["Community", "Size", "Share", "Best connected"]


def _suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    if holds_graph(context.book.grid(area)):
        return {"data": area, "layout": "links"}
    return layouts.suggest_source(context)[0]


@tool("Communities", group="Explore", icon="DatabaseRelationships", order=30, suggest=_suggest)
def communities(
    context: Context,
    data: Annotated[
        Area, Arg("A matrix or list of links, or customers and what they bought.", label="Table")
    ],
    layout: Annotated[Layout, "Links as they are, or rows to be linked by how alike they are."] = "links",
    columns: Annotated[
        str | None, Arg("For a table: the headers to use, with commas between them.", default="all numbers")
    ] = None,
    ids: IdsOption = None,
    items: ItemsOption = None,
    neighbours: Annotated[
        int | None, Arg("Link each row to this many of its nearest.", minimum=1, default="suggested")
    ] = None,
    method: Annotated[Method, "best, or divisive to cut in two repeatedly."] = "best",
    export: Annotated[bool, Arg("Also save the network for Gephi.", label="Export GEXF")] = False,
    file: Annotated[
        str | None,
        Unrecorded("Where to save it. Nothing is overwritten.", default="in Documents", label="GEXF file"),
    ] = None,
) -> Outcome:
    """Find the groups in a network, or among customers who buy alike, and draw them in colour.

    Up to 300 customers are linked where the cosine similarity of their purchases is in the top fifth. More
    customers, and rows of measurements, are linked to their ten nearest. The picture shows links for up to
    1,500 nodes, and a sample of the nodes beyond that.
    """
    report = Report(context, "Communities", f"Communities in {data.sheet}")
    links: Area | Call = with_room(context.book, data)
    source = used = None
    if layout != "links":
        source = layouts.source_of(report, data, layout, columns, ids, items)
        used = row_columns.columns_setting(report, source.table, source.chosen)
        purchases = layout != "table" or all(map(layouts.is_ticked, source.chosen))
        links = _links_between_rows(report, source, used, purchases, neighbours)
    graph, names = named_graph(
        context.book.grid(links) if isinstance(links, Area) else Grid(links.evaluate(context.book))
    )
    if not len(graph.weights):
        raise InputError(f"{data} gives no links, so there are no communities to find.")

    how = report.setting("Method", method, "best or divisive.")
    resolution = report.setting("Resolution", 1, "Above 1 gives smaller communities.")
    seed = report.setting("Seed", 0, "Another number starts the search and the drawing elsewhere.")
    finding = Call("COMMUNITIES", links, how, seed, resolution)
    summary = _summary_frame(report, described=source is not None)
    nodes = report.live("Every node", finding, shows={0: styles.TEXT_FORMAT, 1: "0"}, grows="down")
    labels = nodes.column("Community")
    degrees = report.live("Each node's links", Call("NODE_DEGREE", links)).column("Weighted degree")
    score = report.figure(
        "Modularity",
        Call("MODULARITY", links, nodes.whole),
        "Links inside communities, beyond chance.",
        "0.0000",
    )
    _fill_summary(report, summary, nodes, degrees)
    by_row = bool(source and source.area and not source.table.names)
    _say_findings(report, summary, labels, degrees, score, by_row)
    if source:
        lined_up = _lined_up(report, source, nodes)
        describing = Call("CLUSTER_SUMMARY", source.data, lined_up, None, used, 3 * COLOURED)
        _write_top_items(report, describing, summary.column(-1))
    places = draw_network(report, links, graph, seed, labels)
    if source and source.write_matrix:
        source.write_matrix(report)
    outcome = report.finish()
    if not (export or file):
        return outcome
    points = list(zip(places.column("X").values, places.column("Y").values, strict=True))
    content = gexf(graph, names, labels.values, points, list(map(color_of, labels.values)))
    path = write_new_file(file, f"{data.sheet} network", ".gexf", content)
    return Outcome(
        outcome.edits, f"The network was saved as {path}.", details={**outcome.details, "file": str(path)}
    )


def _links_between_rows(
    report: Report, source: layouts.CustomerTable, columns: Cells, purchases: bool, neighbours: int | None
) -> Call:
    first_row = source.area and row_columns.first_row(report, source.area, source.table)
    if purchases and neighbours is None and len(source.table) <= _MOST_COMPARED:
        share = report.setting(
            "Share of pairs linked", 0.2, "The most alike, of the pairs with an item in common.", "0%"
        )
        least = report.setting("Least similarity (r)", None, "From 0 to 1. If given, it replaces the share.")
        return Call(
            "R_NEIGHBORHOOD", Call("COSINE_SIMILARITY", source.data, columns, first_row), least, share
        )
    count = neighbours or max(1, min(_NEIGHBOURS, len(source.table) // 5))
    return Call(
        "KNN_GRAPH",
        source.data,
        report.setting("Neighbours", count, "Each row is linked to this many of its nearest."),
        report.setting("Metric", "cosine" if purchases else "euclidean", "Or manhattan, hamming, jaccard."),
        report.setting("Standardise", not purchases, "TRUE makes each column count equally."),
        columns,
        first_row,
    )


def _lined_up(report: Report, source: layouts.CustomerTable, nodes: Block) -> Cells:
    """Each row's community, with a gap wherever the table has an empty row or a subtotal."""
    table, labels = row_columns.measured_rows(source.table, source.chosen), nodes.column("Community")
    if int(table.rows[-1] - table.rows[0]) < len(table):
        return nodes.whole.part(0, 1, None, 1)

    def looked_up(block: Block) -> str:
        return f'IFERROR(INDEX({labels},MATCH({block.column(0).first},{nodes.column("Node")},0)),"")'

    columns = [source.names, Computed("Community", looked_up, "0")]
    block = report.formulas("Every row", table.height - table.has_header, columns)
    cells = block.whole.area.part(int(not table.has_header), 1, None, 1)
    return Cells(cells, table.per_row(labels.values, "Community"))


def _summary_frame(report: Report, described: bool) -> Block:
    """Placed first, as the picture's key, and filled in once the tables that it reads have their places."""
    header = _SUMMARY + ["What sets it apart (its mean vs that of the rest)"] * described
    rows = [[None] * len(header) for _ in range(COLOURED)]
    shows: dict[str | int, str] = {
        0: styles.KEY_FORMAT,
        1: "#,##0",
        2: "0%",
        3: styles.TEXT_FORMAT,
        4: styles.TEXT_FORMAT,
    }
    summary = report.values("The largest communities", [header, *rows], shows=shows)
    report.edits.append(Format(summary.whole.area.part(width=3), align="center"))
    report.edits += styles.colour_key(summary.column(0).area)
    return summary


def _fill_summary(report: Report, summary: Block, nodes: Block, degrees: Cells) -> None:
    labels, names = nodes.column("Community"), nodes.column("Node")
    # Sorts by community, then from the best connected; the row number settles ties.
    order = f"{labels.first}+(1-{degrees.first}/MAX({degrees}))/2+ROW()/10^11"
    keys = report.formulas(
        "", labels.area.height, [Computed("Sort key", f'IFERROR({order},"")', "0.000")], beside=True
    )
    key, community, size = keys.column(0), summary.column(0).first, summary.column("Size").first

    def member(rank: int) -> str:
        name = f'INDEX({names},MATCH(SMALL({key},COUNTIF({labels},"<"&{community})+{rank}),{key},0))'
        return name if rank == 1 else f'IF({size}<{rank},"",", "&{name})'

    formulas = (
        f'IF({row_columns.position(summary)}>MAX({labels}),"",{row_columns.position(summary)})',
        f'IF({community}="","",COUNTIF({labels},{community}))',
        f'IF({size}="","",{size}/COUNT({labels}))',
        f'IF({size}="","",IFERROR({"&".join(map(member, range(1, _NAMED_MEMBERS + 1)))},""))',
    )
    report.edits += [SetFormula(summary.column(at).area, f"={text}") for at, text in enumerate(formulas)]
    longest = max(len(str(name)) for name in names.values[:200])
    report.edits.append(
        Format(summary.column(3).area, width=min(70, max(20, _NAMED_MEMBERS * (longest + 2))))
    )


def _say_findings(
    report: Report, summary: Block, labels: Cells, degrees: Cells, score: Cells, by_row: bool
) -> None:
    lone = f"COUNTIF({degrees},0)"
    count = f"MAX({labels})-{lone}"
    report.say(
        *("The ", number(f"COUNT({labels})", 0), " nodes form ", number(count, 0)),
        choose(f"{count}=1", " community", " communities"),
        choose(f"{lone}=0", "", joined(", apart from ", number(lone, 0), " with no links")),
        *(
            ". Modularity is ",
            number(score, 3),
            ", on a scale where a random grouping scores about 0 and none above 1.",
        ),
    )
    report.say(
        *("The largest has ", number(summary.column("Size").cell(), 0), " members. Its best connected: "),
        *("rows " * by_row, summary.column(3).cell(), "."),
    )


def _write_top_items(report: Report, describing: Call, copy: Cells) -> None:
    traits = report.live(
        "What sets each community apart (its mean vs that of the rest)",
        describing,
        shows={0: "0", 1: "#,##0", 2: "0%", 3: styles.TEXT_FORMAT, 4: styles.TEXT_FORMAT},
    )
    row_columns.fit_sentences(report, traits, (3, 4))
    report.edits.append(Format(traits.whole.area.part(width=3), align="center"))
    high, low = traits.column("High in"), traits.column("Low in")
    in_use = f"ISNUMBER({traits.column(0).first})"
    report.edits.append(
        SetFormula(copy.area, f"={choose(in_use, row_columns.traits(high.first, low.first), '')}")
    )
    report.edits.append(Format(copy.area, width=22 + max(map(row_columns.sentence_width, (high, low)))))
    report.say(choose(f"LEN({copy.cell()})=0", "", joined("It is ", copy.cell(), ".")))
