"""Turning the text of a model's decisions, objective and constraints into ranges of the workbook."""

import math
from dataclasses import replace

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import (
    Constraint,
    Relation,
    cells_of,
    short_address,
    without,
)
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.snapshot import Snapshot

MAX_MODEL_CELLS = 5_000_000


def read_decisions(book: Snapshot, sheet: str, text: str) -> tuple[Area, ...]:
    """The areas without overlaps. Selecting a merged cell takes in cells that it hides, which are dropped."""
    decisions: list[Area] = []
    for area in _areas(book, sheet, text, "The list of decision cells"):
        decisions += without(area, decisions + _hidden_by_merges(book, area))
    if not decisions:
        raise InputError(f"The decision cells, {text}, are all hidden inside merged cells.")
    if sum(area.size for area in decisions) > MAX_MODEL_CELLS:
        raise InputError(f"The model has more than {MAX_MODEL_CELLS:,} decision cells.")
    return tuple(decisions)


def read_objective(book: Snapshot, sheet: str, text: str) -> Area | None:
    if text in ("", '""'):
        return None
    areas = [part for area in _areas(book, sheet, text, "The objective") for part in _visible(book, area)]
    if len(areas) != 1 or areas[0].size != 1:
        raise InputError(f"The objective must be one cell, but it is {plain(text)}.")
    return areas[0]


def read_constraint(
    book: Snapshot, sheet: str, left: str, relation: Relation | None, right: str, called: str
) -> list[Constraint]:
    """One saved constraint. It becomes several where a side is not one plain rectangle."""
    if relation is None or not left or (relation.compares and not right):
        raise InputError(f"{called} is not complete.")
    lefts = [
        part for area in _areas(book, sheet, left, f"{called}'s left side") for part in _visible(book, area)
    ]
    if relation == Relation.ALL_DIFFERENT and len(lefts) > 1:
        raise InputError(
            f"{called} must be on one block of cells with no merges, but it is on {plain(left)}."
        )
    if not relation.compares:
        return [Constraint(area, relation) for area in lefts]
    called = f"{called} ({plain(left)} {relation.symbol} {plain(right)})"
    rights = _right_side(book, sheet, right, called)
    if not isinstance(rights, list):
        return [Constraint(area, relation, rights) for area in lefts]
    sizes = [sum(area.size for area in side) for side in (lefts, rights)]
    if sizes[1] == 1:
        return [Constraint(area, relation, rights[0]) for area in lefts]
    if sizes[0] == 1:
        return [Constraint(area, relation.mirrored, lefts[0], is_swapped=True) for area in rights]
    if sizes[0] != sizes[1]:
        raise InputError(f"{called} has {sizes[0]:,} cells on the left and {sizes[1]:,} on the right.")
    if [area.size for area in lefts] != [area.size for area in rights]:
        lefts, rights = ([cell for area in side for cell in cells_of(area)] for side in (lefts, rights))
    return [Constraint(area, relation, other) for area, other in zip(lefts, rights, strict=True)]


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def plain(text: str, sheet: str | None = None) -> str:
    """A formula without dollar signs, and without the name of `sheet`, or of any sheet if none is given."""
    return "".join(
        ("" if sheet in (None, token.sheet) else token.prefix) + token.body.replace("$", "")
        if token.kind in ("reference", "error")
        else str(token)
        for token in tokens(text)
    )


def _areas(book: Snapshot, sheet: str, text: str, called: str, depth: int = 0) -> list[Area]:
    """A list of addresses, names and tables. A name may itself be such a list."""
    _refuse_deleted(text, called)
    areas = []
    for token in tokens(text):
        defined = book.name(token.body, token.sheet or sheet) if token.kind == "name" else None
        if defined and depth < 8:
            areas += _areas(book, sheet, defined.formula[1:], f"{called}, {defined.name},", depth + 1)
        elif token.kind == "name" and (table := book.table(token.body)):
            areas.append(table.select("[#Data]"))
        elif token.kind in ("reference", "table"):
            areas.append(book.resolve(str(token), sheet))
        elif token.kind != "space" and token.body not in ",;()":
            raise InputError(f'{called} is "{plain(text)[:80]}", which is not a range of this workbook.')
        if sum(area.size for area in areas[-1:]) > MAX_MODEL_CELLS or len(areas) > 10_000:
            raise InputError(f"{called} is too large: the limit is {MAX_MODEL_CELLS:,} cells.")
    if not areas:
        raise InputError(f"{called} names no cells.")
    if whole := [area for area in areas if area.height == MAX_ROWS or area.width == MAX_COLUMNS]:
        raise InputError(f"{called} takes in all of {whole[0].local()}. Give only the cells that are used.")
    return areas


def _refuse_deleted(text: str, called: str) -> None:
    if any(token.kind == "error" for token in tokens(text)):
        raise InputError(f"{called} refers to cells that have been deleted (#REF!).")


def _right_side(book: Snapshot, sheet: str, text: str, called: str) -> list[Area] | float | str:
    _refuse_deleted(text, called)
    if (number := as_number(text)) is not None:
        return number
    parts = [token for token in tokens(text) if token.kind != "space"]
    defined = book.name(parts[0].body, parts[0].sheet or sheet) if len(parts) == 1 else None
    meaning = tokens(defined.formula[1:]) if defined else parts
    if all(token.kind in ("reference", "table", "name", "error") or token.body == "," for token in meaning):
        return [part for area in _areas(book, sheet, text, called) for part in _visible(book, area)]
    return text


def refuse_hidden_decisions(book: Snapshot, sheet: str, text: str) -> None:
    for area in _areas(book, sheet, text, "The list of decision cells"):
        if hidden := [part for merged in _hidden_by_merges(book, area) if (part := merged.overlap(area))]:
            raise InputError(
                f"The decision cell {short_address(min(hidden).cell(), sheet)} is hidden inside a merged "
                "cell, so it cannot hold a value. Unmerge it, or leave it out of the decision cells."
            )


def _hidden_by_merges(book: Snapshot, area: Area) -> list[Area]:
    merges = [replace(merge, sheet=area.sheet) for merge in book.sheet(area.sheet).merged]
    return [part for merge in merges if merge.overlap(area) for part in without(merge, [merge.cell()])]


def _visible(book: Snapshot, area: Area) -> list[Area]:
    """Selecting a merged cell selects all that it covers, though only its first cell holds anything."""
    return sorted(without(area, _hidden_by_merges(book, area))) or [area.cell()]
