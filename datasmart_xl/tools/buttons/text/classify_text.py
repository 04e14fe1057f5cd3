"""The Classify text button."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Any, Literal

from datasmart_xl.analytics.text.tokens import Rules
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank, label_key
from datasmart_xl.cells.values import Rows
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.text import sources
from datasmart_xl.tools.buttons.text.sources import Texts
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets import row_columns, styles
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, joined, number, percent, spell
from datasmart_xl.tools.sheets.report import Block, Computed, Formats, Report
from datasmart_xl.workbook.edits import Axis, ColorScale, Format, Series, SetFormula

# One formula picks among the ranges, and Excel allows it 8,192 characters.
_MOST_RANGES = 40
_TELLING_WORDS = 20
_TEXT_WIDTH = 70
_LABELS, _TEXTS = "Known_labels", "Known_texts"


@dataclass(frozen=True)
class _Known:
    """What the functions learn from. `write_copy` adds it to the sheet unless it is the user's own table."""

    labels: Area | Expression
    texts: Area | Expression
    write_copy: Callable[[], None] | None = None


@tool("Classify text", group="Predict", icon="Spelling", order=20, suggest=sources.suggest)
def classify_text(
    context: Context,
    data: Annotated[
        list[Area], Arg("A table of texts and labels, or one range of texts a class.", label="Known texts")
    ],
    text: Annotated[str | None, Arg("For a table: the column of texts.", label="Text column")] = None,
    label: Annotated[str | None, Arg("For a table: the column of classes.", label="Label column")] = None,
    classes: Annotated[
        list[str] | None, Arg("For one range a class: their names, one a line.", label="Class names")
    ] = None,
    new: Annotated[
        Area | None,
        Arg(
            "The texts to classify. Labels beside them are used as a check.",
            default="the table's own",
            label="New texts",
        ),
    ] = None,
    rules: Annotated[Rules, "standard, or the word rules and smoothing of the book Data Smart."] = "standard",
    priors: Annotated[
        Literal["by the rules", "equal", "data"], "Whether classes start equal, or as common as in the data."
    ] = "by the rules",
) -> Outcome:
    """Learn from labelled texts to classify others, and see which words give each class away.

    The sheet has predictions with probabilities, the accuracy by cross-validation and the most telling
    words. Without new texts it classifies the known ones, along with any rows whose label is empty.
    """
    book = context.book
    groups = (
        [Texts.at(book, data[0], text, label)] if len(data) == 1 else [Texts.at(book, area) for area in data]
    )
    first = groups[0]
    report = Report(
        context, "Text classes", "Classifying texts" + (f" in {first.area.sheet}" if len(data) == 1 else "")
    )
    model = (
        report.setting("Rules", rules, "standard or book."),
        report.setting(
            "Priors", None if priors == "by the rules" else priors, "equal or data. Empty follows the rules."
        ),
    )
    folds = report.setting("Folds", 5, "Each part is classified by a model of the others.")
    seed = report.setting("Seed", 0, "Another number deals the parts differently.")
    known = _from_table(report, first) if len(data) == 1 else _from_ranges(report, groups, classes)

    unseen = Texts.at(book, new) if new else None
    header = first.text.header
    if (
        new
        and unseen
        and header
        and any(label_key(c.header) == label_key(header) for c in unseen.table.columns)
    ):
        unseen = Texts.at(book, new, header)
    accuracy = report.live(
        "Accuracy on texts held out",
        Call("NB_ACCURACY", known.labels, known.texts, *model, folds, seed),
        shows={0: styles.TEXT_FORMAT, 1: "#,##0", 2: "#,##0", 3: "0.0%", 4: "0.0%"},
        grows="down",
    )
    _say_accuracy(report, accuracy)
    _write_predictions(
        report, known, model, unseen or (first if len(data) == 1 else None), accuracy, bool(new)
    )
    _write_words(report, Call("NB_TOKENS", known.labels, known.texts, model[0], _TELLING_WORDS))
    by_class = accuracy.body.part(1)
    series = [Series("Share right", by_class.area.part(0, 3, None, 1), by_class.area.part(width=1))]
    report.chart(
        "column", "Share right, on texts held out", series, Axis("Class"), Axis("Share right", "0%", 0, 1)
    )
    if known.write_copy:
        known.write_copy()
    return report.finish()


