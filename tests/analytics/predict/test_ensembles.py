import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from datasmart_xl.analytics.predict import stumps
from datasmart_xl.analytics.predict.forest import grow_forest
from datasmart_xl.analytics.progress import Progress, watched_by
from datasmart_xl.errors import Cancelled, InputError


def sample(seed, rows=400):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5)).round(1)
    return x, 1.0 * (x[:, 0] + x[:, 1] ** 2 + random.normal(size=rows) > 1.8)


def test_boosting_follows_the_definition():
    x, y = sample(0, 120)
    fit = stumps.boost(x, y, 30)
    candidates = np.array([column > cut for column in x.T for cut in np.unique(column)])
    weights = np.full(len(y), 1 / len(y))
    for column, threshold, above, alpha in zip(
        fit.columns, fit.thresholds, fit.above, fit.alphas, strict=True
    ):
        errors = (candidates != y) @ weights
        wrong = ((x[:, column] > threshold) == above) != y
        error = weights @ wrong
        assert error == pytest.approx(min(errors.min(), 1 - errors.max()))
        assert alpha == pytest.approx(np.log(1 / error - 1) / 2)
        weights *= np.exp(np.where(wrong, alpha, -alpha))
        weights /= weights.sum()


def test_boosting_ranks_new_rows_as_well_as_scikit_learn():
    (x, y), (new, actual) = sample(1, 2000), sample(2, 4000)
    theirs = AdaBoostClassifier(n_estimators=200).fit(x, y).decision_function(new)
    assert roc_auc_score(actual, stumps.boost(x, y, 200).predict(new)) > roc_auc_score(actual, theirs) - 0.005


def test_a_flawless_stump_ends_boosting_with_a_finite_alpha():
    fit = stumps.boost(np.arange(6.0)[:, None], np.array([0.0, 0, 0, 1, 1, 1]), 50)
    assert (fit.thresholds.tolist(), fit.losses.tolist()) == ([2.5], [0])
    assert 0 < fit.alphas[0] < 10


def test_a_bagged_stump_is_the_purest_cut_of_two_thirds_of_the_rows():
    x, y = np.arange(9.0)[:, None], np.array([0.0, 0, 1, 0, 0, 1, 1, 0, 1])
    possible = set()
    for mask in range(512):
        rows = [row for row in range(9) if mask >> row & 1]
        if len(rows) == 6:
            tree = DecisionTreeClassifier(max_depth=1).fit(x[rows], y[rows]).tree_
            possible.add(round(float(tree.impurity[1:] @ tree.n_node_samples[1:] / 6), 9))
    assert set(stumps.bag(x, y, 2000, 0).losses.round(9).tolist()) == possible


def test_bagging_depends_on_the_seed_alone():
    x, y = sample(3, 30_000)
    first, again, other = (stumps.bag(x, y, 100, seed).thresholds.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_bagging_draws_past_constant_columns():
    x = np.zeros((30, 9))
    x[:15, 4] = 1
    assert set(stumps.bag(x, x[:, 4], 40, 0).columns.tolist()) == {4}


@pytest.mark.parametrize("rows_a_batch", [1000, 10**6])
def test_forests_are_scikit_learns(monkeypatch, rows_a_batch):
    monkeypatch.setattr("datasmart_xl.analytics.predict.forest._ROWS_A_BATCH", rows_a_batch)
    x, y = sample(4)
    ours, theirs = grow_forest(x, y, 20, 7, labels=2), RandomForestClassifier(20, random_state=7).fit(x, y)
    assert ours.predict(x + 0.05) == pytest.approx(theirs.predict_proba(x + 0.05)[:, 1:])
    assert ours.importances == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-12, 0), (1e30, 0), (1, 1e9)])
def test_a_forest_of_fractions_is_as_accurate_as_scikit_learns(unit, offset):
    random = np.random.default_rng(5)
    x = random.normal(size=(1600, 5))
    y = x[:, 0] + np.abs(x[:, 1]) * x[:, 2] + random.normal(size=1600) / 3
    ours = (grow_forest(x[:600], y[:600] * unit + offset, 60, 7).predict(x[600:])[:, 0] - offset) / unit
    theirs = RandomForestRegressor(60, random_state=7).fit(x[:600], y[:600]).predict(x[600:])
    assert np.std(ours - y[600:]) == pytest.approx(np.std(theirs - y[600:]), rel=0.02)


@pytest.mark.parametrize("labels", [0, 2, 5])
@pytest.mark.parametrize("rows", [2, 40, 700, 9_000])
def test_trees_for_labels_and_whole_numbers_are_scikit_learns(labels, rows):
    random = np.random.default_rng(rows)
    x = np.column_stack(
        [
            random.normal(size=(rows, 2)),
            np.ones(rows),
            random.poisson(2, (rows, 3)),
            random.random((rows, 4)) < 0.1,
        ]
    )
    signal = x @ random.normal(size=10) + random.normal(size=rows)
    labels = min(labels, rows)
    y = signal.argsort().argsort() * labels // rows if labels else (100 * signal).round()
    ours, new = grow_forest(x, y, 8, 3, labels), x + random.normal(size=x.shape) / 2
    theirs = (RandomForestClassifier if labels else RandomForestRegressor)(8, random_state=3).fit(x, y)
    expected = theirs.predict_proba(new)[:, labels == 2 :] if labels else theirs.predict(new)[:, None]
    np.testing.assert_allclose(ours.predict(new), expected)
    np.testing.assert_allclose(ours.importances, theirs.feature_importances_, atol=1e-6)


def test_a_forest_uses_a_column_in_tiny_units():
    x = 1e-9 * np.arange(40.0)[:, None]
    assert grow_forest(x, 1.0 * (x[:, 0] > 2e-8), 10, 0, labels=2).predict(x[[5, 35]]).tolist() == [[0], [1]]


def test_a_forest_tells_close_large_values_apart():
    x = 1.7e9 + np.arange(40.0)[:, None]
    assert grow_forest(x, 1.0 * (np.arange(40) > 19), 10, 0, labels=2).predict(x[[5, 35]])[:, 0].tolist() == [
        0,
        1,
    ]


def test_a_forest_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="trees or fewer"):
        grow_forest(np.zeros((500_000, 1)), np.zeros(500_000), 500, 0)


@pytest.mark.parametrize("labels", [0, 2, 3])
def test_shuffling_sees_through_a_useless_column_with_many_values(labels):
    random = np.random.default_rng(0)
    x = np.column_stack([random.random(500) < 0.5, random.random(500)])
    y = np.digitize(x[:, 0] + random.normal(size=500), [0.5] if labels == 2 else [0, 1])
    assert grow_forest(x, y, 50, 0, labels).importances[1] > 0.5
    assert grow_forest(x, y, 50, 0, labels, groups=np.arange(2)).importances[1] < 0.2


def test_stumps_that_cancel_have_no_importance():
    columns, thresholds, above = np.array([0, 0, 1]), np.array([0.5, 0.5, 0.5]), np.array([True, False, True])
    fit = stumps.Stumps(columns, thresholds, above, np.zeros(3), alphas=np.array([2.0, 2.0, 1.0]))
    assert fit.importances(np.eye(2)).tolist() == [0, 0.5]


def test_a_watched_forest_can_be_cancelled():
    with watched_by(Progress(cancelled=True)), pytest.raises(Cancelled):
        grow_forest(*sample(0), 5, 0)
