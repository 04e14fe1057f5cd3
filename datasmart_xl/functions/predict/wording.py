"""Values, conditions and reasons in the words of the user's own table."""

import math

import numpy as np

from datasmart_xl.analytics.predict.automatic.rules import BLANK, Among, Between, Condition
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.tables.models.examples import KnownRows
from datasmart_xl.tables.table import Table

_FEW_LABELS, _MOST_LISTED = 2, 15
_MOST_DECIMALS = 3
_MOST_REASONS, _FEWEST_REASONS = 3, 2
# Beside a row's largest reason, one smaller than this is not worth reading.
_LEAST_REASON, _LEAST_COUNTER_REASON = 0.1, 0.25


def series_text(names: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def value_text(rows: KnownRows, column: int, value: float, exact: bool = True) -> str:
    """A value of `rows.x` as the table has it."""
    source, kind = rows.columns[column], rows.kinds[column]
    if math.isnan(value):
        return "blank"
    if kind == "label":
        return cell_text(source.labels(blanks=True).levels[int(value)])
    if kind == "date":
        return date_text(rows.serial(value), source.grid.date1904)
    if isinstance(source.grid.rows[source.rows[0]][source.index], bool) and value in (0, 1):
        return cell_text(bool(value))
    if not exact:
        value = round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}")
    # A year reads wrongly with a thousands separator.
    return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"


def values_text(rows: KnownRows, condition: Condition) -> str:
    """What can follow "Age is", such as "over 30" or "North or West"."""
    if isinstance(condition, Among):
        return _labels_text(rows, condition)
    return _range_text(rows, condition)


def _labels_text(rows: KnownRows, among: Among) -> str:
    codes, negated = list(among.codes), among.negated
    if negated:
        present = np.unique(np.nan_to_num(rows.examples.x[:, among.column], nan=BLANK))
        if len(others := np.setdiff1d(present, codes)) <= max(len(codes), _FEW_LABELS):
            codes, negated = others.tolist(), False
    names = [value_text(rows, among.column, math.nan if code == BLANK else code) for code in codes]
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED - 1 :] = [f"{len(names) - _MOST_LISTED + 1} others"]
    return ("other than " if len(names) > 1 else "not ") * negated + series_text(names, "or")


def _range_text(rows: KnownRows, band: Between) -> str:
    def text(value: float) -> str:
        return value_text(rows, band.column, value)

    values = rows.examples.x[:, band.column]
    inside = values[(values > band.low) & (values <= band.high)]
    blank = " or blank" if band.low < band.fill <= band.high and np.isnan(values).any() else ""
    if band.low == band.high or (len(inside) and np.ptp(inside) == 0):
        return text(inside[0] if len(inside) else band.low) + blank
    is_date = rows.kinds[band.column] == "date"
    if math.isinf(band.low):
        return f"{'on or before' if is_date else 'at most'} {text(band.high)}{blank}"
    above = f"{'after' if is_date else 'over'} {text(band.low)}"
    if math.isinf(band.high):
        return above + blank
    # The band lacks its lower end, so it starts at the next value that the column's decimals allow.
    for decimals in range(1 if is_date else _MOST_DECIMALS + 1):
        if np.array_equal(inside.round(decimals), inside):
            first = (math.floor(round(band.low * 10**decimals, 6)) + 1) / 10**decimals
            return f"{text(first)} to {text(band.high)}{blank}"
    return f"{above} up to {text(band.high)}{blank}"


def conditions_text(rows: KnownRows, conditions: tuple[Condition, ...]) -> str:
    said = [f"{rows.columns[each.column].name} is {values_text(rows, each)}" for each in conditions]
    return "; ".join(said) or "Every row"


def reasons(
    rows: KnownRows, table: Table, observations: np.ndarray, x: np.ndarray, contributions: np.ndarray
) -> dict[str, list[str]]:
    """The two or three largest contributions of some of a table's `observations`, by direction."""
    sources = rows.columns if table is rows.table else table.features

    def said(column: int, at: int) -> str:
        value, source = x[at, column], sources[column]
        is_unseen = rows.kinds[column] == "label" and value == len(
            rows.columns[column].labels(blanks=True).levels
        )
        text = (
            cell_text(source.values[observations[at]])
            if is_unseen
            else value_text(rows, column, value, False)
        )
        return f"{rows.columns[column].name} is {text}"

    raised, lowered = [], []
    # A slight pull the other way would only puzzle the reader.
    main = np.take_along_axis(contributions, np.abs(contributions).argmax(axis=1)[:, None], axis=1)
    is_slight = (contributions * main < 0) & (np.abs(contributions) < _LEAST_COUNTER_REASON * np.abs(main))
    contributions = np.where(is_slight, 0, contributions)
    largest = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :_MOST_REASONS]
    for at, (columns, own) in enumerate(zip(largest.tolist(), contributions, strict=True)):
        least = _LEAST_REASON * abs(own[columns[0]])
        kept = [c for place, c in enumerate(columns) if place < _FEWEST_REASONS or abs(own[c]) >= least]
        raised.append("; ".join(said(column, at) for column in kept if own[column] > 0))
        lowered.append("; ".join(said(column, at) for column in kept if own[column] < 0))
    return {"Raised by": raised, "Lowered by": lowered}
