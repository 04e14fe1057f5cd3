"""The model copied once for each scenario, as one ordinary problem.

Whatever no decision reaches is a constant in each copy, so a product of a decision and a draw is linear.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.graph import NOT_A_NUMBER, ExpressionGraph, Floats, Op
from datasmart_xl.compiler.ordering import finished
from datasmart_xl.compiler.terms import ZERO, Terms, Texts, stacked, where
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.problem import Problem, Rows
from datasmart_xl.solver.uncertainty.chances import TAIL_RATIO, Chance
from datasmart_xl.solver.uncertainty.random_model import RandomModel


class ScenarioProgram:
    """`values` has a column for each scenario. Terms have a row for each, or one if no draw reaches them.

    For HiGHS, each tail's edge is a further decision, and a percentile is replaced by the mean of a tail.
    With `for_search`, both are worked out by ranking the scenarios.
    """

    @np.errstate(all="ignore")
    def __init__(self, model: RandomModel, values: Floats, for_search: bool = False) -> None:
        self.model, self.values, self.for_search = model, values, for_search
        self.size = values.shape[1]
        self._build = build = Builder(Texts())
        self._terms: dict[int, Terms] = {}
        self._edges: dict[Chance | None, Terms] = {}
        for node in np.flatnonzero(model.decided).tolist():
            build.origins = np.array([node])
            self._terms[node] = self._new_decision() if node < model.count else self._copied(node)

    @np.errstate(all="ignore")
    def problem(self, start: Floats, chances: Sequence[Chance] = ()) -> Problem:
        """Rows that are not among the `chances` hold on average. With one scenario, they simply hold."""
        base, rows, build = self.model.problem, self.model.problem.rows, self._build
        members = self.model.random_rows[[member for chance in chances for member in chance.members]]
        plain = np.setdiff1d(np.arange(len(rows)), members)
        active = [chance for chance in chances if chance.is_active]
        sides = [self._mean(self._of(node)) for row in plain for node in (rows.left[row], rows.right[row])]
        sides += [
            side for chance in active for side in (self._breach(chance), Terms.constant(chance.allowance))
        ]
        sides += [self._objective(), Terms.constant(base.model.target)]
        outputs = np.concatenate([build.nodes(side).reshape(-1) for side in sides])
        nodes, origins = build.finish()
        nodes, level, kept, outputs = finished(nodes, outputs, outputs[:0], 0)
        inputs, source = int(np.count_nonzero(nodes.op == Op.INPUT)), self.model.graph
        graph = ExpressionGraph(nodes, inputs, level, source.origin[origins[kept]], source.sheets)

        old = np.append(plain, self.model.random_rows[[chance.members[0] for chance in active]])
        relation = np.append(rows.relation[plain], np.full(len(active), Relation.AT_MOST))
        free = np.full(inputs - len(start), np.inf)
        return replace(
            base,
            graph=graph,
            objective=None if base.objective is None else int(outputs[-2]),
            target=None if base.target is None else int(outputs[-1]),
            rows=Rows(
                outputs[:-2:2],
                relation,
                outputs[1:-2:2],
                rows.constraint[old],
                rows.position[old],
                rows.is_bound[old],
            ),
            base_lower=np.append(base.base_lower, -free),
            base_upper=np.append(base.base_upper, free),
            lower=np.append(base.lower, -free),
            upper=np.append(base.upper, free),
            integer=np.append(base.integer, np.zeros(len(free), bool)),
            start=np.append(start, np.zeros(len(free))),
        )

    def _objective(self) -> Terms:
        build, model, node = self._build, self.model.model, self.model.problem.objective
        if node is None:
            return ZERO
        value, risk, sign = self._of(node), 1 - model.confidence, -1.0 if model.goal == "max" else 1.0
        if model.measure == "mean":
            return self._mean(value)
        loss = build.multiply(value, sign)
        if model.measure == "percentile" and self.for_search:
            return build.multiply(self._ranked(loss, risk), sign)
        share = risk if model.measure == "tail" else min(TAIL_RATIO * risk, 1)
        return build.multiply(self._tail_mean([loss], share, None), sign)

    def _breach(self, chance: Chance) -> Terms:
        build, rows, gaps = self._build, self.model.problem.rows, []
        for row, scale in zip(self.model.random_rows[chance.members], chance.scales.tolist(), strict=True):
            gap = build.divide(build.subtract(self._of(rows.left[row]), self._of(rows.right[row])), scale)
            gaps += [gap] if rows.relation[row] != Relation.AT_LEAST else []
            gaps += [build.negate(gap)] if rows.relation[row] != Relation.AT_MOST else []
        if chance.has_no_slack:
            return self._mean(build.greatest(*gaps, 0.0))
        return self._tail_mean(gaps, chance.tail, chance)

    def _tail_mean(self, losses: list[Terms], share: float, owner: Chance | None) -> Terms:
        """The mean of the worst scenarios, each of which is as bad as the largest of its losses."""
        build = self._build
        if share >= 1 or self.size == 1 or all(len(loss.node) == 1 for loss in losses):
            return self._mean(build.greatest(*losses))
        if not self.for_search and owner not in self._edges:
            self._edges[owner] = self._new_decision()
        edge = self._ranked(build.greatest(*losses), share) if self.for_search else self._edges[owner]
        beyond = build.greatest(*(build.subtract(loss, edge) for loss in losses), 0.0)
        return build.add(edge, build.divide(self._mean(beyond), max(share, 1 / self.size)))

    def _ranked(self, loss: Terms, share: float) -> Terms:
        """The loss that this share of the scenarios reach."""
        count = len(loss.node)
        rank = count - max(np.ceil(share * count - 1e-9), 1)
        return self._build.smallest(Terms.constant(rank), _along_last_axis(loss))

    def _mean(self, terms: Terms) -> Terms:
        count = len(terms.node)
        return terms if count == 1 else self._build.divide(self._build.total(_along_last_axis(terms)), count)

    def _new_decision(self) -> Terms:
        return Terms.of_nodes(self._build.emit(Op.INPUT, np.ones((1, 1, 1), bool)))

    def _of(self, node: int) -> Terms:
        if node not in self._terms:
            graph, count = self.model.graph, None if self.model.random[node] else 1
            is_table = graph.nodes.op[node] == Op.TABLE
            self._terms[node] = (
                self._copied(node) if is_table else Terms.constant(self.values[node, :count, None, None])
            )
        return self._terms[node]

    def _copied(self, node: int) -> Terms:
        build, nodes = self._build, self.model.graph.nodes
        op, parts = Op(nodes.op[node]), [self._of(part) for part in self.model.graph.arguments(node).tolist()]
        match op:
            case Op.SUM:
                return self._sum(
                    parts, nodes.weights[nodes.start[node] : nodes.start[node + 1]], nodes.offset[node]
                )
            case Op.MULTIPLY:
                return build.multiply(*parts)
            case Op.DIVIDE:
                return build.divide(*parts)
            case Op.IF:
                return build.choose(*parts)
            case Op.IFERROR:
                return build.if_error(*parts)
            case Op.NUMBER_OR:
                settled = where(parts[0].offset >= NOT_A_NUMBER, parts[1], parts[0])
                return build.combine(op, parts[0].spread(settled.shape).varies, *parts, otherwise=settled)
            case Op.MIN | Op.MAX:
                return self._as_hinge(op, parts) or build.extreme(op, stacked(parts))
            case Op.TABLE:
                return stacked(parts)
            case Op.PICK:
                return build.pick(*parts)
            case Op.MATCH:
                return build.match(*parts)
            case Op.SMALL:
                return build.smallest(*parts)
        return build.apply(op, *parts)

    def _sum(self, parts: list[Terms], weights: Floats, offset: float) -> Terms:
        build, varying = self._build, [at for at, part in enumerate(parts) if not part.is_constant]
        terms = build.multiply(stacked(parts), Terms.constant(weights))
        if len(varying) != 1:
            return build.add(build.total(terms), offset)
        # One varying term needs no node of its own, which lets `_as_hinge` see what it is made from.
        rest = np.delete(terms.offset, varying, axis=-1).sum(axis=-1)
        return build.add(terms[..., varying[0]], Terms.constant(rest + offset))

    def _as_hinge(self, op: Op, parts: list[Terms]) -> Terms | None:
        """The MIN or MAX of `scale * x + offset` and a constant, written with MAX(x - corner, 0).

        Sales, leftovers and shortages all turn at the same corner. Written with one hinge they net out, so a
        profit that is concave as a whole needs no binaries for the resale of leftovers, which is not.
        """
        # The terms cancel with rounding error, which a search would chase to infinity.
        if len(parts) != 2 or self.for_search or self.size == 1:
            return None
        build, (line, level) = self._build, sorted(parts, key=lambda part: part.is_constant)
        corner = (level.offset - line.offset) / line.scale
        if not level.is_constant or not np.all(np.abs(corner) < NOT_A_NUMBER):
            return None
        # Corners that differ only by rounding must become the same node.
        mantissa, exponent = np.frexp(corner)
        corner = np.ldexp(np.round(np.ldexp(mantissa, 46)), exponent - 46)
        hinge = build.greatest(build.subtract(Terms.of_nodes(line.node), Terms.constant(corner)), 0.0)
        slope = np.abs(line.scale) if op == Op.MAX else -np.abs(line.scale)
        before_corner = where((line.scale > 0) == (op == Op.MAX), level, line)
        return build.add(before_corner, build.multiply(hinge, Terms.constant(slope)))


def _along_last_axis(terms: Terms) -> Terms:
    return terms.map(lambda part: part.reshape(1, 1, 1, -1))
