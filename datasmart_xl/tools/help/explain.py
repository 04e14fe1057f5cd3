"""Explain: why a cell shows what it shows."""

from collections.abc import Iterator
from textwrap import shorten
from typing import TYPE_CHECKING

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, quoted
from datasmart_xl.cells.numbers import spells_number
from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.error_help import MEANINGS
from datasmart_xl.engine.spills import obstacle
from datasmart_xl.engine.syntax.function_names import our_calls, with_bare_names
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tables.memory import remembered_readings
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.workbook.sheet import Formula
from datasmart_xl.workbook.snapshot import Snapshot

if TYPE_CHECKING:
    from datasmart_xl.engine.ironcalc.steps import Task

# Excel's message box holds about a thousand characters.
_LONGEST_MESSAGE = 1000
_NOT_LOADED = (
    "The formula is sound, so the spreadsheet did not find DataSmart when it last calculated. Calculate "
    "again with Ctrl+Alt+F9 in Excel or Ctrl+Shift+F9 in Calc. If the error stays, run datasmart-xl doctor."
)


@tool("Explain", group="Help", icon="ErrorChecking", order=10)
def explain(context: Context) -> Outcome:
    """Says why the selected cell shows an error, or what its DataSmart formula does and how it read its data.

    An error is followed back through other formulas to the cell where it starts. If several cells are
    selected, the first one with an error is explained. Nothing in the workbook changes.
    """
    book = context.book
    cell = next(_errors_in(book, context.selection), None) or context.selection.cell()
    explainer = _Explainer(book)
    lines = explainer.error(cell) if isinstance(_value(book, cell), CellError) else explainer.result(cell)
    message = "\n".join(lines)
    return Outcome(
        message=message if len(message) <= _LONGEST_MESSAGE else message[: _LONGEST_MESSAGE - 1] + "…"
    )


def _value(book: Snapshot, cell: Area) -> object:
    return book.value(cell.sheet, cell.top, cell.left)


def _errors_in(book: Snapshot, area: Area) -> Iterator[Area]:
    sheet = book.sheet(area.sheet)
    return (Area.at(sheet.name, *at) for at in sheet.filled(area) if isinstance(sheet.value(*at), CellError))


def _how_read(table: Table) -> str:
    grid = table.grid
    header = "no header" if table.header_row is None else f"the header at {grid.where(table.header_row, 0)}"
    rows = f"{len(table):,} row{'s' * (len(table) != 1)}"
    sentences = [f"{grid.label} is read as {rows} of data, with {header}."]
    if table.names is not None:
        sentences.append(f"{table.names.name} names the rows.")
    sentences += [f"Left out: {each.what}, because {each.why}." for each in table.left_out]
    sentences += [
        f"Left out unless you name it: {column.name}, because {table.why(column)}."
        for column in table.having(Role.TOTAL)
    ]
    return " ".join(sentences)


