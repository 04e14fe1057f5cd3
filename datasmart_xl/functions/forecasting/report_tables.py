"""The tables of a whole forecast: its summary, periods, plan, movers and effects."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from datasmart_xl.cells.results import check_size, table
from datasmart_xl.cells.values import Rows
from datasmart_xl.functions.forecasting.export_forecast import Export, Line
from datasmart_xl.tables.columns import Floats

if TYPE_CHECKING:
    from datasmart_xl.analytics.forecasting.plan import Plan

FROM_LOW, FROM_HIGH = " from a low value", " from a high value"
_MOST_MOVERS = 5
_WEEKS_IN_A_YEAR = 52
_CYCLE_WORDS = {"day": (0.9, 1.1), "week": (6.9, 7.1), "year": (360, 372)}


@dataclass(frozen=True)
class Report:
    """`row` and `name` are those of the series or total that it is about."""

    export: Export
    plan: "Plan"
    row: int
    name: str

    def _cycle_word(self, period: int) -> str:
        """What so many periods last on the calendar."""
        timeline = self.export.demand.timeline
        if timeline.calendar.seasons is None:
            return "cycle"
        days = np.ptp(timeline.calendar.time_of(timeline.last + np.array([0, period])))
        return next((word for word, (least, most) in _CYCLE_WORDS.items() if least <= days <= most), "cycle")

    @cached_property
    def _lag(self) -> tuple[int, str]:
        """How far back the periods lie that the horizon is compared with, and that distance in words."""
        cycles, length, horizon = (
            self.export.problem.cycles,
            self.plan.history.shape[1],
            self.plan.mean.shape[1],
        )
        # Whole weeks, so that a Monday is compared with a Monday.
        year = cycles.year // cycles.week * cycles.week
        if cycles.year == 1 and self._cycle_word(cycles.week) == "week" and cycles.week > 1:
            year = _WEEKS_IN_A_YEAR * cycles.week
        for period in (year, cycles.week):
            if period > 1 and (count := -(-horizon // period)) * period <= length:
                word = self._cycle_word(period)
                return count * period, f"a {word} before" if count == 1 else f"{count} {word}s before"
        if 1 < year <= length:
            return year, f"the last {self._cycle_word(year)}, repeated"
        if length < horizon:
            return length, "the whole history, repeated"
        return horizon, "the preceding periods" if horizon > 1 else "the last period"

    @cached_property
    def _before(self) -> Floats:
        """The earlier periods, as far as the history has them."""
        return self.plan.history[:, -self._lag[0] :][:, : self.plan.mean.shape[1]]

    @cached_property
    def _changes(self) -> Floats:
        """Each row's sum or mean ahead, the same before, and the change as a share, stacked."""
        over = np.sum if self.export.demand.adds_up else np.mean
        before = np.nan_to_num(self._before) if self.export.demand.adds_up else self._before
        # Where the horizon outruns the history, the earlier periods are scaled to its length.
        then = over(np.resize(before.T, self.plan.mean.T.shape), axis=0)
        now = over(self.plan.mean, axis=1)
        with np.errstate(all="ignore"):
            return np.stack([now, then, np.where(then > 0, now / then - 1, np.nan)])

    def summary(self) -> Rows:
        export, plan, row = self.export, self.plan, self.row
        length, horizon, count = plan.history.shape[1], plan.mean.shape[1], len(export.problem.values)
        total, lower, upper = np.array(plan.summed(row)) / (1 if export.demand.adds_up else horizon)
        miss, rule, size = plan.backtest.misses(slice(row, row + 1))
        aside = plan.backtest.touched_by(plan.is_one_off)
        usual_miss, _, usual_size = plan.backtest.misses(slice(row, row + 1), aside)
        each_miss, each_rule, each_size = plan.backtest.misses(slice(count))
        failures = [
            line.name + line.status.removeprefix("Not forecast") for line in export.series if line.row is None
        ]
        figures = {
            "Id": self.name,
            "Series": count,
            "Not forecast": len(failures),
            "First problem": failures[0] if failures else None,
            "Periods": horizon,
            "First": export.periods_ahead[0],
            "Last": export.periods_ahead[-1],
            "Total": total,
            "Lower": lower,
            "Upper": upper,
            "Before": self._changes[1, row],
            "Change": self._changes[2, row],
            "Compared with": self._lag[1],
            "Backtests": len(plan.backtest.origins),
            "Miss": miss,
            "Miss share": miss / size if size else None,
            "Miss share without one-offs": usual_miss / usual_size if usual_size else None,
            "Simple rule": self._rule(length),
            "Rule's miss": rule,
            "Series' miss share": each_miss / each_size if each_size else None,
            "Rule's series' miss share": each_rule / each_size if each_size else None,
            "Season": export.problem.cycles.day
            if export.problem.cycles.day > 1
            else export.problem.cycles.repeated(length // 2),
            "Method": plan.methods[row] if row < count else _commonest(plan.methods[:count]),
            **self._one_offs(),
        }
        return [list(figures), list(map(_cell, figures.values()))]

    def _rule(self, length: int) -> str:
        period = self.export.problem.cycles.repeated(min(self.plan.backtest.origins, default=length))
        word = self._cycle_word(period) if period > 1 else "value"
        return f"last {word}" if word in ("week", "year") else f"the last {word}"

    def _one_offs(self) -> dict[str, Any]:
        """How many were set aside, and the largest: of the subject if it shows there, else of any series."""
        from datasmart_xl.analytics.forecasting.one_offs import runs

        history, usual = self.plan.history, self.plan.usual
        gaps = np.nan_to_num(history - usual)
        rows = [line for line in self.export.series if line.row is not None and gaps[line.row].any()]
        found = [(line.name, line.row, run) for line in rows for run in runs(gaps[line.row] != 0)]
        own = [("", self.row, run) for run in runs(np.abs(gaps[self.row]) > 0.2 * np.abs(usual[self.row]))]
        figures: list[Any] = [None] * 7
        if found:
            name, row, run = max(own or found, key=lambda each: abs(gaps[each[1], each[2]].sum()))
            first = self.export.demand.timeline.first
            periods = self.export.demand.periods(first + run.start, first + run.stop - 1)
            name = name if len(self.export.series) > 1 else ""
            figures = [name, periods[0], periods[-1], history[row, run].mean(), usual[row, run].mean()]
            figures.append(bool(own) and run.stop > min(self.plan.backtest.origins, default=run.stop))
            compared = history.shape[1] - self._lag[0]
            figures.append(bool(own) and run.stop > compared and run.start < compared + self._before.shape[1])
        names = [
            "One-offs",
            "One-off id",
            "One-off from",
            "One-off to",
            "One-off mean",
            "Usual mean",
            "One-off tested",
            "One-off in Before",
        ]
        return dict(zip(names, [len(own or found) if found else 0, *figures], strict=True))

    def periods(self) -> Rows:
        plan, timeline = self.plan, self.export.demand.timeline
        history, horizon = plan.history[self.row], plan.mean.shape[1]
        start = int(np.isnan(history).argmin())
        check_size(len(history) + horizon + 1, 6, "Choose a longer step.")
        none, before = [None] * (len(history) - start), _cells(np.resize(self._before[self.row], horizon))
        return table(
            ["Date", "Actual", "Forecast", "Lower", "Upper", "Before"],
            self.export.demand.periods(timeline.first + start, timeline.last + horizon),
            _cells(history[start:]) + [None] * horizon,
            *(none + each[self.row].tolist() for each in (plan.mean, plan.lower, plan.upper)),
            none + before,
        )

    def plan_table(self) -> Rows:
        export, plan = self.export, self.plan
        header = [*export.demand.ids.headers, *self._headers(), *export.periods_ahead, "Method", "Status"]
        check_size(len(export.series) + len(export.totals) + 1, len(header), "Shorten the horizon.")
        changes, means = _cells(self._changes.T), plan.mean.tolist()

        def order(line: Line) -> tuple[Any, ...]:
            summed_over = [line.is_total and key == export.totals[0].keys[0] for key in line.keys]
            return -sum(summed_over), summed_over, np.inf if line.row is None else -abs(changes[line.row][0])

        def cells(line: Line) -> list[Any]:
            if line.row is None:
                return [*line.keys, *[None] * (len(header) - len(line.keys) - 1), line.status]
            method = None if line.is_total else plan.methods[line.row]
            return [*line.keys, *changes[line.row], *means[line.row], method, line.status]

        return [header, *map(cells, sorted([*export.totals, *export.series], key=order))]

    def _headers(self) -> list[str]:
        return ["Total" if self.export.demand.adds_up else "Mean", "Before", "Change"]

    def movers(self) -> Rows:
        now, then, share = self._changes
        lines = [line for line in self.export.series if line.row is not None]
        order = np.argsort(-np.abs(np.nan_to_num(now - then)[: len(lines)]), kind="stable")[:_MOST_MOVERS]
        return table(
            ["Id", *self._headers(), "Difference"],
            [lines[row].name for row in order],
            *(_cells(each[order]) for each in (now, then, share, now - then)),
        )

    def effects(self) -> Rows:
        export, effects = self.export, self.plan.effects
        rows: Rows = [["Driver", "Effect", "Lower", "Upper", "Unit", "Status"]]
        if effects is None:
            return rows
        steps = np.array([*(term.step for term in export.terms), *[1] * len(export.holidays)])
        sizes, are_shares = effects.sizes(steps, export.problem.confidence)
        names = [*(term.name for term in export.terms), *export.holidays]
        assert export.problem.drivers is not None
        is_to_come = export.problem.drivers.holidays[:, -export.problem.horizon :].any(axis=1)
        rank = np.concatenate([np.zeros(len(export.terms)), np.where(is_to_come, 1, 2)])
        unit = "share" if are_shares else "amount"
        largest = np.abs(np.where(effects.turns, sizes[0], sizes[0, 0])).max(axis=0)
        # Drivers that are used come first, then the holidays within the horizon, then the rest.
        for at in np.lexsort((-largest, rank, ~effects.kept)).tolist():
            if effects.kept[at]:
                places = {1: FROM_LOW, 2: FROM_HIGH} if effects.turns[at] else {0: ""}
                for place, words in places.items():
                    rows.append([names[at] + words, *sizes[:, place, at].tolist(), unit, "Used"])
            elif at < len(export.terms):
                rows.append(
                    [names[at], None, None, None, None, "Dropped: it did not help on held-out periods"]
                )
        return rows


def _commonest(texts: list[str]) -> str:
    return max(dict.fromkeys(texts), key=texts.count)


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and np.isnan(value) else value


def _cells(numbers: Floats) -> list[Any]:
    """NaN becomes an empty cell."""
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()
