"""The expression graph: every number that the decisions change, as one node in a few flat arrays.

Copied formulas are compiled together, but each of their cells has nodes of its own. A recurrence down a
column is then an ordinary chain, and a search can evaluate only what a move has changed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.addresses import Area

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# Takes a row of trials for each argument, and gives one row.
TrialFunction: TypeAlias = Callable[..., Floats]

# An error value is NaN. Where a cell may hold something other than a number, that is coded as a number
# from NOT_A_NUMBER up, in Excel's order of comparison: text, FALSE, TRUE.
NOT_A_NUMBER = 1e290
TEXT_CODE = 1e300
FALSE_CODE = 1e302
TRUE_CODE = 2e302
BLANK_CODE = 3e302


class Op(IntEnum):
    """What a node does with its arguments a, b, c. A truth value is 1 or 0."""

    INPUT = 0
    CONSTANT = 1  # its offset
    SUM = 2  # offset + weights · arguments
    MULTIPLY = 3
    DIVIDE = 4
    POWER = 5
    SQUARE = 6
    SQRT = 7
    EXP = 8
    LN = 9
    SIN = 10
    COS = 11
    TAN = 12
    ASIN = 13
    ATAN2 = 14  # the angle of the point (a, b)
    TANH = 15
    NORMAL_CDF = 16
    NORMAL_INVERSE = 17
    LOG_GAMMA = 18
    # The rest have corners or jumps.
    ABS = 19
    FLOOR = 20
    LESS = 21
    LESS_EQUAL = 22
    EQUAL = 23
    DECODE = 24  # a code as arithmetic reads it: a blank is 0, text is an error
    NUMBER_OR = 25  # a, or b where a is a code
    IFERROR = 26
    IF = 27  # b where a is not 0, else c
    MIN = 28  # of any number of arguments; AND is a MIN and OR is a MAX
    MAX = 29
    TABLE = 30  # a list of its arguments for the next three to share; it has no value
    PICK = 31  # entry a of table b, counted from 0
    MATCH = 32  # the place of a in table b, from 0; c is Excel's match type
    SMALL = 33  # entry a of table b once sorted, from 0
    UNKNOWN = 34  # a formula that the compiler lacks; never in a finished graph
    CALL = 35  # the trial function that its offset numbers; only a simulation can evaluate it


class Nodes(NamedTuple):
    """Node `n` reads `arguments[start[n]:start[n + 1]]`, all earlier nodes, and for a sum those `weights`.

    `start`, `arguments` and `weights` are therefore a lower triangular CSR matrix.
    A sum may list a node twice.
    """

    op: NDArray[np.uint8]
    start: NDArray[np.uint32]
    arguments: NDArray[np.uint32]
    weights: Floats
    offset: Floats


@dataclass(frozen=True)
class ExpressionGraph:
    """Nodes `0 .. inputs - 1` are the inputs. Only nodes that an output needs are kept, each once.

    Nodes are sorted by `level`, and a node reads only lower levels; inputs and constants are level 0.
    `origin` holds, for each node, a row of sheet index, row and column: a cell whose formula made it.
    """

    nodes: Nodes
    inputs: int
    level: Integers
    origin: Integers
    sheets: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.nodes.op)

    def arguments(self, node: int) -> Integers:
        return self.nodes.arguments[self.nodes.start[node] : self.nodes.start[node + 1]].astype(np.int64)

    def cell(self, node: int) -> Area:
        sheet, row, column = self.origin[node].tolist()
        return Area.at(self.sheets[sheet], row, column)
