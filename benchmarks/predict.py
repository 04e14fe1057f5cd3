"""Regressions against pandas and statsmodels; stumps and forests against scikit-learn on every core."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Race, ToolInput, Workload
from benchmarks.measure import write_input
from datasmart_xl import call
from datasmart_xl.cells.values import Rows
from datasmart_xl.hosts.file import run_tool

_TEST_ROWS = 2_000


def _cells(random: np.random.Generator, rows: int, width: int, two_labels: bool = True) -> tuple[Rows, Rows]:
    """An outcome and its features, with headers. Small tables hold 0 and 1, as the book's does."""
    x = (
        random.normal(size=(rows, width)).round(3)
        if width != 19
        else 1.0 * (random.random((rows, width)) < 0.3)
    )
    signal = (
        (x - x.mean()) / x.std() @ (random.normal(size=width) * 2 / np.sqrt(width)) + np.abs(x[:, 0]) - 0.8
    )
    y = signal + random.logistic(size=rows)
    header = [f"Feature {number}" for number in range(1, width + 1)]
    return [["Outcome"], *(1.0 * (y > 0) if two_labels else y)[:, None].tolist()], [header, *x.tolist()]


def _regression(function: str, rows: int, width: int, random: np.random.Generator) -> Race:
    y, x = _cells(random, rows, width, two_labels=function == "LOGREG")

    def peer() -> Rows:
        import pandas as pd
        import statsmodels.api as sm

        design, outcome = (
            sm.add_constant(pd.DataFrame(x[1:], columns=x[0])),
            pd.DataFrame(y[1:], columns=y[0]),
        )
        if function == "MEDIANREG":
            return sm.QuantReg(outcome, design).fit().params.reset_index().to_numpy().tolist()
        fit = sm.Logit(outcome, design).fit(disp=0) if function == "LOGREG" else sm.OLS(outcome, design).fit()
        return (
            pd.concat([fit.params, fit.bse, fit.tvalues, fit.pvalues], axis=1)
            .reset_index()
            .to_numpy()
            .tolist()
        )

    def judge(ours: Rows, theirs: Rows) -> str:
        gap = max(abs(mine[1] - other[1]) for mine, other in zip(ours[1:], theirs, strict=True))
        return f"coefficients within {gap:.0e}"

    return Race(lambda: call(function, y, x), peer, judge)


def _scikit_model(function: str, rows: int) -> Any:
    from sklearn import ensemble
    from sklearn.tree import DecisionTreeClassifier

    # Its workers only slow it down on a small table.
    jobs = -1 if rows > 10_000 else 1
    if function == "BOOST_PREDICT":
        return ensemble.AdaBoostClassifier(n_estimators=200, random_state=0)
    if function == "BAG_PREDICT":
        stump = DecisionTreeClassifier(max_depth=1)
        return ensemble.BaggingClassifier(
            stump, 200, max_samples=2 / 3, max_features=4, bootstrap=False, n_jobs=jobs, random_state=0
        )
    return ensemble.RandomForestClassifier(500, n_jobs=jobs, random_state=0)


def _ensemble(function: str, rows: int, width: int, random: np.random.Generator) -> Race:
    all_y, all_x = _cells(random, rows + _TEST_ROWS, width)
    y, x, actual, new = all_y[: rows + 1], all_x[: rows + 1], all_y[rows + 1 :], all_x[rows + 1 :]

    def peer() -> Rows:
        model = _scikit_model(function, rows).fit(np.array(x[1:]), np.array(y[1:]).ravel())
        return model.predict_proba(np.array(new))[:, 1:].tolist()

    def judge(ours: Rows, theirs: Rows) -> str:
        return "test AUC {:.3f} against {:.3f}".format(
            *(call("AUC", actual, side)[0][0] for side in (ours, theirs))
        )

    return Race(lambda: call(function, new, y, x), peer, judge)


def _quantity_forest(random: np.random.Generator) -> Race:
    from sklearn.ensemble import RandomForestRegressor

    y, x = _cells(random, 2_000, 10, two_labels=False)
    known_y, known_x, truth, new = y[:1_001], x[:1_001], y[1_001:], x[1_001:]

    def peer() -> Rows:
        model = RandomForestRegressor(500, n_jobs=-1, random_state=0)
        return (
            model.fit(np.array(known_x[1:]), np.ravel(known_y[1:])).predict(np.array(new))[:, None].tolist()
        )

    def judge(*answers: Rows) -> str:
        return "test error " + " against ".join(
            f"{np.std(np.array(each) - np.array(truth)):.3f}" for each in answers
        )

    return Race(lambda: call("FOREST_PREDICT", new, known_y, known_x), peer, judge)


