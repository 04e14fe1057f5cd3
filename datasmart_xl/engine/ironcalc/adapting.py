"""Rewrites a tree so that IronCalc gives Excel's answer where, left to itself, it would give another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import ironcalc

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.ironcalc import signatures
from datasmart_xl.engine.ironcalc.corrections import corrected
from datasmart_xl.engine.ironcalc.corrections.criteria import EMPTY_CELL
from datasmart_xl.engine.ironcalc.corrections.text import to_15_digits
from datasmart_xl.engine.ironcalc.corrections.tiny_numbers import comparison, without_residue
from datasmart_xl.engine.ironcalc.stand_ins.choosing import HasHazard, StandIns
from datasmart_xl.engine.syntax.tree import (
    Beforehand,
    Call,
    Constant,
    Node,
    Operation,
    Ours,
    Recursion,
    Ref,
    StandIn,
    Unreadable,
    Unsupported,
    Variable,
    has_free_variables,
    is_block,
    is_omitted,
    spliced,
    walk,
)
from datasmart_xl.engine.syntax.what_if import WHAT_IF, what_if_ranges
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.workbook.formula_text import Corner, Reference
from datasmart_xl.workbook.snapshot import Snapshot

# An array as IronCalc hands it on has 0 for an empty cell, and this has empty text.
BLANKS_KEPT = 'MAP({0},LAMBDA(_cell,IF(ISBLANK(_cell),"",_cell)))'


def adapt(book: Snapshot, tree: Node, home: Area, one_value: bool, has_hazard: HasHazard) -> Node:
    """`home` is the formula's own cells. `one_value` is for one that is neither an array nor a spill."""
    adapted = _Adapter(book, home, has_hazard).adapt(tree, one_value)
    return without_residue(adapted)


@cache
def _ironcalc_has(function: str) -> bool:
    probe = ironcalc.create("probe")
    probe.update_cell_with_formula(0, 1, 1, f"={function}()")
    probe.evaluate()
    return function.isascii() and probe.get_cell_value(0, 1, 1) != CellError.NAME


def is_reference(node: Node) -> bool:
    """Whether it stands for cells of the workbook, rather than for values."""
    if isinstance(node, Beforehand) or (isinstance(node, Call) and node.name == "INDEX"):
        return bool(node.arguments) and is_reference(node.arguments[0])
    return isinstance(node, Ref) or (isinstance(node, Call) and node.name in (":", " ", "INDIRECT", "OFFSET"))


def is_lazy_if(call: Call) -> bool:
    """Whether only the branch that is taken may be worked out, as the other could take long or never end."""
    if call.name != "IF" or not call.arguments:
        return False
    slow = Recursion | Ours if _is_constant(call.arguments[0], False) else Recursion
    return any(isinstance(part, slow) for part in walk(call))


