"""What-if tables, circles that iterate and LAMBDAs, in the calculator, the compiler, Solve and Simulate."""

import numpy as np
import pytest
from openpyxl.worksheet.formula import DataTableFormula

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.compiler.constants import Constants
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.simulation.trials import simulate
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book
from tests.support import shared


def area(address):
    return Area.parse(address, "Data")


@pytest.fixture
def book_of(tmp_path):
    def make(cells, names=None, iterates=False):
        path = tmp_path / "b.xlsx"
        typed_book(path, cells, names, lambda book: setattr(book.calculation, "iterate", iterates))
        return Snapshot.open(path)

    return make


# B1 is A1 × A2 + A3, by way of another sheet.
MODEL = {"A1": [[2], [3], [100]], "Other!A1": "=Data!A1*Data!A2", "B1": "=SUM(Other!A1:A2)+A3"}
TABLES = {
    "down": (
        {"E1": [["=B1", "=-A1"]], "D2": [[1], [5]], "E2": DataTableFormula("E2:F3", r1="A1")},
        [[13, -1], [25, -5]],
    ),
    "across": (
        {"D2": [["=B1"], ["=A1"]], "E1": [[1, 5]], "E2": DataTableFormula("E2:F3", dtr=True, r1="A1")},
        [[13, 25], [1, 5]],
    ),
    "both": (
        {
            "D1": [["=B1", 1, "=A3"], [7], [8]],
            "E2": DataTableFormula("E2:F3", dt2D=True, dtr=True, r1="A1", r2="A2"),
        },
        [[17, 80], [18, 90]],
    ),
    "as LibreOffice converts it": (
        {"D1": [["=B1", 1, 5], [7], [8]]}
        | {"E2": [[f"=TABLE($D$1,$A$2,$D{r},$A$1,{c}$1)" for c in "EF"] for r in (2, 3)]},
        [[17, 45], [18, 50]],
    ),
    "as LibreOffice saves it": (
        {
            "D1": [["=B1", 1, 5], [7], [8]],
            "E2": [[f"=MULTIPLE.OPERATIONS($D$1,$A$2,$D{r},$A$1,{c}$1)" for c in "EF"] for r in (2, 3)],
        },
        [[17, 45], [18, 50]],
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_what_if_table_follows_a_change(book_of, kind):
    cells, expected = TABLES[kind]
    book = book_of(MODEL | cells)
    calculator = Calculator(book)
    calculator.calculate()
    calculator.set("Data", 3, 1, 10)
    assert calculator.rows(area("E2:F3")) == expected
    assert calculator.value("Data", 1, 2) == 16
    compiled = Compiler(Constants(book), [area("A3")], [area("E2:F3")]).compile()
    found = evaluate(compiled.graph, np.array([10.0]))[compiled.outputs[0]]
    assert found.reshape(2, 2).tolist() == expected


def test_a_recalculated_table_is_saved_as_a_table(book_of, tmp_path):
    book_of(MODEL | TABLES["both"][0])
    apply_edits(tmp_path / "b.xlsx", [SetValues(area("A3"), [[10]])], tmp_path / "out.xlsx")
    saved = Snapshot.open(tmp_path / "out.xlsx")
    assert (saved.formula("Data", 2, 5), saved.rows(area("E2:F3"))) == ("=TABLE(A1,A2)", TABLES["both"][1])


def test_each_cell_of_a_table_draws_its_own_random_numbers(book_of):
    table = {"D2": [[n] for n in range(12)], "E1": "=B1", "E2": DataTableFormula("E2:E13", r1="A1")}
    book = book_of({"B1": "=RAND()", "G1": "=SUM(E2:E13)"} | table)
    assert len({row[0] for row in Calculator(book).rows(area("E2:E13"))}) == 12
    # Twelve independent draws have a variance of 1, and twelve equal ones of 12.
    assert simulate(book, [area("G1")], 2000).values.var() == pytest.approx(1, abs=0.15)


# Interest is charged on the average of the opening and closing debt, for two years running.
DEBT = {
    "A1": 0.1,
    "B1": [[100, "=B1+D1", "=A1*AVERAGE(B1:C1)"], ["=C1", "=B2+D2", "=A1*AVERAGE(B2:C2)"]],
    "E1": "=SUM(C2:C3)",
}


@pytest.mark.parametrize("interest", ["=A1*AVERAGE(B1:C1)", "=A1*MEDIAN(HSTACK(B1,C1))", "=A1*(B1+C1)/2"])
def test_a_circle_is_iterated_to_its_fixed_point(book_of, interest):
    calculator = Calculator(book_of(DEBT | {"D1": interest}, iterates=True))
    for rate in (0.1, 0.5, 0.02):
        calculator.set("Data", 1, 1, rate)
        assert calculator.value("Data", 1, 5) == pytest.approx(
            100 * ((2 + rate) / (2 - rate)) ** 2, rel=1e-12
        )


def test_a_circle_that_does_not_settle_is_named_and_can_recover(book_of):
    calculator = Calculator(book_of(DEBT, iterates=True))
    calculator.set("Data", 1, 1, 5)
    with pytest.raises(InputError, match="do not settle"):
        calculator.value("Data", 1, 5)
    calculator.set("Data", 1, 1, 0)
    assert calculator.value("Data", 1, 5) == 100


def test_simulate_iterates_a_circle(book_of):
    book = book_of({"A1": "=RAND()", "B1": "=A1+B1/2"}, iterates=True)
    draws, results = simulate(book, [area("A1:B1")], 100).values.T
    assert results == pytest.approx(2 * draws)


NAMES = {
    "Margin": "_xlfn.LAMBDA(_xlpm.price,_xlop.cost,"
    "_xlpm.price-IF(_xlfn.ISOMITTED(_xlpm.cost),Data!$A$2,_xlpm.cost))",
    "Twice": "_xlfn.LAMBDA(_xlpm.f,_xlpm.x,_xlpm.f(_xlpm.f(_xlpm.x)))",
    "Total": "_xlfn.LAMBDA(_xlpm.cells,SUM(_xlpm.cells*2))",
    "Fib": "_xlfn.LAMBDA(_xlpm.n,IF(_xlpm.n<2,_xlpm.n,Fib(_xlpm.n-1)+Fib(_xlpm.n-2)))",
    "Back": '_xlfn.LAMBDA(_xlpm.t,IF(LEN(_xlpm.t)=0,"",Back(MID(_xlpm.t,2,99))&LEFT(_xlpm.t)))',
    "Endless": "_xlfn.LAMBDA(_xlpm.n,1+Endless(_xlpm.n))",
    "Rate": "Data!$A$2",
}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("Margin(A1)", 7),
        ("Margin(A1,1)", 9),
        ("Margin()", CellError.VALUE),
        ("Twice(Margin,A1)", 4),
        ("Twice(LAMBDA(x,x*x),A2)", 81),
        ("Total(A1:A2)", 26),
        ("LAMBDA(x,[y],x+1)(A1)", 11),
        ("LET(f,LAMBDA(x,x*A2),f(f(1)))", 9),
        ("SUM(MAP(A1:A2,LAMBDA(x,Margin(x,1))))", 11),
        ("LET(rate,2,ROUND(RATE(1,0,-1,rate),6))", 1),
        ("MAX(BYROW(A1:A2,_xleta.SUM))", 10),
        ("SUM(REDUCE(1,A1:A2,LAMBDA(all,x,VSTACK(all,x))))", 14),
        ("Fib(A1)", 55),
        ('Back("abc")', "cba"),
    ],
)
def test_lambdas(book_of, formula, expected):
    book = book_of({"A1": [[10], [3]], "B1": "=" + formula}, NAMES)
    assert Calculator(book).value("Data", 1, 2) == expected


