"""Runs the VBA of the built add-in in pyOpenVBA, against the real server code.

What pyOpenVBA lacks is stood in for here: Windows, COM, forms, charts and a few properties.
"""

import functools
import re
import tempfile
import time
from pathlib import Path

from pyopenvba import ExcelFile, VBAModuleKind
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.apps.excel._engine_book import scalar
from pyopenvba.formula._calc import registry, values
from pyopenvba.interpreter._objects import VBAObject, method
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAErrorValue, VBAInt, error

from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.excel import addin, server
from datasmart_xl.hosts.excel.wire import ERROR_BASE, OMITTED
from datasmart_xl.hosts.kept_tables import kept_tables
from tests.hosts.excel import stand_ins

ADDIN_PATH = r"C:\Users\Ana\AppData\Roaming\Microsoft\Excel\XLSTART\DataSmart.xlam"
WINDOWS = """
Public Function XLPyDLLActivateAuto(result, commandLine, mode)
    XLPyDLLActivateAuto = Activation(commandLine, mode)
    If XLPyDLLActivateAuto = 0 Then Set result = NewServer() Else result = "Python process exited."
End Function
"""


@functools.cache
def built():
    return addin.build()


@functools.cache
def shipped_modules():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, addin.FILE_NAME)
        path.write_bytes(built())
        with ExcelFile(path) as book:
            return {each.name: (each.kind, each.source) for each in book.vba_project().modules}


def from_vba(value):
    """A value as pywin32 hands it to the server."""
    if isinstance(value, VBAArray):
        if value.dimensions == 1:
            return tuple(map(from_vba, value.items))
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(tuple(map(from_vba, value.items[row::height])) for row in range(height))
    if isinstance(value, VBAErrorValue):
        return ERROR_BASE + value.number
    assert not isinstance(value, VBAObject), "No object may cross to Python"
    if value is EMPTY or value is MISSING:
        return OMITTED if value is MISSING else None
    return int(value) if isinstance(value, VBAInt) else value


def to_vba(value):
    """A value as pywin32 hands it to VBA: equally long rows become one array of two dimensions."""
    if isinstance(value, list | tuple):
        if all(isinstance(row, list | tuple) and len(row) == len(value[0]) for row in value):
            cells = [to_vba(cell) for column in zip(*value, strict=True) for cell in column]
            return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=cells)
        return VBAArray([(0, len(value) - 1)], items=list(map(to_vba, value)))
    assert type(value) in (bool, int, float, str), f"{value!r} would not reach VBA as it is"
    return VBAInt(value) if type(value) is int else value


class Server(VBAObject):
    def __init__(self, excel):
        self.excel, self.alive = excel, True
        server._clicks.cache_clear()
        kept_tables.clear()

    @method
    def CallUDF(self, module, name, arguments):
        assert (module, name) == ("datasmart_xl.hosts.excel.com", "answer")
        (request,) = from_vba(arguments)
        self.excel.requests.append(request)
        self.excel.on_request(request)
        if not self.alive:
            raise error(462, "The remote server machine does not exist or is unavailable")
        return to_vba(server.answer(request))


