"""The ways in which spreadsheets spell our functions when they save a file."""

import re
from collections.abc import Sequence

from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.workbook.formula_text import Token, tokens

# What Excel puts before a newer function, an add-in's or an unknown one, and Calc before an extension's.
_MARKS = re.compile(r"(?:_XL(?:FN|WS|L|UDF)\.|_XLUDF_)*(?:ORG\.DATASMARTXL\.FUNCTIONS\.)?")


def plain_name(token: Token) -> str:
    """A function's name as its user types it, in capitals."""
    return _MARKS.sub("", token.body.upper(), count=1)


def our_function(token: Token) -> str | None:
    """The DataSmart function that a token calls, whichever file or link it names as the function's home."""
    if token.kind != "function":
        return None
    name = plain_name(token)
    return name if name in all_functions() else None


def our_functions(formula: str) -> list[str]:
    """Each one that the text calls, in order."""
    return [name for token in tokens(formula) if (name := our_function(token))]


def with_bare_names(formula: str) -> str:
    """The formula as an edit spells it, which needs no link to the add-in."""
    return "".join([f"{name}(" if (name := our_function(token)) else str(token) for token in tokens(formula)])


def our_calls(formula: str) -> list[tuple[str, list[str]]]:
    """Each call of a DataSmart function in the text, with the text of its arguments."""
    parts = tokens(with_bare_names(formula))
    return [
        (name, _arguments(parts[at + 1 :])) for at, token in enumerate(parts) if (name := our_function(token))
    ]


def _arguments(after: Sequence[Token]) -> list[str]:
    arguments, depth = [""], 0
    for token in after:
        sign = token.body if token.kind == "symbol" else ""
        depth += (token.kind == "function" or sign in ("(", "{")) - (sign in (")", "}"))
        if depth < 0:
            break
        if sign == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += str(token)
    return [argument.strip() for argument in arguments]
