"""What each column is for, judged from its values, with its header as a hint."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from datasmart_xl.cells.kinds import is_blank, label_key, spread_sample
from datasmart_xl.cells.values import CellError
from datasmart_xl.tables import vocabulary
from datasmart_xl.tables.codes import is_code, is_counter, is_period, runs_on
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.scales import scale_order
from datasmart_xl.tables.vocabulary import ends_with, last_position, suggests

_MOST_CATEGORIES = 60
_MOST_RATINGS = 11
_WORDS_OF_FREE_TEXT = 5
_CODE = re.compile(r"\S*\d\S*")


class Role(StrEnum):
    """Each value is the word that a dialog or a sheet shows."""

    AMOUNT = "amount"
    LEVEL = "level"
    FLAG = "yes or no"
    CATEGORY = "category"
    SCALE = "ordered scale"
    DATE = "date"
    TEXT = "free text"
    NAME = "name"
    ID = "ID or code"
    COUNTER = "row counter"
    PERIOD = "period"
    TOTAL = "total"
    CONSTANT = "constant"
    EMPTY = "empty"


@dataclass(frozen=True)
class Verdict:
    """`why` is a clause that can follow "because". A verdict that is not sure is the likelier of two."""

    role: Role
    why: str
    is_sure: bool = True


def judge(column: Column, columns: Sequence[Column]) -> Verdict:
    """The role of one of a table's `columns`. `Table` itself finds the totals."""
    if column.kind == "empty":
        return Verdict(Role.EMPTY, "it is empty")
    if column.kind == "date":
        return Verdict(Role.DATE, "it holds dates")
    return _judge_text(column) if column.kind == "text" else _judge_numbers(column, columns)


def _judge_numbers(column: Column, columns: Sequence[Column]) -> Verdict:
    numbers, levels = column.filled_numbers, column.distinct_numbers
    if len(levels) == 1 < len(numbers) == len(column):
        return Verdict(Role.CONSTANT, "it is the same in every row")
    if set(levels[:3].tolist()) <= {0, 1}:
        return Verdict(Role.FLAG, "it holds only 0 and 1")
    if is_period(column):
        return Verdict(Role.PERIOD, "it counts periods of time")
    if is_counter(column, columns):
        return Verdict(Role.COUNTER, "it numbers the rows")
    if is_code(column, columns):
        if len(levels) <= min(_MOST_CATEGORIES, max(len(numbers) // 2, 5)) and len(levels) < len(numbers):
            return Verdict(Role.CATEGORY, f"its {len(levels)} numbers stand for groups", is_sure=False)
        return Verdict(Role.ID, "its numbers are codes, which measure nothing")
    if column.is_whole and len(levels) <= _MOST_RATINGS and ends_with(column.header, "rating"):
        return Verdict(Role.SCALE, f"it holds ratings from {levels[0]:g} to {levels[-1]:g}")
    if runs_on(column) and not suggests(column.header, "amount"):
        return Verdict(Role.LEVEL, "it runs in steps of one, like an age", is_sure=False)
    return amount_or_level(column.header, numbers)


def amount_or_level(header: str, numbers: Floats) -> Verdict:
    """Whether numbers add up, as sales do, or are averaged, as prices are. They come in row order."""
    amount, level = "it is an amount, which adds up", "it is a level, which is averaged"
    noun = vocabulary.head_noun(header)
    as_amount, as_level = last_position(noun, "amount"), last_position(noun, "level")
    if vocabulary.names_rate(header):
        return Verdict(Role.LEVEL, "it is a rate or an average, which does not add up")
    if as_amount > as_level or (suggests(noun, "total") and (as_level < 0 or suggests(noun, "price"))):
        return Verdict(Role.AMOUNT, amount)
    if as_level >= 0:
        return Verdict(Role.LEVEL, level)
    if len(numbers) < 3:
        return Verdict(Role.AMOUNT, amount, is_sure=False)
    if np.abs(numbers).max() <= 1 and (numbers % 1).any():
        return Verdict(Role.LEVEL, "its values are fractions of 1, like a rate")
    # A person's weight is a level, and the weight of each shipment is an amount.
    is_size = suggests(noun, "size")
    if _is_steady(numbers, tolerance=0.25 if is_size else 0.04):
        return Verdict(Role.LEVEL, "it changes little from row to row, like a price or a balance", is_size)
    return Verdict(Role.AMOUNT, "it varies from row to row, like an amount that adds up", is_sure=False)


def _is_steady(numbers: Floats, tolerance: float) -> bool:
    if numbers.min() <= 0:
        return False
    steps = np.diff(numbers)
    if (steps >= 0).all() or (steps <= 0).all():
        # Sorting makes any column change little from row to row.
        return bool(numbers.std() < tolerance * numbers.mean())
    return bool(np.mean(np.abs(steps) / numbers[1:]) < tolerance)


def _judge_text(column: Column) -> Verdict:
    labels = [value for value in column.distinct if not is_blank(value)]
    filled = len(column) - sum(map(column.values.count, column.distinct.keys() - labels))
    if len(labels) == 1 < filled == len(column):
        return Verdict(Role.CONSTANT, "it is the same in every row")
    if not any(isinstance(label, CellError) for label in labels) and (order := scale_order(column)):
        return Verdict(Role.SCALE, f'its labels run in order from "{order[0]}" to "{order[-1]}"')
    sample = list(map(str, spread_sample(labels)))
    hardly_repeats = len(labels) == filled > 2 or len(labels) > max(20, 0.6 * filled)
    if not hardly_repeats and len(labels) <= _MOST_CATEGORIES:
        return Verdict(Role.CATEGORY, f"it has {len(set(map(label_key, labels)))} labels")
    is_named = suggests(column.header, "name", "entity") and not ends_with(column.header, "text", "category")
    word_count = np.mean([max(len(text.split()), len(text) / 8) for text in sample])
    if word_count >= _WORDS_OF_FREE_TEXT and (hardly_repeats or not is_named):
        return Verdict(Role.TEXT, "it holds sentences")
    if (
        suggests(column.header, "id")
        or ends_with(column.header, "number")
        or all(map(_CODE.fullmatch, sample))
    ):
        return Verdict(Role.ID, f"it holds {len(labels):,} different codes")
    if hardly_repeats or is_named:
        return Verdict(Role.NAME, f"it holds {len(labels):,} different names")
    return Verdict(Role.CATEGORY, f"it has {len(labels):,} labels")
