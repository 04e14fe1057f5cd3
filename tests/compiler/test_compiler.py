"""The compiled graph against two other calculators: the embedded engine and LibreOffice."""

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.compiling import Compiler, NeedsEngine
from datasmart_xl.compiler.constants import Constants, as_numbers
from datasmart_xl.compiler.evaluation import evaluate, evaluate_many, gradient
from datasmart_xl.compiler.graph import Op
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.snapshot import Snapshot
from tests.office import Office
from tests.solver.books import model_book

# A1:A6 are inputs, and A1:A3 take whole values from 1 to 4.
INPUTS = Area.parse("Model!A1:A6")
DATA = {
    "A1": [[1], [2], [3], [0.5], [-1.5], [2.5]],
    "B1": [[3], [1], [4], [1.5], [9], [2]],
    "C1": [[2], [None], ["x"], [5], [None], [7]],
    "D1": [["pear", 10, 0.1], ["apple", 20, 0.2], ["fig", 30, 0.3], ["Apple", 45, 0.4], ["kiwi", 50, 0.5]],
    "G1": [["ash", 1], ["elm", 2], ["oak", 3], ["yew", 4]],
    "I1:I3": "=INDEX($D$1:$D$5,A1)",
    "I4:I6": '=IF(A4>0,A4,"")',
    "J1:J6": "=A1>B1",
    "K1:K6": "=A1*B1",
    "L1": [[45000], [45100], [45400], [45800], [46000], [46500]],
    "Other!A1": [[5, 6], [7, 8]],
    "Other!C1": "=Model!A4*2",
    "Third!C1": 11,
}
NAMES = {"rate": "F2", "picks": "A1:A3", "doubled": "Model!$A$4*2"}

