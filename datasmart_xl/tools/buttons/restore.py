"""Restore, and the records that it works from.

A record stays in the user's own folder, and the workbook holds only its random name. So old values do not
travel to colleagues, and they outlive the Python process.
"""

import gzip
import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.tools.core.stored_edits import decoded, encoded
from datasmart_xl.tools.core.undo import cells_filled, cells_written, overwrites, undo_cells, undo_edits
from datasmart_xl.tools.refreshing.record import is_same, is_source_name
from datasmart_xl.workbook.edits import DeleteName, DeleteSheet, Edit, SetName, SetValues, Wipe
from datasmart_xl.workbook.snapshot import Snapshot

RECORD_NAME = "datasmart_restore"
RECORD_FORMAT = 2
RECORDS_KEPT = 100


def remember(book: Snapshot, label: str, edits: Sequence[Edit]) -> list[Edit]:
    """Record what `edits` overwrite. Returns the edit that points the workbook at the record, if any."""
    wiped = [edit.area for edit in edits if isinstance(edit, Wipe)]
    written: Sequence[Edit] = edits if wiped else overwrites(book, edits)
    if not written:
        return []
    sources = [edit for edit in written if isinstance(edit, SetName) and is_source_name(edit.name)]
    record = {
        "format": RECORD_FORMAT,
        "tool": label,
        "earlier": _token(book),
        "written": [encoded(edit) for edit in written if isinstance(edit, SetValues)],
        "sources": list(map(encoded, sources)),
        "filled": cells_written(edits, wiped),
        "undo": list(map(encoded, undo_edits(book, edits) if wiped else undo_cells(book, edits))),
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
    """Puts back the cells that Solve, Freeze, Refresh or an output range last overwrote.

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
    undo = list(map(decoded, record["undo"]))
    for edit in map(decoded, [*record.get("sources", ()), *record["written"]]):
        if isinstance(edit, SetName):
            _refuse_if_moved(context.book, edit, record["tool"])
        elif isinstance(edit, SetValues):
            _refuse_if_changed(context.book, edit, record["tool"])
    wiped = [edit.area for edit in undo if isinstance(edit, Wipe)]
    if cells_filled(context.book, wiped) > record.get("filled", 0):
        raise InputError(
            f"Cells have been added to the result since {record['tool']}, and Restore would overwrite them. "
            "Move them away first."
        )
    pointer = _pointer(record["earlier"]) if record["earlier"] else DeleteName(RECORD_NAME)
    # A deleted sheet cannot be brought back, so that waits until all else has succeeded.
    edits = sorted([*undo, pointer], key=lambda edit: isinstance(edit, DeleteSheet))
    return Outcome(edits, f"The cells are as they were before {record['tool']}.")


def _pointer(token: str) -> SetName:
    return SetName(RECORD_NAME, f'="{token}"', hidden=True)


def _token(book: Snapshot) -> str | None:
    name = book.name(RECORD_NAME)
    found = re.fullmatch(r'="([0-9a-f]{32})"', name.formula) if name else None
    return found[1] if found else None


def _path(token: str) -> Path:
    return home() / "restore" / f"{token}.json.gz"


def _refuse_if_moved(book: Snapshot, source: SetName, label: str) -> None:
    """The formulas in a record do not move with their data."""
    then = Area.parse(source.formula)
    with suppress(InputError):
        if book.resolve(source.name, source.sheet or "") == then:
            return
    raise InputError(
        f"{then} or its result has moved or been renamed since {label}, so the earlier result would read the "
        "wrong cells. Undo that change first."
    )


def _refuse_if_changed(book: Snapshot, written: SetValues, label: str) -> None:
    for down, (then, now) in enumerate(zip(written.rows, book.rows(written.area), strict=True)):
        for across, (old, new) in enumerate(zip(then, now, strict=True)):
            if not is_same(old, new):
                raise InputError(
                    f"{written.area.cell(down, across)} has changed or moved since {label}, and Restore "
                    "would overwrite it. Undo that change first."
                )
