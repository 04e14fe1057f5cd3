import numpy as np
import pytest
from dateutil.easter import easter
from pytest import approx

from datasmart_xl import CellError, call
from datasmart_xl.cells.values import DateSerial
from tests.functions.test_forecast import months, numbers, seasonal, serials
from tests.support import shared


def promoted_weeks():
    """Four series with 100 weeks of sales, which a promotion lifts by half, and a plan for 8 more."""
    rng = np.random.default_rng(0)
    rows = [["Week", "Region", "Product", "Units", "Promotion", "Noise"]]
    for level, (region, product) in enumerate([("N", "Tea"), ("N", "Urn"), ("S", "Tea"), ("S", "Urn")], 1):
        promoted = np.append(rng.random(100) < 0.15, [0, 1, 0, 0, 0, 0, 0, 0])
        units = [*rng.poisson(100 * level * 1.5 ** promoted[:100]).tolist(), *[None] * 8]
        rows += [
            [DateSerial(45292 + 7 * at), region, product, units[at], int(promoted[at]), rng.normal()]
            for at in range(108)
        ]
    return rows


def part(rows, start, stop):
    return [row[start:stop] for row in rows]


def reason(result):
    assert result[0][0] is CellError.VALUE
    return result[0][1]


@pytest.mark.parametrize("mark", [(0, 1), (None, 1), ("No", "Yes"), (None, "x")])
@pytest.mark.parametrize("runs_on", [False, True])
def test_a_planned_promotion_lifts_its_own_week_however_it_is_marked(mark, runs_on):
    rows = promoted_weeks()[:109]
    series = [[row[0], row[3]] for row in rows[: 109 if runs_on else 101]]
    drivers = [["Promotion"], *([mark[row[4]]] for row in rows[1:])]
    mean = numbers(call("AUTOFORECAST", series, 8, drivers=drivers))[0]
    assert mean == approx([100, 150, *[100] * 6], rel=0.08)


def test_a_driver_with_no_future_values_is_refused():
    rows = promoted_weeks()
    series = [[row[0], row[3]] for row in rows[:101]]
    assert "no value for step 1" in reason(call("AUTOFORECAST", series, 8, drivers=part(rows[:101], 4, 5)))
    result = call(
        "FORECAST_MANY", part(rows, 1, 3), part(rows, 0, 1), part(rows, 3, 4), 9, drivers=part(rows, 4, 6)
    )
    assert "shorten the horizon to 8" in reason(result)


def test_a_series_that_lacks_a_plan_is_not_given_zeros_and_says_so():
    rows = promoted_weeks()[:-8]
    for row in rows[1:]:
        row[4] = 5 - row[4]  # A price, which a promotion cuts.
    result = call(
        "FORECAST_MANY", part(rows, 1, 3), part(rows, 0, 1), part(rows, 3, 4), 8, drivers=part(rows, 4, 5)
    )
    unplanned = [row for row in result[1:] if "no plan" in row[-1]]
    assert [row[:2] for row in unplanned] == [["S", "Urn"]] * 8
    assert [row[3] for row in unplanned] == approx([rows[-1][3]] * 8, rel=0.15)


def test_every_level_adds_up_and_the_total_has_its_own_interval():
    rows = promoted_weeks()
    arguments = part(rows, 1, 3), part(rows, 0, 1), part(rows, 3, 4), 8
    header, *result = call("FORECAST_MANY", *arguments, drivers=part(rows, 4, 6))
    assert header[:4] == ["Region", "Product", "Date", "Forecast"]
    made = {}
    for region, product, _, *figures, _, _ in result:
        made.setdefault((region, product), []).append(figures)
    made = {key: np.array(figures) for key, figures in made.items()}
    assert made["All", "All"][:2, 0] == approx([1000, 1500], rel=0.04)
    for whole, first, second in [
        (("All", "All"), ("N", "All"), ("S", "All")),
        (("All", "All"), ("All", "Tea"), ("All", "Urn")),
        (("S", "All"), ("S", "Tea"), ("S", "Urn")),
    ]:
        assert made[whole][:, 0] == approx(made[first][:, 0] + made[second][:, 0])
        assert (made[whole][:, 2] < made[first][:, 2] + made[second][:, 2]).all()
    picked = call("FORECAST_MANY", *arguments, pick="s / urn", drivers=part(rows, 4, 6))
    assert approx(made["S", "Urn"]) == numbers(picked, 3).T


