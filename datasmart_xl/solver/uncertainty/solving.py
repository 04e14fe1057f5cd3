"""Solve, for a model whose objective or constraints depend on RAND."""

from dataclasses import replace

import numpy as np

from datasmart_xl.compiler.compiling import NeedsEngine
from datasmart_xl.errors import InputError
from datasmart_xl.solver.answer import AlwaysAnError, Brief
from datasmart_xl.solver.formulation import Formulation
from datasmart_xl.solver.result import Result
from datasmart_xl.solver.uncertainty.judging import Judge
from datasmart_xl.solver.uncertainty.planning import Planner, Plans
from datasmart_xl.solver.uncertainty.random_model import RandomModel

_VALUES_SHOWN = 'If RAND only makes up the data, set Uncertainty to "shown" in Model.'


@np.errstate(all="ignore")
def solve_under_uncertainty(formulation: Formulation, brief: Brief) -> Result:
    """The answer comes from a sample, so it is at best `best_found`. Its objective is from fresh trials."""
    model = formulation.model
    try:
        random = RandomModel(formulation, brief.seed)
        planner = Planner(random, brief)
        plans = planner.plans()
    except NeedsEngine as need:
        cell = brief.labels.cell(need.cell)
        raise InputError(
            f"RAND feeds this model, and {cell} {need.fault}, so it cannot be solved over many trials. "
            f"{_VALUES_SHOWN}"
        ) from None
    except AlwaysAnError:
        raise InputError(
            "Whatever the decisions, the objective or a constraint is an error in some trials. "
            "Press Simulate on it to see how often, and guard it with MAX or IFERROR."
        ) from None
    answer = plans.answer
    if answer.x is None:
        return replace(_without_answer(random, plans), method=answer.method, problem=planner.typical)

    brief.progress.report("Judging the answer on fresh trials")
    judge, start = Judge(random, plans.chances, brief.labels), random.problem.start
    ours, plain = judge.judge(answer.x), None if plans.plain.x is None else judge.judge(plans.plain.x)
    opening = (
        "RAND feeds this model, so Solve found the decisions that "
        f"{_aim(random, answer.status == 'closest')} over {plans.scenarios:,} "
        f"trials. They are the best found, not proven optimal. On {random.sample_size:,} fresh trials:"
    )
    notes = [
        "" if answer.status == "closest" else answer.words,
        "" if plain else "With every uncertain value at its mean, no answer was found.",
    ]
    notes += [
        "The model is saved to ignore its integer constraints, so fractions are allowed."
    ] * model.drops_integers
    notes += [_VALUES_SHOWN] * (model.measure == "mean" and not plans.chances)
    risk = {"measure": model.measure, "scenarios": plans.scenarios, "trials": random.sample_size}
    ignoring = None if plain is None or plans.plain.x is None else judge.details(plain, plans.plain.x)
    return Result(
        model,
        "closest" if answer.status == "closest" else "best_found",
        "\n".join(filter(None, [opening, *judge.lines(ours, plain), " ".join(filter(None, notes))])),
        method=answer.method,
        objective=ours.figures.get("value"),
        decisions=answer.x,
        start=start,
        start_objective=judge.judge(start).figures.get("value"),
        left=ours.left,
        right=ours.right,
        problem=planner.typical,
        risk=risk | judge.details(ours, answer.x) | {"ignoring_uncertainty": ignoring},
    )


def _aim(random: RandomModel, falls_short: bool) -> str:
    model, objective = random.model, random.problem.objective
    if objective is None:
        return "meet the constraints"
    if model.goal == "value":
        return f"{'come closest to' if falls_short else 'reach'} the target on average"
    if not random.random[objective]:
        return "are best while meeting the constraints"
    return {
        "mean": "are best on average",
        "percentile": f"have the best result that is {100 * model.confidence:.6g}% sure",
        "tail": f"are best in the worst {100 * (1 - model.confidence):.6g}% of cases",
    }[model.measure]


def _without_answer(random: RandomModel, plans: Plans) -> Result:
    """What holds for a sample proves nothing, so only constraints that no draw reaches can be infeasible."""
    model, answer = random.model, plans.answer
    if answer.status == "infeasible" and not len(random.random_rows):
        return Result(model, "infeasible", answer.words)
    words = [f"RAND feeds this model, so Solve worked on {plans.scenarios:,} trials."]
    if answer.status != "infeasible" and answer.words:
        words.append(answer.words)
    elif plans.plain.x is None or not plans.chances:
        words += [
            "No values were found that meet every constraint on average.",
            plans.plain.words or answer.words,
        ]
    else:
        words += ["No values were found that meet the constraints as often as the model asks.", answer.words]
        words.append("Ask for a smaller share of trials in Model, or loosen a limit.")
    return Result(model, "error" if answer.status == "error" else "not_found", " ".join(filter(None, words)))
