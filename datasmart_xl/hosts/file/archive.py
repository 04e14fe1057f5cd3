"""A changed copy of a package. Parts that are not replaced keep their bytes."""

import itertools
import os
import posixpath
import secrets
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from lxml import etree

from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file.markup import add, serialized
from datasmart_xl.workbook.package import Package, relationships_part

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NO_LINKS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_TYPES = "[Content_Types].xml"
_OFFICE_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"
_CONTENT_TYPES = {
    "chart": "drawingml.chart",
    "drawing": "drawing",
    "sheetMetadata": "spreadsheetml.sheetMetadata",
    "styles": "spreadsheetml.styles",
    "worksheet": "spreadsheetml.worksheet",
}


class Archive:
    def __init__(self, package: Package) -> None:
        self.package = package
        self._changed: dict[str, tuple[bytes, ...] | etree._Element] = {}
        self._starts: dict[str, tuple[int, bytes]] = {}
        self._removed: set[str] = set()

    def read(self, part: str) -> bytes:
        return b"".join(self._chunks(part))

    def read_before(self, part: str, mark: bytes) -> bytes:
        """The start of a part, without the cost of unpacking the rest."""
        start = b""
        for chunk in self._chunks(part):
            if (end := (start := start + chunk).find(mark)) >= 0:
                return start[:end]
        return start

    def replace_start(self, part: str, length: int, start: bytes) -> None:
        """Replaces this many bytes, as the part is saved. It must be the part's last change."""
        self._starts[part] = length, start

    def write(self, part: str, *pieces: bytes) -> None:
        """A large sheet comes in pieces, since joining them would hold it twice."""
        self._changed[part] = pieces

    def edit(self, part: str) -> etree._Element:
        """The part as a tree, whose changes are saved."""
        content = self._changed.get(part)
        if content is None or isinstance(content, tuple):
            content = self._changed[part] = (
                self.package.tree(part) if content is None else etree.fromstring(b"".join(content))
            )
        return content

    def add(self, owner: str, kind: str, pattern: str, content: bytes) -> tuple[str, str]:
        """A new part, named by `pattern` with a free number. Gives its name and its id in `owner`."""
        numbers = itertools.count(1) if "{}" in pattern else itertools.chain([""], itertools.count(1))
        stem = pattern if "{}" in pattern else pattern.replace(".xml", "{}.xml")
        part = next(name for name in map(stem.format, numbers) if not self._has(name))
        self.write(part, content)
        add(
            self.edit(_TYPES),
            "Override",
            PartName="/" + part,
            ContentType=_OFFICE_TYPE.format(_CONTENT_TYPES[kind]),
        )
        if not self._has(relationships_part(owner)):
            self.write(relationships_part(owner), _NO_LINKS)
        links = self.edit(relationships_part(owner))
        taken = {link.get("Id") for link in links}
        link_id = next(each for each in map("rId{}".format, itertools.count(1)) if each not in taken)
        target = posixpath.relpath("/" + part, "/" + posixpath.dirname(owner))
        add(links, "Relationship", Id=link_id, Type=f"{RELATIONSHIPS}/{kind}", Target=target)
        return part, link_id

    def remove(self, owner: str, part: str) -> None:
        """Drops one of the package's parts, with its drawings and charts, and the link to it."""
        ids = {link.id for link in self.package.relationships(owner) if link.target == part}
        links = self.edit(relationships_part(owner))
        links[:] = [link for link in links if link.get("Id") not in ids]
        for owned in self.package.related(part, "drawing") + self.package.related(part, "chart"):
            self.remove(part, owned)
        types = self.edit(_TYPES)
        types[:] = [each for each in types if each.get("PartName", "").casefold() != "/" + part.casefold()]
        self._removed |= {part.casefold(), relationships_part(part).casefold()}

    def save(self, destination: Path) -> None:
        """The destination is replaced whole or left as it was."""
        destination = destination.resolve()
        if destination.exists() and not (destination.is_file() and _is_writable(destination)):
            raise InputError(f"Cannot write {destination}: it is read-only, or not a file.")
        partial = destination.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with partial.open("xb") as stream:
                if destination.exists():
                    shutil.copymode(destination, partial)
                self._pack(stream)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(destination)
        except OSError as error:
            advice = (
                " If it is open in a spreadsheet, close it." if isinstance(error, PermissionError) else ""
            )
            raise InputError(f"Cannot write {destination}: {error.strerror}.{advice}") from error
        finally:
            if partial.exists():
                partial.unlink()

    def _has(self, part: str) -> bool:
        return part in self.package or part in self._changed

    def _chunks(self, part: str) -> Iterable[bytes]:
        content = self._changed.get(part)
        if content is None:
            return self.package.chunks(part)
        return content if isinstance(content, tuple) else [serialized(content)]

    def _pack(self, stream: IO[bytes]) -> None:
        parts = {name.casefold(): name for name in [*self.package.archive.namelist(), *self._changed]}
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for folded, part in parts.items():
                if folded not in self._removed:
                    skipped, start = self._starts.get(part, (0, b""))
                    with packed.open(part, "w") as entry:
                        entry.write(start)
                        for chunk in self._chunks(part):
                            entry.write(memoryview(chunk)[skipped:])
                            skipped = max(skipped - len(chunk), 0)


def _is_writable(path: Path) -> bool:
    """Renaming would replace a read-only file, and an administrator has access to any."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
