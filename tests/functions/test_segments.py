import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from datasmart_xl import call
from datasmart_xl.cells.values import DateSerial

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def survey(random, count=300, blanks=0.1):
    """Three kinds of respondent, and two questions that tell nothing."""
    kinds = random.integers(3, size=count)
    rows = []
    for kind in kinds.tolist():
        steps = np.clip(np.roll([0, 2, 4], kind) + random.normal(0, 0.6, 3), 0, 4).round().astype(int)
        shop = ["Web", "Store", "Phone"][kind if random.random() < 0.9 else random.integers(3)]
        row = [*(AGREE[step] for step in steps), shop, 30 + 12 * kind + random.normal(0, 5)]
        row += [str(random.choice(list("ABCDEFGH"))) * 2, random.lognormal(10, 1)]
        rows.append([None if random.random() < blanks else cell for cell in row])
    return [["Cheap", "Quick", "Kind staff", "Shop", "Age", "Town", "Income"], *rows], kinds


@pytest.mark.parametrize("seed", range(3))
def test_planted_kinds_are_found_among_mixed_answers_with_blanks(seed):
    rows, kinds = survey(np.random.default_rng(seed))
    for function, k in (("SEGMENT_LABELS", None), ("KMEANS_LABELS", 3)):
        labels = [row[0] or 0 for row in call(function, rows, k)[1:]]
        assert max(labels) == 3 and adjusted_rand_score(kinds, labels) > 0.85


def test_centres_hold_the_commonest_label_and_the_mean_of_what_was_answered():
    rows, _ = survey(np.random.default_rng(0))
    labels = call("KMEANS_LABELS", rows, 3)
    groups = pd.DataFrame(rows[1:], columns=rows[0]).groupby(np.ravel(labels[1:]))
    _, *centres = call("KMEANS_CENTERS", rows, 3)
    assert [row[3] for row in centres] == groups["Shop"].agg(lambda shops: shops.mode()[0]).tolist()
    assert [row[4] for row in centres] == pytest.approx(groups["Age"].mean().tolist())
    assert next(row[1:] for row in call("CLUSTER_PROFILE", rows, labels) if row[0] == "Age") == pytest.approx(
        groups["Age"].mean().tolist()
    )
    assert call("KMEANS_ASSIGN", rows[:6], rows, 3) == labels[:6]


NOISE = {
    "normal": lambda random: random.normal(size=(250, 5)),
    "uniform": lambda random: random.random((250, 2)),
    "skewed": lambda random: random.lognormal(size=(250, 3)),
    "answers": lambda random: random.choice(["Red", "Green", "Blue"], (250, 4)),
}


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("seed", range(2))
def test_unrelated_columns_have_no_segments(kind, seed):
    body = NOISE[kind](np.random.default_rng(seed)).tolist()
    rows = [[f"Question {letter}" for letter in "ABCDE"[: len(body[0])]], *body]
    assert [row[2] for row in call("SEGMENTS", rows)[1:]] == [250]


def test_one_stretched_cloud_is_gradual_and_a_gap_in_one_column_is_distinct():
    random = np.random.default_rng(0)
    cloud = random.normal(size=(400, 3)) + 2 * random.normal(size=(400, 1))
    assert {row[1] for row in call("SEGMENT_SCAN", cloud.tolist(), 5)[1:]} == {"gradual"}
    split = random.normal(size=(400, 2)) + [[0, 0], [9, 0]] * 200
    assert [row[2] for row in call("SEGMENTS", split.tolist())[1:]] == [200, 200]


@pytest.mark.parametrize("k", [2, 4, 6])
def test_the_planted_number_of_groups_is_suggested(k):
    random = np.random.default_rng(k)
    rows = 8 * np.eye(6)[random.integers(k, size=240)] + random.normal(size=(240, 6))
    found = call("SEGMENTS", rows.tolist())[1:]
    assert len(found) == k and min(row[6] for row in found) > 0.9


LINES = [
    ("Customer", "Order", "Date", "Amount", "Name"),
    ("c1", "o1", DateSerial(45_000), 10, "Ana"),
    ("c1", "o1", DateSerial(45_000), 20, "Ana"),
    ("c1", "o2", DateSerial(45_000), 5, "Ana"),
    ("c1", "o3", DateSerial(45_008), -20, "Ana"),
    (None, "o4", DateSerial(45_009), 99, None),
    ("c2", "o5", DateSerial(45_010), 7, "Bo"),
    ("c3", "o6", DateSerial(45_004), -3, "Bo"),
]


def test_rfm_counts_orders_nets_returns_and_skips_lines_with_no_customer():
    ids, orders, dates, amounts, names = map(list, zip(*LINES, strict=True))
    assert call("RFM", ids, dates, amounts)[1:] == [["c1", 10, 1, 15], ["c2", 0, 1, 7], ["c3", 6, 0, -3]]
    named = call("RFM", ids, dates, amounts, None, orders, names)[1:]
    assert [(row[0], row[2]) for row in named] == [("Ana", 2), ("Bo (c2)", 1), ("Bo (c3)", 0)]
