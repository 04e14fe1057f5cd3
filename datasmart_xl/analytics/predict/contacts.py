"""Whom to contact, given each row's chance of success, what a success is worth and what a contact costs."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ContactPlan:
    """`order` lists the rows with the chosen ones first. `profits` is NaN where a success has no value."""

    order: np.ndarray
    profits: np.ndarray
    chosen: np.ndarray


def plan_contacts(
    chances: np.ndarray, values: np.ndarray | None, costs: np.ndarray | None, budget: float | None
) -> ContactPlan:
    """Rows that are expected to pay are taken in order of their return on cost, while the budget lasts.

    Without `costs`, contacts are free and the budget is their number.
    """
    returns = chances if values is None else chances * values
    profits = np.full(len(chances), np.nan) if values is None else returns - (0 if costs is None else costs)
    costs = np.ones(len(chances)) if costs is None else costs
    merits = returns if values is None else profits
    by_return = np.lexsort((-merits, -returns / np.maximum(costs, 1e-300)))
    chosen = np.zeros(len(chances), bool)
    # The allowance keeps 3 × 0.1 within a budget of 0.3.
    left = math.inf if budget is None else budget * (1 + 1e-9)
    for row in by_return[merits[by_return] > 0].tolist():
        if costs[row] <= left:
            chosen[row], left = True, left - costs[row]
    return ContactPlan(np.lexsort((-merits, ~chosen)), profits, chosen)
