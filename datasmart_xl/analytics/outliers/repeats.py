"""Rows that repeat another, and pairs of labels that come together only once."""

from itertools import permutations

import numpy as np
from scipy.special import pdtr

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

    narrowest = int(records.groups.max(axis=0).argmax()) if records.groups.size else -1
    parties = records.groups[:, narrowest] + 1 if records.groups.size else np.zeros(count, int)
    party, party_size = parties[rows], np.bincount(parties)[parties[rows]]
    repeats_in_party = np.bincount(party)[party]
    habit = (repeats_in_party - 1 + _PRIOR_ROWS * len(rows) / count) / (party_size + _PRIOR_ROWS)
    matches = count * np.prod([(np.bincount(part)[part[rows]] - 1) / count for part in parts], axis=0)
    copies = np.bincount(alike)[alike[rows]]
    same_day = days[rows] == days[earlier]
    chance = np.maximum(habit, matches) * (copies - 1) ** 2 * np.where(same_day, 1, 3)
    # A duplicate is an error far more often than a value that is as rare.
    scores = np.minimum(as_deviations(chance**2 / 5), 2 * ODD) * (chance < 0.5)
    if records.days is None:
        scores *= len(rows) < 0.05 * count
    return Evidence.of("duplicate", rows, scores, records.amount, group=narrowest, other=earlier)


def rare_combinations(records: Records) -> list[Evidence]:
    """Rows whose two labels are each common but hardly ever meet.

    Either the first column all but fixes the second, as a city does its region, or chance alone would have
    brought the two labels together many times.
    """
    groups, found = records.groups + 1, []
    sizes = [np.bincount(codes) for codes in groups.T]
    for first, second in permutations(range(groups.shape[1]), 2):
        own, partner = groups[:, first], groups[:, second]
        judged = np.flatnonzero((own > 0) & (partner > 0) & (sizes[first][own] >= _ESTABLISHED))
        if not len(judged):
            continue
        pairs, which, times = np.unique(
            (own * len(sizes[second]) + partner)[judged], return_inverse=True, return_counts=True
        )
        own, partner = np.divmod(pairs, len(sizes[second]))
        size, partner_size = sizes[first][own], sizes[second][partner]
        expected = size * partner_size / len(records)
        is_rare = times <= np.maximum(1, size / 200)
        # The chance that a group shows a new partner is the share of its other rows that did (Good, 1953).
        surprises = np.bincount(own, times * is_rare)[own]
        chance = (surprises - 1 + _PRIOR_ROWS * times[is_rare].sum() / len(judged)) / (size + _PRIOR_ROWS)
        is_fixed = np.bincount(own, ~is_rare)[own] == 1
        is_rule = times[is_fixed & ~is_rare].sum() > 0.95 * len(judged) and partner_size.max() < 0.8 * len(
            records
        )
        if is_rule:
            chance = np.where(is_fixed, chance / 100, 1)
        else:
            by_independence = groups.shape[1] ** 2 * pdtr(times, expected / 2)
            chance = np.maximum(chance / 100, by_independence)
        scores = np.minimum(as_deviations(chance), 2 * ODD) * (is_rare & (partner_size >= _ESTABLISHED))
        found.append(
            Evidence.of("combination", judged, scores[which], records.amount, group=first, other=second)
        )
    return found
