"""Every function, through each form in which people select ranges: the clean result, or the cell's name."""

import importlib
import pkgutil
import re
from functools import cache

import numpy as np
import pytest

import benchmarks
from datasmart_xl import CellError, Grid
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tools.core.registry import all_tools

NAMES_A_CELL = re.compile(r"\w+![A-Z]+\d+")


@cache
def workloads():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    return {each.name: each for module in modules for each in getattr(module, "WORKLOADS", ())}


def is_table(argument):
    return isinstance(argument, list) and len(argument) > 5


def run(name, form):
    arguments = list(workloads()[name].make(np.random.default_rng(1), 1))
    for at, parameter in enumerate(all_functions()[name].parameters[: len(arguments)]):
        if is_table(arguments[at]):
            rows = form([list(row) for row in arguments[at]])
            dates = frozenset(
                i for i, cell in enumerate(rows[len(rows) // 4]) if isinstance(cell, DateSerial)
            )
            arguments[at] = Grid(rows, Area.at(parameter.name, 1, 1, len(rows), len(rows[0])), dates)
    rows = evaluate(name, *arguments)
    if rows[0][0] == "Row":
        # A position in the range rightly moves with the data.
        rows = [row[1:] for row in rows]
    return [row for row in rows if any(cell not in (None, "") for cell in row)]


@cache
def clean(name):
    return run(name, lambda rows: rows)


def blank(rows):
    return [None] * len(rows[0])


def each_cell(change):
    return lambda rows: [rows[0], *([change(cell, at) for cell in row] for at, row in enumerate(rows[1:]))]


def with_total(rows):
    if (
        len(rows[0]) < 3
        or not isinstance(rows[1][0], str)
        or any(isinstance(cell, str) for cell in rows[1][1:])
    ):
        return rows
    return [
        *rows,
        [
            "Grand Total",
            *(sum(cell or 0 for cell in cells[1:]) for cells in list(zip(*rows, strict=True))[1:]),
        ],
    ]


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
    "empty text for blanks": each_cell(lambda cell, _: "" if cell is None else cell),
    "numbers as text": each_cell(
        lambda cell, at: repr(cell) if at % 3 == 1 and type(cell) is float else cell
    ),
    "case and spaces": respelled,
    "an empty row inside": lambda rows: [*rows[:4], blank(rows), *rows[4:]],
    "total row": with_total,
}
# A gap in a series is the one form here that the rules call an error.
MAY_BE_REFUSED = {"an empty row inside"}


def same(found, expected):
    if isinstance(found, str) and isinstance(expected, int | float):
        return float(found) == expected
    return found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


def test_every_function_and_tool_has_a_workload():
    with_data = [name for name, tool in all_tools().items() if tool.group != "Help"]
    assert not {*all_functions(), *with_data} - set(workloads())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", all_functions())
def test_an_untidy_range_gives_the_clean_result(name, form):
    expected = clean(name)
    try:
        found = run(name, FORMS[form])
    except InputError as problem:
        assert form in MAY_BE_REFUSED and all_functions()[name].category == "Forecast", problem
        assert NAMES_A_CELL.search(str(problem))
        return
    assert len(found) == len(expected)
    for rows in zip(found, expected, strict=True):
        if rows[0] != rows[1]:
            cells = [[cell for cell in row if cell not in (None, "")] for row in rows]
            assert len(cells[0]) == len(cells[1]) and all(map(same, *cells)), rows


@pytest.mark.parametrize("bad", [CellError.DIV0, "1,234", None])
@pytest.mark.parametrize("name", all_functions())
def test_a_bad_cell_is_named(name, bad):
    spoiled = []

    def spoil(rows):
        filled = [cell for row in rows[1:] for cell in row if type(cell) in (int, float)]
        is_measured = any(cell % 1 for cell in filled[:200])
        columns = [at for at, cell in enumerate(rows[3]) if type(cell) is float and cell % 1]
        if not spoiled and (bad is CellError.DIV0 or (is_measured and columns and (bad or len(rows[0]) > 1))):
            column = columns[-1] if columns else 0
            rows[3][column] = bad
            spoiled.append("!" + Area.at("", 4, column + 1).local())
        return rows

    try:
        said = " ".join(cell for row in run(name, spoil) for cell in row if isinstance(cell, str))
    except InputError as problem:
        said = str(problem)
    fills_blanks = name == "IMPUTE" and bad is None
    assert not spoiled or fills_blanks or spoiled[0] in said
