"""The edits that take other edits back."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.syntax.function_names import with_bare_names
from datasmart_xl.tools.refreshing.saved_look import saved_look
from datasmart_xl.workbook.edits import (
    AddSheet,
    Clear,
    DeleteName,
    DeleteSheet,
    Edit,
    SetFormula,
    SetName,
    SetValues,
    Wipe,
)
from datasmart_xl.workbook.formula_text import shifted
from datasmart_xl.workbook.snapshot import Snapshot

CellEdit = SetValues | SetFormula | Clear


def overwrites(book: Snapshot, edits: Sequence[Edit]) -> list[CellEdit]:
    """The edits that change cells of sheets that `book` already has, except in parts that they first wipe."""
    wiped = [edit.area for edit in edits if isinstance(edit, Wipe)]
    changes = (edit for edit in edits if isinstance(edit, CellEdit) and book.has_sheet(edit.area.sheet))
    return [edit for edit in changes if not any(area.overlap(edit.area) == edit.area for area in wiped)]


def cells_written(edits: Sequence[Edit], areas: Collection[Area]) -> int:
    """How many cells within these areas the edits fill."""
    inside = [edit for edit in edits if isinstance(edit, CellEdit) and any(map(edit.area.overlap, areas))]
    rows = (row for edit in inside if isinstance(edit, SetValues) for row in edit.rows)
    formulas = sum(edit.area.size for edit in inside if isinstance(edit, SetFormula))
    return formulas + sum(cell is not None for row in rows for cell in row)


def cells_filled(book: Snapshot, areas: Collection[Area]) -> int:
    return sum(1 for area in areas for _ in book.sheet(area.sheet).filled(area))


def undo_edits(book: Snapshot, edits: Sequence[Edit]) -> list[Edit]:
    """Edits that bring back the sheets, cells and names of `book`, however many of `edits` were applied."""
    undo: list[Edit] = [DeleteSheet(edit.name) for edit in edits if isinstance(edit, AddSheet)]
    wipes = [edit for edit in edits if isinstance(edit, Wipe)]
    undo += [*wipes, *undo_cells(book, edits)]
    for area in (wipe.area for wipe in wipes):
        constants, formulas = _contents(book, area)
        undo += [*_filled_columns(constants), *formulas, *saved_look(book, area)]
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
        constants, found = _contents(book, area)
        undo.append(constants)
        formulas += found
    return undo + formulas


def _contents(book: Snapshot, area: Area) -> tuple[SetValues, list[SetFormula]]:
    rows, formulas = book.rows(area), list(_formulas_in(book, area))
    for formula in formulas:
        if covered := formula.area.overlap(area):
            for row in rows[covered.top - area.top : covered.bottom - area.top + 1]:
                row[covered.left - area.left : covered.right - area.left + 1] = [None] * covered.width
    return SetValues(area, rows), formulas


def _filled_columns(constants: SetValues) -> Iterator[SetValues]:
    """Each column down to its last constant. Most of a result is formulas under a header."""
    for at, cells in enumerate(zip(*constants.rows, strict=True)):
        if height := max((row for row, cell in enumerate(cells, 1) if cell is not None), default=0):
            yield SetValues(constants.area.part(0, at, height, 1), list(zip(cells[:height])))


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
