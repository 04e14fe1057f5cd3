"""A formula as a tree. `many` says of each node whether it may stand for more than one value."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.workbook.formula_text import Reference
from datasmart_xl.workbook.snapshot import Snapshot

RANDOM = frozenset({"RAND", "RANDBETWEEN", "RANDARRAY"})
# These use where their first argument is, and not what it holds.
ABOUT_POSITION = frozenset({"COLUMN", "COLUMNS", "OFFSET", "ROW", "ROWS"})


class Unsupported(Exception):
    """The engine cannot calculate a formula as Excel would. The message completes "the formula ..."."""


@dataclass(frozen=True, eq=False)
class Constant:
    """A single value, or `None` for an argument that is left out."""

    value: Cell
    many = False


@dataclass(frozen=True, eq=False)
class Matrix:
    rows: Rows
    many = True


@dataclass(frozen=True, eq=False)
class Variable:
    """A parameter of a LAMBDA."""

    name: str
    optional: bool = False
    many = False


@dataclass(frozen=True, eq=False)
class Ref:
    """Cells, as a formula at `row` and `column` refers to them.

    `narrowed` picks the one cell in line with the formula, and `spilled` is `A1#`.
    """

    sheet: str
    reference: Reference
    row: int
    column: int
    narrowed: bool = False
    spilled: bool = False

    @property
    def many(self) -> bool:
        first, last = self.reference.corners[0], self.reference.corners[-1]
        return not self.narrowed and (self.spilled or first != last or not first.row or not first.column)

    def bounds(self, row: int, column: int) -> tuple[int, int, int, int]:
        return self.reference.bounds(row - self.row, column - self.column)

    def reach(self, row: int, column: int) -> tuple[int, int, int, int]:
        """The bounds of all that it might read, however far a spill grows."""
        top, left, bottom, right = self.bounds(row, column)
        return (top, left, MAX_ROWS, MAX_COLUMNS) if self.spilled else (top, left, bottom, right)

    def locate(self, book: Snapshot, row: int, column: int) -> Area | CellError:
        """What it means in a copy of the formula at this row and column."""
        area = Area(self.sheet, *self.bounds(row, column))
        if self.spilled:
            source = book.sheet(self.sheet).formulas.get((area.top, area.left))
            if source is None:
                return CellError.REF
            area = source.area or area
        if not self.narrowed:
            return area
        row, column = area.top if area.height == 1 else row, area.left if area.width == 1 else column
        return Area.at(self.sheet, row, column) if area.contains(row, column) else CellError.VALUE


@dataclass(frozen=True, eq=False)
class Call:
    """A spreadsheet function, or one of the operators `:` (range), `,` (union) and a space (overlap)."""

    name: str
    arguments: tuple["Node", ...]
    many: bool = False


@dataclass(frozen=True, eq=False)
class Operation:
    """Operands with the signs that stand before, between and after them, so one more sign than operands."""

    signs: tuple[str, ...]
    arguments: tuple["Node", ...]
    many: bool = False


@dataclass(frozen=True, eq=False)
class Ours:
    """A call of a DataSmart function."""

    name: str
    arguments: tuple["Node", ...]
    many: bool = True


@dataclass(frozen=True, eq=False)
class Beforehand:
    """A part that is worked out first, and only once. IronCalc then sees it as a range."""

    arguments: tuple["Node"]
    many: bool = False


@dataclass(frozen=True, eq=False)
class Recursion:
    """A named LAMBDA's call of itself, which is written out only when it is reached."""

    name: str
    definition: Callable[[], "Node"]
    arguments: tuple["Node", ...]
    many = True


@dataclass(frozen=True, eq=False)
class StandIn:
    """A part that `function` calculates in Python. It takes one value, or each of many, at `singles`."""

    name: str
    function: Callable[..., Rows]
    arguments: tuple["Node", ...]
    singles: tuple[int, ...]
    many: bool = False


@dataclass(frozen=True, eq=False)
class Unreadable:
    """A part that cannot be understood, whose `problem` completes "the formula ...".

    The `arguments` are what it is known to read.
    """

    problem: str
    arguments: tuple["Node", ...] = ()
    many = False


Node: TypeAlias = (
    Constant
    | Matrix
    | Variable
    | Ref
    | Call
    | Operation
    | Ours
    | Beforehand
    | Recursion
    | StandIn
    | Unreadable
)


def parts_of(node: Node) -> tuple[Node, ...]:
    return getattr(node, "arguments", ())


def read_by(node: Node) -> tuple[Node, ...]:
    """The parts whose values matter. A formula may name its own cell in the others."""
    parts = parts_of(node)
    if isinstance(node, Call) and node.name in ABOUT_POSITION and parts:
        is_fixed = isinstance(parts[0], Ref) and not parts[0].spilled
        return parts[is_fixed:]
    return parts


def walk(node: Node, parts: Callable[[Node], Iterable[Node]] = parts_of) -> Iterator[Node]:
    """Inner nodes first, and each once, though a name or a LET variable may be used many times."""
    seen, waiting = {node}, [(node, iter(parts(node)))]
    while waiting:
        for part in waiting[-1][1]:
            if part not in seen:
                seen.add(part)
                waiting.append((part, iter(parts(part))))
                break
        else:
            yield waiting.pop()[0]


def is_random(node: Node) -> bool:
    return any(isinstance(part, Call) and part.name in RANDOM for part in walk(node))


def has_free_variables(node: Node) -> bool:
    """Whether it uses a parameter of a LAMBDA that it is inside, and so has no value on its own."""
    parts = list(walk(node))
    binders = (part for part in parts if isinstance(part, Call) and part.name == "LAMBDA")
    bound = {variable for binder in binders for variable in binder.arguments[:-1]}
    return any(isinstance(part, Variable) and part not in bound for part in parts)


def is_block(node: Node) -> bool:
    """Whether it is known to have several rows and several columns."""
    return min(shape_of(node) or (1,)) > 1


def shape_of(node: Node) -> tuple[int, int] | None:
    """Its height and width, where the formula shows them."""
    if isinstance(node, Matrix):
        return len(node.rows), len(node.rows[0])
    if not isinstance(node, Ref) or node.spilled:
        return None
    top, left, bottom, right = node.reference.bounds()
    return bottom - top + 1, right - left + 1


def is_omitted(node: Node) -> bool:
    return isinstance(node, Constant) and node.value is None


def spliced(text: str, *parts: Node, many: bool = False) -> Operation:
    """Formula text for IronCalc, with the parts in place of `{0}`, `{1}` and so on."""
    pieces = re.split(r"\{([0-9]+)\}", text)
    return Operation(tuple(pieces[::2]), tuple(parts[int(number)] for number in pieces[1::2]), many)
