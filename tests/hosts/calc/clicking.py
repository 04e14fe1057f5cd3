"""Chooses entries of the DataSmart menu and answers their dialogs, as a user would."""

# ruff: noqa: F821

import contextlib
import shutil
import subprocess
import time

from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts.calc.oxt import menu_url
from datasmart_xl.tools.core.registry import find_tool
from datasmart_xl.tools.core.running import option_text
from tests.support import unavailable

PATIENCE_SECONDS = 120


@contextlib.contextmanager
def virtual_display():
    if not shutil.which("Xvfb"):
        unavailable("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "LibreOffice did not get there in time"
        time.sleep(0.05)
    return found


def choose(book, name, selection=None):
    if selection:
        area = Area.parse(selection)
        book.run(_select, area.sheet or 0, area.local())
    book.run(_dispatch, menu_url(find_tool(name)))


def window(office, kind):
    """The text of the `message` box that is showing, or the title of the `options` or `progress` dialog.

    `texts` gives what the options dialog's boxes hold, and `labels` all its captions.
    """
    return office.run(_window, kind, {}, None)


def answer(office, kind, fields=None, button="OK"):
    wait_for(lambda: office.run(_window, kind, fields or {}, button))


def press(book, name, selection=None, **options):
    """The whole of a click. Returns the message that was shown, if any."""
    office, tool = book.office, find_tool(name)
    before = book.run(_progress_marks)
    choose(book, name, selection)
    if tool.asks:
        wait_for(lambda: window(office, "options") or window(office, "message"))
    if window(office, "options"):
        tips = {option.name: option.help for option in tool.options}
        answer(office, "options", {tips[name]: option_text(value) for name, value in options.items()})
    wait_for(lambda: window(office, "message") or book.run(_progress_marks) != before)
    message = window(office, "message")
    if message:
        answer(office, "message")
        wait_for(lambda: not window(office, "message"))
        office.run(_settle)
        if window(office, "options"):
            answer(office, "options", button="Cancel")
    return message or ""


def child_processes(office):
    """The ids of the DataSmart processes that this LibreOffice has started."""
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,pgid=,args="], capture_output=True, text=True)
    rows = (line.split(None, 2) for line in listing.stdout.splitlines())
    group = str(office.process.pid)
    return [int(row[0]) for row in rows if row[1] == group and "hosts.calc.server" in row[2]]


def _select(document, sheet, address):
    document.CurrentController.select(document.Sheets[sheet].getCellRangeByName(address))


def _dispatch(document, url):
    frame = document.CurrentController.Frame
    frame.activate()
    helper = context.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
    helper.executeDispatch(frame, url, "", 0, ())


def _progress_marks(document):
    charts = [sheet.Charts.ElementNames for sheet in document.Sheets]
    return document.UndoManager.AllUndoActionTitles, charts, desktop.Frames.Count


def _settle():
    context.ServiceManager.createInstance("com.sun.star.awt.Toolkit").processEventsToIdle()


def _window(kind, fields, button):
    import concurrent.futures

    import unohelper

    def look():
        toolkit = context.ServiceManager.createInstance("com.sun.star.awt.Toolkit")
        for top in [toolkit.getTopWindow(at) for at in range(toolkit.TopWindowCount)]:
            if not (top and hasattr(top, "execute") and top.isVisible()):
                continue
            tree = top.AccessibleContext
            parts = [tree.getAccessibleChild(at) for at in range(tree.AccessibleChildCount)]
            labels = [part.AccessibleContext.AccessibleName for part in parts]
            if hasattr(top, "MessageText"):
                shown = {"message": top.MessageText}
            elif "OK" in labels:
                texts = [part.getText() for part in parts if hasattr(part, "setMaxTextLen")]
                shown = {"options": top.Title, "texts": texts, "labels": labels}
            else:
                shown = {"progress": top.Title}
            if kind in shown:
                return shown[kind], parts, labels
        return None, [], []

    seen = concurrent.futures.Future()

    class Looking(unohelper.Base, uno.getClass("com.sun.star.awt.XCallback")):
        def notify(self, _):
            try:
                seen.set_result(look())
            except Exception as failure:
                seen.set_exception(failure)

    # On Calc's own thread. From another, a window may be half made or half gone, and asking spoils it.
    context.ServiceManager.createInstance("com.sun.star.awt.AsyncCallback").addCallback(Looking(), None)
    text, parts, labels = seen.result()
    if text is None:
        return None
    for tip, value in fields.items():
        field = {part.getProperty("HelpText"): part for part in parts if not hasattr(part, "setAlignment")}[
            tip
        ]
        if hasattr(field, "selectItem"):
            field.selectItem(value, True)
        elif hasattr(field, "setState"):
            field.setState(int(value.upper() == "TRUE"))
        else:
            field.setText(value)
    if button:
        pressed = next(part for part, label in zip(parts, labels, strict=True) if label.startswith(button))
        pressed.AccessibleContext.doAccessibleAction(0)
    return text
