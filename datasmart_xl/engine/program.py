"""A formula made ready to calculate: what it reads, and the text to give IronCalc at any cell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.ironcalc.adapting import adapt
from datasmart_xl.engine.ironcalc.hazards import Hazard, HazardMap
from datasmart_xl.engine.ironcalc.template import Template, template_of
from datasmart_xl.engine.ironcalc.whole_columns import may_count_blanks
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Node,
    Ours,
    Ref,
    Unsupported,
    is_random,
    read_by,
    walk,
)
from datasmart_xl.engine.syntax.what_if import text_to_parse
from datasmart_xl.workbook.formula_text import pattern
from datasmart_xl.workbook.sheet import Formula
from datasmart_xl.workbook.snapshot import Snapshot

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
