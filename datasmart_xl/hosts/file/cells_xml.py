"""Writes the cells of a new sheet, or the changed cells of a saved one, where all others keep their bytes."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from operator import attrgetter

from datasmart_xl.cells.addresses import column_letters, column_number
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.cells.values import CellError
from datasmart_xl.workbook.escaping import content
from datasmart_xl.workbook.sheet import Formula, Position, Sheet

_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*("[^"]*"|'[^']*')""")
_letters = cache(column_letters)
_FIRST_ROW = attrgetter("start")
_ROWS_IN_A_PIECE = 10_000


def _attributes(text: str) -> dict[str, str]:
    """The attributes of a tag, whose values keep their quotation marks."""
    return dict(_ATTRIBUTE.findall(text))


def _joined(attributes: Mapping[str, str]) -> str:
    return "".join([f" {name}={value}" for name, value in attributes.items()])


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _element(prefix: str, tag: str) -> re.Pattern[str]:
    name = re.escape(prefix + tag)
    return re.compile(rf"<{name}(?=[\s/>])([^>]*?)(?:/>|>(.*?)</{name}\s*>)", re.DOTALL)


class CellWriter:
    """Writes the sheet `new`, which was `old` when it was saved.

    `spill_mark` gives the number that marks a formula as a dynamic array.
    """

    def __init__(self, old: Sheet, new: Sheet, prefix: str, spill_mark: Callable[[], int]) -> None:
        self._old, self._new, self._prefix, self._spill_mark = old, new, prefix, spill_mark
        self._row, self._cell, self._formula = (_element(prefix, tag) for tag in ("row", "c", "f"))
        self._broken: set[Formula] = set()
        self._array_rows: defaultdict[int, list[range]] = defaultdict(list)
        for area in sorted(array.area for array in new.arrays.values() if array.area):
            for column in range(area.left, area.right + 1):
                self._array_rows[column].append(range(area.top, area.bottom + 1))

    @collection_paused()
    def write(self, row_settings: Mapping[int, Mapping[str, str]]) -> list[bytes]:
        """All the rows of a new sheet, in pieces."""
        sheet, formula_columns = self._new, defaultdict[int, list[int]](list)
        for row, column in sheet.formulas:
            formula_columns[row].append(column)
        rows = sorted({*sheet.values, *sheet.styles, *formula_columns, *row_settings})
        return [
            "".join(
                [
                    self._new_row(row, formula_columns.get(row, ()), row_settings.get(row))
                    for row in rows[start : start + _ROWS_IN_A_PIECE]
                ]
            ).encode()
            for start in range(0, len(rows), _ROWS_IN_A_PIECE)
        ]

    def _new_row(self, row: int, formula_columns: Collection[int], settings: Mapping[str, str] | None) -> str:
        values, styles = self._new.values.get(row, {}), self._new.styles.get(row, {})
        cells = [
            f'<c r="{_letters(column)}{row}" s="{styles.get(column, 0)}"><v>{_number(value)}</v></c>'
            if type(value := values.get(column)) is float and column not in formula_columns
            else self._write_cell(row, column, {}, "")
            for column in sorted({*values, *styles, *formula_columns})
        ]
        attributes = _joined({name: f'"{value}"' for name, value in settings.items()}) if settings else ""
        return f'<row r="{row}"{attributes}>{"".join(cells)}</row>'

    def _is_in_array(self, row: int, column: int) -> bool:
        arrays = self._array_rows.get(column, [])
        count = bisect_right(arrays, row, key=_FIRST_ROW)
        return count > 0 and row in arrays[count - 1]

    @collection_paused()
    def rewrite(
        self, data: str, touched: Iterable[Position], row_settings: Mapping[int, Mapping[str, str]]
    ) -> str:
        changes: defaultdict[int, set[int]] = defaultdict(set, {row: set() for row in row_settings})
        for row, column in self._with_orphans(set(touched)):
            changes[row].add(column)
        rows, number = {}, 0
        for found in self._row.finditer(data):
            attributes = _attributes(found[1])
            number = int(attributes["r"][1:-1]) if "r" in attributes else number + 1
            if number in changes:
                rows[number] = self._write_row(
                    number, attributes, found[2] or "", changes.pop(number), row_settings
                )
            else:
                rows[number] = rows.get(number, "") + found[0]
        for number, columns in changes.items():
            rows[number] = self._write_row(number, {}, "", columns, row_settings)
        return "".join([rows[number] for number in sorted(rows)])

    def _with_orphans(self, touched: set[Position]) -> set[Position]:
        """Cells that shared the formula of an overwritten cell must now spell it out."""
        for position in touched:
            old = self._old.formulas.get(position)
            if old and (old.row, old.column) == position and self._new.formulas.get(position) is not old:
                self._broken.add(old)
        if not self._broken:
            return touched
        return touched | {
            position for position, formula in self._new.formulas.items() if formula in self._broken
        }

    def _write_row(
        self,
        row: int,
        attributes: dict[str, str],
        saved: str,
        columns: set[int],
        row_settings: Mapping[int, Mapping[str, str]],
    ) -> str:
        cells, column = {}, 0
        for found in self._cell.finditer(saved):
            own = _attributes(found[1])
            column = column_number(own["r"][1:-1].rstrip("0123456789")) if "r" in own else column + 1
            if column in columns:
                cells[column] = self._write_cell(row, column, own, found[2] or "")
            elif "r" in own:
                cells[column] = found[0]
            else:
                cells[column] = found[0].replace(
                    f"<{self._prefix}c", f'<{self._prefix}c r="{_letters(column)}{row}"', 1
                )
        for column in columns - cells.keys():
            cells[column] = self._write_cell(row, column, {}, "")
        attributes.pop("spans", None)
        attributes |= {"r": f'"{row}"'} | {
            name: f'"{value}"' for name, value in row_settings.get(row, {}).items()
        }
        inside = "".join([cells[column] for column in sorted(cells)])
        return f"<{self._prefix}row{_joined(attributes)}>{inside}</{self._prefix}row>"

    def _write_cell(self, row: int, column: int, saved_attributes: dict[str, str], saved: str) -> str:
        p, position = self._prefix, (row, column)
        value, formula = self._new.value(row, column), self._new.formulas.get(position)
        style = self._new.style(row, column)
        start = f'<{p}c r="{_letters(column)}{row}"' + (
            f' s="{style}"' if style or "s" in saved_attributes else ""
        )
        if type(value) is float and not formula and not saved:
            return f"{start}><{p}v>{_number(value)}</{p}v></{p}c>"
        same_formula = formula is self._old.formulas.get(position) and formula not in self._broken
        if saved and same_formula and value is self._old.value(row, column):
            others = {name: text for name, text in saved_attributes.items() if name not in ("r", "s")}
            return f"{start}{_joined(others)}>{saved}</{p}c>"
        written = ""
        if formula and same_formula and (found := self._formula.search(saved)):
            written = found[0]
            start += f" cm={saved_attributes['cm']}" if "cm" in saved_attributes else ""
        elif formula:
            array = f' t="array" ref="{formula.area.local()}"' if formula.area else ""
            written = f"<{p}f{array}>{content(formula.at(row, column).removeprefix('='))}</{p}f>"
            start += f' cm="{self._spill_mark()}"' if formula.kind == "spill" else ""
        if value is None or position in self._new.unsaved:
            return f"{start}>{written}</{p}c>" if written else start + "/>"
        if isinstance(value, bool):
            return f'{start} t="b">{written}<{p}v>{int(value)}</{p}v></{p}c>'
        if not isinstance(value, str):
            return f"{start}>{written}<{p}v>{_number(value)}</{p}v></{p}c>"
        if isinstance(value, CellError):
            # Excel saves its newer errors in this way too, since its older versions know only seven.
            value = CellError.VALUE if value in (CellError.SPILL, CellError.CALC) else value
            return f'{start} t="e">{written}<{p}v>{value}</{p}v></{p}c>'
        space = ' xml:space="preserve"' if value != value.strip() or "\n" in value else ""
        if formula or self._is_in_array(row, column):
            return f'{start} t="str">{written}<{p}v{space}>{content(value)}</{p}v></{p}c>'
        return f'{start} t="inlineStr"><{p}is><{p}t{space}>{content(value)}</{p}t></{p}is></{p}c>'
