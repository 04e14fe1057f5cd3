"""Chapter 3: naive Bayes, routing and themes, on the messages that a bicycle shop receives."""

import numpy as np

from datasmart_xl.cells.values import Rows
from workbooks.companion import Companion, Press

_KNOWN, _NEW = 360, 24
_OPENINGS = (
    "Hello,",
    "Hi there,",
    "Good morning,",
    "Sorry to bother you, but",
    "Quick question:",
    "Dear team,",
)
_THINGS = ("bike", "helmet", "front wheel", "saddle", "lamp", "child seat", "lock", "pump")
_CLOSINGS = ("Thanks.", "Can you help?", "Please call me.", "What should I do?", "It is urgent.", "")
_MATTERS = {
    "Billing": (
        "I was charged twice for the {}",
        "the invoice for my {} shows the wrong price",
        "my refund for the {} has not reached my card",
        "the discount code was not applied to the {}",
        "I need a receipt for the {}",
        "can I pay for the {} in instalments",
        "the payment for my {} was declined",
    ),
    "Delivery": (
        "my {} has not arrived",
        "the courier left the {} at the wrong address",
        "tracking says the {} is still at the depot",
        "can you send the {} before Friday",
        "the parcel with my {} is late",
        "nobody was home when the {} came",
        "when will the {} be dispatched",
    ),
    "Workshop": (
        "the {} rattles when I ride",
        "a bolt on the {} has come loose",
        "can a mechanic look at my {} on Friday",
        "the {} cracked after a month",
        "I need to book a repair for the {}",
        "the {} is still broken after the service",
        "how do I adjust the {}",
    ),
}


def _message(random: np.random.Generator) -> list[str]:
    """One in four mentions a second matter in passing, so that the model cannot always be right."""
    team, other = random.choice(list(_MATTERS), 2, p=[0.3, 0.45, 0.25]).tolist()
    thing = random.choice(_THINGS)
    matters = [random.choice(_MATTERS[team]).format(thing)]
    if random.random() < 0.25:
        matters.insert(int(random.integers(2)), random.choice(_MATTERS[other]).format(thing))
    return [f"{random.choice(_OPENINGS)} {', and '.join(matters)}. {random.choice(_CLOSINGS)}".strip(), team]


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(3)
    messages = [_message(random) for _ in range(_KNOWN + _NEW)]
    return {
        "Sorted": [["Message", "Team"], *messages[:_KNOWN]],
        "Inbox": [["Message"], *([text] for text, _ in messages[_KNOWN:])],
    }


COMPANION = Companion(
    file="3 Text.xlsx",
    title="Text: which team should read this message?",
    story=(
        "A bicycle shop sorts every message by hand into billing, delivery and workshop. A model learns from"
        " those, sorts the next ones, and says which of them a person should look at."
    ),
    guide=[
        ("Sorted", "360 past messages, each with the team that dealt with it."),
        ("Inbox", "24 messages that nobody has sorted. Type over one and watch its prediction change."),
        (
            "Text classes",
            "How many messages can be routed with nobody checking, and which teams get confused. The "
            "doubtful messages raise two matters at once. With the text model, set Method to meaning.",
        ),
        ("Text classes 2", "The book's method, naive Bayes, with the words that give each team away."),
        ("Themes", "What the past messages are about, found without their labels."),
        (
            "In one formula",
            'With a message in A2:  =TEXT_CLASSIFY(A2, Sorted!B1:B361, Sorted!A1:A361, "words")',
        ),
        (
            "Your own data",
            "Click a table of your own texts, in any language, and press Classify text or Themes.",
        ),
    ],
    data=_data,
    steps=[
        Press("classify-text", {"data": "Sorted!A1:B361", "new": "Inbox!A1:A25", "method": "words"}),
        Press("classify-text", {"data": "Sorted!A1:B361", "new": "Inbox!A1:A25", "method": "naive Bayes"}),
        Press("themes", {"data": "Sorted!A1:B361", "method": "words"}),
    ],
)
