"""Texts as vectors of their words and letters, and of their meaning if there is a model for that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from datasmart_xl.analytics.text import tokens
from datasmart_xl.analytics.text.sentence_model import MOST_CHARACTERS, SentenceModel, Vectors

_SLOTS = 2**18
# How much each kind of likeness counts. Letters forgive typing slips and word endings.
_WORD_SHARE, _MEANING_SHARE = 0.35, 0.8
# A feature of over one text in this many is multiplied faster as a dense column.
_COMMON, _MOST_COMMON = 40, 1500

_hashed = partial(HashingVectorizer, n_features=_SLOTS, alternate_sign=False, norm=None, dtype=np.float32)


def count_features(texts: Sequence[str]) -> list[Any]:
    """Two sparse tables of counts with a row a text: of words and their pairs, and of runs of letters."""
    found = tokens.tokenize([text[:MOST_CHARACTERS] for text in texts], "standard")
    with_pairs = _hashed(analyzer=lambda words: words + list(map(" ".join, pairwise(words))))
    starts = np.concatenate([[0], np.cumsum(found.lengths)])
    shape = len(texts), len(found.vocabulary) + 1
    uses = sparse.csr_matrix((np.ones(len(found.words), np.float32), found.words, starts), shape)
    # Each distinct word is cut into runs once, which is far quicker than cutting every text.
    runs = _hashed(analyzer="char_wb", ngram_range=(2, 5)).transform([*found.vocabulary, ""])
    return [with_pairs.transform(found.as_lists()), uses @ runs]


def fit_weights(counts: Sequence[Any]) -> list[TfidfTransformer]:
    return [TfidfTransformer(sublinear_tf=True).fit(table) for table in counts]


def weighted(counts: Sequence[Any], weights: Sequence[TfidfTransformer]) -> Any:
    """TF-IDF rows of length 1, or 0 for a text with no words."""
    shares = (_WORD_SHARE, 1 - _WORD_SHARE)
    parts = (w.transform(table) * share**0.5 for table, w, share in zip(counts, weights, shares, strict=True))
    return sparse.hstack(list(parts), "csr", np.float32)


@dataclass(frozen=True)
class Features:
    """A row a text. The product of two texts' rows is their likeness, which is at most 1."""

    dense: Vectors
    rare: Any

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, rows: Any) -> "Features":
        return Features(self.dense[rows], self.rare[rows])


@dataclass(frozen=True)
class Vectoriser:
    """What is learnt from the known texts, and all that turns a new one into features."""

    weights: list[TfidfTransformer]
    common: np.ndarray
    rare: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str], model: SentenceModel | None) -> tuple["Vectoriser", Features]:
        counts = count_features(texts)
        weights = fit_weights(counts)
        words = weighted(counts, weights)
        uses = words.getnnz(axis=0)
        seen = np.flatnonzero(uses)
        seen = seen[np.argsort(-uses[seen], kind="stable")]
        common = min(int((uses > len(texts) / _COMMON).sum()), _MOST_COMMON)
        vectoriser = cls(weights, seen[:common], seen[common:])
        return vectoriser, vectoriser._features(words, texts, model)

    def transform(self, texts: Sequence[str], model: SentenceModel | None) -> Features:
        return self._features(weighted(count_features(texts), self.weights), texts, model)

    def _features(self, words: Any, texts: Sequence[str], model: SentenceModel | None) -> Features:
        if model is None:
            return Features(words[:, self.common].toarray(), words[:, self.rare])
        words = words * np.float32((1 - _MEANING_SHARE) ** 0.5)
        meaning = model.embed(texts) * np.float32(_MEANING_SHARE**0.5)
        return Features(np.hstack([meaning, words[:, self.common].toarray()]), words[:, self.rare])
