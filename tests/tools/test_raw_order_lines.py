"""Order lines as a till exports them: credit notes among the invoices, unit prices and blanks."""

import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.cells.values import DateSerial
from tests.tools.sheets import Pressed, workbook_of

KNOWN = ["InvoiceNo", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Country"]
ITEMS = [
    f"{tint} {thing}" for tint in ("Red", "Blue", "Green") for thing in ("Mug", "Pot", "Bag", "Pen", "Cup")
]


def till_lines():
    random, lines = np.random.default_rng(0), []
    for order in range(400):
        items = set(random.choice(ITEMS[2:], 3).tolist()) | ({"Red Mug", "Red Pot"} if order % 4 else set())
        customer, is_return = 12_300 + int(random.integers(60)), order % 25 == 7
        for item in sorted(items):
            invoice = f"C{536_000 + order}" if is_return else 536_000 + order
            price = 10.5 if item in ITEMS[:2] else 1.25
            day = DateSerial(45_000 + order // 2)
            lines.append([invoice, item, -4 if is_return else 4, day, price, customer, "AB"[customer % 2]])
    lines[40][3] = lines[90][5] = None
    return lines


LINES = till_lines()


def pressed(tool, rows, folder):
    return Pressed(tool, workbook_of(rows, folder), folder)


def test_a_rule_is_worth_price_times_quantity_and_a_return_is_no_purchase(tmp_path):
    best = pressed("baskets", [KNOWN, *LINES], tmp_path).table("The best rules")
    assert {best["If they buy"][0], best["They also buy"][0]} == {"Red Mug", "Red Pot"}
    assert best["Orders"][0] == sum(line[1] == "Red Mug" and line[2] > 0 for line in LINES)
    assert best["Worth"][0] == pytest.approx(42 * best["Extra orders"][0])


@pytest.mark.parametrize("has_credit_notes", [True, False])
def test_numbered_orders_and_customers_are_known_by_their_values(tmp_path, has_credit_notes):
    kept = [line for line in LINES if has_credit_notes or line[2] > 0]
    header = ["Kuitti", "Nimike", "Kpl", "Aika", "Eurot", "Ostaja", "Maa"]
    rows = [
        [*line[:2], 1 + at % 3, line[3], line[2] * line[4] + 0.01, *line[5:]] for at, line in enumerate(kept)
    ]
    made = pressed("segment", [header, *rows], tmp_path)
    assert sum(made.details["sizes"]) == len({line[5] for line in kept} - {None})
    assert {"Kuitti", "Ostaja", "Eurot"} <= set(made.details["columns"])


def test_without_customers_the_page_speaks_of_orders(tmp_path):
    made = pressed("segment", [line[:5] for line in [KNOWN, *LINES]], tmp_path)
    assert "400 orders" in made.said and "customers" not in made.said


def test_a_repeated_email_is_a_customer_and_a_status_is_no_item(tmp_path):
    orders = [
        [f"#{at}", DateSerial(45_000 + at), f"u{at * at % 41}@example.com", "ab"[at % 2], 9.5 + at % 7]
        for at in range(200)
    ]
    made = pressed("segment", [["Name", "Created", "Contact", "Status", "Total"], *orders], tmp_path)
    assert sum(made.details["sizes"]) == 21 and "What they buy" not in made.said


def test_an_odd_line_is_shown_with_its_item(tmp_path):
    lines = [list(line) for line in LINES]
    lines[90][4] = 400.5
    made = pressed("outliers", [KNOWN, *lines], tmp_path)
    assert made.details["top"][0] == 92 and f"536{lines[90][0] % 1000:03}, {lines[90][1]}" in made.said
    assert "adds up" not in made.said


def test_an_undated_line_counts_for_spend_but_not_for_recency():
    ids, dates = ["Customer", "a", "a", "a", "b", "c"], ["Date", 45_000, None, 45_004, None, 45_010]
    found = call("RFM", ids, dates, ["Paid", 1, 2, 4, 8, 16])
    assert found[1:] == [["a", 6, 2, 7], ["b", None, 1, 8], ["c", 0, 1, 16]]


def test_with_no_money_and_no_tastes_customers_are_grouped_by_their_visits(tmp_path):
    random = np.random.default_rng(0)
    odds = random.lognormal(0, 1, 300)
    members = random.choice(300, 2_000, p=odds / odds.sum()).tolist()
    days, items = random.integers(45_000, 45_365, 2_000).tolist(), random.choice(ITEMS, 2_000).tolist()
    rows = [[f"M{who}", DateSerial(day), item] for who, day, item in zip(members, days, items, strict=True)]
    made = pressed("segment", [["Member", "Date", "Item"], *rows], tmp_path)
    assert len(made.details["sizes"]) > 1 and "how recently and how often they buy" in made.said
    assert "spend" not in made.said.lower()
