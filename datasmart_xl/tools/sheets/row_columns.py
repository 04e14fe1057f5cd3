"""How a sheet names the columns that it uses, and refers back to the table's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.features import named_columns, without_empty_rows
from datasmart_xl.tables.codes import has_id_header
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import is_time_series
from datasmart_xl.tables.models.terms import spell as spell_header
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Report
from datasmart_xl.workbook.edits import Format, SetName

MOST_PLOTTED_ROWS = 1_500

_LONGEST_LIST = 200
_FITS_A_CELL, _FITS_A_LINE = 16, 80
_FEW_BLANKS = 0.2


def chosen_columns(table: Table, columns: str | None) -> list[Column]:
    chosen = table.measurements if columns is None else named_columns(table, columns)
    if not chosen:
        raise InputError(f"{table.grid.label} has no column of numbers. Prepare can dummy-code or pivot it.")
    return chosen


def listed(table: Table, chosen: Sequence[Column]) -> str | None:
    """`chosen` as a `columns` argument, or `None` for a long list of everything."""
    names = ", ".join(spell_header(column.name) for column in chosen)
    left_out = [spell_header(column.name) for column in table.features if column not in chosen]
    if len(names) <= _LONGEST_LIST or len(left_out) > len(chosen):
        return names or None
    return " - ".join([".", *left_out]) if left_out else None


def columns_setting(report: Report, table: Table, chosen: Sequence[Column]) -> Cells:
    """Empty where every column is used, so that data pasted over the table needs no change here."""
    text = None if set(chosen) == set(table.features) else listed(table, chosen)
    return headers_setting(report, text, "Empty means all.")


def headers_setting(report: Report, text: str | None, note: str) -> Cells:
    return list_setting(report, "Columns", text, f"Headers with commas between them. {note}")


def list_setting(report: Report, label: str, text: str | None, note: str) -> Cells:
    """A long list takes the note's place. As a text cell, it takes no leading minus for a formula."""
    if not text or len(text) <= _FITS_A_CELL:
        return report.setting(label, text, note, "@")
    cell, lines = report.setting(label, text, shows="@"), -(-len(text) // _FITS_A_LINE)
    report.edits.append(Format(cell.area.part(width=2), merge=True, align="left", font_size=9, wrap=True))
    if lines > 1:
        report.edits.append(Format(cell.area, height=13 * min(lines, 6)))
    return cell


def fill_setting(report: Report, label: str, table: Table) -> Cells:
    method = "interpolate" if is_time_series(table) else "median"
    return report.setting(label, method, "median, regression, knn, zero or interpolate.")


def measured_rows(table: Table, chosen: Sequence[Column]) -> Table:
    """The rows that `without_blanks` keeps, with `chosen` as their features."""
    narrow = replace(table, matched=chosen)
    return narrow if table.blanks_are_zero else without_empty_rows(narrow)


def without_blanks(report: Report, area: Area, table: Table, chosen: Sequence[Column]) -> Area | Call:
    """The table, with its blanks filled in if they are few. Many blanks may mean 0, and stay an error.

    A row with nothing but blanks is left out, since all of it would be invented.
    """
    if area.width == 1 or table.blanks_are_zero or not any(len(column.gaps()) for column in chosen):
        return area
    kept = measured_rows(table, chosen)
    if max(len(column.gaps()) for column in kept.features) > _FEW_BLANKS * len(kept):
        return area
    method = fill_setting(report, "Fill blanks by", table)
    first = table.columns[0]
    if first.kind == "date" and has_id_header(first) and first not in chosen:
        # A function's result has no date format, so these would pass for IDs.
        area = area.part(0, first.index + 1)
    return Call("IMPUTE", area, method, None, None, listed(table, chosen), len(kept) < len(table) or None)


def sampled(cells: Cells, block: Block) -> str:
    """The cell that a row of chart data stands for, where the block has room for only every nth."""
    step = -(-cells.area.height // MOST_PLOTTED_ROWS)
    return f"INDEX({cells},({position(block)}-1)*{step}+1)"


def plotted(cells: Cells) -> int:
    """How many rows `sampled` takes."""
    return -(-cells.area.height // -(-cells.area.height // MOST_PLOTTED_ROWS))


def scatter_data(report: Report, columns: Mapping[str, Cells]) -> list[Area]:
    """A sample of some columns. An empty row is put out of sight, since text would spoil Excel's x axis."""

    def copy(header: str, cells: Cells) -> Computed:
        def formula(block: Block) -> str:
            return f"IF(ISNUMBER({sampled(cells, block)}),{sampled(cells, block)},-9)"

        return Computed(header, formula, "#,##0.00")

    block = report.formulas(
        "Chart data", max(map(plotted, columns.values())), list(starmap(copy, columns.items()))
    )
    return [block.column(at).area for at in range(len(columns))]


def position(block: Block) -> str:
    """1 in a block's first row, 2 in the next, and so on."""
    top = block.column(0).cell()
    return f"ROWS({top}:{top.first})"


def copied(
    header: str | Expression, source: object, skip: int, like: Sequence[object], shows: str | None = None
) -> Computed:
    """A column that repeats another, from below its first `skip` rows."""

    def formula(block: Block) -> str:
        cell = f"INDEX({spell(source)},{position(block)}{f'+{skip:d}' if skip else ''})"
        return f'IFERROR(IF(LEN({cell})=0,"",{cell}),"")'

    return Computed(header, formula, shows, like[:200])


def first_row(report: Report, area: Area, table: Table) -> Cells | None:
    """For a function's argument of that name, where the rows go by number. It follows the table's moves."""
    if table.names:
        return None
    note = f"Rows are numbered as on the sheet {area.sheet}."
    return report.figure("The table starts in row", Expression(_top_row(area), area.top), note)


def _top_row(area: Area) -> str:
    # INDEX outlasts the deletion of the first row, and MIN unpacks the array that Excel's ROW returns.
    return f"MIN(ROW(INDEX({spell(area)},1,1)))"


def names_column(area: Area, table: Table) -> Computed:
    """The rows' names, or their numbers on their own sheet, for beside a per-row result."""
    names = table.names
    if names is None:
        return Computed(
            "Row", lambda block: f"{_top_row(area)}+{position(block)}" + "-1" * (not table.has_header), "0"
        )
    source = area.part(0, names.index, None, 1)
    shows = styles.TEXT_FORMAT if names.kind == "text" else "0"
    return copied(names.header or "Name", source, table.has_header, names.values, shows)


def per_row(report: Report, table: Table, call: Call, header: str, shows: str) -> Cells:
    """A function's one column, beside the table before it."""
    own = None if table.has_header else [header]
    return report.live("", call, header=own, shows={0: shows}, beside=True).column(0)


def fit_sentences(report: Report, block: Block, columns: Sequence[int]) -> None:
    """Widens columns of running text, which would otherwise be cut off."""
    for at in columns:
        report.edits.append(Format(block.whole.area.cell(0, at), width=sentence_width(block.column(at))))


def sentence_width(phrases: Cells) -> int:
    return min(110, max(40, *(len(text or "") for text in phrases.values)))


def traits(high: object, low: object) -> Expression:
    """From CLUSTER_SUMMARY's two lists. The widest gap may be in either, so both get a say."""

    def first(phrases: object, count: int) -> Expression:
        cut = f'FIND("¦",SUBSTITUTE({phrases},"); ",")¦",{count}))-1'
        return Expression(f"IFERROR(LEFT({phrases},{cut}),{phrases})")

    both = joined("high in ", first(high, 2), ", and low in ", first(low, 1))
    some_high = choose(f"LEN({low})>0", both, joined("high in ", Expression(str(high))))
    none_high = choose(f"LEN({low})>0", joined("low in ", Expression(str(low))), "close to the average")
    return choose(f"LEN({high})>0", some_high, none_high)


def name_block(report: Report, name: str, area: Area) -> None:
    """Lets formulas further left read a wide table that has to come last."""
    report.edits.insert(1, SetName(name, f"={area.reference()}", report.sheet))
