"""The list of columns and a tool's question, in real LibreOffice on a virtual screen."""

# ruff: noqa: F821

import os
import shutil
import subprocess

import numpy as np
import pytest

from datasmart_xl.tools.core.registry import find_tool
from tests.hosts.calc.clicking import answer, choose, wait_for, window
from tests.support import unavailable

pytestmark = pytest.mark.calc


def end_of_the_scroll_bar():
    toolkit = context.ServiceManager.createInstance("com.sun.star.awt.Toolkit")
    tops = (toolkit.getTopWindow(at) for at in range(toolkit.TopWindowCount))
    dialog = next(top for top in tops if hasattr(top, "execute") and top.isVisible())
    tree = dialog.AccessibleContext
    parts = (tree.getAccessibleChild(at).AccessibleContext for at in range(tree.AccessibleChildCount))
    role = uno.getConstantByName("com.sun.star.accessibility.AccessibleRole.SCROLL_BAR")
    bar = next(part for part in parts if part.AccessibleRole == role)
    corner, size = bar.LocationOnScreen, bar.Size
    return [str(corner.X + size.Width // 2), str(corner.Y + size.Height - 2 * size.Width)]


def test_columns_are_ticked_and_given_roles_on_either_side_of_a_scroll(office, book):
    if not shutil.which("xdotool"):
        unavailable("xdotool is not installed")
    names = [f"Size {letter}" for letter in "ABCDEFGHIJK"]
    book.write("A1", [names, *np.random.default_rng(0).lognormal(size=(30, 11)).round(3).tolist()])
    choose(book, "prepare", "A1")
    answer(office, "options", {"Size B": "FALSE"}, button=None)

    def has_scrolled():
        # A click is lost if the dialog is not on the screen yet, so it is repeated.
        click = ["xdotool", "mousemove", *office.run(end_of_the_scroll_bar), "click", "1", "sleep", "0.5"]
        subprocess.run(click, env={**os.environ, "DISPLAY": office.display}, check=True)
        return "Size K" in window(office, "labels")

    wait_for(has_scrolled)
    answer(office, "options", {"Size K": "FALSE", "The role of Size J": "level"})
    wait_for(lambda: "Standardised" in book.sheet_names)
    said = str(book.read("Standardised!A1:A45"))
    assert "Copied unchanged: Size B and Size K." in said and "read Size J as level" in said


def test_the_dialog_comes_back_with_a_question(office, book):
    book.write("A1", [["Demand"], *([100 + 7 * at % 23] for at in range(20))])
    choose(book, "uncertain-inputs", "A1:A21")
    answer(office, "options")
    wait_for(lambda: "hold past data to fit" in str(window(office, "labels")))
    tip = next(each.help for each in find_tool("uncertain-inputs").options if each.name == "distribution")
    answer(office, "options", {tip: "resample"})
    assert "?" not in wait_for(lambda: window(office, "message"))
    answer(office, "message")
