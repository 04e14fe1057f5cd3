"""AUTOPREDICT and the functions that explain it, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from datasmart_xl import CellError, Grid, call
from datasmart_xl.analytics import threads
from datasmart_xl.analytics.predict.automatic import blend
from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.functions.core import cache

TOWNS = [f"Town {number}" for number in range(40)]


def members(count, seed):
    """The table, and each row's true log odds of leaving."""
    random = np.random.default_rng(seed)
    plan, town = random.choice(["Annual", "Monthly"], count), random.integers(0, 40, count)
    visits, noise = random.integers(0, 20, count), random.normal(size=count)
    log_odds = 2.5 * (plan == "Monthly") - 0.25 * visits + 0.6 * np.sin(town)
    table = pd.DataFrame({"Plan": plan, "Visits": visits, "Town": np.take(TOWNS, town), "Noise": noise})
    table.loc[random.random(count) < 0.1, "Noise"] = None
    table["Left"] = np.where(random.logistic(size=count) < log_odds, "Yes", "No")
    return table, log_odds


KNOWN = members(900, 0)[0]
NEW, NEW_LOG_ODDS = members(2_000, 1)
MODEL = KNOWN[["Left"]], KNOWN


def frame(name, *arguments, **named):
    header, *rows = call(name, *arguments, **named)
    assert not isinstance(header[0], CellError), header
    return pd.DataFrame(rows, columns=header)


def test_probabilities_are_near_the_truth():
    found, truth = frame("AUTOPREDICT", NEW, *MODEL), 1 / (1 + np.exp(-NEW_LOG_ODDS))
    assert list(found) == ["Prediction", "Probability"]
    assert (found.Prediction == np.where(found.Probability > 0.5, "Yes", "No")).all()
    assert np.abs(found.Probability - truth).mean() < 0.06
    bands = pd.qcut(found.Probability, 5, labels=False)
    assert (found.Probability - truth).groupby(bands).mean().abs().max() < 0.05


def test_the_accuracy_that_it_claims_is_what_new_rows_get():
    claimed = frame("AUTOPREDICT_ACCURACY", *MODEL).set_index("Measure").Model
    tested = (
        frame("AUTOPREDICT_ACCURACY", *MODEL, test_y=NEW[["Left"]], test_x=NEW).set_index("Measure").Model
    )
    assert tested["AUC"] == pytest.approx(
        roc_auc_score(NEW.Left, frame("AUTOPREDICT", NEW, *MODEL).Probability)
    )
    assert claimed["AUC"] == pytest.approx(
        roc_auc_score(KNOWN.Left, frame("AUTOPREDICT_HELD_OUT", *MODEL).Probability)
    )
    assert claimed["AUC"] == pytest.approx(tested["AUC"], abs=0.05)


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_intervals_hold_for_small_and_large_amounts_alike(confidence):
    random = np.random.default_rng(2)
    size = random.uniform(0, 4, (5_000, 1))
    price = 1000 * np.exp(size + random.normal(0, 0.3, size.shape))
    found = np.array(call("AUTOPREDICT", size[1500:], price[:1500], size[:1500], confidence=confidence))
    inside = (price[1500:, 0] >= found[:, 1]) & (price[1500:, 0] <= found[:, 2])
    for part in (size[1500:, 0] < 2, size[1500:, 0] >= 2):
        assert inside[part].mean() == pytest.approx(confidence, abs=0.04)
    assert found.min() >= 0


def test_a_filled_down_formula_fits_once_and_a_row_stands_alone(monkeypatch):
    together = call("AUTOPREDICT", NEW[:5], *MODEL)[1:]
    monkeypatch.setattr(blend, "fit_blend", None)
    for row, expected in zip(NEW[:5].to_numpy().tolist(), together, strict=True):
        assert call("AUTOPREDICT", [row], *MODEL) == [pytest.approx(expected, abs=1e-9)]


def test_the_number_of_cores_changes_nothing(monkeypatch):
    found = []
    for cores in (1, 4):
        cache.clear()
        monkeypatch.setattr(threads, "CORES", cores)
        found.append(call("AUTOPREDICT", NEW[:20], KNOWN[["Left"]][:150], KNOWN[:150]))
    assert found[0] == found[1]


def test_blanks_and_labels_that_it_never_saw():
    rows = [
        ["Plan", "Visits", "Town", "Noise"],
        ["Monthly", 1, "Atlantis", None],
        ["Weekly", None, None, 1e9],
    ]
    [_, first, second] = call("AUTOPREDICT", rows, *MODEL)
    assert first[1] > 0.75 and 0 < second[1] < 1
    assert call("AUTOPREDICT_REASONS", rows, *MODEL)[1][0].count(" is ") >= 2


