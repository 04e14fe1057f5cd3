"""The live tables and figures that the Forecast button's sheets are made from."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.tables.time.ids import id_name
from datasmart_xl.tools.buttons.forecasting.source import Source
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets

SIGNED_PERCENT = "+0.0%;-0.0%;0.0%"
_NO_WIDTH = 1e-6


class Page:
    """`call` gives the formula for one part of the report, about the total or about the id in a cell."""

    def __init__(
        self, result: ResultSheets, source: Source, call: Callable[..., Call], confidence: Cells
    ) -> None:
        self.result, self.source, self.call, self.confidence = result, source, call, confidence
        self.is_many = source.is_many
        plan = result.evaluate(call("plan"))
        self.id_columns = len(source.demand.ids.headers)
        self.shown = None
        if self.is_many:
            largest = next(row for row in plan[1:] if row[-2])
            name = id_name(largest[: self.id_columns])
            if source.has_unlike_columns:
                name = source.selection.amounts[0].name
            self.shown = result.setting("Show", name, "The id to chart on the sheet of periods.")
            if not source.adds_up:
                # The page's decimals, axis and rows are laid out for this series.
                result.watch.setting(self.shown)
        # Levels have no total, so the page is about the one that is shown.
        pick = None if source.adds_up else self.shown
        self.amount = _amount_format(source, [row[2:5] for row in result.evaluate(call("periods", pick))[1:]])
        self.periods = self.periods_table(f"{source.name or 'The series'} by {source.unit}", pick)
        self.known = sum(value is None for value in self.periods.column("Forecast").values)
        self.ahead = self.periods.body.part(self.known)

        amounts = ("Total", "Lower", "Upper", "Before", "Miss", "Rule's miss", "One-off mean", "Usual mean")
        shows: dict[str | int, str] = dict.fromkeys(amounts, self.amount)
        shows |= dict.fromkeys(("First", "Last", "One-off from", "One-off to"), source.date_format)
        shows |= dict.fromkeys(("Series", "Not forecast", "Periods", "Backtests", "One-offs"), "#,##0")
        shows |= dict.fromkeys(("Miss share", "Series' miss share", "Rule's series' miss share"), "0.0%")
        self.figures = result.working.live(
            "", call("summary", pick), shows=shows | {"Change": SIGNED_PERCENT}
        )
        self.effects = self._effects_table()

    def __getitem__(self, figure: str) -> Cells:
        return self.figures.column(figure)

    def periods_table(self, heading: str, pick: Cells | None) -> Block:
        shows: dict[str | int, str] = {0: self.source.date_format, **dict.fromkeys(range(1, 6), self.amount)}
        return self.result.details.live(heading, self.call("periods", pick), shows=shows, grows="down")

    def dropped_drivers(self) -> list[tuple[str, str]]:
        rows = self.effects.body.rows if self.effects else None
        names = [column.name for column in self.source.selection.driver_columns]
        # An effect's name starts with its column's, and "Price cut" is no effect of "Price".
        used = {
            max(filter(cell_text(row[0]).startswith, names), key=len, default=None)
            for row in rows or ()
            if row[-1] == "Used"
        }
        return [(name, "it did not help to forecast held-out periods") for name in names if name not in used]

    def label(self, when: Cells) -> Any:
        """A period as text."""
        if isinstance(when.value, str):
            return when
        if self.source.unit == "quarter" and self.source.is_dated:
            return Expression(f'YEAR({when})&" Q"&ROUNDUP(MONTH({when})/3,0)')
        return in_format(when, self.source.date_format)

    def _effects_table(self) -> Block | None:
        _, *rows = self.result.evaluate(self.call("effects")) if self.source.selection.ranges.dates else [[]]
        if not rows:
            return None
        code = SIGNED_PERCENT if rows[0][4] == "share" else self.amount
        return self.result.details.live(
            "Every effect", self.call("effects"), shows=dict.fromkeys((1, 2, 3), code), grows="down"
        )


def _amount_format(source: Source, periods: list[Any]) -> str:
    """The data's own currency or unit, with the decimals that the size and the range of a forecast deserve.

    Each of the `periods` has its forecast and bounds, or blanks.
    """
    code = source.amount_format
    ahead = np.array([row for row in periods if isinstance(row[0], float)]) * (100 if "%" in code else 1)
    size, width = np.abs(ahead[:, 0]).mean(), np.mean(ahead[:, 2] - ahead[:, 1])
    digits = 3 - 1 - math.floor(math.log10(size)) if size else 0
    if width > _NO_WIDTH * size:
        # A steady series would otherwise seem to miss by 0.
        digits = max(digits, 1 - math.floor(math.log10(width / 2)))
    if size >= 10 and not (source.demand.amounts % 1).any():
        digits = 0
    return with_decimals("#,##0" if code == "0" else code, max(0, min(8, digits)))
