"""A coffee roaster's house blend, from the plain linear model to a decision under uncertainty."""

from collections.abc import Callable, Sequence

import numpy as np

from datasmart_xl.cells.values import Rows
from datasmart_xl.tools.buttons.restore import RECORD_NAME
from datasmart_xl.tools.sheets import styles
from datasmart_xl.workbook.edits import Axis, DeleteName, Edit, Series, SetFormula
from datasmart_xl.workbook.snapshot import Snapshot
from workbooks.companion import Companion, Press
from workbooks.layout import Page

_FARMS = (
    "Altamar",
    "Bellvale",
    "Cerro Azul",
    "Dunmore",
    "El Faro",
    "Fern Hill",
    "Gran Sol",
    "Highgate",
    "Isla Roja",
)
_MONTHS = ("April", "May", "June")
_QUALITIES = ("Acidity", "Body", "Bitterness")
_TARGETS = ((5.0, 5.8), (5.6, 6.4), (3.4, 4.2))
_WIDTHS = (24, 12, 12, 12, 12, 12, 12)
_TONNES = '#,##0.0;-#,##0.0;"–"'
_COST_LIMIT = 520_000
_RULES = ("B18:D18 = B19:D19", "E9:E17 <= F9:F17", *(f"E22:E24 <= {m}22:{m}24 <= F22:F24" for m in "BCD"))

Step = Press | Callable[[Snapshot], Sequence[Edit]]


def _data() -> dict[str, Rows]:
    """Cheap beans are bitter, and vary more from sack to sack."""
    rng = np.random.default_rng(4)
    grade = rng.permutation(np.linspace(0, 1, len(_FARMS)))
    stock = 5 * rng.integers(5, 12, len(grade))
    price = 50 * np.round((2600 + 3000 * grade + rng.normal(0, 200, len(grade))) / 50)
    means = (
        np.array([3.6, 6.8, 6.6])
        + np.outer(grade, [3, -1.6, -4.4])
        + rng.normal(0, [0.8, 1, 0.4], (len(grade), 3))
    )
    spreads = (0.9 - 0.55 * grade)[:, None] * rng.uniform(0.7, 1.3, means.shape)
    header = ["Farm", "Tonnes on offer", "Price a tonne", *_QUALITIES, *(f"{name} SD" for name in _QUALITIES)]
    numbers = np.column_stack([stock, price, means.round(1), spreads.round(2)]).tolist()
    return {
        "Beans": [header, *([farm, *row] for farm, row in zip(_FARMS, numbers, strict=True))],
        "Taste": [
            ["Quality", "Lowest", "Highest"],
            *([q, *t] for q, t in zip(_QUALITIES, _TARGETS, strict=True)),
        ],
    }


def _solved(page: Page, objective: str, decisions: str, constraints: Sequence[str]) -> list[Step]:
    model = {"decisions": f"'{page.name}'!{decisions}", "objective": page.at(objective), "goal": "min"}
    return [
        lambda _: page.edits,
        Press("model", {**model, "constraints": list(constraints)}),
        Press("solve", {"sheet": page.name}),
    ]


def _blend(name: str, title: str, note: str) -> Page:
    page = Page(name, title, note, _WIDTHS)
    page.put("A4", "Total cost", bold=True)
    page.put("B4", "=SUMPRODUCT(E9:E17,Beans!C2:C10)", "#,##0", bold=True)
    page.header("A8:F8", ["Tonnes to buy", *_MONTHS, "Total", "On offer"])
    page.put("A9:A17", "=Beans!A2")
    page.decisions("B9:D17", _TONNES)
    page.put("E9:E17", "=SUM(B9:D9)", _TONNES)
    page.put("F9:F17", "=Beans!B2", _TONNES)
    page.put("A18:A19", ["Blended", "Needed"], bold=True)
    page.put("B18:D18", "=SUM(B9:B17)", _TONNES, bold=True)
    page.given("B19:D19", [40, 45, 55], _TONNES)
    page.header("A21:F21", ["Taste of the blend", *_MONTHS, "Lowest", "Highest"])
    page.put("A22:A24", "=Taste!A2")
    for row, column in enumerate("DEF", 22):
        page.put(f"B{row}:D{row}", f"=SUMPRODUCT(B$9:B$17,Beans!${column}$2:${column}$10)/B$19", "0.00")
    page.put("E22:F24", "=Taste!B2", "0.00")
    months = [
        Series(month, page.at(f"{column}9:{column}17"), page.at("A9:A17"), styles.palette(index))
        for index, (month, column) in enumerate(zip(_MONTHS, "BCD", strict=True))
    ]
    page.chart("I4:Q24", "column", "What to buy", months, Axis("Farm"), Axis("Tonnes", "0"))
    return page


