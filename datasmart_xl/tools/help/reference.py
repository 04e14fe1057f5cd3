"""The reference pages, written from the declarations: `python -m datasmart_xl.tools.help.reference docs`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.functions.core.declaration import CellFunction
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.functions.core.ranges import as_grid
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tools.core.declaration import Tool
from datasmart_xl.tools.core.registry import ribbon_groups
from datasmart_xl.tools.sheets.formulas import spell

_GENERATED = (
    "<!-- Written by `python -m datasmart_xl.tools.help.reference docs`. Edit the declarations instead. -->"
)
_KINDS = {
    "range": "range",
    "ranges": "ranges",
    "integer": "whole number",
    "number": "number",
    "boolean": "TRUE or FALSE",
    "text": "text",
    "lines": "lines of text",
    "value": "one value",
}
_FIRST_FUNCTIONS = {
    "AUTOPREDICT": "Who will leave, or what is this worth?",
    "AUTOPREDICT_REASONS": "Why did each row get its score?",
    "AUTOFORECAST": "What will the next periods bring?",
    "FORECAST_MANY": "What will they bring for each store or product?",
    "SEGMENT_LABELS": "What kind of customer is each one?",
    "ODD_ROWS": "Which rows should I open first?",
    "BEST_RULES": "What sells together?",
    "TEXT_CLASSIFY": "Which team gets this message?",
    "TEXT_THEMES": "What do people write about?",
    "LINREG": "How much does each column add?",
}
_FUNCTIONS_INTRODUCTION = """\
Type a function in a cell, as you would SUM. Its result spills in Excel 2021 and 365. In Excel 2016 and
2019, select the cells for the result and confirm with Ctrl+Shift+Enter. In LibreOffice Calc, confirm with
Ctrl+Shift+Enter, and the result sizes itself.

- **Rows are observations.** A result with one value a row lines up with its input, and has a header only
  if the input has one.
- **Select ranges as they are.** A header, a title above it, a column of names or IDs, empty rows and
  numbers stored as text are all recognised. So are rows that are the totals, subtotals or averages of the
  others, a repeated header, and a note below the table. Hidden and filtered rows count. Explain says how a
  formula's ranges were read.
- **A blank is never taken as 0,** except in a matrix whose filled cells are all 1. AUTOPREDICT, the
  segment functions and ODD_ROWS take blanks as they come. For the others, IMPUTE fills them.
- **Bad input gives `#VALUE!`,** with the reason in the next cell if the result is a table. Explain gives
  the reason for any cell.
- **The same input gives the same answer.** Random methods take a seed.
- An argument in square brackets may be left out, or point at an empty cell."""
_RIBBON_INTRODUCTION = """\
The buttons are on the DataSmart tab in Excel, and in the DataSmart menu in LibreOffice Calc. Click inside a
table and press one. Its dialog opens filled in, and OK on the defaults gives a sensible result.

A result is a one-page summary and further sheets with the detail. Its settings are in labelled cells that
live formulas read. Only Solve, Uncertain inputs, Refresh, Freeze and an output range that you pick overwrite
cells, and Restore takes that back. Esc stops long work. A failure changes nothing, and neither does a
cancel, except that a search keeps its best answer so far.

On the command line, `datasmart-xl run NAME in.xlsx -o out.xlsx` presses a button, with the flags below."""


def pages() -> dict[str, str]:
    """Markdown, by file name."""
    return {"functions.md": _page(_functions()), "ribbon.md": _page(_ribbon())}


def _page(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [_GENERATED, *paragraphs])) + "\n"


def anchor(heading: str) -> str:
    return heading.lower().replace(" ", "-")


def _link(heading: str) -> str:
    return f"[{heading}](#{anchor(heading)})"


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any]) -> str:
        return "| " + " | ".join(cell_text(cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def _takes(parameter: Parameter) -> str:
    return ", ".join(f"`{choice}`" for choice in parameter.choices) or _KINDS[parameter.kind]


def _default(parameter: Parameter) -> str:
    return "required" if parameter.required else parameter.default_text


def _plain(text: str) -> str:
    """Help is written for dialogs, where these signs mean nothing."""
    return text.replace("*", r"\*").replace("<", r"\<")


def _functions() -> Iterator[str]:
    groups = [(name, list(group)) for name, group in groupby(all_functions().values(), lambda f: f.category)]
    yield from ("# Functions", "These ten are the ones to start from.")
    yield _table(
        ("Question", "Function"), ((question, _link(name)) for name, question in _FIRST_FUNCTIONS.items())
    )
    yield _FUNCTIONS_INTRODUCTION
    index = ((name, ", ".join(_link(function.name) for function in group)) for name, group in groups)
    yield _table(("Topic", "Functions"), index)
    for name, group in groups:
        yield f"## {name} functions"
        for function in group:
            yield from _function(function)


def _function(function: CellFunction) -> Iterator[str]:
    yield from (f"### {function.name}", f"`{function.signature}`", _plain(function.summary))
    arguments = (
        (f"`{each.name}`", _takes(each), _default(each), _plain(each.help)) for each in function.parameters
    )
    yield _table(("Argument", "Takes", "Default", "Meaning"), arguments)
    yield function.notes
    call = f"{function.name}({','.join(map(_constant, function.example.arguments))})"
    yield f"For example, the result of `={call}` begins:"
    texts = [list(map(cell_text, row)) for row in as_grid(function.example.result).rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    yield "\n".join(["```", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts), "```"])


def _constant(argument: Any) -> str:
    """A range is written as an array constant, with empty text for an empty cell."""
    if not isinstance(argument, list | tuple):
        return spell(argument)
    rows = as_grid(argument).rows
    return "{" + ";".join(",".join(spell("" if cell is None else cell) for cell in row) for row in rows) + "}"


def _ribbon() -> Iterator[str]:
    yield from ("# Buttons", _RIBBON_INTRODUCTION)
    groups = ribbon_groups()
    index = ((name, _link(tool.label), _plain(tool.summary)) for name in groups for tool in groups[name])
    yield _table(("Group", "Button", "What it does"), index)
    for tool in chain(*groups.values()):
        yield from _tool(tool)


def _tool(tool: Tool) -> Iterator[str]:
    yield from (f"## {tool.label}", _plain(tool.summary), tool.notes, f"Command line name: `{tool.name}`.")
    if tool.options:
        options = (
            (
                each.label,
                f"`--{each.name.replace('_', '-')}`",
                _takes(each),
                each.default_text,
                _plain(each.help),
            )
            for each in tool.options
        )
        yield _table(("Option", "Flag", "Takes", "Default", "Meaning"), options)


if __name__ == "__main__":
    for file_name, text in pages().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
