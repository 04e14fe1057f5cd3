"""The parts of Excel and of Microsoft Forms that pyOpenVBA does not model."""

import shutil
from pathlib import Path

from pyopenvba.apps.excel._io import save_workbook
from pyopenvba.apps.excel._model import Application, Range, Sheets, Workbook, Workbooks, Worksheet
from pyopenvba.interpreter._objects import MemberSpec, VBAObject
from pyopenvba.interpreter._runtime import UserClassInstance
from pyopenvba.interpreter._values import EMPTY, VBAArray, VBAInt, error

FORM_CONSTANTS = """
Public Const fmScrollBarsVertical = 2
Public Const fmStyleDropDownList = 2
Public Const fmMatchEntryNone = 2
"""


class Recorder(VBAObject):
    """Has any member, and keeps what is set. The linter checks the names against Excel's type library."""

    def __init__(self, **known):
        self.set = known
        self.made = []

    def vba_get(self, name, args=(), named=None):
        key = name.lower() + "".join(f"({each})" for each in args)
        if key == "newseries":
            self.made.append(Recorder())
            return self.made[-1]
        return self.set.setdefault(key, VBAInt(0) if key == "count" else Recorder())

    def vba_set(self, name, value, args=(), named=None, *, by_ref=False):
        self.set[name.lower() + "".join(f"({each})" for each in args)] = value

    def __getitem__(self, path):
        return self.set[path] if "." not in path else self[path.split(".")[0]][path.split(".", 1)[1]]


class Control(Recorder):
    def __init__(self, kind, name):
        super().__init__(name=name, text="", font=Recorder())
        self.kind, self.items = kind, []

    def vba_get(self, name, args=(), named=None):
        if name == "AddItem":
            return self.items.extend(args)
        if name == "Move":
            return self.set.update(box=tuple(args))
        return self.set[name.lower()]

    def vba_set(self, name, value, args=(), named=None, *, by_ref=False):
        super().vba_set(name, value)
        if name == "ListIndex":
            self.set["text"] = self.items[value]


class Controls(VBAObject):
    def __init__(self):
        self.by_name = {}

    def vba_get(self, name, args=(), named=None):
        assert name == "Add" and args[1] not in self.by_name
        control = self.by_name.setdefault(args[1], Control(args[0].split(".")[1], args[1]))
        # A form's own collection also has the controls that are inside its frames.
        if control.kind == "Frame":
            control.set["controls"] = self
        return control


class Form(UserClassInstance):
    """ToolDialog's own code runs; this is the window around it."""

    def __init__(self, excel):
        super().__init__(excel.interpreter.module("ToolDialog"), excel.interpreter)
        self.excel, self.controls, self.visible = excel, Controls(), False
        self.frame = {"Width": 246.0, "InsideWidth": 240.0, "Height": 208.0, "InsideHeight": 180.0}

    def vba_get(self, name, args=(), named=None):
        if name == "Controls":
            return self[args[0]] if args else self.controls
        if name in ("Show", "Hide"):
            self.visible = name == "Show"
            return self._show() if self.visible else EMPTY
        return self.frame[name] if name in self.frame else super().vba_get(name, args, named)

    def vba_set(self, name, value, args=(), named=None, *, by_ref=False):
        self.frame[name] = value

    def _show(self):
        self.excel.showing = self
        self.vba_get("UserForm_Activate")
        if self.visible:
            self.excel.dialogs.append(self)
            self.excel.user(self)
        assert not self.visible, "The dialog was left open"

    def __getitem__(self, name):
        return self.controls.by_name[name]

    @property
    def warning(self):
        return self["warning"]["caption"] if "warning" in self.controls.by_name else ""

    def type(self, **texts):
        for name, text in texts.items():
            self[f"field_{name}"].set["value" if isinstance(text, bool) else "text"] = text

    def press(self, name):
        for listener in self.variables["listeners"].get().vba_iterate():
            if listener.variables["button"].get() is self[name]:
                listener.vba_get("button_Click")


def attach(excel):
    interpreter, create = excel.interpreter, excel.interpreter.create
    interpreter.create = lambda name: Form(excel) if name == "ToolDialog" else create(name)
    excel.app.add_module(FORM_CONSTANTS + "Public Sub Unload(form)\nEnd Sub\n", name="FormsStandIn")
    excel.application.kept = {
        "EnableCancelKey": VBAInt(1),
        "ReferenceStyle": VBAInt(1),
        "AutomationSecurity": VBAInt(1),
    }


def _simulator(owner):
    return owner.vba_get("Application").simulator


