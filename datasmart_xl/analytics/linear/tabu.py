"""Tabu search that steps one whole-number variable at a time.

Branch and bound finds good answers slowly where big-M rows make the relaxation weak, and such models are
easy for a local search. It applies where no row holds two continuous variables: each of those then follows
from the integers, since its rows leave it an interval and its cost picks an end. A row with none is treated
as one that bounds a variable fixed at 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array

from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.analytics.linear.program import LinearProgram, row_sizes

# Work is counted in matrix entries, not seconds, so that the answer does not depend on the machine.
_MOST_ENTRIES = 400_000
_WORK = 40_000_000
_MOST_STEPS = 3_000


@dataclass(frozen=True)
class _Followers:
    """The continuous variables, whose values follow from the integers.

    Row r holds its variable between `row_lower[r] - activity[r]` and `row_upper[r] - activity[r]`.
    """

    matrix: csr_array
    row_lower: np.ndarray
    row_upper: np.ndarray
    of_row: np.ndarray
    cost: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class _Point:
    cost: float
    integers: np.ndarray
    followers: np.ndarray


_NOWHERE = _Point(np.inf, np.zeros(0), np.zeros(0))


class _RowGroups:
    """Lists of rows that share a follower, each optionally shifted by one move. Scores them all at once."""

    def __init__(self, followers: _Followers, rows: np.ndarray, moves: np.ndarray) -> None:
        self.rows, self.moves = rows, moves
        owner = followers.of_row[rows]
        self.starts = np.flatnonzero(np.diff(owner, prepend=-1) | np.diff(moves, prepend=-1))
        self.owner = owner[self.starts]
        self.row_lower, self.row_upper = followers.row_lower[rows], followers.row_upper[rows]
        self.cost = followers.cost[self.owner]
        self.lower, self.upper = followers.lower[self.owner], followers.upper[self.owner]

    def settle(self, activity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each follower's best value, and by how much its interval is empty."""
        low = np.maximum(np.maximum.reduceat(self.row_lower - activity, self.starts), self.lower)
        high = np.minimum(np.minimum.reduceat(self.row_upper - activity, self.starts), self.upper)
        value = np.where(self.cost < 0, high, np.where(self.cost > 0, low, np.clip(0, low, high)))
        return value, np.maximum(low - high, 0)


def _followers(program: LinearProgram) -> _Followers | None:
    real = program.matrix[:, ~program.integer].tocoo()
    height, count = real.shape
    if not height or len(np.unique(real.row)) < real.nnz:
        return None
    whole = program.matrix[:, program.integer]
    of_row, divisor = count + np.arange(height), row_sizes(whole)
    of_row[real.row], divisor[real.row] = real.col, real.data
    ends = np.sort([program.row_lower / divisor, program.row_upper / divisor], axis=0)
    order = np.argsort(of_row, kind="stable")
    cost, lower, upper = (
        np.concatenate([values[~program.integer], np.zeros(height)])
        for values in (program.sign * program.cost, program.lower, program.upper)
    )
    matrix = (diags_array(1 / divisor) @ whole)[order]
    return _Followers(matrix, ends[0, order], ends[1, order], of_row[order], cost, lower, upper)


def _touched_rows(followers: _Followers, shifts: csc_array) -> tuple[np.ndarray, np.ndarray]:
    """(row, move) for the rows of each follower that a move touches, by move; none if there are too many."""
    height = len(followers.of_row)
    members = csc_array((np.ones(height), (np.arange(height), followers.of_row)))
    touched = members.T @ abs(shifts)
    if np.bincount(followers.of_row) @ np.diff(touched.tocsr().indptr) > _MOST_ENTRIES:
        return np.zeros(0, dtype=int), np.zeros(0, dtype=int)
    pattern = (members @ touched).tocsc().sorted_indices()
    return pattern.indices, np.repeat(np.arange(pattern.shape[1]), np.diff(pattern.indptr))


