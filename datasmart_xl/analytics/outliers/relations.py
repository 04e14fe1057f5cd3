"""Values that do not fit the other numbers in their row, such as a total that is not price times quantity."""

import numpy as np

from datasmart_xl.analytics.outliers.evidence import Evidence, Records
from datasmart_xl.analytics.outliers.robust import deflated, deviations
from datasmart_xl.analytics.skew import is_long_tailed, log_knee

_FITTED_ROWS = 5_000
_ROWS_A_COLUMN = 5
_TRIMMINGS = 3
# The other columns must leave at most this share of a column's spread for the relation to count.
_LEFT = 0.6


def broken_relations(records: Records) -> list[Evidence]:
    """Each column is predicted from the others by a trimmed regression.

    One wrong value upsets the prediction of every column that it is related to. The blame goes to the column
    whose own residual is largest, and where those are alike, to the one that is furthest from its median.
    """
    measures = records.measures
    count, width = measures.shape
    if width < 2 or count < _ROWS_A_COLUMN * (width + 1):
        return []
    scores, usual = np.zeros((count, width)), np.zeros((count, width))
    fitted = np.random.default_rng(0).permutation(count)[:_FITTED_ROWS]
    # Sums hold on the plain scale and products on the log scale, so each column takes the one that fits it.
    scales = [_Scale(measures, logs=False), _Scale(measures, logs=True)]
    tailed = list(map(is_long_tailed, measures.T))
    for column in range(width):
        fits = [(*scale.predict(column, fitted), scale) for scale in scales]
        # A log scale makes much of small values, and a plain one of large values in a long tail.
        handicaps = (4, 1) if tailed[column] else (1, 1.5)
        left, predicted, scale = min(fits, key=lambda fit: fit[0] * handicaps[fit[2] is not scales[0]])
        judged = scale.known[:, column] & ~np.isnan(predicted)
        if left <= _LEFT and judged.any():
            residuals = (scale.points[:, column] - predicted)[judged]
            scores[judged, column] = deflated(deviations(residuals, least=0.05))
            usual[:, column] = scale.undo(predicted, column)
    blamed = (scores * (1 + np.minimum(np.abs(scales[-1].points), 5) / 10)).argmax(axis=1)
    found = []
    for column in np.unique(blamed).tolist():
        rows = np.flatnonzero(blamed == column)
        found.append(Evidence.of("relation", rows, scores[rows, column], column, usual[rows, column]))
    return found


class _Scale:
    """The columns centred on their medians and divided by their spreads, with 0 for a blank."""

    def __init__(self, measures: np.ndarray, logs: bool) -> None:
        self.known = ~np.isnan(measures)
        self._knees = [_knee(column) if logs else None for column in measures.T]
        seen = np.column_stack(
            [
                column if knee is None else np.arcsinh(column / knee)
                for column, knee in zip(measures.T, self._knees, strict=True)
            ]
        )
        low, self._centres, high = np.nanquantile(seen, [0.1, 0.5, 0.9], axis=0)
        spreads = np.where(high > low, (high - low) / 2.56, np.nanstd(seen, axis=0))
        self._spreads = np.where(spreads > 0, spreads, 1.0)
        self.points = np.nan_to_num((seen - self._centres) / self._spreads)

    def undo(self, points: np.ndarray, column: int) -> np.ndarray:
        seen, knee = points * self._spreads[column] + self._centres[column], self._knees[column]
        return seen if knee is None else np.sinh(np.clip(seen, -300, 300)) * knee

    def predict(self, column: int, fitted: np.ndarray) -> tuple[float, np.ndarray]:
        """The share of the column's spread that is left, and its prediction, or NaN if a blank hinders it."""
        rows = self.points[fitted[self.known[fitted, column]]]
        target, others = rows[:, column], rows.copy()
        others[:, column] = 1
        kept = np.abs(rows).max(axis=1) <= max(5, np.quantile(np.abs(rows).max(axis=1), 0.9))
        if kept.sum() < _ROWS_A_COLUMN * rows.shape[1] / 2 or np.mean(target == 0) > 0.5:
            return np.inf, np.full(len(self.points), np.nan)
        for _ in range(_TRIMMINGS):
            square = others[kept].T @ others[kept] + 1e-3 * np.eye(rows.shape[1])
            slopes = np.linalg.solve(square, others[kept].T @ target[kept])
            residuals = target - others @ slopes
            kept = deviations(residuals, 1e-6) <= 3
        intercept, slopes[column] = slopes[column], 0
        # A wild value in another column would carry the line to where this column has never been.
        predicted = np.clip(
            self.points @ slopes + intercept, self.points[:, column].min(), self.points[:, column].max()
        )
        predicted[~self.known @ np.abs(slopes) > 0.1] = np.nan
        return float(
            np.quantile(np.abs(residuals), 0.8) / (np.quantile(np.abs(target), 0.8) or 1e-9)
        ), predicted


def _knee(column: np.ndarray) -> float | None:
    """A plain logarithm for positive numbers, so that products hold exactly."""
    positive = column[column > 0]
    if len(positive) > 0.97 * np.count_nonzero(~np.isnan(column)):
        return float(np.quantile(positive, 0.01) / 10)
    return log_knee(column) if is_long_tailed(column) else None
