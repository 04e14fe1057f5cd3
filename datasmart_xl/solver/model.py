"""An optimisation model, as ranges of a workbook. `saved.py` reads and writes it in Solver's names."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal, TypeAlias

from datasmart_xl.cells.addresses import Area

Goal: TypeAlias = Literal["max", "min", "value"]
Uncertainty: TypeAlias = Literal["mean", "percentile", "tail", "shown"]

USUAL_CONFIDENCE = 0.95


class Relation(IntEnum):
    """Numbered as Solver numbers them."""

    AT_MOST = 1
    EQUAL = 2
    AT_LEAST = 3
    INTEGER = 4
    BINARY = 5
    ALL_DIFFERENT = 6

    @property
    def compares(self) -> bool:
        """Whether there is a right side."""
        return self <= Relation.AT_LEAST

    @property
    def mirrored(self) -> "Relation":
        """The same comparison with its sides swapped."""
        return Relation(4 - self)

    @property
    def symbol(self) -> str:
        return ("<=", "=", ">=", "integer", "binary", "alldifferent")[self - 1]


@dataclass(frozen=True)
class Constraint:
    """`right` is a number, a formula without its `=`, or an area; `None` if there is no right side.

    An area on the right is one cell, or has as many cells as `left`, paired off row by row. A formula is
    read on the model's sheet. `is_swapped` says that the sides were saved the other way round.

    Where RAND feeds it, each cell must hold in the share `chance` of trials, or else on average. All the
    constraints with one share that are marked `together` must hold at once in that share.
    """

    left: Area
    relation: Relation
    right: Area | float | str | None = None
    is_swapped: bool = field(default=False, compare=False)
    chance: float | None = None
    together: bool = False

    @property
    def lifts_non_negative(self) -> bool:
        """Solver takes only `cell >= a number or a reference` for a cell's own lower bound."""
        return self.relation == Relation.AT_LEAST and not isinstance(self.right, str) and not self.is_swapped

    def pair(self, index: int) -> "Constraint":
        """The constraint on one cell of `left`, counted row by row from 0."""
        right = self.right
        if isinstance(right, Area) and right.size > 1:
            right = right.cell(*divmod(index, right.width))
        return replace(self, left=self.left.cell(*divmod(index, self.left.width)), right=right)

    @property
    def requirement(self) -> str:
        """How often it must hold, as the end of its text."""
        return (
            ""
            if self.chance is None
            else f"{' together' * self.together} in {100 * self.chance:.6g}% of trials"
        )

    def text(self, sheet: str = "") -> str:
        """As a person would type it on `sheet`."""
        words = [short_address(self.left, sheet), self.relation.symbol]
        if isinstance(self.right, Area):
            words.append(short_address(self.right, sheet))
        elif self.right is not None:
            words.append(self.right if isinstance(self.right, str) else f"{self.right:.15g}")
        return " ".join(words) + self.requirement


@dataclass(frozen=True)
class Model:
    """`decisions` do not overlap and hold no cell that a merge hides. Every area names its sheet.

    With no `objective`, any feasible answer will do. `target` is the value to reach for the goal `value`.
    `non_negative` applies to decisions that no constraint gives a lower bound. Where `ignore_integers` is
    set, integer constraints are dropped and binary ones only bound their cells between 0 and 1.

    Where RAND feeds the objective, `uncertainty` says what to optimise: its mean, the percentile that is as
    sure as `confidence`, or the mean of the tail beyond that. `shown` takes the present draws as data.
    """

    sheet: str
    decisions: tuple[Area, ...]
    objective: Area | None = None
    goal: Goal = "max"
    target: float = 0.0
    constraints: tuple[Constraint, ...] = ()
    non_negative: bool = True
    ignore_integers: bool = False
    uncertainty: Uncertainty = "mean"
    confidence: float = USUAL_CONFIDENCE

    @property
    def measure(self) -> Uncertainty:
        """A value to reach has no worse side, so it is reached on average."""
        return "mean" if self.goal == "value" or not self.objective else self.uncertainty

    @property
    def decision_count(self) -> int:
        return sum(area.size for area in self.decisions)

    @property
    def drops_integers(self) -> bool:
        """Whether `ignore_integers` changes anything, which the result must then say."""
        whole = (Relation.INTEGER, Relation.BINARY)
        return self.ignore_integers and any(rule.relation in whole for rule in self.constraints)

    def decision_cells(self) -> list[Area]:
        """One cell a decision: area by area, row by row."""
        return [cell for area in self.decisions for cell in cells_of(area)]


def cells_of(area: Area) -> list[Area]:
    columns = range(area.left, area.right + 1)
    return [
        Area.at(area.sheet, row, column) for row in range(area.top, area.bottom + 1) for column in columns
    ]


def short_address(area: Area, sheet: str) -> str:
    return area.local() if area.sheet == sheet else str(area)


def without(area: Area, holes: list[Area]) -> list[Area]:
    """What is left of an area, as rectangles."""
    pieces = [area]
    for hole in holes:
        if area.overlap(hole):
            pieces = [rest for piece in pieces for rest in _around(piece, hole)]
    return pieces


def _around(area: Area, hole: Area) -> list[Area]:
    cut = area.overlap(hole)
    if cut is None:
        return [area]
    sides = [
        Area(area.sheet, area.top, area.left, cut.top - 1, area.right),
        Area(area.sheet, cut.top, area.left, cut.bottom, cut.left - 1),
        Area(area.sheet, cut.top, cut.right + 1, cut.bottom, area.right),
        Area(area.sheet, cut.bottom + 1, area.left, area.bottom, area.right),
    ]
    return [side for side in sides if side.height > 0 and side.width > 0]
