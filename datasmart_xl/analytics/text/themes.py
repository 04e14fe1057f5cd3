"""Grouping texts by what they are about, and naming each group by the phrases that set it apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from datasmart_xl.analytics.text import features, tokens
from datasmart_xl.analytics.text.sentence_model import MOST_CHARACTERS, SentenceModel, Vectors

Integers = NDArray[np.intp]

# Themes are found among this many texts, and the others join the nearest.
MOST_GROUPED = 5000
_MOST_SUGGESTED, _NEIGHBOURS, _WORD_AXES = 15, 12, 100
_PHRASES_A_NAME, _LONGEST_PHRASE, _TEXTS_A_NAME = 3, 3, 500


@dataclass(frozen=True)
class Themes:
    """Themes are numbered from 0, the largest first. `fit` is each text's likeness to its theme's centre."""

    labels: Integers
    fit: Vectors
    names: list[str]


def find_themes(
    texts: Sequence[str], uses: Integers, k: int | None, model: SentenceModel | None, seed: int
) -> Themes:
    """`texts` are distinct, and `uses` counts the rows of each."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(texts))[:MOST_GROUPED])
    vectors = model.embed(texts) if model else _word_vectors(texts, sample, seed)
    vectors = normalize(vectors - vectors[sample].mean(axis=0))
    grouped = vectors[sample]
    most = max(2, min(_MOST_SUGGESTED, int(np.sqrt(len(sample))), len(sample) - 1))
    counts = [k] if k else list(range(2, most + 1))
    cuts = cut_tree(linkage(_smoothed(grouped, counts[-1]), "ward"), counts).T
    found = cuts[0] if k else max(cuts, key=lambda cut: _separation(grouped, cut))

    centres = normalize(np.eye(found.max() + 1, dtype=np.float32)[found].T @ grouped)
    likeness = vectors @ centres.T
    labels = likeness.argmax(axis=1)
    labels[sample] = found
    fit = likeness[np.arange(len(texts)), labels]
    labels = np.argsort(np.argsort(-np.bincount(labels, uses), kind="stable"))[labels]
    return Themes(labels, fit, _names(texts, labels, fit))


def _word_vectors(texts: Sequence[str], sample: Integers, seed: int) -> Vectors:
    """Latent semantic analysis: the main axes of the texts' TF-IDF rows."""
    counts = features.count_features(texts)
    words = features.weighted(counts, features.fit_weights(counts))
    words = words[:, np.flatnonzero(words[sample].getnnz(axis=0) > (len(sample) > _WORD_AXES))]
    if not words.shape[1]:
        return np.zeros((len(texts), 1), np.float32)
    _, _, axes = randomized_svd(
        words[sample], min(_WORD_AXES, *words[sample].shape), n_iter=3, random_state=seed
    )
    return np.asarray(words @ axes.T, np.float32)


def _smoothed(vectors: Vectors, k: int) -> Vectors:
    """Each text moved to the middle of its nearest neighbours, which draws the themes together."""
    count = min(_NEIGHBOURS, len(vectors) // (3 * k))
    if count < 2:
        return vectors
    nearest = np.argpartition(-vectors @ vectors.T, count, axis=1)[:, :count]
    return normalize(vectors[nearest].mean(axis=1))


def _separation(vectors: Vectors, labels: Integers) -> float:
    thinned = slice(None, None, len(labels) // 1500 + 1)
    if not 1 < len(np.unique(labels[thinned])) < len(labels[thinned]):
        return 0.0
    return float(silhouette_score(vectors[thinned], labels[thinned], metric="cosine"))


def _names(texts: Sequence[str], labels: Integers, fit: Vectors) -> list[str]:
    """A phrase scores by the share of a theme's texts that use it, and by how much rarer it is elsewhere."""
    by_fit = np.argsort(-fit, kind="stable")
    members = [by_fit[labels[by_fit] == theme] for theme in range(labels.max() + 1)]
    members = [rows[:: len(rows) // _TEXTS_A_NAME + 1] for rows in members]
    tallies = [_phrase_counts([texts[row] for row in rows]) for rows in members]
    everywhere: Counter[tuple[str, ...]] = Counter()
    for tally in tallies:
        everywhere.update(tally)
    total, names = sum(map(len, members)), []
    for number, (rows, tally) in enumerate(zip(members, tallies, strict=True), 1):
        scores = {}
        for phrase, count in tally.items():
            share, elsewhere = count / len(rows), (everywhere[phrase] - count + 1) / (total - len(rows) + 1)
            is_chance = count == 1 and len(rows) > 1
            lift = max(0.0, np.log(share / elsewhere))
            scores[phrase] = 0 if is_chance else share * lift**1.5 * len(phrase)
        chosen: list[tuple[str, ...]] = []
        for phrase in sorted(scores, key=scores.__getitem__, reverse=True)[:50]:
            stems = {_stem(word) for other in chosen for word in other if _tells(word)}
            if scores[phrase] > 0 and stems.isdisjoint(map(_stem, phrase)):
                chosen.append(phrase)
        name = ", ".join(map(" ".join, chosen[:_PHRASES_A_NAME])) or f"Theme {number}"
        names.append(name[0].upper() + name[1:])
    return [name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)]


def _phrase_counts(texts: Sequence[str]) -> Counter[tuple[str, ...]]:
    """How many texts use each run of words that neither starts nor ends with a small word such as "the"."""
    counts: Counter[tuple[str, ...]] = Counter()
    for words in tokens.tokenize([text[:MOST_CHARACTERS] for text in texts], "standard").as_lists():
        tells = [_tells(word) for word in words]
        phrases = (
            tuple(words[start : end + 1])
            for start in range(len(words))
            for end in range(start, min(start + _LONGEST_PHRASE, len(words)))
            if tells[start] and tells[end]
        )
        counts.update(list(dict.fromkeys(phrases)))
    return counts


def _stem(word: str) -> str:
    return word.rstrip("s")[:5]


def _tells(word: str) -> bool:
    is_small = word in _SMALL_WORDS or "'" in word or word.isdigit()
    return not is_small and (len(word) > 2 or not word.isascii() or word == "up")


# scikit-learn's list holds some words that matter in business.
_SMALL_WORDS = (ENGLISH_STOP_WORDS | {"did", "does", "just", "got"}) - set(
    "amount back bill call detail empty fire full interest move name system top up".split()  # noqa: SIM905
)
