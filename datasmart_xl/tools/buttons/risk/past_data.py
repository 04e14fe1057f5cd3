"""Uncertain inputs from past data: the distribution that fits each column best, or a resample of it."""

from dataclasses import replace

import numpy as np

from datasmart_xl.errors import InputError
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.risk.distributions import DISTRIBUTIONS, Given, Input
from datasmart_xl.tools.buttons.risk.input_sources import Reading, cell_of
from datasmart_xl.tools.core.selection import skipped_rows
from datasmart_xl.tools.sheets.number_formats import source_format
from datasmart_xl.workbook.snapshot import Snapshot

_FEWEST_TO_FIT = 8
_MOST_FITTED = 40
_MOST_DESCRIBED = 3


def from_past(book: Snapshot, table: Table, fit: bool) -> Reading:
    """An input for each column. Without `fit`, or where nothing fits, it is a resample."""
    columns = [column for column in table.measurements if column.kind == "number"]
    if not columns or len(columns) > _MOST_FITTED:
        raise InputError(
            f"{table.grid.label} has {len(columns)} columns of numbers. "
            f"Select from 1 to {_MOST_FITTED} columns of past values."
        )
    inputs, notes = [], []
    for column in columns:
        values = column.numbers(blanks=True)
        values = values[~np.isnan(values)]
        past = cell_of(column, 0).part(height=int(column.rows[-1] - column.rows[0]) + 1)
        found = Input(column.name, "resample", source_format(book, column), past=past)
        if fit and len(values) < _FEWEST_TO_FIT:
            raise InputError(
                f"{column.label} has {len(values)} numbers, and a fit needs {_FEWEST_TO_FIT}. "
                "Choose resample instead."
            )
        if fit and np.ptp(values):
            found, note = _fitted(found, values)
            notes.append(note)
        in_range = sum(isinstance(cell, float) for (cell,) in book.rows(past))
        if found.distribution == "resample" and in_range != len(values):
            held = "subtotals" if skipped_rows(table) else "numbers stored as text"
            raise InputError(
                f"{column.label} has {held}, which a resample would get wrong. Press Prepare first."
            )
        inputs.append(found)
    if len(inputs) > _MOST_DESCRIBED:
        notes = ["The sheet ranks the fits, and a column that none fits well is resampled."] * fit
    if len(inputs) > 1:
        notes.append("Columns that move together are still drawn apart, unless you give their correlations.")
    return Reading(inputs, notes)


def _fitted(resample: Input, values: np.ndarray) -> tuple[Input, str]:
    from datasmart_xl.analytics.distribution_fits import is_acceptable, ranked_fits

    fits = ranked_fits(values)
    resample = replace(resample, fits=tuple(fits))
    best = next((fit for fit in fits if is_acceptable(fit, len(values))), None)
    if best is None:
        return (
            resample,
            f"No distribution fits {resample.name} well, so its {len(values):,} past values are resampled.",
        )
    family = DISTRIBUTIONS[best.family]
    given = {
        key: Given(float(f"{value:.10g}"))
        for key, value in zip(family.parameters, (*best.parameters, 1), strict=False)
    }
    note = f"{family.name} fits the {len(values):,} values of {resample.name} best."
    return replace(resample, distribution=best.family, parameters=given), note
