"""Formula text to a tree in which names, tables and LET variables are replaced by what they stand for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from datasmart_xl.cells.values import Cell, CellError
from datasmart_xl.engine.syntax.function_names import our_function, plain_name
from datasmart_xl.engine.syntax.grammar import BINDING, Grammar, Shape
from datasmart_xl.engine.syntax.lambdas import applied, drawn_once, is_lambda
from datasmart_xl.engine.syntax.tree import (
    Call,
    Constant,
    Matrix,
    Node,
    Operation,
    Ours,
    Recursion,
    Ref,
    Unreadable,
    Unsupported,
    Variable,
)
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.formula_text import Corner, Reference, Token, is_too_deep, reference, tokens
from datasmart_xl.workbook.snapshot import DefinedName, Snapshot

_TOO_DEEP = "is too long or too deeply nested"
# One LAMBDA may be written out inside another, so no two parameters share a name.
_parameter_numbers = count()


def parse(book: Snapshot, formula: str, sheet: str, row: int = 1, column: int = 1) -> Node:
    """The tree of a formula, which any text has. What cannot be understood is an `Unreadable` in it."""
    parser = _Parser(book, sheet, (row, column), (row, column), {})
    try:
        return parser.whole(formula)
    except RecursionError:
        return Unreadable(_TOO_DEEP)


class _Parser:
    """Reads one formula, or one name's definition."""

    def __init__(
        self,
        book: Snapshot,
        sheet: str,
        cell: tuple[int, int],
        origin: tuple[int, int],
        names: dict[tuple[str, str], Node | None],
    ) -> None:
        """`origin` is where relative references are seen from: the cell, or A1 in a name's definition."""
        self._book, self._sheet, self._cell, self._origin, self._names = book, sheet, cell, origin, names
        self._scope: Mapping[str, Node] = {}
        self._values: dict[Token, Node] = {}

    def whole(self, formula: str) -> Node:
        parts = tokens(formula.lstrip().removeprefix("="))
        try:
            if is_too_deep(formula):
                raise Unsupported(_TOO_DEEP)
            self._grammar = Grammar(parts)
            return self._node(self._grammar.shape)
        except Unsupported as problem:
            self._scope = {}
            named = (token for token in parts if token.kind in ("reference", "table", "name", "function"))
            return Unreadable(str(problem), tuple(map(self._mentioned, dict.fromkeys(named))))

    def _mentioned(self, token: Token) -> Node:
        if token.kind != "function":
            return self._value(token)
        return self._name(token) if self._named_function(token) else self._call(token, ())

    def _opened(self, shape: Shape) -> Shape:
        """A stretch that was read on its own, in place of its number."""
        while shape["node_type"] == "Reference":
            part = self._grammar.part(shape["reference"])
            if isinstance(part, Token):
                break
            shape = part
        return shape

    def _token(self, number: str) -> Token:
        token = self._grammar.part(number)
        assert isinstance(token, Token)
        return token

    def _node(self, shape: Shape) -> Node:
        match self._opened(shape):
            case {"node_type": "Omitted"}:
                return Constant(None)
            case {"reference": number}:
                return self._value(self._token(number))
            case {"rows": [_, *_] as rows}:
                return Matrix([[self._element(each) for each in row] for row in rows])
            case {"name": number, "args": arguments}:
                token = self._token(number)
                if plain_name(token) in ("LET", "LAMBDA") and arguments:
                    return self._with_variables(plain_name(token), arguments)
                given = tuple(map(self._node, arguments))
                if function := self._bare_function(plain_name(token), arguments):
                    given = (*given[:-1], function)
                return self._call(token, given)
            case {"callee": function, "args": arguments}:
                return applied(self._node(function), tuple(map(self._node, arguments)))
            case {"operator": sign, "operand": operand}:
                return _signed(sign, self._node(operand))
            case {"operator": sign} as operation:
                return self._operation(sign, operation)
        raise Unsupported("has two values with no sign between them")

    def _operation(self, sign: str, shape: Shape) -> Node:
        """A run of equally strong signs is one node, so that a long sum needs no deep recursion."""
        steps: list[tuple[str, Shape]] = []
        while "left" in shape and _runs_on(sign, shape["operator"]) and not (steps and sign in ": "):
            steps.append((shape["operator"], shape["right"]))
            shape = self._opened(shape["left"])
        signs, others = zip(*reversed(steps), strict=True)
        operands = tuple(map(self._node, (shape, *others)))
        if sign in BINDING:
            return Operation(("", *signs, ""), operands)
        if sign == " " and any(isinstance(each, Constant) and not _is_error(each) for each in operands):
            raise Unsupported("has two values with no sign between them")
        return Call(sign, operands)

    def _element(self, shape: Shape) -> Cell:
        match self._node(shape):
            case Constant(value):
                return value
            case Operation(("-", ""), (Constant(float(number)),)):
                return -number
        raise Unsupported("has something other than constants between { and }")

    def _call(self, token: Token, arguments: tuple[Node, ...]) -> Node:
        name = plain_name(token)
        variable = None if token.prefix else self._scope.get(_variable_name(token))
        # A variable may share its name with a function, as `rate` does.
        if variable and (token.body.lower().startswith("_xlpm.") or is_lambda(variable)):
            return applied(variable, arguments)
        if defined := self._named_function(token):
            if defined.key in self._names and self._names[defined.key] is None:
                return Recursion(defined.name, partial(self._name, token), arguments)
            function = self._name(token)
            if isinstance(function, Unreadable):
                return replace(function, arguments=function.arguments + arguments)
            return applied(function, arguments)
        if our_function(token):
            return Ours(name, arguments)
        if token.prefix:
            return Unreadable(f"uses {name}, which belongs to another add-in or workbook", arguments)
        if name == "ANCHORARRAY" and len(arguments) == 1:
            return _spilled(arguments[0])
        return Call(name, arguments)

    def _bare_function(self, caller: str, arguments: Sequence[Shape]) -> Node | None:
        """The LAMBDA that a function's name stands for as the last argument, as in `BYROW(A1:C9,SUM)`."""
        count = {"BYCOL": 1, "BYROW": 1, "MAP": len(arguments) - 1, "REDUCE": 2, "SCAN": 2}.get(caller)
        last = self._opened(arguments[-1]) if count and arguments else {}
        token = self._token(last["reference"]) if "reference" in last else None
        if not count or not token or token.kind != "name" or _variable_name(token) in self._scope:
            return None
        if self._book.name(token.body, token.sheet or self._sheet):
            return None
        parameters = tuple(Variable(f"_given{next(_parameter_numbers)}") for _ in range(count))
        call = Token("function", token.body.upper().removeprefix("_XLETA."))
        return Call("LAMBDA", (*parameters, self._call(call, parameters)))

    def _named_function(self, token: Token) -> DefinedName | None:
        defined = self._book.name(token.body, token.sheet or self._sheet) if "[" not in token.prefix else None
        return defined if defined and "LAMBDA(" in defined.formula.upper() else None

    def _with_variables(self, name: str, arguments: Sequence[Shape]) -> Node:
        outer = self._scope
        self._scope = scope = dict(outer)
        *bindings, body = arguments
        parameters = []
        if name == "LET" and len(bindings) % 2:
            raise Unsupported("gives LET a name without a value")
        for place in range(0, len(bindings), 2 if name == "LET" else 1):
            token = self._variable(name, bindings[place])
            if name == "LAMBDA":
                is_optional = token.body.lower().startswith(("_xlop.", "["))
                parameters.append(Variable(f"_given{next(_parameter_numbers)}", is_optional))
                scope[_variable_name(token)] = parameters[-1]
            else:
                scope[_variable_name(token)] = drawn_once(self._node(bindings[place + 1]))
        result = self._node(body)
        self._scope = outer
        return Call(name, (*parameters, result)) if name == "LAMBDA" else result

    def _variable(self, function: str, shape: Shape) -> Token:
        token = self._grammar.part(shape["reference"]) if "reference" in shape else None
        if not isinstance(token, Token) or not (token.kind == "name" or token.body.startswith("[")):
            raise Unsupported(f"gives {function} something other than a name")
        return token

    def _value(self, token: Token) -> Node:
        if token.kind == "name" and not token.prefix and _variable_name(token) in self._scope:
            return self._scope[_variable_name(token)]
        if token not in self._values:
            self._values[token] = self._meaning(token)
        return self._values[token]

    def _meaning(self, token: Token) -> Node:
        if "[" in token.prefix:
            return Unreadable("reads another workbook")
        if token.kind == "reference":
            return self._reference(token)
        if token.kind == "table":
            return self._table(token)
        if token.kind == "name" and token.body.upper() not in ("TRUE", "FALSE"):
            return self._name(token)
        return Constant(_literal(token))

    def _reference(self, token: Token) -> Node:
        book, cells = self._book, reference(token.body)
        ends = (token.sheet or self._sheet).split(":")
        if not all(map(book.has_sheet, ends)):
            sheets = ", ".join(book.sheet_names)
            return Unreadable(f'refers to a sheet "{token.sheet}", but the sheets are: {sheets}')
        if len(ends) == 1:
            return Ref(book.sheet_name(ends[0]), cells, *self._origin)
        first, *_, last = sorted(book.sheet_names.index(book.sheet_name(end)) for end in ends)
        return Call(
            ",", tuple(Ref(name, cells, *self._origin) for name in book.sheet_names[first : last + 1])
        )

    def _table(self, token: Token) -> Node:
        name, bracket, rest = token.body.partition("[")
        row, column = self._cell
        around = (
            each for each in self._book.tables if each.area.overlap(each.area.at(self._sheet, row, column))
        )
        table = self._book.table(name) if name else next(around, None)
        if table is None:
            return Unreadable(f"refers to {token.body}, but there is no such table")
        this_row = rest.startswith("@") or "#this row" in rest.casefold()
        try:
            area = table.select(bracket + rest or "[]", table.area.top + table.header_rows)
        except InputError:
            return Unreadable(f"refers to {token.body}, which the table does not have")
        top, bottom = (row, row) if this_row else (area.top, area.bottom)
        corners = Corner(top, area.left, this_row, False), Corner(bottom, area.right, this_row, False)
        return Ref(area.sheet, Reference(corners), row, column)

    def _name(self, token: Token) -> Node:
        defined = self._book.name(token.body, token.sheet or self._sheet)
        if defined is None:
            return self._table(token) if self._book.table(token.body) else Constant(CellError.NAME)
        if defined.key not in self._names:
            self._names[defined.key] = None
            sheet = defined.sheet or self._sheet
            inner = _Parser(self._book, sheet, self._cell, (1, 1), self._names)
            self._names[defined.key] = inner.whole(defined.formula)
        meaning = self._names[defined.key]
        return meaning or Unreadable(f"uses the name {defined.name}, which is defined by itself")


