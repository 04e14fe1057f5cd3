"""AUTOPREDICT against CatBoost with its default settings, on real tables from ../shared.

A quarter of each table, drawn at random, is held out. The error is 1 − AUC for two labels, the share wrong
for more, and the root mean squared error for a quantity. CatBoost is in the dependency group `peers`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race
from datasmart_xl import call

_SHARED = Path(__file__).parents[2] / "shared"
# Each table's outcome, and the columns that are IDs or give it away.
TABLES = {
    "public/tables/automobile.csv": ("price", []),
    "public/tables/employee.csv": ("left", []),
    "public/tables/energy.csv": ("Heating Load", ["Cooling Load"]),
    "public/tables/german_credit.csv": ("default", []),
    "public/tables/heart_disease.csv": ("Disease", []),
    "public/tables/letterdata.csv": ("letter", []),
    "public/tables/usedcars.csv": ("price", []),
    "public/tables/wine.csv": ("quality", []),
    "exports/churn.xlsx": ("Churn", ["customerID"]),
    "exports/houses.xlsx": ("SalePrice", ["Id"]),
    "exports/phones.xlsx": ("price_range", []),
    "exports/bike-days.xlsx": ("cnt", ["instant", "dateday", "casual", "registered"]),
    "exports/bike-hours.csv": ("cnt", ["instant", "dteday"]),
}
_MOST_BANDS = 4


@dataclass(frozen=True)
class Split:
    """Data frames and series. `labels` is 0 for a quantity."""

    x: Any
    y: Any
    new: Any
    actual: Any
    labels: int

    def error(self, predicted: np.ndarray) -> float:
        from sklearn.metrics import roc_auc_score

        if self.labels == 2:
            return float(1 - roc_auc_score(self.actual == self.y.max(), predicted.astype(float)))
        if self.labels:
            return float(np.mean(predicted != self.actual.to_numpy()))
        return float(np.sqrt(np.mean(np.square(predicted.astype(float) - self.actual.to_numpy()))))


def split(name: str, random: np.random.Generator) -> Split:
    import pandas as pd

    outcome, unwanted = TABLES[name]
    options: dict[str, Any] = {"keep_default_na": False, "na_values": ["", " ", "NA"]}
    frame = (pd.read_csv if name.endswith("csv") else pd.read_excel)(_SHARED / name, **options)
    frame = frame.drop(columns=unwanted).dropna(subset=outcome)
    frame = frame.iloc[random.permutation(len(frame))]
    y, cut = frame.pop(outcome), len(frame) * 3 // 4
    has_labels = y.dtype.kind not in "if" or y.nunique() <= _MOST_BANDS
    return Split(frame[:cut], y[:cut], frame[cut:], y[cut:], y.nunique() * has_labels)


def ours(data: Split) -> np.ndarray:
    def cells(frame: Any) -> list[list[Any]]:
        return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]

    positive = data.y.tolist()[data.y.argmax()] if data.labels == 2 else None
    known = cells(data.y.to_frame()), cells(data.x), 0, positive, None, "labels" if data.labels else "auto"
    return np.array([row[data.labels == 2] for row in call("AUTOPREDICT", cells(data.new), *known)[1:]])


def catboost(data: Split) -> np.ndarray:
    from catboost import CatBoostClassifier, CatBoostRegressor

    texts = [name for name in data.x if data.x[name].dtype.kind not in "if"]
    x, new = (frame.fillna(dict.fromkeys(texts, "")) for frame in (data.x, data.new))
    kind = CatBoostClassifier if data.labels else CatBoostRegressor
    model = kind(cat_features=texts, verbose=False, allow_writing_files=False).fit(x, data.y)
    return np.asarray(model.predict_proba(new)[:, 1] if data.labels == 2 else model.predict(new).ravel())


def _race(random: np.random.Generator) -> Race:
    splits = [split(name, random) for name in TABLES]

    def scores(predict: Callable[[Split], np.ndarray]) -> np.ndarray:
        """Each table's error and seconds."""
        found = []
        for data in splits:
            start = time.perf_counter()
            found.append([data.error(predict(data)), time.perf_counter() - start])
        return np.array(found)

    def judge(own: np.ndarray, peer: np.ndarray) -> str:
        errors, times = (own / peer).T
        each = ", ".join(f"{Path(name).stem} {ratio:.2f}" for name, ratio in zip(TABLES, errors, strict=True))
        error, seconds = np.exp(np.log([errors, times]).mean(axis=1))
        return f"geometric means: {error:.3f} of its error, {seconds:.2f} of its time. Errors: {each}"

    return Race(lambda: scores(ours), lambda: scores(catboost), judge)


COMPARISONS = [Comparison(f"AUTOPREDICT on {len(TABLES)} real tables", "CatBoost", _race, once=True)]