class _Adapter:
    def __init__(self, book: Snapshot, home: Area, has_hazard: HasHazard) -> None:
        self._book, self._home = book, home
        self._stand_ins = StandIns(has_hazard, book.date1904)
        self._done: dict[tuple[Node, bool], Node] = {}
        self._variables = 0

    def adapt(self, node: Node, one_value: bool) -> Node:
        """With `one_value`, a range stands for its cell in line with the formula, as in Excel."""
        if isinstance(node, Beforehand):
            one_value = False
        if (node, one_value) not in self._done:
            self._done[node, one_value] = self._adapt(
                self._stand_ins.rewritten(self._stretched(node)), one_value
            )
        return self._done[node, one_value]

    def _adapt(self, node: Node, one_value: bool) -> Node:
        if isinstance(node, Unreadable):
            raise Unsupported(node.problem)
        if isinstance(node, Ref):
            return replace(node, narrowed=True) if one_value and node.many else node
        if isinstance(node, Operation):
            operands = [self.adapt(operand, one_value) for operand in node.arguments]
            if "&" in node.signs:
                operands = [to_15_digits(operand) for operand in operands]
            return comparison(Operation(node.signs, tuple(operands), any(each.many for each in operands)))
        if isinstance(node, Ours):
            arguments = tuple(self.adapt(argument, False) for argument in node.arguments)
            return _beforehand(Ours(node.name, arguments, not all_functions()[node.name].one_value))
        if isinstance(node, StandIn):
            return self._stand_in(node, one_value)
        if isinstance(node, Recursion):
            return _beforehand(
                replace(node, arguments=tuple(self.adapt(each, False) for each in node.arguments))
            )
        if isinstance(node, Beforehand):
            return _beforehand(self.adapt(node.arguments[0], False))
        return self._call(node, one_value) if isinstance(node, Call) else node

    def _stretched(self, node: Node) -> Node:
        """Excel stretches the range that SUMIF adds up to the size of the one that it tests."""
        match node:
            case Call("SUMIF" | "AVERAGEIF", (tested, criterion, added)) if self._differ_in_size(
                tested, added
            ):
                size = Call("ROWS", (tested,)), Call("COLUMNS", (tested,))
                added = Call("OFFSET", (added, Constant(0.0), Constant(0.0), *size))
                return replace(node, arguments=(tested, criterion, added))
        return node

    def _stand_in(self, node: StandIn, one_value: bool) -> Node:
        if has_free_variables(node):
            raise Unsupported(f"has {node.name} inside a LAMBDA, where the formula engine would get it wrong")
        arguments = tuple(
            self.adapt(each, one_value and at in node.singles) for at, each in enumerate(node.arguments)
        )
        many = node.many or any(each.many for at, each in enumerate(arguments) if at in node.singles)
        return _beforehand(replace(node, arguments=arguments, many=many))

    def _call(self, call: Call, one_value: bool) -> Node:
        name, given = call.name, list(call.arguments)
        if name == "SINGLE" and given:
            inner = self.adapt(given[0], True)
            return Call("INDEX", (inner, Constant(1.0), Constant(1.0))) if inner.many else inner
        if name in (":", " "):
            if any(_is_call(end, "XLOOKUP") for end in given):
                raise Unsupported("uses XLOOKUP for an end of a range")
            return _beforehand(Call(name, tuple(self.adapt(end, False) for end in given), True))
        if name == WHAT_IF:
            if not (ranges := what_if_ranges(call)):
                raise Unsupported(f"gives {WHAT_IF} something other than ranges")
            return _beforehand(replace(call, many=any(each.many for each in ranges)))
        if is_lazy_if(call):
            return _beforehand(Call(name, tuple(self.adapt(each, False) for each in given), True))
        if name == ",":
            raise Unsupported("joins several ranges into one")
        if name in signatures.ABOUT_THE_FILE or not _ironcalc_has(name):
            raise Unsupported(f"uses {name}, which is not a function of DataSmart or of its formula engine")
        if name in ("ROW", "COLUMN") and not given:
            given = [self._own_cells()]
        if name in signatures.TAKE_UNIONS:
            given = [part for each in given for part in (each.arguments if _is_call(each, ",") else [each])]  # type: ignore[union-attr]
        singles = [position for position in range(len(given)) if signatures.takes_one_value(name, position)]
        arguments = [
            self.adapt(argument, one_value) if position in singles else self._as_range(name, argument)
            for position, argument in enumerate(given)
        ]
        if name in signatures.TAKE_UNIONS and name != "PRODUCT":
            arguments = [Constant(0.0) if is_omitted(each) else each for each in arguments]
        if name in signatures.TAKE_UNIONS and not name.endswith("A"):
            arguments = list(map(_choosing_only_numbers, arguments))
        if name in signatures.NEED_ONE_SHEET:
            arguments[-2:] = _on_one_sheet(arguments[-2:])
        if name == "SUBTOTAL":
            self._refuse_rows_that_subtotal_skips(arguments)
        several = [position for position in singles if arguments[position].many]
        if name in signatures.WORK_BY_ELEMENT or (name == "CHOOSE" and 0 not in several):
            return Call(name, tuple(arguments), bool(several))
        if name in ("INDIRECT", "OFFSET") and several:
            raise Unsupported(f"gives {name} an array where it takes one value")
        if name == "INDIRECT":
            return _beforehand(Call(name, tuple(arguments), not one_value))
        if not several:
            return self._corrected(name, arguments)
        variables = {position: self._variable() for position in several}
        body = self._corrected(name, [variables.get(at, argument) for at, argument in enumerate(arguments)])
        return self._by_element([arguments[position] for position in several], list(variables.values()), body)

    def _as_range(self, function: str, argument: Node) -> Node:
        argument = self.adapt(argument, False)
        if is_reference(argument):
            # IronCalc's INDEX gives a cell's value and forgets where it is, so SUM would count text in it.
            skips_text = function in signatures.TAKE_UNIONS and not has_free_variables(argument)
            needs_position = function in signatures.ABOUT_POSITION or (skips_text and not argument.many)
            return _beforehand(argument) if needs_position and _is_call(argument, "INDEX") else argument
        is_read = isinstance(argument, Beforehand) or function in signatures.READ_ARRAYS
        return _beforehand(argument) if argument.many and not is_read else argument

    def _corrected(self, name: str, arguments: Sequence[Node]) -> Node:
        call = corrected(self._book, name, arguments, _gives_many(name, arguments))
        match call:
            case Call("TEXTJOIN", (separator, skip_empty, *parts)) if parts:
                return Call(name, (separator, skip_empty, _without_empty_text(parts, skip_empty)))
            case Call("CONCAT", parts):
                return Call(name, tuple(_beforehand(part) if part.many else part for part in parts))
        return call

    def _by_element(self, arrays: Sequence[Node], variables: Sequence[Node], body: Node) -> Node:
        if len(arrays) > 1:
            # MAP needs arrays of one shape, and IF stretches each to the shape of its condition.
            ones = [self._by_element([array], [self._variable()], Constant(1.0)) for array in arrays]
            shape = Operation(("", *"*" * (len(ones) - 1), ""), tuple(ones), True)
            arrays = [Call("IF", (shape, array), True) for array in arrays]
        return Call("MAP", (*arrays, Call("LAMBDA", (*variables, body))), True)

    def _variable(self) -> Variable:
        self._variables += 1
        return Variable(f"_each{self._variables}")

    def _area(self, ref: Ref) -> Area:
        return Area(ref.sheet, *ref.bounds(self._home.top, self._home.left))

    def _differ_in_size(self, *ranges: Node) -> bool:
        areas = [self._area(each) for each in ranges if isinstance(each, Ref) and not each.spilled]
        return len({(area.height, area.width) for area in areas}) > 1

    def _own_cells(self) -> Ref:
        home = self._home
        corners = Corner(home.top, home.left, True, True), Corner(home.bottom, home.right, True, True)
        return Ref(home.sheet, Reference(corners), home.top, home.left)

    def _refuse_rows_that_subtotal_skips(self, arguments: Sequence[Node]) -> None:
        for ref in (part for argument in arguments[1:] for part in walk(argument) if isinstance(part, Ref)):
            sheet, area = self._book.sheet(ref.sheet), self._area(ref)
            inside = (sheet.formulas.get(position) for position in sheet.filled(area))
            if sheet.hidden_rows or any(each and "SUBTOTAL(" in each.text.upper() for each in inside):
                raise Unsupported("uses SUBTOTAL over hidden rows or other subtotals")


