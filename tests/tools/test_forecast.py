import numpy as np
import pytest
from pytest import approx

from datasmart_xl import call
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.dates import date_text, to_serial
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits
from datasmart_xl.workbook.edits import SetValues
from tests.functions.test_forecast import months, seasonal
from tests.functions.test_forecast_drivers import promoted_weeks
from tests.support import shared
from tests.tools.sheets import Pressed, workbook_of

VALUES = seasonal(30).round().tolist()
DATES = list(map(DateSerial, months(30)))
MONTH_NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def pressed(tmp_path, rows, **options):
    return Pressed("forecast", workbook_of(rows, tmp_path), tmp_path, **options)


def means(sheet):
    return [row[1] for row in sheet.details["total"]]


def test_zeros_filled_down_over_the_months_to_come_are_not_taken_for_sales(tmp_path):
    def table(values):
        return [["Month", "Units"], *map(list, zip(DATES, values, strict=True))]

    with pytest.raises(InputError, match=f"Every amount is 0 from {date_text(DATES[26], False)} on"):
        pressed(tmp_path, table([*VALUES[:26], 0, 0, 0, 0]))
    shuts_each_winter = [value * (at % 12 not in (3, 4, 5)) for at, value in enumerate(VALUES)]
    assert means(pressed(tmp_path, table(shuts_each_winter)))[0] > min(VALUES) / 2


def test_zeros_after_the_first_months_of_a_year_are_refused(tmp_path):
    rows = map(list, zip(DATES, [*VALUES[:4], *[0] * 8], strict=False))
    with pytest.raises(InputError, match=f"Every amount is 0 from {date_text(DATES[4], False)} on"):
        pressed(tmp_path, [["Month", "Units"], *rows])


@pytest.mark.parametrize(
    "values",
    [[*range(2000, 0, -100), 0, 0, 0], [40, 30, 22, 15, 9, 6, 4, 2, 1, 1, 0, 0], [1, 2] * 4 + [0, 0]],
)
def test_zeros_that_come_by_degrees_or_by_chance_are_forecast(tmp_path, values):
    rows = map(list, zip(DATES, values, strict=False))
    assert 0 <= means(pressed(tmp_path, [["Month", "Units"], *rows]))[0] < 2


def test_the_books_chapter_in_one_click(tmp_path):
    source = shared("book/SwordForecasting.xlsx")
    sheet = Pressed("forecast", source, tmp_path, data="Timeseries!A1:B37", method="holtwinters")
    assert means(sheet)[::11] == approx([245.44, 368.32], abs=0.005)
    assert sheet.column("Slope", "periods") == approx([2.53861], abs=1e-5)
    assert sheet.column("Autocorrelation", "periods")[11] == approx(0.4043, abs=1e-4)


@pytest.mark.parametrize(
    ("case", "step", "period", "expected", "phrase"),
    [
        ("two_stores", 0, 2024, 841, "Of 2 series"),
        ("total_id", 0, "2023-07-01", 300, "3,600"),
        ("price_twice_a_month", 0, "2023-07-01", 10, "averaged"),
        ("balance", 0, "2023-07-01", 1000, "averaged"),
        ("weight", 0, "2023-07-18", 80, "average"),
        ("newest_first", 0, "2023-04-30", 400, "above"),
        ("yyyyww", 0, "2024-01-01", 102, "12 weeks"),
        ("hourly", 0, "2023-01-22 0:00", 15, "from 2023-01-22 0:00"),
        ("fiscal_end", 0, "FY2025 Jul", 136, "FY2025 Jul"),
        ("opening_hours", 13, "2024-04-15 15:30", 7, "14 periods of 30 minutes"),
        ("closure", 3, "2021-04-01", 1050, "one-off drop from 2020-03 to 2020-06"),
    ],
)
def test_the_cases_come_out_right(tmp_path, case, step, period, expected, phrase):
    sheet = Pressed("forecast", shared(f"cases/{case}.xlsx"), tmp_path)
    assert sheet.details["total"][step][:2] == [period, approx(expected, rel=0.04, abs=0.6)]
    assert phrase in sheet.said


