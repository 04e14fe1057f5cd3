"""Every button that reads a table, on tables that nobody planned for."""

import numpy as np
import pytest

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.workbook.edits import SetFormula
from datasmart_xl.workbook.formula_text import tokens
from tests.functions.test_untidy_ranges import workloads
from tests.tools.sheets import Pressed

ON_TABLES = [name for name, tool in all_tools().items() if tool.group in ("Explore", "Predict")]
BUTTONS = [name for name in ON_TABLES if name not in ("uncertain-inputs", "simulate")]
LIKE_A_FORMULA = '=NOW()&"*" <b>\'{} '
MOST_ROWS = 200

_WORDS = ["red", "green", "blue", "late parcel again", "=1+1", "東京", "1,5", "n/a", " "]
_COLUMNS = {
    "noise": lambda rng, rows: rng.normal(size=rows).tolist(),
    "money": lambda rng, rows: rng.lognormal(3, 2, rows).round(2).tolist(),
    "huge": lambda rng, rows: (rng.normal(size=rows) * 10.0 ** rng.choice([-30, 30])).tolist(),
    "codes": lambda rng, rows: rng.integers(0, rng.integers(1, 6), rows).tolist(),
    "words": lambda rng, rows: rng.choice(_WORDS[: rng.integers(1, 10)], rows).tolist(),
    "names": lambda rng, rows: [f"N{at}" for at in rng.integers(0, rows, rows)],
    "days": lambda rng, rows: [DateSerial(45000 + at) for at in range(rows)],
    "dates": lambda rng, rows: [DateSerial(45000 + at) for at in rng.integers(0, 900, rows)],
    "flags": lambda rng, rows: (rng.random(rows) < rng.choice([0.03, 0.5])).tolist(),
}


def random_table(rng):
    height = int(rng.choice([1, 2, 3, 8, 30, 90]))
    kinds = rng.choice(list(_COLUMNS), rng.integers(1, 6))
    columns = []
    for kind in kinds:
        blanks = rng.random(height) < rng.choice([0, 0, 0.1, 0.8])
        cells = zip(_COLUMNS[kind](rng, height), blanks, strict=True)
        columns.append([str(kind).title(), *(None if is_blank else cell for cell, is_blank in cells)])
    return [list(row) for row in zip(*columns, strict=True)][int(rng.random() < 0.15) :]


@pytest.mark.parametrize("name", BUTTONS)
def test_any_table_gives_a_clean_sheet_or_a_reason(name, tmp_path):
    for seed in range(25):
        rows = random_table(np.random.default_rng([seed, BUTTONS.index(name)]))
        write_input(ToolInput({"Data": rows}), tmp_path / "book.xlsx")
        try:
            said = Pressed(name, tmp_path / "book.xlsx", tmp_path).details["findings"][0]
        except InputError as error:
            said = str(error)
        assert len(said) > 20 and " nan" not in said and "known_" not in said, seed


@pytest.mark.parametrize("name", BUTTONS)
def test_headers_and_labels_that_look_like_formulas_stay_text(name, tmp_path):
    given = workloads()[name].make(np.random.default_rng(1), 1)
    rows = next(iter(given.sheets.values()))[:MOST_ROWS]
    rows = [
        [LIKE_A_FORMULA + cell if cell and isinstance(cell, str) else cell for cell in row] for row in rows
    ]
    write_input(ToolInput({"It's =1": rows}), tmp_path / "book.xlsx")
    assert LIKE_A_FORMULA in Pressed(name, tmp_path / "book.xlsx", tmp_path).said
    edits = run_tool(name, tmp_path / "book.xlsx", tmp_path / "again.xlsx").edits
    formulas = [edit.formula for edit in edits if isinstance(edit, SetFormula)]
    assert formulas
    assert "NOW" not in {
        token.body for text in formulas for token in tokens(text) if token.kind == "function"
    }
