from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from scipy import optimize, sparse, stats

from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.solver.answer import Answer
from datasmart_xl.solver.model_text import constraint_lines, parse_constraint
from datasmart_xl.solver.saved import read_model, saved_names
from datasmart_xl.solver.solving import solve
from datasmart_xl.solver.uncertainty import planning
from datasmart_xl.workbook.edits import SetName
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.support import shared

DEMAND = stats.norm(200, 40)
NEWS = {"A1": [["Order", 50], ["Demand", "=NORM.INV(RAND(),200,40)"], ["Profit", "=10*MIN(B1,B2)-4*B1"]]}


def solved(path, rules=(), sheet="Model", **choices):
    book = Snapshot.open(path)
    model = read_model(book, sheet)
    added = [rule for line in rules for rule in parse_constraint(book, sheet, line)]
    return solve(book, replace(model, constraints=(*model.constraints, *added), **choices), time_limit=120)


def test_the_newsvendor_orders_the_critical_fractile(tmp_path):
    details = run_tool("solve", shared("cases/solve_newsvendor.xlsx"), tmp_path / "out.xlsx").details
    risk, plain = details["risk"], details["risk"]["ignoring_uncertainty"]
    assert (details["status"], details["method"]) == ("best_found", "HiGHS simplex")
    assert Snapshot.open(tmp_path / "out.xlsx").value("S", 1, 2) == pytest.approx(DEMAND.ppf(0.6), rel=0.001)
    assert details["objective"] == pytest.approx(1200 - 400 * stats.norm.pdf(stats.norm.ppf(0.6)), rel=0.001)
    assert plain["decisions"] == pytest.approx([200], rel=0.001)
    assert plain["mean"] == pytest.approx(1200 - 400 * stats.norm.pdf(0), rel=0.001)
    assert plain["sd"] < risk["sd"]
    assert "best on average" in details["message"]


@pytest.mark.parametrize(
    ("profit", "choices", "share"),
    [
        ("=IF(B2<B1,10*B2-4*B1,6*B1)", {}, 0.6),
        ("=10*MIN(B1,BETA.INV(RAND(),1,1)*0+B2)-4*B1", {"uncertainty": "tail", "confidence": 0.9}, 0.06),
        ("=10*MIN(B1,B2)-4*B1", {"uncertainty": "percentile", "confidence": 0.8}, 0.2),
        ("=-((B1-B2)^2)", {}, 0.5),
        ("=IF(B1>B2,1,0)*1000-B1*1000*NORM.DIST(240,200,40,FALSE)", {}, stats.norm.cdf(1)),
    ],
)
def test_other_objectives_have_their_known_answers(tmp_path, profit, choices, share):
    path = model_book(
        tmp_path, NEWS | {"B3": profit}, maximize="B3", by="B1", subject_to=["B1 >= 120", "B1 <= 400"]
    )
    assert solved(path, **choices).decisions == pytest.approx([DEMAND.ppf(share)], rel=0.01)


@pytest.mark.parametrize(
    ("served", "rule"),
    [
        ("=B1-B2", "B1 >= B2 in 95%"),
        ("=B1/B2", "B4 >= 1 in 95% of trials"),
        ("=MAX(0,B2-B1)", "B4 <= 0 in 95% of trials"),
        ("=MIN(B1,B2)", "B4 = B2 in 95% of trials"),
        ("=IF(B1>=B2,1,0)", "B4 >= 1 in 95% of trials"),
    ],
)
def test_a_service_level_is_met_however_it_is_written(tmp_path, served, rule):
    path = model_book(
        tmp_path, NEWS | {"B3": "=3*B1", "B4": served}, minimize="B3", by="B1", subject_to=["B1 <= 900"]
    )
    result = solved(path, [rule])
    assert 0.95 <= DEMAND.cdf(result.decisions[0]) <= 0.957
    assert result.risk["constraints"][0]["broken"] == pytest.approx(DEMAND.sf(result.decisions[0]), abs=0.001)


