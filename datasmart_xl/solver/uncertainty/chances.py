"""Constraints that must hold in a share of the trials.

Counting broken trials would take a binary for each. The scenario program instead limits the mean of a
constraint's worst trials, which is linear (Rockafellar and Uryasev, 2000). That limit is then moved until
the constraint holds just as often as was asked, in a far larger sample.
"""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.model import Constraint
from datasmart_xl.solver.uncertainty.random_model import RandomModel

# Under a normal distribution, the mean of a tail this many times as large as a share is close to the
# percentile that cuts off that share.
TAIL_RATIO = 2.5
# Standard errors by which a plan is aimed inside its requirement, and by which it must be inside.
_AIM, _PASS = 3.5, 2


@dataclass(eq=False)
class Chance:
    """Rows that must hold together. `members` index `random_rows`, and `scales` make their gaps comparable.

    While it `is_active`, the scenario program keeps the mean of its worst trials within `allowance`. A
    constraint that `has_no_slack`, such as a shortage of at most 0, has its mean breach limited instead.
    """

    rule: Constraint
    members: list[int]
    scales: Floats
    sample_size: int
    is_active: bool = False
    has_no_slack: bool = False
    allowance: float = 0.0
    usual_breach: float = 1.0

    @property
    def risk(self) -> float:
        """The share of trials in which it may be broken."""
        return 1 - (self.rule.chance or 1)

    @property
    def tail(self) -> float:
        return min(TAIL_RATIO * self.risk, 1.0)

    def worst(self, gaps: Floats) -> Floats:
        return np.asarray((gaps[self.members] / self.scales[:, None]).max(axis=0))

    def broken(self, gaps: Floats) -> float:
        return float(np.mean(self.worst(gaps) > 0))

    def holds(self, gaps: Floats) -> bool:
        return self.broken(gaps) <= self._inside(_PASS)

    def calibrate(self, in_scenarios: Floats, in_sample: Floats, caution: float = 0.0) -> None:
        """Sets the allowance from one plan's gaps. `caution` aims further inside, in standard errors."""
        few, many, aim = self.worst(in_scenarios), self.worst(in_sample), self._inside(_AIM + caution)
        if not (np.isfinite(few).all() and np.isfinite(many).any()):
            return
        breaches = many[(many > 0) & np.isfinite(many)]
        self.has_no_slack |= bool(many.min() == 0)
        self.usual_breach = float(breaches.mean()) if len(breaches) else self.usual_breach
        if not self.has_no_slack:
            self.allowance = tail_mean(few, self.tail) - float(np.quantile(many, 1 - aim, method="higher"))
        elif len(breaches) and (few > 0).any():
            self.allowance = float(np.maximum(few, 0).mean()) * aim * len(many) / len(breaches)
        else:
            self.allowance = aim * self.usual_breach

    def _inside(self, errors: float) -> float:
        return max(self.risk - errors * float(np.sqrt(self.risk * (1 - self.risk) / self.sample_size)), 0.0)


def chances_of(model: RandomModel, gaps: Floats) -> list[Chance]:
    """Each cell stands alone, except that those marked `together` join the others with the same share."""
    groups: dict[object, list[int]] = {}
    rules = [model.problem.rule(row) for row in model.random_rows.tolist()]
    for member, rule in enumerate(rules):
        if rule.chance is not None:
            groups.setdefault(("together", rule.chance) if rule.together else member, []).append(member)
    spreads = np.where(np.isfinite(gaps), gaps, 0).std(axis=1)
    scales = np.where(spreads > 0, spreads, 1.0)
    return [Chance(rules[each[0]], each, scales[each], model.sample_size) for each in groups.values()]


def tail_mean(losses: Floats, share: float) -> float:
    """The mean of the largest `share` of the losses, counting part of the last one if need be."""
    size = max(share * len(losses), 1.0)
    edge = np.sort(losses)[-int(np.ceil(size - 1e-9))]
    return float(edge + np.maximum(losses - edge, 0).sum() / size)
