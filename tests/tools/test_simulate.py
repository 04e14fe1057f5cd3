import numpy as np
import pytest
from scipy import stats

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.simulation.trials import simulate
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.support import shared
from tests.tools.sheets import Made

SHOP = {
    "A1": [
        ["Demand", "=ROUND(NORM.INV(RAND(),1000,200),0)"],
        ["Faults", "=RANDBETWEEN(0,6)"],
        ["=1+1", "=3*B1-2000-100*B2"],
        ["Rent", 900],
    ]
}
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


def test_a_seed_fixes_the_trials(tmp_path):
    few, many, other = (
        run(tmp_path, SHOP, "B3", n, seed=seed).values for n, seed in ((9, 1), (99, 1), (9, 2))
    )
    assert (few == many[:9]).all()
    assert (few != other).any()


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


def test_the_sheet_describes_the_result_that_nothing_else_reads(tmp_path):
    made = Made("simulate", model_book(tmp_path, SHOP | {"A3": "Profit"}), tmp_path, trials=2000)
    trials = np.array(made.column("Every trial", "Profit"))
    assert len(trials) == 2000
    assert trials.mean() == pytest.approx(700, abs=50)
    assert f"Profit averages {trials.mean():,.1f}" in made.said
    assert sum(made.column("Histogram", "Share")) == pytest.approx(1)
    made.change("Interval", 0.8)
    made.change("Threshold", 500)
    assert made.column("Summary", "High") == pytest.approx([np.quantile(trials, 0.9)])
    assert f"below 500 in {(trials < 500).mean():.1%}" in made.said


def test_trials_with_errors_are_counted_and_left_out(tmp_path):
    made = Made("simulate", model_book(tmp_path, {"B1": "=1/RANDBETWEEN(0,1)"}), tmp_path, trials=200)
    assert f"{200 - len(made.column('Every trial', 'B1'))} trials gave an error" in made.said
    assert made.column("Summary", "Mean") == [1]


def test_the_book_s_prediction_intervals_get_a_fan_chart(tmp_path):
    source = shared("book/SwordForecasting.xlsx")
    made = Made("simulate", source, tmp_path, select="PredictionIntervals!A1", trials=3000)
    assert made.column("Summary", "Cell") == [str(month) for month in range(37, 49)]
    assert [made.column("Summary", side)[0] for side in ("Low", "High")] == pytest.approx([225, 266], abs=1.5)


def test_the_book_s_own_sheet_is_filled_as_its_macro_filled_it(tmp_path):
    source, path = shared("book/SwordForecasting.xlsx"), tmp_path / "out.xlsx"
    run_tool(
        "simulate", source, path, cells="PredictionIntervals!B53:B64", output="PredictionIntervals!A71:L1070"
    )
    before, after = (Snapshot.open(each) for each in (source, path))
    trials = np.array(after.rows(Area.parse("PredictionIntervals!A71:L1070")))
    assert trials[0, 0] != before.value("PredictionIntervals", 71, 1)
    bounds = [after.value("PredictionIntervals", row, 1) for row in (67, 66)]
    assert bounds == pytest.approx(np.quantile(trials[:, 0], [0.025, 0.975]))
    assert bounds == pytest.approx([225, 266], abs=2.5)


def test_trials_can_run_across(tmp_path):
    source = model_book(tmp_path, SHOP)
    outcome = run_tool("simulate", source, None, cells="B1:B2", trials=5, output="D1", direction="across")
    assert str(outcome.edits[0].area) == "Model!D1:H2"
    assert max(outcome.edits[0].rows[1]) <= 6 < min(outcome.edits[0].rows[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cells": "B4"}, "Nothing in Model!B4 depends on RAND"),
        ({"cells": "A1:B1"}, "A1 is text or an error in every trial"),
        ({"cells": "B:B"}, "the limit is 500"),
        ({"cells": "B1:B3", "trials": 1_000_000}, "at most 666,666 trials"),
        ({"cells": "B1:B3", "output": "D1:E9"}, "must be that wide or that tall"),
        ({"cells": "B3", "output": "B1"}, "overwrite the formula in Model!B1"),
    ],
)
def test_refusals(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        run_tool("simulate", model_book(tmp_path, SHOP), None, **options)
