"""Differential evolution, for a few decisions whose best values lie along ridges or at jumps."""

import numpy as np

from datasmart_xl.compiler.graph import Floats
from datasmart_xl.solver.search.landscape import Point
from datasmart_xl.solver.search.space import Space

# With more decisions than this, a population is too slow to be worth its time.
MAX_EVOLVED = 40
_PATIENCE = 60


def evolve(space: Space, people: Floats, generations: int, greedy: bool = False) -> Point:
    """A child replaces its parent if it breaks the constraints less, or costs no more.

    Slight violations are overlooked at first, so that the population can travel along an equality.
    """
    land, random, count = space.land, space.random, len(people)
    cost, violation, _ = land.measure(people)
    allowance = float(np.quantile(np.minimum(violation, 1e100), 0.2))
    best, idle = Point(people[0], np.inf, np.inf), 0
    for generation in range(generations):
        slack = allowance * max(1 - 2 * generation / generations, 0) ** 6
        ranking = np.lexsort((cost, np.maximum(violation, slack)))
        leader = ranking[0]
        if Point(people[leader], cost[leader], violation[leader]).beats(best, 1e-12):
            best, idle = land.offer(people[leader]), 0
        idle += 1
        if idle > _PATIENCE and (not slack or best.feasible):
            break
        a, b = people[random.permutation(count)], people[random.permutation(count)]
        guides = people[ranking[random.integers(max(count // 5 if greedy else count, 2), size=count)]]
        pull = random.uniform(0.4, 0.95, (count, 1))
        mutants = people + (pull if greedy else 1) * (guides - people) + pull * (a - b)
        crossed = random.random(people.shape) < random.choice([0.2, 0.9, 1.0], (count, 1))
        crossed[np.arange(count), random.integers(space.size, size=count)] = True
        children = space.fit(np.clip(np.where(crossed, mutants, people), space.low, space.high))
        new_cost, new_violation, _ = land.measure(children)
        old, new = np.maximum(violation, slack), np.maximum(new_violation, slack)
        kept = (new < old) | ((new == old) & (new_cost <= cost))
        people[kept], cost[kept], violation[kept] = children[kept], new_cost[kept], new_violation[kept]
        land.spend(120)
    return best
