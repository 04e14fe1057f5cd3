"""The cells of a summary that the user may type in.

Formulas read them long before the page is laid out. So each starts as a column of a sheet that exists only
while the tool runs, and references to it are moved when its place is known.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.formulas import Cells, on_sheet
from datasmart_xl.workbook.edits import AddChart, Edit, SetFormula, SetName, SetValues
from datasmart_xl.workbook.formula_text import Token, reference, tokens

INPUTS_SHEET = "DataSmart inputs to place"


@dataclass(frozen=True)
class _Input:
    """`keys` identify the cells from one Refresh to the next. `option` is the tool's option that it sets."""

    cells: Cells
    keys: Sequence[str]
    suggested: Sequence[Any]
    option: str | None


class Inputs:
    def __init__(self, evaluator: Evaluator) -> None:
        evaluator.add_sheet(INPUTS_SHEET)
        self._evaluator = evaluator
        self._inputs: list[_Input] = []

    def add(
        self, keys: Sequence[str], suggested: Sequence[Any], shows: str | None, option: str | None = None
    ) -> Cells:
        rows = [[value] for value in suggested]
        cells = Cells(Area.at(INPUTS_SHEET, 1, len(self._inputs) + 1, len(rows)), rows, shows)
        self._evaluator.know(cells.area, rows)
        if shows:
            self._evaluator.formats[INPUTS_SHEET, cells.area.left] = shows
        self._inputs.append(_Input(cells, keys, suggested, option))
        return cells

    def contents(self) -> list[Edit]:
        return [SetValues(each.cells.area, each.cells.rows or []) for each in self._inputs]


def placed(edit: Edit, places: Mapping[int, Area]) -> Edit:
    """The edit once each column of inputs is in its place."""

    def moved(area: Area) -> Area:
        if area.sheet != INPUTS_SHEET:
            return area
        return places[area.left].part(area.top - 1, 0, area.height, area.width)

    def respelled(token: Token) -> str:
        if token.kind != "reference" or token.sheet != INPUTS_SHEET:
            return str(token)
        own = reference(token.body)
        place = places[own.corners[0].column]
        corners = (each._replace(row=each.row + place.top - 1, column=place.left) for each in own.corners)
        sheet = place.reference().rpartition("!")[0]
        return f"{sheet}!{replace(own, corners=tuple(corners)).text()}"

    if isinstance(edit, SetName):
        return replace(edit, formula="".join(map(respelled, tokens(edit.formula))))
    if isinstance(edit, SetFormula):
        area = moved(edit.area)
        return replace(
            edit, area=area, formula=on_sheet("".join(map(respelled, tokens(edit.formula))), area.sheet)
        )
    if isinstance(edit, AddChart):
        series = [replace(each, y=moved(each.y), x=each.x and moved(each.x)) for each in edit.series]
        return replace(edit, series=series)
    return replace(edit, area=moved(edit.area)) if hasattr(edit, "area") else edit  # type: ignore[call-arg]
