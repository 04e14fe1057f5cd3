"""The engine against the values that Excel saved in the book's workbooks, and against LibreOffice's.

Those are kept in libreoffice_answers.json. After adding a formula, record them again with
`python -m tests.engine.test_ordinary_formulas`.
"""

import json
import math
import random
import re
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.ironcalc.hazards import HazardMap
from datasmart_xl.hosts.file import evaluate
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book
from tests.office import Office
from tests.support import shared

DATA = [
    [1.5, 10, "fig", date(2024, 1, 31), 7],
    [3, 20, "Pear", date(2024, 2, 29), "x"],
    [4.5, 15, "fig", date(2023, 12, 25), None],
    [-2.5, 40, "plum pie", date(2025, 6, 1), 2],
]
TIERS = [["From", "Rate"], [0, 9], [3, 5], [10, 2]]

PLAIN = """
-2^2 | 2^-1 | 1-2-3 | 1-(2-3) | 8/(4/2) | 2^3^2 | 50%*A2 | --A1 | +A1 | 1+2&3 | 1&2=12 | A1<A2=TRUE
""&(0.1+0.2) | "a""b"&C1 | ""&1/3 | A1&E3&C2 | CONCATENATE(0.1+0.2,C1) | E3 | 1/E3 | E2+1 | SQRT(A4) | NA()
A1:A4 | B:B*2 | TEXT(2.5,"0") | TEXT(0.125,"0%") | TEXT(0.995,"0.00") | TEXT(1234.5,"#,##0")
TEXT(-0.25,"+0.0;-0.0") | TEXT(C1,"0") | TEXT(D1,"yyyy-mm-dd") | TEXT(D2,"mmm yyyy") | FIXED(1234.565,2)
FIXED(A4,0) | FIXED(1234.5,0,TRUE) | FIXED(0.125,2) | YEAR(D1) | MONTH(D2) | DAY(D3) | WEEKDAY(D4)
EDATE(D1,1) | EOMONTH(D3,2) | DATE(2024,3,1)-D2 | NETWORKDAYS(D3,D1) | ROUND(2.675,2) | ROUND(A4,0) | INT(A4)
MOD(-1,3) | ROW() | COLUMN() | ROWS(A:A) | ROWS(A$1:A3) | COUNTA(C:C) | SUM(A:A) | SUM(A1:A2,B1)
SUM(Data:Other!A1) | SUM((A1,B1:B2)) | SUM(A1:INDEX(A:A,3)) | SUM(INDEX(A1:B4,2,1):B3)
SUM(OFFSET(A1,1,0,2,2)) | SUM(OFFSET(INDEX(A1:A4,2),0,1,2)) | ROW(INDEX(A1:A4,3)) | INDEX(A1,1,1)
INDEX(A1:B4,5,1) | INDIRECT("B"&2) | SUM(INDIRECT("Other!A1:A2")) | INDIRECT("R2C2",FALSE)
INDIRECT("no such") | SUM(INDEX(A1:B4,0,2)) | VLOOKUP("pear",C:D,2,0) | HLOOKUP(10,A1:B4,3,0)
MATCH(1.5,A1,0) | MATCH("p*",C1:C4,0) | LOOKUP(4,A1:A3,B1:B3) | INDEX(C1:C4,MATCH(LARGE(B1:B4,2),B1:B4,0))
LARGE(A1,1) | SMALL(E1:E4,2) | RANK(B3,B1:B4) | COUNTIF(A1,1.5) | COUNTIF(C:C,"fig") | COUNTIF(B1:B4,">"&B1)
COUNTIFS(C1:C4,"fig",A1:A4,">2") | COUNTBLANK(E1:E9) | COUNTIF(E1:E9,"") | SUMIF(C1:C4,"<>fig",B1)
SUMIF(C:C,"fig",B:B) | SUMIFS(B:B,C:C,"fig",A:A,">2") | AVERAGEIF(C1:C4,"fig",B1:B4)
SUMPRODUCT(A1:A4,B1:B4) | SUMPRODUCT((C1:C4="fig")*B1:B4) | SUMPRODUCT(--ISNUMBER(E1:E4))
SUMPRODUCT(A1:A4,E1:E4) | SUMPRODUCT(1/COUNTIF(C1:C4,C1:C4)) | SUMPRODUCT(LEN(C1:C4))
SUMPRODUCT(ROUND(A1:A4,0)) | SUMPRODUCT((A:A>2)*1) | SUMPRODUCT(--(MONTH(D1:D4)<3))
SUMPRODUCT(--ISNUMBER(SEARCH("p",C1:C4))) | SUMPRODUCT(SUMIF(C1:C4,{"fig","pear"},B1:B4))
SUMPRODUCT(MAX(A1:A4*B1:B4)) | SUMPRODUCT(--(E1:E4<>"")) | SUMPRODUCT(--(E1:E4>3)) | SUMPRODUCT(ABS(A1:A4))
NPV(0.1,{1,2}) | PRODUCT({2,3}) | COUNT({1,2}) | COUNT(E1:E4) | AVERAGE(E1:E4) | MAX(E1:E4) | STDEV(A1:A4)
MEDIAN(B1:B4) | PERCENTILE(B1:B4,0.3) | QUARTILE(B1:B4,3) | CORREL(A1:A4,B1:B4) | SLOPE(B1:B4,A1:A4)
FORECAST(2,B1:B4,A1:A4) | NORMINV(0.3,1,2) | NORMSDIST(1) | TDIST(2,5,2) | FDIST(2,3,9) | PMT(0.01,12,100)
SUBTOTAL(9,B1:B4) | SUMXMY2(A1:A4,B1:B4) | IF(A1>9,1) | IF(E3,1,2) | IFERROR(1/0,"none") | IFERROR(E3,1)
CHOOSE(2,A1,C2) | AND(A1>1,B1>1) | ISBLANK(E3) | E3="" | E3=0 | C1="FIG" | C1>A1 | LEFT(C4,4) | MID(C4,6,2)
FIND("p",C4,2) | SUBSTITUTE(C4,"p","P",2) | TRIM(" a  b ") | PROPER(C4) | LEN(A1) | VALUE("12") | "3"+1
_xlfn.TEXTJOIN(", ",TRUE,C1:C4) | _xlfn.IFS(A1>2,"a",A1>1,"b") | _xlfn.MAXIFS(B1:B4,C1:C4,"fig")
_xlfn.LET(_xlpm.n,A2,_xlpm.m,_xlpm.n*2,_xlpm.m+_xlpm.n) | _xlfn.XLOOKUP("pear",C1:C4,B1:B4) | Rate*2
_xlfn.TEXTJOIN("-",FALSE,E1:E4,"z") | _xlfn.TEXTJOIN("-",TRUE,E3,"") | TEXT(123456789012345,"0")
TEXT(1/3,"0.0E+00") | SUM(CHOOSE(2,A1:A4,B1:B4)) | SUM(Prices) | Nowhere
SUMPRODUCT(--(A:A="")) | SUMPRODUCT(MAX((A:A<>"")*ROW(A:A))) | SUMPRODUCT(A:A,ROW(A:A)) | LEN(A1/4.5)
RIGHT(A1-1.4,1) | BESSELJ(A1,A2) | _xlfn.COMBINA(B1,A2) | DB(B4,A2,B1,A2) | _xlfn.T.INV(1/A2,B1)
SUM(Prices A2:C3) | VLOOKUP(3.5,Tiers!A:B,2) | VLOOKUP(99,Tiers!A2:B9,2,A1>0) | VLOOKUP(-1,Tiers!A:B,2)
MATCH(9E+307,E:E) | MATCH("q",C1:C9) | LOOKUP(9E+307,E1:E9) | LOOKUP(4,Tiers!A1:B9) | HLOOKUP(9E+9,A3:G3,1)
MATCH(4,Tiers!B1:B9,-1) | MATCH(2,{1,3}) | LOOKUP(2,{1,3},{"a","b"}) | LOOKUP(4,{1,3,5;7,8,9}) | MATCH(2,A1)
VLOOKUP(1/0,Tiers!A:B,2) | VLOOKUP(3,Tiers!A:B,0) | VLOOKUP(3,Tiers!A:B,3) | MATCH(3,C1:C4) | LARGE(B1:B4,1.2)
COUNTIF(E1:E9,"<>x") | COUNTIF(E1:E9,"<>"&E2) | COUNTIF(E1:E9,"<>7") | COUNTIF(E1:E9,Other!B1) | MID(C4,"2",2)
SUMIFS(B1:B4,E1:E4,Other!B1,C1:C4,"<>pear") | SUMIF(E1:E4,"<>x",B1:B4) | AVERAGEIF(E1:E4,"<>x",B1:B4)
AVERAGEIF(E1:E4,"<>x") | AVERAGEIFS(B1:B4,C1:C4,C1) | AVERAGEIFS(B1:B4,C1:C4,E2) | COUNTIF(A1:A4,">250%")
_xlfn.MAXIFS(A1:A4,E1:E4,"<>x",B1:B4,B4) | _xlfn.MINIFS(B1:B4,E1:E4,"<>x") | _xlfn.MINIFS(B1:B4,C1:C4,E2)
COUNTIF(A1:A4,Other!B2) | SUMX2MY2(B1:B4,E1:E4) | SUMXMY2(A1,B1) | COVAR(E1:E4,A1:A4) | _xlfn.CONCAT(A1/4.5)
TEXT(0.6,"hh:mm") | TEXT(1.6,"[h]:mm") | TEXT("5","0.0") | WEEKDAY(E3) | SUMPRODUCT(--(MONTH(D1:D9)=2))
Other!C1>0 | Other!C1=0 | A1-A1=0 | E3=0 | C1>0 | STDEV(Other!D1:D4) | VARP(Other!D:D) | DEVSQ(Other!D1:D4)
SLOPE(B1:B4,Other!D1:D4) | INTERCEPT(Other!D1:D4,A1:A4)-1E+9 | CORREL(Other!D1:D4,E1:E4) | STDEV(A2:A2)
FORECAST(1E+9,B1:B4,Other!D1:D4) | RSQ(B1:B4,Other!D1:D4) | STDEV({0.1,0.1,0.1}) | SLOPE(A1:A3,{7;7;7})
SLOPE(B1:B3,Tiers!B2:B4) | CORREL(A1:A4,Tiers!B1:B4) | FORECAST(2,B1:B3,Tiers!A2:A4) | RSQ(A:A,Tiers!A:A)
INT(LOG(1000)) | A1/1E+30<A2/1E+30 | A1/1E+30=A2/1E+30 | A1/1E+30>1E-40 | 0.1+0.2=A2/10 | E3=E4 | E3=E9
MATCH(Other!C2,Other!C1:C2,0) | VLOOKUP(2,A1:B1,2) | MATCH(B2,B1:B4,0) | _xlfn.CONCAT(C1:C4,A1:A2)
STEYX(B1:B4,Other!D1:D4) | STDEV(Other!D1,Other!D2:D5) | VAR(Other!D1:D2,Other!D3:D4) | RANK(B3,B1:B4,1)
TREND(A1:B1,A2:B2,B3) | GROWTH(B1:B4,A1:A4,3) | INDEX(LINEST(A1:B1,A2:B2),2) | INT((0.1+0.7)*A2/0.3)
"""

