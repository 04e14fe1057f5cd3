"""The way into the compiler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler import (
    coercion,
    library,  # noqa: F401
)
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import Cells, CopiedRange, Pages, origin_rows
from datasmart_xl.compiler.constants import Constants, Output
from datasmart_xl.compiler.graph import ExpressionGraph, Integers, Nodes, Op, TrialFunction
from datasmart_xl.compiler.ordering import Tangled, finished
from datasmart_xl.compiler.patterns import Pattern
from datasmart_xl.compiler.precedents import Precedents
from datasmart_xl.compiler.terms import ERROR, ZERO, Terms, Texts, Uneven, Unsupported, where
from datasmart_xl.engine.collation import text_order
from datasmart_xl.engine.syntax.parser import parse
from datasmart_xl.engine.syntax.tree import Call, walk
from datasmart_xl.errors import InputError

# Copies are compiled in batches that read about this many cells.
_BATCH = 2_000_000
_PASSES_FOR_CONSTANTS = 3
_PASSES_FOR_KINDS = 4
# Compiling more formulas than this for a what-if table would take over half a minute.
_MOST_SCENARIO_PATTERNS = 100_000


WHOLE_RANGE = "can give INDEX a position of 0, which stands for the whole range"


class NeedsEngine(Exception):
    """Only recalculation can follow `cell`. `fault` completes "the cell ..."."""

    def __init__(self, cell: Area, fault: str) -> None:
        self.cell, self.fault = cell, fault


@dataclass(frozen=True)
class Positions:
    """The varying positions that INDEX is given, as `nodes` of a graph of their own, each with its cell.

    A position of 0 stands for the whole range, which the compiled model does not follow.
    """

    graph: ExpressionGraph
    nodes: Integers
    cell: Callable[[int], Area]


@dataclass(frozen=True)
class Compiled:
    """`outputs` holds each output's nodes, row by row.

    `drew` is a cell in which a random number was frozen, so that no recalculation can agree with the graph.
    `calls` lists the functions that CALL nodes stand for.
    """

    graph: ExpressionGraph
    outputs: list[Integers]
    drew: Area | None
    calls: list[TrialFunction]
    positions: Positions | None = None


class Compiler:
    """With `random`, each call of RAND or RANDBETWEEN is a further input, uniform from 0 to 1."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        source: Constants,
        inputs: Sequence[Area],
        outputs: Sequence[Output],
        random: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.source, self.inputs, self.random = source, inputs, random
        self.progress = progress or Progress()
        self.pages = Pages(source, inputs)
        self.precedents = Precedents(self.pages, random, self.progress)
        self._tables: dict[tuple[Area, ...], Precedents] = {}
        self._outputs: list[Area | Pattern] = []
        for output in outputs:
            if isinstance(output, Area):
                self._outputs.append(output)
                self.precedents.add_area(output)
            else:
                pattern = Pattern(self.pages[output.sheet], parse(source.book, output.text, output.sheet))
                self._outputs.append(pattern)
                self.precedents.add_formula(pattern)

    def live_cells(self) -> list[Area]:
        """The formula cells that the outputs read directly and that an input reaches."""
        areas: list[Area] = []
        for output in self._outputs:
            read = [] if isinstance(output, Area) else self.precedents.rectangles(output, 1, 1)
            areas += [output] if isinstance(output, Area) else [Area(*rectangle) for rectangle in read]
        cells = set()
        for area in areas:
            page = self.pages[area.sheet]
            for first, last in page.runs(area.top, area.left, area.bottom, area.right):
                cells |= {
                    Area.at(area.sheet, *page.position(place))
                    for place in range(first, last)
                    if page.live[place]
                }
        return sorted(cell for cell in cells if not any(area.overlap(cell) for area in self.inputs))

    def error_tests(self) -> list[tuple[Call, Area]]:
        """The calls that tell #N/A from other errors, which the graph cannot, each with its cell."""
        return [
            (part, Area.at(pattern.page.sheet.name, *pattern.page.position(pattern.places[0])))
            for pattern in self.precedents.patterns
            for part in walk(pattern.syntax)
            if isinstance(part, Call) and part.name in ("IFNA", "ISNA", "ISERR")
        ]

    @np.errstate(all="ignore")
    def compile(self) -> Compiled:
        """Raises `NeedsEngine`, or `InputError` for a circle in a workbook that does not iterate."""
        texts, constants, passes = Texts(), None, 0
        while True:
            passes += 1
            cells = Cells(self.pages, Builder(texts, for_trials=self.random), constants)
            outputs = self._pass(cells, give_up_on_kinds=passes >= _PASSES_FOR_KINDS)
            constants, in_order = None, sorted(texts.known, key=text_order) if texts.order_matters else []
            if texts.order_matters and texts.known != in_order and passes < _PASSES_FOR_KINDS:
                texts = Texts(in_order)
            elif cells.kinds_changed:
                continue
            elif cells.found_constants and passes < _PASSES_FOR_CONSTANTS:
                constants = cells.constants()
            else:
                return self._finish(cells, outputs)

    def _pass(self, cells: Cells, give_up_on_kinds: bool) -> list[Integers]:
        build = cells.build
        self._unknown: list[tuple[int, str]] = []
        self._draws, self._drew = np.random.default_rng(0), np.zeros(0, np.int64)
        for area in self.inputs:
            page = self.pages[area.sheet]
            places = page.places(area)
            build.origins = page.origins(places)
            cells.define(page, places, Terms.of_nodes(build.emit(Op.INPUT, np.ones(len(places), bool))))
        cells.what_if = partial(self._scenarios, cells, give_up_on_kinds)
        self._define(cells, self.precedents.patterns, give_up_on_kinds)
        return [self._output(cells, output) for output in self._outputs]

    def _define(self, cells: Cells, patterns: Sequence[Pattern], give_up_on_kinds: bool) -> None:
        build = cells.build
        for count, pattern in enumerate(patterns):
            self.progress.step("Compiling formulas", count / len(patterns))
            pending = self._batches(pattern)
            while pending:
                places = pending.pop()
                build.origins = pattern.page.origins(places)
                try:
                    terms = self._evaluate(cells, pattern, *pattern.page.positions(places))
                except Uneven as uneven:
                    order = np.argsort(uneven.keys, kind="stable")
                    pending += np.split(places[order], np.flatnonzero(np.diff(uneven.keys[order])) + 1)[::-1]
                    continue
                if pattern.area and pattern.area.size > 1:
                    terms, places = _fitted(terms, pattern.area), pattern.page.places(pattern.area)
                else:
                    terms = terms[:, 0, 0].spread(places.shape)
                cells.define(pattern.page, places, terms, give_up_on_kinds)

    def _scenarios(
        self,
        outer: Cells,
        give_up_on_kinds: bool,
        results: Area,
        inputs: Sequence[Area],
        tried: Sequence[Sequence[Terms]],
    ) -> list[Terms]:
        """Compiles the model behind a what-if table once for each scenario, into the same graph."""
        key = (results, *inputs)
        if key not in self._tables:
            self._tables[key] = Precedents(
                Pages(self.source, (*self.inputs, *inputs)), self.random, self.progress
            )
            self._tables[key].add_area(results)
        model, origins, found = self._tables[key], outer.build.origins, []
        if len(tried) * len(model.patterns) > _MOST_SCENARIO_PATTERNS:
            raise Unsupported("a what-if table this large")
        shared = [(area, outer.read(CopiedRange.of(area))) for area in self.inputs]
        for values in tried:
            cells = Cells(model.pages, outer.build)
            for area, terms in (*shared, *zip(inputs, values, strict=True)):
                cells.define(
                    model.pages[area.sheet], model.pages[area.sheet].places(area), terms.map(np.ravel)
                )
            self._define(cells, model.patterns, give_up_on_kinds)
            found.append(cells.read(CopiedRange.of(results)))
            outer.stand_ins += cells.stand_ins
            outer.optional += cells.optional
            outer.positions += cells.positions
            outer.kinds_changed |= cells.kinds_changed
        outer.build.origins = origins
        return found

    def _batches(self, pattern: Pattern) -> list[Integers]:
        places, load = np.sort(pattern.places), 1
        for place in {places[0], places[-1]} if len(places) > 1 else ():
            row, column = pattern.page.position(place)
            for part in pattern.ranges:
                area = part.reference.area(part.sheet, row - part.row, column - part.column)
                load = max(load, self.source.book.trimmed(area).size)
        return np.array_split(places, min(len(places), -(-len(places) * load // _BATCH)))[::-1]

    def _evaluate(self, cells: Cells, pattern: Pattern, rows: Integers, columns: Integers) -> Terms:
        build = cells.build

        def draw(shape: tuple[int, ...]) -> Terms:
            if self.random:
                return Terms.of_nodes(build.emit(Op.INPUT, np.ones(shape, bool)))
            self._drew = build.origins
            return Terms.constant(self._draws.random(shape))

        frame = pattern.frame(cells, rows, columns, draw)
        try:
            return coercion.unblank(build, frame.value(pattern.syntax), ZERO)
        except Unsupported as lack:
            # It matters only if an output turns out to need it.
            self._unknown.append((build.size, lack.fault))
            return Terms.of_nodes(build.emit(Op.UNKNOWN, np.ones((len(rows), 1, 1), bool)))

    def _output(self, cells: Cells, output: Area | Pattern) -> Integers:
        page = self.pages[output.sheet] if isinstance(output, Area) else output.page
        corner = output if isinstance(output, Area) else Area.at("", 1, 1)
        cells.build.origins = np.array([page.origin(corner.top, corner.left)])
        if isinstance(output, Area):
            terms = cells.read(CopiedRange.of(output))
        else:
            output.area = corner
            terms = self._evaluate(cells, output, np.array([1]), np.array([1]))
        return cells.build.nodes(coercion.number(cells.build, terms)).reshape(-1)

    def _finish(self, cells: Cells, outputs: list[Integers]) -> Compiled:
        error = cells.build.nodes(ERROR).item()
        nodes, origins = cells.build.finish()
        for stand_ins, actual in cells.stand_ins:
            nodes.arguments[nodes.start[stand_ins]] = actual
        none = [np.zeros(0, np.int64)]
        graph_of = partial(self._graph, nodes, origins, np.concatenate(cells.optional + none), error)
        try:
            graph, renamed = graph_of(np.concatenate(outputs + none))
        except Tangled as tangle:
            cell = self._cell(origins[tangle.node :])
            if self.random and any(
                each.is_random for model in self._tables.values() for each in model.patterns
            ):
                # Recalculation would give every cell of the table the same draws.
                raise InputError(
                    f"{cell} cannot be simulated together with a what-if table that draws random numbers. "
                    "Record the cell that the table repeats instead."
                ) from None
            if nodes.op[tangle.node] == Op.UNKNOWN:
                fault = max(entry for entry in self._unknown if entry[0] <= tangle.node)[1]
                raise NeedsEngine(cell, fault) from None
            if self.source.book.iterates:
                raise NeedsEngine(cell, "is part of a circular reference") from None
            raise InputError(
                f"{cell} is part of a circular reference: its formula needs its own value. If that is meant, "
                "turn on iterative calculation in your spreadsheet's options."
            ) from None
        positions = None
        if cells.positions:
            watched, keys = map(np.concatenate, zip(*cells.positions, strict=True))
            positions = Positions(*graph_of(watched), lambda at: self._cell(keys[at:]))
        ends = np.cumsum([len(output) for output in outputs])
        drew = self._cell(self._drew) if len(self._drew) else None
        return Compiled(graph, np.split(renamed, ends)[:-1], drew, cells.build.calls, positions)

    def _graph(
        self, nodes: Nodes, origins: Integers, optional: Integers, error: int, outputs: Integers
    ) -> tuple[ExpressionGraph, Integers]:
        nodes, level, kept, renamed = finished(nodes, outputs, optional, error)
        inputs, sheets = int(np.count_nonzero(nodes.op == Op.INPUT)), tuple(self.source.book.sheet_names)
        return ExpressionGraph(nodes, inputs, level, origin_rows(origins[kept]), sheets), renamed

    def _cell(self, origins: Integers) -> Area:
        sheet, row, column = origin_rows(origins[:1])[0].tolist()
        return Area.at(self.source.book.sheet_names[sheet], row, column)


def _fitted(terms: Terms, area: Area) -> Terms:
    """An array formula's result in its cells, row by row. Cells past its edge are errors."""
    height, width = terms.shape[1:]
    rows, columns = np.divmod(np.arange(area.size), area.width)
    inside = ((rows < height) | (height == 1)) & ((columns < width) | (width == 1))
    return where(inside, terms[0, np.minimum(rows, height - 1), np.minimum(columns, width - 1)], ERROR[0, 0])