SMOOTH = """
A4+A5*A6-B1/A6; -A4^2; 2^A4; A6^A4; A4%; (A4+1)*(A5-2)/3; SQRT(A6); EXP(A5); LN(A6); LOG(A6); LOG(A6,3)
LOG10(A6); POWER(A6,1.7); SIN(A4)*COS(A5); TAN(A4); ASIN(A4/4); ACOS(A4/4); ATAN(A5); ATAN2(A4,A5); SINH(A4)
COSH(A5); TANH(A5); ASINH(A5); ACOSH(A6+1); ATANH(A4/4); RADIANS(A4)*DEGREES(A5)*PI(); GAMMALN(A6)
SUM(A1:A6,B1,2); SUM(A4:C6); SUMSQ(A4:A6,C1:C6); PRODUCT(A4:A6,C1:C6); AVERAGE(A4:C6); VAR(A4:C6)
VARP(A4:A6); STDEV(A4:C6); STDEV.P(A1:A6); DEVSQ(A1:A6); GEOMEAN(A6,B1:B3); SUMPRODUCT(A1:A6,B1:B6,C1:C6)
SUMPRODUCT(A1:A6,A1:A6); SUMPRODUCT((A4:A6-B4:B6)^2); SUMXMY2(A1:A6,B1:B6); SUMX2MY2(A1:A6,B1:B6)
SUMX2PY2(A1:A6,B1:B6); CORREL(A1:A6,B1:B6); COVAR(A1:A6,K1:K6); COVARIANCE.S(A1:A6,B1:B6); RSQ(A1:A6,B1:B6)
SLOPE(A1:A6,B1:B6); INTERCEPT(B1:B6,A1:A6); {SUM(MMULT(TRANSPOSE(A4:A6),E1:F3)^2)}
{SUM(A4:A6*TRANSPOSE(B1:B3))}; SUMPRODUCT(MMULT(Other!A1:B2,A4:A5),A4:A5); NORMSDIST(A4)
NORM.DIST(A4,A5,A6,TRUE); NORM.DIST(A4,1,A6,FALSE); NORM.S.DIST(A4,FALSE); NORMINV(A6/4,A5,2)
NORM.S.INV(A6/4); LOGNORM.INV(A6/4,A4,1); LOGNORM.DIST(A6,A4,2,TRUE); LOGNORM.DIST(A6,A4,2,FALSE)
EXPON.DIST(A6,2,TRUE); EXPON.DIST(2,A6,FALSE); WEIBULL.DIST(A6,2,3,FALSE); STANDARDIZE(A4,A5,A6)
NPV(A6/10,A4:A6,C1:C6); XNPV(A6/10,B1:B6,L1:L6); PMT(A6/100,36,A4*100); PMT(0,10,A4,5)
PV(A6/100,12,A4,50,1); FV(A6/100,A6*4,-10,A5); rate*A4+doubled+SUM(picks); Other!C1*A5; SUM(A:A); A4*"2"
SUMIF(D1:D5,"apple",A1:A5); SUMIF(B1:B6,">2",K1:K6); SUMIF(D1:D5,"<>fig",K1:K5); SUMIF(D1:D5,"?i*",K1:K5)
SUMIFS(K1:K5,D1:D5,D2,E1:E5,">="&E3); AVERAGEIF(B1:B6,"<4",A1:A6); SUMIF(C1:C6,"",A1:A6)
SUMIF(C1:C6,"<>",A1:A6); VLOOKUP("fig",D1:F5,3,FALSE)*A4; INDEX(A1:B6,4,1); SUM(INDEX(A1:B6,0,1))
SUM(OFFSET(A1,B2,0,B1,2)); SUM(A2:INDEX(A1:A6,B3)); A4*ROWS(B1:B6)*COLUMN(C1); A4*YEAR(L1); A4*LEN(D1&D2)
IF(LEFT(D1,1)="p",A4,A5); INDIRECT("A"&B3); LET(x,A4*2,y,x+A5,x*y); SUM(K1:K6,(A4,A5)); CHOOSE(B1,1,2,A4)
VLOOKUP("ap*",D1:E5,2,0)*A4; SUBTOTAL(109,K1:K6); SUBTOTAL(1,A4:C6); SUBTOTAL(7,A1:A6,K1:K2); SKEW(A4:C6)
KURT(K1:K6); FORECAST(A4,K1:K6,A1:A6); POISSON(3,A6,FALSE); POISSON.DIST(B3,A6,TRUE); POISSON(0,A6,FALSE)
BINOM.DIST(2,7,A6/4,FALSE); BINOMDIST(B1,B5,A6/4,TRUE); GAMMA.DIST(2,A6,A4+3,FALSE); A4*GAMMADIST(2,3,1,TRUE)
IPMT(A6/100,5,36,A4*100); PPMT(A6/100,5,36,900,A4,1); IPMT(A6/100,1,9,900,0,1); NPER(A6/100,-90,1000,A4,1)
NPER(0,-9,A6)
"""
JUMPY = """
ABS(A5); SIGN(A5); INT(A5); TRUNC(A5); TRUNC(A5,1); ROUND(A5,1); ROUND(A1/2,0); ROUND(A5*100,-1)
ROUNDUP(A5,0); ROUNDDOWN(A5,1); MOD(A5,0.7); MOD(A1,-3); QUOTIENT(A5*9,2); CEILING(A6,0.4); FLOOR(A6,0.4)
MROUND(A6,0.4); CEILING.MATH(A5); FLOOR.MATH(A5,2); FLOOR.MATH(A5,0.5,1); FACT(A1); COMBIN(6,A2)
INT(A1*49/49); ISODD(A1)*1; MIN(A1:A6); MAX(A4:C6,0); MAX(I4:I6); MIN(I4:I6); MEDIAN(A1:A6); LARGE(A1:A6,2)
SMALL(A4:C6,A1); RANK(A4,A1:A6); PERCENTILE(A1:A6,0.3); QUARTILE(K1:K6,3); AVEDEV(A1:A6); COUNT(I1:I6)
COUNTA(A1:C6); SUM(I1:I6); AVERAGE(I4:I6,1); IF(A4>A5,A4,B1); IF(A4>0,5)+1; IF(A1=A2,1,IF(A1<>3,2,3))
IF(A1-2,A4,A5); IFERROR(SQRT(A5),-1); IFERROR(1/(A1-2),9); IFS(A4>1,1,A4>0,2,TRUE,3)
SWITCH(A1,1,10,2,20,99); CHOOSE(A1,A4,A5,7,8); AND(A4>0,A5>0)*1; OR(J1:J6)*1; N(J4); NOT(A4>0)*1
XOR(A4>0,A5>0,A1)*1; SUMPRODUCT(--(A1:A6>1),B1:B6); SUMPRODUCT(J1:J6*B1:B6); ISNUMBER(I4)*1; I4*2
ISTEXT(I4)*1; ISERROR(LN(A5))*1; (I4="")*1; (I1="APPLE")*1; (I1<"g")*1; (I1=I2)*1; (C2=A1-1)*1; (A4<D1)*1
{SUM(IF(A1:A6>1,B1:B6))}; {MIN(IF(A1:A6>1,B1:B6))}; {MAX(ABS(A4:A6-B4:B6))}; SUM(IF(A4>0,B1:B3,E1:E3))
COUNTIF(A1:A3,2); COUNTIF(A1:A6,">"&A1); COUNTIF(I1:I3,"apple"); COUNTIF(D1:D5,I1); COUNTIF(I4:I6,">1")
COUNTIFS(A1:A3,A1,B1:B3,"<4"); SUMIF(A1:A3,A2,B1:B3); SUMIF(A4:A6,">0"); SUMPRODUCT(1/COUNTIF(A1:A3,A1:A3))
MAXIFS(B1:B6,A1:A6,">1"); MINIFS(A1:A6,B1:B6,">2"); AVERAGEIFS(B1:B6,A1:A6,"<=2"); INDEX(B1:B6,A1)
INDEX(K1:K6,A2); INDEX(E1:F5,A1,MIN(A2,2)); INDEX(E1:F5,A1,A2); INDEX(C1:C6,A1)+1; INDEX({5,6,7,8},A1)
SUM(INDEX(E1:F5,A1,0)); MATCH(A1,A1:A3,0); MATCH(A6*15,E1:E5); MATCH(I1,D1:D5,0); MATCH(A6,{3,2,1,0},-1)
MATCH(MAX(K1:K6),K1:K6,0); VLOOKUP(I1,D1:F5,2,FALSE); VLOOKUP(A6*15,E1:F5,2); VLOOKUP(I2,G1:H4,2)
HLOOKUP(A6+4,Other!A1:B2,2); VLOOKUP(A1,A1:B3,2,0); LOOKUP(A6*15,E1:E5,F1:F5); XLOOKUP(A1,B1:B6,K1:K6,-1)
XLOOKUP(A6,B1:B6,L1:L6,0,1); XLOOKUP(A6,B1:B6,L1:L6,0,-1); XMATCH(I1,D1:D5,0,-1); IFNA(MATCH(A1,B1:B2,0),0)
OFFSET(B1,A1,0); OFFSET(D1,A1,MIN(A2,2)); SUM(OFFSET(K1,A1-1,0,2)); SUM(OFFSET(B1,0,0,A1))
AVERAGE(OFFSET(K1,A2-1,0,MIN(A1,3))); SUM(B1:INDEX(B1:B6,A1)); SUMPRODUCT(SMALL(A1:A6,{1,2}))
SUBTOTAL(4,A1:A6); POISSON(A1,A6,FALSE); BINOMDIST(1,A1,0.3,TRUE); BINOMDIST(A1,4,1,FALSE)
"""
# Only a real spreadsheet has these, or the embedded engine parts from Excel on them.
CALC_ONLY = 'SUM(Other:Third!C1); SUM(A1:B4 A3:C6); SUMIF(D1:D5,"<>fig",K1)'


