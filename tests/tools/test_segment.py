import numpy as np
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.edits import SetValues
from tests.support import shared
from tests.tools.sheets import Pressed, wholesale_rows, workbook_of
from workbooks.recipes.clustering import COMPANION

NAMES = "Name (type over it)"


def pressed(rows, folder, **options):
    return Pressed("segment", workbook_of(rows, folder), folder, **options)


def test_order_lines_with_no_tastes_are_grouped_by_recency_orders_and_spend(tmp_path):
    made = Pressed("segment", shared("exports/orders.xlsx"), tmp_path)
    assert sum(made.details["sizes"]) == 793 and 3 <= len(made.details["sizes"]) <= 5
    assert made.setting("Group by") == "value" and "shows no real groups" in made.said
    assert np.median(made.column("Frequency")) == 6
    assert "Claire Gute" in made.column("Customer Name")
    assert sum(made.table("The segments")["Sales"]) == pytest.approx(2_297_200.86, abs=0.01)


def test_order_lines_with_tastes_are_grouped_by_them_unless_value_is_asked_for(tmp_path):
    orders = [*COMPANION.data()["Orders"], [DateSerial(46_100), None, "Assam", 6.5]]
    made = pressed(orders, tmp_path)
    assert made.setting("Group by") == "purchases" and len(made.details["sizes"]) == 4
    assert {"what": "1 line", "why": "Customer is empty"} in made.details["left_out"]
    made.change("Group by", "value")
    made.press("refresh")
    assert "how recently, how often" in made.said and made.setting("Method") == "kmeans"


def test_a_survey_uses_every_question_and_invents_no_answers(tmp_path):
    made = Pressed("segment", shared("exports/survey.xlsx"), tmp_path)
    assert len(made.details["columns"]) == 26 and sum(made.details["sizes"]) == made.details["rows"] == 852
    assert "188 of the 1,040 rows have too many blanks" in made.said and "Never (88% vs 0%)" in made.said
    assert made.column("Name").count("Too many blanks to place") == 188


def test_a_name_that_is_typed_over_reaches_every_row(tmp_path):
    made = pressed(COMPANION.data()["Accounts"], tmp_path)
    assert made.details["sizes"] == [70, 45, 35] and "They are distinct" in made.said
    row = next(at for at, cells in enumerate(made.page) if NAMES in cells)
    made.edit(SetValues(Area.at(made.name, row + 2, made.page[row].index(NAMES) + 1), [["Cafés"]]))
    assert made.column("Name").count("Cafés") == 70 and "“Cafés” has 47%" in made.said
    made.press("refresh")
    assert made.table("The segments")[NAMES][0] == "Cafés" and made.column("Name").count("Cafés") == 70
    made.change("Segments", 4)
    assert made.is_out_of_date
    made.press("refresh")
    assert len(made.table("The segments")[NAMES]) == 4 and not made.is_out_of_date


@pytest.mark.parametrize("layout", ["Transactions!A1:B325", "Matrix!A1:DC33"])
def test_the_books_pinot_noir_drinkers_are_found(tmp_path, layout):
    made = Pressed("segment", shared("book/WineKMC.xlsx"), tmp_path, data=layout, k=5, method="cosine")
    assert "The 100 customers fall into 5 segments" in made.said
    pinot = ("Pinot Noir",) if layout.startswith("Matrix") else ("#2 ", "#17", "#24", "#26")
    traits = made.table("The segments")["What sets it apart (vs the rest)"]
    assert any(sum(map(text.count, pinot)) == 3 for text in traits)


def test_number_codes_are_read_as_categories(tmp_path):
    made = pressed(wholesale_rows(), tmp_path, data="Data!A:H")
    assert "Channel = 2" in made.column("Column", "profile") and sum(made.details["sizes"]) == 440


def test_noise_has_no_segments_and_no_chart(tmp_path):
    rows = [list("ABCD"), *np.random.default_rng(0).normal(size=(300, 4)).tolist()]
    made = pressed(rows, tmp_path)
    assert made.details["findings"][0] == "There are no real segments among these 300 rows."
    assert made.details["sizes"] == [300]
    assert "These 3 segments could be chance" in pressed(rows, tmp_path, k=3).said


def test_rows_that_are_all_alike_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"all alike|no column"):
        pressed([["A", "B"], *[[3, 8]] * 9], tmp_path)


def test_one_basket_a_row_is_segmented(tmp_path):
    tastes = [["tea", "jam", "bun"], ["ale", "nuts", "pie"]]
    rows = [[*tastes[at % 2][at % 3 :], *tastes[at % 2][: at % 3]][: 2 + (at % 5 > 0)] for at in range(40)]
    made = pressed(rows, tmp_path, k=2)
    assert made.column("Segment") == [1, 2] * 20 and "jam" in made.said


def test_a_cut_between_the_labels_of_one_category_is_not_called_distinct(tmp_path):
    random = np.random.default_rng(0)
    first, second, noise = random.normal(size=(3, 1_500))
    plans = random.choice(["Basic", "Plus"], 1_500).tolist()
    rows = zip(plans, first.tolist(), (0.6 * first + second).tolist(), noise.tolist(), strict=True)
    made = pressed([["Plan", "A", "B", "C"], *map(list, rows)], tmp_path)
    assert len(made.details["sizes"]) > 1 and "distinct" not in made.said


@pytest.mark.parametrize(("second", "has_value"), [("Total night use", False), ("Height", True)])
def test_one_of_several_totals_is_not_taken_for_what_a_row_is_worth(tmp_path, second, has_value):
    numbers = np.random.default_rng(0).normal(50, 2, (80, 2)) * np.tile([[1], [3]], (40, 1))
    made = pressed([["Total day use", second], *numbers.tolist()], tmp_path)
    assert ("of Total" in made.details["findings"][0]) == has_value


def test_a_loose_segment_is_named_where_the_others_are_stable(tmp_path):
    rng = np.random.default_rng(3)
    groups = [rng.normal(0, 1, (90, 2)), rng.normal(9, 1, (90, 2)), rng.normal(4, 5, (8, 2))]
    made = pressed([["a", "b"], *np.vstack(groups).tolist()], tmp_path, k=3)
    loosest = made.table("The segments")["Stability"][2]
    assert "mostly stable" in made.said and f"In segment 3, only {loosest:.0%} do." in made.said
