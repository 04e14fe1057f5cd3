"""TEXT: a value as a number format shows it, in US English."""

import re
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from datasmart_xl.cells.dates import epoch, to_serial
from datasmart_xl.cells.values import Cell, CellError, Rows
from datasmart_xl.engine.ironcalc.stand_ins.operands import COMPARISONS, Operand, for_each
from datasmart_xl.engine.syntax.tree import Unsupported
from datasmart_xl.workbook.coercion import MONTH_NAMES, text_value

_PIECE = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[0-9]*\.?[0-9]+)\]")
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|am/pm|a/p|\[(h+|m+|s+)\]", re.I)
_OTHER_LANGUAGE = re.compile(r"\[\$[^\]-]*-(?![0-9a-f]*09\]|en)", re.I)
_FRACTION = re.compile(r"[0#?]/[0-9#?]")
# What each digit placeholder shows where the number has no digit for it.
_PADDING = {"0": "0", "#": "", "?": " "}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_LAST_DAY = date(9999, 12, 31)
_GENERAL_WIDTH = 11


def text(date1904: bool, values: Operand, codes: Operand) -> Rows:
    return for_each(lambda value, code: formatted(value, code, date1904), values, codes)


def formatted(value: Cell, code: Cell, date1904: bool = False) -> Cell:
    sections: list[list[str]] = [[]]
    for piece in _PIECE.findall(f"{code:.15g}" if isinstance(code, float) else str(code or "")):
        if piece == ";":
            sections.append([])
        else:
            sections[-1].append(piece)
    if isinstance(value, bool):
        value = str(value).upper()
    number = text_value(value, date1904) if isinstance(value, str) else value or 0.0
    for_text = sections.pop() if len(sections) > 3 or "@" in sections[-1] else ["@"]
    if number is None:
        return "".join(str(value) if piece == "@" else _literal(piece) for piece in for_text)
    pieces, number = _section(sections or [["General"]], number)
    if any(map(_DATE_PART.fullmatch, pieces)):
        return _as_date(number, pieces, date1904)
    return _as_number(Decimal(f"{number:.15g}"), pieces)


def _section(sections: list[list[str]], number: float) -> tuple[list[str], float]:
    """The section that shows the number, and the number without its sign if the section stands for that."""
    usual = [(">=" if len(sections) == 2 else ">", 0.0), ("<", 0.0)]
    has_conditions = False
    for at, pieces in enumerate(sections):
        stated = next(filter(None, map(_CONDITION.fullmatch, pieces)), None)
        is_last = at == len(sections) - 1
        if is_last and not stated and (has_conditions or at != 1):
            return pieces, number
        has_conditions |= bool(stated)
        sign, limit = (stated[1], float(stated[2])) if stated else usual[at]
        if COMPARISONS[sign](number, limit):
            return pieces, abs(number) if sign in ("<", "<=") and limit <= 0 else number
    return ["General"], number


def _literal(piece: str) -> str:
    if piece.lower() in ("b", "e", "g", "n", '"'):
        raise Unsupported(f"gives TEXT a format with the code {piece}")
    if len(piece) == 1:
        return piece
    if piece.startswith("[$"):
        return piece[2:-1].partition("-")[0]
    return {'"': piece[1:-1], "\\": piece[1], "_": " ", "*": "", "[": ""}.get(piece[0], piece)


def _as_number(number: Decimal, pieces: list[str]) -> str:
    if _FRACTION.search("".join(piece[0] for piece in pieces)):
        raise Unsupported("gives TEXT a format for fractions")
    size = abs(number).scaleb(2 * pieces.count("%"))
    if not _PADDING.keys() & pieces:
        shown = (_general(size) if piece.lower() == "general" else _literal(piece) for piece in pieces)
        return "-" * (number < 0 and bool(pieces)) + "".join(shown)

    end = next((at for at, piece in enumerate(pieces) if piece.lower() in ("e+", "e-")), len(pieces))
    mantissa, is_grouped = list[str](), False
    for at, piece in enumerate(pieces[:end]):
        if piece != "," or not mantissa or mantissa[-1] not in _PADDING:
            mantissa.append(piece)
        elif pieces[at + 1 : end] and pieces[at + 1] in _PADDING:
            is_grouped = True
        else:
            size = size.scaleb(-3)
    point = mantissa.index(".") if "." in mantissa else len(mantissa)
    whole, decimals = mantissa[:point], mantissa[point:]
    step, exponent = Decimal(1).scaleb(-sum(piece in _PADDING for piece in decimals)), ""
    if end < len(pieces):
        power = _power(size, step, [piece for piece in whole if piece in _PADDING])
        sign = "-" if power < 0 else pieces[end][1].strip("-")
        size, exponent = size.scaleb(-power), "E" + sign + _whole(str(abs(power)), pieces[end + 1 :], False)
    size = size.quantize(step, context=_EXACT)
    before, _, after = f"{size:f}".partition(".")
    digits = iter(after.rstrip("0"))
    tail = (next(digits, _PADDING[piece]) if piece in _PADDING else _literal(piece) for piece in decimals)
    head = _whole(before.lstrip("0"), whole, is_grouped)
    return "-" * (number < 0 and size > 0) + head + "".join(tail) + exponent


