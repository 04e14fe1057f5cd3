"""What-if data tables, in the spelling that LibreOffice gives them, so that both are calculated alike.

`MULTIPLE.OPERATIONS(results, input, values, [input, values])` is what the results would be if each input
cell held one of its values. The ranges of results and values are stretched to one shape.
"""

import re
from collections.abc import Iterator, Sequence

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.syntax.tree import Call, Node, Ref, parts_of
from datasmart_xl.workbook.sheet import Formula

WHAT_IF = "MULTIPLE.OPERATIONS"


def text_to_parse(formula: Formula) -> str:
    """A formula's own text, unless it is Excel's `=TABLE(row input, column input)`."""
    area = formula.area
    if formula.kind != "table" or not area:
        # In an .xlsx file, LibreOffice calls its own function TABLE.
        return re.sub(r"^=TABLE\(", f"={WHAT_IF}(", formula.text)
    across, down = formula.text.removeprefix("=TABLE(").removesuffix(")").split(",")
    if area.top == 1 or area.left == 1 or "#REF!" in formula.text:
        return "=#REF!"
    above, beside = area.part(-1, 0, height=1), area.part(0, -1, width=1)
    results = area.cell(-1, -1) if across and down else beside if across else above
    tried = [f"{cell},{values.local(True)}" for cell, values in ((across, above), (down, beside)) if cell]
    return f"={WHAT_IF}({results.local(True)},{','.join(tried)})"


def what_if_ranges(call: Node) -> list[Ref]:
    """The arguments, or none if they are not three or five plain ranges with one cell for each input."""
    ranges = [each for each in parts_of(call) if isinstance(each, Ref) and not each.spilled]
    is_sound = len(ranges) == len(parts_of(call)) in (3, 5) and not any(each.many for each in ranges[1::2])
    return ranges if is_sound else []


def is_what_if(node: Node) -> bool:
    return isinstance(node, Call) and node.name == WHAT_IF


def scenarios(values: Sequence[Area]) -> Iterator[list[Area]]:
    """For each calculation of the model, the cell that each input takes its value from, row by row."""
    for row in range(max(area.height for area in values)):
        for column in range(max(area.width for area in values)):
            yield [area.cell(min(row, area.height - 1), min(column, area.width - 1)) for area in values]


def table_order(results: Area, values: Sequence[Area]) -> list[list[int]]:
    """Each cell of the table, as an index into all the results of one scenario after another."""
    height, width = max(area.height for area in values), max(area.width for area in values)
    return [
        [
            (min(row, height - 1) * width + min(column, width - 1)) * results.size
            + min(row, results.height - 1) * results.width
            + min(column, results.width - 1)
            for column in range(max(width, results.width))
        ]
        for row in range(max(height, results.height))
    ]
