"""What a benchmark module declares. `python -m benchmarks` finds and runs them.

A module may define `COMPARISONS`, a list of `Comparison`, and `WORKLOADS`, a list of `Workload`. It imports
its peers inside the functions that use them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from datasmart_xl.cells.values import Rows


@dataclass(frozen=True)
class Race:
    """Two ways to do one job on the same data, each from cell values in to cell values out.

    Without a `peer`, ours is only timed. `judge` is given both results and says how the answers compare.
    A side that must time itself, such as one in another process, returns `Timed`.
    """

    ours: Callable[[], Any]
    peer: Callable[[], Any] | None = None
    judge: Callable[[Any, Any], str] | None = None


@dataclass(frozen=True)
class Timed:
    seconds: float
    result: Any = None


@dataclass(frozen=True)
class Comparison:
    """`prepare` makes fresh data, untimed. `goal` is the least ratio of the peer's time to ours.

    A job that is too slow to repeat, or is about a cold start, says `once`, and gets no warm-up run.
    """

    job: str
    peer: str
    prepare: Callable[[np.random.Generator], Race]
    goal: float | None = 2.0
    once: bool = False


@dataclass(frozen=True)
class ToolInput:
    """Sheets by name, from A1, or a function that writes a whole workbook to a path; and the options."""

    sheets: Mapping[str, Rows] | Callable[[Any], None]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    """A function in capitals, or a tool, with fresh input at `scale` times its usual size (1 or 10).

    For a function, `make` returns its arguments: tidy ranges with header rows. The tests of untidy ranges
    use these too, so the usual size should take a small part of a second.
    """

    name: str
    make: Callable[[np.random.Generator, int], Sequence[Any] | ToolInput]


def print_row(cells: Sequence[Any]) -> None:
    """One line of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
