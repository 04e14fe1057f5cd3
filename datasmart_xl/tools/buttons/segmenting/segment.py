"""The Segment button."""

from dataclasses import dataclass
from typing import Annotated, Any

from datasmart_xl.analytics.clusters import METRIC_OF, Method
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.functions.clustering.segments import MOST_SEGMENTS, SCANNED, unplaced_traits
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.layouts.answers import likely_value
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.buttons.segmenting import customers as sources
from datasmart_xl.tools.buttons.segmenting.customers import Customers, Layout
from datasmart_xl.tools.buttons.segmenting.order_lines import Basis, grouping_of
from datasmart_xl.tools.buttons.transactions import IdsOption, ItemsOption, OrderLines
from datasmart_xl.tools.core.columns import Columns, Roles
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.selection import column_area, find_column, table_in
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.number_formats import with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Format, Series, SetFormula

_MOST_PROFILED_CELLS = 1_000_000
_TELLING_ROWS = 20
_FIRM = 0.8


@tool(
    "Segment",
    group="Explore",
    icon="ChartTypeXYScatterInsertGallery",
    order=20,
    suggest=sources.suggest_source,
)
def segment(
    context: Context,
    data: Annotated[Area, Arg("The customers or transactions, with their header.", label="Table")],
    layout: Annotated[
        Layout, "One row a customer, a purchase or a basket, or one column a customer."
    ] = "table",
    columns: Columns = None,
    ids: IdsOption = None,
    items: ItemsOption = None,
    k: Annotated[
        int | None, Arg("How many segments to make.", 2, MOST_SEGMENTS, default="suggested", label="Segments")
    ] = None,
    method: Annotated[
        Method | None,
        Arg("kmeans suits measurements, and spherical or cosine suit purchases.", default="suggested"),
    ] = None,
    standardize: Annotated[
        bool, Arg("Put measurements on one scale, so that each counts equally.", label="Standardise")
    ] = True,
    by: Annotated[
        Basis, Arg("For transactions: value is recency, orders and spend.", label="Group by")
    ] = "suggested",
    value: Annotated[
        str | None,
        Arg("For a table: the column to add up by segment.", default="suggested", label="Value column"),
    ] = None,
    roles: Roles = None,
) -> Outcome:
    """Group similar customers or rows, name each group, and say whether the groups are real.

    It takes a table with one row a customer, whose columns may be numbers, scales and categories with blanks
    among them. It also takes order lines, one basket a row, or a matrix with one column a customer.

    Customers in order lines are grouped by what they buy where that shows clear groups, and otherwise by
    recency, orders and spend. Type over a segment's name to change it everywhere.
    """
    result = ResultSheets(context, "Segments", f"Segments in {data.sheet}")
    worth: _Worth | None = None
    chosen: list[Column] = []
    choice = ""
    if layout == "transactions":
        lines = OrderLines.of(*table_in(context.book, data), customer=ids, item=items)
        grouping = grouping_of(result, lines, "purchases" if items and by == "suggested" else by)
        customers, choice = grouping.customers, grouping.choice
        if grouping.spend and lines.money:
            name = lines.money.name if lines.found.amount else "Spend"
            worth = _Worth(name, grouping.spend, grouping.spend.shows or "General")
    elif layout == "table":
        customers, chosen = sources.from_table(result, data, columns, roles)
        worth = _worth_in_table(result, customers.table, value)
    else:
        customers = (sources.from_baskets if layout == "baskets" else sources.from_customer_columns)(
            result, data
        )

    method = method or ("spherical" if customers.are_purchases else "kmeans")
    scaled = standardize and not customers.are_purchases and METRIC_OF[method] != "cosine"
    page = _Page(result, customers, k, method, scaled, worth)
    if customers.table:
        _report_table(result, customers, chosen, page.placed)
    if choice:
        result.say(choice)
    page.write()
    return result.finish(sizes=page.sizes)


@dataclass(frozen=True)
class _Worth:
    """What each row is worth: `cells` has it, with a header if the table has one."""

    name: str
    cells: Area | Cells
    shows: str


def _worth_in_table(result: ResultSheets, table: Table | None, header: str | None) -> _Worth | None:
    assert table is not None and table.grid.area is not None
    column = find_column(table.columns, header, "Value column") if header else likely_value(table)
    return (
        _Worth(column.name, column_area(table.grid.area, column), result.format_of(column))
        if column
        else None
    )


