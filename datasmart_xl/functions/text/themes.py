"""The themes in a column of comments, and how they differ by another column."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.results import table
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.core.declaration import Arg, Example, Seed, cell_function
from datasmart_xl.functions.text.arguments import TEXTS, Method, MethodArg, model_for, model_stamp
from datasmart_xl.tables.columns import Column, Floats
from datasmart_xl.tables.models.texts import comments_in, read_texts
from datasmart_xl.tables.reading import as_column, read_together
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table

if TYPE_CHECKING:
    from datasmart_xl.analytics.text.themes import Themes

Integers = NDArray[np.intp]
Texts = Annotated[Grid, "The texts, one a row."]
Count = Annotated[int | None, Arg("How many themes to find.", 2, 500, default="the clearest, up to 15")]

MOST_TEXTS = 200_000
_LONGEST_QUOTE = 200
# How often chance alone may put a difference on the list.
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class _Found:
    """`texts` are the distinct ones, and `place` holds each row's position among them, or -1 if empty."""

    texts: list[str]
    place: Integers
    themes: "Themes"

    @property
    def row_themes(self) -> Integers:
        return np.where(self.place >= 0, self.themes.labels[self.place], -1)


@cached
def _fit(texts: list[str], uses: Integers, k: int | None, method: Method, seed: int, stamp: int) -> "Themes":
    from datasmart_xl.analytics.text.themes import find_themes

    return find_themes(texts, uses, k, model_for(method), seed)


def _find(source: Table, k: int | None, method: Method, seed: int) -> _Found:
    texts = comments_in(source.only_column())
    distinct = {text: at for at, text in enumerate(sorted(set(texts) - {""}))}
    if not max(k or 2, 3) <= len(distinct) <= MOST_TEXTS:
        raise InputError(
            f"{source.grid.label} has {len(distinct):,} different texts. Finding {k or 'any'} themes takes "
            f"from {max(k or 2, 3)} to {MOST_TEXTS:,}."
        )
    place = np.array([distinct.get(text, -1) for text in texts])
    themes = _fit(list(distinct), np.bincount(place[place >= 0]), k, method, seed, model_stamp(method))
    return _Found(list(distinct), place, themes)


@cell_function("Text", example=Example((TEXTS, 2, "words"), [[1, "Cash"], [1, "Cash"], [2, "Meeting"]]))
def text_themes(texts: Texts, k: Count = None, method: MethodArg = "meaning", seed: Seed = 0) -> Rows:
    """Groups texts by what they are about, and gives each text's theme: Theme, Name.

    Theme 1 is the largest. A name is made of the phrases that set the theme apart from the others. The themes
    are found among at most 5,000 different texts, drawn by `seed`, and any others join the nearest theme.
    A text that says nothing, such as "n/a" or "No comment", has no theme.
    """
    source = read_texts(texts)
    found = _find(source, k, method, seed)
    rows = [[at + 1, found.themes.names[at]] if at >= 0 else [None] * 2 for at in found.row_themes.tolist()]
    return source.per_row(rows, ["Theme", "Name"])


