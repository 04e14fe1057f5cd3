"""Share's scoring sheets give what our own functions give, with no add-in."""

import re

import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.engine.syntax.function_names import our_functions
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.ranges import as_grid
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.tools.buttons.sharing.models import shared_model
from datasmart_xl.workbook.edits import AddSheet, SetFormula, SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.office import Office
from tests.tools.prediction.customers import press, workbook

HEADER = ["Age", "Region", "Balance", "Plan", "Left", "Spend", "Tier"]
REGIONS = ["=East", 'We"st*', "<5", "North"]


def members(count, seed):
    random = np.random.default_rng(seed)
    age, region = random.integers(18, 70, count), random.integers(4, size=count)
    balance, plan = random.lognormal(5, 1.3, count).round(2), random.choice(["Low", "Medium", "High"], count)
    signal = (age - 44) / 15 + (region == 1) - (plan == "Low") + random.normal(size=count)
    columns = [age, np.take(REGIONS, region), balance, plan, np.where(signal > 0, "Yes", "No")]
    columns += [
        (100 * np.exp(signal / 2)).round(2),
        np.take(["A", "B", "C"], np.digitize(signal, [-0.7, 0.7])),
    ]
    return [HEADER, *map(list, zip(*(column.tolist() for column in columns), strict=True))]


KNOWN, NEW = members(200, 0), [row[:4] for row in members(15, 1)]
X, LEFT, SPEND, TIER = [row[:4] for row in KNOWN], *([[row[at]] for row in KNOWN] for at in (4, 5, 6))
GAPPY = [
    NEW[0],
    *([None if at == down % 6 else cell for at, cell in enumerate(row)] for down, row in enumerate(NEW[1:])),
]


class Scoring:
    """The sheet that Share adds to a workbook."""

    def __init__(self, path, **options):
        self.path, self.details = path, run_tool("share", path, path, **options).details
        self.top, self.name = len(self.details["findings"]) + 4, self.details["sheet"]
        self.header = Snapshot.open(path).rows(Area.at(self.name, self.top, 1, 1, 4))[0]
        self.left = self.header.index("Note") + 2

    def typed(self, rows):
        return [[row[rows[0].index(name)] for name in self.details["columns"]] for row in rows[1:]]

    def score(self, rows):
        """The results and the note of each of these rows, which have a header."""
        typed = self.typed(rows)
        area = Area.at(self.name, self.top + 1, self.left, len(typed), len(typed[0]))
        apply_edits(self.path, [SetValues(area, typed)], self.path)
        return Snapshot.open(self.path).rows(Area.at(self.name, self.top + 1, 1, len(typed), self.left - 1))


def shared(folder, formula, rows=KNOWN, **options):
    path = workbook(folder, Data=rows)
    apply_edits(path, [AddSheet("Model"), SetFormula(Area.parse("Model!A1"), formula, "spill")], path)
    return Scoring(path, select="Model!A1", **options)


def model_of(y, form):
    given = {"seed": 0, "positive": None, "terms": None, "treat_as": "auto"}
    return shared_model("AUTOPREDICT", given | {"known_y": as_grid(y), "known_x": as_grid(X)}, form)


EXACT = {
    'LINREG(Data!F:F,Data!A:D,". + Age*Region + Age^2")': (
        "LINREG_PREDICT",
        NEW,
        SPEND,
        X,
        ". + Age*Region + Age^2",
    ),
    "LOGREG(Data!E:E,Data!A:D)": ("LOGREG_PREDICT", NEW, LEFT, X),
    "MEDIANREG(Data!F:F,Data!A:D)": ("MEDIANREG_PREDICT", NEW, SPEND, X),
    "BAG_STUMPS(Data!E:E,Data!A:D,40,3)": ("BAG_PREDICT", NEW, LEFT, X, 40, 3),
    "BOOST_STUMPS(Data!E:E,Data!A:D,60)": ("BOOST_PREDICT", NEW, LEFT, X, 60),
    "KMEANS_LABELS(Data!A:D,4)": ("KMEANS_ASSIGN", GAPPY, X, 4),
    'KMEANS_CENTERS(Data!A:D,3,"spherical")': ("KMEANS_ASSIGN", NEW, X, 3, "spherical"),
}


@pytest.mark.parametrize("formula", EXACT)
def test_a_new_row_scores_as_in_our_own_function(tmp_path, formula):
    name, new, *more = EXACT[formula]
    found = shared(tmp_path, f"={formula}").score(new)
    assert [row[0] for row in found] == pytest.approx([row[0] for row in call(name, new, *more)[1:]])


def test_a_rule_gives_the_mean_of_the_rows_that_meet_it(tmp_path):
    days = np.random.default_rng(2).integers(45_000, 45_400, 150).tolist()
    rows = [["Joined", "Region", "Spend"]]
    for day, row in zip(days, KNOWN[1:], strict=False):
        region = None if day % 7 == 0 and day % 11 else row[1]
        rows.append([None if day % 11 == 0 else DateSerial(day), region, row[5] + 300 * (day > 45_200)])
    scores = np.array(
        [row[0] for row in shared(tmp_path, "=PREDICT_RULES(Data!C:C,Data!A:B)", rows).score(rows)]
    )
    spend = np.array([row[2] for row in rows[1:]])
    assert len(set(scores)) > 3
    assert all(spend[scores == score].mean() == pytest.approx(score) for score in set(scores))


