"""Draws that cover the range of each input more evenly than independent random numbers do."""

import math
from collections.abc import Iterator

import numpy as np

from datasmart_xl.analytics.threads import chunks
from datasmart_xl.compiler.graph import Floats

# Beyond this, the few hundred points of a batch leave gaps in pairs of Sobol dimensions.
_MOST_SOBOL_INPUTS = 40
# A batch of trials holds about this many values.
_BATCH_VALUES = 2_000_000
_SMALLEST_BATCH = 16
# An inverse distribution is an error at exactly 0 or 1.
_EDGE = 2.0**-40


def method_name(inputs: int) -> str:
    return "Sobol" if inputs <= _MOST_SOBOL_INPUTS else "Latin hypercube"


def uniform_draws(inputs: int, trials: int, random: np.random.Generator) -> Floats:
    """A row of trials for each input, between 0 and 1. Each call is independent of the others."""
    from scipy.stats import qmc

    if inputs <= _MOST_SOBOL_INPUTS:
        points = qmc.Sobol(inputs, rng=random).random_base2(math.ceil(math.log2(trials)))[:trials]
    else:
        points = qmc.LatinHypercube(inputs, rng=random).random(trials)
    return np.clip(points.T, _EDGE, 1 - _EDGE, order="C")


def batches(inputs: int, trials: int, values_each: int, random: np.random.Generator) -> Iterator[Floats]:
    """Draws in batches small enough to evaluate, where one trial takes `values_each` values."""
    for batch in chunks(trials, max(_BATCH_VALUES // values_each, _SMALLEST_BATCH)):
        yield uniform_draws(inputs, batch.stop - batch.start, random)
