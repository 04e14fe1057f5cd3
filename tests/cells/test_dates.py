"""Dates stored as text, against the dates that Babel and strftime wrote them from."""

from datetime import date, datetime, timedelta

import pytest
from babel.dates import format_date

from datasmart_xl.cells.dates import DoubtfulDate, read_dates, spells_date

DAYS = [datetime(2022, 11, 20) + timedelta(5 * at) for at in range(80)]
MONTHS = [datetime(2021 + at // 12, at % 12 + 1, 1) for at in range(30)]
LANGUAGES = ["en_US", "en_GB", "de", "fr", "es", "it", "pt", "nl", "sv", "pl", "cs", "ru"]


def read(texts):
    found = read_dates(texts)
    return [found.get(text) for text in texts]


@pytest.mark.parametrize("locale", LANGUAGES)
@pytest.mark.parametrize("form", ["short", "medium", "long", "full"])
def test_each_countrys_own_forms(locale, form):
    assert read([format_date(day, form, locale) for day in DAYS]) == DAYS


@pytest.mark.parametrize("locale", LANGUAGES)
@pytest.mark.parametrize("form", ["LLLL y", "LLL yy", "LLL-yy"])
def test_months_by_name(locale, form):
    assert read([format_date(month, form, locale) for month in MONTHS]) == MONTHS


@pytest.mark.parametrize("form", ["Q{q} '{y}", "{q}Q{y}", "20{y} Q{q}", "T{q} 20{y}", "Q{q}-{y}"])
def test_quarters(form):
    starts = MONTHS[::3]
    assert read([form.format(q=day.month // 3 + 1, y=day.year % 100) for day in starts]) == starts


@pytest.mark.parametrize("form", ["%y.%m.%d", "%y-%m-%d", "%d.%m.%y", "%d%b%Y", "%Y年%m月%d日", "%Y%m%d"])
def test_the_order_of_the_rows_tells_the_year_from_the_day(form):
    assert read([day.strftime(form) for day in DAYS[::-1]]) == DAYS[::-1]


@pytest.mark.parametrize("form", ["%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y, %H:%M", "%F %I:%M%p"])
def test_times_of_day(form):
    moments = [day + timedelta(minutes=17 * at) for at, day in enumerate(DAYS)]
    assert read([moment.strftime(form) for moment in moments]) == moments


@pytest.mark.parametrize("step", [1, 7])
def test_days_with_no_year_are_not_taken_for_years(step):
    with pytest.raises(DoubtfulDate):
        read_dates([f"{date(2023, 3, 10) + timedelta(step * at):%b %d}" for at in range(20)])


@pytest.mark.parametrize("text", ["Set 12", "Pro 16", "Store 2023", "1.2.10", "Room 3 May 2020", "T1 20"])
def test_names_and_codes_are_no_dates(text):
    assert not spells_date(text)
