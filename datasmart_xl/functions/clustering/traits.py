"""What sets a segment apart, in words: a short name, and a line with the figures."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.skew import log_knee, thins_out
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.functions.core.features import versus
from datasmart_xl.functions.pivots import RFM_WORDS
from datasmart_xl.tables.layouts.answers import Answers

ORDINARY = "Close to the average on every column"

_SAMPLE_ROWS = 50_000
_FEW_STEPS = 7
# A trait counts from this gap to the other rows, in standard deviations or twice the gap in shares.
_NOTABLE = 0.35
_LONGEST_ITEM, _LONGEST_TOPIC, _LONGEST_NAME = 28, 90, 50
_MOST_TRAITS = 3


@dataclass(frozen=True)
class _Trait:
    """Only one is shown of the traits with the same `gist`, such as one answer to six questions."""

    strength: float
    name: str
    detail: str
    gist: object


def portraits(answers: Answers, labels: np.ndarray, are_purchases: bool) -> list[tuple[str, str]]:
    """A name and a description for each label from 0. No two names are the same."""
    step = -(-len(labels) // _SAMPLE_ROWS)
    count, labels, values = labels.max() + 1, labels[::step], answers.values[::step]
    traits: list[list[_Trait]] = [[] for _ in range(count)]
    if are_purchases:
        values = np.nan_to_num(values)
        return _distinct(
            [_favourites(answers.names, values, labels == at) for at in range(count)], "Buys ", ", "
        )
    for header, levels, is_category, column in zip(
        answers.names, answers.levels, answers.categorical, values.T, strict=True
    ):
        known, topic = ~np.isnan(column), _topic(header)
        names = None if levels is None else list(map(cell_text, levels))
        if names is None and set(np.unique(column[known])[:3].tolist()) <= {0, 1}:
            names = ["No", "Yes"]
        for at in range(count):
            inside, outside = column[known & (labels == at)], column[known & (labels != at)]
            if not len(outside) or not len(inside) or 3 * len(inside) < np.count_nonzero(labels == at):
                continue
            if names and (is_category or len(names) <= _FEW_STEPS):
                traits[at].append(_commoner_answer(header, topic, names, inside, outside, is_category))
            else:
                traits[at].append(_higher_or_lower(header, topic, names, inside, outside))
    return _distinct(traits, "", "; ")


def _commoner_answer(
    header: str, topic: str, names: list[str], inside: np.ndarray, outside: np.ndarray, is_category: bool
) -> _Trait:
    own, rest = (
        np.bincount(part.astype(int), minlength=len(names)) / len(part) for part in (inside, outside)
    )
    at = int((own - rest).argmax())
    answer = names[at]
    # On a scale, neighbouring answers pull the same way.
    gap = own[at] - rest[at] if is_category else np.abs(np.cumsum(own - rest)).max()
    name = _shortened(answer, _LONGEST_TOPIC) if len(answer) > _LONGEST_ITEM else _answered(topic, answer)
    detail = f"{_answered(header, answer)} ({own[at]:.0%} vs {rest[at]:.0%})"
    return _Trait(2 * gap * _brevity(header + answer), name, detail, (round(own[at], 3), round(rest[at], 3)))


def _higher_or_lower(
    header: str, topic: str, names: list[str] | None, inside: np.ndarray, outside: np.ndarray
) -> _Trait:
    every = np.concatenate([inside, outside])
    is_tailed = not names and thins_out(every)
    seen = np.arcsinh(every / log_knee(every)) if is_tailed else every
    gap = (seen[: len(inside)].mean() - seen[len(inside) :].mean()) / (seen.std() or 1.0)
    side = "high" if gap > 0 else "low"
    name = _answered(topic, side) if topic.endswith("?") else f"{side} {topic}"
    if names:
        own, rest = (
            np.cumsum(np.bincount(part.astype(int), minlength=len(names))) / len(part)
            for part in (inside, outside)
        )
        cut = int(np.abs(own - rest)[:-1].argmax())
        shares = (1 - own[cut], 1 - rest[cut]) if gap > 0 else (own[cut], rest[cut])
        steps = f"{names[cut + int(gap > 0)]} or {side}er"
        name, figures = _answered(topic, steps), f"{steps} ({shares[0]:.0%} vs {shares[1]:.0%})"
    else:
        # In a long tail a few huge values would decide a mean.
        typical = np.median if is_tailed and np.median(inside) != np.median(outside) else np.mean
        figures = f"({'median ' * (typical is np.median)}{versus(typical(inside), typical(outside))})"
    if header in RFM_WORDS:
        name, header = RFM_WORDS[header][int(gap > 0)], RFM_WORDS[header][2]
    return _Trait(abs(gap) * _brevity(header), name, f"{header} {figures}", header)


def _favourites(items: list[str], bought: np.ndarray, inside: np.ndarray) -> list[_Trait]:
    """The items that take most of a segment's purchases beyond their share of the others'."""
    if inside.all() or not inside.any():
        return []
    shares = bought / np.maximum(np.abs(bought).sum(axis=1, keepdims=True), 1e-300)
    gaps = shares[inside].mean(axis=0) - shares[~inside].mean(axis=0)
    traits = []
    for at in np.argsort(-gaps, kind="stable")[: min(_MOST_TRAITS, np.count_nonzero(gaps > 0))].tolist():
        item = f"#{items[at]}" if items[at].isdigit() else items[at]
        figures, what = [(bought[rows, at] > 0).mean() for rows in (inside, ~inside)], "buy it"
        if figures[1] > 0.5:
            figures, what = [shares[rows, at].mean() for rows in (inside, ~inside)], "of purchases"
        detail = f"{item} ({figures[0]:.0%} vs {figures[1]:.0%} {what})"
        traits.append(_Trait(gaps[at] / gaps.max(), _shortened(item, _LONGEST_ITEM), detail, at))
    return traits


def _distinct(traits: list[list[_Trait]], prefix: str, separator: str) -> list[tuple[str, str]]:
    """Each segment's strongest traits, as many in its name as keep it short and unlike the others."""
    kept = []
    for own in traits:
        ranked = sorted((each for each in own if each.strength >= _NOTABLE), key=lambda each: -each.strength)
        gists = [each.gist for each in ranked]
        kept.append([each for at, each in enumerate(ranked) if gists.index(each.gist) == at][:_MOST_TRAITS])

    def name(own: list[_Trait], longest: int) -> str:
        strong = [each.name for each in own if each.strength >= 0.5 * own[0].strength]
        while len(strong) > 1 and len(separator.join(strong)) > longest:
            strong.pop()
        text = prefix + separator.join(strong) if own else "Middle of the range"
        return text[0].upper() + text[1:]

    short = [name(own, _LONGEST_NAME) for own in kept]
    names = [
        name(own, 3 * _LONGEST_NAME) if short.count(text) > 1 else text
        for own, text in zip(kept, short, strict=True)
    ]
    return [
        (
            f"{text} ({at + 1})" if names.count(text) > 1 else text,
            "; ".join(each.detail for each in own) or ORDINARY,
        )
        for at, (text, own) in enumerate(zip(names, kept, strict=True))
    ]


def _brevity(header: str) -> float:
    """Of two traits that are about as strong, the one with the shorter question reads better."""
    return 1 - min(len(header), 120) / 600


def _topic(header: str) -> str:
    """A header as part of a name. A long question loses its opening clause."""
    text = header.rstrip(":. ") or header
    if len(text) > _LONGEST_NAME and text.endswith("?"):
        text = max(text.split(", ", 1), key=len)
    return _shortened(text, _LONGEST_TOPIC)


def _answered(question: str, answer: str) -> str:
    return f"{question}{'' if question.endswith(('?', ':')) else ':'} {answer}"


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0].rstrip(",") + "…"
