"""Adds cell formats to a workbook's style sheet. Those already there are never changed."""

from copy import deepcopy
from dataclasses import replace

from lxml import etree

from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts.file.archive import Archive
from datasmart_xl.hosts.file.markup import MAIN, add, child, recount
from datasmart_xl.workbook.edits import Format
from datasmart_xl.workbook.escaping import escaped
from datasmart_xl.workbook.styles import BUILT_IN_FORMATS, CellStyle, read_styles

_ORDER = ["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs"]
_FONT_ORDER = ["b", "i", "strike", "condense", "extend", "outline", "shadow", "u", "vertAlign", "sz", "color"]
_FIRST_CUSTOM_FORMAT = 164
_PLAIN = (
    f'<styleSheet xmlns="{MAIN}"><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts><fills>'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/></cellXfs>'
    "</styleSheet>"
)
_NOWHERE = Area.at("", 1, 1)


def look_of(edit: Format) -> Format | None:
    """The part of an edit that belongs in a cell's format, if any."""
    look = replace(edit, area=_NOWHERE, merge=False, width=None, height=None, hidden=False)
    return None if look == Format(_NOWHERE) else look


class StylesPart:
    def __init__(self, archive: Archive, workbook_part: str) -> None:
        parts = archive.package.related(workbook_part, "styles")
        part = (
            parts[0] if parts else archive.add(workbook_part, "styles", "xl/styles.xml", _PLAIN.encode())[0]
        )
        self._root = archive.edit(part)
        self._results: dict[tuple[int, Format], int] = {}
        self._indexes: dict[str, dict[bytes, int]] = {}

    @property
    def styles(self) -> list[CellStyle]:
        return read_styles(self._root)

    def restyled(self, index: int, look: Format) -> int:
        """The index of the format that `look` makes of another."""
        if (index, look) not in self._results:
            style = self._copy("cellXfs", "xf", index)
            if look.number_format is not None:
                style.attrib.update(
                    {"numFmtId": str(self._number(look.number_format)), "applyNumberFormat": "1"}
                )
            self._set_font(style, look)
            if look.fill:
                fill = add(child(self._root, "fills", _ORDER), "fill")
                pattern = add(fill, "patternFill", patternType="solid")
                add(pattern, "fgColor", rgb="FF" + look.fill)
                add(pattern, "bgColor", indexed=64)
                style.attrib.update({"fillId": str(self._keep("fills", fill)), "applyFill": "1"})
            if look.rule:
                border = add(child(self._root, "borders", _ORDER), "border")
                add(add(border, "bottom", style="thin"), "color", rgb="FF" + look.rule)
                style.attrib.update({"borderId": str(self._keep("borders", border)), "applyBorder": "1"})
            _set_alignment(style, look)
            self._results[index, look] = self._keep("cellXfs", style)
        return self._results[index, look]

    def _set_font(self, style: etree._Element, look: Format) -> None:
        color = look.color and "FF" + look.color
        changes = [
            ("b", "val", look.bold),
            ("i", "val", look.italic),
            ("sz", "val", look.font_size),
            ("color", "rgb", color),
        ]
        changes = [change for change in changes if change[2] is not None]
        if not changes:
            return
        font = self._copy("fonts", "font", int(style.get("fontId", 0)))
        for tag, attribute, value in changes:
            element = child(font, tag, _FONT_ORDER)
            element.attrib.clear()
            if value is False:
                font.remove(element)
            elif value is not True:
                element.set(attribute, str(value))
        style.attrib.update({"fontId": str(self._keep("fonts", font)), "applyFont": "1"})

    def _number(self, code: str) -> int:
        known = {text: number for number, text in BUILT_IN_FORMATS.items()}
        custom = {
            each.get("formatCode"): int(each.get("numFmtId"))
            for each in self._root.iterfind(".//{*}numFmts/*")
        }
        known, code = known | custom, escaped(code)
        if code not in known:
            taken = (int(each.get("numFmtId", 0)) for each in self._root.iterfind(".//{*}numFmt"))
            known[code] = max(_FIRST_CUSTOM_FORMAT - 1, max(taken, default=0)) + 1
            formats = child(self._root, "numFmts", _ORDER)
            add(formats, "numFmt", numFmtId=known[code], formatCode=code)
            recount(formats)
        return known[code]

    def _copy(self, collection: str, tag: str, index: int) -> etree._Element:
        """A copy of an entry, placed last."""
        entries = child(self._root, collection, _ORDER)
        if not len(entries):
            add(entries, tag)
        entries.append(deepcopy(entries[index if 0 <= index < len(entries) else 0]))
        return entries[-1]

    def _keep(self, collection: str, last: etree._Element) -> int:
        """The index of the entry just added, or of an equal one, since Excel limits their number."""
        entries = last.getparent()
        if collection not in self._indexes:
            self._indexes[collection] = {_text(each): index for index, each in enumerate(entries[:-1])}
        index = self._indexes[collection].setdefault(_text(last), len(entries) - 1)
        if index != len(entries) - 1:
            entries.remove(last)
        entries.set("count", str(len(entries)))
        return index


def _set_alignment(style: etree._Element, look: Format) -> None:
    wrap = None if look.wrap is None else int(look.wrap)
    wanted = {"horizontal": look.align, "vertical": look.vertical, "wrapText": wrap, "indent": look.indent}
    changes = {key: str(value) for key, value in wanted.items() if value is not None}
    if not changes:
        return
    alignment = child(style, "alignment", ["alignment"])
    alignment.attrib.update(changes)
    # Excel indents only what is aligned to a side.
    if look.indent and alignment.get("horizontal", "general") == "general":
        alignment.set("horizontal", "left")
    style.set("applyAlignment", "1")


def _text(element: etree._Element) -> bytes:
    return etree.tostring(element, with_tail=False)
