"""Our functions among ordinary formulas."""

import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table
from sklearn.neighbors import LocalOutlierFactor

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.ironcalc import steps
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import parts, points, raw_book, typed_book

POINTS = points()
NUMBERS = np.array(POINTS[1:])
SCORES = -LocalOutlierFactor(3).fit(NUMBERS / NUMBERS.std(axis=0)).negative_outlier_factor_
Z = (NUMBERS - NUMBERS.mean(axis=0)) / NUMBERS.std(axis=0, ddof=1)


@pytest.fixture
def calculator_of(tmp_path):
    def make(cells, names=None, adjust=None):
        return Calculator(
            Snapshot.open(typed_book(tmp_path / "b.xlsx", {"A1": POINTS} | cells, names, adjust))
        )

    return make


def read(calculator, address):
    return [cell for row in calculator.rows(Area.parse(address, "Data")) for cell in row]


@pytest.mark.parametrize(
    "name",
    [
        "LOF",
        "lof",
        "[1]!LOF",
        "DataSmart.xlam!LOF",
        r"'C:\Users\José O''Neil\AppData\DataSmart.xlam'!LOF",
        "_xll.LOF",
        "_xludf.lof",
        "ORG.DATASMARTXL.FUNCTIONS.LOF",
    ],
)
def test_every_saved_spelling_calls_the_function(calculator_of, name):
    assert read(calculator_of({"D2": f"={name}(A2:B13,3)"}), "D2:D13") == pytest.approx(SCORES)


@pytest.mark.parametrize(
    "arguments",
    [
        "A:B,3",
        "$A$1:$B$13,Settings!A1",
        "Points,Neighbours",
        "Sales[#All],3",
        "Sales[[#Headers],[#Data],[x]:[y]],3",
        "A1:B13,3,,",
        "A1:B13,ROUND(PI(),0),1=1",
        "OFFSET(A1,0,0,COUNTA(A:A),2),3",
        "A1:INDEX(B:B,13),3",
        'INDIRECT("A1:B"&13),3',
        "IF(Neighbours>1,A1:B13,A1:A2),3",
        "ZSCORE(A1:B13),3,FALSE",
        "_xlfn.VSTACK(A1:B1,A2:B13*2),3",
    ],
)
def test_arguments_may_be_anything_that_gives_cells(calculator_of, arguments):
    calculator = calculator_of(
        {"D1": f"=LOF({arguments})", "Settings!A1": "=1+2"},
        {"Points": "Data!$A$1:$B$13", "Neighbours": "Settings!$A$1"},
        lambda book: book["Data"].add_table(Table(displayName="Sales", ref="A1:B13")),
    )
    assert read(calculator, "D2:D13") == pytest.approx(SCORES)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=MAX(LOF(A1:B13,3))*2", SCORES.max() * 2),
        ("=ROWS(LOF(A1:B13,3))", 13),
        ('=COUNTIF(D:D,">1")', (SCORES > 1).sum()),
        ("=SUM(_xlfn.ANCHORARRAY(D2))+ROWS(D2#)", SCORES.sum() + 12),
        ("=SUMPRODUCT(--(ROUND(LOF(A2:B13,3),1)>1))", (SCORES.round(1) > 1).sum()),
        ("=INDEX(A2:A13,MATCH(LARGE(D2#,1),D2#,0))", NUMBERS[SCORES.argmax(), 0]),
        ("=_xlfn.LET(_xlpm.s,LOF(A2:B13,3),MAX(_xlpm.s)-MIN(_xlpm.s))", np.ptp(SCORES)),
        ("=INDEX(ZSCORE({1;2;6}),3)", 3 / np.std([1, 2, 6], ddof=1)),
        ("=_xlfn.SINGLE(LOF(A2:B13,3))", SCORES[0]),
        ("=IFERROR(INDEX(LOF(A2:B13,99),1,1),-1)", -1),
        ("=MAX(Scores)", SCORES.max()),
    ],
)
def test_calls_nest_in_ordinary_formulas(calculator_of, formula, expected):
    calculator = calculator_of({"D2": "=LOF(A2:B13,3)", "F1": formula}, {"Scores": "LOF(Data!$A$2:$B$13,3)"})
    assert read(calculator, "F1:F2") == [pytest.approx(expected), None]


def test_a_chain_through_spills_is_followed_in_any_order_of_sheets(calculator_of):
    cells = {
        "K1": "=SUM('Wow! 1'!D:D)",
        "'Wow! 1'!D1": "=LOF(Z!A1:B12,3,FALSE)",
        "Z!A1": "=ZSCORE(Data!A2:B13)",
    }
    assert read(calculator_of(cells), "K1") == pytest.approx([SCORES.sum()])


