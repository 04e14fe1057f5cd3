import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared, shared_rows
from tests.tools.sheets import wholesale_rows

PEOPLE = [["Name", "Age", "Pay"], ["Ana", 21, 900], ["Bo", 23, 100], ["Cy", 61, 950], ["Di", 65, 150]]


@pytest.fixture(scope="module")
def book():
    return Snapshot.open(shared("book/WineKMC.xlsx"))


@pytest.fixture(scope="module")
def wine(book):
    return call("BASKET_MATRIX", *(book.grid(Area.parse(f"Transactions!{c}:{c}")) for c in "AB"))


@pytest.fixture(scope="module")
def blank_wine(book):
    """The workbook's own matrix, turned: names, then 1 or nothing."""
    return list(map(list, zip(*book.rows(Area.parse("Matrix!H1:DC33")), strict=True)))


def numbers(rows):
    return np.array([row[1:] for row in rows[1:]], float)


@pytest.mark.parametrize(
    ("method", "k", "measure", "goal", "seeds"),
    [
        ("kmeans", 4, "sqeuclidean", 212.662, 150),
        ("kmeans", 5, "sqeuclidean", 201.362, 50),
        ("distance", 4, "euclidean", 139.7, 4),
        ("distance", 5, "euclidean", 135.07, 6),
        ("cosine", 5, "cosine", 41.8, 4),
        ("spherical", 5, "cosine", 37.852, 4),
    ],
)
def test_wine_reaches_the_best_known_cost_for_any_seed_and_order(wine, method, k, measure, goal, seeds):
    for seed in range(seeds):
        shuffled = [wine[0], *(wine[at + 1] for at in np.random.default_rng(seed).permutation(100))]
        centres = call("KMEANS_CENTERS", shuffled, k, method, False, seed)[1:]
        assert cdist(numbers(wine), centres, measure).min(axis=1).sum() <= goal
        assert method != "cosine" or set(np.ravel(centres)) == {0, 1}


def test_blanks_in_a_matrix_of_ones_are_zeros(wine, blank_wine):
    assert call("KMEANS_LABELS", blank_wine, 4) == call("KMEANS_LABELS", wine, 4)[1:]


@pytest.mark.parametrize(
    ("labels", "in_the_book", "standard"),
    [("'4MC'!L39:DG39", 0.149151, 0.117306), ("'5MC'!M40:DH40", 0.134305, 0.094182)],
)
def test_silhouettes_of_the_books_own_labels(book, blank_wine, labels, in_the_book, standard):
    across = book.grid(Area.parse(labels))
    assert call("SILHOUETTE", blank_wine, across, None, True) == [[pytest.approx(in_the_book, abs=1e-6)]]
    assert call("SILHOUETTE", blank_wine, across) == [[pytest.approx(standard, abs=1e-6)]]


def test_sums_are_the_books_top_deals(book, wine):
    profile = call("CLUSTER_PROFILE", wine, book.grid(Area.parse("'4MC'!L39:DG39")), "sum")
    saved = book.rows(Area.parse("'4MC - TopDealsByCluster'!A2:K33"))
    assert {row[0]: row[1:] for row in profile[2:]} == {f"{row[0]:g}": row[7:] for row in saved}


def test_wholesale_from_raw_columns_to_named_segments():
    rows, spending = wholesale_rows(), "-Channel - Region"
    labels = call("KMEANS_LABELS", rows, 5, None, True, None, spending)
    frame = pd.DataFrame([row[2:8] for row in rows[1:]], columns=rows[0][2:8])
    means = frame.groupby(np.ravel(labels[1:])).mean()
    np.testing.assert_allclose(call("KMEANS_CENTERS", rows, 5, None, True, None, spending)[1:], means)
    np.testing.assert_allclose(
        numbers(call("CLUSTER_PROFILE", rows, labels, "lift", spending))[1:].T, means / frame.mean()
    )
    assert call("KMEANS_ASSIGN", rows, rows, 5, None, True, None, spending) == labels
    assert call("KMEANS_LABELS", call("ZSCORE", rows), 5, columns=spending) == labels
    assert any(row[3] and "Detergents_Paper" in row[3] for row in call("CLUSTER_SUMMARY", rows, labels)[1:])

    scaled = (frame - frame.mean()) / frame.std()
    k, cost, share, score = call("KMEANS_SCAN", rows, 5, None, True, None, spending)[-1]
    assert k == 5 and cost <= KMeans(5, n_init=10, random_state=0).fit(scaled).inertia_ + 1e-9
    assert share == pytest.approx(cost / (6 * 439))
    assert score == pytest.approx(silhouette_score(scaled, np.ravel(labels[1:])))


