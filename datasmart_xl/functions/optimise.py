"""Linear programs and scenarios as cell functions."""

from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.results import check_size, table
from datasmart_xl.cells.values import CellError, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.tables.layouts.coefficients import read_block, read_list, read_words

_RELATIONS = {
    **dict.fromkeys(["<=", "≤", "=<", "<"], "<="),
    **dict.fromkeys([">=", "≥", "=>", ">"], ">="),
    **dict.fromkeys(["=", "=="], "="),
}
_TYPES = {
    **dict.fromkeys(["real", "continuous"], "real"),
    **dict.fromkeys(["int", "integer"], "int"),
    **dict.fromkeys(["bin", "binary"], "bin"),
    "free": "free",
}
_HEADER = ("Item", "Value", "Slack", "Shadow price", "Reduced cost", "Note")


@cell_function(
    "Optimise",
    example=Example(
        ([[3, 5]], [[1, 0], [0, 2], [3, 2]], [["<="], ["<="], ["<="]], [[4], [12], [18]]),
        [["Item", "Value"], ["Status", "optimal"], ["Objective", 36], ["x1", 2], ["x2", 6]],
    ),
)
def lp_solve(
    objective: Annotated[Grid, "What one unit of each decision adds to the objective: a row or a column."],
    coefficients: Annotated[Grid, "One row a constraint and one column a decision."],
    relations: Annotated[Grid, "<=, = or >= for each constraint, or one for all."],
    limits: Annotated[Grid, "The right side of each constraint."],
    goal: Annotated[Literal["max", "min"], "Whether to maximise or minimise."] = "max",
    types: Annotated[
        Grid | None, Arg("real, int, bin or free for each decision, or one for all.", default='"real"')
    ] = None,
    time_limit: Annotated[
        float, Arg("Seconds after which the best answer so far is given.", minimum=0.1)
    ] = 30,
) -> Rows:
    """Solves a linear or integer program that is laid out as a table.

    The result has a row each for the status and the objective, then one for each decision, then one for each
    constraint. The status is `optimal`, `best_found`, `infeasible` or `unbounded`. Without an answer the
    values are #N/A, and the last column marks the constraints that conflict or the decisions that run away.

    Decisions are non-negative unless their type is `free`. Shadow prices and reduced costs are given where
    there are no integers: each is the change in the objective for one more unit. Headers above `coefficients`
    name the decisions, and a first column of text names the constraints.
    """
    from datasmart_xl.analytics.linear.highs import Budget
    from datasmart_xl.analytics.linear.program import LinearProgram, sparse

    cost, decision_names = read_list(objective)
    block = read_block(coefficients)
    matrix = block.numbers
    if len(cost) > 1 and matrix.shape == (len(cost), 1):
        block = block.turned()
        matrix = block.numbers
    height, width = matrix.shape
    if width != len(cost):
        raise InputError(
            f"{objective.label} has {len(cost):,} numbers, but {coefficients.label} has {width:,} columns of "
            "numbers. Each needs one for each decision."
        )
    limit, limit_names = read_list(limits)
    if len(limit) != height:
        raise InputError(
            f"{limits.label} has {len(limit):,} numbers, but {coefficients.label} has {height:,} constraints."
        )
    relation = read_words(relations, _RELATIONS, height, "constraint")
    kind = np.full(width, "real") if types is None else read_words(types, _TYPES, width, "decision")
    program = LinearProgram(
        cost,
        sparse(matrix),
        np.where(relation == "<=", -np.inf, limit),
        np.where(relation == ">=", np.inf, limit),
        np.where(kind == "free", -np.inf, 0.0),
        np.where(kind == "bin", 1.0, np.inf),
        (kind == "int") | (kind == "bin"),
        goal == "max",
    )
    names = [
        *(block.column_names or decision_names or [f"x{number}" for number in range(1, width + 1)]),
        *(block.row_names or limit_names or [f"Constraint {number}" for number in range(1, height + 1)]),
    ]
    return _answer(program, limit, names, Budget(time_limit))


def _answer(program: Any, limit: np.ndarray, names: list[str], budget: Any) -> Rows:
    from datasmart_xl.analytics.linear.diagnosis import conflict
    from datasmart_xl.analytics.linear.highs import Highs
    from datasmart_xl.analytics.linear.optimize import optimize, simplex
    from datasmart_xl.analytics.linear.program import tidy
    from datasmart_xl.analytics.linear.rays import runaway
    from datasmart_xl.analytics.linear.sensitivity import prices

    highs = None if program.integer.any() else Highs(program, budget)
    solution = simplex(highs) if highs else optimize(program, budget)
    if solution.status == "stopped":
        raise InputError(f"No feasible answer was found in {budget.seconds:g} seconds. Raise time_limit.")
    first_row = 2 + len(program.cost)
    decisions, constraints = slice(2, first_row), slice(first_row, None)
    value, slack, shadow, reduced, note = np.full((5, 2 + len(names)), None)
    value[0], value[1:] = solution.status, [CellError.NA]
    if solution.x is not None:
        x = tidy(solution.x)
        used = tidy(program.matrix @ x)
        value[1], value[decisions], value[constraints] = program.value(x), x, used
        slack[constraints] = tidy(np.abs(limit - used))
        if solution.gap:
            note[0] = f"Within {solution.gap:.2%} of the best possible"
    elif solution.status == "infeasible":
        note[first_row + conflict(program, budget)] = "In conflict"
    else:
        note[2 + np.flatnonzero(runaway(program, budget))] = "Runs away"
    if highs and solution.status == "optimal":
        reduced[decisions], shadow[constraints] = prices(highs)
    return table(_HEADER, ["Status", "Objective", *names], value, slack, shadow, reduced, note)


@cell_function(
    "Optimise", example=Example(([[10, 200]], [[1, 20]], 2), [[10.126, 197.358], [10.640, 202.098]])
)
def scenarios(
    means: Annotated[Grid, "The mean of each input: a row, a column or a table."],
    sds: Annotated[Grid, "The standard deviation of each input, or one for all."],
    n: Annotated[int, Arg("How many scenarios to draw.", minimum=1)],
    seed: Seed = 0,
) -> Rows:
    """Draws scenarios from independent normal distributions: one row a scenario and one column an input.

    Unlike RAND(), the draws stay the same on every recalculation, so a model that reads them can be solved.
    Raising `n` keeps the earlier rows. A table of means is read row by row. The result has a header row if
    `means` has names beside or above its numbers.
    """
    centres, spreads = read_block(means), read_block(sds)
    mean, spread = centres.numbers.ravel(), spreads.numbers.ravel()
    tables = min(centres.numbers.shape) > 1 or min(spreads.numbers.shape) > 1
    if len(spread) > 1 and (
        len(spread) != len(mean) or (tables and centres.numbers.shape != spreads.numbers.shape)
    ):
        shapes = [" by ".join(map(str, block.numbers.shape)) for block in (centres, spreads)]
        raise InputError(
            f"{means.label} has {shapes[0]} numbers, but {sds.label} has {shapes[1]}. They must match."
        )
    if (spread < 0).any():
        raise InputError(
            f"{spreads.where(int(np.argmax(spread < 0)))} is negative, which no standard deviation is."
        )
    check_size(n + 1, len(mean), "Draw fewer scenarios.")
    draws = (mean + spread * np.random.default_rng(seed).standard_normal((n, len(mean)))).tolist()
    return [names, *draws] if (names := centres.cell_names()) else draws