class _Walk:
    """The moves of the search. A variable has a step up and a step down, or one toggle if it is binary."""

    def __init__(self, program: LinearProgram, followers: _Followers) -> None:
        whole = program.integer
        self.followers, self.cost = followers, program.sign * program.cost[whole]
        self.lower, self.upper = np.ceil(program.lower[whole]), np.floor(program.upper[whole])
        span = self.upper - self.lower
        self.column = np.concatenate([np.arange(len(span)), np.flatnonzero(span > 1)])
        self.toggles = (span == 1)[self.column]
        self.forward = np.where(np.arange(len(self.column)) < len(span), 1.0, -1.0)
        shifts = followers.matrix[:, self.column].tocsc()
        rows, moves = _touched_rows(followers, shifts)
        self.trial = _RowGroups(followers, rows, moves)
        self.shift = shifts[rows, moves] if len(rows) else np.zeros(0)
        height = len(followers.of_row)
        self.current = _RowGroups(followers, np.arange(height), np.zeros(height, dtype=int))
        self.slot = np.searchsorted(self.current.owner, self.trial.owner)
        self.usual_penalty = max(np.abs(self.cost).mean(), np.abs(followers.cost).max(), 1e-9)
        self.random = np.random.default_rng(0)

    def shaken(self, x: np.ndarray) -> np.ndarray:
        steps = self.random.choice([-1, 1], len(x)) * (self.random.random(len(x)) < self.random.random())
        return np.clip(x + steps, self.lower, self.upper)

    def run(self, x: np.ndarray, steps: int, budget: Budget) -> _Point:
        """The best feasible point on one walk. Broken rows cost little at first, and more while they last."""
        trial, column = self.trial, self.column
        move_of = trial.moves[trial.starts]
        best, free_at, penalty = _NOWHERE, np.zeros(len(x)), self.usual_penalty / 100
        for step in range(steps):
            activity = self.followers.matrix @ x
            value, broken = self.current.settle(activity)
            total, feasible = self.cost @ x + self.current.cost @ value, broken.sum() < 1e-9
            if not np.isfinite(total) or budget.spent:
                break
            if feasible and total < best.cost:
                best = _Point(total, x.copy(), value)
            penalty = min(penalty * (0.9 if feasible else 1.1), self.usual_penalty * 1e4)
            direction = np.where(self.toggles & (x == self.upper)[column], -1.0, self.forward)
            new_value, new_broken = trial.settle(activity[trial.rows] + self.shift * direction[trial.moves])
            change = direction * self.cost[column]
            change += np.bincount(move_of, trial.cost * (new_value - value[self.slot]), len(column))
            breach = np.bincount(move_of, new_broken - broken[self.slot], len(column))
            record = (total + change < best.cost - 1e-9) & (broken.sum() + breach < 1e-9)
            after = x[column] + direction
            inside = (after >= self.lower[column]) & (after <= self.upper[column])
            allowed = inside & ((free_at[column] <= step) | record)
            if allowed.any():
                ties = self.random.random(len(column)) * 1e-9 * self.usual_penalty
                move = np.where(allowed, change + penalty * breach + ties, np.inf).argmin()
                x[column[move]] = after[move]
                free_at[column[move]] = step + 2 + self.random.integers(min(len(x) // 8, 15) + 1)
        return best


def tabu_search(program: LinearProgram, start: np.ndarray, budget: Budget) -> np.ndarray | None:
    """The best feasible point met on walks from `start`, or `None` if the program does not suit."""
    followers = _followers(program)
    if followers is None or not len((walk := _Walk(program, followers)).shift):
        return None
    whole = program.integer
    x = origin = np.clip(np.round(start[whole]), walk.lower, walk.upper)
    steps = min(_WORK // len(walk.shift), _MOST_STEPS)
    length = min(100 + len(x) // 2, steps)
    best = _NOWHERE
    for _ in range(steps // length):
        best = min(best, walk.run(x.copy(), length, budget), key=lambda point: point.cost)
        x = walk.shaken(origin if best is _NOWHERE else best.integers)
    if best is _NOWHERE:
        return None
    real = np.concatenate([start[~whole], np.zeros(len(followers.of_row))])
    real[walk.current.owner] = best.followers
    found = np.empty_like(start)
    found[whole], found[~whole] = best.integers, real[: np.count_nonzero(~whole)]
    return np.clip(found, program.lower, program.upper)