def _add(owner, name, getter, *parameters, setter=None):
    owner._vba_members[name.lower()] = MemberSpec(name, "method", getter, setter, parameters=parameters)


def _keep(name):
    def keep(self, value):
        self.kept[name] = value

    _add(Application, name, lambda self: self.kept[name], setter=keep)


def _log(owner, name, *parameters):
    _add(owner, name, lambda self, *given: _simulator(self).calls.append((name, *given)), *parameters)


def _formula2(spec):
    def only_if_new(function):
        def guarded(self, *value):
            if not _simulator(self).spills:
                raise error(438, "Object doesn't support this property or method")
            return function(self, *value)

        return guarded

    _add(Range, "Formula2", only_if_new(spec.getter), setter=only_if_new(spec.setter))


class _Frame(Recorder):
    def __init__(self, sheet, box):
        super().__init__(box=box, chart=Recorder())
        self.sheet = sheet

    def vba_get(self, name, args=(), named=None):
        if name == "TopLeftCell":
            return self.sheet.vba_get("Cells", [VBAInt(round(self["box"][1] / 15) + 1), VBAInt(1)])
        if name == "Delete":
            return _simulator(self.sheet).charts.remove(self)
        return super().vba_get(name, args, named)


class _Charts(VBAObject):
    def __init__(self, sheet):
        self.sheet, self.charts = sheet, _simulator(sheet).charts
        self.own = [frame for frame in self.charts if frame.sheet is sheet]

    def vba_get(self, name, args=(), named=None):
        if name == "Count":
            return VBAInt(len(self.own))
        self.charts.append(_Frame(self.sheet, tuple(args)))
        return self.charts[-1]


def _chart_objects(sheet, index=None):
    return _Charts(sheet).own[index - 1] if isinstance(index, int) else _Charts(sheet)


def _link_sources(book, kind):
    if _simulator(book).refusals:
        _simulator(book).refusals -= 1
        raise error(1004, "Protected View is still closing")
    links = _simulator(book).links
    return VBAArray([(1, len(links))], items=list(links)) if links else EMPTY


def _pick(application, prompt, title, kind):
    assert kind == 8 and len(prompt) <= 255
    return application.simulator.picks.pop(0)


def _save_as_xlsx(book, path, file_format, _):
    assert file_format == 51 and path.endswith(".xlsx")
    save_workbook(book, Path(path))


def _open(books, path, *_):
    _simulator(books).calls.append(("Open", path))
    # Here a copy holds .xlsx content whatever its name says.
    return books.Open(Filename=path if path.endswith(".xlsx") else shutil.copy(path, path + ".xlsx"))


for _name in ("ReferenceStyle", "AutomationSecurity", "EnableCancelKey"):
    _keep(_name)
_formula2(Range._vba_members["formula2"])
_log(Application, "MacroOptions", "Macro", "Description", "Category", "ArgumentDescriptions")
_log(Application, "OnTime", "EarliestTime", "Procedure")
_log(Workbook, "ChangeLink", "Name", "NewName", "Type")
_log(Workbook, "FollowHyperlink", "Address")
_add(Application, "Caller", lambda self: self.simulator.caller)
_add(Application, "Hwnd", lambda self: VBAInt(1))
_add(Application, "International", lambda self, index: self.simulator.decimal, "Index")
_add(Application, "InputBox", _pick, "Prompt", "Title", "Type")
_add(Workbooks, "Open", _open, "Filename", "UpdateLinks", "ReadOnly", "AddToMru")
_add(Workbook, "FullName", lambda self: f"{self.path}\\{self.name}")
_add(Workbook, "FileFormat", lambda self: VBAInt(_simulator(self).file_format))
_add(Workbook, "Date1904", lambda self: _simulator(self).date1904)
_add(Workbook, "IsAddin", lambda self: self.name.endswith(".xlam"))
_add(Workbook, "LinkSources", _link_sources, "Type")
_add(Workbook, "SaveCopyAs", lambda self, path: save_workbook(self, Path(path)), "Filename")
_add(Workbook, "SaveAs", _save_as_xlsx, "Filename", "FileFormat", "AddToMru")
_add(Sheets, "Copy", lambda self: self.book.sheets_[0].Copy())
_add(Worksheet, "ChartObjects", _chart_objects, "Index")
# pyOpenVBA cannot measure a row of wrapped text.
_add(Range, "Top", lambda self: 15.0 * (self.first.top - 1))
_add(Range, "Height", lambda self: 15.0 * self.first.rows)
_add(Range, "FormatConditions", lambda self: Recorder())
_add(Worksheet, "PageSetup", lambda self: Recorder())
