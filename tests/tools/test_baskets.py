import numpy as np
import pytest

from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from tests.support import shared, shared_rows
from tests.tools.sheets import Pressed, workbook_of
from workbooks.recipes.lecture import COMPANION

RECEIPTS = COMPANION.data()["Receipts"]
BEST = "The best rules"


def pressed(rows, folder, **options):
    return Pressed("baskets", workbook_of(rows, folder), folder, **options)


def test_groceries_from_one_click(tmp_path):
    made = pressed(shared_rows("public/groceries.csv"), tmp_path)
    assert "43% of baskets with root vegetables also have other vegetables, against 19%" in made.said
    assert made.details["rules"] == len(made.column("If", "list")) > 20
    assert "for offering the best sellers" in made.said and len(made.column("Offer 1", "offers")) == 9835


def test_random_order_lines_say_first_that_their_rules_are_weak(tmp_path):
    made = Pressed("baskets", shared("exports/orders.xlsx"), tmp_path)
    assert made.details["findings"][0].startswith("No items have a real pull") and made.details["rules"] > 0
    assert "Storage" in made.table(BEST)["They also buy"] and "Claire Gute" in made.column(
        "Customer Name", "offers"
    )


def test_a_threshold_lists_the_lectures_rule_though_ten_baskets_prove_nothing(tmp_path):
    rows = shared_rows("lecture/baskets.csv")
    assert pressed(rows, tmp_path).details["rules"] == 0
    made = pressed(rows, tmp_path, min_support=0.4, min_confidence=0.4)
    assert made.details["rules"] == 1 and "100% of baskets with C also have D" in made.said


def test_the_sheet_follows_its_settings(tmp_path):
    made = pressed(RECEIPTS, tmp_path)
    assert "Coffee" not in made.column("Then", "list")
    made.change("Then item", "compost")
    assert set(made.column("Then", "list")) == {"Compost"}
    made.change("Least confidence", 1)
    assert "No rule meets the settings." in made.said


def test_order_lines_show_items_by_name_and_rank_rules_by_money(tmp_path):
    codes = {item: f"P{at:03}" for at, item in enumerate(sorted({item for _, item in RECEIPTS[1:]}))}
    lines = [
        [f"C{receipt % 50}", receipt, codes[item], item, 90.0 if item in ("Rose bush", "Secateurs") else 2.5]
        for receipt, item in RECEIPTS[1:]
    ]
    made = pressed([["Customer", "Order No", "Product ID", "Product Name", "Amount"], *lines], tmp_path)
    best = made.table(BEST)
    assert best["They also buy"][0] in ("Rose bush", "Secateurs")
    assert best["Worth"][0] == pytest.approx(90 * best["Extra orders"][0])


def test_without_orders_a_basket_is_a_customers_day(tmp_path):
    lines = [[f"C{receipt % 40}", DateSerial(receipt // 40 + 44_000), item] for receipt, item in RECEIPTS[1:]]
    made = pressed([["Customer", "Date", "Item"], *lines], tmp_path)
    assert made.table(BEST)["Visits"] == pressed(RECEIPTS, tmp_path).table(BEST)["Orders"]


@pytest.mark.parametrize("cell", ["Transactions!A2", "Matrix!A1"])
def test_the_books_customers_get_offers_that_beat_the_best_sellers(tmp_path, cell):
    made = Pressed("baskets", shared("book/WineKMC.xlsx"), tmp_path, select=cell)
    assert len(made.column("Offer 1", "offers")) == 100 and "for offering the best sellers" in made.said


def test_shuffled_baskets_have_no_rules(tmp_path):
    receipts, items = zip(*RECEIPTS[1:], strict=True)
    shuffled = np.random.default_rng(0).permutation(items).tolist()
    made = pressed([RECEIPTS[0], *map(list, zip(receipts, shuffled, strict=True))], tmp_path)
    assert made.details["rules"] == 0 and made.details["findings"][0].startswith(
        "No items are bought together"
    )


@pytest.mark.parametrize("export", ["survey", "bike-days", "phones", "card-payments"])
def test_a_table_that_is_not_baskets_is_told_so(tmp_path, export):
    with pytest.raises(InputError, match="does not hold baskets"):
        Pressed("baskets", shared(f"exports/{export}.xlsx"), tmp_path)
