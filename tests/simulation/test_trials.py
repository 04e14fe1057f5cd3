import numpy as np
import pytest
from scipy import stats

from datasmart_xl.cells.addresses import Area
from datasmart_xl.simulation.figures import Outcomes
from datasmart_xl.simulation.trials import simulate
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book

DRAWS = {
    "=RAND()*4": stats.uniform(0, 4),
    "=NORMINV(RAND(),5,2)": stats.norm(5, 2),
    "=RAND()+RAND()": stats.triang(0.5, 0, 2),
    "=-LN(RAND())*3": stats.expon(scale=3),
    "=BETA.INV(RAND(),2,3,8,14)": stats.beta(2, 3, 8, 6),
    "=GAMMA.INV(RAND(),3,2)": stats.gamma(3, scale=2),
    "=T.INV(RAND(),4)": stats.t(4),
    "=CHISQ.INV(RAND(),3)": stats.chi2(3),
    "{=MAX(RANDARRAY(3))}": stats.beta(3, 1),
    "=RANDBETWEEN(2,7)": stats.randint(2, 8),
    "=BINOM.INV(20,0.3,RAND())": stats.binom(20, 0.3),
}


def run(folder, cells, area, trials, **options):
    return simulate(Snapshot.open(model_book(folder, cells)), [Area.parse(area, "Model")], trials, **options)


def test_draws_follow_their_distributions_and_are_independent(tmp_path):
    cells = {f"A{row}": formula for row, formula in enumerate(DRAWS, 1)}
    simulation = run(tmp_path, cells, f"A1:A{len(DRAWS)}", 20_000)
    assert not simulation.note
    for (formula, law), values in zip(DRAWS.items(), simulation.values.T, strict=True):
        edges = law.ppf([0.1, 0.3, 0.5, 0.8])
        assert (values[:, None] <= edges).mean(axis=0) == pytest.approx(law.cdf(edges), abs=0.012), formula
    assert np.abs(np.corrcoef(simulation.values.T) - np.eye(len(DRAWS))).max() < 0.03


def test_copies_of_one_formula_draw_apart_and_readers_of_one_cell_do_not(tmp_path):
    values = run(tmp_path, {"A1:A3": "=RAND()", "A4": "=A1-A1"}, "A1:A4", 50).values
    assert len(np.unique(values[:, :3])) == 150
    assert not values[:, 3].any()


@pytest.mark.parametrize("draws", [3, 60])
def test_a_seed_fixes_the_trials(tmp_path, draws):
    cells = {f"A1:A{draws}": "=RAND()", "B1": f"=SUM(A1:A{draws})"}
    first, again, other = (run(tmp_path, cells, "B1", 99, seed=seed).values for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


def test_the_stated_error_covers_the_truth_and_beats_plain_sampling(tmp_path):
    book = Snapshot.open(model_book(tmp_path, {"A1:A3": "=RAND()", "B1": "=A1*A2+EXP(A3)"}))
    runs = [simulate(book, [Area.parse("B1", "Model")], 1000, seed) for seed in range(30)]
    means = [Outcomes(each.values[:, 0], each.groups).mean for each in runs]
    assert sum(abs(mean.value - (np.e - 0.75)) <= mean.margin for mean in means) >= 26
    assert np.mean([mean.margin for mean in means]) < 0.2 * 1.96 * runs[0].values.std() / 1000**0.5


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        ("BETA.INV(A1,1.8,4.2,80,160)", lambda u, v: stats.beta.ppf(u, 1.8, 4.2, 80, 80)),
        ("BETA.INV(A1,0.05,0.1)", lambda u, v: stats.beta.ppf(u, 0.05, 0.1)),
        ("BETAINV(1-A1,1+A2,2)", lambda u, v: stats.beta.ppf(1 - u, 1 + v, 2)),
        ("GAMMAINV(A1,0.4,1+A2)", lambda u, v: stats.gamma.ppf(u, 0.4, scale=1 + v)),
        ("T.INV(A1,3)", lambda u, v: stats.t.ppf(u, 3)),
        ("TINV(A1,5)", lambda u, v: stats.t.isf(u / 2, 5)),
        ("CHIINV(A1,5)", lambda u, v: stats.chi2.isf(u, 5)),
        ("F.INV(A1,5,9)", lambda u, v: stats.f.ppf(u, 5, 9)),
        ("T.DIST(A1*4,5,TRUE)", lambda u, v: stats.t.cdf(4 * u, 5)),
        ("CRITBINOM(400,0.3,A1)", lambda u, v: stats.binom.ppf(u, 400, 0.3)),
        ("BINOM.INV(INT(1+9*A2),0.3,A1)", lambda u, v: stats.binom.ppf(u, np.floor(1 + 9 * v), 0.3)),
        ("POISSON.DIST(9*A1,3,TRUE)", lambda u, v: stats.poisson.cdf(9 * u, 3)),
        ("IRR(C1:C4)", lambda u, v: (0.5 + u) ** 0.5 - 1),
        ("XIRR(C1:C3,D1:D3)", lambda u, v: (0.5 + u) ** 0.25 - 1),
        ("NETWORKDAYS(45000,WORKDAY(45000,40*A1,D4),D4)", lambda u, v: np.floor(40 * u) + 1),
    ],
)
def test_functions_beyond_the_graph_need_no_recalculation(tmp_path, formula, exact):
    cells = {
        "A1:A2": "=RAND()",
        "A3": f"={formula}",
        "C1": [[-100, 45000], [0, 45365], ["=50+100*A1", 46460]],
    }
    simulation = run(tmp_path, cells | {"D4": 45006}, "A1:A3", 2000)
    assert not simulation.note
    assert simulation.values[:, 2] == pytest.approx(exact(*simulation.values.T[:2]), rel=2e-6, abs=2e-6)


