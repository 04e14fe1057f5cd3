"""Puts a new result in the place of the old one, so that references to its sheets stay alive."""

from collections.abc import Sequence

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.declaration import Outcome
from datasmart_xl.tools.core.undo import cells_filled
from datasmart_xl.tools.refreshing.record import Record
from datasmart_xl.workbook.edits import AddSheet, Edit, Format, SetFormula, SetValues, Wipe
from datasmart_xl.workbook.snapshot import Snapshot
from datasmart_xl.workbook.styles import CellStyle, is_date_format


def in_place(book: Snapshot, record: Record, outcome: Outcome) -> list[Edit]:
    """The outcome's edits for sheets that are already there. The user's cells around the result stay."""
    assert outcome.layout is not None
    old = {key: _with_spills(book, area) for key, area in record.layout.parts.items()}
    new = {key: area for key, area in outcome.layout.parts.items() if book.has_sheet(area.sheet)}
    wipes = []
    for key in old | new:
        areas = [parts[key] for parts in (old, new) if key in parts]
        # A part that the user has moved to another sheet is theirs now.
        area = _around([each for each in areas if each.sheet == areas[-1].sheet])
        _refuse_if_taken(book, area, [each for each in old.values() if each.sheet == area.sheet], record)
        wipes.append(Wipe(area))
    kept = [edit for edit in outcome.edits if not (isinstance(edit, AddSheet) and book.has_sheet(edit.name))]
    return [*wipes, *kept]


def has_additions(book: Snapshot, record: Record) -> bool:
    """Whether the result's own cells hold more than the tool and its inputs account for."""
    filled = cells_filled(book, record.layout.parts.values())
    return filled > record.filled + sum(sum(map(is_blank, each.suggested)) for each in record.layout.inputs)


def edited(book: Snapshot, edits: Sequence[Edit]) -> Snapshot:
    """The workbook's values and number formats after these edits, for a result that is made from another."""
    calculator = Calculator(book)
    draft = calculator.book
    draft.styles = list(book.styles) or [CellStyle()]
    for edit in edits:
        match edit:
            case AddSheet():
                draft.add_sheet(edit.name)
            case Wipe():
                calculator.clear(edit.area)
                draft.sheet(edit.area.sheet).restyle(edit.area, lambda _: 0)
            case SetValues():
                calculator.set_rows(edit.area, edit.rows)
            case SetFormula():
                calculator.set_formula(edit.area, edit.formula, edit.kind, edit.values)
            case Format(number_format=str(code), area=area):
                draft.styles.append(CellStyle(code, is_date_format(code)))
                draft.sheet(area.sheet).restyle(area, lambda _: len(draft.styles) - 1)
    return draft


def _with_spills(book: Snapshot, area: Area) -> Area:
    """In Excel a result grows past the cells that it was given."""
    arrays = book.sheet(area.sheet).arrays
    return _around([area, *(each.area for at, each in arrays.items() if each.area and area.contains(*at))])


def _around(areas: Sequence[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*((a.top, a.left, a.bottom, a.right) for a in areas), strict=True)
    return Area(areas[0].sheet, min(tops), min(lefts), max(bottoms), max(rights))


def _refuse_if_taken(book: Snapshot, area: Area, ours: Sequence[Area], record: Record) -> None:
    if area in ours:
        return
    for position in book.sheet(area.sheet).filled(area):
        if not any(each.contains(*position) for each in ours):
            raise InputError(
                f"{record.sheet} was not refreshed, because it now needs {area}, and "
                f"{Area.at(area.sheet, *position)} holds something of yours. Move that away first."
            )
