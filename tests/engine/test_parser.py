"""The one parser, through the engine and through Solve's compiler, against IronCalc's own reading."""

import threading
from concurrent.futures import ThreadPoolExecutor

import ironcalc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.compiler.compiling import Compiler
from datasmart_xl.compiler.constants import Constants, Expression
from datasmart_xl.compiler.evaluation import evaluate_many
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import Ref, Unreadable, walk
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book

CELLS = [[1.25, 3.0], [0.75, 5.0]]
INPUTS = Area.parse("A1:B2", "Data")
DOUBLINGS = {"twice_0": "Data!$A$1"} | {f"twice_{n}": f"twice_{n - 1}+twice_{n - 1}" for n in range(1, 41)}


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    cells = {"A1": CELLS, "Q1!B2": 1, "Q2!B2": 2}
    names = DOUBLINGS | {"Die": "RANDBETWEEN(1,6)", "Loop": "Loop+1"}
    return Snapshot.open(typed_book(tmp_path_factory.mktemp("parser") / "b.xlsx", cells, names))


def compiled(book, formula, random=False):
    return Compiler(Constants(book), [INPUTS], [Expression(formula, "Data")], random).compile()


def by_compiler(book, formula):
    result = compiled(book, formula)
    return evaluate_many(result.graph, np.array(CELLS).reshape(1, -1), result.outputs[0]).item()


def by_engine(book, formula):
    return Calculator(book).evaluate(formula, "Data")[0][0]


def by_ironcalc(formula):
    model = ironcalc.create("reference")
    for (row, column), value in np.ndenumerate(CELLS):
        model.update_cell_with_number(0, row + 1, column + 1, value)
    model.update_cell_with_formula(0, 9, 9, formula)
    model.evaluate()
    return model.get_cell_value(0, 9, 9)


def long_formula(random, terms):
    """Runs of each strength and brackets, each of which may be longer than the library reads at once."""
    signs = [["+", "-"], ["*", "/"], ["+", "-", "*", "/"]][random.integers(3)]
    text = "A1"
    while terms > 0:
        inner = int(random.integers(terms)) if random.random() < 0.01 else 0
        value = random.choice(["A1", "A2", " -A2", "90%", "A1^2 "])
        text += random.choice(signs) + (f"ABS({long_formula(random, inner)})" if inner else value)
        terms -= inner + 1
    return text


@pytest.mark.parametrize("seed", range(12))
def test_long_formulas_keep_their_meaning(book, seed):
    random = np.random.default_rng(seed)
    formula = f"={long_formula(random, 400)}+({long_formula(random, 300)}>{long_formula(random, 300)})"
    expected = pytest.approx(by_ironcalc(formula), rel=1e-9)
    assert by_engine(book, formula) == expected
    assert by_compiler(book, formula) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUM(A1:B2 B1:B9)", 8),
        ("=SUM(A1:B2 INDEX(A1:B2,2,0))", 5.75),
        ("=SUM( A1 ,\n B1 ) -A2", 3.5),
        ("=SUM(Q1:Q2!B2)*B1", 9),
        ('=IF(ISTEXT("#N/A"),B1,0)', 3),
        ("=IFERROR(#REF!A1,B2)", 5),
        ("=LET(x,B1,LET(x,x*x,x)+x)", 12),
        ("=LET(n,B1-2,SUM(OFFSET(A1,n,0,1,2)))", 5.75),
        ("=" + "ABS(" * 64 + "B1" + ")" * 64, 3),
        ("=" + "1+1*ABS(" * 63 + "B1" + ")" * 63, 66),
        ("=IF(" + "&".join(['"x"'] * 400) + '="",0,B1)', 3),
    ],
)
def test_both_readers_agree_with_the_answer_by_hand(book, formula, expected):
    assert by_engine(book, formula) == by_compiler(book, formula) == expected


def test_ranges_with_no_cell_in_common_are_an_error(book):
    assert by_engine(book, "=SUM(A1:A2 B1:B2)") == CellError.NULL


def test_what_names_and_let_reuse_is_compiled_once(book):
    assert by_compiler(book, "=twice_40") == 1.25 * 2**40
    steps = "".join(f"x_{n + 1},(x_{n}+B2/x_{n})/2," for n in range(40))
    assert by_compiler(book, f"=LET(x_0,B1,{steps}x_40)") == pytest.approx(5**0.5)


@pytest.mark.parametrize(("formula", "draws"), [("=Die+Die", 2), ("=LET(d,Die,d+SUM(d))", 1)])
def test_a_name_draws_at_each_use_and_let_once(book, formula, draws):
    assert compiled(book, formula, random=True).graph.inputs == INPUTS.size + draws


@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("=SUM(B1;2)", "separate arguments with commas"),
        ("=B1+", "ends too soon"),
        ("=B1 2", "two values with no sign"),
        ("=B1+*2", "missing or out of place"),
        ("=B1+[1]Prices!A1", "another workbook"),
        ("=B1+Gone!A1", 'a sheet "Gone"'),
        ("=B1+Loop", "defined by itself"),
    ],
)
def test_an_unreadable_formula_says_why_and_what_it_reads(book, formula, problem):
    parts = list(walk(parse(book, formula, "Data")))
    assert any(isinstance(part, Unreadable) and problem in part.problem for part in parts)
    assert [part.reference.text() for part in parts if isinstance(part, Ref)] == ["B1"]


@pytest.mark.parametrize("opening", ["COUNTIF(A1:A2,", "A1&(", "LEN("])
def test_a_nest_that_would_overflow_a_small_stack_is_refused(book, opening):
    with pytest.raises(InputError, match="too deeply nested"):
        by_engine(book, "=" + opening * 120 + "A1" + ")" * 120)


def test_the_longest_run_that_excel_allows_fits_a_small_stack(book):
    usual = threading.stack_size(2**20)
    try:
        with ThreadPoolExecutor(1) as small:
            assert small.submit(by_engine, book, "=" + "&".join("7" * 4000)).result() == "7" * 4000
    finally:
        threading.stack_size(usual)


PIECES = [*'()+-^&=,;:%#@{}! x1"', "A1", "B:B", "SUM(", "LET(", "LAMBDA(", "#N/A", "[@a]", "Q1!"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=9), min_size=20, max_size=20))
def test_any_text_has_a_tree(book, texts):
    for pieces in texts:
        assert isinstance(parse(book, "".join(pieces), "Data").many, bool)
