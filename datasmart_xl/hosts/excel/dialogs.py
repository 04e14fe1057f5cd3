"""Lays out the dialogs that ToolDialog.frm shows. All lengths are in points."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from datasmart_xl.hosts.excel.wire import Message, listed, shortened
from datasmart_xl.hosts.session import Dialog, Field, column_values

WIDTH = 440.0
# What is left of a 768-pixel screen under the title bar and above the taskbar.
TALLEST = 500.0
_MARGIN, _GAP = 12.0, 6.0
_LINE, _BOX = 10.5, 18.0
_FEWEST_LINES, _MOST_LINES, _LISTED_LINES = 4, 12, 7
_LABEL_WIDTH, _BUTTON_WIDTH, _BUTTON_HEIGHT, _PICK_WIDTH = 120.0, 72.0, 22.0, 44.0
# A generous mean for 8-point Tahoma, the font of a form.
_LETTER_WIDTH = 4.3
_INNER = WIDTH - 2 * _MARGIN
_INPUT_LEFT = _MARGIN + _LABEL_WIDTH + _GAP
_INPUT_WIDTH = WIDTH - _MARGIN - _INPUT_LEFT

PICK = "pick_"
_SWAP_SEPARATORS = str.maketrans(",.", ".,")
_POINT_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}(\.\d{3})+\s*")


class Control(NamedTuple):
    """In the order in which ToolDialog.frm reads it. A check box has its state as its one choice.

    `inside` names the scrolling frame that holds it, if any. A frame's one choice is its inner height.
    """

    kind: str
    name: str
    left: float
    top: float
    width: float
    height: float
    text: str = ""
    tip: str = ""
    choices: Sequence[Any] = ()
    inside: str = ""


class Window(NamedTuple):
    title: str
    controls: Sequence[Control]
    watches_job: bool = False

    @property
    def height(self) -> float:
        return _below(self.controls) - _GAP + _MARGIN

    def order(self) -> Message:
        controls = listed(
            [*control[:-2], listed(control.choices), control.inside] for control in self.controls
        )
        return ["dialog", self.title, WIDTH, self.height, controls, self.watches_job]


class OptionsForm:
    """A tool's options while the user fills them in. `texts` holds them as the dialog shows them."""

    def __init__(self, dialog: Dialog, decimal_comma: bool) -> None:
        self.dialog, self._decimal_comma = dialog, decimal_comma
        self.texts = {field.name: self._shown(field) for field in dialog.fields}
        self._lists = _untouched_lists(dialog)

    def follow(self, dialog: Dialog) -> None:
        """Takes the suggestions for other data, in the fields that the user has not changed."""
        typed = {
            old.name: self.texts[old.name]
            for old in self.dialog.fields
            if self.texts[old.name] != self._shown(old)
        }
        self.dialog, self._lists = dialog, _untouched_lists(dialog)
        self.texts = {field.name: typed.get(field.name, self._shown(field)) for field in dialog.fields}

    def ask(self, question: Field) -> None:
        """Puts the field that answers a question last, right above the question."""
        others = [field for field in self.dialog.fields if field.name != question.name]
        self.dialog = replace(self.dialog, fields=[*others, question])
        self.texts[question.name] = question.value

    def window(self, warning: str = "") -> Window:
        """Help stands under each field if there is room, and is always its tip."""
        roomy = self._laid_out(warning, hints=True)
        return roomy if roomy.height <= TALLEST else self._laid_out(warning, hints=False)

    def read(self, window: Window, answers: Sequence[Any]) -> str:
        """Keeps what the user entered, and gives the name of the button pressed."""
        pressed, *held = answers
        by_control = {control.name: value for control, value in zip(window.controls, held, strict=True)}
        for field in self.dialog.fields:
            if not field.columns:
                value = by_control[f"field_{field.name}"]
                self.texts[field.name] = str(value).upper() if field.kind == "boolean" else value
                continue
            lines = range(len(field.columns))
            ticks = [bool(by_control[f"tick_{field.name}_{at}"]) for at in lines]
            if pressed in (f"all_{field.name}", f"none_{field.name}"):
                ticks = [pressed.startswith("all")] * len(ticks)
            self._lists[field.name] = ticks, [by_control[f"role_{field.name}_{at}"] for at in lines]
        return pressed

    def values(self) -> Mapping[str, str]:
        values = {}
        for field in self.dialog.fields:
            text = self.texts[field.name]
            values[field.name] = _with_point(text) if self._has_comma(field) else text
            if field.columns:
                values |= column_values(field, *self._lists[field.name])
        return values

    def _has_comma(self, field: Field) -> bool:
        return self._decimal_comma and field.kind in ("integer", "number")

    def _shown(self, field: Field) -> str:
        return field.value.replace(".", ",") if self._has_comma(field) else field.value

    def _laid_out(self, warning: str, hints: bool) -> Window:
        controls = [_words("label", "about", self.dialog.help, _MARGIN, _MARGIN, _INNER)]
        for field in self.dialog.fields:
            top = _below(controls)
            controls += self._list(field, top) if field.columns else self._row(field, top, hints)
        if warning:
            controls.append(_words("warning", "warning", warning, _MARGIN, _below(controls), _INNER))
        top = _below(controls) + _GAP
        return Window(
            self.dialog.title, [*controls, _button("ok", "OK", top, 2), _button("cancel", "Cancel", top)]
        )

    def _list(self, field: Field, top: float) -> list[Control]:
        """A frame that scrolls, with a line for each column: its tick, its role and the reason for that."""
        name, right = f"list_{field.name}", WIDTH - _MARGIN - _PICK_WIDTH
        heights = [
            count * _BOX + _GAP for count in (min(len(field.columns), _LISTED_LINES), len(field.columns))
        ]
        controls = [
            _words("label", f"label_{field.name}", field.label, _MARGIN, top + 3, _LABEL_WIDTH),
            Control("button", f"all_{field.name}", right - _PICK_WIDTH - _GAP, top, _PICK_WIDTH, _BOX, "All"),
            Control("button", f"none_{field.name}", right, top, _PICK_WIDTH, _BOX, "None"),
            Control("frame", name, _MARGIN, top + _BOX + 2, _INNER, heights[0], choices=heights[1:]),
        ]
        for at, (line, tick, role) in enumerate(zip(field.columns, *self._lists[field.name], strict=True)):
            key, y, why = f"{field.name}_{at}", 2 + at * _BOX, shortened(line.why)
            controls += [
                Control("check", f"tick_{key}", 4, y, 140, _BOX - 2, line.name, why, [tick], name),
                Control("choice", f"role_{key}", 148, y, 86, _BOX - 2, role, why, line.roles, name),
                Control("hint", f"why_{key}", 240, y + 3, _INNER - 260, _LINE, line.why, why, (), name),
            ]
        return controls

    def _row(self, field: Field, top: float, hints: bool) -> list[Control]:
        text, tip = self.texts[field.name], shortened(field.help)
        box = Control("text", f"field_{field.name}", _INPUT_LEFT, top, _INPUT_WIDTH, _BOX, text, tip)
        row = [_words("label", f"label_{field.name}", field.label, _MARGIN, top + 3, _LABEL_WIDTH)]
        if field.kind == "boolean":
            row = [box._replace(kind="check", text=field.label, choices=[text == "TRUE"])]
        elif field.kind == "lines":
            lines = text.splitlines()
            height = _GAP + _LINE * min(max(len(lines) + 2, _FEWEST_LINES), _MOST_LINES)
            row.append(box._replace(kind="lines", height=height, text="\r\n".join(lines)))
        elif field.kind in ("range", "ranges"):
            box = box._replace(width=box.width - _PICK_WIDTH - _GAP)
            left = WIDTH - _MARGIN - _PICK_WIDTH
            tip = "Pick the cells with the mouse."
            row += [box, Control("button", PICK + field.name, left, top, _PICK_WIDTH, _BOX, "Pick…", tip)]
        elif field.choices:
            row.append(
                box._replace(kind="choice" if field.kind == "choice" else "offer", choices=field.choices)
            )
        else:
            row.append(box)
        if hints:
            under = top + row[-1].height + 1
            row.append(_words("hint", f"hint_{field.name}", field.help, _INPUT_LEFT, under, _INPUT_WIDTH))
        return row


