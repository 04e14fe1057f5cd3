"""Classify text's result by naive Bayes: probabilities, and the words that give each class away."""

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.text.known_texts import Known, without_unlabelled
from datasmart_xl.tools.buttons.text.sources import Texts, list_texts, say_how_many_right
from datasmart_xl.tools.core.declaration import Outcome
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.blocks import Computed
from datasmart_xl.tools.sheets.formulas import Call, Cells, number, percent
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, ColorScale, Series, SetFormula

_TELLING_WORDS, _CLASSES_DRAWN = 12, 12


def bayes_page(
    result: ResultSheets, known: Known, unseen: Texts | None, rules: str, priors: str | None
) -> Outcome:
    if known.source and known.has_unlabelled:
        known = without_unlabelled(result, known.source)
    model = (
        result.setting("Rules", rules, "standard or book."),
        result.setting("Priors", priors, "equal or data. Empty follows the rules."),
    )
    accuracy = result.working.live(
        "Accuracy on texts held out",
        Call("NB_ACCURACY", known.labels, known.texts, *model),
        shows={0: styles.TEXT_FORMAT, 1: "#,##0", 2: "#,##0", 3: "0%", 4: "0%"},
        grows="down",
    )
    names, texts, right = (accuracy.column(name) for name in ("Class", "Texts", "Share right"))
    guessing = f"MAX({texts.part(1)})/{texts.cell()}"
    is_weak = right.value < max(texts.values[1:]) / texts.value + 0.05
    result.headline(
        *("Naive Bayes labels ", right.cell(), " of texts rightly, tested on texts held out from the "),
        *(number(texts.cell(), 0), " labelled ones."),
        weak=is_weak,
    )
    advice = " Try more examples, or the method meaning." * is_weak
    result.say("Always guessing the commonest class would get ", percent(guessing), " right.", advice)
    if source := unseen or known.source:
        _predict(result, known, model, source, names.part(1), is_new=unseen is not None)
    _telling_words(result, Call("NB_TOKENS", known.labels, known.texts, model[0], _TELLING_WORDS))
    drawn = min(_CLASSES_DRAWN, names.area.height - 1)
    bars = [Series("Share right", right.part(1, height=drawn).area, names.part(1, height=drawn).area)]
    result.chart("bar", "Share right, on texts held out", bars, Axis(), Axis("", "0%", 0, 1))
    by_class = {"Class": names.part(1), "Texts": texts.part(1), "Share right": right.part(1)}
    result.table("By class", by_class)
    return result.finish(method="naive Bayes", accuracy=right.value)


def _predict(
    result: ResultSheets,
    known: Known,
    model: tuple[Cells, Cells],
    source: Texts,
    classes: Cells,
    is_new: bool,
) -> None:
    texts, actual = list_texts(result, source, classes.values)
    arguments = (texts, known.labels, known.texts, *model)
    predicted = result.details.live("", Call("NB_CLASSIFY", *arguments), header=["Prediction"], beside=True)
    names = list(map(cell_text, classes.values))
    chances = result.details.live(
        "Probability",
        Call("NB_PROBABILITY", *arguments),
        header=names,
        shows=dict.fromkeys(range(len(names)), "0.0%"),
        beside=True,
    )
    # The headers follow the classes, whose order changes when one is renamed.
    follow = SetFormula(chances.whole.area.part(height=1), f"=TRANSPOSE({classes})", "array")
    result.edits += [follow, ColorScale(chances.body.area, high="9EC5E8")]
    if is_new and actual:
        say_how_many_right(result, actual, predicted.column(0))


def _telling_words(result: ResultSheets, call: Call) -> None:
    words = result.working.live("", call, shows={0: styles.TEXT_FORMAT, 1: styles.TEXT_FORMAT, 2: "0.0"})
    if words.whole.area.height < 2:
        raise InputError("The texts hold no words to learn from. Check the text column and the rules.")
    token, favoured, ratio = (words.column(at) for at in range(3))
    caption = Computed("Chart label", f'{token.first}&" → "&{favoured.first}', styles.TEXT_FORMAT)
    captions = result.working.formulas("", token.area.height, [caption]).column(0)
    result.say(
        *('The most telling word is "', token.cell(), '", which is ', ratio.cell(), " times as likely in "),
        *(favoured.cell(), " as in any other class."),
    )
    bars = [Series("Ratio", ratio.area, captions.area)]
    result.chart(
        "bar", "The most telling words", bars, Axis(), Axis("Times as likely as in any other class", "0", 0)
    )