def test_many_labels_with_one_that_is_rare():
    x = np.random.default_rng(3).uniform(0, 3, (200, 2))
    bands = x[:, :1].astype(int)
    bands[0] = 7
    found = call("AUTOPREDICT", [[0.5, 1], [1.5, 1], [2.5, 1]], bands, x, treat_as="labels")
    assert [row[0] for row in found] == [0, 1, 2] and min(row[1] for row in found) > 0.8
    assert len(call("AUTOPREDICT", [[0.5, 1]], bands, x)[0]) == 3


def test_a_date_gives_its_weekday_and_rows_in_time_are_judged_forward():
    days = np.arange(45_000.0, 45_300)
    sales = 100 + 50 * (days % 7 < 2) + np.random.default_rng(4).normal(0, 3, 300)
    known = sales[:, None], Grid(days[:, None].tolist(), date_columns=frozenset([0]))
    later = Grid([[45_304.0], [45_307.0]], date_columns=frozenset([0]))
    assert [row[0] for row in call("AUTOPREDICT", later, *known)] == pytest.approx([150, 100], abs=6)
    assert [row[0] is None for row in call("AUTOPREDICT_HELD_OUT", *known)] == [True] * 150 + [False] * 150


def test_reasons_name_the_true_causes_in_their_direction():
    rows = [["Plan", "Visits", "Town", "Noise"], ["Monthly", 0, "Town 0", 2], ["Annual", 2, "Town 0", 2]]
    [_, risky, mixed] = call("AUTOPREDICT_REASONS", rows, *MODEL)
    assert set(risky[0].split("; ")[:2]) == {"Plan is Monthly", "Visits is 0"}
    assert mixed[0].startswith("Visits is 2") and mixed[1].startswith("Plan is Annual")


def test_drivers_effects_and_rules_give_the_tables_own_rates():
    left = KNOWN.Left == "Yes"
    rates = left.groupby(KNOWN.Plan).mean()
    drivers = frame("AUTOPREDICT_DRIVERS", *MODEL).set_index("Column")
    assert set(drivers.index[:2]) == {"Plan", "Visits"} and drivers.Importance["Noise"] < 0.02
    assert list(drivers.loc["Plan"])[1:5] == pytest.approx(
        ["Monthly", rates["Monthly"], "Annual", rates["Annual"]]
    )

    effects = frame("AUTOPREDICT_EFFECTS", *MODEL, column="Visits")
    top = int(effects.Value[0].removeprefix("at most "))
    assert effects.Actual[0] == pytest.approx(left[KNOWN.Visits <= top].mean()) and effects.Rows.sum() == 900
    assert frame("AUTOPREDICT_EFFECTS", *MODEL, column="Town").Value.iloc[-1] == "All others"

    rules = frame("PREDICT_RULES", *MODEL, rules=4)
    assert rules.Rows.sum() == 900 and rules.Rows @ rules.Rate == pytest.approx(left.sum())
    assert "Plan is Monthly" in rules.Rule[0] and "Visits is at most" in rules.Rule[0]


def test_the_budget_goes_to_the_best_returns_on_cost():
    new = NEW[:40].assign(Fee=np.arange(40) % 7 + 1.0)
    found = frame("AUTOPREDICT_RANKING", new, *MODEL, value=10, cost="Fee", budget=20)
    fees = new.Fee.to_numpy()[found.Row - 2]
    chosen, returns = (found.Contact == "Yes").to_numpy(), (found.Probability / fees).to_numpy()
    assert found["Expected profit"].tolist() == pytest.approx((10 * found.Probability - fees).tolist())
    assert 13 < fees[chosen].sum() <= 20 and chosen[np.argsort(-returns)[:3]].all()
    assert found["Expected profit"][chosen].min() > 0 and not chosen[chosen.sum() :].any()


@pytest.mark.parametrize(
    ("y", "named", "message"),
    [
        (["Yes"] + ["No"] * 19, {}, "Only row 1"),
        (["Yes", "No"] * 3 + [None] * 14, {}, "only 6 rows"),
        ([f"Name {number}" for number in range(20)], {}, "too many to predict"),
        ([3] * 20, {}, "nothing to predict"),
        (["a", "b", "c", "d"] * 5, {"treat_as": "quantity"}, "not a number"),
    ],
)
def test_refusals_say_why(y, named, message):
    [[error, reason]] = call(
        "AUTOPREDICT", [[1, 2], [3, 4]], y, [[n * 7 % 5, n * n % 11] for n in range(20)], **named
    )
    assert error == CellError.VALUE and message in reason


