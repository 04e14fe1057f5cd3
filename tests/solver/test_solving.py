"""What Solve promises whatever the model: honest statuses, named faults, and no sheet made worse."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from scipy.optimize import linear_sum_assignment

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.frame import FUNCTIONS
from datasmart_xl.errors import Cancelled
from datasmart_xl.solver.saved import read_model
from datasmart_xl.solver.solving import solve
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.solver.nonlinear_models import travelling_salesman

BOWL = {"A1": [["Width", 0], ["Depth", 0], ["Goal", 3]], "A4": "Miss", "B4": "=(B1-B3)^2+(B2-2)^2+1"}


def solved(path, **options):
    book = Snapshot.open(path)
    return solve(book, read_model(book, "Model"), **options)


def bowl(folder, cells=None, options=None, **model):
    model = {"by": "B1:B2"} | ({} if {"maximize", "reach"} & set(model) else {"minimize": "B4"}) | model
    return solved(model_book(folder, BOWL | (cells or {}), **model), **options or {})


def test_a_convex_model_is_proven_optimal_with_tidy_numbers(tmp_path):
    result = bowl(tmp_path)
    assert (result.status, result.decisions.tolist(), result.start_objective) == ("optimal", [3, 2], 14)
    assert result.message == "B4 (Miss) is 1, which is proven optimal."


@pytest.mark.parametrize(
    "formula", ["=B1*B2-B1-B2", "=-(B1-1)^2-(B2-1)^2", "=SQRT(B1)+SQRT(B2)-B1", "=(B1^2-4)^2-B2"]
)
def test_a_model_that_may_have_other_valleys_is_not_called_optimal(tmp_path, formula):
    result = bowl(tmp_path, {"B4": formula}, subject_to=["B1:B2 <= 5"])
    assert result.status == "best_found"


def test_a_constraint_that_leaves_a_hole_is_not_taken_as_convex(tmp_path):
    result = bowl(tmp_path, {"B5": "=(B1-2.9)^2+(B2-2)^2"}, subject_to=["B5 >= 1"])
    assert (result.status, result.objective) == ("best_found", pytest.approx(1.81))


@pytest.mark.parametrize(
    ("cells", "rules", "words"),
    [
        ({"B1": "=2*B3"}, [], "decision cell B1 (Width) holds a formula"),
        ({"B2": "two"}, [], 'decision cell B2 (Depth) holds the text "two"'),
        ({"B3": "three"}, [], 'B3 (Goal) holds the text "three" where B4 (Miss'),
        ({"B3": "=C1*2", "C1": "=1/0"}, [], "C1 (Width) holds the error #DIV/0!, and the objective, B4"),
        ({"B4": "=B1+#REF!"}, [], "B4 (Miss) holds the error #REF!, and it is the objective"),
        ({"B4": "=B1^2+B5", "B5": "=B4/2"}, [], "circular reference"),
        ({"B4": "=SQRT(-1-B1)"}, [], "B4 (Miss) holds the error #NUM!"),
        ({"B4": "=NOSUCH(B1)"}, [], "B4"),
        ({"B4": "total"}, [], 'B4 (Miss) holds the text "total"'),
        ({"D9": "n/a"}, ["B1 <= D9"], 'D9 holds the text "n/a", and it is a constraint'),
        ({}, ["B4 integer"], "B4 (Miss) is not a decision cell"),
    ],
)
def test_a_broken_model_names_the_cell(tmp_path, cells, rules, words):
    result = bowl(tmp_path, cells, subject_to=rules)
    assert (result.status, result.edits()) == ("error", [])
    assert words in result.message


def test_an_error_that_only_the_starting_values_cause_is_no_fault(tmp_path):
    assert bowl(tmp_path, {"B4": "=B1+4/B1+B2-LN(B2)"}).decisions == pytest.approx([2, 1])


@pytest.mark.parametrize(
    ("cells", "rules", "named", "innocent"),
    [
        (
            {"B5": "=B1^2+B2^2", "B6": "=B1+B2", "B7": "=B1*B2"},
            ["B5 <= 1", "B6 >= 3", "B7 <= 50"],
            ["B5", "B6"],
            "B7",
        ),
        (
            {"B5": "=B1*B2", "B6": "=B1-B2"},
            ["B5 >= 30", "B1:B2 <= 5", "B6 <= 9"],
            ["B5 >= 30", "B1 (Width)"],
            "B6",
        ),
        ({"B5": "=B1+B2", "B7": "=B1*B2"}, ["B5 >= 4", "B5 <= 3", "B7 <= 9"], ["B5 >= 4", "B5 <= 3"], "B7"),
        ({"B5": "=B1^2+B2^2"}, ["B5 = 3", "B1:B2 integer", "B1:B2 <= 4"], ["No values meet", "B5 = 3"], "B4"),
        ({}, ["B1 >= 3", "B1 <= 2"], ["B1"], "B2"),
    ],
)
def test_a_model_with_no_answer_names_what_conflicts(tmp_path, cells, rules, named, innocent):
    result = bowl(tmp_path, cells, subject_to=rules)
    has_no_proof = rules[0] in ("B5 <= 1", "B5 >= 30")
    assert (result.status, result.edits()) == ("not_found" if has_no_proof else "infeasible", [])
    assert all(words in result.message for words in named), result.message
    assert innocent not in result.message


def test_a_value_out_of_reach_is_named(tmp_path):
    result = bowl(tmp_path, reach=("B4", 0))
    assert (result.status, result.decisions.tolist()) == ("closest", [3, 2])
    assert result.message == "B4 (Miss) is 1: the value 0 was not reached. No values come closer."


@pytest.mark.parametrize(
    "formula",
    ["=B1^2-(B2-1)^2", "=SQRT(B1)-B2", "=LN(B1+1)-B2^2", "=EXP(B1)-B2", "=1/B1-B2", "=INT(B1)*2-B2^2"],
)
def test_an_unbounded_model_names_the_cell_that_runs_away(tmp_path, formula):
    result = bowl(tmp_path, {"B4": formula}, maximize="B4")
    assert (result.status, result.edits()) == ("unbounded", [])
    assert "B1 (Width)" in result.message
    assert "B2" not in result.message


def test_a_limit_that_is_approached_is_not_unbounded(tmp_path):
    result = bowl(tmp_path, {"B4": "=5-1/(1+B1)-B2"}, maximize="B4")
    assert result.objective == pytest.approx(5)


def test_a_better_sheet_than_the_search_can_find_is_kept(tmp_path):
    result = bowl(tmp_path, {"B1": 123.456789, "B4": "=IF(B1*B1=123.456789^2,-7,B1^2)+B2^2"})
    assert (result.objective, result.decisions.tolist()) == (-7, [123.456789, 0])
    assert "already held" in result.message


def test_an_answer_beside_a_jump_stays_clear_of_it(tmp_path):
    result = bowl(tmp_path, {"B4": "=IF(B1+B2<5,B1*B2,0)"}, maximize="B4")
    assert result.objective == pytest.approx(6.25, rel=1e-5)
    assert result.decisions.sum() < 5 - 1e-12


@pytest.mark.parametrize("count", [5, 15])
def test_an_order_keeps_to_bounds_on_its_cells(tmp_path, count):
    cells = {f"B1:B{count}": "=(A1-ROW())^2", "C1": "=SUM(B:B)"}
    rules = [f"A1:A{count} alldifferent", "A1 = 3", "A5 <= 4"]
    result = solved(model_book(tmp_path, cells, minimize="C1", by=f"A1:A{count}", subject_to=rules))
    assert result.decisions[:5].tolist() == [3, 1, 2, 5, 4]


def test_ignored_integer_constraints_are_mentioned(tmp_path):
    result = bowl(tmp_path, {"B3": 2.5}, subject_to=["B1 integer"], solver={"rlx": "1"})
    assert result.decisions[0] == 2.5
    assert "ignore its integer constraints" in result.message


def test_an_explicit_lower_bound_replaces_the_non_negative_setting(tmp_path):
    result = bowl(tmp_path, {"B4": "=(B1+3)^2+(B2+3)^2", "C1": -2}, subject_to=["B1 >= C1"])
    assert result.decisions.tolist() == [-2, 0]


@pytest.mark.parametrize("rule", ["C1 >= -2", "B1 >= 2*Model!$D$1", "D1 <= B1", "D1 <= B1:B2"])
def test_other_lower_limits_leave_a_decision_non_negative(tmp_path, rule):
    result = bowl(tmp_path, {"B4": "=(B1+3)^2+(B2+3)^2", "C1": "=B1", "D1": -1}, subject_to=[rule])
    assert result.decisions.tolist() == [0, 0]


def test_a_constraint_on_tiny_numbers_still_binds(tmp_path):
    result = bowl(tmp_path, {"B4": "=B1+B2", "B5": "=1E-9*B1*B2"}, subject_to=["B5 >= 4E-9", "B1:B2 <= 10"])
    assert result.decisions == pytest.approx([2, 2], rel=1e-5)


def test_a_right_side_may_be_a_formula_that_decisions_change(tmp_path):
    result = bowl(tmp_path, subject_to=["B1 <= Model!$B$2/2"])
    assert result.decisions == pytest.approx([1.4, 2.8])


def test_overrides_reach_formulas_that_no_decision_feeds(tmp_path):
    options = {"overrides": {Area.parse("Model!C1"): 4.0}}
    assert bowl(tmp_path, {"B3": "=C1*2", "C1": 1}, options).decisions.tolist() == [8, 2]


def test_a_workbook_without_saved_values(tmp_path):
    path = model_book(tmp_path, BOWL | {"B3": "=LEN(A1)+1"}, minimize="B4", by="B1:B2")
    openpyxl.load_workbook(path).save(path)
    assert solved(path).decisions.tolist() == [6, 2]


def test_saved_values_older_than_the_decisions_do_not_slow_it(tmp_path):
    book = Snapshot.open(model_book(tmp_path, BOWL, minimize="B4", by="B1:B2"))
    book.sheet("Model").set_value(1, 2, 50.0)
    assert solve(book, read_model(book, "Model")).status == "optimal"


def test_a_random_input_can_be_held_at_its_saved_value(tmp_path):
    path = model_book(tmp_path, BOWL | {"B3": "=RAND()"}, minimize="B4", by="B1:B2")
    book = Snapshot.open(path)
    result = solve(book, replace(read_model(book, "Model"), uncertainty="shown"))
    assert (result.status, result.decisions[0]) == (
        "optimal",
        pytest.approx(Snapshot.open(path).value("Model", 3, 2)),
    )


def test_a_draw_that_a_decision_feeds_is_mentioned(tmp_path):
    book = Snapshot.open(model_book(tmp_path, BOWL | {"B4": "=(B1-RAND())^2+B2"}, minimize="B4", by="B1:B2"))
    result = solve(book, replace(read_model(book, "Model"), uncertainty="shown"))
    assert "B4 (Miss) draws a new random number" in result.message


def test_one_of_our_functions_fed_by_a_decision_is_recalculated(tmp_path):
    cells = {"D1": [[1], [2], ["=B1"]], "B4": "=(INDEX(ZSCORE(D1:D3),3)-0.5)^2+B2"}
    result = bowl(tmp_path, cells, {"time_limit": 20}, subject_to=["B1 <= 5"])
    assert result.objective == pytest.approx(0, abs=1e-8)
    assert "uses ZSCORE" in result.message


def test_whole_numbers_and_orders_work_by_recalculating_too(tmp_path):
    cells = {"C1": "=VALUE(A1&A2&A3&A4&A5&A6&A7)", "C2": "=ABS(C1-3714526)"}
    path = model_book(tmp_path, cells, minimize="C2", by="A1:A7", subject_to=["A1:A7 alldifferent"])
    assert solved(path).decisions.tolist() == [3, 7, 1, 4, 5, 2, 6]


@pytest.mark.parametrize("start", [0, 1], ids=["seen at the answer", "seen at the start"])
def test_a_misread_formula_is_caught_and_the_engine_takes_over(tmp_path, monkeypatch, start):
    monkeypatch.setitem(FUNCTIONS, "SIN", lambda call: call.number(0))
    result = bowl(tmp_path, {"B1": start, "B4": "=SIN(B1)-B2"}, maximize="B4", subject_to=["B1 <= 3"])
    assert result.decisions == pytest.approx([np.pi / 2, 0], abs=1e-5)
    assert "B4 (Miss) does not calculate as its formula was read" in result.message


class Watcher(Progress):
    """Presses Esc at the first news of an answer."""

    def report(self, text, fraction=None):
        super().report(text, fraction)
        self.cancelled |= text.startswith("Best so far")


@pytest.fixture
def long_tour(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.solver.nonlinear_models.shortest_tour", lambda table: None)
    return model_book(tmp_path, **travelling_salesman(np.random.default_rng(0), 90)[0])


def test_esc_keeps_the_best_so_far(long_tour):
    result = solved(long_tour, progress=Watcher())
    assert sorted(result.decisions) == list(range(1, 91))
    assert (result.status, "You stopped the search" in result.message) == ("best_found", True)


def test_the_time_limit_keeps_the_best_so_far(long_tour):
    result = solved(long_tour, time_limit=1e-6)
    assert (result.status, "The time limit ended the search" in result.message) == ("best_found", True)


def test_a_cancel_before_any_answer_changes_nothing(long_tour):
    with pytest.raises(Cancelled):
        solved(long_tour, progress=Progress(cancelled=True))


@pytest.mark.parametrize(
    ("cells", "model"),
    [
        (
            {"D1": [[4, 2, 7], [3, 9, 1]], "C1:C2": "=INDEX(D1:F1,B1)", "B4": "=SUM(C1:C2)"},
            {"subject_to": ["B1:B2 alldifferent"]},
        ),
        (
            {"D1": [[45000, -100], [45365, 110]], "B4": "=XNPV(B1,E1:E2,D1:D2)"},
            {"reach": ("B4", 0)},
        ),
        ({"C1": "2"}, {"subject_to": ["B4 <= C1"]}),
    ],
)
def test_odd_values_at_the_start_do_not_force_recalculation(tmp_path, cells, model):
    result = bowl(tmp_path, cells, **model)
    assert (result.status, "slow" in result.message) == ("optimal", False)


def test_a_subtotal_is_linear_and_leaves_out_other_subtotals(tmp_path):
    cells = {"C1:C2": "=B1*2", "C3": "=SUBTOTAL(9,C1:C2)", "C4": 5, "B4": "=SUBTOTAL(109,C1:C4)"}
    result = bowl(tmp_path, cells, maximize="B4", subject_to=["B1:B2 <= 3"])
    assert (result.status, result.objective, result.method) == ("best_found", 17, "HiGHS simplex")
    # The embedded engine lacks nested subtotals, and an answer that it cannot check is not called optimal.
    assert "could not be checked" in result.message


@pytest.mark.parametrize(("formula", "target"), [("=B1^2/(0.1-B1)", 1e-11), ("=B1^2/(0.1-B1)-1E-11", 0)])
def test_an_equation_on_tiny_numbers_is_not_met_by_zero(tmp_path, formula, target):
    result = bowl(tmp_path, {"B4": formula}, by="B1", reach=("B4", target))
    assert result.decisions[0] == pytest.approx(1e-6, rel=1e-4)


def test_a_tiny_target_that_rounding_hides_is_still_reached(tmp_path):
    result = bowl(tmp_path, {"B4": "=EXP(B1)*1E6-EXP(B1/2+1)*1E6"}, by="B1", reach=("B4", 1e-14))
    assert (result.status, result.decisions[0]) == ("optimal", pytest.approx(2))


def test_a_goal_seek_through_a_rounded_schedule_is_searched_not_branched(tmp_path):
    cells = {"C1": 1000, "C2:C61": "=C1+ROUND(C1*0.01,2)-$B$1"}
    result = bowl(tmp_path, cells, by="B1", reach=("C61", 0))
    assert (result.status, result.method) == ("optimal", "global search")
    assert result.decisions[0] == pytest.approx(10 / (1 - 1.01**-60), abs=0.01)


def test_an_objective_that_no_decision_changes_is_pointed_out(tmp_path):
    assert "No decision cell changes the objective" in bowl(tmp_path, minimize="B3").message


def test_an_assignment_written_as_an_order_is_solved_exactly(tmp_path):
    costs = np.random.default_rng(1).integers(1, 999, (40, 40))
    cells = {"D1": costs, "B1:B40": "=INDEX(D1:AQ1,A1)", "C1": "=SUM(B1:B40)"}
    path = model_book(tmp_path, cells, minimize="C1", by="A1:A40", subject_to=["A1:A40 alldifferent"])
    assert solved(path, time_limit=2).objective == costs[linear_sum_assignment(costs)].sum()


def test_a_sum_of_hundreds_of_typed_terms_is_compiled(tmp_path):
    formula = "=" + "".join(f"{'+-'[n % 2]}{n}*B{1 + n % 2}*-1" for n in range(400))
    result = bowl(tmp_path, {"B4": formula}, subject_to=["B1:B2 <= 1"])
    assert (result.objective, result.method) == (-sum(range(0, 400, 2)), "HiGHS simplex")


def test_shipping_with_economies_of_scale_finds_each_customers_cheapest_route(tmp_path):
    costs = np.random.default_rng(2).uniform(1, 6, (8, 10))
    cells = {"A1": costs, "A21:J21": "=SUM(A11:A18)", "N1": "=SUMPRODUCT(A1:J8,SQRT(A11:J18))"}
    path = model_book(tmp_path, cells, minimize="N1", by="A11:J18", subject_to=["A21:J21 = 25"])
    assert solved(path, time_limit=3).objective == pytest.approx(5 * costs.min(axis=0).sum(), rel=0.02)


def test_a_run_of_sheets_as_calc_spells_it(tmp_path):
    path = model_book(
        tmp_path,
        {"B1:B2": 0, "B4": 0, "'Q1'!A1": "=3*Model!B1", "'Q2'!A1": "=5*Model!B2"},
        maximize="B4",
        by="B1:B2",
        subject_to=["B1:B2 <= 10"],
    )
    book = openpyxl.load_workbook(path)
    book["Model"]["B4"] = "=SUM(Q1:Q2!A1)"
    book.save(path)
    result = solved(path)
    assert (result.status, result.objective) == ("optimal", 80)


@pytest.mark.parametrize("formula", ["BESSELJ(3,B1)", "-DB(900,10,B1+1,B1+1)", "-COMBINA(3,B1)/EXP(B1)"])
def test_an_unbounded_decision_cannot_hang_the_recalculation(tmp_path, formula):
    path = model_book(tmp_path, {"B1": 1, "C1": f"=ABS({formula})"}, maximize="C1", by="B1")
    result = solved(path, time_limit=1)
    assert result.status == "best_found"
    assert result.objective >= result.start_objective


def test_a_tier_table_in_whole_columns_and_an_excluded_status_are_compiled(tmp_path):
    cells = {
        "A1": [[0, 5, "Open"], [0, 7, None], [0, 9, "Closed"]],
        "Tiers!A1": [["From", "Rate"], [0, 1], [4, 3], [8, 2]],
        "D1:D3": "=B1*VLOOKUP(A1,Tiers!A:B,2)-A1",
        "E1": '=SUMIF(C1:C3,"<>Closed",D1:D3)',
        "G40": "A note far below",
    }
    path = model_book(tmp_path, cells, maximize="E1", by="A1:A3", subject_to=["A1:A3 <= 9", "A1:A3 integer"])
    openpyxl.load_workbook(path).save(path)
    result = solved(path)
    assert (result.status, result.objective) == ("optimal", 3 * (5 + 7) - 8)
    assert "slow" not in result.message
