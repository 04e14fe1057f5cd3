"""Message boxes, and dialogs laid out in code. Sizes are in quarters and eighths of a character."""

from collections.abc import Callable
from typing import Any

import unohelper
from com.sun.star.awt import XActionListener

from .office import assign, constant, enum, service

OK, CANCEL = 1, 2
MARGIN, LINE, BUTTON_WIDTH = 8, 14, 54
MUTED, WARNING = 0x707070, 0xB2182B


def tell(parent: Any, title: str, text: str, warning: bool = False) -> None:
    kind = enum("awt.MessageBoxType." + ("WARNINGBOX" if warning else "INFOBOX"))
    buttons = constant("awt.MessageBoxButtons.BUTTONS_OK")
    box = service("awt.Toolkit").createMessageBox(parent, kind, buttons, title, text)
    box.execute()
    box.dispose()


class _Click(unohelper.Base, XActionListener):
    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action

    def actionPerformed(self, _: Any) -> None:
        self._action()

    def disposing(self, _: Any) -> None:
        """The button holds the only reference to this listener, so there is nothing to release."""


class Window:
    def __init__(self, title: str, width: int) -> None:
        self._model = assign(service("awt.UnoControlDialogModel"), Title=title, Width=width)
        self.dialog = service("awt.UnoControlDialog")
        self.dialog.setModel(self._model)

    def add(self, kind: str, x: int, y: int, width: int, height: int, **values: Any) -> Any:
        """Returns the control."""
        name = f"control{len(self._model.ElementNames)}"
        model = self._model.createInstance(f"com.sun.star.awt.UnoControl{kind}Model")
        assign(model, PositionX=x, PositionY=y, Width=width, Height=height, **values)
        self._model.insertByName(name, model)
        return self.dialog.getControl(name)

    def button(
        self, label: str, x: int, y: int, width: int, action: Callable[[], object], **values: Any
    ) -> Any:
        control = self.add("Button", x, y, width, LINE, Label=label, **values)
        control.addActionListener(_Click(action))
        return control

    def create(self, parent: Any, height: int) -> None:
        self._model.Height = height
        self.dialog.setVisible(False)
        self.dialog.createPeer(service("awt.Toolkit"), parent)