def _variable_name(token: Token) -> str:
    """A file marks a variable with `_xlpm.`, and an optional parameter, typed as [x], with `_xlop.`."""
    return token.body.casefold().removeprefix("_xlpm.").removeprefix("_xlop.").strip("[]")


def _runs_on(sign: str, earlier: str) -> bool:
    return BINDING.get(sign, sign) == BINDING.get(earlier, earlier)


def _is_error(constant: Constant) -> bool:
    return isinstance(constant.value, CellError)


def _signed(sign: str, node: Node) -> Node:
    if sign == "-" and isinstance(node, Operation) and node.signs == ("-", ""):
        return Operation(("1*", ""), node.arguments)
    if sign in "-%":
        return Operation(("-", "") if sign == "-" else ("", "%"), (node,))
    if sign == "@":
        return Call("SINGLE", (node,))
    return _spilled(node) if sign == "#" else node


def _spilled(node: Node) -> Node:
    return replace(node, spilled=True) if isinstance(node, Ref) and not node.many else Constant(CellError.REF)


def _literal(token: Token) -> Cell:
    if token.kind == "text":
        return token.body[1:-1].replace('""', '"')
    if token.kind == "number":
        return float(token.body) if math.isfinite(float(token.body)) else CellError.NUM
    if token.kind == "name":
        return token.body.upper() == "TRUE"
    return next((error for error in CellError if token.body.upper().startswith(error)), CellError.VALUE)
