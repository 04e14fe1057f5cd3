"""Evaluating a formula's tree for all its copies, with Excel's rules for ranges and arrays."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS
from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import Cells, CopiedRange
from datasmart_xl.compiler.constant_calls import constant_call, joined_text
from datasmart_xl.compiler.graph import Integers
from datasmart_xl.compiler.moving_ranges import Moving
from datasmart_xl.compiler.terms import ERROR, Terms, Uneven, Unsupported, where
from datasmart_xl.engine.criteria_text import SIGNS
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Matrix,
    Node,
    Operation,
    Ours,
    Ref,
    Unreadable,
    is_omitted,
)

# A tuple is a union of ranges.
Value: TypeAlias = Terms | CopiedRange | Moving | tuple["Value", ...]
Function: TypeAlias = Callable[["Arguments"], Value]

Draw: TypeAlias = Callable[[tuple[int, ...]], Terms]

FUNCTIONS: dict[str, Function] = {}


def function(*names: str) -> Callable[[Function], Function]:
    """Declares how one or more worksheet functions are compiled."""

    def declare(body: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(names, body))
        return body

    return declare


def spill_of(anchor: Ref) -> Call:
    return Call("ANCHORARRAY", (replace(anchor, spilled=False),))


@dataclass(frozen=True)
class Frame:
    """`rows` and `columns` place each copy. `draw` gives random numbers in an array of some shape.

    The `reused` parts, which names and LET make, are evaluated once and kept in `known`.
    """

    cells: Cells
    sheet: str
    rows: Integers
    columns: Integers
    draw: Draw
    array: bool = False
    extent: tuple[int, int] = (1, 1)
    reused: Container[Node] = ()
    known: dict[object, Value] = field(default_factory=dict)

    @property
    def build(self) -> Builder:
        return self.cells.build

    def evaluate(self, syntax: Node, whole: bool = False) -> Value:
        """`whole` says that the caller takes a range, which IF and CHOOSE then hand on uncut."""
        if syntax not in self.reused:
            return self._evaluate(syntax, whole)
        key = syntax if isinstance(syntax, Beforehand) else (syntax, whole, self.array)
        if key not in self.known:
            self.known[key] = self._evaluate(syntax, whole)
        return self.known[key]

    def _evaluate(self, syntax: Node, whole: bool) -> Value:
        match syntax:
            case Constant() | Matrix():
                rows = syntax.rows if isinstance(syntax, Matrix) else [[syntax.value]]
                flat = self.build.texts.terms([cell for row in rows for cell in row])
                return flat.map(lambda part: part.reshape(1, len(rows), -1))
            case Ref():
                return self.evaluate(spill_of(syntax)) if syntax.spilled else self._block(syntax)
            case Beforehand((drawn,)):
                return self.evaluate(drawn, True)
            case Operation(signs, (operand,)):
                number = coercion.number(self.build, self.value(operand))
                if "%" in signs:
                    return self.build.divide(number, 100.0)
                return self.build.negate(number) if "-" in signs else number
            case Operation(signs, (first, *others)):
                result = self.value(first)
                for operator, operand in zip(signs[1:], others, strict=False):
                    result = self._operate(operator, result, self.value(operand))
                return result
            case Call(name) if name in FUNCTIONS:
                return FUNCTIONS[name](Arguments(self, syntax, whole))
            case Call() | Ours():
                return self.by_engine(syntax)
            case Unreadable(problem):
                raise Unsupported(problem, verb="")
        raise Unsupported("LAMBDA")

    def by_engine(self, call: Call | Ours) -> Terms:
        parts = [None if is_omitted(part) else self.evaluate(part, whole=True) for part in call.arguments]
        return constant_call(self.cells, self.sheet, call.name, parts)

    def value(self, syntax: Node) -> Terms:
        result = self.evaluate(syntax)
        return self.read(result) if self.array else self.intersect(result)

    def read(self, value: Value, padded: bool = False) -> Terms:
        if isinstance(value, tuple):
            raise Unsupported("several ranges as one argument")
        if isinstance(value, CopiedRange):
            return self.cells.read(value, padded)
        return value.read(self.cells, padded) if isinstance(value, Moving) else value

    def intersect(self, value: Value) -> Terms:
        """Outside array formulas, a range stands for its cell in the formula's own row or column."""
        if not isinstance(value, CopiedRange):
            return self.read(value)
        tall, wide = value.heights > 1, value.widths > 1
        if not (tall | wide).any():
            return self.read(value)
        rows, columns = np.where(tall, self.rows, value.top), np.where(wide, self.columns, value.left)
        inside = (
            (value.top <= rows) & (rows <= value.bottom) & (value.left <= columns) & (columns <= value.right)
        )
        rows, columns = np.where(inside, rows, value.top), np.where(inside, columns, value.left)
        cell = self.read(CopiedRange.spanning(value.sheet, rows, columns, rows, columns))
        return where(inside[:, None, None], cell, ERROR)

    def _block(self, syntax: Ref) -> CopiedRange:
        down, across = self.rows - syntax.row, self.columns - syntax.column
        first, last = syntax.reference.corners[0], syntax.reference.corners[-1]
        (top, left), (bottom, right) = first.moved(down, across), last.moved(down, across)  # type: ignore[arg-type]
        if not first.row or not first.column:
            # Whole columns and rows end one blank past the cells in use.
            used = self.cells.source.book.sheet(syntax.sheet).used
            if not first.row:
                top, bottom = 1, min(max(used.bottom, int(self.rows.max())) + 1, MAX_ROWS)
            else:
                left, right = 1, min(max(used.right, int(self.columns.max())) + 1, MAX_COLUMNS)
        edges = (
            np.minimum(top, bottom),
            np.minimum(left, right),
            np.maximum(top, bottom),
            np.maximum(left, right),
        )
        return CopiedRange.spanning(syntax.sheet, *edges)

    def _operate(self, operator: str, first: Terms, second: Terms) -> Terms:
        build = self.build
        if operator in SIGNS:
            return coercion.compare(build, operator, first, second)
        if operator == "&":
            return joined_text(build, first, second)
        operate = {
            "+": build.add,
            "-": build.subtract,
            "*": build.multiply,
            "/": build.divide,
            "^": build.power,
        }
        return operate[operator](coercion.number(build, first), coercion.number(build, second))


