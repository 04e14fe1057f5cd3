"""Where each method puts the centre of a cluster of weighted rows."""

import numpy as np

from datasmart_xl.analytics.compiled import kernel, outer_loop

MEANS, DISTANCE, MEDIANS, BINARY, SPHERICAL = range(5)


@kernel
def totals(
    rows: np.ndarray, weights: np.ndarray, labels: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    sums, sizes = np.zeros((k, rows.shape[1])), np.zeros(k)
    for i in range(rows.shape[0]):
        c, weight = labels[i], weights[i]
        sizes[c] += weight
        for j in range(rows.shape[1]):
            sums[c, j] += weight * rows[i, j]
    return sums, sizes


@kernel
def _largest_first(values: np.ndarray) -> np.ndarray:
    """The order of the values, by Shell's sort. numba's own takes a second to compile."""
    order, gap = np.empty(len(values), np.int64), len(values)
    for place in range(len(values)):
        order[place] = place
    while gap > 1:
        gap = (gap + 1) // 3
        for last in range(gap, len(values)):
            moved, place = order[last], last
            while place >= gap and values[order[place - gap]] < values[moved]:
                order[place] = order[place - gap]
                place -= gap
            order[place] = moved
    return order


@kernel
def _nearest_direction(total: np.ndarray, binary: bool, centre: np.ndarray) -> None:
    """The unit vector closest in angle to `total`; if `binary`, among those of equal entries and zeros."""
    if binary:
        # With m ones, the best places for them are the m largest totals.
        order = _largest_first(total)
        best, ones, running = -np.inf, 1, 0.0
        for m in range(len(total)):
            running += total[order[m]]
            if total[order[m]] <= 0 and m > 0:
                break
            if running / np.sqrt(m + 1) > best:
                best, ones = running / np.sqrt(m + 1), m + 1
        for m in range(len(total)):
            centre[order[m]] = 1 / np.sqrt(ones) if m < ones else 0.0
        return
    length = 0.0
    for j in range(len(total)):
        length += total[j] ** 2
    if length > 0:
        for j in range(len(total)):
            centre[j] = total[j] / np.sqrt(length)


@kernel
def move_to_medians(
    rows: np.ndarray, weights: np.ndarray, ranked: np.ndarray, labels: np.ndarray, centres: np.ndarray
) -> None:
    """`ranked[j]` lists the rows in the order of column j. An even split takes the midpoint."""
    half = np.zeros(centres.shape[0])
    for i in range(len(labels)):
        half[labels[i]] += weights[i] / 2
    for j in range(ranked.shape[0]):
        passed = np.zeros(centres.shape[0])
        for i in ranked[j]:
            c = labels[i]
            if passed[c] < half[c]:
                centres[c, j] = rows[i, j]
            elif passed[c] == half[c]:
                centres[c, j] = (centres[c, j] + rows[i, j]) / 2
            passed[c] += weights[i]


@kernel
def step_to_geometric_medians(
    rows: np.ndarray, weights: np.ndarray, labels: np.ndarray, distances: np.ndarray, centres: np.ndarray
) -> None:
    """Weiszfeld's step, with Vardi and Zhang's rule for a centre that sits on a row."""
    pulls, held = np.zeros(len(labels)), np.zeros(centres.shape[0])
    for i in range(len(labels)):
        if distances[i] > 1e-100:
            pulls[i] = weights[i] / distances[i]
        else:
            held[labels[i]] += weights[i]
    sums, sizes = totals(rows, pulls, labels, centres.shape[0])
    for c in range(centres.shape[0]):
        force = 0.0
        for j in range(centres.shape[1]):
            force += (sums[c, j] - sizes[c] * centres[c, j]) ** 2
        if np.sqrt(force) > held[c]:
            for j in range(centres.shape[1]):
                centres[c, j] += (1 - held[c] / np.sqrt(force)) * (sums[c, j] / sizes[c] - centres[c, j])


@kernel
def move_to_means(
    rows: np.ndarray, weights: np.ndarray, labels: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    sums, sizes = totals(rows, weights, labels, centres.shape[0])
    for c in range(centres.shape[0]):
        for j in range(centres.shape[1] if sizes[c] > 0 else 0):
            centres[c, j] = sums[c, j] / sizes[c]
    return sizes


@outer_loop
def move_centres(
    rows: np.ndarray, weights: np.ndarray, labels: np.ndarray, method: int, centres: np.ndarray
) -> np.ndarray:
    """Each centre to its rows' mean or, for the angle methods, their direction. Returns the sizes."""
    if method < BINARY:
        return move_to_means(rows, weights, labels, centres)
    sums, sizes = totals(rows, weights, labels, centres.shape[0])
    for c in range(centres.shape[0]):
        if sizes[c] > 0:
            _nearest_direction(sums[c], method == BINARY, centres[c])
    return sizes


@kernel
def fill_empty(rows: np.ndarray, labels: np.ndarray, costs: np.ndarray, centres: np.ndarray) -> None:
    """Gives each centre that has no rows the worst-served row of a cluster that can spare one."""
    counts = np.zeros(centres.shape[0], np.int64)
    for i in range(len(labels)):
        counts[labels[i]] += 1
    for c in range(centres.shape[0]):
        if counts[c] == 0:
            worst, highest = 0, -1.0
            for i in range(len(labels)):
                if costs[i] > highest and counts[labels[i]] > 1:
                    worst, highest = i, costs[i]
            counts[labels[worst]] -= 1
            labels[worst], costs[worst] = c, 0.0
            for j in range(centres.shape[1]):
                centres[c, j] = rows[worst, j]