class _Explainer:
    def __init__(self, book: Snapshot) -> None:
        from datasmart_xl.engine.calculator import Calculator

        self._book, self._calculator = book, Calculator(book)

    def error(self, cell: Area) -> list[str]:
        lines = [f"{cell} shows {_value(self._book, cell)}."]
        source = self._source(cell)
        anchor, formula = self._formula(source)
        if source != cell:
            lines.append(f"The error starts in {source}, which shows {_value(self._book, source)}.")
        if formula is None:
            return [
                *lines,
                "That is typed or pasted in, and no formula's result. Replace it or clear the cell.",
            ]
        return [*lines, self._describe(source, anchor, formula), self._reason(source, anchor, formula)]

    def result(self, cell: Area) -> list[str]:
        anchor, formula = self._formula(cell)
        if formula is None:
            return [self._constant(cell)]
        if isinstance(_value(self._book, anchor), CellError):
            return self.error(anchor)
        lines = [self._describe(cell, anchor, formula)]
        if not self._calculator.program((anchor.sheet, anchor.top, anchor.left)).calls_ours:
            return [*lines, "It has no error, and uses no DataSmart function."]
        with remembered_readings() as readings:
            task = self._work_out(anchor, formula)
        if task and task.failed_calls:
            failed = task.failed_calls[0]
            lines.append(f"The formula hides an error of {failed.name}: {failed.reason}")
        elif (
            task
            and formula.kind == "array"
            and formula.area
            and self._size(anchor, task).overlap(formula.area) != self._size(anchor, task)
        ):
            lines.append(
                f"The result is cut off. To see all, enter it over {self._size(anchor, task).local()}."
            )
        tables = {table.grid.label: table for reading in readings for table in reading.tables}
        lines += map(_how_read, tables.values())
        for name, arguments in our_calls(formula.at(anchor.top, anchor.left)):
            function = all_functions()[name]
            given = dict(enumerate(arguments))
            settings = [
                f"{parameter.name} = {shorten(text, 50, placeholder='…')}"
                for position, parameter in enumerate(function.parameters)
                if (
                    text := given.get(position)
                    or (parameter.default_text and f"{parameter.default_text} (default)")
                )
            ]
            lines += ["", f"{name}: {function.summary}", "; ".join(settings)]
        return lines

    def _constant(self, cell: Area) -> str:
        value = _value(self._book, cell)
        if value is None:
            return f"{cell} is empty. Select a cell with an error or a DataSmart formula."
        if not isinstance(value, str):
            return f"{cell} holds the value {cell_text(value)}, and no formula."
        looks = " It looks like a number, but SUM and the like pass over it." if spells_number(value) else ""
        return f"{cell} holds the text {quoted(value)}, and no formula.{looks}"

    def _formula(self, cell: Area) -> tuple[Area, Formula | None]:
        """The formula that fills a cell, and the cell that holds it."""
        sheet = self._book.sheet(cell.sheet)
        formula = sheet.formulas.get((cell.top, cell.left)) or sheet.array_at(cell.top, cell.left)
        return (formula.area.cell() if formula and formula.area else cell), formula

    def _describe(self, cell: Area, anchor: Area, formula: Formula) -> str:
        text = with_bare_names(formula.at(anchor.top, anchor.left))
        text = text if len(text) <= 200 else text[:199] + "…"
        if cell == anchor:
            return f"The formula in {cell} is {text}"
        return f"{cell} is part of the result of the formula in {anchor.local()}, {text}"

    def _source(self, cell: Area) -> Area:
        """Follows the same error back through the cells that each formula reads."""
        seen = {cell}
        while True:
            anchor, formula = self._formula(cell)
            if formula is None:
                return cell
            program = self._calculator.program((anchor.sheet, anchor.top, anchor.left))
            areas = [ref.locate(self._book, anchor.top, anchor.left) for ref in program.reads]
            errors = (
                each for area in areas if isinstance(area, Area) for each in _errors_in(self._book, area)
            )
            # Our functions turn any error in their input into #VALUE!.
            wanted = _value(self._book, cell)
            passed_on = (each for each in errors if program.calls_ours or _value(self._book, each) == wanted)
            earlier = next((each for each in passed_on if each not in seen), None)
            if earlier is None or (program.calls_ours and not self._fails_on(earlier, anchor, formula)):
                return cell
            cell = earlier
            seen.add(cell)

    def _fails_on(self, error: Area, anchor: Area, formula: Formula) -> bool:
        task = self._work_out(anchor, formula)
        return not (task and task.failed_calls) or error.local() in task.failed_calls[0].reason

    def _work_out(self, anchor: Area, formula: Formula) -> "Task | None":
        try:
            return self._calculator.work_out(formula, anchor.sheet, anchor.top, anchor.left)
        except InputError:
            return None

    def _size(self, anchor: Area, task: "Task") -> Area:
        return anchor.part(0, 0, len(task.rows), len(task.rows[0]))

    def _reason(self, cell: Area, anchor: Area, formula: Formula) -> str:
        error, task = _value(self._book, cell), self._work_out(anchor, formula)
        assert isinstance(error, CellError)
        if task is None:
            return MEANINGS[error]
        if task.failed_calls:
            return f"{task.failed_calls[0].name} says: {task.failed_calls[0].reason}"
        needed = self._size(anchor, task)
        if formula.kind == "spill" and (blocked := obstacle(self._book, needed, formula.area or anchor)):
            return f"{blocked} Clear that, or move the formula."
        if not needed.contains(cell.top, cell.left):
            return (
                f"The result fills only {needed.local()}, and an array formula shows #N/A in its other cells."
            )
        now = task.rows[cell.top - anchor.top][cell.left - anchor.left]
        is_ours = self._calculator.program((anchor.sheet, anchor.top, anchor.left)).calls_ours
        return _NOT_LOADED if is_ours and not isinstance(now, CellError) else MEANINGS[error]
