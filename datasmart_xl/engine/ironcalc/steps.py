"""Works out formulas that IronCalc cannot take whole: our calls, spills and calculated references.

Each formula is a generator that yields its questions for IronCalc. All formulas advance together, since a
calculation there costs nearly the same for one question as for a thousand.
"""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area, column_letters
from datasmart_xl.cells.values import Cell, CellError, DateSerial, Grid, Rows
from datasmart_xl.engine.ironcalc.adapting import BLANKS_KEPT, adapt, is_lazy_if, is_reference
from datasmart_xl.engine.ironcalc.mirror import Blanks, Mirror, Question
from datasmart_xl.engine.ironcalc.stand_ins.operands import Operand
from datasmart_xl.engine.ironcalc.template import Slot, Template, template_of
from datasmart_xl.engine.ironcalc.whole_columns import may_count_blanks
from datasmart_xl.engine.ranges import ErrorValue, index, joined, offset
from datasmart_xl.engine.syntax.lambdas import applied
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Matrix,
    Node,
    Ours,
    Recursion,
    Ref,
    StandIn,
    Unsupported,
    is_omitted,
    walk,
)
from datasmart_xl.engine.syntax.what_if import is_what_if, what_if_ranges
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import describe, dispatch, evaluate
from datasmart_xl.tables.memory import Memory, remembering
from datasmart_xl.workbook.formula_text import reference
from datasmart_xl.workbook.snapshot import Snapshot

Found = TypeVar("Found")
Work: TypeAlias = Generator[Question, Rows, Found]
Value: TypeAlias = Area | Rows

# Each takes seconds, and the memory of a million cells.
_MOST_TAKEN_WHOLE = 4
_MOST_RECURSIONS = 5_000
_R1C1 = re.compile(r"R([0-9]{1,7})C([0-9]{1,5})", re.IGNORECASE)


@dataclass(frozen=True)
class FailedCall:
    name: str
    arguments: Sequence[Any]

    @property
    def reason(self) -> str:
        """The whole message of the call's error, for which its cell may have had no room."""
        try:
            evaluate(self.name, *self.arguments)
        except Exception as failure:
            return describe(failure)
        return ""


@dataclass
class Task:
    """One formula at one cell. When it has run, it has `rows` or a `problem`."""

    tree: Node
    sheet: str
    row: int
    column: int
    rows: Rows = field(default_factory=list)
    problem: str = ""
    failed_calls: list[FailedCall] = field(default_factory=list)
    known: dict[Node, Value] = field(default_factory=dict)
    blanks: Blanks = None
    recursions: int = 0


