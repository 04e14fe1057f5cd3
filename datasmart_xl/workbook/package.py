"""The zip of XML parts that an .xlsx file is, read within stated limits."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote
from xml.parsers import expat

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.errors import InputError

Value = TypeVar("Value")

MEGABYTE = 1 << 20
MAX_UNPACKED_BYTES = 1024 * MEGABYTE
# Parts other than sheets and strings are held as whole trees, which take ten times their size.
MAX_TREE_BYTES = 48 * MEGABYTE
# Real sheets pack about tenfold.
MAX_PACKING_RATIO = 100
_ALWAYS_SAFE_BYTES = 16 * MEGABYTE

_COMPOUND_FILE = bytes.fromhex("D0CF11E0A1B11AE1")
_CDATA = b"<![CDATA["
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# zipfile raises the last three for a header that asks for an unknown feature, or points outside the file.
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Damaged(Exception):
    """A part breaks the rules of the format. The message completes "the file is damaged: ..."."""


@dataclass(frozen=True)
class Relationship:
    """`kind` is the last word of the type. `target` is a part's name, or the address of an outside file."""

    id: str
    kind: str
    target: str


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


def unescape(text: str) -> str:
    """Characters that XML cannot hold are saved as `_x000D_`."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_true(attribute: str | None) -> bool:
    return attribute in ("1", "true")


def whole_number(text: str | int | None) -> int:
    """The value of an attribute or an element that must be a whole number."""
    try:
        return int(required(text))
    except ValueError:
        raise Damaged(f"it has {text!r:.40} in place of a whole number") from None


def saved_area(text: str | None, sheet: str = "") -> Area:
    """The value of an attribute that must be a range."""
    try:
        return Area.parse(required(text), sheet)
    except InputError:
        raise Damaged(f"it has {text!r:.40} in place of a range") from None


def required(attribute: Value | None) -> Value:
    if attribute is None:
        raise Damaged("an element lacks an attribute that it must have")
    return attribute


def relationship_id(element: etree._Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def damaged(name: str, fault: str) -> InputError:
    return InputError(
        f"{name} is damaged or incomplete: {fault}. Open it in your spreadsheet and save it again."
    )


def password_protected(name: str) -> InputError:
    return InputError(f"{name} is password-protected. Save a copy without the password first.")


class Package:
    """The parts of a file that is held in memory. Messages call the file `name`."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        if content.startswith(_COMPOUND_FILE):
            self._refuse_encryption(content)
        if not content.startswith(b"PK"):
            raise self.wrong_format()
        with self._unzipping():
            self.archive = zipfile.ZipFile(io.BytesIO(content))
        self._entries = {entry.filename.casefold(): entry for entry in self.archive.infolist()}
        self._check_entries()

    def __contains__(self, part: str) -> bool:
        return part.casefold() in self._entries

    def wrong_format(self) -> InputError:
        return InputError(
            f"{self.name} is not an .xlsx or .xlsm workbook. Give it the ending of its format (.csv, .xls, "
            ".xlsb or .ods), or save it as .xlsx first."
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Reports a malformed part as damage. Any other failure is a fault of ours, and is left as it is."""
        try:
            yield
        except Damaged as fault:
            raise damaged(self.name, str(fault)) from fault
        except (expat.ExpatError, etree.XMLSyntaxError) as error:
            raise damaged(self.name, "one of its parts is not well-formed XML") from error

    def chunks(self, part: str) -> Iterator[bytes]:
        """A part's content, a megabyte at a time."""
        with self._unzipping(), self.archive.open(self._entry(part)) as stream:
            while chunk := stream.read(MEGABYTE):
                yield chunk

    def read(self, part: str) -> bytes:
        with self._unzipping():
            return self.archive.read(self._entry(part))

    def tree(self, part: str) -> etree._Element:
        if self._entry(part).file_size > MAX_TREE_BYTES:
            raise self._too_large(f"its part {part} is over {MAX_TREE_BYTES // MEGABYTE} MB")
        with self.reading():
            root = etree.fromstring(self.read(part), etree.XMLParser(resolve_entities=False))
            if root.getroottree().docinfo.doctype:
                _refuse_doctype()
            return root

    def stream(
        self, part: str, parser: expat.XMLParserType, run: re.Pattern[bytes], read_run: Callable[[str], None]
    ) -> None:
        """Feeds a large part to a parser whose handlers are set.

        A call for every tag takes most of the time. So each match of `run`, a stretch of whole elements, is
        wrapped as a processing instruction, which the parser hands to `read_run` whole and in its turn.
        """
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.XmlDeclHandler = _check_encoding
        parser.ProcessingInstructionHandler = lambda target, text: read_run(text) if target == "run" else None
        parser.buffer_text = True
        before, has_raw_text = b"", False
        with self.reading(), collection_paused():
            for chunk in self.chunks(part):
                # Inside CDATA, what looks like a run is the user's text.
                has_raw_text = has_raw_text or _CDATA in before[-len(_CDATA) :] + chunk
                parser.Parse(
                    chunk if has_raw_text else run.sub(lambda found: b"<?run %b?>" % found[0], chunk)
                )
                before = chunk
            parser.Parse(b"", True)

    def relationships(self, part: str) -> list[Relationship]:
        """What a part links to; the empty name stands for the package itself."""
        if relationships_part(part) not in self:
            return []
        found = []
        for link in self.tree(relationships_part(part)).iterfind("{*}Relationship"):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(posixpath.dirname(part), target)).lstrip("/")
                target = target if target in self else unquote(target)
            found.append(Relationship(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target))
        return found

    def related(self, part: str, kind: str) -> list[str]:
        return [link.target for link in self.relationships(part) if link.kind == kind and link.target in self]

    def _entry(self, part: str) -> zipfile.ZipInfo:
        if part not in self:
            raise damaged(self.name, f"its part {part} is missing")
        return self._entries[part.casefold()]

    @contextmanager
    def _unzipping(self) -> Iterator[None]:
        try:
            yield
        except _BROKEN_ZIP as error:
            raise damaged(self.name, "it cannot be unzipped") from error

    def _refuse_encryption(self, content: bytes) -> None:
        """An encrypted workbook is a compound file, in which the names of the streams tell the method."""
        if "DRMEncrypted".encode("utf-16-le") in content:
            raise InputError(
                f"{self.name} is encrypted by a sensitivity label or by restricted access, and only Office "
                "can read it. Use a label that does not encrypt, if your organisation allows one."
            )
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise password_protected(self.name)

    def _check_entries(self) -> None:
        entries = self.archive.infolist()
        if any(entry.flag_bits & 1 for entry in entries):
            raise password_protected(self.name)
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise self.wrong_format()
        unpacked = sum(entry.file_size for entry in entries)
        if unpacked > MAX_UNPACKED_BYTES:
            raise self._too_large(f"it unpacks to over {MAX_UNPACKED_BYTES // MEGABYTE} MB")
        excess = sum(max(0, entry.file_size - MAX_PACKING_RATIO * entry.compress_size) for entry in entries)
        if excess > _ALWAYS_SAFE_BYTES:
            raise self._too_large(
                f"it unpacks to over {MAX_PACKING_RATIO} times its size, as no workbook does"
            )

    def _too_large(self, reason: str) -> InputError:
        return InputError(f"{self.name} is too large to read: {reason}.")


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} is too large to read: it is over {MAX_UNPACKED_BYTES // MEGABYTE} MB."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _refuse_doctype(*_: object) -> None:
    """No workbook part declares a document type, and one could define entities."""
    raise Damaged("one of its parts declares a document type")


def _check_encoding(version: str, encoding: str | None, standalone: int) -> None:
    if encoding and encoding.upper() not in ("UTF-8", "UTF-16", "US-ASCII", "ISO-8859-1", "WINDOWS-1252"):
        raise Damaged(f"one of its parts has the encoding {encoding}")
