"""Reading a matrix of rank correlations between inputs, and saying why one is impossible."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, is_blank
from datasmart_xl.errors import InputError
from datasmart_xl.tools.buttons.risk.distributions import Input
from datasmart_xl.tools.sheets.data_notes import listing
from datasmart_xl.workbook.snapshot import Snapshot

MOST_CORRELATED = 60


@dataclass(frozen=True)
class Correlations:
    """`members` index the inputs. `cells` gives the user's cell for each pair of members, the later first.

    Normal numbers need slightly stronger correlations than their ranks are to have. `can_strengthen` is
    false for the rare matrix that this would make impossible.
    """

    members: list[int]
    cells: dict[tuple[int, int], Area]
    can_strengthen: bool


def read_correlations(book: Snapshot, area: Area, inputs: Sequence[Input]) -> Correlations:
    """Labels on the matrix choose its inputs. One half of it is enough, and a blank is 0."""
    if area.size > (MOST_CORRELATED + 1) ** 2:
        raise InputError(f"{area} is too large: at most {MOST_CORRELATED} inputs can be correlated.")
    rows = book.rows(area)
    top, left = (
        int(any(type(cell) is str and cell.strip() for cell in edge[1:]))
        for edge in (rows[0], [row[0] for row in rows])
    )
    body = area.part(top, left)
    if body.height != body.width or body.height < 2:
        raise InputError(
            f"The correlations in {area} must be a square, with a row and a column for each input."
        )
    sides = [[row[0] for row in rows[top:]]] * left + [rows[0][left:]] * top
    orders = [[_input_called(cell_text(label), inputs, area) for label in side] for side in sides]
    if not orders and body.height != len(inputs):
        raise InputError(
            f"{area} correlates {body.height} inputs, but there are {len(inputs)}. "
            "Label its rows with the names of those that it is for."
        )
    members, across = (orders[0], orders[-1]) if orders else [list(range(len(inputs)))] * 2
    if len(set(members)) < len(members) or set(members) != set(across):
        raise InputError(f"The rows and the columns of {area} must name the same inputs, each once.")

    matrix, cells = np.eye(len(members)), dict[tuple[int, int], Area]()
    for row, column in np.ndindex(body.height, body.width):
        cell, value, other = (
            body.cell(row, column),
            rows[top + row][left + column],
            members.index(across[column]),
        )
        pair = max(row, other), min(row, other)
        if is_blank(value):
            continue
        if not isinstance(value, float) or abs(value) > 1 + 1e-12:
            raise InputError(
                f"{cell} holds {cell_text(value)[:40]}, but a correlation is a number from -1 to 1."
            )
        if row == other and abs(value - 1) > 1e-9:
            raise InputError(f"{cell} correlates an input with itself, so it must be 1 or empty.")
        if pair in cells and abs(matrix[pair] - value) > 1e-9:
            raise InputError(f"{cells[pair]} and {cell} are for the same two inputs, but differ. Clear one.")
        if row != other:
            matrix[row, other] = matrix[other, row] = value
            cells[pair] = cell
    if not _is_possible(matrix):
        raise InputError(_why_impossible(matrix, [inputs[member].name for member in members], cells))
    return Correlations(members, cells, _is_possible(2 * np.sin(np.pi * matrix / 6)))


def _input_called(label: str, inputs: Sequence[Input], area: Area) -> int:
    wanted = " ".join(label.casefold().split())
    for at, each in enumerate(inputs):
        if wanted in (" ".join(each.name.casefold().split()), each.target and each.target.local().casefold()):
            return at
    partial = [at for at, each in enumerate(inputs) if wanted in each.name.casefold().split(", ")]
    if len(partial) != 1:
        raise InputError(
            f'{area} names "{label[:40]}", but the inputs are {listing([each.name for each in inputs], 12)}.'
        )
    return partial[0]


def _is_possible(matrix: np.ndarray) -> bool:
    return bool(np.linalg.eigvalsh(matrix)[0] > -1e-12)


def _why_impossible(matrix: np.ndarray, names: list[str], cells: dict[tuple[int, int], Area]) -> str:
    """Names three inputs that contradict each other, or else a set from which none can be spared."""
    for a, b, c in combinations(range(len(matrix)), 3):
        middle, reach = (
            matrix[a, b] * matrix[a, c],
            np.sqrt(abs((1 - matrix[a, b] ** 2) * (1 - matrix[a, c] ** 2))),
        )
        if abs(matrix[b, c] - middle) > reach + 1e-9:
            held = f"{cells[c, b]} has {matrix[b, c]:g}" if (c, b) in cells else "its empty cell means 0"
            low, high = (
                np.ceil(100 * (middle - reach) - 1e-9) / 100,
                np.floor(100 * (middle + reach) + 1e-9) / 100,
            )
            return (
                f"These correlations are impossible. If {names[a]} has {matrix[a, b]:g} with {names[b]} and "
                f"{matrix[a, c]:g} with {names[c]}, then {names[b]} and {names[c]} must have between "
                f"{low:g} and {high:g}, but {held}."
            )
    clash = list(range(len(matrix)))
    for member in range(len(matrix)):
        rest = [other for other in clash if other != member]
        clash = clash if _is_possible(matrix[np.ix_(rest, rest)]) else rest
    share = 1 / (1 - np.linalg.eigvalsh(matrix)[0])
    return (
        f"The correlations between {listing([names[member] for member in clash])} are impossible together. "
        f"Change them, or weaken all the correlations to {np.floor(100 * share):.0f}% of what they are."
    )
