"""What each error value means, where nothing more exact is known."""

from datasmart_xl.cells.values import CellError

MEANINGS = {
    CellError.NULL: "Two ranges with a space between them have no cell in common. A comma may be missing.",
    CellError.DIV0: "Something is divided by zero or by an empty cell, or an average has no numbers.",
    CellError.VALUE: "A value is of the wrong kind, such as text where a number is needed.",
    CellError.REF: "It refers to cells that were deleted, or to a position outside a range.",
    CellError.NAME: "A function or a name is misspelled or not defined, or text lacks its quotation marks.",
    CellError.NUM: "A number is too large, or impossible, such as the root of a negative number.",
    CellError.NA: "A value is not available. Usually a lookup found no match.",
    CellError.SPILL: "The result needs cells that are not free.",
    CellError.CALC: "The result is an empty array, or an array of arrays.",
}
