"""Finding the texts and their labels: in two columns of a table, or in one range a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, label_key
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.likely import likely_label, likely_text, names_new_data
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Context, Offer
from datasmart_xl.tools.core.selection import (
    column_area,
    find_column,
    region_around,
    selected_block,
    table_in,
)
from datasmart_xl.tools.sheets.formulas import Cells, number, percent
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.snapshot import Snapshot


@dataclass(frozen=True)
class Texts:
    """A table of texts. `label` is its likeliest column of labels, if it has one."""

    area: Area
    table: Table
    text: Column
    label: Column | None

    @classmethod
    def at(cls, book: Snapshot, area: Area, text: str | None = None, label: str | None = None) -> Self:
        area, table = table_in(book, area)
        words = find_column(table.columns, text, "Text column") if text else likely_text(table)
        if words is None:
            raise InputError(f"{table.grid.label} has no column of texts. Click a cell among your texts.")
        others = [column for column in table.columns if column is not words]
        labels = find_column(others, label, "Label column") if label else likely_label(table, words)
        return cls(area, table, words, labels)

    def cells(self, column: Column) -> Area:
        return column_area(self.area, column)

    def body(self, column: Column) -> Area:
        """The cells below the header, with any room for more rows."""
        return self.cells(column).part(int(self.table.has_header))

    @property
    def count(self) -> int:
        """The rows below the header, with any empty ones among them."""
        return self.table.height - self.table.has_header


def class_names(groups: Sequence[Texts]) -> list[str]:
    """The ranges' headers or their sheets' names, whichever tell them apart."""
    for names in ([group.text.header for group in groups], [group.area.sheet for group in groups]):
        if all(names) and len(set(map(label_key, names))) == len(groups):
            return names
    return [f"Class {number}" for number in range(1, len(groups) + 1)]


def _alike_on_other_sheets(book: Snapshot, chosen: Texts) -> list[Texts]:
    """Tables of typed texts that have the same header in their first row."""
    found = []
    for name in book.sheet_names:
        if name == chosen.area.sheet or not chosen.text.header or book.sheet(name).hidden:
            continue
        top = book.rows(Area.at(name, 1, 1, 1, 30))[0]
        at = next((at for at, cell in enumerate(top, 1) if cell == chosen.text.header), None)
        if at is None or book.formula(name, 2, at):
            continue
        try:
            other = Texts.at(book, region_around(book, Area.at(name, 1, at)), chosen.text.header)
        except InputError:
            continue
        if 2 * len(set(other.text.values)) > len(other.table):
            found.append(other)
    return found


def _named_as_in(groups: Sequence[Texts], new: Texts | None) -> list[str]:
    """Where the new texts are labelled Spam and a sheet is called OldSpam, that class is Spam."""
    names = class_names(groups)
    levels = list(map(cell_text, new.label.labels(blanks=True).levels)) if new and new.label else []
    matches = [[level for level in levels if level.casefold() in name.casefold()] for name in names]
    matched = [match[0] for match in matches if len(match) == 1]
    return matched if len(set(matched)) == len(names) else names


def suggest(context: Context) -> dict[str, Any]:
    book = context.book
    chosen = Texts.at(book, selected_block(context))
    alike = _alike_on_other_sheets(book, chosen)
    new = next((other for other in alike if names_new_data(other.area.sheet)), None)
    groups = [chosen, *(Texts.at(book, area) for area in context.more_selected)]
    if len(groups) == 1 and chosen.label is None:
        groups += [other for other in alike if other is not new and other.label is None]
    headers = [column.name for column in chosen.table.columns]
    suggested: dict[str, Any] = {"new": new.area if new else None}
    if len(groups) > 1:
        return suggested | {"data": [g.cells(g.text) for g in groups], "classes": _named_as_in(groups, new)}
    return suggested | {
        "data": [chosen.area if context.selection.size == 1 else context.selection],
        "text": Offer(chosen.text.name, headers),
        "label": Offer(chosen.label.name if chosen.label else "", headers),
    }


def list_texts(result: ResultSheets, source: Texts, labels: Sequence[Any]) -> tuple[Area, Cells | None]:
    """Starts the sheet of rows. Gives the texts without their header, and the rows' own labels, if any.

    A column counts as labels only if it shares one with `labels`.
    """
    own = source.label and set(map(label_key, source.label.labels(blanks=True).levels))
    is_labelled = bool(own and not own.isdisjoint(map(label_key, labels)))
    names = source.table.names if source.table.names not in (source.text, source.label) else None
    shown = [column for column in (names, source.text, is_labelled and source.label) if column]
    rows = result.details.rows_of("Every text", source.table, shown)
    texts = source.body(source.text).part(height=source.count)
    return texts, rows.column(-1) if is_labelled else None


def say_how_many_right(result: ResultSheets, actual: Cells, predicted: Cells) -> None:
    labelled = f"(LEN({actual})>0)"
    count, right = f"SUMPRODUCT(--{labelled})", f'SUMPRODUCT({labelled}*(TRIM({actual})={predicted}&""))'
    result.say(
        *("Of the ", number(count, 0), " new texts that already have a label, it gets ", number(right, 0)),
        *(" right (", percent(f"{right}/{count}"), ")."),
    )
