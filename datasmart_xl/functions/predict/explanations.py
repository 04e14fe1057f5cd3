"""Why AUTOPREDICT says what it does: each row's reasons, the columns that matter, rules, and leaks."""

from typing import Annotated

import numpy as np

from datasmart_xl.analytics.predict.automatic.groups import extremes, groups_of
from datasmart_xl.analytics.predict.automatic.leaks import Leak, find_leaks
from datasmart_xl.analytics.predict.automatic.rules import Among, Rule, find_rules
from datasmart_xl.cells.kinds import cell_text, label_key, quoted
from datasmart_xl.cells.results import rows_of
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.predict.arguments import (
    RENEWED,
    SHOPPERS,
    SPEND,
    KnownY,
    NewX,
    Positive,
    RawX,
    Terms,
    TreatOutcomeAs,
)
from datasmart_xl.functions.predict.fitted import fit
from datasmart_xl.functions.predict.wording import conditions_text, reasons, series_text, values_text
from datasmart_xl.tables.models.examples import KnownRows, read_known_rows
from datasmart_xl.tables.scales import scale_order

RULES = 8
_MOST_GROUPS, _COLUMNS_SHOWN = 12, 5
_HOW_IT_LEAKS = {
    "value": "{columns} alone settles {outcome}",
    "blank": "whether {columns} is blank settles {outcome}",
    "bands": "{columns} is a band of {outcome}",
    "sum": "{outcome} can be worked out from {columns}, by adding or subtracting",
    "product": "{outcome} can be worked out from {columns}, by multiplying or dividing",
    "comparison": "{outcome} follows from comparing {columns}",
    "rules": "{outcome} follows exactly from {columns}",
}

leaks_in, rules_of = cached(find_leaks), cached(find_rules)


@cell_function(
    "Predict",
    per_row="new_x",
    example=Example(
        ([["Visits", "Plan"], [1, "Plus"]], SPEND, SHOPPERS),
        [["Raised by", "Lowered by"], ["Plan is Plus", "Visits is 1"]],
    ),
)
def autopredict_reasons(
    new_x: NewX,
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
) -> Rows:
    """The two or three values in each new row that move AUTOPREDICT's result most, up or down.

    A value's effect is how far the prediction, or for labels the probability, would move if the row had an
    ordinary value in that column instead. The twelve most important columns are tried.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    new, x = model.rows.read_new(new_x)
    columns = reasons(model.rows, new, np.arange(len(x)), x, model.contributions(x))
    return new.per_row(rows_of(*columns.values()), list(columns))


@cell_function("Predict", example=Example((SPEND, SHOPPERS), [["Column"], ["Visits"], ["Plan"]]))
def autopredict_drivers(
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
) -> Rows:
    """The columns that AUTOPREDICT leans on, most first, with where the outcome is highest and lowest.

    Importance is a column's share of the variation in the model's results, found by shuffling it. Highest and
    Lowest are the outcome's actual mean or rate among the column's labels or bands, of those with at least 1%
    of the rows. With more than two labels, they are rates of the Label that the column moves most.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    rows, labels = model.rows, model.rows.outcome.labels
    found: Rows = [["Column", "Importance", "Highest where", "Highest", "Lowest where", "Lowest", "Label"]]
    for at in np.argsort(-model.importances, kind="stable").tolist():
        outcome, *ends = extremes(groups_of(rows.examples, at))
        said = [cell for end in ends for cell in (values_text(rows, end.conditions[0]), end.mean[outcome])]
        found.append(
            [rows.columns[at].name, model.importances[at], *said, labels[outcome] if labels else None]
        )
    return found if labels else [row[:-1] for row in found]


