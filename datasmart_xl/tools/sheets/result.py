"""A button's result: a one-page summary, a sheet of details, and hidden working cells.

    result = ResultSheets(context, "Outliers", "Odd payments in Ledger")
    result.read(table, used=[amount, merchant])
    k = result.setting("Neighbours", 20, "More looks at a wider neighbourhood.", option="k")
    money = result.format_of(amount)
    top = result.working.live("Oddest rows", Call("TOP_OUTLIERS", area, 10, k), shows={"Amount": money})
    result.details.rows_of("Every row", table, [merchant, amount])
    scores = result.details.per_row(table, Call("LOF", area, k), ["LOF"]).column(0)

    result.headline("The oddest payment is ", top.column("Amount").cell(), ".")
    result.say(number(f'COUNTIF({scores},">2")', 0), " rows score above 2.")
    bars = [Series("Score", top.column(1).area, top.column(0).area)]
    result.chart("bar", "The oddest rows", bars, Axis("Row"), Axis("Score"))
    result.table("Open these first", {"Row": top.column(0), "Amount": top.column("Amount")})
    return result.finish(top=top.column(0).values)

The parts may be added in any order. Every formula is worked out as it is added, so all `Cells` have their
values, and they print with their sheet's name, so a formula on any sheet can read any of them.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from datasmart_xl.cells.kinds import cell_text, is_blank, label_key
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Context, Outcome
from datasmart_xl.tools.core.layout import PAGE, WORKING, Layout, Previous
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.tools.core.selection import region_around, table_in
from datasmart_xl.tools.sheets import large_results, styles
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.charts import unplaced_chart
from datasmart_xl.tools.sheets.data_notes import DataNotes
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, joined, spell
from datasmart_xl.tools.sheets.inputs import INPUTS_SHEET, Inputs, placed
from datasmart_xl.tools.sheets.number_formats import in_format, source_format
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.tools.sheets.summary_page import Setting, Shown, SummaryPage
from datasmart_xl.tools.sheets.table_row import TableRow
from datasmart_xl.tools.sheets.watch import Watch
from datasmart_xl.workbook.edits import AddChart, AddSheet, Axis, ChartKind, Edit, Series, SetFormula, SetPage
from datasmart_xl.workbook.snapshot import Snapshot

# Column AA, which leaves room beside the page for the user's own work.
_FIRST_WORKING_COLUMN = 27
_TALLEST_CHART = 36
_NO_FINDING = (
    "This cannot be worked out from the data and settings as they are now. Press Refresh to see why."
)


class ResultSheets:
    """`working` holds the hidden tables, and `details` those of the second sheet, which is made only if used.

    `edits` takes anything further, such as a `ColorScale`. `watch` keeps the out-of-date notice. A tool that
    takes long for each row lowers `most_live_rows`, above which its results are values.
    """

    def __init__(self, context: Context, sheet: str, title: str, details: str = "rows") -> None:
        refuse_new_sheet_if_protected(context.book)
        self.context, self.book = context, context.book
        self._previous = context.previous or Previous({}, {})
        self.sheet = self._previous.sheets.get(PAGE) or free_sheet_name(self.book, sheet)
        self.edits: list[Edit] = []
        self.watch = Watch(self.book)
        self.most_live_rows = large_results.MOST_LIVE_ROWS
        self._title, self._evaluator, self._notes = title, Evaluator(context), DataNotes()
        self._evaluator.add_sheet(self.sheet)
        self._inputs = Inputs(self._evaluator, self.edits, self._previous.typed)
        self._sheets: dict[str, TableRow] = {}
        self._table: str | None = None
        self._headline: tuple[Shown, bool] | None = None
        self._findings: list[Shown] = []
        self._tiles: list[tuple[str, Shown]] = []
        self._charts: list[tuple[AddChart, int, bool]] = []
        self._tables: list[tuple[str, Mapping[str, Cells], Collection[str]]] = []
        self._settings: list[Setting] = []
        self.working = TableRow(
            self.sheet, self._evaluator, self.watch, self.edits, left=_FIRST_WORKING_COLUMN
        )
        self.details = self.another_sheet(details)

    def another_sheet(self, ending: str, plain: bool = False, is_data: bool = False) -> TableRow:
        """A further sheet, named like the summary with this ending. A `plain` one starts with its header.

        One that `is_data` is the table that a button takes when it is pressed on the summary.
        """
        taken = [self.sheet, *(each.sheet for each in self._sheets.values())]
        name = self._previous.sheets.get(ending)
        if name is None or name in taken:
            name = free_sheet_name(self.book, f"{self.sheet[: 30 - len(ending)]} {ending}", taken)
        self._evaluator.add_sheet(name)
        self._sheets[ending] = TableRow(
            name, self._evaluator, self.watch, self.edits, self.working, plain=plain
        )
        self._table = ending if is_data else self._table
        return self._sheets[ending]

    def evaluate(self, formula: Call | Expression | str) -> Rows:
        """A call's or a formula's result now. Writing the same call to a sheet later costs nothing more."""
        if isinstance(formula, Call):
            return self._evaluator.call(formula)
        return self._evaluator.formula(str(formula))

    def format_of(self, column: Column) -> str:
        """The number format of a column of the user's data."""
        return source_format(self.book, column)

    def read(self, table: Table, used: Sequence[Column], rows: int | None = None) -> None:
        """Says which rows and columns of a table were used, and why the others were not.

        Give `rows` if not all were used. The first table that is read gives `rows` in `--json`.
        """
        self._notes.read(_with_rows_around(self.book, table), used, rows)
        if table.grid.area:
            self.watch.data(table.grid.area)
            self.watch.headers(table, used)

    def left_out(self, what: str, why: str) -> None:
        """Something that the tool itself set aside. Call it before `read` to give a column's own reason."""
        self._notes.left_out.append((what, why))

    def note(self, sentence: str) -> None:
        """One more line of "How your data was read", such as what was filled or summed."""
        self._notes.notes.append(sentence)

    def headline(self, *parts: Any, weak: bool = False) -> None:
        """The answer in one sentence, from parts as in `say`. A `weak` one is shown as a warning."""
        self._headline = self._sentence(parts), weak

    def say(self, *parts: Any) -> None:
        """A finding, from text, `Expression`s and single `Cells`, which show in their own number format."""
        self._findings.append(self._sentence(parts))

    def tile(self, label: str, value: Any, shows: str | None = None) -> None:
        """A key figure in large type, of which there may be up to six."""
        self._tiles.append((label, self._shown(value, shows)))

    def chart(
        self,
        kind: ChartKind,
        title: str,
        series: Sequence[Series],
        x: Axis,
        y: Axis,
        *,
        rows: int = 16,
        wide: bool = False,
        **options: Any,
    ) -> None:
        """Two charts stand side by side unless one is `wide`. One with nothing to show is not drawn.

        `options` are further fields of `AddChart`, such as `legend` and `stacked`.
        """
        if chart := unplaced_chart(
            self._evaluator, self.working.without_text, kind, title, series, x, y, **options
        ):
            # Each bar's name needs a row or more to itself.
            bars = series[0].y.size if kind == "bar" else 0
            self._charts.append((chart, max(rows, min(bars * 5 // 4 + 5, _TALLEST_CHART)), wide))

    def table(
        self, heading: str, columns: Block | Mapping[str, Cells], rows: int = 10, shaded: Collection[str] = ()
    ) -> None:
        """The first rows of some columns, under these headers. The page has room for 12 narrow columns."""
        if isinstance(columns, Block):
            columns = {cell_text(name): columns.column(at) for at, name in enumerate(columns.header)}
        # Inputs have no other home, so all of them are shown.
        typed = [cells.area.height for cells in columns.values() if cells.area.sheet == INPUTS_SHEET]
        rows = min(max([rows, *typed]), *(cells.area.height for cells in columns.values()))
        tops = [cells.part(height=rows).values for cells in columns.values()] if rows > 0 else []
        filled = [at + 1 for values in tops for at, cell in enumerate(values) if not is_blank(cell)]
        if height := max(filled + typed, default=0):
            shown = {name: cells.part(height=height) for name, cells in columns.items()}
            self._tables.append((heading, shown, shaded))

    def setting(
        self, label: str, value: Any, note: str = "", shows: str | None = None, option: str | None = None
    ) -> Cells:
        """A labelled cell for live formulas to read. `None` leaves it empty, which means the default.

        On Refresh it holds what the user typed, so go on with the result's `.value`. If `option` names one of
        the tool's options, Refresh passes the typed value as that option too.
        """
        cells = self._inputs.add([label], [value], shows, option)
        self._settings.append(Setting(label, cells, note))
        return cells

    def typed(self, keys: Sequence[str], values: Sequence[Any], shows: str | None = None) -> Cells:
        """A column that the user may type over, such as names. It must be shown in one `table`.

        Refresh keeps what was typed, by `keys`, which differ from each other and from the settings' labels.
        """
        return self._inputs.add(keys, values, shows)

    def figure(self, label: str, value: Any, note: str = "", shows: str | None = None) -> Cells:
        """A labelled result among the settings: a constant, an `Expression`, or a `Call` with one value."""
        if isinstance(value, Call):
            cells = self.working.live("", value, header=[label], shows={0: shows} if shows else None).column(
                0
            )
        else:
            cells = self.working.cell(label, value, shows)
        self._settings.append(Setting(label, self._shown(cells, shows), note))
        return cells

    def finish(self, message: str = "", **details: Any) -> Outcome:
        """`message` is shown in a box, so most tools give none. `details` are the tool's keys in `--json`."""
        self.context.progress.step("Writing the sheet")
        if self._should_be_values():
            self._turn_into_values()
        sentences = [*(self._headline or ())[:1], *self._findings]
        self._watch_settings(sentences)
        page = self._page()
        further = {ending: area for ending, each in self._sheets.items() if (area := each.finish())}
        parts = {PAGE: page.area, **further} | ({WORKING: area} if (area := self.working.finish()) else {})
        sheets = [AddSheet(self.sheet), *(AddSheet(area.sheet) for area in further.values())]
        edits = [
            placed(edit, page.places) for edit in (*sheets, *self.edits, *page.edits, SetPage(page.area))
        ]
        inputs = [replace(each, area=page.places[each.area.left]) for each in self._inputs.added]
        findings = [cell_text(each.value) for each in sentences if not is_blank(each.value)]
        common = {"sheet": self.sheet, "findings": findings, **self._notes.details()}
        return Outcome(edits, message, details=common | details, layout=Layout(parts, inputs, self._table))

    def _should_be_values(self) -> bool:
        formulas = [edit for edit in self.edits if isinstance(edit, SetFormula)]
        if not large_results.is_large(formulas, self.most_live_rows):
            return False
        note = "yes keeps formulas, after Refresh. The spreadsheet then waits for them after each change."
        return label_key(self.setting("Live formulas", "no", note).value) not in ("yes", True)

    def _turn_into_values(self) -> None:
        own = {self.sheet, INPUTS_SHEET, *(each.sheet for each in self._sheets.values())}
        frozen = {
            at: edit
            for at, edit in enumerate(self.edits)
            if isinstance(edit, SetFormula)
            and edit.area.sheet != INPUTS_SHEET
            and large_results.follows_data(edit, own)
        }
        for at, edit in frozen.items():
            self.edits[at] = large_results.as_values(edit)
        unread = self._inputs.unread(list(frozen.values()), [])
        for cells in self._inputs.cells:
            if cells.area not in unread:
                for at in range(cells.area.height):
                    self.watch.setting(cells.cell(at))
        self.watch.as_values()
        for formula in large_results.dormant_calls(frozen.values()):
            self.working.cell("Made by", Expression(formula, ""))
        self.note("The table is large, so these results are values. Press Refresh after any change.")

    def _watch_settings(self, sentences: Sequence[Shown]) -> None:
        live = [*sentences, *(figure for _, figure in self._tiles)]
        unread = self._inputs.unread(self.edits, [each.formula for each in live if each.formula])
        for setting in self._settings:
            if isinstance(setting.content, Cells) and setting.content.area in unread:
                self.watch.setting(setting.content)

    def _page(self) -> SummaryPage:
        page = SummaryPage(self.sheet)
        page.title(self._title, self.watch.formula())
        if self._headline:
            page.headline(*self._headline)
        for finding in self._findings:
            page.finding(finding)
        if self._tiles:
            page.tiles(self._tiles)
        page.charts(self._charts)
        for table in self._tables:
            page.table(*table)
        if notes := self._notes.sentences():
            page.heading("How your data was read", ruled=True)
            for note in notes:
                page.note(note)
        if self._settings:
            page.heading("Settings", ruled=True)
            # The cells to type in come first, and then the figures.
            for setting in sorted(self._settings, key=lambda each: isinstance(each.content, Shown)):
                page.setting(setting)
        return page

    def _sentence(self, parts: Sequence[Any]) -> Shown:
        if not any(isinstance(part, Cells | Expression | Call) for part in parts):
            return Shown("".join(map(cell_text, parts)))
        formula = f"IFERROR({joined(*map(_as_text, parts))},{spell(_NO_FINDING)})"
        return Shown(self._evaluator.formula(formula)[0][0], f"={formula}")

    def _shown(self, value: Any, shows: str | None) -> Shown:
        if isinstance(value, Cells):
            return Shown(value.value, f"={value}", shows or value.shows)
        if isinstance(value, Expression | Call):
            return Shown(self.evaluate(value)[0][0], f"={value}", shows)
        return Shown(value, None, shows)


def _with_rows_around(book: Snapshot, table: Table) -> Table:
    """A dialog suggests a table without its title and totals, and the summary must still tell of those."""
    area = table.grid.area
    if not area or not book.has_sheet(area.sheet):
        return table
    edges = (area.part(row, 0, 1) for row in (-1, area.height))
    if not any(any(book.sheet(area.sheet).filled(edge)) for edge in edges):
        return table
    with suppress(InputError):
        tight, whole = table_in(book, region_around(book, area.cell()))
        if tight == area:
            return replace(table, left_out=whole.left_out)
    return table


def _as_text(part: Any) -> Any:
    if not isinstance(part, Cells) or part.shows in (None, styles.TEXT_FORMAT, "@"):
        return part
    return Expression(f"IF(ISNUMBER({part}),{in_format(part, part.shows or '')},{part})")
