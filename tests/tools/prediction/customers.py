"""A small table of customers, and a workbook of any sheets."""

import numpy as np
import xlsxwriter

from datasmart_xl.cells.values import DateSerial
from tests.tools.sheets import Pressed


def customers(count=90, seed=0):
    random = np.random.default_rng(seed)
    age, visits = random.integers(18, 70, count), random.poisson(5, count)
    left = np.where(visits + random.normal(0, 2, count) < 4, "Yes", "No")
    columns = [range(1, count + 1), age, left, random.choice(["=East", "West"], count), visits]
    columns += [
        [f"Person {number}" for number in range(count)],
        (age * 3 + random.normal(0, 9, count)).round(2),
    ]
    header = ["ID", "Age", "Churned", "Region", "Visits", "Full name", "Spend"]
    return [header, *map(list, zip(*(np.asarray(column).tolist() for column in columns), strict=True))]


def workbook(folder, **sheets):
    with xlsxwriter.Workbook(folder / "book.xlsx", {"strings_to_formulas": False}) as book:
        as_date = book.add_format({"num_format": "yyyy-mm-dd"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows):
                for across, cell in enumerate(row):
                    sheet.write(down, across, cell, as_date if isinstance(cell, DateSerial) else None)
    return folder / "book.xlsx"


def press(tool, path, **options):
    return Pressed(tool, path, path.parent, **options)
