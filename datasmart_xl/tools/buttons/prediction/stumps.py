"""The Bag and Boost buttons: a sheet of stumps, or the stumps written into a model that the user built."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.core.declaration import Seed
from datasmart_xl.functions.predict.stumps import MOST_STUMPS, Rules, bagged_model, boosted_model
from datasmart_xl.tools.buttons.prediction.book_rows import book_rows, dense_columns
from datasmart_xl.tools.buttons.prediction.problem import (
    Data,
    LeaveOut,
    PositiveLabel,
    TargetName,
    TestRows,
    read_problem,
    suggest_problem,
)
from datasmart_xl.tools.buttons.prediction.stump_cells import boosted_rows, stump_tests, write_stumps
from datasmart_xl.tools.buttons.prediction.stump_sheet import BAGGING, BOOSTING, stump_sheet
from datasmart_xl.tools.core.columns import Columns, Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool

Count = Annotated[int, Arg("How many stumps.", minimum=1, maximum=MOST_STUMPS, label="Stumps")]
Output = Annotated[
    Area | None, Arg("Cells to write the stumps into, instead of making a sheet.", label="Write into")
]
Direction = Annotated[
    Literal["across", "down"],
    "From one cell: a stump a column, or a stump a row. A range's shape settles it.",
]


def _suggest(context: Context) -> dict[str, Any]:
    return suggest_problem(context, dense_columns, quantities=False)


@tool("Bag", group="Predict", icon="DiagramRadialInsertClassic", order=11, suggest=_suggest)
def bag(
    context: Context,
    data: Data,
    target: TargetName,
    columns: Columns = None,
    roles: Roles = None,
    leave_out: LeaveOut = None,
    positive: PositiveLabel = None,
    test: TestRows = None,
    n: Count = 200,
    seed: Seed = 0,
    output: Output = None,
    direction: Direction = "across",
) -> Outcome:
    """Train many one-question rules on random parts of the data, and let them vote on a yes-or-no outcome.

    The summary says how well the stumps do on the test rows, or without them by cross-validation, and which
    columns they ask about. Further sheets have each row's score, a cutoff table, a ROC curve and the stumps.

    **Write into** puts two values a stump into your own sheet instead: its column, counted from 0 at the
    table's left edge, and the value, 0 or 1, that gets a positive vote. For a column that is not 0 and 1, the
    second is a test that COUNTIF reads, such as `>12.5`. In the book's Ensemble workbook, pick `TestBag!W1`.
    """
    problem = read_problem(
        context.book,
        data,
        target,
        None if output else test,
        suitable=dense_columns,
        columns=columns,
        roles=roles,
        leave_out=leave_out,
    )
    if output:
        training = book_rows(problem).training(context.book)
        stumps = bagged_model(training, n, seed, positive)[1]
        return write_stumps(stump_tests(training, stumps), problem.known.area, output, direction)
    return stump_sheet(context, problem, BAGGING, positive, n, seed)


@tool("Boost", group="Predict", icon="DiagramPyramidInsertClassic", order=12, suggest=_suggest)
def boost(
    context: Context,
    data: Data,
    target: TargetName,
    columns: Columns = None,
    roles: Roles = None,
    leave_out: LeaveOut = None,
    positive: PositiveLabel = None,
    test: TestRows = None,
    n: Count = 200,
    rules: Rules = "standard",
    output: Output = None,
    direction: Direction = "across",
) -> Outcome:
    """Train one-question rules in turn, each on the rows that those before it got wrong.

    The sheet is like Bag's, with each stump's error and alpha.

    **Write into** puts four values a stump into your own sheet instead, newest first: its error, its column
    and value as Bag writes them, and its alpha. A stump that treats all rows alike has the value `never`,
    which matches no row. In the book's Ensemble workbook, pick `TestBoost!W1` and the rules `book`.
    """
    problem = read_problem(
        context.book,
        data,
        target,
        None if output else test,
        suitable=dense_columns,
        columns=columns,
        roles=roles,
        leave_out=leave_out,
    )
    if output:
        training = book_rows(problem).training(context.book)
        stumps = boosted_model(training, n, rules, positive)[1]
        return write_stumps(boosted_rows(training, stumps, n), problem.known.area, output, direction)
    return stump_sheet(context, problem, BOOSTING, positive, n, rules)