def test_resale_and_shortage_costs_keep_many_products_one_linear_program(tmp_path):
    profit = "=10*MIN(A1,B1)+2*MAX(A1-B1,0)-3*MAX(0,B1-A1)-4*A1"
    cells = {"A1:A32": 0, "B1:B32": "=NORM.INV(RAND(),200,40)", "C1:C32": profit, "D1": "=SUM(C1:C32)"}
    result = solved(model_book(tmp_path, cells, maximize="D1", by="A1:A32"))
    assert result.method == "HiGHS simplex"
    assert result.decisions == pytest.approx(DEMAND.ppf(9 / 11), rel=0.01)


def test_a_price_is_set_for_a_demand_that_cannot_be_negative(tmp_path):
    cells = {"B1": 10, "B2": "=MAX(0,NORM.INV(RAND(),1000,100)-20*B1)", "B3": "=(B1-10)*B2"}
    result = solved(model_book(tmp_path, cells, maximize="B3", by="B1"))
    assert [*result.decisions, *result.risk["ignoring_uncertainty"]["decisions"]] == pytest.approx(
        [30, 30], abs=0.01
    )


def test_a_whole_number_of_staff_covers_a_count(tmp_path):
    cells = {"B1": 0, "B2": "=BINOM.INV(40,0.3,RAND())", "B3": "=B1"}
    path = model_book(tmp_path, cells, minimize="B3", by="B1", subject_to=["B1 integer"])
    assert solved(path, ["B1 >= B2 in 90%"]).decisions.tolist() == [stats.binom.ppf(0.9, 40, 0.3)]


def test_cells_hold_one_by_one_unless_they_must_hold_together(tmp_path):
    cells = {"A1:A3": 0, "B1:B3": "=NORM.INV(RAND(),200,40)", "C1": "=SUM(A1:A3)"}
    path = model_book(tmp_path, cells, minimize="C1", by="A1:A3")
    assert DEMAND.cdf(solved(path, ["A1:A3 >= B1:B3 in 90%"]).decisions) == pytest.approx(0.904, abs=0.004)
    assert DEMAND.cdf(solved(path, ["A1:A3 >= B1:B3 together in 90%"]).decisions).prod() == pytest.approx(
        0.904, abs=0.004
    )
    on_average = solved(path, ["A1:A3 >= B1:B3"])
    assert on_average.decisions == pytest.approx(200, rel=0.001)
    assert "broken in 50.0% of trials" in on_average.message
    assert "only holds on average" in on_average.message


def test_scenarios_from_a_lookup_weigh_as_their_chances(tmp_path):
    table = [[0, "Low", 100], [0.3, "Usual", 200], [0.8, "High", 300]]
    cells = NEWS | {"D1": table, "C2": "=LOOKUP(RAND(),D1:D3,E1:E3)", "B2": "=VLOOKUP(C2,E1:F3,2,FALSE)"}
    path = model_book(tmp_path, cells | {"B3": '=10*MIN(B1,B2)-B1*IF(C2="Low",2,1)'}, maximize="B3", by="B1")
    result = solved(path)
    assert (result.decisions.tolist(), result.objective) == ([300], pytest.approx(1900 - 390, rel=0.001))


