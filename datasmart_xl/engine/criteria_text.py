"""Reading the text of a criterion, such as ">=5" or "a*"."""

import re
from functools import lru_cache

SIGNS = ("<=", ">=", "<>", "<", ">", "=")

_WILDCARD = re.compile(r"~[*?~]|[*?]")


def split_criterion(text: str) -> tuple[str, str]:
    """Its comparison sign, or "" if it has none, and the rest."""
    sign = next((sign for sign in SIGNS if text.startswith(sign)), "")
    return sign, text[len(sign) :]


@lru_cache(maxsize=256)
def wildcard_pattern(text: str) -> re.Pattern[str] | None:
    """`None` for text without wildcards."""
    if not _WILDCARD.search(text):
        return None
    parts = re.findall(r"~[*?~]|.", text, re.DOTALL)
    pattern = "".join({"*": ".*", "?": "."}.get(part) or re.escape(part[-1]) for part in parts)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)
