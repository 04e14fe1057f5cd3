"""Days of the month that stand out, and growth that goes on, in a series of days."""

import numpy as np
import pandas as pd
import pytest

from datasmart_xl import call
from datasmart_xl.cells.dates import days_to_serials
from datasmart_xl.cells.values import DateSerial

WEEK = np.array([100, 100, 100, 110, 130, 160, 60])


def dated(days, values):
    serials = days_to_serials(days.to_numpy(), False)
    return [[DateSerial(day), float(value)] for day, value in zip(serials, values, strict=True)]


def bands(rows, horizon):
    return np.array(call("AUTOFORECAST", rows, horizon)[1:])[:, 1:].T


@pytest.mark.parametrize(
    ("step", "known", "is_peak"),
    [
        ("D", 200, lambda days: days.day == 1),
        ("D", 800, lambda days: days.day == 15),
        ("D", 300, lambda days: days.is_month_end),
        ("D", 200, lambda days: days.day == 28),
        ("B", 400, lambda days: days.day == 15),
        ("B", 200, lambda days: days.is_month_start),
        ("B", 200, lambda days: days.is_month_end),
    ],
)
def test_a_day_that_stands_out_each_month_is_forecast_on_that_day(step, known, is_peak):
    days = pd.date_range("2022-01-03", periods=known + 62, freq=step)
    truth = WEEK[days.day_of_week] * np.where(is_peak(days), 3, 1)
    rows = dated(days, np.random.default_rng(0).poisson(truth))[:known]
    assert bands(rows, 62)[0] == pytest.approx(truth[known:], rel=0.15)
    assert "days of the month" in str(call("FORECAST_METHOD", rows))


def noisy(truth):
    return truth * np.random.default_rng(0).normal(1, 0.03, len(truth))


def test_billing_days_that_dwarf_the_others_keep_their_height():
    days = pd.date_range("2022-01-03", periods=262)
    truth = np.where(days.day.isin([1, 15]), 1000, 5)
    assert bands(dated(days, noisy(truth))[:200], 62)[0] == pytest.approx(truth[200:], rel=0.1)


@pytest.mark.parametrize("known", [130, 200, 400])
def test_a_holiday_does_not_take_the_peak_of_the_day_it_falls_on(known):
    days = pd.date_range("2021-01-01", periods=known + 92)
    truth = WEEK[days.day_of_week] * np.where(days.day == 1, 4, 1)
    made = call("AUTOFORECAST", dated(days, noisy(truth))[:known], 92, None, None, None, "US")
    assert [row[1] for row in made[1:]] == pytest.approx(truth[known:], rel=0.15)


def test_a_monthly_promotion_follows_its_plan_beside_holidays():
    days = pd.date_range("2021-01-01", periods=460)
    promoted = days.day == np.where(np.arange(460) < 400, 10, 20)
    truth = WEEK[days.day_of_week] * np.where(promoted, 2, 1)
    plan = [[float(each)] for each in promoted]
    made = call("AUTOFORECAST", dated(days, noisy(truth))[:400], 60, None, None, plan, "US")
    assert [row[1] for row in made[1:]] == pytest.approx(truth[400:], rel=0.15)


@pytest.mark.parametrize(
    ("step", "known", "horizon", "is_due"),
    [("D", 200, 62, lambda days: days.day == 1), ("MS", 48, 12, lambda days: days.month == 4)],
)
def test_a_payment_that_takes_cash_below_zero_each_cycle_does_so_again(step, known, horizon, is_due):
    days = pd.date_range("2022-01-01", periods=known + horizon, freq=step)
    truth = np.where(is_due(days), -500, 100)
    assert bands(dated(days, noisy(truth))[:known], horizon)[0] == pytest.approx(truth[known:], rel=0.15)


@pytest.mark.parametrize("seed", range(20))
def test_noise_has_no_days_of_the_month(seed):
    days = pd.date_range("2022-01-03", periods=150 + 30 * seed)
    values = WEEK[days.day_of_week] * np.exp(0.2 * np.random.default_rng(seed).standard_t(4, len(days)))
    assert "days of the month" not in str(call("FORECAST_METHOD", dated(days, values)))


def test_steady_growth_goes_on_for_a_year():
    days, truth = pd.date_range("2022-01-03", periods=865), 100.0 + np.arange(865)
    rows = dated(days, truth + np.random.default_rng(0).normal(0, 10, 865))[:500]
    mean, lower, upper = bands(rows, 365)
    assert mean == pytest.approx(truth[500:], rel=0.08)
    assert ((lower < truth[500:]) & (truth[500:] < upper)).all()
