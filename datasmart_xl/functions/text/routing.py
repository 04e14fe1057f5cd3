"""Routing texts to labels from a few examples, and judging how far that can be trusted."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import quoted
from datasmart_xl.cells.results import rows_of, table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, cell_function
from datasmart_xl.functions.text.arguments import (
    LABELS,
    NEW,
    TEXTS,
    KnownLabels,
    KnownTexts,
    Method,
    MethodArg,
    NewTexts,
    model_for,
    model_stamp,
)
from datasmart_xl.tables.columns import Floats, Labels
from datasmart_xl.tables.memory import read_once
from datasmart_xl.tables.models.texts import read_labelled, read_texts
from datasmart_xl.tables.table import Table

if TYPE_CHECKING:
    from datasmart_xl.analytics.text.classifier import Classifier, Guesses

Integers = NDArray[np.intp]
Accuracy = Annotated[float, Arg("The share of routed texts that must be right.", 0.5, 1)]

MOST_KNOWN, MOST_SCORES, MOST_PAIRS = 50_000, 50_000_000, 5_000_000_000
_LISTED = 10
# Fewer held-out texts than this above a cutoff prove nothing about it.
_FEWEST_ROUTED = 20
_SURE_OF_A_MISTAKE = 0.8
_NEVER = 1.01


@dataclass(frozen=True)
class _Examples:
    """All that a classifier depends on. `counts` says how often each distinct text has each label."""

    texts: list[str]
    counts: NDArray[np.float32]
    method: Method
    model_stamp: int


@dataclass(frozen=True)
class _Learnt:
    """`place` holds each row's position among the distinct texts learnt from, or -1 if it has no label."""

    labels: Labels
    known: Table
    texts: list[str]
    place: Integers
    examples: _Examples

    @cached_property
    def classifier(self) -> "Classifier":
        return _fit(self.examples)

    @property
    def unlabelled(self) -> list[str]:
        """The known texts, with those that were learnt from left empty."""
        return ["" if at >= 0 else text for at, text in zip(self.place.tolist(), self.texts, strict=True)]

    def columns(self, texts: list[str]) -> list[list[Any]]:
        """Each text's prediction, confidence and second choice. An empty text has none."""
        distinct = list(dict.fromkeys(filter(None, texts)))
        if (
            len(distinct) * len(self.labels.levels) > MOST_SCORES
            or len(distinct) * len(self.place) > MOST_PAIRS
        ):
            raise InputError(f"{len(distinct):,} different texts are too many at once. Select fewer.")
        found = dict(zip(distinct, self.named(_guess(self.examples, distinct)), strict=True))
        return [found.get(text) or [None] * 3 for text in texts]

    def tested(self) -> tuple[Integers, Integers, Integers, Floats]:
        """The rows that can be held out, the surest first, with their labels, predictions and confidences."""
        held_out = self.classifier.held_out
        rows = np.flatnonzero((self.place >= 0) & self.classifier.is_tested[self.place])
        rows = rows[np.argsort(-held_out.confidence[self.place[rows]], kind="stable")]
        places = self.place[rows]
        return rows, self.labels.codes[rows], held_out.best[places], held_out.confidence[places]

    def named(self, guesses: "Guesses") -> list[list[Any]]:
        levels = self.labels.levels
        rows = zip(guesses.best.tolist(), guesses.confidence.tolist(), guesses.second.tolist(), strict=True)
        return [[levels[best], confidence, levels[second]] for best, confidence, second in rows]


@cached
def _fit(examples: _Examples) -> "Classifier":
    from datasmart_xl.analytics.text.classifier import fit_classifier

    return fit_classifier(examples.texts, examples.counts, model_for(examples.method))


@cached
def _guess(examples: _Examples, texts: list[str]) -> "Guesses":
    return _fit(examples).guess(texts, model_for(examples.method))


def _learn(known_labels: Grid, known_texts: Grid, method: Method) -> _Learnt:
    return read_once(_read_examples, known_labels, known_texts, method, model_stamp(method))


