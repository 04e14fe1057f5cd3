"""AUTOPREDICT's model of a table. Every function that speaks of it gets the same one, fitted once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from datasmart_xl.analytics.predict.automatic.examples import Examples
from datasmart_xl.cells.values import Cell, DateSerial, Grid
from datasmart_xl.functions.core.cache import cached
from datasmart_xl.functions.predict.arguments import refuse_lone_label
from datasmart_xl.tables.models.examples import KnownRows, TreatAs, read_known_rows
from datasmart_xl.tables.models.target import Target

if TYPE_CHECKING:
    from datasmart_xl.analytics.predict.automatic.attribution import Importances
    from datasmart_xl.analytics.predict.automatic.blend import Blend

CONFIDENCE = 0.95


@cached
def _blend(examples: Examples, seed: int) -> "Blend":
    from datasmart_xl.analytics.predict.automatic.blend import fit_blend

    return fit_blend(examples, seed)


@cached
def _importances(examples: Examples, seed: int) -> "Importances":
    from datasmart_xl.analytics.predict.automatic.attribution import importances

    return importances(_blend(examples, seed), examples)


@cached
def _unseen_blends(examples: Examples, seed: int) -> list[tuple[np.ndarray, "Blend"]]:
    from datasmart_xl.analytics.predict.automatic.blend import unseen_blends

    return unseen_blends(_blend(examples, seed), examples, seed)


@dataclass(frozen=True)
class Fitted:
    rows: KnownRows
    seed: int

    @cached_property
    def blend(self) -> "Blend":
        return _blend(self.rows.examples, self.seed)

    @cached_property
    def importances(self) -> np.ndarray:
        return _importances(self.rows.examples, self.seed).shares

    def contributions(self, x: np.ndarray, blend: "Blend | None" = None) -> np.ndarray:
        from datasmart_xl.analytics.predict.automatic.attribution import contributions

        examples = self.rows.examples
        return contributions(blend or self.blend, examples, _importances(examples, self.seed).movers, x)

    def by_unseen_blend(self, observations: np.ndarray) -> Iterator[tuple[np.ndarray, "Blend"]]:
        """Masks that split known observations, each with a blend that never saw their outcomes."""
        for held, blend in _unseen_blends(self.rows.examples, self.seed):
            if (is_held := np.isin(observations, self.rows.known[held])).any():
                yield is_held, blend

    def unseen_estimates(self) -> np.ndarray:
        """Each observation's estimates from fits that never saw its outcome, or NaN if there were none."""
        rows, blend = self.rows, self.blend
        estimates = np.full((len(rows.x), blend.held_out.shape[1]), np.nan)
        estimates[rows.known[blend.judged]] = blend.held_out
        if len(rows.waiting):
            estimates[rows.waiting] = blend.estimate(rows.x[rows.waiting])
        return estimates

    def predictions(self, estimates: np.ndarray, confidence: float = CONFIDENCE) -> dict[str, list[Any]]:
        """AUTOPREDICT's columns, by header."""
        outcome, has_none = self.rows.outcome, np.isnan(estimates[:, 0])
        if outcome.labels:
            likeliest = np.where(has_none, len(outcome.labels), estimates.argmax(axis=1))
            chances = estimates[:, 1] if len(outcome.labels) == 2 else estimates.max(axis=1)
            labels = np.array([*outcome.labels, None], object)[likeliest]
            return {"Prediction": labels.tolist(), "Probability": _cells(chances)}
        lower, upper = self.blend.interval(estimates[:, 0], confidence)
        columns = {"Prediction": estimates[:, 0], "Lower": lower, "Upper": upper}
        is_date = outcome.column.kind == "date"
        return {header: _cells(values, is_date) for header, values in columns.items()}


def fit(
    known_y: Grid, known_x: Grid, seed: int, positive: Cell, terms: str | None, treat_as: TreatAs
) -> Fitted:
    rows = read_known_rows(known_y, known_x, positive, terms, treat_as)
    if len(rows.outcome.labels) == 2:
        y = rows.outcome.column
        refuse_lone_label(Target(y.take(rows.known) if len(rows.waiting) else y, rows.examples.y))
    return Fitted(rows, seed)


def _cells(values: np.ndarray, is_date: bool = False) -> list[Any]:
    cells = np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
    return [cell and DateSerial(cell) for cell in cells] if is_date else cells
