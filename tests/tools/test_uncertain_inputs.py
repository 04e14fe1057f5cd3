import numpy as np
import pytest
from scipy import stats

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.simulation.trials import simulate
from datasmart_xl.workbook.edits import SetFormula, SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.office import Office
from tests.solver.books import model_book

ESTIMATES = [
    ["Item", "Low", "Likely", "High"],
    ["Roof", 80, 100, 160],
    ["Walls", 10, 15, 40],
    ["Floor", 5, 9, 9],
]
PAST = [7, 3, 3, 12, 8, 20, 5, 9]
LAWS = [
    ("triangular", [[80, 100, 160]], stats.triang(0.25, 80, 80)),
    ("pert", [[80, 100, 160]], stats.beta(2, 4, 80, 80)),
    ("normal", [[50, 8]], stats.norm(50, 8)),
    ("lognormal", [[50, 30]], stats.lognorm(np.log(1.36) ** 0.5, scale=50 / 1.36**0.5)),
    ("gamma", [[6, 3]], stats.gamma(4, scale=1.5)),
    ("uniform", [[-2, 5]], stats.uniform(-2, 7)),
    ("poisson", [[3.5]], stats.poisson(3.5)),
    ("poisson", [[180]], stats.poisson(180)),
    ("poisson", [[2500]], stats.poisson(2500)),
    ("yes-no", [[0.3]], stats.bernoulli(0.3)),
    ("list", [[9, 0.2], [2, 0.5], [4, 0.3]], stats.rv_discrete(values=([2, 4, 9], [0.5, 0.3, 0.2]))),
    (
        "resample",
        [[each] for each in PAST],
        stats.rv_discrete(values=(sorted(set(PAST)), [0.25] + [0.125] * 6)),
    ),
]


def press(folder, contents, **options):
    path = folder / "made.xlsx"
    outcome = run_tool("uncertain-inputs", model_book(folder, contents), path, **options)
    return path, outcome


def draws(path, cells, trials=4000):
    simulation = simulate(Snapshot.open(path), [Area.parse(cells, "Model")], trials)
    assert not simulation.note
    return simulation.values


def one_input(folder, family, rows):
    parameters = Area.at("Model", 1, 3, len(rows), len(rows[0]))
    return press(folder, {"A1": 1, "C1": rows}, cells="A1", parameters=parameters, distribution=family)[0]


@pytest.mark.parametrize(("family", "rows", "law"), LAWS)
def test_draws_follow_scipy_s_distributions(tmp_path, family, rows, law):
    values = draws(one_input(tmp_path, family, rows), "A1")
    edges = law.ppf([0.02, 0.1, 0.3, 0.6, 0.85, 0.99])
    assert (values <= edges).mean(axis=0) == pytest.approx(law.cdf(edges), abs=0.003)


def test_libreoffice_gives_scipy_s_quantiles_with_no_add_in(tmp_path):
    with Office() as office:
        for family, rows, law in LAWS:
            path = one_input(tmp_path, family, rows)
            share = Snapshot.open(path).sheet("Uncertain inputs").value
            column = next(column for column in range(1, 9) if share(4, column) == "Random number")
            with office.open(path) as book:
                for _ in range(8):
                    book.recalculate()
                    [[u]] = book.read(Area.at("Uncertain inputs", 5, column).reference(absolute=False))
                    [[value]] = book.read("Model!A1")
                    assert law.ppf(max(u - 1e-4, 0)) - 1e-6 <= value <= law.ppf(min(u + 1e-4, 1)) + 1e-6, (
                        family
                    )


def test_a_table_gains_draws_and_its_total_and_then_simulates(tmp_path):
    path, outcome = press(
        tmp_path, {"A1": ESTIMATES, "A5": "Total", "B5:D5": "=SUM(B2:B4)"}, select="Model!C3"
    )
    book = Snapshot.open(path)
    assert book.rows(Area.parse("Model!A1:D4")) == ESTIMATES
    assert (book.value("Model", 1, 5), book.formula("Model", 5, 5)) == ("Draw", "=SUM(E2:E4)")
    assert "Model!E2:E4" in outcome.message
    details = run_tool("simulate", path, None, trials=1000).details
    assert details["outputs"][0]["mean"] == pytest.approx((95 + 124 + 209) / 3, rel=0.002)
    assert [(bar["cell"], bar["label"]) for bar in details["tornado"][:2]] == [
        ("Model!E2", "Roof"),
        ("Model!E3", "Walls"),
    ]


