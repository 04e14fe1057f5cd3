import subprocess
import sys

import numpy as np
import pytest
from openpyxl.worksheet.formula import DataTableFormula

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.file import apply_edits, run_tool
from datasmart_xl.workbook.edits import Format
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book
from tests.solver.books import model_book
from tests.support import shared
from tests.tools.sheets import Pressed

SHOP = {
    "A1": [
        ["Demand", "=ROUND(NORM.INV(RAND(),1000,200),0)"],
        ["Faults", "=RANDBETWEEN(0,6)"],
        ["=1+1", "=3*B1-2000-100*B2"],
        ["Rent", 900],
    ]
}
COSTS = {
    "A1": [["Build", "=NORM.INV(RAND(),100,20)"], ["Fit", "=50+10*RAND()"], ["Total", "=B1+B2"], ["Cap", 180]]
}


def found(folder, cells, **options):
    return run_tool("simulate", model_book(folder, cells), None, trials=2000, **options).details


def addresses(entries):
    return [entry["cell"].removeprefix("Model!") for entry in entries]


@pytest.mark.parametrize(("sheet", "chance", "first"), [("Budget", 0.217, "F5"), ("Correlated", 0.32, "B16")])
def test_a_budget_s_total_comes_first_and_its_flag_is_a_chance(tmp_path, sheet, chance, first):
    page = Pressed("simulate", shared("cases/budget.xlsx"), tmp_path, select=f"{sheet}!A1")
    total, flag = page.details["outputs"]
    assert (total["label"], total["target"], flag["cell"]) == ("Total cost", 1_600_000, f"{sheet}!B13")
    assert flag["chance"] == total["chance_above"] == pytest.approx(chance, abs=0.01)
    assert total["mean"] == pytest.approx(1_528_333, abs=3 * total["error"])
    assert page.details["tornado"][0]["cell"] == f"{sheet}!{first}"
    assert {"Structure", "Groundworks", "M&E"} <= {bar["label"] for bar in page.details["tornado"][:4]}
    assert (
        f"averages ${total['mean']:,.0f}, with a {flag['chance']:.0%} chance of going above $1,600,000"
        in page.said
    )
    assert not page.is_out_of_date


@pytest.mark.parametrize(
    ("last", "results", "target"),
    [
        ("=B3>B4", ["B3", "B5"], 180),
        ("=--(B4>=B3)", ["B3", "B5"], 180),
        ('=IF(B3>175,"Over","Fine")', ["B3", "B5"], 175),
        ("=IF(AND(B3>B4,B1>0),1,0)", ["B3", "B1", "B5"], 180),
        ("=MAX(0,B3-B4)", ["B3", "B5"], 180),
        ("=B1/B3", ["B3", "B5"], None),
        ('="It costs "&ROUND(B3,0)', ["B3"], None),
        ("=B3*1.2", ["B5", "B3"], None),
        ("=RAND()", ["B3"], None),
    ],
)
def test_the_amount_comes_before_what_restates_it(tmp_path, last, results, target):
    outputs = found(tmp_path, COSTS | {"B5": last})["outputs"]
    assert addresses(outputs) == results
    assert outputs[0].get("target") == target


@pytest.mark.parametrize("flag", ["=B2=0", "=B2<=0", "=IF(0>=B2,1,0)"])
def test_trials_that_equal_the_target_count_as_the_model_counts_them(tmp_path, flag):
    cells = {"A1": [["Gain", "=RAND()-0.3"], ["Balance", "=MAX(0,1000*B1)"], ["Broke", flag]]}
    assert "30% chance of falling as low as 0" in found(tmp_path, cells)["findings"][0]


def test_a_finish_date_is_spoken_of_as_a_date(tmp_path):
    path = model_book(
        tmp_path, {"A1": [["Days", "=RANDBETWEEN(1,20)"], ["Done", "=46000+B1"], ["Late", "=B2>46015"]]}
    )
    apply_edits(path, [Format(Area.parse("Model!B2"), "yyyy-mm-dd")], path)
    page = Pressed("simulate", path, tmp_path, trials=1280)
    assert "25% chance of being later than 2025-12-24" in page.said
    assert "days after the mean" in page.said


