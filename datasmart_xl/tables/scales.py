"""Labels that have an order, such as Never to Always, or bands such as 18-29 and Over 60."""

import re
from functools import cache

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.vocabulary import LADDERS, OFF_THE_SCALE, pattern_of, plain_words

_FEWEST_STEPS, _MOST_STEPS = 3, 40
_NUMBER = re.compile(r"(\d+(?:[,.]\d{3}(?!\d))*)(?:[.,](\d+))?\s?(k\b)?", re.IGNORECASE)
_FEET_AND_INCHES = re.compile(r"(\d)\s?(?:'|ft\.?)\s?(\d\d?)?")
_BELOW = re.compile(r"<|≤|\b(under|below|less|fewer|up to|unter|bis zu|moins|menos)\b", re.IGNORECASE)
_ABOVE = re.compile(r">|≥|\+|\b(over|above|more|über|mehr|plus|más)\b", re.IGNORECASE)
_RANGE = re.compile(r"\d\D{0,4}(-|–|\bto\b|\bbis\b|\bà\b|\ba\b)\D{0,4}\d")
_NUMBERED = re.compile(r"^\d+\s*[-–.:=)]?\s+\D")


def scale_order(column: Column) -> list[Cell] | None:
    """The column's labels from low to high, or `None` if they have no order. Numbers always have one.

    An answer such as "Don't know" is on no step, and is not listed.
    """
    if column.kind == "text" and len(column.distinct) > 2 * _MOST_STEPS:
        return None
    labels = column.labels(blanks=True)
    if column.kind != "text":
        return labels.levels
    steps = [level for level in labels.levels if not _phrases(OFF_THE_SCALE).fullmatch(_words(level))]
    if not _FEWEST_STEPS <= len(steps) <= _MOST_STEPS:
        return None
    ranks = _ranks_by_number(list(map(cell_text, steps))) or _ranks_by_ladder(list(map(_words, steps)))
    if ranks is None or len(set(ranks)) < len(ranks):
        return None
    return [steps[at] for at in np.argsort(ranks)]


def _ranks_by_number(labels: list[str]) -> list[float] | None:
    """Bands, heights and numbered answers. Codes such as A12 have numbers too, but no order."""
    signs = (_RANGE, _BELOW, _ABOVE, _FEET_AND_INCHES, _NUMBERED)
    band_count = sum(any(sign.search(label) for sign in signs) for label in labels)
    starts_as_code = any(re.match(r"[A-Za-z]+-?\d", label) for label in labels)
    if starts_as_code or 2 * band_count < len(labels):
        return None
    ranks = [rank for rank in map(_first_number, labels) if rank is not None]
    return ranks if len(ranks) == len(labels) else None


def _first_number(label: str) -> float | None:
    if height := _FEET_AND_INCHES.search(label):
        number = 12.0 * int(height[1]) + int(height[2] or 0)
    elif found := _NUMBER.search(label):
        number = float(f"{re.sub('[,.]', '', found[1])}.{found[2] or 0}") * (1000 if found[3] else 1)
    else:
        return None
    # "Under 18" comes before "18-29", and "Over 60" after "60".
    return number - 1e-3 * bool(_BELOW.search(label)) + 1e-3 * bool(_ABOVE.search(label))


def _ranks_by_ladder(labels: list[str]) -> list[float] | None:
    for ladder in LADDERS:
        steps = list(map(_phrases, ladder.split("|")))
        ranks = [next((at for at, step in enumerate(steps) if step.fullmatch(label)), -1) for label in labels]
        if min(ranks) >= 0:
            return list(map(float, ranks))
    return None


def _words(label: Cell) -> str:
    return plain_words(cell_text(label))


@cache
def _phrases(wordings: str) -> re.Pattern[str]:
    """In an answer, `*` stands for any further words."""
    return re.compile(pattern_of(wordings).replace(r"\w*", ".*"))
