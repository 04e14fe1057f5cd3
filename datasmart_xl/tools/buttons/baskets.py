"""The Baskets button."""

from dataclasses import dataclass
from typing import Annotated, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.tables.layouts.baskets import Layout, basket_table, read_baskets
from datasmart_xl.tools.buttons.transactions import ItemsOption, Transactions
from datasmart_xl.tools.core.declaration import Arg, Context, Offer, Outcome, tool
from datasmart_xl.tools.core.selection import selected_block, table_in, with_room
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.report import Block, Computed, Formats, Report
from datasmart_xl.workbook.edits import Axis, ColorScale, Format, Series

_SUPPORTS = (0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_CONFIDENCES = (0.5, 0.25, 0.1)
_ENOUGH_RULES = 30
# A rule that rests on fewer baskets is mostly chance.
_FEWEST_BASKETS = 10
_LEAST_ROOM, _MOST_ROOM = 500, 20_000
_MOST_PLOTTED = 1000
_COMMONEST = 15
_SHARES: Formats = {"Support": "0.00%", "Confidence": "0.0%", "Lift": "0.00"}
_BASKET_WORDS = ("order", "basket", "invoice", "transaction", "receipt")


def _suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    table = basket_table(context.book.grid(area), "auto")
    headers = [column.header for column in table.columns if column.header]
    ids = items = ""
    if table.has_header and len(table.columns) > 2:
        listing = Transactions.guess(area, table)
        # A first column that numbers the lines does not make each line a basket.
        is_list = table.names is None or table.names.kind == "number"
        if listing.is_likely and listing.who and listing.what and is_list:
            orders = (header for header in headers if header.lower().startswith(_BASKET_WORDS))
            dated = listing.when.header if listing.when else None
            ids = next((header for header in orders if header != dated), listing.who.name)
            items = listing.what.name
            if [ids, items] == headers[:2] and len(headers) == 3 and table.columns[2].kind == "number":
                ids = items = ""  # Basket, item and amount are read as they are.
    return {"data": area, "ids": Offer(ids, headers), "items": Offer(items, headers)}


@tool("Baskets", group="Explore", icon="AccountingFormat", order=50, suggest=_suggest)
def baskets(
    context: Context,
    data: Annotated[Area, Arg("A list of sales, a 0/1 matrix, or one basket a row.", label="Baskets")],
    layout: Annotated[Layout, "Settles how the baskets are laid out, if that is in doubt."] = "auto",
    ids: Annotated[
        str | None, Arg("For a wide list of sales: the column that names the basket.", label="Basket column")
    ] = None,
    items: ItemsOption = None,
    min_support: Annotated[
        float | None,
        Arg("The least share of baskets that a rule covers.", 0, 1, "suggested", "Least support"),
    ] = None,
    min_confidence: Annotated[
        float | None, Arg("How often a rule must be right.", 0, 1, "suggested", "Least confidence")
    ] = None,
    max_length: Annotated[
        int | None, Arg("The most items in a rule.", 2, None, "no limit", "Most items")
    ] = None,
    consequent: Annotated[
        str | None, Arg("List only the rules that lead to this item.", default="any", label="Then item")
    ] = None,
    absences: Annotated[bool, "Count not buying an item as an item."] = False,
) -> Outcome:
    """Find which items are bought together, and what to suggest for a cart.

    The sheet ranks the rules by confidence, plots support against confidence, and lists the commonest items.
    A threshold that you leave empty is lowered until there are 30 rules, or a rule would rest on under ten
    baskets (fewer in a small table).
    """
    source: Area | Call = with_room(context.book, data)
    if ids or items:
        source, layout = Transactions.guess(*table_in(context.book, data)).pivot(ids, items, None), "matrix"
    grid = context.book.grid(source) if isinstance(source, Area) else Grid(source.evaluate(context.book))
    report = Report(context, "Rules", f"Bought together in {data.sheet}")
    context.progress.step("Looking for thresholds")
    bought = read_baskets(grid, layout)
    support, confidence, rules = _thresholds(
        grid, bought.count, min_support, min_confidence, (max_length, consequent, 1, absences, layout)
    )
    settings = _Settings(
        report.setting(
            "Least support", support, "The share of all baskets that hold a rule's items.", "0.0#%"
        ),
        report.setting("Least confidence", confidence, "The share of the If baskets that hold Then.", "0%"),
        report.setting("Most items in a rule", max_length, "Empty means no limit."),
        report.setting("Then item", consequent, "Only rules that lead to this item. Empty means any."),
        report.setting("Least lift", 1, "Above 1, If makes Then likelier."),
        report.setting("Absences", absences, "TRUE counts not buying an item as an item."),
        report.setting("Layout", layout, "auto, matrix, pairs or rows."),
    )
    _write(report, source, settings, min(max(_LEAST_ROOM, 2 * rules), _MOST_ROOM), len(bought.names))
    return report.finish()


def _thresholds(
    grid: Grid, count: int, support: float | None, confidence: float | None, others: tuple[Any, ...]
) -> tuple[float, float, int]:
    """The strictest thresholds that give enough rules, or else the loosest, and how many rules they give."""
    fewest = min(_FEWEST_BASKETS, max(2, count / 25), count * _SUPPORTS[0])
    supports = [support] if support is not None else [s for s in _SUPPORTS if s * count >= fewest - 1e-9]
    confidences = _CONFIDENCES if confidence is None else (confidence,)
    found: dict[tuple[float, float], int] = {}
    for least in supports:
        try:
            rules = evaluate("ASSOCIATION_RULES", grid, least, confidences[-1], *others)[1:]
        except InputError:
            if not found:
                raise
            break
        found |= {(sure, least): sum(rule[3] >= sure - 1e-12 for rule in rules) for sure in confidences}
        if found[confidences[0], least] >= _ENOUGH_RULES:
            break
    enough = [pair for pair, rules_found in found.items() if rules_found >= _ENOUGH_RULES]
    sure, least = max(enough) if enough else min(found)
    return least, sure, found[sure, least]


@dataclass(frozen=True)
class _Settings:
    support: Cells
    confidence: Cells
    length: Cells
    consequent: Cells
    lift: Cells
    absences: Cells
    layout: Cells


def _write(report: Report, source: Area | Call, settings: _Settings, room: int, items: int) -> None:
    arguments = (source, *vars(settings).values())
    rules = report.live("Rules, surest first", Call("ASSOCIATION_RULES", *arguments, room), shows=_SHARES)
    report.edits.append(ColorScale(rules.column("Lift").area))
    common = report.live(
        "Commonest items",
        Call("FREQUENT_ITEMSETS", source, 0, 1, settings.layout, min(items, _COMMONEST)),
        shows={"Count": "#,##0", "Support": "0.0%"},
    )
    cart = report.setting(
        "Cart", _telling_item(rules, common), "Items with commas between them, to get suggestions."
    )
    suggested = report.live(
        "Suggestions for the cart",
        Call("RECOMMEND", cart, source, 5, settings.support, None, settings.layout, 5),
        shows=_SHARES,
    )
    for names in (rules.column("If"), rules.column("Then"), suggested.column("Item"), suggested.column("If")):
        longest = max(len(name or "") for name in (*names.values[:200], *common.column("Items").values))
        report.edits.append(Format(names.area, width=min(70, longest + 4)))
    total = report.figure(
        "Rules found", Expression(f"ROWS({Call('ASSOCIATION_RULES', *arguments)})-1"), shows="#,##0"
    )
    _say_findings(report, rules, common, total, room)
    _plot_rules(report, rules, min(room, _MOST_PLOTTED))
    shares = [Series("Share of baskets", common.column("Support").area, common.column("Items").area)]
    report.chart(
        "bar", "The commonest items", shares, Axis("Item"), Axis("Share of baskets", "0%", 0), rows=20
    )


def _telling_item(rules: Block, common: Block) -> str:
    """An item that is the whole If of a good rule, or else the commonest."""
    items = list(filter(None, common.column("Items").values))
    return next(filter(items.__contains__, rules.column("If").values), common.column("Items").value)


def _say_findings(report: Report, rules: Block, common: Block, total: Cells, room: int) -> None:
    baskets = number(f"{common.column('Count').cell()}/{common.column('Support').cell()}", 0)
    lifts = rules.column("Lift")
    report.say(
        # An error in the rules must not read as "no rules".
        *("In ", baskets, " baskets, ", number(f"{total}+0*LEN({rules.whole.cell()})", 0)),
        choose(f"{total}=1", " rule meets the settings", " rules meet the settings"),
        choose(f"{total}>{room}", f"; the first {room:,} are listed.", "."),
        choose(f"{total}=0", " Lower the least support or confidence.", ""),
    )

    def of(column: str, row: object) -> Expression:
        return Expression(f"INDEX({rules.column(column)},{row})")

    def condition(row: object) -> Expression:
        return Expression(f'SUBSTITUTE({of("If", row)},", "," and ")')

    surest = joined(
        *("The surest: ", percent(of("Confidence", 1)), " of baskets with ", condition(1)),
        *(" also hold ", of("Then", 1), "."),
    )
    top = f"MATCH(MAX({lifts}),{lifts},0)"
    strongest = joined(
        *("The highest lift listed: baskets with ", condition(top), " are ", number(f"MAX({lifts})", 1)),
        *(" times as likely as the average basket to hold ", of("Then", top), "."),
    )
    for sentence in (surest, strongest):
        report.say(choose(f"{total}=0", "", sentence))


def _plot_rules(report: Report, rules: Block, count: int) -> None:
    """A rule is put below the axis in the series that is not its own."""
    support, confidence, lift = (rules.column(name) for name in ("Support", "Confidence", "Lift"))

    def group(name: str, test: str) -> Computed:
        shown = f"IF(INT({lift.first}){test},{confidence.first},-9)"
        return Computed(name, f"IF(ISNUMBER({lift.first}),{shown},-9)", "0.00")

    groups = [group("Lift under 2", "<2"), group("Lift 2 to 3", "=2"), group("Lift 3 or more", ">2")]
    across = Computed("Support", f"IF(ISNUMBER({support.first}),{support.first},0)", "0.00%")
    points = report.formulas("Chart data", count, [across, *groups])
    series = [
        Series(str(each.header), points.column(at).area, points.column(0).area, color, "markers", 6)
        for at, (each, color) in enumerate(
            zip(groups, ("A6B8CF", styles.palette(0), styles.palette(4)), strict=True), 1
        )
    ]
    title = "Support and confidence of " + (
        "each listed rule" if count == lift.area.height else f"the first {count:,} rules"
    )
    report.chart(
        "scatter", title, series, Axis("Support", "0.0%", 0), Axis("Confidence", "0%", 0, 1), rows=20
    )