def test_estimates_are_told_by_their_values_in_any_order_and_language(tmp_path):
    rows = [
        ["Nr", "Posten", "Erwartet", "Höchstens", "Mindestens"],
        [1, "Dach", 100, 160, 80],
        [2, "Wand", 15, 40, 10],
    ]
    outcome = press(tmp_path, {"A1": [*rows, [3, "Boden", 7, None, None]]})[1]
    found = [[each[key] for key in ("name", "low", "likely", "high")] for each in outcome.details["inputs"]]
    assert found == [["Dach", 80, 100, 160], ["Wand", 10, 15, 40], ["Boden", 7, 7, 7]]
    assert "Mindestens as Low" in outcome.message


@pytest.mark.parametrize("labels", [["Item", "Low", "Likely", "High"], ["Poste", "Bas", "Moyen", "Haut"]])
def test_estimates_may_run_across(tmp_path, labels):
    rows = [list(row) for row in zip(labels, *ESTIMATES[1:], strict=True)]
    found = press(tmp_path, {"A1": rows})[1].details["inputs"]
    assert [[each[key] for key in ("name", "low", "likely", "high")] for each in found] == ESTIMATES[1:]


def test_years_are_not_taken_for_low_likely_and_high(tmp_path):
    rows = [["Line", 2026, 2027, 2028], ["Units", 100, 110, 120], ["Price", 20, 21, 22]]
    [found] = press(tmp_path, {"A1": rows}, select="Model!B2")[1].details["inputs"]
    assert (found["cell"], found["likely"]) == ("Model!B2", 100)


def test_plain_numbers_are_kept_as_the_likely_values_and_can_be_restored(tmp_path):
    cells = {"A1": [["Price", 50], ["Refund", -10], ["Net", "=B1+B2"]]}
    path, outcome = press(tmp_path, cells, cells="B1:B3")
    assert [(each["low"], each["likely"], each["high"]) for each in outcome.details["inputs"]] == [
        (40, 50, 60),
        (-12, -10, -8),
    ]
    assert draws(path, "B3").mean() == pytest.approx(40, abs=0.01)
    run_tool("restore", path, path)
    assert Snapshot.open(path).rows(Area.parse("Model!B1:B3")) == [[50], [-10], [40]]


def test_draws_can_replace_the_likely_values_themselves(tmp_path):
    path = press(tmp_path, {"A1": ESTIMATES}, cells="C2:C4", parameters="A1:D4", distribution="pert")[0]
    assert draws(path, "C2:C4").mean(axis=0) == pytest.approx([640 / 6, 110 / 6, 50 / 6], rel=0.002)


def test_rank_correlations_are_obeyed_and_follow_the_matrix(tmp_path):
    matrix = [[None, "Floor", "Roof", "Walls"], ["Floor", 1], ["Roof", -0.4, 1], ["Walls", None, 0.7, 1]]
    path = press(tmp_path, {"A1": ESTIMATES, "H1": matrix}, cells="A1:D4", correlations="H1:K4")[0]
    expected = np.array([[1, 0.7, -0.4], [0.7, 1, 0], [-0.4, 0, 1]])
    assert stats.spearmanr(draws(path, "E2:E4", 20_000))[0] == pytest.approx(expected, abs=0.005)
    apply_edits(path, [SetValues(Area.parse("Model!J4"), [[0.2]])], path)
    assert stats.spearmanr(draws(path, "E2:E3"))[0] == pytest.approx(0.2, abs=0.01)


def test_a_perfect_correlation_is_possible(tmp_path):
    matrix = [[1, 1, -1], [1, 1, -1], [-1, -1, 1]]
    path = press(tmp_path, {"A1": ESTIMATES, "H1": matrix}, cells="A1:D4", correlations="H1:J3")[0]
    assert stats.spearmanr(draws(path, "E2:E4", 200))[0] == pytest.approx(np.array(matrix))


@pytest.mark.parametrize(
    ("law", "family"),
    [
        (stats.lognorm(0.9, scale=40), "lognormal"),
        (stats.norm(3, 9), "normal"),
        (stats.poisson(4), "poisson"),
        (stats.uniform(5, 10), "uniform"),
        (stats.bernoulli(0.2), "yes-no"),
        (stats.dgamma(9, 50), "resample"),
    ],
)
def test_past_data_gets_the_distribution_that_it_came_from(tmp_path, law, family):
    values = law.rvs(400, random_state=3).astype(float)
    path, outcome = press(tmp_path, {"A1": [["Demand"], *values[:, None].tolist()]})
    [found] = outcome.details["inputs"]
    assert found["distribution"] == family
    assert [fit["aic"] for fit in found["fits"]] == sorted(fit["aic"] for fit in found["fits"])
    assert draws(path, found["cell"], 1000).mean() == pytest.approx(values.mean(), abs=0.05 * values.std())


