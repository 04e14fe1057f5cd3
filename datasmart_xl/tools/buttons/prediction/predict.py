"""The Predict button: the most accurate model of a raw table, with its reasons and whom to act on."""

from contextlib import suppress
from typing import Annotated, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tables.models.examples import TreatAs
from datasmart_xl.tools.buttons.prediction.book_models import add_book_models, suits_book_models
from datasmart_xl.tools.buttons.prediction.drivers import add_drivers, add_rules
from datasmart_xl.tools.buttons.prediction.model import settle_model
from datasmart_xl.tools.buttons.prediction.problem import (
    Data,
    LeaveOut,
    TargetName,
    TestRows,
    learnable_columns,
    read_problem,
    suggest_problem,
)
from datasmart_xl.tools.buttons.prediction.ranked import Campaign, add_ranking
from datasmart_xl.tools.buttons.prediction.verdict import add_verdict
from datasmart_xl.tools.core.columns import Columns, Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.questions import Asked
from datasmart_xl.tools.sheets.result import ResultSheets


@tool(
    "Predict",
    group="Predict",
    icon="ChartTrendline",
    order=10,
    suggest=lambda context: suggest_problem(context, learnable_columns, quantities=True),
)
def predict(
    context: Context,
    data: Data,
    target: TargetName,
    columns: Columns = None,
    roles: Roles = None,
    leave_out: LeaveOut = None,
    positive: Annotated[
        str | None,
        Arg(
            "The outcome to look for. If empty: Yes, TRUE, 1 beside 0, or the rarer.", label="Positive label"
        ),
    ] = None,
    treat_as: Annotated[
        TreatAs, Arg("auto takes a few whole numbers, such as price bands, as labels.", label="Outcome is")
    ] = "auto",
    test: TestRows = None,
    new: Annotated[
        Area | None, Arg("If empty, the table's rows that have no outcome.", label="Rows to predict")
    ] = None,
    value: Annotated[
        str | None,
        Arg("What reaching one true case earns: a number or a header.", label="Value of a success"),
    ] = None,
    cost: Annotated[str | None, Arg("A number or a header.", label="Cost of a contact")] = None,
    budget: Annotated[
        float | None, Arg("The most to spend or, without a cost, the most contacts.", minimum=0)
    ] = None,
    keep_leaks: Annotated[bool, Asked("Use columns even if they give the answer away.")] = False,
    compare: Annotated[
        Literal["auto", "yes", "no"], Arg("auto adds them for a small table.", label="The book's models too")
    ] = "auto",
    folds: Annotated[int, Asked("For cross-validating the book's models.", minimum=2, maximum=100)] = 5,
    seed: Annotated[int, Asked("Another whole number gives other random draws.", 0, 2**31 - 1)] = 0,
) -> Outcome:
    """Predict one column from the others, and see how well it works, what drives it and whom to act on.

    The model is `AUTOPREDICT`'s, so the table may have blanks, text and dates, and the outcome may be two
    labels, many labels or a quantity. The summary says how much better than guessing the model is on rows
    that it has not seen, which columns matter and what they do, and gives a few rules of thumb. Columns that
    give the answer away are named first and left out. Rows that run in time are judged forward in time.

    Rows with an empty outcome are predicted, and ranked with their reasons. With two labels and no such rows,
    the ranking is of the rows that have not had the label yet. Give a value, a cost or a budget, here or
    later on the sheet, to learn whom to contact and the expected profit.

    On a small table, a further sheet compares the book's models: linear, logistic and median regression,
    bagged and boosted stumps and a forest, with coefficients, ROC curves and a cutoff table.
    """
    problem = read_problem(
        context.book,
        data,
        target,
        test,
        suitable=learnable_columns,
        columns=columns,
        roles=roles,
        leave_out=leave_out,
    )
    result = ResultSheets(context, "Predict", f"Predicting {problem.known.target.name}")
    model = settle_model(result, problem, positive, treat_as, seed, keep_leaks)
    is_weak = add_verdict(result, model)
    # The drivers and rules of a weak model would only be noise.
    why = None if is_weak else result.another_sheet("drivers")
    if why:
        add_drivers(result, why, model)
    add_ranking(result, model, new, Campaign(value, cost, budget), is_weak)
    if why:
        add_rules(result, why, model)
    if compare == "yes":
        add_book_models(result, model, folds)
    elif compare == "auto" and suits_book_models(model):
        # They take fewer kinds of table than the main model, and nobody asked for them.
        with suppress(InputError):
            add_book_models(result, model, folds)
    return result.finish(leaks=model.leaks.columns)
