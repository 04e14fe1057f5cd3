import itertools
import threading
from dataclasses import replace

import highspy
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array

from datasmart_xl.analytics.linear.bounds import propagate
from datasmart_xl.analytics.linear.diagnosis import conflict
from datasmart_xl.analytics.linear.exchange import optimize_with, write_program
from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.optimize import optimize
from datasmart_xl.analytics.linear.program import LinearProgram
from datasmart_xl.analytics.linear.rays import runaway
from datasmart_xl.analytics.linear.sensitivity import sensitivity
from datasmart_xl.analytics.linear.tabu import tabu_search
from datasmart_xl.errors import InputError

INF = np.inf


def program(cost, rows, low, high, lower=0, upper=INF, integer=False, maximize=False):
    def each(value, count, kind=float):
        return np.broadcast_to(value, count).astype(kind)

    width, height = len(cost), len(rows)
    return LinearProgram(
        each(cost, width),
        csr_array(np.array(rows, float).reshape(height, width)),
        each(low, height),
        each(high, height),
        each(lower, width),
        each(upper, width),
        each(integer, width, bool),
        maximize,
    )


def feasible_program(seed, height=5, width=7):
    """Rows of all three kinds, in very different units, around a known point."""
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.integers(-4, 3, height)
    rows = rng.normal(size=(height, width)) * units[:, None]
    middle, kind = rows @ rng.uniform(0, 3, width), rng.integers(-1, 2, height)
    low = np.where(kind == -1, -INF, middle - kind * units)
    high = np.where(kind == 1, INF, middle - kind * units)
    cost = rng.normal(size=width) * 10.0 ** rng.integers(-3, 3)
    return program(cost, rows, low, high, upper=5, maximize=bool(seed % 2))


def by_scipy(lp):
    """The objective and decisions; `None` if there is no optimum."""
    size = np.abs(lp.matrix.toarray()).max(axis=1, initial=1e-9)
    rows = lp.matrix.toarray() / size[:, None]
    sides = np.vstack([rows, -rows]), np.concatenate([lp.row_upper / size, -lp.row_lower / size])
    kept = np.isfinite(sides[1])
    cost = lp.sign * lp.cost / (np.abs(lp.cost).max() or 1)
    found = linprog(
        cost, sides[0][kept], sides[1][kept], bounds=np.c_[lp.lower, lp.upper], integrality=lp.integer
    )
    return (lp.value(found.x), found.x) if found.success else None


@pytest.mark.parametrize("seed", range(12))
def test_a_shadow_price_holds_across_its_range_and_no_further(seed):
    lp = feasible_program(seed)
    solution, found = sensitivity(lp)
    for row, price in enumerate(found.shadow_prices):
        for sign, room in ((1, found.limit_increase[row]), (-1, found.limit_decrease[row])):
            for share, holds in ((0.99, True), (1.5, False)):
                move = np.zeros(5)
                move[row] = sign * share * min(room, 1e4)
                again = by_scipy(replace(lp, row_lower=lp.row_lower + move, row_upper=lp.row_upper + move))
                expected = pytest.approx(solution.objective + price * move[row], rel=1e-8, abs=1e-12)
                assert (again is not None and again[0] == expected) == (holds or np.isinf(room))


@pytest.mark.parametrize("seed", range(12))
def test_the_answer_holds_across_a_cost_range_and_no_further(seed):
    lp = feasible_program(seed)
    solution, found = sensitivity(lp)
    assert found.reduced_costs == pytest.approx(lp.cost - lp.matrix.T @ found.shadow_prices, abs=1e-9)
    for column in range(7):
        for sign, room in ((1, found.cost_increase[column]), (-1, found.cost_decrease[column])):
            for share, holds in ((0.98, True), (1.02, False)):
                cost = lp.cost.copy()
                cost[column] += sign * share * (room if np.isfinite(room) else 100 * np.abs(cost).max())
                same = np.allclose(by_scipy(replace(lp, cost=cost))[1], solution.x, atol=1e-6)
                assert same == (holds or np.isinf(room))


def test_ranges_of_a_program_with_only_bounds():
    solution, found = sensitivity(program([2, -3], [], [], [], upper=4, maximize=True))
    assert list(solution.x) == [4, 0]
    assert [list(found.cost_increase), list(found.cost_decrease)] == [[INF, 3], [2, INF]]


