"""A short round trip through a table of costs, by iterated 3-opt on each city's nearest neighbours.

Costs may differ by direction. Then only the moves that turn no stretch of the tour round are made.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from datasmart_xl.analytics.compiled import bare_kernel, lean_kernel
from datasmart_xl.analytics.random_draws import RandomState, random_below, random_share, random_state
from datasmart_xl.compiler.graph import Flags, Floats, Integers

_NEIGHBOURS = 10
_LONGEST_KICKED = 50
_KICKS_AT_A_TIME = 1000
_IDLE_KICKS_FOR_EACH_CITY = 400
# A longer tour is sometimes kept, on the scale of this share of a typical leg.
_TEMPERATURE = 0.15


class _Tour(NamedTuple):
    """`place` is the inverse of `order`. `nearest[0]` lists the cheapest cities to go to, `[1]` to come from.

    `waiting` is a stack of the cities around which a move may help, and its last entry is its height.
    """

    costs: Floats
    nearest: Integers
    is_symmetric: bool
    least_gain: float
    order: Integers
    place: Integers
    waiting: Integers
    is_waiting: Flags


def short_tour(costs: Floats, seed: int, goes_on: Callable[[float], bool]) -> tuple[Integers, bool]:
    """The cities in order, and whether the search ended by itself. `goes_on` hears each best length."""
    count, state = len(costs), random_state(seed)
    others = np.where(np.eye(count, dtype=bool), np.inf, costs)
    nearest = np.argsort([others, others.T], axis=2)[:, :, : min(_NEIGHBOURS, count - 1)]
    cheapest = np.take_along_axis(others, nearest[0], axis=1)
    typical_leg = float(np.median(cheapest[:, 4] - cheapest[:, 0]) or np.ptp(cheapest) or 1)
    best = _nearest_neighbour_tour(others)
    tour = _Tour(
        np.ascontiguousarray(costs),
        np.ascontiguousarray(nearest),
        np.allclose(costs, costs.T, rtol=1e-13, atol=0),
        1e-13 * float(np.abs(costs).max()),
        best.copy(),
        np.argsort(best),
        np.append(best, count),
        np.ones(count, bool),
    )
    record, idle = math.inf, 0
    while idle < _IDLE_KICKS_FOR_EACH_CITY * count:
        heat = _TEMPERATURE * typical_leg * (1 + idle // (20 * count) % 4)
        length = _iterate(tour, best, tour.order.copy(), _KICKS_AT_A_TIME, heat, state)
        idle = 0 if length < record - count * tour.least_gain else idle + _KICKS_AT_A_TIME
        record = min(record, length)
        if not goes_on(record):
            return best, False
    return best, True


def _nearest_neighbour_tour(costs: Floats) -> Integers:
    order, is_left = [0], np.arange(len(costs)) > 0
    while is_left.any():
        order.append(int(np.argmin(np.where(is_left, costs[order[-1]], np.inf))))
        is_left[order[-1]] = False
    return np.array(order)


@bare_kernel
def _wrapped(tour: _Tour, place: int) -> int:
    count = len(tour.order)
    return place + count if place < 0 else place - count if place >= count else place


@bare_kernel
def _next(tour: _Tour, city: int, step: int) -> int:
    return int(tour.order[_wrapped(tour, tour.place[city] + step)])


@bare_kernel
def _leg(tour: _Tour, a: int, b: int, step: int) -> float:
    return float(tour.costs[a, b] if step > 0 else tour.costs[b, a])


@bare_kernel
def _stops_between(tour: _Tour, a: int, b: int, step: int) -> int:
    return _wrapped(tour, (tour.place[b] - tour.place[a]) * step)


@lean_kernel
def _cut(tour: _Tour, a: int, b: int) -> int:
    """The place just after the leg between two neighbours. Both cities are queued for another look."""
    for city in (a, b):
        if not tour.is_waiting[city]:
            tour.is_waiting[city], tour.waiting[tour.waiting[-1]] = True, city
            tour.waiting[-1] += 1
    return int(tour.place[b] if _next(tour, a, 1) == b else tour.place[a])


@lean_kernel
def _reverse(tour: _Tour, first: int, length: int) -> None:
    for offset in range(length // 2):
        i, j = _wrapped(tour, first + offset), _wrapped(tour, first + length - 1 - offset)
        tour.order[i], tour.order[j] = tour.order[j], tour.order[i]
        tour.place[tour.order[i]], tour.place[tour.order[j]] = i, j


@lean_kernel
def _turn_round(tour: _Tour, i: int, j: int) -> None:
    """Reverses the shorter of the two stretches between two cuts."""
    length = _wrapped(tour, j - i)
    is_shorter = 2 * length < len(tour.order)
    _reverse(tour, i if is_shorter else j, length if is_shorter else len(tour.order) - length)


@lean_kernel
def _exchange(tour: _Tour, i: int, j: int, k: int) -> None:
    """Swaps the two shorter of the three stretches between three cuts."""
    if _wrapped(tour, j - i) > _wrapped(tour, k - i):
        j, k = k, j
    while _wrapped(tour, i - k) < max(_wrapped(tour, j - i), _wrapped(tour, k - j)):
        i, j, k = j, k, i
    _reverse(tour, i, _wrapped(tour, j - i))
    _reverse(tour, j, _wrapped(tour, k - j))
    _reverse(tour, i, _wrapped(tour, k - i))


@lean_kernel
def _improve(tour: _Tour, a: int, step: int) -> bool:
    """Makes the first move that shortens the tour a b … d c … f e, read in the direction of `step`."""
    b, nearest = _next(tour, a, step), tour.nearest[0 if step > 0 else 1]
    for c in nearest[a]:
        gain = _leg(tour, a, b, step) - _leg(tour, a, c, step)
        if gain <= 0:
            break
        after, d = _next(tour, c, step), _next(tour, c, -step)
        if tour.is_symmetric and gain + tour.costs[c, after] - tour.costs[b, after] > tour.least_gain:
            _turn_round(tour, _cut(tour, a, b), _cut(tour, c, after))
            return True
        gain += _leg(tour, d, c, step)
        for city in nearest[d]:
            left = gain - _leg(tour, d, city, step)
            if left <= 0:
                break
            stops, room = _stops_between(tour, c, city, step), _stops_between(tour, c, a, step)
            f, e = _next(tour, city, -step), city
            if 0 < stops <= room and left + _leg(tour, f, e, step) - _leg(tour, f, b, step) > tour.least_gain:
                _exchange(tour, _cut(tour, a, b), _cut(tour, d, c), _cut(tour, f, e))
                return True
            f, e = city, _next(tour, city, step)
            if (
                tour.is_symmetric
                and stops < room
                and left + tour.costs[f, e] - tour.costs[b, e] > tour.least_gain
            ):
                _exchange(tour, _cut(tour, a, b), _cut(tour, d, c), _cut(tour, f, e))
                _turn_round(tour, _cut(tour, f, b), _cut(tour, d, e))
                return True
    return False


@lean_kernel
def _kick(tour: _Tour, state: RandomState) -> None:
    """The double bridge: three stretches in a row change order, which no single move undoes."""
    count = len(tour.order)
    longest = 1 + random_below(state, min(_LONGEST_KICKED, (count - 2) // 3))
    first, total = random_below(state, count), 0
    for _ in range(3):
        start, length = _wrapped(tour, first + total), 1 + random_below(state, longest)
        end = _wrapped(tour, start + length)
        _cut(tour, tour.order[start - 1], tour.order[start])
        _cut(tour, tour.order[end - 1], tour.order[end])
        _reverse(tour, start, length)
        total += length
    _reverse(tour, first, total)


@lean_kernel
def _length(costs: Floats, order: Integers) -> float:
    total = 0.0
    for place in range(len(order)):
        total += costs[order[place - 1], order[place]]
    return total


@lean_kernel
def _iterate(
    tour: _Tour, best: Integers, kept: Integers, kicks: int, heat: float, state: RandomState
) -> float:
    """Kicks and improves the tour, going back to `kept` if that did not pay. Gives the length of `best`."""
    record, present = _length(tour.costs, best), _length(tour.costs, kept)
    for _ in range(kicks):
        _kick(tour, state)
        while tour.waiting[-1]:
            tour.waiting[-1] -= 1
            city = tour.waiting[tour.waiting[-1]]
            tour.is_waiting[city] = False
            for step in (1, -1):
                _improve(tour, city, step)
        length = _length(tour.costs, tour.order)
        is_kept = length < present - heat * math.log(1 - random_share(state))
        for place in range(len(kept)):
            if length < record:
                best[place] = tour.order[place]
            if is_kept:
                kept[place] = tour.order[place]
            tour.order[place], tour.place[kept[place]] = kept[place], place
        record, present = min(record, length), length if is_kept else present
    return record
