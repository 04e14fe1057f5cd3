"""Association rules against mlxtend, on the Groceries data and on synthetic baskets."""

from functools import partial

import numpy as np

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from datasmart_xl import call
from datasmart_xl.cells.values import Rows


def shopping(random: np.random.Generator, count: int, items: int = 500) -> Rows:
    """A basket a row: part of one of 100 recipes, and a few items picked by popularity."""
    shares = 1 / np.arange(5, items + 5)
    shares /= shares.sum()
    recipes = random.choice(items, (100, 5), p=shares)
    drawn = np.hstack([recipes[random.integers(0, 100, count)], random.choice(items, (count, 10), p=shares)])
    kept = random.random(drawn.shape) < [1, *[0.6] * 4, *[0.3] * 10]
    names = [f"product {number}" for number in range(items)]
    baskets = [
        [names[item] for item in dict.fromkeys(row[keep].tolist())]
        for row, keep in zip(drawn, kept, strict=True)
    ]
    return [[*basket, *[None] * (drawn.shape[1] - len(basket))] for basket in baskets]


def _mlxtend(rows: Rows, support: float, confidence: float) -> Rows:
    import pandas
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    encoder = TransactionEncoder()
    bought = encoder.fit_transform([[item.strip() for item in row if item] for row in rows])
    itemsets = fpgrowth(pandas.DataFrame(bought, columns=encoder.columns_), support, use_colnames=True)
    rules = association_rules(itemsets, min_threshold=confidence - 1e-12)
    rules = rules[(rules.consequents.map(len) == 1) & (rules.lift >= 1)].sort_values(
        "confidence", ascending=False
    )
    found = (
        [", ".join(r.antecedents), *r.consequents, r.support, r.confidence, r.lift]
        for r in rules.itertuples()
    )
    return [["If", "Then", "Support", "Confidence", "Lift"], *found]


def _judge(*answers: Rows) -> str:
    ours, theirs = ({(frozenset(row[0].split(", ")), row[1]) for row in rows[1:]} for rows in answers)
    return (
        f"the same {len(ours):,} rules" if ours == theirs else f"{len(ours):,} rules against {len(theirs):,}"
    )


def _race(rows: Rows, support: float, confidence: float) -> Race:
    arguments = (rows, support, confidence)
    return Race(partial(call, "ASSOCIATION_RULES", *arguments), partial(_mlxtend, *arguments), _judge)


def _groceries() -> Rows:
    from tests.support import shared_rows

    return shared_rows("public/groceries.csv")


def _refusal(_: np.random.Generator) -> Race:
    rows = _groceries()
    return Race(lambda: [call("ASSOCIATION_RULES", rows, 0.0001, 0.1)[0][1:]])


def _pairs(random: np.random.Generator, scale: int) -> tuple[Rows]:
    baskets = enumerate(shopping(random, 1000 * scale, 100), 1)
    return ([["Order", "Product"], *([order, item] for order, row in baskets for item in row if item)],)


_PEER = "mlxtend's FP-growth"
COMPARISONS = [
    Comparison("rules, Groceries at support 0.001", _PEER, lambda _: _race(_groceries(), 0.001, 0.5)),
    Comparison("rules, 200,000 baskets", _PEER, lambda random: _race(shopping(random, 200_000), 0.002, 0.5)),
    Comparison("refusing Groceries at support 0.0001", "", _refusal, goal=None),
]
WORKLOADS = [
    Workload("FREQUENT_ITEMSETS", _pairs),
    Workload("ASSOCIATION_RULES", _pairs),
    Workload("RECOMMEND", lambda random, scale: ([["product 1"], ["product 2"]], *_pairs(random, scale))),
    *(Workload(name, _pairs) for name in ("BEST_RULES", "NEXT_OFFERS", "OFFER_HITS")),
    Workload("baskets", lambda random, scale: ToolInput({"Sales": _pairs(random, scale)[0]})),
]
