"""The Classify text button."""

from typing import Annotated, Literal

from datasmart_xl.analytics.text.tokens import Rules
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import label_key
from datasmart_xl.tools.buttons.text import known_texts, sources
from datasmart_xl.tools.buttons.text.bayes_page import bayes_page
from datasmart_xl.tools.buttons.text.routing_page import routing_page
from datasmart_xl.tools.buttons.text.sources import Texts
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.sheets.large_results import MOST_LIVE_TEXTS
from datasmart_xl.tools.sheets.result import ResultSheets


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
            default="those with no label",
            label="New texts",
        ),
    ] = None,
    method: Annotated[
        Literal["best", "meaning", "words", "naive Bayes"], "best tries meaning and words on texts held out."
    ] = "best",
    rules: Annotated[Rules, "For naive Bayes: standard, or those of the book Data Smart."] = "standard",
    priors: Annotated[
        Literal["by the rules", "equal", "data"], "For naive Bayes: how common each class is taken to be."
    ] = "by the rules",
) -> Outcome:
    """Learn from labelled texts to label others, and see how many can be routed with nobody checking.

    The summary gives the accuracy on texts held out, the share that can be routed at 95% accuracy, the
    commonest confusions and the labels that look mistaken. Further sheets have every text's label, and the
    texts that a person should review. Rows with an empty label are the ones to classify.

    Naive Bayes gives the probability of each class and the most telling words. Giving its rules or its
    priors chooses it.
    """
    book = context.book
    groups = [Texts.at(book, data[0], text, label)] if len(data) == 1 else [Texts.at(book, a) for a in data]
    first = groups[0]
    unseen = Texts.at(book, new) if new else None
    if new and unseen and label_key(first.text.name) in (label_key(c.name) for c in unseen.table.columns):
        unseen = Texts.at(book, new, first.text.name) if first.text.header else unseen
    title = f"Labels for the texts in {(unseen or first).area.sheet}"
    result = ResultSheets(context, "Text classes", title)
    if len(groups) == 1:
        known = known_texts.from_table(result, first)
    else:
        known = known_texts.from_ranges(result, groups, classes)
    if unseen:
        result.watch.data(unseen.area)
        result.note(f"Classified {len(unseen.table):,} texts in {unseen.area}.")
    if method == "naive Bayes" or (method == "best" and (rules != "standard" or priors != "by the rules")):
        return bayes_page(result, known, unseen, rules, None if priors == "by the rules" else priors)
    result.most_live_rows = MOST_LIVE_TEXTS
    return routing_page(result, known, unseen, method)
