"""Builds DataSmart.xlam from vba/ and the declarations, on any system and without Excel."""

import hashlib
import io
import tempfile
import zipfile
from pathlib import Path

from lxml import etree
from pyopenvba import ExcelFile, VBAModuleKind

from datasmart_xl.bundle import bundled
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.excel import generated

FILE_NAME = "DataSmart.xlam"
RIBBON_PART = "customUI/customUI14.xml"
_RIBBON_RELATIONSHIP = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
_PROPERTIES_PART = "docProps/core.xml"
_PROPERTIES = """<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>DataSmart XL</dc:title>
<dc:identifier>{fingerprint}</dc:identifier></cp:coreProperties>"""


def sources() -> dict[str, str]:
    """The VBA of every module, by file name."""
    written = {
        path.name: path.read_text(encoding="ascii")
        for path in sorted(bundled("vba").iterdir())
        if path.suffix in (".bas", ".cls", ".frm")
    }
    functions = all_functions().values()
    return written | {
        "CellFunctions.bas": generated.wrappers_module(functions),
        "FunctionHelp.bas": generated.help_module(functions),
    }


def build() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / FILE_NAME
        _write_project(path)
        with zipfile.ZipFile(path) as package:
            parts = {name: package.read(name) for name in package.namelist()}
    links = etree.fromstring(parts["_rels/.rels"])
    etree.SubElement(links, links[0].tag, Id="rIdRibbon", Type=_RIBBON_RELATIONSHIP, Target=RIBBON_PART)
    parts["_rels/.rels"] = etree.tostring(links, encoding="UTF-8", xml_declaration=True, standalone=True)
    parts[RIBBON_PART] = generated.ribbon()
    parts[_PROPERTIES_PART] = _PROPERTIES.format(fingerprint=_fingerprint()).encode()
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return result.getvalue()


def is_current(path: Path) -> bool:
    """Whether the file was built from today's sources. Two builds differ in their random ids."""
    try:
        with zipfile.ZipFile(path) as package:
            return _fingerprint().encode() in package.read(_PROPERTIES_PART)
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def _fingerprint() -> str:
    return hashlib.sha256(repr(sources()).encode() + generated.ribbon()).hexdigest()


def _write_project(path: Path) -> None:
    with ExcelFile.create_new(path) as book:
        project = book.vba_project()
        project.delete_module("Module1")
        for file_name, text in sources().items():
            name, suffix = file_name.split(".")
            source = text.replace("\n", "\r\n")
            if suffix == "frm":
                book.add_form(name)
            if suffix == "frm" or name == "ThisWorkbook":
                book.set_module(name, source)
            else:
                kind = VBAModuleKind.standard if suffix == "bas" else VBAModuleKind.other
                project.add_module(name, source, kind=kind)
        book.save()
