"""Clusters, outliers and preparation, against the few lines that a user would write on scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from datasmart_xl import call
from datasmart_xl.cells.values import DateSerial, Rows

Random = np.random.Generator
Maker = Callable[[Random, int, int], np.ndarray]


def groups(random: Random, rows: int, columns: int, count: int = 8) -> np.ndarray:
    centres = random.uniform(-10, 10, (count, columns))
    return centres[random.integers(count, size=rows)] + 2 * random.normal(size=(rows, columns))


def noise(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.normal(size=(rows, columns))


def skewed(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.lognormal(size=(rows, columns))


def purchases(random: Random, rows: int, columns: int) -> np.ndarray:
    tastes = random.beta(0.3, 2.7, (6, columns))
    return (random.random((rows, columns)) < tastes[random.integers(6, size=rows)]).astype(float)


def _kmeans(make: Maker, rows: int, columns: int, k: int, random: Random) -> Race:
    from sklearn.cluster import KMeans

    data = make(random, rows, columns)
    cells = data.tolist()

    def error(centres: Rows) -> float:
        return float(np.min([((data - centre) ** 2).sum(axis=1) for centre in centres], axis=0).sum())

    return Race(
        lambda: call("KMEANS_CENTERS", cells, k),
        lambda: KMeans(k, n_init=10, random_state=0).fit(np.array(cells)).cluster_centers_.tolist(),
        lambda ours, peer: f"squared error {error(ours) / error(peer) - 1:+.3%}",
    )


def _silhouette(rows: int, random: Random) -> Race:
    from sklearn.metrics import silhouette_score

    data = groups(random, rows, 10)
    cells, labels = data.tolist(), (data[:, :8].argmax(axis=1)[:, None] + 1.0).tolist()
    return Race(
        lambda: call("SILHOUETTE", cells, labels),
        lambda: [[silhouette_score(np.array(cells), np.array(labels).ravel())]],
        _agreement,
    )


def _lof(make: Maker, rows: int, columns: int, random: Random) -> Race:
    from sklearn.neighbors import LocalOutlierFactor

    cells = make(random, rows, columns).tolist()

    def peer() -> Rows:
        data = np.array(cells)
        fitted = LocalOutlierFactor(20, n_jobs=-1).fit((data - data.mean(axis=0)) / data.std(axis=0, ddof=1))
        return (-fitted.negative_outlier_factor_[:, None]).tolist()

    return Race(lambda: call("LOF", cells), peer, _agreement)


def _agreement(ours: Rows, peer: Rows) -> str:
    return "equal" if np.allclose(ours, peer, rtol=1e-6) else "DIFFERENT"


_TEN_STARTS = "scikit-learn, ten starts"
_SHAPES: dict[str, Maker] = {"groups": groups, "noise": noise, "skewed": skewed}

COMPARISONS = [
    Comparison("k-means, 100 × 32, k=4", _TEN_STARTS, partial(_kmeans, purchases, 100, 32, 4), goal=1.0),
    *(
        Comparison(
            f"k-means, 100,000 × 10 of {name}, k=8", _TEN_STARTS, partial(_kmeans, make, 100_000, 10, 8)
        )
        for name, make in _SHAPES.items()
    ),
    *(
        Comparison(f"silhouette, {rows:,} rows", "scikit-learn", partial(_silhouette, rows))
        for rows in (1_000, 20_000)
    ),
    *(
        Comparison(
            f"LOF, {rows:,} × {columns} of {name}",
            "scikit-learn, all cores",
            partial(_lof, _SHAPES[name], rows, columns),
        )
        for rows, columns in ((400, 10), (100_000, 5), (20_000, 30))
        for name in ("groups", "noise")
    ),
]


def _table(random: Random, scale: int, rows: int = 600, columns: int = 6) -> Rows:
    body = groups(random, rows * scale, columns, 4).round(3).tolist()
    return [[f"Measure {letter}" for letter in "ABCDEF"[:columns]], *body]


def _mixed(random: Random, scale: int, blanks: float = 0.0) -> Rows:
    header, *body = _table(random, scale)
    for row in body:
        row.append(str(random.choice(["North", "South", "West"])))
        if random.random() < blanks:
            row[random.integers(len(row))] = None
    return [[*header, "Region"], *body]


def _labelled(random: Random, scale: int) -> list[Rows]:
    table = _table(random, scale)
    return [table, [["Cluster"], *([1.0 + (row[0] > 0) + 2 * (row[1] > row[2])] for row in table[1:])]]


def _transactions(random: Random, scale: int) -> dict[str, Rows]:
    count = 2_000 * scale
    columns: dict[str, list[Any]] = {
        "Customer": [f"Customer {number}" for number in random.integers(count // 8, size=count)],
        "Item": [f"Item {number}" for number in random.integers(30, size=count)],
        "Date": [DateSerial(day) for day in random.integers(45_000, 45_700, count)],
        "Amount": random.lognormal(3, 1, count).round(2).tolist(),
    }
    return {header: [[header], *([value] for value in values)] for header, values in columns.items()}


def _picked(*headers: str) -> Callable[[Random, int], list[Rows]]:
    return lambda random, scale: list(map(_transactions(random, scale).__getitem__, headers))


def _on_table(*others: Any, rows: int = 600, columns: int = 6) -> Callable[[Random, int], list[Any]]:
    return lambda random, scale: [_table(random, scale, rows, columns), *others]


WORKLOADS = [
    *(
        Workload(name, _on_table())
        for name in ("ZSCORE", "LOF", "K_DISTANCE", "KNN_INDEGREE", "TOP_OUTLIERS", "PRINCIPAL_COMPONENTS")
    ),
    *(Workload(name, _on_table(rows=100)) for name in ("DISTANCE_MATRIX", "COSINE_SIMILARITY")),
    *(Workload(name, _on_table(columns=1)) for name in ("TUKEY_FENCES", "TUKEY_FLAG", "TUKEY_EXTREMES")),
    *(Workload(name, _on_table(4)) for name in ("KMEANS_CENTERS", "KMEANS_LABELS", "KMEANS_SCAN")),
    *(
        Workload(name, _labelled)
        for name in ("SILHOUETTE", "SILHOUETTE_VALUES", "CLUSTER_PROFILE", "CLUSTER_SUMMARY")
    ),
    *(
        Workload(name, _on_table(rows=300))
        for name in ("SEGMENTS", "SEGMENT_LABELS", "SEGMENT_SCAN", "SEGMENT_MAP")
    ),
    Workload("KMEANS_ASSIGN", lambda random, scale: [_table(random, scale), _table(random, scale), 4]),
    Workload("DUMMIES", lambda random, scale: [_mixed(random, scale)]),
    Workload("IMPUTE", lambda random, scale: [_mixed(random, scale, blanks=0.2), "knn"]),
    Workload("BASKET_MATRIX", _picked("Customer", "Item", "Amount")),
    Workload("RFM", _picked("Customer", "Date", "Amount")),
    *(
        Workload(name, lambda random, scale: ToolInput({"Data": _table(random, scale)}, {"data": "Data!A:F"}))
        for name in ("outliers", "segment", "prepare")
    ),
]
