"""A network in GEXF 1.2, the file format of Gephi."""

import re
from collections.abc import Sequence

from lxml import etree

from datasmart_xl.analytics.networks.graph import Network
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell

_GEXF = "http://www.gexf.net/1.2draft"
_VIZ = _GEXF + "/viz"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SIDE = 1000


def gexf(
    graph: Network,
    names: Sequence[Cell],
    communities: Sequence[int],
    places: Sequence[Sequence[float]],
    colors: Sequence[str],
) -> bytes:
    """Each sequence has an entry a node. `places` lie between 0 and 1."""

    def add(parent: etree._Element, tag: str, space: str = _GEXF, **attributes: object) -> etree._Element:
        texts = {key.rstrip("_"): _NOT_IN_XML.sub(" ", cell_text(value)) for key, value in attributes.items()}
        return etree.SubElement(parent, f"{{{space}}}{tag}", texts)

    root = etree.Element(f"{{{_GEXF}}}gexf", version="1.2", nsmap={None: _GEXF, "viz": _VIZ})
    body = add(root, "graph", mode="static", defaultedgetype="undirected")
    add(add(body, "attributes", class_="node"), "attribute", id=0, title="Community", type="integer")
    nodes = add(body, "nodes")
    for index, (name, community, (x, y), color) in enumerate(
        zip(names, communities, places, colors, strict=True)
    ):
        node = add(nodes, "node", id=index, label=name)
        add(add(node, "attvalues"), "attvalue", for_=0, value=community)
        add(node, "color", _VIZ, **dict(zip("rgb", bytes.fromhex(color), strict=True)))
        add(node, "position", _VIZ, x=(x - 0.5) * _SIDE, y=(y - 0.5) * _SIDE, z=0)
    edges, merged = add(body, "edges"), graph.merged()
    links = zip(merged.sources.tolist(), merged.targets.tolist(), merged.weights.tolist(), strict=True)
    for index, (source, target, weight) in enumerate(links):
        add(edges, "edge", id=index, source=source, target=target, weight=weight)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)
