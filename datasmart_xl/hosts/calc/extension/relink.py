"""Excel saves a call of its add-in as `[1]!LOF(…)`. When such a workbook opens, the calls become ours."""

import re
from typing import Any

import unohelper
from com.sun.star.task import XJob

from .child import SETTINGS
from .office import assign, constant
from .pooled_text import pool

_NAMES = "|".join(SETTINGS["functions"])
_TEXT_OR_LINK = re.compile(rf""""[^"]*"|'[^']*'|\[\d+\]!({_NAMES})(?=\()""", re.IGNORECASE)


class Relink(unohelper.Base, XJob):
    def __init__(self, *_: Any) -> None:
        """LibreOffice passes its context, which is not needed."""

    def execute(self, arguments: Any) -> None:
        environment = next(each.Value for each in arguments if each.Name == "Environment")
        document = next(each.Value for each in environment if each.Name == "Model")
        if not hasattr(document, "Sheets"):
            return
        was_modified = document.isModified()
        if sum(map(_relink, document.Sheets)):
            document.calculate()
            document.setModified(was_modified)
        pool(document)


def _relink(sheet: Any) -> int:
    """How many formulas changed."""
    formulas = sheet.queryContentCells(constant("sheet.CellFlags.FORMULA"))
    if not formulas.Count:
        return 0
    linked, changed = formulas.findAll(assign(formulas.createSearchDescriptor(), SearchString="]!")), 0
    for cell in linked.Cells if linked else ():
        old = cell.Formula
        new = _TEXT_OR_LINK.sub(lambda found: SETTINGS["prefix"] + found[1] if found[1] else found[0], old)
        if new == old:
            continue
        changed += 1
        if old.startswith("{"):
            array = sheet.createCursorByRange(cell)
            array.collapseToCurrentArray()
            array.setArrayFormula(new[1:-1])
        else:
            cell.setFormula(new)
    return changed
