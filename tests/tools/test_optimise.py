import json
from itertools import takewhile

import highspy
import openpyxl
import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cli import exit_status
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.solver.saved import model_sheets, read_model, saved_names
from datasmart_xl.workbook.edits import Clear, SetName
from datasmart_xl.workbook.snapshot import Snapshot
from tests.solver.books import model_book
from tests.support import ROOT, shared
from tests.tools.sheets import Pressed

# Hillier and Lieberman's Wyndor Glass, whose Solver reports are widely printed.
CELLS = {
    "A1": [["Batches", "Doors", "Windows"], ["Make", 1, 1], ["Profit", 3, 5, "=SUMPRODUCT(B2:C2,B3:C3)"]],
    "A5": [
        ["Hours", None, None, "Used", "Free"],
        ["Plant 1", 1, 0, 0, 4],
        ["Plant 2", 0, 2, 0, 12],
        ["Plant 3", 3, 2, 0, 18],
    ],
    "D6:D8": "=SUMPRODUCT($B$2:$C$2,B6:C6)",
}
MODEL = {"maximize": "D3", "by": "B2:C2", "subject_to": ["D6:D8 <= E6:E8"]}


@pytest.fixture
def glass(tmp_path):
    return model_book(tmp_path, CELLS, **MODEL)


def read(path, address):
    return Snapshot.open(path).rows(Area.parse(address, "Model"))


