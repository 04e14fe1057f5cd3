import numpy as np
from scipy.stats import chisquare, kstest

from datasmart_xl.analytics.random_draws import random_below, random_share, random_state


def test_shares_are_uniform_and_unrelated_to_the_last():
    state = random_state(1)
    shares = np.array([random_share(state) for _ in range(5_000)])
    assert kstest(shares, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(shares[1:], shares[:-1])[0, 1]) < 0.04


def test_whole_numbers_are_equally_likely():
    state = random_state(2)
    counts = np.bincount([random_below(state, 7) for _ in range(5_000)])
    assert len(counts) == 7
    assert chisquare(counts).pvalue > 0.01


def test_the_seed_decides_the_draws():
    assert random_share(random_state(3)) == random_share(random_state(3)) != random_share(random_state(4))
