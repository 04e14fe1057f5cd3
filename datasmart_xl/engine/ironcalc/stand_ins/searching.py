"""Stand-ins for the functions that find, count, rank and sort."""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.criteria_text import split_criterion, wildcard_pattern
from datasmart_xl.engine.ironcalc.stand_ins.operands import (
    BLANK,
    COMPARISONS,
    NUMBER,
    TEXT,
    Operand,
    Order,
    for_each,
    order_of,
)
from datasmart_xl.workbook.coercion import text_value

_WORDS: dict[str, Cell] = {"TRUE": True, "FALSE": False} | {error.value: error for error in CellError}


def _test(criterion: Cell, date1904: bool) -> Callable[[Cell, Order], bool]:
    """Whether a cell, given with its order, meets a criterion such as ">=5" or "a*"."""
    sign = ""
    value: Cell = 0.0 if criterion is None else criterion
    if type(value) is str:
        sign, text = split_criterion(value)
        number = text_value(text, date1904)
        value = _WORDS.get(text.upper(), text) if number is None else number
    wanted = order_of(value)

    def is_equal(cell: Cell, order: Order) -> bool:
        if value == "":
            return cell is None or (cell == "" and not sign)
        if order[0] == TEXT and wanted[0] == NUMBER and sign != "<>":
            return text_value(str(cell), date1904) == value
        if order[0] == TEXT and type(value) is str and (pattern := wildcard_pattern(value)):
            return bool(pattern.fullmatch(str(cell)))
        return order == wanted

    if sign in ("", "=", "<>"):
        return lambda cell, order: is_equal(cell, order) != (sign == "<>")
    return lambda cell, order: value != "" and order[0] == wanted[0] and COMPARISONS[sign](order, wanted)


def with_criteria(name: str, date1904: bool, *operands: Operand) -> Rows:
    """COUNTIF, SUMIFS and the rest of their kind."""
    if name.startswith("COUNT"):
        amounts, pairs = operands[0], operands
    elif name.endswith("S"):
        amounts, pairs = operands[0], operands[1:]
    else:
        amounts, pairs = operands[2 if len(operands) > 2 else 0], operands[:2]
    ranges = pairs[::2]
    if len(pairs) % 2 or len({len(each.cells) + each.left_off for each in (amounts, *ranges)}) > 1:
        return [[CellError.VALUE]]

    def result(*criteria: Cell) -> Cell:
        tests = [_test(criterion, date1904) for criterion in criteria]
        chosen = set.intersection(*map(_places_that_meet, ranges, tests))
        if name.startswith("COUNT"):
            return float(len(chosen) + amounts.left_off * all(test(None, (BLANK, 0)) for test in tests))
        return _combined(
            name, [amounts.cells[place] for place in sorted(chosen) if place < len(amounts.cells)]
        )

    return for_each(result, *pairs[1::2])


def _places_that_meet(cells: Operand, test: Callable[[Cell, Order], bool]) -> set[int]:
    groups = (places for order, places in cells.places.items() if test(cells.cells[places[0]], order))
    return set().union(*groups)


def _combined(name: str, cells: list[Cell]) -> Cell:
    if error := next((cell for cell in cells if isinstance(cell, CellError)), None):
        return error
    numbers = [cell for cell in cells if isinstance(cell, float)]
    if name.startswith("AVERAGE"):
        return math.fsum(numbers) / len(numbers) if numbers else CellError.DIV0
    if name.startswith("SUM"):
        return math.fsum(numbers)
    return max(numbers, default=0.0) if name == "MAXIFS" else min(numbers, default=0.0)


def match(key: Operand, keys: Operand, kind: Operand | None = None) -> Rows:
    def position(value: Cell, direction: Cell) -> Cell:
        if not direction:
            return _counted(_equal_places(value, keys, wildcards=True))
        wanted = order_of(value)
        alike = _of_kind(keys, wanted[0])
        if isinstance(direction, float) and direction < 0:
            count = bisect_right(alike, False, key=lambda place: keys.orders[place] < wanted)
        else:
            count = bisect_right(alike, wanted, key=keys.orders.__getitem__)
        return _counted(alike[count - 1 : count])

    return for_each(position, key, kind or Operand([[1.0]]))


def xmatch(key: Operand, keys: Operand, mode: Operand | None = None, search: Operand | None = None) -> Rows:
    how = mode and mode.first
    step = -1 if search and search.first == -1 else 1

    def position(value: Cell) -> Cell:
        wanted = order_of(value)
        # Unlike MATCH, this finds an empty cell with an empty one.
        places = keys.places.get(wanted, []) if value is None else _equal_places(value, keys, how == 2)
        wanted = order_of(0.0) if value is None else wanted
        places = places or keys.places.get(wanted, []) * (how in (-1, 1))
        if not places and how in (-1, 1):
            beyond = [each for each in keys.places if each[0] == wanted[0] and (each > wanted) == (how == 1)]
            places = keys.places[min(beyond) if how == 1 else max(beyond)] if beyond else []
        return _counted(places[::step])

    return for_each(position, key)


def _equal_places(value: Cell, keys: Operand, wildcards: bool) -> list[int]:
    if wildcards and type(value) is str and (pattern := wildcard_pattern(value)):
        return [at for at in _of_kind(keys, TEXT) if pattern.fullmatch(str(keys.cells[at]))]
    return [] if value is None else keys.places.get(order_of(value), [])


@lru_cache(maxsize=8)
def _of_kind(keys: Operand, kind: int) -> list[int]:
    return [place for place, order in enumerate(keys.orders) if order[0] == kind != BLANK]


def _counted(places: list[int]) -> Cell:
    return places[0] + 1.0 if places else CellError.NA


def rank(name: str, number: Operand, numbers: Operand, ascending: Operand | None = None) -> Rows:
    rising = sorted(numbers.orders[place] for place in _of_kind(numbers, NUMBER))

    def position(value: Cell, is_ascending: Cell) -> Cell:
        wanted = order_of(value or 0.0)
        if wanted[0] != NUMBER or wanted not in numbers.places:
            return CellError.NA
        ties, up_to = len(numbers.places[wanted]), bisect_right(rising, wanted)
        ahead = up_to - ties if is_ascending else len(rising) - up_to
        return ahead + ((ties + 1) / 2 if name == "RANK.AVG" else 1.0)

    return for_each(position, number, ascending or Operand([[None]]))


def sort_keys(keys: Operand) -> Rows:
    """Whole numbers in the order of the values, which IronCalc then sorts by."""
    ranks = {order: float(at) for at, order in enumerate(sorted(keys.places))}
    return [[None if cell is None else ranks[order_of(cell)] for cell in row] for row in keys.rows]