ARRAYS = """
A1:A4*B1:B4 | ROUND(A1:A4,0) | ISNUMBER(E1:E4) | IF(A1:A4>2,C1:C4,"") | IFERROR(B1:B4/E1:E4,"")
C1:C4&A1:A4/3 | COUNTIF(C1:C4,C1:C4) | LARGE(B1:B4,ROW(A1:A4)) | MATCH(C1:C4,C1:C4,0)
VLOOKUP(C1:C4,C1:D4,2,0) | NOT(A1:A4>2) | TEXT(A1:A4,"0") | FIXED(A1:A4,1) | YEAR(D1:D4) | MOD(B1:B4,A1:A4)
POWER(B1:B4,{1,2}) | A1:A4*{1,2} | A1:B2 | A1:B1 | A1 | ROW()
INDEX(C1:C4,MATCH(LARGE(B1:B4,{1;2;3;4}),B1:B4,0)) | MMULT(TRANSPOSE(A1:B4),A1:B4) | MINVERSE(A1:B2)
TRANSPOSE(A1:B2) | FREQUENCY(B1:B4,{12;25}) | LINEST(B1:B4,A1:A4) | TREND(B1:B4,A1:A4) | COUNT(1/(A1:A4>2))
MEDIAN(IF(A1:A4>0,B1:B4)) | SUM(IF(C1:C4="fig",B1:B4)) | AVERAGE(IF(C1:C4="fig",B1:B4))
MAX(IF(C1:C4="fig",-B1:B4)) | MIN(IF(A1:A4>2,B1:B4)) | STDEV(IF(A1:A4>0,B1:B4)) | SMALL(IF(A1:A4>2,B1:B4),1)
LARGE(IF(A1:A4>2,-B1:B4),1) | PERCENTILE(IF(A1:A4>0,B1:B4),0.5)
_xlfn.TEXTJOIN("-",TRUE,IF(A1:A4>2,C1:C4,"")) | MATCH(TRUE,A1:A4>2,0) | LOOKUP(2,1/(C1:C4="fig"),B1:B4)
OR(A1:A4<0) | AND(B1:B4>5) | MATCH(1,(C1:C4="fig")*(A1:A4>2),0) | _xlfn.XLOOKUP(6,A1:A4*2,C1:C4)
SUM(LEN(C1:C4)) | MAX(ABS(A1:A4-2)) | _xlfn._xlws.SORT(B1:B4*-1) | _xlfn.UNIQUE(C1:C4)
_xlfn._xlws.FILTER(A1:B4,C1:C4="fig") | _xlfn.SEQUENCE(4,2) | EXP(A1:A4) | LN(A1:A4) | SQRT(A1:A4)
CHOOSE({1,2},A1:A4,B1:B4) | -A1:A4% | E1:E4="" | OFFSET(A1,0,1,4,1) | SUM(A1:A4*ISNUMBER(E1:E4))
IF(ISNUMBER(E1:E4),E1:E4,NA()) | SUM(IFERROR(1/(A1:A4-3),0)) | INDEX(A1:B4*2,0,2) | COLUMNS(A1:B4*1)
SUM(--(A1:A4&""="3")) | SLOPE(LN(B1:B4),A1:A4) | LOOKUP(2,1/(E1:E4>5),B1:B4) | TREND(B1:B4,,{5;6})
_xlfn.XLOOKUP("pear",C1:C4,A1:B4) | _xlfn.XLOOKUP(11,B1:B4,A1:B4,,1) | _xlfn.XLOOKUP(0,B1:B4,A1:B4,"none")
LINEST(B1:B4,A1:A4,TRUE,TRUE) | LOGEST(B1:B4,A1:A4,FALSE,TRUE) | TREND(B1:B4,A1:A4,A1:B4) | GROWTH(B1:B4)
LINEST(TRANSPOSE(B1:B4),TRANSPOSE(Other!D1:D4-1E+9)^{1;2},TRUE,TRUE) | TREND(B1:B4,A1:A4^{1,2},{1,1;2,4})
"""


