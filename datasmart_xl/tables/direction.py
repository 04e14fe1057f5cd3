"""What only a label can suggest: whether more of a quantity is good, and what a risk's figures are."""

from datasmart_xl.tables.vocabulary import is_only, plain_words, suggests


def more_is_better(label: str) -> bool | None:
    """The first telling word decides, as in "Cost of sales" and "Profit after costs", or else none does."""
    words = plain_words(label).split()
    for word, following in zip(words, [*words[1:], ""], strict=False):
        # A cost saving is a saving.
        if is_only(word, "burden"):
            return following.startswith("saving")
        if is_only(word, "gain"):
            return not following.startswith(("cost", "loss"))
    return None


def names_chance(label: str) -> bool:
    return suggests(label, "chance")


def names_an_end(label: str) -> bool:
    """Whether it could be one end of a range, as Low and Worst case are."""
    return suggests(label, "estimate")


def names_spread(label: str) -> bool:
    return suggests(label, "spread")
