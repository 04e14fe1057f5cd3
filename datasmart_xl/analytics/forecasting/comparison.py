"""The textbook smoothing methods under the same backtest as the automatic forecast."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.forecasting.backtest import Backtest, backtest_origins
from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.analytics.forecasting.plan import Plan, Problem, forecasts_at
from datasmart_xl.analytics.forecasting.seasons import Floats
from datasmart_xl.analytics.forecasting.smoothing import Method, Smoothing, smooth

METHOD_NAMES: dict[Method, str] = {"holtwinters": "Holt-Winters", "holt": "Holt", "ses": "SES"}
_MOST_ORIGINS = 12


@dataclass(frozen=True)
class Score:
    method: str
    mean_absolute: float
    root_mean_square: float
    symmetric_percent: float


def compare_methods(series: Floats, horizon: int, cycles: Cycles) -> list[Score]:
    """The seasonal naive method is last. With less than two cycles to fit, Holt-Winters is Holt's method."""
    count = len(series)
    period = cycles.repeated(count - 2)
    earliest = max(
        count // 2, 4, 2 * period if 2 * period < count else period, count - horizon - _MOST_ORIGINS
    )
    origins = np.unique(np.linspace(earliest, count - 1, _MOST_ORIGINS).round().astype(int)).tolist()
    forecasts = {"Automatic": forecasts_at(Problem(series[None], horizon, cycles), origins)}
    for method, name in METHOD_NAMES.items():
        forecasts[name] = _smoothed_at(series, origins, horizon, method, period)
    forecasts["Seasonal naive"] = [
        np.resize(series[origin - period : origin], (1, min(horizon, count - origin))) for origin in origins
    ]
    actual = np.concatenate([series[origin : origin + horizon] for origin in origins])
    scores = []
    for name, made in forecasts.items():
        guess = np.hstack(made)[0]
        miss = np.abs(guess - actual)
        relative = 200 * miss / np.maximum(np.abs(guess) + np.abs(actual), 1e-300)
        scores.append(Score(name, miss.mean(), np.sqrt(np.mean(miss**2)), relative.mean()))
    return scores


def smoothing_plan(problem: Problem, method: Method) -> Plan:
    """One series by one method, with that method's own intervals."""
    series, horizon = problem.values[0], problem.horizon
    period = problem.cycles.repeated(len(series) // 2)
    fit = _smoothed(series, method, period)
    bands = np.maximum([fit.forecast(horizon), *fit.bounds(horizon, problem.confidence, 0)], _floor(series))
    origins = backtest_origins(problem.values.shape, horizon, problem.cycles)
    earlier = _smoothed_at(series, origins, horizon, method, period)
    backtest = Backtest.of(problem.values, origins, earlier, problem.cycles)
    mean, lower, upper = bands[:, None]
    return Plan(
        problem.values, problem.values, mean, lower, upper, [METHOD_NAMES[fit.method]], None, backtest
    )


def _smoothed_at(
    series: Floats, origins: list[int], horizon: int, method: Method, period: int
) -> list[Floats]:
    """From each origin, as far as `horizon` or the end of the series."""
    fits = ((_smoothed(series[:origin], method, period), len(series) - origin) for origin in origins)
    return [np.maximum(fit.forecast(min(horizon, left)), _floor(series))[None] for fit, left in fits]


def _smoothed(series: Floats, method: Method, period: int) -> Smoothing:
    has_season = 2 <= period <= len(series) // 2
    method = "holt" if method == "holtwinters" and not has_season else method
    return smooth(series, method, period, bool(series.min() > 0))


def _floor(series: Floats) -> float:
    return 0 if series.min() >= 0 else -np.inf
