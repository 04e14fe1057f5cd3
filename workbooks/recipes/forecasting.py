"""Chapter 8: one seasonal series, an untidy export of many, and a plan with promotions."""

from datetime import date

import numpy as np

from datasmart_xl.cells.dates import to_serial
from datasmart_xl.cells.values import DateSerial, Rows
from workbooks.companion import Companion, Press

_GARDEN_YEAR = np.array([0.62, 0.7, 1.05, 1.35, 1.5, 1.3, 1.1, 1.0, 0.95, 0.85, 0.75, 0.83])


def month(number: int) -> DateSerial:
    return DateSerial(to_serial(date(2023 + number // 12, number % 12 + 1, 1), False))


def monthly_orders(rng: np.random.Generator) -> Rows:
    orders = (420 + 6 * np.arange(48)) * np.resize(_GARDEN_YEAR, 48) * rng.lognormal(0, 0.05, 48)
    return [["Month", "Orders"], *([month(number), round(value)] for number, value in enumerate(orders))]


def _export(rng: np.random.Generator) -> Rows:
    time, season = np.arange(48), np.resize(_GARDEN_YEAR, 48)
    rates = {
        "Compost": (300 + 3 * time) * season,
        "Gloves": np.full(48, 80),
        "Hose": 60 * season**3,
        "Bird feeder": 70 / season**2,
        "Trowel": 140 - 1.8 * time,
        "Greenhouse": 3.0 * (rng.random(48) < 0.3),
        "Solar lamp": np.where(time >= 45, 35, 0),
    }
    rows = [
        [product, month(number), int(units)]
        for product, rate in rates.items()
        for number, units in enumerate(rng.poisson(rate))
        if units
    ]
    rows += [["Gloves", month(20), -6], ["Hose", month(30), -4]]
    return [["Product", "Month", "Units"], *(rows[at] for at in rng.permutation(len(rows)))]


def _promotions(rng: np.random.Generator) -> Rows:
    """Two and a half years of weeks, and then the plan for 13 more."""
    known, count = 130, 143
    season = np.interp(np.arange(count) * 12 / 52 % 12, np.arange(12), _GARDEN_YEAR, period=12)
    rows: Rows = [["Week", "Region", "Product", "Units", "Promotion", "Price"]]
    for region, size in (("North", 1.0), ("South", 1.6)):
        for product, units, usual in (("Compost", 240, 8), ("Seeds", 400, 4)):
            promoted, price = rng.random(count) < 0.12, (usual + rng.normal(0, 0.5, count)).round(1)
            sold = rng.poisson(size * units * season * 1.5**promoted * 0.88 ** (price - usual)).tolist()
            rows += [
                [
                    DateSerial(month(0) + 1 + 7 * at),
                    region,
                    product,
                    sold[at] if at < known else None,
                    *planned,
                ]
                for at, planned in enumerate(zip(promoted.astype(int).tolist(), price.tolist(), strict=True))
            ]
    return rows


def _data() -> dict[str, Rows]:
    rng = np.random.default_rng(8)
    return {"Orders": monthly_orders(rng), "Export": _export(rng), "Weeks": _promotions(rng)}


COMPANION = Companion(
    file="8 Forecasting.xlsx",
    title="Forecasting",
    story=(
        "A garden shop plans next year's stock. Its orders grow each year and peak in spring. Its sales "
        "export is as untidy as most: unsorted, with returns, missing months, a new product and one that "
        "rarely sells. It also wants to know what its promotions and prices do."
    ),
    guide=[
        ("Orders", "Four years of monthly orders. Paste your own dates and values over them."),
        ("Export", "A row a product and month. Paste your own ids, dates and amounts over them."),
        ("Weeks", "Sales by region and product. The last 13 weeks hold planned promotions and prices."),
        ("Forecast", "The Forecast button on Orders. Its sheet of periods has the correlogram."),
        ("Forecast 2", "The same with Holt-Winters, the book's method."),
        ("Forecast 3", "Every product at once, with their total and a plan by month."),
        ("Forecast 4", "Weeks, with the effects. Change a planned promotion there, and the plan follows."),
        ("Try", "=AUTOFORECAST(Orders!A:B, 6), or =FORECAST_FIT(Orders!A:B) for the smoothing constants."),
    ],
    data=_data,
    steps=[
        Press("forecast", {"data": "Orders!A:B"}),
        Press("forecast", {"data": "Orders!A:B", "method": "holtwinters"}),
        Press("forecast", {"data": "Export!A:C"}),
        Press("forecast", {"data": "Weeks!A:F"}),
    ],
)
