"""Restore, and the records that it works from.

A record stays in the user's own folder, and the workbook holds only its random name. So old values do not
travel to colleagues, and they outlive the Python process.
"""

import gzip
import json
import math
import re
import secrets
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.values import CellError
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.tools.core.undo import CellEdit, overwrites, undo_cells
from datasmart_xl.workbook.edits import Clear, DeleteName, Edit, SetFormula, SetName, SetValues
from datasmart_xl.workbook.snapshot import Snapshot

RECORD_NAME = "datasmart_restore"
RECORD_FORMAT = 1
RECORDS_KEPT = 100


def remember(book: Snapshot, label: str, edits: Sequence[Edit]) -> list[Edit]:
    """Record what `edits` overwrite. Returns the edit that points the workbook at the record, if any."""
    written = overwrites(book, edits)
    if not written:
        return []
    record = {
        "format": RECORD_FORMAT,
        "tool": label,
        "earlier": _token(book),
        "written": [_encode(edit) for edit in written if isinstance(edit, SetValues)],
        "undo": list(map(_encode, undo_cells(book, edits))),
    }
    token = secrets.token_hex(16)
    path = _path(token)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(record).encode(), compresslevel=1))
        for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-RECORDS_KEPT]:
            old.unlink(missing_ok=True)
    except OSError as failure:
        raise InputError(
            f"The old values could not be kept in {path.parent} ({failure.strerror}), so nothing was changed."
        ) from failure
    return [_pointer(token)]


@tool("Restore", group="Solve", icon="Undo", order=90)
def restore(context: Context) -> Outcome:
    """Puts back the cells that Solve, Freeze or an output range last overwrote.

    Press it again to go back a further step. The old contents are kept on this computer, for the last 100
    changes, and not in the workbook. If one of the cells has changed or moved since, nothing is restored.
    """
    token = _token(context.book)
    if not token:
        raise InputError("There is nothing to restore: no DataSmart tool has overwritten cells here.")
    try:
        record = json.loads(gzip.decompress(_path(token).read_bytes()))
    except (OSError, EOFError, ValueError) as failure:
        raise InputError(
            "The old values are not on this computer. They stay where the change was made, for the last "
            f"{RECORDS_KEPT} changes."
        ) from failure
    for written in map(_decode, record["written"]):
        assert isinstance(written, SetValues)
        _refuse_if_changed(context.book, written, record["tool"])
    pointer = _pointer(record["earlier"]) if record["earlier"] else DeleteName(RECORD_NAME)
    return Outcome(
        [*map(_decode, record["undo"]), pointer], f"The cells are as they were before {record['tool']}."
    )


def _pointer(token: str) -> SetName:
    return SetName(RECORD_NAME, f'="{token}"', hidden=True)


def _token(book: Snapshot) -> str | None:
    name = book.name(RECORD_NAME)
    found = re.fullmatch(r'="([0-9a-f]{32})"', name.formula) if name else None
    return found[1] if found else None


def _path(token: str) -> Path:
    return home() / "restore" / f"{token}.json.gz"


def _refuse_if_changed(book: Snapshot, written: SetValues, label: str) -> None:
    for down, (then, now) in enumerate(zip(written.rows, book.rows(written.area), strict=True)):
        for across, (old, new) in enumerate(zip(then, now, strict=True)):
            both_numbers = isinstance(old, int | float) and isinstance(new, int | float)
            # Calc saves 15 digits.
            close = both_numbers and math.isclose(old, new, rel_tol=1e-13)  # type: ignore[arg-type]
            if not (close or old == new or (is_blank(old) and is_blank(new))):
                raise InputError(
                    f"{written.area.cell(down, across)} has changed or moved since {label}, and Restore "
                    "would overwrite it. Undo that change first."
                )


def _encode(edit: CellEdit) -> dict[str, Any]:
    encoded: dict[str, Any] = {"area": astuple(edit.area)}
    if isinstance(edit, SetValues):
        # An error goes in a list, to tell it from text that spells one.
        encoded["rows"] = [
            [[cell] if isinstance(cell, CellError) else cell for cell in row] for row in edit.rows
        ]
    elif isinstance(edit, SetFormula):
        encoded |= {"formula": edit.formula, "kind": edit.kind}
    return encoded


def _decode(encoded: dict[str, Any]) -> CellEdit:
    area = Area(*encoded["area"])
    if "rows" in encoded:
        rows = [
            [CellError(cell[0]) if isinstance(cell, list) else cell for cell in row]
            for row in encoded["rows"]
        ]
        return SetValues(area, rows)
    return SetFormula(area, encoded["formula"], encoded["kind"]) if "formula" in encoded else Clear(area)