def _from_table(report: Report, source: Texts) -> _Known:
    if source.label is None:
        raise InputError(
            f"{source.area} has no column of labels. Name one, or give one range of texts for each class."
        )
    if not any(map(is_blank, source.label.values)):
        return _Known(source.cells(source.label), source.cells(source.text))
    labels, texts = (source.cells(column, header=False) for column in (source.label, source.text))
    cells = (report.book.rows(area.part(height=source.count)) for area in (labels, texts))
    rows = [
        [None, None] if is_blank(label) else [label, text] for [label], [text] in zip(*cells, strict=True)
    ]
    return _copy(
        report,
        rows,
        [texts],
        lambda at: f"INDEX({spell(labels)},{at})",
        lambda at: f"INDEX({spell(texts)},{at})",
    )


def _from_ranges(report: Report, groups: Sequence[Texts], classes: list[str] | None) -> _Known:
    if len(groups) > _MOST_RANGES:
        raise InputError(
            f"Over {_MOST_RANGES} ranges are too many. Put the texts in one table with a label column."
        )
    names = classes or sources.class_names(groups)
    names = [name.strip() for name in names[0].split(",")] if len(names) == 1 else names
    if len(names) != len(groups):
        raise InputError(f"There are {len(groups)} ranges of known texts but {len(names)} class names.")
    areas = [group.cells(group.text, header=False) for group in groups]
    cells = [
        report.setting(f"Class {at}", name, str(area))
        for at, (name, area) in enumerate(zip(names, areas, strict=True), 1)
    ]
    rows: Rows = []
    for name, group, area in zip(names, groups, areas, strict=True):
        texts = report.book.rows(area.part(height=group.count))
        rows += [[None, None] if is_blank(text) else [name, text] for [text] in texts]
    starts = [0, *accumulate(group.count for group in groups[:-1])]

    def picked(at: str, choices: Sequence[Any]) -> str:
        return f"CHOOSE(1{''.join(f'+({at}>{start})' for start in starts[1:])},{','.join(map(str, choices))})"

    def text(at: str) -> str:
        return picked(
            at, [f"INDEX({spell(area)},{at}-{start})" for area, start in zip(areas, starts, strict=True)]
        )

    return _copy(report, rows, areas, lambda at: f'IF({text(at)}="","",{picked(at, cells)})', text)


def _copy(
    report: Report,
    rows: Rows,
    sources: Sequence[Area],
    label: Callable[[str], str],
    text: Callable[[str], str],
) -> _Known:
    """The labelled texts in two columns. `label` and `text` give the formulas for a row's number."""

    def filled(formula: Callable[[str], str], key: Callable[[Block], str]) -> Callable[[Block], str]:
        return lambda block: f'IF({key(block)}="","",{formula(block.column(0).first)})'

    def write() -> None:
        columns = [
            Computed("No.", row_columns.position, "0"),
            Computed("Label", filled(label, lambda block: label(block.column(0).first)), styles.TEXT_FORMAT),
            Computed(
                "Text",
                filled(lambda at: f'{text(at)}&""', lambda block: block.column(1).first),
                styles.TEXT_FORMAT,
                width=_TEXT_WIDTH,
            ),
        ]
        block = report.formulas("The labelled texts", len(rows), columns)
        for index, name in enumerate((_LABELS, _TEXTS), 1):
            row_columns.name_block(report, name, block.whole.area.part(0, index, None, 1))
        for area in sources:
            report.watch(area)

    labels, texts = ([[cell] for cell in column] for column in zip(["Label", "Text"], *rows, strict=True))
    return _Known(Expression(_LABELS, labels), Expression(_TEXTS, texts), write)


def _say_accuracy(report: Report, accuracy: Block) -> None:
    texts, right = accuracy.column("Texts"), accuracy.column("Share right").cell()
    report.say(
        *(
            "Tested on texts held out from the ",
            number(texts.cell(), 0),
            " labelled ones, the model is right ",
        ),
        *(percent(right), " of the time. Always guessing the commonest class would be right "),
        *(percent(f"MAX({texts.part(1)})/{texts.cell()}"), " of the time."),
    )


