"""Text functions: how numbers become text, and how characters are counted."""

import re
from collections.abc import Container, Sequence

from datasmart_xl.engine.syntax.tree import Call, Constant, Node, spliced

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
# Excel writes a number out in full unless that takes over 20 characters.
_TO_15_DIGITS = (
    'IF(ISNUMBER(_n),LET(_e,TEXT(_n,"0.00000000000000E+00"),_v,VALUE(_e),IF(LEN(ABS(_v))>20,'
    'REGEXREPLACE(_e,"\\.?0*E","E"),_v)),_n)'
)
_AS_NUMBER = 'LET(_t,{0},IF(ISTEXT(_t),IFERROR(VALUE(_t),_t),IF(ISLOGICAL(_t),_t&"",_t)))'
_PLAIN_NUMBER = re.compile(r"\$?(?:#,##0|0+)(?:\.(0+))?%?")
_PLAIN_DATE = re.compile(r"(?:(?:d{1,4}|m{1,4}|yy|yyyy)(?:[-/ ]|, |$))*(?:hh?:mm(?::ss)?)?")
# Unicode promises that this is never a character.
_SECOND_HALF = "\ufdd0"


def is_plain_format(code: Node) -> bool:
    """Whether IronCalc's TEXT can be trusted with this format. A stand-in takes all others."""
    match code:
        case Constant(str(text)) if text:
            return bool(_PLAIN_NUMBER.fullmatch(text) or _PLAIN_DATE.fullmatch(text))
    return False


def to_15_digits(node: Node) -> Node:
    """Excel joins 0.1+0.2 to text as 0.3, and IronCalc as 0.30000000000000004."""
    is_short = isinstance(node, Constant) and not (isinstance(node.value, float) and "e" in repr(node.value))
    if is_short or (isinstance(node, Call) and node.name in _GIVE_TEXT):
        return node
    text = "MAP({0},LAMBDA(_n,%s))" if node.many else "LET(_n,{0},%s)"
    return spliced(text % _TO_15_DIGITS, node, many=node.many)


def prepared(name: str, given: Sequence[Node]) -> list[Node]:
    texts = _TAKE_TEXT.get(name, ())
    arguments = [to_15_digits(each) if at in texts else each for at, each in enumerate(given)]
    if name in ("LEFT", "MID", "RIGHT"):
        # Here alone, IronCalc refuses a count that is typed as text.
        arguments[1:] = [spliced("1*{0}", each) if _may_be_text(each) else each for each in arguments[1:]]
    if name == "TEXT" and arguments:
        arguments[0] = spliced(_AS_NUMBER, arguments[0])
    return arguments


def in_plain_format(value: Node, code: Node) -> Node | None:
    """TEXT of a number. IronCalc rounds a half to the even digit, and drops the sign of -1."""
    found = _PLAIN_NUMBER.fullmatch(str(code.value)) if isinstance(code, Constant) else None
    if found is None:
        return None
    places = len(found[1] or "") + 2 * found[0].count("%")
    shown = f'LET(_r,ROUND(_n,{places}),IF(_r<0,"-","")&TEXT(ABS(_r),{{1}}))'
    return spliced(f"LET(_n,{{0}},IF(ISTEXT(_n),_n,{shown}))", value, code)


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
