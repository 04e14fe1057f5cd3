"""Calls of a LAMBDA, which are written out as its body with the arguments in place of the parameters."""

from collections.abc import Sequence
from dataclasses import replace

from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Node,
    Unsupported,
    Variable,
    is_omitted,
    is_random,
    parts_of,
    walk,
)

# A call of a parameter, which waits until the parameter is known. Its first argument is what it calls.
CALL_OF_PARAMETER = "a parameter as a function"

# LAMBDAs that call others can double a formula's size at every step.
_MOST_NODES = 50_000


def applied(function: Node, arguments: Sequence[Node]) -> Node:
    """What a call of `function` stands for."""
    if isinstance(function, Variable):
        return Call(CALL_OF_PARAMETER, (function, *arguments))
    if not is_lambda(function):
        raise Unsupported("calls something that is not plainly a LAMBDA")
    *parameters, body = parts_of(function)
    left_out = parameters[len(arguments) :]
    if len(arguments) > len(parameters) or not all(_is_optional(each) for each in left_out):
        return Constant(CellError.VALUE)
    given = [*map(drawn_once, arguments), *(Constant(None) for _ in left_out)]
    meanings = dict(zip(parameters, given, strict=True))
    for node in walk(body):
        parts = tuple(meanings.get(part, part) for part in parts_of(node))
        if parts != parts_of(node):
            meanings[node] = _with_parts(node, parts)
    if len(meanings) > _MOST_NODES:
        raise Unsupported("is too long once its LAMBDAs are written out")
    return meanings.get(body, body)


def is_lambda(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "LAMBDA"


def drawn_once(value: Node) -> Node:
    """A random value is drawn once, however often its variable is used."""
    return Beforehand((value,)) if is_random(value) and not is_lambda(value) else value


def _is_optional(parameter: Node) -> bool:
    return isinstance(parameter, Variable) and parameter.optional


def _with_parts(node: Node, parts: tuple[Node, ...]) -> Node:
    if isinstance(node, Call) and node.name == CALL_OF_PARAMETER:
        return applied(parts[0], parts[1:])
    if isinstance(node, Call) and node.name == "ISOMITTED" and not isinstance(parts[0], Variable):
        return Constant(is_omitted(parts[0]))
    return replace(node, arguments=parts)  # type: ignore[arg-type]