def _write_predictions(
    report: Report,
    known: _Known,
    model: tuple[Cells, Cells],
    source: Texts | None,
    accuracy: Block,
    is_new: bool,
) -> None:
    """Without a `source`, the known texts themselves are classified."""
    if source is None:
        assert isinstance(known.texts, Expression)
        texts: Area | Expression = known.texts
        count, has_header = len(known.texts.value) - 1, True
        shown = [row_columns.copied("Text", texts, 1, ()), row_columns.copied("Label", known.labels, 1, ())]
    else:
        # Above new texts, a header is recognised only if it is the known texts' own.
        has_header = not is_new and source.table.has_header and known.write_copy is None
        texts, count = source.cells(source.text, has_header), source.count
        shown = [row_columns.copied("Text", texts, has_header, ())]
        classes = set(map(label_key, accuracy.column(0).values))
        if source.label and classes & set(map(label_key, source.label.labels(blanks=True).levels)):
            shown.append(
                row_columns.copied("Label", source.cells(source.label, False), 0, source.label.values)
            )
    heading = "Predictions" if is_new else "Predictions, also for the texts learned from"
    named = source is not None and source.table.names not in (None, source.text, source.label)
    if source and named:
        naming = report.formulas(heading, count, [row_columns.names_column(source.area, source.table)])
        report.edits.append(Format(naming.whole.area, align="left"))
    beside = report.formulas("" if named else heading, count, shown, beside=named)
    report.edits.append(Format(beside.whole.area.part(width=1), width=_TEXT_WIDTH))
    report.edits.append(Format(beside.whole.area, align="left"))
    arguments = (texts, known.labels, known.texts, *model)
    names = [str(name) for name in accuracy.column(0).part(1).values]
    own = (None, None) if has_header else (["Prediction"], names)
    predicted = report.live("", Call("NB_CLASSIFY", *arguments), header=own[0], beside=True).column(0)
    shares: Formats = dict.fromkeys(range(len(names)), "0.0%")
    chances = report.live(
        "Probability", Call("NB_PROBABILITY", *arguments), header=own[1], shows=shares, beside=True
    )
    report.edits.append(ColorScale(chances.body.area, high="9EC5E8"))
    if not has_header:
        _name_classes(report, chances, accuracy)
    if is_new:
        _say_predictions(report, predicted, beside.column(1) if len(shown) > 1 else None, accuracy)


def _name_classes(report: Report, chances: Block, accuracy: Block) -> None:
    """The headers follow the classes, whose order changes when one is renamed."""
    top = chances.whole.cell()
    formula = f"=INDEX({accuracy.column(0)},COLUMNS({top}:{top.first})+1)"
    report.edits.append(SetFormula(chances.whole.area.part(height=1), formula))


def _say_predictions(report: Report, predicted: Cells, actual: Cells | None, accuracy: Block) -> None:
    count = f'SUMPRODUCT(--({predicted}<>""))'
    if actual:
        labelled = f'({actual}<>"")'
        right = f'SUMPRODUCT({labelled}*(TRIM({actual})={predicted}&""))'
        report.say(
            "Of the ",
            number(f"SUMPRODUCT(--{labelled})", 0),
            " labelled new texts, it gets ",
            number(right, 0),
            " right.",
        )
        return
    classes = accuracy.column(0).part(1)
    tallies = [
        f'SUMPRODUCT(--({predicted}&""={classes.cell(at)}&""))' for at in range(min(classes.area.height, 4))
    ]
    parts = [joined(number(tally, 0), " ", classes.cell(at)) for at, tally in enumerate(tallies)]
    listed = [piece for part in parts for piece in (", ", part)][1:]
    opening = " new texts come out as " if len(parts) == classes.area.height else " new texts include "
    report.say("The ", number(count, 0), opening, *listed, ".")


def _write_words(report: Report, call: Call) -> None:
    words = report.live(
        "The most telling words", call, shows={0: styles.TEXT_FORMAT, 1: styles.TEXT_FORMAT, 2: "0.0"}
    )
    if words.whole.area.height < 2:
        raise InputError("The texts hold no words to learn from. Check the text column and the rules.")
    token, favoured, ratio = (words.column(at) for at in range(3))
    caption = Computed("Chart label", f'{token.first}&" → "&{favoured.first}', styles.TEXT_FORMAT, width=30)
    captions = report.formulas("", token.area.height, [caption], beside=True).column(0)
    report.say(
        *(
            'The most telling word is "',
            token.cell(),
            '", which is ',
            number(ratio.cell(), 1),
            " times as likely in ",
        ),
        *(favoured.cell(), " as in any other class."),
    )
    series = [Series("Ratio", ratio.area, captions.area)]
    axes = Axis("Word and class"), Axis("Times as likely as in any other class", "0", 0)
    report.chart("bar", "The most telling words", series, *axes, rows=24)
