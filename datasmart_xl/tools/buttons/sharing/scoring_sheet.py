"""A scorecard as two sheets: rows to type in, and the parameters that their formulas read.

The formulas use only functions that Excel 2007 has, and none is an array formula. The user's labels stand in
cells, never in a formula.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from datasmart_xl.analytics.predict.automatic.rules import BLANK
from datasmart_xl.analytics.predict.scorecard import Factor, Term
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.sharing.models import Input, SharedModel
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook.edits import AddSheet, Edit, Format, FreezeRows, SetFormula, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

_MOST_TERMS, _LONGEST_FORMULA = 3_000, 8_000
_FEWEST_ROWS, _MOST_ROWS, _MOST_FORMULAS = 20, 200, 12_000
_SENTENCE_COLUMNS = 9
_UNKNOWN = '"no label or number of this model"'
_PRECISE = "General"


class ScoringSheets:
    """`inputs` are the model's columns that its terms use, by position."""

    def __init__(self, book: Snapshot, model: SharedModel) -> None:
        if len(model.card.terms) > _MOST_TERMS:
            raise InputError(f"The model has {len(model.card.terms):,} terms. Share takes {_MOST_TERMS:,}.")
        used = sorted({factor.column for term in model.card.terms for factor in term})
        if not used:
            raise InputError("The model gives every row the same result, so there is nothing to share.")
        self.inputs = {at: model.inputs[at] for at in used}
        self.sheet = free_sheet_name(book, "Scoring")
        self._parameters = free_sheet_name(book, f"{self.sheet} parameters")
        self._model, self._card, self._date1904 = model, model.card, book.date1904
        self.edits: list[Edit] = [AddSheet(self.sheet), AddSheet(self._parameters)]
        self._next_parameter = 1

        self._weights = self._write_weights()
        self._fills, self._labels = self._write_inputs()
        self.edits.append(FreezeRows(Area.at(self._parameters, 1, 1, 2)))

        width = 2 * len(used) + len(model.card.terms) + model.card.weights.shape[1]
        self._height = int(np.clip(_MOST_FORMULAS // width, _FEWEST_ROWS, _MOST_ROWS))
        self._header_row = len(model.findings) + 4
        self._write_rows()

    def _table(self, heading: str, rows: Rows) -> Area:
        """A table of parameters beside the last. Gives its cells below the header."""
        width = max(map(len, rows))
        rows = [[*row, *[None] * (width - len(row))] for row in rows]
        area = Area.at(self._parameters, 2, self._next_parameter, len(rows), width)
        self._next_parameter += width + 1
        title = area.cell(-1)
        self.edits += [SetValues(title, [[heading]]), Format(title, bold=True, color=styles.INK)]
        self.edits += [SetValues(area, rows), Format(area.cell(0, width), width=3)]
        for at, (name, *cells) in enumerate(zip(*rows, strict=True)):
            is_text = any(isinstance(cell, str) for cell in cells)
            code = styles.TEXT_FORMAT if is_text else _PRECISE
            self.edits += styles.column_formats(area.cell(0, at), name, len(cells), cells, code)
        return area.part(1)

    def _write_weights(self) -> Area:
        """A row for each term: its name, its weights, and the labels or numbers that it tests for."""
        rows: Rows = [
            [self._term_name(term), *weights, *(v for factor in term for v in self._shown_values(factor))]
            for term, weights in zip(self._card.terms, self._card.weights.tolist(), strict=True)
        ]
        names = [f"Weight for {cell_text(name)}" for name in self._model.outputs] or ["Weight"]
        tested = [f"Value {at}" for at in range(1, max(map(len, rows)) - len(names))]
        table = self._table("The terms, whose weights are added up", [["Term", *names, *tested], *rows])
        self.edits.append(Format(table.part(0, 1, None, len(names)), "0.000000##", width=20))
        return table

    def _write_inputs(self) -> tuple[dict[int, Area], dict[int, Area]]:
        """The cell of each input's fill, and the list of its labels if it has any."""
        rows: Rows = [[each.name, self._cell(at, self._card.fills[at])] for at, each in self.inputs.items()]
        table = self._table("Blanks", [["Column", "A blank counts as"], *rows])
        fills = {at: table.cell(row, 1) for row, at in enumerate(self.inputs)}
        self.edits += [
            Format(fills[at], styles.DATE_FORMAT) for at, each in self.inputs.items() if each.is_date
        ]
        lists = {at: each for at, each in self.inputs.items() if each.levels}
        if not lists:
            return fills, {}
        columns = [[each.name, *(each.levels or ())] for each in lists.values()]
        longest = max(map(len, columns))
        padded = ([*column, *[None] * (longest - len(column))] for column in columns)
        table = self._table("Known labels", list(map(list, zip(*padded, strict=True))))
        return fills, {at: table.part(0, left, len(columns[left]) - 1, 1) for left, at in enumerate(lists)}

    def _cell(self, column: int, value: float) -> Cell:
        """A value of the model's `x` as it is typed."""
        levels = self.inputs[column].levels
        if math.isnan(value) or (levels and value == BLANK):
            return None
        return levels[int(value)] if levels else float(value)

    def _shown_values(self, factor: Factor) -> list[Cell]:
        return [self._cell(factor.column, value) for value in factor.values]

    def _term_name(self, term: Term) -> str:
        def said(factor: Factor) -> str:
            name, is_date = self.inputs[factor.column].name, self.inputs[factor.column].is_date
            texts = [
                "blank" if cell is None else _short(cell, self._date1904 if is_date else None)
                for cell in self._shown_values(factor)
            ]
            match factor.test:
                case "value":
                    return name
                case "filled":
                    return f"{name} is filled in"
                case "held" | "log held":
                    scale = " on a log scale" * (factor.test == "log held")
                    return f"{name}{scale}, held between {texts[0]} and {texts[1]}"
                case "among" | "not among":
                    wording = "not " * (factor.test == "not among") + "one of " * (len(texts) > 1)
                    return f"{name} is {wording}{listing(texts, 6)}"
            return f"{name} is {'over' if factor.test == 'over' else 'at most'} {texts[0]}"

        return " × ".join(map(said, term)) or "Every row"

    def _write_rows(self) -> None:
        """From the left: the results and a note, the inputs, and the hidden working columns."""
        model, count = self._model, len(self.inputs)
        has_chance = bool(model.outputs) and self._card.link != "nearest"
        sizes = [2 + has_chance, count, count, count, len(self._card.terms), self._card.weights.shape[1]]
        lefts = np.cumsum([1, *sizes]).tolist()
        results, typed, read, used, terms, sums = (
            Area.at(self.sheet, self._header_row + 1, left, self._height, size)
            for left, size in zip(lefts, sizes, strict=False)
        )
        self._write_example(typed)
        for place, (at, each) in enumerate(self.inputs.items()):
            cell, own, fill = _first(typed, place), _first(read, place), self._fills[at].reference()
            if each.levels:
                text = f"LOWER(TRIM({cell}))"
                is_known = f"SUMPRODUCT(--(LOWER(TRIM({self._labels[at].reference()}))={text}))>0"
                value = f"IF({is_known},{text},{_UNKNOWN})"
                filled = f'IF(OR({own}="",{own}={_UNKNOWN}),LOWER(TRIM({fill})),{own})'
            else:
                value, filled = f"IFERROR({cell}+0,{_UNKNOWN})", f"IF(ISNUMBER({own}),{own},N({fill}))"
            self._column(read, place, f"{each.name}, as read", f'IF(LEN(TRIM({cell}))=0,"",{value})')
            self._column(used, place, f"{each.name}, filled", filled)
        for at, term in enumerate(self._card.terms):
            self._column(terms, at, self._term_name(term), self._term_formula(at, term, read, used))
        for at in range(sums.width):
            weights = self._weights.part(0, 1 + at, None, 1).reference()
            self._column(sums, at, f"Sum {at + 1}", f"SUMPRODUCT(MMULT({_first(terms)},{weights}))")

        headers = typed.part(-1, 0, 1).reference().rpartition("!")[2]
        strange = f"INDEX({headers},MATCH({_UNKNOWN},{_first(read)},0))"
        blanks = f'SUMPRODUCT(--({_first(read)}=""))'
        warning = f'{strange}&" is not understood, so it counts as blank"'
        note = f'IFERROR({warning},IF({blanks}=0,"",{blanks}&" blank"))'
        for at, (name, formula, code, width) in enumerate([*self._results(sums), ("Note", note, None, 34)]):
            self._column(results, at, name, f'IF(COUNTA({_first(typed)})=0,"",{formula})')
            header = results.cell(-1, at)
            self.edits += styles.column_formats(header, name, self._height, [], code or styles.TEXT_FORMAT)
            self.edits.append(Format(header, width=width))
        self.edits += [
            Format(results.part(width=results.width - 1), bold=True, fill=styles.TINT, rule=styles.RULE),
            Format(results.part(0, results.width - 1), color=styles.WARNING, font_size=9, rule=styles.RULE),
            Format(Area(self.sheet, 1, read.left, 1, sums.right), hidden=True),
            FreezeRows(Area.at(self.sheet, 1, 1, self._header_row)),
        ]
        self._write_heading(typed)

    def _term_formula(self, row: int, term: Term, read: Area, used: Area) -> str:
        parts, left = [], 1 + self._card.weights.shape[1]
        for factor in term:
            place, count = list(self.inputs).index(factor.column), len(factor.values)
            cell = _first(used, place)
            values = [self._weights.cell(row, left + at).reference() for at in range(count)]
            listed = self._weights.part(row, left, 1, count or 1).reference()
            found = f"SUMPRODUCT(--(LOWER(TRIM({listed}))={cell}))" if count else "0"
            left += count
            match factor.test:
                case "value":
                    parts.append(cell)
                case "filled":
                    parts.append(f"ISNUMBER({_first(read, place)})")
                case "among" if count == 1:
                    parts.append(f"({cell}=LOWER(TRIM({values[0]})))")
                case "among" | "not among":
                    parts.append(f"({found}{'>' if factor.test == 'among' else '='}0)")
                case "over" | "up to":
                    parts.append(f"({cell}{'>' if factor.test == 'over' else '<='}{values[0]})")
                case "held" | "log held":
                    cell = f"ASINH({cell}/{values[2]})" if count > 2 else cell
                    parts.append(f"MIN(MAX({cell},{values[0]}),{values[1]})")
        formula = "*".join(["1", *parts])
        if len(formula) > _LONGEST_FORMULA:
            raise InputError("A rule has too many conditions for one formula. Use fewer rules.")
        return formula

    def _results(self, sums: Area) -> list[tuple[str, str, str | None, int]]:
        """Each result's header, formula, number format and width."""
        model, card, total = self._model, self._card, _first(sums)
        width = max(14, len(model.result) + 3)
        if model.outputs:
            names = self._table("The results", [[model.result], *([name] for name in model.outputs)])
            width = min(60, max(width, *(len(cell_text(name)) + 3 for name in model.outputs)))
            best = f"INDEX({names.reference()},MATCH(MAX({total}),{total},0))"
            chance = (
                f"1/SUMPRODUCT(EXP({total}-MAX({total})))" if card.link == "logistic" else f"MAX({total})"
            )
            both = [(model.result, best, None, width), ("Probability", chance, "0%", 13)]
            return both[: 1 if card.link == "nearest" else 2]
        if card.link == "logistic":
            return [(model.result, f"1/(1+EXP(MIN(-{total},700)))", "0.0%", width)]
        steps = [
            ("Least result", card.bounds[0], "MAX({},{})"),
            ("Greatest result", card.bounds[1], "MIN({},{})"),
        ]
        if card.link == "exponential":
            steps.insert(0, ("Taken off EXP of the sum", card.offset, "EXP(MIN({},700))-{}"))
        if steps := [step for step in steps if math.isfinite(step[1])]:
            cells = self._table(
                "From the sum to the result", [["Step", "Value"], *(list(s[:2]) for s in steps)]
            )
            for at, (_, _, pattern) in enumerate(steps):
                total = pattern.format(total, cells.cell(at, 1).reference())
        usual = styles.number_format(card.estimate(model.x[:_MOST_ROWS])[:, 0].tolist())
        code = {"share": "0.0%", "date": styles.DATE_FORMAT, "number": usual}[model.shows]
        return [(model.result, total, code, width)]

    def _column(self, block: Area, at: int, header: str, formula: str) -> None:
        self.edits.append(SetValues(block.cell(-1, at), [[header]]))
        self.edits.append(SetFormula(block.part(0, at, None, 1), f"={formula}"))

    def _write_example(self, typed: Area) -> None:
        """A typical row, since a real one is not ours to send to colleagues."""
        rows = [[self._cell(at, _typical(self._model.x[:, at], each)) for at, each in self.inputs.items()]]
        names = [each.name for each in self.inputs.values()]
        self.edits.append(SetValues(typed.part(-1, 0, 1 + len(rows)), [names, *rows]))
        for place, each in enumerate(self.inputs.values()):
            cells: Sequence[Any] = each.levels or [row[place] for row in rows]
            code = styles.DATE_FORMAT if each.is_date else styles.TEXT_FORMAT if each.levels else _PRECISE
            self.edits += styles.column_formats(typed.cell(-1, place), each.name, self._height, cells, code)
        self.edits.append(Format(typed, fill=styles.INPUT_FILL, rule=styles.RULE))

    def _write_heading(self, typed: Area) -> None:
        title = Area.at(self.sheet, 1, 1)
        self.edits.append(SetValues(title, [[f"Scoring sheet: {self._model.result}"]]))
        self.edits.append(Format(title, font_size=16, bold=True, color=styles.INK, height=26))
        advice = (
            "Type or paste rows into the yellow cells, with only these columns and in this order. The first "
            "is an example, made of typical values. For more rows, copy the whole last row down."
        ) + f" The known labels are on the sheet {self._parameters}." * bool(self._labels)
        for row, sentence in enumerate([*self._model.findings, advice], 2):
            line = Area(self.sheet, row, 1, row, min(typed.right, _SENTENCE_COLUMNS))
            self.edits.append(SetValues(line.cell(), [[sentence]]))
            height = 15 * math.ceil(len(sentence) / (25 + 12 * line.width)) + 3
            self.edits.append(Format(line, merge=True, wrap=True, vertical="center", height=height))


def _first(block: Area, column: int | None = None) -> str:
    """The block's first row, or one cell of it, as a formula that is filled down names it."""
    cells = block.part(height=1) if column is None else block.cell(0, column)
    return cells.local()


def _typical(values: np.ndarray, column: Input) -> float:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return math.nan
    return float(
        distinct[counts.argmax() if column.levels else counts.cumsum().searchsorted(counts.sum() / 2)]
    )


def _short(cell: Cell, date1904: bool | None) -> str:
    """`date1904` is `None` unless the cell is a date."""
    if not isinstance(cell, float):
        return cell_text(cell)
    return f"{cell:.7g}" if date1904 is None else date_text(cell, date1904)
