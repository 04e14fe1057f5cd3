"""The page of rows that lie far from their nearest neighbours."""

import numpy as np

from datasmart_xl.analytics.outliers.local_factor import default_neighbours
from datasmart_xl.cells.addresses import Area
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.table_rows import (
    LISTED,
    first_row,
    oddest_rows,
    report_filled_rows,
    who_is_listed,
)
from datasmart_xl.tools.core.columns import columns_text
from datasmart_xl.tools.sheets.formulas import Call, choose, joined, number
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, ColorScale, Series

_SHOWN = 10


def write_neighbours(
    result: ResultSheets, area: Area, table: Table, chosen: list[Column], k: int | None, standardize: bool
) -> list[int]:
    """Writes the page, and returns the sheet's numbers of the oddest rows."""
    count = report_filled_rows(result, table, chosen)
    columns = result.working.cell("Columns", columns_text(chosen))
    data: Area | Call = area
    if not table.blanks_are_zero and any(len(column.gaps()) for column in chosen):
        data = Call("IMPUTE", area, "median", None, None, columns, count < len(table) or None)
        result.note("Each blank was filled with the median of its column.")
    k = k or default_neighbours(count)
    settings = (
        result.setting("Neighbours (k)", k, "How many nearby rows each row is compared with."),
        result.setting("Standardise", standardize, "TRUE makes each column count equally."),
        result.setting("Distance", "euclidean", "Or manhattan, hamming, cosine, jaccard."),
        columns,
    )
    threshold = result.setting(
        "Outlier above", 1.5, "The score above which a row is counted as an outlier.", "0.0#"
    )
    top_row = first_row(result, area)
    ranking = Call("TOP_OUTLIERS", data, LISTED, *settings, top_row)
    top = result.working.live("The oddest rows", ranking, shows={0: "General", 1: "0.00"})
    result.details.rows_of("Every row", table, list(filter(None, [table.names])))
    scores, *_ = (
        result.details.per_row(table, Call(function, data, *settings), [header], {0: shows}).column(0)
        for function, header, shows in (
            ("LOF", "LOF", "0.00"),
            ("K_DISTANCE", "K-distance", "#,##0.00"),
            ("KNN_INDEGREE", "Indegree", "0"),
        )
    )
    result.edits.append(ColorScale(scores.area))

    first, who = who_is_listed(result, top, table, top_row)
    above, rows = f'COUNTIF({scores},">"&{threshold})', number(f"COUNT({scores})", 0)
    some = joined(
        *(number(above, 0), " of the ", rows, choose(f"{above}=1", " rows stands", " rows stand")),
        *(" apart. The most unusual is ", first, "."),
    )
    none = joined("None of the ", rows, " rows stands far apart. The most unusual is ", first, ".")
    result.headline(choose(f"{above}=0", none, some))
    reason = top.column(-1).cell()
    result.say(
        *("It scores ", top.column(1).cell()),
        choose(f"LEN({reason})=0", ".", joined(", and differs most from similar rows in ", reason, ".")),
    )
    result.say(
        "The score is the local outlier factor (LOF). A row that is as close to its neighbours as "
        "they are to "
        "theirs scores about 1, and one that scores above ",
        threshold,
        " is counted as standing apart.",
    )
    bars = [
        Series(
            "Score",
            top.column(1).part(height=_SHOWN).area,
            top.column(0).part(height=_SHOWN).area,
            label="value",
        )
    ]
    result.chart(
        "column", "The most unusual rows", bars, Axis(str(top.header[0])), Axis("Score", "0.0", 0), rows=13
    )
    shown = {
        **who,
        "Score": top.column(1),
        "What is odd (vs similar rows)": top.column(-1),
    }
    result.table("Open these first", shown, _SHOWN)
    cells = scores.values
    numbers = np.array([cells[row - table.has_header] for row in table.rows.tolist()], float)
    return oddest_rows(area, table, numbers)
