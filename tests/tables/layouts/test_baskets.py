import pytest

from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.layouts.baskets import read_baskets

_ = None
SHOP = [{"tea"}, {"tea", "jam", "egg"}, {"jam", "egg"}]
ROWS = [["tea", _, _], ["Tea ", "jam", "egg"], ["jam", "egg", "egg"]]
PAIRS = [[1, "tea"], [2, "tea"], [2, "jam"], [3, "jam"], [2, "egg"], [3, "egg"], [3, "EGG"]]
MATRIX = [["tea", "jam", "egg"], [1, 0, 0], [1, 1, 1], [0, 1, 1]]


def baskets(rows, layout="auto"):
    found = read_baskets(Grid(rows), layout)
    return [
        {found.names[item] for item in found.items[found.owners == owner]} for owner in range(found.count)
    ]


def beside(column, rows):
    return [[cell, *row] for cell, row in zip(column, rows, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Item 1", "Item 2", "Item 3"], *ROWS],
        [["Items", _, _], *ROWS],
        beside([101, 102, 103], ROWS),
        beside(["T1", "T2", "T3"], ROWS),
        beside(["Order", "x", "y", "z"], [["Item 1", "Item 2", "Item 3"], *ROWS]),
        [["tea"], ["tea, jam; egg"], ["jam,egg,"]],
        [["Order", "Items"], [1, "tea"], [2, "tea, jam, egg"], [3, "jam, egg"]],
        PAIRS,
        [["Sales", _], [_, _], ["Order", "Product"], *PAIRS, [_, _]],
        [["Who", "What"], *([f"c{order}", item] for order, item in PAIRS)],
        [["Order", "Product", "Qty"], *([*pair, 1] for pair in PAIRS)],
        [["Order", "Product", "Qty"], *([*pair, 2] for pair in PAIRS), [1, "jam", 0]],
        MATRIX,
        [[cell or None for cell in row] for row in MATRIX],
        [MATRIX[0], *([bool(cell) for cell in row] for row in MATRIX[1:])],
        [MATRIX[0], *(["x" if cell else _ for cell in row] for row in MATRIX[1:])],
        beside(["ID", 1, 2, 3], [MATRIX[0], [2.5, 0, 0], [1, 7, 1], [0, 3, 4]]),
        beside(["Name", "Ann", "Bo", "Cy"], MATRIX),
    ],
)
def test_layouts_of_the_same_baskets(rows):
    assert baskets(rows) == SHOP


def test_text_columns_become_items():
    rows = [["ID", "Milk", "Working"], [1, 1, "Yes"], [2, 0, "no"], [3, 1, "yes"]]
    assert baskets(rows) == [{"Milk", "Working = Yes"}, {"Working = no"}, {"Milk", "Working = Yes"}]
    survey = [["Sex", "Car", "Kids"], ["F", "Yes", "No"], ["M", "No", "No"], ["F", "No", "Yes"]]
    assert baskets(survey)[0] == {"Sex = F", "Car = Yes", "Kids = No"}


def test_numbered_questions_are_not_slots_for_items():
    survey = [["Q1", "Q2", "Q3"], ["Yes", "Yes", "No"], ["No", "No", "No"], ["Yes", "No", "Yes"]]
    assert baskets(survey)[0] == {"Q1 = Yes", "Q2 = Yes", "Q3 = No"}


def test_numbered_items():
    assert baskets([[1, 2, 3], [2, 5, _], [7, _, _]]) == [{"1", "2", "3"}, {"2", "5"}, {"7"}]
    assert baskets([["Customer", "Offer"], ["Ann", 2], ["Ann", 5], ["Bo", 2]]) == [{"2", "5"}, {"2"}]
    assert baskets([["Order", "SKU"], [1, 2], [1, 5], [2, 2]]) == [{"2", "5"}, {"2"}]


def test_a_first_basket_of_rare_items_is_no_header():
    rows = [["caviar", "gin", _], ["tea", "jam", "egg"], ["tea", "jam", _], ["jam", "tea", _], ["tea", _, _]]
    assert baskets(rows)[0] == {"caviar", "gin"}


def test_layout_settles_a_doubt():
    rows = [["Sex", "Car"], *[["F", "Van"], ["M", "Cab"], ["F", "Cab"]] * 4]
    with pytest.raises(InputError, match="set layout"):
        baskets(rows)
    assert baskets(rows, "matrix")[0] == {"Sex = F", "Car = Van"}
    assert baskets(rows, "pairs") == [{"Van", "Cab"}, {"Cab"}]


@pytest.mark.parametrize(
    "rows",
    [
        [["fig", "ham", "oil"], ["tea", "jam", _], ["tea", "jam", "egg"], ["jam", _, _], ["tea", "egg", _]],
        [["fig", "ham", "oil"], ["tea", "jam", "egg"], ["jam", "egg", "tea"], ["tea", "egg", "jam"]],
        [["tea", "jam"], ["tea", "jam"], ["tea", "egg"]],
    ],
)
def test_a_first_basket_is_no_header_and_a_first_item_no_id(rows):
    assert baskets(rows) == [set(filter(None, row)) for row in rows]


def test_two_columns_of_answers_are_not_ids_and_items():
    assert baskets([["Sex", "Car"], ["M", "Yes"], ["F", "No"], ["M", "Yes"]])[0] == {"Sex = M", "Car = Yes"}


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([["tea", "jam"], [1, 0], [_, 1], [0, 1]], "row 3 of data, column 1 is empty"),
        ([["tea", "jam", "Age"], *([n % 2, 1 - n % 2, 20 + n] for n in range(20))], "measures something"),
        (
            [["Order", "Shop", "Item", "Qty"], *([n // 2, "x", f"i{n % 7}", 2] for n in range(60))],
            "list of sales",
        ),
        ([["Order", "Item"], [7, "tea"], [7, "jam"], [_, "egg"]], "row 4 of data, column 1 is empty"),
    ],
)
def test_bad_baskets_are_explained(rows, reason):
    with pytest.raises(InputError, match=reason):
        baskets(rows)