class Steps:
    """Runs tasks that do not depend on each other, so equal ranges and calls are worked out once."""

    def __init__(self, book: Snapshot, mirror: Mirror, what_if: Callable[[Sequence[Area]], Rows]) -> None:
        """`what_if` calculates a data table, from the ranges that `syntax.what_if` describes."""
        self._book, self._mirror, self._what_if = book, mirror, what_if
        self._templates: dict[Node, Template] = {}
        self._grids: dict[Area, Grid] = {}
        self._readings: Memory = []
        self._calls: dict[tuple[object, ...], tuple[Rows, list[Any], list[Value]]] = {}
        self._shelved: dict[int, tuple[Area, Rows]] = {}
        self._operands: dict[tuple[Area, Area], Operand] = {}
        self._taken_whole = 0

    def run(self, tasks: Sequence[Task]) -> None:
        waiting: list[tuple[Task, Work[Rows], Any]] = [(task, self._result(task), None) for task in tasks]
        while waiting:
            asking = []
            for task, work, answer in waiting:
                try:
                    question = work.throw(answer) if isinstance(answer, Unsupported) else work.send(answer)
                    asking.append((task, work, question))
                except StopIteration as end:
                    task.rows = end.value
                except Unsupported as problem:
                    task.problem = str(problem)
                except RecursionError:
                    task.problem = "has a LAMBDA that calls itself too many times"
            answers = self._mirror.answer([question for _, _, question in asking])
            waiting = [(task, work, answer) for (task, work, _), answer in zip(asking, answers, strict=True)]
        self._mirror.clear_shelf()

    def locate(self, task: Task) -> list[Area]:
        """The ranges that a formula makes as it is calculated, as OFFSET and INDIRECT do."""
        makers = [part for part in walk(task.tree) if isinstance(part, Call) and is_reference(part)]
        parts = [Task(Beforehand((maker,)), task.sheet, task.row, task.column) for maker in makers]
        self.run(parts)
        return [area for part in parts for area in part.known.values() if isinstance(area, Area)]

    def _result(self, task: Task) -> Work[Rows]:
        """A whole column is taken whole only if its empty end changes the answer, since that is slow."""
        if not may_count_blanks(task.tree):
            return (yield from self._rows(task, None))
        one = yield from self._rows(task, "one")
        many = yield from self._rows(task, "many")
        if one == many:
            return one
        # A result with a row for every cell would fill the column, so it ends with the data.
        grows = (len(one), len(one[0])) != (len(many), len(many[0]))
        self._taken_whole += not grows
        if not grows and self._taken_whole > _MOST_TAKEN_WHOLE:
            raise Unsupported("is one of too many that count the empty cells of a whole column")
        return (yield from self._rows(task, "none" if grows else "all"))

    def _rows(self, task: Task, blanks: Blanks) -> Work[Rows]:
        task.blanks, task.known, task.failed_calls = blanks, {}, []
        value = yield from self._value(task.tree, task)
        if not isinstance(value, Area):
            return value
        is_endless = value.bottom == MAX_ROWS or value.right == MAX_COLUMNS
        rows = self._book.rows(self._book.trimmed(value) if is_endless else value)
        return [[0.0 if cell is None else cell for cell in row] for row in rows]

    def _value(self, node: Node, task: Task, keep_blanks: bool = False) -> Work[Value]:
        if isinstance(node, Constant):
            return [[node.value]]
        if isinstance(node, Matrix):
            return node.rows
        if isinstance(node, Ref):
            found = node.locate(self._book, task.row, task.column)
            return found if isinstance(found, Area) else [[found]]
        if isinstance(node, Beforehand):
            if node not in task.known:
                task.known[node] = yield from self._value(node.arguments[0], task)
            return task.known[node]
        if isinstance(node, Ours):
            return (yield from self._call(node, task))
        if isinstance(node, StandIn):
            return (yield from self._stand_in(node, task))
        if isinstance(node, Recursion):
            return (yield from self._recurse(node, task))
        if is_what_if(node):
            ranges = what_if_ranges(node)
            return self._what_if([Area(each.sheet, *each.bounds(task.row, task.column)) for each in ranges])
        try:
            if isinstance(node, Call) and is_lazy_if(node):
                return (yield from self._branch(node, task))
            if isinstance(node, Call) and is_reference(node):
                return (yield from self._locate(node, task))
            if keep_blanks and isinstance(node, Call) and _picks_a_branch(node):
                return (yield from self._branch(node, task))
        except ErrorValue as error:
            return [[error.args[0]]]
        return (yield from self._ask(node, task, keep_blanks))

    def _ask(self, node: Node, task: Task, keep_blanks: bool) -> Work[Rows]:
        if node not in self._templates:
            self._templates[node] = template_of(node)
        areas: dict[Beforehand, Area] = {}
        for piece in self._templates[node]:
            if isinstance(piece, Slot) and isinstance(piece.node, Beforehand):
                value = yield from self._value(piece.node, task)
                areas[piece.node] = value if isinstance(value, Area) else self._shelve(value)
        formula = self._mirror.formula(
            self._templates[node], task.row, task.column, areas.__getitem__, task.blanks
        )
        if keep_blanks and node.many:
            formula = "=" + BLANKS_KEPT.format(formula[1:])
        # Equal questions share one answer, but each random draw is its own.
        return (yield Question(formula, node.many, object() if "RAND" in formula else None))

    def _shelve(self, rows: Rows) -> Area:
        if id(rows) not in self._shelved:
            self._shelved[id(rows)] = self._mirror.shelve(rows), rows
        return self._shelved[id(rows)][0]

    def _call(self, call: Ours, task: Task) -> Work[Rows]:
        values = []
        for argument in call.arguments:
            values.append((yield from self._value(argument, task, keep_blanks=True)))
        key = (call.name, *map(_identity, values))
        if key not in self._calls:
            arguments = [self._argument(value) for value in values]
            with remembering(self._readings):
                rows = [list(map(_as_stored, row)) for row in dispatch(call.name, *arguments)]
            self._calls[key] = rows, arguments, values
        rows, arguments, _ = self._calls[key]
        if len(rows) == 1 and isinstance(rows[0][0], CellError):
            task.failed_calls.append(FailedCall(call.name, arguments))
        return rows

    def _stand_in(self, node: StandIn, task: Task) -> Work[Rows]:
        operands = []
        for argument in node.arguments:
            value = yield from self._value(argument, task)
            if not isinstance(value, Area):
                operands.append(Operand(value))
                continue
            used = self._mirror.clipped(value, task.blanks)
            if (value, used) not in self._operands:
                self._operands[value, used] = Operand(self._book.rows(used), value.size - used.size)
            operands.append(self._operands[value, used])
        return node.function(*operands)

    def _recurse(self, call: Recursion, task: Task) -> Work[Value]:
        task.recursions += 1
        if task.recursions > _MOST_RECURSIONS:
            raise Unsupported(f"calls {call.name} too many times")
        arguments = []
        for argument in call.arguments:
            value = yield from self._value(argument, task)
            arguments.append(_as_node(value))
        home = Area.at(task.sheet, task.row, task.column)
        body = adapt(
            self._book, applied(call.definition(), arguments), home, False, lambda cells, hazard: False
        )
        return (yield from self._value(body, task))

    def _argument(self, value: Value) -> Any:
        if not isinstance(value, Area):
            # In a spreadsheet, a date that one call hands to another is a bare number.
            rows = [[float(cell) if isinstance(cell, DateSerial) else cell for cell in row] for row in value]
            return rows[0][0] if _is_single(rows) else Grid(rows, date1904=self._book.date1904)
        if value not in self._grids:
            try:
                self._grids[value] = self._book.grid(value)
            except InputError as problem:
                raise Unsupported(f"reads too much: {str(problem).rstrip('.')}") from problem
        return self._grids[value]

    def _one(self, node: Node, task: Task) -> Work[Cell]:
        return self._first((yield from self._value(node, task)))

    def _first(self, value: Value) -> Cell:
        cell = (
            self._book.value(value.sheet, value.top, value.left) if isinstance(value, Area) else value[0][0]
        )
        if isinstance(cell, CellError):
            raise ErrorValue(cell)
        return cell

    def _whole_number(self, node: Node, task: Task) -> Work[int]:
        cell = yield from self._one(node, task)
        try:
            return int(float(cell or 0))
        except (ValueError, OverflowError):
            raise ErrorValue(CellError.VALUE) from None

    def _area(self, node: Node, task: Task) -> Work[Area]:
        value = yield from self._value(node, task, keep_blanks=True)
        if not isinstance(value, Area):
            raise ErrorValue(value[0][0] if isinstance(value[0][0], CellError) else CellError.VALUE)
        return value

    def _branch(self, call: Call, task: Task) -> Work[Value]:
        """IF and CHOOSE hand on a range as it is, with its address, blanks and dates."""
        if call.name == "IF":
            test = yield from self._value(call.arguments[0], task)
            if (test.size if isinstance(test, Area) else len(test) * len(test[0])) > 1:
                raise Unsupported("has a LAMBDA that calls itself for a whole array at once")
            condition = self._first(test)
            if isinstance(condition, str):
                raise ErrorValue(CellError.VALUE)
            position = 1 if condition else 2
        else:
            position = yield from self._whole_number(call.arguments[0], task)
        if not 0 < position < len(call.arguments):
            return [[False if call.name == "IF" else CellError.VALUE]]
        return (yield from self._value(call.arguments[position], task, keep_blanks=True))

    def _locate(self, call: Call, task: Task) -> Work[Area]:
        if len(call.arguments) < {"INDIRECT": 1, "OFFSET": 3}.get(call.name, 2):
            raise Unsupported(f"gives {call.name} too few arguments")
        if call.name == "INDIRECT":
            return (yield from self._indirect(call, task))
        base = yield from self._area(call.arguments[0], task)
        if call.name in (":", " "):
            return joined(call.name, base, (yield from self._area(call.arguments[1], task)))
        numbers: list[int | None] = [None] * 4
        for position, argument in enumerate(call.arguments[1:5]):
            if not is_omitted(argument):
                numbers[position] = yield from self._whole_number(argument, task)
        if call.name == "OFFSET":
            return offset(base, *numbers)
        along_a_row = len(call.arguments) == 2 and base.height == 1
        return index(base, *(numbers[1::-1] if along_a_row else numbers[:2]))

    def _indirect(self, call: Call, task: Task) -> Work[Area]:
        text = str((yield from self._one(call.arguments[0], task)))
        if len(call.arguments) > 1 and not (yield from self._one(call.arguments[1], task)):
            if "[" in text or not _R1C1.search(text):
                raise Unsupported("gives INDIRECT a relative R1C1 address")
            text = _R1C1.sub(lambda found: column_letters(int(found[2])) + found[1], text)
        try:
            return self._book.resolve(text + "[#Data]" if self._book.table(text) else text, task.sheet)
        except InputError:
            if "[" in text or self._book.name(text, task.sheet):
                raise Unsupported(f"gives INDIRECT {text}, which is not a plain range here") from None
            raise ErrorValue(CellError.REF) from None


def _as_node(value: Value) -> Node:
    if isinstance(value, Area):
        return Ref(value.sheet, reference(value.local(absolute=True)), 1, 1)
    return Constant(value[0][0]) if _is_single(value) else Matrix(value)


def _picks_a_branch(call: Call) -> bool:
    return call.name in ("IF", "CHOOSE") and len(call.arguments) > 1 and not call.arguments[0].many


def _is_single(rows: Rows) -> bool:
    return len(rows) == 1 and len(rows[0]) == 1


def _identity(value: Value) -> object:
    """Arrays are told apart by identity, which holds while `Steps` keeps each call's arguments."""
    if isinstance(value, Area):
        return value
    return (type(value[0][0]), value[0][0]) if _is_single(value) else id(value)


def _as_stored(value: Cell) -> Cell:
    """A formula cannot leave its cell empty, and a sheet has one kind of number."""
    if value is None:
        return ""
    return value if isinstance(value, str | bool | float) else float(value)