class Excel:
    """`user` is called with each options dialog, and by default presses OK."""

    def __init__(self, path=None, spills=True):
        self.app = ExcelApplication()
        self.application, self.interpreter = self.app.application, self.app.interpreter
        self.application.simulator = self
        self.spills, self.decimal, self.file_format, self.date1904 = spills, ".", 51, False
        self.settings = {"Command": '"python.exe" $(CLSID)', "Libraries": r"C:\DataSmart"}
        self.can_start, self.server = True, None
        # To a macro, Application.Caller is #REF!.
        self.caller = VBAErrorValue(2023)
        self.commands, self.requests, self.told, self.dialogs, self.calls = [], [], [], [], []
        self.links, self.picks, self.charts, self.refusals = [], [], [], 0
        self.user = lambda dialog: dialog.press("ok" if len(self.dialogs) == 1 else "cancel")
        self.on_request = lambda request: None
        self.watcher = lambda dialog: None

        own = self.app.add_workbook()
        own.path, _, own.name = ADDIN_PATH.rpartition("\\")
        self.application._this_workbook = own
        self.book = self.app.open_workbook(path) if path else self.app.add_workbook()
        self._load_vba()
        stand_ins.attach(self)
        self._provide_windows()
        for function in all_functions().values():
            kinds = [registry.A] * len(function.parameters)
            registry.function(function.name, *kinds, minimum=0)(functools.partial(self._cell, function.name))

    def _load_vba(self):
        for name, (kind, source) in shipped_modules().items():
            source = re.sub(r"(?m)^ *Private Declare .*$|WithEvents ", "", source)
            if name != "Sheet1":
                standard = kind is VBAModuleKind.standard
                kind = "standard" if standard else "document" if name == "ThisWorkbook" else "class"
                self.app.add_module(source, name=name, kind=kind)
        self.app.add_module(WINDOWS, name="WindowsStandIn")

    def _provide_windows(self):
        def activation(command, mode):
            self.commands.append((command, int(mode)))
            return VBAInt(0 if self.can_start else -1)

        def new_server():
            self.server = Server(self)
            return self.server

        provided = {
            "getsetting": lambda application, section, name: self.settings.get(name, ""),
            "strptr": lambda text: text,
            "loadlibraryw": lambda path: VBAInt(path.startswith("C:")),
            "messageboxw": lambda owner, text, title, icon: self.told.append(text),
            "sleep": lambda milliseconds: time.sleep(0.005),
            "doevents": lambda: self.watcher(self.showing),
            "activation": activation,
            "newserver": new_server,
        }
        self.interpreter._intrinsics = self.interpreter._intrinsics | {
            name: lambda _, arguments, named, body=body: body(*arguments) for name, body in provided.items()
        }

    def _cell(self, name, context, *arguments):
        outer, self.caller = self.caller, self.range("A1")
        result = self.interpreter.run(name, list(map(self._argument, arguments)), module="CellFunctions")
        self.caller = outer
        if not isinstance(result, VBAArray):
            return scalar(result)
        (top, bottom), (left, right) = result.bounds
        rows = range(top, bottom + 1)
        return values.Array([[scalar(result.get([r, c])) for c in range(left, right + 1)] for r in rows])

    def _argument(self, value):
        if isinstance(value, values.Reference):
            parts = [Area("", a.top, a.left, a.bottom, a.right).local() for a in value.areas]
            return self.range(",".join(parts), value.areas[0].sheet)
        if isinstance(value, values.Array):
            rows = value.rows
            return to_vba(rows[0] if len(rows) == 1 else rows)
        return MISSING if isinstance(value, values.Empty) else value

    def range(self, address, sheet=None):
        sheet = self.book.sheet_named(sheet) if sheet else self.book.active_sheet
        return sheet.vba_get("Range", [address])

    def fill(self, rows, corner="A1", sheet=None):
        area = Area.parse(corner).part(0, 0, len(rows), len(rows[0]))
        cells = [["" if cell is None else cell for cell in row] for row in rows]
        self.range(area.local(), sheet).vba_set("Value2", to_vba(cells))
        return area.local()

    def values(self, address, sheet=None):
        return from_vba(self.range(address, sheet).vba_get("Value2"))

    def enter(self, address, formula):
        self.range(address).vba_set("Formula2", formula)

    def vba(self, statements):
        self.app.add_module(f"Public Sub Statements()\n{statements}\nEnd Sub\n", name="Scratch")
        self.app.run("Statements")

    def click(self, tool, select=None):
        if select:
            self.range(select).vba_get("Select")
        self.dialogs.clear()
        self.app.run("OnButton", stand_ins.Recorder(tag=tool))

    @property
    def sheet_names(self):
        return [sheet.name for sheet in self.book.sheets_]

    def sheet_values(self, name):
        sheet = self.book.sheet_named(name)
        used = sheet.vba_get("UsedRange")
        return from_vba(used.vba_get("Value2"))
