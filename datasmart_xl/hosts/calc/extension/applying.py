"""Applies a tool's edits to a document, all or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import unohelper
from com.sun.star.document import XUndoAction

from .charts import add_chart
from .child import Failure
from .office import (
    POINT,
    assign,
    cells_of,
    color,
    constant,
    digit_width,
    enum,
    later,
    number_format,
    service,
    struct,
    used_end,
)
from .origins import RECALCULATION
from .pooled_text import pool
from .scales import add_color_scale

_CONTENTS = sum(constant(f"sheet.CellFlags.{kind}") for kind in ("VALUE", "DATETIME", "STRING", "FORMULA"))
_LOOKS = sum(constant(f"sheet.CellFlags.{kind}") for kind in ("HARDATTR", "STYLES"))
_ALL_OPCODES = 0x7FFFFFFF
_PIXEL = 0.75 * POINT
_ONE_PAGE = "DataSmart summary"
# A colour scale empties its cells, filling copies formats, and a chart is placed by its cells' final size.
_STAGES = {"AddSheet": -2, "Wipe": -2, "ColorScale": -1, "Format": 1, "AddChart": 2, "DeleteSheet": 3}


def apply(document: Any, edits: Sequence[Any], title: str, undo: Sequence[Any] = ()) -> None:
    """The edits become one step in Calc's own Undo, which also takes them back if one fails.

    Calc cannot undo the replacing of charts, so Refresh stays out of Undo, and `undo` takes that back.
    """
    added = [edit for edit in edits if edit.edit == "AddSheet"]
    # The copy that the tool has checked does not show these two, and Calc's API ignores them.
    if document.isReadonly():
        raise Failure("The workbook is open read-only. Choose Edit > Edit Mode, and try again.")
    if added and document.isProtected():
        raise Failure("The workbook's structure is protected, so no sheet can be added. Unprotect it first.")
    if any(edit.edit == "Wipe" for edit in edits):
        _replace(document, edits, undo)
        return
    editor, ordered = _Editor(document, edits), _in_stages(edits)
    making = [edit for edit in ordered if editor.makes_new_sheet(edit)]
    sheets = _NewSheets(document, making, title)
    try:
        with _undrawn(document):
            if making:
                with _without_history(document):
                    editor.apply(making)
                    # Left until Calc is idle, this would put steps above ours in Undo.
                    pool(document)
                    editor.show_new_sheets()
            with _one_step(document, title):
                if making:
                    document.UndoManager.addUndoAction(sheets)
                editor.apply([edit for edit in ordered if not editor.makes_new_sheet(edit)])
    except BaseException:
        if making:
            sheets.remove()
        raise


def _in_stages(edits: Sequence[Any]) -> list[Any]:
    return sorted(edits, key=lambda edit: _STAGES.get(edit.edit, 0))


def _replace(document: Any, edits: Sequence[Any], undo: Sequence[Any]) -> None:
    with _undrawn(document), _without_history(document):
        editor = _Editor(document, edits)
        try:
            editor.apply(_in_stages(edits))
        except BaseException:
            for edit in _in_stages(undo):
                with suppress(Exception):
                    editor.apply([edit])
            document.calculate()
            raise
        pool(document)
        editor.show_new_sheets()
        editor.show(next(edit.area.sheet for edit in edits if edit.edit == "Wipe"))


class _NewSheets(unohelper.Base, XUndoAction):
    """New sheets and all that is on them, as one action."""

    def __init__(self, document: Any, edits: Sequence[Any], title: str) -> None:
        self._document, self.Title = document, title
        self._names = [edit.name for edit in edits if edit.edit == "AddSheet"]

    def remove(self) -> None:
        with _without_history(self._document):
            for name in reversed(self._names):
                if self._document.Sheets.hasByName(name):
                    self._document.Sheets.removeByName(name)

    def undo(self) -> None:
        """Removing a summary clears Calc's Undo steps, and Calc crashes if one of them is still running."""
        later(self.remove)

    def redo(self) -> None:
        """Calc never calls this, since `undo` leaves no step to redo."""


@contextmanager
def _without_history(document: Any) -> Iterator[None]:
    """Calc crashes on undoing its own record of a tool's charts. Switching that off forgets earlier steps."""
    was_enabled, document.IsUndoEnabled = document.IsUndoEnabled, False
    try:
        yield
    finally:
        document.IsUndoEnabled = was_enabled
        document.UndoManager.reset()


@contextmanager
def _one_step(document: Any, title: str) -> Iterator[None]:
    history = document.UndoManager
    before = history.AllUndoActionTitles
    history.enterUndoContext(title)
    try:
        yield
    except BaseException:
        history.leaveUndoContext()
        if history.AllUndoActionTitles != before:
            history.undo()
            history.clearRedo()
        raise
    history.leaveUndoContext()


