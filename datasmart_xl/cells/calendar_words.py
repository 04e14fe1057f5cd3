"""The names of months, weekdays and units of time in many languages, from Unicode's locale data."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, get_args

Unit = Literal["year", "quarter", "month", "week", "day", "hour"]

# Croatian is left out, since its listopad and srpanj are other months than in Polish and Czech.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs sk hu ro tr ru uk el id ca ja zh ko"
_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_ENGLISH = {name[:end]: number for number, name in enumerate(_ENGLISH_MONTHS.split(), 1) for end in (3, 4, 9)}


def folded(word: str) -> str:
    """A word without capitals, accents or a closing full stop."""
    letters = unicodedata.normalize("NFKD", word.casefold().strip().rstrip("."))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def month_number(word: str, english_only: bool = False) -> int:
    """The month that a word names, from 1, or 0 if it names none."""
    word = folded(word)
    return _ENGLISH.get(word) or (0 if english_only else _numbered("months").get(word, 0))


def weekday_number(word: str) -> int:
    """The day of the week that a word names, from 1 for Monday, or 0 if it names none."""
    return _numbered("days").get(folded(word), 0)


def unit_named(word: str) -> Unit | None:
    """The unit of time that a word such as Monat or années names."""
    return _units().get(folded(word))


def _locales() -> Iterator[Any]:
    from babel import Locale

    return map(Locale.parse, _LANGUAGES.split())


@cache
def _numbered(kind: Literal["months", "days"]) -> dict[str, int]:
    """Where two languages use one abbreviation, the earlier language wins."""
    numbers: dict[str, int] = {"mrz": 3} if kind == "months" else {}
    for locale in _locales():
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in getattr(locale, kind)[context][width].items():
                    numbers.setdefault(folded(name), number + (kind == "days"))
    return numbers


@cache
def _units() -> dict[str, Unit]:
    from babel.units import format_unit

    return {
        folded(format_unit(count, f"duration-{unit}", locale=locale).replace(str(count), "")): unit
        for locale in _locales()
        for unit in get_args(Unit)
        for count in (1, 2)
    }
