"""Applies edits to a workbook in memory, and saves the result by patching a copy of its file."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.engine.affected_sheets import sheets_reached
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.spills import positions
from datasmart_xl.engine.syntax.function_names import our_functions, with_bare_names
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.file.archive import Archive
from datasmart_xl.hosts.file.links import drop_unused_link, has_link
from datasmart_xl.hosts.file.sheet_part import Layout, empty_sheet, set_selected, write_sheet
from datasmart_xl.hosts.file.styles_part import StylesPart, look_of
from datasmart_xl.hosts.file.workbook_part import WorkbookPart
from datasmart_xl.workbook import edits
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.snapshot import DefinedName, Snapshot

_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\\x00-\x1f]{1,31}(?<!')")
_LONGEST_TEXT, _LONGEST_FORMULA, _LONGEST_QUOTE = 32_767, 8_192, 255


class Editor:
    def __init__(self, snapshot: Snapshot, refresh: bool = False) -> None:
        self.calculator = Calculator(snapshot, refresh)
        self.book = self.calculator.book
        self._saved, self._refresh = snapshot, refresh
        self._archive = Archive(snapshot.package)
        self._layouts: defaultdict[str, Layout] = defaultdict(Layout)
        self._added: dict[str, edits.AddSheet] = {}
        self._deleted: list[str] = []
        self._shown: str | None = None
        self._changed_sheets: set[str] = set()
        self._changed_names: set[str] = set()
        self._wrote_calls = False

    def apply(self, edit: edits.Edit) -> None:
        match edit:
            case edits.AddSheet():
                self._add_sheet(edit)
            case edits.DeleteSheet():
                self._delete_sheet(self.book.sheet_name(edit.name))
            case edits.SetName():
                scope = edit.sheet and self.book.sheet_name(edit.sheet)
                self.book.set_name(DefinedName(edit.name, edit.formula, scope, edit.hidden))
                self._changed_names.add(edit.name)
            case edits.DeleteName():
                self.book.delete_name(edit.name, edit.sheet)
                self._changed_names.add(edit.name)
            case edits.SetValues():
                self._refuse_long_text(edit)
                self.calculator.set_rows(self._cells_to_change(edit), edit.rows)
            case edits.SetFormula():
                self._refuse_long_formula(edit)
                self._wrote_calls = self._wrote_calls or bool(our_functions(edit.formula))
                self.calculator.set_formula(
                    self._cells_to_change(edit), with_bare_names(edit.formula), edit.kind, edit.values
                )
            case edits.Clear():
                self.calculator.clear(self._cells_to_change(edit))
            case edits.Wipe():
                self._wipe(edit)
            case edits.Format():
                self._format(edit)
            case edits.SetPage():
                self._layout(edit.area).is_one_page = True
                self.apply(edits.SetName(edits.PRINT_AREA, f"={edit.area.reference()}", edit.area.sheet))
            case edits.FreezeRows():
                self._layout(edit.area).frozen_rows = edit.area.bottom
            case edits.ColorScale():
                self._layout(edit.area).color_scales.append(edit)
            case edits.AddChart():
                self._layout(edit.area).charts.append(edit)

    def show(self, sheet: str) -> None:
        self._shown = self.book.sheet_name(sheet)

    def calculate(self) -> None:
        """All that the edits affect or that has no saved value; with `refresh`, our formulas too."""
        if "_styles" in vars(self):
            self.book.styles = self._styles.styles
        book, calculator = self.book, self.calculator
        if used := self._names_in_use():
            calculator.redefine(used)
        changed = self._changed_sheets | set(filter(book.may_lack_values, book.sheet_names))
        words = [*used, *(f"{name}(" for name in all_functions() if self._refresh)]
        # Nothing in the saved sheets can refer to a new one.
        is_contained = not words and changed <= self._added.keys()
        calculator.calculate(sorted(changed) if is_contained else sheets_reached(book, changed, words))

    def save(self, destination: Path) -> None:
        with self._saved.package.reading():
            self._patch()
        self._archive.save(destination)

    def _patch(self) -> None:
        book, saved, workbook = self.book, self._saved, WorkbookPart(self._archive, self.book)
        for name in self._deleted:
            workbook.delete_sheet(name)
        parts = {name: part for name, part in saved.sheet_parts.items() if name not in self._deleted}
        parts |= {
            name: workbook.add_sheet(name, empty_sheet(edit.gridlines)) for name, edit in self._added.items()
        }
        for name, part in parts.items():
            if book.touched[name] or name in self._layouts or name in book.added:
                write_sheet(self._archive, part, book, name, self._layouts[name], lambda: workbook.spill_mark)
        if self._changed_names or self._deleted:
            workbook.write_names()
        if self._shown:
            workbook.show(self._shown)
            for name, part in (self._other_sheets() | parts).items():
                set_selected(self._archive, part, name == self._shown)
        if self._deleted or self._formulas_changed():
            workbook.drop_calculation_chain()
            drop_unused_link(self._archive, saved.workbook_part)
        # In a linked workbook the add-in binds bare names only once Excel shows them as #NAME?.
        is_mixed = self._wrote_calls and has_link(saved.package, saved.workbook_part)
        if is_mixed or self.calculator.causes or self.calculator.errors():
            workbook.calculate_on_load()

    def _other_sheets(self) -> dict[str, str]:
        """The parts of chart, dialog and macro sheets, under names that no worksheet can have."""
        links = self._saved.package.relationships(self._saved.workbook_part)
        kinds = ("chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")
        return {f"/{link.target}": link.target for link in links if link.kind in kinds}

    def _formulas_changed(self) -> bool:
        """On a sheet that the file already had."""
        return any(
            self._saved.sheet(name).formulas != self.book.sheet(name).formulas
            for name, cells in self.book.touched.items()
            if cells and name not in self._added
        )

    def _names_in_use(self) -> set[str]:
        """The changed names that a formula may use. Ours and Solver's are hidden, and none does."""
        shown = {name.name.casefold() for name in self._saved.names + self.book.names if not name.hidden}
        used = {name.casefold() for name in self._changed_names - {edits.PRINT_AREA}} & shown
        while more := {
            name.name.casefold()
            for name in self.book.names
            if name.name.casefold() not in used
            and any(each.body.casefold() in used for each in tokens(name.formula))
        }:
            used |= more
        return used

    def _add_sheet(self, edit: edits.AddSheet) -> None:
        if not _SHEET_NAME.fullmatch(edit.name) or self.book.has_sheet(edit.name):
            raise InputError(f'A new sheet cannot be named "{edit.name}": the name is taken or not allowed.')
        self.book.add_sheet(edit.name)
        if not self._added:
            self._shown = edit.name
        self._added[edit.name] = edit

    def _delete_sheet(self, name: str) -> None:
        if len(self.book.sheet_names) == 1:
            raise InputError("A workbook must keep at least one sheet.")
        self.book.delete_sheet(name)
        self._layouts.pop(name, None)
        self._changed_sheets.discard(name)
        if not self._added.pop(name, None):
            self._deleted.append(name)
        kept = [each for each in (self._shown, self._saved.active_sheet) if each in self.book.sheet_names]
        visible = (each for each in self.book.sheet_names if not self.book.sheet(each).hidden)
        self._shown = kept[0] if kept else next(visible, self.book.sheet_names[0])

    def _layout(self, area: Area) -> Layout:
        name = self.book.sheet_name(area.sheet)
        if name not in self._added and name not in self._saved.sheet_parts:
            raise InputError(f"{name} is a chart or dialog sheet, and has no cells.")
        if area.bottom > MAX_ROWS or area.right > MAX_COLUMNS:
            raise InputError(
                f"A block of {area.height:,} by {area.width:,} cells does not fit at {area.cell()}."
            )
        return self._layouts[name]

    def _cells_to_change(self, edit: edits.SetValues | edits.SetFormula | edits.Clear | edits.Wipe) -> Area:
        self._layout(edit.area)
        area = replace(edit.area, sheet=self.book.sheet_name(edit.area.sheet))
        for table in self.book.tables:
            # The table's own part repeats its headers, and Excel repairs a file in which they differ.
            if table.header_rows and (header := table.area.part(height=1).overlap(area)):
                raise InputError(f"{header} is in the header of the table {table.name}. Pick other cells.")
        self._changed_sheets.add(area.sheet)
        return area

    def _wipe(self, edit: edits.Wipe) -> None:
        area = self._cells_to_change(edit)
        self.calculator.clear(area)
        self._layout(area).wipes.append(area)
        sheet = self.book.sheet(area.sheet)
        sheet.restyle(area, lambda _: 0)
        self.book.touch(sheet, positions(area))

    def _refuse_long_text(self, edit: edits.SetValues) -> None:
        if any(isinstance(cell, str) and len(cell) > _LONGEST_TEXT for row in edit.rows for cell in row):
            raise InputError(
                f"A text for {edit.area} is over the {_LONGEST_TEXT:,} characters that a cell holds."
            )

    def _refuse_long_formula(self, edit: edits.SetFormula) -> None:
        """Excel would call the file damaged."""
        texts = (each.body[1:-1].replace('""', '"') for each in tokens(edit.formula) if each.kind == "text")
        if len(edit.formula) > _LONGEST_FORMULA or max(map(len, texts), default=0) > _LONGEST_QUOTE:
            raise InputError(
                f"The formula for {edit.area} is too long for Excel, which takes {_LONGEST_FORMULA:,} "
                f"characters, and {_LONGEST_QUOTE} between one pair of quotes."
            )

    @cached_property
    def _styles(self) -> StylesPart:
        return StylesPart(self._archive, self._saved.workbook_part)

    def _format(self, edit: edits.Format) -> None:
        area, layout = edit.area, self._layout(edit.area)
        if edit.merge and area.size > 1:
            layout.merges.append(area)
        if edit.width is not None:
            for column in range(area.left, area.right + 1):
                layout.set_width(column, edit.width)
        if edit.hidden:
            for column in range(area.left, area.right + 1):
                layout.columns[column]["hidden"] = "1"
        if edit.height is not None:
            for row in range(area.top, area.bottom + 1):
                layout.set_height(row, edit.height)
        if look := look_of(edit):
            self._restyle(area, look, layout)

    def _restyle(self, area: Area, look: edits.Format, layout: Layout) -> None:
        sheet, restyled = self.book.sheet(area.sheet), self._styles.restyled
        is_columns, is_rows = area.height == MAX_ROWS, area.width == MAX_COLUMNS
        parts = [area]
        if is_columns or is_rows:
            styled = {(row, at) for row, own in sheet.styles.items() for at in own if area.contains(row, at)}
            parts = [Area.at(sheet.name, *cell) for cell in sorted({*sheet.filled(area), *styled})]
        for part in parts:
            sheet.restyle(part, lambda style: restyled(style, look))
            self.book.touch(sheet, positions(part))
        if is_columns:
            for column in range(area.left, area.right + 1):
                style = sheet.column_styles[column] = restyled(sheet.column_styles.get(column, 0), look)
                layout.columns[column]["style"] = str(style)
        elif is_rows:
            for row in range(area.top, area.bottom + 1):
                style = sheet.row_styles[row] = restyled(sheet.row_styles.get(row, 0), look)
                layout.rows[row] |= {"s": str(style), "customFormat": "1"}
