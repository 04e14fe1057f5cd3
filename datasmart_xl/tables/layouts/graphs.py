"""A graph as people lay one out: a square matrix, with or without names, or a list of edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.kinds import cell_text, is_blank, is_blank_row, kind_of, label_key, quoted
from datasmart_xl.cells.values import Cell, CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, Labels
from datasmart_xl.tables.keys import level_count
from datasmart_xl.tables.layouts.shared_labels import pooled_labels, stem
from datasmart_xl.tables.reading import as_column, read_table
from datasmart_xl.tables.table import Table
from datasmart_xl.tables.vocabulary import ends_with, is_only, says_total, starts_with, suggests

Codes = NDArray[np.intp]

_TOP_ROWS = 10
_LEFT_COLUMNS = 3
_FEW_NODES = 12


@dataclass(frozen=True)
class Matrix:
    """A square matrix of weights. `corner` is what stood above the names, if there were any."""

    values: Floats
    names: list[Cell] | None = None
    corner: str = ""


@dataclass(frozen=True)
class EdgeList:
    names: list[Cell]
    sources: Codes
    targets: Codes
    weights: Floats


def read_graph(grid: Grid) -> Matrix | EdgeList:
    """The matrix or the list of edges that the range holds. No weight may be negative."""
    found = read_matrix(grid)
    if found is None:
        return _edge_list(grid)
    if found.values.min() < 0:
        row, column = np.argwhere(found.values < 0)[0].tolist()
        raise InputError(
            f"The matrix has a negative weight in its row {row + 1}, column {column + 1} ({grid.label}). "
            "Keep the strong links with R_NEIGHBORHOOD first."
        )
    return found


def holds_graph(grid: Grid) -> bool:
    """Whether a range looks like links between things of one kind, rather than like a table or sales."""
    if read_matrix(grid) is not None:
        return True
    found = _edge_table(grid, ask=False)
    if len(found.columns) not in (2, 3) or any(column.kind != "number" for column in found.columns[2:]):
        return False
    start, end, *_ = found.columns
    if starts_with(start.header, "link_start"):
        return True
    if start.kind == "number" and found.has_header and stem(start.header) != stem(end.header):
        return False
    sources, targets = pooled_labels([start, end]).codes
    return start.kind == end.kind and bool(np.isin(targets, sources).any())


def link_ends(table: Table) -> tuple[Column, Column] | None:
    """Two columns side by side that name the same many things, as Caller and Callee do in a log of calls."""
    for start, end in pairwise(table.grid_columns):
        if start.kind == end.kind == "text" and _FEW_NODES < level_count(start) < len(table) / 2:
            sources, targets = pooled_labels([start, end]).codes
            is_full = min(sources.min(), targets.min()) >= 0
            if is_full and np.isin(targets, sources).mean() > 0.5 and np.mean(sources == targets) < 0.2:
                return start, end
    return None


def read_matrix(grid: Grid) -> Matrix | None:
    """The range as a square matrix, or `None` if it is not one."""
    if named := _named_matrix(grid):
        return named
    filled = [index for index in range(grid.width) if any(not is_blank(row[index]) for row in grid.rows)]
    if not filled:
        raise InputError(f"{grid.label} is empty.")
    top = list(islice(((at, row) for at, row in enumerate(grid.rows) if not is_blank_row(row)), _TOP_ROWS))
    # The numbers start in the first row that has no text after its first cell.
    first, row = next(((at, row) for at, row in top if _is_numeric(row[filled[0] + 1 :], row)), (-1, ()))
    if first < 0:
        return None
    has_names = kind_of(row[filled[0]]) == "text"
    left = filled[0] + has_names
    if first == top[0][0] and not has_names and grid.height == grid.width:
        first, left, size = 0, 0, grid.width  # The first or last node may have no links.
    else:
        size = filled[-1] + 1 - left
        if first + size > grid.height or not all(map(is_blank_row, grid.rows[first + size :])):
            return None
        if is_blank_row(grid.rows[first + size - 1]) and size <= 3:
            return None
    body = _part(grid, first, left, size, size)
    header = next((row for at, row in reversed(top) if at < first), None)
    if size <= 3 and (has_names or not _is_small_matrix(body, header)):
        return None
    names = [row[left - 1] for row in grid.rows[first : first + size]] if has_names else None
    if header is not None and not any(map(is_blank, header[left : left + size])):
        if names is not None:
            return None  # Rows and columns name different things, so this is a table.
        names = list(header[left : left + size])
    return Matrix(_numbers(body, range(size), range(size)), names)


def _part(grid: Grid, top: int, left: int, height: int, width: int) -> Grid:
    if (height, width) == (grid.height, grid.width):
        return grid
    rows = [row[left : left + width] for row in grid.rows[top : top + height]]
    area = grid.area and grid.area.part(top, left, height, width)
    return replace(grid, rows=rows, area=area, argument=f"the numbers of {grid.argument}", has_header=None)


def _is_numeric(cells: Any, row: Any) -> bool:
    is_title = sum(not is_blank(cell) for cell in row) == 1 and "text" in map(kind_of, row)
    return not is_title and (set(map(type, cells)) <= {float, int} or "text" not in map(kind_of, cells))


def _is_small_matrix(body: Grid, header: Any) -> bool:
    """Whether a tiny square is a matrix, and not two or three numbered edges."""
    if header is not None and any(starts_with(cell_text(cell), "link_start") for cell in header):
        return False
    keys = [[0.0 if is_blank(cell) else label_key(cell) for cell in row] for row in body.rows]
    if not all(isinstance(key, float) for row in keys for key in row):
        return False
    values = np.array(keys)
    symmetric = np.allclose(values, values.T)
    return bool(values.max() <= 1 or (not values.diagonal().any() and symmetric))


def _named_matrix(grid: Grid) -> Matrix | None:
    """A matrix that has the same names across the top as down the side, in any order."""
    for top, row in enumerate(grid.rows[:_TOP_ROWS]):
        for left in range(min(_LEFT_COLUMNS, grid.width - 2)):
            if kind_of(row[left]) == "number":
                break
            across = _names(row[left + 1 :])
            if len(across) < 2 or not is_blank_row(row[left + len(across) + 2 :]):
                continue
            filled = (at for at in range(top + 1, grid.height) if not is_blank_row(grid.rows[at]))
            lines = list(islice(filled, len(across) + 2))
            down = _names([grid.rows[at][left] for at in lines])
            if len(down) != len(across):
                continue
            keys = list(map(label_key, down))
            keys_across = keys if down == across else list(map(label_key, across))
            column_of = {key: index for index, key in enumerate(keys_across)}
            if set(keys) != set(column_of):
                continue
            in_order = keys == keys_across
            if len(column_of) < len(across) and not (in_order and kind_of(down[0]) == "text"):
                continue
            lines = lines[: len(down)]
            body = _part(grid, lines[0], left + 1, lines[-1] + 1 - lines[0], len(down))
            if kind_of(body.rows[0][0]) == "text" or (len(down) == 2 and not is_blank(row[left]) and top):
                continue
            values = _numbers(body, [at - lines[0] for at in lines], [column_of[key] for key in keys])
            return Matrix(values, down, cell_text(row[left]).strip())
    return None


def _names(cells: Any) -> list[Cell]:
    """The names up to the first blank, without the total or degree that often closes a matrix."""
    names = list(takewhile(lambda cell: not is_blank(cell) and not isinstance(cell, CellError), cells))
    if names and (says_total(names[-1]) or label_key(names[-1]) == "degree"):
        names.pop()
    return [name.strip() if isinstance(name, str) else name for name in names]


def _numbers(body: Grid, rows: Sequence[int], columns: Sequence[int]) -> Floats:
    """The matrix's weights. A blank is 0 on the diagonal, and anywhere in a matrix of ones."""
    if all(map(is_blank_row, body.rows)):
        return np.zeros((len(rows), len(columns)))
    found = read_table(body, header=False)
    values = np.full((body.height, body.width), np.nan)
    values[found.rows] = (
        np.column_stack([column.numbers(blanks=True) for column in found.grid_columns])
        if found.block is None
        else found.block
    )
    values = values.take(rows, axis=0).take(columns, axis=1)
    blanks = np.isnan(values)
    if blanks.any():
        ones = (blanks | (values == 1)).all()
        values[blanks] = 0
        np.fill_diagonal(blanks, False)
        if blanks.any() and not ones:
            row, column = np.argwhere(blanks)[0].tolist()
            place = body.where(rows[row], columns[column])
            raise InputError(f"{place} is empty. Type 0 for no link, or fill all blanks with IMPUTE.")
    return values


