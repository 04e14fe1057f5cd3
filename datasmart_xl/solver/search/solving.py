"""Running the search, and saying what its outcome means."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from datasmart_xl.analytics.threads import one_blas_thread
from datasmart_xl.compiler.graph import Floats, Integers
from datasmart_xl.compiler.ordering import pruned
from datasmart_xl.solver.answer import AlwaysAnError, Answer, Brief
from datasmart_xl.solver.linear.solving import solve_linear
from datasmart_xl.solver.problem import Problem, Rows
from datasmart_xl.solver.result import Status
from datasmart_xl.solver.search import finishing, unbounded
from datasmart_xl.solver.search.landscape import Landscape
from datasmart_xl.solver.search.space import Space
from datasmart_xl.solver.search.strategy import Search
from datasmart_xl.solver.search.whole_numbers import can_try_everything

_LISTED = 6
# Time kept back from the search for refining its best point.
_POLISH_SHARE = 0.07


@np.errstate(all="ignore")
def is_enumerable(problem: Problem, brief: Brief) -> bool:
    return can_try_everything(Search(Landscape(problem, brief.deadline, brief.progress), brief.seed).space)


@np.errstate(all="ignore")
@one_blas_thread()
def search(
    problem: Problem,
    brief: Brief,
    starts: list[Floats],
    recalculate: Callable[[Floats], Floats] | None = None,
) -> Answer:
    seconds = brief.seconds_left
    land = Landscape(problem, time.monotonic() + seconds, brief.progress, recalculate)
    searcher = Search(land, brief.seed)
    space = searcher.space
    crossed = np.flatnonzero(space.lower > space.upper)
    if len(crossed) or (not recalculate and land.measure(space.fit(starts[-1])[None])[1][0] > 0):
        if clash := _linear_conflict(problem, brief, land.rows[space.linear[: len(land.rows)]]):
            return clash
        if len(crossed):
            return Answer(
                "infeasible", words=f"No value fits the bounds on {_cells(problem, brief, crossed)}."
            )
    found = searcher.run(starts, _POLISH_SHARE * seconds)
    land.release()
    best, method = found.best, found.method
    if not best.feasible:
        if not found.stalled:
            return brief.cut_short(None, method)
        if math.isinf(best.violation):
            raise AlwaysAnError
        return Answer(
            "infeasible" if found.proven else "not_found", None, method, _why_not(space, brief, found.proven)
        )
    if land.sign and not found.proven and len(away := unbounded.suspects(space, best, searcher.usual_cost)):
        return _runaway(space, brief, away, method)
    x = finishing.tidied(space, best)
    if found.proven or not land.sign:
        return Answer("optimal", x, method)
    return Answer("best_found", x, method) if found.stalled else brief.cut_short(x, method)


def _runaway(space: Space, brief: Brief, suspects: Integers, method: str) -> Answer:
    land = space.land
    proven = unbounded.proven_runaways(space, land.best, suspects)
    cells = _cells(land.problem, brief, proven if len(proven) else suspects)
    if len(proven):
        words = f"The objective {'falls' if land.sign > 0 else 'rises'} without limit through {cells}."
    else:
        words = f"No best values were found: the objective kept improving through {cells}."
    status: Status = "unbounded" if len(proven) else "not_found"
    return Answer(status, None, method, f"{words} A constraint is probably missing.", runs_away=True)


def _linear_conflict(problem: Problem, brief: Brief, linear: Integers) -> Answer | None:
    """Where the linear constraints and the bounds cannot hold together, that is proof enough."""
    kept = np.union1d(linear, np.flatnonzero(problem.rows.is_bound))
    if problem.graph.inputs > len(problem.start) or not len(kept):
        return None
    rows = Rows(*(part[kept] for part in vars(problem.rows).values()))
    graph, sides = pruned(problem.graph, np.concatenate([rows.left, rows.right]))
    rows = replace(rows, left=sides[: len(kept)], right=sides[len(kept) :])
    model = replace(problem.model, objective=None)
    part = replace(problem, model=model, graph=graph, objective=None, target=None, rows=rows)
    answer = solve_linear(part, brief.labels, brief.seconds_left / 10, brief.progress)
    if answer and answer.status == "infeasible":
        return Answer("infeasible", None, answer.method, answer.explanation)
    return None


def _why_not(space: Space, brief: Brief, proven: bool) -> str:
    land, problem = space.land, space.land.problem
    broken, held = finishing.conflict(space, land.best)
    rules = []
    for row in broken[:_LISTED].tolist():
        if row < len(land.rows):
            rules.append(brief.labels.rule(problem.rule(land.rows[row])))
        elif problem.model.objective:
            rules.append(f"{brief.labels.cell(problem.model.objective)} = {problem.model.target:.15g}")
    opening = "No values meet" if proven else "The search found no values that meet"
    doubt = "" if proven else ", though some may exist"
    words = f"{opening} every constraint{doubt}. The nearest miss breaks {_listed(rules, len(broken))}"
    return words + (f", with {_cells(problem, brief, held)} held by bounds." if len(held) else ".")


def _cells(problem: Problem, brief: Brief, decisions: Integers) -> str:
    names = [brief.labels.cell(problem.graph.cell(index)) for index in decisions[:_LISTED].tolist()]
    return _listed(names, len(decisions))


def _listed(names: list[str], total: int) -> str:
    names = names + [f"{total - len(names):,} more"] * (total > len(names))
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
