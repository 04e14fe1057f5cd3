"""Which cells of a model are its results, which of those are verdicts, and what target a verdict tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.compiler.graph import Flags
from datasmart_xl.engine.syntax.tree import Beforehand, Call, Constant, Node, Operation, Ref, walk
from datasmart_xl.simulation.flow import Flow, joined_areas

_SHORTEST_SERIES = 5

_MOST_RESULTS = 12
_MOST_CANDIDATES = 60
_COMPARISONS = ("<=", ">=", "<>", "<", ">", "=")
_MIRRORED = str.maketrans("<>", "><")
_TESTS = ("AND", "OR", "NOT", "XOR", "TRUE", "FALSE")
_UNIFORM_OR_NORMAL = ("RAND", "RANDARRAY", "NORMSINV", "NORM.S.INV", "NORMSDIST", "NORM.S.DIST")


@dataclass(frozen=True)
class Target:
    """A number that the model compares a result with, and the cell that holds it, if one does.

    `sign` is the comparison with the result on its left, or "-" for an overrun.
    """

    value: float
    cell: Area | None = None
    sign: str = "-"


def likely_results(flow: Flow, selection: Sequence[Area]) -> list[Area]:
    """The selected cells if they are results; else the results that the selected sheet leads to.

    The most important comes first. It is an amount rather than a verdict or a ratio made from that amount.
    """
    chosen = [[n for n, cell in enumerate(flow.cells) if area.overlap(cell)] for area in selection]
    picked = [number for numbers in chosen for number in numbers]
    if len(picked) == sum(area.size for area in selection) and not _are_inputs(flow, picked):
        behind = _amounts_behind(flow, picked[0]) if len(picked) == 1 and is_verdict(flow, picked[0]) else []
        return [*(flow.cells[number] for number in behind), *selection]
    runs = _final_runs(flow, selection[0].sheet)
    singles = [number for run in runs if len(run) < _SHORTEST_SERIES for number in run]
    if runs and (not singles or max(_reach(flow, n) for n in singles) < _reach(flow, runs[0][-1]) / 2):
        return list(joined_areas(flow.cells[number] for number in runs[0]))
    tested = {amount for n in singles if is_verdict(flow, n) for amount in _amounts_behind(flow, n)}
    behind = [amount for number in singles for amount in _amounts_behind(flow, number)]
    found = [number for number in dict.fromkeys([*singles, *behind]) if not _is_caption(flow, number)]

    def rank(number: int) -> tuple[bool, bool, int, bool, int]:
        size = int(flow.upstream(number).sum())
        derived = is_verdict(flow, number), _is_ratio(flow, number) or _is_clipped(flow, number)
        return *derived, -_reach(flow, number), number not in tested, -size

    return [flow.cells[number] for number in sorted(found, key=rank)[:_MOST_RESULTS]]


def is_series(flow: Flow, cells: list[Area]) -> bool:
    """Whether the cells repeat one formula, as the periods of a series do. The first few may differ."""
    patterns = [flow.patterns[flow.index[cell]] for cell in cells if cell in flow.index]
    return len(cells) >= _SHORTEST_SERIES and 2 * len(set(patterns)) <= len(cells) and cells[-1] in flow.index


def is_verdict(flow: Flow, cell: int) -> bool:
    """Whether the cell's formula only says yes or no: as TRUE and FALSE, as 1 and 0, or in words."""
    return _is_yes_or_no(flow.patterns[cell].syntax) or bool(verdict_words(flow, cell))


def verdict_words(flow: Flow, cell: int) -> list[str]:
    """The words that an IF chooses between, or none if it may give anything else."""
    branches = list(_branches(flow.patterns[cell].syntax))
    words = [each.value for each in branches if isinstance(each, Constant) and type(each.value) is str]
    return list(dict.fromkeys(words)) if len(words) == len(branches) else []


def target_of(flow: Flow, cell: int) -> Target | None:
    """The fixed number that a verdict compares the cell with, or that an overrun is measured from."""
    readers = np.flatnonzero(flow.precedents_among(np.arange(len(flow.cells)) == cell)).tolist()
    for reader in sorted(readers, key=lambda number: not is_verdict(flow, number)):
        if not (is_verdict(flow, reader) or _is_clipped(flow, reader)):
            break
        for part in walk(flow.patterns[reader].syntax):
            if isinstance(part, Operation) and len(part.signs) == 3 and part.signs[1] in (*_COMPARISONS, "-"):
                sides = [_side(flow, reader, side) for side in part.arguments]
                targets = [side for side in sides if isinstance(side, Target)]
                if targets and flow.cells[cell] in sides:
                    sign = (
                        part.signs[1] if sides[0] == flow.cells[cell] else part.signs[1].translate(_MIRRORED)
                    )
                    return replace(targets[0], sign=sign)
    return None


def _side(flow: Flow, reader: int, side: Node) -> Target | Area | None:
    """A fixed number as a target, or else the uncertain cell that one side of a comparison names."""
    if isinstance(side, Constant):
        return Target(side.value) if isinstance(side.value, float) else None
    if not isinstance(side, Ref):
        return None
    cell = side.locate(flow.book, flow.cells[reader].top, flow.cells[reader].left)
    if isinstance(cell, CellError) or cell.size > 1:
        return None
    value = flow.book.value(cell.sheet, cell.top, cell.left)
    return cell if cell in flow.index else Target(value, cell) if isinstance(value, float) else None