def test_a_working_monday_follows_a_quiet_weekend(tmp_path):
    sheet = Pressed("forecast", shared("cases/office_hours.xlsx"), tmp_path, horizon=24)
    assert sheet.details["total"][13][:2] == ["2024-05-27 13:00", approx(100, abs=3)]


def test_dates_in_doubt_are_refused(tmp_path):
    with pytest.raises(InputError, match="A2"):
        Pressed("forecast", shared("cases/mar_01.xlsx"), tmp_path)


GERMAN = ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]


@pytest.mark.parametrize(
    "label",
    [
        lambda at: f"{GERMAN[at % 12]} {21 + at // 12}",
        lambda at: f"{2021 + at // 12}年{at % 12 + 1}月",
        lambda at: f"Q{at % 4 + 1} '{15 + at // 4}",
        lambda at: f"{at % 4 + 1}. Quartal {2015 + at // 4}",
    ],
)
def test_periods_in_words_are_put_in_order(tmp_path, label):
    sheet = pressed(
        tmp_path, [["Periode", "Umsatz"], *([label(at), 100 + 10 * at] for at in range(30)[::-1])]
    )
    assert means(sheet)[:2] == approx([400, 410], rel=0.01)


def test_dates_that_cannot_be_read_are_named(tmp_path):
    with pytest.raises(InputError, match="A2"):
        pressed(tmp_path, [["Period", "Sales"], *([f"zz{at} qq 2021", v] for at, v in enumerate(VALUES))])


def test_a_short_saturday_keeps_the_week_a_week(tmp_path):
    hours = [24 * day + hour for day in range(28) for hour in range(9, [17, 12, 0][max(day % 7 - 4, 0)])]
    sheet = pressed(tmp_path, [["Time", "Calls"], *([DateSerial(45292 + at / 24), at % 24] for at in hours)])
    assert means(sheet) == approx([*range(9, 17), *range(9, 13)], rel=0.02)
    assert "of a week before" in sheet.said and "repeating last week" in sheet.said


def test_a_long_gap_in_hours_follows_the_shape_of_the_week():
    hours = np.delete(np.arange(24 * 35), range(400, 440))
    times = [DateSerial(45292 + at / 24) for at in hours.tolist()]
    filled = call("DEMAND_SERIES", times, (10 + hours % 24).tolist(), gaps="interpolate")
    assert [row[1] for row in filled[1:]] == approx(10 + np.arange(24 * 35) % 24)


def test_missing_days_follow_the_week_if_it_has_a_shape():
    days = np.delete(np.arange(56), [19, 20])
    dates = [DateSerial(45292 + at) for at in days.tolist()]
    for values in (np.resize([200, 200, 200, 200, 200, 20, 10], 56), 100 + np.arange(56)):
        filled = call("DEMAND_SERIES", dates, values[days].tolist(), gaps="interpolate")
        assert [row[1] for row in filled[1:]] == approx(values)


# 2024-10-27 and 2024-03-31, at 2:00.
@pytest.mark.parametrize(("sunday", "readings"), [(45592, 2), (45382, 0)])
def test_a_change_of_clocks_leaves_no_spike_and_no_hole(sunday, readings):
    hours = np.arange(-240, 96)
    times = [
        DateSerial(sunday + at / 24) for at in np.repeat(hours, np.where(hours == 2, readings, 1)).tolist()
    ]
    assert [row[1] for row in call("DEMAND_SERIES", times, [50] * len(times))[1:]] == [50] * len(hours)
    by_day = call("DEMAND_SERIES", times, [50] * len(times), step="day")
    assert max(abs(row[1] - 1200) for row in by_day[1:]) == 50