def test_solve_writes_the_answer_and_restore_takes_it_back(glass):
    details = run_tool("solve", glass, glass).details
    assert [details[key] for key in ("status", "objective", "gap")] == ["optimal", 36, 0]
    assert read(glass, "B2:D3") == [[2, 6, None], [3, 5, 36]]
    run_tool("restore", glass, glass)
    assert read(glass, "B2:D3") == [[1, 1, None], [3, 5, 8]]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"subject_to": ["D6:D8 <= E6:E8", "B2 >= 5"]}, "infeasible", "D6 <= E6 (Plant 1, Used)"),
        ({"subject_to": ["D6 <= E6"]}, "unbounded", "C2 (Make, Windows)"),
        ({"solver": {"lhs1": "Model!#REF!"}}, "error", "#REF!"),
        ({"by": None}, "error", "no Solver model"),
    ],
)
def test_the_command_line_reports_no_answer_and_writes_nothing(tmp_path, capsys, change, status, words):
    path, out = model_book(tmp_path, CELLS, **MODEL | change), tmp_path / "out.xlsx"
    assert exit_status(["solve", str(path), "-o", str(out), "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert (printed["status"], printed["objective"], out.exists()) == (status, None, False)
    assert words in printed["message"]


def test_locked_decision_cells_are_refused(glass):
    book = openpyxl.load_workbook(glass)
    book["Model"].protection.sheet = True
    book.save(glass)
    outcome = run_tool("solve", glass, None)
    assert outcome.failed
    assert "B2 is locked" in outcome.message


def test_a_model_is_made_shown_and_changed_on_the_command_line(tmp_path, capsys):
    path = str(model_book(tmp_path, CELLS | {"Other!A1": 1}))
    made = [
        "--decisions",
        "B2:C2",
        "--objective",
        "D3",
        "--constraints",
        "D6:D8 <= E6:E8",
        "--constraints",
        "C2 <= E6*1.1",
    ]
    assert not exit_status(["model", path, "-o", path, *made])
    assert run_tool("solve", path, None).details["objective"] == pytest.approx(3 * (18 - 8.8) / 3 + 22)
    capsys.readouterr()
    assert not exit_status(["model", path])
    assert (
        "Maximise D3 by changing B2:C2\n  D6:D8 <= E6:E8\n  C2 <= Model!$E$6*1.1" in capsys.readouterr().out
    )
    assert not exit_status(["model", path, "-o", path, "--goal", "min"])
    model = read_model(Snapshot.open(path), "Model")
    assert (model.goal, len(model.constraints)) == ("min", 2)
    names = openpyxl.load_workbook(path)["Model"].defined_names
    assert (names["solver_lhs1"].value, names["solver_lhs1"].hidden) == ("Model!$D$6:$D$8", True)


def test_ok_on_the_dialog_leaves_each_of_the_book_s_models_alone():
    path = shared("book/OrangeJuiceBlending.xlsx")
    for sheet in model_sheets(Snapshot.open(path)):
        assert not run_tool("model", path, None, select=Area.at(sheet, 1, 1)).edits


def test_a_model_whose_decisions_are_on_another_sheet_stays_where_it_is(tmp_path):
    cells = {"Plan!A1": 0, "A1": "=2*Plan!A1"}
    path = model_book(tmp_path, cells, maximize="A1", by="Plan!A1", subject_to=["A1 <= 9"])
    run_tool("model", path, path, goal="value", target=5)
    assert model_sheets(Snapshot.open(path)) == ["Model"]
    assert run_tool("solve", path, None).details["objective"] == 5


@pytest.mark.parametrize(
    ("formula", "rule", "before", "after"),
    [
        ("=3*A1/2+A2", "A1:A2 binary", None, "2"),
        ("=A1*A2", "A1:A2 <= 4", None, "1"),
        ("=MAX(A1,A2)", "A1:A2 <= 4", None, "3"),
        ("=MAX(A1,A2)", "A1 <= 4", None, "1"),
        ("=2*A1+A2", "A1:A2 alldifferent", None, "3"),
        ("=BESSELJ(A1,1)", "A1 <= 4", None, "1"),
        ("=A1*A2", "A1 <= 4", "2", "1"),
        ("=A1+A2", "A1 <= 4", "3", "3"),
    ],
)
def test_a_model_is_saved_with_an_engine_on_which_solver_can_run_it(tmp_path, formula, rule, before, after):
    path = model_book(
        tmp_path, {"A1:A2": 1, "B1": formula}, maximize="B1", by="A1:A2", solver={"eng": before}
    )
    run_tool("model", path, path, constraints=rule)
    assert saved_names(Snapshot.open(path), "Model")["eng"] == after


def test_a_broken_model_can_be_put_right(tmp_path):
    path = model_book(tmp_path, CELLS, **MODEL, solver={"rhs1": "Model!#REF!"})
    with pytest.raises(InputError, match="D6:D8 <= #REF!"):
        run_tool("model", path, path)
    run_tool("model", path, path, constraints="D6:D8 <= E6:E8")
    assert run_tool("solve", path, None).details["objective"] == 36


def reported(made, ending, heading):
    """The columns of one of the tables on a report's sheet, by their headers."""
    sheet = made.book.sheet(f"{made.name} {ending}")
    headings, header, *body = made.book.rows(sheet.used)
    first = headings.index(heading)
    places = takewhile(lambda at: header[at] is not None, range(first, len(header)))
    return {header[at]: [row[at] for row in body if row[at] is not None] for at in places}


def test_the_sensitivity_report_has_the_textbook_s_figures(glass, tmp_path):
    made = Pressed("reports", glass, tmp_path)
    decisions, constraints = (reported(made, "sensitivity", part) for part in ("Decisions", "Constraints"))
    assert (decisions["Allowed increase"], decisions["Allowed decrease"]) == ([4.5, "no limit"], [3, 3])
    assert constraints["Name"] == [f"Plant {number}, Used" for number in (1, 2, 3)]
    assert constraints["Shadow price"] == [0, 1.5, 1]
    assert constraints["Allowed increase"] == ["no limit", 6, 6]
    assert constraints["Allowed decrease"] == [2, 6, 6]
    assert made.details["findings"][0] == "Profit comes to 36, the highest possible."
    assert read(made.path, "B2:C2") == [[1, 1]]


def test_a_bound_is_priced_as_a_reduced_cost(tmp_path):
    path = model_book(tmp_path, CELLS, **MODEL | {"subject_to": ["D6:D8 <= E6:E8", "C2 <= 5"]})
    made = Pressed("reports", path, tmp_path, report="sensitivity")
    assert made.column("Reduced cost", "sensitivity") == [0, 3]
    assert len(made.column("Constraint", "sensitivity")) == 3


def test_a_model_with_integers_gets_only_the_answer_report(tmp_path):
    path = shared("book/GunsAndButter.xlsx")
    made = Pressed("reports", path, tmp_path)
    assert (made.details["sheets"], made.details["objective"]) == (["Report", "Report answer"], 3020)
    assert reported(made, "answer", "Decisions")["Value"] == [6, 9]
    assert made.column("Slack", "answer") == [19, 16, 4.5, 0]
    assert "no sensitivity report" in made.said
    with pytest.raises(InputError, match="no sensitivity report"):
        run_tool("reports", path, None, report="sensitivity")


def test_a_value_out_of_reach_is_written_reported_and_swept_as_closest(tmp_path, capsys):
    path = model_book(tmp_path, CELLS, **MODEL | {"maximize": None, "reach": ("D3", 40)})
    assert "comes to 36, the closest it came to 40." in Pressed("reports", path, tmp_path).said
    swept = Pressed("sweep", path, tmp_path, cell="E8", values="-1; 18; 24")
    assert swept.table("Answers")["Status"] == ["infeasible", "closest", "optimal"]
    assert "At 1 of the 3 values, the target was not reached" in swept.said
    assert not exit_status(["solve", str(path), "-o", str(path), "--json"])
    assert (json.loads(capsys.readouterr().out)["status"], read(path, "B2:C2")) == ("closest", [[2, 6]])


@pytest.mark.parametrize(("tool", "options"), [("reports", {}), ("sweep", {"cell": "E6", "values": "4; 5"})])
def test_refresh_solves_the_same_model_again(tmp_path, tool, options):
    path = model_book(tmp_path, CELLS | {"Other!A1": 1}, **MODEL)
    apply_edits(path, [SetName("solver_adj", "=Other!$A$1", "Other", hidden=True)], path)
    made = Pressed(tool, path, tmp_path, **options)
    made.change("Model!E8", 24)
    made.press("refresh")
    assert "42" in made.details["findings"][0]


def test_a_report_under_uncertainty_gives_chances_and_no_shadow_prices(tmp_path):
    path = model_book(tmp_path, CELLS | {"E8": "=16+4*RAND()"}, **MODEL)
    made = Pressed("reports", path, tmp_path)
    assert made.table("Constraints at risk")["Trials that break it"][0] > 0
    assert "no sensitivity report, because RAND" in made.said
    assert "just one draw" in run_tool("export", path, None, file=str(tmp_path / "model.lp")).message


def test_sweep_reproduces_the_juice_frontier_in_one_click(tmp_path):
    path = shared("book/OrangeJuiceBlending.xlsx")
    frontier = dict(Snapshot.open(path).rows(Area.parse("Frontier!A3:B7")))
    answers = run_tool("sweep", path, None, select="'Relaxed Quality'!A1").details["answers"]
    found = {answer["value"]: answer["objective"] for answer in answers}
    assert {cost: found[cost] for cost in frontier} == pytest.approx(frontier, abs=1e-7)
    assert found[1_230_000] == 0
    # The book's last row is what Solver left behind on failing: the cheapest juice of all costs 1,117,400.
    assert found[1_110_000] is None


@pytest.mark.parametrize("values", ["12 to 24 step 6", "24; 12; 18", "12,18,24", "12, 18, 24", "G1:G4"])
def test_sweep_takes_values_as_people_give_them(tmp_path, values):
    path = model_book(tmp_path, CELLS | {"G1": [["Try"], [12], [18], [24]]}, **MODEL)
    answers = Pressed("sweep", path, tmp_path, cell="E8", values=values, record="B2,D6").table("Answers")
    assert (answers["Plant 3, Free"], answers["Profit"]) == ([12, 18, 24], [30, 36, 42])
    assert answers["Make, Doors"] == answers["Plant 1, Used"] == [0, 2, 4]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cell": "B2"}, "not a decision"),
        ({"cell": "E8", "values": "1 to 1E9 step 1"}, "at most 500"),
        ({"cell": "E8", "values": "1 to many"}, "values"),
        ({"cell": "E8", "values": "-5; -6"}, "None of the values has an answer"),
        ({"cell": "A1"}, "holds no number"),
    ],
)
def test_sweep_refuses_what_it_cannot_do(glass, options, words):
    with pytest.raises(InputError, match=words):
        run_tool("sweep", glass, None, **options)


