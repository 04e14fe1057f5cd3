"""Naive Bayes, which classifies texts by counting their words."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.text import bayes, tokens
from datasmart_xl.cells.results import check_size, rows_of, table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.text.arguments import LABELS, NEW, TEXTS, KnownLabels, KnownTexts, NewTexts
from datasmart_xl.tables.columns import Floats, Labels
from datasmart_xl.tables.models.texts import read_labelled, read_priors, read_texts
from datasmart_xl.tables.table import Table

Rules = Annotated[tokens.Rules, 'How words are found and counted: "standard" or "book".']
Priors = Annotated[
    Grid | None,
    Arg(
        'How common each class is: "equal", "data", a number a class from A to Z, or classes beside numbers.',
        default="by the rules",
    ),
]


@cached
def _fit(texts: list[str], classes: bayes.Integers, rules: tokens.Rules) -> bayes.WordModel:
    return bayes.fit(tokens.tokenize(texts, rules), classes, int(classes.max()) + 1, rules)


@cached
def _held_out(
    texts: list[str],
    classes: bayes.Integers,
    rules: tokens.Rules,
    priors: Floats | None,
    folds: int,
    seed: int,
) -> bayes.Integers:
    from datasmart_xl.analytics.predict.validation import deal_folds

    fold_of = deal_folds(classes, folds, seed, True)
    return bayes.held_out_classes(tokens.tokenize(texts, rules), classes, rules, priors, fold_of)


def _score(
    new_texts: Grid, known_labels: Grid, known_texts: Grid, rules: tokens.Rules, priors: Grid | None
) -> tuple[Table, Labels, Floats]:
    labels, known = read_labelled(known_labels, known_texts)
    model = _fit(known.only_column().texts(), labels.codes, rules)
    new = read_texts(new_texts, known)
    if len(new) * len(labels.levels) > bayes.MOST_COUNTS:
        raise InputError(f"{len(new):,} texts are too many for {len(labels.levels):,} classes. Select fewer.")
    words = tokens.tokenize(new.only_column().texts(), rules)
    return new, labels, model.probabilities(words, read_priors(priors, labels))


@cell_function("Text", per_row="new_texts", example=Example((NEW, LABELS, TEXTS), [["spam"], ["work"]]))
def nb_classify(
    new_texts: NewTexts,
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    rules: Rules = "standard",
    priors: Priors = None,
) -> Rows:
    """The likeliest class of each text, by naive Bayes.

    `standard` adds one to the count of every known word in every class, passes over unknown words, and
    takes the priors from the data. `book` adds one only to the words that a class has used, counts any
    other word as seen once, and takes equal priors. TOKENIZE describes the words. A tie goes to the class
    that is first from A to Z.
    """
    new, labels, probabilities = _score(new_texts, known_labels, known_texts, rules, priors)
    best = bayes.likeliest(probabilities).tolist()
    rows = new.per_row(list(map(labels.levels.__getitem__, best)), "Prediction")
    return rows_of(*rows) if new.grid.is_turned else rows


@cell_function("Text", example=Example((NEW, LABELS, TEXTS), [[0.773, 0.227], [0.176, 0.824]]))
def nb_probability(
    new_texts: NewTexts,
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    rules: Rules = "standard",
    priors: Priors = None,
) -> Rows:
    """The probability of each class for each text, by naive Bayes: a column a class, from A to Z.

    Naive Bayes treats words as independent, so its probabilities lie nearer 0 and 1 than they should.
    They rank texts well; NB_ACCURACY says how often the model is right.
    """
    new, labels, probabilities = _score(new_texts, known_labels, known_texts, rules, priors)
    return new.per_row(probabilities, labels.names)


@cell_function(
    "Text",
    example=Example(
        (LABELS, TEXTS, None, 1),
        [
            ["Token", "Points to", "Ratio", "Count spam", "Count work", "P(token | spam)", "P(token | work)"],
            ["cash", "spam", 3.4, 2, 0, 0.2, 0.0588],
        ],
    ),
)
def nb_tokens(
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    rules: Rules = "standard",
    top: Annotated[int | None, Arg("How many words to list.", minimum=1, default="all")] = None,
) -> Rows:
    """Each word's counts and probabilities by class, the most telling first.

    Ratio is how many times likelier the word is in the class that it points to than in the next likeliest.
    Counts are as found; probabilities are smoothed.
    """
    labels, known = read_labelled(known_labels, known_texts)
    model = _fit(known.only_column().texts(), labels.codes, rules)
    order, favoured, ratios = bayes.telling_words(model, top)
    header = ["Token", "Points to", "Ratio"]
    header += [f"Count {name}" for name in labels.names] + [f"P(token | {name})" for name in labels.names]
    check_size(len(order) + 1, len(header), "Give a smaller top.")
    return table(
        header,
        [model.vocabulary[word] for word in order.tolist()],
        [labels.levels[best] for best in favoured.tolist()],
        ratios,
        *model.counts[:, order],
        *model.word_probabilities()[:, order],
    )


@cell_function(
    "Text",
    example=Example(
        (LABELS, TEXTS, None, None, 2),
        [["Class", "Texts", "Right", "Share right", "Precision"], ["All classes", 4, 4, 1]],
    ),
)
def nb_accuracy(
    known_labels: KnownLabels,
    known_texts: KnownTexts,
    rules: Rules = "standard",
    priors: Priors = None,
    folds: Annotated[int, Arg("How many parts the texts are dealt into.", minimum=2, maximum=100)] = 5,
    seed: Seed = 0,
) -> Rows:
    """How often naive Bayes is right on texts that it has not seen, by cross-validation.

    Each part is classified by a model of the others. The first row is for all texts, and a row for each
    class follows. Precision is the share right among the texts that were given that class.
    """
    labels, known = read_labelled(known_labels, known_texts)
    weights = read_priors(priors, labels)
    predicted = _held_out(known.only_column().texts(), labels.codes, rules, weights, folds, seed)
    texts, right, given = (
        np.bincount(classes, minlength=len(labels.levels))
        for classes in (labels.codes, predicted[predicted == labels.codes], predicted)
    )
    precision = [None, *(right / given).tolist()]
    texts, right = np.append(texts.sum(), texts), np.append(right.sum(), right)
    header = ["Class", "Texts", "Right", "Share right", "Precision"]
    return table(header, ["All classes", *labels.levels], texts, right, right / texts, precision)


@cell_function(
    "Text",
    example=Example(([["Don't stop, José!"], ["東京都"]],), [["don't", "stop", "josé"], ["東京", "京都"]]),
)
def tokenize(texts: Annotated[Grid, "The texts, one a row."], rules: Rules = "standard") -> Rows:
    """The words of each text in lower case, a row a text.

    `standard` keeps runs of letters, digits and accents in any script, with apostrophes inside them.
    Chinese, Japanese, Thai, Lao, Khmer and Burmese, which have no spaces, give overlapping pairs of
    characters. `book` splits at spaces, at `? ! ; ,` and at a full stop or colon before a space, and drops
    words of under four characters.
    """
    found = read_texts(texts)
    words = tokens.tokenize(found.only_column().texts(), rules)
    width = max(1, int(words.lengths.max()))
    check_size(found.height, width, "Select fewer or shorter texts.")
    rows = [[*row, *[None] * (width - len(row))] for row in words.as_lists()]
    return found.per_row(rows, [f"Token {number + 1}" for number in range(width)])
