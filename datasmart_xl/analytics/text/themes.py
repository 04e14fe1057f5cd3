"""Grouping texts by what they are about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from datasmart_xl.analytics.text import features
from datasmart_xl.analytics.text.sentence_model import SentenceModel, Vectors
from datasmart_xl.analytics.text.theme_names import theme_names

Integers = NDArray[np.intp]

# Themes are found among this many texts, and the others join the nearest.
MOST_GROUPED = 5000
_MOST_SUGGESTED, _NEIGHBOURS, _WORD_AXES = 15, 12, 100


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
    return Themes(labels, fit, theme_names(texts, labels, fit))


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
