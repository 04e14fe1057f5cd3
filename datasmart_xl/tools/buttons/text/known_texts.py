"""The labelled texts that Classify text learns from, as two columns that a function can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.text.sources import Texts, class_names
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Computed
from datasmart_xl.tools.sheets.formulas import Cells, spell
from datasmart_xl.tools.sheets.result import ResultSheets

# One formula picks among the ranges, and Excel allows it 8,192 characters.
_MOST_RANGES = 40


@dataclass(frozen=True)
class Known:
    """`source` is the user's table, unless the texts came in one range a class."""

    labels: Area | Cells
    texts: Area | Cells
    source: Texts | None = None

    @property
    def has_unlabelled(self) -> bool:
        return bool(self.source and self.source.label and len(self.source.label.gaps()))


def from_table(result: ResultSheets, source: Texts) -> Known:
    if source.label is None:
        raise InputError(
            f"{source.area} has no column of labels. Name one, or give one range of texts for each class. "
            "For texts with no labels, press Themes."
        )
    result.read(source.table, [source.text, source.label])
    if unlabelled := len(source.label.gaps()):
        result.note(f"Learnt from the {len(source.table) - unlabelled:,} rows that have a label.")
    return Known(source.cells(source.label), source.cells(source.text), source)


def without_unlabelled(result: ResultSheets, source: Texts) -> Known:
    """A hidden copy in which the rows with no label are empty, since naive Bayes refuses them."""
    assert source.label is not None
    labels, texts = (spell(source.body(c).part(height=source.count)) for c in (source.label, source.text))
    columns = [
        Computed(name, f'IF(LEN({labels})=0,"",{cells}&"")', styles.TEXT_FORMAT, array=True)
        for name, cells in (("Label", labels), ("Text", texts))
    ]
    copy = result.working.formulas("The labelled texts", source.count, columns).whole
    return Known(copy.part(width=1), copy.part(0, 1), source)


def from_ranges(result: ResultSheets, groups: Sequence[Texts], classes: list[str] | None) -> Known:
    """The ranges one below the other, in hidden cells."""
    if len(groups) > _MOST_RANGES:
        raise InputError(f"Over {_MOST_RANGES} ranges are too many. Put the texts in one table with labels.")
    names = classes or class_names(groups)
    names = [name.strip() for name in names[0].split(",")] if len(names) == 1 else names
    if len(names) != len(groups):
        raise InputError(f"There are {len(groups)} ranges of known texts but {len(names)} class names.")
    areas = [group.body(group.text) for group in groups]
    cells = [result.setting(f"Class {at + 1}", names[at], str(area)) for at, area in enumerate(areas)]
    for group in groups:
        result.read(group.table, [group.text])
    *starts, total = 0, *accumulate(group.count for group in groups)
    number = (
        result.working.values("The labelled texts", [["No."], *([at + 1] for at in range(total))])
        .column(0)
        .first
    )
    which = "1" + "".join(f"+({number}>{start})" for start in starts[1:])
    texts = (f"INDEX({spell(area)},{number}-{start})" for area, start in zip(areas, starts, strict=True))
    columns = [
        Computed("Text", f'CHOOSE({which},{",".join(texts)})&""', styles.TEXT_FORMAT),
        Computed(
            "Label",
            lambda block: f'IF({block.column(0).first}="","",CHOOSE({which},{",".join(map(str, cells))}))',
            styles.TEXT_FORMAT,
        ),
    ]
    copy = result.working.formulas("", total, columns, beside=True).whole
    return Known(copy.part(0, 1), copy.part(width=1))
