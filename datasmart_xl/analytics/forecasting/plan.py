"""The whole forecast of a table of series and their totals, with its backtest.

One procedure runs at several earlier periods and then at the last, each time on what was known by then:
take out drivers and one-offs, forecast each series, blend in the simple rule, make the parts add up, and
put the drivers back. The misses of the earlier runs calibrate the intervals of the last.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from datasmart_xl.analytics.forecasting.automatic import Forecasts, forecast_batch, has_profile
from datasmart_xl.analytics.forecasting.backtest import (
    FEWEST_VALUES,
    Backtest,
    backtest_origins,
    repeat_last_cycle,
)
from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.analytics.forecasting.daily_month import daily_month
from datasmart_xl.analytics.forecasting.drivers import Drivers, Effects, fit_effects
from datasmart_xl.analytics.forecasting.intermittent import is_intermittent
from datasmart_xl.analytics.forecasting.one_offs import without_one_offs
from datasmart_xl.analytics.forecasting.panel import Flags, Rows, batches, since_launch, total_of
from datasmart_xl.analytics.forecasting.seasons import Floats
from datasmart_xl.analytics.forecasting.short_seasons import borrowed_season
from datasmart_xl.analytics.threads import one_blas_thread, parallel_map

# The usual miss, as a share of the level, from which a series follows the sum of such series.
_NOISY = 0.2
# How many backtests' worth of evidence it takes to give the simple rule half the weight that it earned.
_RULE_DOUBT = 8


@dataclass(frozen=True)
class Problem:
    """`values` has a row a series, and is NaN before its first value and after its last.

    Each of `groups` lists the rows of one total. Series that are not `amounts`, such as prices, are never
    summed, and the total of a group is its mean. `is_filled` marks the values that were interpolated.
    Series of days may have `dates`, in days since 1970, which run on over the horizon.
    """

    values: Floats
    horizon: int
    cycles: Cycles
    confidence: float = 0.95
    drivers: Drivers | None = None
    groups: Sequence[Rows] = field(default_factory=tuple)
    amounts: bool = True
    is_filled: Flags | None = None
    dates: Floats | None = None

    def with_totals(self, values: Floats) -> Floats:
        """The rows, followed by a row for each group."""
        totals = [total_of(values[rows]) / (1 if self.amounts else len(rows)) for rows in self.groups]
        return np.vstack([values, *totals])


@dataclass(frozen=True)
class Plan:
    """Each array has a row a series, and then a row a group. `usual` is the history without its one-offs."""

    history: Floats
    usual: Floats
    mean: Floats
    lower: Floats
    upper: Floats
    methods: list[str]
    effects: Effects | None
    backtest: Backtest

    @property
    def is_one_off(self) -> Flags:
        return _stands_out(self.history, self.usual)

    def summed(self, row: int) -> tuple[float, float, float]:
        """A row's sum over the horizon, with its bounds. Misses partly cancel, so bounds do not just add."""
        mean, together = self.mean[row], self.backtest.error_correlation(row)
        below, above = (
            float(np.sqrt(together * margins.sum() ** 2 + (1 - together) * margins @ margins))
            for margins in (mean - self.lower[row], self.upper[row] - mean)
        )
        return mean.sum(), mean.sum() - below, mean.sum() + above


@dataclass(frozen=True)
class _Run:
    """The procedure at one origin. `model` and `rule` lack the drivers, and end with the `noisy` sum."""

    origin: int
    model: Floats
    rule: Floats
    noisy: Flags
    mean: Floats
    margins: Floats
    methods: list[str]
    usual: Floats
    effects: Effects | None


def make_plan(problem: Problem, shows_backtest: bool = True) -> Plan:
    """Unless the backtest is to be shown, it is run only if the forecast or its bounds depend on it."""
    values, horizon = problem.values, problem.horizon
    is_calibrated = _is_own_backtest(problem)
    origins = backtest_origins(values.shape, horizon, problem.cycles)
    origins = origins if shows_backtest or not is_calibrated else []
    runs = _runs_at(problem, origins)
    with one_blas_thread(), np.errstate(all="ignore"):
        last = _run(problem, values.shape[1], horizon, runs)
        history, usual = problem.with_totals(values), problem.with_totals(last.usual)
        backtest = Backtest.of(history, origins, [run.mean for run in runs], problem.cycles)
        margins, is_one_off = [run.margins for run in runs], _stands_out(history, usual)
        widening = backtest.widening(
            [] if is_calibrated else margins, is_one_off, len(values), problem.confidence
        )
    if problem.cycles.week > 1:
        # These intervals already rest on hundreds of trials, which a few calm backtests do not outweigh.
        widening = np.maximum(widening, 1)
    lower, upper = last.mean + last.margins * widening[:, None]
    floor = np.where((history < 0).any(axis=1, keepdims=True), -np.inf, 0)
    return Plan(
        history, usual, last.mean, np.maximum(lower, floor), upper, last.methods, last.effects, backtest
    )


