"""Models that plain formulas can score, to stand in for a blend. They are judged on its held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from datasmart_xl.analytics.predict import scorecard
from datasmart_xl.analytics.predict.automatic.coding import ROWS_A_PIECE
from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.analytics.predict.automatic.learners import Scale, is_skewed, logistic_path, ridge_path
from datasmart_xl.analytics.predict.automatic.rules import BLANK, find_rules, median_fills
from datasmart_xl.analytics.predict.scorecard import Factor, Scorecard, Term, term_values
from datasmart_xl.analytics.predict.stumps import boost
from datasmart_xl.analytics.progress import report_step
from datasmart_xl.analytics.threads import chunks, one_blas_thread, parallel_map

_MOST_DUMMIES, _MOST_DUMMIES_IN_ALL = 60, 600
_KNOTS, _TOP = (0.002, 0.15, 0.35, 0.6, 0.85), 0.998
_PENALTIES, _PENALTIES_FOR_LABELS = (1e3, 300, 100, 30, 10, 3, 1, 0.1, 1e-6), (100, 20, 3, 0.2, 0.01)
_STUMPS, _RULES = (25, 200), (6, 16)
_MOST_CELLS, _FEWEST_ROWS, _MOST_JUDGED = 400_000, 3_000, 20_000
_AS_GOOD = 1.002

# Fits each of its settings to the examples, the simplest first.
Family = Callable[[Examples], Iterator[Scorecard]]


@dataclass(frozen=True)
class StandIn:
    """`held_out` has the estimates of the rows `judged`, in the shape of `Examples.outcomes`."""

    name: str
    card: Scorecard
    judged: np.ndarray
    held_out: np.ndarray


@one_blas_thread()
def best_stand_in(examples: Examples, seed: int, kinds: Sequence[str]) -> StandIn:
    """Of these `kinds` of regression, stumps and tree, the simplest with about the least squared error."""
    families = {name: family for kind in kinds for name, family in _families(examples, kind).items()}
    splits = [(fitted, held[:: 1 + len(held) // _MOST_JUDGED]) for fitted, held in examples.splits(seed)]
    # Where the rows to fit all have one outcome, there is no model to judge.
    splits = [(fitted, held) for fitted, held in splits if np.ptp(examples.y[fitted])]
    judged = np.concatenate([held for _, held in splits])
    most = max(_FEWEST_ROWS, _MOST_CELLS // (len(examples.kinds) * max(1, examples.labels - 1)))

    def held_out(family: Family, split: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        cards = family(examples.take(split[0]).sample(most))
        return np.array([_estimates(card, examples.x[split[1]], examples.labels) for card in cards])

    tried = []
    for at, (name, family) in enumerate(families.items()):
        report_step(f"Trying {name}", at / len(families))
        pooled = np.concatenate(parallel_map(partial(held_out, family), splits), axis=1)
        errors = np.square(pooled - examples.outcomes[judged]).sum(axis=(1, 2))
        setting = _first_as_good(errors)
        tried.append((errors[setting], name, setting, pooled[setting]))
    _, name, setting, estimates = tried[_first_as_good(np.array([error for error, *_ in tried]))]
    return StandIn(name, list(families[name](examples.sample(most)))[setting], judged, estimates)


def _first_as_good(errors: np.ndarray) -> int:
    return int((errors <= _AS_GOOD * errors.min()).argmax())


def _estimates(card: Scorecard, x: np.ndarray, labels: int) -> np.ndarray:
    found = np.vstack([card.estimate(x[rows]) for rows in chunks(len(x), ROWS_A_PIECE)])
    return np.hstack([1 - found, found]) if labels == 2 else found


def _families(examples: Examples, kind: str) -> dict[str, Family]:
    if kind == "tree":
        return {"a small tree": _trees}
    if kind == "stumps":
        return {"boosted stumps": _stumps} if examples.labels == 2 else {}
    name = "logistic regression" if examples.labels else "linear regression"
    families: dict[str, Family] = {
        name: partial(_regressions, bent=False),
        f"{name} with bends": partial(_regressions, bent=True),
    }
    if is_skewed(examples):
        families[f"{name} with bends, on a log scale"] = partial(_regressions, bent=True, by_ratio=True)
    return families


def _fills(examples: Examples) -> np.ndarray:
    return np.where([kind == "label" for kind in examples.kinds], BLANK, median_fills(examples.x))


def _terms(examples: Examples, bent: bool) -> list[Term]:
    """Dummies, numbers and flags of their blanks. A bent number is a ramp from each knot to its top."""
    factors = []
    most = min(_MOST_DUMMIES, _MOST_DUMMIES_IN_ALL // max(1, examples.kinds.count("label")) or 1)
    for at, (kind, values) in enumerate(zip(examples.kinds, examples.x.T, strict=True)):
        if kind == "label":
            codes, counts = np.unique(np.nan_to_num(values, nan=BLANK), return_counts=True)
            commonest = np.sort(np.argsort(-counts, kind="stable")[:most])
            factors += [Factor(at, "among", (int(code),)) for code in codes[commonest]]
            continue
        numbers = values[~np.isnan(values)]
        if bent and len(np.unique(numbers)) > 2:
            *knots, top = np.quantile(numbers, [*_KNOTS, _TOP], method="nearest").tolist()
            factors += [Factor(at, "held", (knot, top)) for knot in sorted({*knots} - {top})] or [Factor(at)]
        else:
            factors.append(Factor(at))
        if len(numbers) < len(values):
            factors.append(Factor(at, "filled"))
    return [(factor,) for factor in factors]


def _regressions(examples: Examples, bent: bool, by_ratio: bool = False) -> Iterator[Scorecard]:
    terms, fills = _terms(examples, bent), _fills(examples)
    matrix = term_values(terms, examples.x, fills)
    # The penalty weighs a number, with all its ramps, by the spread of the whole column.
    centre, spread = matrix.mean(axis=0), np.ones(len(terms))
    whole: dict[int, float] = {}
    for at, (factor,) in enumerate(terms):
        if factor.test in ("value", "held") and np.ptp(matrix[:, at]):
            spread[at] = whole.setdefault(factor.column, matrix[:, at].std())
    matrix = (matrix - centre) / spread
    card = Scorecard([(), *terms], np.empty(0), fills, "logistic")
    if examples.labels:
        path = logistic_path(matrix, examples.y, examples.labels, _PENALTIES_FOR_LABELS)
    else:
        scale = Scale.of(examples.y, by_ratio)
        path = ridge_path(matrix, scale.forward(examples.outcomes), _PENALTIES)
        bounds = 0 if examples.y.min() >= 0 else -np.inf, float(scale.back(np.array(np.inf)))
        card = replace(
            card, link="exponential" if by_ratio else "plain", offset=scale.offset or 0, bounds=bounds
        )
    for weights, intercepts in path:
        weights = weights / spread[:, None]
        # A label that these rows lack has odds of 0, which no cell can hold the logarithm of.
        weights = np.vstack([np.nan_to_num(intercepts, neginf=-50) - centre @ weights, weights])
        yield replace(card, weights=weights[:, 1:] if examples.labels == 2 else weights)


def _stumps(examples: Examples) -> Iterator[Scorecard]:
    """AdaBoost's score, put on the scale of log odds."""
    terms, fills = _terms(examples, bent=False), _fills(examples)
    matrix = term_values(terms, examples.x, fills)
    for count in _STUMPS:
        card = scorecard.of_stumps(boost(matrix, examples.y, count), terms, fills)
        slopes, intercepts = next(logistic_path(card.estimate(examples.x), examples.y, 2, [0.2]))
        weights = card.weights * slopes[0, 1]
        weights[0] += intercepts[1]
        yield replace(card, weights=weights, link="logistic")


def _trees(examples: Examples) -> Iterator[Scorecard]:
    for count in _RULES:
        yield scorecard.of_rules(find_rules(examples, count), _fills(examples))
