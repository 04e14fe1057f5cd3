"""The Communities button."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.networks import Method, named_graph
from datasmart_xl.tables.layouts.graphs import holds_graph, link_ends
from datasmart_xl.tools.buttons.networks.gexf import gexf
from datasmart_xl.tools.buttons.networks.links import Links, customers_in, given_links, linked_rows
from datasmart_xl.tools.buttons.networks.picture import COLOURED, color_of, draw_network
from datasmart_xl.tools.buttons.segmenting import customers as sources
from datasmart_xl.tools.buttons.table_rows import report_filled_rows
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption, OrderLines
from datasmart_xl.tools.core.columns import Columns, Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, Unrecorded, tool
from datasmart_xl.tools.core.files import write_new_file
from datasmart_xl.tools.core.selection import selected_block, table_in
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, choose, joined, number
from datasmart_xl.tools.sheets.result import ResultSheets

Layout = Literal["links", sources.Layout]

_BRIDGES = 5


def _suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    if holds_graph(context.book.grid(area)):
        return {"data": area, "layout": "links"}
    suggested = sources.suggest_source(context)
    if suggested["layout"] != "baskets":
        area, table = table_in(context.book, area)
        if ends := link_ends(table):
            return suggested | {"data": area.part(0, ends[0].index, None, 2), "layout": "links"}
    return suggested


@tool("Communities", group="Explore", icon="DatabaseRelationships", order=30, suggest=_suggest)
def communities(
    context: Context,
    data: Annotated[
        Area, Arg("A matrix or list of links, or customers and what they bought.", label="Table")
    ],
    layout: Annotated[Layout, "Links as they are, or rows to be linked by how alike they are."] = "links",
    columns: Columns = None,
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
    roles: Roles = None,
) -> Outcome:
    """Find the groups in a network, or among customers who buy alike, and say whether they could be chance.

    The picture names the leading nodes, and a table lists those that bridge communities. Up to 300 customers
    are linked where the cosine similarity of their purchases is in the top fifth. More customers, and the
    rows of a table, are linked to their ten nearest. The picture shows links for up to 1,500 nodes.
    """
    result = ResultSheets(context, "Communities", f"Communities in {data.sheet}", details="nodes")
    if layout == "links":
        links = given_links(result, data)
    elif layout == "transactions":
        lines = OrderLines.of(*table_in(context.book, data), customer=ids, item=items)
        links = linked_rows(result, customers_in(result, lines, neighbours), neighbours)
    elif layout == "table":
        rows, chosen = sources.from_table(result, data, columns, roles)
        assert rows.table is not None
        report_filled_rows(result, rows.table, chosen)
        links = linked_rows(result, rows, neighbours)
    else:
        read = sources.from_baskets if layout == "baskets" else sources.from_customer_columns
        links = linked_rows(result, read(result, data), neighbours)
    graph, names = named_graph(_grid_of(result, links.graph))
    if not len(graph.weights):
        raise InputError(f"{data} gives no links, so there are no communities to find.")

    how = result.setting("Method", method, "best or divisive.")
    resolution = result.setting(
        "Resolution", 1, "Above 1 gives smaller communities. Press Refresh after a change."
    )
    seed = result.setting("Seed", 0, "Another number starts the search and the drawing elsewhere.")
    finding = Call("COMMUNITIES", links.graph, how, seed, resolution)
    nodes = result.details.live("Every node", finding, shows={0: styles.TEXT_FORMAT, 1: "0"}, grows="down")
    degrees = result.details.live("Each node's links", Call("NODE_DEGREE", links.graph)).column(
        "Weighted degree"
    )
    summary = result.working.live(
        "Communities",
        Call("COMMUNITY_SUMMARY", links.graph, nodes.whole, COLOURED),
        shows={0: "0", 1: "#,##0", 2: "0%", 3: "0%"},
    )
    test = result.working.live("Test", links.test(how, seed, resolution), shows={0: "0.00", 1: "0.00"})
    result.figure(
        "Modularity",
        Call("MODULARITY", links.graph, nodes.whole),
        "Of the network that is drawn: how much its links stay inside communities.",
        "0.0000",
    )
    prefix = "Row " if links.rows and links.rows.table and not links.rows.table.names else ""
    _say_findings(result, links, nodes, degrees, summary, test, prefix)
    draw_network(result, links.graph, graph, nodes, seed, prefix)
    _write_tables(result, links, nodes, summary, prefix)
    details = {"communities": max(nodes.column(1).values), "beyond_chance": test.column(2).value}
    if not (export or file):
        return result.finish(**details)
    labels, points = (
        nodes.column(1).values,
        [(x, y) for _, x, y in result.evaluate(Call("GRAPH_LAYOUT", links.graph, seed))[1:]],
    )
    content = gexf(graph, names, labels, points, list(map(color_of, labels)))
    path = write_new_file(file, f"{data.sheet} network", ".gexf", content)
    return result.finish(f"The network was saved as {path}.", file=str(path), **details)


def _grid_of(result: ResultSheets, graph: Area | Call | Cells) -> Grid:
    if isinstance(graph, Area):
        return result.book.grid(graph)
    return Grid(result.evaluate(graph) if isinstance(graph, Call) else graph.rows or [])


def _say_findings(
    result: ResultSheets, links: Links, nodes: Block, degrees: Cells, summary: Block, test: Block, prefix: str
) -> None:
    labels, noun = nodes.column("Community"), links.rows.noun if links.rows else "nodes"
    own, shuffled, is_real = (test.column(at).cell() for at in range(3))
    lone = f"COUNTIF({degrees},0)"
    count = f"MAX({labels})-{lone}"
    some = joined(number(count, 0), choose(f"{count}=1", " community", " communities"))
    real = joined(
        *("The ", number(f"COUNT({labels})", 0), f" {noun} form ", some),
        *(choose(f"{lone}=0", "", joined(", apart from ", number(lone, 0), " with no links")), "."),
    )
    chance = joined("The ", some, " among these ", number(f"COUNT({labels})", 0), f" {noun} could be chance.")
    result.headline(choose(str(is_real), real, chance), weak=not is_real.value)
    scored = (
        f"In a test that links {noun} to their nearest few, the best grouping"
        if links.rows
        else "The grouping"
    )
    random = (
        "in shuffled data" if links.rows else "for the best grouping of a random network with as many links"
    )
    result.say(
        *(f"{scored} has a modularity of ", own, ", against ", shuffled, f" {random}. "),
        choose(
            str(is_real),
            "So the communities are more than chance.",
            "Luck could give that, so do not act on these groups.",
        ),
    )
    result.say(
        *("The largest has ", summary.column("Size").cell(), " members. Its best connected: "),
        *("rows " * bool(prefix), summary.column("Best connected").cell(), "."),
    )


def _write_tables(result: ResultSheets, links: Links, nodes: Block, summary: Block, prefix: str) -> None:
    shown = {
        "Community": summary.column(0),
        "Members": summary.column("Size"),
        "Links inside": summary.column("Links inside"),
        "Best connected" + " rows" * bool(prefix): summary.column("Best connected"),
    }
    if links.rows:
        describing = Call(
            "CLUSTER_SUMMARY",
            links.rows.data,
            nodes.whole,
            2,
            links.rows.columns and result.working.cell("Columns", links.rows.columns),
            COLOURED,
        )
        traits = result.working.live("Traits", describing)
        high, low = (traits.column(name).first for name in ("High in", "Low in"))
        either = Computed(
            "Traits", f'IF(LEN({high})>0,"High in "&{high},IF(LEN({low})>0,"Low in "&{low},""))'
        )
        shown["What sets it apart (vs the rest)"] = result.working.formulas("", COLOURED, [either]).column(0)
    result.table("The largest communities", shown)
    bridges = result.working.live(
        "Bridges",
        Call("BRIDGES", links.graph, nodes.whole, _BRIDGES),
        shows={0: "General", 1: "0", 2: "0", 3: "0%"},
    )
    headers = (prefix.strip() or "Name", "Community", "Bridges to", "Links outside its own")
    result.table("Who bridges the communities", {name: bridges.column(at) for at, name in enumerate(headers)})
