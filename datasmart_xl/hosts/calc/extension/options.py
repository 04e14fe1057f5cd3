"""The one options dialog, laid out from a tool's fields."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import unohelper
from com.sun.star.sheet import XRangeSelectionListener
from com.sun.star.uno import Exception as UnoException

from .child import CHILD
from .column_list import ColumnList
from .office import Areas, corners, later, properties
from .windows import BUTTON_WIDTH, CANCEL, LINE, MARGIN, MUTED, OK, WARNING, Window

_WIDTH, _LABEL_WIDTH, _PICK_WIDTH = 380, 92, 34
_LEFT = MARGIN + _LABEL_WIDTH
_FIELD_WIDTH = _WIDTH - MARGIN - _LEFT
_TEXT_LINE, _CHARACTER = 9, 3.5
# With more fields than this, their help is shown only as tips, so that the dialog fits a small screen.
_FIELDS_WITH_HELP, _FIELDS_A_LIST = 9, 5


class OptionsDialog:
    """`accept` gets the fields' texts by name, and returns the job's status if the user can put it right.

    `suggest` gives the form again, as it would be if these areas had been selected.
    """

    def __init__(
        self,
        document: Any,
        form: Any,
        accept: Callable[[dict[str, str]], Any],
        suggest: Callable[[Areas], Any],
    ) -> None:
        self._document, self._accept, self._suggest = document, accept, suggest
        self._picking: Callable[[], None] | None = None
        self._lay_out(form, {})

    def show(self) -> None:
        """After a refusal the dialog comes back as it was filled in."""
        while self._window.dialog.execute() == OK:
            refusal = self._accept(self._values())
            if not refusal:
                break
            if refusal.question:
                self._ask(refusal.question, refusal.text)
        picking, self._picking = self._picking, None
        if picking:
            picking()
        else:
            self._window.dialog.dispose()

    def _texts(self) -> dict[str, str]:
        return {name: read() for name, read in self._readers.items()}

    def _values(self) -> dict[str, str]:
        values = self._texts()
        for field in self._form.fields:
            if field.columns:
                values |= CHILD.ask("column_values", field, *self._lists[field.name].choices())
        return values

    def _ask(self, field: Any, question: str) -> None:
        """Puts the field that answers a question last, right above the question."""
        typed = self._texts() | {field.name: field.value}
        choices = {name: listed.choices() for name, listed in self._lists.items()}
        self._form.fields = [*(other for other in self._form.fields if other.name != field.name), field]
        self._window.dialog.dispose()
        self._lay_out(self._form, typed, question)
        for name, listed in self._lists.items():
            listed.set_choices(*choices[name])

    def _lay_out(self, form: Any, typed: dict[str, str], question: str = "") -> None:
        self._form, self._window = form, Window(form.title, _WIDTH)
        self._readers: dict[str, Callable[[], str]] = {}
        y = 2 * MARGIN + self._add_text(form.help, MARGIN, MARGIN)
        self._lists: dict[str, ColumnList] = {}
        crowd = sum(_FIELDS_A_LIST if field.columns else 1 for field in form.fields)
        for field in form.fields:
            if field.columns:
                self._lists[field.name] = ColumnList(self._window, field, MARGIN, y, _WIDTH - 2 * MARGIN)
                y += self._lists[field.name].height + 5
                continue
            y += self._add_field(field, typed.get(field.name, field.value), y) + 1
            if crowd <= _FIELDS_WITH_HELP:
                y += self._add_text(field.help, _LEFT, y, TextColor=MUTED)
            y += 3
        if question:
            y += self._add_text(question, MARGIN, y, TextColor=WARNING)
        x = _WIDTH - MARGIN - BUTTON_WIDTH
        button = partial(self._window.add, "Button", y=y + 4, width=BUTTON_WIDTH, height=LINE)
        button(x - BUTTON_WIDTH - 4, Label="OK", PushButtonType=OK, DefaultButton=True)
        button(x, Label="Cancel", PushButtonType=CANCEL)
        self._window.create(self._document.CurrentController.Frame.ContainerWindow, y + 4 + LINE + MARGIN)

    def _add_text(self, text: str, x: int, y: int, **look: Any) -> int:
        width = _WIDTH - MARGIN - x
        height = _TEXT_LINE * math.ceil(len(text) * _CHARACTER / width)
        self._window.add("FixedText", x, y, width, height, Label=text, MultiLine=True, NoLabel=True, **look)
        return height

    def _add_field(self, field: Any, value: str, y: int) -> int:
        add = partial(self._window.add, HelpText=field.help)
        if field.kind == "boolean":
            state = int(value == "TRUE")
            box = add("CheckBox", _LEFT, y + 2, _FIELD_WIDTH, LINE - 3, Label=field.label, State=state)
            self._readers[field.name] = lambda: "TRUE" if box.State else "FALSE"
            return LINE - 1
        add("FixedText", MARGIN, y + 3, _LABEL_WIDTH - 2, LINE - 3, Label=field.label)
        height, choices = LINE, tuple(field.choices)
        if field.kind == "choice":
            # A choice with no default can be left empty.
            choices = choices if value in choices else (value, *choices)
            control = add("ListBox", _LEFT, y, _FIELD_WIDTH, LINE, Dropdown=True, LineCount=12)
            control.addItems(choices, 0)
            control.Model.SelectedItems = (choices.index(value),)
            self._readers[field.name] = lambda: choices[control.Model.SelectedItems[0]]
            return LINE
        if field.kind == "lines":
            height = 5 * _TEXT_LINE + 4
            control = add("Edit", _LEFT, y, _FIELD_WIDTH, height, MultiLine=True, AutoVScroll=True)
        elif field.kind in ("range", "ranges"):
            width = _FIELD_WIDTH - _PICK_WIDTH - 2
            control = add("Edit", _LEFT, y, width, LINE)
            self._window.button(
                "Pick…", _LEFT + width + 2, y, _PICK_WIDTH, lambda: self._pick(field, control)
            )
        elif choices:
            control = add("ComboBox", _LEFT, y, _FIELD_WIDTH, LINE, Dropdown=True, LineCount=12)
            control.addItems(choices, 0)
        else:
            control = add("Edit", _LEFT, y, _FIELD_WIDTH, LINE)
        control.Model.Text = value
        self._readers[field.name] = lambda: control.Model.Text
        return height

    def _pick(self, field: Any, control: Any) -> None:
        """The sheet takes no clicks under a modal dialog, so the dialog closes and then comes back."""

        def picked(address: str) -> None:
            if areas := self._areas(address):
                control.Model.Text = CHILD.ask("address", areas)
                if field is self._form.fields[0]:
                    self._follow(areas)
            self.show()

        self._picking = lambda: _RangePicker(self._document.CurrentController, picked).start(field)
        self._window.dialog.endExecute()

    def _follow(self, areas: Areas) -> None:
        """The first field names the data, so the suggestions that the user has not changed follow it."""
        form = self._suggest(areas)
        if form and not form.problem:
            texts = self._texts()
            suggested = {old.name: old.value for old in self._form.fields}
            typed = {name: text for name, text in texts.items() if text != suggested[name]}
            self._window.dialog.dispose()
            self._lay_out(form, typed)

    def _areas(self, address: str) -> Areas:
        try:
            found = self._document.Sheets.getCellRangesByName(address)
        except UnoException:
            return []
        return corners(self._document, [cells.RangeAddress for cells in found])


class _RangePicker(unohelper.Base, XRangeSelectionListener):
    def __init__(self, view: Any, picked: Callable[[str], None]) -> None:
        self._view, self._picked = view, picked

    def start(self, field: Any) -> None:
        several = field.kind == "ranges"
        self._view.addRangeSelectionListener(self)
        self._view.startRangeSelection(
            properties(Title=field.label, CloseOnMouseRelease=not several, MultiSelectionMode=several)
        )

    def done(self, event: Any) -> None:
        self._end(event.RangeDescriptor)

    def aborted(self, _: Any) -> None:
        self._end("")

    def disposing(self, _: Any) -> None:
        """The document has closed, and the dialog with it."""

    def _end(self, address: str) -> None:
        self._view.removeRangeSelectionListener(self)
        later(lambda: self._picked(address))
