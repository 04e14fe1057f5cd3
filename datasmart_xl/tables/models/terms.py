"""The `terms` argument: which columns a model uses, and which products of them.

    Age + Gender      those two columns (a comma also separates)
    Age*Gender        both, and their product
    Age:Gender        the product alone
    Age^2             the square
    . - Notes         every column but Notes; a leading minus means the same
    [Age 65+]         a name taken as it stands; a closing bracket in it is doubled
    labels(Region)    a column of number codes, taken as labels

Names are matched against the headers, longest first, so most need no brackets whatever they contain.
"""

import difflib
import re
from collections.abc import Iterable, Sequence
from itertools import chain, combinations
from typing import Literal

from datasmart_xl.errors import InputError

MOST_TERMS = 2_000
MOST_FACTORS = 6
HIGHEST_POWER = 20

# The positions of the columns that are multiplied together. A power repeats its column.
Term = tuple[int, ...]
# The argument that messages name. `columns` is written in the same way, but has no products.
Argument = Literal["terms", "columns"]

_OPERATOR = re.compile(r"[-+,*:^]|\Z")
_QUOTED = re.compile(r"""\s*(?:\[((?:[^]]|]])*)]|`([^`]*)`|"([^"]*)"|'([^']*)')\s*(?=[-+,*:^]|\Z)""")
_POWER = re.compile(r"\^\s*([0-9]{1,3})\s*(?=[-+,*:]|\Z)")
_AS_LABELS = re.compile(r"(?<![^-+,*:\s])labels\(\s*(\[(?:[^]]|]])*]|[^()]*)\s*\)", re.IGNORECASE)
_EXAMPLES = {
    "terms": 'Write terms like "Age + Gender + Age*Gender".',
    "columns": 'Write headers with commas between them, such as "Age, Income".',
}


def spell(name: str) -> str:
    """A header as `read_terms` is sure to read it."""
    return name if re.fullmatch(r"\w[\w ]*", name) else "[" + name.replace("]", "]]") + "]"


def split_labels(text: str, names: Sequence[str], argument: Argument = "terms") -> tuple[str, set[int]]:
    """The terms with each labels(…) unwrapped, and the columns that were wrapped."""
    headers, wrapped = set(map(_key, names)), set[int]()

    def unwrap(found: re.Match[str]) -> str:
        if any(_key(found[0]) in header for header in headers):
            return found[0]
        wrapped.update(chain(*read_terms(found[1], names, (), argument)))
        return found[1]

    return _AS_LABELS.sub(unwrap, text), wrapped


def read_terms(
    text: str, names: Sequence[str], features: Iterable[int], argument: Argument = "terms"
) -> list[Term]:
    """The terms in the order written, each once. `features` are the columns that "." stands for."""
    reader = _Reader(text.strip(), names, argument)
    everything: list[Term] = [(column,) for column in features]
    chosen: dict[Term, Term] = {}
    operator = "+"
    if reader.text.startswith("-") and reader.find_name() is None:
        chosen, operator = {term: term for term in everything}, reader.take("-")
    while operator:
        for term in everything if reader.take_dot() else reader.product(expand=operator != "-"):
            if operator == "-":
                chosen.pop(tuple(sorted(term)), None)
            else:
                chosen.setdefault(tuple(sorted(term)), term)
        if len(chosen) > MOST_TERMS + len(everything):
            raise InputError(f"terms makes more than {MOST_TERMS:,} terms. Use fewer interactions.")
        operator = reader.take("+,-")
    if reader.at < len(reader.text):
        raise InputError(
            f'{argument} cannot be read from "{reader.text[reader.at :][:40]}". {reader.example}'
        )
    if not chosen:
        raise InputError(f"{argument} leaves no column to use.")
    if argument == "columns" and any(len(term) > 1 for term in chosen):
        raise InputError(f"columns cannot multiply one column by another. {reader.example}")
    return list(chosen.values())


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


class _Reader:
    def __init__(self, text: str, names: Sequence[str], argument: Argument) -> None:
        self.argument, self.example = argument, _EXAMPLES[argument]
        self.text, self.names, self.at = text, names, 0
        self.columns: dict[str, list[int]] = {}
        for column, name in enumerate(names):
            self.columns.setdefault(_key(name), []).append(column)
        self.most_pieces = max((len(_OPERATOR.findall(name)) for name in names), default=1)

    def take(self, operators: str) -> str:
        """The next character if it is one of these, and otherwise nothing."""
        found = self.text[self.at : self.at + 1]
        if not found or found not in operators:
            return ""
        self.at += 1
        return found

    def take_dot(self) -> bool:
        end = self._piece_ends()[0]
        if self.text[self.at : end].strip() != ".":
            return False
        self.at = end
        return True

    def product(self, expand: bool) -> list[Term]:
        factors = [self._factor()]
        while operator := self.take("*:"):
            factors.append(factors.pop() + self._factor() if operator == ":" else self._factor())
            if len(factors) > MOST_FACTORS or sum(map(len, factors)) > HIGHEST_POWER:
                raise InputError(f"{self.argument} multiplies too many columns at once. {self.example}")
        sizes = range(1 if expand else len(factors), len(factors) + 1)
        return [tuple(chain(*some)) for size in sizes for some in combinations(factors, size)]

    def find_name(self) -> tuple[str, int] | None:
        """The name that starts here, and where it ends."""
        quoted = _QUOTED.match(self.text, self.at)
        inner = quoted and (quoted[1].replace("]]", "]") if quoted[1] else quoted[quoted.lastindex or 0])
        found = [(inner or "", quoted.end())] if quoted else []
        found += [(self.text[self.at : end], end) for end in reversed(self._piece_ends())]
        return next(((name, end) for name, end in found if _key(name) in self.columns), None)

    def _piece_ends(self) -> list[int]:
        ends = zip(range(self.most_pieces), _OPERATOR.finditer(self.text, self.at), strict=False)
        return [operator.start() for _, operator in ends]

    def _factor(self) -> Term:
        found = self.find_name()
        if found is None:
            raise self._unknown(self.text[self.at : self._piece_ends()[0]].strip())
        name, self.at = found
        columns = self.columns[_key(name)]
        if len(columns) > 1:
            raise InputError(
                f'{self.argument} names "{name.strip()}", but {len(columns)} columns have that header.'
            )
        if not self.text.startswith("^", self.at):
            return (columns[0],)
        power = _POWER.match(self.text, self.at)
        if not power or not 1 <= int(power[1]) <= HIGHEST_POWER:
            raise InputError(
                f'In {self.argument}, "{name.strip()}^" needs a whole power from 1 to {HIGHEST_POWER}.'
            )
        self.at = power.end()
        return (columns[0],) * int(power[1])

    def _unknown(self, name: str) -> InputError:
        if not name:
            return InputError(f"{self.argument} has a sign with no column beside it. {self.example}")
        close = difflib.get_close_matches(_key(name[:60]), self.columns, n=1)
        if close:
            advice = f'Did you mean "{self.names[self.columns[close[0]][0]]}"?'
        else:
            advice = "The columns are " + ", ".join(self.names[:6]) + ("…" if len(self.names) > 6 else ".")
        return InputError(f'{self.argument} names "{name[:60]}", but there is no such column. {advice}')