@cell_function(
    "Predict",
    example=Example(
        (SPEND, SHOPPERS, None, None, None, None, "Plan"),
        [["Column", "Value", "Rows", "Actual"], ["Plan", "Plus", 10, 95], ["Plan", "Basic", 10, 55]],
    ),
)
def autopredict_effects(
    known_y: KnownY,
    known_x: RawX,
    seed: Seed = 0,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    column: Annotated[str | None, Arg("One column's header.", default="the five most important")] = None,
) -> Rows:
    """What each important column does: the outcome's mean or rate by its labels or bands, to chart.

    Actual is what happened in the known rows. With more than two labels, there is instead a column for each
    label's share. Of a column with more than twelve labels, the rarer ones are pooled.
    """
    model = fit(known_y, known_x, seed, positive, terms, treat_as)
    rows, labels = model.rows, model.rows.outcome.labels
    chosen = [at for at, each in enumerate(rows.columns) if label_key(each.name) == label_key(column or "")]
    if column is None:
        chosen = np.argsort(-model.importances, kind="stable")[:_COLUMNS_SHOWN].tolist()
    if not chosen:
        raise InputError(f"column is {quoted(column)}, but the model uses no such column.")
    is_many = len(labels) > 2
    found: Rows = [["Column", "Value", "Rows", *(map(cell_text, labels) if is_many else ["Actual"])]]
    for at in chosen:
        for group in _in_reading_order(rows, at, groups_of(rows.examples, at, _MOST_GROUPS)):
            [condition] = group.conditions
            is_pool = isinstance(condition, Among) and condition.negated
            name = "All others" if is_pool else values_text(rows, condition)
            found.append([rows.columns[at].name, name, group.rows, *group.mean[0 if is_many else -1 :]])
    return found


def _in_reading_order(rows: KnownRows, column: int, groups: list[Rule]) -> list[Rule]:
    """Bands, number codes and scales keep their order. Other labels go from the highest outcome down."""
    source = rows.columns[column]
    if source.kind != "text":
        return groups
    steps = source.labels(blanks=True).positions_of(scale_order(source) or []).tolist()

    def place(group: Rule) -> tuple[bool, float]:
        [condition] = group.conditions
        assert isinstance(condition, Among)
        code = condition.codes[0]
        return condition.negated, [*steps, code].index(code) if steps else -group.mean[-1]

    return sorted(groups, key=place)


@cell_function(
    "Predict",
    example=Example(
        (RENEWED, SHOPPERS, None, "Plan"),
        [["Rule", "Rows", "Share of rows", "Rate"], ["Plan is Plus", 10, 0.5, 0.7]],
    ),
)
def predict_rules(
    known_y: KnownY,
    known_x: RawX,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
    rules: Annotated[int, Arg("The most rules to give.", minimum=2, maximum=200)] = RULES,
) -> Rows:
    """One small decision tree as readable rules, each with its size and its rate or mean, highest first.

    Every row meets exactly one rule, and each rule has about 2% of the rows or more. The table is read as
    AUTOPREDICT reads it. With more than two labels, a rule gives its commonest Label and that label's rate.
    """
    rows = read_known_rows(known_y, known_x, positive, terms, treat_as)
    labels = rows.outcome.labels
    found: Rows = []
    for rule in rules_of(rows.examples, rules):
        outcome = int(rule.mean.argmax()) if len(labels) > 2 else -1
        size = [rule.rows, rule.rows / len(rows.examples)]
        found.append(
            [conditions_text(rows, rule.conditions), *size, rule.mean[outcome], *labels[outcome:][:1]]
        )
    header = ["Rule", "Rows", "Share of rows", *(["Rate", "Label"] if labels else ["Mean"])]
    found.sort(key=lambda row: (labels.index(row[4]) if labels else 0, -row[3]))
    return [header, *found]


@cell_function(
    "Predict",
    example=Example(
        (
            SPEND,
            [
                [*row, *spend] if at else [*row, "Billed"]
                for at, (row, spend) in enumerate(zip(SHOPPERS, SPEND, strict=True))
            ],
        ),
        [["Column", "Why"], ["Billed", "Billed alone settles Spend"]],
    ),
)
def predict_leaks(
    known_y: KnownY,
    known_x: RawX,
    positive: Positive = None,
    terms: Terms = None,
    treat_as: TreatOutcomeAs = "auto",
) -> Rows:
    """The columns that give the outcome away, alone or together, each with the reason.

    Such a column is usually filled in after the outcome is known, so a model that uses it looks perfect and
    fails on new rows. The search finds a copy, a band or a relabelling of the outcome; a column that is blank
    for just one label; the parts of a sum or a product; and labels that follow exactly from two or three
    columns. It needs 20 rows. If it finds none, the result is the header alone.
    """
    rows = read_known_rows(known_y, known_x, positive, terms, treat_as)
    leaks = leaks_in(rows.examples)
    return [
        ["Column", "Why"],
        *([rows.columns[at].name, leak_text(rows, leak)] for leak in leaks for at in leak.columns),
    ]


def leak_text(rows: KnownRows, leak: Leak) -> str:
    names = series_text([rows.columns[at].name for at in leak.columns], "and")
    return _HOW_IT_LEAKS[leak.how].format(columns=names, outcome=rows.outcome.name)
