"""Every function, through each form in which people select ranges: the clean result, or the cell's name."""

import importlib
import pkgutil
import re
from functools import cache
from itertools import islice

import numpy as np
import pytest

import benchmarks
from datasmart_xl import CellError, Grid
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.functions.core.registry import SECOND_SPELLINGS, all_functions
from datasmart_xl.tools.core.registry import all_tools

FUNCTIONS = sorted(all_functions().keys() - {name for name, _ in SECOND_SPELLINGS.values()})
NAMES_A_CELL = re.compile(r"\w+![A-Z]+\d+")


@cache
def workloads():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    return {each.name: each for module in modules for each in getattr(module, "WORKLOADS", ())}


def is_table(argument):
    return isinstance(argument, list) and len(argument) > 5


@cache
def tidy(name):
    return list(workloads()[name].make(np.random.default_rng(1), 1))


def in_form(name, form):
    """The function's arguments, with each table among them changed by `form`."""
    return [form([list(row) for row in each]) if is_table(each) else each for each in tidy(name)]


def differs(name, arguments):
    return any(
        is_table(before) and before != after for before, after in zip(tidy(name), arguments, strict=True)
    )


def run(name, arguments):
    arguments = list(arguments)
    for at, parameter in enumerate(all_functions()[name].parameters[: len(arguments)]):
        if is_table(rows := arguments[at]):
            dates = frozenset(
                i for i, cell in enumerate(rows[len(rows) // 4]) if isinstance(cell, DateSerial)
            )
            arguments[at] = Grid(rows, Area.at(parameter.name, 1, 1, len(rows), len(rows[0])), dates)
    rows = evaluate(name, *arguments)
    if rows[0][0] == "Row":
        # A position in the range rightly moves with the data.
        rows = [row[1:] for row in rows]
    return [row for row in rows if any(cell not in (None, "") for cell in row)]


def blank(rows):
    return [None] * len(rows[0])


def with_total(rows):
    """Numbers are summed, and the label goes in the first column of text if there is one."""
    columns = list(zip(*rows[1:], strict=True))
    is_summed = [all(cell is None or type(cell) in (int, float) for cell in column) for column in columns]
    total = [
        sum(filter(None, cells)) if sums else None for cells, sums in zip(columns, is_summed, strict=True)
    ]
    if texts := [at for at, column in enumerate(columns) if isinstance(column[0], str)]:
        total[texts[0]] = "Grand Total"
    return [*rows, total]


def with_empty_text(rows):
    """Formulas that were filled beyond the data give empty text, as do those that stand for a blank."""
    rows = [["" if cell is None else cell for cell in row] for row in rows]
    return [*rows, *[[""] * len(rows[0])] * 20]


def with_numbers_as_text(rows):
    for row in rows[2::3]:
        row[:] = [repr(cell) if type(cell) in (int, float) else cell for cell in row]
    return rows


def respelled(rows):
    """Each label keeps its first spelling, which is the one that results show."""
    for column in range(len(rows[0])):
        seen = set()
        for row in rows[1:]:
            cell = row[column]
            if isinstance(cell, str) and cell in seen:
                row[column] = f" {cell.upper()} "
            seen.add(cell)
    return rows


FORMS = {
    "title above": lambda rows: [["Quarterly report", *blank(rows)[1:]], blank(rows), *rows],
    "title right above": lambda rows: [["Quarterly report", *blank(rows)[1:]], *rows],
    "whole columns": lambda rows: [*rows, *[blank(rows)] * 500],
    "empty rows above": lambda rows: [blank(rows), blank(rows), *rows],
    "empty columns": lambda rows: [[None, *row, None, ""] for row in rows],
    "empty text for blanks": with_empty_text,
    "numbers as text": with_numbers_as_text,
    "case and spaces": respelled,
    "an empty row inside": lambda rows: [*rows[:4], blank(rows), *rows[4:]],
    "total row": with_total,
}
# A gap in a series is the one form here that the rules call an error.
MAY_BE_REFUSED = {"an empty row inside"}
# Among texts, or the limits of a linear programme, a last row could be anything.
HAVE_NO_TOTALS = {"Text", "Optimise"}
# These start the names of the functions for which a blank is no fault.
TAKE_BLANKS = (
    "TEXT_",
    "THEME_",
    "IMPUTE",
    "AUTOPREDICT",
    "PREDICT_",
    "KMEANS_",
    "CLUSTER_",
    "SILHOUETTE",
    "SEGMENT",
    "ODD_",
    "PRINCIPAL_",
    "KNN_GRAPH",
)


def same(found, expected):
    if isinstance(found, str) and isinstance(expected, int | float):
        return float(found) == expected
    return found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


def test_every_function_and_tool_has_a_workload():
    with_data = [name for name, tool in all_tools().items() if tool.group != "Help"]
    assert not {*FUNCTIONS, *with_data} - set(workloads())


def check_form(name, form, arguments, expected):
    try:
        found = run(name, arguments)
    except InputError as problem:
        assert form in MAY_BE_REFUSED and all_functions()[name].category == "Forecast", (form, problem)
        assert NAMES_A_CELL.search(str(problem))
        return
    assert len(found) == len(expected), form
    for rows in zip(found, expected, strict=True):
        if rows[0] != rows[1]:
            cells = [[cell for cell in row if cell not in (None, "")] for row in rows]
            assert len(cells[0]) == len(cells[1]) and all(map(same, *cells)), (form, rows)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_untidy_range_gives_the_clean_result(name):
    expected = run(name, tidy(name))
    unchanged = set()
    for form, change in FORMS.items():
        if form == "total row" and all_functions()[name].category in HAVE_NO_TOTALS:
            continue
        if differs(name, arguments := in_form(name, change)):
            check_form(name, form, arguments, expected)
        else:
            unchanged.add(form)
    # A form that respells cells may find none of its kind, and is then not counted as a case.
    assert unchanged <= {"numbers as text", "case and spaces"}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_changes_the_input_of_many_functions(form):
    changed = (name for name in FUNCTIONS if differs(name, in_form(name, FORMS[form])))
    assert len(list(islice(changed, 15))) == 15


def spoiled(name, bad):
    """The arguments with one bad cell, and its address. A text or a blank must replace a measurement."""
    arguments = in_form(name, lambda rows: rows)
    for rows in filter(is_table, arguments):
        measured = [at for at, cell in enumerate(rows[3]) if type(cell) is float and cell % 1]
        if bad is CellError.DIV0 or (measured and (bad or len(rows[0]) > 1)):
            column = measured[-1] if measured else 0
            rows[3][column] = bad
            return arguments, "!" + Area.at("", 4, column + 1).local()
    return None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bad_cell_is_named(name):
    bad_cells = [CellError.DIV0, "1,234"] + [None] * (not name.startswith(TAKE_BLANKS))
    cases = [case for bad in bad_cells if (case := spoiled(name, bad))]
    assert cases
    for arguments, address in cases:
        try:
            said = " ".join(cell for row in run(name, arguments) for cell in row if isinstance(cell, str))
        except InputError as problem:
            said = str(problem)
        assert address in said
