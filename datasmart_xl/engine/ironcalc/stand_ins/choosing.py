"""Chooses the parts of a formula that need a stand-in, from the hazards in the cells that they read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.ironcalc import signatures
from datasmart_xl.engine.ironcalc.corrections.criteria import FIRST_CRITERION
from datasmart_xl.engine.ironcalc.corrections.text import is_plain_format
from datasmart_xl.engine.ironcalc.hazards import Hazard
from datasmart_xl.engine.ironcalc.stand_ins import number_formats, operands, regression, searching
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Matrix,
    Node,
    Operation,
    Ours,
    Ref,
    StandIn,
    Unsupported,
    has_free_variables,
    is_block,
    is_omitted,
    parts_of,
    shape_of,
    walk,
)
from datasmart_xl.workbook.formula_text import reference

HasHazard: TypeAlias = Callable[[Ref, Hazard], bool]

_ZERO, _ONE = Constant(0.0), Constant(1.0)
_WHOLE_SHEET = reference("$A:$XFD")
# Where each lookup says whether its match is exact, and whether it is when that is left out.
_EXACTNESS = {
    "MATCH": (2, False),
    "VLOOKUP": (3, False),
    "HLOOKUP": (3, False),
    "LOOKUP": (3, False),
    "XMATCH": (2, True),
    "XLOOKUP": (4, True),
}


class StandIns:
    """Rewrites one node at a time, before it is adapted. `has_hazard` is asked about the formula's ranges."""

    def __init__(self, has_hazard: HasHazard, date1904: bool) -> None:
        self._has_hazard, self._date1904 = has_hazard, date1904

    def rewritten(self, node: Node) -> Node:
        if isinstance(node, Operation):
            return self._operation(node)
        return self._call(node) if isinstance(node, Call) and node.arguments else node

    def _operation(self, node: Operation) -> Node:
        if "&" in node.signs:
            return node
        if node.signs[1] not in operands.COMPARISONS:
            return replace(node, arguments=tuple(map(self._as_number, node.arguments)))
        orders_text = not {*node.signs} <= {"", "=", "<>"} and not any(map(_is_number, node.arguments))
        # Single numbers are put right in `corrections`, and a constant of ordinary size is never close.
        orders_numbers = _may_be_array(node) and all(map(_may_be_tiny, node.arguments))
        if not (
            (orders_text and self._meets(Hazard.ACCENT, node.arguments))
            or (orders_numbers and self._meets(Hazard.TINY_NUMBER, node.arguments))
        ):
            return node
        result, *others = node.arguments
        for sign, other in zip(node.signs[1:], others, strict=False):
            result = StandIn(
                f"the comparison {sign}", partial(operands.compare, sign), (result, other), (0, 1)
            )
        return result

    def _call(self, call: Call) -> Node:
        name, given = call.name, call.arguments
        singles = tuple(at for at in range(len(given)) if signatures.takes_one_value(name, at))
        if name in ("GROWTH", "LINEST", "LOGEST", "TREND"):
            return StandIn(name, partial(regression.least_squares, name), given, (), many=True)
        if name == "TEXT" and len(given) == 2 and not is_plain_format(given[1]):
            return StandIn(name, partial(number_formats.text, self._date1904), given, singles)
        if (
            name in FIRST_CRITERION
            and len(given) > FIRST_CRITERION[name]
            and (self._criteria_meet_hazards(call) or _ranges_differ(call))
        ):
            return StandIn(name, partial(searching.with_criteria, name, self._date1904), given, singles)
        if name in _EXACTNESS and len(given) > 1 and self._lookup_meets_hazards(call):
            return _lookup(call)
        if name.startswith("RANK") and len(given) in (2, 3) and self._meets(Hazard.TINY_NUMBER, given[:2]):
            return StandIn(name, partial(searching.rank, name), given, singles)
        if name in ("SORT", "SORTBY") and self._meets_in_order(given[:1] if name == "SORT" else given[1::2]):
            return _sorting(call)
        if name == "SWITCH" and _may_be_tiny(given[0]) and self._meets(Hazard.TINY_NUMBER, given[:1], True):
            raise Unsupported("gives SWITCH a number that is too close to 0 for the formula engine")
        if name in ("DATEVALUE", "TIMEVALUE") and self._meets(Hazard.NUMBER_AS_TEXT, given):
            return StandIn(name, partial(operands.date_part, name, self._date1904), given[:1], (0,))
        numeric = (at for at in singles if signatures.takes_a_number(name, at))
        converted = {at: self._as_number(given[at]) for at in numeric}
        return replace(call, arguments=tuple(converted.get(at, each) for at, each in enumerate(given)))

    def _as_number(self, node: Node) -> Node:
        if not self._meets(Hazard.NUMBER_AS_TEXT, (node,)):
            return node
        return StandIn(
            "a date or an amount as text", partial(operands.as_number, self._date1904), (node,), (0,)
        )

    def _criteria_meet_hazards(self, call: Call) -> bool:
        first = FIRST_CRITERION[call.name]
        pairs = list(zip(call.arguments[first - 1 :: 2], call.arguments[first::2], strict=False))
        # Lists, so that every range is asked about whatever the first answers are.
        found = [
            (
                self._meets(Hazard.TINY_NUMBER, pair, only_cells=True),
                self._meets(Hazard.NUMBER_AS_TEXT, pair, only_cells=True),
                self._meets(Hazard.ORDERING_CRITERION, pair[1:]) & self._meets(Hazard.ACCENT, pair, True),
            )
            for pair in pairs
        ]
        return any(map(any, found))

    def _lookup_meets_hazards(self, call: Call) -> bool:
        place, is_exact = _EXACTNESS[call.name]
        if len(call.arguments) > place:
            setting = call.arguments[place]
            is_exact = isinstance(setting, Constant) and not setting.value
        if call.name.startswith("X") and not all(map(_is_usual_setting, call.arguments[place:], (0, 1))):
            # In these searches IronCalc takes an empty cell for 0.
            return True
        key_and_keys = call.arguments[:2]
        if is_exact or _is_number(key_and_keys[0]):
            return _may_be_tiny(key_and_keys[0]) and self._meets(Hazard.TINY_NUMBER, key_and_keys, True)
        return self._meets_in_order(key_and_keys, only_cells=True)

    def _meets_in_order(self, nodes: tuple[Node, ...], only_cells: bool = False) -> bool:
        return self._meets(Hazard.ACCENT, nodes, only_cells) | self._meets(
            Hazard.TINY_NUMBER, nodes, only_cells
        )

    def _meets(self, hazard: Hazard, nodes: tuple[Node, ...], only_cells: bool = False) -> bool:
        """Whether the values may include the hazard, by what cells hold or by how they are calculated."""
        found = False
        for node in nodes:
            for source in walk(node, partial(_sources, hazard)):
                if isinstance(source, Ref):
                    found |= self._has_hazard(source, hazard)
                elif isinstance(source, Constant):
                    found |= hazard.is_in(source.value)
                elif isinstance(source, Matrix):
                    found |= any(hazard.is_in(cell) for row in source.rows for cell in row)
                elif not only_cells and _may_make(hazard, source):
                    found |= not any(map(has_free_variables, nodes))
        return found


