"""Every status holds whatever the units, the origin and the start."""

import re
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy import optimize, stats

from datasmart_xl.solver.saved import read_model
from datasmart_xl.solver.solving import solve
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.support import shared

SOLVED = ("optimal", "best_found")


def solved(path, **options):
    book = Snapshot.open(path)
    return solve(book, read_model(book, book.sheet_names[0]), **{"time_limit": 20, **options})


@dataclass
class Known:
    """A model in X and Y. `rules` are (formula, relation, limit). `best` is the objective at the answer."""

    formula: str
    goal: str | float
    statuses: tuple
    best: float | None = None
    rules: list = field(default_factory=list)


AT_LEAST_0 = [("X", ">=", 0), ("Y", ">=", 0)]
KNOWN = {
    "product mix": Known(
        "3*X+5*Y",
        "max",
        ("optimal",),
        36,
        [("X", "<=", 4), ("2*Y", "<=", 12), ("3*X+2*Y", "<=", 18), *AT_LEAST_0],
    ),
    "linear conflict": Known(
        "X+Y", "max", ("infeasible",), None, [("X+Y", "<=", 3), ("X+2*Y", ">=", 7), *AT_LEAST_0]
    ),
    "linear runaway": Known("X+Y", "max", ("unbounded",), None, [("X-Y", "<=", 3), *AT_LEAST_0]),
    "linear target too high": Known("3*X+5*Y", 50, ("closest",), 20, [("X+Y", "<=", 4), *AT_LEAST_0]),
    "newsvendor": Known("5*MIN(X,3)-2*X-ABS(Y-2)", "max", SOLVED, 9),
    "bowl": Known("(X-3)^2+(X+Y-5)^2+1", "min", ("optimal",), 1),
    "bowl against a wall": Known("(X-3)^2+(Y-2)^2", "min", SOLVED, 2, [("X+Y", "<=", 3)]),
    "diminishing returns": Known("6*(1-EXP(-X/2))-X", "max", SOLVED, 4 - 2 * np.log(3), [("X", ">=", 0)]),
    "service level": Known(
        "X", "min", SOLVED, stats.norm.ppf(0.95, 250, 1), [("NORM.DIST(X,250,1,TRUE)", ">=", 0.95)]
    ),
    "narrow peak": Known("EXP(-((X-70)^2)-(Y-40)^2)", "max", SOLVED, 1),
    "goal seek from a plateau": Known("1/(1+EXP(40-X))", 0.3, ("optimal",), 0.3),
    "cubic goal seek": Known("X^3+X", 11, ("optimal",), 11),
    "floor above the target": Known("EXP(X-2)-X+3", 0, ("closest",), 2),
    "two discs apart": Known(
        "X", "min", ("infeasible", "not_found"), None, [("X^2+Y^2", "<=", 1), ("(X-3)^2+Y^2", "<=", 1)]
    ),
    "growth without end": Known("SQRT(X)-(Y-1)^2", "max", ("unbounded", "not_found"), None, [("X", ">=", 0)]),
}


def disguised(known, random):
    """The model with other units and origins for its decisions, its objective and its constraints."""

    def change():
        """A unit, and an origin that leaves about nine digits."""
        unit = 10.0 ** random.integers(-9, 11)
        return unit, unit * random.choice([0, 0, 10.0 ** random.integers(2, 7)]) * (unit < 1e7)

    def written(formula, unit, origin):
        inner = re.sub(r"\bY\b", "B2", re.sub(r"\bX\b", "B1", formula))
        return f"=({inner})*{unit:G}+{origin:G}"

    cells = {"A1:A2": 0}
    for row in (1, 2):
        unit, origin = change()
        cells[f"B{row}"] = f"=(A{row}-{origin:G})/{unit:G}"
    unit, origin = change()
    cells["C1"], rules = written(known.formula, unit, origin), []
    for row, (formula, relation, limit) in enumerate(known.rules, 1):
        scale, shift = change()
        cells[f"D{row}"] = written(formula, scale, shift)
        rules.append(f"D{row} {relation} {limit * scale + shift:.15G}")
    if isinstance(known.goal, str):
        aim = {f"{known.goal}imize": "C1"}
    else:
        aim = {"reach": ("C1", f"{known.goal * unit + origin:.15G}")}
    return {"cells": cells, "by": "A1:A2", "subject_to": rules, "non_negative": False, **aim}, unit, origin


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", KNOWN)
def test_units_and_origins_change_no_status(tmp_path, name, seed):
    known = KNOWN[name]
    layout, unit, origin = disguised(known, np.random.default_rng([seed, list(KNOWN).index(name)]))
    result = solved(model_book(tmp_path, **layout))
    assert result.status in known.statuses, (result.message, layout)
    found = None if result.objective is None else (result.objective - origin) / unit
    assert found == (known.best and pytest.approx(known.best, rel=1e-5)), (result.message, layout)


