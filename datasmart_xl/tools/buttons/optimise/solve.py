"""Solve, with and without its options."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.result import Result
from datasmart_xl.solver.saved import choose_sheet, read_model
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.running import refuse_what_cannot_apply
from datasmart_xl.workbook.edits import Clear

ModelSheet = Annotated[str | None, Arg("The sheet whose model is meant.", default="the active sheet")]
TimeLimit = Annotated[float, Arg("The most seconds to spend on one answer.", minimum=0.1, label="Time limit")]
Engine = Annotated[
    Literal["auto", "cbc", "gurobi", "cplex"], "For a linear model, another engine that is installed here."
]
SearchSeed = Annotated[
    int, Arg("Another whole number starts a search elsewhere.", minimum=0, maximum=2**31 - 1)
]
ValuesShown = Annotated[bool, "Hold RAND at the values shown, for a sheet where it only makes up the data."]
TIME_LIMIT = 30


def saved_model(context: Context, sheet: str | None) -> Model:
    return read_model(context.book, choose_sheet(context.book, sheet, context.selection.sheet))


def run_model(context: Context, model: Model, time_limit: float, **options: Any) -> Result:
    from datasmart_xl.solver import solving

    return solving.solve(context.book, model, time_limit=time_limit, progress=context.progress, **options)


@tool("Solve", group="Solve", icon="GoalSeek", order=10, asks=False)
def solve(
    context: Context,
    sheet: ModelSheet = None,
    time_limit: TimeLimit = TIME_LIMIT,
    engine: Engine = "auto",
    seed: SearchSeed = 0,
    values_shown: ValuesShown = False,
) -> Outcome:
    """Solves this sheet's Solver model and puts the answer in its decision cells.

    Esc stops it and keeps the best answer so far. Restore puts the old values back. If a value to reach is
    out of reach, the closest values are written. With no answer the sheet stays as it is, and the message
    names the cells to look at.
    """
    try:
        model = saved_model(context, sheet)
        refuse_what_cannot_apply(context.book, [Clear(area) for area in model.decisions])
    except InputError as error:
        result = Result(Model(sheet or context.selection.sheet, ()), "error", str(error))
    else:
        model = replace(model, uncertainty="shown") if values_shown else model
        result = run_model(context, model, time_limit, engine=engine, seed=seed)
    details = {
        name: getattr(result, name) for name in ("status", "objective", "seconds", "message", "gap", "method")
    }
    details |= {"sheet": result.model.sheet} | ({"risk": result.risk} if result.risk else {})
    return Outcome(result.edits(), result.message, details=details, failed=result.decisions is None)


@tool("Solve with options", group="Solve", icon="PropertySheet", order=15)
def solve_with_options(
    context: Context,
    time_limit: TimeLimit = TIME_LIMIT,
    engine: Engine = "auto",
    seed: SearchSeed = 0,
    values_shown: ValuesShown = False,
) -> Outcome:
    """Solves with a time limit or an engine of your choice.

    A longer limit gives a hard model more time to find a better answer, or to prove the one that it has.
    """
    return solve(context, None, time_limit, engine, seed, values_shown)
