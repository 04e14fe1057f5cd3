"""Chapter 7: bagged and boosted stumps, on deliveries whose risks are steps rather than slopes."""

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Rows
from workbooks.companion import Companion, Press

_KNOWN, _TEST = 800, 400


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(7)
    count = _KNOWN + _TEST
    carrier = random.choice(["Courier", "Own van", "Post"], count)
    hour = random.integers(6, 22, count)
    weight = random.gamma(2, 6, count).round(1)
    miles = random.integers(5, 400, count)
    temperature = random.normal(14, 10, count).round()
    in_stock, friday, gift = (random.random((3, count)) < [[0.85], [0.2], [0.25]]).astype(int)
    # Both ends of the day and of the thermometer are risky, which no straight line can express.
    log_odds = (
        -1.8 + 2.4 * (hour >= 18) + 1.9 * (hour <= 7) + 2.6 * (temperature <= 2) + 2 * (temperature >= 27)
    )
    log_odds += (
        1.8 * (weight > 20) + 0.9 * (miles > 250) - 2.1 * in_stock + 0.9 * friday + (carrier == "Post")
    )
    columns = {
        "Order No.": np.arange(50_001, 50_001 + count),
        "Late": np.where(random.logistic(size=count) < log_odds, "Yes", "No"),
        "Carrier": carrier,
        "Hour ordered": hour,
        "Weight in kg": weight,
        "Miles": miles,
        "Temperature": temperature + 0,
        "In stock": in_stock,
        "Friday": friday,
        "Gift wrapped": gift,
    }
    header, *orders = table(list(columns), *columns.values())
    return {"Orders": [header, *orders[:_KNOWN]], "Test orders": [header, *orders[_KNOWN:]]}


_OPTIONS = {"data": "Orders!A:J", "target": "Late", "test": "'Test orders'!A:J"}

COMPANION = Companion(
    file="7 Ensembles.xlsx",
    title="Ensembles: which deliveries will be late?",
    story=(
        "A furniture shop wants to warn customers whose orders will be late. A stump is a rule with one "
        "question, such as whether the order weighs over 20 kg. One stump is a poor guide; 200 that vote "
        "do well."
    ),
    guide=[
        ("Orders", "800 past orders to learn from. Very early and very late orders are both at risk."),
        ("Test orders", "400 more, which the models see only to be judged."),
        ("Bag", "200 stumps, each from a random part of the orders, with one vote each. Try another Seed."),
        (
            "Boost",
            "200 stumps, each made for the orders that those before it got wrong. Later stumps "
            "have little say. Raise Cutoff to 0.5 for fewer false warnings.",
        ),
        (
            "Scoring",
            "Boost's stumps in plain formulas, as Share writes them. Type an order to see its score.",
        ),
        (
            "Predict",
            "The automatic model, with what each column does. Predict models sets the stumps beside a forest "
            "and two regressions, which trail, as no straight line makes both frost and heat a risk.",
        ),
        (
            "Your own data",
            "Click any table of your own and press Bag, Boost or Predict. After adding rows to a table here, "
            "press Refresh.",
        ),
    ],
    data=_data,
    steps=[Press("bag", _OPTIONS), Press("boost", _OPTIONS), Press("share"), Press("predict", _OPTIONS)],
)
