"""Whatever is thrown at a function, it answers or gives a reason."""

import copy
import os
import random
import tracemalloc
import zlib

import numpy as np
import pytest

from datasmart_xl import CellError, call
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core import cache
from datasmart_xl.functions.core.dispatch import evaluate
from datasmart_xl.functions.core.ranges import as_grid
from datasmart_xl.functions.core.registry import all_functions

TRIALS = int(os.environ.get("DATASMART_XL_TRIALS", "60"))
NUMBERS = [0, 1, 1, 0, 2, 3, -1, 0.5, 7.25, 45000.0, 1e-12, 1e15, -1e99, 1e300, 5e-324, True, False]
TEXTS = [
    "",
    " ",
    "a",
    "A ",
    "b",
    "Yes",
    "No",
    "Total",
    "ID",
    "7",
    "007",
    "1,234",
    "n/a",
    "2024-01-31",
    "=1+1",
]
ANYTHING = [*NUMBERS, *TEXTS, "漢字 text", "x" * 300, None, None, CellError.NA, float("nan"), float("inf")]


def random_grid(rng, height):
    pools = [
        rng.choice([NUMBERS, NUMBERS[:7], [0, 1], [4], TEXTS, ["a", "b"], ANYTHING, None, None])
        for _ in range(5)
    ]
    pools = pools[: rng.choice([1, 1, 2, 3, 5])]
    rows = [[rng.choice(pool) if pool else rng.gauss(5, 2) for pool in pools] for _ in range(height)]
    return [[f"H{at}" for at in range(len(pools))], *rows[1:]] if rng.random() < 0.4 else rows


def spoiled(rng, rows):
    rows = [list(row) for row in as_grid(rows).rows]
    column = rng.randrange(len(rows[0]))
    match rng.randrange(4):
        case 0:
            rng.choice(rows)[column] = rng.choice(ANYTHING)
        case 1:
            value = rng.choice(ANYTHING)
            for row in rows[rng.randrange(2) :]:
                row[column] = value
        case 2:
            rows = rows[: rng.randrange(1, len(rows) + 1)]
        case 3:
            scale = rng.choice([0, -1, 1e-90, 1e90, 1e-200])
            rows = [[cell * scale if type(cell) in (int, float) else cell for cell in row] for row in rows]
    return rows


def random_arguments(rng, function):
    """Mostly the example with something spoiled, since wholly random input rarely gets past the readers."""
    given = [*copy.deepcopy(list(function.example.arguments)), *[None] * 20][: len(function.parameters)]
    wild, height = rng.random() < 0.4, rng.choice([1, 2, 3, 5, 12, 30])
    for at, parameter in enumerate(function.parameters):
        if parameter.kind == "range":
            if wild and (parameter.required or rng.random() < 0.2):
                given[at] = random_grid(rng, height)
            elif given[at] is not None and rng.random() < 0.5:
                given[at] = spoiled(rng, given[at])
        elif rng.random() < 0.35:
            fitting = {"choice": parameter.choices, "boolean": [True, False], "integer": [1, 2, 3, 5, 40]}
            fitting["number"] = [0, 1e-9, 0.05, 0.5, 0.999, 1, 3]
            given[at] = rng.choice(fitting.get(parameter.kind, ANYTHING) if rng.random() < 0.85 else ANYTHING)
    return given


@pytest.mark.parametrize("name", all_functions())
def test_any_arguments_give_plain_cells_or_a_reason(name):
    function, rng = all_functions()[name], random.Random(zlib.crc32(name.encode()))
    for _ in range(TRIALS):
        arguments = random_arguments(rng, function)
        try:
            rows = evaluate(name, *arguments)
        except InputError as problem:
            assert len(str(problem)) > 10
        except Exception as failure:
            failure.add_note(f"{name}{tuple(arguments)!r}")
            raise
        else:
            cells = [cell for row in rows for cell in row]
            assert len(set(map(len, rows))) == 1
            assert not any(cell is CellError.NUM for cell in cells), arguments


def test_many_calls_do_not_grow_memory_past_the_cache(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 300_000)
    rng = np.random.default_rng(0)
    labels = [[0], [1]] * 6

    def mixed_calls(count):
        for _ in range(count // 4):
            rows = rng.normal(size=(12, 2)).tolist()
            results = [
                call("LOF", rows, 3),
                call("LINREG", labels, rows),
                call("SES", [row[:1] for row in rows]),
            ]
            assert not any(result[0][0] is CellError.VALUE for result in results)
            call("LOF", rows, "bad")

    mixed_calls(40)
    cache.clear()
    tracemalloc.start()
    mixed_calls(2000)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * cache.MAX_BYTES


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (
            "CLUSTER_SUMMARY",
            ([["Ash", 4, 1], [None, 2, 0], ["Elm", 5, 3]], [["Ash", 1], ["Fir", 2], ["Elm", 2]]),
        ),
        ("LINREG_STATS", ([5.2e-199, 5.5e-199, 6.1e-199, 7e-199], [1, 2, 3, 5])),
    ],
)
def test_rare_bad_input_gets_a_reason(name, arguments):
    with pytest.raises(InputError):
        evaluate(name, *arguments)
