"""Finding the plan: choosing the scenarios and the engine, and calibrating the chance constraints."""

from dataclasses import dataclass, replace

import numpy as np

from datasmart_xl.analytics.linear.highs import Budget
from datasmart_xl.compiler.evaluation import evaluate
from datasmart_xl.compiler.graph import Floats, Op
from datasmart_xl.errors import InputError
from datasmart_xl.solver.answer import Answer, Brief
from datasmart_xl.solver.engines import find_answer
from datasmart_xl.solver.linear.draft import NotLinear
from datasmart_xl.solver.linear.form import linearize
from datasmart_xl.solver.linear.solving import solve_linear
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.uncertainty.chances import Chance, chances_of, tail_mean
from datasmart_xl.solver.uncertainty.random_model import RandomModel, Stream, Trials, power_of_two
from datasmart_xl.solver.uncertainty.scenario_program import ScenarioProgram

_FEWEST_SCENARIOS, _MOST_SCENARIOS = 64, 4096
# Only a few scenarios fall in a tail, so it gets more. Branching solves a program many times, so gets fewer.
_MOST_FOR_A_TAIL, _MOST_CORNERS_WITH_INTEGERS = 8192, 1024
# What all scenarios together may come to: values held, terms for HiGHS or a search, and rows that MAX adds.
_MOST_VALUES, _MOST_TERMS, _MOST_SEARCHED_TERMS, _MOST_CORNERS = 20_000_000, 1_000_000, 100_000, 12_000
# With binaries in each scenario, a search does better on this many decisions. On more, HiGHS gets a few.
_FEW_DECISIONS = 30
_SCENARIOS_WITH_BINARIES = 128
# In the first rounds an allowance moves either way. Later it only tightens, until the plan passes.
_FREE_ROUNDS, _MOST_ROUNDS = 4, 14
_MOST_REFINED = 10
_SETTLED = 0.003


@dataclass(frozen=True)
class Plans:
    """`answer` was found on so many `scenarios`. `plain` takes every uncertain value at its mean."""

    answer: Answer
    plain: Answer
    scenarios: int
    chances: list[Chance]


def measure(model: Model, objectives: Floats) -> float:
    """The mean, the percentile or the mean of the worst tail, whichever the model asks for."""
    sign, risk = -1 if model.goal == "max" else 1, 1 - model.confidence
    if model.measure == "mean":
        return float(objectives.mean())
    losses = sign * objectives
    return sign * (
        tail_mean(losses, risk) if model.measure == "tail" else float(np.quantile(losses, 1 - risk))
    )