def test_a_verdict_in_words_is_a_chance(tmp_path):
    total, verdict = found(tmp_path, COSTS | {"A5": "State", "B5": '=IF(B3>175,"Over","Fine")'})["outputs"]
    assert (verdict["label"], verdict["chance"]) == ("State: Over", total["chance_above"])


def test_selected_inputs_lead_to_the_result_on_another_sheet(tmp_path):
    cells = COSTS | {"Plan!A1": [["Profit", "=300-Model!B3"]], "Other!A1": "=RAND()+RAND()+RAND()"}
    details = found(tmp_path, cells, select="Model!B1:B2")
    assert addresses(details["outputs"]) == ["Plan!B1", "B3"]
    assert details["outputs"][0]["worse"] == "lower"


def test_the_tornado_has_the_shares_of_variance_even_of_rare_and_u_shaped_effects(tmp_path):
    inputs = [["=IF(RAND()<0.02,50,0)"], ["=NORMINV(RAND(),0,2)"], ["=RAND()"], ['=IF(RAND()<0.5,"a","b")']]
    cells = {"A1": inputs, "A5": '=A1+A2^2+6*A3+IF(A4="a",8,0)'}
    tornado = run_tool("simulate", model_book(tmp_path, cells), None).details["tornado"]
    assert addresses(tornado) == ["A1", "A2", "A4", "A3"]
    assert [bar["share"] for bar in tornado] == pytest.approx([0.49, 0.32, 0.16, 0.03], abs=0.05)
    assert tornado[0]["swing"] == pytest.approx(50, abs=2)


def test_a_walk_is_driven_by_its_steps_and_not_by_its_last_position(tmp_path):
    cells = {"A1": 0, "B2": [[1], [5], [1], [1]], "A2:A5": "=A1+B2*NORM.S.INV(RAND())"}
    details = found(tmp_path, cells)
    assert addresses(details["outputs"]) == ["A5"]
    assert (addresses(details["tornado"])[0], details["tornado"][0]["share"]) == (
        "A3",
        pytest.approx(0.88, abs=0.03),
    )


@pytest.mark.parametrize("trials", [2000, 12_000])
def test_the_target_and_the_confidence_stay_live(tmp_path, trials):
    page = Pressed("simulate", model_book(tmp_path, SHOP | {"A3": "Profit"}), tmp_path, trials=trials)
    profit = page.details["outputs"][0]
    assert len(page.column("Profit", "trials")) == min(trials, 10_000)
    assert (profit["mean"], profit["sd"]) == pytest.approx((700, np.hypot(600, 200)), rel=0.01)
    assert f"{profit['chance_below']:.0%} chance of falling below 0." in page.said
    assert profit["chance_below"] == pytest.approx(0.135, abs=0.01)
    page.change("Target", 700)
    page.change("Confidence", 0.9)
    assert "50% chance of falling below 700." in page.said
    assert f"To be 90% sure, count on {profit['p10'] + 1e-9:,.0f}" in page.said


def test_a_changed_estimate_makes_the_page_out_of_date(tmp_path):
    page = Pressed("simulate", model_book(tmp_path, COSTS | {"B5": "=B3>B4"}), tmp_path, trials=100)
    page.change("Model!B4", 190)
    assert page.is_out_of_date


def test_refresh_simulates_the_changed_model_with_the_settings_that_were_typed(tmp_path):
    page = Pressed("simulate", model_book(tmp_path, COSTS | {"B5": "=B3>B4"}), tmp_path, trials=640)
    page.change("Confidence", 0.9)
    page.change("Model!B4", 155)
    page.press("refresh", select="Simulation!A1")
    assert "chance of going above 155" in page.said
    assert page.details["outputs"][0]["chance_above"] == pytest.approx(0.5, abs=0.02)
    assert "To be 90% sure" in page.said
    assert not page.is_out_of_date


def test_a_what_if_table_of_trials_is_not_the_result(tmp_path):
    table = {"D2": [[trial] for trial in range(50)], "E1": "=B3", "E2": DataTableFormula("E2:E51", r1="H1")}
    typed_book(
        tmp_path / "table.xlsx",
        {"B1": [["=RAND()"], ["=9*RAND()"], ["=B1+B2"]], "G1": "=AVERAGE(E2:E51)"} | table,
    )
    [result] = run_tool("simulate", tmp_path / "table.xlsx", None, trials=500).details["outputs"]
    assert result["sd"] == pytest.approx((82 / 12) ** 0.5, rel=0.01)


