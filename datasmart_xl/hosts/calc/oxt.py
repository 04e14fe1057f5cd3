"""Builds the .oxt extension from the declared functions and tools."""

import io
import json
import sys
import zipfile
import zlib
from pathlib import Path

from lxml import etree
from lxml.builder import ElementMaker

from datasmart_xl.cells.values import CellError
from datasmart_xl.functions.core.declaration import CellFunction
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts import kept_tables
from datasmart_xl.hosts.calc.values import error_bits
from datasmart_xl.tools.core.declaration import Tool
from datasmart_xl.tools.core.registry import all_tools, ribbon_groups

IDENTIFIER = "org.datasmartxl"
FILE_NAME = "DataSmart.oxt"
# An .ods file stores each call under this name, so it cannot change.
FUNCTIONS_SERVICE = f"{IDENTIFIER}.Functions"
MENU_SERVICE = f"{IDENTIFIER}.Menu"
LIBRARY = "pythonpath/datasmart_calc"
SERVER_COMMAND = [sys.executable, "-I", "-m", "datasmart_xl.hosts.calc.server"]

_REGISTRY = "http://openoffice.org/2001/registry"
_SPREADSHEET = "com.sun.star.sheet.SpreadsheetDocument"
_MEDIA_TYPES = {
    "functions.idl": "uno-typelibrary;type=RDB",
    "datasmart.components": "uno-components",
    "CalcAddIns.xcu": "configuration-data",
    "Addons.xcu": "configuration-data",
    "Jobs.xcu": "configuration-data",
}
_COMPONENT = """import unohelper
from datasmart_calc.{module} import {name}

g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation({name}, "{service}", ("{service}",))
"""
_SERVICES = {"functions": FUNCTIONS_SERVICE, "menu": MENU_SERVICE, "relink": f"{IDENTIFIER}.Relink"}


def build() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("description.xml", etree.tostring(_description()))
        for name, content in _parts().items():
            package.writestr(name, content)
    return archive.getvalue()


def stamp() -> str:
    """The extension's version: a checksum, which tells whether an installed one is current."""
    return f"1.{zlib.crc32(b''.join(_parts().values()))}"


def _parts() -> dict[str, bytes]:
    sources = sorted(Path(__file__).with_name("extension").glob("*.py"))
    trees = {
        "META-INF/manifest.xml": _manifest(),
        "datasmart.components": _components(),
        "CalcAddIns.xcu": _function_help(),
        "Addons.xcu": _menu(),
        "Jobs.xcu": _on_load(),
    }
    texts = {
        "functions.idl": _type_library(),
        f"{LIBRARY}/settings.json": _settings(),
        **{
            f"{module}.py": _COMPONENT.format(module=module, name=module.title(), service=service)
            for module, service in _SERVICES.items()
        },
    }
    return {
        **{
            name: etree.tostring(tree, encoding="UTF-8", xml_declaration=True) for name, tree in trees.items()
        },
        **{name: text.encode() for name, text in texts.items()},
        **{f"{LIBRARY}/{source.name}": source.read_bytes() for source in sources},
    }


def menu_url(tool: Tool) -> str:
    return f"service:{MENU_SERVICE}?{tool.name}"


def _gives_text(function: CellFunction) -> bool:
    """Whether its result can be all text, which takes another way into Calc: see extension/results.py."""
    cells = (cell for row in function.example.result for cell in row)
    has_no_header = function.one_value or function.per_row is not None
    return has_no_header and all(cell is None or isinstance(cell, str) for cell in cells)


def _settings() -> str:
    tools = {
        tool.name: {"label": tool.label, "asks": tool.asks, "needs_workbook": tool.needs_workbook}
        for tool in all_tools().values()
    }
    return json.dumps(
        {
            "command": SERVER_COMMAND,
            "prefix": f"{FUNCTIONS_SERVICE.upper()}.",
            "value_error": error_bits(CellError.VALUE),
            "functions": list(all_functions()),
            "text_functions": [name for name, each in all_functions().items() if _gives_text(each)],
            "kept_tables": [kept_tables.SLOTS, kept_tables.FEWEST_CELLS, kept_tables.MOST_CELLS],
            "tools": tools,
        }
    )


def _type_library() -> str:
    """Calc fills in the first parameter with the calling document. An `any` may be left out."""

    def method(function: CellFunction) -> str:
        arguments = "".join(f", [in] any a{position}" for position in range(len(function.parameters)))
        caller = "[in] com::sun::star::beans::XPropertySet document"
        result = "any" if _gives_text(function) else "sequence< sequence< any > >"
        return f"  {result} {function.name}({caller}{arguments});\n"

    methods = "".join(map(method, all_functions().values()))
    return f"module org {{ module datasmartxl {{ interface XFunctions {{\n{methods}}}; }}; }};\n"