def test_a_portfolio_s_worst_tail_agrees_with_the_program_written_by_hand(tmp_path):
    random = np.random.default_rng(2)
    history = (
        random.normal(0.01, 0.03, (64, 1)) * random.uniform(0, 1.5, 6) + random.normal(0.004, 0.03, (64, 6))
    ).round(4)
    cells = {"A11": history.tolist(), "A1:F1": 0, "H1": "=RANDBETWEEN(1,64)", "A2:F2": "=INDEX(A11:A74,$H$1)"}
    cells |= {"H2": "=SUMPRODUCT(A1:F1,A2:F2)", "H3": "=SUM(A1:F1)"}
    path = model_book(tmp_path, cells, maximize="H2", by="A1:F1", subject_to=["H3 = 1"])
    result = solved(path, uncertainty="tail", confidence=0.9)
    by_hand = optimize.linprog(
        [0] * 6 + [1] + [1 / 6.4] * 64,
        sparse.hstack([-history, -np.ones((64, 1)), -sparse.eye(64)]),
        np.zeros(64),
        [[1] * 6 + [0] * 65],
        [1],
        [(0, None)] * 6 + [(None, None)] + [(0, None)] * 64,
    )
    assert result.objective == pytest.approx(-by_hand.fun, rel=1e-3)
    assert result.decisions == pytest.approx(by_hand.x[:6], abs=1e-6)


def test_the_book_s_juice_meets_its_specifications_in_95_trials_of_100(tmp_path):
    book, name = openpyxl.load_workbook(shared("book/OrangeJuiceBlending.xlsx")), "Minimax Relaxed Quality"
    sheet, robust = book[name], book["Robust Optimization Model"]
    means, spreads = (
        np.array([[cell.value for cell in row] for row in robust[cells]]) for cells in ("H6:K16", "N6:Q16")
    )
    for row, column in np.ndindex(means.shape):
        sheet.cell(6 + row, 8 + column, f"=NORMINV(RAND(),{means[row, column]},{spreads[row, column]})")
    book.save(tmp_path / "juice.xlsx")
    snapshot = Snapshot.open(tmp_path / "juice.xlsx")
    model = read_model(snapshot, name)
    rules = tuple(
        replace(rule, chance=0.95) if rule.left.top >= 27 and rule.left.left < 6 else rule
        for rule in model.constraints
    )
    result = solve(snapshot, replace(model, constraints=rules), time_limit=200)

    shares, relaxed = result.decisions[:33].reshape(11, 3) / [600, 600, 700], result.decisions[33:37]
    low, high = np.array([[cell.value for cell in row] for row in robust["H27:I30"]]).T
    centre, spread = shares.T @ means, np.sqrt(shares.T**2 @ spreads**2)
    room = np.array([centre - low, high - centre]) + relaxed * (high - low)
    assert 0.95 <= stats.norm.cdf(room / spread).min() <= 0.957
    assert max(each["broken"] for each in result.risk["ignoring_uncertainty"]["constraints"]) > 0.4

    # With normal specifications the exact model is a cone program, whose optimum is 1.574.
    assert result.objective < 1.574 * 1.025


def test_the_choices_are_saved_beside_solver_s_names_and_outlast_its_renumbering(tmp_path):
    path, lines = model_book(tmp_path, NEWS), ["B1 <= 1000", "B3 >= 500 together in 97.5% of trials"]
    run_tool(
        "model",
        path,
        path,
        decisions="B1",
        objective="B3",
        constraints=lines,
        uncertainty="tail",
        confidence=0.9,
    )
    book = Snapshot.open(path)
    names, model = saved_names(book, "Model"), read_model(book, "Model")
    assert (names["num"], names["rhs2"], model.uncertainty, model.confidence) == ("2", "500", "tail", 0.9)
    assert constraint_lines(book, "Model") == lines
    assert not run_tool("model", path, None).edits
    swap = [
        SetName(f"solver_{part}{a}", f"={names[f'{part}{b}']}", "Model")
        for part in ("lhs", "rel", "rhs")
        for a, b in ((1, 2), (2, 1))
    ]
    apply_edits(path, swap, path)
    assert constraint_lines(Snapshot.open(path), "Model") == lines[::-1]
    run_tool("model", path, path, constraints=lines[:1], uncertainty="mean", confidence=0.95)
    assert not [name for name in Snapshot.open(path).names if "risk" in name.name]


