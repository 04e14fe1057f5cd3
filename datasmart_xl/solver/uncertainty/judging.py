"""How a plan does on fresh trials, in figures and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Model
from datasmart_xl.solver.uncertainty.chances import Chance
from datasmart_xl.solver.uncertainty.planning import measure
from datasmart_xl.solver.uncertainty.random_model import RandomModel, Stream

_LISTED = 6


@dataclass(frozen=True)
class Judgement:
    """`figures` describe the objective, and `broken` is each uncertain constraint's chance of being broken.

    `errors` is the share of trials in which the objective is an error, which the figures leave out.
    """

    figures: dict[str, float]
    errors: float
    broken: list[float]
    any_broken: float
    left: Floats
    right: Floats


class Judge:
    """`rules` names the uncertain constraints: each cell, and then each group that must hold together."""

    def __init__(self, model: RandomModel, chances: list[Chance], labels: Labels) -> None:
        self._model, self._labels = model, labels
        self._groups = [chance for chance in chances if len(chance.members) > 1]
        self.rules = [model.problem.rule(row) for row in model.random_rows.tolist()]
        self.names = [labels.rule(rule) for rule in self.rules]
        self.names += [
            f"One or more of the {len(each.members)} that must hold together" for each in self._groups
        ]

    def judge(self, x: Floats) -> Judgement:
        model, trials = self._model.model, self._model.trials(x, Stream.JUDGEMENT)
        known, figures = trials.objective[~np.isnan(trials.objective)], {}
        if model.objective and len(known):
            low, middle, high = np.percentile(known, [10, 50, 90]).tolist()
            figures = {"value": measure(model, known), "mean": float(known.mean())}
            figures |= {
                "sd": float(known.std()) if np.ptp(known) else 0.0,
                "p10": low,
                "p50": middle,
                "p90": high,
            }
        is_broken = trials.gaps > 0
        broken = [*is_broken.mean(axis=1).tolist(), *(each.broken(trials.gaps) for each in self._groups)]
        errors, any_broken = 1 - len(known) / len(trials.objective), float(is_broken.any(axis=0).mean())
        return Judgement(figures, errors, broken, any_broken, trials.left, trials.right)

    def details(self, judgement: Judgement, x: Floats) -> dict[str, Any]:
        constraints = [
            {"constraint": name, "broken": share}
            for name, share in zip(self.names, judgement.broken, strict=True)
        ]
        return judgement.figures | {
            "decisions": x.tolist(),
            "constraints": constraints,
            "any_broken": judgement.any_broken,
        }

    def lines(self, ours: Judgement, plain: Judgement | None) -> list[str]:
        model, lines = self._model.model, []
        if model.objective and ours.figures:
            lines.append(f"{self._labels.cell(model.objective)} {_described(model, ours.figures)}.")
            if plain and plain.figures:
                lines.append(
                    f"Under the plan that ignores uncertainty, it {_described(model, plain.figures)}."
                )
        if ours.errors:
            lines.append(
                f"The objective is an error in {_percent(ours.errors)} of trials, which are left out."
            )
        order = [
            at
            for at in np.argsort(ours.broken, kind="stable")[::-1]
            if ours.broken[at] or (plain and plain.broken[at])
        ]
        for at in order[:_LISTED]:
            against = f", against {_percent(plain.broken[at])} if uncertainty is ignored" if plain else ""
            lines.append(f"{self.names[at]} is broken in {_percent(ours.broken[at])} of trials{against}.")
        if len(order) > _LISTED:
            lines.append(
                f"The other {len(self.names) - _LISTED:,} uncertain constraints are broken less often."
            )
        if self.rules and not order:
            lines.append("No constraint is broken in any trial.")
        elif len(order) > 1 and not self._groups:
            lines.append(f"At least one constraint is broken in {_percent(ours.any_broken)} of trials.")
        if any(rule.chance is None and share for rule, share in zip(self.rules, ours.broken, strict=False)):
            lines.append(
                'A constraint only holds on average, unless you add "in 95% of trials" to it in Model.'
            )
        return lines


def _described(model: Model, figures: dict[str, float]) -> str:
    spread = figures["sd"]
    if not spread:
        return f"is {figures['mean']:,.0f}" if abs(figures["mean"]) >= 1e6 else f"is {figures['mean']:,.6g}"
    decimals = int(np.clip(3 - np.floor(np.log10(spread)), 0, 12))
    value, mean, deviation = (f"{figures[key]:,.{decimals}f}" for key in ("value", "mean", "sd"))
    bound, risk = "at least" if model.goal == "max" else "at most", 100 * (1 - model.confidence)
    extra = {
        "mean": "",
        "percentile": f", and is {bound} {value} in {100 - risk:.6g}% of trials",
        "tail": f", and averages {value} in the worst {risk:.6g}% of trials",
    }
    return f"averages {mean} with a standard deviation of {deviation}{extra[model.measure]}"


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
