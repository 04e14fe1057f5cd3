"""What every engine is given, and what it hands back."""

import time
from dataclasses import dataclass, replace

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.result import Status


@dataclass(frozen=True)
class Answer:
    """`words` say why there is no `x`, or why the search stopped. No objective is better than `bound`.

    `runs_away` marks an objective that kept improving, whether or not that is proven to go on for ever.
    """

    status: Status
    x: Floats | None = None
    method: str = ""
    words: str = ""
    bound: float | None = None
    runs_away: bool = False


class AlwaysAnError(Exception):
    """The objective or a constraint was an error at every point tried."""


@dataclass(frozen=True)
class Brief:
    """How an engine is to work: until when, from which seed, and how to name cells in its message."""

    labels: Labels
    deadline: float
    progress: Progress
    seed: int
    engine: str

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.05)

    def goes_on(self) -> bool:
        return time.monotonic() < self.deadline and not self.progress.cancelled

    def share(self, fraction: float) -> "Brief":
        """The same brief with this part of the time that is left."""
        return replace(self, deadline=time.monotonic() + fraction * self.seconds_left)

    def cut_short(self, x: Floats | None, method: str) -> Answer:
        why = "You stopped the search" if self.progress.cancelled else "The time limit ended the search"
        if x is not None:
            return Answer("best_found", x, method, f"{why}.")
        words = f"{why} before it found values that meet every constraint. Allow it more time."
        return Answer("not_found", None, method, words)
