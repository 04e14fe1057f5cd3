"""Small helpers for writing a workbook's XML."""

from collections.abc import Sequence

from lxml import etree

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def serialized(root: etree._Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def add(parent: etree._Element, tag: str, /, **attributes: object) -> etree._Element:
    """A new last child, in its parent's namespace."""
    name = etree.QName(etree.QName(parent).namespace, tag)
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def insert(parent: etree._Element, tag: str, order: Sequence[str], /, **attributes: object) -> etree._Element:
    """A new child in the place that the schema's `order` gives it, after any others of its kind."""
    earlier = order[: order.index(tag) + 1]
    place = max((at + 1 for at, each in enumerate(parent) if local_name(each) in earlier), default=0)
    element = add(parent, tag, **attributes)
    parent.insert(place, element)
    return element


def child(parent: etree._Element, tag: str, order: Sequence[str]) -> etree._Element:
    """The only child of its kind, which is made if there is none."""
    found = parent.find("{*}" + tag)
    return insert(parent, tag, order) if found is None else found


def recount(collection: etree._Element) -> int:
    """Brings a `count` attribute up to date."""
    count = sum(1 for each in collection if local_name(each) not in ("", "extLst"))
    collection.set("count", str(count))
    return count
