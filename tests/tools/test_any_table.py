"""Every button that reads a table, on tables that nobody planned for."""

from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.harness import ToolInput
from benchmarks.measure import write_input
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import DateSerial
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.workbook.edits import SetFormula
from datasmart_xl.workbook.formula_text import tokens
from tests.functions.test_untidy_ranges import FORMS, workloads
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
    write_input(ToolInput({"It's =1": formula_like_rows(name)}), tmp_path / "book.xlsx")
    assert LIKE_A_FORMULA in Pressed(name, tmp_path / "book.xlsx", tmp_path).said
    edits = run_tool(name, tmp_path / "book.xlsx", tmp_path / "again.xlsx").edits
    assert_text_stayed_text(edits)


def assert_text_stayed_text(edits):
    formulas = [edit.formula for edit in edits if isinstance(edit, SetFormula)]
    assert formulas
    assert "NOW" not in {
        token.body for text in formulas for token in tokens(text) if token.kind == "function"
    }


def first_rows(name):
    given = workloads()[name].make(np.random.default_rng(1), 1)
    return [list(row) for row in next(iter(given.sheets.values()))[:MOST_ROWS]]


def formula_like_rows(name):
    return [[LIKE_A_FORMULA + c if c and isinstance(c, str) else c for c in row] for row in first_rows(name)]


def on_rows(name, rows, path):
    write_input(ToolInput({"Data": rows}), path)
    return run_tool(name, path, path)


@pytest.mark.parametrize("buttons", [("uncertain-inputs", "simulate", "refresh"), ("predict", "share")])
def test_any_table_goes_through_the_buttons_that_follow_one_another(buttons, tmp_path):
    path, finished = tmp_path / "book.xlsx", 0
    for seed in range(30):
        write_input(ToolInput({"Data": random_table(np.random.default_rng([seed, 99]))}), path)
        try:
            for name in buttons:
                outcome = run_tool(name, path, path)
                said = " ".join([outcome.message, *outcome.details.get("findings", ())])
                assert " nan" not in said and " shows #" not in said, (seed, name)
            finished += 1
        except InputError as error:
            assert len(str(error)) > 20, seed
    assert finished


@pytest.mark.parametrize(
    ("name", "following"), [("predict", "share"), ("segment", "share"), ("outliers", "refresh")]
)
def test_text_stays_text_in_what_is_made_from_a_result(name, following, tmp_path):
    on_rows(name, formula_like_rows(name), path := tmp_path / "book.xlsx")
    assert_text_stayed_text(run_tool(following, path, path).edits)


def test_text_stays_text_in_uncertain_inputs_and_their_simulation(tmp_path):
    rows = [[LIKE_A_FORMULA + name for name in ("Item", "a", "b", "c")]]
    rows += [[LIKE_A_FORMULA + "Roof", 80, 100, 160], [LIKE_A_FORMULA + "Walls", 10, 15, 40]]
    assert_text_stayed_text(on_rows("uncertain-inputs", rows, path := tmp_path / "book.xlsx").edits)
    apply_edits(path, [SetFormula(Area.parse("Data!G1"), "=E2+E3")], path)
    outcome = run_tool("simulate", path, path, trials=200)
    assert "NOW()" in outcome.details["tornado"][0]["label"]
    assert_text_stayed_text(outcome.edits)


@pytest.mark.parametrize("name", BUTTONS)
def test_an_untidy_table_is_read_as_the_tidy_one(name, tmp_path):
    def reading(rows):
        details = on_rows(name, rows, tmp_path / "book.xlsx").details
        return details["rows"], details["columns"]

    tidy = reading(first_rows(name))
    for form in (
        "title above",
        "title right above",
        "empty rows above",
        "numbers as text",
        "case and spaces",
    ):
        assert reading(FORMS[form](first_rows(name))) == tidy, form


@contextmanager
def full_disk():
    """No file can grow past a few bytes, whichever way it is written."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "buttons",
    [*zip(BUTTONS), ("predict", "share"), ("outliers", "refresh"), ("uncertain-inputs",), ("simulate",)],
    ids="-".join,
)
def test_a_full_disk_gives_a_reason_and_leaves_the_workbook_whole(buttons, tmp_path):
    path, given = tmp_path / "book.xlsx", workloads()[buttons[0]].make(np.random.default_rng(1), 1)
    write_input(ToolInput({"Data": first_rows(buttons[0])}) if buttons[0] in BUTTONS else given, path)
    for name in buttons[:-1]:
        run_tool(name, path, path)
    options, before = {} if buttons[0] in BUTTONS else given.options, path.read_bytes()
    with full_disk(), pytest.raises(InputError, match="too large"):
        run_tool(buttons[-1], path, path, **options)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