def test_a_named_lambda_is_compiled_and_an_endless_one_refused(book_of):
    book = book_of({"A1": [[10], [3]], "B1": "=Twice(Margin,A1)", "B2": "=Endless(A1)"}, NAMES)
    compiled = Compiler(Constants(book), [area("A2")], [area("B1")]).compile()
    assert evaluate(compiled.graph, np.array([4.0]))[compiled.outputs[0]].tolist() == [2]
    with pytest.raises(InputError, match="too many times"):
        Calculator(book).value("Data", 2, 2)


@pytest.mark.parametrize("reader", ["=OFFSET(C1,0,-1)", '=INDIRECT("B"&1)', "=SUM(B1:B2)"])
def test_a_cell_that_cannot_be_calculated_is_never_read_as_a_constant(book_of, reader):
    calculator = Calculator(book_of({"A1": 1, "B1": "=MyMacro(A1)", "D1": reader, "E1": "=D1+1"}))
    with pytest.raises(InputError, match="B1 uses MYMACRO"):
        calculator.value("Data", 1, 5)


def test_text_is_worth_the_same_to_the_compiler_and_the_engine(book_of):
    texts = ["$5", "1,200", "12%", "2024-01-31", "12:00"]
    book = book_of({"A1": 1, "B1": [[text, f"=A1*B{row}"] for row, text in enumerate(texts, 1)]})
    compiled = Compiler(Constants(book), [area("A1")], [area("C1:C5")]).compile()
    expected = [5, 1200, 0.12, 45322, 0.5]
    assert evaluate(compiled.graph, np.ones(1))[compiled.outputs[0]].tolist() == expected
    assert [row[0] for row in Calculator(book).rows(area("C1:C5"))] == expected


@pytest.mark.parametrize(
    ("name", "decision"), [("data_table", 100), ("data_table_infeasible", 34), ("circular", 0.38261)]
)
def test_solve_sees_through_tables_and_circles(name, decision, tmp_path):
    run_tool("solve", shared(f"cases/solve_{name}.xlsx"), tmp_path / "out.xlsx")
    solved = Snapshot.open(tmp_path / "out.xlsx")
    assert solved.value(solved.active_sheet, 1, 1) == pytest.approx(decision, abs=1e-5)
