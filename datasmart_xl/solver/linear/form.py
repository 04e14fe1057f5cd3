"""A problem as a linear program."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from datasmart_xl.analytics.linear.bounds import highest_by_lp, highest_in_box, propagate
from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.program import LinearProgram, whole_bounds
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Floats, Integers
from datasmart_xl.solver.linear.affine import Affine, as_matrix
from datasmart_xl.solver.linear.draft import Draft, Edge, NeedsBounds, NotLinear
from datasmart_xl.solver.linear.rewriting import Rewriter, is_linear, refuse_curves
from datasmart_xl.solver.linear.substitution import Sums
from datasmart_xl.solver.model import Relation
from datasmart_xl.solver.problem import Problem

_MOST_SWITCHES = 20_000
# Past this, a solver's tolerances let a switch leak so much that its bound proves nothing.
_LARGEST_M = 1e9
_SHARPENED_SWITCHES = 300


@dataclass(frozen=True)
class LinearForm:
    """The first columns are the decisions. The first rows are the problem's `rows`, then its target if any.

    Every feasible sheet is a point of `program`, with the same objective. The converse fails only where the
    sheet has an error value, or on the edge of a row that is `strict` or `borderline`. Those two hold the
    size of each such row, and 0 for the others.
    """

    program: LinearProgram
    rows: Integers
    rewritten: bool
    strict: Floats
    borderline: Floats

    def inside_edges(self, strict: float, borderline: float) -> LinearProgram:
        """The program with these margins, as shares of each row's size."""
        margins = strict * self.strict + borderline * self.borderline
        return replace(self.program, row_upper=self.program.row_upper - margins)


def linearize(
    problem: Problem, budget: Budget, *, only: Integers | None = None, no_worse_than: float | None = None
) -> LinearForm:
    """Raises `NotLinear`.

    With `only`, the program has just those rows of the problem, bounds among them. `no_worse_than` lets
    worse objectives be cut off, which can bound decisions that nothing else does.
    """
    if problem.all_different:
        raise NotLinear
    refuse_curves(problem.graph)
    outputs = _Outputs(problem, np.flatnonzero(~problem.rows.is_bound) if only is None else only)
    lower, upper = (
        (problem.lower, problem.upper) if only is None else (problem.base_lower, problem.base_upper)
    )
    stage = _Stage(outputs, lower, upper)
    if stage.switches.nnz or stage.lacks_bounds:
        stage = _Stage(outputs, *_tightened(stage, no_worse_than, budget))
    return stage.finish(budget)


class _Outputs:
    """The rows, and then the objective, as weights on the graph's leaves."""

    def __init__(self, problem: Problem, rows: Integers) -> None:
        self.problem, self.rows, self.sums = problem, rows, Sums(problem.graph)
        of_nodes, model = self.sums.of_nodes, problem.model
        forms = [of_nodes(problem.rows.left[rows]) - of_nodes(problem.rows.right[rows])]
        nothing = csr_array((1, problem.graph.size))
        objective = nothing if problem.objective is None else of_nodes(np.array([problem.objective]))
        has_target = model.goal == "value" and problem.objective is not None
        forms += [objective, nothing] if has_target else [objective]
        self.forms, self.constants = self.sums.expand(vstack(forms, format="csr"))
        self.relation = np.append(problem.rows.relation[rows], [Relation.EQUAL] * has_target)
        if has_target:
            self.constants[-2] -= model.target
        self.rewritten = not is_linear(problem.graph)


class _Stage:
    """The program under given bounds on the decisions, complete but for its big Ms."""

    def __init__(self, outputs: _Outputs, lower: Floats, upper: Floats) -> None:
        self.outputs, problem = outputs, outputs.problem
        if outputs.rewritten:
            lower, upper = whole_bounds(lower, upper, problem.integer)
        # Bounds that cross make the program infeasible whatever the rewrites say.
        draft = Draft(np.minimum(lower, upper), upper, problem.integer)
        rewriter = Rewriter(problem.graph, outputs.sums, draft)
        self.lacks_bounds = rewriter.pieces.lacks_bounds
        matrix, constants = rewriter.over_columns(outputs.forms)
        constants = constants + outputs.constants
        if not np.all(np.abs(np.concatenate([matrix.data, constants])) < NOT_A_NUMBER):
            raise NotLinear
        matrix, constants = _multiplied_through(matrix, constants, rewriter.ratios)
        maximize = problem.model.goal == "max"
        capped = np.append(outputs.relation != Relation.AT_LEAST, not maximize)
        floored = np.append(outputs.relation != Relation.AT_MOST, maximize)
        draft.hold(_pushes(matrix, capped, floored, len(lower), both_ways=not outputs.rewritten))

        self.rules, width = draft.rules, draft.width
        matrix.resize(matrix.shape[0], width)
        excess, spare = as_matrix([rule.excess for rule in self.rules], width)
        self.switches, self.released = as_matrix([rule.release for rule in self.rules], width)
        self.worst = as_matrix([rule.worst for rule in self.rules], width)
        self.program = LinearProgram(
            matrix[[-1]].toarray()[0],
            vstack([matrix[:-1], excess], format="csr"),
            np.concatenate([np.where(floored, -constants, -np.inf)[:-1], np.full(len(spare), -np.inf)]),
            np.concatenate([np.where(capped, -constants, np.inf)[:-1], -spare]),
            np.concatenate([lower, draft.lower[len(lower) :]]),
            np.array(draft.upper),
            np.array(draft.integer),
            maximize,
            float(constants[-1]),
        )
        self.switched = np.flatnonzero(np.diff(self.switches.indptr))
        if len(self.switched) > _MOST_SWITCHES:
            raise NotLinear

    def certain(self) -> LinearProgram:
        """The rows that hold whatever the switches do."""
        first_rule = len(self.outputs.relation)
        rows = np.arange(first_rule + len(self.rules))
        return self.program.with_rows(np.delete(rows, first_rule + self.switched))

    def finish(self, budget: Budget) -> LinearForm:
        program, first_rule = self.program, len(self.outputs.relation)
        if self.lacks_bounds:
            raise NeedsBounds
        if len(self.switched):
            big = np.zeros(len(self.rules))
            big[self.switched] = self._big_ms(budget)
            switches = vstack([csr_array((first_rule, len(program.cost))), diags_array(big) @ self.switches])
            row_upper = program.row_upper + np.concatenate([np.zeros(first_rule), big * self.released])
            program = replace(program, matrix=csr_array(program.matrix - switches), row_upper=row_upper)
        edges = [
            np.array(
                [0] * first_rule + [max(abs(r.excess.constant), 1) * (r.edge == edge) for r in self.rules]
            )
            for edge in (Edge.STRICT, Edge.BORDERLINE)
        ]
        return LinearForm(
            _without_idle(program, self.outputs), self.outputs.rows, self.outputs.rewritten, *edges
        )

    def _big_ms(self, budget: Budget) -> Floats:
        forms, constants = self.worst[0][self.switched], self.worst[1][self.switched]
        highest = highest_in_box(forms, self.program.lower, self.program.upper)
        # Bounds alone overstate a sum whose terms cannot all be large together.
        loose = np.diff(forms.indptr) > 1
        asked = np.isinf(highest) | (loose & (loose.sum() <= _SHARPENED_SWITCHES))
        if asked.any():
            found = highest_by_lp(self.certain(), forms[asked], budget.part(budget.left / 4))
            highest[asked] = np.minimum(highest[asked], found)
        if not np.all(highest + constants <= _LARGEST_M):
            raise NeedsBounds
        # An M near the solver's tolerance misleads its presolve, and a larger one is always safe.
        size = np.maximum(np.abs(constants), 1)
        return np.where(highest + constants > 1e-12 * size, np.maximum(highest + constants, 1e-3 * size), 0)