@cell_function(
    "Text", example=Example((TEXTS, 2, "words"), [["Theme", "Name", "Texts", "Share"], [1, "Cash", 2, 0.5]])
)
def theme_summary(texts: Texts, k: Count = None, method: MethodArg = "meaning", seed: Seed = 0) -> Rows:
    """A row for each theme of TEXT_THEMES, with its size, its cohesion and two typical quotes.

    Cohesion is the texts' mean likeness to their theme's centre, from 0 to 1. Under about 0.3, they have
    little in common.
    """
    found = _find(read_texts(texts), k, method, seed)
    themes, rows = found.themes, found.row_themes
    sizes = np.bincount(rows[rows >= 0])
    by_fit = np.argsort(-themes.fit, kind="stable")
    quotes = []
    for theme in range(len(sizes)):
        members = by_fit[themes.labels[by_fit] == theme]
        # The second is a little further out, so that it does not repeat the first.
        second = found.texts[members[1 + (len(members) - 2) // 4]] if len(members) > 1 else ""
        quotes.append([_shortened(found.texts[members[0]]), _shortened(second)])
    return table(
        ["Theme", "Name", "Texts", "Share", "Cohesion", "Typical text", "Another"],
        np.arange(1, len(sizes) + 1),
        themes.names,
        sizes,
        sizes / sizes.sum(),
        # Later digits depend on how many threads multiplied the matrices.
        (np.bincount(themes.labels, themes.fit) / np.bincount(themes.labels)).round(3),
        *zip(*quotes, strict=True),
    )


@cell_function(
    "Text",
    example=Example(
        (TEXTS, [[1.5], [2.5], [4.5], [5.5]], 2, "words"),
        [["Theme", "Name", "Measure", "In the theme", "Overall"], [1, "Cash", "Average", 2, 3.5]],
    ),
)
def theme_differences(
    texts: Texts,
    by: Annotated[Grid, "A date, number or group for each text."],
    k: Count = None,
    method: MethodArg = "meaning",
    seed: Seed = 0,
) -> Rows:
    """How each theme of TEXT_THEMES differs by a date, a rating or a group, the clearest difference first.

    For numbers it compares the theme's average with that of all texts. For dates it compares the share of
    texts in the later half. For groups it takes the one that is most over-represented in the theme. Is clear
    is 1 if chance is an unlikely cause, allowing for all the comparisons that were made.
    """
    from scipy.special import ndtri

    # The texts are read alone too, so that the themes are the very ones of TEXT_THEMES.
    alone, (source, beside) = read_texts(texts), read_together(as_column(texts), as_column(by))
    found = _find(alone, k, method, seed)
    by_grid_row = np.full(alone.grid.height, -1)
    by_grid_row[alone.rows] = found.row_themes
    measures, values = _measures(beside, beside.only_column())
    themes, count = by_grid_row[source.rows], len(found.themes.names)
    usable = (themes >= 0) & ~np.isnan(values).any(axis=1)
    if not usable.any():
        raise InputError(f"No text in {texts.label} has a value beside it in {by.label}.")
    themes, values = themes[usable], values[usable]
    sizes = np.bincount(themes, minlength=count)[:, None]
    means = np.column_stack([np.bincount(themes, column, count) for column in values.T]) / sizes
    overall = values.mean(axis=0)
    scores = np.nan_to_num((means - overall) / values.std(axis=0) / np.sqrt(1 / sizes - 1 / len(values)))
    strongest = scores.argmax(axis=1)
    strength = np.abs(scores[np.arange(count), strongest])
    # A share's normal approximation needs a few texts behind it.
    has_enough = (sizes[:, 0] * (means[np.arange(count), strongest] if len(measures) > 1 else 1)) >= 5
    is_clear = has_enough & (strength > -ndtri(_FALSE_ALARMS / 2 / scores.size))
    order = np.lexsort((-strength, ~is_clear))
    return table(
        ["Theme", "Name", "Measure", "In the theme", "Overall", "Is clear"],
        order + 1,
        [found.themes.names[at] for at in order],
        [measures[at] for at in strongest[order]],
        [None if np.isnan(mean) else mean for mean in means[order, strongest[order]].tolist()],
        overall[strongest[order]],
        is_clear[order].astype(int),
    )


def _measures(source: Table, column: Column) -> tuple[list[str], Floats]:
    """What to average by theme: a name and a column of values for each, with NaN for an empty cell."""
    if column.kind == "empty":
        raise InputError(f"{source.grid.label} is empty.")
    if column.kind == "date":
        dated = np.setdiff1d(np.arange(len(column)), column.gaps())
        days = np.floor(column.take(dated).dates())
        middle = max(np.quantile(days, 0.5, method="higher"), days.min() + 1)
        late = np.full((len(column), 1), np.nan)
        late[dated, 0] = days >= middle
        return [f"Share since {date_text(middle, column.grid.date1904)}"], late
    if column.kind == "number" and source.role(column) not in (Role.CATEGORY, Role.ID):
        return ["Average"], column.numbers(blanks=True)[:, None]
    labels = column.labels(blanks=True)
    commonest = np.argsort(-np.bincount(labels.codes[labels.codes >= 0]), kind="stable")[:100]
    members = np.where(labels.codes[:, None] < 0, np.nan, labels.codes[:, None] == commonest)
    return [f"Share in {labels.names[at]}" for at in commonest], members


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