def _sources(hazard: Hazard, node: Node) -> Iterator[Node]:
    """The parts from which a hazard can reach a node's value."""
    if isinstance(node, Call) and node.name == "OFFSET" and node.arguments:
        bases = (part for part in walk(node.arguments[0]) if isinstance(part, Ref))
        yield from (_whole_sheet(base.sheet) for base in bases)
    elif isinstance(node, Call) and node.name in signatures.HAND_ON_TEXT:
        yield from node.arguments[signatures.HAND_ON_TEXT[node.name]]
    elif (
        isinstance(node, Beforehand)
        or _is_joined(node)
        or (hazard is Hazard.TINY_NUMBER and not isinstance(node, Ours | StandIn))
    ):
        yield from parts_of(node)


@cache
def _whole_sheet(sheet: str) -> Ref:
    return Ref(sheet, _WHOLE_SHEET, 1, 1)


def _may_make(hazard: Hazard, node: Node) -> bool:
    """Whether a calculation can give the hazard from cells that have none."""
    name = node.name if isinstance(node, Call) else ""
    if name == "INDIRECT":
        return True
    if hazard is Hazard.NUMBER_AS_TEXT:
        return name in signatures.BUILD_TEXT or _is_joined(node)
    if hazard is Hazard.TINY_NUMBER:
        is_product = isinstance(node, Operation) and node.signs[1] in ("*", "/", "^")
        return is_product or name in ("EXP", "POWER") or "DIST" in name
    return hazard is Hazard.ACCENT and isinstance(node, Ours)