def test_made_up_data_can_be_solved_as_shown(tmp_path):
    path = model_book(tmp_path, NEWS, maximize="B3", by="B1")
    outcome = run_tool("solve", path, None, values_shown=True)
    assert outcome.edits[0].rows == [[pytest.approx(Snapshot.open(path).value("Model", 2, 2))]]
    assert "only for the random numbers shown" in outcome.message


@pytest.mark.parametrize(
    ("profit", "rule", "status", "words"),
    [
        ("=B2-B1", "B3 >= 190 in 99%", "not_found", "smaller share of trials"),
        ("=B2-B1", "B3 >= 5000", "not_found", "on average"),
        ("=10*MIN(B1,B2)-4*B1", "B1 <= -1", "infeasible", "B1 <= -1"),
        ("=B1*B2", "B1 >= 1", "not_found", "without limit"),
        ("=MIN(B1,SQRT(B2-150))", "B1 <= 9", "error", "error in some trials"),
        ("=RATE(1,0,-B2,B1+1)", "B1 <= 9", "error", 'set Uncertainty to "shown"'),
    ],
)
def test_a_model_without_an_answer_says_why(tmp_path, profit, rule, status, words):
    result = solved(model_book(tmp_path, NEWS | {"B3": profit}, maximize="B3", by="B1"), [rule])
    assert (result.status, result.decisions) == (status, None)
    assert words in result.message


@pytest.mark.parametrize("line", ["B1 integer in 95%", "B1 <= 3 in 120% of trials", "B1 <= 3 in 0%"])
def test_a_share_of_trials_must_make_sense(tmp_path, line):
    with pytest.raises(InputError, match="share of trials"):
        parse_constraint(Snapshot.open(model_book(tmp_path, NEWS)), "Model", line)


def test_a_first_try_that_runs_out_of_time_is_not_the_plan_that_ignores_uncertainty(tmp_path, monkeypatch):
    tries, find_answer = [], planning.find_answer

    def slow_to_load(problem, brief, recalculate):
        tries.append(brief)
        if len(tries) > 1:
            return find_answer(problem, brief, recalculate)
        object.__setattr__(brief, "deadline", 0)
        return brief.cut_short(problem.start, "HiGHS")

    monkeypatch.setattr(planning, "find_answer", slow_to_load)
    result = solved(model_book(tmp_path, NEWS, maximize="B3", by="B1"))
    assert result.risk["ignoring_uncertainty"]["decisions"] == pytest.approx([200], rel=0.001)


@pytest.mark.parametrize(
    ("start", "limit", "best"), [(270, 0, 270), (250, 0, 300), (270, 275, 275), (270.5, 0, 300)]
)
def test_starting_values_stand_if_they_are_allowed_and_beat_the_answer(
    tmp_path, monkeypatch, start, limit, best
):
    misled = Answer("best_found", np.array([300.0]), "search")
    monkeypatch.setattr(planning.Planner, "_calibrated", lambda *_: misled)
    cells = NEWS | {"B1": start, "B3": "=3*B1"}
    path = model_book(tmp_path, cells, minimize="B3", by="B1", subject_to=[f"B3 >= {3 * limit}"])
    result = solved(path, ["B1 >= B2 in 95% of trials", "B1 integer"])
    assert result.decisions == [best]


def test_a_sweep_records_means_and_not_one_draw(tmp_path):
    cells = NEWS | {"B3": "=10*MIN(B1,B2)-B5*B1", "A4": [["Short", "=MAX(0,B2-B1)"], ["Cost", 4]]}
    path = model_book(tmp_path, cells, maximize="B3", by="B1")
    details = run_tool("sweep", path, path, cell="B5", values="4; 5", record="B1, B4").details
    assert "Profit is given on average" in details["findings"][1]
    book = Snapshot.open(path)
    last = next(row for row in book.rows(book.sheet("Sweep answers").used) if row[0] == 5)
    assert last[3:5] == pytest.approx([200, 40 * stats.norm.pdf(0)], rel=0.005)
