"""The lecture's two topics: association rules in a garden centre, and which seedlings survive a winter."""

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Rows
from workbooks.companion import Companion, Press

_RECEIPTS, _SEEDLINGS = 900, 240
# Each errand has its share of the visits, and the chance of each item on such a visit.
_ERRANDS = (
    (0.24, {"Tomato seeds": 0.8, "Seed trays": 0.7, "Compost": 0.6, "Labels": 0.35}),
    (0.20, {"Grass seed": 0.8, "Lawn feed": 0.65, "Rake": 0.25}),
    (0.14, {"Bird feeder": 0.55, "Peanuts": 0.85, "Nest box": 0.25}),
    (0.22, {"Fern": 0.6, "Clay pot": 0.75, "Compost": 0.45}),
    (0.20, {"Rose bush": 0.7, "Secateurs": 0.4, "Gloves": 0.55}),
)
_IMPULSES = {"Coffee": 0.35, "Gloves": 0.08, "Twine": 0.1, "Watering can": 0.07}


def _receipts(random: np.random.Generator) -> Rows:
    rows: Rows = [["Receipt", "Item"]]
    for receipt in range(50_001, 50_001 + _RECEIPTS):
        errands = random.choice(
            len(_ERRANDS), 1 + (random.random() < 0.2), p=[share for share, _ in _ERRANDS]
        )
        chances = [*_IMPULSES.items(), *(pair for errand in errands for pair in _ERRANDS[errand][1].items())]
        bought = {item for item, chance in chances if random.random() < chance}
        rows += [[receipt, item] for item in sorted(bought)]
    return rows


def _seedlings(random: np.random.Generator) -> Rows:
    height = random.integers(8, 61, _SEEDLINGS)
    site = random.choice(["Open", "Sheltered"], _SEEDLINGS)
    log_odds = -2.9 + 0.07 * height + 1.5 * (site == "Sheltered")
    survived = np.where(random.logistic(size=_SEEDLINGS) < log_odds, "Yes", "No")
    return table(
        ["Seedling ID", "Survived", "Height", "Site"], range(1, _SEEDLINGS + 1), survived, height, site
    )


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(11)
    return {"Receipts": _receipts(random), "Seedlings": _seedlings(random)}


COMPANION = Companion(
    file="10 Baskets and survival.xlsx",
    title="Baskets and survival: what sells together, and what lasts the winter?",
    story=(
        "A garden centre wants to know what to shelve side by side, and which of its young trees need "
        "shelter. Association rules answer the first question, and logistic regression the second."
    ),
    guide=[
        ("Receipts", "A line for each item on about 900 receipts."),
        ("Seedlings", "240 young trees: their height in centimetres, their site, and whether they survived."),
        (
            "Rules",
            "A rule must beat chance and every shorter rule. Coffee is the commonest item, yet no rule leads "
            "to it. Type Compost as the Then item to see what sells it. The sheet of offers has three "
            "suggestions for each receipt.",
        ),
        (
            "Predict",
            "The chance of surviving, from height and site. Predict models has the regression, whose "
            "odds ratios say what shelter and each centimetre do. To test an interaction, type "
            '=LOGREG_STATS(Seedlings!B:B,Seedlings!C:D,"Height*Site") and see whether AIC falls.',
        ),
        (
            "Your own data",
            "Clear Receipts and paste baskets beside items at A1. Or click a list of sales, a 0/1 matrix or"
            " one basket a row, and press Baskets.",
        ),
    ],
    data=_data,
    steps=[
        Press("baskets", {"data": "Receipts!A:B"}),
        Press("predict", {"data": "Seedlings!A:D", "target": "Survived"}),
    ],
)
