"""Which of Excel Solver's own engines suits a model, for colleagues who open it there."""

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.compiler.graph import Op
from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.saved import EVOLUTIONARY, GRG, SIMPLEX, saved_names
from datasmart_xl.workbook.snapshot import Snapshot


def excel_engine(book: Snapshot, model: Model, progress: Progress) -> str:
    """A saved engine stays, unless it is Simplex, which would refuse a model that is no longer linear."""
    if (saved := saved_names(book, model.sheet).get("eng", SIMPLEX)) != SIMPLEX:
        return saved

    from datasmart_xl.solver.formulation import compile_problem

    try:
        problem = compile_problem(book, model, progress=progress)
    except InputError:
        return GRG
    hardest = problem.graph.nodes.op.max()
    if hardest <= Op.SUM and not problem.all_different:
        return SIMPLEX
    # Evolutionary refuses a decision that lacks a bound.
    is_bounded = np.isfinite([problem.lower, problem.upper]).all()
    return EVOLUTIONARY if is_bounded and (hardest >= Op.ABS or problem.all_different) else GRG
