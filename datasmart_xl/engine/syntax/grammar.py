"""How a formula's tokens nest, which formualizer works out.

It is given a skeleton, in which each value, range and function is only a number. It would misread some of
those, such as the text "#N/A" and Calc's Q1:Q4!B2.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import formualizer

from datasmart_xl.engine.syntax.tree import Unsupported
from datasmart_xl.workbook.formula_text import Token

# A node as formualizer's `to_dict` gives it.
Shape: TypeAlias = dict[str, Any]

_LOOSEST_FIRST = [("=", "<>", "<", ">", "<=", ">="), ("&",), ("+", "-"), ("*", "/"), ("^",)]
BINDING = {sign: strength for strength, signs in enumerate(_LOOSEST_FIRST) for sign in signs}
_BOUNDARY = -1
_SIGNS = {*BINDING, *"(){},;:%#@"}
_ENDS_OF_A_VALUE = (")", "}", "%", "#")
# formualizer refuses a long sum or a deep nest that Excel allows, so longer stretches are read on their own.
_PIECES_AT_ONCE = 40


class Grammar:
    """`shape` is the whole formula's. `part` tells what one of its numbers stands for."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._parts: list[Token | Shape] = []
        self._pieces: list[str] = []
        # For each open bracket, where the present run of each strength of operator began.
        self._starts = [[0] * len(_LOOSEST_FIRST)]
        self._closers: list[str] = []
        for before, token in zip([Token("symbol", ""), *tokens], tokens, strict=False):
            if token.kind == "symbol":
                self._add_sign(token.body, before.kind == "space")
            elif token.kind != "space":
                self._add_value(token, before.kind == "space")
        if self._closers or not self._follows_value():
            raise Unsupported("ends too soon")
        self.shape = _shape("".join(self._pieces))

    def part(self, number: str) -> Token | Shape:
        return self._parts[int(number[1:])]

    @property
    def _in_array(self) -> bool:
        return self._closers[-1:] == ["}"]

    def _numbered(self, part: Token | Shape) -> str:
        self._parts.append(part)
        return f"_{len(self._parts) - 1}"

    def _follows_value(self) -> bool:
        return bool(self._pieces) and self._pieces[-1].endswith(_ENDS_OF_A_VALUE)

    def _add_value(self, token: Token, spaced: bool) -> None:
        if self._follows_value():
            if not spaced:
                raise Unsupported(f"cannot be read at {token}")
            self._pieces.append(" ")
        # Only between brackets does formualizer take any space to mean the cells that two ranges share.
        if token.kind == "function":
            self._open(f"({self._numbered(token)}(", "))")
        else:
            self._pieces.append(f"({self._numbered(token)})")

    def _add_sign(self, sign: str, spaced: bool) -> None:
        lacks_value = sign in ":%#" and not self._follows_value()
        if sign not in _SIGNS or lacks_value or (sign == ";" and not self._in_array):
            advice = " (separate arguments with commas)" if sign == ";" else ""
            raise Unsupported(f"cannot be read at {sign}{advice}")
        if sign in "({":
            self._open(" " * (spaced and self._follows_value()) + sign, ")" if sign == "(" else "}")
        elif sign in ")}":
            self._close(sign)
        elif sign == "," or (sign in BINDING and self._follows_value()):
            strength = BINDING.get(sign, _BOUNDARY)
            self._shorten(max(strength, 0))
            self._pieces.append(sign)
            self._starts[-1][strength + 1 :] = [len(self._pieces)] * (len(_LOOSEST_FIRST) - strength - 1)
        else:
            self._pieces.append(sign)

    def _open(self, piece: str, closer: str) -> None:
        self._pieces.append(piece)
        self._closers.append(closer)
        self._starts.append([len(self._pieces)] * len(_LOOSEST_FIRST))

    def _close(self, sign: str) -> None:
        if not self._closers or sign not in self._closers[-1]:
            raise Unsupported(f"cannot be read at {sign}")
        self._shorten(0)
        self._starts.pop()
        self._pieces.append(self._closers.pop())

    def _shorten(self, strength: int) -> None:
        start = self._starts[-1][strength]
        if len(self._pieces) - start > _PIECES_AT_ONCE and not self._in_array:
            self._pieces[start:] = [f"({self._numbered(_shape(''.join(self._pieces[start:])))})"]


@lru_cache(maxsize=1024)
def _shape(skeleton: str) -> Shape:
    try:
        return formualizer.parse("=" + skeleton).to_dict()
    except (formualizer.ParserError, formualizer.TokenizerError):
        raise Unsupported("has a sign, a bracket or a value missing or out of place") from None
