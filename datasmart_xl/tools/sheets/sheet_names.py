"""Names for new sheets."""

import re
from collections.abc import Collection

from datasmart_xl.workbook.snapshot import Snapshot

_LONGEST_SHEET_NAME = 31


def free_sheet_name(book: Snapshot, wanted: str, also_taken: Collection[str] = ()) -> str:
    """A valid name like `wanted` that no sheet has yet."""
    # Excel keeps the name History for itself.
    taken = {name.casefold() for name in (*book.sheet_names, *also_taken, "History")}
    stem = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", wanted).strip(" '") or "Results"
    name, copy = stem[:_LONGEST_SHEET_NAME].rstrip(" '"), 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem[: _LONGEST_SHEET_NAME - len(str(copy)) - 1]} {copy}"
    return name
