"""Dates in parts, against the standard library's calendar."""

from datetime import date, timedelta

import pytest

from datasmart_xl import call
from datasmart_xl.cells.dates import to_serial


def series(header, parts):
    """The dates and values of rows that are numbered from 1."""
    values = [["Units"], *([at] for at in range(1, len(parts) + 1))]
    dates, found = zip(*call("DEMAND_SERIES", [header, *map(list, parts)], values)[1:], strict=True)
    return list(dates), list(found)


def in_order(days):
    return [to_serial(day, False) for day in days], list(range(1, len(days) + 1))


MONDAYS = [date(2019, 3, 4) + timedelta(weeks=at) for at in range(200)]
MONTHS = [date(2021 + at // 12, at % 12 + 1, 1) for at in range(3, 39)]
DAYS = [date(2024, 2, 20) + timedelta(at) for at in range(30)]


@pytest.mark.parametrize(
    ("header", "days", "parts"),
    [
        (["Year", "Week"], MONDAYS, lambda day: day.isocalendar()[:2]),
        (["WeekNo", "Year"], MONDAYS, lambda day: (f"W{day:%V}", day.isocalendar()[0])),
        (["Week"], MONDAYS, lambda day: [f"{day:%G-W%V}"]),
        (["Year", "Quarter", "Shop", "Month"], MONTHS, lambda d: (d.year, (d.month + 2) // 3, "x", d.month)),
        (["Year", "Month"], MONTHS, lambda d: (d.year if d.month == 1 or d == MONTHS[0] else None, d.month)),
        (["FY", "Month"], MONTHS, lambda d: (f"{(y := d.year - (d.month < 4))}/{y % 100 + 1}", d.month)),
        (["Jahr", "Monat"], MONTHS, lambda day: (day.year, day.month)),
        (["Année", "Semaine"], MONDAYS, lambda day: day.isocalendar()[:2]),
        (["Week"], MONDAYS, lambda day: [int(f"{day:%G%V}")]),
        (["When"], MONDAYS, lambda day: [f"{day:%G-%V}"]),
        (["When"], MONDAYS, lambda day: [f"KW {day:%V/%G}"]),
        (["Year", "Month"], MONTHS[9:13], lambda day: (day.year, day.month)),
        (["Day", "Month", "Year"], DAYS, lambda day: (day.day, day.month, day.year)),
    ],
)
def test_parts_give_the_periods_first_day(header, days, parts):
    assert series(header, list(map(parts, days))) == in_order(days)


def test_a_calendar_of_52_weeks_has_no_gap_in_a_long_year():
    dates, values = series(["Year", "Week"], [(2020 + at // 52, at % 52 + 1) for at in range(110)])
    assert values == list(range(1, 111)) and dates[-1] == to_serial(date.fromisocalendar(2022, 6, 1), False)


def test_the_two_parts_of_weeknums_new_year_week_are_summed():
    days = [date(2021, 1, 3) + timedelta(at) for at in range(7 * 170)]
    # %U counts from the first Sunday, and WEEKNUM from 1 January.
    parts = [[day.year, int(f"{day:%U}") + (date(day.year, 1, 1).weekday() != 6)] for day in days]
    found = call("DEMAND_SERIES", [["Year", "Week"], *parts], [["Units"], *[[1]] * len(days)])
    assert found[1:] == [[to_serial(day, False), 7] for day in days[::7]]


@pytest.mark.parametrize("label", ["FY{0}", "FY{1:02}", "{0}/{2:02}"])
def test_fiscal_years_newest_first(label):
    labels = [[label.format(year, year % 100, year % 100 + 1)] for year in range(2011, 2004, -1)]
    assert series(["Year"], labels) == (list(range(2005, 2012)), [7, 6, 5, 4, 3, 2, 1])


def test_a_day_that_its_month_lacks_is_named():
    found = call("DEMAND_SERIES", [["Year", "Month", "Day"], [2023, 2, 28], [2023, 2, 29]], [["N"], [1], [2]])
    assert "row 3 of dates, column 3 is not a day" in found[0][1]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_months_as_text_settle_which_number_is_the_day(form):
    assert series(["Date"], [[day.strftime(form)] for day in MONTHS]) == in_order(MONTHS)
