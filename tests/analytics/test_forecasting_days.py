"""Days and hours: the blend of simple rules, its analogues and the yearly pattern."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import brentq

from datasmart_xl.analytics.forecasting.analogues import Search, analogue_forecasts
from datasmart_xl.analytics.forecasting.automatic import forecast_batch
from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.analytics.forecasting.plan import Problem, make_plan
from tests.analytics.test_forecasting import coverage

DAYS, HOURS = Cycles(week=7, year=365), Cycles(24, 168)
WEEK = np.array([100, 110, 105, 120, 140, 60, 40.0])


def hours(count):
    steps = np.arange(count)
    return (1 + 0.8 * np.sin(steps * np.pi / 12)) * WEEK[steps // 24 % 7]


def planned(expected, horizon, cycles, noise=0.05, seed=0):
    """The plan from all but the last `horizon` of these values with noise, and the values that followed."""
    values = expected * np.random.default_rng(seed).lognormal(0, noise, len(expected))
    return make_plan(Problem(values[None, :-horizon], horizon, cycles), shows_backtest=False), values[
        -horizon:
    ]


@pytest.mark.parametrize(("origin", "lead"), [(95, 1), (95, 9), (70, 4), (41, 6)])
def test_analogues_lie_between_their_weighted_mean_and_hubers_estimate(origin, lead):
    values, day = np.random.default_rng(origin + lead).random(96), 4
    backs = np.arange(-(-lead // day), origin // day + 1) * day
    # With spans of one step, a day's distance is its last squared gap, by which it is also moved.
    gaps = values[origin] - values[origin - backs]
    weights = 1 / (gaps**2 + 1e-9) / (np.arange(len(backs)) + 8)
    weights /= weights.sum()
    trial = np.array([origin]), np.array([lead])
    made = analogue_forecasts(values[None], day, np.zeros((1, 12, 3)), Search(1, 1, 0, 1, 0), *trial)
    for found, outcomes in zip(made.ravel(), values[origin + lead - backs] + [0 * gaps, gaps], strict=True):

        def pull(centre, outcomes=outcomes):
            reach = 0.3 * weights @ np.abs(outcomes - centre)
            return weights @ np.clip(outcomes - centre, -reach, reach)

        mean, robust = weights @ outcomes, brentq(pull, -1, 2)
        assert 0.3 < (found - mean) / (robust - mean) < 1.05


def test_a_day_goes_on_as_the_days_that_began_like_it():
    rng = np.random.default_rng(0)
    shapes = 100 + 60 * np.sin(np.outer([1, 2], np.arange(24)) * np.pi / 12)
    for kind in (0, 1):
        days = shapes[np.append(rng.integers(0, 2, 55), kind)].ravel()
        plan, _ = planned(days, 16, HOURS, noise=0.03)
        assert plan.mean[0] == approx(days[-16:], rel=0.15)


@pytest.mark.parametrize(("values", "cycles"), [(np.resize(WEEK, 214), DAYS), (hours(614), HOURS)])
def test_an_exact_week_is_repeated_exactly(values, cycles):
    assert planned(values, 14, cycles, noise=0)[0].mean[0] == approx(values[-14:], rel=1e-4)


def test_a_holiday_keeps_its_date_or_its_weekday():
    dates = pd.date_range("2021-01-04", "2023-12-31")
    is_fourth_thursday = (dates.month == 11) & (dates.weekday == 3) & ((dates.day - 1) // 7 == 3)
    is_off = is_fourth_thursday | ((dates.month == 12) & (dates.day == 6))
    usual = WEEK[dates.weekday]
    shares = planned(usual * np.where(is_off, 0.3, 1), 45, DAYS)[0].mean[0] / usual[-45:]
    assert shares == approx(np.where(is_off, 0.3, 1)[-45:], abs=0.12)


@pytest.mark.parametrize(("week", "known"), [(7, 400), (7, 900), (5, 400)])
def test_a_smooth_year_is_found_from_little_over_one(week, known):
    steps = np.arange(known + 150)
    expected = WEEK[steps % week] * (1 + 0.3 * np.sin(steps / week * 14 * np.pi / 365.25))
    year = round(week * 365.2 / 7)
    plan, _ = planned(expected, 150, Cycles(week=week, year=year))
    assert plan.mean[0] == approx(expected[-150:], rel=0.1) and f"season of {year}" in plan.methods[0]


def test_days_with_no_yearly_pattern_are_given_none():
    values = np.resize(WEEK, 500) * np.random.default_rng(0).lognormal(0, 0.1, (40, 500))
    made = forecast_batch(values, 140, DAYS, 0.95)
    assert np.mean(["season of 365" in method for method in made.methods]) <= 0.1
    assert np.abs(made.bands[0] / np.resize(WEEK, 640)[500:] - 1).mean() < 0.035


def test_a_business_that_is_shut_out_of_season_opens_again():
    steps = np.arange(970)
    expected = WEEK[steps % 7] * ((steps % 365 > 150) & (steps % 365 < 270))
    assert planned(expected, 120, DAYS)[0].mean.sum() == approx(expected[-120:].sum(), rel=0.15)


def test_steady_growth_goes_on():
    expected = np.resize(WEEK, 228) * (1 + np.arange(228) / 100)
    assert planned(expected, 28, DAYS)[0].mean.sum() == approx(expected[-28:].sum(), rel=0.03)


@pytest.mark.parametrize(
    ("usual", "cycles", "since"), [(np.resize(WEEK, 200), DAYS, 8), (hours(1344), HOURS, 72)]
)
@pytest.mark.parametrize("factor", [0.6, 2])
def test_a_new_level_is_followed_and_the_old_one_stays_in_range(usual, cycles, since, factor):
    plan, _ = planned(
        usual * np.where(np.arange(len(usual)) < len(usual) - since - 14, 1, factor), 14, cycles
    )
    assert plan.mean.sum() == approx(factor * usual[-14:].sum(), rel=0.07)
    assert ((0.9 * plan.lower < usual[-14:]) & (usual[-14:] < 1.1 * plan.upper)).all()


@pytest.mark.parametrize(("usual", "cycles"), [(np.resize(WEEK, 214), DAYS), (hours(1358), HOURS)])
@pytest.mark.parametrize("age", [1, 3])
def test_a_late_spike_is_not_spread_over_the_horizon(usual, cycles, age):
    spiked = usual.copy()
    spiked[-14 - age] = 5000
    plan, _ = planned(spiked, 14, cycles)
    assert plan.mean.sum() == approx(usual[-14:].sum(), rel=0.4) and plan.upper.max() < 1000


def test_a_peak_that_comes_every_week_stays():
    expected = np.where(np.arange(4 * 168) % 168 == 5, 900, hours(4 * 168))
    assert planned(expected, 168, HOURS)[0].mean[0, 5] == approx(900, rel=0.15)


def test_rare_events_by_the_hour_keep_their_total():
    rates = hours(1344 + 168) / 1000
    values = np.random.default_rng(0).poisson(rates[:1344], (10, 1344)).astype(float)
    assert forecast_batch(values, 168, HOURS, 0.95).bands[0].mean() == approx(rates.mean(), rel=0.2)


@pytest.mark.parametrize(
    ("expected", "cycles"),
    [*((hours(known + 24), HOURS) for known in (169, 260, 700)), (np.resize(WEEK, 90), DAYS)],
)
def test_bounds_hold_their_share_after_any_history(expected, cycles):
    assert np.mean([coverage(*planned(expected, 24, cycles, 0.1, seed)) for seed in range(15)]) > 0.92


@pytest.mark.parametrize("seed", range(12))
def test_a_forecast_does_not_depend_on_its_unit_its_neighbours_or_a_shown_backtest(seed):
    rng = np.random.default_rng(seed)
    cycles = (DAYS, HOURS, Cycles(6, 6), Cycles(week=5, year=261))[seed % 4]
    length, horizon = int(rng.integers(48, 900)), int(rng.integers(1, 500))
    values = rng.lognormal(0, 0.3, (3, length)) + rng.normal(0, 0.02, (3, length)).cumsum(axis=1)
    together = forecast_batch(values, horizon, cycles, 0.95).bands
    alone = forecast_batch(values[1:2] * 1e6, horizon, cycles, 0.95).bands / 1e6
    assert together[:, 1:2] == approx(alone, abs=1e-5) and (np.diff(together[[1, 0, 2]], axis=0) >= 0).all()
    shown, unshown = (make_plan(Problem(values[:1], horizon, cycles), shows) for shows in (True, False))
    assert shown.backtest.origins and np.array_equal([shown.mean, shown.upper], [unshown.mean, unshown.upper])
