"""The install step, the real xlwings DLL and the real COM server, under Wine."""

import shutil

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from pyopenvba.interpreter._values import VBAArray, type_name

from datasmart_xl.analytics.text.sentence_model import is_installed, model_folder
from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.hosts.excel.steps import steps_of
from datasmart_xl.setup.text_model import install_text_model
from datasmart_xl.workbook.edits import AddChart, AddSheet, Axis, Series, SetValues
from tests.hosts.excel import wine
from tests.hosts.excel.simulator import to_vba
from tests.support import ROOT, shared, shared_rows, unavailable

pytestmark = pytest.mark.wine
SCORES = ["table", [[-1.0], [0.0], [1.0]], [0.0]]


def on_windows(name, *arguments):
    if not wine.is_set_up():
        unavailable("Wine is not set up: run .ci/wine.sh")
    return wine.on_windows(f"tests.hosts.excel.windows_side:{name}", *arguments)


@pytest.mark.filterwarnings("ignore:Unknown extension")
def test_install_then_the_books_figures_through_the_com_server():
    offers = [row[7:] for row in shared_rows("book/WineKMC.csv")[1:]]
    wine_matrix = [[cell or 0.0 for cell in customer] for customer in zip(*offers, strict=True)]
    staff = shared_rows("book/CallCenter.csv")
    tweets = openpyxl.load_workbook(shared("book/Mandrill.xlsx"), read_only=True, data_only=True)

    def column(sheet, letter, count):
        return [[row[0].value] for row in tweets[sheet][f"{letter}2:{letter}{count + 1}"]]

    known = column("AboutMandrillApp", "A", 150) + column("AboutOther", "A", 150)
    labels = [["APP"]] * 150 + [["OTHER"]] * 150
    seen = on_windows(
        "install_and_call",
        [
            ["KMEANS_CENTERS", wine_matrix, 4.0],
            ["KMEANS_LABELS", wine_matrix, 4.0],
            ["NB_CLASSIFY", column("TestTweets", "C", 20), labels, known, "book"],
            ["HOLTWINTERS", shared_rows("book/SwordDemand.csv")],
            ["LOF", [row[1:] for row in staff], 5.0],
        ],
    )
    centres, clusters, classes, forecast, factors = (rows for _, rows, _ in seen["results"])
    nearest = np.array(centres)[np.array(clusters, int).ravel() - 1]
    assert ((np.array(wine_matrix) - nearest) ** 2).sum() <= 212.9
    truth = column("TestTweets", "B", 20)
    assert [number for number in range(1, 21) if classes[number - 1] != truth[number - 1]] == [19]
    assert [forecast[1][1], forecast[12][1]] == pytest.approx([245.44, 368.32], abs=0.01)
    assert factors[[row[0] for row in staff].index(143406)] == pytest.approx([1.970422], abs=1e-6)

    assert (seen["present without Excel"], seen["present"], seen["rewritten"]) == (False, True, False)
    assert seen["path"].endswith(r"\AppData\Roaming\Microsoft\Excel\XLSTART\DataSmart.xlam")
    assert [check for check in seen["from an awkward folder"] if not check["passed"]] == []
    assert seen["left"] == [False, "", ""]
    failed = [check for check in seen["checks afterwards"] if not check["passed"]]
    assert len(failed) == 5 and all(check["fix"] for check in failed)


def test_doctor_reads_offices_settings_from_the_registry():
    assert on_windows("office_settings") == [[True, True, True], [True, False, True], [False, False, True]]


def test_a_killed_server_is_replaced_and_a_second_client_never_notices(tmp_path):
    rows = np.random.default_rng(0).normal(size=(4000, 6)).tolist()
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("Data")
        for index, row in enumerate([list("abcdef"), *rows]):
            sheet.write_row(index, 0, row)

    seen = on_windows("recover", wine.windows_path(tmp_path / "book.xlsx"), ["KMEANS_SCAN", rows, 30.0])

    assert seen["call failed"] and seen["watching"] and seen["poll failed"]
    assert seen["bystander before"] == seen["after call"] == seen["bystander after"] == SCORES
    ended, told, done = seen["after job"]
    assert ended and "stopped before" in told[1] and done[0] == "done"
    _, [[_, reason]], places = seen["error"]
    assert "'Zoë 漢字'!B3" in reason and "#N/A" in reason and places == [0, 0, 0, 2015]
    assert seen["ended with its client"]


def test_pywin32_shapes_replies_as_the_simulator_does():
    def shape(value):
        if not isinstance(value, VBAArray):
            return type_name(value)
        if value.dimensions == 2:
            return "x".join(str(last + 1) for _, last in value.bounds)
        return "[" + "".join(shape(item) + " " for item in value.items) + "]"

    grids = [[[1]], [["a", CellError.NA]], [[None], [2**40]], [[1, 2], [True, 4]]]
    edits = [SetValues(Area.at("S", 1, 1, len(rows), len(rows[0])), rows) for rows in grids]
    cells = edits[-1].area
    edits.append(AddChart(cells, "line", "", [Series("a", cells, cells), Series("b", cells)], Axis(), Axis()))
    reply = ["edit", steps_of(edits), steps_of([AddSheet("a"), AddSheet("b")]), steps_of([])]
    assert on_windows("shape_in_basic", reply) == shape(to_vba(reply))


def test_the_text_model_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("DATASMART_XL_HOME", str(tmp_path / "José 漢字"))
    install_text_model(print)
    if not is_installed():
        unavailable("The text model could not be fetched")
    assert on_windows("classify_by_meaning", wine.windows_path(model_folder())) == "Delivery"


def test_the_installer_scripts(tmp_path):
    lone = shutil.copy(ROOT / "installer" / "install.cmd", tmp_path)
    paths = map(wine.windows_path, (ROOT / "installer", lone))
    refused, doctor, removed, again, left = on_windows("installer_scripts", *paths)
    assert refused[0] == 1 and "Unpack the whole download" in refused[1] and "not installed" in doctor[1]
    assert removed == again and removed[0] == 0 and left == ["notes.txt"]
