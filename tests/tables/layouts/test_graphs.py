import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.dispatch import evaluate

_ = None
STAR = [[0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
SPARSE = [[cell or None for cell in row] for row in STAR]


def named(matrix, names, corner=None):
    return [[corner, *names], *([name, *row] for name, row in zip(names, matrix, strict=True))]


def strengths(rows):
    return {row[0]: row[3] for row in evaluate("NODE_DEGREE", Grid(rows, Area.parse("S!A1")))[1:]}


@pytest.mark.parametrize(
    "rows",
    [
        named(STAR, "abcd"),
        named(SPARSE, "abcd", "Name"),
        [["Who knows whom", _, _, _, _], [_] * 5, *named(SPARSE, "abcd"), [_] * 5],
        [[_, *row, _] for row in named(STAR, "abcd")],
        [list("abcd"), *STAR],
        [list("abcd"), *SPARSE],
        [row[:5] for row in named(STAR, "abcd")[1:]],
        [
            [_, "D", "c ", "b", "a"],
            ["a", 0, 1, 1, 0],
            ["b", 0, 0, 0, 1],
            ["c", 0, 0, 0, 1],
            ["d", 0, 0, 0, 0],
        ],
        [*named([[*row, 9] for row in [*STAR, [9] * 4]], [*"abcd", "Grand Total"], "Row Labels")],
        named(
            [["1", "1", "1", "0"], ["1", "1", "0", "0"], ["1", "0", "1", "0"], ["0", "0", "0", "1"]], "abcd"
        ),
        [["a", "b"], ["A ", "c"], ["d", _]],
        [["Caller", "Called"], ["a", "b"], ["a", "c"], ["d", _]],
        [["Calls", _, _], [_] * 3, ["x", "y", "n"], ["a", "b", 1], ["a", "c", "1"], ["d", "a", 0]],
    ],
)
def test_layouts_of_one_graph(rows):
    assert strengths(rows) == {"a": 2, "b": 1, "c": 1, "d": 0}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (STAR, {1: 2, 2: 1, 3: 1, 4: 0}),
        (SPARSE, {1: 2, 2: 1, 3: 1, 4: 0}),
        ([[*row, _] for row in [*STAR, [_] * 4, [_] * 4]], {1: 2, 2: 1, 3: 1, 4: 0}),
        (named(STAR, [1, 2, 3, 4]), {1: 2, 2: 1, 3: 1, 4: 0}),
        ([["ID", "7", "8"], [7, 0, 3], [8, 3, 0]], {7: 3, 8: 3}),
        ([[0, 2, 0], [2, 0, 5], [0, 5, 0]], {1: 2, 2: 7, 3: 5}),
        ([[1, 2, 3], [2, 3, 1], [3, 1, 1]], {1: 4, 2: 4, 3: 2}),
        ([[1, 2], [2, 3]], {1: 1, 2: 2, 3: 1}),
        ([["From", "To"], [0, 1], [1, 0]], {0: 2, 1: 2}),
        ([["n1", "n2"], ["n3", "n4"], ["n3", "n5"]], {"n1": 1, "n2": 1, "n3": 2, "n4": 1, "n5": 1}),
        ([["a", "b"], ["b", "c"], ["c", "a"]], {"a": 2, "b": 2, "c": 2}),
        ([["a", "b", 2], ["b", "a", 3]], {"a": 5, "b": 5}),
    ],
)
def test_numbered_and_tiny_graphs(rows, expected):
    assert strengths(rows) == expected


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (named([[0, 2, _], [2, 0, 1], [0, 1, 0]], "abc"), "D2 is empty"),
        (named([[0, 2, CellError.NA], [2, 0, 1], [0, 1, 0]], "abc"), "D2 holds the error"),
        (named([[0, 2, -1], [2, 0, 1], [-1, 1, 0]], "abc"), "negative"),
        ([["a", "b", 1], ["b", "c", -1]], "C2 is negative"),
        ([["a", "b", 1], ["b", "c", _], ["c", "a", 2]], "C2 is empty"),
        ([["a", "b"], [_, "a"]], "A2 is empty"),
        ([[1, 5, 2, 7], [3, 1, 1, 9]], "square matrix"),
    ],
)
def test_bad_graphs_are_explained(rows, reason):
    with pytest.raises(InputError, match=reason):
        strengths(rows)


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ([[5, 4], [4, 2], [3, 1], [2, 1]], [1, 2, 3, 4, 5]),
        ([["d", "b"], ["c", "a"], ["d", "a"]], ["d", "b", "c", "a"]),
        ([[9, 2], [9, 4], [4, 2], [4, 9], [2, 4], [2, 9]], [9, 4, 2]),
    ],
)
def test_the_order_of_an_edge_lists_nodes(edges, nodes):
    assert [row[0] for row in evaluate("NODE_DEGREE", edges)[1:]] == nodes
