"""A formula made ready to calculate: what it reads, and the text to give IronCalc at any cell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import accumulate
from typing import NamedTuple

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.ironcalc import signatures
from datasmart_xl.engine.ironcalc.adapting import adapt, is_reference
from datasmart_xl.engine.ironcalc.hazards import Hazard, HazardMap
from datasmart_xl.engine.ironcalc.whole_columns import may_count_blanks
from datasmart_xl.engine.syntax.parser import parse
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
    is_random,
    read_by,
    walk,
)
from datasmart_xl.engine.syntax.what_if import text_to_parse
from datasmart_xl.workbook.formula_text import pattern, quoted
from datasmart_xl.workbook.sheet import Formula
from datasmart_xl.workbook.snapshot import Snapshot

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
Doubt = tuple[Ref, Hazard]


@dataclass(frozen=True, eq=False)
class Program:
    """`reads` are the ranges it depends on, and `roams` the sheets on which it may read anything (OFFSET).

    A formula without a `template` is worked out in steps. One with a `problem` cannot be worked out.
    """

    tree: Node
    reads: tuple[Ref, ...] = ()
    roams: frozenset[str] = frozenset()
    template: Template | None = None
    calls_ours: bool = False
    is_random: bool = False
    problem: str = ""
    # The hazards that would call for another program, if they were in these ranges.
    doubts: tuple[Doubt, ...] = ()
    with_hazards: Callable[[frozenset[Doubt]], "Program"] | None = None

    def suited(self, hazards: HazardMap, row: int, column: int) -> "Program":
        """The program for the copy of the formula at this cell, given what its ranges now hold."""
        found = [
            (cells, hazard)
            for cells, hazard in self.doubts
            if hazards.finds(hazard, cells.sheet, cells.reach(row, column))
        ]
        return self.with_hazards(frozenset(found)) if found and self.with_hazards else self

    @cached_property
    def uses_results(self) -> bool:
        """Whether it calls a DataSmart function or refers to a spill."""
        return self.calls_ours or any(ref.spilled for ref in self.reads)


class Programs:
    """Compiles each formula once, and its copies in other cells not at all."""

    def __init__(self, book: Snapshot) -> None:
        self._book = book
        self._by_formula: dict[tuple[Formula, bool], Program] = {}
        self._by_pattern: dict[object, Program] = {}

    def get(self, sheet: str, formula: Formula, may_spill: bool = False) -> Program:
        program = self._by_formula.get((formula, may_spill))
        if program is None:
            home = Area.at(sheet, formula.row, formula.column)
            home = formula.area if formula.area and formula.kind in ("array", "table") else home
            one_value = formula.kind == "fill" and not may_spill
            steps = may_spill or formula.kind == "spill" or home.size > 1
            copies = pattern(text_to_parse(formula), formula.row, formula.column)
            kind = (sheet, one_value, steps, formula.kind, home.height, home.width, copies)
            if kind not in self._by_pattern:
                self._by_pattern[kind] = self._compile(formula, home, one_value, steps)
            program = self._by_formula[formula, may_spill] = self._by_pattern[kind]
        return program

    def _compile(self, formula: Formula, home: Area, one_value: bool, in_steps: bool) -> Program:
        tree = parse(self._book, text_to_parse(formula), home.sheet, home.top, home.left)
        doubts: dict[Doubt, None] = {}

        @cache
        def with_hazards(found: frozenset[Doubt]) -> Program:
            def has_hazard(cells: Ref, hazard: Hazard) -> bool:
                doubts[cells, hazard] = None
                return (cells, hazard) in found

            return self._adapted(
                tree, partial(adapt, self._book, tree, home, one_value, has_hazard), in_steps
            )

        usual = with_hazards(frozenset())
        return replace(usual, doubts=tuple(doubts), with_hazards=with_hazards)

    def _adapted(self, tree: Node, adapt_tree: Callable[[], Node], in_steps: bool) -> Program:
        try:
            adapted = adapt_tree()
            template = template_of(adapted)
        except (Unsupported, RecursionError) as failure:
            problem = str(failure) if isinstance(failure, Unsupported) else "is too deeply nested"
            return self._describe(tree, None, problem)
        in_steps = (
            in_steps
            or may_count_blanks(adapted)
            or any(isinstance(part, Beforehand) for part in walk(adapted))
        )
        return self._describe(adapted, None if in_steps else template, "")

    def _describe(self, tree: Node, template: Template | None, problem: str) -> Program:
        parts = list(walk(tree))
        calls = [part for part in parts if isinstance(part, Call)]
        roams: set[str] = set()
        for call in calls:
            if call.name == "INDIRECT":
                roams.update(self._book.sheet_names)
            elif call.name in ("OFFSET", ":") and call.arguments:
                roams.update(part.sheet for part in walk(call.arguments[0]) if isinstance(part, Ref))
        return Program(
            tree,
            tuple(part for part in walk(tree, read_by) if isinstance(part, Ref)),
            frozenset(roams),
            template,
            any(isinstance(part, Ours) for part in parts),
            is_random(tree),
            problem,
        )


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
    """a+b-c+d as (a+b)+(0-c+d), in longer groups."""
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