@pytest.mark.parametrize("seed", range(20))
def test_integer_programs_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    rows, limit = rng.integers(-4, 9, (3, 4)), rng.integers(-3, 20, 3)
    cost = rng.normal(size=4) * 10.0 ** rng.integers(-9, 6)
    lp = program(cost, rows, [limit[0], -INF, -INF], limit, lower=-1.5, upper=2.5, integer=True)
    points = [x for x in map(np.array, itertools.product(range(-1, 3), repeat=4)) if lp.allows(x)]
    solution = optimize(lp)
    assert solution.status == ("optimal" if points else "infeasible")
    if points:
        assert solution.objective == pytest.approx(min(map(lp.value, points)), rel=1e-9, abs=0)
        lower, upper = propagate(lp)
        assert np.all((points >= lower) & (points <= upper))


def test_a_huge_m_does_not_leak():
    # Two plants, each open only if its binary is: a leak would make both free.
    rows = [[1, -1, 0, 0, -1e9, 0], [0, 0, 1, -1, 0, -1e9], [1, -1, 1, -1, 0, 0]]
    upper, whole = [INF] * 4 + [1, 1], [0, 0, 0, 0, 1, 1]
    solution = optimize(program([1, 1, 2, 2, 500, 90], rows, [-INF, -INF, 50], [0, 0, INF], 0, upper, whole))
    assert (solution.status, solution.objective) == ("optimal", pytest.approx(190))