def _report_table(result: ResultSheets, customers: Customers, chosen: list[Column], placed: int) -> None:
    table = customers.table
    assert table is not None
    if unplaced := len(table) - placed:
        result.left_out(f"{unplaced:,} row{'s' * (unplaced > 1)}", "over half of the usual answers are blank")
        traits = unplaced_traits(table, customers.columns)
        result.say(
            f"{unplaced:,} of the {len(table):,} rows {'have' if unplaced > 1 else 'has'} too many "
            "blanks to be given a segment."
            + f" What sets them apart: {traits}."
            * bool(traits and unplaced >= _TELLING_ROWS)
        )
    result.read(table, chosen, placed)
    if not table.blanks_are_zero and any(len(column.gaps()) for column in chosen):
        result.note("No blank was filled in: each row was compared on the columns that it has.")


class _Page:
    """The segments of some customers, and the page that shows them."""

    def __init__(
        self,
        result: ResultSheets,
        customers: Customers,
        k: int | None,
        method: Method,
        scaled: bool,
        worth: _Worth | None,
    ) -> None:
        self._result, self._customers, self._worth = result, customers, worth
        note = "Empty means the suggested number. Press Refresh after a change."
        self._k = result.setting("Segments", k, note, option="k")
        self._settings = (
            result.setting("Method", method, "kmeans, distance, medians, cosine or spherical."),
            result.setting("Standardise", scaled, "TRUE weighs columns equally, and amounts by ratio."),
            None,
            customers.columns and result.working.cell("Columns", customers.columns),
        )
        result.context.progress.step("Trying each number of segments")
        money = with_decimals(worth.shows, 0) if worth else "0"
        shows = {"Size": "#,##0", "Share": "0%", "Value": money, "Share of value": "0%", "Stability": "0%"}
        finding = self._call("SEGMENTS", self._k, worth and worth.cells)
        self._found = result.working.live("Segments", finding, shows=shows, grows="down")  # type: ignore[arg-type]
        self.sizes: list[int] = self._found.column("Size").values
        self.placed = sum(self.sizes)

    def _call(self, name: str, second: Any, *last: Any) -> Call:
        return Call(name, self._customers.data, second, *self._settings, *last)

    def write(self) -> None:
        result, count = self._result, len(self.sizes)
        if count > 1:
            names = self._names()
            self._customers.identify()
            labels = self._write_labels(names)
        shows = dict.fromkeys(("Explained", "Shuffled", "Stability"), "0%") | {"Silhouette": "0.00"}
        scanning = self._call("SEGMENT_SCAN", count if count > SCANNED else None)
        scan = result.details.live("How many segments?", scanning, shows=shows)  # type: ignore[arg-type]
        if count == 1:
            self._say_none(scan)
        else:
            self._say_findings(scan, names)
            self._draw(names)
            self._write_table(names)
            self._write_profile(labels)
        lines = [
            Series(name, scan.column(header).area, scan.column("K").area, color, "both")
            for name, header, color in (
                ("Your data", "Explained", styles.palette(0)),
                ("Shuffled", "Shuffled", styles.MUTED),
            )
        ]
        axes = Axis("Number of segments"), Axis("Differences explained", "0%", 0)
        result.details.chart("line", "Your data against shuffled data", lines, *axes)

    def _names(self) -> Cells:
        """Cells that show the suggested names until the user types over them."""
        suggested = self._found.column("Name")
        names = self._result.typed([f"Name of {name}" for name in suggested.values], suggested.values)
        for at, (shown, own) in enumerate(zip(names.values, suggested.values, strict=True)):
            if shown == own:
                self._result.edits.append(
                    SetFormula(names.area.cell(at), f"={suggested.cell(at)}", values=[[own]])
                )
        return names

    def _write_labels(self, names: Cells) -> Block:
        table = self._customers.table
        header = None if table is None or table.has_header else ["Segment", "Name"]
        labelling = self._call("SEGMENT_LABELS", self._k, names)
        return self._result.details.live("", labelling, header=header, shows={0: "0"}, beside=True)

    def _say_none(self, scan: Block) -> None:
        result, noun = self._result, self._customers.noun
        count = self._found.column("Size").cell()
        result.headline("There are no real segments among these ", count, f" {noun}.", weak=True)
        best = max(
            range(scan.body.area.height),
            key=lambda at: scan.body.values[6 * at + 2] - scan.body.values[6 * at + 3],
        )
        k, explained, shuffled = (scan.column(name).cell(best) for name in ("K", "Explained", "Shuffled"))
        result.say(
            *("Any table can be cut up. Here ", k, " segments would explain ", explained),
            *(f" of the differences between {noun}, and in shuffled data they explain ", shuffled, "."),
        )
        result.say(
            "Try other columns. To divide them all the same, type a number of Segments below and "
            "press Refresh."
        )

    def _say_findings(self, scan: Block, names: Cells) -> None:
        result, found, noun = self._result, self._found, self._customers.noun
        sizes, shares = found.column("Size"), found.column("Share")
        count = f"COUNT({sizes})"

        def scanned(header: str) -> str:
            return f"INDEX({scan.column(header)},{count}-1)"

        is_chance = f'{scanned("Structure")}="none"'
        opening = joined(
            "The ", number(f"SUM({sizes})", 0), f" {noun} fall into ", number(count, 0), " segments"
        )
        warning = joined(
            "These ", number(count, 0), " segments could be chance: shuffled data splits as well."
        )
        leading, ending = f"MATCH(MAX({shares}),{shares},0)", joined(" of them.")
        if self._worth and all(
            isinstance(share, float) and share >= 0 for share in found.column("Share of value").values
        ):
            values = found.column("Share of value")
            leading = f"MATCH(MAX({values}),{values},0)"
            ending = joined(" of them and ", percent(f"MAX({values})"), f" of {self._worth.name}.")
        lead = joined(
            ". “",
            Expression(f"INDEX({names},{leading})"),
            "” has ",
            percent(f"INDEX({shares},{leading})"),
            ending,
        )
        result.headline(
            choose(is_chance, warning, joined(opening, lead)), weak=result.evaluate(is_chance)[0][0] is True
        )

        explained = joined(
            *(
                "The segments explain ",
                percent(scanned("Explained")),
                f" of the differences between {noun}, against ",
            ),
            *(percent(scanned("Shuffled")), " in shuffled data."),
        )
        distinct = f" They are distinct: few {noun} lie between them."
        gradual = (
            " There are no clear gaps between them, so they are useful divisions and not natural groups."
        )
        result.say(
            explained, choose(is_chance, "", choose(f'{scanned("Structure")}="distinct"', distinct, gradual))
        )
        stability = found.column("Stability")
        staying = f"SUMPRODUCT({stability},{shares})"
        result.say(
            *("They are ", choose(f"{staying}>={_FIRM}", "stable", "not stable")),
            *(": when the data is resampled, ", percent(staying), f" of {noun} stay in their segment."),
        )

    def _draw(self, names: Cells) -> None:
        result, found, noun = self._result, self._found, self._customers.noun
        numbers, count = found.column("Segment").area, len(self.sizes)
        bars = [Series(f"Share of {noun}", found.column("Share").area, numbers, "A6B8CF", label="value")]
        if self._worth:
            share = found.column("Share of value").area
            bars.append(Series(f"Share of {self._worth.name}", share, numbers, styles.INK, label="value"))
        title = "Size and value of each segment" if self._worth else "Size of each segment"
        result.chart("column", title, bars, Axis("Segment"), Axis("", "0%"))
        points = result.working.live("Map", self._call("SEGMENT_MAP", self._k))
        dots = [
            Series(
                f"Segment {at + 1}",
                points.column(2 * at + 1).area,
                points.column(2 * at).area,
                styles.palette(at),
                "markers",
                4,
            )
            for at in range(count)
        ]
        axes = (Axis("", None, -0.03, 1.03, visible=False) for _ in "xy")
        result.chart("scatter", f"Similar {noun} lie close together", dots, *axes)

    def _write_table(self, names: Cells) -> None:
        found = self._found
        shown = {
            "Segment": found.column(0),
            "Name (type over it)": names,
            self._customers.noun.capitalize(): found.column("Size"),
        }
        if self._worth:
            shown[self._worth.name if self._worth.name not in shown else "Value"] = found.column("Value")
        shown |= {
            "Stability": found.column("Stability"),
            "What sets it apart (vs the rest)": found.column(-1),
        }
        self._result.table("The segments", shown)

    def _write_profile(self, labels: Block) -> None:
        customers = self._customers
        if isinstance(customers.data, Call) or (
            customers.table
            and customers.table.grid.height * customers.table.grid.width > _MOST_PROFILED_CELLS
        ):
            return
        has_header = customers.table is None or customers.table.has_header
        names = labels.whole.part(int(not has_header), 1, None, 1)
        profiling = Call("CLUSTER_PROFILE", customers.data, names, None, self._settings[-1])
        sheet = self._result.another_sheet("profile")
        profile = sheet.live("Each segment's means, and its share of each label", profiling, grows="across")
        for at, row in enumerate(profile.body.rows or ()):
            largest = max(abs(cell or 0) for cell in row[1:])  # type: ignore[arg-type]
            code = (
                "0%" if " = " in cell_text(row[0]) else "#,##0" if at == 0 or largest >= 100 else "#,##0.00"
            )
            self._result.edits.append(Format(profile.body.area.part(at, 1, 1), code))
