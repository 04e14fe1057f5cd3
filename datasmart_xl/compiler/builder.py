"""Arithmetic on terms. It adds nodes only where an input is involved, and works constants out at once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from datasmart_xl.compiler.evaluation import fold, fold_match
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Flags, Floats, Integers, Nodes, Op, TrialFunction
from datasmart_xl.compiler.terms import LOGICAL, NUMBER, Terms, Texts, aligned, stacked, where

Operand: TypeAlias = Terms | float


def _terms(operand: Operand) -> Terms:
    return operand if isinstance(operand, Terms) else Terms.constant(operand)


def _flat(array: Any) -> Any:
    """A fresh array of the one type that kernels are compiled for."""
    return np.array(array, order="C").reshape(-1)


class Builder:
    """`origins` holds the cell key of each copy of the formula being compiled.

    Nodes may be added in any order: `ordering.py` sorts them. Arithmetic expects numbers, not codes.
    """

    def __init__(self, texts: Texts, for_trials: bool = False) -> None:
        self.texts, self.for_trials = texts, for_trials
        self.calls: list[TrialFunction] = []
        self.origins: Integers = np.zeros(1, np.int64)
        self.size = 0
        self._blocks: list[tuple[Any, ...]] = []

    def emit(
        self,
        op: Op,
        made: Flags,
        arguments: ArrayLike = (),
        counts: ArrayLike = 0,
        weights: ArrayLike = 0.0,
        offset: ArrayLike = 0.0,
    ) -> Integers:
        """A node wherever `made` is set, and -1 elsewhere. The other arrays cover only those nodes."""
        places = np.flatnonzero(made)
        count, edges = len(places), np.asarray(arguments, np.int64).reshape(-1)
        node = np.full(made.shape, -1)
        if count:
            node.reshape(-1)[places] = np.arange(self.size, self.size + count)
            self.size += count
            origin = self.origins[places // (made.size // len(made)) % len(self.origins)]
            self._blocks.append(
                (
                    np.full(count, op, np.uint8),
                    np.full(count, counts, np.int64),
                    edges,
                    np.full(len(edges), weights, np.float64),
                    np.full(count, offset, np.float64),
                    origin,
                )
            )
        return node

    def finish(self) -> tuple[Nodes, Integers]:
        """All nodes so far, and the cell key of each."""
        op, counts, arguments, weights, offset, origin = map(np.concatenate, zip(*self._blocks, strict=True))
        start = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
        return Nodes(op, start, arguments.astype(np.uint32), weights, offset), origin

    def nodes(self, terms: Terms, wanted: Flags | None = None) -> Integers:
        """A node for each wanted term, made if need be."""
        wanted = np.ones(terms.shape, bool) if wanted is None else wanted
        node, varies = terms.node, terms.varies
        fixed = wanted & ~varies
        if fixed.any():
            node = np.where(fixed, self.emit(Op.CONSTANT, fixed, offset=terms.offset[fixed]), node)
        moved = wanted & varies & ((terms.scale != 1) | (terms.offset != 0))
        if moved.any():
            sums = self.emit(Op.SUM, moved, node[moved], 1, terms.scale[moved], terms.offset[moved])
            node = np.where(moved, sums, node)
        return node

    def combine(self, op: Op, made: Flags, *operands: Terms, otherwise: Terms, kind: Any = NUMBER) -> Terms:
        """A node over the operands wherever `made` is set."""
        if not made.any():
            return otherwise
        arguments = np.stack([self.nodes(term.spread(made.shape), made)[made] for term in operands], axis=1)
        result = Terms.of_nodes(self.emit(op, made, arguments, len(operands)), kind)
        return result if made.all() else where(made, result, otherwise)

    def apply(self, op: Op, *operands: Operand) -> Terms:
        """Applies one of the operations from MULTIPLY to DECODE."""
        terms = aligned(*map(_terms, operands))
        kind = LOGICAL if Op.LESS <= op <= Op.EQUAL else NUMBER
        values = np.empty(terms[0].shape)
        fold(int(op), _flat(terms[0].offset), _flat(terms[-1].offset), values.reshape(-1))
        made = terms[0].varies | terms[-1].varies
        return self.combine(op, made, *terms, otherwise=Terms.constant(values, kind), kind=kind)

    def add(self, first: Operand, second: Operand) -> Terms:
        a, b = aligned(_terms(first), _terms(second))
        merged = _affine(np.maximum(a.node, b.node), a.scale + b.scale, a.offset + b.offset)
        made = a.varies & b.varies & (a.node != b.node)
        if not made.any():
            return merged
        arguments = np.stack([a.node[made], b.node[made]], axis=1)
        weights = np.stack([a.scale[made], b.scale[made]], axis=1).reshape(-1)
        sums = self.emit(Op.SUM, made, arguments, 2, weights, merged.offset[made])
        return where(made, Terms.of_nodes(sums), merged)

    def subtract(self, first: Operand, second: Operand) -> Terms:
        return self.add(first, self.negate(second))

    def negate(self, operand: Operand) -> Terms:
        a = _terms(operand)
        return _affine(a.node, -a.scale, 0 - a.offset)

    def multiply(self, first: Operand, second: Operand) -> Terms:
        a, b = aligned(_terms(first), _terms(second))
        scale = a.scale * b.offset + b.scale * a.offset
        scaled = _affine(np.maximum(a.node, b.node), scale, a.offset * b.offset)
        return self.combine(Op.MULTIPLY, a.varies & b.varies, a, b, otherwise=scaled)

    def divide(self, first: Operand, second: Operand) -> Terms:
        a, b = aligned(_terms(first), _terms(second))
        scaled = _affine(a.node, a.scale / b.offset, a.offset / b.offset)
        return self.combine(Op.DIVIDE, b.varies, a, b, otherwise=scaled)

    def power(self, base: Operand, exponent: Operand) -> Terms:
        a, b = _terms(base), _terms(exponent)
        if b.shape == (1, 1, 1) and b.is_constant and b.offset.item() in (0.5, 1, 2):
            power = b.offset.item()
            return a.as_kind(NUMBER) if power == 1 else self.apply(Op.SQUARE if power == 2 else Op.SQRT, a)
        a, b = aligned(a, b)
        return where(~b.varies & (b.offset == 1), a.as_kind(NUMBER), self.apply(Op.POWER, a, b))

    def choose(self, condition: Terms, if_true: Operand, if_false: Operand) -> Terms:
        """Wherever the condition varies, both branches must be of one kind."""
        condition, yes, no = aligned(condition, _terms(if_true), _terms(if_false))
        settled = where(np.isnan(condition.offset), condition, where(condition.offset != 0, yes, no))
        return self.combine(Op.IF, condition.varies, condition, yes, no, otherwise=settled, kind=yes.kind)

    def if_error(self, value: Terms, instead: Operand) -> Terms:
        value, other = aligned(value, _terms(instead))
        settled = where(np.isnan(value.offset), other, value)
        return self.combine(Op.IFERROR, value.varies, value, other, otherwise=settled, kind=value.kind)

    def total(self, terms: Terms, only: Flags | None = None) -> Terms:
        """Sums along the last axis, of the entries that `only` marks."""
        offset, varies = terms.offset, terms.varies
        if only is not None:
            offset, varies = np.where(only, offset, 0), varies & only
            terms = terms.spread(varies.shape)
        constant, counts = offset.sum(axis=-1), varies.sum(axis=-1)
        made = (counts > 0) & np.isfinite(constant)
        edges = varies & made[..., None]
        sums = self.emit(Op.SUM, made, terms.node[edges], counts[made], terms.scale[edges], constant[made])
        return _affine(sums, made.astype(np.float64), np.where(made, 0, constant))

    def extreme(self, op: Op, terms: Terms) -> Terms:
        """MIN or MAX along the last axis. A constant that loses by NOT_A_NUMBER is no entry."""
        sign = 1 if op == Op.MIN else -1
        varies = terms.varies
        best = sign * np.where(varies, NOT_A_NUMBER, sign * terms.offset).min(axis=-1, initial=NOT_A_NUMBER)
        made = varies.any(axis=-1) & ~np.isnan(best)
        listed = np.concatenate([varies, (sign * best < NOT_A_NUMBER)[..., None]], axis=-1) & made[..., None]
        last = self.nodes(Terms.constant(best), listed[..., -1])
        nodes = np.concatenate([self.nodes(terms, listed[..., :-1]), last[..., None]], axis=-1)
        result = self.emit(op, made, nodes[listed], listed.sum(axis=-1)[made])
        return where(made, Terms.of_nodes(result), Terms.constant(best))

    def running(self, op: Op, terms: Terms) -> Terms:
        """The SUM, MIN or MAX so far at each of a row of terms, as a chain rather than a triangle."""
        entries = self.nodes(terms).reshape(-1)
        before = np.concatenate([entries[:1], self.size + np.arange(len(entries) - 1)])
        weights = np.ones(2 * len(entries))
        weights[0] = 0
        chain = self.emit(op, np.ones(terms.shape, bool), np.stack([before, entries], axis=1), 2, weights)
        accumulate = {Op.SUM: np.add, Op.MIN: np.minimum, Op.MAX: np.maximum}[op].accumulate
        so_far = Terms.constant(accumulate(terms.offset, axis=-1))
        return where(np.logical_or.accumulate(terms.varies, axis=-1), Terms.of_nodes(chain), so_far)

    def table(self, entries: Terms) -> Terms:
        """One node for each list along the last axis."""
        lists = np.ones(entries.shape[:-1], bool)
        return Terms.of_nodes(self.emit(Op.TABLE, lists, self.nodes(entries), entries.shape[-1]))

    def pick(self, place: Terms, entries: Terms) -> Terms:
        """The entry at each place, from 0. Wherever the place varies, the entries must be of one kind."""
        place, first = aligned(place, entries[..., 0])
        index: Any = self.apply(Op.FLOOR, Terms.constant(place.offset)).offset
        inside = (index >= 0) & (index < entries.shape[-1])
        index = np.where(inside, index, 0).astype(np.int64)[..., None]
        found = entries.spread(place.shape + entries.shape[-1:]).map(
            lambda a: np.take_along_axis(a, index, -1)
        )
        settled = where(inside, found[..., 0], Terms.constant(np.nan))
        if place.is_constant:
            return settled
        return self.combine(
            Op.PICK, place.varies, place, self.table(entries), otherwise=settled, kind=first.kind
        )

    def match(self, key: Terms, entries: Terms, order: Terms) -> Terms:
        """Where each coded key is among coded entries, from 0."""
        key, order, _ = aligned(key, order, entries[..., 0])
        length, lists = entries.shape[-1], entries.shape[:-1]
        which = np.broadcast_to(np.arange(np.prod(lists)).reshape(lists), key.shape)
        places = np.empty(key.shape)
        tables: Floats = _flat(entries.offset).reshape(-1, length)
        every = np.arange(length, dtype=np.uint32)
        fold_match(tables, every, _flat(which), _flat(key.offset), _flat(order.offset), places.reshape(-1))
        made = key.varies | order.varies | entries.varies.any(axis=-1)
        if not made.any():
            return Terms.constant(places)
        return self.combine(Op.MATCH, made, key, self.table(entries), order, otherwise=Terms.constant(places))

    def smallest(self, rank: Terms, entries: Terms) -> Terms:
        """The number with `rank` smaller ones among coded entries."""
        if entries.is_constant:
            ordered = np.sort(np.where(entries.offset < NOT_A_NUMBER, entries.offset, np.nan), axis=-1)
            broken = np.isnan(entries.offset).any(axis=-1, keepdims=True)
            return self.pick(rank, Terms.constant(np.where(broken, np.nan, ordered)))
        rank, table = aligned(rank, self.table(entries))
        return self.combine(Op.SMALL, np.ones(rank.shape, bool), rank, table, otherwise=rank)

    def least(self, *operands: Operand) -> Terms:
        return self.extreme(Op.MIN, stacked([_terms(operand) for operand in operands]))

    def greatest(self, *operands: Operand) -> Terms:
        return self.extreme(Op.MAX, stacked([_terms(operand) for operand in operands]))

    def opposite(self, truth: Terms) -> Terms:
        return self.subtract(1.0, truth).as_kind(LOGICAL)

    def both(self, first: Terms, second: Terms) -> Terms:
        """AND of two truths. A constant false settles it, whatever the other one is."""
        a, b = aligned(first, second)
        settled = where(np.where(a.varies, b.offset != 0, a.offset == 0), a, b)
        return self.combine(Op.MIN, a.varies & b.varies, a, b, otherwise=settled, kind=LOGICAL)


def _affine(node: Integers, scale: Floats, offset: Floats) -> Terms:
    broken = ~np.isfinite(scale + offset)
    if broken.any():
        node, scale, offset = (
            np.where(broken, -1, node),
            np.where(broken, 0, scale),
            np.where(broken, np.nan, offset),
        )
    return Terms(node, scale, offset, np.zeros(node.shape, np.int8))
