"""The Forecast button's summary: the total and its chart, then the movers, the effects and the plan."""

from collections.abc import Mapping

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.errors import InputError
from datasmart_xl.tables.time.ids import id_name
from datasmart_xl.tools.buttons.forecasting.fan_chart import fan_chart
from datasmart_xl.tools.buttons.forecasting.findings import add_findings
from datasmart_xl.tools.buttons.forecasting.page import SIGNED_PERCENT, Page
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Cells, joined
from datasmart_xl.tools.sheets.summary_page import COLUMNS
from datasmart_xl.workbook.edits import Format

_PLAN_ROWS, _PERIOD_ROWS, _EFFECT_ROWS = 8, 14, 6
_MOST_FAILURES = 0.05
_SHORT_NAME = 10


def write_summary(page: Page) -> None:
    result, source = page.result, page.source
    if source.adds_up and page["Not forecast"].value > _MOST_FAILURES * len(source.demand.ids.keys):
        raise InputError(page["First problem"].value)
    is_total = page.is_many and source.adds_up
    movers = _movers_table(page) if is_total else None
    add_findings(page, movers)
    title = (source.name or "History and forecast") + ", total of all" * is_total
    result.chart("line", *fan_chart(page, page.periods, title), wide=True, legend=True)
    if movers:
        names = {
            "Id": id_name(source.demand.ids.headers),
            "Total": "Forecast",
            "Before": _capital(page["Compared with"].value),
        }
        result.table("Largest movers", {names.get(h, h): movers.column(h) for h in movers.header})
    if page.effects and (used := page.effects.column("Status").values.count("Used")):
        columns = {header: page.effects.column(header) for header in page.effects.header[:4]}
        result.table(
            _heading("Effects", used, _EFFECT_ROWS, "on the sheet of periods"),
            columns,
            rows=min(used, _EFFECT_ROWS),
        )
    _plan(page)
    result.figure("Commonest method" if is_total else "Method", page["Method"])


def _movers_table(page: Page) -> Block:
    shows: dict[str | int, str] = dict.fromkeys((1, 2, 4), page.amount)
    return page.result.working.live(
        "", page.call("movers"), shows=shows | {0: styles.TEXT_FORMAT, 3: SIGNED_PERCENT}
    )


def _plan(page: Page) -> None:
    result, horizon, left = page.result, page.ahead.area.height, page.id_columns
    if not page.is_many or page.source.has_unlike_columns:
        names = {"Date": _capital(page.source.unit_word)}
        names["Before"] = _capital(page["Compared with"].value)
        headers = ["Date", "Forecast", "Lower", "Upper", "Before"]
        columns = {names.get(h, h): page.periods.column(h).part(page.known) for h in headers}
        result.table(_heading("Plan", horizon, _PERIOD_ROWS, "periods"), columns, rows=_PERIOD_ROWS)
    if not page.is_many:
        return
    amount = "#,##0.00#" if page.source.has_unlike_columns else page.amount
    shows: dict[str | int, str] = dict.fromkeys(range(left, left + 3 + horizon), amount)
    shows |= {left + 2: SIGNED_PERCENT, **dict.fromkeys(range(left), "General")}
    sheet = result.another_sheet("plan")
    heading = "Every series" + " and total" * (not page.source.has_unlike_columns)
    plan = sheet.live(heading, page.call("plan"), shows=shows, grows="down")
    dates = plan.whole.part(0, left + 3, 1, horizon)
    width = max(len(page.source.date_format), styles.shown_length(page["Total"].value, page.amount)) + 4
    result.edits.append(Format(dates.area, page.source.date_format, width=width))
    if page.source.has_unlike_columns:
        result.note(f"This page is about the column under Show. The sheet {sheet.sheet} has the others too.")
        return
    # Long names take two of the page's columns, or they would break in the middle of a word.
    long_names = sum(
        any(len(cell_text(name)) > _SHORT_NAME for name in plan.column(at).values[:_PLAN_ROWS])
        for at in range(left)
    )
    shown = dates.part(width=min(horizon, max(1, COLUMNS - left - long_names - 1)))
    labels = [result.evaluate(joined(page.label(shown.cell(0, at))))[0][0] for at in range(shown.area.width)]
    across: Mapping[str, Cells] = {
        **{cell_text(plan.header[at]): plan.column(at) for at in range(left + 1)},
        **{cell_text(label): plan.column(left + 3 + at) for at, label in enumerate(labels)},
    }
    result.table(
        f"The start of the plan, which is in full on the sheet {sheet.sheet}", across, rows=_PLAN_ROWS
    )


def _heading(name: str, count: int, shown: int, what: str) -> str:
    return name if count <= shown else f"{name}, the first {shown} of {count} {what}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
