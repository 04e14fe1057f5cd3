"""The tables, sentences and charts that the Predict, Bag and Boost sheets share."""

import textwrap
from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, spread_sample
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models.target import Target
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.prediction.problem import Problem, Rowset
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, joined, number, percent, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Axis, Format, Series

MOST_BARS = 12


def positive_setting(report: Report, target: Target) -> Cells:
    return report.setting("Positive label", target.positive, "The outcome that a high score points to.")


def terms_setting(report: Report, problem: Problem) -> Cells:
    note = "Empty for all; Age + Region for some; -Age for all but one."
    terms = row_columns.list_setting(report, "Columns used", problem.terms, note)
    note_blanks(report, "Blanks", problem.known.x)
    if problem.test:
        note_blanks(report, "Blanks in the test rows", problem.test.x)
    return terms


def note_blanks(report: Report, label: str, rows: Area | Call) -> None:
    if isinstance(rows, Call):
        columns = textwrap.shorten(rows.arguments[-1], 30, placeholder=" …")
        report.figure(label, "filled", f"Median or commonest label, in {columns}.")


def labelled_table(report: Report, heading: str, call: Call, **layout: Any) -> Block:
    """As `Report.live`. A last header that only names the positive label is set off as a note."""
    block = report.live(heading, call, **layout)
    if str(block.header[-1]).startswith("Positive label"):
        note = block.whole.area.cell(0, len(block.header) - 1)
        look: dict[str, Any] = {"bold": False, "font_size": 9, "color": styles.MUTED, "fill": "FFFFFF"}
        report.edits.append(Format(note, align="center", width=len(block.header[-1]), **look))
    return block


def outcome_name(problem: Problem, positive: Cells | None = None) -> Expression:
    """What is predicted, read from the data's header so that it follows data that is pasted over."""
    known = problem.known
    name: Any = known.y.cell() if known.target.header else known.target.name
    return joined(name, " = ", positive) if positive else joined(name)


def copied_columns(
    report: Report, heading: str, area: Area, table: Table, columns: Sequence[Column], beside: bool = False
) -> Block:
    """Columns of the user's table, repeated live beside the scores."""
    first = int(table.has_header)
    copies = []
    for column in columns:
        cell = area.cell(first, column.index).reference(absolute=False)
        header: str | Expression = "Name" if column is table.names else column.name
        if column.header:
            header = Expression(spell(area.cell(0, column.index)), column.header)
        shows = styles.DATE_FORMAT if column.kind == "date" else "General"
        shows = styles.TEXT_FORMAT if column is table.names else shows
        copies.append(Computed(header, f'IF(LEN({cell})=0,"",{cell})', shows, spread_sample(column.values)))
    return report.formulas(heading, table.height - first, copies, beside=beside)


def scored_rows(report: Report, heading: str, rows: Rowset, scores: Call, header: Sequence[str]) -> Block:
    """Each row's name or number and outcome, then its scores, which are the block returned."""
    names = [rows.table.names] if rows.table.names not in (None, rows.target) else []
    if numbered := rows.table.names is None:
        height = rows.table.height - rows.table.has_header
        report.formulas(heading, height, [row_columns.names_column(rows.area, rows.table)])
    columns = [*filter(None, names), rows.target]
    copied_columns(report, "" if numbered else heading, rows.area, rows.table, columns, beside=numbered)
    return report.live("", scores, header=None if rows.table.has_header else header, beside=True)


def cutoff_table(
    report: Report, actual: Area, scores: Call, cutoffs: Sequence[float], positive: Cells
) -> None:
    """The cutoffs are spelled out, so that the table keeps its size whatever the scores become."""
    listed = Expression("{" + ";".join(map(cell_text, cutoffs)) + "}", [[cutoff] for cutoff in cutoffs])
    shows: dict[str | int, str] = {"Cutoff": "0.00", "Lift": "0.00", **dict.fromkeys(range(1, 5), "0.0%")}
    labelled_table(
        report,
        "What each cutoff would flag",
        Call("CUTOFF_TABLE", actual, scores, listed, positive),
        shows=shows,
    )


def confusion_table(report: Report, actual: Area, scores: Call, cutoff: Cells, positive: Cells) -> Expression:
    """Adds the table, and returns a clause that says what it shows."""
    call = Call("CONFUSION", actual, scores, cutoff, positive)
    counts = report.live("At the cutoff", call, shows={1: "#,##0", 2: "#,##0"}).whole
    hits, misses, alarms, rest = (counts.cell(row, column) for row in (1, 2) for column in (1, 2))
    return joined(
        *("catches ", number(hits, 0), " of the ", number(f"{hits}+{misses}", 0), " positive rows ("),
        *(percent(f"{hits}/({hits}+{misses})"), ") and wrongly flags ", number(alarms, 0), " of the other "),
        *(number(f"{alarms}+{rest}", 0), " (", percent(f"{alarms}/({alarms}+{rest})"), ")"),
    )


def roc_chart(report: Report, actual: Area, scores: Call, models: Sequence[str], positive: Cells) -> None:
    shows: dict[str | int, str] = dict.fromkeys(range(len(models) + 1), "0.0%")
    points = report.live(
        "Points of the ROC chart", Call("ROC_CURVE", actual, scores, None, positive), shows=shows
    )
    rates = points.column(0).area
    curves = [
        Series(name, points.column(at + 1).area, rates, styles.palette(at)) for at, name in enumerate(models)
    ]
    report.chart(
        "scatter",
        "ROC: the nearer the top left, the better",
        [*curves, Series("Guessing", rates, rates, "9CA3AF", "dashed")],
        Axis("False positive rate", "0%", 0, 1),
        Axis("True positive rate", "0%", 0, 1),
        rows=21,
    )


def ranking_chart(report: Report, title: str, ranked: Block) -> None:
    """Bars for the first rows of a table of names and shares."""
    names, shares = (ranked.column(at).area for at in (0, 1))
    bars = min(names.height, MOST_BARS)
    series = Series("Importance", shares.part(height=bars), names.part(height=bars))
    report.chart("bar", title, [series], Axis("Column"), Axis("Share of importance", "0%", minimum=0))
