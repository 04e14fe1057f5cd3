"""What-if data tables. The model is compiled once more for each value that the table tries."""

import numpy as np

from datasmart_xl.compiler.cells import CopiedRange
from datasmart_xl.compiler.frame import Arguments, function
from datasmart_xl.compiler.terms import Terms, Uneven, Unsupported, joined
from datasmart_xl.engine.syntax.what_if import WHAT_IF, scenarios, table_order, what_if_ranges


@function(WHAT_IF)
def _what_if(arguments: Arguments) -> Terms:
    frame, ranges = arguments.frame, what_if_ranges(arguments.call)
    if not ranges or frame.cells.what_if is None:
        raise Unsupported("a what-if table inside another, or one that is not plain ranges")
    if len(frame.rows) > 1:
        raise Uneven(np.arange(len(frame.rows)))
    row, column = int(frame.rows[0]), int(frame.columns[0])
    results, *pairs = (
        each.reference.area(each.sheet, row - each.row, column - each.column) for each in ranges
    )
    inputs, values = pairs[::2], pairs[1::2]
    tried = [[frame.cells.read(CopiedRange.of(cell)) for cell in cells] for cells in scenarios(values)]
    found = frame.cells.what_if(results, inputs, tried)
    return joined([each.map(np.ravel) for each in found])[np.array([table_order(results, values)])]