def test_a_blank_stays_blank_through_a_calculated_reference(calculator_of):
    calculator = calculator_of({})
    calculator.set("Data", 5, 1, None)
    for data in ("OFFSET(A1,0,0,13,2)", "INDEX(A1:B13,0,0)", "_xlfn._xlws.FILTER(A2:B13,B2:B13<9)"):
        assert calculator.evaluate(f"=LOF({data},3)")[0][0] is CellError.VALUE


def test_a_spill_grows_shrinks_is_blocked_and_recovers(calculator_of):
    calculator = calculator_of(
        {"F1": 12, "D2": "=ZSCORE(OFFSET(A2,0,0,F1))", "G1": "=COUNT(D:D)", "G2": "=D13"}
    )
    assert read(calculator, "G1:G2") == pytest.approx([12, Z[-1, 0]])
    calculator.set("Data", 1, 6, 5)
    assert read(calculator, "G1:G2") + read(calculator, "D7") == [5, 0, None]
    calculator.set("Data", 9, 4, "in the way")
    calculator.set("Data", 1, 6, 12)
    assert read(calculator, "D2:D3") + read(calculator, "D9") == [CellError.SPILL, None, "in the way"]
    assert calculator.reason(("Data", 2, 4)) == "The result needs D2:D13, but D9 is not empty."
    calculator.set("Data", 9, 4, None)
    assert read(calculator, "G1") == [12]


def test_a_spill_stops_at_merged_cells_and_the_edge_of_the_sheet(calculator_of):
    cells = {"D1": "=ZSCORE(A2:A13)", "G1048570": "=ZSCORE(A2:A13)"}
    calculator = calculator_of(cells, adjust=lambda book: book["Data"].merge_cells("D4:E4"))
    assert read(calculator, "D1") + read(calculator, "G1048570") == [CellError.SPILL] * 2


def test_an_array_formula_keeps_its_size(calculator_of):
    calculator = calculator_of({"D2:D14": "=LOF(A2:B13,3)", "E2:E3": "=LOF(A2:B13,3)"})
    assert read(calculator, "D13:D14") == [pytest.approx(SCORES[-1]), CellError.NA]
    assert read(calculator, "E3:E4") == [pytest.approx(SCORES[1]), None]


def test_the_same_call_filled_down_runs_once(calculator_of, monkeypatch):
    calls, dispatch = [], steps.dispatch
    monkeypatch.setattr(steps, "dispatch", lambda *given: calls.append(given) or dispatch(*given))
    calculator = calculator_of({"D2": [["=INDEX(LOF($A$2:$B$13,1+2),ROW()-1)"]] * 12})
    assert read(calculator, "D2:D13") == pytest.approx(SCORES)
    assert len(calls) == 1


def test_a_call_that_is_switched_off_is_not_made(calculator_of, monkeypatch):
    calls = []
    monkeypatch.setattr(steps, "dispatch", lambda *given: calls.append(given))
    assert read(calculator_of({"D2": '=IF(FALSE,LOF(A2:B13,3),"off")'}), "D2:D3") == ["off", None]
    assert not calls


def test_this_row_of_a_table_moves_with_the_formula(calculator_of):
    cells = {"D2": [["=Sales[[#This Row],[x]]+Sales[@y]+SUM(Sales[y])"]] * 12}
    calculator = calculator_of(
        cells, adjust=lambda book: book["Data"].add_table(Table(displayName="Sales", ref="A1:B13"))
    )
    assert read(calculator, "D2:D13") == pytest.approx(NUMBERS.sum(axis=1) + NUMBERS[:, 1].sum())


def test_offset_sees_results_that_are_calculated_after_it(calculator_of):
    cells = {"F1": "=SUM(OFFSET(C1,1,1,12))", "D2:D13": "=LOF(A2:B13,3)", "G1": "=F1*2"}
    assert read(calculator_of(cells), "G1") == pytest.approx([SCORES.sum() * 2])


def test_a_random_value_is_drawn_once_for_all_who_read_it(calculator_of):
    cells = {"D1": [["=RAND()"]] * 9, "E1": "=ZSCORE(D1:D9)", "F1": "=CORREL(D1:D9,E1:E9)"}
    cells["F2"] = "=_xlfn.LET(_xlpm.r,RAND(),_xlpm.r-_xlpm.r)"
    assert read(calculator_of(cells), "F1:F2") == pytest.approx([1, 0])


def test_random_values_after_an_offset_do_not_keep_it_going(calculator_of):
    cells = {
        "D1": "=ZSCORE(OFFSET(A2,0,0,5))",
        "E1": "=D1+RAND()",
        "F1": "=OFFSET(A1,RANDBETWEEN(1,12),0)",
        "G1": "=MAX(ZSCORE(D1:D5*F1))",
    }
    calculator = calculator_of(cells)
    calculator.calculate()
    assert not calculator.causes and read(calculator, "F1")[0] in NUMBERS[:, 0]


