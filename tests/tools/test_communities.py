import networkx
import pytest

from datasmart_xl import call
from datasmart_xl.errors import InputError
from tests.support import shared
from tests.tools.sheets import Pressed, wholesale_rows, workbook_of
from workbooks.recipes.networks import COMPANION

MESSAGES = COMPANION.data()["Messages"]
LARGEST = "The largest communities"


@pytest.mark.parametrize(
    ("book", "cell"),
    [
        ("WineNetwork", "Matrix!A1"),
        ("WineNetwork", "'r-NeighborhoodAdj'!B2"),
        ("WineKMC", "Transactions!A2"),
    ],
)
def test_the_wine_network_from_one_click(tmp_path, book, cell):
    made = Pressed("communities", shared(f"book/{book}.xlsx"), tmp_path, select=cell)
    assert made.setting("Modularity") == pytest.approx(0.558585, abs=1e-6)
    assert "form 4 communities, apart from 1 with no links" in made.said
    assert made.table(LARGEST)["Members"] == [33, 29, 20, 17, 1]
    assert made.table(LARGEST)["Best connected"][-1] == "Parker"
    if cell == "Matrix!A1":
        assert "Pinot Noir" in made.table(LARGEST)["What sets it apart (vs the rest)"][3]
        made.change("Method", "divisive")
        assert 0.546 < made.setting("Modularity") < 0.5585


def test_friends(tmp_path):
    made = Pressed("communities", shared("book/FriendsGraph.xlsx"), tmp_path, select="FriendsGraph!B2")
    members = [set(names.split(", ")) for names in made.table(LARGEST)["Best connected"]]
    assert members == [{"Rachel", "Ross", "Joey"}, {"Chandler", "Monica", "Phoebe"}]
    assert "could be chance" in made.details["findings"][0]


def test_the_page_follows_a_setting_and_lists_bridges(tmp_path):
    made = Pressed("communities", workbook_of(MESSAGES, tmp_path), tmp_path)
    bridges = made.table("Who bridges the communities")
    assert made.details["beyond_chance"] and len(bridges["Name"]) == 5
    assert all(own != other for own, other in zip(bridges["Community"], bridges["Bridges to"], strict=True))
    made.change("Resolution", 4)
    labels = [row[1] for row in call("COMMUNITIES", MESSAGES, None, None, 4)[1:]]
    assert max(labels) > 5 and f"{max(labels)} communities" in made.said


def test_communities_in_random_order_lines_could_be_chance(tmp_path):
    made = Pressed("communities", shared("exports/orders.xlsx"), tmp_path)
    assert "among these 793 customers could be chance" in made.details["findings"][0]
    assert "Claire Gute" in made.column("Node", "nodes")


def test_a_table_of_measurements_is_linked_by_neighbours(tmp_path):
    made = Pressed("communities", workbook_of(wholesale_rows(), tmp_path), tmp_path)
    assert made.setting("Neighbours") == 10
    assert made.column("Node", "nodes") == list(range(2, 442))
    assert made.setting("Modularity") > 0.6


def test_gexf_holds_the_network_and_overwrites_nothing(tmp_path):
    edges = [*MESSAGES, ['<a & "b">', "漢字", 2.5]]
    source, file = workbook_of(edges, tmp_path), tmp_path / "office.gexf"
    made = Pressed("communities", source, tmp_path, file=str(file))
    graph = networkx.read_gexf(file, relabel=True)
    assert {(frozenset(ends), weight) for *ends, weight in graph.edges(data="weight")} == {
        (frozenset(ends), weight) for *ends, weight in edges[1:]
    }
    nodes = zip(made.column("Node", "nodes"), made.column("Community", "nodes"), strict=True)
    assert dict(graph.nodes(data="Community")) == dict(nodes)
    with pytest.raises(InputError, match="already exists"):
        Pressed("communities", source, tmp_path, file=str(file))


def test_a_log_of_calls_is_read_as_links(tmp_path):
    calls = [[f"Call {at}", one, other, "ab"[at % 2]] for at, (one, other, _) in enumerate(MESSAGES[1:] * 3)]
    made = Pressed(
        "communities", workbook_of([["Ref", "Caller", "Callee", "Line"], *calls], tmp_path), tmp_path
    )
    assert made.details["columns"] == ["Caller", "Callee"] and made.details["beyond_chance"]
