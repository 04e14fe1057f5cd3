"""What is bought together."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.tables.layouts.baskets import Layout, Purchases, read_baskets, read_items

if TYPE_CHECKING:
    from datasmart_xl.analytics.baskets.itemsets import Baskets
    from datasmart_xl.analytics.baskets.rules import Rules

BasketRange = Annotated[Grid, "A 0/1 matrix with headers, two columns of id and item, or one basket a row."]
Support = Annotated[float, Arg("The least share of baskets that hold all the items.", minimum=0, maximum=1)]
Confidence = Annotated[float, Arg("The least share of the If baskets that hold Then.", minimum=0, maximum=1)]
Length = Annotated[int | None, Arg("The most items in a set or a rule.", minimum=1, default="no limit")]
LayoutChoice = Annotated[Layout, 'How the baskets are laid out: "matrix", "pairs" or "rows".']
Then = Annotated[Grid | None, Arg("The item or items that Then may be.", default="any")]
Absences = Annotated[bool, "Whether lacking an item, as in Milk = 0, counts as an item."]
Room = Annotated[
    int | None,
    Arg("Cuts or pads the list to this many rows, so that it keeps its size.", 1, 1_000_000, "as found"),
]

_SHOP = [["bread", "butter"], ["bread", "butter"], ["bread", "jam"], ["tea", None]]
_RULE_HEADER = ["If", "Then", "Support", "Confidence", "Lift"]


def to_mine(purchases: Purchases, absences: bool = False) -> tuple["Baskets", list[str]]:
    from datasmart_xl.analytics.baskets.itemsets import Baskets
    from datasmart_xl.analytics.baskets.mining import with_absences

    baskets = Baskets(purchases.count, len(purchases.names), purchases.owners, purchases.items)
    if not absences:
        return baskets, purchases.names
    missable = np.flatnonzero(purchases.missable)
    return with_absences(baskets, missable), purchases.names + [f"{purchases.names[i]} = 0" for i in missable]


@cached
def _rules(
    baskets: "Baskets",
    support: float,
    confidence: float,
    lift: float,
    longest: int | None,
    wanted: NDArray[np.bool_],
) -> "Rules":
    from datasmart_xl.analytics.baskets.mining import association_rules

    return association_rules(baskets, support, confidence, lift, longest, wanted)


def listed_items(members: NDArray[np.int32], names: list[str], separator: str = ", ") -> list[str]:
    """Each row of items as one text."""
    texts = np.empty(len(members), object)
    lengths = (members >= 0).sum(axis=1)
    spelled = np.array(names, object)
    for length in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == length)
        texts[rows] = list(
            map(separator.join, zip(*spelled[members[rows, -length:]].T.tolist(), strict=True))
        )
    return texts.tolist()


def padded(rows: Rows, room: int | None) -> Rows:
    return rows + [[None] * len(rows[0]) for _ in range((room or 0) + 1 - len(rows))]


def _rule_columns(rules: "Rules", chosen: slice | NDArray[np.int64], names: list[str]) -> list[list]:
    measures = (measure[chosen].tolist() for measure in (rules.support, rules.confidence, rules.lift))
    consequents = [names[item] for item in rules.consequents[chosen].tolist()]
    return [listed_items(rules.antecedents[chosen], names), consequents, *measures]


@cell_function(
    "Baskets",
    example=Example(
        (_SHOP, 0.5),
        [["Items", "Count", "Support"], ["bread", 3, 0.75], ["butter", 2, 0.5], ["bread, butter", 2, 0.5]],
    ),
)
def frequent_itemsets(
    baskets: BasketRange,
    min_support: Support = 0.01,
    max_length: Length = None,
    layout: LayoutChoice = "auto",
    room: Room = None,
) -> Rows:
    """The sets of items that enough baskets hold, commonest first.

    In a `matrix`, a number above 0 is a purchase, and a text column gives items such as `Working = Yes`.
    `pairs` are a basket's id beside an item, and perhaps an amount. `rows` hold a basket each, a cell an
    item or all in one cell with commas between, and may start with an id. An item counts once a basket.
    """
    from datasmart_xl.analytics.baskets import mining

    found, names = to_mine(read_baskets(baskets, layout))
    members, counts = (part[:room] for part in mining.frequent_itemsets(found, min_support, max_length))
    return padded(
        table(["Items", "Count", "Support"], listed_items(members, names), counts, counts / found.count), room
    )


@cell_function(
    "Baskets", example=Example((_SHOP, 0.5, 0.8), [_RULE_HEADER, ["butter", "bread", 0.5, 1, 1.333]])
)
def association_rules(
    baskets: BasketRange,
    min_support: Support = 0.01,
    min_confidence: Confidence = 0.5,
    max_length: Length = None,
    consequent: Then = None,
    min_lift: Annotated[float, Arg("The least lift. 0 keeps every rule.", minimum=0)] = 1.0,
    absences: Absences = False,
    layout: LayoutChoice = "auto",
    room: Room = None,
) -> Rows:
    """Rules of the form "baskets with these items also hold that one", by falling confidence.

    Support is the share of all baskets that hold both sides. Confidence is the share of the baskets with
    If that also hold Then. Lift is the confidence over Then's share of all baskets. A rule that equals a
    threshold is kept, and `max_length` counts both sides. FREQUENT_ITEMSETS describes the layouts.

    Settings that give more rules than a sheet holds are refused, with a support that fits.
    """
    found, names = to_mine(read_baskets(baskets, layout), absences)
    wanted = np.zeros(len(names), bool) if consequent is None else read_items(consequent, names)
    rules = _rules(found, min_support, min_confidence, min_lift, max_length, wanted | ~wanted.any())
    return padded(table(_RULE_HEADER, *_rule_columns(rules, slice(room), names)), room)


@cell_function(
    "Baskets",
    example=Example(
        ("bread", _SHOP, 1),
        [["Item", "If", "Support", "Confidence", "Lift"], ["butter", "bread", 0.5, 0.667, 1.333]],
    ),
)
def recommend(
    cart: Annotated[Grid, "The items already chosen: a cell each, or in one cell with commas between."],
    baskets: BasketRange,
    top: Annotated[int, Arg("The most items to suggest.", minimum=1)] = 5,
    min_support: Support = 0.01,
    min_confidence: Confidence = 0.1,
    layout: LayoutChoice = "auto",
    room: Room = None,
) -> Rows:
    """Items to add to a cart, each with the rule that suggests it, by falling confidence.

    Only rules whose If is all in the cart, and whose lift is at least 1, count. An item that no basket holds
    is an error, since it is usually misspelled.
    """
    from datasmart_xl.analytics.baskets.rules import best_for_cart

    found, names = to_mine(read_baskets(baskets, layout))
    chosen = read_items(cart, names)
    rules = _rules(found, min_support, min_confidence, 1.0, int(chosen.sum()) + 1, np.ones(len(names), bool))
    conditions, items, *measures = _rule_columns(rules, best_for_cart(rules, chosen)[:top][:room], names)
    return padded(table(["Item", "If", *_RULE_HEADER[2:]], items, conditions, *measures), room)
