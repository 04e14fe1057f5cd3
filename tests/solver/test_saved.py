import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits
from datasmart_xl.solver.labels import Labels
from datasmart_xl.solver.model import Constraint, Relation, cells_of, without
from datasmart_xl.solver.model_text import constraint_lines, parse_constraint
from datasmart_xl.solver.saved import (
    SIMPLEX,
    choose_sheet,
    model_edits,
    model_sheets,
    read_model,
    saved_names,
)
from datasmart_xl.workbook.snapshot import DefinedName, Snapshot
from tests.solver.books import model_book
from tests.support import shared

CELLS = {"A1": [["Plan", "Oak", "Ash"], ["Chairs", 1, 2], ["Tables", 3, 4]], "E1": "=SUM(B2:C3)", "F1": 9}


def book_of(folder, **model):
    return Snapshot.open(model_book(folder, CELLS, **{"by": "B2:C3", "maximize": "E1", **model}))


def texts(book, sheet="Model"):
    return [rule.text(sheet) for rule in read_model(book, sheet).constraints]


def test_overlapping_decisions_count_once(tmp_path):
    model = read_model(book_of(tmp_path, by="B2:C2,C2:C3,B2"), "Model")
    assert [cell.local() for cell in model.decision_cells()] == ["B2", "C2", "C3"]


def test_stale_names_and_localised_right_sides_are_ignored(tmp_path):
    solver = {"rhs1": "ganzzahlig", "lhs2": "#REF!", "rel2": 1, "rhs2": 5}
    assert texts(book_of(tmp_path, subject_to=["B2:C3 integer"], solver=solver)) == ["B2:C3 integer"]


def test_right_sides_of_every_kind(tmp_path):
    rules = [
        "B2 <= 1E+3",
        "B2:C2 <= B3:C3",
        "B2:C2 >= Cap",
        "B2 <= 2*Model!$F$1",
        "B2 <= Rate",
        "F1 >= B2:C2",
    ]
    book = book_of(tmp_path, subject_to=rules, names={"Cap": "F1", "Rate": "0.5"})
    expected = [
        "B2 <= 1000",
        "B2:C2 <= B3:C3",
        "B2:C2 >= F1",
        "B2 <= 2*Model!$F$1",
        "B2 <= Rate",
        "B2:C2 <= F1",
    ]
    assert texts(book) == expected


def test_a_name_may_list_several_areas(tmp_path):
    book = book_of(tmp_path, by="Plan", names={"Plan": "Model!$B$2,Model!$C$3"}, subject_to=["Plan <= B3:C3"])
    assert read_model(book, "Model").decision_count == 2
    assert texts(book) == ["B2 <= B3", "C3 <= C3"]


def test_cells_hidden_by_merges_are_left_out(tmp_path):
    merged = ["H1:I1", "H2:I2", "K1:L1"]
    book = book_of(tmp_path, by="H1:H2", maximize="K1:L1", merged=merged, subject_to=["H1:I2 >= B2:B3"])
    model = read_model(book, "Model")
    assert [cell.local() for cell in model.decision_cells()] == ["H1", "H2"]
    assert (model.objective.local(), texts(book)) == ("K1", ["H1 >= B2", "H2 >= B3"])


@pytest.mark.parametrize("by", ["H1:I2", "H1,I2"])
def test_a_decision_hidden_by_a_merge_is_named(tmp_path, by):
    with pytest.raises(InputError, match="decision cell I2 is hidden inside a merged cell"):
        read_model(book_of(tmp_path, by=by, merged=["H2:I2"]), "Model")


@pytest.mark.parametrize("sheet", ["It's, odd!", "计划 1", "A1", "a(b);c"])
def test_odd_sheet_names(tmp_path, sheet):
    book = book_of(tmp_path, sheet=sheet, by="B2,C3", subject_to=["E1 <= F1"])
    assert model_sheets(book) == [sheet]
    assert read_model(book, sheet).decisions == (Area.parse("B2", sheet), Area.parse("C3", sheet))
    assert texts(book, sheet) == constraint_lines(book, sheet) == ["E1 <= F1"]


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        ({"adj": "Model!$B$2,Model!#REF!"}, "decision cells refers to cells that have been deleted"),
        ({"opt": "#REF!$E$1"}, "objective refers to cells that have been deleted"),
        ({"rhs1": "2*Model!#REF!"}, r"Constraint 1 \(E1 <= 2\*#REF!\) refers"),
        ({"opt": "Model!$E$1:$E$2"}, "must be one cell, but it is E1:E2"),
        ({"lhs1": "Model!$B$2:$C$3", "rhs1": "Model!$F$1:$F$3"}, "4 cells on the left and 3 on the right"),
        ({"rel1": 9}, "Constraint 1 is not complete"),
        ({"num": 2}, "Constraint 2 is not complete"),
        ({"num": "1E+9"}, "count of constraints"),
        ({"adj": "Model!$B:$B"}, "all of B:B"),
        ({"adj": "Gone!$B$2"}, 'no sheet "Gone"'),
    ],
)
def test_a_broken_model_names_its_fault(tmp_path, solver, words):
    with pytest.raises(InputError, match=words):
        read_model(book_of(tmp_path, subject_to=["E1 <= F1"], solver=solver), "Model")


