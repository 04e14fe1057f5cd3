"""Segmenting the customers in order lines: by their value, or by what they buy."""

from dataclasses import dataclass
from typing import Literal

from datasmart_xl.analytics.clusters import TooManyClusters
from datasmart_xl.tables.columns import Column
from datasmart_xl.tools.buttons.segmenting.customers import (
    Customers,
    from_purchases,
    purchase_levels,
    purchases_call,
)
from datasmart_xl.tools.buttons.transactions import OrderLines
from datasmart_xl.tools.sheets.blocks import Block, Formats
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets

Basis = Literal["suggested", "value", "purchases"]

# Tastes that have no gaps between them are preferred to value once they explain this much beyond chance.
_STRONG_TASTES = 0.1


@dataclass(frozen=True)
class Grouping:
    """`choice` says in a sentence what the customers are grouped by. `spend` has each customer's total."""

    customers: Customers
    choice: str
    spend: Cells | None


@dataclass(frozen=True)
class _Tastes:
    level: Column
    structure: str
    beyond_chance: float


def grouping_of(result: ResultSheets, lines: OrderLines, basis: Basis) -> Grouping:
    found = lines.found
    has_value = basis == "value" or found.date is not None
    wants_tastes = basis == "purchases" or not has_value or (found.item and basis != "value")
    levels = purchase_levels(lines) if wants_tastes else []
    tastes = max(
        (_tastes(result, lines, level) for level in levels), key=lambda each: each.beyond_chance, default=None
    )
    # With no spend to compare them on, any real tastes say more of the customers than their visits do.
    needed = _STRONG_TASTES if lines.money else 0
    are_strong = tastes and (tastes.structure == "distinct" or tastes.beyond_chance > needed)
    by_purchases = tastes is not None and (basis == "purchases" or not has_value or bool(are_strong))
    noun = "customers" if found.customer else "orders"

    used = lines.rfm_columns if has_value else [lines.who, lines.names]
    lines.report(result, [*used, tastes.level if tastes and by_purchases else None])
    rfm = _write_rfm(result, lines) if has_value else None
    if has_value and found.item:
        note = 'Type "value" or "purchases", and press Refresh.'
        result.setting("Group by", "purchases" if by_purchases else "value", note, option="by")
    spend = rfm.whole.part(0, 3, None, 1).shown_as(rfm.shows[3]) if rfm and lines.money else None
    habits = "how recently, how often and how much" if lines.money else "how recently and how often"
    if tastes and by_purchases:
        customers = from_purchases(result, purchases_call(lines, tastes.level), noun)
        choice = f"The {noun} are grouped by what they buy, by {tastes.level.name}."
        if rfm:
            customers = Customers(customers.data, customers.count, noun, True, lambda: rfm)
            choice += f" To group them by {habits} they buy instead, change Group by below."
        return Grouping(customers, choice, spend)
    assert rfm is not None
    choice = f"The {noun} are grouped by {habits} they buy."
    if tastes:
        verdict = "no real groups" if tastes.structure == "none" else "only weak groups"
        choice += f" What they buy ({listing([level.name for level in levels])}) shows {verdict}."
    if found.item:
        choice += " To group them by what they buy instead, change Group by below."
    columns = ", ".join(map(str, rfm.header[1:]))
    customers = Customers(rfm.whole, rfm.body.area.height, noun, False, lambda: rfm, columns)
    return Grouping(customers, choice, spend)


def _tastes(result: ResultSheets, lines: OrderLines, level: Column) -> _Tastes:
    result.context.progress.step(f"Looking for tastes in {level.name}")
    try:
        _, *scan = result.evaluate(
            Call("SEGMENT_SCAN", purchases_call(lines, level), None, "spherical", False)
        )
    except TooManyClusters:
        return _Tastes(level, "none", 0.0)
    structures = {line[1] for line in scan}
    structure = next(word for word in ("distinct", "gradual", "none") if word in structures)
    margin = max(line[2] - line[3] for line in scan)
    return _Tastes(level, structure, float(margin) * (structure != "none"))


def _write_rfm(result: ResultSheets, lines: OrderLines) -> Block:
    _, when, money, order, _, quantity = lines.rfm_columns
    assert when is not None
    counted = f"by {order.name}" if order else "as the days on which a customer bought"
    spend = " times ".join(column.name for column in (money, quantity) if column)
    result.note(
        "Recency is the days from a customer's last order to the table's last date. Orders were "
        f"counted {counted}" + (f", and spend is the sum of {spend}." if money else ".")
    )
    if returns := lines.returns():
        result.note(
            f"{returns:,} lines below 0 were read as returns, which are not orders"
            + (" and lower the spend." if money else ".")
        )
    if undated := len(when.gaps()):
        result.note(f"{when.name} is empty in {undated:,} of the lines. They count for all but recency.")
    shows: Formats = {1: "#,##0", 2: "#,##0"}
    if money:
        shows = {**shows, 3: result.format_of(money)}
    return result.details.live("Every customer", lines.rfm(), shows=shows, grows="down")