def _power(size: Decimal, step: Decimal, places: list[str]) -> int:
    """With `##0.0E+0`, the power of ten is a multiple of the number of places before the point."""

    def power_for(size: Decimal) -> int:
        if len(places) > 1 and places[0] != "0":
            return size.adjusted() // len(places) * len(places)
        return size.adjusted() + 1 - len(places)

    power = power_for(size)
    return power_for(size.scaleb(-power).quantize(step, context=_EXACT).scaleb(power)) if size else 0


def _whole(digits: str, pieces: list[str], is_grouped: bool) -> str:
    """Fills the placeholders from the right. The first takes all the digits that are left over."""
    pieces = pieces if _PADDING.keys() & pieces else [*pieces, "#"]
    first = next(at for at, piece in enumerate(pieces) if piece in _PADDING)
    spare = len(digits) - sum(piece in _PADDING for piece in pieces)
    left, shown, count = list(digits), list[str](), 0
    for piece in reversed([*pieces[:first], *"#" * spare, *pieces[first:]]):
        if piece not in _PADDING:
            shown.append(_literal(piece))
            continue
        digit = left.pop() if left else _PADDING[piece]
        shown.append(digit + "," * (is_grouped and digit.isdigit() and count > 0 and count % 3 == 0))
        count += 1
    return "".join(reversed(shown))


def _general(size: Decimal) -> str:
    decimals = max(_GENERAL_WIDTH - 2 - max(size.adjusted(), 0), 0)
    fitted = size.quantize(Decimal(1).scaleb(-decimals), context=_EXACT).normalize()
    if size and (size.adjusted() >= _GENERAL_WIDTH or (size.adjusted() < -4 and fitted != size)):
        return _as_number(size, _PIECE.findall("0.#####E+00")).replace(".E", "E")
    return f"{fitted:f}"


def _as_date(serial: float, pieces: list[str], date1904: bool) -> Cell:
    codes = [piece.lower() for piece in pieces]
    zeros = codes.count("0")
    has_digits = "#" in codes or "?" in codes or (zeros and "s.0" not in "".join(codes).replace("]", ""))
    if has_digits or not 0 <= serial < to_serial(_LAST_DAY, date1904) + 0.99999:
        return CellError.VALUE
    seconds, ticks = divmod(int(serial * 86400 * 10**zeros + 0.5), 10**zeros)
    days = seconds // 86400
    # Excel's calendar starts on 0 January 1900, and has a 29 February in that year.
    moment = epoch(date1904) + timedelta(days=days + (not date1904 and days < 60))
    year, month, day = moment.year, moment.month, moment.day
    if not date1904 and days in (0, 60):
        year, month, day = (1900, 2, 29) if days else (1900, 1, 0)
    weekday = _WEEKDAYS[(epoch(date1904).weekday() + days) % 7]
    month_name, hour = MONTH_NAMES[month - 1].title(), seconds // 3600 % 24
    numbers = {"y": year % 100, "m": month, "d": day, "h": hour, "s": seconds % 60}
    if "am/pm" in codes or "a/p" in codes:
        numbers["h"] = (hour - 1) % 12 + 1
    names = {"mmm": month_name[:3], "mmmm": month_name, "mmmmm": month_name[0]}
    names |= {"ddd": weekday[:3], "dddd": weekday, "yyy": str(year), "yyyy": str(year)}
    if any(code.startswith(("mmm", "ddd")) for code in codes) and any(map(_OTHER_LANGUAGE.match, pieces)):
        raise Unsupported("gives TEXT a format for another language")
    units = {at: code.strip("[")[0] for at, code in enumerate(codes) if _DATE_PART.fullmatch(code)}
    order, fraction, shown = ["", *units.values(), ""], iter(f"{ticks:0{zeros}}"), []
    for at, (piece, code) in enumerate(zip(pieces, codes, strict=True)):
        if at not in units:
            shown.append(next(fraction) if piece == "0" else _literal(piece))
        elif "/" in code:
            shown.append((piece if code == "a/p" else "AM/PM").split("/")[hour >= 12])
        elif code.startswith("["):
            shown.append(f"{seconds // {'h': 3600, 'm': 60, 's': 1}[units[at]]:0{len(code) - 2}}")
        elif len(code) > 2 and code[0] in "ymd":
            shown.append(names.get(code) or names[code[:4]])
        else:
            place = list(units).index(at)
            is_minute = code[0] == "m" and (order[place] == "h" or order[place + 2] == "s")
            number = seconds // 60 % 60 if is_minute else numbers[code[0]]
            shown.append(f"{number:0{1 if code in ('m', 'd', 'h', 's') else 2}}")
    return "".join(shown)