@pytest.mark.parametrize(
    ("contents", "options", "words"),
    [
        ({"C3": 45}, {}, r"Walls \(Model!C3\) has Low 10, Likely 45 and High 40"),
        (
            {"H1": [[1, 0.9, 0.9], [None, 1, -0.5], [None, None, 1]]},
            {"correlations": "H1:J3"},
            "Walls and Floor must have between 0.62 and 1, but Model!J2 has -0.5",
        ),
        ({"H1": [[1, 0.9, 0], [0.8, 1, 0], [0, 0, 1]]}, {"correlations": "H1:J3"}, "Model!I1 and Model!H2"),
        ({"H1": [[1, 1.5, 0], [0, 1, 0], [0, 0, 1]]}, {"correlations": "H1:J3"}, "Model!I1 holds 1.5"),
        ({"H1": [[1, 0.5], [0.5, 1]]}, {"correlations": "H1:I2"}, "correlates 2 inputs, but there are 3"),
        ({}, {"distribution": "normal"}, "needs a column each for Mean and Standard deviation"),
        ({"H1": "=B2"}, {"cells": "H1"}, "Model!H1 holds a formula"),
        (
            {},
            {"cells": "H1:H2", "parameters": "A1:D4"},
            "2 cells to make uncertain, but the parameters describe 3",
        ),
        ({"H1": [[1, 0.5], [2, 0.3]]}, {"cells": "H1:I2", "distribution": "list"}, "add up to 80.0%"),
        (
            {"H1": [[value * 7 % 11 + 0.5] for value in range(20)]},
            {"cells": "H1:H20"},
            "past data to fit, or inputs",
        ),
    ],
)
def test_refusals(tmp_path, contents, options, words):
    with pytest.raises(InputError, match=words):
        press(tmp_path, {"A1": ESTIMATES} | contents, **{"cells": "A1:D4"} | options)


def test_a_model_that_is_built_on_the_likely_values_gets_the_draws(tmp_path):
    below = [["Fees", None, "=0.1*C5"], ["All in", None, "=C5+C7"], ["Over?", None, "=C8>170"]]
    path, outcome = press(tmp_path, {"A1": ESTIMATES, "A5": "Total", "B5:D5": "=SUM(B2:B4)", "A7": below})
    assert "Your formulas use C2:C4" in outcome.message
    first = run_tool("simulate", path, None, trials=1000).details["outputs"][0]
    assert (first["cell"], first["target"]) == ("Model!C8", 170)
    assert first["mean"] == pytest.approx(1.1 * (95 + 124 + 209) / 3, rel=0.002)
    run_tool("restore", path, path)
    assert Snapshot.open(path).rows(Area.parse("Model!A1:D4")) == ESTIMATES


@pytest.mark.parametrize("formulas", [{"G2:G4": "=(B2+4*C2+D2)/6"}, {"D2:D4": "=2*C2"}])
def test_formulas_about_the_estimates_keep_the_likely_values(tmp_path, formulas):
    path = tmp_path / "made.xlsx"
    edits = [SetFormula(Area.parse(cells, "Model"), formula) for cells, formula in formulas.items()]
    apply_edits(model_book(tmp_path, {"A1": ESTIMATES}), edits, path)
    run_tool("uncertain-inputs", path, path, cells="A1:D4")
    assert Snapshot.open(path).rows(Area.parse("Model!C2:C4")) == [[100], [15], [9]]


RISKS = [["Permit", 0.3, 10, 40, 70], ["Water", 0.1, 100, 150, 350], ["Strike", 0.5, 20, 90, 100]]


