"""Which formulas are stale, and in what order to calculate them.

Every changed cell carries the tick at which it changed, and a formula is stale if an input's is later. A
formula that roams (OFFSET, INDIRECT) has inputs that nobody knows beforehand. It is checked again whenever
one of its sheets has changed since its turn, until its result stays the same.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from datasmart_xl.engine.dependencies import Vertex
from datasmart_xl.engine.ironcalc.mirror import Key
from datasmart_xl.engine.program import Program
from datasmart_xl.workbook.sheet import Position

_MOST_REVISIONS = 100


class Wave(NamedTuple):
    """IronCalc orders those `at_once` itself. Those `in_steps` come next, and do not read each other."""

    at_once: list[Vertex]
    in_steps: list[Vertex]


class Schedule:
    """`is_new` tells whether a formula that has never been calculated here must be."""

    def __init__(self, is_new: Callable[[Key, Program], bool]) -> None:
        self._is_new = is_new
        self.now = 1
        self.stamps: defaultdict[str, dict[Position, int]] = defaultdict(dict)
        self.sheet_stamps: Counter[str] = Counter()
        self._turns: dict[Key, int] = {}
        self._began = 0
        self._rechecks: set[Key] = set()
        self._revisions: Counter[Key] = Counter()

    def begin(self) -> None:
        """Starts bringing cells up to date."""
        self._began = self.now
        self._revisions.clear()

    def stamp(self, key: Key, tick: int | None = None) -> None:
        self.stamps[key[0]][key[1:]] = self.now if tick is None else tick

    def take_turn(self, key: Key, program: Program) -> None:
        """A formula that is only being checked again does not make its dependents stale."""
        if program.roams:
            self._turns[key] = self.now
        if key not in self._rechecks:
            self.stamp(key)

    def note_change(self, key: Key, again: bool) -> None:
        """With `again`, formulas of the same wave that read it need another turn, as after a spill grows."""
        if again or key in self._rechecks:
            self._revisions[key] += 1
            self.stamp(key, self.now + again)

    def is_restless(self, key: Key) -> bool:
        """Whether its result keeps changing, as it does when it reads itself in a roundabout way."""
        return self._revisions.get(key, 0) > _MOST_REVISIONS

    def plan(self, order: list[Vertex], causes: dict[Key, Key]) -> list[Wave]:
        waves: list[Wave] = []
        self._rechecks.clear()
        for vertex in order:
            newest, wave, cause = 0.0, 0, None
            for source in vertex.inputs or ():
                if source.stamp > newest:
                    newest = source.stamp
                if source.ready > wave:
                    wave = source.ready
                cause = cause or source.cause
            key, program = vertex.key, vertex.program
            own = self.stamps[key[0]].get(key[1:], 0) if key else newest
            is_stale = newest > own or self._is_due(key, program, own) if key and program else wave > 0
            vertex.cause = causes.get(key) if key else cause
            vertex.stamp, vertex.ready = own, 0
            if is_stale:
                wave = max(wave, 1)
                in_steps = program is not None and (program.template is None or vertex.circle is not None)
                vertex.ready = wave + in_steps
                if key and key not in self._rechecks:
                    vertex.stamp = math.inf
                waves += [Wave([], []) for _ in range(len(waves), wave)]
                waves[wave - 1][in_steps].append(vertex)
        # The far end of a circle is planned before its near end, and must not find it stale next time.
        for vertex in order:
            if vertex.circular:
                vertex.stamp, vertex.ready = 0, 0
        return waves

    def _is_due(self, key: Key, program: Program, stamp: float) -> bool:
        """Whether a formula needs calculating though none of its known inputs has changed."""
        if not stamp and self._is_new(key, program):
            return True
        if not program.roams:
            return False
        turn = self._turns.get(key, 0)
        if all(self.sheet_stamps[sheet] <= turn for sheet in program.roams):
            return False
        if turn < self._began:
            return True
        # A random result never stays the same, so it is drawn again only once.
        if program.is_random and self._revisions[key]:
            self._turns[key] = self.now
            return False
        self._rechecks.add(key)
        return True
