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
from typing import IO
from urllib.parse import unquote
from xml.parsers import expat

from lxml import etree

from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.errors import InputError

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
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    etree.XMLSyntaxError,
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
)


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


def relationship_id(element: etree._Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


class Package:
    """The file is read into memory at once, so it may be replaced or deleted afterwards."""

    def __init__(self, path: Path) -> None:
        self.path = path
        content = _read_file(path)
        if content.startswith(_COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(f"{path.name} is password-protected. Save a copy without the password first.")
        if not content.startswith(b"PK"):
            raise self.wrong_format()
        with self.reading():
            self.archive = zipfile.ZipFile(io.BytesIO(content))
        self._entries = {entry.filename.casefold(): entry for entry in self.archive.infolist()}
        self._check_entries()

    def __contains__(self, part: str) -> bool:
        return part.casefold() in self._entries

    def wrong_format(self) -> InputError:
        return InputError(f"{self.path.name} is not an .xlsx or .xlsm workbook. Save it as .xlsx first.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns whatever a malformed part makes a parser raise into one message."""
        try:
            yield
        except _DAMAGE as error:
            raise InputError(
                f"{self.path.name} is damaged or incomplete. Open it in your spreadsheet and save it again."
            ) from error

    def open(self, part: str) -> IO[bytes]:
        return self.archive.open(self._entries[part.casefold()])

    def read(self, part: str) -> bytes:
        with self.reading(), self.open(part) as stream:
            return stream.read()

    def tree(self, part: str) -> etree._Element:
        with self.reading():
            if self._entries[part.casefold()].file_size > MAX_TREE_BYTES:
                raise self._too_large(f"its part {part} is over {MAX_TREE_BYTES // MEGABYTE} MB")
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
        parser.ProcessingInstructionHandler = lambda target, text: read_run(text) if target == "run" else None
        parser.buffer_text = True
        before, has_raw_text = b"", False
        with self.reading(), self.open(part) as stream, collection_paused():
            while chunk := stream.read(MEGABYTE):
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

    def _check_entries(self) -> None:
        entries = self.archive.infolist()
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(
                f"{self.path.name} is password-protected. Save a copy without the password first."
            )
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
        return InputError(f"{self.path.name} is too large to read: {reason}.")


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} is too large to read: it is over {MAX_UNPACKED_BYTES // MEGABYTE} MB."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _refuse_doctype(*_: object) -> None:
    raise ValueError("No workbook part declares a document type, and one could define entities.")