def listed(text):
    formulas = [part.strip() for line in text.splitlines() for part in line.split(";") if part.strip()]
    return ["{=" + each[1:] if each.startswith("{") else "=" + each for each in formulas]


def points(count, seed=0):
    random = np.random.default_rng(seed)
    reals = random.uniform([-2, -2, 0.3], [2, 2, 3.5], (count, 3))
    return np.hstack([random.integers(1, 5, (count, 3)), reals])


def compiled(book, *outputs, inputs=(INPUTS,)):
    return Compiler(Constants(book), inputs, [book.resolve(output, "Model") for output in outputs]).compile()


def corpus_book(folder, formulas):
    cells = {
        f"Z{row}": formula.replace("LET(x,A4*2,y,x+A5,x*y)", LET) for row, formula in enumerate(formulas, 11)
    }
    return model_book(folder, DATA | cells, names=NAMES), f"Z11:Z{10 + len(formulas)}"


LET = "LET(_xlpm.x,A4*2,_xlpm.y,_xlpm.x+A5,_xlpm.x*_xlpm.y)"


def disagreements(formulas, ours, theirs):
    close = np.isclose(ours, theirs, rtol=1e-9, atol=1e-11, equal_nan=True)
    return {formulas[column]: (ours[row, column], theirs[row, column]) for row, column in np.argwhere(~close)}


def by_engine(book, area, trials, inputs=INPUTS):
    calculator, results = Calculator(book), []
    for trial in trials:
        calculator.set_rows(inputs, trial.reshape(inputs.height, -1).tolist())
        results.append(
            as_numbers([cell for row in calculator.rows(book.resolve(area, "Model")) for cell in row])
        )
    return np.array(results)


def by_graph(book, area, trials, inputs=INPUTS):
    result = compiled(book, area, inputs=(inputs,))
    return evaluate_many(result.graph, trials, result.outputs[0])


