"""What drives Predict's outcome: the important columns, what each does, and one small tree's rules."""

from typing import Any

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.tools.buttons.prediction.cutoffs import CHART_ROWS
from datasmart_xl.tools.buttons.prediction.model import SHARE, Model
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.tools.sheets.table_row import TableRow
from datasmart_xl.workbook.edits import Axis, Series

_MOST_BARS, _CHARTED_ON_THE_PAGE, _CHARTED = 8, 2, 6
_LEAST_IMPORTANCE = 0.015
_RULES = 6


def add_drivers(result: ResultSheets, sheet: TableRow, model: Model) -> None:
    """The tables go on `sheet`, with the charts that the summary has no room for."""
    shows: Formats = {"Importance": SHARE, "Highest": model.shows, "Lowest": model.shows}
    drivers = sheet.live("What the model leans on", model.call("AUTOPREDICT_DRIVERS"), shows=shows)
    leading = max(1, sum(share >= _LEAST_IMPORTANCE for share in drivers.column("Importance").values))
    _say_drivers(result, model, drivers, leading)
    names, shares = (drivers.column(at).part(height=min(_MOST_BARS, leading)) for at in (0, 1))
    if leading > 1:
        bars = [Series("Importance", shares.area, names.area, label="value")]
        axis = Axis("", SHARE, 0, visible=False)
        result.chart("bar", "What the model leans on", bars, Axis(), axis, rows=CHART_ROWS)
    for place, name in enumerate(names.values[:_CHARTED]):
        _effect(result if place < _CHARTED_ON_THE_PAGE else sheet, sheet, model, name)


def _say_drivers(result: ResultSheets, model: Model, drivers: Block, leading: int) -> None:
    def cell(header: str, place: int = 0) -> Cells:
        return drivers.column(header).cell(place)

    labels = model.rows.outcome.labels
    highest = [f"{model.name} averages ", cell("Highest")]
    if labels:
        highest = [f"{model.name} is ", cell("Label"), " in ", cell("Highest"), " of the rows"]
    result.say(
        *(
            cell("Column"),
            " matters most. ",
            *highest,
            " where ",
            cell("Column"),
            " is ",
            cell("Highest where"),
        ),
        *(", against ", cell("Lowest"), " where it is ", cell("Lowest where"), "."),
    )
    further: list[Any] = []
    for place in range(1, min(leading, 3)):
        further += [". Then comes " if further else "Next comes ", cell("Column", place)]
        if len(labels) <= 2:
            further += [": ", cell("Highest", place), " where it is ", cell("Highest where", place)]
            further += [", against ", cell("Lowest", place), " where it is ", cell("Lowest where", place)]
    if further:
        result.say(*further, ".")


def _effect(page: ResultSheets | TableRow, sheet: TableRow, model: Model, column: str) -> None:
    labels, means = model.rows.outcome.labels, model.shows
    shows: Formats = {"Rows": "#,##0", **dict.fromkeys(range(3, 4 + len(labels)), means)}
    effect = sheet.live(f"By {column}", model.call("AUTOPREDICT_EFFECTS", column), shows=shows)
    sheet.watch.total(effect.column("Rows"))
    groups = effect.column("Value").area
    size: dict[str, Any] = {"rows": CHART_ROWS} if isinstance(page, ResultSheets) else {}
    if len(labels) <= 2:
        title = f"Rate of {model.name} = {cell_text(labels[1])}" if labels else f"Average {model.name}"
        bars = [Series(title, effect.column(3).area, groups, label="value")]
        axis = Axis("", means, 0 if min(effect.column(3).values) >= 0 else None, visible=False)
        page.chart("bar", f"{title}, by {column}", bars, Axis(), axis, **size)
    elif len(labels) <= len(styles.PALETTE):
        bars = [
            Series(f"{model.name} {cell_text(label)}", effect.column(3 + at).area, groups, styles.palette(at))
            for at, label in enumerate(labels)
        ]
        title = f"{model.name}, by {column}"
        page.chart("bar", title, bars, Axis(), Axis("", SHARE, 0, 1), legend=True, stacked=True, **size)


def add_rules(result: ResultSheets, sheet: TableRow, model: Model) -> None:
    call = Call("PREDICT_RULES", *model.known, model.positive, model.terms, model.treat_as, _RULES)
    shows: Formats = {
        "Rows": "#,##0",
        "Share of rows": SHARE,
        "Rate": model.shows,
        "Mean": model.shows,
    }
    rules = sheet.live("Rules of thumb", call, shows=shows)
    sheet.watch.total(rules.column("Rows"))
    if rules.body.area.height < 2:
        return
    columns = {"Where": rules.column("Rule"), "Rows": rules.column("Rows")}
    if len(model.rows.outcome.labels) > 2:
        columns |= {"Likeliest": rules.column("Label"), "Its rate": rules.column("Rate")}
    else:
        columns["Rate" if model.positive else "Average"] = rules.column(3)
    result.table("Rules of thumb", columns)