def _edge_table(grid: Grid, ask: bool = True) -> Table:
    first, *below = islice((row for row in grid.rows if not is_blank_row(row)), _TOP_ROWS)
    heads = [cell for cell in first if not is_blank(cell)]
    if grid.has_header or "text" not in map(kind_of, heads):
        return read_table(grid, header=bool(grid.has_header))
    if len(heads) != 2 or not below or set(map(kind_of, below[0])) - {"text", "empty"}:
        return read_table(grid)
    # Among names alone, a header shows only by naming no node and being unlike the nodes.
    says_link = is_only(heads[0], "link_start") or (
        starts_with(cell_text(heads[0]), "link_start") and suggests(heads[1], "link_end")
    )
    if says_link and not any(heads[0] in row for row in below):
        return read_table(grid, header=True)
    cells = [cell for row in grid.rows[grid.rows.index(first) + 1 :] for cell in row if cell]
    nodes = {label_key(cell) for cell in set(cells) if not is_blank(cell)}
    stems = set(map(stem, nodes))
    if any(stem(head) in stems or len(stem(head)) == max(map(len, stems)) == 1 for head in heads):
        return read_table(grid, header=False)
    if len(nodes) == len(cells):
        return read_table(grid)
    if ask and not _heads_nodes(heads, cells):
        place = grid.where(grid.rows.index(first), first.index(heads[0]))
        raise InputError(
            f"{quoted(heads[0])} and {quoted(heads[1])}, at {place}, could be headers or a first edge. If "
            "they are headers, change them to From and To; if not, put those headers above them."
        )
    return read_table(grid, header=True)


