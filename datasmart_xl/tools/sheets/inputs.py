"""The cells of a summary that the user may type in.

Formulas read them long before the page is laid out. So each starts as a column of a sheet that exists only
while the tool runs, and references to it are moved when its place is known.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.results import finish as plain_rows
from datasmart_xl.engine.syntax.function_names import with_bare_names
from datasmart_xl.tools.core.layout import Input, Typed
from datasmart_xl.tools.sheets.evaluator import Evaluator
from datasmart_xl.tools.sheets.formulas import Cells, on_sheet
from datasmart_xl.workbook.edits import AddChart, Edit, SetFormula, SetName, SetValues
from datasmart_xl.workbook.formula_text import Token, reference, tokens

INPUTS_SHEET = "DataSmart inputs to place"


class Inputs:
    """`typed` is what the user had put in the result that is being refreshed, by key."""

    def __init__(self, evaluator: Evaluator, edits: list[Edit], typed: Mapping[str, Typed]) -> None:
        evaluator.add_sheet(INPUTS_SHEET)
        self.added: list[Input] = []
        self.cells: list[Cells] = []
        self._evaluator, self._edits, self._typed = evaluator, edits, typed

    def add(
        self, keys: Sequence[str], suggested: Sequence[Any], shows: str | None, option: str | None = None
    ) -> Cells:
        suggested = [value for (value,) in plain_rows([[value] for value in suggested])]
        keys = list(map(str, keys))
        kept = [self._typed.get(key) for key in keys]
        # What was typed for an option has already come back through the tool.
        rows = [
            [value if option else _kept(value, typed)] for value, typed in zip(suggested, kept, strict=True)
        ]
        cells = Cells(Area.at(INPUTS_SHEET, 1, len(self.added) + 1, len(rows)), rows, shows)
        self._evaluator.know(cells.area, rows)
        if shows:
            self._evaluator.formats[INPUTS_SHEET, cells.area.left] = shows
        self._edits.append(SetValues(cells.area, rows))
        for at, typed in enumerate(kept):
            if typed and typed.formula:
                self._edits.append(
                    SetFormula(cells.area.cell(at), with_bare_names(typed.formula), values=[rows[at]])
                )
        self.added.append(Input(cells.area, keys, suggested, option))
        self.cells.append(cells)
        return cells

    def unread(self, edits: Sequence[Edit], sentences: Sequence[str]) -> list[Area]:
        """The inputs that no formula reads. A change to them takes effect only on Refresh."""
        formulas = [*sentences, *(edit.formula for edit in edits if isinstance(edit, SetFormula))]
        named = (token for formula in formulas for token in tokens(formula) if token.sheet == INPUTS_SHEET)
        read = {reference(token.body).corners[0].column for token in named}
        return [each.area for each in self.added if each.area.left not in read]


def _kept(suggested: Any, typed: Typed | None) -> Any:
    if typed is None:
        return suggested
    is_whole = type(suggested) is int and isinstance(typed.value, float) and typed.value.is_integer()
    return int(typed.value) if is_whole else typed.value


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
    return replace(edit, area=moved(edit.area)) if hasattr(edit, "area") else edit  # type: ignore[arg-type]
