"""The Forecast button's summary: the total and its chart, the change, movers, effects and plan."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.errors import InputError
from datasmart_xl.tables.time.ids import id_name
from datasmart_xl.tools.buttons.forecasting.source import Source
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, percent
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Format, Series

SIGNED_PERCENT = "+0.0%;-0.0%;0.0%"
_FEWEST_CHARTED, _HORIZONS_CHARTED = 160, 4
_PLAN_ROWS, _PERIOD_ROWS, _EFFECT_ROWS = 8, 13, 6
_MOST_FAILURES = 0.05
# A forecast is weak if it misses by this share, or by this many times the simple rule's miss.
_LARGE_MISS, _WORSE_THAN_RULE = 0.4, 1.25
_BAND = "F08A3C"


class Page:
    """`call` gives the formula for one part of the report, about the total or about the id in a cell."""

    def __init__(
        self, result: ResultSheets, source: Source, call: Callable[..., Call], confidence: Cells
    ) -> None:
        self.result, self.source, self.call, self.confidence = result, source, call, confidence
        self.is_many = source.is_many
        plan = result.evaluate(call("plan"))
        self._left = len(source.demand.ids.headers)
        self.shown = None
        if self.is_many:
            largest = next(row for row in plan[1:] if row[-2])
            columns = source.selection.amounts
            name = columns[0].name if columns[1:] and not source.adds_up else id_name(largest[: self._left])
            self.shown = result.setting("Show", name, "The id to chart on the sheet of periods.")
        # Levels have no total, so the page is about the one that is shown.
        pick = None if source.adds_up else self.shown
        self.amount = _amount_format(
            source.amount_format, [row[2] for row in result.evaluate(call("periods", pick))]
        )
        self.periods = self.periods_table(f"{source.name or 'The series'} by {source.unit}", pick)
        self.known = sum(value is None for value in self.periods.column("Forecast").values)
        self.ahead = self.periods.body.part(self.known)

        amounts = ("Total", "Lower", "Upper", "Before", "Miss", "Rule's miss", "One-off mean", "Usual mean")
        shows: dict[str | int, str] = dict.fromkeys(amounts, self.amount)
        shows |= dict.fromkeys(("First", "Last", "One-off from", "One-off to"), source.date_format)
        shows |= dict.fromkeys(("Series", "Not forecast", "Periods", "Backtests", "One-offs"), "#,##0")
        shows |= dict.fromkeys(("Miss share", "Series' miss share", "Rule's series' miss share"), "0.0%")
        self.figures = result.working.live(
            "", call("summary", pick), shows=shows | {"Change": SIGNED_PERCENT}
        )
        self.effects = self._effects_table()

    def __getitem__(self, figure: str) -> Cells:
        return self.figures.column(figure)

    def periods_table(self, heading: str, pick: Cells | None) -> Block:
        shows: dict[str | int, str] = {0: self.source.date_format, **dict.fromkeys(range(1, 6), self.amount)}
        return self.result.details.live(heading, self.call("periods", pick), shows=shows, grows="down")

    def write(self) -> None:
        if self.source.adds_up and self["Not forecast"].value > _MOST_FAILURES * len(
            self.source.demand.ids.keys
        ):
            raise InputError(self["First problem"].value)
        self._headline()
        movers = self._movers_table() if self.is_many and self.source.adds_up else None
        self._say_change(movers)
        self._say_effects()
        self._say_backtest()
        self._say_one_offs()
        self.result.chart("line", *self.fan_chart(self.periods, self._subject_text()), wide=True, legend=True)
        if movers:
            names = {
                "Id": id_name(self.source.demand.ids.headers),
                "Before": _capital(self["Compared with"].value),
            }
            self.result.table("Largest movers", {names.get(h, h): movers.column(h) for h in movers.header})
        if used := self.effects and self.effects.column("Status").values.count("Used"):
            columns = {header: self.effects.column(header) for header in self.effects.header[:4]}
            self.result.table("Effects", columns, rows=min(used, _EFFECT_ROWS))
        self._plan()
        self.result.figure("Method", self["Method"])

    def dropped_drivers(self) -> list[tuple[str, str]]:
        rows = self.effects.body.rows if self.effects else None
        used = [cell_text(row[0]) for row in rows or () if row[-1] == "Used"]
        dropped = [
            c.name
            for c in self.source.selection.driver_columns
            if not any(name.startswith(c.name) for name in used)
        ]
        return [(name, "it did not help to forecast held-out periods") for name in dropped]

    def _subject_text(self) -> str:
        name = self.source.name or "Value"
        return f"{name}, total of all" if self.is_many and self.source.adds_up else name

    def label(self, when: Cells) -> Any:
        """A period as text."""
        if isinstance(when.value, str):
            return when
        if self.source.unit == "quarter" and self.source.is_dated:
            return Expression(f'YEAR({when})&" Q"&ROUNDUP(MONTH({when})/3,0)')
        return in_format(when, self.source.date_format)

    def period(self, when: Cells) -> Any:
        """A period as a sentence names it."""
        unit, text = self.source.unit, self.label(when)
        if self.source.is_dated or isinstance(when.value, str):
            return joined("the week of ", text) if unit == "week" else text
        return text if unit == "year" else joined(f"{unit} ", text)

    def _named(self, name: Cells) -> list[Any]:
        """An id that is only a number follows its header, as in "Store 14"."""
        ids = self.source.selection.ids
        return [f"{ids[0].name} ", name] if len(ids) == 1 and ids[0].kind == "number" else [name]

    def _headline(self) -> None:
        source, count = self.source, self["Periods"]
        span = choose(
            f"{count}>1",
            joined(
                "over the ",
                count,
                f" {source.units} from ",
                self.label(self["First"]),
                " to ",
                self.label(self["Last"]),
            ),
            joined("for ", self.period(self["First"])),
        )
        subject: list[Any] = [source.name or "The series"]
        if self.is_many and not source.adds_up:
            subject = [*([source.name, " for "] if source.name else []), *self._named(self["Id"])]
        verb = "total" if source.adds_up else "average"
        doubt = self._doubt()
        self.result.headline(
            *(doubt, *subject, f": forecast to {verb} ", self["Total"], " ", span, " ("),
            *(percent(self.confidence), " range ", self["Lower"], " to ", self["Upper"], ")."),
            weak=bool(doubt),
        )
        first = {name: self.periods.column(name).cell(self.known) for name in ("Forecast", "Lower", "Upper")}
        self.result.tile(f"Forecast {verb}", self["Total"])
        if self["Change"].value is not None:
            self.result.tile(f"Change on {self['Compared with'].value}", self["Change"])
        self.result.tile(f"First {source.unit_word}", first["Forecast"])
        if self["Miss share"].value is not None:
            self.result.tile("Typical miss in backtests", self["Miss share"])

    def _doubt(self) -> str:
        if self["Not forecast"].value and self.source.adds_up:
            return "Some series are missing. "
        if not self["Backtests"].value or self["Miss"].value is None:
            return "Untested, for lack of history. "
        is_rough = (self["Miss share"].value or 0) > _LARGE_MISS
        is_beaten = (
            self["Miss"].value > _WORSE_THAN_RULE * self["Rule's miss"].value
            and not self["One-off tested"].value
        )
        return (
            "Only a rough guide. "
            if is_rough or (is_beaten and (self["Miss share"].value or 0) > 0.1)
            else ""
        )

    def _say_change(self, movers: Block | None) -> None:
        if self["Not forecast"].value:
            self.result.say(self["Not forecast"], " series could not be forecast. ", self["First problem"])
        change, parts = self["Change"], list[Any]()
        if change.value is not None:
            direction = choose(f"{change}<0", " below", " above")
            size = choose(
                f"ABS({change})<0.0005", "level with", joined(percent(f"ABS({change})", 1), direction)
            )
            parts += ["That is ", size, " the ", self["Before"], " of ", self["Compared with"], ". "]
        if movers and abs(movers.column("Change").value or 0) >= 0.0005:
            difference = movers.column("Difference").cell()
            moved = in_format(f"ABS({difference})", self.amount)
            parts += [
                "Of ",
                self["Series"],
                " series, ",
                *self._named(movers.column("Id").cell()),
                " moves most, ",
            ]
            parts += [choose(f"{difference}<0", "down ", "up "), moved, "."]
        if parts:
            self.result.say(*parts)

    def _say_effects(self) -> None:
        if self.effects is None or "Used" not in (statuses := self.effects.column("Status").values):
            if self.effects is not None:
                self.result.say("No driver or holiday helped to forecast held-out periods, so none is used.")
            return
        parts: list[Any] = []
        are_shares = self.effects.column("Unit").value == "share"
        for row in range(min(2, statuses.count("Used"))):
            name, effect, low, high = (self.effects.column(at).cell(row) for at in range(4))
            code = ("0%" if abs(effect.value) >= 0.1 else "0.0%") if are_shares else self.amount
            sizes = (f"ABS({effect})", f"IF({effect}<0,-{high},{low})", f"IF({effect}<0,-{low},{high})")
            size, least, most = (in_format(each, code) for each in sizes)
            parts += [
                name,
                choose(f"{effect}<0", " takes away ", " adds "),
                size,
                " (",
                least,
                " to ",
                most,
                "). ",
            ]
        self.result.say(*parts)

    def _say_backtest(self) -> None:
        if self["Miss"].value is None:
            self.result.say(
                "There are too few periods to test the forecast. Add earlier periods if you have them."
            )
            return
        unit = self.source.unit_word
        parts = ["Made the same way at ", self["Backtests"], " earlier points, this forecast missed by "]
        parts += [self["Miss"], f" {'an' if unit == 'hour' else 'a'} {unit} on average, against "]
        parts += [self["Rule's miss"], " for repeating ", self["Simple rule"], "."]
        if self.is_many and self.source.adds_up and self["Series' miss share"].value is not None:
            parts += [" Single series missed by ", self["Series' miss share"]]
            parts += [", against ", self["Rule's series' miss share"], "."]
        if self["One-off tested"].value:
            parts.append(" That includes the one-off below.")
        if self._doubt().startswith("Only"):
            parts.append(" Try a longer period length, holidays or drivers.")
        self.result.say(*parts)

    def _say_one_offs(self) -> None:
        if not self["One-offs"].value:
            return
        start, end, count = self["One-off from"], self["One-off to"], self["One-offs"]
        span = choose(
            f"{end}<>{start}",
            joined(" from ", self.label(start), " to ", self.label(end)),
            joined(" in ", self.period(start)),
        )
        kind = choose(f"{self['One-off mean']}<{self['Usual mean']}", "drop", "surge")
        others = joined(" It is the largest of ", count, ".")
        self.result.say(
            *(
                "A one-off ",
                kind,
                *([" for ", *self._named(self["One-off id"])] if self["One-off id"].value else []),
            ),
            *(span, " (", self["One-off mean"], " against the usual ", self["Usual mean"]),
            *(") is not expected to come back.", choose(f"{count}>1", others, "")),
        )

    def fan_chart(self, periods: Block, name: str) -> tuple[str, list[Series], Axis, Axis]:
        """The title, series and axes of a chart of the recent history, the forecast and its range."""
        horizon = self.ahead.area.height
        height = min(periods.body.area.height, max(_FEWEST_CHARTED, (_HORIZONS_CHARTED + 1) * horizon))
        start = periods.body.area.height - height
        when, actual, mean, lower, upper = (periods.column(at).part(start) for at in range(5))
        is_ahead, following = f"ISNUMBER({mean.first})", mean.area.cell(1).reference(absolute=False)
        is_daily = self.source.is_dated and not any(value % 1 for value in when.values)
        columns = [
            Computed("When", when.first, self.source.date_format),
            Computed("Actual", f'IF(ISNUMBER({actual.first}),{actual.first},"")', self.amount),
            # The forecast's line starts from the last actual value.
            Computed(
                "Forecast",
                f'IF({is_ahead},{mean.first},IF(ISNUMBER({following}),{actual.first},""))',
                self.amount,
            ),
            Computed("Lower", f"IF({is_ahead},{lower.first},N({actual.first}))", self.amount),
            Computed("Width", f"IF({is_ahead},{upper.first}-{lower.first},0)", self.amount),
        ]
        points = self.result.working.formulas("Points of the chart", height, columns)
        times = points.column("When").area
        series = [
            Series("Lower", points.column("Lower").area, times, _BAND, "base", in_legend=False),
            Series("Likely range", points.column("Width").area, times, _BAND, "band"),
            Series("Actual", points.column("Actual").area, times, styles.palette(0)),
            Series("Forecast", points.column("Forecast").area, times, styles.palette(4)),
        ]
        x = Axis(
            "", self.source.date_format, dates=is_daily, step=None if is_daily else _label_step(when.values)
        )
        drawn = [
            value for each in (actual, lower, upper) for value in each.values if isinstance(value, float)
        ]
        return name, series, x, Axis("", minimum=_axis_floor(min(drawn), max(drawn)))

    def _movers_table(self) -> Block:
        shows: dict[str | int, str] = dict.fromkeys((1, 2, 4), self.amount)
        return self.result.working.live(
            "", self.call("movers"), shows=shows | {0: styles.TEXT_FORMAT, 3: SIGNED_PERCENT}
        )

    def _effects_table(self) -> Block | None:
        _, *rows = self.result.evaluate(self.call("effects")) if self.source.selection.ranges.dates else [[]]
        if not rows:
            return None
        code = SIGNED_PERCENT if rows[0][4] == "share" else self.amount
        return self.result.working.live("", self.call("effects"), shows=dict.fromkeys((1, 2, 3), code))

    def _plan(self) -> None:
        result, horizon, left = self.result, self.ahead.area.height, self._left
        if not self.is_many:
            names = {"Date": _capital(self.source.unit_word)}
            names["Before"] = _capital(self["Compared with"].value)
            headers = ["Date", "Forecast", "Lower", "Upper", "Before"]
            columns = {names.get(h, h): self.periods.column(h).part(self.known) for h in headers}
            result.table(_heading("Plan", horizon, _PERIOD_ROWS, "periods"), columns, rows=_PERIOD_ROWS)
            return
        shows: dict[str | int, str] = dict.fromkeys(range(left, left + 3 + horizon), self.amount)
        shows |= {left + 2: SIGNED_PERCENT, **dict.fromkeys(range(left), "General")}
        sheet = result.another_sheet("plan")
        plan = sheet.live("Every series and total", self.call("plan"), shows=shows, grows="down")
        dates = plan.whole.part(0, left + 3, 1, horizon)
        width = max(len(self.source.date_format), styles.shown_length(self["Total"].value, self.amount)) + 4
        result.edits.append(Format(dates.area, self.source.date_format, width=width))
        shown = dates.part(width=min(horizon, 12))
        labels = [
            result.evaluate(joined(self.label(shown.cell(0, at))))[0][0] for at in range(shown.area.width)
        ]
        across: Mapping[str, Cells] = {
            **{cell_text(plan.header[at]): plan.column(at) for at in range(left + 1)},
            **{cell_text(label): plan.column(left + 3 + at) for at, label in enumerate(labels)},
        }
        result.table(f"Plan (every series and period is on the sheet {sheet.sheet})", across, rows=_PLAN_ROWS)


def _heading(name: str, count: int, shown: int, what: str) -> str:
    return name if count <= shown else f"{name}, the first {shown} of {count} {what}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _amount_format(code: str, forecasts: list[Any]) -> str:
    """The data's own currency or unit, with only the decimals that a forecast of this size deserves."""
    size = float(np.mean([abs(value) for value in forecasts if isinstance(value, float)]))
    size *= 100 if "%" in code else 1
    digits = 3 - 1 - math.floor(math.log10(size)) if size else 0
    return with_decimals("#,##0" if code == "0" else code, max(0, min(8, digits)))


def _label_step(times: list[Any]) -> int:
    """About seven labels, which for times of day fall at the same time each day."""
    step = math.ceil(len(times) / 7)
    if isinstance(times[0], str):
        return step
    a_day = next(
        (at for at, time in enumerate(times) if at and abs((time - times[0] + 0.5) % 1 - 0.5) < 1e-6), 1
    )
    return math.ceil(step / a_day) * a_day if 2 * step > a_day else step


def _axis_floor(lowest: float, highest: float) -> float | None:
    """A round number below a series that stays far above 0. A shaded band would pull the axis down to 0."""
    if lowest <= highest / 2 or lowest == highest:
        return None
    unit = 10 ** math.floor(math.log10(highest - lowest))
    return max(0, math.floor((lowest - (highest - lowest) / 4) / unit) * unit)
