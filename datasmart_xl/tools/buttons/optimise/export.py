"""Export: a linear model as a file for other optimisation software."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from datasmart_xl.errors import InputError
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import short_address
from datasmart_xl.tools.buttons.optimise.solve import TIME_LIMIT, ModelSheet, saved_model
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.files import write_new_file


@tool("Export", group="Solve", icon="ExportTextFile", order=50)
def export(
    context: Context,
    file: Annotated[
        str | None, Arg("Where to save it: a name ending in .lp or .mps.", default="in Documents")
    ] = None,
    format: Annotated[Literal["lp", "mps"], "The format, if the file's name does not tell."] = "lp",
    sheet: ModelSheet = None,
) -> Outcome:
    """Saves a linear model as an .lp or .mps file, for CBC, Gurobi, CPLEX and other engines.

    Variables and constraints are named after their cells and labels. Exact rewrites of ABS, MAX, IF and the
    like are included, as further variables. A file that exists is never overwritten.
    """
    from datasmart_xl.analytics.linear.exchange import write_program
    from datasmart_xl.analytics.linear.highs import Budget
    from datasmart_xl.compiler.constants import Constants
    from datasmart_xl.solver.formulation import Formulation, compile_problem, is_random
    from datasmart_xl.solver.linear.draft import NotLinear
    from datasmart_xl.solver.linear.explaining import why_not_linear
    from datasmart_xl.solver.linear.form import linearize

    model = saved_model(context, sheet)
    labels = Labels(context.book, model.sheet)
    problem = compile_problem(context.book, model, progress=context.progress)
    try:
        form = linearize(problem, Budget(TIME_LIMIT, context.progress))
    except NotLinear as reason:
        raise InputError(
            f"Only a linear model can be exported. {why_not_linear(problem, reason, labels)}"
        ) from None
    cells = [*model.decision_cells(), *(problem.rule(row).left for row in form.rows)]
    names = [f"{short_address(cell, model.sheet)} {labels.of(cell)}" for cell in cells]
    given = Path(file or "").suffix.lower()
    suffix = given if given in (".lp", ".mps") else f".{format}"
    context.progress.step("Writing the file")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / f"model{suffix}"
        write_program(form.program, draft, names[: model.decision_count], names[model.decision_count :])
        path = write_new_file(file, model.sheet, suffix, draft.read_bytes())
    height, width = form.program.matrix.shape
    message = f"Saved {path}, with {width:,} variables and {height:,} constraints."
    if form.strict.any():
        message += (
            " These formats have no strict comparisons, so where an IF's test is a tie, either branch counts."
        )
    if is_random(Formulation(Constants(context.book), model, context.progress).compiler()):
        message += " RAND feeds this model, and the file holds just one draw of it."
    return Outcome([], message, details={"file": str(path)})
