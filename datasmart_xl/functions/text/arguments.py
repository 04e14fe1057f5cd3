"""The arguments and the examples that the Text functions share."""

from typing import TYPE_CHECKING, Annotated, Literal

from datasmart_xl.cells.values import Grid

if TYPE_CHECKING:
    from datasmart_xl.analytics.text.sentence_model import SentenceModel

Method = Literal["meaning", "words"]

NewTexts = Annotated[Grid, "The texts to classify, one a row."]
KnownLabels = Annotated[Grid, "The class of each known text."]
KnownTexts = Annotated[Grid, "The texts to learn from, one a row."]
MethodArg = Annotated[
    Method, "meaning uses the text model that was installed. words needs no model and suits any language."
]

LABELS = [["spam"], ["spam"], ["work"], ["work"]]
TEXTS = [["win cash now"], ["cash prize"], ["meeting at noon"], ["notes from the meeting"]]
NEW = [["claim your cash"], ["move the meeting"]]


def model_for(method: Method) -> "SentenceModel | None":
    """With no model installed, `meaning` is an error, so that a formula never changes its method unasked."""
    from datasmart_xl.analytics.text.sentence_model import installed_model

    return installed_model() if method == "meaning" else None


def model_stamp(method: Method) -> int:
    """Goes into a cached fit's arguments, so that another model gets another fit."""
    model = model_for(method)
    return model.stamp if model else 0