def _multiplied_through(
    matrix: csr_array, constants: Floats, ratios: dict[int, tuple[Affine, Affine]]
) -> tuple[csr_array, Floats]:
    """`w·a/b + k` compares with 0 as `w·a + k·b` does, since b is positive. Not so the objective."""
    if not ratios:
        return matrix, constants
    single = np.flatnonzero(np.diff(matrix.indptr)[:-1] == 1)
    rows = single[np.isin(matrix.indices[matrix.indptr[single]], list(ratios))]
    entries = matrix.indptr[rows]
    found = zip(matrix.indices[entries].tolist(), matrix.data[entries], constants[rows], strict=True)
    cleared = [
        ratios[column][0] * weight + ratios[column][1] * constant for column, weight, constant in found
    ]
    new_rows, new_constants = as_matrix(cleared, matrix.shape[1])
    order = np.arange(len(constants))
    order[rows] = len(constants) + np.arange(len(rows))
    return vstack([matrix, new_rows], format="csr")[order], np.concatenate([constants, new_constants])[order]


def _pushes(
    matrix: csr_array, capped: np.ndarray, floored: np.ndarray, decisions: int, both_ways: bool
) -> list[tuple[int, bool]]:
    """Each added column, with whether the rows or the objective would gain by pushing it down or up."""
    entries = matrix[:, decisions:].tocoo()
    columns, rising = entries.col + decisions, entries.data > 0
    pushes: set[tuple[int, bool]] = set()
    for limited, down in ((capped, rising), (floored, ~rising)):
        felt = limited[entries.row] | both_ways
        pushes.update(zip(columns[felt].tolist(), down[felt].tolist(), strict=True))
    return sorted(pushes)


def _tightened(stage: _Stage, no_worse_than: float | None, budget: Budget) -> tuple[Floats, Floats]:
    """Bounds on the decisions from the rows, by LP where passing bounds along is not enough."""
    program, count = stage.certain(), stage.outputs.problem.graph.inputs
    if no_worse_than is not None:
        limit = program.sign * (no_worse_than - program.offset) + 1e-6 * max(abs(no_worse_than), 1)
        program = replace(
            program,
            matrix=vstack([program.matrix, csr_array([program.sign * program.cost])], format="csr"),
            row_lower=np.append(program.row_lower, -np.inf),
            row_upper=np.append(program.row_upper, limit),
        )
    lower, upper = propagate(program)
    reach = np.concatenate([-lower[:count], upper[:count]])
    if np.isinf(reach).any() and (stage.lacks_bounds or _some_switch_is_unbounded(stage, lower, upper)):
        units = eye_array(count, len(lower), format="csr")
        open_ends = vstack([-units, units], format="csr")[np.isinf(reach)]
        found = highest_by_lp(program, open_ends, budget.part(budget.left / 4))
        reach[np.isinf(reach)] = found
    return -reach[:count], reach[count:]


def _some_switch_is_unbounded(stage: _Stage, lower: Floats, upper: Floats) -> bool:
    return bool(np.isinf(highest_in_box(stage.worst[0], lower, upper)).any())


def _without_idle(program: LinearProgram, outputs: _Outputs) -> LinearProgram:
    """Drops added columns that nothing reads, so that an unused binary does not make an LP a MIP."""
    used = (program.cost != 0) | (np.bincount(program.matrix.indices, minlength=len(program.cost)) > 0)
    used[: outputs.problem.graph.inputs] = True
    if used.all():
        return program
    kept = {name: getattr(program, name)[used] for name in ("cost", "lower", "upper", "integer")}
    return replace(program, matrix=program.matrix[:, used], **kept)
