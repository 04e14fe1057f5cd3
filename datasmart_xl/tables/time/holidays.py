"""The dates of holidays, from a country's code or from a range that lists them."""

import re
from collections import defaultdict
from datetime import date, timedelta

import numpy as np

from datasmart_xl.cells.dates import spells_date
from datasmart_xl.cells.kinds import quoted
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Floats
from datasmart_xl.tables.reading import as_column, read_table
from datasmart_xl.tables.time.series import Times

# The days of each holiday since 1970, by its name. The empty name holds every day off.
Holidays = dict[str, list[float]]

_EPOCH = date(1970, 1, 1)
# Days that are no days off, but move trade.
_TRADING_DAYS = re.compile("Valentine|Mother|Father|Halloween|Good Friday|Eve$")
# Easter's dates in different years leave no longer gap than this.
_DAYS_BETWEEN_HOLIDAYS = 21


def read_holidays(grid: Grid, first_day: float, last_day: float) -> Holidays:
    """A country's holidays are given for the years from `first_day` to `last_day`."""
    code = grid.rows[0][0]
    if grid.height * grid.width == 1 and isinstance(code, str) and not spells_date(code):
        first, last = (
            np.array([first_day - 7, last_day + 7])
            .astype("datetime64[D]")
            .astype("datetime64[Y]")
            .astype(int)
        )
        return _of_country(code, range(1970 + first, min(1971 + last, 10_000)))
    table = read_table(as_column(grid))
    dates = next((column for column in table.columns if column.kind != "text"), table.columns[0])
    times = Times.read(dates)
    if times.zero is None:
        raise InputError(f"holidays must be a country code or dates, but {dates.label} holds other numbers.")
    days = np.floor(times.values)
    names = next((column.texts() for column in table.columns if column.kind == "text"), None)
    holidays: Holidays = defaultdict(list, {"": days.tolist()})
    for name, day in zip(names or _names_by_time_of_year(days), days.tolist(), strict=True):
        holidays[name.strip()].append(day)
    return dict(holidays)


def _of_country(code: str, years: range) -> Holidays:
    from dateutil.easter import easter
    from holidays import country_holidays

    country, _, region = code.strip().upper().partition("-")
    try:
        days_off = country_holidays(country, region or None, years, language="en_US")
    except NotImplementedError:
        raise InputError(
            f"holidays is {quoted(code)}, which is no country code. Use one such as US, DE or GB-ENG, "
            "or a range of dates."
        ) from None
    kinds = [kind for kind in ("public", "unofficial") if kind in days_off.supported_categories]
    marked = country_holidays(
        country, region or None, years, observed=False, language="en_US", categories=kinds
    )
    named = [
        (name, day)
        for day in sorted(marked)
        for name in marked.get_list(day)
        if day in days_off or _TRADING_DAYS.search(name)
    ]
    named += [("Easter Sunday", easter(year)) for year in years]
    holidays: Holidays = defaultdict(list)
    for name, day in [*(("", day) for day in days_off), *named]:
        holidays[name].append((day - _EPOCH).days)
    return dict(holidays)


def _names_by_time_of_year(days: Floats) -> list[str]:
    """Unnamed dates are one holiday if they fall on one day of the year or, failing that, close together."""
    dates = [(_EPOCH + timedelta(day)).replace(year=2000) for day in days.tolist()]
    moving = sorted(day for day in dates if dates.count(day) == 1)
    earliest: dict[date, date] = {}
    for before, day in zip([date.min, *moving], moving, strict=False):
        earliest[day] = earliest[before] if (day - before).days <= _DAYS_BETWEEN_HOLIDAYS else day
    return [f"the holiday around {(first := earliest.get(day, day)).day} {first:%B}" for day in dates]