def _heads_nodes(heads: Sequence[Any], nodes: Sequence[Any]) -> bool:
    """Whether two texts that name no node are headers, by their words or by being written unlike any node."""

    def shape(name: Any) -> tuple[bool, ...]:
        text = cell_text(name).strip()
        return text.isupper(), text.islower(), " " in text, "@" in text, any(map(str.isdigit, text))

    shapes = set(map(shape, set(nodes)))
    is_worded = any(ends_with(cell_text(head), "link_start", "link_end", "entity", "id") for head in heads)
    return is_worded or stem(heads[0]) == stem(heads[1]) or all(shape(head) not in shapes for head in heads)


def _edge_list(grid: Grid) -> EdgeList:
    found = _edge_table(grid)
    if len(found.columns) not in (2, 3):
        raise InputError(
            f"A graph is a square matrix, or a list of edges in two or three columns, but {grid.label} has "
            f"{len(found):,} rows and {len(found.columns):,} columns. COSINE_SIMILARITY or KNN_GRAPH makes "
            "a graph from a table."
        )
    start, end, *weighted = found.columns
    ends = pooled_labels([start, end])
    sources, targets = ends.codes
    if sources.min() < 0:
        raise InputError(f"{start.where(int(sources.argmin()))} is empty, but an edge must start somewhere.")
    weights = _weights(weighted[0], targets >= 0) if weighted else np.ones(len(found))
    order = _node_order(ends)
    number = np.argsort(order)
    linked = (targets >= 0) & (weights > 0)
    names = [ends.levels[code] for code in order.tolist()]
    return EdgeList(names, number[sources[linked]], number[targets[linked]], weights[linked])


def _node_order(ends: Labels) -> Codes:
    """Numbers rise and names come as they first appear, unless the first column lists every node in turn.

    KNN_GRAPH's does, and its nodes must stay in the order of the rows that they stand for.
    """
    sources = ends.codes[0]
    in_turn = sources[np.flatnonzero(np.diff(sources, prepend=-1))]
    if len(in_turn) == len(ends.levels) and np.bincount(in_turn).max() == 1:
        return in_turn
    if isinstance(label_key(ends.levels[-1]), float):
        return np.arange(len(ends.levels))
    listed = ends.codes.T[ends.codes.T >= 0]
    first_seen = np.empty(len(ends.levels), np.intp)
    first_seen[listed[::-1]] = np.arange(len(listed))[::-1]
    return np.argsort(first_seen)


def _weights(column: Column, needed: NDArray[np.bool_]) -> Floats:
    weights = column.numbers(blanks=True)
    if (missing := np.isnan(weights) & needed).any():
        raise column.blank_error(int(missing.argmax()))
    if (negative := weights < 0).any():
        raise InputError(f"{column.where(int(negative.argmax()))} is negative, but a weight cannot be.")
    return weights


def read_node_labels(grid: Grid, names: Sequence[Cell]) -> Labels:
    """Each node's label: from one column in the nodes' order, or from nodes beside labels."""
    grid = as_column(grid)
    filled = [row for row in grid.rows if not is_blank_row(row)]
    # The count of nodes settles whether there is a header.
    found = read_table(grid, header={0: False, 1: True}.get(len(filled) - len(names)))
    if len(found.columns) == 1:
        if len(found) != len(names):
            raise InputError(
                f"{grid.label} has {len(found):,} labels, but the graph has {len(names):,} nodes."
            )
        return found.columns[0].labels()
    if len(found.columns) != 2:
        raise InputError(f"labels must be one column, or nodes beside labels, but {grid.label} is wider.")
    nodes, labels = (column.labels() for column in found.columns)
    if len(nodes.levels) < len(found):
        if list(map(label_key, found.columns[0].values)) == list(map(label_key, names)):
            return labels
        repeated = nodes.levels[int(np.bincount(nodes.codes).argmax())]
        raise InputError(f"{grid.label} lists the node {quoted(repeated)} more than once.")
    places = nodes.positions_of(names)
    if places.min() < 0:
        raise InputError(f"{grid.label} has no label for the node {quoted(names[int(places.argmin())])}.")
    used, codes = np.unique(labels.codes[np.argsort(nodes.codes)][places], return_inverse=True)
    return Labels(codes, [labels.levels[code] for code in used.tolist()])