SAVED = """<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f>A1*2</f><v>2</v></c><c r="C1"><f>2+2</f><v>5</v></c>
<c r="D1"><f>CUBEVALUE(A1)</f><v>7</v></c><c r="E1"><f>IFERROR(D1+B1,0)</f><v>9</v></c>
<c r="F1"><f>B1+C1+G1</f><v>10</v></c><c r="G1"><f>[2]Sheet1!A1</f><v>3</v></c></row>"""


def test_only_what_depends_on_a_change_is_calculated(tmp_path):
    snapshot = Snapshot.open(raw_book(tmp_path / "b.xlsx", SAVED))
    calculator = Calculator(snapshot)
    for number in (10, 20, 30):
        calculator.set("data", 1, 1, number)
        assert read(calculator, "F1") == [number * 2 + 5 + 3]
    calculator.set("Data", 1, 2, 100)
    assert read(calculator, "F1") == [108]
    assert snapshot.value("Data", 1, 6) == 10


def test_a_formula_beyond_the_engine_keeps_its_value_and_is_never_read_as_fresh(tmp_path):
    calculator = Calculator(Snapshot.open(raw_book(tmp_path / "b.xlsx", SAVED)))
    assert read(calculator, "E1") == [9]
    calculator.set("Data", 1, 1, 5)
    with pytest.raises(InputError, match=r"E1 cannot be calculated.*D1 uses CUBEVALUE"):
        calculator.value("Data", 1, 5)
    assert calculator.book.rows(Area.parse("Data!D1:E1")) == [[7, 9]]


@pytest.mark.parametrize(
    "cells",
    [
        {"D1": "=D1+1"},
        {"D1": "=E1", "E1": "=SUM(D1:D9)"},
        {"D1": "=MAX(LOF(A:D,3))"},
        {"D1": "=SUM(OFFSET(D2,-1,0))"},
        {"D1": "=SUM(E1:E4)", "E1": [[1], ["=MAX(ZSCORE(E1:E5))"], ["=2"], ["=3"], ["=4"]]},
        {"D1": "=SUM(OFFSET(A1,0,4))+1", "E1": "=MAX(ZSCORE({1;2;3}))+D1"},
    ],
)
def test_a_circular_reference_is_named(calculator_of, cells):
    with pytest.raises(InputError, match="depends on itself"):
        read(calculator_of(cells), "D1")


def test_long_chains_and_running_totals_need_no_deep_stack_or_square_graph(calculator_of):
    count = 5000
    rows = [[f"=D{row + 1}+1", f"=SUM(D$1:D{row})" if row % 10 == 0 else None] for row in range(1, count + 1)]
    calculator = calculator_of({"D1": rows})
    assert read(calculator, f"E{count}") == [count * (count + 1) / 2]


def test_names_that_double_at_every_step_are_refused(calculator_of):
    names = {f"n_{step}": f"n_{step + 1}+n_{step + 1}" for step in range(60)} | {
        "n_60": "1",
        "loop": "loop+1",
    }
    calculator = calculator_of({}, names)
    with pytest.raises(InputError, match="too long"):
        calculator.evaluate("=n_0")
    with pytest.raises(InputError, match="defined by itself"):
        calculator.evaluate("=loop")


PIECES = [
    "A1",
    "B2:B5",
    "A:A",
    "2:2",
    "Data!A2",
    "1",
    "0",
    "-1",
    "2.5",
    '"a"',
    '""',
    "TRUE",
    "#N/A",
    "{1,2}",
    "+",
    "-",
    "*",
    "/",
    "^",
    "&",
    "=",
    "<",
    "%",
    ":",
    ",",
    ",",
    ",",
    "(",
    ")",
    ")",
    ")",
    "#",
    "@",
    "SUM(",
    "IF(",
    "INDEX(",
    "OFFSET(",
    "INDIRECT(",
    "ROUND(",
    "TEXT(",
    "ZSCORE(",
    "LOF(",
    "ROW(",
    "CHOOSE(",
    "LET(",
    "LAMBDA(",
    "MAP(",
    "SUMIF(",
    "TEXTJOIN(",
    "x",
    "T[y]",
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return Calculator(Snapshot.open(typed_book(tmp_path_factory.mktemp("fuzz") / "b.xlsx", {"A1": POINTS})))


ATOMS = st.sampled_from([*PIECES[:14], "", "x"])
FUNCTIONS = st.sampled_from([piece for piece in PIECES if len(piece) > 1 and piece.endswith("(")] + ["("])
FORMULAS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds(lambda name, given: name + ",".join(given) + ")", FUNCTIONS, st.lists(inner, max_size=4))
        | st.builds("{}{}{}".format, inner, st.sampled_from("+*&=:"), inner)
    ),
    max_leaves=8,
)


