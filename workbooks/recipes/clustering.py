"""Chapter 2: segments among the customers of a made-up tea merchant."""

import numpy as np

from datasmart_xl.cells.values import DateSerial, Rows
from workbooks.companion import Companion, Press

# The teas of each taste, with their prices.
_SHELVES = (
    {"Assam": 6.5, "Ceylon": 6.0, "Earl Grey": 7.0, "Breakfast blend": 5.5, "Lapsang": 8.0},
    {"Sencha": 9.5, "Matcha": 18.0, "Jasmine": 8.5, "Genmaicha": 7.5, "Oolong": 12.0},
    {"Camomile": 4.5, "Peppermint": 4.0, "Rooibos": 5.0, "Ginger": 4.5, "Hibiscus": 4.5},
    {"Gift box": 29.0, "Teapot": 34.0, "Sampler": 15.0, "Cups": 22.0},
)
# How many trade accounts there are of each kind, and their typical figures.
_TRADE = (
    (70, (14, 85, 35, 30, 3)),
    (45, (5, 520, 12, 9, 11)),
    (35, (3, 160, 70, 45, 6)),
)


def _orders(random: np.random.Generator) -> Rows:
    prices = {tea: price for shelf in _SHELVES for tea, price in shelf.items()}
    orders = []
    for customer, taste in enumerate(random.choice(len(_SHELVES), 160, p=[0.36, 0.27, 0.22, 0.15]), 1):
        last_day = 46_380 - int(min(random.exponential(55), 300))
        for _ in range(3 + random.poisson(3)):
            tea = str(random.choice(list(_SHELVES[taste] if random.random() < 0.85 else prices)))
            day = DateSerial(int(random.integers(46_023, last_day + 1)))
            orders.append([day, f"Customer {customer:03}", tea, prices[tea] * int(random.integers(1, 4))])
    return [["Date", "Customer", "Item", "Amount"], *sorted(orders)]


def _accounts(random: np.random.Generator) -> Rows:
    figures = np.vstack([typical * random.lognormal(0, 0.2, (count, 5)) for count, typical in _TRADE])
    header = ["Account", "Orders a quarter", "Average order", "Green tea %", "Days to pay", "Years with us"]
    shuffled = random.permutation(figures).round().clip(1).tolist()
    return [header, *([f"Account {number:03}", *row] for number, row in enumerate(shuffled, 1))]


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(2)
    return {"Orders": _orders(random), "Accounts": _accounts(random)}


COMPANION = Companion(
    file="2 Clustering.xlsx",
    title="Clustering: which kinds of customer do we have?",
    story=(
        "A tea merchant sends one newsletter to everybody. It would rather send a few, each about the teas "
        "that its readers like, but nobody has sorted the customers into kinds. Clustering finds the kinds "
        "from what people bought. The same button then sorts the trade accounts by how they order and pay."
    ),
    guide=(
        ("Orders", "A year of web orders, one row a purchase. Paste your own over it."),
        ("Accounts", "One row a trade account, with five measurements. Paste your own over it."),
        (
            "Segments",
            "Made by Segment from Orders. What the customers buy shows clear groups, so it grouped them by "
            "that. Type over a segment's name, and the sheet of rows follows. Set Group by to value "
            "and press "
            "Refresh to group them by recency, orders and spend instead.",
        ),
        (
            "Segments 2",
            "Made by Segment from Accounts. The columns are in different units, so they are standardised. "
            "Set Standardise to FALSE and press Refresh to see the average order drown out the rest.",
        ),
        ("RFM", "Made by Prepare from Orders: how recently, how often and how much each customer bought."),
        (
            "With a formula",
            "=SEGMENTS(Accounts!A1:F151) names the segments, and SEGMENT_LABELS gives each account its own. "
            "KMEANS_LABELS and KMEANS_CENTERS are plain k-means, for a number of clusters that you choose.",
        ),
        ("With your own data", "If it has another number of rows, go to the result and press Refresh."),
    ),
    data=_data,
    steps=(
        Press("segment", {"data": "Orders!A:D"}),
        Press("segment", {"data": "Accounts!A:F"}),
        Press("prepare", {"data": "Orders!A:D"}),
    ),
)