@pytest.mark.parametrize("listed", [False, True])
def test_easter_moves(listed):
    days = np.arange("2021-01-01", "2024-03-20", dtype="datetime64[D]")
    feasts = np.array([easter(year) for year in range(2021, 2025)], "datetime64[D]")
    values = np.random.default_rng(0).normal(100, 4, len(days)) * np.where(np.isin(days, feasts), 2, 1)
    holidays = [[DateSerial(day)] for day in serials(feasts)] if listed else "de"
    rows = call("AUTOFORECAST", list(zip(serials(days), values, strict=True)), 30, holidays=holidays)
    assert [row[0] for row in rows[1:] if row[1] > 120] == serials(feasts[-1:])


def test_bad_holidays_are_explained():
    dated = list(zip(months(30), seasonal(30), strict=True))
    assert "no country code" in reason(call("AUTOFORECAST", dated, holidays="Narnia"))
    assert "calendar dates" in reason(call("AUTOFORECAST", seasonal(30), holidays="US"))


def test_a_typed_period_is_used_or_refused():
    values = np.resize([10, 30, 20, 50, 10, 15, 40, 25, 10], 12)
    assert numbers(call("AUTOFORECAST", values, 3, 9))[0] == approx([50, 10, 15], rel=0.05)
    assert "needs at least 13 values" in reason(call("AUTOFORECAST", values, 3, 11))


@pytest.mark.parametrize("ago", [0, 1, 3])
def test_one_sale_is_not_a_monthly_rate(ago):
    rng = np.random.default_rng(0)
    rows = [[name, day, 300.0] for name in range(40) for day in months(36) if rng.random() < 0.15]
    rows.append(["Once", months(36)[-1 - ago], 8000.0])
    result = call("FORECAST_MANY", part(rows, 0, 1), part(rows, 1, 2), part(rows, 2, 3), pick="Once")
    assert sum(row[2] for row in result[1:]) < 8000


@pytest.mark.parametrize("name", ["Total", "Gesamt", "Alles"])
def test_an_id_that_totals_the_others_is_left_out(name):
    east, west = seasonal(24).round(), seasonal(24, seed=1).round()
    columns = {name: east + west, "East": east, "West": west}
    rows = [[key, *pair] for key, values in columns.items() for pair in zip(months(24), values, strict=True)]
    result = call("FORECAST_MANY", part(rows, 0, 1), part(rows, 1, 2), part(rows, 2, 3), 1)
    assert [row[0] for row in result[1:]] == ["East", "West"]


@pytest.mark.parametrize(
    ("known", "horizon", "holidays", "goal"), [(91, 12, None, 0.045), (113, 26, "US", 0.04)]
)
def test_stores_are_forecast_over_the_holidays(known, horizon, holidays, goal):
    import pandas as pd

    stores = pd.read_excel(shared("exports/store-weeks.xlsx"), engine="calamine")
    week = stores.groupby("Store").cumcount()
    past, actual = stores[week < known], stores.Weekly_Sales[week.between(known, known + horizon - 1)]
    rows = call("FORECAST_MANY", past.Store, past.Date, past.Weekly_Sales, horizon, holidays=holidays)
    assert np.abs(numbers(rows, 2)[0] - actual).sum() / actual.sum() < goal


def test_of_months_only_a_holiday_that_moves_has_an_effect_of_its_own():
    pattern = np.array([90, 85, 100, 100, 102, 101, 100, 103, 97, 100, 104, 125])
    sales = np.tile(pattern, 20) * np.exp(np.random.default_rng(0).normal(0, 0.01, 240))
    starts = np.arange("2000-01", "2020-01", dtype="datetime64[M]")
    sales[[12 * at + easter(2000 + at).month - 1 for at in range(20)]] *= 1.1
    dates = [[DateSerial(day + 25569)] for day in starts.astype("datetime64[D]").astype(int).tolist()]
    _, *effects = call("FORECAST_REPORT", "effects", None, dates, sales[:, None].tolist(), 12, holidays="US")
    assert [row[:2] for row in effects] == [["Easter Sunday", approx(0.1, abs=0.015)]]


def test_a_named_holiday_is_shown_with_its_whole_effect():
    steps = np.arange(900)
    is_off, is_fair = steps % 23 == 5, steps % 92 == 5
    sales = np.random.default_rng(0).lognormal(5, 0.02, 900) * np.select([is_fair, is_off], [0.6, 0.3], 1)
    dates = [DateSerial(44564 + at) for at in steps.tolist()]
    holidays = [[dates[at], "Fair" if is_fair[at] else f"Day {at}"] for at in np.flatnonzero(is_off)]
    rows = call("FORECAST_REPORT", "effects", None, dates[:880], sales[:880].tolist(), holidays=holidays)
    effects = {row[0]: row[1] for row in rows[1:]}
    assert [effects["A holiday"], effects["Fair"]] == approx([-0.7, -0.4], abs=0.02)
