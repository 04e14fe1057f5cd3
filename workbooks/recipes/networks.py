"""Chapter 5: communities, among a bookshop's readers and among the people of an office."""

import numpy as np

from datasmart_xl.cells.values import Rows
from workbooks.companion import Companion, Press

_SHELVES = {
    "Crime": ("Nordic", "Cosy", "Courtroom", "Heist", "Spy"),
    "Cookery": ("Bread", "Curry", "Vegan", "Preserves", "Puddings"),
    "History": ("Rome", "Vikings", "Silk Road", "Cold War", "Explorers"),
    "Science": ("Stars", "Oceans", "Genes", "Numbers", "Weather"),
}
_READERS = (36, 30, 24, 20)
_TEAMS = {"Sales": 18, "Support": 14, "Design": 10, "Finance": 8, "Warehouse": 12}


def _sales(random: np.random.Generator) -> Rows:
    """Each reader has a favourite shelf, and strays from it now and then."""
    titles = [f"{shelf}: {subject}" for shelf, subjects in _SHELVES.items() for subject in subjects]
    rows: Rows = [["Customer", "Item"]]
    for reader, shelf in enumerate(random.permutation(np.repeat(list(_SHELVES), _READERS)), 1):
        liking = np.array([7.0 if title.startswith(shelf) else 1.0 for title in titles])
        bought = random.choice(titles, random.integers(3, 7), replace=False, p=liking / liking.sum())
        rows += [[f"Reader {reader:03}", title] for title in bought.tolist()]
    return rows


def _messages(random: np.random.Generator) -> Rows:
    """People write mostly within their team, except that three in Sales really work with Design."""
    staff = [(f"{team} {number:02}", team) for team, size in _TEAMS.items() for number in range(1, size + 1)]
    staff[:3] = [(name, "Design") for name, _ in staff[:3]]
    rows: Rows = [["From", "To", "Messages"]]
    for at, (sender, team) in enumerate(staff):
        for receiver, other in staff[at + 1 :]:
            if random.random() < (0.4 if team == other else 0.02):
                rows.append([sender, receiver, 1 + int(random.poisson(9 if team == other else 2))])
    return rows


def _data() -> dict[str, Rows]:
    random = np.random.default_rng(5)
    return {"Sales": _sales(random), "Messages": _messages(random)}


COMPANION = Companion(
    file="5 Networks.xlsx",
    title="Networks: who belongs with whom?",
    story=(
        "A bookshop wants reading circles of customers who buy alike, and its head office wants to know who"
        " really works with whom. Both are networks, and a community is a part of one that has more links "
        "inside it than chance would give."
    ),
    guide=[
        ("Sales", "What each of 110 readers bought. Nothing here says who is linked to whom."),
        ("Messages", "How often pairs of colleagues wrote to each other: a list of links with weights."),
        (
            "Communities",
            "Readers are linked when their purchases are among the most alike, and the page says how "
            "shuffled "
            "purchases would score. Lower Share of pairs linked "
            "to 10% and the picture thins out. Set Method to divisive to cut in two repeatedly instead.",
        ),
        (
            "Communities 2",
            "The office as it works. Its sheet of nodes shows three people from Sales who belong with "
            "Design, and the last table shows who links one team to another.",
        ),
        (
            "Your own data",
            "Clear Sales or Messages and paste at A1. Or click a table, a list of links or a matrix of your"
            " own and press Communities, which can also save the network for Gephi.",
        ),
    ],
    data=_data,
    steps=[Press("communities", {"data": "Sales!A:B"}), Press("communities", {"data": "Messages!A:C"})],
)
