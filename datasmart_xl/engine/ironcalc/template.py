"""An adapted formula as the text to give IronCalc, with slots for the addresses of each copy."""

from itertools import accumulate
from typing import NamedTuple

from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.ironcalc import signatures
from datasmart_xl.engine.ironcalc.adapting import is_reference
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Matrix,
    Node,
    Operation,
    Ours,
    Ref,
    Unsupported,
    Variable,
)
from datasmart_xl.workbook.formula_text import quoted

# Names that use names can double a formula's size at every step.
_MOST_PIECES = 100_000
# IronCalc recurses, and past these would overflow a stack of 1 MB and end the process.
_MOST_BRACKETS = 230
_LONGEST_RUN = 200
_JOINED_BY = {"&": ("&", '""'), "+": ("+", "0"), "-": ("+", "0"), "*": ("*", "1"), "/": ("*", "1")}


class Slot(NamedTuple):
    """A place for an address. IronCalc takes one cell `as_range` only if it is written `A1:A1`.

    `sized_for` is the function, if any, to which a whole column differs from its used part.
    """

    node: Ref | Beforehand
    as_range: bool
    sized_for: str


Template = list[str | Slot]


def template_of(node: Node) -> Template:
    pieces: Template = []
    _write(node, pieces)
    code = "".join(piece for piece in pieces if isinstance(piece, str) and not piece.startswith(('"', "{")))
    if code.count("(") > _MOST_BRACKETS < max(accumulate((sign == "(") - (sign == ")") for sign in code)):
        raise Unsupported("is too deeply nested")
    joined: Template = ["="]
    for piece in pieces:
        if isinstance(piece, str) and isinstance(joined[-1], str):
            joined[-1] += piece
        else:
            joined.append(piece)
    return joined


def _write(node: Node, pieces: Template, as_range: bool = False, sized_for: str = "") -> None:
    if len(pieces) > _MOST_PIECES:
        raise Unsupported("is too long once its names are written out")
    if isinstance(node, Ref | Beforehand):
        pieces.append(Slot(node, as_range, sized_for))
    elif isinstance(node, Constant):
        pieces.append(_literal(node.value))
    elif isinstance(node, Matrix):
        pieces.append("{" + ";".join(",".join(map(_literal, row)) for row in node.rows) + "}")
    elif isinstance(node, Variable):
        pieces.append(node.name)
    elif isinstance(node, Operation) and len(node.arguments) > _LONGEST_RUN:
        _write(_in_groups(node), pieces)
    elif isinstance(node, Operation):
        pieces.append("(")
        for sign, operand in zip(node.signs, node.arguments, strict=False):
            pieces.append(sign)
            _write(operand, pieces)
        pieces.append(node.signs[-1] + ")")
    elif isinstance(node, Call | Ours):
        pieces.append(node.name + "(")
        for position, argument in enumerate(node.arguments):
            pieces.append("," if position else "")
            is_range = not signatures.takes_one_value(node.name, position)
            keeps_size = is_range and node.name in signatures.COUNT_EMPTY_CELLS and is_reference(argument)
            _write(argument, pieces, is_range and node.name in signatures.MIXED, node.name * keeps_size)
        pieces.append(")")


def _in_groups(run: Operation) -> Operation:
    """Brackets a long run of operations in groups, as a+b-c+d is (a+b)+(0-c+d)."""
    if run.signs[1] not in _JOINED_BY:
        raise Unsupported("is too deeply nested")
    sign, neutral = _JOINED_BY[run.signs[1]]
    groups = []
    for start in range(0, len(run.arguments), _LONGEST_RUN):
        first, *others = run.signs[:-1][start : start + _LONGEST_RUN]
        signs = (neutral + first if start else "", *others, "")
        groups.append(Operation(signs, run.arguments[start : start + _LONGEST_RUN]))
    return Operation(("", *sign * (len(groups) - 1), ""), tuple(groups))


def _literal(value: Cell) -> str:
    if value is None or isinstance(value, CellError):
        return value or ""
    return quoted(value) if isinstance(value, str) else repr(value).upper()
