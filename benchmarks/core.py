"""What every call pays: the dispatcher, reading cells, and the first call after a start."""

import subprocess
import sys
import time

import numpy as np

from benchmarks.harness import Comparison, Race, Timed
from datasmart_xl import Grid, call
from datasmart_xl.functions.core import cache
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.tables.reading import read_table

_MIXED_CALLS = 20_000


def _small_call(rng: np.random.Generator) -> Race:
    rows = [["Value"], *rng.normal(size=(20, 1)).tolist()]
    return Race(lambda: call("ZSCORE", rows))


def _million_cells(rng: np.random.Generator) -> Race:
    rows = rng.normal(size=(100_000, 10)).tolist()
    return Race(
        lambda: read_table(Grid(rows)).matrix(),
        lambda: np.array(rows),
        lambda ours, peer: "equal" if np.array_equal(ours, peer) else "DIFFERENT",
    )


def _first_call(_: np.random.Generator) -> Race:
    rows = "[[1, 5], [2, 3], [4, 4], [9, 8]]"

    def in_a_new_process(script: str) -> None:
        subprocess.run([sys.executable, "-c", script], check=True)

    peer = f"from sklearn.neighbors import LocalOutlierFactor as L; L(2).fit({rows})"
    return Race(
        lambda: in_a_new_process(f"import datasmart_xl as d; d.call('LOF', {rows}, 2)"),
        lambda: in_a_new_process(peer),
    )


def _mixed_calls(rng: np.random.Generator) -> Race:
    """Every function's example in turn, with its numbers nudged so that each fit is new."""
    # Hundreds of trees on each call would take most of the time and show nothing more.
    examples = [(name, each.example.arguments) for name, each in all_functions().items()]
    examples = [pair for pair in examples if not pair[0].startswith(("FOREST", "COMPARE", "AUTOPREDICT"))]

    def nudged(argument: object) -> object:
        if isinstance(argument, list):
            return list(map(nudged, argument))
        return (
            argument * (1 + 1e-9 * rng.random())
            if isinstance(argument, int | float) and argument > 9
            else argument
        )

    def run() -> Timed:
        start = time.perf_counter()
        for number in range(_MIXED_CALLS):
            name, arguments = examples[number % len(examples)]
            call(name, *(nudged(each) if isinstance(each, list) else each for each in arguments))
        return Timed(time.perf_counter() - start)

    return Race(run, judge=lambda *_: f"the cache may hold {cache.MAX_BYTES // 2**20} MB")


COMPARISONS = [
    Comparison("A whole small call: ZSCORE on 20 rows", "", _small_call, None),
    Comparison("A million cells into an array", "numpy.array", _million_cells, 0.5),
    Comparison("Start Python and get a first LOF", "scikit-learn", _first_call),
    Comparison("20,000 mixed calls", "", _mixed_calls, None, once=True),
]
