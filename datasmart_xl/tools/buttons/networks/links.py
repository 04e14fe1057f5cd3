"""The network behind the Communities button: links as they are, or links between rows that are alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import level_count
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tools.buttons.segmenting.customers import (
    Customers,
    from_purchases,
    purchase_levels,
    purchases_call,
)
from datasmart_xl.tools.buttons.table_rows import first_row
from datasmart_xl.tools.buttons.transactions import OrderLines
from datasmart_xl.tools.core.selection import with_room
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets

# Each formula on the sheet makes this graph anew, which is slow from a larger similarity matrix.
_MOST_COMPARED = 300
_TOP_SHARE = 0.2
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Links:
    """`test` makes COMMUNITY_TEST from the method, seed and resolution. `rows` are those that were linked."""

    graph: Area | Call | Cells
    test: Callable[..., Call]
    rows: Customers | None = None


def given_links(result: ResultSheets, data: Area) -> Links:
    area = with_room(result.book, data)
    table = read_table(result.book.grid(area))
    result.read(table, table.columns)
    return Links(area, lambda *search: Call("COMMUNITY_TEST", area, *search))


def linked_rows(result: ResultSheets, rows: Customers, neighbours: int | None) -> Links:
    columns = rows.columns and result.working.cell("Columns", rows.columns)
    numbered = first_row(result, rows.data) if isinstance(rows.data, Area) else None
    if rows.are_purchases and neighbours is None and rows.count <= _MOST_COMPARED:
        note = "The most alike, of the pairs with an item in common."
        share = result.setting("Share of pairs linked", _TOP_SHARE, note, "0%")
        graph = Call("R_NEIGHBORHOOD", Call("COSINE_SIMILARITY", rows.data, columns, numbered), None, share)
        # The top share of pairs varies too much from one shuffle to the next to make a good test.
        linking: tuple[Any, ...] = (_neighbours(rows.count), "cosine", None, columns)
        return Links(graph, lambda *search: Call("COMMUNITY_TEST", rows.data, *search, *linking), rows)
    note = "Each is linked to this many of its nearest. Press Refresh after a change."
    linking = (
        result.setting("Neighbours", neighbours or _neighbours(rows.count), note, option="neighbours"),
        result.setting(
            "Metric", "cosine" if rows.are_purchases else "euclidean", "Or manhattan, hamming, jaccard."
        ),
        not rows.are_purchases,
        columns,
    )
    edges = result.working.live("Links", Call("KNN_GRAPH", rows.data, *linking, numbered), grows="down").whole
    return Links(edges, lambda *search: Call("COMMUNITY_TEST", rows.data, *search, *linking), rows)


def customers_in(result: ResultSheets, lines: OrderLines, neighbours: int | None) -> Customers:
    """What each customer buys, at the item level whose communities most exceed those of shuffled data."""
    nearest, levels = neighbours or _neighbours(level_count(lines.who)), purchase_levels(lines)

    def margin(level: Column) -> float:
        result.context.progress.step(f"Looking for communities by {level.name}")
        test = Call("COMMUNITY_TEST", purchases_call(lines, level), None, None, None, nearest, "cosine")
        own, shuffled, is_real = result.evaluate(test)[1]
        return (own - shuffled) * is_real

    level = max(levels, key=margin) if len(levels) > 1 else levels[0]
    lines.report(result, [lines.who, lines.names, level])
    noun = "customers" if lines.found.customer else "orders"
    result.note(f"The {noun} are linked where they buy alike, by {level.name}.")
    return from_purchases(result, purchases_call(lines, level), noun)


def _neighbours(count: int) -> int:
    return max(1, min(_NEIGHBOURS, count // 5))
