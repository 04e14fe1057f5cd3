import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.neighbors import LocalOutlierFactor

from datasmart_xl.analytics import neighbours
from datasmart_xl.analytics.distances import cosine_similarity, distance_matrix
from datasmart_xl.analytics.neighbours import nearest_neighbours
from datasmart_xl.analytics.outliers.local_factor import neighbourhoods
from datasmart_xl.errors import InputError

METRICS = ["euclidean", "manhattan", "hamming", "cosine", "jaccard"]
small_counts = arrays(float, st.tuples(st.integers(3, 25), st.integers(1, 4)), elements=st.integers(0, 3))


@pytest.fixture(autouse=True, scope="module")
def trees_for_tables_small_enough_to_check():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_TREE_ROWS", 1_000)
        yield


def by_scipy(data, metric):
    points = data != 0 if metric == "jaccard" else data
    distances = cdist(points, points, "cityblock" if metric == "manhattan" else metric)
    if metric == "cosine":
        empty = ~data.any(axis=1)
        distances = np.nan_to_num(distances, nan=1)
        distances[np.ix_(empty, empty)] = 0
    return distances


def assert_exact(data, k, metric):
    distances = by_scipy(data, metric)
    np.fill_diagonal(distances, np.inf)
    expected = np.argsort(distances.round(11), axis=1, kind="stable")[:, :k]
    found = nearest_neighbours(data, k, metric)
    np.testing.assert_array_equal(found.index, expected)
    np.testing.assert_allclose(found.distance, np.take_along_axis(distances, expected, 1), 1e-9, 1e-12)


@given(small_counts, st.sampled_from(METRICS))
def test_distances_equal_scipy_and_are_symmetric(data, metric):
    found = distance_matrix(data, metric)
    np.testing.assert_allclose(found, by_scipy(data, metric), atol=1e-12)
    assert (found == found.T).all() and not found.diagonal().any()


@given(small_counts, st.sampled_from(METRICS), st.integers(1, 24))
def test_ties_go_to_the_earlier_row(data, metric, k):
    assert_exact(data, min(k, len(data) - 1), metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("columns", "values"), [(2, 4), (3, 12), (14, 2)])
def test_large_tables_full_of_ties_and_copies_are_exact(metric, columns, values):
    assert_exact(np.random.default_rng(1).integers(values, size=(1400, columns)).astype(float), 7, metric)


@pytest.mark.parametrize("columns", [3, 20])
@pytest.mark.parametrize("k", [5, 60])
def test_tight_groups_far_from_each_other_keep_their_precision(columns, k):
    random = np.random.default_rng(2)
    assert_exact(
        random.normal(size=(1200, columns)) + 1e7 * random.integers(3, size=(1200, 1)), k, "euclidean"
    )


def test_cosines_of_counts_are_exact():
    assert cosine_similarity(np.array([[1.0, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1]])).tolist() == [
        [1, 0.5],
        [0.5, 1],
    ]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("shape", [(60, 3), (1500, 4), (1500, 25)])
def test_lof_equals_scikit_learn(metric, shape):
    data = np.random.default_rng(3).lognormal(size=shape)
    data[1:4] = data[0]
    expected = -LocalOutlierFactor(12, metric=metric).fit(data).negative_outlier_factor_
    np.testing.assert_allclose(neighbourhoods(data, 12, metric).lof, expected, rtol=1e-5)


@given(small_counts, st.sampled_from(METRICS), st.integers(1, 5))
def test_lof_stays_moderate_among_copies(data, metric, k):
    k = min(k, len(data) - 1)
    found = neighbourhoods(data, k, metric)
    assert ((found.lof > 1e-3) & (found.lof < 1e3)).all()
    assert found.indegree.sum() == k * len(data)


def test_the_one_different_row_among_many_copies_is_the_outlier():
    scores = neighbourhoods(np.vstack([np.ones((50_000, 2)), [[5, 5]]]), 20).lof
    assert scores[:-1] == pytest.approx(1) and scores[-1] > 10


def test_jobs_that_would_not_finish_are_refused():
    with pytest.raises(InputError, match="Use 300 or fewer"):
        nearest_neighbours(np.zeros((100_000, 1)), 5_000)
    with pytest.raises(InputError, match="too many to compare"):
        nearest_neighbours(np.random.default_rng(0).random((200_000, 2)), 5, "hamming")