@contextmanager
def _undrawn(document: Any) -> Iterator[None]:
    """Under manual calculation, a new array formula would read formulas that have no value yet as 0."""
    automatic = document.isAutomaticCalculationEnabled()
    document.enableAutomaticCalculation(True)
    document.addActionLock()
    try:
        yield
        document.calculate()
    finally:
        document.enableAutomaticCalculation(automatic)
        document.removeActionLock()


@cache
def _excel_spellings() -> Any:
    language = constant("sheet.FormulaLanguage.OOXML")
    return service("sheet.FormulaOpCodeMapper").getAvailableMappings(language, _ALL_OPCODES)


def _holds(area: Any, row: int, column: int) -> bool:
    return area.top <= row <= area.bottom and area.left <= column <= area.right


class _Editor:
    def __init__(self, document: Any, edits: Sequence[Any]) -> None:
        self._document = document
        self._added = [edit for edit in edits if edit.edit == "AddSheet"]
        self._wiped = [edit.area for edit in edits if edit.edit == "Wipe"]
        self._parser = assign(
            document.createInstance("com.sun.star.sheet.FormulaParser"),
            CompileEnglish=True,
            FormulaConvention=constant("sheet.AddressConvention.XL_OOX"),
            OpCodeMap=_excel_spellings(),
        )
        self._actions: dict[str, Callable[[Any], None]] = {
            "AddSheet": self._add_sheet,
            "DeleteSheet": lambda edit: document.Sheets.removeByName(edit.name),
            "SetValues": self._set_values,
            "SetFormula": self._set_formula,
            "Clear": lambda edit: self._editable(edit.area).clearContents(_CONTENTS),
            "Wipe": self._wipe,
            "Format": self._format,
            "SetPage": self._set_page,
            "FreezeRows": self._freeze_rows,
            "ColorScale": lambda edit: add_color_scale(document, edit),
            "AddChart": lambda edit: add_chart(document, edit),
            "SetName": self._set_name,
            "DeleteName": self._delete_name,
        }

    def apply(self, edits: Sequence[Any]) -> None:
        for edit in edits:
            RECALCULATION.forget()
            self._actions[edit.edit](edit)

    def makes_new_sheet(self, edit: Any) -> bool:
        if edit.edit == "SetName":
            return any(added.name == edit.sheet for added in self._added)
        return edit.edit == "AddSheet" or (hasattr(edit, "area") and self._is_new(edit.area))

    def show(self, name: str) -> None:
        view = self._document.CurrentController
        view.select(self._document.Sheets[name].getCellByPosition(0, 0))
        view.select(self._document.createInstance("com.sun.star.sheet.SheetCellRanges"))
        view.FirstVisibleColumn = view.FirstVisibleRow = 0

    def show_new_sheets(self) -> None:
        view = self._document.CurrentController
        for edit in reversed(self._added):
            self.show(edit.name)
            if not edit.gridlines:
                # The view's ShowGrid would change every sheet.
                service("frame.DispatchHelper").executeDispatch(view.Frame, ".uno:ToggleSheetGrid", "", 0, ())

    def _add_sheet(self, edit: Any) -> None:
        sheets = self._document.Sheets
        sheets.insertNewByName(edit.name, sheets.Count)

    def _is_new(self, area: Any) -> bool:
        return any(edit.name == area.sheet for edit in self._added) or any(
            each.sheet == area.sheet and _holds(each, area.top, area.left) for each in self._wiped
        )

    def _wipe(self, edit: Any) -> None:
        cells = cells_of(self._document, edit.area)
        sheet = cells.Spreadsheet
        for shape in list(sheet.DrawPage):
            corner = getattr(shape.Anchor, "CellAddress", None)
            if (
                shape.Name.startswith(edit.chart_name)
                and corner
                and _holds(edit.area, corner.Row + 1, corner.Column + 1)
            ):
                sheet.DrawPage.remove(shape)
        # Filling skips hidden rows and columns.
        if sheet.createFilterDescriptor(False).FilterFields:
            sheet.filter(sheet.createFilterDescriptor(True))
        cells.Columns.IsVisible = cells.Rows.IsVisible = True
        cells.merge(False)
        cells.clearContents(_CONTENTS + _LOOKS)

    def _editable(self, area: Any) -> Any:
        """Most calls ignore protection or half an array without a word, but `setDataArray` refuses them."""
        cells = cells_of(self._document, area)
        if not self._is_new(area):
            used = used_end(cells.Spreadsheet)
            height = max(min(area.bottom, used.EndRow + 1) - area.top, 0) + 1
            width = max(min(area.right, used.EndColumn + 1) - area.left, 0) + 1
            cells.getCellRangeByPosition(0, 0, width - 1, height - 1).setDataArray((("",) * width,) * height)
        return cells

    def _set_values(self, edit: Any) -> None:
        cells = cells_of(self._document, edit.area)
        cells.setDataArray(edit.rows)
        for row, column, error in edit.errors:
            cells.getCellByPosition(column, row).setFormula(f"={error}")
        for row, column in edit.logicals:
            cells.getCellByPosition(column, row).NumberFormat = number_format(self._document, "BOOLEAN")

    def _set_formula(self, edit: Any) -> None:
        cells = self._editable(edit.area)
        corner = cells.getCellByPosition(0, 0)
        tokens = self._parser.parseFormula(edit.formula, corner.CellAddress)
        height, width = cells.Rows.Count, cells.Columns.Count
        if edit.kind != "fill":
            cells.setArrayTokens(tokens)
        elif self._is_new(edit.area):
            corner.setTokens(tokens)
            cells.getCellRangeByPosition(0, 0, width - 1, 0).fillAuto(enum("sheet.FillDirection.TO_RIGHT"), 1)
            cells.fillAuto(enum("sheet.FillDirection.TO_BOTTOM"), 1)
        else:
            # Filling would skip filtered rows and overwrite the user's formats.
            for row in range(height):
                for column in range(width):
                    cells.getCellByPosition(column, row).setTokens(tokens)

    def _format(self, edit: Any) -> None:
        cells = cells_of(self._document, edit.area)
        weights = {True: constant("awt.FontWeight.BOLD"), False: constant("awt.FontWeight.NORMAL")}
        slants = {True: enum("awt.FontSlant.ITALIC"), False: enum("awt.FontSlant.NONE")}
        assign(
            cells,
            NumberFormat=edit.number_format and number_format(self._document, edit.number_format),
            CharWeight=weights.get(edit.bold),
            CharPosture=slants.get(edit.italic),
            CharHeight=edit.font_size,
            CharColor=color(edit.color),
            CellBackColor=color(edit.fill),
            HoriJustify=edit.align and enum(f"table.CellHoriJustify.{edit.align.upper()}"),
            VertJustify=edit.vertical and constant(f"table.CellVertJustify2.{edit.vertical.upper()}"),
            IsTextWrapped=edit.wrap,
            ParaIndent=edit.indent and round(9 * edit.indent * _PIXEL),
        )
        if edit.rule:
            cells.BottomBorder2 = struct("table.BorderLine2", Color=color(edit.rule), LineWidth=round(_PIXEL))
        if edit.merge:
            cells.merge(True)
        if edit.width is not None:
            # A width counts digits of the default font, and a column adds 5 pixels.
            cells.Columns.Width = round(digit_width(self._document) * edit.width + 5 * _PIXEL)
        if edit.height is not None:
            cells.Rows.Height = round(edit.height * POINT)
        if edit.hidden:
            cells.Columns.IsVisible = False

    def _set_page(self, edit: Any) -> None:
        styles = self._document.StyleFamilies["PageStyles"]
        if not styles.hasByName(_ONE_PAGE):
            styles.insertByName(_ONE_PAGE, self._document.createInstance("com.sun.star.style.PageStyle"))
            assign(styles[_ONE_PAGE], ScaleToPagesX=1, ScaleToPagesY=1, HeaderIsOn=False, FooterIsOn=False)
        cells = cells_of(self._document, edit.area)
        cells.Spreadsheet.PageStyle = _ONE_PAGE
        cells.Spreadsheet.setPrintAreas((cells.RangeAddress,))

    def _freeze_rows(self, edit: Any) -> None:
        view = self._document.CurrentController
        shown, view.ActiveSheet = view.ActiveSheet, self._document.Sheets[edit.area.sheet]
        view.freezeAtPosition(0, edit.area.bottom)
        view.ActiveSheet = shown

    def _names(self, sheet: str | None) -> Any:
        return (self._document if sheet is None else self._document.Sheets[sheet]).NamedRanges

    def _set_name(self, edit: Any) -> None:
        names = self._names(edit.sheet)
        sheet = 0 if edit.sheet is None else self._document.Sheets[edit.sheet].RangeAddress.Sheet
        base = struct("table.CellAddress", Sheet=sheet)
        flags = constant("sheet.NamedRangeFlag.HIDDEN") if edit.hidden else 0
        if names.hasByName(edit.name):
            names.getByName(edit.name).setType(flags)
            names.getByName(edit.name).setReferencePosition(base)
        else:
            names.addNewByName(edit.name, "0", base, flags)
        names.getByName(edit.name).setTokens(self._parser.parseFormula(edit.formula, base))

    def _delete_name(self, edit: Any) -> None:
        names = self._names(edit.sheet)
        if names.hasByName(edit.name):
            names.removeByName(edit.name)