def _cheapest() -> list[Step]:
    note = (
        "Buy each month's beans as cheaply as possible, while the blend keeps its taste. Blue cells are the "
        "decisions, and yellow ones are yours to change. Press Model to see the constraints, and Solve to "
        "run them."
    )
    return _solved(_blend("Blend", "The cheapest blend", note), "B4", "B9:D17", _RULES)


def _relaxed(name: str, title: str, note: str, measure: str, function: str) -> list[Step]:
    page = _blend(name, title, note)
    page.put("A5:A6", ["Cost limit", measure], bold=True)
    page.given("B5", _COST_LIMIT, "#,##0")
    page.put("B6", f"={function}(G22:G24)", "0.0%", bold=True)
    page.header("A21:G21", ["Taste of the blend", *_MONTHS, "Lowest", "Highest", "Relaxed by"])
    page.decisions("G22:G24", "0.0%")
    page.put("E22:E24", "=Taste!B2-G22*(Taste!C2-Taste!B2)")
    page.put("F22:F24", "=Taste!C2+G22*(Taste!C2-Taste!B2)")
    return _solved(page, "B6", "B9:D17,G22:G24", ["B4 <= B5", *_RULES])


def _switches(page: Page, heading: str) -> None:
    page.header("A26:D26", [heading, *_MONTHS])
    page.put("A27:A35", "=A9")
    page.decisions("B27:D35", '"yes";;"–"')
    page.look("B27:D35", align="right")


def _few_farms() -> list[Step]:
    note = (
        "Each order means paperwork, so buy from only a few farms a month. A yes-or-no decision allows each "
        "order: the tonnes may not exceed it times what is on offer. This is known as a big M constraint."
    )
    page = _blend("Few farms", "A limit on suppliers", note)
    page.put("A5:A6", ["Farms a month", "Cost of the limit"], bold=True)
    page.given("B5", 3)
    page.put("B6", "=B4-Blend!B4", "#,##0")
    _switches(page, "Order at all")
    page.put("A36", "Farms", bold=True)
    page.put("B36:D36", "=SUM(B27:B35)", bold=True)
    page.header("A38:D38", ["Tonnes allowed", *_MONTHS])
    page.put("A39:A47", "=A9")
    page.put("B39:D47", "=B27*$F9", _TONNES)
    rules = [*_RULES, "B27:D35 binary", "B9:D17 <= B39:D47", "B36:D36 <= B5"]
    return _solved(page, "B4", "B9:D17,B27:D35", rules)


def _steaming() -> list[Step]:
    note = (
        "Steaming takes some bitterness out of a whole order, at a price. The tonnes steamed are one "
        "decision times another. Write the product as it is: Solve makes it linear, and still proves the "
        "answer optimal."
    )
    page = _blend("Steaming", "A product of two decisions", note)
    page.put("A5:A6", ["Steaming, a tonne", "Bitterness removed"], bold=True)
    page.given("B5", 400, "#,##0")
    page.given("B6", 0.25, "0%")
    _switches(page, "Steam the order")
    page.put("A36", "Tonnes steamed", bold=True)
    page.put("B36:D36", "=SUMPRODUCT(B27:B35,B9:B17)", _TONNES, bold=True)
    page.put("B4", "=SUMPRODUCT(E9:E17,Beans!C2:C10)+B5*SUM(B36:D36)")
    page.put("B24:D24", "=SUMPRODUCT(B$9:B$17,1-$B$6*B27:B35,Beans!$F$2:$F$10)/B$19")
    return _solved(page, "B4", "B9:D17,B27:D35", [*_RULES, "B27:D35 binary"])


def _scenarios(_: Snapshot) -> list[Edit]:
    note = "No two harvests taste alike. SCENARIOS draws 100 from each farm's mean and standard deviation."
    page = Page("Harvests", "A hundred possible harvests", note, [11] * 10)
    page.look("K1:AB1", width=11)
    page.header("A5:AB5", ["Harvest", *_FARMS * 3])
    page.put("A6:A105", list(range(1, 101)), align="left")
    for seed, (name, mean, spread) in enumerate(zip(_QUALITIES, "DEF", "GHI", strict=True)):
        draws = page.at("B6:AB105").part(0, 9 * seed, width=9)
        page.put(draws.cell(-2).local(), name, bold=True, color=styles.INK)
        formula = f"=SCENARIOS(Beans!{mean}2:{mean}10,Beans!{spread}2:{spread}10,100,{seed})"
        page.edits.append(SetFormula(draws, formula, "spill"))
    page.look("B6:AB105", number_format="0.00")
    return page.edits


