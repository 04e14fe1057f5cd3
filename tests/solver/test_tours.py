"""Tours are recognised however they are typed, and come out as short as an exact method makes them."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from datasmart_xl.solver.structures.tour_search import short_tour
from tests.solver.books import model_book
from tests.solver.nonlinear_models import shortest_tour, travelling_salesman
from tests.solver.test_solving import solved

COUNT = 30
PLACES = np.random.default_rng(3).random((COUNT, 2)) * 100
TABLE = np.linalg.norm(PLACES[:, None] - PLACES, axis=2)
DATA = {"Roads!A1": TABLE, "H1": PLACES}
LEG = "=INDEX(Roads!$A$1:$AD$30,B1,B2)"


def route(folder, cells, *rules):
    cells = DATA | {"B1:B30": "=A1", "B31": "=B1", "C1:C30": LEG, "D1": "=SUM(C1:C30)"} | cells
    rules = ["A1:A30 alldifferent", *rules]
    return solved(model_book(folder, cells, minimize="D1", by="A1:A30", subject_to=rules))


@pytest.fixture(scope="module")
def shortest():
    return shortest_tour(TABLE)


@pytest.mark.parametrize(
    "cells",
    [
        {},
        {"B1:B30": "=MATCH(ROW(),$A$1:$A$30,0)"},
        {"C1:C30": "=OFFSET(Roads!$A$1,B1-1,B2-1)"},
        {"E1:F31": "=INDEX(H$1:H$30,$B1)", "C1:C30": "=SQRT((E1-E2)^2+(F1-F2)^2)"},
        {"C1:C30": f"{LEG}*4+INDEX($H$1:$H$30,B1)", "D1": "=(SUM(C1:C30)-SUM(H1:H30))/4"},
    ],
    ids=["a table", "each city's turn", "offset", "coordinates", "a rate and a cost for each stop"],
)
def test_a_tour_is_recognised_however_it_is_typed(tmp_path, shortest, cells):
    result = route(tmp_path, cells)
    assert (result.status, "3-opt" in result.method) == ("best_found", True)
    assert result.objective == pytest.approx(shortest)


def test_a_tour_starts_where_it_must(tmp_path, shortest):
    result = route(tmp_path, {}, "A1 = 7")
    assert (result.decisions[0], result.objective) == (7, pytest.approx(shortest))


def test_an_open_route_from_a_given_city(tmp_path):
    result = route(tmp_path, {"D1": "=SUM(C1:C29)"}, "A1 = 7")
    ends = np.pad(TABLE, (0, 1))
    ends[6, -1] = ends[-1, 6] = -1e4
    assert (result.decisions[0], result.objective) == (7, pytest.approx(shortest_tour(ends) + 1e4))


def test_a_depot_that_is_no_decision(tmp_path):
    from_depot = np.linalg.norm(PLACES - 50, axis=1)
    cells = {"K1": from_depot[:, None], "C30": "=INDEX(K1:K30,A1)+INDEX(K1:K30,A30)"}
    table = np.pad(TABLE, (0, 1))
    table[-1, :-1] = table[:-1, -1] = from_depot
    result = route(tmp_path, cells)
    assert ("3-opt" in result.method, result.objective) == (True, pytest.approx(shortest_tour(table)))


def test_legs_that_cost_more_as_the_day_goes_on_are_no_tour(tmp_path):
    cells = DATA | {"B1:B13": "=A1", "A13": "=A1", "C1:C12": f"{LEG}*ROW()", "D1": "=SUM(C1:C12)"}
    path = model_book(tmp_path, cells, minimize="D1", by="A1:A12", subject_to=["A1:A12 alldifferent"])
    assert solved(path, time_limit=0.5).method == "global search"


def test_a_constraint_that_the_shortest_tour_breaks_is_kept(tmp_path):
    result = route(tmp_path, {"E1": "=A1+A2"}, "E1 = 3")
    assert sorted(result.decisions[:2]) == [1, 2]


def test_a_hundred_cities(tmp_path):
    layout, best = travelling_salesman(np.random.default_rng(0), 100)
    assert solved(model_book(tmp_path, **layout), time_limit=10).objective <= 1.005 * best


def test_one_way_costs():
    random = np.random.default_rng(0)
    costs, hidden = random.uniform(10, 100, (60, 60)), random.permutation(60)
    costs[hidden, np.roll(hidden, -1)] = random.uniform(10, 10.5, 60)
    np.fill_diagonal(costs, 1e3)
    tour, _ = short_tour(costs, 0, lambda length: True)
    assert sorted(tour) == list(range(60))
    assert costs[tour, np.roll(tour, -1)].sum() <= 1.005 * costs[linear_sum_assignment(costs)].sum()
