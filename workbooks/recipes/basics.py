"""A farm shop's till roll: lookups, summaries and a first Solver model."""

import numpy as np

from datasmart_xl.cells.values import Rows
from datasmart_xl.tools.buttons.restore import RECORD_NAME
from datasmart_xl.workbook.edits import Axis, ColorScale, DeleteName, Edit, Series, SetFormula
from datasmart_xl.workbook.snapshot import Snapshot
from workbooks.companion import Companion, Press
from workbooks.layout import Page

# Name, shelf, price, margin, kilograms, and how often it sells.
_PRODUCTS = (
    ("Apple juice", "Drinks", 3.5, 0.45, 1.1, 9),
    ("Blue cheese", "Dairy", 7.25, 0.3, 0.25, 4),
    ("Butter", "Dairy", 3.25, 0.2, 0.25, 8),
    ("Chutney", "Larder", 4.75, 0.55, 0.5, 5),
    ("Cider", "Drinks", 5.5, 0.5, 1.25, 7),
    ("Fudge", "Bakery", 4.0, 0.4, 0.15, 4),
    ("Honey", "Larder", 8.5, 0.35, 0.6, 6),
    ("Oatcakes", "Bakery", 2.75, 0.5, 0.2, 3),
    ("Plum jam", "Larder", 4.25, 0.6, 0.55, 6),
    ("Sourdough", "Bakery", 4.5, 0.55, 0.8, 14),
)
_SALES = 300


def _data() -> dict[str, Rows]:
    rng = np.random.default_rng(1)
    odds = np.array([product[-1] for product in _PRODUCTS])
    sold = rng.choice(len(odds), _SALES, p=odds / odds.sum())
    days = np.sort(rng.choice(3, _SALES, p=[0.25, 0.45, 0.3]))
    sales = [
        [("Friday", "Saturday", "Sunday")[day], _PRODUCTS[index][0], int(rng.geometric(0.6))]
        for day, index in zip(days, sold, strict=True)
    ]
    return {
        "Sales": [["Day", "Product", "Quantity"], *sales],
        "Products": [
            ["Product", "Shelf", "Price", "Margin", "Kilograms"],
            *(list(row[:-1]) for row in _PRODUCTS),
        ],
    }


def _summary(_: Snapshot) -> list[Edit]:
    note = (
        "SUMIFS does what a PivotTable would, and follows the Sales sheet as it changes. VLOOKUP fetches "
        "each product's price and margin. The shading is a colour scale."
    )
    page = Page("Summary", "What sold", note, (16, 11, 11, 11, 11, 11, 11, 11))
    page.header("A4:H4", ["Product", "Friday", "Saturday", "Sunday", "Units", "Price", "Takings", "Profit"])
    page.put("A5:A14", "=Products!A2")
    page.put("B5:D14", "=SUMIFS(Sales!$C$2:$C$5000,Sales!$B$2:$B$5000,$A5,Sales!$A$2:$A$5000,B$4)")
    page.put("E5:E14", "=SUM(B5:D5)")
    page.put("F5:F14", "=VLOOKUP(A5,Products!$A$2:$E$11,3,FALSE)", "0.00")
    page.put("G5:G14", "=E5*F5", "#,##0.00")
    page.put("H5:H14", "=G5*VLOOKUP(A5,Products!$A$2:$E$11,4,FALSE)", "#,##0.00")
    page.put("A15", "Total", bold=True)
    page.put("B15:E15", "=SUM(B5:B14)", bold=True)
    page.put("G15:H15", "=SUM(G5:G14)", "#,##0.00", bold=True)
    page.edits.append(ColorScale(page.at("B5:D14")))
    profit = Series("Profit", page.at("H5:H14"), page.at("A5:A14"))
    page.chart("A17:H33", "column", "Profit by product", [profit], Axis("Product"), Axis("Profit", "#,##0"))
    return page.edits


