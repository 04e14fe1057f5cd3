"""What an expression is worth while it is being compiled, for all copies of a formula at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from datasmart_xl.cells.values import CellError
from datasmart_xl.compiler.graph import TEXT_CODE, Flags, Floats, Integers

# A NUMBER may be an error, a LOGICAL is 1 or 0, and a BLANK is 0. TEXT and MIXED are held as codes.
NUMBER, LOGICAL, TEXT, BLANK, MIXED = range(5)

MAX_TERMS = 20_000_000

_TEXT_STEP = TEXT_CODE * 1e-9


class Unsupported(Exception):
    """The formula needs the embedded engine. `fault` completes "the cell ..."."""

    def __init__(self, what: str, verb: str = "uses ") -> None:
        self.fault = verb + what


class Uneven(Exception):
    """Copies of a formula differ in a way that arrays cannot hold. Those with equal `keys` do not."""

    def __init__(self, keys: Integers) -> None:
        self.keys = keys


@dataclass(frozen=True)
class Terms:
    """An array of `scale * node + offset`, or of `offset` alone where `node` is -1.

    The axes are the formula's copies, rows and columns. Any of them may have length 1 and broadcast.
    Carrying the scale and offset along keeps arithmetic with constants out of the graph.
    """

    node: Integers
    scale: Floats
    offset: Floats
    kind: NDArray[np.int8]

    @classmethod
    def constant(cls, value: ArrayLike, kind: ArrayLike = NUMBER) -> "Terms":
        offset = np.array(value, dtype=np.float64, ndmin=3, copy=None)
        return cls(
            _filled(offset, -1, np.int64), _filled(offset, 0, np.float64), offset, _filled(offset, kind)
        )

    @classmethod
    def of_nodes(cls, node: Integers, kind: ArrayLike = NUMBER) -> "Terms":
        return cls(node, _filled(node, 1, np.float64), _filled(node, 0, np.float64), _filled(node, kind))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.node.shape

    @property
    def varies(self) -> Flags:
        return self.node >= 0

    @property
    def is_constant(self) -> bool:
        return self.node.max(initial=-1) < 0

    def map(self, arrange: Callable[[Any], Any]) -> "Terms":
        return Terms(arrange(self.node), arrange(self.scale), arrange(self.offset), arrange(self.kind))

    def __getitem__(self, index: Any) -> "Terms":
        return self.map(lambda part: part[index])

    def spread(self, shape: tuple[int, ...]) -> "Terms":
        return self if shape == self.shape else self.map(lambda part: np.broadcast_to(part, shape))

    def as_kind(self, kind: ArrayLike) -> "Terms":
        return replace(self, kind=_filled(self.node, kind))

    def listed(self) -> "Terms":
        """Each copy's cells along a fourth axis, ready to be reduced to one."""
        return self.map(lambda part: part.reshape(len(part), 1, 1, -1))

    def transposed(self) -> "Terms":
        return self.map(lambda part: part.swapaxes(1, 2))


def _filled(like: NDArray[Any], value: ArrayLike, dtype: type = np.int8) -> NDArray[Any]:
    return np.full(like.shape, value, dtype)


def common_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(shapes)) == 1:
        return shapes[0]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise Unsupported("ranges of different sizes") from None
    if math.prod(shape) > MAX_TERMS:
        raise (
            Uneven(np.arange(shape[0]) * 2 // shape[0])
            if shape[0] > 1
            else Unsupported("an array this large")
        )
    return shape


def aligned(*terms: Terms) -> list[Terms]:
    shape = common_shape(*(term.shape for term in terms))
    return [term.spread(shape) for term in terms]


def where(mask: Flags, yes: Terms, no: Terms) -> Terms:
    common_shape(mask.shape, yes.shape, no.shape)
    return Terms(
        np.where(mask, yes.node, no.node),
        np.where(mask, yes.scale, no.scale),
        np.where(mask, yes.offset, no.offset),
        np.where(mask, yes.kind, no.kind),
    )


def joined(terms: Sequence[Terms], axis: int = -1) -> Terms:
    """End to end along one axis, broadcast along the others."""
    if len(terms) == 1:
        return terms[0]
    axis %= len(terms[0].shape)
    others = common_shape(*(term.shape[:axis] + term.shape[axis + 1 :] for term in terms))
    parts = [term.spread((*others[:axis], term.shape[axis], *others[axis:])) for term in terms]
    fields = ("node", "scale", "offset", "kind")
    return Terms(*(np.concatenate([getattr(part, name) for part in parts], axis) for name in fields))


def stacked(terms: Sequence[Terms]) -> Terms:
    """Side by side along a new last axis."""
    return joined([term[..., None] for term in terms])


class Texts:
    """Codes for pieces of text, whatever their case. Codes compare as the texts do only once sorted."""

    def __init__(self, known: Sequence[str] = ("",)) -> None:
        self.known = list(known)
        self._places = {text: place for place, text in enumerate(known)}
        self.order_matters = False

    def code(self, text: str) -> float:
        folded = text.lower()
        place = self._places.setdefault(folded, len(self.known))
        if place == len(self.known):
            self.known.append(folded)
        return TEXT_CODE + place * _TEXT_STEP

    def text(self, code: float) -> str:
        return self.known[round((code - TEXT_CODE) / _TEXT_STEP)]

    def terms(self, cells: Sequence[Any]) -> Terms:
        """Cell values as constants, along one axis."""
        offset, kind = [], []
        for cell in cells:
            if type(cell) is float:
                value, sort = cell, NUMBER
            elif cell is None:
                value, sort = 0.0, BLANK
            elif isinstance(cell, CellError):
                value, sort = np.nan, NUMBER
            elif isinstance(cell, str):
                value, sort = self.code(cell), TEXT
            else:
                value, sort = float(cell), LOGICAL if isinstance(cell, bool) else NUMBER
            offset.append(value)
            kind.append(sort)
        return Terms.constant(offset, kind)[0, 0]

    def cells(self, terms: Terms) -> list[Any]:
        """Constants as cell values, row by row."""
        pairs = zip(terms.offset.ravel().tolist(), terms.kind.ravel().tolist(), strict=True)
        return [self._cell(value, kind) for value, kind in pairs]

    def _cell(self, value: float, kind: int) -> Any:
        if value != value:
            return CellError.NA
        if kind == TEXT:
            return self.text(value)
        return None if kind == BLANK else bool(value) if kind == LOGICAL else value


ZERO, ONE, ERROR = Terms.constant(0), Terms.constant(1), Terms.constant(np.nan)
FALSE, EMPTY = Terms.constant(0, LOGICAL), Terms.constant(0, BLANK)