def _ranges_differ(call: Call) -> bool:
    """Whether SUMIFS or its like has ranges of different shapes, which IronCalc lets pass."""
    ranges = (call.arguments[0], *call.arguments[FIRST_CRITERION[call.name] - 1 :: 2])
    return len(set(filter(None, map(shape_of, ranges)))) > 1


def _is_usual_setting(setting: Node, usual: float) -> bool:
    return isinstance(setting, Constant) and setting.value in (None, usual)


def _is_joined(node: Node) -> bool:
    return isinstance(node, Operation) and "&" in node.signs


def _is_number(node: Node) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, float)


def _may_be_tiny(node: Node) -> bool:
    return not isinstance(node, Constant) or node.value == 0 or Hazard.TINY_NUMBER.is_in(node.value)


def _may_be_array(node: Node) -> bool:
    """Whether a range or an array reaches it through operators and functions of single values."""

    def by_element(part: Node) -> list[Node]:
        if isinstance(part, Call):
            return [
                each for at, each in enumerate(part.arguments) if signatures.takes_one_value(part.name, at)
            ]
        return list(parts_of(part)) if isinstance(part, Operation) else []

    return any(
        part.many
        or (isinstance(part, Call) and part.name in signatures.RETURN_ARRAYS | {"OFFSET", "INDIRECT", ":"})
        for part in walk(node, by_element)
    )


def _lookup(call: Call) -> Node:
    """Every lookup as an INDEX of the position that a stand-in finds."""
    name, (key, table, *rest) = call.name, call.arguments

    def position(keys: Node, *settings: Node) -> Node:
        if name.startswith("X"):
            return StandIn(name, searching.xmatch, (key, keys, *settings[:2]), (0,))
        return StandIn(name, searching.match, (key, keys, *settings[:1]), (0, 2))

    if name in ("MATCH", "XMATCH"):
        return position(table, *rest)
    if name == "LOOKUP" and (rest or (isinstance(table, Ref) and not is_block(table))):
        return Call("INDEX", (rest[0] if rest else table, position(table)))
    if name == "LOOKUP" or not rest:
        raise Unsupported(f"gives {name} accents or tiny numbers without a range of results")
    if name == "XLOOKUP":
        found = position(table, *rest[2:])
        missing = rest[1] if len(rest) > 1 and not is_omitted(rest[1]) else Constant(CellError.NA)
        is_across = (shape_of(table) or (0, 0))[0] == 1
        lines = (_ZERO, found) if is_across else (found, _ZERO)
        picked = Call("INDEX", (rest[0], *(lines if is_block(rest[0]) else (found,))))
        return Call("IF", (Call("ISNA", (found,)), missing, picked))
    direction = [Call("IF", (setting, _ONE, _ZERO)) for setting in rest[1:2]]
    if name == "VLOOKUP":
        return Call("INDEX", (table, position(Call("INDEX", (table, _ZERO, _ONE)), *direction), rest[0]))
    return Call("INDEX", (table, rest[0], position(Call("INDEX", (table, _ONE, _ZERO)), *direction)))


def _sorting(call: Call) -> Node:
    def ranked(keys: Node) -> Node:
        return StandIn(call.name, searching.sort_keys, (keys,), (), many=True)

    table, *rest = call.arguments
    if call.name == "SORTBY":
        return Call("SORTBY", (table, *(each if at % 2 else ranked(each) for at, each in enumerate(rest))))
    given = [None if is_omitted(each) else each for each in rest] + [None] * 3
    index, order, across = given[0] or _ONE, given[1] or _ONE, given[2] or _ZERO
    if index.many or not isinstance(across, Constant):
        raise Unsupported("gives SORT accents or tiny numbers with settings that are calculated")
    keys = Call("INDEX", (table, index, _ZERO) if across.value else (table, _ZERO, index))
    return Call("SORTBY", (table, ranked(keys), order))
