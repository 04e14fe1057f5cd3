"""Rows that repeat another, and pairs of labels that come together only once."""

from itertools import permutations

import numpy as np

from datasmart_xl.analytics.outliers.evidence import ODD, Evidence, Records
from datasmart_xl.analytics.outliers.robust import as_deviations, combined

DAYS_APART = 5

# The rate of a whole table counts for this many rows of a group.
_PRIOR_ROWS = 10
_ESTABLISHED = 5


def likely_duplicates(records: Records, is_series: bool) -> Evidence:
    """Rows with the same numbers and labels as an earlier one, on the same day or within a few.

    A repeat counts for less where the same thing also recurs at other times, as a fare does, where its group
    has many repeats, or where the columns have so few values that chance would give it.
    """
    count = len(records)
    measures = np.nan_to_num(records.measures, nan=np.inf)
    parts = [np.unique(column, return_inverse=True)[1] for column in (*measures.T, *records.groups.T)]
    alike = combined(*parts)
    days = np.zeros(count) if records.days is None else np.nan_to_num(records.days)
    order = np.lexsort((days, alike))
    earlier, later = order[:-1], order[1:]
    repeats = (alike[earlier] == alike[later]) & (
        days[later] - days[earlier] <= (0 if is_series else DAYS_APART)
    )
    earlier, rows = earlier[repeats], later[repeats]

    party, party_size = _narrowest_group(records, rows)
    repeats_in_party = np.bincount(party)[party] if len(rows) else np.zeros(0)
    habit = (repeats_in_party - 1 + _PRIOR_ROWS * len(rows) / count) / (party_size + _PRIOR_ROWS)
    matches = count * np.prod([(np.bincount(part)[part[rows]] - 1) / count for part in parts], axis=0)
    copies = np.bincount(alike)[alike[rows]]
    same_day = days[rows] == days[earlier]
    chance = np.maximum(habit, matches) * (copies - 1) ** 2 * np.where(same_day, 1, 3)
    # A duplicate is an error far more often than a value that is as rare.
    scores = np.minimum(as_deviations(chance / 300), 1.5 * ODD) * (chance < 0.5)
    if records.days is None:
        scores *= len(rows) < 0.05 * count
    return Evidence.of("duplicate", rows, scores, records.amount, other=earlier)


def _narrowest_group(records: Records, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For these rows: their code in the column that has most groups, and the size of that group."""
    if not records.groups.size:
        return np.zeros(len(rows), int), np.full(len(rows), len(records))
    codes = records.groups[:, records.groups.max(axis=0).argmax()] + 1
    return codes[rows], np.bincount(codes)[codes[rows]]


def rare_combinations(records: Records) -> list[Evidence]:
    """Rows whose two labels are each common but meet nowhere else, where such surprises are rare.

    The chance that a group shows a new partner is the share of its other rows that did (Good, 1953).
    """
    groups = records.groups + 1
    sizes = [np.bincount(codes) for codes in groups.T]
    common = [
        (codes > 0) & (size[codes] >= _ESTABLISHED) for codes, size in zip(groups.T, sizes, strict=True)
    ]
    found = []
    for first, second in permutations(range(groups.shape[1]), 2):
        judged = np.flatnonzero(common[first] & (groups[:, second] > 0))
        own, partner = groups[judged, first], groups[judged, second]
        _, at, times = np.unique(own * len(sizes[second]) + partner, return_index=True, return_counts=True)
        lone = at[times == 1]
        if not len(lone):
            continue
        surprises, size = np.bincount(own[lone])[own[lone]], sizes[first][own[lone]]
        chance = (surprises - 1 + _PRIOR_ROWS * len(lone) / len(judged)) / (size - 1 + _PRIOR_ROWS)
        # Unless the first label all but fixes the second, a rare second label would be new to any group.
        expected = size * sizes[second][partner[lone]] / len(records)
        is_fixed = np.bincount(own[at])[own[lone]] == 2
        telling = common[second][judged[lone]] & ((expected >= 5) | is_fixed)
        scores = as_deviations(chance / 3) * telling
        found.append(
            Evidence.of("combination", judged[lone], scores, records.amount, group=first, other=second)
        )
    return found
