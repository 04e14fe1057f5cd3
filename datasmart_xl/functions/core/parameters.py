"""Typed parameters, read from a signature. Cell functions and tools declare theirs in the same way."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.numbers import AmbiguousNumber, number_text, parse_number
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError

Kind = Literal["range", "ranges", "integer", "number", "boolean", "text", "lines", "choice", "value"]

_KINDS: dict[Any, Kind] = {
    Grid: "range",
    Area: "range",
    list[Area]: "ranges",
    int: "integer",
    float: "number",
    bool: "boolean",
    str: "text",
    list[str]: "lines",
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Arg:
    """What goes beside a type in `Annotated`. A bare string there is short for `Arg(help)`.

    `default` describes a default that the function works out itself, and `label` is a dialog's caption.
    """

    help: str
    minimum: float | None = None
    maximum: float | None = None
    default: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    details: Arg
    required: bool
    default: Any = None
    choices: tuple[str, ...] = ()

    @property
    def help(self) -> str:
        return self.details.help

    @property
    def label(self) -> str:
        return self.details.label or self.name.replace("_", " ").capitalize()

    @property
    def default_text(self) -> str:
        """The default as help shows it; empty if there is none to show."""
        if self.details.default or self.default is None:
            return self.details.default or ""
        return f'"{self.default}"' if isinstance(self.default, str) else cell_text(self.default)

    def read(self, value: Any, called: str) -> Any:
        """One filled cell as this parameter's type. `called` is how a message names it."""
        if isinstance(value, CellError):
            raise InputError(f"{called} is {value}. Fix that error first.")
        if self.kind == "value":
            return value
        if self.kind in ("integer", "number"):
            return self._number(value, called)
        text = cell_text(value)
        if self.kind == "text":
            return text
        allowed = _TRUTH if self.kind == "boolean" else {_plain(choice): choice for choice in self.choices}
        if _plain(text) not in allowed:
            wanted = "TRUE or FALSE" if self.kind == "boolean" else "one of " + ", ".join(self.choices)
            raise InputError(f"{called} is {quoted(value)}, but it must be {wanted}.")
        return allowed[_plain(text)]

    def _number(self, value: Any, called: str) -> float:
        try:
            number = parse_number(value) if isinstance(value, str) else float(value)
        except (AmbiguousNumber, TypeError, OverflowError):
            number = None
        if number is None or not math.isfinite(number):
            raise InputError(f"{called} is {quoted(value)}, but it must be a plain number.")
        shown = f"{called} is {number_text(number)}, but it must be"
        if self.kind == "integer":
            if not math.isclose(number, round(number), rel_tol=1e-12) or abs(number) > 2**53:
                raise InputError(f"{shown} a whole number of at most 15 digits.")
            number = round(number)
        least, most = self.details.minimum, self.details.maximum
        if least is not None and number < least:
            raise InputError(f"{shown} at least {number_text(least)}.")
        if most is not None and number > most:
            raise InputError(f"{shown} at most {number_text(most)}.")
        return number


def _plain(choice: str) -> str:
    """The choice without case or separators, so that Holt-Winters and holt winters are the same."""
    return re.sub(r"[\s_]|(?<=\w)-", "", choice.casefold())


def parameters_of(function: Callable[..., Any], skip: int = 0) -> tuple[Parameter, ...]:
    declared = list(inspect.signature(function, eval_str=True).parameters.values())
    return tuple(map(_parameter, declared[skip:]))


def _parameter(declared: inspect.Parameter) -> Parameter:
    annotation, details = get_args(declared.annotation)
    is_union = get_origin(annotation) in (Union, UnionType)
    types = [kind for kind in get_args(annotation) if kind is not NoneType] if is_union else [annotation]
    choices = get_args(types[0]) if get_origin(types[0]) is Literal else ()
    required = declared.default is inspect.Parameter.empty
    return Parameter(
        name=declared.name,
        kind="value" if len(types) > 1 else "choice" if choices else _KINDS[types[0]],
        details=Arg(details) if isinstance(details, str) else details,
        required=required,
        default=None if required else declared.default,
        choices=choices,
    )


def help_of(function: Callable[..., Any]) -> tuple[str, str]:
    """A docstring's first paragraph, on one line, and the rest."""
    summary, _, notes = (inspect.getdoc(function) or "").partition("\n\n")
    return " ".join(summary.split()), notes
