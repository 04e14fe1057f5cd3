import numpy as np
import pytest

from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.features import narrowed
from datasmart_xl.tables.keys import groupings, name_of
from datasmart_xl.tables.left_out import LeftOut
from datasmart_xl.tables.memory import remembered_readings
from datasmart_xl.tables.reading import read_table, read_together
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.scales import scale_order
from datasmart_xl.tables.totals import parts_of, total_ids
from datasmart_xl.tables.transactions import transactions_of
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared

RNG = np.random.default_rng(5)
N = 60
SPEND = RNG.lognormal(4, 1, N).round(2).tolist()
COUNTS = RNG.integers(80, 140, N).tolist()


def table_of(**columns):
    return read_table(Grid([list(columns), *map(list, zip(*columns.values(), strict=True))]))


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("Umsatz", SPEND, Role.AMOUNT),
        ("Bevétel", SPEND, Role.AMOUNT),
        ("Total price", SPEND, Role.AMOUNT),
        ("Weight", SPEND, Role.AMOUNT),
        ("Weight", RNG.normal(80, 9, N).tolist(), Role.LEVEL),
        ("Stückpreis", SPEND, Role.LEVEL),
        ("Prix de vente", SPEND, Role.LEVEL),
        ("Sales per customer", SPEND, Role.LEVEL),
        ("Arány", RNG.random(N).tolist(), Role.LEVEL),
        ("Egyenleg", (1000 + RNG.normal(0, 20, N).cumsum()).tolist(), Role.LEVEL),
        ("Mobile", COUNTS, Role.AMOUNT),
        ("Mobile", RNG.integers(7_100_000_000, 7_900_000_000, N).tolist(), Role.ID),
        ("Kundennummer", RNG.integers(100, 999, N).tolist(), Role.ID),
        ("Sorszám", list(range(1, N + 1)), Role.COUNTER),
        ("Kor", list(range(20, N + 20)), Role.LEVEL),
        ("Év", list(range(1960, 1960 + N)), Role.PERIOD),
        ("Region", [1 + at % 4 for at in range(N)], Role.CATEGORY),
        ("Member", [at % 2 for at in range(N)], Role.FLAG),
        ("Stars", [1 + at * at % 5 for at in range(N)], Role.SCALE),
        ("Currency", ["GBP"] * N, Role.CONSTANT),
        ("Ref", [f"A-{at}" for at in range(N)], Role.ID),
        ("Who", [f"{'ABCDEF'[at % 6]}. {'klmnopqrst'[at // 6]}" for at in range(N)], Role.NAME),
        ("Said", [f"it broke on day {at} of the trial" for at in range(N)], Role.TEXT),
    ],
)
def test_the_role_of_a_column(header, values, role):
    table = table_of(Size=RNG.normal(5, 2, N).tolist(), **{header: values})
    assert table.role(table.columns[1]) is role


def test_store_beside_online_is_a_channel_and_not_a_code():
    table = table_of(Online=COUNTS, Store=COUNTS[::-1])
    assert table.measurements == table.columns


def test_a_total_column_is_proven_whatever_it_is_called():
    parts = {"A": SPEND, "B": COUNTS}
    table = table_of(**parts, Összesen=np.add(SPEND, COUNTS).tolist())
    assert table.features == parts_of(table.columns[2], table.columns) == table.columns[:2]
    assert table.unused(table.features) == [LeftOut("Összesen", "it is the sum of A and B")]
    assert len(table_of(**parts, Átlag=(np.add(SPEND, COUNTS) / 2).round(2).tolist()).features) == 2
    assert len(table_of(**parts, Total=SPEND[::-1]).features) == 3


def test_total_columns_may_cover_some_columns_and_stand_before_others():
    parts, total, other = {"A": SPEND, "B": COUNTS}, np.add(SPEND, COUNTS), SPEND[::-1]
    for columns, left_out in [
        ({"Age": other, **parts, "X": total}, "X"),
        ({**parts, "X": total, "Y": total / 2}, "XY"),
        ({"Year": range(1960, 1960 + N), **parts, "X": total, "Rate": other}, "X"),
        ({"X": total, **parts}, "X"),
        ({"Age": other, **parts, "X": total, "Rate": COUNTS[::-1]}, ""),
    ]:
        table = table_of(**{name: np.array(values).tolist() for name, values in columns.items()})
        assert "".join(column.name for column in table.having(Role.TOTAL)) == left_out


def test_the_user_has_the_last_word():
    table = table_of(Line=list(range(1, N + 1)), Spend=SPEND, Visits=COUNTS)
    line, spend, visits = table.columns
    assert table.measurements == [spend, visits]
    assert table.with_roles({line: Role.LEVEL, visits: Role.ID}).measurements == [line, spend]
    assert narrowed(table, "Spend, labels(Visits)").role(visits) is Role.CATEGORY