def _filled_down(random: np.random.Generator) -> Race:
    y, x = _cells(random, 1_000, 19)
    return Race(lambda: [call("LOGREG_PREDICT", [row], y, x) for row in x[1:]])


COMPARISONS = [
    *(
        Comparison(
            f"{function}, {rows:,} × {width}",
            "pandas and statsmodels",
            partial(_regression, function, rows, width),
        )
        for function in ("LINREG", "LOGREG", "MEDIANREG")
        for rows, width in ((1_000, 19), (200_000, 30))
    ),
    *(
        Comparison(
            f"{function}, {rows:,} × {width}",
            "scikit-learn",
            partial(_ensemble, function, rows, width),
            goal,
            once=rows > 1_000,
        )
        for function, large, goal in (
            ("BAG_PREDICT", 100_000, 5),
            ("BOOST_PREDICT", 100_000, 5),
            ("FOREST_PREDICT", 50_000, 2),
        )
        for rows, width in ((1_000, 19), (large, 20))
    ),
    Comparison("FOREST_PREDICT of a quantity, 1,000 × 10", "scikit-learn", _quantity_forest, 2),
    Comparison("LOGREG_PREDICT filled down 1,000 rows", "", _filled_down, goal=None),
]


def _known(random: np.random.Generator, scale: int, two_labels: bool = True) -> list[Rows]:
    y, x = _cells(random, 400 * scale, 5, two_labels)
    regions = ["Region", *random.choice(["East", "North", "South", "West"], len(x) - 1).tolist()]
    return [y, [[*row, region] for row, region in zip(x, regions, strict=True)]]


def _model_workload(name: str, *more: Any) -> Workload:
    def make(random: np.random.Generator, scale: int) -> list[Any]:
        y, x = _known(random, scale, two_labels=not name.startswith(("LINREG", "MEDIANREG")))
        return [*([x] if name.endswith(("PREDICT", "REASONS", "RANKING")) else []), y, x, *more]

    return Workload(name, make)


def _scores(random: np.random.Generator, scale: int) -> list[Rows]:
    scores = random.random((2_000 * scale, 1))
    return [
        [["Outcome"], *(1.0 * (random.random(scores.shape) < scores)).tolist()],
        [["Score"], *scores.tolist()],
    ]


def _labels(random: np.random.Generator, scale: int) -> list[Rows]:
    sizes = ["Small", "Medium", "Large"]
    return [[[name], *random.choice(sizes, (2_000 * scale, 1)).tolist()] for name in ("Actual", "Predicted")]


def _sheet(random: np.random.Generator, scale: int) -> ToolInput:
    y, x = _known(random, scale)
    return ToolInput({"Data": [[*row, *outcome] for row, outcome in zip(x, y, strict=True)]})


def _with_model(random: np.random.Generator, scale: int) -> ToolInput:
    def write(path: Path) -> None:
        write_input(_sheet(random, scale), path)
        run_tool("boost", path, path)

    return ToolInput(write)


def _each(names: str, make: Callable[..., Workload], *more: Any) -> list[Workload]:
    return [make(name, *more) for name in names.split()]


WORKLOADS = [
    *_each("LINREG LINREG_STATS LINREG_PREDICT LOGREG LOGREG_STATS LOGREG_PREDICT", _model_workload),
    *_each("MEDIANREG MEDIANREG_PREDICT BAG_STUMPS BAG_PREDICT BAG_IMPORTANCE", _model_workload),
    *_each("BOOST_STUMPS BOOST_PREDICT BOOST_IMPORTANCE BAG_HELD_OUT BOOST_HELD_OUT", _model_workload),
    *_each("FOREST_PREDICT FOREST_IMPORTANCE", _model_workload, 30),
    *_each("COMPARE_MODELS MODEL_SCORES", _model_workload, 3, 0, None, None, 10),
    *_each("AUC CUTOFF_TABLE BEST_CUTOFF CONFUSION ROC_CURVE GAINS_TABLE", Workload, _scores),
    *_each("AUTOPREDICT AUTOPREDICT_REASONS AUTOPREDICT_RANKING AUTOPREDICT_HELD_OUT", _model_workload),
    *_each("AUTOPREDICT_ACCURACY AUTOPREDICT_DRIVERS AUTOPREDICT_EFFECTS", _model_workload),
    *_each("PREDICT_RULES PREDICT_LEAKS", _model_workload),
    *_each("LABEL_ACCURACY COMMON_CONFUSIONS", Workload, _labels),
    *_each("predict bag boost", Workload, _sheet),
    Workload("share", _with_model),
]
