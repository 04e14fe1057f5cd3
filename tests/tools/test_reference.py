"""The Help group: the generated pages, Examples and Self-test."""

import re
from dataclasses import replace

import lxml.html
import pytest

from datasmart_xl.bundle import bundled
from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.core.registry import all_functions
from datasmart_xl.hosts.file import run_tool
from datasmart_xl.tools.core.registry import all_tools
from datasmart_xl.tools.core.running import run
from datasmart_xl.tools.help import self_test
from datasmart_xl.tools.help.reference import pages
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book
from tests.support import ROOT


def test_the_reference_pages_are_current():
    stale = [name for name, text in pages().items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert not stale, "Run: python -m datasmart_xl.tools.help.reference docs"


def test_help_covers_everything_and_needs_no_network():
    page = lxml.html.parse(run(all_tools()["help"], None, {}).open_path).getroot()
    headings = {heading.text for heading in page.xpath("//h2 | //h3")}
    assert headings >= {*all_functions(), *(tool.label for tool in all_tools().values())}
    places = page.xpath("//@id")
    assert len(places) == len(set(places))
    assert {link for _, _, link, _ in page.iterlinks()} <= {f"#{place}" for place in places}


def test_the_flags_in_the_reference_are_the_command_lines(capsys, monkeypatch):
    from datasmart_xl.cli import exit_status

    monkeypatch.setenv("COLUMNS", "250")
    for section in pages()["ribbon.md"].split("\n## ")[1:]:
        exit_status(["run", re.search("Command line name: `(.+?)`", section)[1], "--help"])
        shown = capsys.readouterr().out
        assert [flag for flag in re.findall(r"\| `(--[\w-]+)`", section) if flag not in shown] == []


def test_examples_opens_a_copy_and_keeps_a_changed_one(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    tool = all_tools()["examples"]
    assert set(tool.options[0].choices) == {path.stem for path in bundled("workbooks").glob("*.xlsx")}
    first = run(tool, None, {}).open_path
    assert first.parent == tmp_path and run(tool, None, {}).open_path == first
    first.write_text("my work")
    second = run(tool, None, {}).open_path
    assert first.read_text() == "my work"
    assert second.read_bytes() == (bundled("workbooks") / "Tour.xlsx").read_bytes()


@pytest.mark.parametrize("wrong", [None, [[-1], [0], [1.01]], [["text"]], [[None]]])
def test_self_test_passes_only_what_is_right(tmp_path, monkeypatch, wrong):
    if wrong:
        right = self_test.Case("Right", "ZSCORE", ([[1], [2], [3]],), [[-1], [0], [1]])
        monkeypatch.setattr(self_test, "cases", lambda: [right, replace(right, name="Wrong", result=wrong)])
    path = typed_book(tmp_path / "book.xlsx", {})
    run_tool("self-test", path, path)
    [[summary]] = Snapshot.open(path).rows(Area.parse("'Self-test'!A2"))
    passed = f"All {len(self_test.cases())} cases pass."
    assert summary == ("1 of 2 cases FAIL. The first is: Wrong." if wrong else passed)
