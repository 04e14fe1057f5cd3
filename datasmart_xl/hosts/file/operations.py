"""What the command line and scripts do with workbook files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Rows
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.error_help import MEANINGS
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file.editor import Editor
from datasmart_xl.workbook.edits import Edit
from datasmart_xl.workbook.opening import OTHER_WORKBOOK_ENDINGS
from datasmart_xl.workbook.sheet import Formula, Sheet
from datasmart_xl.workbook.snapshot import Snapshot

if TYPE_CHECKING:
    from datasmart_xl.tools.core.declaration import Outcome, Tool

_STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
# These work on a workbook's formulas. The other tools need only its values.
_GROUPS_ON_FORMULAS, _TOOLS_ON_FORMULAS = ("Solve", "Workbook", "Help"), ("simulate", "uncertain-inputs")


@dataclass(frozen=True)
class Saved:
    """`book` is the workbook as written. `notes` tell of formulas that show an error or an old value."""

    book: Snapshot
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    """`error` is empty unless the result as a whole is an error value, and then says why if it can."""

    rows: Rows
    date1904: bool
    error: str


def evaluate(formula: str, source: str | Path | None = None, sheet: str = "") -> Rows:
    """The result of a formula on a sheet of the workbook; by default, on the active one."""
    return work_out(formula, source, sheet).rows


def work_out(formula: str, source: str | Path | None, sheet: str) -> Result:
    book = _empty_workbook() if source is None else Snapshot.open(source)
    task = Calculator(book, refresh=True).work_out(
        Formula(formula, 1, 1, "spill"), sheet or book.active_sheet, 1, 1
    )
    first, error = task.rows[0][0], ""
    if isinstance(first, CellError) and (
        len(task.rows) == 1 or all(isinstance(row[0], CellError) for row in task.rows)
    ):
        reason = task.failed_calls[0].reason if task.failed_calls else MEANINGS[first]
        hint = "" if source else " No workbook was given, so every cell is empty."
        error = f"{first} {reason}{hint}"
    return Result(task.rows, book.date1904, error)


def calculate(source: str | Path, destination: str | Path) -> Saved:
    """Calculates DataSmart formulas, formulas with no saved value, and all that depends on either."""
    editor = _open(source, destination, refresh=True)
    calculator = editor.calculator
    editor.calculate()
    for key in calculator.causes:
        if calculator.program(key).calls_ours:
            raise InputError(calculator.problem(key))
    editor.save(Path(destination))
    return Saved(editor.book, _notes(calculator))


def apply_edits(
    source: str | Path, edits: Iterable[Edit], destination: str | Path, *, show: str = ""
) -> Saved:
    """Saves the workbook with the edits and all their effects. `show` is the sheet it opens on."""
    return _finish(_open(source, destination), edits, destination, show)


def run_tool(
    name: str,
    source: str | Path,
    destination: str | Path | None,
    /,
    *,
    select: str | Area = "",
    **options: Any,
) -> "Outcome":
    """Runs a ribbon tool with the cells of `select` selected; by default, with the saved selection.

    Options that are left out take the values that the dialog would suggest. With no destination, or if the
    outcome has failed, nothing is written.
    """
    from datasmart_xl.tools.core.registry import find_tool

    return run_on_file(find_tool(name), source, destination, str(select), "", options)


def run_on_file(
    tool: "Tool",
    source: str | Path,
    destination: str | Path | None,
    select: str,
    sheet: str,
    options: Mapping[str, Any],
) -> "Outcome":
    """`sheet` is shown before `select` is selected."""
    from datasmart_xl.tools.core.declaration import Context
    from datasmart_xl.tools.core.running import run, split_ranges

    needs_formulas = tool.group in _GROUPS_ON_FORMULAS or tool.name in _TOOLS_ON_FORMULAS
    editor = _open(source, destination, needs_formulas=needs_formulas)
    editor.calculate()
    book = editor.book
    if book.has_sheet(select):
        sheet, select = select, ""
    shown = book.sheet(sheet or book.active_sheet)
    first, *more = split_ranges(book, select, shown.name) or [_saved_selection(shown)]
    outcome = run(tool, Context(book, first, tuple(more)), options)
    if destination is None or outcome.failed:
        return outcome
    notes = _finish(editor, outcome.edits, destination).notes
    if not needs_formulas and Path(source).suffix.casefold() in OTHER_WORKBOOK_ENDINGS:
        notes += (
            f"The new workbook has the values of {Path(source).name}, without its formulas or formats.",
        )
    return replace(outcome, message="\n".join([outcome.message, *notes]).strip())


def _saved_selection(sheet: Sheet) -> Area:
    """A cursor that was merely left out in the empty part of a sheet says nothing about the data."""
    saved = sheet.selection
    if saved and any(sheet.filled(saved.part(-1, -1, saved.height + 2, saved.width + 2))):
        return saved
    return Area.at(sheet.name, 1, 1)


def _empty_workbook() -> Snapshot:
    import xlsxwriter

    with TemporaryDirectory() as folder:
        path = Path(folder) / "empty.xlsx"
        xlsxwriter.Workbook(path).close()
        return Snapshot.open(path)


def _read(source: str | Path, needs_formulas: bool) -> Snapshot:
    path = Path(source)
    if needs_formulas and path.suffix.casefold() in OTHER_WORKBOOK_ENDINGS:
        from datasmart_xl.hosts.file.converting import with_formulas

        return with_formulas(path)
    return Snapshot.open(path)


def _open(
    source: str | Path, destination: str | Path | None, refresh: bool = False, needs_formulas: bool = True
) -> Editor:
    snapshot = _read(source, needs_formulas)
    package = snapshot.package
    if destination is not None:
        if _STRICT in package.read(snapshot.workbook_part):
            raise InputError(f"{package.name} is in the Strict format. Save it as an ordinary .xlsx first.")
        # Excel refuses a file whose ending and contents disagree about macros.
        ending = ".xlsm" if b"macroEnabled.main" in package.read("[Content_Types].xml") else ".xlsx"
        if Path(destination).suffix.casefold() != ending:
            raise InputError(
                f"The name of the output must end in {ending}, which {package.name} is saved as."
            )
        if not Path(destination).absolute().parent.is_dir():
            raise InputError(f"Cannot write {destination}: there is no folder {Path(destination).parent}.")
    return Editor(snapshot, refresh)


def _finish(editor: Editor, edits: Iterable[Edit], destination: str | Path, show: str = "") -> Saved:
    for edit in edits:
        editor.apply(edit)
    if show:
        editor.show(show)
    editor.calculate()
    editor.save(Path(destination))
    return Saved(editor.book, _notes(editor.calculator))


def _notes(calculator: Calculator) -> tuple[str, ...]:
    notes = []
    if causes := calculator.causes:
        notes.append(
            f"{calculator.problem(next(iter(causes)))} Formulas left for your spreadsheet to "
            f"calculate when it opens the file: {len(causes):,}."
        )
    if errors := calculator.errors():
        others = (
            f" Other DataSmart formulas that show an error: {len(errors) - 1:,}." if len(errors) > 1 else ""
        )
        key = errors[0]
        notes.append(f"{Area.at(*key)} shows {calculator.book.value(*key)}: {calculator.reason(key)}{others}")
    return tuple(notes)