def listed(text):
    return ["=" + formula.strip() for line in text.strip().splitlines() for formula in line.split(" | ")]


def same(found, expected):
    if isinstance(expected, CellError):
        return isinstance(found, CellError)
    if isinstance(expected, float) and isinstance(found, float | bool):
        return math.isclose(found, expected, rel_tol=1e-9, abs_tol=1e-9)
    return found == expected or (found == "" and expected is None)


def listed_book(path, date1904):
    """The workbook, and the formula in each of its areas."""
    places = {Area.at("Data", 2, column): text for column, text in enumerate(listed(PLAIN), 8)}
    places |= {Area.at("Data", 11, 8 + 2 * at, 4, 2): text for at, text in enumerate(listed(ARRAYS))}
    cells = {"A1": DATA, "Other!A1": [[100, "<>x", 1e-30], [200, ">=300%", 2e-30]], "Tiers!A1": TIERS}
    cells["Other!D1"] = [[1e9 + 1], [1e9 + 4], [1e9 + 2], [1e9 + 9]]
    cells |= {area.local(): text for area, text in places.items()}
    names = {"Rate": "Data!$A$2", "Prices": "Data!$B$1:$B$4"}
    adjust = (lambda book: setattr(book, "epoch", CALENDAR_MAC_1904)) if date1904 else None
    return typed_book(path, cells, names, adjust), places


