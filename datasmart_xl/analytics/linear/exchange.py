"""Handing a program to other software through PuLP: as a file, or to another installed engine."""

import math
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pulp

from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.optimize import with_exact_integers
from datasmart_xl.analytics.linear.program import LinearProgram, Solution
from datasmart_xl.errors import InputError

# PuLP's names for each engine, in order of preference.
ENGINES = {
    "cbc": ("COIN_CMD", "PULP_CBC_CMD"),
    "gurobi": ("GUROBI", "GUROBI_CMD"),
    "cplex": ("CPLEX_PY", "CPLEX_CMD"),
}


def _identifiers(names: Sequence[str], count: int, prefix: str) -> list[str]:
    """Names that both formats accept. The number makes each unique, and none look like an exponent."""
    tails = [re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] for name in names]
    tails += [""] * (count - len(tails))
    return [f"{prefix}{number}_{tail}".rstrip("_") for number, tail in enumerate(tails, 1)]


def _as_pulp(
    program: LinearProgram, column_names: Sequence[str] = (), row_names: Sequence[str] = ()
) -> tuple[pulp.LpProblem, list[pulp.LpVariable]]:
    problem = pulp.LpProblem("model", pulp.LpMaximize if program.maximize else pulp.LpMinimize)
    height, width = program.matrix.shape
    limits = [
        [x if math.isfinite(x) else None for x in side.tolist()] for side in (program.lower, program.upper)
    ]
    kinds = [pulp.LpInteger if whole else pulp.LpContinuous for whole in program.integer]
    variables = list(map(problem.add_variable, _identifiers(column_names, width, "x"), *limits, kinds))
    objective = list(zip(variables, program.cost.tolist(), strict=True))
    if program.offset:
        # PuLP leaves an objective's constant out of its files.
        objective.append((problem.add_variable("constant", 1, 1), program.offset))
    problem += pulp.LpAffineExpression(objective), "objective"
    starts, columns, weights = (
        program.matrix.indptr,
        program.matrix.indices.tolist(),
        program.matrix.data.tolist(),
    )
    for row, name in enumerate(_identifiers(row_names, height, "c")):
        terms = [(variables[columns[entry]], weights[entry]) for entry in range(starts[row], starts[row + 1])]
        low, high = float(program.row_lower[row]), float(program.row_upper[row])
        sides = [(pulp.LpConstraintGE, low), (pulp.LpConstraintLE, high)]
        for sense, limit in [(pulp.LpConstraintEQ, low)] if low == high else sides:
            if math.isfinite(limit):
                problem += pulp.LpConstraint(pulp.LpAffineExpression(terms), sense, name, limit)
                name += "_upper"
    return problem, variables


def write_program(
    program: LinearProgram, path: Path, column_names: Sequence[str] = (), row_names: Sequence[str] = ()
) -> None:
    """An .mps file if the path ends so, and otherwise an .lp file."""
    problem, _ = _as_pulp(program, column_names, row_names)
    if path.suffix.lower() == ".mps":
        problem.writeMPS(str(path), with_objsense=program.maximize)
    else:
        problem.writeLP(str(path))


def _run_cbc(solver: pulp.COIN_CMD, problem: pulp.LpProblem, seconds: int | None) -> None:
    """PuLP splits CBC's command line at every space, which breaks a temporary folder that has one."""
    with tempfile.TemporaryDirectory() as folder:
        *names, _ = problem.writeMPS(str(Path(folder, "model.mps")), rename=True)
        options = ["-max"] * (problem.sense == pulp.LpMaximize) + ["-sec", str(seconds)] * bool(seconds)
        subprocess.run(
            [solver.path, "model.mps", *options, "-ratio", "0", "-solve", "-solution", "answer.txt"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        status, values, *_, answer_status = solver.readsol_MPS(
            str(Path(folder, "answer.txt")), problem, *names
        )
    problem.assignVarsVals(values)
    problem.assignStatus(status, answer_status)


def optimize_with(engine: str, program: LinearProgram, budget: Budget) -> Solution:
    """Another engine's answer, checked here. It keeps to the time limit, but cannot be interrupted."""
    limit = max(math.ceil(budget.left), 1) if math.isfinite(budget.left) else None
    solvers = (pulp.getSolver(name, msg=False, timeLimit=limit, gapRel=0) for name in ENGINES[engine])
    solver = next((solver for solver in solvers if solver.available()), None)
    if solver is None:
        raise InputError(f"The engine {engine} is not installed, or not on the PATH. Choose auto instead.")
    problem, variables = _as_pulp(program)
    try:
        if engine == "cbc":
            _run_cbc(solver, problem, limit)
        else:
            problem.solve(solver)
    except (pulp.PulpSolverError, subprocess.CalledProcessError, OSError) as error:
        raise InputError(f"The engine {engine} failed: {error}") from error
    if problem.status in (pulp.LpStatusInfeasible, pulp.LpStatusUnbounded):
        return Solution("infeasible" if problem.status == pulp.LpStatusInfeasible else "unbounded")
    if problem.sol_status not in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible):
        return Solution("stopped")
    x = np.clip([variable.value() or 0.0 for variable in variables], program.lower, program.upper)
    # Engines that answer through a file print too few digits to meet an equation.
    found = with_exact_integers(program, x, budget)
    if found.objective is None or problem.sol_status != pulp.LpSolutionOptimal:
        return found
    rounding = 1e-6 * (np.abs(program.cost) @ np.abs(x))
    if not program.meets(found.objective - program.sign * rounding, program.value(x)):
        return found
    return Solution("optimal", found.x, found.objective, found.objective)
