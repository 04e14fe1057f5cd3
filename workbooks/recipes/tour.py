"""The tour: four techniques, each a small table with one formula beside it."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Expression, day, joined, number
from datasmart_xl.workbook.edits import Axis, ColorScale, Edit, Series
from datasmart_xl.workbook.snapshot import Snapshot
from workbooks.companion import Companion
from workbooks.layout import Page
from workbooks.recipes.forecasting import monthly_orders

_KNOWN_MESSAGES = {
    "Delivery": (
        "My parcel has not arrived",
        "The courier left the parcel at the wrong door",
        "When will my order arrive?",
        "Tracking says delivered but nothing came",
        "The delivery is a week late",
    ),
    "Billing": (
        "I was charged twice for one order",
        "Please send a copy of the invoice",
        "My card was declined at checkout",
        "The refund has not reached my card",
        "The invoice shows the wrong amount",
    ),
    "Plant care": (
        "The leaves on my fern are turning yellow",
        "How often should I water a lemon tree?",
        "Which compost suits tomato seedlings?",
        "There are brown spots on the leaves",
        "Does this rose need full sun?",
    ),
}
_NEW_MESSAGES = (
    "Why was my card charged again?",
    "The courier never came with my parcel",
    "Should I water the fern when its leaves droop?",
    "I need a refund and a new invoice",
    "Tracking has not changed and the order is late",
    "How much sun does a tomato need?",
)


def _page(sheet: str, question: str, answer: Expression, widths: Sequence[int]) -> Page:
    page = Page(sheet, question, "", widths)
    page.put("A2", f"={answer}", height=32)
    return page


def _formula(page: Page, address: str, formula: str) -> None:
    """The result, and the formula in words for all to see."""
    page.spill(address, formula)
    page.put("A3", f"The formula in {address.partition(':')[0]} is {formula}", color=styles.MUTED)


def _clusters(book: Snapshot) -> Sequence[Edit]:
    rng = np.random.default_rng(2)
    kinds = np.array([[4, 22], [18, 30], [7, 85]])[rng.choice(3, 30, p=[0.45, 0.3, 0.25])]
    visits, spend = np.abs(kinds + rng.normal(0, [1.6, 6], (30, 2))).round().T
    names = [f"C{at:02}" for at in range(1, 31)]
    answer = joined(
        *("The largest cluster has ", Expression("COUNTIF(D7:D36,1)"), " customers, who visit about "),
        *(number("F23", 0), " times a year and spend about ", number("G23", 0), " a visit."),
    )
    page = _page("Clusters", "Which kinds of customer are there?", answer, [14, 14, 14, 10, 3, 16, 16, 28])
    page.put("A4:C4", ["Clusters (k)", 3, "  Try 2."])
    page.look("B4", fill=styles.INPUT_FILL)
    page.table("A6:C36", table(["Customer", "Visits a year", "Spend a visit"], names, visits, spend))
    page.spill("D6:D36", '=KMEANS_LABELS(A6:C36,B4,"kmeans",TRUE)')
    _formula(page, "F22:G25", '=KMEANS_CENTERS(A6:C36,B4,"kmeans",TRUE)')
    page.look("F23:G25", number_format="0.0")
    series = [
        Series("Customers", page.at("C7:C36"), page.at("B7:B36"), draw="markers"),
        Series("Centres", page.at("G23:G25"), page.at("F23:F25"), styles.palette(4), "markers", 11),
    ]
    page.chart(
        "F6:H20", "scatter", "Customers and centres", series, Axis("Visits a year"), Axis("Spend a visit")
    )
    return page.edits


def _text(book: Snapshot) -> Sequence[Edit]:
    answer = joined(
        '"', Expression("D6"), '" goes to ', Expression("E6"), ". Type over a new message to try your own."
    )
    page = _page("Text", "Which team should read each message?", answer, [12, 42, 3, 44, 12])
    known = [[team, message] for team, messages in _KNOWN_MESSAGES.items() for message in messages]
    page.table("A5:B20", [["Team", "Example"], *known])
    page.table("D5:D11", table(["New message"], _NEW_MESSAGES))
    page.look("B5", align="left")
    page.look("D6:D11", fill=styles.INPUT_FILL)
    _formula(page, "E5:E11", "=NB_CLASSIFY(D5:D11,A5:A20,B5:B20)")
    return page.edits


def _forecast(book: Snapshot) -> Sequence[Edit]:
    peak = day("INDEX(D24:D35,MATCH(MAX(E24:E35),E24:E35,0))")
    answer = joined(
        *("Expect about ", number("SUM(E24:E35)", 0), " orders, with a peak of "),
        *(number("MAX(E24:E35)", 0), " in the month from ", peak, "."),
    )
    page = _page("Forecast", "How many orders will next year bring?", answer, [14, 12, 3, 17, 17, 17, 17])
    page.put("A4:C4", ["Confidence", 0.95, "  Try 80%."])
    page.look("B4", number_format="0%", fill=styles.INPUT_FILL)
    page.table("A6:B42", monthly_orders(np.random.default_rng(8))[:37])
    _formula(page, "D23:G35", '=HOLTWINTERS(A6:B42,12,12,"auto",B4)')
    page.look("A7:A42", number_format=styles.DATE_FORMAT, align="left")
    page.look("D24:D35", number_format=styles.DATE_FORMAT)
    page.look("E24:G35", number_format="#,##0")
    months = page.at("D24:D35")
    series = [
        Series("History", page.at("B7:B42"), page.at("A7:A42")),
        Series("Forecast", page.at("E24:E35"), months, styles.palette(4)),
        Series("Lower", page.at("F24:F35"), months, styles.MUTED, "dashed"),
        Series("Upper", page.at("G24:G35"), months, styles.MUTED, "dashed"),
    ]
    page.chart("D6:G21", "scatter", "Orders a month", series, Axis("", "yyyy-mm"), Axis("Orders"))
    return page.edits


def _outliers(book: Snapshot) -> Sequence[Edit]:
    rng = np.random.default_rng(9)
    stops = rng.normal(60, 12, 24).round()
    distance = (2 * stops + rng.normal(0, 6, 24)).round()
    fuel = (0.11 * distance + rng.normal(0, 0.4, 24)).round(1)
    # No one of this van's figures is extreme; together they are.
    stops[16], distance[16], fuel[16] = stops.max() - 2, distance.min() + 5, fuel.max() - 0.5
    names = [f"Van {at:02}" for at in range(1, 25)]
    answer = joined(
        *(Expression("INDEX(A7:A30,MATCH(MAX(E7:E30),E7:E30,0))"), " stands out most, with a score of "),
        *(number("MAX(E7:E30)"), ". A score near 1 is ordinary."),
    )
    page = _page("Outliers", "Which van is unlike the others?", answer, [15, 9, 9, 9, 9, 3, 62])
    page.put("A4:C4", ["Neighbours (k)", 5, "  How many similar vans each is compared with."])
    page.look("B4", fill=styles.INPUT_FILL)
    page.table("A6:D30", table(["Van", "Stops", "Km", "Litres"], names, stops, distance, fuel))
    _formula(page, "E6:E30", "=LOF(A6:D30,B4)")
    page.look("E7:E30", number_format="0.00")
    series = [Series("LOF", page.at("E7:E30"), page.at("A7:A30"))]
    page.chart("G6:G22", "column", "Local outlier factor", series, Axis(), Axis("LOF", "0.0"))
    return [*page.edits, ColorScale(page.at("E7:E30"))]


COMPANION = Companion(
    file="Tour.xlsx",
    title="A tour of DataSmart XL",
    story=(
        "Four questions from a garden shop, each answered by one formula. Change a number or a yellow "
        "cell and the answers follow. For your own data, click inside a table and press a button on the "
        "DataSmart tab, or in Calc's DataSmart menu."
    ),
    guide=[
        ("Clusters", "KMEANS_LABELS sorts customers into groups, and KMEANS_CENTERS describes each group."),
        ("Text", "NB_CLASSIFY learns from labelled messages and routes new ones."),
        ("Forecast", "HOLTWINTERS carries level, trend and season forward, with bounds."),
        ("Outliers", "LOF scores how far each row stands from the rows most like it."),
        ("Next", "Examples opens a fuller workbook for each technique. Self-test checks your installation."),
    ],
    steps=[_clusters, _text, _forecast, _outliers],
)