def test_a_sheet_that_only_opened_the_dialog_has_no_model():
    book = Snapshot.open(shared("book/WineNetwork.xlsx"))
    assert model_sheets(book) == ["Split1", "Split2", "Split3"]
    with pytest.raises(InputError, match="Split1, Split2, Split3"):
        choose_sheet(book, None, "Communities")


def test_saving_gives_the_names_that_excel_saved(tmp_path):
    source, sheet = shared("book/OrangeJuiceBlending.xlsx"), "Minimax Relaxed Quality"
    book = Snapshot.open(source)
    saved = apply_edits(
        source, model_edits(book, read_model(book, sheet), SIMPLEX), tmp_path / "out.xlsx"
    ).book
    before, after = saved_names(book, sheet), saved_names(saved, sheet)
    assert all(after[key] == before[key] for key in after.keys() & before.keys())
    assert before.keys() - after.keys() == {
        f"{part}{n}" for part in ("lhs", "rel", "rhs") for n in range(12, 17)
    }
    assert all(name.hidden for name in saved.names if name.name.startswith("solver_"))


@pytest.fixture(scope="module")
def plain_book(tmp_path_factory):
    return book_of(
        tmp_path_factory.mktemp("plain"), subject_to=["E1 <= F1"], names={"Cap": "F1", "Loop": "Loop"}
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("b2:c3≤$F$1", ["B2:C3 <= F1"]),
        ("0 <= B2:C3 <= 25", ["B2:C3 >= 0", "B2:C3 <= 25"]),
        ("40% => B2", ["B2 <= 0.4"]),
        ("B2:C3 = Binary", ["B2:C3 binary"]),
        ("B2, C3 int", ["B2 integer", "C3 integer"]),
        ("B2:C2 all different", ["B2:C2 alldifferent"]),
        ("E1 == cap", ["E1 = F1"]),
        ("E1 <= IF(f1>=2,F1,0)*2", ["E1 <= IF(Model!$F$1>=2,Model!$F$1,0)*2"]),
    ],
)
def test_typed_constraints(plain_book, line, expected):
    assert [rule.text("Model") for rule in parse_constraint(plain_book, "Model", line)] == expected


@pytest.mark.parametrize(
    "line",
    [
        "B2",
        "B2 < 5",
        "B2 <> 5",
        "1 <= 2",
        "B2+B3 <= 4",
        "B2 <= 1,000",
        "B2 <= lots",
        'B2 <= "a"',
        "B2 <= (",
        "Loop int",
    ],
)
def test_a_mistyped_constraint_is_quoted(plain_book, line):
    with pytest.raises(InputError, match="The constraint"):
        parse_constraint(plain_book, "Model", line)


PIECES = [
    *"()',;:!$= <>+-*\"[]{}%",
    "B2",
    "C3",
    "A:A",
    "Model!",
    "#REF!",
    "Cap",
    "Loop",
    "int",
    "1",
    "1E999",
    "SUM(",
    "é",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)


@settings(max_examples=400)
@given(left=scraps, sign=st.sampled_from(["<=", "=", " "]), right=scraps)
def test_any_typed_line_is_read_or_refused(plain_book, left, sign, right):
    with contextlib.suppress(InputError):
        rules = parse_constraint(plain_book, "Model", left + sign + right)
        assert rules
        assert all(isinstance(rule, Constraint) and rule.left.sheet == "Model" for rule in rules)


@settings(max_examples=400)
@given(key=st.sampled_from(["adj", "opt", "typ", "val", "num", "lhs1", "rel1", "rhs1"]), text=scraps)
def test_any_saved_name_is_read_or_refused(plain_book, key, text):
    name = DefinedName(f"solver_{key}", f"={text}", "Model")
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(InputError):
        patch.setitem(plain_book._names, name.key, name)
        model = read_model(plain_book, "Model")
        assert model.decision_count
        assert all(isinstance(rule.relation, Relation) for rule in model.constraints)


boxes = st.builds(Area.at, st.just("S"), *[st.integers(1, 6)] * 4)


@given(boxes, st.lists(boxes, max_size=3))
def test_what_is_left_of_an_area(area, holes):
    left = [cell for piece in without(area, holes) for cell in cells_of(piece)]
    assert sorted(left) == [cell for cell in cells_of(area) if not any(hole.overlap(cell) for hole in holes)]


def test_labels_come_from_the_cell_s_own_table(tmp_path):
    cells = {
        "A1": [["Plan", "Oak", "Ash"], ["Chairs"], ["Tables"]],
        "A5": [["Hours:", 7, "<=", 8]],
        "F9": 1,
        "G1": [["Cost"], [3]],
    }
    labels = Labels(Snapshot.open(model_book(tmp_path, cells)), "Model")
    named = [labels.cell(Area.parse(cell, "Model")) for cell in ("C3", "C2", "B5", "D5", "F9", "G2")]
    assert named == ["C3 (Tables, Ash)", "C2 (Chairs, Ash)", "B5 (Hours)", "D5 (Hours)", "F9", "G2 (Cost)"]
