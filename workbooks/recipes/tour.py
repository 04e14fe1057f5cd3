"""The tour: four techniques, each a small table with one formula beside it."""

from collections.abc import Sequence

import numpy as np

from datasmart_xl.cells.results import table
from datasmart_xl.tools.core.declaration import Context
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import Call, Expression, day, number
from datasmart_xl.tools.sheets.report import Report
from datasmart_xl.workbook.edits import Axis, ColorScale, Edit, Series
from datasmart_xl.workbook.snapshot import Snapshot
from workbooks.companion import Companion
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


def _report(book: Snapshot, sheet: str, title: str) -> Report:
    return Report(Context(book, book.selection), sheet, title)


def _point_to(report: Report, call: Call, cell: str) -> None:
    report.say(f"The formula in {cell} is ={str(call).replace('$', '')}.")


def _clusters(book: Snapshot) -> Sequence[Edit]:
    rng = np.random.default_rng(2)
    kinds = np.array([[4, 22], [18, 30], [7, 85]])[rng.choice(3, 30, p=[0.45, 0.3, 0.25])]
    visits, spend = np.abs(kinds + rng.normal(0, [1.6, 6], (30, 2))).round().T
    names = [f"C{at:02}" for at in range(1, 31)]
    report = _report(book, "Clusters", "Which kinds of customer are there?")
    k = report.setting("Clusters (k)", 3, "Try 2 or 4.")
    data = report.values(
        "Customers", table(["Customer", "Visits a year", "Spend a visit"], names, visits, spend)
    )
    labels = report.live("", Call("KMEANS_LABELS", data.whole, k, "kmeans", True), beside=True)
    call = Call("KMEANS_CENTERS", data.whole, k, "kmeans", True)
    centres = report.live("The centre of each cluster", call, shows={0: "0.0", 1: "0.0"}, grows="down")
    report.say(
        "The largest cluster has ",
        Expression(f"COUNTIF({labels.column(0)},1)"),
        " customers, who visit about ",
        number(centres.column(0).cell(), 0),
        " times a year and spend about ",
        number(centres.column(1).cell(), 0),
        " a visit.",
    )
    _point_to(report, call, centres.whole.first)
    series = [
        Series("Customers", data.column(2).area, data.column(1).area, draw="markers"),
        Series("Centres", centres.column(1).area, centres.column(0).area, styles.palette(4), "markers", 11),
    ]
    report.chart("scatter", "Customers and centres", series, Axis("Visits a year"), Axis("Spend a visit"))
    return report.finish().edits


def _text(book: Snapshot) -> Sequence[Edit]:
    report = _report(book, "Text", "Which team should read each message?")
    known = [[team, message] for team, messages in _KNOWN_MESSAGES.items() for message in messages]
    examples = report.values("Examples to learn from", [["Team", "Message"], *known])
    new = report.values("New messages", table(["Message"], _NEW_MESSAGES))
    call = Call("NB_CLASSIFY", new.whole, examples.whole.part(width=1), examples.whole.part(0, 1))
    teams = report.live("", call, beside=True)
    report.say(
        '"',
        new.column(0).cell(),
        '" goes to ',
        teams.column(0).cell(),
        ". Type over a new message to try your own.",
    )
    _point_to(report, call, teams.whole.first)
    return report.finish().edits


def _forecast(book: Snapshot) -> Sequence[Edit]:
    report = _report(book, "Forecast", "How many orders will next year bring?")
    confidence = report.setting("Confidence", 0.95, "Try 80%.", "0%")
    history = report.values("History", monthly_orders(np.random.default_rng(8))[:37])
    call = Call("HOLTWINTERS", history.whole, 12, 12, "auto", confidence)
    ahead = report.live("The next 12 months", call)
    months, means = ahead.column("Step"), ahead.column("Forecast")
    report.say(
        "Expect about ",
        number(f"SUM({means})", 0),
        " orders, with a peak of ",
        number(f"MAX({means})", 0),
        " in the month from ",
        day(f"INDEX({months},MATCH(MAX({means}),{means},0))"),
        ".",
    )
    _point_to(report, call, ahead.whole.first)
    series = [
        Series("History", history.column(1).area, history.column(0).area),
        Series("Forecast", means.area, months.area, styles.palette(4)),
        *(
            Series(side, ahead.column(side).area, months.area, styles.MUTED, "dashed")
            for side in ("Upper", "Lower")
        ),
    ]
    report.chart("scatter", "Orders a month", series, Axis("Month", "yyyy-mm"), Axis("Orders"))
    return report.finish().edits


def _outliers(book: Snapshot) -> Sequence[Edit]:
    rng = np.random.default_rng(9)
    stops = rng.normal(60, 12, 24).round()
    distance = (2 * stops + rng.normal(0, 6, 24)).round()
    fuel = (0.11 * distance + rng.normal(0, 0.4, 24)).round(1)
    # No one of this van's figures is extreme; together they are.
    stops[16], distance[16], fuel[16] = stops.max() - 2, distance.min() + 5, fuel.max() - 0.5
    names = [f"Van {at:02}" for at in range(1, 25)]
    report = _report(book, "Outliers", "Which van is unlike the others?")
    k = report.setting("Neighbours (k)", 5, "How many similar vans each is compared with.")
    data = report.values(
        "A day's deliveries", table(["Van", "Stops", "Km", "Litres"], names, stops, distance, fuel)
    )
    call = Call("LOF", data.whole, k)
    block = report.live("", call, shows={0: "0.00"}, beside=True)
    scores = block.column(0)
    report.edits.append(ColorScale(scores.area))
    report.say(
        Expression(f"INDEX({data.column(0)},MATCH(MAX({scores}),{scores},0))"),
        " stands out most, with a score of ",
        number(f"MAX({scores})"),
        ". A score near 1 is ordinary.",
    )
    _point_to(report, call, block.whole.first)
    series = [Series("LOF", scores.area, data.column(0).area)]
    report.chart("column", "Local outlier factor", series, Axis("Van"), Axis("LOF", "0.0"))
    return report.finish().edits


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
