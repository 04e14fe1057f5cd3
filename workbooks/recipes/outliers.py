"""Chapter 9: odd vans and odd fuel bills in a made-up delivery fleet."""

import numpy as np

from datasmart_xl.cells.values import DateSerial, Rows
from workbooks.companion import Companion, Press

# Each value of these is ordinary for some van in the fleet. The mix is not.
_ODD_VANS = {
    41: [75, 88, 34.5, 6.1, 52],
    117: [305, 84, 33.0, 9.6, 50],
    163: [180, 52, 21.0, 7.6, 14],
}
# The usual payment in each category, and its merchants.
_SPENDING = {
    "Fuel": (70, ["Northway Services", "Ring Road Fuel", "Quayside Filling"]),
    "Parking": (9, ["City Car Parks", "Station Parking"]),
    "Hotels": (95, ["Harbour Inn", "Junction Lodge"]),
    "Repairs": (420, ["Bridge Garage", "Tyre Depot"]),
}


def _vans(random: np.random.Generator) -> Rows:
    rows = []
    for number in range(1, 241):
        in_town = random.random() < 0.6
        distance = random.normal(80, 12) if in_town else random.normal(290, 35)
        stops = random.normal(90, 9) if in_town else random.normal(24, 5)
        fuel = (0.105 * distance + 0.04 * stops) * random.normal(1, 0.05)
        hours = 1.5 + distance / 40 + 0.03 * stops + random.normal(0, 0.2)
        idling = 0.5 * stops + random.normal(8, 5)
        usual = [round(distance), round(stops), round(fuel, 1), round(hours, 1), max(2, round(idling))]
        rows.append([f"Van {number:03}", *_ODD_VANS.get(number, usual)])
    return [["Van", "Km a day", "Stops a day", "Litres a day", "Hours a day", "Minutes idling"], *rows]


def _receipts(random: np.random.Generator) -> Rows:
    amounts = random.normal(74, 11, 300).round(2)
    amounts[[36, 150, 221]] = 148.6, 7.45, 112.3
    return [["Receipt No.", "Amount"], *([5001 + at, amount] for at, amount in enumerate(amounts.tolist()))]


def _card_payments(random: np.random.Generator) -> Rows:
    rows: Rows = []
    for category in random.choice(list(_SPENDING), 600, p=[0.5, 0.25, 0.15, 0.1]).tolist():
        usual, merchants = _SPENDING[category]
        day, amount = DateSerial(46_296 + int(random.integers(90))), usual * random.lognormal(0, 0.3)
        rows.append(
            [
                day,
                f"Driver {random.integers(1, 25):02}",
                str(random.choice(merchants)),
                category,
                round(amount, 2),
            ]
        )
    rows.sort(key=lambda row: row[0])
    rows[140][2:] = "Northway Services", "Fuel", 812.4
    rows[270][2:] = "Bridge Garage", "Repairs", 655.0
    rows[271] = list(rows[270])
    rows[390][2:] = "Harbour Inn", "Hotels", -940.0
    rows[505][2:] = "City Car Parks", "Repairs", 388.0
    return [["Date", "Cardholder", "Merchant", "Category", "Amount"], *rows]


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(9)
    return {"Receipts": _receipts(random), "Vans": _vans(random), "Cards": _card_payments(random)}


COMPANION = Companion(
    file="9 Outliers.xlsx",
    title="Outliers: which rows deserve a second look?",
    story=(
        "A delivery firm has too many fuel receipts and vans to check them all. A receipt is odd when "
        "its amount is extreme. A van can be odd with no extreme figure: town vans make many stops and "
        "country vans burn much fuel, so a town van with a country van's fuel bill needs explaining."
    ),
    guide=(
        ("Receipts", "One column of amounts. Paste your own over it."),
        ("Vans", "One row a van, with five measurements. Paste your own over it."),
        ("Cards", "A quarter of the drivers' card payments, as the bank exports them."),
        (
            "Outliers",
            "Made by Find outliers from Receipts. Tukey's fences flag the amounts that lie far outside the "
            "middle half, such as one that was entered twice over and one with a slipped decimal point.",
        ),
        (
            "Outliers 2",
            "Made by Find outliers from Vans. The local outlier factor compares each van with those most "
            "like it. The list says which figures do not fit. Change the number of neighbours, and the sheet "
            "follows.",
        ),
        (
            "Outliers 3",
            "Made by Find outliers from Cards. Each payment is judged within its category and merchant, so a "
            "sum that is ordinary for a repair stands out as fuel. It also finds a bill that was paid twice.",
        ),
        (
            "With a formula",
            "=TUKEY_FLAG(Receipts!B1:B301) flags each amount, =LOF(Vans!A1:F241) scores each van, and "
            "=ODD_ROWS(Cards!A1:E601) lists the payments to open.",
        ),
        (
            "With your own data",
            "If it has another number of rows, go to the result and press Refresh.",
        ),
    ),
    data=_data,
    steps=(
        Press("outliers", {"data": "Receipts!A:B"}),
        Press("outliers", {"data": "Vans!A:F"}),
        Press("outliers", {"data": "Cards!A:E"}),
    ),
)