@pytest.mark.parametrize("draw", ["=Die", "{=SUM(RANDARRAY(1,1,1,6,TRUE))}", "{=MAX(RANDARRAY(2,1,0,6))}"])
def test_names_and_arrays_draw_in_a_recalculated_model_too(tmp_path, draw):
    path = model_book(
        tmp_path, {"A1": draw, "A2": "=100*RATE(1,0,-100,100+A1)"}, names={"Die": "RANDBETWEEN(1,6)"}
    )
    simulation = simulate(Snapshot.open(path), [Area.parse("A2", "Model")], 120)
    assert "uses RATE" in simulation.note
    assert simulation.values.mean() == pytest.approx(4 if "MAX" in draw else 3.5, abs=0.15)


@pytest.mark.parametrize(
    ("formula", "errors", "fault"),
    [
        ("IFNA(VLOOKUP(A1,C1:D2,2,0),0)", False, ""),
        ("IF(ISNA(MATCH(A1,C1:C2,0)),0,1)", False, ""),
        ("IFNA(1/(A1-20),0)", True, "IFNA"),
        ("IF(ISNA(1/(A1-20)),0,1)", False, "ISNA"),
        ("IF(ISERR(MATCH(A1,{1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19},0)),1/0,1)", False, "ISERR"),
        ("A1+ROWS(C:C)", False, "as its formula was read"),
    ],
)
def test_what_the_graph_would_get_wrong_is_recalculated(tmp_path, formula, errors, fault):
    cells = {"A1": "=RANDBETWEEN(1,20)", "A2": f"={formula}", "C1": [[1, 10], [2, 20]]}
    simulation = run(tmp_path, cells, "A2", 200)
    assert np.isnan(simulation.values).any() == errors
    assert fault in simulation.note if fault else not simulation.note


def test_an_unknown_function_is_recalculated_with_seeded_draws(tmp_path):
    cells = {"A1": -100, "A2": "=RANDBETWEEN(105,MAX(1,107))+0*RAND()", "A3": "=RATE(1,0,A1,A2)"}
    first, again = (run(tmp_path, cells, "A3", 60) for _ in range(2))
    assert "A3 uses RATE" in first.note
    assert (first.values == again.values).all()
    assert np.unique(first.values.round(6)) == pytest.approx([0.05, 0.06, 0.07])


def test_a_drawn_position_of_zero_stands_for_the_whole_range(tmp_path):
    cells = {"D1": [[4], [9], [2]], "A1": "=IF(RAND()<0.1,0,2)", "B1": "=IFERROR(SUM(INDEX(D1:D3,A1)),0)"}
    book = Snapshot.open(model_book(tmp_path, cells))
    assert set(simulate(book, [Area.parse("Model!B1")], 100).values[:, 0]) == {9, 15}