def test_a_blank_week_of_promotion_is_no_one_off_and_hides_no_effect(tmp_path):
    promoted = np.arange(108) % 7 == 3
    units = np.random.default_rng(0).normal(1000, 10, 108) * 2.0**promoted
    rows = [
        [
            DateSerial(45292 + 7 * at),
            None if at in (24, 59, 60) or at >= 100 else units[at],
            int(promoted[at]),
        ]
        for at in range(108)
    ]
    sheet = pressed(tmp_path, [["Week", "Units", "Promotion"], *rows])
    assert means(sheet) == approx(1000 * 2.0 ** promoted[100:], rel=0.015) and "one-off" not in sheet.said


def test_an_effect_that_turns_is_told_on_both_sides(tmp_path):
    rng = np.random.default_rng(0)
    heat, is_open = rng.normal(20, 6, 310), rng.random(310) < 0.5
    load = 500 * np.exp(0.002 * (heat - 20) ** 2 + is_open) * rng.lognormal(0, 0.01, 310)
    columns = [45292 + np.arange(310), [*load[:300], *[None] * 10], heat, is_open.astype(int).tolist()]
    rows = [["Day", "Load", "Heat", "Open"], *([DateSerial(d), *r] for d, *r in zip(*columns, strict=True))]
    said = pressed(tmp_path, rows).said
    assert "from a low value takes away" in said and "from a high value adds" in said
    dates, values, drivers = ([row[at] for row in rows] for at in (slice(1), slice(1, 2), slice(2, 4)))
    low, high = call("FORECAST_REPORT", "effects", None, dates, values, 10, drivers=drivers)[2:]
    step = float(low[0].split()[2])
    assert np.log1p([low[1], high[1]]) / step == approx([-0.024, 0.024], abs=0.004)


def test_a_comparison_with_a_closure_says_so(tmp_path):
    values = np.random.default_rng(0).normal(1000, 20, 36).round() * ~np.isin(np.arange(36), (28, 29))
    rows = [["Month", "Sales"], *zip(map(DateSerial, months(36)), values, strict=True)]
    assert "a year before, which includes the one-off" in pressed(tmp_path, rows).said
    assert "which includes" not in pressed(tmp_path, rows, horizon=4).said


@pytest.mark.parametrize("year", [2024, 2025, 2026])
@pytest.mark.parametrize("closed", [(25,), (25, 26)])
def test_a_shop_with_no_rows_at_christmas_is_shut_on_those_dates_in_any_year(tmp_path, year, closed):
    days = np.arange(np.datetime64(f"{year - 2}-03-01"), np.datetime64(f"{year}-12-20")).tolist()
    sales = np.random.default_rng(0).normal(200, 5, len(days)).round().tolist()
    rows = [
        [DateSerial(to_serial(day, False)), amount]
        for day, amount in zip(days, sales, strict=True)
        if day.month < 12 or day.day not in closed
    ]
    sheet = pressed(tmp_path, [["Date", "Sales"], *rows])
    assert means(sheet) == approx([0 if day in closed else 200 for day in range(20, 32)], abs=20)


def test_a_closure_is_named_and_makes_the_forecast_no_rougher(tmp_path):
    values = np.random.default_rng(0).normal(1000, 20, 36).round() * ~np.isin(np.arange(36), (26, 27, 28))
    sheet = pressed(tmp_path, [["Monat", "Umsatz"], *zip(map(DateSerial, months(36)), values, strict=True)])
    assert means(sheet) == approx([1000] * 12, rel=0.04)
    assert "A one-off drop" in sheet.said and "rough" not in sheet.said


def test_refresh_takes_in_new_rows_and_keeps_the_drivers(tmp_path):
    rows = promoted_weeks()[:109]
    sheet = pressed(tmp_path, [[row[0], row[3], row[4]] for row in rows])
    later = [[DateSerial(rows[-1][0] + 7), None, 1]]
    edits = [SetValues(Area.at("Data", 102, 2), [[100]]), SetValues(Area.at("Data", 110, 1, 1, 3), later)]
    apply_edits(sheet.path, edits, sheet.path)
    sheet.press("refresh")
    assert sheet.column("Forecast", "ranges") == approx([150, *[100] * 6, 150], rel=0.08)
    assert not sheet.is_out_of_date