def _final_runs(flow: Flow, sheet: str) -> list[list[int]]:
    """Runs of copies of a formula that nothing reads, those that the most draws reach first."""
    model = ~_repeats_the_model(flow)
    unread = np.flatnonzero(model & (flow.readers_among(model) == 0)).tolist()
    # A draw that nothing uses is a result only if nothing else is.
    unread = [number for number in unread if not _are_inputs(flow, [number], read=False)] or unread
    copies = defaultdict(list)
    for number in unread:
        copies[flow.patterns[number]].append(number)
    runs = [
        [flow.index[area.cell(*divmod(at, area.width))] for at in range(area.size)]
        for numbers in copies.values()
        for area in joined_areas(flow.cells[number] for number in numbers)
    ]
    runs = sorted(runs, key=lambda run: flow.cells[run[0]].sheet != sheet)[:_MOST_CANDIDATES]
    on_sheet = np.array([cell.sheet == sheet for cell in flow.cells], bool)
    runs = [run for run in runs if (flow.upstream(run[-1]) & on_sheet).any()] or runs
    runs.sort(key=lambda run: -_reach(flow, run[-1]))
    # The end of a column that feeds itself is unread too. It is only working, if a whole series is as wide.
    whole = [run for run in runs if len(copies[flow.patterns[run[0]]]) >= len(flow.patterns[run[0]].places)]
    return whole if whole and _reach(flow, whole[0][-1]) == _reach(flow, runs[0][-1]) else runs


def _repeats_the_model(flow: Flow) -> Flags:
    """What-if tables and all that reads them, which are the owner's own way of running trials."""
    formulas = (flow.book.sheet(cell.sheet).formulas.get((cell.top, cell.left)) for cell in flow.cells)
    tables = {
        pattern
        for pattern, formula in zip(flow.patterns, formulas, strict=True)
        if formula and formula.kind == "table"
    }
    marked = np.array([pattern in tables for pattern in flow.patterns], bool)
    while (further := ~marked & (flow.precedents_among(marked) > 0)).any():
        marked |= further
    return marked


def _reach(flow: Flow, cell: int) -> int:
    """How many cells that draw random numbers lead to this one."""
    return int((flow.upstream(cell) & flow.draws).sum())


def _is_random_number(flow: Flow, cell: int) -> bool:
    syntax = flow.patterns[cell].syntax
    return isinstance(syntax, Call) and syntax.name in _UNIFORM_OR_NORMAL


def _are_inputs(flow: Flow, cells: list[int], read: bool = True) -> bool:
    """Whether each cell is made from nothing but random numbers, and, with `read`, feeds another."""
    return all(
        (flow.is_read[cell] or not read)
        and len(precedents := flow.precedents(flow.precedents(cell)[0] if flow.is_link(cell) else cell)) <= 2
        and all(_is_random_number(flow, other) for other in precedents)
        for cell in cells
    )


def _amounts_behind(flow: Flow, cell: int) -> list[int]:
    """The results that a verdict, a caption, a ratio or a difference from a fixed number restates."""
    precedents = flow.precedents(cell)
    is_judgement = is_verdict(flow, cell) or _is_caption(flow, cell)
    if len(precedents) > (4 if is_judgement else 2 if _is_ratio(flow, cell) else 1):
        return []
    found = []
    for other in (other for other in precedents if flow.patterns[other] is not flow.patterns[cell]):
        if is_judgement and is_verdict(flow, other) and not flow.upstream(other)[cell]:
            found += _amounts_behind(flow, other)
        elif not _is_random_number(flow, other) and (is_judgement or not _are_inputs(flow, [other])):
            found.append(other)
    # A cell that only repeats another would be listed twice.
    return [] if flow.is_link(cell) else found


def _is_caption(flow: Flow, cell: int) -> bool:
    """Whether the cell shows text that is no verdict, such as a sentence about a result."""
    syntax = flow.patterns[cell].syntax
    if isinstance(syntax, Operation):
        return "&" in syntax.signs
    return isinstance(syntax, Call) and syntax.name in ("TEXT", "CONCAT", "CONCATENATE", "TEXTJOIN", "REPT")


def _is_ratio(flow: Flow, cell: int) -> bool:
    """Whether it divides one uncertain cell by another, or is a rate of return."""
    return any(
        (isinstance(part, Call) and part.name.endswith("IRR"))
        or (
            isinstance(part, Operation)
            and part.signs[-2] == "/"
            and isinstance(_side(flow, cell, part.arguments[-1]), Area)
        )
        for part in _branches(flow.patterns[cell].syntax)
    )


def _is_clipped(flow: Flow, cell: int) -> bool:
    """Whether it is the part of one other cell that lies past a limit, such as MAX(0, cost - budget)."""
    syntax = flow.patterns[cell].syntax
    parts = syntax.arguments if isinstance(syntax, Call) and syntax.name in ("MAX", "MIN", "IF") else ()
    has_zero = any(isinstance(part, Constant) and part.value == 0 for part in parts)
    return has_zero and len(flow.precedents(cell)) == 1 and not flow.is_read[cell]


def _branches(syntax: Node) -> Iterator[Node]:
    """The parts of a formula that it may hand on as its value."""
    match syntax:
        case Call("IF", (_, *parts)) | Call("IFERROR", (*parts,)) | Beforehand((*parts,)):
            for part in parts:
                yield from _branches(part)
        case Call("IFS", arguments):
            for part in arguments[1::2]:
                yield from _branches(part)
        case _:
            yield syntax


def _is_yes_or_no(syntax: Node) -> bool:
    def is_truth(part: Node) -> bool:
        match part:
            case Constant(value):
                return value in (0, 1)
            case Operation(signs, arguments):
                is_product = set(signs) <= {"", "*", "1*"} and all(map(_is_yes_or_no, arguments))
                return is_product or signs[1] in _COMPARISONS
            case Call("N" | "INT", (inner,)):
                return _is_yes_or_no(inner)
        return isinstance(part, Call) and (part.name in _TESTS or part.name.startswith("IS"))

    return all(map(is_truth, _branches(syntax)))