def _manifest() -> etree._Element:
    namespace = "http://openoffice.org/2001/manifest"
    make = ElementMaker(namespace=namespace, nsmap={"manifest": namespace})
    entries = (
        {f"{{{namespace}}}media-type": f"application/vnd.sun.star.{kind}", f"{{{namespace}}}full-path": name}
        for name, kind in _MEDIA_TYPES.items()
    )
    return make.manifest(*(make("file-entry", entry) for entry in entries))


def _description() -> etree._Element:
    namespace, newer = (
        "http://openoffice.org/extensions/description/2006",
        "http://libreoffice.org/extensions/description/2011",
    )
    make = ElementMaker(namespace=namespace, nsmap={None: namespace, "d": namespace, "l": newer})
    least = make(
        f"{{{newer}}}LibreOffice-minimal-version",
        {"value": "25.2", f"{{{namespace}}}name": "LibreOffice 25.2"},
    )
    return make.description(
        make.identifier(value=IDENTIFIER),
        make.version(value=stamp()),
        make("display-name", make("name", "DataSmart XL", lang="en")),
        make.dependencies(least),
    )


def _components() -> etree._Element:
    namespace = "http://openoffice.org/2010/uno-components"
    make = ElementMaker(namespace=namespace, nsmap={None: namespace})
    return make.components(
        *(
            make.component(
                make.implementation(make.service(name=service), name=service),
                loader="com.sun.star.loader.Python",
                uri=f"./{module}.py",
            )
            for module, service in _SERVICES.items()
        )
    )


def _configuration(name: str, *content: etree._Element) -> etree._Element:
    names = {f"{{{_REGISTRY}}}name": name, f"{{{_REGISTRY}}}package": "org.openoffice.Office"}
    root = etree.Element(f"{{{_REGISTRY}}}component-data", names, nsmap={"oor": _REGISTRY})
    root.extend(content)
    return root


def _group(name: str, *children: etree._Element) -> etree._Element:
    return ElementMaker().node({f"{{{_REGISTRY}}}name": name}, *children)


def _entry(name: str, *children: etree._Element, **values: str) -> etree._Element:
    entry = _group(name, *children)
    entry.set(f"{{{_REGISTRY}}}op", "replace")
    for key, value in values.items():
        translatable = key in ("Title", "DisplayName", "Description", "CompatibilityName")
        language = {"{http://www.w3.org/XML/1998/namespace}lang": "en-US"} if translatable else {}
        setting = etree.SubElement(entry, "prop", {f"{{{_REGISTRY}}}name": key})
        etree.SubElement(setting, "value", language).text = value
    return entry


def _function_help() -> etree._Element:
    def argument(position: int, parameter: Parameter) -> etree._Element:
        default = f" Default: {parameter.default_text}." if parameter.default_text else ""
        return _entry(f"a{position}", DisplayName=parameter.name, Description=parameter.help + default)

    functions = (
        _entry(
            function.name,
            _group("Parameters", *(argument(*numbered) for numbered in enumerate(function.parameters))),
            DisplayName=function.name,
            CompatibilityName=function.name,
            Description=function.summary,
            Category="Add-In",
        )
        for function in all_functions().values()
    )
    service = _entry(FUNCTIONS_SERVICE, _group("AddInFunctions", *functions))
    return _configuration("CalcAddIns", _group("AddInInfo", service))


def _menu() -> etree._Element:
    items = []
    for tools in ribbon_groups().values():
        items.append({"URL": "private:separator"})
        items += [{"URL": menu_url(tool), "Title": tool.label + "…" * tool.asks} for tool in tools]
    # Calc sorts the entries by their names.
    entries = (_entry(f"m{number:03}", Context=_SPREADSHEET, **item) for number, item in enumerate(items[1:]))
    menu = _entry(IDENTIFIER, _group("Submenu", *entries), Title="DataSmart", Context=_SPREADSHEET)
    return _configuration("Addons", _group("AddonUI", _group("OfficeMenuBar", menu)))


def _on_load() -> etree._Element:
    job = _SERVICES["relink"]
    event = _entry("OnLoad", _group("JobList", _entry(job)))
    # Other extensions may have jobs for the same event.
    event.set(f"{{{_REGISTRY}}}op", "fuse")
    jobs = _group("Jobs", _entry(job, Service=job, Context=_SPREADSHEET))
    return _configuration("Jobs", jobs, _group("Events", event))
