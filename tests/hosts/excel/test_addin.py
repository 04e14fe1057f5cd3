"""The built DataSmart.xlam, against the limits of VBA and of the ribbon."""

import io
import re
import tomllib
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.formula._calc.catalog import is_excel_function
from pyopenvba.integrity import check_file
from pyvbaanalysis import analyze_office_file
from pyvbaanalysis.lexer.keyword_table import RESERVED_IDENTIFIERS

from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.excel import addin, generated
from datasmart_xl.tools.core.registry import all_tools
from tests.hosts.excel.simulator import Excel, built, from_vba, shipped_modules
from tests.support import ROOT

# Excel shows no icon for an unknown id. Look a new one up in an imageMso gallery before adding it here.
KNOWN_ICONS = set((ROOT / "tests/hosts/excel/icons.txt").read_text().split())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / addin.FILE_NAME
    path.write_bytes(built())
    return path


@pytest.fixture(scope="module")
def ribbon():
    with zipfile.ZipFile(io.BytesIO(built())) as package:
        links = etree.fromstring(package.read("_rels/.rels"))
        (target,) = [link.get("Target") for link in links if link.get("Type").endswith("/ui/extensibility")]
        return etree.fromstring(package.read(target))


def test_the_package_is_whole_and_holds_every_source(path):
    assert not check_file(path).issues
    with ExcelFile(path) as book:
        assert book.validate() == []
        assert [form.name for form in book.forms()] == ["ToolDialog"]
        assert {reference.name for reference in book.references()} == {"stdole", "Office", "MSForms"}
        for name, source in addin.sources().items():
            assert book.get_module(name.split(".")[0]).replace("\r\n", "\n").endswith(source)


def test_the_linter_finds_nothing(path):
    found = analyze_office_file(path)
    assert {"Bridge", "CellFunctions", "ToolDialog"} <= set(found)
    assert [(module, each.message) for module, problems in found.items() for each in problems] == []


def test_a_changed_or_damaged_file_is_not_current(path, tmp_path, monkeypatch):
    assert addin.is_current(path)
    (tmp_path / "damaged").write_bytes(built()[:500])
    assert not addin.is_current(tmp_path / "damaged") and not addin.is_current(tmp_path / "missing")
    monkeypatch.setattr(addin.generated, "ribbon_groups", dict)
    assert not addin.is_current(path)


def test_every_tool_has_a_button_whose_callback_exists(ribbon):
    buttons = ribbon.findall(".//{*}button")
    assert sorted(button.get("tag") for button in buttons) == sorted(all_tools())
    assert [button.get("size") for button in buttons] == ["large"] * 10 + ["normal"] * (len(buttons) - 10)
    ids = [element.get("id") for element in ribbon.iter() if element.get("id")]
    assert len(set(ids)) == len(ids) and all(re.fullmatch(r"[A-Za-z]\w*", each) for each in ids)
    for button in buttons:
        module, name = button.get("onAction").split(".")
        assert f"Public Sub {name}(control As IRibbonControl)" in shipped_modules()[module][1]
        assert 0 < len(button.get("supertip")) <= 1024


def test_each_button_has_a_known_icon_of_its_own(ribbon):
    icons = [button.get("imageMso") for button in ribbon.iter("{*}button")]
    assert set(icons) <= KNOWN_ICONS
    assert len(set(icons)) == len(icons)


def test_sources_keep_within_the_limits_of_vba():
    for name, source in addin.sources().items():
        assert source.isascii() and "\nOption Explicit\n" in source, name
        assert max(map(len, source.splitlines())) <= 1023, name
        assert not re.search(r"(?:.* _\n){25}", source), name
        assert not re.search(r"Declare (?!PtrSafe)(Function|Sub)", source), name
    for function in all_functions().values():
        assert 1 <= len(function.parameters) <= 60
        # Past this, Insert Function loses the arguments.
        assert sum(len(parameter.name) + 2 for parameter in function.parameters) <= 254
    # Excel has room for 18 categories, for all add-ins together.
    assert len({function.category for function in all_functions().values()}) <= 10


def test_no_function_is_named_like_something_else():
    written = "".join(source for name, source in addin.sources().items() if name != "CellFunctions.bas")
    taken = {name.upper() for name in [*shipped_modules(), *re.findall(r"(?:Sub|Function) (\w+)", written)]}
    for name in all_functions():
        assert name not in taken and name.lower() not in RESERVED_IDENTIFIERS and not is_excel_function(name)
        assert not re.fullmatch(r"[A-Z]{1,3}\d+|R\d*C\d*", name)


def test_the_bridge_names_the_pinned_xlwings():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (pinned,) = re.findall(r"xlwings==([\d.]+)", " ".join(needs))
    assert set(re.findall(r"xlwings\d\d-([\d.]+)\.dll", addin.sources()["Platform.bas"])) == {pinned}


def test_reserved_words_are_renamed_as_parameters():
    assert [word for word in RESERVED_IDENTIFIERS if generated.parameter_name(word) == word] == []
    assert generated.parameter_name("scenarios", "SCENARIOS") == "scenarios_"
    assert generated.parameter_name("data", "LOF") == "data"


@given(st.text(st.characters(max_codepoint=0xD7FF), max_size=20))
def test_any_text_survives_as_a_vba_literal(text):
    app = ExcelApplication()
    app.add_workbook()
    assert generated.literal(text).isascii() and app.evaluate(generated.literal(text)) == text


def test_every_function_gets_help_of_at_most_255_characters():
    excel = Excel()
    excel.app.run("DescribeFunctions")
    for (_, macro, summary, category, hints), function in zip(
        excel.calls, all_functions().values(), strict=True
    ):
        assert (macro, category) == (f"'DataSmart.xlam'!{function.name}", f"DataSmart {function.category}")
        assert len(from_vba(hints)) == len(function.parameters)
        assert all(0 < len(text) <= 255 for text in (summary, *from_vba(hints)))


def test_long_help_is_cut_before_its_default():
    function = all_functions()["ZSCORE"]
    centre = function.parameters[1]
    wordy = replace(centre, details=replace(centre.details, help="word " * 90))
    assert 'ChrW(8230) & " Default: ""mean""."' in generated.help_module(
        [replace(function, parameters=(wordy,))]
    )
