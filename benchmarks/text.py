"""Naive Bayes against scikit-learn on synthetic texts, and routing against sentence-transformers."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from datasmart_xl import call
from datasmart_xl.cells.values import Rows
from datasmart_xl.setup.text_model import install_text_model
from datasmart_xl.workbook.snapshot import Snapshot

_TICKETS = Path(__file__).parents[2] / "shared" / "exports" / "tickets.xlsx"
_VOCABULARY = 30_000
_CLASSES = ("billing", "delivery", "returns")


def labelled_texts(random: np.random.Generator, count: int) -> tuple[Rows, Rows]:
    """Words fall off by Zipf's law. One in five marks its class, and some have accents or punctuation."""
    letters = random.choice(list("etaoinshrdlu" * 8 + "cmfwypvbgké"), (_VOCABULARY, 10))
    words = np.array(["".join(word[: random.integers(2, 11)]) for word in letters], object)
    shares = 1 / np.arange(1, _VOCABULARY + 1)
    classes = random.integers(0, len(_CLASSES), count)
    drawn = random.choice(_VOCABULARY, (count, 30), p=shares / shares.sum())
    drawn = (drawn + (random.random(drawn.shape) < 0.2) * 50 * (classes[:, None] + 1)) % _VOCABULARY
    spelled = words[drawn] + random.choice(np.array([""] * 20 + [",", ".", "!"], object), drawn.shape)
    texts = [[" ".join(row[: random.integers(6, 31)]).capitalize()] for row in spelled]
    return [["Label"], *([_CLASSES[index]] for index in classes)], [["Text"], *texts]


def _scikit_learn(new: Rows, labels: Rows, texts: Rows) -> Rows:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    counter = CountVectorizer()
    model = MultinomialNB().fit(
        counter.fit_transform(row[0] for row in texts[1:]), [row[0] for row in labels[1:]]
    )
    predicted = model.predict(counter.transform(row[0] for row in new[1:]))
    return [["Prediction"], *([label] for label in predicted.tolist())]


def _race(count: int, random: np.random.Generator) -> Race:
    labels, texts = labelled_texts(random, count + count // 5)
    arguments = ([texts[0], *texts[count + 1 :]], labels[: count + 1], texts[: count + 1])

    def right(predicted: Rows) -> float:
        return float(np.mean(np.array(predicted[1:]) == np.array(labels[count + 1 :])))

    return Race(
        partial(call, "NB_CLASSIFY", *arguments),
        partial(_scikit_learn, *arguments),
        lambda ours, peer: f"{right(ours):.1%} right against {right(peer):.1%}",
    )


def _sentence_transformers(new: Rows, labels: Rows, texts: Rows) -> Rows:
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression

    encode = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
    model = LogisticRegression().fit(encode([row[0] for row in texts[1:]]), [row[0] for row in labels[1:]])
    return [
        ["Prediction"],
        *([label] for label in model.predict(encode([row[0] for row in new[1:]])).tolist()),
    ]


def _routing_race(each: int | None, random: np.random.Generator) -> Race:
    """Banking77's messages, with `each` examples a label or all of them."""
    import sentence_transformers  # noqa: F401

    install_text_model(print)
    book = Snapshot.open(_TICKETS)
    (header, *known), new = (book.rows(book.sheet(name).used) for name in book.sheet_names)
    by_label = defaultdict(list)
    for row in random.permutation(len(known)).tolist():
        by_label[known[row][1]].append(known[row])
    known = [header, *(row for rows in by_label.values() for row in rows[:each])]
    arguments = [row[:1] for row in new], [row[1:] for row in known], [row[:1] for row in known]

    def right(found: Rows) -> float:
        return float(np.mean([guess[0] == row[1] for guess, row in zip(found[1:], new[1:], strict=True)]))

    return Race(
        partial(call, "TEXT_CLASSIFY", *arguments),
        partial(_sentence_transformers, *arguments),
        lambda ours, peer: f"{right(ours):.1%} right against {right(peer):.1%}",
    )


def _by_words(random: np.random.Generator, scale: int) -> tuple[Any, ...]:
    return *labelled_texts(random, 150 * scale), "words"


def _new_by_words(random: np.random.Generator, scale: int) -> tuple[Any, ...]:
    return labelled_texts(random, 40 * scale)[1], *_by_words(random, scale)


def _review(random: np.random.Generator, scale: int) -> tuple[Any, ...]:
    new, labels, texts, method = _new_by_words(random, scale)
    return labels, texts, new, method


def _comments(random: np.random.Generator, scale: int) -> tuple[Any, ...]:
    return labelled_texts(random, 150 * scale)[1], 3, "words"


def _comments_by_label(random: np.random.Generator, scale: int) -> tuple[Any, ...]:
    labels, texts, method = _by_words(random, scale)
    return texts, labels, 3, method


def _known(random: np.random.Generator, scale: int) -> tuple[Rows, Rows]:
    return labelled_texts(random, 1000 * scale)


def _new_and_known(random: np.random.Generator, scale: int) -> tuple[Rows, ...]:
    labels, texts = _known(random, scale)
    return texts[: 200 * scale], labels, texts


def _tool(random: np.random.Generator, scale: int) -> ToolInput:
    rows = [text + label for label, text in zip(*labelled_texts(random, 300 * scale), strict=True)]
    return ToolInput({"Texts": rows})


COMPARISONS = [
    Comparison(f"naive Bayes, {count:,} texts", "CountVectorizer and MultinomialNB", partial(_race, count))
    for count in (300, 100_000)
] + [
    Comparison(
        f"TEXT_CLASSIFY, 3,080 messages from {job}",
        "sentence-transformers and logistic regression",
        partial(_routing_race, each),
        once=True,
    )
    for job, each in (("10 examples a label", 10), ("10,003 examples", None))
]
WORKLOADS = [
    Workload("NB_CLASSIFY", _new_and_known),
    Workload("NB_PROBABILITY", _new_and_known),
    Workload("NB_TOKENS", _known),
    Workload("NB_ACCURACY", _known),
    Workload("TOKENIZE", lambda random, scale: _known(random, scale)[1:]),
    Workload("TEXT_CLASSIFY", _new_by_words),
    Workload("TEXT_CHECK", _by_words),
    Workload("TEXT_ACCURACY", _by_words),
    Workload("TEXT_REVIEW", _review),
    Workload("TEXT_THEMES", _comments),
    Workload("THEME_SUMMARY", _comments),
    Workload("THEME_DIFFERENCES", _comments_by_label),
    Workload("classify-text", _tool),
    Workload("themes", _tool),
]