def _is_own_backtest(problem: Problem) -> bool:
    """Whether the blend of rules, whose bounds come from its own hundreds of trials, is all that is done."""
    values, cycles = problem.values, problem.cycles
    if len(values) > 1 or problem.drivers or (cycles.day == 1 and is_intermittent(values)[0]):
        return False
    return has_profile(int(np.count_nonzero(np.nan_to_num(values))), cycles)


def forecasts_at(problem: Problem, origins: list[int]) -> list[Floats]:
    """What would have been forecast at each origin, as far as the horizon or the end of the values."""
    return [run.mean for run in _runs_at(problem, origins)]


def _runs_at(problem: Problem, origins: list[int]) -> list[_Run]:
    runs: list[_Run] = []
    with one_blas_thread(), np.errstate(all="ignore"):
        for origin in origins:
            runs.append(_run(problem, origin, min(problem.horizon, problem.values.shape[1] - origin), runs))
    return runs


def _run(problem: Problem, origin: int, horizon: int, earlier: list[_Run]) -> _Run:
    cycles, count = problem.cycles, len(problem.values)
    known = problem.values[:, :origin]
    values = since_launch(known) if problem.amounts else known
    is_filled = np.zeros(known.shape, bool) if problem.is_filled is None else problem.is_filled[:, :origin]
    effects = _effects(problem, values, horizon, is_filled)
    driven = effects if effects and effects.kept.any() else None
    plain = driven.remove(values) if driven else values
    sparse = is_intermittent(values)
    usual = plain.copy()
    for rows, span in batches(np.where(sparse[:, None], np.nan, plain)):
        usual[rows, span] = without_one_offs(plain[rows, span], cycles)
    # Nothing is known to have happened in a period that was filled in.
    is_one_off = (np.abs(usual - plain) > 0) & ~is_filled

    noisy = _noisy(usual, sparse, cycles) & problem.amounts
    table = np.vstack([problem.with_totals(usual), _sum_of(usual, noisy)])
    made = _forecast_table(table, count, horizon, problem)
    (model, *bounds), methods = made.bands, made.methods
    rule = repeat_last_cycle(table, cycles, horizon, grown=True)
    # The blend for days and hours has weighed the simple rule already.
    shares = _rule_shares(table, count, [] if has_profile(origin, cycles) else earlier)
    if cycles.week == 1 and cycles.year < origin < 2 * cycles.year:
        # A pattern from under two cycles is little more than last year, and no backtest has seen all of it.
        shares = np.maximum(shares, made.yearly * ~np.isnan(table[:, -cycles.year]) / 2)
    mean = model + shares[:, None] * np.nan_to_num(rule - model)
    # Returns take back earlier sales, so a rare negative period does not let a decline run on below 0.
    is_demand = (known < 0).sum(axis=1) <= np.maximum((~np.isnan(known)).sum(axis=1) // 10, count > 1)
    floor = np.where(is_demand & ~_negatives_recur(known < 0, cycles), 0, -np.inf)[:, None]
    parts = np.maximum(mean[:count], floor)
    if noisy.any():
        sizes = np.abs(parts[noisy])
        parts[noisy] += (mean[-1] - parts[noisy].sum(axis=0)) * sizes / np.maximum(sizes.sum(axis=0), 1e-300)
        for row in np.flatnonzero(noisy):
            methods[row] += ", scaled to the total"

    before = problem.with_totals(np.maximum(parts, floor))
    after = problem.with_totals(np.maximum(driven.restore(parts), floor)) if driven else before
    margins = (np.array(bounds) - model)[:, :-1]
    if driven:
        scales = np.append(driven.multiplies, np.ones(len(problem.groups), bool))[:, None] & (before > 0)
        margins *= np.where(scales, np.clip(after / before, 0.2, 5), 1)
    usual = np.where(is_one_off, known + usual - plain, known)
    return _Run(origin, model, rule, noisy, after, margins, methods[:-1], usual, effects)


def _effects(problem: Problem, values: Floats, horizon: int, is_filled: Flags) -> Effects | None:
    """A holiday that happens to fall on a payday must not be given the payday's peak."""
    drivers, cycles = problem.drivers, problem.cycles
    if drivers is None:
        return None
    if len(drivers.holidays):
        plain = values
        if drivers.columns.shape[1]:
            # A promotion that comes on the same day each month keeps its effect, since its plan may change.
            alone = replace(drivers, holidays=drivers.holidays[:0])
            plain = fit_effects(values, alone, cycles, horizon, is_filled).remove(values)
        values = _without_month_days(problem, values, plain)
    return fit_effects(values, drivers, cycles, horizon, is_filled)


def _without_month_days(problem: Problem, values: Floats, plain: Floats) -> Floats:
    """The values, less the days of the month that stand out in `plain`."""
    if problem.dates is None or problem.cycles.are_given:
        return values
    values = values.copy()
    for rows, span in batches(plain):
        unit = np.abs(plain[rows, span]).mean(axis=1, keepdims=True) + 1e-300
        if month := daily_month(plain[rows, span] / unit, problem.cycles.week, problem.dates[span]):
            values[rows, span] = month.remove(values[rows, span] / unit) * unit
    return values


def _negatives_recur(is_negative: Flags, cycles: Cycles) -> Flags:
    """Whether a series goes below 0 each month or each year, as cash does when rent or tax is paid."""
    if cycles.day > 1 or max(cycles.week, cycles.year) == 1:
        return np.zeros(len(is_negative), bool)
    if cycles.week > 1:
        lags, fewest = range(4 * cycles.week - 1, 31 * cycles.week // 7 + 2), 3
    else:
        # A year is a little over 52 weeks.
        lags, fewest = range(cycles.year, cycles.year + 1 + (cycles.year == 52)), 2
    again = np.zeros_like(is_negative)
    for lag in lags:
        again[:, lag:] |= is_negative[:, lag:] & is_negative[:, :-lag]
    return again.sum(axis=1) >= np.maximum(fewest, 0.75 * is_negative[:, lags[-1] :].sum(axis=1))


def _stands_out(history: Floats, usual: Floats) -> Flags:
    return np.abs(usual - history) > 0.1 * np.abs(usual)


def _sum_of(values: Floats, chosen: Flags) -> Floats:
    return total_of(values[chosen]) if chosen.any() else np.full(values.shape[1], np.nan)


def _forecast_table(table: Floats, count: int, horizon: int, problem: Problem) -> Forecasts:
    """The model's forecast of each row. The first `count` rows may lend each other their season."""
    length, year = table.shape[1], problem.cycles.year
    steady = ~is_intermittent(table) & ~(table < 0).any(axis=1) & (np.nansum(table, axis=1) > 0)
    borrowed = None
    if year > 1 and problem.cycles.week == 1:
        borrowed = borrowed_season(table[:count], steady[:count], year, horizon)
    if borrowed is not None:
        table = np.vstack([table[:count] / borrowed[:, :length], table[count:]])

    def work(batch: tuple[Rows, slice]) -> Forecasts:
        rows, span = batch
        dates = None if problem.dates is None else problem.dates[span.start : length + horizon]
        with np.errstate(all="ignore"):
            return forecast_batch(
                table[rows, span], length - span.stop + horizon, problem.cycles, problem.confidence, dates
            )

    bands, methods = np.full((3, len(table), horizon), np.nan), [""] * len(table)
    yearly, pending = np.zeros(len(table)), batches(table, horizon)
    for (rows, _), made in zip(pending, parallel_map(work, pending), strict=True):
        bands[:, rows], yearly[rows] = made.bands[:, :, -horizon:], made.yearly
        for row, name in zip(rows.tolist(), made.methods, strict=True):
            methods[row] = name
    if borrowed is not None:
        bands[:, :count] *= borrowed[:, length:]
        for row in np.flatnonzero(np.ptp(borrowed, axis=1) > 0.05):
            yearly[row] = 1
            if f"season of {year}" not in methods[row]:
                methods[row] += f", shared season of {year}"
    return Forecasts(bands, methods, yearly)


def _noisy(values: Floats, sparse: Flags, cycles: Cycles) -> Flags:
    """The series, if there are several, whose level and season show better in their sum than in each."""
    if len(values) < 2:
        return np.zeros(len(values), bool)
    known = ~np.isnan(values)
    level = np.nansum(np.abs(values), axis=1) / known.sum(axis=1)
    misses = []
    for lag in {1, cycles.repeated(values.shape[1] - 4)}:
        changes = np.abs(values[:, lag:] - values[:, :-lag])
        misses.append(np.nansum(changes, axis=1) / (~np.isnan(changes)).sum(axis=1))
    # A late launch would be a step in the sum.
    noisy = (sparse | (known[:, 0] & (np.fmin.reduce(misses) > _NOISY * level))) & known[:, -1]
    if np.nansum(np.abs(values[noisy])) > np.nansum(np.abs(values)) / 2:
        noisy |= known[:, : 1 + values.shape[1] // 10].any(axis=1) & known[:, -1]
    return noisy & (noisy.sum() > 1) & ~is_intermittent(_sum_of(values, noisy)[None])


def _rule_shares(table: Floats, count: int, earlier: list[_Run]) -> Floats:
    """The weight of the simple rule that would have done best so far, less for what chance could explain."""
    gain, spread, steps = np.zeros(len(table)), np.zeros(len(table)), 0
    for run in earlier:
        actual = np.vstack([table[:-1], _sum_of(table[:count], run.noisy)])[:, run.origin :]
        width = min(actual.shape[1], run.model.shape[1])
        miss, other = (np.nan_to_num(each[:, :width] - run.model[:, :width]) for each in (actual, run.rule))
        gain += (miss * other).sum(axis=1)
        spread += (other * other * (miss != 0)).sum(axis=1)
        steps += width
    earned = np.where(spread > 0, gain / spread, 0)
    earned[:count] = (earned[:count] + np.median(earned[:count]) * (spread[:count] > 0)) / 2
    evidence = min(steps, table.shape[1] - earlier[0].origin) ** 0.5 if earlier else 0
    is_tested = (~np.isnan(table)).sum(axis=1) >= FEWEST_VALUES
    is_tested &= ~is_intermittent(table)
    return is_tested * np.clip(2 * earned - 1, 0, 1) * evidence / (evidence + _RULE_DOUBT)
