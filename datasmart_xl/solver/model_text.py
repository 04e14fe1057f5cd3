"""A model's constraints as lines that a person types and reads."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from datasmart_xl.cells.addresses import quote_sheet
from datasmart_xl.cells.numbers import AmbiguousNumber, parse_number
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import Constraint, Relation
from datasmart_xl.solver.model_ranges import plain, read_constraint
from datasmart_xl.solver.saved import saved_chances, saved_constraints, saved_names
from datasmart_xl.workbook.formula_text import Token, is_too_deep, tokens
from datasmart_xl.workbook.snapshot import Snapshot

_SIGNS = {
    **dict.fromkeys(["<=", "=<"], Relation.AT_MOST),
    **dict.fromkeys(["=", "=="], Relation.EQUAL),
    **dict.fromkeys([">=", "=>"], Relation.AT_LEAST),
}
_KINDS = {
    **dict.fromkeys(["int", "integer"], Relation.INTEGER),
    **dict.fromkeys(["bin", "binary"], Relation.BINARY),
    **dict.fromkeys(["dif", "alldifferent", "all different"], Relation.ALL_DIFFERENT),
}
_KIND = re.compile(rf"[\s=]({'|'.join(_KINDS)})$", re.IGNORECASE)
_REQUIREMENT = re.compile(
    r"[\s,]+(together\s+)?in\s+(\d+(?:[.,]\d+)?)\s*%"
    r"(?:\s+of\s+(?:the\s+|all\s+)?(?:trials|cases|scenarios))?(\s+together)?\s*$",
    re.IGNORECASE,
)
_EXAMPLES = "Write one a line, like E7:E9 <= D7:D9, 0 <= B4:C4 <= 25 or B4:C4 integer."


def constraint_lines(book: Snapshot, sheet: str) -> list[str]:
    """As saved, with names and even deleted ranges, so that a broken model can be shown and put right."""
    lines, required = [], saved_chances(book, sheet)
    for left, relation, right in saved_constraints(saved_names(book, sheet)):
        words = [plain(left, sheet) or "?", relation.symbol if relation else "?"]
        lines.append(" ".join(words if relation and not relation.compares else [*words, plain(right, sheet)]))
        with suppress(InputError):
            rule = read_constraint(book, sheet, left, relation, right, "")[0]
            lines[-1] += required.get(rule, rule).requirement
    return lines


def parse_constraint(book: Snapshot, sheet: str, line: str) -> list[Constraint]:
    called = f'The constraint "{line[:80]}"'
    if is_too_deep(line):
        raise InputError(f"{called} is too long.")
    line = line.strip().replace("≤", "<=").replace("≥", ">=")
    if not (required := _REQUIREMENT.search(line)):
        return _plain_constraint(book, sheet, line, called)
    rules = _plain_constraint(book, sheet, line[: required.start()], called)
    chance = round(float(required[2].replace(",", ".")) / 100, 10)
    if not (0 < chance <= 1 and rules[0].relation.compares):
        raise InputError(f"{called} must be a comparison, and its share of trials above 0% and at most 100%.")
    return [replace(rule, chance=chance, together=bool(required[1] or required[3])) for rule in rules]


def _plain_constraint(book: Snapshot, sheet: str, line: str, called: str) -> list[Constraint]:
    if kind := _KIND.search(line):
        cells = line[: kind.start()].rstrip("= ")
        return read_constraint(book, sheet, cells, _KINDS[" ".join(kind[1].casefold().split())], "", called)
    sides, signs = _split(line)
    if not signs or len(signs) > 2 or not all(sides) or not set(signs) <= set(_SIGNS):
        raise InputError(f"{called} is not understood. {_EXAMPLES}")
    rules: list[Constraint] = []
    for (left, right), sign in zip(pairwise(sides), signs, strict=True):
        relation = _SIGNS[sign]
        opens_chain = len(signs) == 2 and not rules
        if _names_cells(book, sheet, right) and (opens_chain or not _names_cells(book, sheet, left)):
            left, right, relation = right, left, relation.mirrored
        if not _names_cells(book, sheet, left):
            raise InputError(
                f"{called} needs cells on one side. Put its formula in a cell, and constrain that."
            )
        right = right if _names_cells(book, sheet, right) else _constant(book, sheet, right, called)
        rules += read_constraint(book, sheet, left, relation, right, called)
    return rules


def _split(line: str) -> tuple[list[str], list[str]]:
    """At the comparisons that are outside all brackets."""
    sides, signs, depth = [""], [""], 0
    for token in tokens(line):
        depth += (token.kind == "function" or token.body == "(") - (token.body == ")")
        if depth or token.kind != "symbol" or token.body[0] not in "<=>":
            sides[-1] += str(token)
        elif len(sides) > 1 and not sides[-1].strip():
            signs[-1] += token.body
        else:
            sides.append("")
            signs.append(token.body)
    return [side.strip() for side in sides], signs[1:]


def _names_cells(book: Snapshot, sheet: str, text: str) -> bool:
    def is_range(token: Token) -> bool:
        name = book.name(token.body, token.sheet or sheet) if token.kind == "name" else None
        parts = tokens(name.formula[1:]) if name else [token]
        return all(
            part.kind in ("reference", "table", "name", "error", "space") or part.body == ","
            for part in parts
        )

    return all(map(is_range, tokens(text)))


def _constant(book: Snapshot, sheet: str, text: str, called: str) -> str:
    """A number, or a formula made fit for a defined name, in which a relative reference would drift."""
    try:
        if (number := parse_number(text)) is not None:
            return repr(number)
    except AmbiguousNumber:
        raise InputError(
            f"{called} has {text}, which differs between countries. Leave out the comma."
        ) from None
    formula = "".join(
        (token.prefix or quote_sheet(sheet) + "!")
        + re.sub(r"\$?([A-Za-z]+|[0-9]+)", r"$\1", token.body).upper()
        if token.kind == "reference"
        else str(token)
        for token in tokens(text)
    )
    try:
        value = Calculator(book).evaluate(f"={formula}", sheet)[0][0]
    except InputError as error:
        raise InputError(f"{called} is not understood. {error}") from error
    # A division by a decision that is still 0 is no mistake.
    if isinstance(value, str) and value != "#DIV/0!":
        raise InputError(
            f"{called} has the side {text[:80]}, which gives {value[:40] or 'text'} and not a number."
        )
    return formula
