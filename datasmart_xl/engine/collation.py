"""The order in which Excel puts text: punctuation, digits, then letters, with É beside E."""

import unicodedata
from functools import lru_cache

# Hyphens and apostrophes only break ties. Unicode has no way to take these letters apart.
_PLAIN = str.maketrans(
    {"-": "", "'": "", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "ł": "l", "þ": "th"}
)


@lru_cache(maxsize=65_536)
def text_order(text: str) -> tuple[str, int, str]:
    """A key to sort by, which is equal for texts that differ only in case."""
    folded = unicodedata.normalize("NFD", text.casefold())
    signs = (sign for sign in folded.translate(_PLAIN) if not unicodedata.combining(sign))
    return "".join([sign if sign.isalnum() else " " + sign for sign in signs]), len(folded), folded