@pytest.mark.parametrize(
    ("name", "status", "objective"),
    [
        ("quadratic_dates", "optimal", 3.093),
        ("cubic_dates", None, 102.29),
        ("service_level", "best_found", stats.norm.ppf(0.95, 500, 50)),
        ("trillions", "optimal", 4e12 - 2e12 * np.log(3)),
        ("data_table", "optimal", 650 / 3),
        ("data_table_infeasible", "optimal", 34),
        ("budget_from4", "optimal", 32),
        ("value_of_zero", "closest", 3.1825),
    ],
)
def test_the_known_cases(name, status, objective):
    result = solved(shared(f"cases/solve_{name}.xlsx"))
    assert result.objective == pytest.approx(objective, rel=1e-4), result.message
    assert result.status == status or not status
    assert "slow" not in result.message


def test_a_circular_model_that_iterates():
    result = solved(shared("cases/solve_circular.xlsx"))
    assert (result.status, result.decisions[0]) == ("optimal", pytest.approx(0.38261, abs=1e-5))


@pytest.mark.parametrize(("name", "degree"), [("Filip", 10), ("Pontius", 2), ("Wampler3", 5)])
def test_nist_s_certified_polynomials(tmp_path, name, degree):
    text = shared(f"public/nist/{name}.dat").read_text()
    data = np.loadtxt(text.splitlines()[60:])
    deviation = float(re.search(r"Standard Deviation +([0-9]\S+)", text)[1])
    curve = "+".join(["$A$1", *(f"$A${power + 1}*E1^{power}" for power in range(1, degree + 1))])
    cells = {"D1": data, f"F1:F{len(data)}": f"={curve}", "B1": f"=SUMXMY2(D1:D{len(data)},F1:F{len(data)})"}
    result = solved(model_book(tmp_path, cells, minimize="B1", by=f"A1:A{degree + 1}", non_negative=False))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(deviation**2 * (len(data) - degree - 1), rel=1e-6)


def dated_fit(folder, degree, loss, **model):
    random, days = np.random.default_rng(degree), np.arange(60.0)
    sales = 100 + 3 * days - 0.08 * days**2 + 0.001 * days**3 + random.normal(0, 2, len(days))
    curve = "+".join(f"$A${power + 1}*D1^{power}" for power in range(degree + 1))
    cells = {
        "D1": np.c_[45_000 + days, sales],
        "F1:F60": f"={loss.format(f'E1-({curve})')}",
        "B1": "=SUM(F1:F60)",
    }
    path = model_book(
        folder, cells, minimize="B1", by=f"A1:A{degree + 1}", **{"non_negative": False, **model}
    )
    return solved(path), np.vander(days / 30 - 1, degree + 1), sales


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("rules", [[], ["A1:A2 >= -1E+15"], ["B1 <= 1E+9"]])
def test_least_squares_on_date_serials(tmp_path, degree, rules):
    result, powers, sales = dated_fit(tmp_path, degree, "({})^2", subject_to=rules)
    assert result.objective == pytest.approx(np.linalg.lstsq(powers, sales)[1][0], rel=1e-5)
    assert result.status == "optimal" or degree == 3


@pytest.mark.parametrize(("degree", "rules"), [(5, []), (3, ["A1:A4 >= -1E+6"])])
def test_a_fit_that_rounding_hides_is_not_called_optimal(tmp_path, degree, rules):
    assert dated_fit(tmp_path, degree, "({})^2", subject_to=rules)[0].status == "best_found"