class Planner:
    def __init__(self, model: RandomModel, brief: Brief) -> None:
        self.model, self.brief = model, brief
        most = _MOST_SCENARIOS if model.model.measure == "mean" else _MOST_FOR_A_TAIL
        self._most = power_of_two(_MOST_VALUES / model.graph.size, _FEWEST_SCENARIOS, most)
        self.typical = ScenarioProgram(model, model.typical(model.scenarios(self._most))).problem(
            model.problem.start
        )

    def plans(self) -> Plans:
        model = self.model
        self.brief.progress.report("Solving without the uncertainty")
        plain = self._ignoring_uncertainty()
        if plain.status == "infeasible" and not len(model.random_rows):
            return Plans(plain, plain, 1, [])
        x = (
            np.clip(model.problem.start, model.problem.lower, model.problem.upper)
            if plain.x is None
            else plain.x
        )
        trials = model.trials(x, Stream.CALIBRATION)
        self._chances = chances_of(model, trials.gaps)
        self._is_linear = self._stays_linear(x)
        if not self._is_linear and self.brief.engine != "auto":
            raise InputError(
                f"The model is not linear, so {self.brief.engine} cannot solve it. Leave the engine on auto."
            )
        for chance in self._chances:
            chance.is_active = plain.x is None or chance.broken(trials.gaps) > chance.risk / 10
        scenarios = model.scenarios(self._scenario_count(self._is_linear))
        answer = self._calibrated(ScenarioProgram(model, scenarios, not self._is_linear), x, trials)
        found = [answer]
        can_refine = self._is_linear and model.count <= _MOST_REFINED
        if can_refine and answer.x is not None and model.model.measure == "percentile":
            # HiGHS had the mean of a tail in the percentile's place, so a search goes on from its answer.
            self.brief = self.brief.share(0.2)
            exact = ScenarioProgram(model, model.scenarios(self._scenario_count(False)), for_search=True)
            closer = self._calibrated(exact, answer.x, model.trials(answer.x, Stream.CALIBRATION))
            found.append(replace(closer, method=f"{answer.method}, then {closer.method}", words=answer.words))
        if model.model.goal != "value" and not answer.runs_away:
            answer = self._best(found, [plain.x, model.problem.start], scenarios)
        return Plans(answer, plain, scenarios.shape[1], self._chances)

    def _best(self, found: list[Answer], rivals: list[Floats | None], scenarios: Floats) -> Answer:
        """A few scenarios can mislead, so on the larger sample the answer must beat the plans at hand."""
        model, losses = self.model, [self._loss_of(each.x) for each in found]
        best, least = found[int(np.argmin(losses))], min(losses)
        for x in (x for x in rivals if x is not None):
            trials = model.trials(x, Stream.CALIBRATION)
            if self._loss(trials) < least and all(chance.holds(trials.gaps) for chance in self._chances):
                waived = [replace(chance, is_active=False) for chance in self._chances]
                rest = ScenarioProgram(model, scenarios, for_search=True).problem(x, waived)
                if rest.accepts(x, evaluate(rest.graph, x)):
                    words = "" if best.x is None else best.words
                    best, least = Answer("best_found", x, best.method, words), self._loss(trials)
        return best

    def _loss_of(self, x: Floats | None) -> float:
        return np.inf if x is None else self._loss(self.model.trials(x, Stream.CALIBRATION))

    def _ignoring_uncertainty(self) -> Answer:
        """A search that ran out of time before it moved has no plan to compare with."""
        # On a busy machine, loading the engine can take up the first try.
        for _ in range(2):
            brief = self.brief.share(0.2)
            plain = find_answer(self.typical, brief, None)
            has_moved = plain.x is not None and not np.array_equal(plain.x, self.typical.start)
            if has_moved or brief.goes_on() or plain.status in ("optimal", "infeasible", "unbounded"):
                return plain
        return replace(plain, status="not_found", x=None)

    def _calibrated(self, program: ScenarioProgram, x: Floats, trials: Trials) -> Answer:
        """Solves in rounds, moving each chance constraint's allowance, and gives the best that passed."""
        model, chances = self.model, self._chances
        if not chances:
            return self._solved(program, x, self.brief.share(0.9))
        best: tuple[float, Answer] | None = None
        for turn in range(_MOST_ROUNDS):
            in_scenarios, before = (
                model.scenario_gaps(x, program.values),
                [each.allowance for each in chances],
            )
            for chance in chances:
                fails = not chance.holds(trials.gaps)
                chance.is_active |= fails
                if chance.is_active and (fails or turn < _FREE_ROUNDS):
                    chance.calibrate(in_scenarios, trials.gaps, caution=max(turn - _FREE_ROUNDS, 0))
            moves = [
                abs(each.allowance - old) / (each.risk if each.has_no_slack and each.risk else 1)
                for each, old in zip(chances, before, strict=True)
            ]
            if best and (turn >= _FREE_ROUNDS or max(moves) < _SETTLED):
                break
            self.brief.progress.report(f"Meeting the chance constraints, round {turn + 1}")
            answer = self._solved(program, x, self.brief.share(0.5))
            if answer.runs_away and not all(each.is_active for each in chances):
                for chance in chances:
                    chance.is_active = True
                continue
            if answer.x is None:
                return best[1] if best else answer
            x, trials = answer.x, model.trials(answer.x, Stream.CALIBRATION)
            if all(each.holds(trials.gaps) for each in chances) and (
                not best or self._loss(trials) < best[0]
            ):
                best = self._loss(trials), answer
            if self.brief.progress.cancelled or self.brief.seconds_left < 0.1:
                return best[1] if best else self.brief.cut_short(None, answer.method)
        return best[1] if best else Answer("not_found", None, answer.method)

    def _solved(self, program: ScenarioProgram, start: Floats, brief: Brief) -> Answer:
        problem, count = program.problem(start, self._chances), self.model.count
        if not program.for_search and problem.target is None:
            allowed = brief.seconds_left
            found = solve_linear(problem, brief.labels, allowed, brief.progress, brief.engine)
            if found is None:
                return self._solved(
                    ScenarioProgram(self.model, program.values, for_search=True), start, brief
                )
            x = None if found.x is None else found.x[:count]
            if found.status in ("optimal", "infeasible", "unbounded"):
                return Answer(
                    found.status, x, found.method, found.explanation, runs_away=found.status == "unbounded"
                )
            # HiGHS may give up on a program that is all but infeasible, long before its time is over.
            gave_up = x is None and brief.seconds_left > allowed / 2 and not brief.progress.cancelled
            return Answer("not_found", None, found.method) if gave_up else brief.cut_short(x, found.method)
        if program.for_search and count <= _FEW_DECISIONS and problem.target is None:
            from datasmart_xl.solver.search.solving import search

            return search(problem, brief, [start])
        answer = find_answer(problem, brief, None)
        return answer if answer.x is None else replace(answer, x=answer.x[:count])

    def _loss(self, trials: Trials) -> float:
        model = self.model.model
        value = measure(model, trials.objective)
        loss = {"max": -value, "min": value, "value": abs(value - model.target)}[model.goal]
        return np.inf if np.isnan(loss) else loss

    def _stays_linear(self, start: Floats) -> bool:
        """Whether the scenario program is linear, and needs no more binaries for more scenarios."""
        binaries, every = set(), [replace(chance, is_active=True) for chance in self._chances]
        for count in (2, 8):
            problem = ScenarioProgram(self.model, self.model.scenarios(count)).problem(start, every)
            try:
                form = linearize(problem, Budget(self.brief.seconds_left / 10, self.brief.progress))
            except NotLinear:
                return False
            binaries.add(int(form.program.integer.sum()))
        return len(binaries) == 1

    def _scenario_count(self, is_linear: bool) -> int:
        model, nodes = self.model, self.model.graph.nodes
        copied, widths = model.decided & model.random, np.diff(nodes.start)
        rows = sum(len(chance.members) * (1 if chance.is_active else 0.25) for chance in self._chances)
        terms = int(widths[copied].sum()) + rows + 1
        corners = widths[copied & (nodes.op >= Op.ABS)].sum() / 2 + rows + (model.model.measure != "mean")
        if is_linear:
            branches = corners and model.problem.integer.sum() > 1
            most = min(
                _MOST_TERMS / terms,
                (_MOST_CORNERS_WITH_INTEGERS if branches else _MOST_CORNERS) / max(corners, 1),
            )
        elif model.count > _FEW_DECISIONS and (nodes.op[copied] >= Op.ABS).any():
            most = _SCENARIOS_WITH_BINARIES
        else:
            most = _MOST_SEARCHED_TERMS / terms
        return power_of_two(most, _FEWEST_SCENARIOS, self._most)