def _formulas(_: Snapshot) -> list[Edit]:
    note = "Select an answer to see how it is worked out. These few functions carry all the other workbooks."
    page = Page("Formulas", "Formulas worth knowing", note, (44, 14, 62))
    page.header("A4:C4", ["Question", "Answer", "How"])
    questions = [
        ("What is the highest profit?", "=MAX(Summary!H5:H14)", "MAX looks down a range."),
        (
            "Where in the list is it?",
            "=MATCH(B5,Summary!H5:H14,0)",
            "MATCH gives a position; 0 asks for an exact match.",
        ),
        ("Which product is that?", "=INDEX(Summary!A5:A14,B6)", "INDEX gives the entry at a position."),
        ("What does it cost?", "=OFFSET(Summary!F4,B6,0)", "OFFSET steps down and across from a cell."),
        (
            "What is the second lowest profit?",
            "=SMALL(Summary!H5:H14,2)",
            "SMALL and LARGE rank without sorting.",
        ),
        (
            "How many sales were of 3 or more?",
            '=COUNTIF(Sales!C2:C5000,">=3")',
            "COUNTIF counts the cells that pass a test.",
        ),
        (
            "How many kilograms left the shop?",
            "=SUMPRODUCT(Summary!E5:E14,Products!E2:E11)",
            "SUMPRODUCT multiplies two lists and adds up.",
        ),
    ]
    for row, line in enumerate(questions, 5):
        for column, content in zip("ABC", line, strict=True):
            page.put(f"{column}{row}", content)
    page.put("A12", "What did the larder shelf take?")
    page.edits.append(
        SetFormula(page.at("B12"), '=SUM(IF(Products!B2:B11="Larder",Summary!G5:G14))', "array")
    )
    page.put("C12", "An array formula runs IF down a whole range at once.")
    page.look("B5:B12", align="center")
    page.look("B4", align="center")
    page.look("C4", align="left")
    for cell in ("B5", "B8", "B9", "B11", "B12"):
        page.look(cell, number_format="#,##0.00")
    return page.edits


def _hamper(_: Snapshot) -> list[Edit]:
    note = (
        "Fill a gift hamper whose shelf prices add up to exactly its ticket, within the courier's weight "
        "limit, for the most profit. Change a yellow cell and press Solve: it fills the blue cells. Press "
        "Model to see how."
    )
    page = Page("Hamper", "The most profitable hamper", note, (20, 12, 12, 12, 12, 12))
    page.header("A4:F4", ["Product", "Units", "At most", "Price", "Kilograms", "Profit"])
    page.put("A5:A14", "=Products!A2")
    page.decisions("B5:B14", "0")
    page.given("C5:C14", 3)
    page.put("D5:D14", "=B5*Products!C2", "0.00")
    page.put("E5:E14", "=B5*Products!E2", "0.00")
    page.put("F5:F14", "=D5*Products!D2", "0.00")
    page.put("A15:A16", ["Hamper", "Ticket and limit"], bold=True)
    page.put("D15:F15", "=SUM(D5:D14)", "0.00", bold=True)
    page.given("D16:E16", [60, 5], "0.00")
    units = Series("Units", page.at("B5:B14"), page.at("A5:A14"))
    page.chart("A18:F33", "column", "What goes in", [units], Axis("Product"), Axis("Units"))
    return page.edits


COMPANION = Companion(
    "1 Spreadsheet basics.xlsx",
    "Spreadsheet basics and a first model",
    "A farm shop kept one weekend's till roll. A handful of formulas show what earns its place on the "
    "shelves, and one press of Solve designs the Christmas hamper.",
    [
        ("Sales", "One row a sale. Sort it, filter it, or paste your own over it."),
        ("Products", "Each product's price, margin and weight."),
        ("Summary", "Units by product and day, with takings and profit."),
        (
            "Formulas",
            "MATCH, INDEX, OFFSET, SMALL, SUMPRODUCT and an array formula, each answering a question.",
        ),
        (
            "Hamper",
            "A model has an objective, decision cells and constraints. Clear the blue cells and press Solve.",
        ),
    ],
    _data,
    [
        _summary,
        _formulas,
        _hamper,
        Press(
            "model",
            {
                "decisions": "Hamper!B5:B14",
                "objective": "Hamper!F15",
                "constraints": ["D15 = D16", "E15 <= E16", "B5:B14 <= C5:C14", "B5:B14 integer"],
            },
        ),
        Press("solve"),
        lambda _: [DeleteName(RECORD_NAME)],
    ],
)
