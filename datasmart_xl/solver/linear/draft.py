"""A program in the making: the decisions, and further columns that stand for piecewise linear values.

Such a column has two sets of rules. Its floor keeps it from falling below the value that it stands for, and
its ceiling from rising above it. Only a side that the model could gain by crossing is written out. So a MAX
in a cost, which needs just its floor, takes no binaries and no big M.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import TypeAlias

from datasmart_xl.compiler.graph import Flags, Floats
from datasmart_xl.solver.linear.affine import ZERO, Affine

_FINEST_STEP = 100_000


class NotLinear(Exception):
    """The model has no exact linear form. `node` is a part that stands in the way, if one is known."""

    def __init__(self, node: int | None = None) -> None:
        self.node = node


class NeedsBounds(NotLinear):
    """The model would have a linear form if its decisions were bounded."""


class Edge(Enum):
    """What happens on the sheet when a rule holds with nothing to spare."""

    SAFE = 0
    BORDERLINE = 1  # Rounding error could tip a comparison the wrong way.
    STRICT = 2  # The comparison goes the wrong way, though the linear form cannot tell.


@dataclass(frozen=True, slots=True)
class Rule:
    """`excess <= 0` where `release` is 0. Where `release` is 1, `excess` is known to be at most `worst`."""

    excess: Affine
    release: Affine = ZERO
    worst: Affine = ZERO
    edge: Edge = Edge.SAFE


Side: TypeAlias = Callable[[], Iterable[Rule]]


class Draft:
    """`integer` columns are declared so. A column with a `step` stands for a whole multiple of it."""

    def __init__(self, lower: Floats, upper: Floats, integer: Flags) -> None:
        self.lower: list[float] = lower.tolist()
        self.upper: list[float] = upper.tolist()
        self.integer: list[bool] = integer.tolist()
        self.step: list[float] = integer.astype(float).tolist()
        self._decisions = len(lower)
        self.rules: list[Rule] = []
        self._unwritten: dict[tuple[int, bool], Side] = {}

    @property
    def width(self) -> int:
        return len(self.lower)

    def column(self, lower: float, upper: float, *, integer: bool = False, step: float = 0) -> Affine:
        self.lower.append(lower)
        self.upper.append(upper)
        self.integer.append(integer)
        self.step.append(1.0 if integer else step)
        return Affine({self.width - 1: 1.0})

    def define(self, column: Affine, *, floor: Side, ceiling: Side) -> Affine:
        (index,) = column.terms
        self._unwritten |= {(index, True): floor, (index, False): ceiling}
        return column

    def hold(self, pushes: Iterable[tuple[int, bool]]) -> None:
        """Write the rules that resist each (column, whether it is pushed down), and those they rely on."""
        pending = list(pushes)
        while pending:
            push = pending.pop()
            for rule in self._unwritten.pop(push, tuple)():
                if rule.release.terms and self.span(rule.worst)[1] <= 0:
                    rule = Rule(rule.excess, edge=rule.edge)
                self.rules.append(rule)
                terms = [*rule.excess.terms.items(), *(-rule.release).terms.items()]
                pending += [(column, weight > 0) for column, weight in terms if column != push[0]]

    def span(self, value: Affine) -> tuple[float, float]:
        low = high = value.constant
        for column, weight in value.terms.items():
            least, most = weight * self.lower[column], weight * self.upper[column]
            low, high = (low + least, high + most) if weight > 0 else (low + most, high + least)
        return low, high

    def is_pinned(self, value: Affine) -> bool:
        """Whether the value reads only decisions, and so needs no rules to hold it in place."""
        return all(column < self._decisions for column in value.terms)

    def is_whole(self, value: Affine) -> bool:
        return all(move and not move % 1 for move in self._moves(value)) and not value.constant % 1

    def is_truth(self, value: Affine) -> bool:
        low, high = self.span(value)
        return low >= 0 and high <= 1 and self.is_whole(value)

    def step_of(self, *values: Affine) -> float:
        """A number of which all these are always whole multiples, or 0 if none is known."""
        if all(map(self.is_whole, values)):
            return 1.0
        constants = [value.constant for value in values if value.constant]
        return _common_step({*constants, *(move for value in values for move in self._moves(value))})

    def in_steps(self, value: Affine) -> Affine | None:
        """A whole number that is at most 0 just where `value` is, if `value` moves only in equal steps."""
        step = _common_step(set(self._moves(value)))
        if not step:
            return None
        moves = zip(value.terms, self._moves(value), strict=True)
        constant = value.constant / step
        return Affine(
            {column: round(move / step) / self.step[column] for column, move in moves},
            float(math.ceil(constant - 1e-14 * max(abs(constant), 1))),
        )

    def _moves(self, value: Affine) -> Iterator[float]:
        return (weight * self.step[column] for column, weight in value.terms.items())

    def at_most_zero(self, value: Affine, release: Affine = ZERO) -> Rule:
        if steps := self.in_steps(value):
            return Rule(steps, release, steps)
        return Rule(value, release, value, Edge.BORDERLINE if self.span(value)[0] < 0 else Edge.SAFE)

    def above_zero(self, value: Affine, release: Affine = ZERO) -> Rule:
        if steps := self.in_steps(value):
            return Rule(-steps + 1, release, -steps + 1)
        return Rule(-value, release, -value, Edge.STRICT)


def _common_step(moves: set[float]) -> float:
    unit, parts = min(map(abs, moves), default=0), 1
    if not unit:
        return 0.0
    largest = max(map(abs, moves)) / unit
    for ratio in (move / unit for move in moves):
        near = Fraction(ratio).limit_denominator(_FINEST_STEP)
        parts = math.lcm(parts, near.denominator)
        if abs(near - ratio) > 1e-14 * abs(ratio) or parts * largest > _FINEST_STEP:
            return 0.0
    return unit / parts