@given(
    st.lists(
        FORMULAS | st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=9),
        max_size=6,
    )
)
def test_any_text_gives_rows_or_a_message(small, formulas):
    for formula in formulas:
        try:
            rows = small.evaluate("=" + formula)
        except InputError as error:
            assert str(error).endswith(".")
        else:
            assert len(set(map(len, rows))) == 1


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        *((each, CellError.NUM) for each in ("FACT(1E13)", "FACTDOUBLE(1E13)", "PERMUT(1E13,1E12)")),
        *((each, CellError.NUM) for each in ("COMBIN(1E13,1E12)", "COMBIN(5,6)")),
        ('FACT(Z99)+FACT("3")+SUM(FACT({3,4}))', 37),
        ("COMBIN(1E13,1E13-1)", 1e13),
        ("SUM(COMBIN({6.5,5},2.9))", 25),
        ("PERMUT(5,2)+FACTDOUBLE(7)", 125),
    ],
)
def test_counting_functions_answer_at_once_however_large_the_number(calculator_of, formula, expected):
    assert calculator_of({}).evaluate(f"={formula}", "Data") == [[expected]]


@pytest.mark.parametrize(
    "call",
    [
        *("DB(9,1,X1,X1)", "VDB(9,1,X1,0,X1)", "BESSELJ(1,X1)", "COMBINA(3,X1)", "T.INV(0.3,X1)"),
        *("HYPGEOM.DIST(X1/4,X1/2,X1/2,X1,TRUE)", "BETAINV(X1^-12,824,3)", "DATE(2024,X1,1)"),
        *("MULTINOMIAL(2,X1)", "ROWS(EXPAND(1,1E6,1E4))", "XNPV(1,1)", "SUM(XNPV(1,1)*{1,2}&OFFSET(X1,0,0))"),
    ],
)
def test_what_would_hang_or_break_ironcalc_is_named_and_spoils_nothing_else(calculator_of, call):
    calculator = calculator_of({"X1": 1e12, "Y1": [["=X1+1"], ["=Y1*2"], [f"={call}"], ["=Y2-Y1"], ["=Y3"]]})
    calculator.calculate()
    assert read(calculator, "Y4") == [1e12 + 1]
    with pytest.raises(InputError, match="Y3 is beyond the formula engine"):
        read(calculator, "Y5")


@pytest.mark.parametrize(
    ("formula", "older", "newer"),
    [
        ("LEN(X1)", 4, 3),
        ("MID(X1,4,1)", "b", ""),
        ("MID(X1,2,2)", "😀", "😀b"),
        ('FIND("b",X1)+SEARCH("B",X1)', 8, 6),
        ('REPLACE(X1,2,2,"-")', "a-b", "a-"),
        ("LEN(LEFT(X1,2))", 3, 2),
        ('LEN("50%Fé")', 5, 5),
    ],
)
def test_an_emoji_counts_as_the_workbooks_compatibility_version_says(tmp_path, formula, older, newer):
    path = typed_book(tmp_path / "older.xlsx", {"X1": "a😀b"})
    assert Calculator(Snapshot.open(path)).evaluate(f"={formula}", "Data") == [[older]]
    setting = (
        b'<extLst><ext uri="{D14903EA-33C4-47F7-8F05-3474C54BE107}" xmlns:xlwcv="http://schemas.microsoft.com'
        b'/office/spreadsheetml/2024/workbookCompatibilityVersion">'
        b'<xlwcv:version setVersion="2"/></ext></extLst>'
    )
    with zipfile.ZipFile(tmp_path / "newer.xlsx", "w") as archive:
        for name, content in parts(path).items():
            archive.writestr(name, content.replace(b"</workbook>", setting + b"</workbook>"))
    assert Calculator(Snapshot.open(tmp_path / "newer.xlsx")).evaluate(f"={formula}", "Data") == [[newer]]


def test_many_formulas_that_count_a_columns_empty_cells_are_named_rather_than_slow(calculator_of):
    calculator = calculator_of({"Y1": [[f'=SUMPRODUCT(--(X:X=""))+{n}'] for n in range(200)]})
    calculator.calculate()
    assert read(calculator, "Y1") == [2**20]
    with pytest.raises(InputError, match="count the empty cells"):
        read(calculator, "Y200")


def test_an_empty_cell_is_the_day_before_1900_began(calculator_of):
    formula = '=YEAR(Z9)&"-"&MONTH(Z9)&"-"&DAY(Z9)&" "&TEXT(Z9,"ddd mmm")'
    assert calculator_of({}).evaluate(formula, "Data") == [["1900-1-0 Sat Jan"]]
