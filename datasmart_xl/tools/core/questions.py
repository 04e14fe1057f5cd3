"""Doubt that would change a result, which a tool puts to the user.

    def forecast(context, ..., repeats: Annotated[Literal["sum", "mean"] | None, Asked("...")] = None):
        if repeats is None and is_in_doubt:
            raise Question("Some months have several rows. Should they be added up?", "repeats")

The dialog comes back with the question, and the command line names the flag.
"""

from collections.abc import Sequence

from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.parameters import Arg


class Asked(Arg):
    """Marks an option that a dialog shows only once a `Question` has been asked about it."""


class Question(InputError):
    """`option` takes the answer. `answers` are those to pick from, if they are not its own choices."""

    def __init__(self, question: str, option: str, answers: Sequence[str] = ()) -> None:
        flag = "--" + option.replace("_", "-")
        examples = " or ".join(
            f'{flag} "{each}"' if " " in each else f"{flag} {each}" for each in answers[:6]
        )
        super().__init__(f"{question} Answer with {examples or flag}.")
        self.question, self.option, self.answers = question, option, answers