@pytest.mark.parametrize(
    "steps",
    [
        ["Never", "Sometimes", "Always"],
        ["Strongly disagree", "Neither agree nor disagree", "Agree"],
        ["niedrig", "mittel", "hoch"],
        ["Under 18", "18-29", "30-60", "60+"],
        ["$0 - $24,999", "$25,000 - $99,999", "$100,000+"],
        ["5'9\"", "5'10\"", "6'0\""],
        ["1 - Gyenge", "2 - Közepes", "3 - Jó"],
    ],
)
def test_the_order_of_a_scale(steps):
    answers = [*steps[::-1], "Don't know", None] * 3
    column = table_of(Size=SPEND[: len(answers)], Answer=answers).columns[1]
    assert scale_order(column) == steps


@pytest.mark.parametrize(
    "labels", [["Red", "Blue", "Green"], ["A-1", "A-2", "B-3"], ["1Fam", "2Fam", "Flat"]]
)
def test_labels_and_codes_have_no_order(labels):
    assert scale_order(table_of(Size=SPEND[:9], Kind=labels * 3).columns[1]) is None


def test_an_id_that_totals_the_others_is_found_in_any_order():
    parts = RNG.integers(50, 99, (3, 12))
    values = np.vstack([parts[:1], parts.sum(axis=0), parts[1:]]).astype(float).ravel()
    ids, periods = np.repeat(np.arange(4), 12), np.tile(np.arange(12), 4)
    assert total_ids(ids, periods, values) == [1]
    values[15] += 9
    assert total_ids(ids, periods, values) == []


@pytest.fixture(scope="module")
def orders():
    book = Snapshot.open(shared("exports/orders.xlsx"))
    return book.grid(book.resolve("Orders!A1:U9995"))


@pytest.mark.parametrize("has_known_words", [True, False])
def test_the_columns_of_real_order_lines(orders, has_known_words):
    names = orders.rows[0]
    header = names if has_known_words else [f"Oszlop {letter}" for letter in "abcdefghijklmnopqrstu"]
    table = read_table(Grid([header, *orders.rows[1:]], date_columns=orders.date_columns))
    found = transactions_of(table)
    columns = [found.customer, found.order, found.date, found.amount, found.quantity, *found.item_levels]
    assert found.is_likely
    assert [names[column.index] for column in columns] == [
        *("Customer ID", "Order ID", "Order Date", "Sales", "Quantity"),
        *("Product ID", "Sub-Category", "Category"),
    ]
    assert names[name_of(table, found.item).index] == "Product Name"
    assert {"Region", "Category"} <= {names[column.index] for column in groupings(table, 5)}


def test_a_range_is_read_once_while_readings_are_remembered(orders):
    with remembered_readings():
        assert read_table(orders) is read_table(orders)
    assert read_table(orders) is not read_table(orders)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.200", "2,5", "1.300,75"], [1200, 2.5, 1300.75]),
        (["1,200", "12,345.5", "7"], [1200, 12345.5, 7]),
        (["1,200", "950", "870"], [1200, 950, 870]),
        (["1.200", "1.200.000", "40"], [1200, 1_200_000, 40]),
        (["1.200", "0.950", "1.350"], [1.2, 0.95, 1.35]),
        (["1.200", 1.25, 3], [1.2, 1.25, 3]),
    ],
)
def test_a_column_shows_its_decimal_mark(cells, numbers):
    assert table_of(Value=cells).columns[0].numbers().tolist() == numbers


def test_a_column_that_does_not_show_its_decimal_mark_is_asked_about():
    with pytest.raises(InputError, match=r"row 2 .* different countries"):
        table_of(Value=["1.200", "2.350", "3.100"]).columns[0].numbers()


def test_stray_cells_do_not_stop_a_role_being_given():
    rows = [["Spend", "Kind"], *([spend, "ab"[at % 2]] for at, spend in enumerate(SPEND))]
    rows[3], rows[4] = ["call me", CellError.NA], [CellError.DIV0, None]
    (table,) = read_together(Grid(rows), errors=True)
    assert list(map(table.role, table.columns)) == [Role.AMOUNT, Role.CATEGORY]


@pytest.mark.parametrize(
    ("header", "strays", "kind"),
    [
        ("InvoiceNo", ["POST"], "text"),
        ("Kuitti", ["C536001", "536002A"], "text"),
        ("Kuitti", ["C536001"], "number"),
        ("Amount", ["USD536001", "USD536002"], "number"),
    ],
)
def test_codes_with_a_few_lettered_ones_are_labels_but_amounts_are_not(header, strays, kind):
    cells = [*(536_000.0 + at // 2 for at in range(500)), *strays]
    table = read_table(
        Grid([["Paid", header], *([at * 7 % 31 + 0.5, cell] for at, cell in enumerate(cells))])
    )
    assert table.columns[1].kind == kind
