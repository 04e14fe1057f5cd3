"""Changes to what a workbook keeps for all its sheets: their list, names, and calculation records."""

from functools import cached_property

from lxml import etree

from datasmart_xl.hosts.file.archive import RELATIONSHIPS, Archive
from datasmart_xl.hosts.file.markup import MAIN, add, child, insert, recount
from datasmart_xl.workbook.draft import Draft
from datasmart_xl.workbook.escaping import escaped
from datasmart_xl.workbook.package import unescape

ELEMENT_ORDER = [
    "fileVersion",
    "fileSharing",
    "workbookPr",
    "AlternateContent",
    "revisionPtr",
    "workbookProtection",
    "bookViews",
    "sheets",
    "functionGroups",
    "externalReferences",
    "definedNames",
    "calcPr",
]

_METADATA_ORDER = ["metadataTypes", "metadataStrings", "mdxMetadata", "futureMetadata", "cellMetadata"]
_DYNAMIC = "http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray"
_DYNAMIC_TYPE = "XLDAPR"
_DYNAMIC_EXTENSION = "{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}"
_DYNAMIC_FLAGS = (
    "copy pasteAll pasteValues merge splitFirst rowColShift clearFormats clearComments assign coerce cellMeta"
)


class WorkbookPart:
    """The part is rewritten only if one of these methods changes it."""

    def __init__(self, archive: Archive, book: Draft) -> None:
        self._archive, self._book, self._part = archive, book, book.workbook_part
        self._saved_names = book.base.sheet_names.copy()

    @property
    def _root(self) -> etree._Element:
        return self._archive.edit(self._part)

    def add_sheet(self, name: str, content: bytes) -> str:
        part, link_id = self._archive.add(self._part, "worksheet", "xl/worksheets/sheet{}.xml", content)
        sheets = child(self._root, "sheets", ELEMENT_ORDER)
        number = max((int(each.get("sheetId", 0)) for each in sheets), default=0) + 1
        add(sheets, "sheet", name=escaped(name), sheetId=number).set(f"{{{RELATIONSHIPS}}}id", link_id)
        return part

    def delete_sheet(self, name: str) -> None:
        sheets = child(self._root, "sheets", ELEMENT_ORDER)
        sheets[:] = [each for each in sheets if unescape(each.get("name", "")) != name]
        self._archive.remove(self._part, self._book.base.sheet_parts[name])

    def show(self, name: str) -> None:
        views = child(self._root, "bookViews", ELEMENT_ORDER)
        view, index = child(views, "workbookView", ["workbookView"]), self._book.sheet_names.index(name)
        view.set("activeTab", str(index))
        if int(view.get("firstSheet", 0)) > index:
            view.set("firstSheet", str(index))

    def write_names(self) -> None:
        """Names that have not changed keep their comments and other attributes."""
        book, holder = self._book, child(self._root, "definedNames", ELEMENT_ORDER)
        scopes = {str(index): name.casefold() for index, name in enumerate(self._saved_names)}
        saved = {
            (unescape(each.get("name")).casefold(), scopes.get(each.get("localSheetId"), "")): each
            for each in holder.iterfind("{*}definedName")
        }
        unchanged = set(book.base.names)
        holder[:] = []
        for name in book.names:
            if name in unchanged:
                holder.append(saved[name.key])
            else:
                add(holder, "definedName", name=name.name, **({"hidden": 1} if name.hidden else {}))
                holder[-1].text = escaped(name.formula.removeprefix("="))
            if name.sheet:
                holder[-1].set("localSheetId", str(book.sheet_names.index(name.sheet)))
        if not len(holder):
            self._root.remove(holder)

    def calculate_on_load(self) -> None:
        child(self._root, "calcPr", ELEMENT_ORDER).set("fullCalcOnLoad", "1")

    def drop_calculation_chain(self) -> None:
        """Excel repairs a file whose chain lists a cell with no formula, and rebuilds a missing chain."""
        for part in self._archive.package.related(self._part, "calcChain"):
            self._archive.remove(self._part, part)

    @cached_property
    def spill_mark(self) -> int:
        """The `cm` value that makes an array formula a dynamic one."""
        archive = self._archive
        part = next(iter(archive.package.related(self._part, "sheetMetadata")), None)
        if part is None:
            empty = f'<metadata xmlns="{MAIN}" xmlns:xda="{_DYNAMIC}"/>'.encode()
            part, _ = archive.add(self._part, "sheetMetadata", "xl/metadata.xml", empty)
        root = archive.edit(part)
        record = {"t": str(_dynamic_type(root)), "v": str(_dynamic_properties(root))}
        marks = child(root, "cellMetadata", _METADATA_ORDER)
        for number, block in enumerate(marks, 1):
            if [dict(each.attrib) for each in block] == [record]:
                return number
        add(add(marks, "bk"), "rc", **record)
        return recount(marks)


def _dynamic_type(root: etree._Element) -> int:
    """The number, from 1, of the metadata type for dynamic arrays, which is added if it is missing."""
    types = child(root, "metadataTypes", _METADATA_ORDER)
    if _DYNAMIC_TYPE not in (each.get("name") for each in types):
        flags = dict.fromkeys(_DYNAMIC_FLAGS.split(), 1)
        add(types, "metadataType", name=_DYNAMIC_TYPE, minSupportedVersion=120000, **flags)
        recount(types)
    return [each.get("name") for each in types].index(_DYNAMIC_TYPE) + 1


def _dynamic_properties(root: etree._Element) -> int:
    """The index, from 0, of the block that marks an array as dynamic, which is added if it is missing."""
    blocks = root.find(f"{{*}}futureMetadata[@name='{_DYNAMIC_TYPE}']")
    if blocks is None:
        blocks = insert(root, "futureMetadata", _METADATA_ORDER, name=_DYNAMIC_TYPE)
    for index, block in enumerate(blocks):
        if block.find(".//{*}dynamicArrayProperties[@fDynamic='1'][@fCollapsed='0']") is not None:
            return index
    extension = add(add(add(blocks, "bk"), "extLst"), "ext", uri=_DYNAMIC_EXTENSION)
    etree.SubElement(extension, f"{{{_DYNAMIC}}}dynamicArrayProperties", fDynamic="1", fCollapsed="0")
    return recount(blocks) - 1
