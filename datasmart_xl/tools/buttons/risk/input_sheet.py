"""The sheet on which uncertain inputs are drawn: a row for each, and then any lists and correlations."""

from collections.abc import Sequence
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.tools.buttons.risk.correlations import Correlations
from datasmart_xl.tools.buttons.risk.distributions import DISTRIBUTIONS, HEADERS, Given, Input, draw_formula
from datasmart_xl.tools.buttons.risk.naming import DRAW_HEADER
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.number_formats import with_decimals
from datasmart_xl.workbook.edits import AddSheet, Edit, Format, SetFormula, SetValues

_FIRST_INPUT_ROW = 5
_TEXT_COLUMNS = 3


class InputSheet:
    """`draws` holds the cell in which each input is drawn."""

    def __init__(self, name: str, inputs: Sequence[Input], correlations: Correlations | None) -> None:
        self.name, self.edits = name, list[Edit]([AddSheet(name)])
        keys = [key for key in HEADERS if any(key in each.parameters for each in inputs)]
        headers = ["Input", "Goes to" if inputs[0].target else "Made from", "Distribution", DRAW_HEADER]
        headers += [*(HEADERS[key] for key in keys), "Random number"]
        table = Area.at(name, _FIRST_INPUT_ROW, 1, len(inputs), len(headers))
        self.draws = [table.cell(row, _TEXT_COLUMNS) for row in range(len(inputs))]
        self._next_row = table.bottom + 2
        self._put(
            Area.at(name, 1, 1), "Uncertain inputs", font_size=18, bold=True, color=styles.INK, height=30
        )
        is_typed = any(given.cell is None for each in inputs for given in each.parameters.values())
        advice = (
            "Change the yellow cells to your own estimates." if is_typed else "The draws follow your table."
        )
        self._put(
            Area.at(name, 2, 1),
            f"{advice} F9 draws again, and Simulate repeats that many times.",
            color=styles.MUTED,
        )
        self._header(table.part(-1, 0, 1), headers, _TEXT_COLUMNS)
        places = [str(each.target or each.past or "") for each in inputs]
        self.edits += [
            Format(table.part(width=1), width=min(max(len(each.name) for each in inputs), 50) + 12),
            Format(table.part(0, 1, None, 1), width=max(*map(len, places), 12) + 3),
            Format(
                table.part(
                    0, 2, None, max(table.width, len(correlations.members) + 1 if correlations else 0)
                ),
                width=17,
            ),
            Format(table, rule=styles.RULE),
        ]
        shares = self._correlated(inputs, correlations) if correlations else {}
        for row, each in enumerate(inputs):
            labels = [each.name, places[row] or None, DISTRIBUTIONS[each.distribution].name]
            self.edits.append(SetValues(table.part(row, 0, 1, _TEXT_COLUMNS), [labels]))
            share = table.cell(row, table.width - 1)
            self._formula(share, shares.get(row, "RAND()"), "0.000", color=styles.MUTED)
            cells = {
                "u": share.local(),
                "past": each.past.reference() if each.past else "",
                **self._list(each),
            }
            shows = (
                with_decimals(each.shows, 2)
                if each.shows == "General"
                and each.distribution not in ("list", "resample", "poisson", "yes-no")
                else each.shows
            )
            for key, given in each.parameters.items():
                cell = table.cell(row, _TEXT_COLUMNS + 1 + keys.index(key))
                self._given(cell, given, "0.0%" if key == "chance" else each.shows)
                cells[key] = cell.local()
            self._formula(self.draws[row], draw_formula(each.distribution, cells), shows, bold=True)
        self._fits(inputs)

    def _list(self, found: Input) -> dict[str, str]:
        """Lays out a list's values and where each one's share of the random numbers starts."""
        if not found.choices:
            return {}
        table = self._section(
            f"The list for {found.name}", ["Value", "Chance", "Starts at"], len(found.choices)
        )
        chances = table.part(0, 1, None, 1)
        for row, (value, chance) in enumerate(found.choices):
            self._given(table.cell(row), value, found.shows, align="left")
            self._given(chances.cell(row), chance, "General" if float(chance.value or 0) >= 1 else "0.0%")
        before = f"{chances.cell(-1).local(True)}:{chances.cell(-1).local()}"
        self._formula(
            table.part(0, 2), f"SUM({before})/SUM({chances.local(True)})", "0.000", color=styles.MUTED
        )
        return {"choices": table.part(width=1).local(True), "starts": table.part(0, 2).local(True)}

    def _correlated(self, inputs: Sequence[Input], correlations: Correlations) -> dict[int, str]:
        """The formula of each correlated input's uniform number, by a Gaussian copula.

        The Cholesky factor is worked out in cells, so that it follows any change to the user's matrix.
        """
        names = [inputs[member].name for member in correlations.members]
        heading = "Correlations: the weights with which each input mixes independent normal numbers"
        table = self._section(heading, ["Input", *names], len(names) + 1)
        self.edits.append(SetValues(table.part(width=1), [[name] for name in [*names, "Normal number"]]))
        weights, normals = table.part(0, 1, len(names)), table.part(len(names), 1)
        self._formula(normals, "_xlfn.NORM.S.INV(RAND())", "0.000", color=styles.MUTED)
        self._put(weights.cell(), 1.0, number_format="0.000")
        for row in range(1, len(names)):
            for column in range(row):
                cell = correlations.cells.get((row, column))
                rank = cell.reference() if cell else "0"
                weight = f"2*SIN(PI()*{rank}/6)" if cell and correlations.can_strengthen else rank
                if column:
                    own, other = (weights.part(at, 0, 1, column).local() for at in (row, column))
                    pivot = weights.cell(column, column).local()
                    weight = f"IF({pivot}=0,0,({weight}-SUMPRODUCT({own},{other}))/{pivot})"
                self._formula(weights.cell(row, column), weight, "0.000")
            rest = f"SQRT(ROUND(1-SUMSQ({weights.part(row, 0, 1, row).local()}),9))"
            self._formula(weights.cell(row, row), rest, "0.000")
        return {
            member: f"_xlfn.NORM.S.DIST(SUMPRODUCT({weights.part(row, 0, 1).local()},{normals.local()}),TRUE)"
            for row, member in enumerate(correlations.members)
        }

    def _fits(self, inputs: Sequence[Input]) -> None:
        for each in {each.past: each for each in inputs if len(each.fits) > 1}.values():
            heading = f"Fits to {each.name} in {each.past}, the best first"
            heading += ": none is close enough to use" * (each.distribution == "resample")
            headers = ["Distribution", "Extra AIC", "Largest gap", "Verdict"]
            table = self._section(heading, headers, len(each.fits))
            rows = [
                [
                    DISTRIBUTIONS[fit.family].name,
                    fit.aic - each.fits[0].aic,
                    fit.gap,
                    "Used" if fit.family == each.distribution else None,
                ]
                for fit in each.fits
            ]
            self.edits += [
                SetValues(table, rows),
                Format(table.part(0, 1, None, 1), "#,##0.0"),
                Format(table.part(0, 2), "0.0%", align="right"),
            ]
        if any(len(each.fits) > 1 for each in inputs):
            note = (
                "An AIC within 2 of the best is as good. "
                "The gap is between the fitted and the real share below any value."
            )
            self._put(Area.at(self.name, self._next_row, 1), note, color=styles.MUTED)

    def _section(self, heading: str, headers: Sequence[str], height: int) -> Area:
        """Starts a table below the last, and gives its body."""
        self._put(Area.at(self.name, self._next_row, 1), heading, bold=True, font_size=12, color=styles.INK)
        body = Area.at(self.name, self._next_row + 2, 1, height, len(headers))
        self._header(body.part(-1, 0, 1), headers, 1)
        self._next_row = body.bottom + 2
        return body

    def _header(self, row: Area, headers: Sequence[Any], text_columns: int) -> None:
        self.edits += [
            SetValues(row, [headers]),
            Format(row, bold=True, color="FFFFFF", fill=styles.INK, wrap=True, vertical="center"),
            Format(row.part(0, text_columns), align="right"),
        ]

    def _given(self, cell: Area, given: Given, shows: str, **look: Any) -> None:
        if given.cell:
            self._formula(cell, given.cell.reference(), shows, **look)
        else:
            self._put(cell, given.value, number_format=shows, fill=styles.INPUT_FILL, **look)

    def _formula(self, area: Area, formula: str, shows: str, **look: Any) -> None:
        self.edits += [SetFormula(area, f"={formula}"), Format(area, shows, **look)]

    def _put(self, cell: Area, value: Any, **look: Any) -> None:
        self.edits += [SetValues(cell, [[value]]), Format(cell, **look)]