@pytest.mark.parametrize("integer", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_conflict_is_infeasible_and_needs_every_row(seed, integer):
    rng = np.random.default_rng(seed)
    lp = program(np.ones(4), rng.normal(size=(30, 4)), -INF, rng.normal(size=30) + 0.3, -9, 9, integer)
    assert optimize(lp).status == "infeasible"
    rows = conflict(lp, Budget(20))
    lp = lp if by_scipy(lp.relaxed()) else lp.relaxed()
    assert by_scipy(lp.with_rows(rows)) is None
    assert all(by_scipy(lp.with_rows(np.delete(rows, spared))) for spared in range(len(rows)))


def test_a_conflict_that_only_integers_cause():
    lp = program([1, 1], [[1, 1], [2, 2], [1, -1]], [0, 7, -5], [9, 7, 5], integer=True)
    assert optimize(lp).status == "infeasible"
    assert list(conflict(lp, Budget(20))) == [1]


@pytest.mark.parametrize("integer", [False, True])
def test_runaways_are_only_the_variables_that_must_move(integer):
    lp = program([1, 1, 0, 0], [[1, 0, 0, 0], [0, 1, -2, 0]], -INF, [5, 3], integer=integer, maximize=True)
    assert optimize(lp).status == "unbounded"
    assert list(np.sign(runaway(lp, Budget()))) == [0, 1, 1, 0]


def test_an_infeasible_program_is_not_called_unbounded():
    lp = program([1, 0], [[0, 2]], 3, 3, integer=True, maximize=True)
    assert optimize(lp).status == "infeasible"


def market_split():
    """Small, and far too hard to prove."""
    rows = np.random.default_rng(0).integers(0, 100, (5, 40))
    half = rows.sum(axis=1) // 2
    whole = np.arange(50) < 40
    return program(~whole, np.c_[rows, np.eye(5), -np.eye(5)], half, half, 0, np.where(whole, 1, INF), whole)


def test_a_cancel_keeps_the_best_so_far():
    lp, budget = market_split(), Budget(60)

    def cancel_on_first_answer():
        while not budget.progress.text.startswith("Best so far") and not budget.spent:
            threading.Event().wait(0.01)
        budget.progress.cancelled = True

    threading.Thread(target=cancel_on_first_answer, daemon=True).start()
    solution = optimize(lp, budget)
    assert solution.status == "best_found"
    assert budget.left > 0
    assert lp.allows(solution.x)
    assert solution.bound <= solution.objective


def test_a_hopeless_run_stops_by_itself(monkeypatch):
    monkeypatch.setattr("datasmart_xl.analytics.linear.optimize._LONGEST_STALL", 0.3)
    budget = Budget(300)
    assert optimize(market_split(), budget).status == "best_found"
    assert not budget.spent


def test_a_feasible_start_is_kept_when_there_is_no_time():
    lp = market_split()
    start = np.concatenate([np.zeros(40), lp.row_upper, np.zeros(5)])
    solution = optimize(lp, Budget(0), start)
    assert solution.status == "best_found"
    assert solution.objective <= lp.value(start)


@pytest.mark.parametrize("seed", range(3))
def test_tabu_search_reaches_the_optimum_of_a_small_knapsack_with_penalties(seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[rng.integers(1, 30, (3, 12)), [-1, 0, 0]]
    cost, whole = [*rng.integers(5, 50, 12), -2], np.arange(13) < 12
    lp = program(cost, rows, -INF, 90, 0, [1] * 9 + [3] * 3 + [INF], whole, maximize=True)
    x = tabu_search(lp, np.zeros(13), Budget())
    assert lp.allows(x)
    assert lp.value(x) == pytest.approx(by_scipy(lp)[0])


def mixed_program(seed):
    lp = feasible_program(seed)
    return replace(lp, integer=np.arange(7) < 2, offset=12.5, lower=np.array([-2, 0, -1, 0, 0, 0, 0.0]))


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("seed", range(4))
def test_an_exported_file_reads_back_as_the_same_program(tmp_path, seed, suffix):
    lp, path = mixed_program(seed), tmp_path / f"model{suffix}"
    write_program(lp, path, ["E1 naïve: <= 5", "E1 naïve: <= 5", "数量"], ["End", "free"])
    reader = highspy.Highs()
    reader.silent()
    reader.setOptionValue("mip_rel_gap", 0)
    assert reader.readModel(str(path)) == highspy.HighsStatus.kOk
    reader.run()
    assert reader.getObjectiveValue() == pytest.approx(optimize(lp).objective, rel=1e-6)


@pytest.mark.filterwarnings("ignore:PULP_CBC_CMD is deprecated")
@pytest.mark.parametrize("seed", range(4))
def test_cbc_agrees(seed):
    lp = mixed_program(seed)
    found = optimize_with("cbc", lp, Budget(20))
    assert (found.status, found.objective) == ("optimal", pytest.approx(optimize(lp).objective))
    assert lp.allows(found.x)


def test_a_missing_engine_is_named():
    with pytest.raises(InputError, match="cplex is not installed"):
        optimize_with("cplex", feasible_program(0), Budget())


def badly_scaled_program(seed):
    """Coefficients that no units bring together, and rows that a known point only just meets."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, 9, 2)
    rows = rng.integers(-9, 10, (height, width)) * 2.0 ** rng.integers(-14, 15, (height, width))
    integer = (rng.random(width) < 0.5) & bool(seed % 4)
    x = rng.integers(0, 20, width) * np.where(integer, 1, 2.0 ** rng.integers(-14, 15, width))
    room, side = 1e-12 * (np.abs(rows) @ x), rng.integers(0, 3, height)
    low, high = np.where(side == 0, -INF, rows @ x - room), np.where(side == 1, INF, rows @ x + room)
    return program(rng.integers(1, 9, width), rows, low, high, integer=integer), x


def test_a_badly_scaled_program_that_has_an_answer_is_never_called_infeasible():
    statuses = [optimize(badly_scaled_program(seed)[0], Budget(5)).status for seed in range(400)]
    assert "infeasible" not in statuses and statuses.count("stopped") < 20


def test_a_conflict_is_still_proven_in_a_badly_scaled_program():
    statuses = []
    for seed in range(100):
        lp, x = badly_scaled_program(seed)
        rows = lp.matrix.toarray()
        weights = np.isfinite(lp.row_upper) / (np.abs(rows) @ (x + 1))
        most = weights @ np.where(weights > 0, lp.row_upper, 0)
        low, high = [*lp.row_lower, most + 0.1], [*lp.row_upper, INF]
        statuses.append(optimize(program(lp.cost, [*rows, weights @ rows], low, high), Budget(5)).status)
    assert statuses.count("infeasible") > 80


def test_a_speck_of_rounding_among_the_coefficients_does_not_cost_the_proof():
    lp = program([5, 4, 3], [[2, 0.1 + 0.2 - 0.3, 3], [1, 2, 0]], -INF, [7, 5], integer=True, maximize=True)
    assert (optimize(lp).status, optimize(lp).objective) == ("optimal", 19)
