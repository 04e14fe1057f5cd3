"""The rules worth acting on, and what to offer each customer next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np

from datasmart_xl.cells import results
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.baskets import (
    Absences,
    Confidence,
    LayoutChoice,
    Then,
    listed_items,
    padded,
    to_mine,
)
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.core.features import row_names
from datasmart_xl.functions.order_lines import Names, Quantities, keys_of, line_totals, owned_lines
from datasmart_xl.tables.keys import header_for_names
from datasmart_xl.tables.layouts.baskets import Layout, Purchases, basket_table, read_baskets, read_items
from datasmart_xl.tables.table import Table

if TYPE_CHECKING:
    from datasmart_xl.analytics.baskets.itemsets import Baskets
    from datasmart_xl.analytics.baskets.offers import Offers
    from datasmart_xl.analytics.baskets.significance import JudgedRules

Owners = Annotated[Grid, "Baskets in any layout or, with items, the order or customer of each line."]
Items = Annotated[Grid | None, Arg("What each line was for.", default="baskets holds the items")]
Amounts = Annotated[Grid | None, Arg("The money on each line. Below 0 is a return.", default="none")]
Dates = Annotated[Grid | None, Arg("The date of each line.", default="none")]
OfferCount = Annotated[int, Arg("How many items to offer each customer.", 1, 20)]

Evidence = Literal["beyond chance", "large baskets only", "could be chance"]

# By `Strength`.
EVIDENCE = ("Could be chance", "Large baskets only", "Beyond chance")

_SHOP = [["bread", "butter"]] * 36 + [["tea", "milk"]] * 24 + [["bread", None]] * 3 + [["tea", None]]


@dataclass(frozen=True)
class _Sales:
    """`values` is each item's mean spend by its buyers, and `days` when each purchase was first made."""

    purchases: Purchases
    heading: str
    owners: list[Cell]
    values: np.ndarray | None = None
    days: np.ndarray | None = None


def _sales(
    baskets: Grid,
    items: Grid | None,
    layout: Layout,
    amounts: Grid | None,
    quantities: Grid | None,
    dates: Grid | None,
    names: Grid | None = None,
    by_day: bool = False,
) -> _Sales:
    if items is None:
        if amounts or quantities or dates or names:
            raise InputError(
                "amounts, quantities, dates and names need a column of baskets and one of items beside them."
            )
        found = read_baskets(baskets, layout)
        return _Sales(found, *_basket_names(basket_table(baskets, layout), found))
    who, what, how_much, how_many, when, called = owned_lines(
        baskets, items, amounts, quantities, dates, names
    )
    (owners, owner_names), (products, product_names) = keys_of(who, called), keys_of(what)
    # An ID's undated lines count as one day, before any other.
    line_days = np.nan_to_num(when.dates(blanks=True)) if when else np.zeros(len(who))
    if when and by_day:
        visits, owners = np.unique(np.floor(line_days) * len(owner_names) + owners, return_inverse=True)
        owner_names = range(len(visits))
    money = line_totals(how_much, how_many, len(who))
    sold, width = (products >= 0) & (money >= 0), max(len(product_names), 1)
    pairs, which = np.unique((owners * width + products)[sold], return_inverse=True)
    if not len(pairs):
        raise InputError(f"{items.label} lists nothing that was bought.")
    purchases = Purchases(
        len(owner_names), list(map(cell_text, product_names)), *np.divmod(pairs, width), np.ones(width, bool)
    )
    values = days = None
    if how_much:
        values = np.bincount(products[sold], money[sold], width) / np.maximum(
            np.bincount(purchases.items, None, width), 1
        )
    if when:
        days = np.full(len(pairs), np.inf)
        np.minimum.at(days, which, line_days[sold])
    return _Sales(purchases, header_for_names(called or who), list(owner_names), values, days)


def _basket_names(table: Table, found: Purchases) -> tuple[str, list[Cell]]:
    """A heading and a name for each basket: its ID if it has one, or else its number."""
    first = table.columns[0]
    if found.count < len(table):
        return header_for_names(first), list(keys_of(first)[1])
    if table.names and cell_text(first.values[0]).strip() not in found.names:
        return header_for_names(first), row_names(first, np.arange(len(table)))
    return "Basket", list(range(1, found.count + 1))


@cached
def _judged(
    baskets: "Baskets",
    values: np.ndarray,
    wanted: np.ndarray,
    support: float | None,
    confidence: float,
    longest: int,
) -> "JudgedRules":
    from datasmart_xl.analytics.baskets.significance import judged_rules

    return judged_rules(baskets, values, wanted, support, confidence, longest)


@cached
def _offers(baskets: "Baskets", top: int, days: np.ndarray | None) -> "Offers":
    from datasmart_xl.analytics.baskets.offers import next_offers

    return next_offers(baskets, top, days)


