"""Self-test: known cases as live formulas, so that the spreadsheet itself shows whether they pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.values import CellError, DateSerial
from datasmart_xl.functions.core.declaration import Example
from datasmart_xl.functions.core.ranges import as_grid
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tools.core.declaration import Context, Outcome, tool
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Call, Expression, choose, joined
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook.edits import AddSheet, Edit, Format, SetFormula, SetValues

PASS, FAIL = "pass", "FAIL"
_ANY_TEXT = "(a reason)"
_SCORES = [[-1], [0], [1]]
_MESSAGES = [["red apples"], ["red cherries"], ["blue water"], ["blue skies"]]


@dataclass(frozen=True)
class Case:
    """A list among the arguments is written into cells. `result` is the top left part of the result."""

    name: str
    function: str
    arguments: Sequence[Any]
    result: Sequence[Sequence[Any]]


def _label_case(name: str, label: str) -> Case:
    labels = [[label], [label], ["other"], ["other"]]
    return Case(name, "NB_CLASSIFY", ([["red"]], labels, _MESSAGES), [[label]])


_EDGE_CASES = (
    Case("Numbers stored as text", "ZSCORE", ([["1"], ["2"], ["3"]],), _SCORES),
    Case(
        "An empty row stays empty", "ZSCORE", ([[1, 4], [None, None], [2, 5], [3, 6]],), [[-1], [None], [0]]
    ),
    Case(
        "A blank is an error, with a reason",
        "ZSCORE",
        ([[1, 4], [2, None], [3, 6]],),
        [[CellError.VALUE, _ANY_TEXT]],
    ),
    Case("An error in the data is an error", "ZSCORE", ([[1], [CellError.NA], [3]],), [[CellError.VALUE]]),
    Case("An empty setting means the default", "ZSCORE", ([[1], [2], [3]], [[None]]), _SCORES),
    Case("An argument left out", "ZSCORE", ([[1], [2], [3]], None, "sd"), _SCORES),
    Case("An array constant", "ZSCORE", (Expression("{10;20;30}"),), _SCORES),
    Case("One function inside another", "ZSCORE", (Expression("ZSCORE({10;20;30})"),), _SCORES),
    Case(
        "TRUE and FALSE", "AUC", ([[True], [False], [True], [False]], [[0.9], [0.8], [0.7], [0.1]]), [[0.75]]
    ),
    Case(
        "Dates are known as dates",
        "HOLT",
        ([[DateSerial(45000 + 7 * week), 10 + week] for week in range(12)], 1),
        [["Step", "Forecast"], [45084, 22]],
    ),
    _label_case("A label that looks like a formula", "=1+1"),
    _label_case("A label in other scripts", "Café 東京"),
    Case(
        "A text of 1,000 characters",
        "NB_CLASSIFY",
        ([["-" * 996 + " red"]], [["warm"], ["warm"], ["cool"], ["cool"]], _MESSAGES),
        [["warm"]],
    ),
)


def cases() -> list[Case]:
    examples = (
        Case(name, name, function.example.arguments, function.example.result)
        for name, function in all_functions().items()
    )
    return [*examples, *_EDGE_CASES]


@tool("Self-test", group="Help", icon="ReviewAcceptChange", order=40)
def self_test(context: Context) -> Outcome:
    """Adds a sheet that runs every function on a known case, and shows pass or FAIL for each.

    The cases are live formulas, so they take the same path from the spreadsheet to Python as yours do. Each
    case's input, result and expected result are to the right of the list.
    """
    refuse_new_sheet_if_protected(context.book)
    listed, sheet = cases(), free_sheet_name(context.book, "Self-test")
    table = Area.at(sheet, 5, 1, len(listed) + 1, 2)
    names, results = (table.part(1, column, None, 1) for column in (0, 1))
    failed = Expression(f'COUNTIF({results.local()},"{FAIL}")')
    first = Expression(f'INDEX({names.local()},MATCH("{FAIL}",{results.local()},0))')
    some_fail = joined(failed, f" of {len(listed)} cases FAIL. The first is: ", first, ".")
    title, corner = Area.at(sheet, 1, 1), table.cell(0, 3)
    edits: list[Edit] = [
        AddSheet(sheet),
        SetValues(title, [["Is DataSmart working here?"]]),
        SetValues(
            title.cell(2), [["Some cases show an error on purpose. After a FAIL, run datasmart-xl doctor."]]
        ),
        SetValues(table.part(height=1), [["Case", "Result"]]),
        SetValues(names, [[case.name] for case in listed]),
        Format(title, bold=True, font_size=16, color=styles.INK, width=44),
        Format(table.part(height=1), bold=True, color="FFFFFF", fill=styles.INK),
        Format(corner.part(width=40), width=12),
    ]
    for row, case in enumerate(listed):
        bench = _Bench(corner, case)
        verdict = f'=IF(IFERROR(AND({",".join(bench.conditions)}),FALSE),"{PASS}","{FAIL}")'
        edits += [*bench.edits, SetFormula(results.cell(row), verdict)]
        corner = corner.cell(bench.height + 3)
    summary = choose(f"{failed}=0", f"All {len(listed)} cases pass.", some_fail)
    return Outcome([*edits, SetFormula(title.cell(1), f"={summary}")], details={"sheet": sheet})


class _Bench:
    """One case's cells, side by side under its name: the ranges, the result, and the expected result."""

    def __init__(self, corner: Area, case: Case) -> None:
        self.edits: list[Edit] = [
            SetValues(corner, [[case.name]]),
            Format(corner, bold=True, color=styles.INK),
        ]
        self.height = 0
        self._next = corner.cell(1)
        names = (parameter.name for parameter in all_functions()[case.function].parameters)
        arguments = [
            self._write(name, argument) if isinstance(argument, list | tuple) else argument
            for name, argument in zip(names, case.arguments, strict=False)
        ]
        wanted = as_grid(case.result)
        found = self._claim("Result", wanted.height, wanted.width)
        self.edits.append(SetFormula(found, f"={Call(case.function, *arguments)}", "array"))
        shown = [[str(cell) if isinstance(cell, CellError) else cell for cell in row] for row in wanted.rows]
        self.conditions = list(_conditions(case.result, found, self._write("Expected", shown)))

    def _claim(self, heading: str, height: int, width: int) -> Area:
        top = self._next
        self.edits += [SetValues(top, [[heading]]), Format(top, italic=True, color=styles.MUTED)]
        self._next, self.height = top.cell(0, width + 1), max(self.height, height)
        return top.part(1, 0, height, width)

    def _write(self, heading: str, rows: Sequence[Any]) -> Area:
        grid = as_grid(rows)
        area = self._claim(heading, grid.height, grid.width)
        self.edits.append(SetValues(area, grid.rows))
        dates = (at for at, cell in enumerate(grid.rows[-1]) if isinstance(cell, DateSerial))
        self.edits += [Format(area.part(0, column, None, 1), styles.DATE_FORMAT) for column in dates]
        return area


def _conditions(result: Sequence[Sequence[Any]], found: Area, expected: Area) -> Iterator[str]:
    for row, cells in enumerate(result):
        for column, cell in enumerate(cells):
            have, want = found.cell(row, column).local(), expected.cell(row, column).local()
            if isinstance(cell, CellError):
                yield f"ISERROR({have})"
            elif cell == _ANY_TEXT:
                yield f"ISTEXT({have})"
            elif is_blank(cell):
                yield f"LEN({have})=0"
            elif isinstance(cell, str):
                yield f"EXACT({have},{want})"
            else:
                yield f"ABS({have}-{want})<={Example.TOLERANCE}*MAX(1,ABS({have}),ABS({want}))"