# In these, N stands for any formula that gives a number and T for one that gives text.
LEAVES = {"N": ["A1", "A2", "A4", "B2", "2"], "T": ["C1", "C2", "E2", '"fig"', '"p"']}
NESTED = {
    "N": listed("""
N*N | LEN(T) | IFERROR(FIND(T,T&"p"),0) | IF(N>N,N,N) | VLOOKUP(ABS(N),Tiers!A:B,2) | MATCH(ABS(N),Tiers!A:A)
IFERROR(MATCH(N,A1:A4,0),N) | COUNTIF(E1:E6,"<>"&T) | SUMIFS(B1:B4,E1:E4,"<>"&T,C1:C4,T,A1:A4,">"&N)
IFERROR(AVERAGEIFS(B1:B4,E1:E4,"<>"&T),N) | DAY(45000+N) | COMBIN(9+MOD(ROUND(N,0),5),3)
SUMPRODUCT(LOOKUP(B1:B4+ABS(N),Tiers!A2:A9,Tiers!B2:B9)) | SUMPRODUCT(COUNTIF(E1:E4,"<>"&C1:C4&T))
COVAR(A1:A4*N,B1:B4)
"""),
    "T": listed('T&T | MID(T&"xyz",1+(N>N),2) | SUBSTITUTE(T,"p",T) | ""&ROUND(N,2) | _xlfn.CONCAT(T,C1:C2)'),
}


def nested(chance, kind, depth):
    if not depth:
        return chance.choice(LEAVES[kind])
    text = chance.choice(NESTED[kind])[1:]
    return "(" + re.sub(r"\b[NT]\b", lambda hole: nested(chance, hole[0], depth - 1), text) + ")"


