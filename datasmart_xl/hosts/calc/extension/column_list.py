"""The list of a table's columns in the options dialog, each with its tick and its role."""

from typing import Any

import unohelper
from com.sun.star.awt import XAdjustmentListener

from .windows import LINE, MUTED, Window

_SHOWN_LINES, _PITCH = 8, 13
_NAME_WIDTH, _ROLE_WIDTH, _BAR_WIDTH, _BUTTON_WIDTH = 108, 66, 8, 34


class ColumnList(unohelper.Base, XAdjustmentListener):
    """A dialog cannot scroll a part of itself, so a few lines of controls show each column in turn."""

    def __init__(self, window: Window, field: Any, x: int, y: int, width: int) -> None:
        self._lines, self._first = field.columns, 0
        self._ticks = [line.ticked for line in self._lines]
        self._roles = [line.role for line in self._lines]
        window.add("FixedText", x, y + 3, width - 2 * _BUTTON_WIDTH - 4, LINE - 3, Label=field.label)
        for place, (label, tick) in enumerate([("None", False), ("All", True)], 1):
            left = x + width + 2 - place * (_BUTTON_WIDTH + 2)
            window.button(label, left, y, _BUTTON_WIDTH, lambda tick=tick: self._tick_all(tick))  # type: ignore[misc]
        top, count = y + LINE + 2, min(_SHOWN_LINES, len(self._lines))
        why = _NAME_WIDTH + _ROLE_WIDTH + 4
        self._controls = [
            (
                window.add("CheckBox", x, row + 2, _NAME_WIDTH - 2, _PITCH - 3),
                window.add(
                    "ListBox", x + _NAME_WIDTH, row, _ROLE_WIDTH, _PITCH - 1, Dropdown=True, LineCount=8
                ),
                window.add(
                    "FixedText", x + why, row + 2, width - why - _BAR_WIDTH - 2, _PITCH - 3, TextColor=MUTED
                ),
            )
            for row in range(top, top + count * _PITCH, _PITCH)
        ]
        if count < len(self._lines):
            sizes = {"ScrollValueMax": len(self._lines), "VisibleSize": count, "BlockIncrement": count}
            left = x + width - _BAR_WIDTH
            bar = window.add(
                "ScrollBar", left, top, _BAR_WIDTH, count * _PITCH, Orientation=1, LiveScroll=True, **sizes
            )
            bar.addAdjustmentListener(self)
        self.height = top + count * _PITCH - y
        self._show()

    def choices(self) -> tuple[list[bool], list[str]]:
        """Each column's tick and role."""
        for at, (box, roles, _) in enumerate(self._controls, self._first):
            self._ticks[at] = bool(box.Model.State)
            self._roles[at] = self._lines[at].roles[roles.Model.SelectedItems[0]]
        return self._ticks, self._roles

    def set_choices(self, ticks: list[bool], roles: list[str]) -> None:
        self._ticks, self._roles = ticks, roles
        self._show()

    def adjustmentValueChanged(self, event: Any) -> None:
        self.choices()
        self._first = min(event.Value, len(self._lines) - len(self._controls))
        self._show()

    def disposing(self, _: Any) -> None:
        """The scroll bar holds the only reference to this listener, so there is nothing to release."""

    def _tick_all(self, tick: bool) -> None:
        self.set_choices([tick] * len(self._lines), self.choices()[1])

    def _show(self) -> None:
        for at, (box, roles, why) in enumerate(self._controls, self._first):
            line = self._lines[at]
            box.Model.Label, box.Model.HelpText, box.Model.State = line.name, line.name, int(self._ticks[at])
            roles.Model.HelpText = f"The role of {line.name}"
            roles.removeItems(0, roles.ItemCount)
            roles.addItems(tuple(line.roles), 0)
            roles.Model.SelectedItems = (line.roles.index(self._roles[at]),)
            why.Model.Label = why.Model.HelpText = line.why