def test_order_lines_are_forecast_by_month_and_category_with_a_true_claim(tmp_path):
    import pandas as pd

    orders = pd.read_excel(shared("exports/orders.xlsx"), engine="calamine")
    is_past = orders["Order Date"].dt.year < 2017
    orders[is_past].to_csv(tmp_path / "orders.csv", index=False)
    sheet = Pressed("forecast", tmp_path / "orders.csv", tmp_path)
    actual = orders[~is_past].groupby(orders["Order Date"].dt.month).Sales.sum()
    miss = np.abs(means(sheet) - actual).mean()
    claimed = float(sheet.said.split("missed by ")[1].split()[0].replace(",", ""))
    assert miss < 12_000 and claimed == approx(miss, rel=0.15)
    total, *parts = sheet.column("Total", "plan")
    assert sheet.details["columns"] == ["Order Date", "Category", "Sales"] and total == approx(sum(parts))


@pytest.mark.parametrize(
    "rows",
    [
        [[value] for value in VALUES],
        [["Sales", *VALUES]],
        [["Month", *DATES], ["Sales", *VALUES]],
        [["Sales", "Month", "Note"], *([value, day, "x"] for value, day in zip(VALUES, DATES, strict=True))],
        [["Month", "Sales"], *zip(DATES[::-1], VALUES[::-1], strict=True)],
        [["Year", "Month", "Sales"], *([2023 + at // 12, at % 12 + 1, v] for at, v in enumerate(VALUES))],
        [
            ["Month", "Year", "Sales"],
            *([MONTH_NAMES[at % 12], 2023 + at // 12, v] for at, v in enumerate(VALUES)),
        ],
        [["Year", "Week", "Sales"], *([2023 + at // 20, at % 20 + 1, v] for at, v in enumerate(VALUES))],
    ],
)
def test_a_series_in_any_layout_needs_no_options(tmp_path, rows):
    sheet = pressed(tmp_path, rows)
    assert means(sheet) == approx([row[1] for row in call("AUTOFORECAST", VALUES, 12, 12)[1:]])
    assert sheet.column("Actual", "periods") == VALUES and not sheet.is_out_of_date


def test_a_longer_horizon_is_followed_by_refresh(tmp_path):
    sheet = pressed(tmp_path, [["Month", "Sales"], *zip(DATES, VALUES, strict=True)])
    sheet.change("Periods ahead", 18)
    total = sum(row[1] for row in call("AUTOFORECAST", list(zip(DATES, VALUES, strict=True)), 18)[1:])
    assert f"{total:,.0f} over the 18 months" in sheet.said and sheet.is_out_of_date
    sheet.press("refresh")
    assert sum(sheet.column("Forecast", "ranges")) == approx(total) and not sheet.is_out_of_date


LEVELS = {"Tea*": 10, "Teapot": 500, "Urn": 2}


@pytest.mark.parametrize(
    "rows",
    [
        [["Month", "Shop", "Product", "Units"]]
        + [[day, shop, name, level / 2] for name, level in LEVELS.items() for day in DATES for shop in "AB"],
        [
            ["Product", *DATES, "Total"],
            *([name, *[level] * 30, 30 * level] for name, level in LEVELS.items()),
        ],
        [["Month", *LEVELS, "Total"], *([day, *LEVELS.values(), 512] for day in DATES)],
    ],
)
def test_many_series_are_totalled_in_any_layout(tmp_path, rows):
    sheet = pressed(tmp_path, rows, horizon=3)
    assert "total 1,536 over the 3 months from 2025-07" in sheet.said
    assert approx(1500) in sheet.column("Total", "plan")


def test_the_page_follows_a_planned_promotion(tmp_path):
    rows = promoted_weeks()
    sheet = pressed(tmp_path, rows)
    assert len(means(sheet)) == 8 and sheet.table("Effects")["Effect"][0] == approx(0.5, abs=0.05)
    assert {"what": "Noise", "why": "it did not help to forecast held-out periods"} in sheet.details[
        "left_out"
    ]
    before = sheet.column("Total", "plan")[0]
    assert rows[-1][4] == 0
    sheet.edit(SetValues(Area.at("Data", len(rows), 5), [[1]]))
    assert sheet.column("Total", "plan")[0] - before == approx(0.5 * 400, rel=0.2)


def test_a_driver_with_no_plan_is_left_out_and_said_to_be(tmp_path):
    sheet = pressed(tmp_path, [row for row in promoted_weeks() if row[3] is not None])
    assert "Promotion" not in sheet.details["columns"] and "needs values for the periods ahead" in sheet.said


def test_holidays_typed_on_the_page_ask_for_a_refresh(tmp_path):
    sheet = pressed(tmp_path, [["Month", "Sales"], *zip(DATES, VALUES, strict=True)])
    sheet.change("Holidays", "US")
    assert sheet.is_out_of_date
    sheet.press("refresh")
    assert sheet.setting("Holidays") == "US" and not sheet.is_out_of_date


def test_a_short_series_says_first_that_it_is_untested(tmp_path):
    sheet = pressed(tmp_path, [["Sales"], [4], [9], [8]])
    assert means(sheet) == approx([7] * 12) and sheet.details["findings"][0].startswith("Untested")


YEARS = [VALUES[:12], VALUES[12:24], VALUES[24:] + [None] * 6]


@pytest.mark.parametrize("turned", [False, True])
def test_a_table_of_years_by_months_is_one_series(tmp_path, turned):
    rows = [["Year", *MONTH_NAMES, "Total"]]
    rows += [[2023 + at, *values, sum(filter(None, values))] for at, values in enumerate(YEARS)]
    sheet = pressed(tmp_path, list(zip(*rows, strict=True)) if turned else rows)
    assert sheet.column("Actual", "periods") == VALUES and sheet.column("Date", "periods")[:30] == DATES


@pytest.mark.parametrize(
    ("title", "roles", "adds_up"),
    [("Visitors", None, True), ("Mean temperature", None, False), ("Lyon", "level", False)],
)
def test_a_grid_of_levels_is_not_totalled(tmp_path, title, roles, adds_up):
    rows = [[title, *[None] * 12], ["Year", *MONTH_NAMES]]
    rows += [[2023 + at, *values] for at, values in enumerate(YEARS)]
    sheet = pressed(tmp_path, rows, roles=roles)
    assert ("total" in sheet.details["findings"][0]) == adds_up == ("are averaged" not in sheet.said)


RANDOM = np.random.default_rng(0).normal(size=(6, 12))
UNITS = seasonal(72).round().reshape(6, 12)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("years", "margin", "adds_up"),
    [
        ((12 - 9 * np.cos(np.arange(12) * np.pi / 6) + RANDOM).round(1), None, False),
        ((60 * np.exp(0.09 * RANDOM.cumsum())).round(2).reshape(6, 12), None, False),
        ((60 * np.exp(0.4 * RANDOM)).round(1), None, True),
        (seasonal(72).round(2).reshape(6, 12), None, True),
        (UNITS, np.mean, False),
        ((500 + RANDOM).round(2), np.sum, True),
    ],
    ids=["temperature", "oil price", "rain", "sales", "with means", "steady with sums"],
)
def test_the_numbers_of_an_untitled_grid_show_whether_they_add_up(tmp_path, years, margin, adds_up, turned):
    rows = [["Year", *MONTH_NAMES, *["Annual"] * bool(margin)]]
    rows += [
        [2020 + at, *row, *([float(margin(row))] if margin else [])] for at, row in enumerate(years.tolist())
    ]
    sheet = pressed(tmp_path, list(zip(*rows, strict=True)) if turned else rows)
    assert ("total" in sheet.details["findings"][0]) == adds_up == ("are averaged" not in sheet.said)


@pytest.mark.parametrize(
    ("header", "times", "phrase"),
    [
        (["Year"], lambda at: [1925 + at], "12 years from 1955 to 1966"),
        (["Week"], lambda at: [1 + at], "12 weeks from 31 to 42"),
        (["Year", "Qtr"], lambda at: [2000 + at // 4, 1 + at % 4], "12 quarters from 2007 Q3"),
        (["Year", "Week"], lambda at: [2023 + (at + 40) // 52, 1 + (at + 40) % 52], "weeks from 2024-05-06"),
        (["Time"], lambda at: [DateSerial(45292 + at / 24)], "12 hours from 2024-01-02 6:00"),
    ],
)
def test_the_headline_names_the_periods(tmp_path, header, times, phrase):
    assert (
        phrase
        in pressed(tmp_path, [[*header, "Sales"], *([*times(at), v] for at, v in enumerate(VALUES))]).said
    )


def test_the_correlogram_reaches_a_long_season(tmp_path):
    values = 100 + 20 * (np.arange(240) % 24 == 5) + np.random.default_rng(0).random(240)
    echoes = pressed(tmp_path, values[:, None].tolist()).column("Autocorrelation", "periods")
    assert np.argmax(echoes) + 1 == 24


def test_unlike_columns_are_not_totalled_and_any_can_be_shown(tmp_path):
    rows = [[2000 + at // 4, 1 + at % 4, v + 0.125, v / 7, v / 90] for at, v in enumerate(VALUES)]
    sheet = pressed(tmp_path, [["Year", "Quarter", "GDP", "CPI", "Jobless"], *rows])
    assert "GDP: forecast to average" in sheet.said
    sheet.change("Show", "cpi")
    assert "CPI: forecast to average" in sheet.said


def test_a_missing_reading_code_is_no_value(tmp_path):
    values = 20 + np.random.default_rng(0).random(200)
    values[150:160] = values[-6:-1] = -200
    sheet = pressed(
        tmp_path, [["Day", "Temperature"], *([DateSerial(45000 + at), v] for at, v in enumerate(values))]
    )
    assert means(sheet) == approx([20.5] * 12, abs=0.5) and "-200 is read as a missing reading" in sheet.said


def test_a_steady_series_shows_its_misses(tmp_path):
    readings = (370 + np.random.default_rng(0).normal(0, 0.3, 30)).round(1).tolist()
    sheet = pressed(tmp_path, [["Month", "Level"], *map(list, zip(DATES, readings, strict=True))])
    assert "missed by 0.2" in sheet.said or "missed by 0.3" in sheet.said


def test_holidays_that_are_of_no_use_or_no_code_say_so(tmp_path):
    rows = [["Month", "Sales"], *map(list, zip(DATES, VALUES, strict=True))]
    assert "No holiday has a clear effect" in pressed(tmp_path, rows, holidays="US").said
    with pytest.raises(InputError, match="no country code"):
        pressed(tmp_path, rows, holidays="Germany")


def test_a_history_shorter_than_the_horizon_is_said_to_be_repeated(tmp_path):
    sheet = pressed(tmp_path, [["Month", "Sales"], *map(list, zip(DATES[:8], VALUES, strict=False))])
    assert f"the {sum(VALUES[:8] + VALUES[:4]):,.0f} of the whole history, repeated" in sheet.said


def test_a_dropped_driver_is_named_though_its_header_starts_another(tmp_path):
    rows = promoted_weeks()
    rows[0][4:] = ["Price cut", "Price"]
    assert "Price" in str(pressed(tmp_path, rows).details["left_out"])


def test_columns_of_unlike_levels_are_not_averaged_on_the_page(tmp_path):
    rates = [[day, 3 + np.sin(at) / 9, 900 + np.cos(at)] for at, day in enumerate(DATES)]
    sheet = pressed(tmp_path, [["Month", "Interest rate", "Price index"], *rates], values="(every column)")
    assert [status[:4] for status in sheet.column("Status", "plan")] == ["30 m", "30 m"]
    assert list(sheet.table("Plan"))[:4] == ["Month", "Forecast", "Lower", "Upper"]
    sheet.change("Show", "Price index")
    assert sheet.is_out_of_date