@pytest.mark.parametrize("degree", [2, 3])
def test_least_absolute_errors_on_date_serials(tmp_path, degree):
    result, powers, sales = dated_fit(tmp_path, degree, "ABS({})")
    dual = optimize.linprog(-sales, A_eq=powers.T, b_eq=np.zeros(degree + 1), bounds=(-1, 1))
    assert result.objective == pytest.approx(-dual.fun, rel=1e-5)


@pytest.mark.parametrize("profit", ["=A1*10+A2", "=A1*10+A2+1E-9*A1^1.5"])
@pytest.mark.parametrize("start", [0, 4])
def test_whole_numbers_keep_to_a_large_budget_exactly(tmp_path, profit, start):
    cells = {"A1": start, "B1": profit, "C1": "=A1*2500001+A2*1000000"}
    path = model_book(tmp_path, cells, maximize="B1", by="A1:A2", subject_to=["C1 <= 1E7", "A1:A2 integer"])
    assert solved(path).decisions.tolist() == [3, 2]


@pytest.mark.parametrize(("start", "limit"), [(10_000_004, 1e7), (5.0000005, 5)])
def test_a_start_just_over_a_limit_is_not_kept(tmp_path, start, limit):
    path = model_book(
        tmp_path, {"A1": start, "B1": "=2*A1"}, maximize="B1", by="A1", subject_to=[f"A1 <= {limit}"]
    )
    assert solved(path).decisions.tolist() == [limit]


def test_a_limit_on_tiny_numbers_holds_among_huge_ones(tmp_path):
    cells = {"B1": "=A1/1E10", "B2": "=A2/1E-9", "C1": "=B1+B2", "D1": "=(B1^2+B2^2)*1E-9"}
    path = model_book(
        tmp_path, cells, maximize="C1", by="A1:A2", subject_to=["D1 <= 2E-9"], non_negative=False
    )
    assert solved(path).objective == pytest.approx(2)


def test_a_return_is_found_on_cash_flows_in_the_trillions(tmp_path):
    cells = {"C1": [[3.1e12], [4.3e12], [5.7e12]], "B1": "=NPV(A1,C1:C3)-1.07E13"}
    result = solved(model_book(tmp_path, cells, reach=("B1", 0), by="A1"))
    rate = optimize.brentq(lambda r: np.polyval([5.7, 4.3, 3.1, -10.7], 1 / (1 + r)), 0, 1)
    assert (result.status, result.decisions[0]) == ("optimal", pytest.approx(rate))


def test_a_runaway_with_no_proof_is_not_called_unbounded(tmp_path):
    cells = {"A1:A2": 1, "B1": "=A1", "B2": "=A1*A2"}
    result = solved(model_book(tmp_path, cells, maximize="B1", by="A1:A2", subject_to=["B2 = 1"]))
    assert (result.status, result.edits()) == ("not_found", [])
    assert "kept improving through A1" in result.message


def test_growth_that_turns_down_beyond_the_search_is_not_called_unbounded(tmp_path):
    result = solved(model_book(tmp_path, {"B1": "=A1-1E-40*A1^2"}, maximize="B1", by="A1"))
    assert result.status == "not_found"


@pytest.mark.parametrize(
    ("cells", "by", "rules"),
    [
        ({"B1": "=A50", "C1:C49": "=A2-2*A1"}, "A1:A50", ["C1:C49 <= 0", "A1 <= 1"]),
        ({"B1": "=A3", "C1": "=(2*A1+3*A2)/(A1+A2)"}, "A1:A3", ["C1 >= 4"]),
        ({"B1": "=A1+0*INDEX(D1:D3,A1)", "D1": [[1], [2], [3]]}, "A1", ["A1 >= 1", "A1 integer"]),
    ],
    ids=["doubling 49 times", "a ratio that only 0/0 meets", "a lookup that runs out"],
)
def test_unbounded_needs_a_ray_that_holds_on_the_sheet(tmp_path, cells, by, rules):
    result = solved(model_book(tmp_path, cells, maximize="B1", by=by, subject_to=rules), time_limit=2)
    assert result.status in (*SOLVED, "not_found")