def _is_call(node: Node, name: str) -> bool:
    return isinstance(node, Call) and node.name == name


def _choosing_only_numbers(node: Node) -> Node:
    """In Excel, IF and CHOOSE hand on a cell as a reference, so SUM passes over text in it."""
    if not isinstance(node, Call) or node.name not in ("IF", "CHOOSE") or node.many or not node.arguments:
        return node
    text = f"IF(ISTEXT({{0}})+ISLOGICAL({{0}}),{EMPTY_CELL},{{0}})"
    test, *branches = node.arguments
    branches = [
        spliced(text, each) if isinstance(each, Ref) else _choosing_only_numbers(each) for each in branches
    ]
    return replace(node, arguments=(test, *branches))


def _is_constant(node: Node, *values: Cell) -> bool:
    return isinstance(node, Constant) and node.value in values


def _beforehand(node: Node) -> Node:
    if has_free_variables(node):
        raise Unsupported("has a LAMBDA that the formula engine cannot calculate")
    return Beforehand((node,), node.many)


def _on_one_sheet(ranges: list[Node]) -> list[Node]:
    """Copies cells to where calculated arrays are kept, unless all the ranges are on one sheet already."""
    sheets = {part.sheet for each in ranges for part in walk(each) if isinstance(part, Ref)}
    if len(sheets) == 1 and all(map(is_reference, ranges)):
        return ranges
    return [
        _beforehand(spliced(BLANKS_KEPT, each, many=True)) if is_reference(each) else each for each in ranges
    ]


def _without_empty_text(parts: Sequence[Node], skip_empty: Node) -> Node:
    """IronCalc's TEXTJOIN skips empty cells, but not empty text."""
    columns = [Call("TOCOL", (spliced('{0}&""', part, many=part.many),), True) for part in parts]
    texts = Call("VSTACK", tuple(columns), True)
    kept = spliced('({0}<>"")+NOT({1})', texts, skip_empty, many=True)
    return _beforehand(Call("FILTER", (texts, kept, Constant("")), True))


def _gives_many(name: str, arguments: Sequence[Node]) -> bool:
    if not arguments:
        return False
    if name in ("ROW", "COLUMN"):
        return arguments[0].many
    if name == "INDEX":
        whole_line = any(_is_constant(index, None, 0.0) for index in arguments[1:3])
        return whole_line or (len(arguments) == 2 and is_block(arguments[0]))
    if name == "OFFSET":
        sizes = [size for size in arguments[3:] if not _is_constant(size, None)]
        return (len(sizes) < 2 and arguments[0].many) or not all(_is_constant(size, 1.0) for size in sizes)
    if name == "XLOOKUP":
        return len(arguments) > 2 and is_block(arguments[2])
    return name in signatures.RETURN_ARRAYS
