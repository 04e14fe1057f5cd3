"""A model compiled with its random numbers as further inputs, and the trials of a plan on it."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from datasmart_xl.compiler.compiling import Compiler, NeedsEngine
from datasmart_xl.compiler.evaluation import downstream
from datasmart_xl.compiler.graph import NOT_A_NUMBER, Flags, Floats, Integers, Op
from datasmart_xl.simulation.batches import evaluate_batch
from datasmart_xl.simulation.checking import check_error_kinds, check_one_trial, error_tests
from datasmart_xl.simulation.sampling import batches, uniform_draws
from datasmart_xl.solver.formulation import Formulation
from datasmart_xl.solver.model import Relation

_MOST_TRIALS = 65_536
_FEWEST_TRIALS = 1024
# What one sample of trials may cost: the values that are kept, and those that are worked out.
_MOST_KEPT, _MOST_WORK = 8_000_000, 200_000_000
_ROUNDING = 1e-9


class Stream(IntEnum):
    """Independent trials for each purpose, so that an answer is never judged on those that chose it."""

    SCENARIOS = 0
    CALIBRATION = 1
    JUDGEMENT = 2


@dataclass(frozen=True)
class Trials:
    """A plan's objective in each trial, and a row of `gaps` for each of the model's `random_rows`.

    A gap is positive where its constraint is broken, and infinite where it is an error. `left` and `right`
    are the means of both sides of every constraint.
    """

    objective: Floats
    gaps: Floats
    left: Floats
    right: Floats


class RandomModel:
    """`decided` marks the nodes that a decision reaches, and `random` those that a draw reaches.

    Raises `NeedsEngine` for a model that the graph cannot follow.
    """

    def __init__(self, formulation: Formulation, seed: int) -> None:
        self.model, self._seed, start = formulation.model, seed, formulation.start()
        compiler = Compiler(
            formulation.source, self.model.decisions, formulation.outputs, True, formulation.progress
        )
        self._compiled, self._tests = compiler.compile(), error_tests(compiler)
        self.problem = problem = formulation.problem(self._compiled, start)
        self.graph = graph = problem.graph
        self.count, nodes = len(start), np.arange(graph.size)
        self.decided: Flags = downstream(graph, nodes < self.count)
        self.random: Flags = downstream(graph, (nodes >= self.count) & (nodes < graph.inputs))
        if len(calls := np.flatnonzero(self.decided & (graph.nodes.op == Op.CALL))):
            raise NeedsEngine(graph.cell(calls[0]), "uses a function that Solve cannot follow through trials")
        # The sheet may do odd things at 0, such as INDEX taking it for a whole row.
        check_one_trial(
            compiler,
            self._compiled,
            formulation.outputs,
            np.clip(np.where(start, start, 1), problem.lower, problem.upper).tolist(),
        )
        self.random_rows: Integers = np.flatnonzero(
            self.random[problem.rows.left] | self.random[problem.rows.right]
        )
        affordable = min(
            _MOST_KEPT // (len(self.random_rows) + 1), _MOST_WORK // (graph.size + len(graph.nodes.weights))
        )
        self.sample_size = power_of_two(affordable, _FEWEST_TRIALS, _MOST_TRIALS)

    def scenarios(self, count: int) -> Floats:
        """A row of trials for each node. Only those of nodes that no decision reaches mean anything."""
        draws = uniform_draws(self.graph.inputs - self.count, count, self._generator(Stream.SCENARIOS))
        values = self._evaluate(self.problem.start, draws)
        check_error_kinds(self.graph, np.where(self.decided[:, None], 0, values), self._tests)
        return values

    def typical(self, scenarios: Floats) -> Floats:
        """One scenario with each uncertain value at its mean, or at its median if it chooses or is text."""
        nodes = self.graph.nodes
        readers = np.repeat(nodes.op, np.diff(nodes.start))
        chooses = ~(np.abs(scenarios).max(axis=1) < NOT_A_NUMBER)
        chooses[nodes.arguments[nodes.start[:-1][np.isin(nodes.op, (Op.IF, Op.PICK, Op.MATCH))]]] = True
        chooses[nodes.arguments[readers == Op.EQUAL]] = True
        typical = np.where(self.random, scenarios.mean(axis=1), scenarios[:, 0])
        typical[chooses] = np.sort(scenarios[chooses], axis=1)[:, scenarios.shape[1] // 2]
        return typical[:, None]

    def trials(self, x: Floats, stream: Stream) -> Trials:
        """Every plan meets the same draws in one stream, which makes comparisons between plans sharper."""
        rows, objective, generator = self.problem.rows, self.problem.objective, self._generator(stream)
        objectives, gaps, means = [], [], np.zeros(self.graph.size)
        for draws in batches(self.graph.inputs - self.count, self.sample_size, self.graph.size, generator):
            values = self._evaluate(x, draws)
            objectives.append(np.zeros(draws.shape[1]) if objective is None else values[objective].copy())
            gaps.append(self.gaps(values))
            means += values.sum(axis=1) / self.sample_size
        return Trials(np.concatenate(objectives), np.hstack(gaps), means[rows.left], means[rows.right])

    def scenario_gaps(self, x: Floats, scenarios: Floats) -> Floats:
        return self.gaps(self._evaluate(x, scenarios[self.count : self.graph.inputs]))

    def gaps(self, values: Floats) -> Floats:
        rows, chosen = self.problem.rows, self.random_rows
        left, right, relation = (
            values[rows.left[chosen]],
            values[rows.right[chosen]],
            rows.relation[chosen, None],
        )
        gaps = np.where(relation == Relation.AT_LEAST, right - left, left - right)
        gaps = np.where(relation == Relation.EQUAL, np.abs(gaps), gaps)
        gaps[np.abs(gaps) <= _ROUNDING * np.maximum(np.abs(left), 1)] = 0
        return np.where(np.isnan(gaps), np.inf, gaps)

    def _evaluate(self, x: Floats, draws: Floats) -> Floats:
        return evaluate_batch(
            self._compiled, np.vstack([np.repeat(x[:, None], draws.shape[1], axis=1), draws])
        )

    def _generator(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self._seed, stream])


def power_of_two(most: float, least: int, limit: int) -> int:
    """Sobol draws are at their most even in such numbers."""
    return int(2 ** np.floor(np.log2(np.clip(most, least, limit))))
