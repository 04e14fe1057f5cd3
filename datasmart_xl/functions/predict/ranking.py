"""The rows to act on, best first, with their reasons and whom to contact."""

from typing import Annotated, Any

import numpy as np

from datasmart_xl.analytics.predict.contacts import plan_contacts
from datasmart_xl.cells.kinds import label_key, quoted
from datasmart_xl.cells.numbers import is_ambiguous, parse_number
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.core.features import FirstRow, row_names, row_numbers
from datasmart_xl.functions.predict.arguments import (
    RENEWED,
    SHOPPERS,
    KnownY,
    Positive,
    RawX,
    Terms,
    TreatOutcomeAs,
)
from datasmart_xl.functions.predict.fitted import Fitted, fit
from datasmart_xl.functions.predict.wording import reasons
from datasmart_xl.tables.table import Table

ROWS_WITH_REASONS = 2_000


@cell_function(
    "Predict",
    example=Example(
        ([["Visits", "Plan"], [1, "Basic"], [9, "Plus"]], RENEWED, SHOPPERS),
        [["Row", "Prediction"], [3, "Yes"], [2, "No"]],
    ),
)
def autopredict_ranking(
    new_x: Annotated[Grid, "The rows to rank, or known_x again for those of its rows that are still open."],
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    value: Annotated[
        Cell, "What a success is worth: a number, or the header of a column of the rows."
    ] = None,
    cost: Annotated[Cell, "What a contact costs: a number, or the header of a column of the rows."] = None,
    budget: Annotated[
        float | None,
        Arg("The most to spend or, without a cost, the most contacts.", minimum=0, default="no limit"),
    ] = None,
    top: Annotated[
        int | None, Arg("How many rows to list, if fewer are to be contacted.", 1, default="all")
    ] = None,
    first_row: FirstRow = None,
) -> Rows:
    """Rows in order of AUTOPREDICT's probability or prediction, with their reasons and whom to contact.

    Give `known_x` as `new_x` to rank its rows that have an empty outcome. If it has none, the rows that lack
    the positive label are ranked, such as the customers who have not left yet, each by models that never saw
    it.

    With two labels, Expected profit is the probability times `value`, less `cost`. Contact is Yes for the
    rows that are expected to pay, taken by their return on cost while the budget lasts, and those rows come
    first. Without a value, the budget goes to the likeliest rows. The first 2,000 rows have reasons.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    source, observations, x, estimates = _candidates(model, None if new_x.rows == known_x.rows else new_x)
    labels = model.rows.outcome.labels
    order = np.argsort(-(estimates.max(axis=1) if len(labels) > 2 else estimates[:, -1]), kind="stable")
    advice: dict[str, Any] = (
        {"Expected profit": [None] * len(x), "Contact": [None] * len(x)} if len(labels) == 2 else {}
    )
    if value is not None or budget is not None:
        if len(labels) != 2:
            raise InputError(
                "A value or a budget needs two labels. Name the one that is a success as positive."
            )
        values, costs = (
            _amounts(source, observations, value, "value"),
            _amounts(source, observations, cost, "cost"),
        )
        plan = plan_contacts(estimates[:, 1], values, costs, budget)
        order, top = plan.order, top and max(top, int(plan.chosen.sum()))
        advice = {"Expected profit": plan.profits, "Contact": np.where(plan.chosen, "Yes", "No")}
    order = order[:top]
    listed, first = observations[order], order[:ROWS_WITH_REASONS]
    why = _reasons(model, source, observations[first], x[first])
    columns = [("Row", row_numbers(source, first_row)[listed])]
    if source.names is not None:
        columns.append((source.names.header or "Name", row_names(source.names, listed)))
    columns += model.predictions(estimates[order]).items()
    columns += [(header, np.asarray(cells)[order]) for header, cells in advice.items()]
    columns += [(header, [*said, *[None] * (len(order) - len(first))]) for header, said in why.items()]
    return table([header for header, _ in columns], *(cells for _, cells in columns))


def _candidates(model: Fitted, new_x: Grid | None) -> tuple[Table, np.ndarray, np.ndarray, np.ndarray]:
    """The table of the rows to rank, which of its observations they are, their matrix and estimates."""
    rows = model.rows
    if new_x is not None:
        new, x = rows.read_new(new_x)
        return new, np.arange(len(x)), x, model.blend.estimate(x)
    estimates, chosen = model.unseen_estimates(), rows.waiting
    if not len(chosen):
        chosen = np.flatnonzero(rows.examples.y == 0) if len(rows.outcome.labels) == 2 else rows.known
        # Where rows run in time, the earliest were never held out.
        unjudged = chosen[np.isnan(estimates[chosen, 0])]
        for is_held, blend in model.by_unseen_blend(unjudged):
            estimates[unjudged[is_held]] = blend.estimate(rows.x[unjudged[is_held]])
    return rows.table, chosen, rows.x[chosen], estimates[chosen]


def _reasons(model: Fitted, source: Table, observations: np.ndarray, x: np.ndarray) -> dict[str, list[str]]:
    if source is not model.rows.table or len(model.rows.waiting):
        return reasons(model.rows, source, observations, x, model.contributions(x))
    contributions = np.zeros(x.shape)
    for is_held, blend in model.by_unseen_blend(observations):
        contributions[is_held] = model.contributions(x[is_held], blend)
    return reasons(model.rows, source, observations, x, contributions)


def _amounts(source: Table, observations: np.ndarray, given: Cell, argument: str) -> np.ndarray | None:
    """For each of these observations, the one number given or its own in the column named."""
    if given is None:
        return None
    for column in source.columns:
        if isinstance(given, str) and label_key(column.name) == label_key(given):
            amounts = column.take(observations).numbers()
            break
    else:
        number = parse_number(given) if isinstance(given, str) and not is_ambiguous(given) else given
        if not isinstance(number, int | float):
            raise InputError(
                f"{argument} is {quoted(given)}, which is no number and no header of {source.grid.label}."
            )
        amounts = np.full(len(observations), float(number))
    if argument == "cost" and amounts.min() < 0:
        raise InputError(f"cost is {quoted(given)}, but a contact cannot cost less than 0.")
    return amounts