@dataclass(frozen=True)
class Arguments:
    """The arguments of one call. Each is compiled when, and in the way that, the function asks for it."""

    frame: Frame
    call: Call
    whole: bool

    @property
    def build(self) -> Builder:
        return self.frame.build

    @property
    def name(self) -> str:
        return self.call.name

    def __len__(self) -> int:
        return len(self.call.arguments)

    def syntax(self, place: int) -> Node:
        if place >= len(self):
            raise Unsupported(f"{self.name} with so few arguments")
        return self.call.arguments[place]

    def given(self, place: int) -> bool:
        return place < len(self) and not is_omitted(self.syntax(place))

    def value(self, place: int) -> Terms:
        return self.frame.value(self.syntax(place))

    def number(self, place: int, default: float | None = None) -> Terms:
        """An argument left empty between commas is 0, as in Excel."""
        if default is not None and place >= len(self):
            return Terms.constant(default)
        return coercion.number(self.build, self.value(place))

    def setting(self, place: int, default: float | None = None) -> float:
        """An argument that changes what the function does, so that it has to be one constant."""
        terms = self.number(place, default)
        if not terms.is_constant or terms.shape[1:] != (1, 1) or np.isnan(terms.offset).any():
            raise Unsupported(f"{self.name} with a changing argument {place + 1}")
        if (terms.offset != terms.offset.flat[0]).any():
            raise Uneven(np.unique(terms.offset.reshape(-1), return_inverse=True)[1])
        return float(terms.offset.flat[0])

    def reference(self, place: int, array: bool = True) -> Value:
        frame = replace(self.frame, array=True) if array else self.frame
        return frame.evaluate(self.syntax(place), whole=True)

    def array(self, place: int, padded: bool = False) -> Terms:
        return self.frame.read(self.reference(place), padded)

    def branch(self, place: int) -> Terms:
        """A value that the function may hand on."""
        return self.frame.read(self.reference(place, array=False)) if self.whole else self.value(place)
