"""A result of a large table is kept as values, since a spreadsheet cannot interrupt a formula.

Refresh, which can be stopped, brings it up to date.
"""

from collections.abc import Collection, Iterable, Iterator

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.syntax.function_names import our_calls, our_functions
from datasmart_xl.workbook.edits import Edit, SetFormula, SetValues
from datasmart_xl.workbook.formula_text import reference, tokens

MOST_LIVE_ROWS, MOST_LIVE_TEXTS = 100_000, 20_000
# Handing this many cells to the functions takes a spreadsheet some seconds, after every change.
MOST_LIVE_CELLS = 5_000_000


def is_large(formulas: Iterable[SetFormula], most_rows: int) -> bool:
    """Whether DataSmart's functions are given too long a range, or too many cells in all."""
    areas = [area for edit in formulas if our_functions(edit.formula) for area in areas_read(edit)]
    return any(area.height > most_rows for area in areas) or sum(a.size for a in areas) > MOST_LIVE_CELLS


def areas_read(edit: SetFormula) -> Iterator[Area]:
    for token in tokens(edit.formula):
        if token.kind == "reference":
            yield reference(token.body).area(token.sheet or edit.area.sheet)


def follows_data(edit: SetFormula, own_sheets: Collection[str]) -> bool:
    """Whether it calls DataSmart or reads the data. A copy of the data must stay beside its row's result."""
    return bool(our_functions(edit.formula)) or any(a.sheet not in own_sheets for a in areas_read(edit))


def as_values(edit: SetFormula) -> Edit:
    assert edit.values is not None, "Every formula of a result is worked out as it is added."
    # Only the rows that need it are copied, since there may be a million.
    rows = [[None if cell == "" else cell for cell in row] if "" in row else row for row in edit.values]
    return SetValues(edit.area, rows)


def dormant_calls(formulas: Iterable[SetFormula]) -> list[str]:
    """One call of each function, in a formula that never makes it. Share finds the model there."""
    calls = (call for edit in formulas for call in our_calls(edit.formula))
    first = dict(reversed(list(calls)))
    return [f'IF(FALSE,{name}({",".join(arguments)}),"")' for name, arguments in first.items()]
