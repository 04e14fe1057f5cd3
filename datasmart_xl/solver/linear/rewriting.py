"""Each node that is not a sum, as a linear expression over the columns of a draft."""

import math
import operator
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from datasmart_xl.compiler.graph import NOT_A_NUMBER, ExpressionGraph, Floats, Integers, Op
from datasmart_xl.solver.linear.affine import ONE, ZERO, Affine, as_matrix, combination, total
from datasmart_xl.solver.linear.draft import Draft, NotLinear, Rule
from datasmart_xl.solver.linear.piecewise import Pieces
from datasmart_xl.solver.linear.substitution import Sums

_LINEAR = (Op.INPUT, Op.CONSTANT, Op.SUM)
_REWRITTEN = (
    *(Op.MULTIPLY, Op.DIVIDE, Op.SQUARE, Op.ABS, Op.FLOOR, Op.LESS, Op.LESS_EQUAL, Op.EQUAL),
    *(Op.IF, Op.IFERROR, Op.MIN, Op.MAX, Op.TABLE, Op.PICK, Op.MATCH, Op.NUMBER_OR, Op.DECODE),
)
_COMPARISONS = {Op.LESS: operator.lt, Op.LESS_EQUAL: operator.le, Op.EQUAL: operator.eq}
_LONGEST_TABLE = 50

# Pairs of a truth and what a cell holds when it is 1. Just one of the truths is.
Cases: TypeAlias = list[tuple[Affine, Affine]]


def is_linear(graph: ExpressionGraph) -> bool:
    """Whether the graph is linear as written, with no need of a rewrite."""
    return bool(np.isin(graph.nodes.op, _LINEAR).all())


def refuse_curves(graph: ExpressionGraph) -> None:
    curved = np.flatnonzero(~np.isin(graph.nodes.op, _LINEAR + _REWRITTEN))
    if len(curved):
        raise NotLinear(int(curved[0]))