def progress_window(title: str) -> Window:
    status = Control("label", "status", _MARGIN, _MARGIN, _INNER, 2 * _LINE + 2, "Working…")
    bar = Control("bar", "bar", _MARGIN, _below([status]), 0.0, 6.0)
    return Window(title, [status, bar, _button("cancel", "Stop (Esc)", _below([bar]))], watches_job=True)


def bar_width(fraction: float | None) -> float:
    return _INNER * min(max(float(fraction or 0), 0.0), 1.0)


def _untouched_lists(dialog: Dialog) -> dict[str, tuple[list[bool], list[str]]]:
    return {
        field.name: ([line.ticked for line in field.columns], [line.role for line in field.columns])
        for field in dialog.fields
    }


def _with_point(text: str) -> str:
    """0,5 and 1.000 as the user's Excel reads them. A plain 0.5 is understood too."""
    return text.translate(_SWAP_SEPARATORS) if "," in text or _POINT_THOUSANDS.fullmatch(text) else text


def _words(kind: str, name: str, text: str, left: float, top: float, width: float) -> Control:
    lines = sum(len(textwrap.wrap(line, int(width / _LETTER_WIDTH))) or 1 for line in text.split("\n"))
    return Control(kind, name, left, top, width, lines * _LINE + 2, text)


def _button(name: str, text: str, top: float, place: int = 1) -> Control:
    """`place` counts from the right edge."""
    left = WIDTH - _MARGIN + _GAP - place * (_BUTTON_WIDTH + _GAP)
    return Control("button", name, left, top, _BUTTON_WIDTH, _BUTTON_HEIGHT, text)


def _below(controls: Sequence[Control]) -> float:
    return max(control.top + control.height for control in controls if not control.inside) + _GAP
