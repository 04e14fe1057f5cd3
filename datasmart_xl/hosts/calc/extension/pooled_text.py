"""Makes the text in a result that also holds numbers known to `=`, SUMIF, MATCH and the lookups.

Those compare texts by their place in the document's pool of strings, and Calc's `CreateMixedMatrix` leaves an
add-in's texts out of the pool. Joining empty text to one puts it in, so such a call is put inside a formula
that does so. `workbook/formula_text.py` and `vba/Relinking.bas` take the call out again for the other hosts.
"""

from typing import Any

from .calls import array_formulas, is_one_call
from .child import SETTINGS
from .office import constant, later

_POOLING = '=LET(datasmart;{};IF(ISTEXT(datasmart);datasmart&"";datasmart))'

_due: set[str] = set()


def pool_soon(document: Any) -> None:
    """For a call in progress, during which no formula may change."""
    name = document.RuntimeUID

    def when_idle() -> None:
        _due.discard(name)
        if document.CurrentController:
            pool(document)

    if name not in _due:
        _due.add(name)
        later(when_idle)


def pool(document: Any) -> None:
    """The changes make no Undo step, and do not count as unsaved work."""
    was_modified = document.isModified()
    document.UndoManager.lock()
    try:
        # Hidden sheets hold the buttons' working cells, whose formulas join the empty text themselves.
        for sheet in (sheet for sheet in document.Sheets if sheet.IsVisible and not sheet.isProtected()):
            for cells, formula in array_formulas(sheet, SETTINGS["prefix"]):
                if _shows_unpooled_text(cells, formula):
                    cells.setArrayFormula(_POOLING.format(formula))
    finally:
        document.UndoManager.unlock()
        if document.isModified() != was_modified:
            document.setModified(was_modified)


def _shows_unpooled_text(cells: Any, formula: str) -> bool:
    name = formula.removeprefix(SETTINGS["prefix"]).partition("(")[0]
    if name in SETTINGS["text_functions"] or not is_one_call(formula, SETTINGS["prefix"]):
        return False
    has_failed = cells.getCellByPosition(0, 0).getError()
    return not has_failed and bool(cells.queryFormulaCells(constant("sheet.FormulaResult.STRING")).Count)
