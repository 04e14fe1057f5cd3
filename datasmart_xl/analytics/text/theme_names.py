"""Naming each theme by the phrases that set it apart from the others."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from datasmart_xl.analytics.text import tokens
from datasmart_xl.analytics.text.sentence_model import MOST_CHARACTERS, Vectors

Phrase = tuple[str, ...]

_PHRASES_A_NAME, _LONGEST_PHRASE, _TEXTS_A_NAME, _LONGEST_QUOTE = 3, 3, 500, 40
# A theme whose texts are on average less like its centre than this is what the others left over.
_LOOSE = 0.3
# A phrase ends at punctuation, which the words keep as this stand-in.
_PUNCTUATION, _BREAK = re.compile(r"[.,;:!?](?=\s)|\n"), "000000"
_FILLERS = "did does just got far way took went hello dear thanks sorry"

# scikit-learn's list holds some words that matter in business.
_ENGLISH = (ENGLISH_STOP_WORDS | set(_FILLERS.split())) - set(
    "amount back bill call detail empty fire full interest move name system top up".split()  # noqa: SIM905
)
# German, French, Spanish, Italian, Portuguese and Dutch. Shorter words never start or end a phrase.
_OTHER_LANGUAGES = (
    """aber alle als auch auf aus bei beim bin bis bitte das dass dem den der des die diese dieser doch ein
    eine einem einen einer für habe haben hat hatte ich ihr immer ist kam kann kein keine mehr mein meine mich
    mir mit nach nicht noch nur oder schon sehr sich sie sind über und uns vom viel von vor war waren was wenn
    werden wie wieder wir wird wurde zum zur""",
    """à aux avec avez avoir bien ces cet cette chez comme dans des elle encore est et été était être fait ils
    les leur mais même mes moi mon nous ont par pas peu plus pour que qui sans ses son sont suis sur tous tout
    très trop une vos votre vous""",
    """aún como con cuando del desde era esta está están este esto fue han hay las los más mis mucho muy nos
    para pero por porque que qué ser sin sobre son sus tengo tiene todo una uno""",
    """alla anche ancora che come con dal dei del della delle è era gli hanno mia mio molto nel nella non per
    perché più questa questo sono stata stato sul troppo tutto una uno""",
    """à ainda aos com como das dos é ela ele era essa esse esta está este foi isso já mais mas meu minha
    muito não nas nos para pela pelo por que são sem ser tem tenho uma""",
    """aan als ben bij dan dat deze die dit door een erg geen heb hebben heeft het kan maar met mijn naar niet
    nog ook over uit van veel voor was wat wel werd wordt zeer zijn""",
)


def theme_names(texts: Sequence[str], labels: NDArray[np.intp], fit: Vectors) -> list[str]:
    """A theme whose texts share no phrase is named by its most typical text."""
    by_fit = np.argsort(-fit, kind="stable")
    members = [by_fit[labels[by_fit] == theme] for theme in range(labels.max() + 1)]
    members = [rows[:: len(rows) // _TEXTS_A_NAME + 1] for rows in members]
    words = [_words([texts[row] for row in rows]) for rows in members]
    small = _small_words(Counter(chain.from_iterable(chain.from_iterable(words))))
    tallies = [_phrase_counts(own, small) for own in words]
    everywhere: Counter[Phrase] = Counter()
    for tally in tallies:
        everywhere.update(tally)
    total, names = sum(map(len, members)), []
    for rows, tally in zip(members, tallies, strict=True):
        scores = {}
        for phrase, count in tally.items():
            share, elsewhere = count / len(rows), (everywhere[phrase] - count + 1) / (total - len(rows) + 1)
            if share > elsewhere and (count > 1 or len(rows) == 1):
                scores[phrase] = share * np.log(share / elsewhere) ** 1.5 * len(phrase)
        typical = " ".join(texts[rows[0]].split())
        quote = typical if len(typical) <= _LONGEST_QUOTE else typical[: _LONGEST_QUOTE - 1] + "…"
        name = ", ".join(map(" ".join, _best_phrases(scores, small))) or quote
        names.append(f"Mixed: {name}" if fit[rows].mean() < _LOOSE else name[0].upper() + name[1:])
    return [name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)]


def _words(texts: Sequence[str]) -> list[list[str]]:
    marked = [_PUNCTUATION.sub(f" {_BREAK} ", text[:MOST_CHARACTERS]) for text in texts]
    return tokens.tokenize(marked, "standard").as_lists()


def _small_words(uses: Counter[str]) -> set[str]:
    """Words such as "the": those of English, and of each language that has a tenth of all the uses."""
    languages = (words.split() for words in _OTHER_LANGUAGES)
    spoken = [words for words in languages if 10 * sum(map(uses.__getitem__, words)) > uses.total()]
    return set(_ENGLISH).union(*spoken)


def _phrase_counts(texts: Sequence[Sequence[str]], small: Collection[str]) -> Counter[Phrase]:
    """How many texts use each run of words that neither starts nor ends with a small word."""
    counts: Counter[Phrase] = Counter()
    for words in texts:
        tells = [_tells(word, small) for word in words]
        phrases = (
            tuple(words[start : end + 1])
            for start in range(len(words))
            for end in range(start, min(start + _LONGEST_PHRASE, len(words)))
            if tells[start] and tells[end] and _BREAK not in words[start:end]
        )
        counts.update(list(dict.fromkeys(phrases)))
    return counts


def _best_phrases(scores: dict[Phrase, float], small: Collection[str]) -> list[Phrase]:
    """The highest scorers, each of which shares no word with those before it."""
    chosen: list[Phrase] = []
    for phrase in sorted(scores, key=scores.__getitem__, reverse=True)[:50]:
        stems = {_stem(word) for other in chosen for word in other if _tells(word, small)}
        if stems.isdisjoint(map(_stem, phrase)):
            chosen.append(phrase)
    return chosen[:_PHRASES_A_NAME]


def _stem(word: str) -> str:
    return word.rstrip("s")[:5]


def _tells(word: str, small: Collection[str]) -> bool:
    is_small = word in small or "'" in word or word.isdigit()
    return not is_small and (len(word) > 2 or not word.isascii() or word == "up")
