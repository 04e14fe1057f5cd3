import numpy as np

from datasmart_xl.hosts.file import run_tool
from datasmart_xl.workbook.edits import AddChart
from tests.tools.sheets import workbook_of


def test_bars_of_like_height_start_at_zero(tmp_path):
    points = np.random.default_rng(0).normal(size=(51, 3)) + 20 * (np.arange(51) < 27)[:, None]
    source = workbook_of([["a", "b", "c"], *points.tolist()], tmp_path)
    edits = run_tool("segment", source, tmp_path / "made.xlsx").edits
    assert [edit.y.minimum for edit in edits if isinstance(edit, AddChart) and edit.kind == "column"] == [0]
