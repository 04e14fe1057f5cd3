"""Every row compared with every other."""

from collections.abc import Callable

import numpy as np

from datasmart_xl.analytics import distances
from datasmart_xl.cells import results
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Grid, Rows
from datasmart_xl.functions.core.declaration import Example, cell_function
from datasmart_xl.functions.core.features import (
    Columns,
    Data,
    DistanceMetric,
    NodeRow,
    narrowed,
    row_names,
    row_numbers,
)
from datasmart_xl.tables.keys import header_for_names
from datasmart_xl.tables.reading import read_table


def _square(
    data: Grid, columns: str | None, compare: Callable[[np.ndarray], np.ndarray], first_row: int | None = None
) -> Rows:
    table = narrowed(read_table(data), columns)
    side = len(table) + bool(table.names or first_row)
    results.check_size(side, side, "Select fewer rows, or use KNN_GRAPH for each row's nearest.")
    body = compare(table.matrix()).tolist()
    if table.names:
        corner, names = header_for_names(table.names), row_names(table.names, np.arange(len(table)))
    elif first_row:
        corner, names = "Row", row_numbers(table, first_row).tolist()
    else:
        return body
    for name, row in zip(names, body, strict=True):
        row.insert(0, name)
    return [[corner, *map(cell_text, names)], *body]


@cell_function("Prepare", example=Example(([[0, 0], [3, 4], [6, 8]],), [[0, 5, 10], [5, 0, 5], [10, 5, 0]]))
def distance_matrix(data: Data, metric: DistanceMetric = "euclidean", columns: Columns = None) -> Rows:
    """The distance between every two rows, with their names along the top and side if they have names.

    | Metric | Distance |
    |---|---|
    | `euclidean` | as the crow flies |
    | `manhattan` | the sum of the differences; on 0/1 data, the count of mismatches |
    | `hamming` | the share of columns that differ |
    | `cosine` | 1 less the cosine similarity |
    | `jaccard` | of the columns that are not 0 in one row or both, the share that are 0 in one |

    Under every metric, two rows of zeros are 0 apart.
    """
    return _square(data, columns, lambda matrix: distances.distance_matrix(matrix, metric))


@cell_function(
    "Prepare",
    example=Example(
        ([["Name", "Tea", "Jam"], ["Ana", 1, 1], ["Bo", 1, 0]],),
        [["Name", "Ana", "Bo"], ["Ana", 1, 0.7071], ["Bo", 0.7071, 1]],
    ),
)
def cosine_similarity(data: Data, columns: Columns = None, first_row: NodeRow = None) -> Rows:
    """How alike every two rows are: 1 for the same mix of values, and 0 for nothing in common.

    The rows' names run along the top and side, if they have names. A row of zeros is 0 against every
    row, itself included. R_NEIGHBORHOOD turns the result into a network.
    """
    return _square(data, columns, distances.cosine_similarity, first_row)