def _recipe(name: str, title: str, note: str) -> Page:
    """One recipe for the whole season, tasted in each harvest."""
    page = Page(name, title, note, (24, *[11] * 10))
    page.put("A4:A5", ["Relaxation", "Cost limit, a tonne"], bold=True)
    page.decisions("B4", "0.0%")
    page.given("B5", 3900, "#,##0")
    page.header("A8:K8", ["Recipe", *_FARMS, "Total"])
    page.put("A9:A11", ["Share", "At most", "Cost, a tonne"])
    page.decisions("B9:J9", '0.0%;;"–"')
    page.put("B10:J10", "=VLOOKUP(B8,Beans!$A$2:$C$10,2,FALSE)/SUM(Blend!$B$19:$D$19)", "0.0%")
    page.put("B11:J11", "=B9*VLOOKUP(B8,Beans!$A$2:$C$10,3,FALSE)", '#,##0;;"–"')
    page.put("K9", "=SUM(B9:J9)", "0.0%")
    page.put("K11", "=SUM(B11:J11)", "#,##0")
    page.header("A13:E13", ["Harvest", *_QUALITIES, "Off by"])
    page.put("A14:A113", "=Harvests!A6", align="left")
    misses = []
    for row, (column, first, last) in enumerate((("B", "B", "J"), ("C", "K", "S"), ("D", "T", "AB")), 2):
        page.put(f"{column}14:{column}113", f"=SUMPRODUCT($B$9:$J$9,Harvests!{first}6:{last}6)", "0.00")
        low, high = f"Taste!$B${row}", f"Taste!$C${row}"
        misses.append(f"MAX({low}-{column}14,{column}14-{high})/({high}-{low})")
    page.put("E14:E113", f"=MAX({','.join(misses)},0)", "0.0%")
    shares = Series("Share", page.at("B9:J9"), page.at("B8:J8"))
    page.chart("I13:P30", "column", "The recipe", [shares], Axis("Farm"), Axis("Share", "0%"))
    return page


_RECIPE_RULES = ("K9 = 1", "K11 <= B5", "B9:J9 <= B10:J10")


def _robust() -> list[Step]:
    note = (
        "Find one recipe that strays least from the house taste in the worst of the hundred harvests. It "
        "spreads the risk over more farms than the cheapest blend does."
    )
    page = _recipe("Robust", "A recipe for every harvest", note)
    return _solved(page, "B4", "B9:J9,B4", [*_RECIPE_RULES, "E14:E113 <= B4"])


def _chance() -> list[Step]:
    note = (
        "Guarding against every harvest lets a few freak ones set the recipe. Here a yes-or-no decision may "
        "excuse each harvest, and only five may be excused: the promise holds 95% of the time, and is "
        "tighter. Big M is the extra miss that an excuse allows; raise it if the beans vary more."
    )
    page = _recipe("95 in 100", "A chance constraint", note)
    page.put("A6", "Harvests to excuse", bold=True)
    page.given("B6", 5)
    page.put("D6", "Excused", bold=True, align="right")
    page.put("E6", "=SUM(F14:F113)")
    page.put("G6", "Big M", bold=True, align="right")
    page.given("H6", 1, "0%")
    page.header("A13:G13", ["Harvest", *_QUALITIES, "Off by", "Excused", "Allowed"])
    page.decisions("F14:F113", '"yes";;"–"')
    page.look("F14:F113", align="right")
    page.put("G14:G113", "=$B$4+$H$6*F14", "0.0%")
    rules = [*_RECIPE_RULES, "E14:E113 <= G14:G113", "F14:F113 binary", "E6 <= B6"]
    return _solved(page, "B4", "B9:J9,B4,F14:F113", rules)


def _contract() -> list[Step]:
    note = (
        "How many tonnes should be contracted before demand is known? A shortfall is bought on the spot "
        "market, which is dear just when demand is high. Uncertain inputs made the draws, "
        "and F9 draws again. "
        "Solve finds the contract that is best on average, and keeps spot purchases within their limit in "
        "95% of trials."
    )
    page = Page("Contract", "A decision under uncertainty", note, (30, 13, 13, 13, 13, 13))
    page.header("A4:E4", ["Uncertain", "Low", "Likely", "High", "This draw"])
    uncertain = ["Demand", "Spot price", "Selling price", "Resale price"]
    page.put("A5:A8", uncertain)
    page.given("B5:D5", [100, 140, 210], "#,##0")
    page.given("B6:D8", [3800, 4600, 7000, 6000, 6500, 6800, 1500, 2400, 3000], "$#,##0")
    page.look("E5", number_format="#,##0")
    page.look("E6:E8", number_format="$#,##0")
    page.header("A10:C10", ["Rank correlation", *uncertain[:2]])
    page.put("A11:A12", uncertain[:2])
    page.given("B11:C12", [1, None, 0.6, 1], "0.0")
    page.put("A14:A17", ["Contract price", "Fixed costs", "Limit on spot tonnes", "Profit in the plan"])
    page.given("B14:B17", [3900, 180_000, 25, 120_000], "$#,##0")
    page.look("B16", number_format="#,##0")
    page.put(
        "A19:A23", ["Tonnes to contract", "Spot tonnes", "Tonnes resold", "Profit", "Below plan?"], bold=True
    )
    page.decisions("B19", "#,##0.0")
    page.put("B20", "=MAX(0,E5-B19)", "#,##0.0")
    page.put("B21", "=MAX(0,B19-E5)", "#,##0.0")
    page.put("B22", "=E5*E7+B21*E8-B19*B14-B20*E6-B15", "$#,##0", bold=True)
    page.put("B23", "=IF(B22<B17,1,0)")
    inputs = {"cells": page.at("E5:E8"), "parameters": page.at("A4:D8"), "correlations": page.at("A10:C12")}
    model = {"decisions": page.at("B19"), "objective": page.at("B22"), "goal": "max"}
    return [
        lambda _: page.edits,
        Press("uncertain-inputs", {**inputs, "distribution": "pert"}),
        Press("model", {**model, "constraints": ["B20 <= B16 in 95% of trials"]}),
        Press("solve", {"sheet": page.name}),
        Press("simulate", {"cells": "Contract!B22, Contract!B20, Contract!B23", "trials": 2000}),
    ]


