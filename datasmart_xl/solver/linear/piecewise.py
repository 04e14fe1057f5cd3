"""Exact linear forms of the largest of several values, a comparison, a product and rounding down."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from datasmart_xl.solver.linear.affine import ONE, ZERO, Affine, combination, total
from datasmart_xl.solver.linear.draft import Draft, NotLinear, Rule

_MOST_BITS = 64
_WIDEST_SQUARE = 100


class Pieces:
    """`lacks_bounds` is set where a value could not be written for want of a bound, and was left free."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.lacks_bounds = False
        self._truths: dict[object, Affine] = {}
        self._tested: dict[int, Affine] = {}
        self._gates: dict[object, Affine] = {}
        self._bits: dict[int, list[Affine]] = {}

    def alias(self, value: Affine) -> Affine:
        column = self.draft.column(*self.draft.span(value), step=self.draft.step_of(value))
        return self.draft.define(
            column, floor=lambda: [Rule(value - column)], ceiling=lambda: [Rule(column - value)]
        )

    def largest(self, values: Sequence[Affine]) -> Affine:
        spans = [self.draft.span(value) for value in values]
        surest = max(range(len(values)), key=lambda index: spans[index])
        low = spans[surest][0]
        rivals = [value for index, value in enumerate(values) if index == surest or spans[index][1] > low]
        if len(rivals) == 1:
            return rivals[0]
        high = max(high for _, high in spans)
        column = self.draft.column(low, high, step=self.draft.step_of(*rivals))
        return self.draft.define(
            column,
            floor=lambda: [Rule(rival - column) for rival in rivals],
            ceiling=partial(self._no_more_than_one_of, column, rivals),
        )

    def smallest(self, values: Sequence[Affine]) -> Affine:
        return -self.largest([-value for value in values])

    def _no_more_than_one_of(self, column: Affine, rivals: list[Affine]) -> Iterator[Rule]:
        if all(map(self.draft.is_truth, rivals)):
            yield Rule(column - total(rivals))
        elif all(self.draft.is_truth(-rival) for rival in rivals):
            yield Rule(column - total(rivals) - (len(rivals) - 1))
        elif len(rivals) == 2:
            (first, second), second_wins = rivals, self.draft.column(0, 1, integer=True)
            yield Rule(column - first, second_wins, second - first)
            yield Rule(column - second, ONE - second_wins, first - second)
        else:
            losers = [self.draft.column(0, 1, integer=True) for _ in rivals]
            yield Rule(total(losers) - (len(rivals) - 1))
            for rival, loses in zip(rivals, losers, strict=True):
                yield Rule(column - rival, loses, column - rival)

    def not_positive(self, value: Affine) -> Affine:
        """1 where `value <= 0`, and 0 elsewhere."""
        steps = self.draft.in_steps(value)
        low, high = self.draft.span(steps or value)
        if high <= 0 or low > 1e-9 * max(abs(value.constant), 1):
            return ONE if high <= 0 else ZERO
        if steps and (low, high) == (0, 1):
            return ONE - steps
        if steps and (opposite := self._truths.get((ONE - steps).key)):
            return ONE - opposite
        key = (steps or value).key
        if key not in self._truths:
            truth = self.draft.column(0, 1, integer=True)
            self._tested[self.draft.width - 1] = value
            self._truths[key] = self.draft.define(
                truth,
                floor=lambda: [self.draft.above_zero(value, truth)],
                ceiling=lambda: [self.draft.at_most_zero(value, ONE - truth)],
            )
        return self._truths[key]

    def know(self, value: Affine, truth: Affine) -> None:
        """Records what `not_positive(value)` is, so that it needs no binary of its own."""
        self._truths[(self.draft.in_steps(value) or value).key] = truth

    def is_zero(self, value: Affine) -> Affine:
        at_most, at_least = self.not_positive(value), self.not_positive(-value)
        if not (at_most.terms and at_least.terms):
            return at_most + at_least - 1
        return self.smallest([at_most, at_least])

    def rounded_down(self, value: Affine) -> Affine:
        if self.draft.is_whole(value):
            return value
        low, high = self.draft.span(value)
        column = self.draft.column(float(np.floor(low - 1e-9)), float(np.floor(high + 1e-9)), integer=True)
        return self.draft.define(
            column,
            floor=lambda: [self.draft.above_zero(column + 1 - value)],
            ceiling=lambda: [self.draft.at_most_zero(column - value)],
        )

    def square(self, value: Affine) -> Affine:
        """A whole number's square is the largest of the chords between neighbouring squares."""
        low, high = self.draft.span(value)
        if self.draft.is_whole(value) and 0 < high - low <= _WIDEST_SQUARE:
            return self.largest([value * (2 * k + 1) - k * (k + 1) for k in range(int(low), int(high))])
        return self.product(value, value)

    def product(self, first: Affine, second: Affine) -> Affine:
        """Linear where one factor is made of few binaries, or of integers that few binaries can spell."""
        for factor, other in ((first, second), (second, first)):
            low, high = self.draft.span(factor)
            if low == high:
                return other * low
        for factor, other in ((first, second), (second, first)):
            if self.draft.is_truth(factor):
                return self._gate(factor, other)
        factor, other = sorted((first, second), key=self._bit_count)
        if self._bit_count(factor) <= _MOST_BITS:
            parts = [(factor.constant, other)]
            for column, weight in factor.terms.items():
                parts.append((weight * self.draft.lower[column], other))
                parts += [
                    (weight * self.draft.step[column] * 2**k, self._gate(bit, other))
                    for k, bit in enumerate(self._spell(column))
                ]
            return combination(parts)
        unbounded = (side for side in (first, second) if math.isinf(np.ptp(self.draft.span(side))))
        if not any(all(self.draft.step[column] for column in side.terms) for side in unbounded):
            raise NotLinear
        self.lacks_bounds = True
        return self.draft.column(
            -math.inf, math.inf, step=self.draft.step_of(first) * self.draft.step_of(second)
        )

    def choose(self, truth: Affine, if_true: Affine, otherwise: Affine) -> Affine:
        """An IF. It takes one product, unless that would need `otherwise` bounded from both sides."""
        if self.draft.is_pinned(otherwise) or self._kink(truth, if_true - otherwise):
            return otherwise + self.product(truth, if_true - otherwise)
        return self.product(truth, if_true) + self.product(ONE - truth, otherwise)

    def _bit_count(self, value: Affine) -> float:
        draft = self.draft
        if not all(draft.step[column] for column in value.terms):
            return math.inf
        return sum(
            np.ceil(np.log2((draft.upper[column] - draft.lower[column]) / draft.step[column] + 1))
            for column in value.terms
        )

    def _spell(self, column: int) -> list[Affine]:
        """The binary digits of how many steps a column is above its lower bound."""
        rise = Affine({column: 1.0}, -self.draft.lower[column]) * (1 / self.draft.step[column])
        if self.draft.is_truth(rise):
            return [rise]
        if column not in self._bits:
            count = int(self._bit_count(rise))
            bits = self._bits[column] = [self.draft.column(0, 1, integer=True) for _ in range(count)]
            spelled = combination((2.0**k, bit) for k, bit in enumerate(bits))
            self.draft.rules += [Rule(rise - spelled), Rule(spelled - rise)]
            self.draft.hold([(column, True), (column, False)])
        return self._bits[column]

    def _gate(self, truth: Affine, value: Affine) -> Affine:
        """`value` where `truth` is 1, and 0 where it is 0."""
        if not value.terms or not truth.terms:
            return truth * value.constant if truth.terms else value * truth.constant
        kink = self._kink(truth, value)
        if list(truth.terms.values()) == [-1] and (kink or self.draft.is_pinned(value)):
            return value - self._gate(ONE - truth, value)
        if kink:
            tested, ratio, jump = kink
            return self.smallest([tested, ZERO]) * ratio + truth * jump
        scale = value.terms[min(value.terms)] if len(value.terms) == 1 else 1.0
        varying = Affine({column: weight / scale for column, weight in value.terms.items()})
        key = frozenset([truth.key, varying.key])
        if key not in self._gates:
            self._gates[key] = truth if len(key) == 1 else self._new_gate(truth, varying)
        return combination([(scale, self._gates[key]), (value.constant, truth)])

    def _kink(self, truth: Affine, value: Affine) -> tuple[Affine, float, float] | None:
        """As in IF(x>0,x,0): a value switched off just as it reaches 0 is a MIN, often a convex one.

        Gives what the truth, or its opposite, tests; and `value` as a multiple of that plus a jump.
        """
        tested = self._tested.get(min(truth.terms)) if len(truth.terms) == 1 else None
        if tested is None or tested.terms.keys() != value.terms.keys():
            return None
        column = min(value.terms)
        ratio = value.terms[column] / tested.terms[column]
        rest = value - tested * ratio
        jump = 0.0 if abs(rest.constant) <= 1e-14 * abs(value.constant) else rest.constant
        return None if rest.terms or (jump and self.draft.span(tested)[0] < 0) else (tested, ratio, jump)

    def _new_gate(self, truth: Affine, value: Affine) -> Affine:
        if self.draft.is_truth(value):
            return self.smallest([truth, value])
        low, high = self.draft.span(value)
        column = self.draft.column(min(low, 0), max(high, 0), step=self.draft.step_of(value))
        off = ONE - truth
        return self.draft.define(
            column,
            floor=lambda: [Rule(value - column, off, value), Rule(-column, truth, -value)],
            ceiling=lambda: [Rule(column - value, off, -value), Rule(column, truth, value)],
        )