class Rewriter:
    """Where the sheet would give an error, a rewrite gives some number. That only widens the program.

    `ratios` holds the numerator and denominator of each column that stands for a quotient.
    """

    def __init__(self, graph: ExpressionGraph, sums: Sums, draft: Draft) -> None:
        self.graph, self.draft, self.pieces = graph, draft, Pieces(draft)
        self.ratios: dict[int, tuple[Affine, Affine]] = {}
        self._leaves: dict[int, Affine] = {}
        self._worded: dict[int, Cases] = {}
        self._tables: dict[int, list[Affine]] = {}
        self._may_fail = False
        kept, others = np.flatnonzero(sums.kept), np.flatnonzero(~np.isin(graph.nodes.op, _LINEAR))
        if not len(kept) + len(others):
            return
        counts: Integers = np.diff(graph.nodes.start).astype(np.int64)
        arguments = graph.nodes.arguments[np.repeat(~np.isin(graph.nodes.op, _LINEAR), counts)].astype(
            np.int64
        )
        forms, constants = sums.expand(vstack([sums.weights[kept], sums.of_nodes(arguments)], format="csr"))
        constants[: len(kept)] += sums.offset[kept]
        ends = np.cumsum(np.concatenate([np.ones(len(kept), int), counts[others]])).tolist()
        rows = dict(zip([*kept.tolist(), *others.tolist()], pairwise([0, *ends]), strict=True))
        for node in sorted(rows):
            try:
                self._rewrite(node, [self._read(forms, constants, row) for row in range(*rows[node])])
            except NotLinear as reason:
                raise NotLinear(node) from reason

    def over_columns(self, forms: csr_array) -> tuple[csr_array, Floats]:
        """Weights on leaves, as weights on the draft's columns and a constant."""
        if self._worded and forms[:, list(self._worded)].nnz:
            raise NotLinear
        leaves, constants = as_matrix(list(self._leaves.values()), self.draft.width)
        direct, rest = forms[:, : self.graph.inputs], forms[:, list(self._leaves)]
        direct.resize(forms.shape[0], self.draft.width)
        return direct + rest @ leaves, rest @ constants

    def _read(self, forms: csr_array, constants: Floats, row: int) -> Affine | Cases:
        entries = slice(forms.indptr[row], forms.indptr[row + 1])
        terms = dict(zip(forms.indices[entries].tolist(), forms.data[entries].tolist(), strict=True))
        if worded := terms.keys() & self._worded.keys():
            if list(terms.values()) != [1] or constants[row]:
                raise NotLinear
            return self._worded[worded.pop()]
        made = [(terms.pop(leaf), self._leaves[leaf]) for leaf in terms.keys() & self._leaves.keys()]
        direct = Affine(terms, float(constants[row]))
        return combination([(1.0, direct), *made]) if made else direct

    def _rewrite(self, node: int, values: list[Affine | Cases]) -> None:
        op = Op(self.graph.nodes.op[node])
        plain = [value for value in values if isinstance(value, Affine)]
        if op not in (Op.TABLE, Op.PICK, Op.MATCH):
            found = self._case_by_case(op, values)
            if isinstance(found, Affine):
                self._leaves[node] = found
            else:
                self._worded[node] = found
        elif len(plain) < len(values) or len(values) > _LONGEST_TABLE:
            raise NotLinear
        elif op == Op.TABLE:
            self._tables[node] = plain
        else:
            table = self._tables[int(self.graph.arguments(node)[1])]
            self._leaves[node] = self._pick(plain[0], table) if op == Op.PICK else self._match(plain, table)

    def _case_by_case(self, op: Op, values: list[Affine | Cases]) -> Affine | Cases:
        """Follows a value that may be text, as in IF(x>0,x,""), until it is a number again."""
        plain = [value for value in values if isinstance(value, Affine)]
        if len(plain) == len(values) and _are_numbers(plain[:1] if op == Op.IFERROR else plain):
            return self._value(op, plain)
        if op == Op.IF and isinstance(values[0], Affine) and _are_numbers([values[0]]):
            truth = self._truth(values[0])
            branches = [(truth, values[1]), (ONE - truth, values[2])]
        elif len(plain) == len(values):
            return _with_text(op, plain[0], plain[-1])
        elif len(values) <= 2 or op == Op.IF:
            at, cases = next((at, value) for at, value in enumerate(values) if isinstance(value, list))
            branches = [
                (when, self._case_by_case(op, [*values[:at], value, *values[at + 1 :]]))
                for when, value in cases
            ]
        else:
            raise NotLinear
        found = [
            (self.pieces.product(when, also), value)
            for when, branch in branches
            if when != ZERO
            for also, value in ([(ONE, branch)] if isinstance(branch, Affine) else branch)
        ]
        if len(found) > _LONGEST_TABLE:
            raise NotLinear
        numeric = _are_numbers(value for _, value in found)
        return total(self.pieces.product(when, value) for when, value in found) if numeric else found

    def _truth(self, value: Affine) -> Affine:
        return value if self.draft.is_truth(value) else ONE - self.pieces.is_zero(value)

    def _value(self, op: Op, values: list[Affine]) -> Affine:
        pieces, a, b = self.pieces, values[0], values[-1]
        match op:
            case Op.SUM:
                return pieces.alias(a)
            case Op.MAX:
                return pieces.largest(values)
            case Op.MIN:
                return pieces.smallest(values)
            case Op.ABS:
                return self._magnitude(a)
            case Op.FLOOR:
                return pieces.rounded_down(a)
            case Op.LESS_EQUAL:
                return pieces.not_positive(a - b)
            case Op.LESS:
                return ONE - pieces.not_positive(b - a)
            case Op.EQUAL:
                return pieces.is_zero(a - b)
            case Op.IF:
                return pieces.choose(self._truth(a), values[1], b)
            case Op.NUMBER_OR | Op.DECODE:
                return a
            case Op.IFERROR if not self._may_fail:
                return a
            case Op.MULTIPLY:
                return pieces.product(a, b)
            case Op.SQUARE:
                return pieces.square(a)
            case Op.DIVIDE:
                return self._ratio(a, b)
        raise NotLinear

    def _magnitude(self, value: Affine) -> Affine:
        low, high = self.draft.span(value)
        if low >= 0 or high <= 0:
            return value if low >= 0 else -value
        column = self.pieces.largest([value, -value])
        self.draft.lower[min(column.terms)] = 0.0
        return column

    def _ratio(self, numerator: Affine, denominator: Affine) -> Affine:
        """A free column for a ratio. A constraint on it alone is multiplied through by the denominator."""

        def refuse() -> list[Rule]:
            raise NotLinear

        if self.draft.span(denominator)[0] < 0:
            raise NotLinear
        self._may_fail = True
        self.ratios[self.draft.width] = numerator, denominator
        return self.draft.define(self.draft.column(-math.inf, math.inf), floor=refuse, ceiling=refuse)

    def _pick(self, place: Affine, table: list[Affine]) -> Affine:
        low, high = self.draft.span(place)
        self._may_fail |= low < 0 or high >= len(table)
        first, last = int(np.clip(low, 0, len(table) - 1)), int(np.clip(high + 1e-9, 0, len(table) - 1))
        if not _are_numbers(table[first : last + 1]):
            raise NotLinear
        rises = (
            self.pieces.product(self.pieces.not_positive(-place + k), table[k] - table[k - 1])
            for k in range(first + 1, last + 1)
        )
        return total([table[first], *rises])

    def _match(self, values: list[Affine], table: list[Affine]) -> Affine:
        key, _, order = values
        marks = [entry.constant for entry in table]
        if order.terms or any(entry.terms for entry in table) or not _are_numbers([key, *table]):
            raise NotLinear
        if not order.constant:
            self._may_fail = True
            return combination((marks.index(mark), self.pieces.is_zero(key - mark)) for mark in set(marks))
        sign = math.copysign(1, order.constant)
        if any(sign * earlier > sign * later for earlier, later in pairwise(marks)):
            raise NotLinear
        self._may_fail |= self.draft.span((key - marks[0]) * sign)[0] < 0
        reached = [self.pieces.not_positive((-key + mark) * sign) for mark in marks[1:]]
        place = total(reached)
        for k, truth in enumerate(reached, 1):
            self.pieces.know(-place + k, truth)
        return place


def _are_numbers(values: Iterable[Affine]) -> bool:
    """Whether all are numbers, and none is an error or the code for a text."""
    return all(abs(value.constant) < NOT_A_NUMBER for value in values)


def _with_text(op: Op, a: Affine, b: Affine) -> Affine:
    """An operation on at least one code. Codes dwarf all numbers, so constants settle a comparison."""
    if not all(_are_numbers([value]) or not (value.terms or math.isnan(value.constant)) for value in (a, b)):
        raise NotLinear
    if op == Op.NUMBER_OR:
        return a if _are_numbers([a]) else b
    if op not in _COMPARISONS:
        raise NotLinear
    return ONE if _COMPARISONS[op](a.constant, b.constant) else ZERO
