"""Models that are not linear reach their best values from empty decision cells."""

import numpy as np
import pytest

from datasmart_xl.hosts.file import apply_edits
from datasmart_xl.solver.saved import read_model
from datasmart_xl.solver.solving import solve
from datasmart_xl.solver.warm_up import warm_up
from datasmart_xl.workbook.edits import Clear
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.solver.nonlinear_models import MODELS
from tests.support import shared

CONVEX = {"portfolio", "advertising_budget", "advertising_in_600_markets"}
NOT_PROVABLE = {"travelling_salesman", "many_valleys", "pooling", "wave", "two_depots", "two_decays"}
BOOK = [
    ("WineKMC", "4MC", 139.7),
    ("WineKMC", "5MC", 135.07),
    ("WineKMC", "5MedC", 41.8),
    ("RetailMart", "Linear Model", 135.524328),
    ("RetailMart", "Logistic Link Model", 116.978013),
    ("RetailMart", "Logistic Regression", -372.057),
    ("SwordForecasting", "SES", 20.393116),
    ("SwordForecasting", "Holt'sTrend-Corrected", 20.362365),
    ("SwordForecasting", "HoltWintersSeasonal", 10.3728441),
    ("SwordForecasting", "PredictionIntervals", 3550.665),
]


@pytest.fixture(scope="module", autouse=True)
def compiled_kernels():
    warm_up()


def solved(path, sheet="Model", **options):
    book = Snapshot.open(path)
    return solve(book, read_model(book, sheet), **options)


@pytest.mark.parametrize("name", MODELS)
def test_the_best_value_is_reached(tmp_path, name):
    layout, best = MODELS[name](np.random.default_rng(0))
    result = solved(model_book(tmp_path, **layout), time_limit=20)
    assert result.status in ("optimal", "best_found"), result.message
    assert result.objective == (best and pytest.approx(best, rel=2e-6))
    assert result.status == "optimal" or name not in CONVEX
    assert result.status == "best_found" or name not in NOT_PROVABLE
    assert ("recalculated the sheet" in result.message) == ("engine" in name)


@pytest.mark.calc
@pytest.mark.parametrize(("workbook", "sheet", "target"), BOOK)
def test_the_book_s_models_reach_their_targets_and_libreoffice_agrees(
    tmp_path, office, workbook, sheet, target
):
    source, path = shared(f"book/{workbook}.xlsx"), tmp_path / "wiped.xlsx"
    model = read_model(Snapshot.open(source), sheet)
    apply_edits(source, [Clear(area) for area in model.decisions], path)
    result = solved(path, sheet, time_limit=20)
    assert result.objective >= target if model.goal == "max" else result.objective <= target
    assert result.problem.rows.is_bound.all()
    assert ((result.decisions >= result.problem.lower) & (result.decisions <= result.problem.upper)).all()
    apply_edits(path, result.edits(), path)
    with office.open(path) as book:
        book.recalculate()
        assert book.read(model.objective)[0][0] == pytest.approx(result.objective, rel=1e-10)


def test_one_seed_gives_one_answer(tmp_path):
    path = model_book(tmp_path, **MODELS["tour_by_city_names"](np.random.default_rng(1))[0])
    assert solved(path).decisions.tolist() == solved(path).decisions.tolist()
