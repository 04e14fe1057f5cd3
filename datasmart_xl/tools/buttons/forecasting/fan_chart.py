"""The fan chart. It draws from a table of fixed size, so it follows a longer horizon or more history."""

import re
from dataclasses import dataclass, replace

from datasmart_xl.cells.addresses import MAX_ROWS
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.functions.forecasting.arguments import MAX_HORIZON
from datasmart_xl.tables.time.date_parts import is_year
from datasmart_xl.tools.buttons.forecasting.grids import DemandRanges
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Cells, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Series

# Enough for a line that zigzags between two bounds to shade the space between them.
_POINTS = 360
_FEWEST_SHOWN, _HORIZONS_SHOWN = 120, 5
# By the least number of days that such a period lasts on average. Working days last 1.4.
_UNITS = {0: "hour", 0.5: "day", 1.9: "period", 6.9: "week", 7.1: "period", 28: "month", 32: "period"}
_UNITS |= {89: "quarter", 93: "period", 365: "year", 367: "period"}
_COUNTED_UNIT = re.compile(r"\b(year|quarter|month|week|day|hour)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Lengths:
    """Cells that count the periods of history and of forecast, and name their unit.

    Unless it `is_timed`, the forecast numbers its steps from 1.
    """

    past: Cells
    ahead: Cells
    unit: Cells
    is_timed: bool
    axis: str


def with_room(column: Cells) -> Cells:
    """A column of a live result, and the empty cells below that it may grow into."""
    height = min(2 * column.area.height + MAX_HORIZON, MAX_ROWS - column.area.top)
    return Cells(column.area.part(height=height))


def is_dated(ahead: Block) -> bool:
    return isinstance(times_of(ahead).value, DateSerial)


def _counted_unit(source: DemandRanges, ahead: Block, last: float) -> str:
    """What plain numbers count, going by their header or their size."""
    if times_of(ahead).value - last != 1:
        return "period"
    if named := _COUNTED_UNIT.search(source.time_name):
        return named[0].lower()
    return "year" if is_year(last) else "period"


def lengths(report: Report, source: DemandRanges, history: Block, ahead: Block) -> Lengths:
    times = with_room(history.column(0))
    days = f"({times_of(ahead).cell()}-{times.cell()})/COUNT({times})"
    counted = _counted_unit(source, ahead, history.column(0).values[-1]) if source.dates else "period"
    limits, units = (",".join(map(spell, cells)) for cells in (_UNITS, _UNITS.values()))
    columns = [
        Computed("History", f"COUNT({times})", "General"),
        Computed("Ahead", f"COUNT({with_room(ahead.column('Forecast'))})", "General"),
        Computed(
            "Unit",
            f"LOOKUP({days},{{{limits}}},{{{units}}})" if is_dated(ahead) else spell(counted),
            "General",
        ),
    ]
    counts = report.formulas("Periods", 1, columns)
    return Lengths(
        counts.column(0),
        counts.column(1),
        counts.column(2),
        bool(source.dates),
        "Date" if is_dated(ahead) else counted.title(),
    )


def times_of(ahead: Block) -> Cells:
    return ahead.column("Step" if "Step" in ahead.header else "Date")


def fan_chart(
    report: Report, name: str, history: Block, ahead: Block, likely: Block, counts: Lengths
) -> None:
    past_times, past = (with_room(history.column(at)) for at in (0, 1))
    shown = f"MIN({counts.past},{_POINTS},MAX({_FEWEST_SHOWN},{_HORIZONS_SHOWN}*{counts.ahead}))"

    def progress(block: Block) -> str:
        return f"(ROW()-ROW({block.body.cell()}))/{_POINTS - 1}"

    def recent(column: Cells) -> Computed:
        def formula(block: Block) -> str:
            return f"INDEX({column},{counts.past}-ROUND((1-{progress(block)})*({shown}-1),0))"

        return Computed("Then", formula, when) if column is past_times else Computed("History", formula, code)

    def between_steps(header: str, start: Cells, *sides: Cells) -> Computed:
        """From the last known point along the forecast; with two `sides`, from one to the other by turns."""

        def formula(block: Block) -> str:
            step, share = block.column("Step").first, block.column("Share").first
            lines = [
                f"IF({step}=0,INDEX({start},{counts.past}),INDEX({side},{step}))*(1-{share})"
                f"+INDEX({side},{step}+1)*{share}"
                for side in map(with_room, sides)
            ]
            return f"IF(MOD(ROW(),2)=0,{','.join(lines)})" if len(lines) > 1 else lines[0]

        return Computed(header, formula, when if start is past_times else code)

    def counted(block: Block) -> str:
        return f"{counts.past}+{block.column('Step').first}+{block.column('Share').first}"

    means = ahead.column("Forecast")
    code, when = styles.number_format(means.values), styles.DATE_FORMAT if is_dated(ahead) else "0.0"
    columns = [
        recent(past_times),
        recent(past),
        Computed("Step", lambda block: f"MIN(INT({progress(block)}*{counts.ahead}),{counts.ahead}-1)", "0"),
        Computed(
            "Share", lambda block: f"{progress(block)}*{counts.ahead}-{block.column('Step').first}", "0%"
        ),
        between_steps("When", past_times, times_of(ahead))
        if counts.is_timed
        else Computed("When", counted, when),
        between_steps("Forecast", past, means),
        between_steps("Between the bounds", past, ahead.column("Lower"), ahead.column("Upper")),
        between_steps("Likeliest half", past, likely.column("Lower"), likely.column("Upper")),
    ]
    wide = max(12, len(f"{max(map(abs, means.values)):,.0f}") + 6)
    sized = [replace(column, width=max(wide, len(str(column.header)) + 4)) for column in columns]
    points = report.formulas("Points of the fan chart", _POINTS, sized)

    def line(header: str, x: str, color: str) -> Series:
        return Series(header, points.column(header).area, points.column(x).area, color)

    layers = [line("Forecast", "When", styles.palette(4)), line("Likeliest half", "When", "F4B183")]
    # Calc draws the first series on top and Excel the last, so the upper layers stand on both sides.
    series = [*layers, line("Between the bounds", "When", "FBE3D0"), *reversed(layers)]
    series.append(line("History", "Then", styles.palette(0)))
    x = Axis(counts.axis, "0")
    if is_dated(ahead):
        dates = history.column(0).values
        x = Axis("Date", "yyyy-mm" if dates[-1] - dates[-_FEWEST_SHOWN:][0] > 365 else styles.DATE_FORMAT)
    y = Axis(name, styles.axis_format(means.values))
    report.chart(
        "scatter", "Forecast and its range (darker: the likeliest half)", series, x, y, legend=False, rows=19
    )