@pytest.mark.parametrize(
    "rows",
    [
        [["Risk", "Probability", "Min", "Likely", "Max"], *RISKS],
        [
            ["ID", "Risk", "Probability", "Impact"],
            [1, "Permit", 0.3, 40],
            [2, "Water", 0.1, 200],
            [3, "Strike", 0.5, 70],
        ],
        [["Risk", "Impact", "Likelihood"], ["Permit", 40, 0.3], ["Water", 200, 0.1], ["Strike", 70, 0.5]],
    ],
)
def test_a_register_s_risks_happen_by_their_chances_and_get_a_total(tmp_path, rows):
    path = press(tmp_path, {"A1": rows})[0]
    total = run_tool("simulate", path, None, trials=4000).details["outputs"][0]
    assert (total["label"], total["p10"]) == ("Total", 0)
    assert total["mean"] == pytest.approx(0.3 * 40 + 0.1 * 200 + 0.5 * 70, rel=0.01)


def test_a_pessimistic_cost_is_its_high_end(tmp_path):
    rows = [["Driver", "Pessimistic", "Base", "Optimistic"], ["Price", 18, 20, 21], ["Cost", 14, 12, 11]]
    outcome = press(tmp_path, {"A1": [*rows, ["Units", 80, 100, 130], ["Rent", 600, 500, 450]]})[1]
    found = [[each[key] for key in ("low", "likely", "high")] for each in outcome.details["inputs"]]
    assert found == [[18, 20, 21], [11, 12, 14], [80, 100, 130], [450, 500, 600]]
    assert "the two ends are the other way round" in outcome.message


@pytest.mark.parametrize(
    "rows",
    [
        [[9, 12, 108], [4, 8, 32], [5, 30, 150]],
        [[20, 30, 50], [10, 45, 55], [7, 9, 16]],
        [[2, 900, 1100], [3, 700, 950], [5, 800, 990]],
    ],
)
def test_columns_of_different_things_are_not_estimates(tmp_path, rows):
    table = [["Item", "One", "Two", "Three"], *([name, *row] for name, row in zip("ABC", rows, strict=True))]
    assert len(press(tmp_path, {"A1": table})[1].details["inputs"]) == 9


def test_a_draw_that_stays_on_the_new_sheet_goes_by_its_input_s_name(tmp_path):
    path, outcome = press(tmp_path, {"A1": [["Demand"], *([each] for each in PAST)]}, distribution="resample")
    draw = Area.parse(outcome.details["inputs"][0]["cell"]).reference()
    apply_edits(path, [SetFormula(Area.parse("Model!D1"), f"=MIN({draw},10)*3")], path)
    assert run_tool("simulate", path, None, trials=500).details["tornado"][0]["label"] == "Demand"


def test_draws_that_nothing_uses_are_pointed_out(tmp_path):
    findings = run_tool("simulate", press(tmp_path, {"A1": ESTIMATES})[0], None, trials=500).details[
        "findings"
    ]
    assert findings[-1].startswith("No formula uses Roof yet")


def test_very_wide_estimates_are_read_by_their_headers(tmp_path):
    rows = [ESTIMATES[0], ["Breach", 1, 30, 900], ["Fraud", 2, 50, 2000]]
    assert [each["high"] for each in press(tmp_path, {"A1": rows})[1].details["inputs"]] == [900, 2000]


PAIRS = [["Roof", 80, 100], ["Walls", 10, 15], ["Floor", 5, 9]]


@pytest.mark.parametrize("names", [["Budget", "Actual"], ["Actual", "Budget"], [2023, 2024]])
def test_two_columns_that_could_be_anything_are_asked_about(tmp_path, names):
    table = {"A1": [["Item", *names], *PAIRS]}
    with pytest.raises(InputError, match="two ends of a range"):
        press(tmp_path, table)
    assert len(press(tmp_path, table, distribution="triangular")[1].details["inputs"]) == 6
    assert press(tmp_path, table, distribution="uniform")[1].details["inputs"][0]["high"] == 100


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ([["Item", "Min", "Max"], *PAIRS], {"low": 80, "high": 100}),
        ([["Item", "Worst case", "Best case"], *([a, c, b] for a, b, c in PAIRS)], {"low": 80, "high": 100}),
        ([["Item", "Mean", "Std dev"], *PAIRS], {"mean": 80, "sd": 100}),
    ],
)
def test_two_columns_whose_headers_tell_are_not_asked_about(tmp_path, rows, first):
    assert first.items() <= press(tmp_path, {"A1": rows})[1].details["inputs"][0].items()


@pytest.mark.parametrize("names", [["Q1", "Q2", "Q3"], ["Jan", "Feb", "Mar"], ["FY24", "FY25", "2026F"]])
def test_periods_that_rise_are_not_estimates(tmp_path, names):
    assert len(press(tmp_path, {"A1": [["Item", *names], *ESTIMATES[1:]]})[1].details["inputs"]) == 9