def nested_book(path):
    chance = random.Random(0)
    places = {Area.at("Data", row, 8): "=" + nested(chance, "N", 3) for row in range(1, 301)}
    cells = {"A1": DATA, "Tiers!A1": TIERS} | {area.local(): text for area, text in places.items()}
    return typed_book(path, cells), places


BOOKS = {
    "1900": partial(listed_book, date1904=False),
    "1904": partial(listed_book, date1904=True),
    "nested": nested_book,
}
ANSWERS = Path(__file__).with_name("libreoffice_answers.json")


def libreoffice_answers(folder):
    """For each workbook, the cells of each formula in turn."""
    answers = {}
    with Office() as office:
        for name, make in BOOKS.items():
            path, places = make(folder / f"{name}.xlsx")
            with office.open(path) as book:
                book.recalculate()
                sheet = book.read("Data!A1:H300" if name == "nested" else "Data!A1:AZZ14")
            answers[name] = [
                [
                    cell
                    for row in sheet[area.top - 1 : area.bottom]
                    for cell in row[area.left - 1 : area.right]
                ]
                for area in places
            ]
    return answers


def recorded_answers(name):
    errors = {error.value: error for error in CellError}
    return [[errors.get(cell, cell) for cell in cells] for cells in json.loads(ANSWERS.read_text())[name]]


@pytest.mark.parametrize("by_stand_ins", [False, True])
@pytest.mark.parametrize("name", BOOKS)
def test_formulas_give_what_libreoffice_gave(tmp_path, monkeypatch, name, by_stand_ins):
    if by_stand_ins:
        monkeypatch.setattr(HazardMap, "finds", lambda *_: True)
    path, places = BOOKS[name](tmp_path / "formulas.xlsx")
    calculator = Calculator(Snapshot.open(path))
    calculator.calculate()
    refused = {Area.at(*key) for key in calculator.causes}
    assert len(refused) <= 2 * by_stand_ins
    differences = {}
    for (area, text), expected in zip(places.items(), recorded_answers(name), strict=True):
        found = [cell for row in calculator.book.rows(area) for cell in row]
        if area not in refused and not all(map(same, found, expected)):
            differences[text] = found, expected
    assert differences == {}


@pytest.mark.calc
def test_the_recorded_answers_are_libreoffices(tmp_path):
    for name, answers in libreoffice_answers(tmp_path).items():
        for found, recorded in zip(answers, recorded_answers(name), strict=True):
            assert all(map(same, found, recorded))


@pytest.mark.parametrize(
    "name", ["Concessions", "OrangeJuiceBlending", "PregnancyDuration", "RetailMart", "WineKMC"]
)
def test_every_formula_of_a_book_workbook_gives_what_excel_saved(name):
    saved = Snapshot.open(shared(f"book/{name}.xlsx"))
    calculator = Calculator(saved)
    for sheet in map(calculator.book.sheet, saved.sheet_names):
        sheet.unsaved = {at for at, formula in sheet.formulas.items() if "RAND" not in formula.text}
    calculator.calculate()
    assert not calculator.causes
    for sheet in map(calculator.book.sheet, saved.sheet_names):
        assert not sheet.unsaved
        assert all(same(sheet.value(*at), saved.value(sheet.name, *at)) for at in sheet.formulas)


@pytest.mark.parametrize(
    ("formula", "documented"),
    [
        ("PRICE(DATE(2008,2,15),DATE(2017,11,15),0.0575,0.065,100,2,0)", 94.63436),
        ("YIELD(DATE(2008,2,15),DATE(2016,11,15),0.0575,95.04287,100,2,0)", 0.065),
        ("DURATION(DATE(2018,7,1),DATE(2048,1,1),0.08,0.09,2,1)", 10.9191453),
        ("MDURATION(DATE(2008,1,1),DATE(2016,1,1),0.08,0.09,2,1)", 5.73567),
        ("PRICEDISC(DATE(2008,2,16),DATE(2008,3,1),0.0525,100,2)", 99.79583),
        ("DISC(DATE(2007,1,25),DATE(2007,6,15),97.975,100,1)", 0.052420213),
    ],
)
def test_bonds_give_the_results_of_microsoft_s_examples(formula, documented):
    """LibreOffice is no judge here: its DURATION gives 10.92157."""
    assert evaluate(f"={formula}") == [[pytest.approx(documented, rel=1e-6)]]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        ANSWERS.write_text(json.dumps(libreoffice_answers(Path(folder))).replace("], [", "],\n[") + "\n")