def _read_examples(known_labels: Grid, known_texts: Grid, method: Method, stamp: int) -> _Learnt:
    labels, known = read_labelled(known_labels, known_texts, blanks=True)
    texts = [text.strip() for text in known.only_column().texts()]
    is_example = (labels.codes >= 0) & np.array(list(map(bool, texts)))
    # Texts that differ only in capitals or spaces are copies, and must be held out together.
    keys = [" ".join(text.casefold().split()) for text in texts]
    spelled = dict(sorted({(keys[row], texts[row]) for row in np.flatnonzero(is_example)}))
    distinct = {key: at for at, key in enumerate(spelled)}
    if len(distinct) > MOST_KNOWN or len(distinct) * len(labels.levels) > MOST_SCORES:
        raise InputError(
            f"{known_texts.label} has {len(distinct):,} different labelled texts, and the limit is "
            f"{min(MOST_KNOWN, MOST_SCORES // len(labels.levels)):,}. Select fewer, or use NB_CLASSIFY."
        )
    place = np.where(is_example, [distinct.get(key, -1) for key in keys], -1)
    counts = np.zeros((len(distinct), len(labels.levels)), np.float32)
    np.add.at(counts, (place[is_example], labels.codes[is_example]), 1)
    if not counts.any(axis=0).all():
        lacking = labels.levels[int(counts.any(axis=0).argmin())]
        raise InputError(f"The label {quoted(lacking)} has no text beside it in {known_texts.label}.")
    return _Learnt(labels, known, texts, place, _Examples(list(spelled.values()), counts, method, stamp))


@cell_function("Text", example=Example((NEW, LABELS, TEXTS, "words"), [["spam"], ["work"]]))
def text_classify(
    new_texts: NewTexts, known_labels: KnownLabels, known_texts: KnownTexts, method: MethodArg = "meaning"
) -> Rows:
    """The likeliest label of each text and the chance that it is right: Prediction, Confidence.

    One example or one description a label is enough to start with. Known texts with an empty label are passed
    over. `meaning` compares what texts say, so it matches "parcel never came" with "delivery is missing".
    `words` compares their words and runs of letters. Of the texts given a confidence of 0.9, about nine in
    ten are right. A text's result does not depend on the other new texts.
    """
    learnt = _learn(known_labels, known_texts, method)
    new = read_texts(new_texts, learnt.known)
    found = learnt.columns([text.strip() for text in new.only_column().texts()])
    rows = new.per_row([row[:2] for row in found], ["Prediction", "Confidence"])
    return rows_of(*rows) if new.grid.is_turned else rows


@cell_function("Text", example=Example((LABELS, TEXTS, "words"), [["spam"], ["spam"], ["work"], ["work"]]))
def text_check(known_labels: KnownLabels, known_texts: KnownTexts, method: MethodArg = "meaning") -> Rows:
    """What TEXT_CLASSIFY says of each known text when held out: Prediction, Confidence, Second choice.

    A labelled text is classified by a model of all the other texts, which leaves out its copies too. A text
    with an empty label is classified by the whole model.
    """
    learnt = _learn(known_labels, known_texts, method)
    held_out, places = learnt.named(learnt.classifier.held_out), learnt.place.tolist()
    rest = learnt.columns(learnt.unlabelled)
    rows = [held_out[at] if at >= 0 else other for at, other in zip(places, rest, strict=True)]
    return learnt.known.per_row(rows, ["Prediction", "Confidence", "Second choice"])


