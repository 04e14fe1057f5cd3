import numpy as np
import pytest

from datasmart_xl import call
from datasmart_xl.errors import InputError
from tests.support import shared
from tests.tools.sheets import Pressed, workbook_of
from workbooks.recipes.text import COMPANION

MESSAGES = COMPANION.data()["Sorted"][:161]
TEXTS, TEAMS = zip(*MESSAGES, strict=True)


def column(rows):
    return [row[0] for row in rows]


def test_mandrill_by_the_books_rules(tmp_path):
    source = shared("book/Mandrill.xlsx")
    made = Pressed("classify-text", source, tmp_path, select="AboutMandrillApp!A2", rules="book")
    assert (made.setting("Class 1"), made.setting("Class 2")) == ("APP", "OTHER")
    assert (
        "from the 300 labelled" in made.said
        and "20 new texts that already have a label, it gets 19" in made.said
    )
    assert made.column("Prediction") == ["APP"] * 10 + ["OTHER"] * 8 + ["APP", "OTHER"]


@pytest.mark.parametrize("method", ["best", "naive Bayes"])
def test_rows_with_no_label_are_classified_and_not_learned_from(tmp_path, method):
    new = ["my refund for the lamp has not reached my card", "a bolt on the pump has come loose", "hello"]
    rows = [*MESSAGES, [new[0], None], [None, None], [new[1], None], [new[2], None]]
    made = Pressed("classify-text", workbook_of(rows, tmp_path), tmp_path, data="Data!A1:B165", method=method)
    assert "160 labelled" in made.said and made.column("Prediction")[-3:-1] == ["Billing", "Workshop"]
    if method == "best":
        assert made.setting("Method") == "words" and "not installed" in made.said
        assert made.column("Action") == ["Route", "Route", "Review"]
        assert (made.column("Row", "review"), made.column("Text", "review")) == ([165], ["hello"])
    made.change("Data!B162", "Billing")
    assert "161 labelled" in made.said


def test_the_share_routed_follows_the_accuracy_needed(tmp_path):
    made = Pressed("classify-text", workbook_of(MESSAGES, tmp_path), tmp_path)
    assert made.column("Prediction") == column(call("TEXT_CHECK", TEAMS, TEXTS, "words")[1:])
    made.change("Accuracy needed", 0.6)
    assert "100% of texts can be routed automatically at 60% accuracy." in made.said


def test_labels_that_the_texts_do_not_tell_are_called_weak(tmp_path):
    rows = [MESSAGES[0], *([text, "AB"[at % 2]] for at, text in enumerate(TEXTS[1:]))]
    assert (
        "say little" in Pressed("classify-text", workbook_of(rows, tmp_path), tmp_path).details["findings"][0]
    )


def test_one_description_a_label(tmp_path):
    rows = [["Text", "Label"], ["invoices and refunds", "Billing"], ["parcels and couriers", "Delivery"]]
    made = Pressed("classify-text", workbook_of([*rows, ["no refund yet", None]], tmp_path), tmp_path)
    assert "cannot be measured" in made.said and made.column("Prediction", "review") == ["Billing"]


@pytest.mark.parametrize("method", ["words", "naive Bayes"])
def test_a_column_a_class_with_a_class_renamed(tmp_path, method):
    rows = [
        ["Happy", "Sad", None, "Text"],
        ["good fun", "bad day", None, "so good"],
        ["good", "bad", None, "bad"],
    ]
    source = workbook_of([*rows, ["fun", None, None, None]], tmp_path)
    options = {"data": "Data!A1:A4, B1:B3", "new": "Data!D1:D3", "classes": "Up\nDown", "method": method}
    made = Pressed("classify-text", source, tmp_path, **options)
    assert made.column("Prediction") == ["Up", "Down"]
    made.change("Class 1", "Alright")
    assert made.column("Prediction") == ["Alright", "Down"]
    assert method == "words" or made.column("Alright")[0] > 0.5


def test_texts_without_labels_are_refused(tmp_path):
    with pytest.raises(InputError, match="no column of labels"):
        Pressed("classify-text", workbook_of([[text] for text in TEXTS], tmp_path), tmp_path)


def test_themes_say_only_the_differences_that_are_there(tmp_path):
    matters = ["the parcel was late again", "friendly helpful staff", "prices are too high"]
    rows = [
        [f"{matters[at % 3]} {word}", (1, 5, 3)[at % 3] + (at % 7 == 0) * (1, -1, 0)[at % 3], "NS"[at % 2]]
        for at, word in enumerate(f"x{number}" for number in range(90))
    ]
    made = Pressed("themes", workbook_of([["Comment", "Stars", "Region"], *rows], tmp_path), tmp_path)
    assert made.details["sizes"] == [30, 30, 30] and "has an average Stars of" in made.said
    assert "do not differ clearly by Region" in made.said
    assert [word in " ".join(made.details["themes"]).lower() for word in ("late", "staff", "high")] == [
        True
    ] * 3
    averages = made.table("What people write")["Average Stars"]
    assert sorted(averages) == pytest.approx([1 + 5 / 30, 3, 5 - 4 / 30])


def test_the_page_of_themes_is_about_one_grouping_of_real_comments(tmp_path):
    silent = [["n/a", 0, 3], ["-", 1, 3], ["No comment.", 2, 3], [None, 3, 3]]
    rows = [[text, at % 4, 2 + 7 * (team == "Billing")] for at, (text, team) in enumerate(MESSAGES[1:])]
    made = Pressed("themes", workbook_of([["Why so?", "Kids", "NPS"], *silent, *rows], tmp_path), tmp_path)
    assert made.details["rows"] == sum(made.details["sizes"]) == len(made.column("Theme")) == 160
    assert made.details["columns"] == ["Why so?", "NPS"]
    themes, scores = np.array(made.column("Theme")), np.array([row[2] for row in rows])
    expected = [scores[themes == theme].mean() for theme in np.unique(themes)]
    assert made.table("What people write")["Average NPS"] == pytest.approx(expected)


@pytest.mark.parametrize("select", ["Data!A1", "Data!A30"])
def test_a_column_of_comments_goes_on_past_those_who_wrote_nothing(tmp_path, select):
    rows = [["What could we do better?"]]
    for at, text in enumerate(TEXTS[1:41]):
        rows += [[text.replace("?", ".")], *[[None]] * (at % 9)]
    assert rows[29][0]
    assert Pressed("themes", workbook_of(rows, tmp_path), tmp_path, select=select).details["rows"] == 40


def test_the_column_that_is_being_filled_in_holds_the_labels(tmp_path):
    rows = [[text, "NS"[at % 2], team if at < 60 else None] for at, (text, team) in enumerate(MESSAGES[1:])]
    rows.insert(100, [None] * 3)
    made = Pressed("classify-text", workbook_of([["Frage", "Ort", "Zuständig"], *rows], tmp_path), tmp_path)
    assert made.details["columns"] == ["Frage", "Zuständig"] and len(made.column("Action")) == 100


def test_what_the_clear_themes_leave_over_is_not_called_a_theme(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("bcdfghklmnoaeiu"), (300, 6))]
    rest = [[" ".join(rng.choice(words, 5))] for _ in range(90)]
    rows = [["Comment"], *rest, *([f"The parcel was late. Number {at}"] for at in range(30))]
    details = Pressed("themes", workbook_of(rows, tmp_path), tmp_path, k=2).details
    assert details["themes"][0].startswith("Mixed:") and details["themes"][1].startswith("Parcel was late, ")
    assert "75% of the texts, has no one subject" in details["findings"][0]
