"""The effects of drivers, such as price, promotions and holidays."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from datasmart_xl.analytics.forecasting.cycles import Cycles
from datasmart_xl.analytics.forecasting.panel import Flags, Rows
from datasmart_xl.analytics.forecasting.regression import (
    FEWEST_VALUES,
    PooledFit,
    choose_holidays,
    helpful,
    whiten,
)
from datasmart_xl.analytics.forecasting.seasons import Floats

# A curve needs this many values, and its driver more than a few different ones.
_VALUES_FOR_A_CURVE, _LEVELS_FOR_A_CURVE = 200, 20


@dataclass(frozen=True)
class Drivers:
    """`columns` is by series, driver and period, and `holidays` by holiday and period. Both run on ahead."""

    columns: Floats
    holidays: Floats


@dataclass(frozen=True)
class Effects:
    """`change` is what the drivers add in each period: in logs where a series `multiplies`, else in `unit`s.

    `typical` and its standard error `doubt` are for one more of each driver, and then of each holiday. Both
    are 0 for those not `kept`. An effect `turns` if it points one way at low values and the other way at
    high ones. So both have three rows: at the driver's mean, and a standard deviation below and above it.
    """

    change: Floats
    multiplies: Flags
    unit: Floats
    offset: Floats
    kept: Flags
    typical: Floats
    doubt: Floats

    @property
    def turns(self) -> Flags:
        return self.typical[1] * self.typical[2] < 0

    def remove(self, values: Floats) -> Floats:
        return self._moved(values, -self.change[:, : values.shape[1]])

    def restore(self, ahead: Floats) -> Floats:
        return self._moved(ahead, self.change[:, -ahead.shape[-1] :])

    def _moved(self, values: Floats, change: Floats) -> Floats:
        scaled = np.maximum((values + self.offset) * np.exp(change) - self.offset, 0)
        return np.where(self.multiplies[:, None], scaled, values + change * self.unit)

    def sizes(self, steps: Floats, confidence: float) -> tuple[Floats, bool]:
        """The effects of these steps and their bounds, stacked; and whether they are shares, not amounts."""
        margin = ndtri((1 + confidence) / 2) * self.doubt
        sizes = np.stack([self.typical, self.typical - margin, self.typical + margin]) * steps
        if self.multiplies.mean() >= 0.5:
            return np.expm1(np.minimum(sizes, 50)), True
        return sizes * self.unit.mean(), False


def fit_effects(
    values: Floats, drivers: Drivers, cycles: Cycles, horizon: int, is_filled: Flags | None = None
) -> Effects:
    """`values` is NaN where a series has none. The drivers reach at least `horizon` periods past them."""
    count, length = values.shape
    known = ~np.isnan(values)
    filled = np.nan_to_num(values)
    seen = np.maximum(known.sum(axis=1, keepdims=True), 1)
    unit = np.abs(filled).sum(axis=1, keepdims=True) / seen + 1e-300
    lowest = np.where(known, values, np.inf).min(axis=1, keepdims=True)
    multiplies = (lowest[:, 0] >= 0) & ((values == 0).sum(axis=1) <= 0.2 * seen[:, 0])
    offset = np.where(multiplies[:, None], np.maximum(0.05 * unit - lowest, 0), 0)
    outcome = np.where(multiplies[:, None], np.log(np.abs(filled + offset) / unit + 1e-9), filled / unit)
    period = cycles.repeated(length - 1)

    columns, places, is_main, is_curve = _terms(drivers, outcome, known, cycles, horizon)
    if is_filled is not None and is_filled.any():
        columns = _filled_alike(columns, is_filled)
    columns = columns - (columns[:, :, :length] * known[:, None]).sum(2, keepdims=True) / seen[:, None]
    spread = np.sqrt(np.mean((columns[:, :, :length] * known[:, None]) ** 2, axis=(0, 2)))
    used = np.flatnonzero(spread > 1e-12 * np.abs(columns).max(axis=(0, 2), initial=0))

    width = drivers.columns.shape[1]
    kept, (typical, doubt) = (
        np.zeros(width + len(drivers.holidays), bool),
        np.zeros((2, 3, width + len(drivers.holidays))),
    )
    change = np.zeros((count, length + horizon))
    usable = (seen[:, 0] >= FEWEST_VALUES) & (np.ptp(np.where(known, outcome, outcome[:, -1:]), axis=1) > 0)
    if len(used) and usable.any():
        columns, places, spread = columns[:, used], places[used], spread[used]
        is_main, is_curve = is_main[used], is_curve[used]
        columns /= spread[:, None]
        white = whiten(
            np.hstack([columns[usable, :, :length], outcome[usable, None]]), known[usable], period, cycles.day
        )
        chosen = helpful(white, seen[usable, 0], is_main & (places >= width))
        # A curve or a shape needs its driver beside it.
        chosen |= is_main & np.isin(places, places[chosen])
        if chosen.any():
            fit = PooledFit(white[:, np.append(chosen, True)], seen[usable, 0])
            slopes = np.tile(fit.typical, (count, 1))
            slopes[usable] = fit.slopes
            change = np.clip(np.einsum("sk,skt->st", slopes, columns[:, chosen]), -10, 10)
            told = places[chosen & is_main]
            kept[told] = True
            # By driver and term, for the slope of b x + c x², which is b + 2 c x.
            own = (told[:, None] == places[chosen]) / spread[chosen]
            bend = 2 * spread[chosen & is_main, None] * own * is_curve[chosen]
            whole = _comes_with(drivers, told) @ (own * is_main[chosen])
            weights = whole + np.multiply.outer([0, -1, 1], bend)
            typical[:, told] = weights @ fit.typical
            doubt[:, told] = np.sqrt((weights @ fit.covariance * weights).sum(axis=2))
    return Effects(change, multiplies, unit, offset, kept, typical, doubt)


def _comes_with(drivers: Drivers, told: Rows) -> Flags:
    """For each of these drivers and holidays: itself, and any holiday that applies whenever it does.

    Christmas Day is also "a holiday", and its own term is only the difference from the others.
    """
    width, together = drivers.columns.shape[1], np.eye(len(told), dtype=bool)
    at = np.flatnonzero(told >= width)
    days = drivers.holidays[told[at] - width]
    together[np.ix_(at, at)] = (days[:, None] <= days).all(axis=2)
    return together


def _filled_alike(columns: Floats, is_filled: Flags) -> Floats:
    """An interpolated amount holds the promotions of its neighbours, not its own, so its drivers must too."""
    columns, steps = columns.copy(), np.arange(columns.shape[2])
    for row in np.flatnonzero(is_filled.any(axis=1)):
        holes = np.flatnonzero(is_filled[row])
        others = np.delete(steps, holes)
        for column in columns[row]:
            column[holes] = np.interp(holes, others, column[others])
    return columns


def _terms(
    drivers: Drivers, outcome: Floats, known: Flags, cycles: Cycles, horizon: int
) -> tuple[Floats, Rows, Flags, Flags]:
    """The columns to regress on, the driver or holiday that each comes from, and whether it is that itself.

    The others bend the effect of a number such as temperature, as the last result marks, or give a day off
    the shape of a weekend.
    """
    (count, length), width = outcome.shape, drivers.columns.shape[1]
    columns, holidays = drivers.columns[:, :, : length + horizon], drivers.holidays[:, : length + horizon]
    # A yearly pattern already holds a holiday that has come only once.
    times = (np.diff(holidays[:, :length] > 0, prepend=False) & (holidays[:, :length] > 0)).sum(axis=1)
    offered = np.flatnonzero(times > (cycles.week == 1))
    period = cycles.repeated(length - 1)
    chosen = offered[
        choose_holidays(outcome, known, columns[:, :, :length], holidays[offered, :length], period)
    ]
    has_weekends = 1 < cycles.day < cycles.week <= length // 2
    if has_weekends:
        chosen = np.union1d(chosen, offered[:1])
    main = {at: columns[:, at] for at in range(width)}
    main |= {width + at: np.broadcast_to(holidays[at], (count, length + horizon)) for at in chosen.tolist()}

    further, curved = {}, []
    for at, column in main.items():
        past = column[:, :length]
        levels = np.unique(past[:: max(1, count // 10)])
        if at < width and length >= _VALUES_FOR_A_CURVE and len(levels) >= _LEVELS_FOR_A_CURVE:
            # Beyond the values that were seen, the effect goes on in a straight line.
            within = np.clip(column, past.min(axis=1, keepdims=True), past.max(axis=1, keepdims=True))
            further[at] = (within - past.mean(axis=1, keepdims=True)) ** 2
            curved.append(at)
        elif has_weekends and at <= width and levels.tolist() == [0, 1]:
            further[at] = (column - np.median(past)) * _weekend_shape(outcome, cycles, horizon)
    terms = [*main.values(), *further.values()]
    table = np.stack(terms, axis=1) if terms else columns
    places, is_main = np.array([*main, *further], np.intp), np.arange(len(terms)) < len(main)
    return table, places, is_main, ~is_main & np.isin(places, curved)


def _weekend_shape(outcome: Floats, cycles: Cycles, horizon: int) -> Floats:
    """For each period, how that time of day on the week's odd days differs from the usual for it."""
    length, day, week = outcome.shape[1], cycles.day, cycles.week
    usual = np.median(outcome[:, length % week :].reshape(len(outcome), -1, week), axis=1)
    by_day = usual.reshape(len(outcome), -1, day)
    oddness = np.abs(by_day - np.median(by_day, axis=1, keepdims=True))
    weights = oddness**2 + 1e-12
    odd = (weights * by_day).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    shape = (odd - by_day).reshape(len(outcome), week)
    shape -= shape.mean(axis=1, keepdims=True)
    return shape[:, (np.arange(length + horizon) - length) % week]