@pytest.mark.parametrize("formula", ["=A1^2+A2^2-2.0000000001*A1*A2", "=1E6*(A1-A2)^2-1E-5*A1^2"])
def test_a_valley_that_falls_slowly_is_not_taken_for_a_bowl(tmp_path, formula):
    path = model_book(tmp_path, {"B1": formula}, minimize="B1", by="A1:A2", subject_to=["A1:A2 <= 1E6"])
    result = solved(path, time_limit=1)
    assert result.status == "best_found" or result.objective < -99


def test_a_large_whole_bound_is_not_lost_to_rounding(tmp_path):
    cells, rules = {"B1": "=A1", "C1": "=4.35*1E8"}, ["A1 <= C1", "A1 integer"]
    assert solved(model_book(tmp_path, cells, maximize="B1", by="A1", subject_to=rules)).objective == 435e6


def test_a_large_value_just_out_of_reach_is_not_called_reached(tmp_path):
    path = model_book(tmp_path, {"B1": "=A1*2"}, reach=("B1", 1e9), by="A1", subject_to=["A1 <= 499999999.9"])
    assert solved(path).status == "closest"


@pytest.mark.parametrize(
    ("formula", "rules", "status"),
    [
        ("=IF(ISERR(MATCH(A1,{0,1,2},0)),0,IF(A1=3,7,1))", [], "best_found"),
        ("=IF(ISNA(1/A1),0,IF(A1=0,7,1))", ["B1 >= 5"], "not_found"),
        ("=IF(ISNA(MATCH(A1,{0,1,2},0)),0,A1)", [], "optimal"),
    ],
)
def test_telling_errors_apart_leaves_no_false_proof(tmp_path, formula, rules, status):
    rules = ["A1 <= 3", "A1 integer", *rules]
    path = model_book(tmp_path, {"A1": 1, "B1": formula}, maximize="B1", by="A1", subject_to=rules)
    assert solved(path).status == status


AMOUNTS = {"D1": [[4], [9], [2]]}


@pytest.mark.parametrize(
    "cells",
    [
        {"B1": "=SUM(INDEX(D1:D3,A1))"},
        {"B1": "=IFERROR(SUM(INDEX(D1:D3,A1)),0)"},
        {"B1": "=SUMPRODUCT(INDEX(D1:E3,A1,0))"},
        {"B1": "=SUM(INDEX(D1:D3,A1):D1)*(A1<3)"},
        {"B2": "=INDEX(D1:D3,A1)", "B1": "=B2-A1"},
    ],
)
def test_a_position_of_zero_is_tried_or_nothing_is_proven(tmp_path, cells):
    """At 0 the sheet reads the whole range, which is better in each case than any one position."""
    model = {"maximize": "B1", "by": "A1", "subject_to": ["A1 <= 3", "A1 integer"]}
    result = solved(model_book(tmp_path, {"A1": 1, **AMOUNTS, **cells}, **model))
    assert result.status == "best_found" and "position of 0" in result.message
    model["subject_to"].append("A1 >= 1")
    assert solved(model_book(tmp_path, {"A1": 1, **AMOUNTS, **cells}, **model)).status == "optimal"


def test_a_limit_that_only_the_whole_range_meets_is_not_called_infeasible(tmp_path):
    cells = {"A1": 1, "B1": "=SUM(INDEX(D1:D3,A1))", **AMOUNTS}
    path = model_book(
        tmp_path, cells, maximize="A1", by="A1", subject_to=["A1 <= 3", "A1 integer", "B1 >= 12"]
    )
    assert solved(path).status == "not_found"


@pytest.mark.parametrize(
    "formula",
    [
        "=INDEX(D1:D3,A1)",
        "=SUM(INDEX(D1:D3,MAX(1,A1)))",
        "=SUM(INDEX(D1:D3,MATCH(A1,{0,1,2})))",
        "=SUM(INDEX(D1:D3,IF(A1>1,2,1+A1*A1)))",
    ],
)
def test_a_position_that_cannot_mean_the_whole_range_keeps_its_proof(tmp_path, formula):
    cells = {"A1": 1, "B5": formula, **AMOUNTS}
    result = solved(model_book(tmp_path, cells, maximize="B5", by="A1", subject_to=["A1 <= 3", "A1 integer"]))
    assert (result.status, result.objective) == ("optimal", 9)
