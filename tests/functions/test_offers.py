import numpy as np
import pytest
from scipy.stats import fisher_exact

from datasmart_xl import call

ITEMS = [f"item {letter}" for letter in "abcdefghijklmnopqrst"]


def matrix(bought):
    return [ITEMS, *bought.astype(float).tolist()]


def rules(bought, **options):
    return [row for row in call("BEST_RULES", matrix(bought), **options)[1:] if row[0]]


@pytest.mark.parametrize("seed", range(3))
def test_only_the_planted_pair_survives(seed):
    random = np.random.default_rng(seed)
    bought = random.random((2_000, 20)) < 0.2
    bought[:, 1] |= bought[:, 0] & (random.random(2_000) < 0.6)
    [[given, then, count, confidence, lift, extra, _, evidence]] = rules(bought)
    both, first, second = (bought[:, 0] & bought[:, 1]).sum(), *bought[:, :2].sum(axis=0)
    assert (given, then, count, evidence) == ("item a", "item b", both, "Beyond chance")
    assert [confidence, lift, extra] == pytest.approx(
        [both / first, both * 2_000 / first / second, both - first * second / 2_000]
    )
    assert fisher_exact([[both, first - both], [second - both, 2_000 - first - second + both]]).pvalue < 1e-9


def test_a_triple_that_adds_to_its_pairs_is_kept():
    bought = np.random.default_rng(0).random((3_000, 20)) < 0.25
    bought[:, 2] |= bought[:, 0] & bought[:, 1]
    assert ["item a + item b", "item c"] in [row[:2] for row in rules(bought)]


def test_items_that_meet_only_in_large_baskets_are_no_real_rule():
    random = np.random.default_rng(0)
    bought = random.random((3_000, 20)) < random.beta(1, 4, (3_000, 1))
    assert not rules(bought) and len(rules(bought, evidence="large baskets only")) == 50


def test_offers_follow_tastes_and_never_repeat_a_purchase():
    random = np.random.default_rng(0)
    tastes = random.integers(4, size=600)
    bought = random.random((600, 20)) < np.where(np.arange(20) // 5 == tastes[:, None], 0.5, 0.02)
    _, (kind, ours, tested), (_, best_sellers, _) = call("OFFER_HITS", matrix(bought))
    assert kind == "Personal" and ours > 2 * best_sellers and tested > 400
    offers = np.array([ITEMS.index(row[1]) for row in call("NEXT_OFFERS", matrix(bought))[1:]])
    assert not bought[np.arange(600), offers].any() and np.mean(offers // 5 == tastes) > 0.85


def test_with_no_tastes_the_hit_rate_is_no_better_than_the_best_sellers():
    bought = np.random.default_rng(1).random((500, 20)) < np.linspace(0.05, 0.4, 20)
    _, (_, ours, _), (_, best_sellers, _) = call("OFFER_HITS", matrix(bought))
    assert ours <= best_sellers + 0.02