def test_every_function_agrees_with_the_embedded_engine(tmp_path):
    formulas = listed(SMOOTH + JUMPY)
    path, area = corpus_book(tmp_path, formulas)
    book, trials = Snapshot.open(path), points(25)
    assert disagreements(formulas, by_graph(book, area, trials), by_engine(book, area, trials)) == {}


@pytest.mark.calc
def test_every_function_agrees_with_libreoffice(tmp_path):
    formulas = listed(SMOOTH + JUMPY + CALC_ONLY)
    path, area = corpus_book(tmp_path, formulas)
    trials, results = points(25, seed=1), []
    with Office() as office, office.open(path) as sheet:
        for trial in trials:
            sheet.write("A1", trial[:, None].tolist())
            sheet.recalculate()
            results.append(as_numbers([row[0] for row in sheet.read(area)]))
    assert disagreements(formulas, by_graph(Snapshot.open(path), area, trials), np.array(results)) == {}


def test_slopes_agree_with_differences(tmp_path):
    formulas = listed(SMOOTH + JUMPY)
    path, area = corpus_book(tmp_path, formulas)
    result = compiled(Snapshot.open(path), area)
    graph, outputs, steps = result.graph, result.outputs[0], 1e-6 * np.eye(6)[3:]
    for x in points(5):
        above, below = (evaluate_many(graph, x + sign * steps, outputs) for sign in (1, -1))
        values = evaluate(graph, x)
        for formula, node, expected in zip(formulas, outputs, (above - below).T / 2e-6, strict=True):
            if not np.isnan(expected).any():
                slopes = gradient(graph, values, np.array([node]), np.ones(1))[3:]
                assert slopes == pytest.approx(expected, rel=1e-5, abs=1e-6), formula


LEAVES = st.sampled_from(["A1", "$A$4", "A$5", "$A6", "B1", "$B$2", "C2", "K1", "$I$4", "2", "0.5", "0"])
RANGES = st.sampled_from(["A1:A3", "$A$1:A4", "$B$1:$B$6", "A1:C2", "$I$1:$I$6", "K1:K$6"])


def grown(parts):
    shapes = ["({}+{})", "({}-{})", "({}*{})", "({}/{})", "IF({}>0.77,{},{})", "IFERROR({},{})", "ABS({})"]
    shapes += ["({}^2)", "MAX(+({}*1),{}*1)", "SQRT({})", "INDEX($B$1:$B$6,1+ABS({})/1.37)", "(({}>0.31)*{})"]
    shaped = st.builds(lambda shape, *of: shape.format(*of), st.sampled_from(shapes), parts, parts, parts)
    return shaped | st.builds("{}({})".format, st.sampled_from(["SUM", "MIN", "AVERAGE", "COUNT"]), RANGES)


@pytest.fixture(scope="module")
def data_book(tmp_path_factory):
    return Snapshot.open(model_book(tmp_path_factory.mktemp("data"), DATA))


@settings(max_examples=150)
@given(st.recursive(LEAVES, grown, max_leaves=12))
def test_random_copied_formulas_agree_with_the_embedded_engine(data_book, formula):
    calculator = Calculator(data_book)
    calculator.set_formula(Area.parse("Model!N1:N4"), f"=({formula})*1")
    calculator.calculate()
    book, trials = calculator.book, points(4)
    ours, theirs = by_graph(book, "N1:N4", trials), by_engine(book, "N1:N4", trials)
    assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-9, nan_ok=True)


COPIED = {
    "a recurrence": {"N1": "=A4", "N2:N40": "=0.9*N1+$A$5*SIN(N1)"},
    "a recurrence that runs upwards": {"N40": "=A4", "N1:N39": "=MAX(N2*$A$5,-2)+1"},
    "two columns that feed each other": {"N1": "=A4", "O1:O40": "=N1*$A$6/4", "N2:N40": "=COS(O1)+N1/2"},
    "running totals": {"O1:O40": "=SIN(ROW()*$A$4)", "N1:N40": "=SUM($O$1:O1)+MAX(O$1:O1)-MIN(O1:O$40)"},
    "a running total of itself": {"N1": "=A4", "N2:N40": "=COS(SUM($N$1:N1))"},
    "a growing average": {"O1:O40": "=SIN(ROW()*$A$4)", "N1:N40": "=AVERAGE($O$1:O1)*ROWS($O$1:O1)"},
    "text handed down": {"O1": "=I1", "O2:O40": "=O1", "N1:N40": '=IF(O1="apple",1,2)'},
    "truth handed down": {"O1": "=A4>0", "O2:O40": "=NOT(O1)", "N1:N40": "=O1*2+SUM($O$1:$O$40)"},
    "implicit intersection": {"N1:N40": "=IFERROR($B$1:$B$6*$A$4,0)"},
    "an array formula": {"N1:N40": "{=ROW(A1:A40)*A4+MAX(A1:A3)}"},
    "a moving window": {"O1:O50": "=ROW()*$A$4", "N1:N40": "=AVERAGE(OFFSET(O1,0,0,$B$1,1))"},
    "a lag that is a decision": {"O1:O50": "=ROW()^2", "N1:N40": "=OFFSET(O1,$A$1,0)", "O52": "=SUM(N1:N40)"},
    "a constant OFFSET over formulas": {
        "O1:O50": "=ROW()*2",
        "P1:P40": "=OFFSET(O1,$B$2,0)",
        "N1:N40": "=P1*$A$4",
    },
}


