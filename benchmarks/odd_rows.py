"""Faults planted in real tables: how many are missed in the top 20, against scikit-learn's two detectors.

Each table gets eight faults of one kind. The peers see the numbers, standardised, and the categories as 0/1
columns, with their default settings. For each table and kind, the better of the two counts.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race, Workload
from datasmart_xl import call
from datasmart_xl.cells.values import DateSerial, Rows

SHARED = Path(__file__).parents[2] / "shared"
PLANTED, LISTED = 8, 20

Random = np.random.Generator
# A fault changes a data frame in place, at these rows.
Fault = Callable[[Any, np.ndarray, Random], None]


def _scaled(column: str, *factors: float) -> Fault:
    def plant(frame: Any, rows: np.ndarray, random: Random) -> None:
        frame[column] = frame[column].astype(float)
        frame.loc[rows, column] *= random.choice(factors, len(rows))

    return plant


def _swapped(column: str) -> Fault:
    """Each row takes the value of a row at least a third of the ranks away, which is odd only here."""

    def plant(frame: Any, rows: np.ndarray, random: Random) -> None:
        ordered = frame[column].sort_values()
        places = ordered.index.get_indexer(rows) + len(frame) * random.uniform(1 / 3, 2 / 3, len(rows))
        frame.loc[rows, column] = ordered.to_numpy()[places.astype(int) % len(frame)]

    return plant


def _mismatched(column: str, given: str) -> Fault:
    """Each row takes a label that never comes with its label in the other column."""

    def plant(frame: Any, rows: np.ndarray, random: Random) -> None:
        seen, every = frame.groupby(given)[column].agg(set), set(frame[column])
        frame.loc[rows, column] = [random.choice(sorted(every - seen[own])) for own in frame.loc[rows, given]]

    return plant


def _repeated(frame: Any, rows: np.ndarray, random: Random) -> None:
    frame.loc[rows] = frame.loc[rows - 3].set_axis(rows)


_CARDS = (
    "exports/card-payments.xlsx",
    ["TRANS DATE", "BILLING GROSS AMT", "MERCHANT NAME", "CARD NUMBER", "TRANS CAC DESC 1", "Directorate"],
)
_ORDERS = (
    "exports/orders.xlsx",
    [
        "Order Date",
        "Customer Name",
        "State",
        "Region",
        "Category",
        "Sub-Category",
        "Product Name",
        "Sales",
        "Quantity",
    ],
)
_STORES = ("exports/store-weeks.xlsx", ["Store", "Date", "Weekly_Sales"])
_CHURN = (
    "exports/churn.xlsx",
    ["tenure", "InternetService", "StreamingTV", "Contract", "MonthlyCharges", "TotalCharges"],
)
_HOUSES = (
    "exports/houses.xlsx",
    ["Neighborhood", "OverallQual", "YearBuilt", "GrLivArea", "GarageArea", "SalePrice"],
)
_RETAIL = ("public/series/retail_months.csv", ["ds", "y"])
_VIEWS = ("public/series/page_views_days.csv", ["ds", "y"])
_WINE = ("public/tables/wine.csv", None)
_CARS = ("public/tables/usedcars.csv", None)

CASES: dict[str, tuple[tuple[str, list[str] | None], Fault]] = {
    "payments, 30 times too large": (_CARDS, _scaled("BILLING GROSS AMT", 30)),
    "payments, entered twice": (_CARDS, _repeated),
    "order lines, 30 times too large": (_ORDERS, _scaled("Sales", 30)),
    "order lines, entered twice": (_ORDERS, _repeated),
    "order lines, wrong region": (_ORDERS, _mismatched("Region", "State")),
    "store weeks, halved or doubled": (_STORES, _scaled("Weekly_Sales", 0.5, 2)),
    "retail months, 15% off": (_RETAIL, _scaled("y", 0.85, 1.15)),
    "page views, a third off": (_VIEWS, _scaled("y", 0.67, 1.33)),
    "subscribers, another's charge": (_CHURN, _swapped("MonthlyCharges")),
    "subscribers, wrong service": (_CHURN, _mismatched("StreamingTV", "InternetService")),
    "houses, price off threefold": (_HOUSES, _scaled("SalePrice", 1 / 3, 3)),
    "wines, another's density": (_WINE, _swapped("density")),
    "used cars, price off threefold": (_CARS, _scaled("price", 1 / 3, 3)),
}


def _read(file: str, columns: list[str] | None) -> Any:
    import pandas as pd

    path = SHARED / file
    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="calamine")
    frame = frame[columns or list(frame)].replace(" ", None)
    for name, convert in (("ds", pd.to_datetime), ("TotalCharges", pd.to_numeric)):
        if name in frame:
            frame[name] = convert(frame[name])
    return frame


def _peers(frame: Any) -> list[np.ndarray]:
    """The rows that each of the two detectors lists."""
    import pandas as pd
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import LocalOutlierFactor

    numbers = frame.select_dtypes(["number", "datetime"]).apply(pd.to_numeric).astype(float)
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    labels = [frame[name] for name in frame if name not in numbers and frame[name].nunique() <= 100]
    data = pd.concat([numbers, *map(pd.get_dummies, labels)], axis=1).to_numpy(float)
    local = LocalOutlierFactor().fit(data).negative_outlier_factor_
    isolated = IsolationForest(random_state=0).fit(data).score_samples(data)
    return [np.argsort(scores)[:LISTED] for scores in (local, isolated)]


def race(name: str, random: Random) -> Race:
    source, plant = CASES[name]
    frame = _read(*source)
    planted = 5 + 5 * random.choice(len(frame) // 5 - 2, PLANTED, replace=False)
    plant(frame, planted, random)

    def judge(ours: Rows, peers: list[np.ndarray]) -> str:
        listed = np.array([row[0] for row in ours[1:]], int) - 2
        missed = [len(np.setdiff1d(planted, rows)) for rows in (listed, *peers)]
        return f"missed {missed[0]} of {PLANTED}; the better peer {min(missed[1:])}"

    return Race(lambda: call("ODD_ROWS", frame, LISTED), lambda: _peers(frame), judge)


COMPARISONS = [
    Comparison(
        f"Odd rows: {name}", "scikit-learn's LOF and isolation forest", partial(race, name), None, once=True
    )
    for name in CASES
]


def _ledger(random: Random, scale: int) -> list[Rows]:
    count = 600 * scale
    kinds = random.integers(4, size=count)
    amounts = (random.lognormal(3 + kinds, 0.4)).round(2).tolist()
    days = random.integers(45_000, 45_060, count).tolist()
    names = np.array(["Fuel", "Food", "Hotel", "Rent"])[kinds].tolist()
    return [
        [["Date", "Category", "Amount"], *map(list, zip(map(DateSerial, days), names, amounts, strict=True))]
    ]


WORKLOADS = [Workload(name, _ledger) for name in ("ODD_ROWS", "ODD_SCORES")]
