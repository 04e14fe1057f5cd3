"""The arguments and the wording that the Predict functions share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from datasmart_xl.analytics.predict.basis import TooFewRows
from datasmart_xl.analytics.predict.logistic import NoFiniteFit
from datasmart_xl.cells.kinds import quoted
from datasmart_xl.cells.values import Cell, Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Arg
from datasmart_xl.tables.models.design import Design
from datasmart_xl.tables.models.examples import TreatAs
from datasmart_xl.tables.models.target import Target

KnownY = Annotated[Grid, "The column to predict, for rows where it is known."]
KnownX = Annotated[Grid, "The columns to predict from, for the same rows. Text is dummy-coded."]
RawX = Annotated[
    Grid, "The columns to predict from, for the same rows. They may hold blanks, text and dates."
]
NewX = Annotated[Grid, "The rows to predict. Columns are matched to known_x by header, or else by position."]
Terms = Annotated[
    str | None,
    Arg(
        'The columns to use, such as "Age + Gender + Age*Gender", or "-Notes" for all but one.', default="all"
    ),
]
Positive = Annotated[Cell, "The label to predict. If left out: 1, TRUE or Yes, and otherwise the rarer one."]
Trees = Annotated[int, Arg("How many trees the forest has.", minimum=1, maximum=5_000)]
TreatOutcomeAs = Annotated[
    TreatAs,
    "labels takes numbers in known_y as labels, such as price bands. auto does so only for two values.",
]

# For the examples.
SHOPPERS: Rows = [
    ["Visits", "Plan"],
    *([visits, plan] for visits in range(1, 11) for plan in ("Basic", "Plus")),
]
SPEND: Rows = [["Spend"], *([10 * visits + 40 * (plan == "Plus")] for visits, plan in SHOPPERS[1:])]
RENEWED: Rows = [["Renewed"], *(["Yes" if spend > 70 else "No"] for (spend,) in SPEND[1:])]
HOURS = [["Hours"], [1], [2], [3], [4], [5], [6]]
MARKS = [["Mark"], [52], [55], [61], [64], [70], [70]]
PASSED = [["Passed"], ["No"], ["No"], ["Yes"], ["No"], ["Yes"], ["Yes"]]


def refuse_lone_label(target: Target) -> None:
    y = target.values
    if min(y.sum(), len(y) - y.sum()) < 2:
        lone = int((y == (y.sum() == 1)).argmax())
        raise InputError(
            f"Only {target.column.where(lone)} holds {quoted(target.column.values[lone])}. "
            "Cross-validation needs each label in two rows or more."
        )


@contextmanager
def naming_columns(design: Design) -> Iterator[None]:
    """Words a regression's failure in terms of the user's columns."""
    try:
        yield
    except TooFewRows as failure:
        raise InputError(
            f"There are too few rows for the columns: {len(design.table):,} rows run out at "
            f"{design.term_label(design.coded[failure.column].term)}, and there are {len(design.coded):,} "
            "terms and an intercept. Add rows, or pick fewer columns with terms."
        ) from None
    except NoFiniteFit as failure:
        labels = [design.term_label(design.terms[group]) for group in failure.groups]
        if not failure.separated:
            raise InputError(
                f"The coefficient of {labels[0]} does not settle on a finite value. Look for extreme values "
                "in it, or leave it out."
            ) from None
        if len(labels) == 1:
            raise InputError(
                f"Perfect separation: {labels[0]} gives the label away in some or all rows, so its "
                "coefficient would be infinite. Leave it out, or merge its rare values."
            ) from None
        listed = ", ".join(labels[:3]) + (f" and {len(labels) - 3} more" if len(labels) > 3 else "")
        raise InputError(
            f"Perfect separation: together, {listed} give the label away, so their coefficients would be "
            "infinite. Leave one out, or add rows."
        ) from None