@pytest.mark.parametrize("cells", COPIED.values(), ids=COPIED)
def test_copied_formulas(tmp_path, cells):
    book, trials = Snapshot.open(model_book(tmp_path, DATA | cells)), points(6)
    assert by_graph(book, "N1:N40", trials) == pytest.approx(by_engine(book, "N1:N40", trials), rel=1e-9)


def unsaved_book(folder, fill):
    with xlsxwriter.Workbook(folder / "plain.xlsx") as workbook:
        fill(workbook.add_worksheet("Model"))
    return Snapshot.open(folder / "plain.xlsx")


def test_a_chain_thousands_deep_with_running_totals_stays_small(tmp_path):
    def fill(sheet):
        sheet.write("B1", "=A1", None, 1)
        sheet.write("C1", "=SUM($B$1:B1)", None, 1)
        for row in range(2, 6001):
            sheet.write(f"B{row}", f"=B{row - 1}*$A$2", None, 1)
            sheet.write(f"C{row}", f"=SUM($B$1:B{row})", None, 1)

    result = compiled(unsaved_book(tmp_path, fill), "C1:C6000")
    totals = evaluate(result.graph, np.array([2, 0.999, 0, 0, 0, 0]))[result.outputs[0]]
    assert totals == pytest.approx(np.cumsum(2 * 0.999 ** np.arange(6000)))
    assert len(result.graph.nodes.arguments) < 5 * 6000


def test_table_references_in_a_workbook_without_saved_values(tmp_path):
    def fill(sheet):
        columns = [{"header": "Qty"}, {"header": "Base"}, {"header": "Unit price", "formula": "=[@[Base]]*2"}]
        columns.append({"header": "Sales", "formula": "=[@[Qty]]*Goods[@[Unit price]]"})
        sheet.add_table("A1:D4", {"name": "Goods", "data": [[0, 1], [0, 2], [0, 3]], "columns": columns})
        sheet.write("F1", "=SUM(Goods[Sales])+SUMPRODUCT(Goods[Qty],Goods[Base])")

    trial = np.array([[1.0, 10, 100]])
    assert by_graph(unsaved_book(tmp_path, fill), "F1", trial, Area.parse("Model!A2:A4")).item() == 3 * 321


def test_lookups_beside_decisions_leave_a_model_linear(tmp_path):
    cells = {"N1:N3": "=VLOOKUP(H1,$H$1:$K$3,1,FALSE)", "N4": "=SUMPRODUCT(N1:N3,A4:A6)+INDEX(A1:B6,2,2)*A1"}
    graph = compiled(Snapshot.open(model_book(tmp_path, DATA | cells)), "N4").graph
    assert graph.nodes.op.max() == Op.SUM


def test_only_a_needed_unknown_function_calls_for_the_engine(tmp_path):
    cells = {"N1": "=BESSELJ(A4,1)", "N2": "=IF(B1>5,N1,A5)", "N3": "=N1+N2"}
    book = Snapshot.open(model_book(tmp_path, DATA | cells))
    assert by_graph(book, "N2", points(1)).item() == points(1)[0, 4]
    with pytest.raises(NeedsEngine) as need:
        compiled(book, "N3")
    assert (str(need.value.cell), need.value.fault) == ("Model!N1", "uses BESSELJ")


def test_a_circle_is_named(tmp_path):
    book = Snapshot.open(model_book(tmp_path, DATA | {"N1": "=N2+A1", "N2": "=N1*2", "N3": "=N2"}))
    with pytest.raises(InputError, match=r"Model!N[12] is part of a circular reference"):
        compiled(book, "N3")