def test_groceries_from_baskets_to_profiles():
    pairs = [
        (at, item) for at, row in enumerate(shared_rows("public/groceries.csv"), 1) for item in row if item
    ]
    ids, items = (["Basket", *(at for at, _ in pairs)], ["Item", *(item for _, item in pairs)])
    matrix = call("BASKET_MATRIX", ids, items)
    profile = call("CLUSTER_PROFILE", matrix, call("KMEANS_LABELS", matrix, 4), "sum")
    assert len(profile) == 2 + 169 and sum(profile[1][1:]) == 9835
    assert next(sum(row[1:]) for row in profile if row[0] == "whole milk") == 2513


def test_standardising_decides_which_column_dominates():
    assert call("KMEANS_LABELS", PEOPLE, 2) == [["Cluster"], [1], [2], [1], [2]]
    assert call("KMEANS_LABELS", PEOPLE, 2, columns="age") == [["Cluster"], [1], [1], [2], [2]]
    assert call("KMEANS_ASSIGN", [["Pay", "Age"], [120, 22]], PEOPLE, 2) == [["Cluster"], [2]]


def test_an_empty_row_stays_empty_and_a_total_is_left_out():
    rows = [*PEOPLE[:3], [None] * 3, *PEOPLE[3:], ["Total", 170, 2100]]
    assert call("KMEANS_LABELS", rows, 2) == [["Cluster"], [1], [2], [None], [1], [2], [None]]


def test_a_profile_counts_text_labels_and_pads_to_its_room():
    rows = [["Home", "Pay"], ["Own", 1], ["Rent", 3], ["own ", 8]]
    assert call("CLUSTER_PROFILE", rows, ["Group", "x", "x", "y"], room=3) == [
        ["Column", "x", "y", None],
        ["Size", 2, 1, None],
        ["Home = Own", 0.5, 1, None],
        ["Home = Rent", 0.5, 0, None],
        ["Pay", 2, 8, None],
    ]


def test_a_scan_stops_at_the_number_of_different_rows():
    assert [row[0] for row in call("KMEANS_SCAN", [[1], [1], [5], [9], [9]])] == ["K", 1, 2, 3]
    assert call("KMEANS_SCAN", [[4], [4]])[1:] == [[1, 0, 1, None]]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((Grid(PEOPLE, Area.parse("B2:D6")), 12), "k is 12, but B2:D6 has only 4 rows"),
        (([[1, 1], [1, 1], [2, 5]], 3), "only 2 different rows"),
        (([[0, 0], [0, 0]], 1, "spherical"), "only 0 different directions"),
        ((PEOPLE, 2, "cosine", True), "Set standardize to FALSE"),
        ((PEOPLE, 2, None, None, None, "Agee"), 'columns names "Agee", but there is no such column'),
        ((PEOPLE, 2, None, None, None, "Age*Pay"), "commas between them"),
    ],
)
def test_bad_input_is_explained(arguments, reason):
    [[error, said]] = call("KMEANS_CENTERS", *arguments)
    assert error is CellError.VALUE and reason in said


@pytest.mark.parametrize("names", [["Ana", "Bo", "Cy", "Di"], [41, 17, 23, 8]])
def test_communities_are_matched_to_rows_by_name(names):
    data = [["ID", "Age"], *map(list, zip(names, [20, 22, 60, 64], strict=True))]
    found = call("COMMUNITIES", call("KNN_GRAPH", data, 1))
    shuffled = [found[0], *found[:0:-1]]
    assert call("CLUSTER_PROFILE", data, shuffled)[2] == ["Age", 21, 62]
    assert call("CLUSTER_PROFILE", [row[1:] for row in data], found)[2] == ["Age", 21, 62]
    assert "no label for" in call("CLUSTER_PROFILE", data, shuffled[:-1])[0][1]


def test_a_large_table_with_fewer_groups_than_k_is_fully_settled():
    random = np.random.default_rng(0)
    data = random.normal(size=(40_000, 6)) + 9 * random.integers(2, size=(40_000, 1))
    centres = np.array(call("KMEANS_CENTERS", data.tolist(), 5))
    squared = cdist(data, centres, "sqeuclidean")
    assert np.allclose(centres, [data[squared.argmin(axis=1) == at].mean(axis=0) for at in range(5)])
    assert squared.min(axis=1).sum() <= KMeans(5, n_init=3, random_state=0).fit(data).inertia_