def test_gains_and_labels_against_scikit_learn():
    random = np.random.default_rng(5)
    actual, predicted = random.choice(list("abc"), (2, 300))
    found = frame("LABEL_ACCURACY", pd.Series(actual, name="Actual"), pd.Series(predicted, name="Predicted"))
    assert found.Found.tolist() == pytest.approx(recall_score(actual, predicted, average=None))
    assert found["Right when predicted"].tolist() == pytest.approx(
        precision_score(actual, predicted, average=None)
    )

    hits, scores = 1.0 * (actual == "a"), random.random(300)
    caught = hits[np.argsort(-scores)].cumsum()[29::30] / hits.sum()
    gains = frame("GAINS_TABLE", [*hits, None], [*scores, 0.5])
    assert gains["Share caught"].tolist() == pytest.approx([0, *caught])


def test_intervals_odds_ratios_and_vif_against_statsmodels():
    import statsmodels.api as sm
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    x = pd.DataFrame({"Visits": KNOWN.Visits, "Spend": KNOWN.Visits + KNOWN.Noise.fillna(0) * 3})
    y, design = 1.0 * (KNOWN.Left == "Yes"), sm.add_constant(x)
    for name, peer in (("LINREG", sm.OLS(y, design).fit()), ("LOGREG", sm.Logit(y, design).fit(disp=0))):
        found = frame(name, y, x, confidence=0.9)
        assert found.iloc[:, :5].equals(frame(name, y, x).iloc[:, :5])
        assert found[["Lower", "Upper"]].to_numpy() == pytest.approx(peer.conf_int(0.1).to_numpy())
        assert found.VIF[1] == pytest.approx(variance_inflation_factor(design.to_numpy(), 1))
    assert found["Odds ratio"].tolist() == pytest.approx(np.exp(peer.params).tolist())


def test_copies_of_rows_do_not_pass_for_skill():
    noise = np.random.default_rng(3).normal(size=(150, 5)).round(3).tolist()
    y, x = [["Sales"], *([row[0]] for row in 3 * noise)], [[*"ABCD"], *(row[1:] for row in 3 * noise)]
    assert call("AUTOPREDICT_ACCURACY", y, x)[1][1] < 0.1


def test_a_known_rows_reasons_do_not_come_from_its_own_outcome():
    """A forest remembers the rows that stayed against the odds, and would credit their values for it."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(500, 6)).round(2), columns=list("ABCDEF"))
    is_at_risk = (table.A > 0) & (table.B > 0) & (table.C > -1)
    table["Left"] = np.where(random.random(500) < np.where(is_at_risk, 0.85, 0.03), "Yes", "No")
    ranked = frame("AUTOPREDICT_RANKING", table, table[["Left"]], table)
    likely = ranked[ranked.Probability > 0.6]
    assert len(likely) >= 8 and likely["Raised by"].str.match("[ABC] is").all()
    assert (likely["Lowered by"].fillna("") == "").mean() > 0.8


def test_rows_in_date_order_are_all_ranked():
    table = KNOWN[:300].assign(Joined=pd.date_range("2023-01-01", periods=300))
    ranked = frame("AUTOPREDICT_RANKING", table, table[["Left"]], table)
    assert sorted(ranked.Row - 2) == np.flatnonzero(table.Left == "No").tolist()
    truth = members(900, 0)[1][ranked.Row.astype(int) - 2]
    assert np.corrcoef(ranked.Probability, truth)[0, 1] > 0.7


@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_a_band_holds_just_the_rows_that_its_words_name(decimals):
    random = np.random.default_rng(0)
    sizes = (random.integers(0, 40, 400) * 1.0 if decimals == 0 else random.random(400) / 2).round(decimals)
    table = pd.DataFrame({"Size": sizes, "Cost": np.sin(9 * sizes / sizes.max()) + random.random(400)})
    for _, words, count, _ in frame("AUTOPREDICT_EFFECTS", table[["Cost"]], table).itertuples(index=False):
        ends = [float(word) for word in words.split() if word[0].isdigit()]
        inside = sizes > ends[0] if words.startswith("over") else sizes >= ends[0]
        if words.startswith("at most"):
            inside = sizes <= ends[0]
        assert count == (inside & (sizes <= [*ends, np.inf][1])).sum(), words


def test_noise_in_a_small_table_does_not_pass_for_skill():
    areas = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        examples = Examples(random.normal(size=(40, 8)), ("number",) * 8, np.arange(40.0) % 2, 2)
        fitted = blend.fit_blend(examples, 0)
        areas.append(roc_auc_score(examples.y[fitted.judged], fitted.held_out[:, 1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.04)
