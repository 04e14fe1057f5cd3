"""The page of segments, with its sheets of rows and profiles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.analytics.clusters import Method
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.functions.clustering.segments import SCANNED
from datasmart_xl.tools.buttons.segmenting.customers import Customers
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.number_formats import with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Format, Series, SetFormula

_MOST_PROFILED_CELLS = 1_000_000
_FIRM, _LOOSE = 0.8, 0.7


@dataclass(frozen=True)
class Worth:
    """What each row is worth: `cells` has it, with a header if the table has one."""

    name: str
    cells: Area | Cells
    shows: str


class SegmentPage:
    """The segments of some customers, and the page that shows them."""

    def __init__(
        self,
        result: ResultSheets,
        customers: Customers,
        k: int | None,
        method: Method,
        scaled: bool,
        worth: Worth | None,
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
        shows: Formats = {
            "Size": "#,##0",
            "Share": "0%",
            "Value": money,
            "Share of value": "0%",
            "Stability": "0%",
        }
        finding = self._call("SEGMENTS", self._k, worth and worth.cells)
        self._found = result.working.live("Segments", finding, shows=shows, grows="down")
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
        shows: Formats = {"Explained": "0%", "Shuffled": "0%", "Silhouette": "0.00", "Stability": "0%"}
        scanning = self._call("SEGMENT_SCAN", count if count > SCANNED else None)
        scan = result.details.live("How many segments?", scanning, shows=shows)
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
        gains = np.subtract(scan.column("Explained").values, scan.column("Shuffled").values)
        best = int(gains.argmax())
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
        gradual = " They are useful divisions rather than natural groups."
        result.say(
            explained, choose(is_chance, "", choose(f'{scanned("Structure")}="distinct"', distinct, gradual))
        )
        stability = found.column("Stability")
        staying = f"SUMPRODUCT({stability},{shares})"
        least = f"MIN({stability})"
        weakest = Expression(f"MATCH({least},{stability},0)")
        exception = joined(" In segment ", weakest, ", only ", percent(least), " do.")
        firm = choose(f"{least}<{_LOOSE}", "mostly stable", "stable")
        result.say(
            *("They are ", choose(f"{staying}>={_FIRM}", firm, "not stable")),
            *(": when the data is resampled, ", percent(staying), f" of {noun} stay in their segment."),
            choose(f"AND({staying}>={_FIRM},{least}<{_LOOSE})", exception, ""),
        )

    def _draw(self, names: Cells) -> None:
        result, found, noun = self._result, self._found, self._customers.noun
        count, measures = len(self.sizes), {f"Share of {noun}": found.column("Share")}
        if self._worth:
            measures[f"Share of {self._worth.name}"] = found.column("Share of value")
        # Each segment is a series, so that its bars have the colour of its dots.
        columns = [Computed(name, cells.first, "0%") for name, cells in measures.items()]
        shares = result.working.formulas("Shares", count, columns).whole.area
        bars = [
            Series(
                f"Segment {at + 1}",
                shares.part(at + 1, 0, 1),
                shares.part(height=1),
                styles.palette(at),
                label="value",
            )
            for at in range(count)
        ]
        title = "Size and value of each segment" if self._worth else "Size of each segment"
        result.chart("column", title, bars, Axis(""), Axis("", "0%"))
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
            largest = max(abs(cell or 0) for cell in row[1:])
            code = (
                "0%" if " = " in cell_text(row[0]) else "#,##0" if at == 0 or largest >= 100 else "#,##0.00"
            )
            self._result.edits.append(Format(profile.body.area.part(at, 1, 1), code))