def test_the_segment_sheet_is_shared_with_its_names(tmp_path):
    sheet = press("segment", workbook(tmp_path, Data=X), k=3)
    found = Scoring(sheet.path).score(X[:101])
    pairs = zip(sheet.column("Segment")[:100], sheet.column("Name"), strict=False)
    assert [row[0] for row in found] == [f"{number:.0f}: {name}" for number, name in pairs]


def test_the_boost_sheet_is_shared_with_its_fills(tmp_path):
    rows = [row[:5] for row in KNOWN]
    rows[3][0] = rows[9][1] = None
    sheet = press(
        "boost",
        workbook(tmp_path, Data=rows, Test=[[*row, left] for row, (left,) in zip(GAPPY, LEFT, strict=False)]),
        target="Left",
        n=30,
    )
    found = Scoring(sheet.path).score(GAPPY)
    assert [row[0] for row in found] == pytest.approx(sheet.column("Score for Left = Yes"))


@pytest.mark.parametrize(
    ("y", "form"), [("E", "best"), ("E", "stumps"), ("F", "best"), ("G", "regression"), ("G", "tree")]
)
def test_a_stand_in_scores_as_it_was_judged(tmp_path, y, form):
    model = model_of({"E": LEFT, "F": SPEND, "G": TIER}[y], form)
    sheet = shared(tmp_path, f"=AUTOPREDICT_DRIVERS(Data!{y}:{y},Data!A:D)", form=form)
    found, expected = sheet.score(X[:30]), model.card.estimate(model.x[:29])
    assert [row[-2] for row in found] == pytest.approx(expected.max(axis=1))
    if y == "G":
        assert [row[0] for row in found] == ["ABC"[at] for at in expected.argmax(axis=1)]


def test_the_cost_of_a_stand_in_is_measured_against_the_page(tmp_path):
    sheet = press("predict", workbook(tmp_path, Data=[row[:5] for row in KNOWN]), target="Left", compare="no")
    scoring = Scoring(sheet.path)
    own, full = map(float, re.findall(r"0\.\d{3}", scoring.details["findings"][1]))
    assert full == pytest.approx(call("AUTOPREDICT_ACCURACY", LEFT, X)[1][1], abs=1e-3)
    assert full - 0.02 < own < full + 0.03
    book = Snapshot.open(sheet.path)
    formulas = {formula.text for formula in book.sheet(scoring.name).formulas.values()}
    assert formulas and not any(our_functions(text) or "Data!" in text or "East" in text for text in formulas)


def test_what_is_not_understood_is_said_and_counts_as_blank(tmp_path):
    rows = [
        [30, " north ", 50, "LOW"],
        ["30", "North", 50, "Low"],
        [None, None, 50, "Low"],
        ["n/a", "Mars", 50, "Low"],
    ]
    tidy, stored_as_text, blank, strange = shared(tmp_path, "=LOGREG(Data!E:E,Data!A:D)").score(
        [NEW[0], *rows]
    )
    assert tidy == stored_as_text and not tidy[1]
    assert blank[1] == "2 blank" and strange == [blank[0], "Age is not understood, so it counts as blank"]


def test_with_no_model_it_says_where_to_press(tmp_path):
    with pytest.raises(InputError, match="no model to share"):
        Scoring(workbook(tmp_path, Data=KNOWN))


def test_a_call_inside_let_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot work out y in LINREG"):
        shared(tmp_path, "=LET(y,Data!F:F,LINREG(y,Data!A:A))")


@pytest.mark.calc
def test_libreoffice_agrees_without_the_extension(tmp_path):
    others = ["PREDICT_RULES(Data!F:F,Data!A:D)", "SEGMENTS(Data!A:D,3)"]
    others += [f"AUTOPREDICT_DRIVERS(Data!{y}:{y},Data!A:D)" for y in "FG"]
    with Office() as office:
        for formula in [*EXACT, *others]:
            sheet, new = shared(tmp_path, f"={formula}"), EXACT[formula][1] if formula in EXACT else GAPPY
            typed = [["" if cell is None else cell for cell in row] for row in sheet.typed(new)]
            with office.open(sheet.path) as book:
                book.write(str(Area.at(sheet.name, sheet.top + 1, sheet.left)), typed)
                book.recalculate()
                found = book.read(str(Area.at(sheet.name, sheet.top + 1, 1, len(typed), sheet.left - 1)))
            expected = call(*EXACT[formula])[1:] if formula in EXACT else sheet.score(new)
            for own, other in zip(found, expected, strict=True):
                assert own[: len(other)] == pytest.approx([cell if cell != "" else None for cell in other]), (
                    formula
                )
