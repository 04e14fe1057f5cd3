"""Chapter 6: linear and logistic regression, on a gym's members and on its branches' takings."""

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Rows
from workbooks.companion import Companion, Press

_KNOWN, _NEW, _BRANCHES = 600, 40, 120
_CALLS = {"value": "120", "cost": "25", "budget": 200}


def _members(random: np.random.Generator) -> Rows:
    count = _KNOWN + _NEW
    plan = random.choice(["Annual", "Monthly", "Off-peak"], count, p=[0.35, 0.45, 0.2])
    visits = random.poisson(random.gamma(3, 2.2, count))
    miles = random.gamma(2, 1.8, count).round(1)
    months = random.integers(1, 49, count)
    classes, price_rise = (random.random((2, count)) < [[0.35], [0.3]]).astype(int)
    age = random.integers(18, 71, count)
    log_odds = 0.2 - 0.33 * visits + 0.27 * miles - 0.03 * months - 1.3 * classes + 1.1 * price_rise
    log_odds += 1.3 * (plan == "Monthly") + 0.4 * (plan == "Off-peak")
    cancelled = np.where(random.logistic(size=count) < log_odds, "Yes", "No")
    columns = {
        "Member ID": np.arange(10_001, 10_001 + count),
        "Cancelled": cancelled,
        "Plan": plan,
        "Visits last month": visits,
        "Miles from the gym": miles,
        "Months a member": months,
        "Takes classes": classes,
        "Had a price rise": price_rise,
        "Age": age,
    }
    return table(list(columns), *columns.values())


def _branches(random: np.random.Generator) -> Rows:
    site = random.choice(["City centre", "Retail park", "Suburb"], _BRANCHES)
    floor = random.integers(40, 200, _BRANCHES) * 10
    homes = random.gamma(8, 2.5, _BRANCHES).round(1)
    rivals = random.poisson(2.5, _BRANCHES)
    pool = (random.random(_BRANCHES) < 0.3).astype(int)
    takings = 14 + 0.03 * floor + 1.1 * homes - 2.8 * rivals + 9 * pool + 7 * (site == "City centre")
    # Heavy tails, so that median regression has something to resist.
    takings += 3.5 * random.standard_t(3, _BRANCHES)
    columns = {
        "Branch": [f"Branch {number:03}" for number in range(1, _BRANCHES + 1)],
        "Monthly sales": (takings * 1000).round(-1),
        "Site": site,
        "Floor area": floor,
        "Thousand homes nearby": homes,
        "Rival gyms": rivals,
        "Has a pool": pool,
    }
    return table(list(columns), *columns.values())


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(6)
    header, *members = _members(random)
    return {
        "Members": [header, *members[:_KNOWN]],
        "This month": [[row[0], *row[2:]] for row in (header, *members[_KNOWN:])],
        "Branches": _branches(random),
    }


COMPANION = Companion(
    file="6 Regression.xlsx",
    title="Regression: who will cancel, and what will a branch take?",
    story=(
        "A chain of gyms wants to phone the members who are about to cancel, and to know what a new branch "
        "would take. Both are regressions: one predicts a yes or no, the other a quantity."
    ),
    guide=[
        (
            "Members",
            "600 past members, and whether each cancelled. Age has no effect; see if the models agree.",
        ),
        ("This month", "40 current members, whose outcome nobody knows yet."),
        ("Branches", "120 branches and their sales, with a few freak results."),
        (
            "Predict",
            "Who cancels and why, and whom to phone now. A saved member is worth 120, a call costs 25, "
            "and there is 200 to spend. Change those under Settings, and the advice follows.",
        ),
        ("Predict ranked", "This month's members, the most worth a call first, each with the reasons."),
        (
            "Predict models",
            "The chapter's linear and logistic regressions, with confidence intervals, odds ratios, a table "
            "of cutoffs and ROC curves. The interval for Age holds 0.",
        ),
        (
            "Scoring",
            "The model in plain formulas, as Share writes it. Type a member into the yellow cells. It works "
            "without DataSmart.",
        ),
        (
            "Predict 2",
            "What a branch will take. On Predict 2 models, the coefficients say what a pool or a rival is "
            "worth, and median regression resists the freak results.",
        ),
        (
            "Your own data",
            "Click any table of your own and press Predict. After adding rows to these, press Refresh.",
        ),
    ],
    data=_data,
    steps=[
        Press(
            "predict", {"data": "Members!A:I", "target": "Cancelled", "new": "'This month'!A1:H41", **_CALLS}
        ),
        Press("share"),
        Press("predict", {"data": "Branches!A:G", "target": "Monthly sales"}),
    ],
)