@cell_function(
    "Baskets",
    example=Example((_SHOP,), [["If", "Then", "Baskets", "Confidence"], ["milk", "tea", 24, 1]]),
)
def best_rules(
    baskets: Owners,
    items: Items = None,
    amounts: Amounts = None,
    min_support: Annotated[
        float | None, Arg("The least share of baskets that hold all the items.", 0, 1, "5 baskets")
    ] = None,
    min_confidence: Confidence = 0.0,
    max_length: Annotated[int, Arg("The most items in a rule.", 2)] = 3,
    consequent: Then = None,
    absences: Absences = False,
    layout: LayoutChoice = "auto",
    room: Annotated[int, Arg("The list is cut or padded to this many rules.", 1, 100_000)] = 50,
    evidence: Annotated[Evidence, "The weakest evidence that a listed rule may have."] = "beyond chance",
    dates: Annotated[
        Grid | None, Arg("With these, a basket is one ID's lines of one day.", default="none")
    ] = None,
    quantities: Quantities = None,
) -> Rows:
    """Association rules without the redundant ones, tested against chance and ranked by what they are worth.

    Each set of items gets one rule, in its surest direction. Extra baskets is how many more baskets hold the
    whole rule than the best shorter rule predicts. Worth is that times the mean spend on Then.

    | Evidence | Meaning |
    |---|---|
    | Beyond chance | It beats every shorter rule, allowing for the rules tried and the baskets' sizes. |
    | Large baskets only | The items do go together, but only as all items do in large baskets. |
    | Could be chance | Among so many rules, luck would give one as good. |

    The support is raised where it would give more than 60,000 sets of items.
    """
    sales = _sales(baskets, items, layout, amounts, quantities, dates, by_day=True)
    found, names = to_mine(sales.purchases, absences)
    wanted = np.zeros(len(names), bool) if consequent is None else read_items(consequent, names)
    values = (
        np.ones(len(names))
        if sales.values is None
        else np.pad(sales.values, (0, len(names) - len(sales.values)))
    )
    rules = _judged(found, values, wanted | ~wanted.any(), min_support, min_confidence, max_length)
    header = ["If", "Then", "Baskets", "Confidence", "Lift", "Extra baskets", "Worth", "Evidence"]
    count = min(room, np.count_nonzero(rules.strength >= EVIDENCE.index(evidence.capitalize())))
    worth = rules.worth * (np.nan if sales.values is None else 1)
    rows = results.table(
        header,
        listed_items(rules.antecedents[:count], names, " + "),
        [names[item] for item in rules.consequents[:count].tolist()],
        *(part[:count] for part in (rules.counts, rules.confidence, rules.lift, rules.extra, worth)),
        [EVIDENCE[strength] for strength in rules.strength[:count].tolist()],
    )
    return padded(rows, room)


@cell_function("Baskets", example=Example((_SHOP, None, 1), [["Basket", "Offer 1", "Because of"], [1]]))
def next_offers(
    baskets: Owners,
    items: Items = None,
    top: OfferCount = 3,
    amounts: Amounts = None,
    dates: Dates = None,
    names: Names = None,
    layout: LayoutChoice = "auto",
    quantities: Quantities = None,
) -> Rows:
    """For each customer, the items that they have not bought and are likeliest to.

    Each item is predicted from the others by ridge regression, among the 1,500 commonest. If that does not
    beat the best sellers on held-out purchases, each customer is offered the best sellers that they lack. The
    last column is the purchase that most suggests the first offer. OFFER_HITS says how often the offers are
    right.
    """
    sales = _sales(baskets, items, layout, amounts, quantities, dates, names)
    results.check_size(len(sales.owners) + 1, top + 2, "Lower top.")
    found = _offers(to_mine(sales.purchases)[0], top, sales.days)
    spelled = np.array([*sales.purchases.names, None], object)
    header = [sales.heading, *(f"Offer {at + 1}" for at in range(top)), "Because of"]
    return results.table(header, sales.owners, *spelled[found.items].T, spelled[found.because])


@cell_function(
    "Baskets", example=Example((_SHOP, None, 1), [["Offers", "Hit rate", "Tested"], ["Personal", 1, 15]])
)
def offer_hits(
    baskets: Owners,
    items: Items = None,
    top: OfferCount = 3,
    amounts: Amounts = None,
    dates: Dates = None,
    layout: LayoutChoice = "auto",
    quantities: Quantities = None,
) -> Rows:
    """How often NEXT_OFFERS includes a purchase that was hidden from it, beside offering the best sellers.

    Each of up to 5,000 customers who bought two items or more has one hidden: with `dates`, the newest. The
    first row is for NEXT_OFFERS, and says whether its offers are Personal or are the Best sellers too.
    """
    sales = _sales(baskets, items, layout, amounts, quantities, dates)
    found = _offers(to_mine(sales.purchases)[0], top, sales.days)
    return results.table(
        ["Offers", "Hit rate", "Tested"],
        ["Personal" if found.is_personal else "Best sellers", "Best sellers"],
        np.array([found.hits, found.best_seller_hits]) / (found.tested or np.nan),
        [found.tested] * 2,
    )
