"""Routing and themes, against scikit-learn and the labels of Banking77."""

import os
import shutil
from collections import defaultdict

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import normalized_mutual_info_score

from datasmart_xl import CellError, call
from datasmart_xl.analytics.text import classifier, sentence_model
from datasmart_xl.analytics.text.features import Vectoriser
from datasmart_xl.errors import InputError
from datasmart_xl.setup.text_model import install_text_model, text_model_check
from datasmart_xl.workbook.snapshot import Snapshot
from tests.support import shared, unavailable
from workbooks.recipes.text import COMPANION

TEXTS, TEAMS = zip(*COMPANION.data()["Sorted"][1:61], strict=True)


@pytest.fixture(scope="module")
def model_home(tmp_path_factory):
    folder, said = tmp_path_factory.mktemp("with model"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATASMART_XL_HOME", str(folder))
        install_text_model(said.append)
        if not sentence_model.is_installed():
            unavailable(said[-1])
    return folder


@pytest.fixture
def with_model(model_home, monkeypatch):
    monkeypatch.setenv("DATASMART_XL_HOME", str(model_home))


@pytest.fixture(scope="module")
def tickets():
    """Ten known messages of each label, and all the new ones, as texts and labels."""
    book = Snapshot.open(shared("exports/tickets.xlsx"))
    known, new = (book.rows(book.sheet(name).used)[1:] for name in book.sheet_names)
    by_label = defaultdict(list)
    for row in known:
        by_label[row[1]].append(row)
    return [
        *zip(*(row for rows in by_label.values() for row in rows[:10]), strict=True),
        *zip(*new, strict=True),
    ]


def test_held_out_guesses_are_those_of_a_fit_without_each_text():
    texts = sorted(set(TEXTS))
    codes = np.unique([dict(zip(TEXTS, TEAMS, strict=True))[text] for text in texts], return_inverse=True)[1]
    targets = np.eye(3, dtype=np.float32)[codes]
    _, known = Vectoriser.fit(texts, None)
    rows = np.hstack([known.dense, known.rare.toarray()])
    kernel, shares = np.expm1(2.5 * rows @ rows.T) / np.expm1(2.5), targets.mean(axis=0)
    expected = []
    for at in range(len(texts)):
        rest = np.delete(np.arange(len(texts)), at)
        fit = KernelRidge(0.05, kernel="precomputed").fit(kernel[np.ix_(rest, rest)], targets[rest] - shares)
        expected.append((fit.predict(kernel[[at]][:, rest]) + shares).argmax())
    assert classifier.fit_classifier(texts, targets, None).held_out.best.tolist() == expected


def test_many_texts_are_learnt_in_parts(monkeypatch):
    texts, teams = zip(*dict(COMPANION.data()["Sorted"][1:]).items(), strict=True)
    targets = np.eye(3, dtype=np.float32)[np.unique(teams, return_inverse=True)[1]]
    monkeypatch.setattr(classifier, "_TEXTS_A_PART", 120)
    assert (
        np.mean(classifier.fit_classifier(texts, targets, None).held_out.best == targets.argmax(axis=1)) > 0.8
    )


@pytest.mark.parametrize(("method", "least"), [("meaning", 0.85), ("words", 0.7)])
def test_ten_examples_a_label(with_model, tickets, method, least):
    texts, labels, new, truth = tickets
    predicted, confidence = map(
        np.array, zip(*call("TEXT_CLASSIFY", new, labels, texts, method), strict=True)
    )
    right = predicted == np.array(truth)
    assert right.mean() >= least
    for fifth in np.array_split(np.argsort(confidence), 5):
        assert right[fifth].mean() == pytest.approx(confidence[fifth].mean(), abs=0.1)


def test_themes_recover_the_labels(with_model, tickets):
    themes = [row[0] for row in call("TEXT_THEMES", tickets[2], 77)]
    assert normalized_mutual_info_score(tickets[3], themes) >= 0.78


def test_one_description_a_label_and_no_word_in_common(with_model):
    known = ["money, invoices and refunds", "couriers and parcels"]
    found = call(
        "TEXT_CLASSIFY", ["my package never came", "I was overcharged"], ["Billing", "Delivery"], known
    )
    assert [row[0] for row in found] == ["Delivery", "Billing"]


def test_a_text_does_not_depend_on_its_batch(with_model):
    folder = sentence_model.model_folder()
    alone = sentence_model.SentenceModel(folder).embed(TEXTS[:1])
    assert (sentence_model.SentenceModel(folder).embed([*TEXTS[::-1], "x " * 900])[-2] == alone[0]).all()
    assert (
        call("TEXT_CLASSIFY", TEXTS[:3], TEAMS[9:], TEXTS[9:])
        == call("TEXT_CLASSIFY", TEXTS, TEAMS[9:], TEXTS[9:])[:3]
    )


def test_the_model_knows_which_language_it_knows(with_model):
    knows = sentence_model.installed_model().knows_the_language
    assert knows(TEXTS) and not knows(
        ["Meine Lieferung ist leider nicht angekommen", "配達がまだ届いていません"]
    )


def test_with_no_model_meaning_is_refused_and_not_swapped():
    [[error, reason]] = call("TEXT_CLASSIFY", TEXTS[:2], TEAMS, TEXTS)
    assert error is CellError.VALUE and "not installed" in reason


def test_a_model_from_a_folder_and_a_broken_one(model_home, tmp_path, monkeypatch):
    monkeypatch.setenv("DATASMART_XL_HOME", str(tmp_path / "home"))
    own = shutil.copytree(model_home / "text-model", tmp_path / "own")
    install_text_model(print, str(own))
    os.truncate(own / "model.onnx", 1000)
    with pytest.raises(InputError, match="could not be installed"):
        install_text_model(print, str(own))
    assert text_model_check().passed and str(own) in text_model_check().detail
    os.truncate(sentence_model.model_folder() / "model.onnx", 1000)
    assert not text_model_check().passed


def test_a_failed_download_is_only_reported(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError("No route")

    monkeypatch.setenv("DATASMART_XL_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    said = []
    install_text_model(said.append)
    assert "No route" in said[-1] and not list(tmp_path.iterdir())


def test_a_copy_in_capitals_does_not_vouch_for_its_text():
    texts, labels = [f"zq{at} xv{at}" for at in range(20)], ["ab"[at % 2] for at in range(20)]
    once = call("TEXT_CHECK", labels, texts, "words")
    twice = call("TEXT_CHECK", labels * 2, [*texts, *map(str.upper, texts)], "words")
    assert twice == once * 2


def test_differences_are_of_the_same_themes_whatever_heads_the_column():
    texts, scores = ["Why", *TEXTS], ["Score", *np.linspace(0.5, 9.5, len(TEXTS)).tolist()]
    named = {tuple(row) for row in call("TEXT_THEMES", texts, 8, "words")}
    assert {tuple(row[:2]) for row in call("THEME_DIFFERENCES", texts, scores, 8, "words")[1:]} == named


def test_names_leave_out_small_words_in_german_too():
    matters = ("Die Lieferung ist nicht", "Der Preis ist sehr")
    texts = [f"{matter} {ending}" for matter in matters for ending in ("so", "da", "ok", "ja")]
    assert {row[1] for row in call("TEXT_THEMES", texts, 2, "words")} == {"Lieferung", "Preis"}
