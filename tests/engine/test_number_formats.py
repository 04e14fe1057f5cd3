"""TEXT. The expected texts follow Excel's documented format codes; LibreOffice shows the same numbers."""

import random

import pytest

from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.calculator import Calculator
from datasmart_xl.engine.ironcalc.stand_ins.number_formats import formatted
from datasmart_xl.errors import InputError
from datasmart_xl.workbook.snapshot import Snapshot
from tests.files import typed_book

SHOWN = [
    (5, "£#,##0.00", "£5.00"),
    (-5, "[$€-407]0.00", "-€5.00"),
    (-1, "$#,##0", "-$1"),
    (1_250_000, '$0.0,,"M"', "$1.3M"),
    (1.005, "0.00;0", "1.01"),
    (-1234.5, "#,##0;(#,##0)", "(1,235)"),
    (-5, "0;", ""),
    (0, '0;-0;"nil"', "nil"),
    (5, "0,000", "0,005"),
    (0.5, "#.##", ".5"),
    (3, "0.0x", "3.0x"),
    (5_551_234_567, "(000) 000-0000", "(555) 123-4567"),
    (999_999, "0.0E+00", "1.0E+06"),
    (12_345, "##0.0E+0", "12.3E+3"),
    (1500, '[>1000]0.0,"k";0', "1.5k"),
    (-50, '[>1000]0.0,"k";0', "-50"),
    (12.5, "@", "12.5"),
    (123_456_789_012, "General", "1.23457E+11"),
    ("fig", '0;0;0;"a "@', "a fig"),
    (0.0423, "mm:ss", "00:55"),
    (0.0423, "hh:mm:ss.00", "01:00:54.72"),
    (1.6, "[h]:mm", "38:24"),
    (45322.75, "[$-409]dddd, mmm d h:mm AM/PM", "Wednesday, Jan 31 6:00 PM"),
    (0, "dd.mm.yyyy", "00.01.1900"),
    (-1, "dd.mm.yyyy", CellError.VALUE),
]


def texts(folder, cases):
    """What TEXT gives with each format typed into the formula, and with the format in a cell."""
    rows = [
        [value, code, f'=TEXT(A{row},"{code.replace(chr(34), chr(34) * 2)}")', f"=TEXT(A{row},B{row})"]
        for row, (value, code) in enumerate(cases, 1)
    ]
    calculator = Calculator(Snapshot.open(typed_book(folder / "b.xlsx", {"A1": rows})))
    return calculator.evaluate(f"=C1:D{len(rows)}")


def test_text_shows_what_the_format_says(tmp_path):
    assert texts(tmp_path, [case[:2] for case in SHOWN]) == [[shown, shown] for *_, shown in SHOWN]


def test_the_formats_that_are_left_to_ironcalc_agree_with_the_stand_in(tmp_path):
    chance = random.Random(0)
    numbers = [
        (round(chance.uniform(-1, 1) * 10 ** chance.randint(-2, 9), chance.randint(0, 4)), code)
        for code in ("0", "000", "0.00", "#,##0", "$#,##0.00", "0%", "0.0%")
        for _ in range(60)
    ]
    numbers += [(value, code) for value in (-1, -0.999, -0.01, 0, 99.995) for _, code in numbers[::60]]
    dates = [
        (chance.uniform(61, 60_000), code)
        for code in ("yyyy-mm-dd", "d/m/yy h:mm", "dddd, mmmm d", "ddd mmm", "hh:mm:ss", "dd-mm hh:mm")
        for _ in range(15)
    ]
    expected = [formatted(float(value), code) for value, code in numbers + dates]
    assert [typed for typed, _ in texts(tmp_path, numbers + dates)] == expected


@pytest.mark.parametrize(("code", "named"), [("# ?/?", "fractions"), ("[$-407]mmmm", "another language")])
def test_other_formats_are_refused_by_name(tmp_path, code, named):
    with pytest.raises(InputError, match=named):
        texts(tmp_path, [(45322.5, code)])
