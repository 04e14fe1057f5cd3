"""The page of values that lie outside Tukey's fences, with a box plot."""

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.table_rows import (
    counted,
    first_row,
    oddest_rows,
    report_filled_rows,
    who_is_listed,
)
from datasmart_xl.tools.core.columns import columns_text
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, choose, joined, number
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, ColorScale, Series

_PLOTTED = 100


def write_fences(result: ResultSheets, area: Area, table: Table, column: Column) -> list[int]:
    """Writes the page, and returns the sheet's numbers of the oddest rows."""
    report_filled_rows(result, table, [column])
    which, shows = columns_text([column]), result.format_of(column)
    result.details.rows_of("Every row", table, [*filter(None, [table.names]), column])
    flags = result.details.per_row(table, Call("TUKEY_FLAG", area, which), ["Flag"], {0: "0"}).column(0)
    result.edits.append(ColorScale(flags.area))
    fences = result.details.live("Tukey's fences", Call("TUKEY_FENCES", area, which), shows={1: "General"})
    level = {name: fences.column(1).cell(at) for at, name in enumerate(fences.column(0).values)}
    top_row = first_row(result, area)
    listing = Call("TUKEY_EXTREMES", area, _PLOTTED, which, top_row)
    extremes = result.working.live("The values furthest out", listing, shows={0: "General", 1: shows})

    first, who = who_is_listed(result, extremes, table, top_row)
    outside, far = f'COUNTIF({flags},">0")', f"COUNTIF({flags},2)"
    furthest = (
        " The furthest out is ",
        extremes.column(1).cell(),
        ", at ",
        first,
        ".",
    )
    count = number(f"COUNT({flags})", 0)
    some = joined(
        number(outside, 0),
        " of the ",
        count,
        choose(f"{outside}=1", " values stands", " values stand"),
        " apart.",
    )
    result.headline(
        choose(f"{outside}=0", joined("None of the ", count, " values stands apart."), some), *furthest
    )
    result.say(
        *(
            f"The middle half of {column.name} runs from ",
            level["First quartile"],
            " to ",
            level["Third quartile"],
        ),
        *(
            ". A value stands apart outside the inner fences of ",
            level["Lower inner fence"],
            " and ",
            level["Upper inner fence"],
            ".",
        ),
    )
    result.say(
        choose(f"{far}=0", "No value lies", counted(far, "value lies", "values lie")),
        *(
            " outside the outer fences of ",
            level["Lower outer fence"],
            " and ",
            level["Upper outer fence"],
            ".",
        ),
    )
    _box_plot(result, level, extremes, column.name)
    words = Computed(
        "Where",
        f'CHOOSE({extremes.column(2).first}+1,"Inside","Past an inner fence","Past an outer fence")',
    )
    where = result.working.formulas("", min(10, extremes.body.area.height), [words]).column(0)
    shown = {
        **who,
        column.name: extremes.column(1),
        "Where it lies": where,
    }
    result.table("The values furthest out", shown)
    numbers = column.numbers(blanks=True)
    return oddest_rows(
        area,
        table,
        np.maximum(level["First quartile"].value - numbers, numbers - level["Third quartile"].value),
    )


def _box_plot(result: ResultSheets, level: dict[str, Cells], extremes: Block, measured: str) -> None:
    """A scatter chart whose line traces the box, since a native box plot cannot be drawn everywhere."""
    names = ("Lower whisker", "First quartile", "Median", "Third quartile", "Upper whisker")
    low, first, median, third, high = range(1, len(names) + 1)
    trace = [(low, 0.8), (low, 1.2), (low, 1), (first, 1), (first, 1.4), (median, 1.4), (median, 0.6)]
    trace += [(first, 0.6), (first, 1.4), (third, 1.4), (third, 0.6), (median, 0.6), (third, 0.6), (third, 1)]
    trace += [(high, 1), (high, 1.2), (high, 0.8)]
    corners = result.working.values("Box", [["Corner", "Height"], *map(list, trace)])
    levels = ",".join(str(level[name]) for name in names)
    xs = result.working.formulas(
        "", len(trace), [Computed("At", f"CHOOSE({corners.column(0).first},{levels})")]
    )
    # A value with another flag is drawn below the axis, out of sight.
    heights = [Computed(f"Flag {at}", f"IF({extremes.column(2).first}={at},1,-1)") for at in (1, 2)]
    dots, values = result.working.formulas("", extremes.body.area.height, heights), extremes.column(1).area
    series = [
        Series("Quartiles and whiskers", corners.column(1).area, xs.column(0).area),
        Series("Past an inner fence", dots.column(0).area, values, styles.palette(1), "markers", 7),
        Series("Past an outer fence", dots.column(1).area, values, styles.WARNING, "markers", 8),
    ]
    axes = Axis(measured, "General"), Axis("", None, 0, 2, visible=False)
    result.chart("scatter", f"Box plot of {measured}", series, *axes, rows=13)