@cell_function(
    "Text",
    example=Example(
        (LABELS, TEXTS, "words"), [["Measure", "Value"], ["Texts tested", 4], ["Share right", 1]]
    ),
)
def text_accuracy(
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    method: MethodArg = "meaning",
    show: Annotated[
        Literal["summary", "routing", "labels", "confusions", "mistakes"], "Which table to give."
    ] = "summary",
    accuracy: Accuracy = 0.95,
) -> Rows:
    """How often TEXT_CLASSIFY is right on texts that it has not seen, and how many it can route unchecked.

    - `summary` gives the share right beside that of always guessing the commonest label, and the lowest
      confidence above which the texts reach `accuracy`. That cutoff is above 1 if there is none.
    - `routing` gives the share right among the surest 5%, 10% and so on of the texts.
    - `labels` gives each label's share right, the worst first.
    - `confusions` lists the ten pairs of labels that are most often mixed up.
    - `mistakes` lists up to ten texts whose own label the model is sure is wrong.

    Each text is held out in turn, as in TEXT_CHECK. The only text of a label cannot be tested.
    """
    learnt = _learn(known_labels, known_texts, method)
    rows, actual, predicted, confidence = learnt.tested()
    right, names = actual == predicted, learnt.labels.levels
    if show == "summary":
        return _summary(actual, right, confidence, accuracy)
    if show == "routing":
        shares = np.arange(1, 21) / 20
        so_far = [right[: max(1, round(share * len(rows)))].mean() if len(rows) else None for share in shares]
        return table(["Share routed", "Share right"], shares, so_far)
    if show == "labels":
        tested, hits = (np.bincount(codes, minlength=len(names)) for codes in (actual, actual[right]))
        worst = np.argsort(hits / tested, kind="stable")
        shares_right = [hits[at] / tested[at] if tested[at] else None for at in worst]
        return table(
            ["Label", "Texts tested", "Share right"], [names[at] for at in worst], tested[worst], shares_right
        )
    if show == "confusions":
        pairs = Counter(zip(actual[~right].tolist(), predicted[~right].tolist(), strict=True))
        listed = [[names[own], names[other], count] for (own, other), count in pairs.most_common(_LISTED)]
        return _padded(["Label", "Taken for", "Texts"], listed)
    doubted = np.flatnonzero(~right & (confidence >= _SURE_OF_A_MISTAKE))[:_LISTED].tolist()
    listed = [
        [learnt.texts[rows[at]], names[actual[at]], names[predicted[at]], confidence[at]] for at in doubted
    ]
    return _padded(["Text", "Label", "Looks like", "Confidence"], listed)


@cell_function(
    "Text",
    example=Example(
        (LABELS, TEXTS, NEW[:1], "words"), [["Row", "Text", "Prediction"], [1, "claim your cash", "spam"]]
    ),
)
def text_review(
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    new_texts: Annotated[
        Grid | None, Arg("The texts to classify.", default="known texts with no label")
    ] = None,
    method: MethodArg = "meaning",
    accuracy: Accuracy = 0.95,
    first_row: Annotated[int, Arg("The number to give the first row of those texts.", 1)] = 1,
) -> Rows:
    """The texts that a person should look at, the least sure first, each with two labels to choose from.

    They are those whose confidence is under the cutoff of TEXT_ACCURACY.
    """
    learnt = _learn(known_labels, known_texts, method)
    if new_texts is None:
        source, texts = learnt.known, learnt.unlabelled
    else:
        source = read_texts(new_texts, learnt.known)
        texts = [text.strip() for text in source.only_column().texts()]
    _, actual, predicted, confidence = learnt.tested()
    routed = _routed_count(actual == predicted, confidence, accuracy)
    cutoff = confidence[routed - 1] if routed else _NEVER
    rows = zip((source.rows + first_row).tolist(), texts, learnt.columns(texts), strict=True)
    doubtful = [[row, text, *found] for row, text, found in rows if text and found[1] < cutoff]
    header = ["Row", "Text", "Prediction", "Confidence", "Second choice"]
    return [header, *sorted(doubtful, key=lambda row: row[3])]


def _routed_count(right: NDArray[np.bool_], confidence: Floats, accuracy: float) -> int:
    """How many of the surest texts reach the accuracy, with one standard error in hand."""
    count = np.arange(1, len(right) + 1)
    share = np.cumsum(right) / count
    # A cutoff takes all texts of one confidence.
    is_cut = np.append(np.diff(confidence) < 0, True)[: len(right)] & (count >= _FEWEST_ROUTED)
    return int(count[is_cut & (share - np.sqrt(share * (1 - share) / count) >= accuracy)].max(initial=0))


def _summary(actual: Integers, right: NDArray[np.bool_], confidence: Floats, accuracy: float) -> Rows:
    routed = _routed_count(right, confidence, accuracy)
    return [
        ["Measure", "Value"],
        ["Texts tested", len(right)],
        ["Share right", right.mean() if len(right) else None],
        ["Share right by guessing", np.bincount(actual).max() / len(right) if len(right) else None],
        ["Cutoff", confidence[routed - 1] if routed else _NEVER],
        ["Share routed", routed / max(len(right), 1)],
        ["Share right when routed", right[:routed].mean() if routed else None],
    ]


def _padded(header: list[str], rows: Rows) -> Rows:
    """Always one size, so that a sheet which shows the list need not change when the list does."""
    return [header, *rows, *[[None] * len(header)] * (_LISTED - len(rows))]