def test_trials_with_errors_are_counted_and_left_out(tmp_path):
    page = Pressed("simulate", model_book(tmp_path, {"B1": "=1/RANDBETWEEN(0,2)"}), tmp_path, trials=200)
    assert f"in {200 - len(page.column('B1', 'trials'))} of 200 trials" in page.said
    assert page.details["outputs"][0]["mean"] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    "formula", ["=RAND()<0.3", "=0*RAND()", "=RAND()>2", "=RANDBETWEEN(1,3)", "=RAND()/1E9"]
)
@pytest.mark.parametrize("trials", [2, 200])
def test_unusual_results_still_make_a_page(tmp_path, formula, trials):
    page = Pressed("simulate", model_book(tmp_path, {"B1": formula}), tmp_path, trials=trials)
    assert "B1" in page.details["findings"][0]


def test_the_book_s_prediction_intervals_get_a_fan_chart(tmp_path):
    source = shared("book/SwordForecasting.xlsx")
    page = Pressed("simulate", source, tmp_path, select="PredictionIntervals!A1", trials=2000)
    assert page.column("Result", "figures") == [str(month) for month in range(37, 49)]
    assert [page.column(side, "figures")[0] for side in ("P2.5", "P97.5")] == pytest.approx(
        [225, 266], abs=1.5
    )


def test_the_book_s_own_sheet_is_filled_as_its_macro_filled_it(tmp_path):
    source, path = shared("book/SwordForecasting.xlsx"), tmp_path / "out.xlsx"
    run_tool(
        "simulate", source, path, cells="PredictionIntervals!B53:B64", output="PredictionIntervals!A71:L1070"
    )
    before, after = (Snapshot.open(each) for each in (source, path))
    trials = np.array(after.rows(Area.parse("PredictionIntervals!A71:L1070")))
    assert trials[0, 0] != before.value("PredictionIntervals", 71, 1)
    bounds = [after.value("PredictionIntervals", row, 1) for row in (67, 66)]
    assert bounds == pytest.approx(np.quantile(trials[:, 0], [0.025, 0.975]))
    assert bounds == pytest.approx([225, 266], abs=2.5)


def test_trials_can_run_across(tmp_path):
    source = model_book(tmp_path, SHOP)
    outcome = run_tool("simulate", source, None, cells="B1:B2", trials=5, output="D1", direction="across")
    assert str(outcome.edits[0].area) == "Model!D1:H2"
    assert max(outcome.edits[0].rows[1]) <= 6 < min(outcome.edits[0].rows[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cells": "B4"}, "Nothing in Model!B4 depends on RAND"),
        ({"cells": "A1:B1"}, "A1 is text or an error in every trial"),
        ({"cells": "B:B"}, "the limit is 500"),
        ({"cells": "B1:B3", "trials": 1_000_000, "output": "D1"}, "at most 666,666 trials"),
        ({"cells": "B1:B3", "output": "D1:E9"}, "must be that wide or that tall"),
        ({"cells": "B3", "output": "B1"}, "overwrite the formula in Model!B1"),
    ],
)
def test_refusals(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        run_tool("simulate", model_book(tmp_path, SHOP), None, **options)


def test_listing_the_tools_does_not_load_the_compiler():
    script = "import sys, datasmart_xl.tools.core.registry as r; r.all_tools(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "scipy"} & set(loaded.split())


def test_many_small_inputs_have_no_leader_and_go_by_their_periods(tmp_path):
    weeks = [["Week", "Demand"], *([week, "=50*RAND()"] for week in range(1, 21))]
    details = found(tmp_path, {"A1": weeks, "D1": [["Sold", "=SUM(B2:B21)"]]})
    assert "No one input explains much of the spread" in details["findings"][-1]
    assert all(bar["label"].startswith("Demand at Week ") for bar in details["tornado"])


def test_a_side_result_s_errors_are_said_last_and_leave_the_main_result_whole(tmp_path):
    side = [["Root", "=SQRT(B1-100)"], ["Log", "=LN(B1-80)"]]
    details = found(tmp_path, COSTS | {"D1": side})
    assert "left out of its own figures. So did E2 (Log) in 3" in details["findings"][-1]
    assert details["outputs"][0]["mean"] == pytest.approx(155, abs=0.1)
