"""The Share button, and how it finds the model that the user means."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.engine.syntax.function_names import our_calls
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import read_argument
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tools.buttons.sharing.models import SHARED_FUNCTIONS, Form, shared_model
from datasmart_xl.tools.buttons.sharing.scoring_sheet import ScoringSheets
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.tools.refreshing.record import read_record, summary_sheets
from datasmart_xl.workbook.snapshot import Snapshot

# A function's name, the text of its arguments, and the sheet that it is on.
_Found = tuple[str, list[str], str]
# Rows to score and to judge by have no part in a model.
_UNREAD = ("new_x", "new_data", "test_x", "test_y", "value", "first_row")


@tool("Share", group="Workbook", icon="FileSendAsAttachment", order=7, asks=False)
def share(
    context: Context,
    form: Annotated[Form, Arg("For Predict's model: which plain model stands in for the blend.")] = "best",
) -> Outcome:
    """Writes a model as a scoring sheet in plain formulas, for colleagues who do not have DataSmart.

    Press it on a sheet of Predict, Bag, Boost or Segment, or on a cell with a formula such as `LINREG`,
    `LOGREG`, `PREDICT_RULES` or `KMEANS_LABELS`. One new sheet has rows to type in, and another the model's
    parameters. They refer only to each other, so they can be moved together to a workbook of their own.

    Predict's blend cannot be written as formulas. The best of a regression, boosted stumps and a small tree
    stands in for it, and the sheet says what accuracy that costs. Every other model is written exactly.
    """
    book = context.book
    refuse_new_sheet_if_protected(book)
    name, texts, sheet = _model_call(book, context.selection)
    model = shared_model(name, _arguments(book, name, texts, sheet), form)
    sheets = ScoringSheets(book, model)
    details = {"sheet": sheets.sheet, "function": name, "findings": model.findings}
    return Outcome(
        sheets.edits, details=details | {"columns": [each.name for each in sheets.inputs.values()]}
    )


def _model_call(book: Snapshot, selection: Area) -> _Found:
    """That of the selected cell, of the result that it is in, of its sheet, or of the newest result."""
    sheet, at = book.sheet(selection.sheet), (selection.top, selection.left)
    if formula := sheet.formulas.get(at) or sheet.array_at(*at):
        cell = formula.area or selection
        for found in _calls_in(formula.at(cell.top, cell.left), sheet.name):
            return found
    results = [read_record(book, name).sheets for name in reversed(summary_sheets(book))]
    own = [sheets for sheets in results if sheet.name in sheets]
    for sheets in own or [{sheet.name}, *results]:
        calls = [found for name in sorted(sheets) for found in _calls_on(book, name)]
        if calls:
            return min(calls, key=lambda found: SHARED_FUNCTIONS.index(found[0]))
    raise InputError(
        "There is no model to share here. Go to a sheet of Predict, Bag, Boost or Segment, or select a cell "
        "with a formula such as LINREG, LOGREG, PREDICT_RULES or KMEANS_LABELS."
    )


def _calls_on(book: Snapshot, name: str) -> Iterator[_Found]:
    sheet, seen = book.sheet(name), set()
    arrays = (((each.area.top, each.area.left), each) for each in sheet.arrays.values() if each.area)
    for at, formula in (*arrays, *sheet.formulas.items()):
        if formula.text not in seen:
            seen.add(formula.text)
            yield from _calls_in(formula.at(*at), name)


def _calls_in(formula: str, sheet: str) -> Iterator[_Found]:
    return ((name, texts, sheet) for name, texts in our_calls(formula) if name in SHARED_FUNCTIONS)


def _arguments(book: Snapshot, name: str, texts: list[str], sheet: str) -> dict[str, Any]:
    from datasmart_xl.engine.calculator import Calculator

    calculator = Calculator(book)

    def value(text: str) -> Grid:
        with suppress(InputError):
            return book.grid(book.resolve(text, sheet))
        rows = calculator.evaluate(f"={text}", sheet)
        if isinstance(rows[0][0], CellError):
            raise InputError(f"Share cannot work out {text} in {name}. Put that call in a cell of its own.")
        return Grid(rows, date1904=book.date1904)

    given = dict(enumerate(texts))
    return {
        parameter.name: read_argument(parameter, value(given[at]) if given.get(at) else None)
        for at, parameter in enumerate(all_functions()[name].parameters)
        if parameter.name not in _UNREAD
    }
