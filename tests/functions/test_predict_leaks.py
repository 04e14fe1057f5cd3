"""PREDICT_LEAKS finds what was worked out from the outcome, and leaves strong predictors alone."""

import numpy as np
import pandas as pd
import pytest

from datasmart_xl import call
from tests.support import shared

RANDOM = np.random.default_rng(0)
A, B, C, OTHER = RANDOM.uniform(10, 100, (4, 400)).round(2)
RATE = RANDOM.choice([0, 0.1, 0.2, 0.4], 400)
NOISY = A + RANDOM.normal(0, 10, 400)
LEFT = np.where(NOISY > 60, "Yes", "No")
REGION = RANDOM.choice(["East", "West", "North"], 400)
CORRECTED = A + B + 50 * (np.arange(400) < 4)

CASES = {
    "a copy in other units": (NOISY + 50, {"Euros": (NOISY + 50) * 0.9}),
    "a logarithm": (np.exp(NOISY / 20), {"Log": NOISY}),
    "a band": (NOISY, {"Band": pd.cut(NOISY, [-99, 30, 60, 999], labels=["Low", "Mid", "High"]).astype(str)}),
    "a difference": (A - B, {"Revenue": A, "Cost": B}),
    "a sum with corrections": (CORRECTED, {"Casual": A, "Registered": B}),
    "a discounted product": ((A * B * (1 - RATE)).round(2), {"Price": A, "Units": B, "Discount": RATE}),
    "a sum and a copy at once": (A + B, {"One": A, "Two": B, "Copy": 2 * (A + B)}),
    "a relabelling": (LEFT, {"Status": np.where(LEFT == "Yes", REGION, "Active")}),
    "a score behind a label": (LEFT, {"Score": NOISY}),
    "a column filled for one label": (
        LEFT,
        {"Reason": [f"Note {n}" if x == "Yes" else None for n, x in enumerate(LEFT)]},
    ),
    "a comparison": (np.where(A > B, "Late", "On time"), {"Arrived": A, "Due": B}),
    "a rule": (np.where((A > 50) & (REGION != "East"), "Yes", "No"), {"Income": A, "Region": REGION}),
}


def leaks(y, x, **named):
    return [row[0] for row in call("PREDICT_LEAKS", pd.Series(y, name="Outcome"), x, **named)[1:]]


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_leak_is_found_and_nothing_else(case):
    y, leaking = CASES[case]
    x = pd.DataFrame({"Other": OTHER, **leaking, "Related": A + C})
    assert sorted(leaks(y, x)) == sorted(leaking)


@pytest.mark.parametrize(
    "y",
    [
        3 * A + B + RANDOM.normal(0, 8, 400),
        np.where(A + RANDOM.normal(0, 4, 400) > 50, "Yes", "No"),
        100 * (REGION == "East") + RANDOM.normal(0, 6, 400),
    ],
)
def test_a_strong_predictor_is_no_leak(y):
    assert leaks(y, pd.DataFrame({"A": A, "B": B, "Region": REGION})) == []


@pytest.mark.parametrize(
    ("file", "outcome"),
    [
        ("energy", "Heating Load"),
        ("wine", "type"),
        ("employee", "left"),
        ("automobile", "price"),
        ("usedcars", "price"),
    ],
)
def test_real_tables_have_none(file, outcome):
    table = pd.read_csv(shared(f"public/tables/{file}.csv"))
    assert leaks(table.pop(outcome), table) == []
