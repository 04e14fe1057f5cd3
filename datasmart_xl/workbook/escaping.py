"""Text as a workbook's XML holds it."""

import re

_UNWRITABLE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(text: str) -> str:
    """Characters that XML cannot hold, in the form `_x000D_` that spreadsheets read back."""
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def content(text: str) -> str:
    """Text as it goes between two tags."""
    return escaped(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
