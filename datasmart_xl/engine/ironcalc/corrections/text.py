"""Text functions: how numbers become text, and how characters are counted."""

import re
from collections.abc import Container, Sequence

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, Unsupported, spliced
from datasmart_xl.workbook.styles import without_literals

# These count an emoji as two characters in the texts at these positions, in all but the newest workbooks.
COUNT_CHARACTERS = {"LEN": (0,), "MID": (0,), "REPLACE": (0,), "FIND": (0, 1), "SEARCH": (0, 1)}

_TAKE_TEXT: dict[str, Container[int]] = {
    **dict.fromkeys(["LEFT", "LEN", "LOWER", "MID", "REPT", "RIGHT", "TRIM", "UPPER"], (0,)),
    **dict.fromkeys(["EXACT", "FIND", "SEARCH"], (0, 1)),
    **dict.fromkeys(["CONCAT", "CONCATENATE"], range(255)),
    "REPLACE": (0, 3),
    "SUBSTITUTE": (0, 1, 2),
    "TEXTJOIN": range(2, 255),
}
_GIVE_TEXT = {"CHAR", "FIXED", "LEFT", "LOWER", "MID", "RIGHT", "SUBSTITUTE", "TEXT", "TRIM", "UPPER"}
_TO_15_DIGITS = 'IF(ISNUMBER(_n),VALUE(TEXT(_n,"0.00000000000000E+00")),_n)'
_PLAIN_NUMBER = re.compile(r"[^0#?.,Ee/]*[0#?,]*[0#?](?:\.([0#?]*))?[^0#?.,Ee/]*")
_TIME = re.compile("[hs]", re.IGNORECASE)
_FRACTION = re.compile(r"[0#?]/[0-9#?]")
# Unicode promises that this is never a character.
_SECOND_HALF = "\ufdd0"


def to_15_digits(node: Node) -> Node:
    """Excel joins 0.1+0.2 to text as 0.3, and IronCalc as 0.30000000000000004."""
    if isinstance(node, Constant) or (isinstance(node, Call) and node.name in _GIVE_TEXT):
        return node
    text = "MAP({0},LAMBDA(_n,%s))" if node.many else "LET(_n,{0},%s)"
    return spliced(text % _TO_15_DIGITS, node, many=node.many)


def prepared(name: str, given: Sequence[Node]) -> list[Node]:
    texts = _TAKE_TEXT.get(name, ())
    arguments = [to_15_digits(each) if at in texts else each for at, each in enumerate(given)]
    if name in ("LEFT", "MID", "RIGHT"):
        # Here alone, IronCalc refuses a count that is typed as text.
        arguments[1:] = [spliced("1*{0}", each) if _may_be_text(each) else each for each in arguments[1:]]
    match name, arguments:
        case "TEXT", [value, Constant(str(code))]:
            arguments[0] = _rounded_for(code, value)
    return arguments


def counting_emoji_twice(name: str, arguments: Sequence[Node]) -> Node:
    texts = COUNT_CHARACTERS[name]
    call = Call(name, tuple(_in_halves(each) if at in texts else each for at, each in enumerate(arguments)))
    if name in ("MID", "REPLACE"):
        return Call("SUBSTITUTE", (call, Constant(_SECOND_HALF), Constant("")))
    return call


def upper(text: Node) -> Node:
    """Excel leaves ß as it is, where IronCalc writes SS."""
    return spliced('SUBSTITUTE(UPPER(SUBSTITUTE({0},"ß",{1})),{1},"ß")', text, Constant(_SECOND_HALF))


def _may_be_text(node: Node) -> bool:
    return not isinstance(node, Constant) or isinstance(node.value, str)


def _in_halves(argument: Node) -> Node:
    if isinstance(argument, Constant) and str(argument.value).isascii():
        return argument
    # A pattern is slow to compile, and only such characters have a byte from F0 up.
    return spliced(
        'LET(_t,{0},IF(ISNUMBER(FIND("%F",ENCODEURL(_t))),REGEXREPLACE(_t,{1},{2}),_t))',
        argument,
        Constant(r"[\x{10000}-\x{10FFFF}]"),
        Constant("$0" + _SECOND_HALF),
    )


def _rounded_for(code: str, value: Node) -> Node:
    """IronCalc's TEXT rounds a half to the even digit, cuts a time short, and leaves "5" as it is."""
    bare = without_literals(code)
    found = [_PLAIN_NUMBER.fullmatch(section) for section in bare.split(";")]
    places = {len(each[1] or "") + 2 * each[0].count("%") if each else None for each in found}
    if _TIME.search(bare):
        rounded = "_n" if ".0" in bare else "ROUND(_n*86400,0)/86400+1E-9"
    elif _FRACTION.search(bare):
        raise Unsupported("gives TEXT a format for fractions")
    elif len(places) == 1 and None not in places:
        rounded = f"ROUND(_n,{places.pop()})"
    else:
        return value
    number = "LET(_t,{0},IF(ISTEXT(_t),IFERROR(VALUE(_t),_t),_t))"
    return spliced(f"LET(_n,{number},IF(ISNUMBER(_n),{rounded},_n))", value)
