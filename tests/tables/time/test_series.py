"""Times as people write them, against the standard library's calendar."""

from datetime import date, datetime, timedelta

import pytest

from datasmart_xl import CellError, Grid, call
from datasmart_xl.cells.dates import to_serial
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.time.series import read_series
from datasmart_xl.tables.time.time_columns import time_columns
from tests.support import shared_rows

MONDAY = datetime(2024, 3, 4)


def timed(moments):
    return Grid(
        [["When", "Load"], *([to_serial(m, False), at % 7] for at, m in enumerate(moments))],
        None,
        frozenset({0}),
    )


def next_times(series, count):
    return [
        datetime(1899, 12, 30) + timedelta(minutes=round(1440 * day)) for day in series.steps_ahead(count)
    ]


@pytest.mark.parametrize(
    "label",
    [
        lambda at: f"{date(2023, 3, 1) + timedelta(at):%d.%m.%y}",
        lambda at: f"{date(2023, 3, 1) + timedelta(at):%A, %B %d, %Y}",
        lambda at: f"Q{at % 4 + 1} '{at // 4 + 15}",
        lambda at: f"Q{at % 4 + 1} FY{at // 4 + 15}",
        lambda at: f"Week {at + 1}",
        lambda at: f"{date(2023, at % 12 + 1, 1):%b}",
        lambda at: f"Q{at % 4 + 1}",
        lambda at: 202201 + at,
    ],
)
def test_newest_first_is_put_in_order(label):
    rows = [["When", "Visits"], *([label(at), 100 + 5 * at] for at in reversed(range(30)))]
    assert read_series(Grid(rows)).values.tolist() == list(range(100, 250, 5))


@pytest.mark.parametrize("label", ["Mar {:02}", "{} Brumaire 2023", "2023.{}.x"])
def test_dates_that_cannot_be_read_are_an_error_that_names_a_cell(label):
    rows = [["Day", "Visits"], *([label.format(day), day] for day in range(1, 29))]
    [[error, reason]] = call("AUTOFORECAST", rows)
    assert error is CellError.VALUE and "row 2" in reason


@pytest.mark.parametrize("way", [1, -1])
def test_fiscal_months_are_named_as_the_table_names_them(way):
    rows = [[2022 + at // 12, f"{date(2000, (at + 6) % 12 + 1, 1):%b}", at] for at in range(36)]
    series = read_series(Grid([["Fiscal year", "Month", "Sales"], *rows[::way]]))
    assert series.values.tolist() == list(range(36))
    names = series.steps_ahead(14)
    assert names[0] == "FY2025 Jul" and names[6] == "FY2025 Jan" and names[12] == "FY2026 Jul"
    again = read_series(Grid([[name, at] for at, name in enumerate(names)][::way]))
    assert again.values.tolist() == list(range(14)) and again.steps_ahead(1) == ["FY2026 Sep"]


@pytest.mark.parametrize(("saturday", "seasons"), [(14, (14, 84)), (6, (76, 76)), (0, (14, 70))])
def test_opening_hours_run_on_to_the_next_open_day(saturday, seasons):
    days = [MONDAY + timedelta(at) for at in range(28) if at % 7 != 6]
    slots = (range(saturday if day.weekday() == 5 else 14) for day in days)
    moments = [
        day + timedelta(hours=9 + at / 2) for day, open_ in zip(days, slots, strict=True) for at in open_
    ]
    series = read_series(timed(moments))
    assert series.seasons == seasons and series.timeline.calendar.unit == "30 minutes"
    assert next_times(series, 2) == [datetime(2024, 4, 1, 9), datetime(2024, 4, 1, 9, 30)]


@pytest.mark.parametrize("minutes", [5, 15, 60, 360])
def test_steps_of_minutes(minutes):
    moments = [MONDAY + timedelta(minutes=minutes * at) for at in range(401)]
    series = read_series(timed(moments[:-1]))
    assert next_times(series, 1) == moments[-1:] and series.seasons[0] == 1440 // minutes


def test_the_hour_that_the_clocks_skip_is_filled_and_no_other():
    hours = [datetime(2024, 3, 25) + timedelta(hours=at) for at in range(240)]
    assert len(read_series(timed([hour for hour in hours if hour != datetime(2024, 3, 31, 2)])).values) == 240
    assert len(read_series(timed([*hours, datetime(2024, 3, 31, 2)])).values) == 240
    assert "no row for 2024-03-26 6:00" in call("AUTOFORECAST", timed(hours[:30] + hours[31:]))[0][1]


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("exports/bike-hours.csv", ["dteday", "hr"]),
        ("public/series/air_quality_hours.csv", ["Date", "Time"]),
        ("public/series/retail_months.csv", ["ds"]),
        ("public/tables/energy.csv", []),
    ],
)
def test_the_columns_that_give_the_time(name, headers):
    assert [column.header for column in time_columns(read_table(Grid(shared_rows(name))))] == headers


@pytest.mark.parametrize("header", ["Yr", "Jahr", "Xyz"])
def test_years_are_known_by_their_values(header):
    rows = [[store, year, year % 7 * 31 + 100] for store in "AB" for year in range(2012, 2024)]
    assert [
        column.header for column in time_columns(read_table(Grid([["Store", header, "Sales"], *rows])))
    ] == [header]
