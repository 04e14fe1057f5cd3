"""The workbooks of an earlier release, taken from the repository's history, calculate with today's code."""

import subprocess
from pathlib import Path

import pytest

from datasmart_xl import CellError
from datasmart_xl.hosts.file import calculate
from datasmart_xl.workbook.snapshot import Snapshot

VERSION_0_2 = "0c53af46bac07085ac0b86f3437b1db4bdd4460e"
UNCHANGED = [
    "Tour",
    "1 Spreadsheet basics",
    "3 Text",
    "4 Optimisation",
    "6 Regression",
    "7 Ensembles",
    "9 Outliers",
]
# Their methods have been improved since, so their figures differ.
IMPROVED = ["2 Clustering", "8 Forecasting"]


def about(cell):
    return pytest.approx(cell, rel=1e-6, abs=1e-9) if isinstance(cell, float) else cell


@pytest.mark.parametrize("name", UNCHANGED + IMPROVED)
def test_a_workbook_of_version_0_2_still_calculates(name, tmp_path):
    command = ["git", "show", f"{VERSION_0_2}:workbooks/{name}.xlsx"]
    try:
        content = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("This copy of the project has no history.")
    (path := tmp_path / "old.xlsx").write_bytes(content)
    saved, calculated = Snapshot.open(path), calculate(path, tmp_path / "new.xlsx")
    assert not calculated.notes
    for sheet in saved.sheet_names:
        area = saved.sheet(sheet).used
        for then, now in zip(saved.rows(area), calculated.book.rows(area), strict=True):
            assert not any(isinstance(cell, CellError) for cell in now)
            if name in UNCHANGED:
                assert [cell or 0 for cell in now] == [about(cell or 0) for cell in then]
