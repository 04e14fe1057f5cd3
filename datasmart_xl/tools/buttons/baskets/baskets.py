"""The Baskets button."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.offers import EVIDENCE
from datasmart_xl.tables.layouts.baskets import Layout
from datasmart_xl.tools.buttons.baskets.sources import BasketSource, from_range, order_lines_in, ways_to_read
from datasmart_xl.tools.buttons.transactions import ItemsOption, OrderLines
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import find_column, selected_block, table_in
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_CHANCE, _SIZE_ONLY, _REAL = (words.lower() for words in EVIDENCE)
_ENOUGH_RULES = 3
_LEAST_ROOM, _MOST_ROOM = 50, 2_000
_CHARTED, _CLOSEST = 8, 5
_OFFERS = 3


def _suggest(context: Context) -> dict[str, Any]:
    area = selected_block(context)
    lines = order_lines_in(context.book, area)
    return {"data": area} | ({"ids": lines.offer(None), "items": lines.offer(None)} if lines else {})


@tool("Baskets", group="Explore", icon="AccountingFormat", order=50, suggest=_suggest)
def baskets(
    context: Context,
    data: Annotated[Area, Arg("A list of sales, a 0/1 matrix, or one basket a row.", label="Baskets")],
    layout: Annotated[Layout, "Settles how the baskets are laid out, if that is in doubt."] = "auto",
    ids: Annotated[
        str | None,
        Arg(
            "For a list of sales: the column that names the basket.",
            default="suggested",
            label="Basket column",
        ),
    ] = None,
    items: ItemsOption = None,
    min_support: Annotated[
        float | None,
        Arg("The least share of baskets that a rule covers.", 0, 1, "5 baskets", "Least support"),
    ] = None,
    min_confidence: Annotated[
        float | None, Arg("How often a rule must be right.", 0, 1, "any", "Least confidence")
    ] = None,
    max_length: Annotated[int | None, Arg("The most items in a rule.", 2, None, "3", "Most items")] = None,
    consequent: Annotated[
        str | None, Arg("List only the rules that lead to this item.", default="any", label="Then item")
    ] = None,
    absences: Annotated[bool, "Count not buying an item as an item."] = False,
) -> Outcome:
    """Find which items are bought together, and what to offer each customer next.

    Rules that repeat a shorter one or could be chance are dropped, and the rest are ranked by what they are
    worth. In order lines it tries orders and then customers as the baskets, and items and then their groups,
    until it finds rules. If you give a threshold and no rule is beyond chance, it lists those that meet it.
    """
    result = ResultSheets(context, "Rules", f"Bought together in {data.sheet}", details="list")
    settings = (
        result.setting("Least support", min_support, "Empty means 5 baskets.", "0.0#%", "min_support"),
        result.setting(
            "Least confidence", min_confidence, "How often a rule must be right.", "0%", "min_confidence"
        ),
        result.setting("Most items in a rule", max_length, "Empty means 3.", option="max_length"),
        result.setting(
            "Then item",
            consequent,
            "Only rules that lead to this item. Empty means any.",
            option="consequent",
        ),
        absences or None,
    )
    lines = order_lines_in(context.book, data) if layout == "auto" else None
    if ids or items:
        lines = OrderLines.of(*table_in(context.book, data), item=items)
    basket = find_column(lines.table.columns, ids, "Basket column") if lines and ids else None
    ways = ways_to_read(lines, basket) if lines else [from_range(result, data, layout)]
    best = _best_way(result, ways, settings)
    best.source.report(result)
    if best.source is not ways[0]:
        result.note(f"{ways[0].level} within each {ways[0].noun} was tried first, and gave too few rules.")

    is_asked = min_support is not None or min_confidence is not None
    shows: dict[str | int, str] = {
        "Baskets": "#,##0",
        "Confidence": "0%",
        "Lift": "0.00",
        "Extra baskets": "#,##0",
    }
    shows["Worth"] = with_decimals(result.format_of(best.source.money), 0) if best.source.money else "0"
    room = min(max(_LEAST_ROOM, 2 * best.count), _MOST_ROOM)
    heading = "Rules, by what they are worth" if best.count else "The nearest to being rules"
    call = best.source.rules(*settings, room=room, evidence=best.evidence)
    rules = result.details.live(heading, call, shows=shows)
    listed = sum(map(bool, rules.column("If").values))
    if best.count:
        _say_rules(result, best, rules)
        _draw_rules(result, best.source, rules, min(best.count, _CHARTED))
    else:
        _say_none(result, best.source, rules if listed else None)
    _write_table(result, best, rules, 10 if best.count or is_asked else _CLOSEST)
    _write_offers(result, best.source)
    return result.finish(rules=best.count or listed * is_asked)


@dataclass(frozen=True)
class _Way:
    """How many rules a reading of the data gives, and the least evidence that they have."""

    source: BasketSource
    count: int
    evidence: str


def _best_way(result: ResultSheets, sources: Sequence[BasketSource], settings: Sequence[Any]) -> _Way:
    """The first with enough real rules, or else the one with most.

    Failing that, rules that only single out big buyers still say which customers to approach.
    """
    real, by_size, near = [], [], []
    for source in sources:
        result.context.progress.step(f"Looking for rules among {source.level or 'the items'}")
        rules = result.evaluate(source.rules(*settings, room=_MOST_ROOM, evidence=_CHANCE))
        evidence = [str(rule[-1]).lower() for rule in rules if rule[0]][1:]
        real.append(_Way(source, evidence.count(_REAL), _REAL))
        if real[-1].count >= _ENOUGH_RULES:
            return real[-1]
        if source.noun == "customer":
            by_size.append(_Way(source, evidence.count(_SIZE_ONLY), _SIZE_ONLY))
        near += [source] * bool(evidence)
    for ways in (real, by_size):
        if any(way.count for way in ways):
            return max(ways, key=lambda way: way.count)
    return _Way((near or sources)[0], 0, _CHANCE)


def _in_words(rules: Block, source: BasketSource) -> Expression:
    """The first rule."""
    given, then, confidence, lift = (
        rules.column(name).cell() for name in ("If", "Then", "Confidence", "Lift")
    )
    return joined(
        *(percent(confidence), f" of {source.noun}s with ", given, " also have ", then),
        *(", against ", percent(f"{confidence}/{lift}"), f" of all {source.noun}s."),
    )


def _say_rules(result: ResultSheets, way: _Way, rules: Block) -> None:
    source, count = way.source, f"COUNT({rules.column('Lift')})"
    some = joined(number(count, 0), choose(f"{count}=1", " rule", " rules"))
    if way.evidence == _REAL:
        headline = joined(
            some, choose(f"{count}=1", " is", " are"), " beyond chance. The best: ", _in_words(rules, source)
        )
    else:
        headline = joined(
            "No items have a real pull on each other, but ", some, " can pick out likely buyers."
        )
        result.say(
            "These rules hold only because customers who buy a lot buy more of everything. They show whom to "
            "approach, and not what to bundle or shelve together."
        )
    result.headline(choose(f"{count}=0", "No rule meets the settings.", headline), weak=way.evidence != _REAL)
    extra = joined(
        number(rules.column("Extra baskets").cell(), 0), f" more {source.noun}s than chance would give"
    )
    if source.money:
        worth = in_format(rules.column("Worth").cell(), rules.shows[6])
        extra = joined(extra, ", worth ", worth, f" in {source.money_name}")
    best = (
        "That is " if way.evidence == _REAL else joined("The best: ", _in_words(rules, source), " That is ")
    )
    result.say(
        choose(f"{count}=0", "", joined(best, extra, ". Rules that only repeat a shorter one are left out."))
    )


def _say_none(result: ResultSheets, source: BasketSource, nearest: Block | None) -> None:
    result.headline("No items are bought together more often than chance explains.", weak=True)
    if nearest:
        result.say("The nearest to a rule could be luck: ", _in_words(nearest, source))
    result.say(f"More {source.noun}s, or wider groups of items, may show a pattern.")


def _draw_rules(result: ResultSheets, source: BasketSource, rules: Block, count: int) -> None:
    given, then = (rules.column(name).first for name in ("If", "Then"))
    sizes = rules.column("Worth" if source.money else "Extra baskets")
    columns = [
        Computed("Rule", f'IF({given}="","",LEFT({given},32)&" → "&LEFT({then},26))', styles.TEXT_FORMAT),
        Computed("Size", f"N({sizes.first})", sizes.shows),
    ]
    bars = result.working.formulas("", count, columns)
    measure = source.money_name if source.money else f"{source.noun.capitalize()}s"
    title = f"{measure} beyond what chance would give"
    series = [Series(title, bars.column(1).area, bars.column(0).area, label="value")]
    result.chart("bar", title, series, Axis(), Axis(minimum=0), rows=max(7, 4 + count), wide=True)


def _write_table(result: ResultSheets, way: _Way, rules: Block, rows: int) -> None:
    plural = f"{way.source.noun}s"
    shown: dict[str, Cells] = {
        "If they buy": rules.column("If"),
        "They also buy": rules.column("Then"),
        plural.capitalize(): rules.column("Baskets"),
        "How often": rules.column("Confidence"),
        "Times as likely": rules.column("Lift"),
    }
    if not way.count:
        shown["Evidence"] = rules.column("Evidence")
    else:
        shown[f"Extra {plural}"] = rules.column("Extra baskets")
        shown |= {"Worth": rules.column("Worth")} if way.source.money else {}
    result.table("The best rules" if way.count else "The nearest to being rules", shown, rows)


def _write_offers(result: ResultSheets, source: BasketSource) -> None:
    top = result.setting(f"Offers for each {source.buyer}", _OFFERS, "Press Refresh after a change.")
    sheet = result.another_sheet("offers")
    hits = result.working.live("Hit rates", source.offers("OFFER_HITS", top), shows={1: "0.0%", 2: "#,##0"})
    sheet.live(f"What to offer each {source.buyer} next", source.offers("NEXT_OFFERS", top), grows="across")
    if not hits.column("Tested").value:
        result.say(
            f"The sheet “{sheet.sheet}” offers the best sellers, since no {source.buyer} has two "
            "items to learn from."
        )
        return
    ours, plain = (percent(hits.column("Hit rate").cell(at), 1) for at in (0, 1))
    personal = joined(" of the time, against ", plain, " for offering the best sellers.")
    result.say(
        *(
            f"The sheet “{sheet.sheet}” lists ",
            top,
            f" offers for each {source.buyer}. With one purchase hidden for ",
        ),
        *(hits.column("Tested").cell(), " of them, the offers included it ", ours),
        choose(
            f'{hits.column(0).cell()}="Personal"',
            personal,
            " of the time. They are the best sellers that each lacks, since personal offers did no better.",
        ),
    )
