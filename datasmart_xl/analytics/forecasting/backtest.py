"""Forecasts made at earlier periods, beside what happened and what the simple rule would have said."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from datasmart_xl.analytics.forecasting.cycles import Cycles, fewest_values
from datasmart_xl.analytics.forecasting.panel import Flags, Rows
from datasmart_xl.analytics.forecasting.seasons import Floats

FEWEST_VALUES = 6
_FEWEST_ORIGINS, _MOST_ORIGINS = 3, 6
_VALUES_IN_ALL_RUNS = 600_000
_HORIZONS_TESTED = 4
# How many independent misses the model's own interval counts for, and the limits of the correction.
_TRUST_IN_MODEL = 6
_NARROWEST, _NARROWEST_ALONE, _WIDEST = 0.8, 0.92, 3.0


def backtest_origins(shape: tuple[int, ...], horizon: int, cycles: Cycles) -> list[int]:
    """How many periods each earlier forecast knows. Where it can, it knows as many seasons as the last."""
    count, length = shape
    if length < FEWEST_VALUES:
        return []
    latest = length - max(1, min(horizon, length // 3) // 3)
    period = cycles.year if length > cycles.year > 1 else cycles.repeated(length)
    needed = fewest_values(period) if fewest_values(period) <= latest else 0
    needed = 2 * period if 2 * period <= length - horizon else needed
    earliest = min(
        max(length // 2, 4, needed, length - max(_HORIZONS_TESTED * horizon, _MOST_ORIGINS)), latest
    )
    # Long horizons of days or hours give misses enough from origins that do not overlap.
    most = _HORIZONS_TESTED if cycles.week > 1 and horizon >= 7 else _MOST_ORIGINS
    runs = int(np.clip(_VALUES_IN_ALL_RUNS // (count * length), _FEWEST_ORIGINS, most))
    return sorted(set(np.linspace(earliest, latest, runs).round().astype(int).tolist()))


def repeat_last_cycle(values: Floats, cycles: Cycles, horizon: int, grown: bool = False) -> Floats:
    """The simple rule. `grown` scales it by how the latest periods compare with those a cycle before."""
    length = values.shape[1]
    period = cycles.repeated(length)
    last = values[:, -period:]
    recent = min(length - period, period if cycles.week > 1 else max(period // 4, min(period, 6)))
    if grown and period > 1 and recent:
        now, then = values[:, -recent:].sum(axis=1), values[:, -recent - period : -period].sum(axis=1)
        last = last * np.where((now > 0) & (then > 0), np.clip(now / then, 0.5, 2), 1)[:, None]
    return np.where(np.isnan(last), values[:, -1:], last)[:, np.arange(horizon) % period]


@dataclass(frozen=True)
class Backtest:
    """The arrays have a row a series, and a column for each period forecast from each origin in turn."""

    origins: list[int]
    starts: Rows
    periods: Rows
    actual: Floats
    forecast: Floats
    simple: Floats

    @classmethod
    def of(cls, history: Floats, origins: list[int], means: list[Floats], cycles: Cycles) -> "Backtest":
        made = list(zip(origins, means, strict=True))
        periods = np.array([origin + step for origin, mean in made for step in range(mean.shape[1])], np.intp)
        simple = [repeat_last_cycle(history[:, :origin], cycles, mean.shape[1]) for origin, mean in made]
        starts = np.array([origin for origin, mean in made for _ in range(mean.shape[1])], np.intp)
        forecast, rule = (np.hstack([history[:, :0], *each]) for each in (means, simple))
        return cls(origins, starts, periods, history[:, periods], forecast, rule)

    def touched_by(self, is_one_off: Flags) -> Flags:
        """The forecasts that were made in a one-off, or for a period of one."""
        return is_one_off[:, self.periods] | is_one_off[:, self.starts - 1]

    def misses(self, rows: slice, aside: Flags | None = None) -> tuple[float, float, float]:
        """The mean miss of the forecast and of the simple rule, and the mean size of what happened."""
        actual, forecast, simple = self.actual[rows], self.forecast[rows], self.simple[rows]
        scored = ~np.isnan(actual + forecast + simple)
        if aside is not None:
            scored &= ~aside[rows]
        sizes = (np.abs(each)[scored] for each in (forecast - actual, simple - actual, actual))
        own, rule, size = (float(each.mean()) if len(each) else np.nan for each in sizes)
        return own, rule, size

    def error_correlation(self, row: int) -> float:
        """How far the misses of one forecast lean the same way, drawn towards a half for lack of evidence."""
        errors = np.nan_to_num(self.actual[row] - self.forecast[row])
        ends = np.flatnonzero(np.diff(self.starts)) + 1
        parts = [part for part in np.split(errors, ends) if len(part) > 1]
        products = sum((part.sum() ** 2 - part @ part) / (len(part) - 1) for part in parts)
        return (0.5 + float(np.clip(products / (errors @ errors + 1e-300), 0, 1))) / 2

    def widening(self, margins: list[Floats], is_one_off: Flags, count: int, confidence: float) -> Floats:
        """By what each row's margins must be multiplied to have held the stated share of outcomes.

        Few misses say little, so the first `count` rows lean on each other, and all lean on the model.
        """
        if not margins:
            return np.ones(len(self.actual))
        below, above = np.concatenate(margins, axis=2)
        errors = self.actual - self.forecast
        ratios = np.abs(errors / np.where(errors < 0, below, above))
        scored = np.isfinite(ratios) & ~self.touched_by(is_one_off)
        ratios = np.where(scored, np.minimum(ratios, 2 * _WIDEST), 0)
        share = scored.mean(axis=1)
        # A quantile far in the tail needs many misses, so one series is judged as if they were normal.
        own = np.sqrt((ratios**2).mean(axis=1) / np.maximum(share, 1e-9)) * ndtri((1 + confidence) / 2)
        evidence = share * len(np.unique(self.periods)) ** 0.5
        usual = np.ones(len(ratios))
        if count > 1 and scored[:count].any():
            pooled = np.quantile(ratios[:count][scored[:count]], confidence)
            total = evidence[:count].sum() ** 0.75
            usual[:count] = (total * pooled + _TRUST_IN_MODEL) / (total + _TRUST_IN_MODEL)
        squares = (evidence * own**2 + _TRUST_IN_MODEL * usual**2) / (evidence + _TRUST_IN_MODEL)
        # A few calm years of one series are no sign of calm to come, so only many series narrow much.
        return np.clip(np.sqrt(squares), np.clip(usual, _NARROWEST, _NARROWEST_ALONE), _WIDEST)
