"""AUTOPREDICT's model of a problem, as the formulas of a Predict sheet name it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.functions.predict.explanations import leak_text, leaks_in
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models.examples import KnownRows, TreatAs, read_known_rows
from datasmart_xl.tables.roles import Role
from datasmart_xl.tools.buttons.prediction.problem import Problem
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, joined
from datasmart_xl.tools.sheets.number_formats import with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets

_MOST_BANDS, _MOST_CODES, _FEWEST_IN_A_BAND = 6, 20, 5
SHARE = "0%"


@dataclass(frozen=True)
class Leaks:
    """`reasons` has a clause for each leak. `kept` is whether the model uses the `columns` all the same."""

    columns: list[str]
    reasons: list[str]
    kept: bool


@dataclass(frozen=True)
class Model:
    """`positive` is `None` unless there are two labels. `shows` formats the outcome's mean or rate."""

    problem: Problem
    rows: KnownRows
    leaks: Leaks
    seed: Cells
    positive: Cells | None
    terms: Cells | None
    treat_as: str | None
    shows: str

    @property
    def known(self) -> tuple[Any, Any]:
        return self.problem.known.y, self.problem.known.area

    @property
    def settings(self) -> tuple[Any, ...]:
        """The arguments from `known_y` on that AUTOPREDICT and the functions that explain it share."""
        return *self.known, self.seed, self.positive, self.terms, self.treat_as

    def call(self, name: str, *more: Any) -> Call:
        return Call(name, *self.settings, *more)

    @property
    def name(self) -> str:
        return self.problem.known.target.name

    @property
    def outcome(self) -> Expression:
        """What is predicted, as a sentence says it."""
        return joined(self.name, " = ", self.positive) if self.positive else joined(self.name)

    @property
    def prediction_formats(self) -> dict[str | int, str]:
        if self.rows.outcome.labels:
            return {"Probability": self.shows}
        return dict.fromkeys(("Prediction", "Lower", "Upper"), self.shows)


def settle_model(
    result: ResultSheets,
    problem: Problem,
    positive: str | None,
    treat_as: TreatAs,
    seed: int,
    keep_leaks: bool,
) -> Model:
    """Decides what is predicted and from which columns, and says so under "How your data was read"."""
    known, book = problem.known, result.book
    if treat_as == "auto" and positive is None and _holds_bands(problem):
        treat_as = "labels"
        result.note(
            f"{known.target.name} holds a few whole numbers, so they were taken as labels. To predict it "
            'as a number, set "Outcome is" to quantity in the dialog.'
        )

    if positive is None and treat_as != "quantity" and (positive := _rarer_code(known.target)):
        result.note(
            f"{known.target.name} has two codes, and the rarer, {positive}, was taken as the one to look "
            "for. To look for the other, change it under Settings and press Refresh."
        )

    def read(problem: Problem) -> KnownRows:
        terms = problem.terms(problem.coded_labels)
        return read_known_rows(book.grid(known.y), book.grid(known.area), positive, terms, treat_as)

    rows = read(problem)
    result.context.progress.step("Looking for columns that give the answer away")
    found = leaks_in(rows.examples)
    leaking = {rows.columns[at].index: leak_text(rows, leak) for leak in found for at in leak.columns}
    names = [known.table.grid_columns[index].name for index in leaking]
    leaks = Leaks(
        names, list(dict.fromkeys(leaking.values())), keep_leaks or len(leaking) == len(rows.columns)
    )
    if leaking and not leaks.kept:
        problem = replace(problem, used=[column for column in problem.used if column.index not in leaking])
        rows = read(problem)
        for name in names:
            result.left_out(name, f"{'it gives' if len(names) == 1 else 'they give'} the answer away")
    _say_what_was_read(result, problem, rows)
    if leaking and (keep_leaks or not leaks.kept):
        note = "yes uses the columns that give the answer away, after Refresh."
        result.setting("Keep leaking columns", "yes" if keep_leaks else "no", note, option="keep_leaks")

    label = None
    if len(rows.outcome.labels) == 2:
        note = "The outcome that a high probability points to."
        label = result.setting("Label to look for", rows.outcome.positive, note, option="positive")
    seed_cell = result.setting("Seed", seed, "Another whole number gives other random draws.", option="seed")
    terms = problem.terms(problem.coded_labels)
    terms_cell = result.working.cell("Columns used", terms) if terms else None
    shows = _format_of_means(result, problem, rows.examples)
    return Model(
        problem, rows, leaks, seed_cell, label, terms_cell, None if treat_as == "auto" else treat_as, shows
    )


def _holds_bands(problem: Problem) -> bool:
    """Whether the outcome is number codes, or a short run of whole numbers such as price bands."""
    table, target = problem.known.table, problem.known.target
    if target.kind != "number" or not target.is_whole or len(target.distinct_numbers) <= 2:
        return False
    levels, counts = np.unique(target.filled_numbers, return_counts=True)
    if table.role(target) is Role.CATEGORY:
        return len(levels) <= _MOST_CODES
    return bool(np.ptp(levels) < _MOST_BANDS and counts.min() >= _FEWEST_IN_A_BAND)


def _rarer_code(target: Column) -> str | None:
    """Of codes such as 1 and 2. Unlike 0 and 1, they do not say which is the event."""
    if target.kind != "number" or len(target.distinct_numbers) != 2:
        return None
    codes, counts = np.unique(target.filled_numbers, return_counts=True)
    return cell_text(float(codes[int(counts[1] < counts[0])])) if codes[0] == 1 else None


def _format_of_means(result: ResultSheets, problem: Problem, examples: Examples) -> str:
    """A percentage, or the outcome's own format, with the decimals that its spread calls for."""
    if examples.labels:
        return "0.0%" if examples.labels == 2 and not 0.05 < examples.y.mean() < 0.95 else SHARE
    target = problem.known.target
    code = result.format_of(target)
    if target.kind == "date" or "%" in code:
        return code
    return with_decimals(code, int(np.clip(2 - np.floor(np.log10(examples.y.std()) + 0.5), 0, 8)))


def _say_what_was_read(result: ResultSheets, problem: Problem, rows: KnownRows) -> None:
    known = problem.known
    result.read(known.table, [known.target, *problem.used], len(rows.known))
    if len(rows.waiting):
        which = f"the {len(rows.waiting):,} rows" if len(rows.waiting) > 1 else "the row"
        result.note(f"Predicted {which} with no {known.target.name} yet.")
    if codes := [column.name for column in problem.coded_labels]:
        result.note(f"The numbers in {listing(codes)} were taken as labels.")
    blanks = np.isnan(rows.examples.x).sum(axis=0)
    if gappy := [column.name for column, count in zip(rows.columns, blanks, strict=True) if count]:
        which = f"{blanks.sum():,} cells are" if blanks.sum() > 1 else "One cell is"
        result.note(f"{which} blank, in {listing(gappy, 6)}. The model takes a blank as a value of its own.")
