"""Linear and integer models reach their best values from empty decision cells."""

import re
import zipfile

import numpy as np
import pytest

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.hosts.file import apply_edits
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.linear.solving import solve_linear
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.saved import read_model
from datasmart_xl.solver.solving import solve
from datasmart_xl.workbook.edits import Clear
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.solver.linear_models import MODELS
from tests.support import shared

BOOK = [
    ("Concessions", "Calories-Solver", 5),
    ("GunsAndButter", "GunsAndButter", 3020),
    ("OrangeJuiceBlending", "Optimization Model", 1_227_560),
    ("OrangeJuiceBlending", "Relaxed Quality", 0.3476557),
    ("OrangeJuiceBlending", "Minimax Relaxed Quality", 0.5873684),
    ("OrangeJuiceBlending", "Optimization Model (Limit 4)", 1_243_657.69),
    ("OrangeJuiceBlending", "Optimization Model Integer Acid", 1_235_926.73),
    ("OrangeJuiceBlending", "Robust Optimization Model", 1.3297507),
    ("WineNetwork", "Split1", 0.46439),
    ("WineNetwork", "Split2", 0.5516),
    ("WineNetwork", "Split3", 0.5495),
]


def solved(path, sheet="Model", **options):
    book = Snapshot.open(path)
    return solve(book, read_model(book, sheet), **{"time_limit": 20, **options})


class EscOnReaching(Progress):
    """A user who watches the status bar, and does not wait for a proof."""

    def __init__(self, enough):
        self.enough = enough

    def report(self, text, fraction=None):
        best = re.match(r"Best so far: ([0-9.]+)", text)
        self.cancelled |= bool(best) and float(best[1]) >= self.enough


def assert_calc_agrees(office, path, result):
    with office.open(path) as book:
        book.recalculate()

        def read(side):
            return side if isinstance(side, float) else np.ravel(book.read(side)).astype(float)

        assert read(result.model.objective) == pytest.approx([result.objective], rel=1e-10)
        for rule in result.model.constraints:
            left = read(rule.left)
            if not rule.relation.compares:
                assert not (left % 1).any()
                assert rule.relation == Relation.INTEGER or set(left) <= {0, 1}
                continue
            over = (left - read(rule.right)) / np.maximum(np.abs(left), 1e-3)
            assert rule.relation == Relation.AT_LEAST or over.max() < 1e-8
            assert rule.relation == Relation.AT_MOST or over.min() > -1e-8


@pytest.mark.calc
@pytest.mark.parametrize(("workbook", "sheet", "target"), BOOK)
def test_the_book_s_linear_models(tmp_path, office, workbook, sheet, target):
    source, path = shared(f"book/{workbook}.xlsx"), tmp_path / "wiped.xlsx"
    apply_edits(source, [Clear(area) for area in read_model(Snapshot.open(source), sheet).decisions], path)
    if workbook == "WineNetwork":
        result = solved(path, sheet, progress=EscOnReaching(target))
        assert result.objective >= target
        assert (result.status, result.gap > 0) == ("best_found", True)
    else:
        result = solved(path, sheet)
        assert (result.status, result.objective) == ("optimal", pytest.approx(target, rel=1e-7))
    apply_edits(path, result.edits(), path)
    assert_calc_agrees(office, path, result)
    with zipfile.ZipFile(source) as before, zipfile.ZipFile(path) as after:
        for part in filter(re.compile("chart|pivot|drawing").search, before.namelist()):
            assert after.read(part) == before.read(part)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", MODELS)
def test_everyday_models_are_proven_optimal(tmp_path, name, seed):
    layout, best = MODELS[name](np.random.default_rng(seed))
    path = model_book(tmp_path, **layout)
    result = solved(path)
    assert (result.status, result.objective) == ("optimal", pytest.approx(best, rel=1e-9)), result.message
    linear = solve_linear(result.problem, Labels(Snapshot.open(path)), 20, Progress())
    assert (linear.status, linear.objective) == ("optimal", pytest.approx(best, rel=1e-9))


WORKSHOP = {
    "A1": [["Make", "Units", "Profit"], ["Desks", 1, 50], ["Stools", 1, 20], ["Shelves", 1, 30]],
    "A6": [
        ["Oak", "=4*B2+B3", 40],
        ["Paint", "=B3+B4", 90],
        ["Orders", "=B2+B3", 45],
        ["Pairs", "=2*B2-2*B3", 3],
    ],
    "A11": [["Setups", "=IF(B2>0,1,0)+IF(B3>0,1,0)"], ["Profit", "=SUMPRODUCT(B2:B4,C2:C4)"]],
}


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (
            ["B6:B7 <= C6:C7", "B8 >= C8"],
            "cannot all hold with non-negative decisions: B6 <= C6 (Oak); B8 >= C8 (Orders).",
        ),
        (
            ["B6:B7 <= C6:C7", "B9 = C9", "B2:B4 integer"],
            "hold with whole-number decisions: B9 = C9 (Pairs).",
        ),
        (
            ["B3 >= 5", "B7 <= C7", "B2:B4 <= 4"],
            "cannot all hold: B3 >= 5 (Stools, Units); B3 <= 4 (Stools, Units).",
        ),
        (
            ["B2:B4 <= 10", "B11 <= 1", "B8 >= 15"],
            ": B2 <= 10 (Desks, Units); B3 <= 10 (Stools, Units); B11 <= 1",
        ),
        (["C6 >= 41", "B2:B4 <= 4"], "This constraint cannot hold: C6 >= 41 (Oak)."),
    ],
)
def test_a_conflict_is_named_by_cell_and_label(tmp_path, rules, words):
    result = solved(model_book(tmp_path, WORKSHOP, maximize="B12", by="B2:B4", subject_to=rules))
    assert (result.status, result.edits()) == ("infeasible", [])
    assert words in result.message


def test_a_target_out_of_reach_is_part_of_the_conflict(tmp_path):
    path = model_book(tmp_path, WORKSHOP, reach=("B12", 1e4), by="B2:B4", subject_to=["B6:B7 <= C6:C7"])
    assert "the target B12 (Profit) = 10000; B6 <= C6 (Oak); B7 <= C7 (Paint)." in solved(path).message


@pytest.mark.parametrize("more", [[], ["B2:B4 integer"], ["B11 <= 1"]])
def test_the_cell_that_runs_away_is_named(tmp_path, more):
    result = solved(
        model_book(tmp_path, WORKSHOP, maximize="B12", by="B2:B4", subject_to=["B6 <= C6", *more])
    )
    assert (result.status, result.edits()) == ("unbounded", [])
    assert ": B4 (Shelves, Units) can rise without limit." in result.message


@pytest.mark.filterwarnings("ignore:PULP_CBC_CMD is deprecated")
@pytest.mark.parametrize("name", ["transport", "lot_sizes"])
def test_another_engine_gives_the_same_answer(tmp_path, monkeypatch, name):
    spaced = tmp_path / "Jo Smith"
    spaced.mkdir()
    monkeypatch.setenv("TMPDIR", str(spaced))
    monkeypatch.setattr("tempfile.tempdir", str(spaced))
    layout, best = MODELS[name](np.random.default_rng(0))
    result = solved(model_book(tmp_path, **layout), engine="cbc")
    assert (result.status, result.objective, result.method[:3]) == ("optimal", pytest.approx(best), "cbc")
