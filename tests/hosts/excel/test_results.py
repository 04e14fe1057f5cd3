"""The list of columns, a question and Refresh, through the add-in's VBA."""

import pytest

from datasmart_xl.tools.sheets.watch import NOTICE
from tests.hosts.excel.simulator import Excel

pytestmark = pytest.mark.usefixtures("sample_tool")
ROWS = [["Shop", "Amount", "Staff"], *([f"Shop {at}", 10.5 * at, at % 5 + 2] for at in range(1, 13))]


@pytest.fixture
def excel():
    excel = Excel(spills=False)
    excel.fill(ROWS)
    return excel


def page(excel):
    return "\n".join(str(row[0]) for row in excel.values("A1:A50", "Largest"))


def test_columns_are_ticked_and_given_roles(excel):
    def user(dialog):
        if len(excel.dialogs) == 1:
            assert [dialog[f"tick_columns_{at}"]["value"] for at in range(3)] == [True, False, False]
            assert (dialog["tick_columns_1"]["caption"], dialog["role_columns_1"]["text"]) == (
                "Amount",
                "amount",
            )
            assert "field_roles" not in dialog.controls.by_name
            dialog["role_columns_2"].set["text"] = "category"
        dialog.press("all_columns" if len(excel.dialogs) == 1 else "ok")

    excel.user = user
    excel.click("largest")
    assert "columns Shop, Amount and Staff." in page(excel) and "read Staff as category" in page(excel)


def test_the_list_follows_a_table_that_is_picked(excel):
    excel.fill([["Shop", "Amount"], *(row[:2] for row in ROWS[1:])], "F1")
    excel.picks = [excel.range("F1:G13")]
    excel.user = lambda dialog: dialog.press("pick_data" if len(excel.dialogs) == 1 else "cancel")
    excel.click("largest")
    assert ["tick_columns_2" in each.controls.by_name for each in excel.dialogs] == [True, False]


def test_a_question_adds_its_field_to_the_dialog(excel):
    def user(dialog):
        assert ("field_refunds" in dialog.controls.by_name) == (len(excel.dialogs) == 2)
        if dialog.warning:
            assert dialog.warning == "Some amounts are below 0. Do they count?"
            assert dialog["field_refunds"].items == ["keep", "drop"]
            dialog.type(refunds="keep")
        dialog.press("ok")

    excel.fill([[-4]], "B3")
    excel.user = user
    excel.click("largest")
    assert excel.sheet_names == ["Sheet1", "Largest", "Largest rows"]


def test_refresh_and_restore(excel):
    excel.click("largest")
    charts = len(excel.charts)
    excel.fill([["Shop X", 999, 3]], "A14", "Sheet1")
    assert NOTICE in page(excel)
    before = page(excel)
    excel.click("refresh")
    assert "at Shop X" in page(excel) and NOTICE not in page(excel), excel.told
    assert (excel.book.active_sheet.name, len(excel.charts), excel.told) == ("Largest", charts, [])
    excel.click("restore")
    assert page(excel) == before