def _table(_: Snapshot) -> list[Edit]:
    note = (
        "A small linear model needs no button. LP_SOLVE finds the most profitable week of roasts, and "
        "answers again whenever a yellow cell changes. A shadow price is what one more unit of a limit "
        "would earn."
    )
    page = Page("One formula", "A model in one formula", note, (20, 13, 13, 13, 13, 13))
    page.header("A4:F4", ["For each batch", "Espresso", "Filter", "Decaf", "Relation", "Limit"])
    page.put("A5:A8", ["Roaster hours", "Packing hours", "Sacks", "Profit"])
    page.given("B5:D8", [1.5, 1, 2, 0.5, 1, 0.5, 2, 2, 1, 190, 170, 160])
    page.put("E5:E7", "<=", align="right")
    page.given("F5:F7", [60, 32, 80])
    page.edits.append(SetFormula(page.at("A10:F18"), "=LP_SOLVE(B8:D8,A4:D7,E5:E7,F5:F7)", "spill"))
    page.look("A10:F10", bold=True, color="FFFFFF", fill=styles.INK)
    page.look("B10:F18", number_format="#,##0.00", align="right")
    return page.edits


COMPANION = Companion(
    "4 Optimisation.xlsx",
    "Optimisation: blending coffee",
    "A roaster blends beans from nine farms into a house coffee that must taste the same every month. Each "
    "model adds one rule from real life. On any model's sheet, clear the blue cells or change a yellow one, "
    "and press Solve.",
    [
        (
            "Beans, Taste",
            "What each farm offers, and the range that each quality must stay in. Paste your own over them.",
        ),
        ("Blend", "The cheapest purchases that keep the taste."),
        ("Relaxed", "The budget is cut. How little, on average, must the taste give?"),
        ("Minimax", "The same, but sparing the quality that suffers most."),
        ("Few farms", "Yes-or-no decisions limit the number of suppliers."),
        ("Steaming", "One decision multiplies another."),
        ("Harvests, Robust", "A hundred random harvests, and the recipe that copes with all of them."),
        ("95 in 100", "The recipe that copes with all but five."),
        (
            "Contract, Uncertain inputs",
            "How much to contract before demand is known, with no rows of scenarios.",
        ),
        ("Simulation", "Made by Simulate on Contract: how the profit may turn out, and what drives it."),
        ("One formula", "LP_SOLVE, for a model that fits in a table."),
        ("The reports", "Made by Reports on Blend: what binds, and what each limit costs."),
        ("Sweep", "Made by Sweep on Relaxed: the trade between cost and taste."),
    ],
    _data,
    [
        *_cheapest(),
        *_relaxed(
            "Relaxed",
            "Trading taste for cost",
            "Cost is now a constraint, and taste is the objective. Each quality's range may widen by a "
            "share of itself.",
            "Average relaxation",
            "AVERAGE",
        ),
        *_relaxed(
            "Minimax",
            "Sparing the worst quality",
            "An average lets one quality take all the damage, so minimise the largest relaxation instead. "
            "MAX can be used as it is: Solve makes it linear.",
            "Largest relaxation",
            "MAX",
        ),
        *_few_farms(),
        *_steaming(),
        _scenarios,
        *_robust(),
        *_chance(),
        *_contract(),
        _table,
        Press("reports", {"sheet": "Blend"}),
        Press(
            "sweep",
            {"sheet": "Relaxed", "cell": "Relaxed!B5", "values": "490000 to 560000 step 5000", "record": ""},
        ),
        lambda _: [DeleteName(RECORD_NAME)],
    ],
)
