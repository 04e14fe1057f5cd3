"""Which sheets a change can reach, judged from the text of their formulas alone.

It errs towards too many, and spares the engine and Solve from parsing every formula of the others.
"""

from collections.abc import Collection, Iterable
from functools import cache

from datasmart_xl.workbook.snapshot import Snapshot


class AffectedSheets:
    """The changed sheets, those whose formulas hold one of the words, and all that depend on either."""

    def __init__(self, book: Snapshot, changed: Collection[str], words: Iterable[str] = ()) -> None:
        self._book, self._changed = book, changed
        self._words = [word.casefold() for word in words]
        self._texts = cache(self._text)
        self._read_by = cache(self._sheets_read)
        self.includes = cache(self._includes)

    def _includes(self, sheet: str) -> bool:
        seen, pending = {sheet}, [sheet]
        while pending:
            name = pending.pop()
            if name in self._changed or any(word in self._texts(name) for word in self._words):
                return True
            pending += self._read_by(name) - seen
            seen |= self._read_by(name)
        return False

    def _text(self, sheet: str) -> str:
        """Its formulas, and the definitions of the names in them."""
        if not self._book.may_have_formulas(sheet):
            return ""
        text = "\n".join({formula.text for formula in self._book.sheet(sheet).formulas.values()}).casefold()
        unused = self._book.names
        while used := [name for name in unused if name.name.casefold() in text]:
            unused = [name for name in unused if name not in used]
            text += "\n".join(name.formula for name in used).casefold()
        return text

    def _sheets_read(self, sheet: str) -> set[str]:
        book, text = self._book, self._texts(sheet)
        prefixes = {
            prefix.casefold(): name
            for name in book.sheet_names
            for prefix in (name + "!", name.replace("'", "''") + "'!")
        }
        named = {prefix: name for prefix, name in prefixes.items() if prefix in text}
        # A range from one sheet to another, as in Jan:Dec!A1, names none of those between.
        if "indirect(" in text or any(":" + prefix in text for prefix in named):
            return set(book.sheet_names)
        return {
            *named.values(),
            *(table.area.sheet for table in book.tables if table.name.casefold() in text),
        }


def sheets_reached(book: Snapshot, changed: Collection[str], words: Iterable[str] = ()) -> list[str]:
    """The sheets with formulas that a change of these sheets, or one of these words, can affect."""
    reach = AffectedSheets(book, changed, words)
    return [name for name in book.sheet_names if reach.includes(name) and book.may_have_formulas(name)]