@pytest.mark.parametrize("name", ["guns.lp", "guns.mps"])
def test_an_export_holds_the_rewritten_if_and_is_never_overwritten(tmp_path, name):
    path, file = shared("book/GunsAndButter.xlsx"), tmp_path / name
    run_tool("export", path, None, file=str(file))
    reader = highspy.Highs()
    reader.silent()
    reader.readModel(str(file))
    reader.run()
    assert reader.getObjectiveValue() == pytest.approx(3020)
    assert "x1_B4" in file.read_text()
    with pytest.raises(InputError, match="already exists"):
        run_tool("export", path, None, file=str(file))


def test_export_names_the_formula_that_is_not_linear(tmp_path):
    path = model_book(tmp_path, CELLS | {"D7": "=B2*C2"}, **MODEL)
    with pytest.raises(InputError, match=r"D7 \(Plant 2, Used\) is not"):
        run_tool("export", path, None, file=str(tmp_path / "no.lp"))


@pytest.mark.parametrize("file", ["1 Spreadsheet basics.xlsx", "4 Optimisation.xlsx"])
def test_the_companion_models_solve_again_to_their_saved_answers(tmp_path, file):
    book, wiped = Snapshot.open(ROOT / "workbooks" / file), tmp_path / "wiped.xlsx"
    models = [read_model(book, sheet) for sheet in model_sheets(book)]
    assert models
    apply_edits(book.path, [Clear(area) for model in models for area in model.decisions], wiped)
    for model in models:
        details = run_tool("solve", wiped, tmp_path / file, sheet=model.sheet, time_limit=120).details
        if "risk" in details:
            # The saved objective is that of one draw, so only the decision can be compared.
            found, saved = (each.rows(model.decisions[0]) for each in (Snapshot.open(tmp_path / file), book))
            assert (details["status"], found[0]) == ("best_found", pytest.approx(saved[0], rel=0.02))
        else:
            assert details["status"] == "optimal"
            assert details["objective"] == pytest.approx(book.rows(model.objective)[0][0])


def test_both_reports_show_the_same_one_of_several_best_answers(tmp_path):
    made = Pressed("reports", shared("book/OrangeJuiceBlending.xlsx"), tmp_path, sheet="Optimization Model")
    answer, priced = (reported(made, sheet, "Decisions") for sheet in ("answer", "sensitivity"))
    assert priced["Value"] == pytest.approx(answer["Value"], abs=1e-6)
    assert priced["Reduced cost"][0] == 10
    # Acid has the largest shadow price only because its limit is 0.01.
    assert "E20 = E21 (Total Ordered). At its shadow price, 1% more raises" in made.details["findings"][2]
