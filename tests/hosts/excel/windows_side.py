"""What test_windows.py runs under Wine. Each function reports what it saw, and the test judges it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import venv
import winreg
from dataclasses import asdict
from pathlib import Path

import pythoncom
import win32api
import win32event
from win32com.client.dynamic import DumbDispatch

from datasmart_xl.folders import home
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.hosts.excel import registration, trust, winregistry
from datasmart_xl.hosts.excel.client import Client
from datasmart_xl.hosts.excel.wire import ERROR_BASE
from datasmart_xl.setup.text_model import install_text_model

EXCEL_KEY = r"Software\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
TERMINATE_AND_WAIT = 0x100001
SHAPE = """
Function Shape(value)
    Dim i, parts, columns
    If Not IsArray(value) Then
        Shape = TypeName(value)
        Exit Function
    End If
    On Error Resume Next
    columns = UBound(value, 2) + 1
    On Error GoTo 0
    If columns > 0 Then
        Shape = (UBound(value, 1) + 1) & "x" & columns
    Else
        For i = 0 To UBound(value)
            parts = parts & Shape(value(i)) & " "
        Next
        Shape = "[" & parts & "]"
    End If
End Function
"""


def start():
    settings = registration.server_settings()
    return Client(settings["Command"], settings["Libraries"])


def call(client, name, *arguments):
    return client.ask("call", name, list(map(parcel, arguments)), False)


def parcel(argument):
    """Rows go as a range on a sheet called Data. So does a tuple of rows, or None, and their ticket."""
    if not isinstance(argument, list | tuple):
        return [argument]
    rows, ticket = argument if isinstance(argument, tuple) else (argument, 0)
    return [rows, "Data", "$A$1", 1, ["General"], False, ticket]


def process_of(client):
    com = client._server
    com._FlagAsMethod("Module", "Call", "Var")
    return win32api.OpenProcess(TERMINATE_AND_WAIT, False, com.Var(com.Call(com.Module("os"), "getpid")))


def has_ended(process):
    return win32event.WaitForSingleObject(process, 20_000) == win32event.WAIT_OBJECT_0


def fails(action):
    try:
        action()
    except pythoncom.com_error:
        return True
    return False


def install_and_call(calls):
    """Installs twice, calls through the settings that were stored, and uninstalls twice."""
    seen = {"present without Excel": registration.is_present()}
    winregistry.write(EXCEL_KEY, "", r"C:\Office\EXCEL.EXE")
    try:
        registration.install()
        first = registration.addin_path().read_bytes()
        registration.install()
        seen |= {
            "present": registration.is_present(),
            "path": str(registration.addin_path()),
            "rewritten": registration.addin_path().read_bytes() != first,
        }
        with contextlib.closing(Client(*registration.stored_settings())) as client:
            seen["results"] = [call(client, *each) for each in calls]
        registration.addin_path().write_bytes(b"damaged")
        seen["from an awkward folder"] = _from_an_awkward_folder()
    finally:
        registration.uninstall()
        registration.uninstall()
        winregistry.delete(EXCEL_KEY)
    seen["left"] = [registration.addin_path().exists(), *registration.stored_settings()]
    seen["checks afterwards"] = [asdict(check) for check in registration.checks()]
    return seen


def _from_an_awkward_folder():
    with tempfile.TemporaryDirectory() as folder:
        environment = Path(folder, "José O'Brien & 漢字", "env")
        venv.create(environment, system_site_packages=True)
        for library in Path(sys.prefix).glob("xlwings*.dll"):
            shutil.copy(library, environment)
        script = (
            "import json; from datasmart_xl.hosts.excel import registration as r; r.install();"
            "print(json.dumps([vars(check) for check in r.checks()]))"
        )
        python = environment / "Scripts" / "python.exe"
        own = os.environ | dict.fromkeys(("TMP", "TEMP", "DATASMART_XL_HOME"), str(environment.parent))
        checks = json.loads(subprocess.check_output([python, "-c", script], env=own).splitlines()[-1])
        found_home = (environment.parent / "copies").is_dir()
        return [*checks, {"name": "The server finds its folder", "passed": found_home}]


def office_settings():
    """Whether each check of trust passes, as settings are added in the types that Office gives them."""

    def disabled(path):
        return bytes(12) + f"{path}\0".lower().encode("utf-16-le")

    items = r"Software\Microsoft\Office\16.0\Excel\Resiliency\DisabledItems"
    common = r"Software\Policies\Microsoft\Office\16.0\Common"
    seen = []
    try:
        for key, name, kind, value in [
            (items, "1A2B", winreg.REG_BINARY, disabled(r"C:\Other.xlam")),
            (items, "3C4D", winreg.REG_BINARY, disabled(registration.addin_path())),
            (common, "vbaoff", winreg.REG_DWORD, 1),
        ]:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, key) as opened:
                winreg.SetValueEx(opened, name, 0, kind, value)
            seen.append([check.passed for check in trust.checks(registration.addin_path())])
    finally:
        winregistry.delete(items)
        winregistry.delete(common)
    return seen


def recover(workbook, slow_call):
    """Kills one client's server in a call and in a job, while a second client goes on working."""
    small = ("ZSCORE", [[1.0], [2.0], [3.0]])
    bystander, client = start(), start()
    seen = {"bystander before": call(bystander, *small)}

    killer = threading.Timer(0.3, win32api.TerminateProcess, (process_of(client), 1))
    killer.start()
    seen["call failed"] = fails(lambda: call(client, *slow_call))
    killer.join()
    client.close()
    client = start()
    seen["after call"] = call(client, *small)

    order = client.ask("click", "segment", [51, ["Data", "$A$1"], "."])
    shutil.copy(workbook, order[2])
    dialog = client.ask("next", True, None)
    held = [each[8][1] if each[0] == "check" else each[6] for each in dialog[4][1:]]
    seen["watching"] = client.ask("next", True, ["ok", *held])[5]
    process = process_of(client)
    win32api.TerminateProcess(process, 1)
    seen["poll failed"] = has_ended(process) and fails(lambda: client.ask("poll", 0))
    client.close()
    client = start()
    seen["after job"] = [
        client.ask("poll", 0)[0],
        client.ask("next", True, None),
        client.ask("next", True, None),
    ]
    seen["bystander after"] = call(bystander, *small)

    cells = [[1.0], [ERROR_BASE + 2042]]
    seen["error"] = client.ask("call", "ZSCORE", [[cells, "Zoë 漢字", "B2:B3", 1, [""], False, 0]], False)
    process = process_of(client)
    client.close()
    seen["ended with its client"] = has_ended(process)
    bystander.close()
    return seen


def shape_in_basic(value):
    """What a Basic dialect finds in a value that pywin32 has converted."""
    script = DumbDispatch("MSScriptControl.ScriptControl")
    script._FlagAsMethod("AddCode", "Run")
    script.Language = "VBScript"
    script.AddCode(SHAPE)
    return script.Run("Shape", value)


def classify_by_meaning(folder):
    install_text_model([].append, folder)
    known = ["money, invoices and refunds", "couriers and parcels"]
    return evaluate("TEXT_CLASSIFY", ["my package never came"], ["Billing", "Delivery"], known)[0][0]


def run_script(path):
    ended = subprocess.run(["cmd", "/c", path], input=b"\r\n", capture_output=True)
    return ended.returncode, ended.stdout.decode("oem")


def installer_scripts(installer, lone_copy):
    """What they do with no download: refuse, find nothing installed, and remove only what is ours."""
    seen = [run_script(lone_copy), run_script(installer + r"\doctor.cmd")]
    (home() / "runtime" / "env").mkdir(parents=True)
    (home() / "notes.txt").write_text("mine")
    seen += [run_script(installer + r"\uninstall.cmd") for _ in range(2)]
    return [*seen, [path.name for path in home().iterdir()]]
