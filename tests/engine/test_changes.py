"""Recalculating after changes gives what calculating the changed workbook from nothing gives."""

import random

import pytest

from datasmart_xl.cells.addresses import Area
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.hosts.file import apply_edits, calculate
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book

SHEETS = ["Data", "It's 2", "Sum!"]
HEIGHT, WIDTH = 9, 7


def random_workbook(draw):
    """Column A holds numbers, and each later column reads only columns to its left, on any sheet."""
    cells = {}
    for sheet in SHEETS:
        cells[str(Area.at(sheet, 1, 1))] = [[draw.randint(1, 99)] for _ in range(HEIGHT)]
        for column in range(2, WIDTH + 1):

            def earlier(row, height=1, column=column):
                return Area.at(draw.choice(SHEETS), row, draw.randrange(1, column), height).reference()

            size = f"3+MOD({Area.at(draw.choice(SHEETS), 1, 1).reference()},6)"
            if draw.random() < 0.3:
                cells[str(Area.at(sheet, 1, column))] = (
                    f"=ZSCORE(OFFSET({earlier(1)},0,0,{size})*1+ROW(OFFSET($A$1,0,0,{size}))/7)"
                )
                continue
            choices = [
                lambda row: f"={earlier(row)}+{earlier(draw.randint(1, HEIGHT))}",
                lambda row: f"=SUM({earlier(1, row)})",
                lambda row: f"=COUNT({earlier(1, HEIGHT)})",
                lambda row: f"=SUM(OFFSET({earlier(1)},1,0,{row}))",
                lambda row: f'=INDIRECT("{earlier(row)}")*2',
                lambda row: f"=MAX(ZSCORE({earlier(1, HEIGHT)}*1+ROW(A1:A{HEIGHT})/7))",
            ]
            cells[str(Area.at(sheet, 1, column))] = [
                [draw.choice(choices)(row)] for row in range(1, HEIGHT + 1)
            ]
    return cells


def everything(reader, sheets=SHEETS):
    return [
        cell for sheet in sheets for row in reader.rows(Area.at(sheet, 1, 1, HEIGHT, WIDTH)) for cell in row
    ]


@pytest.mark.parametrize("seed", range(6))
def test_after_any_changes(tmp_path, seed):
    draw = random.Random(seed)
    cells = random_workbook(draw)
    calculate(saved := typed_book(tmp_path / "saved.xlsx", cells), saved)
    calculator = Calculator(Snapshot.open(saved))
    for _ in range(3):
        cell, number = Area.at(draw.choice(SHEETS), draw.choice([1, 1, 4]), 1), draw.randint(1, 99)
        cells[str(cell)] = [[number], *cells[str(cell)][1:]] if cell.top == 1 else number
        fresh = Calculator(Snapshot.open(typed_book(tmp_path / "fresh.xlsx", cells)))
        calculator.set(cell.sheet, cell.top, cell.left, number)
        probe = draw.choice(SHEETS), draw.randint(1, HEIGHT), draw.randint(1, WIDTH)
        assert calculator.value(*probe) == pytest.approx(fresh.value(*probe))
        assert not apply_edits(saved, [SetValues(cell, [[number]])], saved).notes
        assert everything(Snapshot.open(saved)) == pytest.approx(everything(fresh))
    assert everything(calculator) == pytest.approx(everything(fresh))


def test_large_blocks_and_arrays_reach_the_formulas_that_read_them(tmp_path):
    calculator = Calculator(Snapshot.open(typed_book(tmp_path / "b.xlsx", {"D1": [["=SUM(A:A)", "=B1500"]]})))
    block, results = Area.parse("Data!A1:A2000"), Area.parse("Data!D1:E1")
    assert calculator.rows(results) == [[0, 0]]
    calculator.set_rows(block, [[1]] * 2000)
    calculator.set_formula(block.part(0, 1, None, 1), "=A1:A2000*2", "array", values=[[7]] * 2000)
    assert calculator.rows(results) == [[2000, 7]]
    calculator.set("Data", 1500, 1, 5)
    assert calculator.rows(results) == [[2004, 10]]
