"""Values that IronCalc mistreats. The expected values are worked out from Excel's rules."""

import pytest

from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.coercion import text_value
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book

CELLS = {
    "A1": [
        ["Adam", 1, 0, "31 Jan 2024", "<M"],
        ["Émile", 2, 1e-17, "Jan 31, 2024", 0.3],
        ["Östen", 4, 3e-17, "31-Jan-24", 0.1],
        ["Zoe", 8, 5e-17, "$5", 0.2],
    ],
    "F1": "=E2-E3-E4",
    "A6": [[1, 2, 3, 4], [3, 6, 12, 24]],
    "L11": [[None, 1, 0], [0, 2, 2], [5, 3, 2], ["7", 4, 2], [None, 5, 2], [None, 6, 3]],
}
EXPECTED = {
    "A2<A4": True,
    'SUMPRODUCT(--(A1:A4>="P"))': 1,
    "COUNTIF(A:A,E1)": 2,
    'SUMIFS(B:B,A:A,">"&"F",B:B,"<8")': 4,
    'VLOOKUP("Frank",A1:B4,2)': 2,
    'LOOKUP("Paul",A1:A4,B1:B4)': 4,
    '_xlfn.XLOOKUP("Frank",A1:A4,B1:B4,,1)': 4,
    "INDEX(_xlfn._xlws.SORT(A1:B4,1,-1),2,2)": 4,
    "INDEX(_xlfn.SORTBY(B1:B4,A1:A4),2)": 2,
    'LOOKUP("zzz",A:A)': "Zoe",
    "C2=0": False,
    "COUNTIF(C1:C9,0)": 1,
    'COUNTIF(C:C,"<>0")': 1_048_575,
    "SUMPRODUCT(--(C1:C4>0))": 3,
    "SUMPRODUCT(--(B1:B4/1E+20>2E-20))": 2,
    "VLOOKUP(C3,C1:D4,2,0)": "31-Jan-24",
    "MATCH(4E-17,C1:C4)": 3,
    "RANK(C2,C1:C4)": 3,
    "F1": 0,
    "COUNTIF(F1:F2,0)": 1,
    "D1+0": 45322,
    "DATEVALUE(D2)": 45322,
    "MONTH(D3)": 1,
    "SUMPRODUCT(D1:D4*1)": 3 * 45322 + 5,
    'MONTH("1 "&LEFT("March",3)&" 2024")': 3,
    "SUMIF(D1:D4,45322,B1:B4)": 7,
    "EDATE(G9,1)": 31,
    "EOMONTH(G9,0)": 31,
    'DATEDIF(G9,45000,"d")': 45000,
    'DATEDIF(G9,45000,"y")': 123,
    "NETWORKDAYS(G9,13)": 10,
    "YEARFRAC(G9,730,3)": 2,
    'TEXT(G9,"dd/mm/yyyy")': "00/01/1900",
    "HOUR(0.99999999)": 0,
    "GROWTH(A7:D7,A6:D6,5)": 48,
    "TREND(A7:D7,A6:D6,5)": 28.5,
    "INDEX(LINEST(A7:D7,A6:D6),1)": 6.9,
    "INDEX(LOGEST(A7:D7,A6:D6),1)": 2,
    "SUMPRODUCT(LINEST(B1:B4,B1:B4*{1,2}))": 1,
    "TREND(A7:D7,B1:B4,5)": CellError.REF,
    "VLOOKUP(0,L11:M16,2,0)": 2,
    "VLOOKUP(G9,L11:M16,2,FALSE)": CellError.NA,
    "HLOOKUP(0,L11:N12,2,0)": 2,
    "_xlfn.XLOOKUP(0,L11:L16,M11:M16)": 2,
    "_xlfn.XMATCH(0,L11:L16,0,-1)": 2,
    "_xlfn.XMATCH(-1,L11:L16,1)": 2,
    "SUM(_xlfn.XLOOKUP(16,{10,20},{1,2;3,4},,-1))": 4,
    "MATCH(2,N11:N16)": 5,
    "LOOKUP(2,N11:N16,M11:M16)": 5,
    'MATCH("b",{"a","b","b","b","b","c"})': 5,
    "MATCH(FALSE,N11:N16)": CellError.NA,
    "OR(G9=0,1/G9>1)": CellError.DIV0,
    "AND(FALSE,NA())": CellError.NA,
    "AND(A1,B1>0)": True,
    'SUMIFS(B1:B4,A1:A3,"Adam")': CellError.VALUE,
    "SUM(INDEX(L11:L16,4),1)": 1,
    "SUM(INDEX(M11:M16,N11))": 21,
    "FIXED(-1,0)&FIXED(-0.01)&DOLLAR(-0.01)": "-1-0.01($0.01)",
    "SUM(IF(B1,L14),CHOOSE(B2,0,A1),IF(B1,B4))": 8,
    "MAX(IF(B1,A1,0),-2)": -2,
    "AVERAGE(B4,)": 4,
    "PERCENTRANK(M11:M16,3.9,2)": 0.58,
    'CONVERT(68,"F","C")': 20,
    '1E+21&" "&C2/3&" "&C2': "1E+21 3.33333333333333E-18 0.00000000000000001",
}


@pytest.fixture
def calculator_of(tmp_path):
    return lambda cells: Calculator(Snapshot.open(typed_book(tmp_path / "b.xlsx", cells)))


def test_excels_answers(calculator_of):
    calculator = calculator_of(CELLS | {"J1": [["=" + formula] for formula in EXPECTED]})
    found = {formula: calculator.value("Data", row, 10) for row, formula in enumerate(EXPECTED, 1)}
    assert found == {
        key: pytest.approx(value, abs=0, rel=1e-12) if type(value) in (int, float) else value
        for key, value in EXPECTED.items()
    }


def test_a_hazard_that_is_calculated_or_set_later_is_met(calculator_of):
    calculator = calculator_of({"A1": [[1, "=A1^20", "=COUNTIF(B1:B2,0)", "=C1+E1", 0]]})
    assert calculator.value("Data", 1, 4) == 0
    calculator.set("Data", 1, 1, 0.1)
    assert calculator.value("Data", 1, 4) == 0
    calculator.set("Data", 1, 5, "(7)")
    assert calculator.value("Data", 1, 4) == -7


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("=SUM(XLOOKUP(2,B1:B4,B1:B4):B4)", "XLOOKUP"),
        ('=SWITCH(C2,0,"none","some")', "SWITCH"),
        ("=MAP(B1:B4,LAMBDA(x,COUNTIF(C1:C4,x)))", "COUNTIF inside"),
    ],
)
def test_what_has_no_stand_in_is_refused_by_name(calculator_of, formula, named):
    with pytest.raises(InputError, match=named):
        calculator_of(CELLS).evaluate(formula)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-$1,200.50", -1200.5),
        ("(5)", -5),
        ("1 1/2", 1.5),
        ("10:30 PM", 0.9375),
        ("1/31/2024 6:00", 45322.25),
        ("January 2024", 45292),
        ("1/1/1900", 1),
        *((text, None) for text in ("31/1/2024", "1,20", "inf", "1_0", "", "Mar", "1e999")),
    ],
)
def test_what_text_is_worth(text, value):
    assert text_value(text) == value
