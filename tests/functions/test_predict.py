"""The rules that every supervised function follows, on awkward input."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from datasmart_xl import call
from datasmart_xl.analytics.predict import logistic
from datasmart_xl.analytics.predict.validation import deal_folds
from datasmart_xl.cells.values import CellError
from datasmart_xl.functions.core import cache
from datasmart_xl.functions.core.registry import all_functions

ROWS = 80
random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "Age": random.integers(18, 70, ROWS).astype(float),
        "Region": random.choice(["East", "North", "West"], ROWS),
        "Plan": random.choice(["Basic", "Plus"], ROWS),
        "Visits": random.normal(5, 2, ROWS).round(1),
    }
)
FRAME["Spend"] = FRAME.Age + 9 * (FRAME.Region == "West") + random.normal(0, 8, ROWS)
FRAME["Left"] = np.where(FRAME.Visits + random.normal(0, 3, ROWS) < 4, "Yes", "No")
FEATURES = ["Age", "Region", "Plan", "Visits"]
FITS = ["LINREG", "LOGREG", "MEDIANREG", "BAG_STUMPS", "BOOST_STUMPS", "FOREST_IMPORTANCE", "COMPARE_MODELS"]


def cells(*names, **more):
    frame = FRAME.assign(**more)[[*names, *more]]
    return [list(frame), *frame.to_numpy(object).tolist()]


def reason(rows):
    assert rows[0][0] == CellError.VALUE
    return rows[0][1]


X, SPEND, LEFT = cells(*FEATURES), cells("Spend"), cells("Left")


@pytest.mark.parametrize(
    ("terms", "formula"),
    [
        (None, "Age + Region + Plan + Visits"),
        ("Age*Region", "Age*Region"),
        ("Region*Plan*Age", "Region*Plan*Age"),
        ("Age:Region", "Age:Region"),
        ("Region + Region:Plan", "Region + Region:Plan"),
        (". - Plan + Age^2", "Age + Region + Visits + I(Age**2)"),
    ],
)
def test_terms_mean_what_they_do_in_a_model_formula(terms, formula):
    theirs = smf.ols(f"Spend ~ {formula}", FRAME).fit()
    ours = np.array(sorted(row[1:3] for row in call("LINREG", SPEND, X, terms)[1:]))
    assert ours == pytest.approx(np.array(sorted(zip(theirs.params, theirs.bse, strict=True))))
    assert [row[0] for row in call("LINREG_PREDICT", X, SPEND, X, terms)[1:]] == pytest.approx(
        list(theirs.predict())
    )


def test_terms_are_named_for_people():
    names = [row[0] for row in call("LINREG", SPEND, X, "Age^2 + Plan*Age")[1:]]
    assert names == ["Intercept", "Age^2", "Plan = Plus", "Age", "Plan = Plus × Age"]


@pytest.mark.parametrize("name", ["LINREG", "LOGREG", "MEDIANREG"])
def test_collinear_and_constant_columns_are_marked_and_change_nothing(name):
    rows = call(name, LEFT, cells(*FEATURES, Months=FRAME.Age * 12, Country="UK"))
    assert [row[:2] for row in rows[-2:]] == [
        [term, "dropped (collinear)"] for term in ("Months", "Country = UK")
    ]
    assert [row[1] for row in rows[1:-2]] == pytest.approx(
        [row[1] for row in call(name, LEFT, X)[1:]], abs=1e-5
    )


@pytest.mark.parametrize(
    "leak",
    [
        1.0 * (FRAME.Left == "Yes"),
        np.where(FRAME.Left == "Yes", FRAME.Age, 0),
        np.where((FRAME.Left == "Yes") & (FRAME.Age < 30), "A rare base", FRAME.Plan),
    ],
)
def test_separation_names_its_column(leak):
    x = cells("Age", "Visits", Refund=leak)
    assert reason(call("LOGREG", LEFT, x)).startswith('Perfect separation: "Refund"')
    assert '"Refund"' in reason(call("LOGREG_PREDICT", x, LEFT, x))
    assert '"Refund"' in call("COMPARE_MODELS", LEFT, x, trees=5)[2][3]


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("value", [1.0, "Yes"])
def test_a_constant_target_is_named(name, value):
    assert reason(call(name, cells(Sold=value), X)).startswith('"Sold"')


@pytest.mark.parametrize("name", ["LINREG", "LOGREG", "MEDIANREG"])
def test_more_columns_than_rows_names_where_they_run_out(name):
    wide = [list("ABCDEFGH"), *random.normal(size=(5, 8)).tolist()]
    assert '5 rows run out at "E"' in reason(call(name, ["y", 0, 1, 1, 0, 1], wide))


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize(
    "ids", [{"Customer ID": np.arange(ROWS) + 900}, {"Who": [f"P{i}" for i in range(ROWS)]}]
)
def test_an_id_names_the_rows_if_first_and_is_named_elsewhere(name, ids):
    last = cells(*FEATURES, **ids)
    few = {"COMPARE_MODELS": {"trees": 5}, "FOREST_IMPORTANCE": {"n": 5}}.get(name, {})
    clean = call(name, LEFT, X, **few)
    assert reason(call(name, LEFT, last)).startswith(f'"{last[0][-1]}"')
    assert call(name, LEFT, [row[-1:] + row[:-1] for row in last], **few) == clean
    assert call(name, LEFT, last, terms=f"-{last[0][-1]}", **few) == clean


def test_numbers_under_an_id_like_header_are_used_when_asked_for():
    x = cells("Age", **{"Week no": np.arange(ROWS) + 1.0})
    assert call("LINREG", SPEND, x, "Age + Week no")[3][0] == "Week no"
    assert call("LINREG", SPEND, [row[1:] for row in x])[2][0] == "Week no"


def test_the_target_inside_known_x_is_left_out():
    whole = cells("Age", "Region", "Left", "Plan", "Visits")
    assert call("LOGREG", LEFT, whole) == call("LOGREG", LEFT, X)
    assert call("LOGREG_PREDICT", X[1:4], LEFT, whole) == call("LOGREG_PREDICT", X[1:4], LEFT, X)
    assert "column to predict" in reason(call("LOGREG", LEFT, whole, "Age + Left"))


def test_an_unused_column_may_have_blanks():
    x = cells(*FEATURES, Notes=[None, "rang"] * (ROWS // 2))
    assert call("LINREG", SPEND, x, "-Notes") == call("LINREG", SPEND, X)
    assert "IMPUTE" in reason(call("LINREG", SPEND, x))


def test_new_columns_are_matched_by_name_and_an_unseen_label_is_named():
    assert call("LINREG_PREDICT", [row[::-1] for row in X], SPEND, X) == call("LINREG_PREDICT", X, SPEND, X)
    message = reason(call("LINREG_PREDICT", [X[0], [30, "South", "Plus", 4]], SPEND, X))
    assert '"South"' in message and '"Region"' in message


def test_rows_may_run_across():
    assert [row[1] for row in call("LINREG", [[3, 7, 4, 9]], [[10, 30, 15, 40]])[1:]] == pytest.approx(
        [1, 0.2]
    )


@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [(True, False, True), ("no", "YES", "YES"), ("Stayed", "Gone", "Stayed"), (0, 1, 1), (7, 3, 7)],
)
def test_the_positive_label(yes, no, positive):
    y = [["y"], *([yes if left == "Yes" else no] for left in FRAME.Left)]
    rows = call("LOGREG", y, X)
    assert rows[0][-1] == f"Positive label: {str(positive).replace('True', 'TRUE')}"
    other = call("LOGREG", y, X, positive=no if positive == yes else yes)
    assert [row[1] for row in other[1:]] == pytest.approx([-row[1] for row in rows[1:]])


def test_a_third_label_is_located_unless_one_is_set_against_the_rest():
    y = [*LEFT[:5], ["Yse"], *LEFT[6:]]
    assert '"Yse" in row 6' in reason(call("LOGREG", y, X))
    assert call("LOGREG", y, X, positive="yes") == call("LOGREG", [*LEFT[:5], ["No"], *LEFT[6:]], X)


@pytest.mark.parametrize("method", ["BAG", "BOOST"])
def test_the_printed_stumps_give_the_predictions(method):
    scores = np.zeros(ROWS)
    for feature, test, *figures in call(f"{method}_STUMPS", LEFT, X)[1:]:
        sign, _, value = test.partition(" ")
        if value:
            column = FRAME[feature]
            compare = {">": column.gt, "<=": column.le, "=": column.eq, "<>": column.ne}[sign]
            votes = compare(value if sign in ("=", "<>") else float(value)).to_numpy()
        else:
            votes = sign == "always"
        scores += votes / 200 if method == "BAG" else np.where(votes, figures[1], -figures[1])
    assert [row[0] for row in call(f"{method}_PREDICT", X, LEFT, X)[1:]] == pytest.approx(scores)


def test_a_formula_filled_down_fits_once(monkeypatch):
    descents = []
    descend = logistic._descend
    monkeypatch.setattr(logistic, "_descend", lambda *given: descents.append(1) or descend(*given))
    cache.clear()
    singly = [call("LOGREG_PREDICT", [row], LEFT, X)[0] for row in X[1:]]
    assert singly == call("LOGREG_PREDICT", X, LEFT, X)[1:]
    assert len(descents) == 1


def test_cross_validation_matches_scikit_learn():
    x, y = pd.get_dummies(FRAME[FEATURES], drop_first=True).to_numpy(float), 1.0 * (FRAME.Left == "Yes")
    folds = PredefinedSplit(deal_folds(y.to_numpy(), 4, 3, two_labels=True))
    exact = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)
    theirs = cross_val_predict(exact, x, y, cv=folds, method="predict_proba")[:, 1]
    ours = call("MODEL_SCORES", LEFT, X, 4, 3, trees=5, model="logistic")
    assert [row[0] for row in ours[1:]] == pytest.approx(theirs, abs=1e-6)
    assert call("COMPARE_MODELS", LEFT, X, 4, 3, trees=5)[2][:2] == [
        "Logistic",
        pytest.approx(roc_auc_score(y, theirs)),
    ]

    folds = PredefinedSplit(deal_folds(FRAME.Spend.to_numpy(), 5, 0, two_labels=False))
    errors = cross_val_predict(LinearRegression(), x, FRAME.Spend, cv=folds) - FRAME.Spend
    expected = [np.sqrt((errors**2).mean()), errors.abs().mean()]
    assert call("COMPARE_MODELS", SPEND, X, trees=5)[1][1:3] == pytest.approx(expected)


def test_confusion_of_labels_matches_scikit_learn():
    guessed = np.roll(FRAME.Region, 1)
    rows = call("CONFUSION", cells("Region"), cells(Guess=guessed))
    assert [row[1:] for row in rows[1:]] == confusion_matrix(FRAME.Region, guessed).tolist()
    assert call("CONFUSION", [1, 2, 3, 3], [1, 3, 3, 2])[3] == ["Actual 3", 0, 1, 1]


def test_scores_outside_0_to_1_need_a_cutoff():
    actual, scores = [1, 0, 1, 0], [2.5, -1, 0.3, 0.2]
    assert "need a cutoff" in reason(call("CONFUSION", actual, scores))
    assert [row[1:] for row in call("CONFUSION", actual, scores, 0.1 + 0.2)[1:]] == [[2, 0], [0, 2]]


CELL = st.sampled_from([0.0, 1.0, 1.0, 2.5, -3.0, 1e90, 1e-200, "a", "b", None, True])
COLUMN = st.lists(CELL, min_size=1, max_size=3).flatmap(
    lambda few: st.lists(st.sampled_from(few), min_size=7, max_size=7)
)


@pytest.mark.parametrize("name", [f.name for f in all_functions().values() if f.category == "Predict"])
@settings(max_examples=20)
@given(st.lists(COLUMN, min_size=2, max_size=4), st.integers(1, 7))
def test_any_table_gives_finite_results_or_a_message(name, columns, height):
    rows = [list("yabc")[: len(columns)], *map(list, zip(*columns, strict=True))][: height + 1]
    y, x = [row[:1] for row in rows], [row[1:] for row in rows]
    few = {"n": 3} if "FOREST" in name else {"trees": 2, "folds": 2} if "MODEL" in name else {}
    result = [
        cell for row in call(name, *([x] if name.endswith("PREDICT") else []), y, x, **few) for cell in row
    ]
    assert CellError.NUM not in result and "unexpectedly" not in str(result)


@pytest.mark.parametrize("extreme", [1e9, 1e12, 1e30])
def test_an_extreme_value_that_agrees_with_its_label_changes_nothing(extreme):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = 1.0 * (x @ [1, -1, 0.5] + rng.logistic(size=200) > 0)
    without = np.array([row[1:3] for row in call("LOGREG", y, x)[1:]])
    rows = call("LOGREG", np.append(y, 1), np.vstack([x, [extreme, 0, 0]]))
    np.testing.assert_allclose([row[1:3] for row in rows[1:]], without, rtol=1e-6)
    against = call("LOGREG", np.append(y, 0), np.vstack([x, [extreme, 0, 0]]))
    assert -1e-7 < against[2][1] < 0


def test_new_values_may_run_the_other_way():
    y, x = [[1], [4], [3], [8]], [[1, 0], [2, 2], [3, 0], [4, 4]]
    np.testing.assert_allclose(call("LINREG_PREDICT", [5, 1], y, x), [[6]])
    np.testing.assert_allclose(call("LINREG_PREDICT", [[5, 6]], [[2, 4, 6]], [[1, 2, 3]]), [[10], [12]])
