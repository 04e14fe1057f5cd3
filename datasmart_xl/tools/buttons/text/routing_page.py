"""Classify text's result: what can be routed automatically, and what a person should look at."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from datasmart_xl.cells.kinds import cell_text, spread_sample
from datasmart_xl.tools.buttons.text.known_texts import Known
from datasmart_xl.tools.buttons.text.sources import Texts, list_texts, say_how_many_right
from datasmart_xl.tools.core.declaration import Outcome
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Block, Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent, spell
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_HARDEST, _FEWEST_TO_JUDGE = 8, 20


def method_for(result: ResultSheets, texts: Sequence[str]) -> str:
    """The method to take when nothing can be measured. The page says why, if it is words."""
    from datasmart_xl.analytics.text.sentence_model import installed_model, is_installed

    if not is_installed():
        result.note("Texts were compared by their words, since the text model is not installed.")
    elif not installed_model().knows_the_language(spread_sample(texts)):
        result.note("Texts were compared by their words, since the text model does not know their language.")
    else:
        return "meaning"
    return "words"


def routing_page(result: ResultSheets, known: Known, unseen: Texts | None, method: str) -> Outcome:
    chosen = result.setting(
        "Method", _best_method(result, known) if method == "best" else method, "meaning or words."
    )
    target = result.setting(
        "Accuracy needed", 0.95, "Of the texts that are routed with nobody checking.", "0%"
    )

    def report(show: str) -> Call:
        return Call("TEXT_ACCURACY", known.labels, known.texts, chosen, show, target)

    summary = result.working.live("Accuracy", report("summary"))
    values = summary.column("Value")
    tested = values.cell().shown_as("#,##0")
    right, guessing, cutoff, routed = (values.cell(at).shown_as("0%") for at in range(1, 5))
    by_label = result.working.live("", report("labels"), shows={0: styles.TEXT_FORMAT, 2: "0%"}, grows="down")
    if tested.value:
        _say_accuracy(result, tested, right, guessing, routed, target)
        _show_errors(result, report, by_label)
    else:
        result.headline(
            "Each label has only one example, so the accuracy cannot be measured. Check every prediction, "
            "or add a few more examples of each label.",
            weak=True,
        )
    _predict(result, known, unseen, by_label.column(0).values, chosen, target, cutoff)
    if tested.value:
        confusions = result.working.live("", report("confusions"), shows={2: "#,##0"})
        result.table("The commonest confusions", confusions, rows=5)
        mistakes = result.working.live("", report("mistakes"), shows={3: "0%"})
        result.table("Labels that look mistaken", mistakes, rows=5)
    accuracy = right.value if tested.value else None
    return result.finish(method=chosen.value, accuracy=accuracy, routed=routed.value)


def _best_method(result: ResultSheets, known: Known) -> str:
    from datasmart_xl.analytics.text.sentence_model import is_installed

    def share_right(method: str) -> float:
        return result.evaluate(Call("TEXT_ACCURACY", known.labels, known.texts, method))[2][1] or 0.0

    if is_installed() and (words := share_right("words")) != (meaning := share_right("meaning")):
        best = "meaning" if meaning > words else "words"
        result.note(
            f"On texts held out, comparing their meaning was right {meaning:.1%} of the time and comparing "
            f"their words {words:.1%}, so the method is {best}."
        )
        return best
    return method_for(result, [cell_text(text) for (text,) in result.evaluate(spell(known.texts))])


def _say_accuracy(
    result: ResultSheets, tested: Cells, right: Cells, guessing: Cells, routed: Cells, target: Cells
) -> None:
    chance_error = math.sqrt(guessing.value * (1 - guessing.value) / tested.value)
    if tested.value >= _FEWEST_TO_JUDGE and right.value < guessing.value + 2 * chance_error:
        result.headline(
            "The texts say little about their labels. Check which columns were used, or add examples.",
            weak=True,
        )
    else:
        accuracy = joined(" at ", percent(target), " accuracy.")
        can = joined(percent(routed), " of texts can be routed automatically", accuracy)
        cannot = joined("No texts can yet be routed automatically", accuracy, " Label more examples.")
        result.headline(choose(f"{routed}>0", can, cannot), weak=not routed.value)
    result.say(
        *("Tested on ", tested, " labelled texts, each held out in turn, the model is right ", right),
        *(" of the time. Always guessing the commonest label would be right ", guessing, " of the time."),
    )
    result.tile("Right, over all texts", right)
    result.tile("Can be routed", routed)


def _show_errors(result: ResultSheets, report: Callable[[str], Call], by_label: Block) -> None:
    curve = result.working.live("", report("routing"), shows={0: "0%", 1: "0%"})
    line = [Series("Share right", curve.column(1).area, curve.column(0).area)]
    axes = Axis("Share of texts routed, the surest first", "0%", 0, 1), Axis("Share right", "0%", maximum=1)
    result.chart("scatter", "Accuracy by the share routed", line, *axes)
    # Labels that could not be tested come last.
    tested = sum(map(bool, by_label.column(1).values))
    names, shares = (by_label.column(at).part(height=min(_HARDEST, tested)) for at in (0, 2))
    bars = [Series("Share right", shares.area, names.area, label="value")]
    title = "The hardest labels" if tested > _HARDEST else "By label"
    result.chart("bar", f"{title}: share right", bars, Axis(), Axis("", "0%", 0, 1))


def _predict(
    result: ResultSheets,
    known: Known,
    unseen: Texts | None,
    labels: Sequence[Any],
    method: Cells,
    target: Cells,
    cutoff: Cells,
) -> None:
    source = unseen or known.source
    if source is None:
        return
    texts, actual = list_texts(result, source, labels)
    header = ["Prediction", "Confidence"]
    if unseen:
        call = Call("TEXT_CLASSIFY", texts, known.labels, known.texts, method)
        found = result.details.live("", call, header=header, shows={1: "0%"}, beside=True)
    else:
        call = Call("TEXT_CHECK", known.labels, known.texts, method)
        found = result.details.per_row(source.table, call, [*header, "Second choice"], {1: "0%"})
    if not unseen and not known.has_unlabelled:
        return
    sure = found.column(1)
    is_new = f"ISNUMBER({sure})" if unseen else f"ISNUMBER({sure})*(LEN({actual})=0)"
    action = Computed("Action", f'IF({is_new},IF({sure}>={cutoff},"Route","Review"),"")', array=True)
    actions = result.details.formulas("", source.count, [action], beside=True).column(0)
    routed, doubtful = (f'COUNTIF({actions},"{word}")' for word in ("Route", "Review"))
    first_row = Expression(f"ROW({spell((texts if unseen else source.area).cell())})")
    call = Call(
        "TEXT_REVIEW", known.labels, known.texts, texts if unseen else None, method, target, first_row
    )
    review = result.another_sheet("review")
    review.live("To review, the least sure first", call, shows={0: "0", 3: "0%"}, grows="down")
    result.say(
        *("Of the ", number(f"{routed}+{doubtful}", 0), " texts to classify, ", number(routed, 0)),
        *(" can be routed. The sheet ", f'"{review.sheet}" lists the ', number(doubtful, 0), " to review."),
    )
    result.tile("To review", result.working.cell("To review", Expression(doubtful), "#,##0"))
    if unseen and actual:
        say_how_many_right(result, actual, found.column(0))
