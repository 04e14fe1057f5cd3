"""What to offer each customer next, and how often that is right on purchases that were held out.

Each item is predicted from the customer's other items by ridge regression (EASE; Steck, 2019). Where
that does not beat offering the best sellers, the offers are the best sellers.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from datasmart_xl.analytics.baskets.itemsets import Baskets, Integers
from datasmart_xl.analytics.threads import chunks, one_blas_thread

MOST_ITEMS = 1_500

_MOST_TESTED = 5_000
_ENOUGH_TO_TELL = 200
# Times the mean number of buyers of an item.
_RIDGES = (1.0, 10.0)
_SCORES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Offers:
    """`items` has a row for each customer, with -1 where nothing is left to offer.

    `because` is the customer's item that most suggests the first offer, or -1. The hits are counted on
    `tested` customers, each with one purchase hidden.
    """

    items: Integers
    because: Integers
    is_personal: bool
    tested: int
    hits: int
    best_seller_hits: int


@one_blas_thread()
def next_offers(bought: Baskets, top: int, days: np.ndarray | None = None) -> Offers:
    """With the `days` on which each item was first bought, a customer's newest item is the one held out.

    The method is chosen by its hits on the next newest, so that the reported hits do not flatter it.
    """
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(bought.owners)), *([] if days is None else [-days]), bought.owners))
    owners, items = bought.owners[order], bought.items[order]
    sizes = np.bincount(owners, minlength=bought.count)
    starts = np.cumsum(sizes) - sizes
    sampled = random.permutation(np.flatnonzero(sizes > 1))[:_MOST_TESTED]
    tested = starts[sampled]
    # Those with only two items cannot spare a second, so where most have two, other customers choose.
    choosing = starts[sampled[sizes[sampled] > 2]] + 1

    def model(hidden: Integers) -> _Model:
        shown = np.delete(np.arange(len(owners)), hidden)
        return _Model(Baskets(bought.count, bought.item_count, owners[shown], items[shown]))

    def hits(model: _Model, ridge: float | None, hidden: Integers) -> np.ndarray:
        return (model.offers(owners[hidden], top, ridge)[0] == items[hidden, None]).any(axis=1)

    if len(choosing) < len(tested) / 5:
        choosing, tested = tested[::4], tested[1::4]
    trial = model(choosing)
    plain = hits(trial, None, choosing)
    gains = {ridge: hits(trial, ridge, choosing).astype(int) - plain for ridge in _RIDGES}
    best = max(gains, key=lambda ridge: gains[ridge].sum())
    # A few customers cannot show a small gain, so there the best sellers must do better to be chosen.
    needed = np.sqrt(np.abs(gains[best]).sum()) if len(choosing) >= _ENOUGH_TO_TELL else -1
    ridge = best if len(choosing) and gains[best].sum() > needed else None
    trial = model(tested)
    ours, best_sellers = (int(hits(trial, each, tested).sum()) for each in (ridge, None))
    offered, because = _Model(bought).offers(np.arange(bought.count), top, ridge)
    return Offers(offered, because, ridge is not None, len(tested), ours, best_sellers)


class _Model:
    """Who has bought each of the commonest items."""

    def __init__(self, bought: Baskets) -> None:
        buyers = np.bincount(bought.items, minlength=bought.item_count)
        self._items = np.argsort(-buyers, kind="stable")[:MOST_ITEMS]
        self._buyers = buyers[self._items]
        ones = np.ones(len(bought.owners), np.float32)
        every = csr_array((ones, (bought.owners, bought.items)), (bought.count, bought.item_count))
        self._owned = every[:, self._items]

    def offers(self, customers: Integers, top: int, ridge: float | None) -> tuple[Integers, Integers]:
        """The best items that each customer lacks, and why the first. No ridge means the best sellers."""
        width = len(self._items)
        weights = np.zeros((width, width), np.float32) if ridge is None else self._weights(ridge)
        # Popularity settles ties, as for a customer of whom nothing is known.
        popularity = np.linspace(1e-5, 0, width, dtype=np.float32)
        offered, because = np.full((len(customers), top), -1), np.full(len(customers), -1)
        for part in chunks(len(customers), max(1, _SCORES_AT_ONCE // width)):
            owned = self._owned[customers[part]]
            scores, rows = owned @ weights + popularity, np.arange(owned.shape[0])
            scores[owned.nonzero()] = -np.inf
            for rank in range(min(top, width)):
                best = scores.argmax(axis=1)
                is_left = np.isfinite(scores[rows, best])
                offered[part, rank] = np.where(is_left, self._items[best], -1)
                scores[rows, best] = -np.inf
                if rank == 0 and ridge is not None:
                    pulls = owned.toarray() * weights.T[best]
                    is_pulled = is_left & (pulls.max(axis=1) > 0)
                    because[part] = np.where(is_pulled, self._items[pulls.argmax(axis=1)], -1)
        return offered, because

    def _weights(self, ridge: float) -> np.ndarray:
        from scipy.linalg import inv

        together = (self._owned.T @ self._owned).toarray()
        together[np.diag_indices_from(together)] += ridge * max(self._buyers.mean(), 5)
        inverse = inv(together, overwrite_a=True, check_finite=False)
        weights = np.ascontiguousarray(-inverse / inverse.diagonal())
        np.fill_diagonal(weights, 0)
        return weights
