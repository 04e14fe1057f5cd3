"""Every check for odd rows, merged into one ranking by how odd a row is and how much is at stake."""

from dataclasses import dataclass

import numpy as np

from datasmart_xl.analytics.outliers.evidence import ODD, OF_NUMBERS, Evidence, Kind, Records
from datasmart_xl.analytics.outliers.in_groups import odd_values
from datasmart_xl.analytics.outliers.relations import broken_relations
from datasmart_xl.analytics.outliers.repeats import likely_duplicates, rare_combinations
from datasmart_xl.analytics.outliers.robust import as_deviations
from datasmart_xl.analytics.outliers.seasonal import odd_for_the_season, timeline_of
from datasmart_xl.analytics.threads import one_blas_thread, parallel_map

_FEWEST_VALUES = 5
# Where a table has a main amount, findings about its other columns matter a little less.
_OTHER_COLUMNS = 0.9
# Each further finding of one sort counts for a little less, so that a short list shows several sorts.
_FADING = 0.25


@dataclass(frozen=True)
class Reason:
    """One row's entry in a piece of `Evidence`, which explains the fields."""

    kind: Kind
    deviations: float
    measure: int | None
    usual: float
    group: int
    other: int


@dataclass(frozen=True)
class Ranking:
    """A row is worth a look from a score of 1. `priorities` go with the rows of `evidence`.

    `series_keys` is `None` unless the table is a series, or several that these columns of groups tell apart.
    """

    scores: np.ndarray
    evidence: list[Evidence]
    priorities: list[np.ndarray]
    series_keys: tuple[int, ...] | None

    def reasons(self, row: int) -> list[Reason]:
        """Why a row is odd, the weightiest reason first."""
        found = [
            (priority[at], each, at)
            for each, priority in zip(self.evidence, self.priorities, strict=True)
            for at in np.flatnonzero(each.rows == row).tolist()
        ]
        return [
            Reason(e.kind, e.deviations[at], e.measure, e.usual[at], int(e.group[at]), int(e.other[at]))
            for _, e, at in sorted(found, key=lambda entry: -entry[0])
        ]


@one_blas_thread()
def rank_rows(records: Records) -> Ranking:
    measured = np.flatnonzero((~np.isnan(records.measures)).sum(axis=0) >= _FEWEST_VALUES).tolist()
    if timeline := timeline_of(records):
        measured = [at for at in measured if not np.isnan(records.measures[timeline.rows, at]).all()]
        evidence = parallel_map(lambda at: odd_for_the_season(records, timeline, at), measured)
    else:
        evidence = parallel_map(lambda at: odd_values(records, at), measured)
        evidence += rare_combinations(records)
    evidence += [*broken_relations(records), likely_duplicates(records, timeline is not None)]
    priorities = [_priorities(records, each) for each in evidence]
    scores = np.zeros(len(records))
    for each, priority in zip(evidence, priorities, strict=True):
        scores[each.rows] = np.maximum(scores[each.rows], priority)
    return Ranking(scores, evidence, priorities, timeline.keys if timeline else None)


def _typical(amounts: np.ndarray) -> float:
    """A stake that neither raises a row nor lowers it."""
    return 1.5 * np.abs(amounts[amounts != 0]).mean() if amounts.any() else 1.0


def _priorities(records: Records, evidence: Evidence) -> np.ndarray:
    """Oddness, which grows only slowly once it is beyond doubt, times the fourth root of the stake."""
    # Among more numbers, chance alone goes further out.
    odd = evidence.deviations / max(
        ODD, as_deviations(1 / max(records.measures.size, 1)) * (evidence.kind in OF_NUMBERS)
    )
    priorities = np.where(odd > 1, 1 + np.log(odd), odd)
    if evidence.measure is not None and records.adds_up[evidence.measure] and evidence.kind != "season":
        amounts = np.nan_to_num(records.measures[:, evidence.measure])
        stakes = np.abs(amounts[evidence.rows] - np.nan_to_num(evidence.usual))
        weights = np.clip((stakes / _typical(amounts)) ** 0.25, 0.6, 4)
        # A small stake lowers a row less where it is plainly wrong, as a duplicate is.
        is_plain = (odd > 1.5) | (evidence.kind in ("duplicate", "combination"))
        weights = np.where(is_plain, np.maximum(weights, weights**0.4), weights)
        # Only a very large stake raises a row that is not quite odd in itself.
        doubt = np.clip(3 * (1.05 - odd), 0, 1)
        priorities *= np.where(weights > 1, np.maximum(weights / (1 + doubt / 2), 1) ** (odd > 0.7), weights)
    if evidence.kind in OF_NUMBERS:
        priorities *= _exceeds_rounding(records.measures[:, evidence.measure], evidence)
    if records.amount not in (None, evidence.measure):
        priorities *= _OTHER_COLUMNS
    places = np.argsort(np.argsort(-priorities, kind="stable"))
    if records.groups.size and evidence.kind == "duplicate":
        parties = records.groups[evidence.rows, evidence.group]
        by_party = np.lexsort((places, parties))
        priorities /= (1 + np.argsort(by_party) - np.searchsorted(parties[by_party], parties)) ** (
            _FADING / 2
        )
    return np.where(priorities > 1, 1 + (priorities - 1) / (1 + places) ** _FADING, priorities)


def _exceeds_rounding(column: np.ndarray, evidence: Evidence) -> np.ndarray:
    """A whole number within two of the usual may be far from it by ratio, but is not odd."""
    is_whole = not np.nan_to_num(column % 1).any()
    return np.abs(column[evidence.rows] - evidence.usual) > 2 * is_whole
