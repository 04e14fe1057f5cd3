"""The random generator of compiled loops: Knuth's 64-bit linear congruential one, read from its top bits.

Its state is an array of one number, which each draw changes in place. A thread therefore has a state of its
own, and a seed gives the same draws on every machine.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.compiled import bare_kernel

RandomState: TypeAlias = NDArray[np.uint64]


def random_state(seed: int) -> RandomState:
    """A new state. Nearby seeds give unrelated draws."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@bare_kernel
def _advance(state: RandomState) -> np.uint64:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state[0]


@bare_kernel
def random_share(state: RandomState) -> float:
    """A number from 0 up to, but not including, 1."""
    return float(_advance(state) >> np.uint64(11)) * 2.0**-53


@bare_kernel
def random_below(state: RandomState, limit: int) -> int:
    """A whole number from 0 to `limit` - 1, for a limit of at most 2**32."""
    return np.int64((_advance(state) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]
