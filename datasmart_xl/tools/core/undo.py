"""The edits that take other edits back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.syntax.function_names import with_bare_names
from datasmart_xl.workbook.edits import (
    AddSheet,
    Clear,
    DeleteName,
    DeleteSheet,
    Edit,
    SetFormula,
    SetName,
    SetValues,
)
from datasmart_xl.workbook.formula_text import shifted
from datasmart_xl.workbook.snapshot import Snapshot

CellEdit = SetValues | SetFormula | Clear


def overwrites(book: Snapshot, edits: Sequence[Edit]) -> list[CellEdit]:
    """The edits that change cells of sheets that `book` already has."""
    return [edit for edit in edits if isinstance(edit, CellEdit) and book.has_sheet(edit.area.sheet)]


def undo_edits(book: Snapshot, edits: Sequence[Edit]) -> list[Edit]:
    """Edits that bring back the sheets, cells and names of `book`, however many of `edits` were applied."""
    undo: list[Edit] = [DeleteSheet(edit.name) for edit in edits if isinstance(edit, AddSheet)]
    undo += undo_cells(book, edits)
    names = {name.key: name for name in book.names}
    for edit in edits:
        if isinstance(edit, SetName | DeleteName) and (not edit.sheet or book.has_sheet(edit.sheet)):
            old = names.get((edit.name.casefold(), (edit.sheet or "").casefold()))
            undo.append(
                SetName(old.name, old.formula, old.sheet, old.hidden)
                if old
                else DeleteName(edit.name, edit.sheet)
            )
    return undo


def undo_cells(book: Snapshot, edits: Sequence[Edit]) -> list[CellEdit]:
    changes = overwrites(book, edits)
    areas = [book.trimmed(edit.area) if isinstance(edit, Clear) else edit.area for edit in changes]
    # An array formula must go whole before any of its cells can take a value.
    undo: list[CellEdit] = [Clear(edit.area) for edit in changes if isinstance(edit, SetFormula)]
    formulas: list[CellEdit] = []
    for area in dict.fromkeys(areas):
        rows = book.rows(area)
        found = list(_formulas_in(book, area))
        for formula in found:
            if covered := formula.area.overlap(area):
                for row in rows[covered.top - area.top : covered.bottom - area.top + 1]:
                    row[covered.left - area.left : covered.right - area.left + 1] = [None] * covered.width
        undo.append(SetValues(area, rows))
        formulas += found
    return undo + formulas


def _formulas_in(book: Snapshot, area: Area) -> Iterator[SetFormula]:
    """Column by column, with each run of one copied formula as one edit."""
    formulas = book.sheet(area.sheet).formulas
    run: SetFormula | None = None
    for column in range(area.left, area.right + 1):
        for row in range(area.top, area.bottom + 1):
            if not (formula := formulas.get((row, column))):
                continue
            # A file spells our functions through a link, which no host takes in a new formula.
            text = with_bare_names(formula.at(row, column))
            follows = run and run.kind == "fill" and (run.area.bottom + 1, run.area.left) == (row, column)
            if run and follows and not formula.area and shifted(run.formula, run.area.height, 0) == text:
                run = replace(run, area=replace(run.area, bottom=row))
                continue
            if run:
                yield run
            kind = formula.kind if formula.kind != "table" else "array"
            run = SetFormula(formula.area or Area.at(area.sheet, row, column), text, kind)
    if run:
        yield run
