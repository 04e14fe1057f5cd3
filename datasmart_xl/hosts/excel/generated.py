"""The parts of the add-in that come from the declarations: wrappers, their help, and the ribbon."""

import re
from collections.abc import Collection, Iterable
from itertools import groupby

from lxml import etree

from datasmart_xl.functions.core.declaration import CellFunction
from datasmart_xl.functions.core.parameters import Parameter
from datasmart_xl.hosts.excel.wire import shortened
from datasmart_xl.tools.core.registry import START_HERE, ribbon_groups

RIBBON_NAMESPACE = "http://schemas.microsoft.com/office/2009/07/customui"
_LONGEST_TIP = 1024
# MS-VBAL 3.3.5.2, and `Local`, which the editor refuses too.
_RESERVED = re.compile(
    """abs|addressof|and|any|array|as|attribute|boolean|byref|byte|byval|call|case|circle|close|const
    |c(bool|byte|cur|date|dbl|dec|decl|int|lng|lnglng|lngptr|sng|str|var|verr)|currency|date|debug|decimal
    |declare|def(bool|byte|cur|date|dbl|dec|int|lng|lnglng|lngptr|obj|sng|str|var)|dim|do|doevents|double
    |each|else|elseif|empty|end|endif|enum|eqv|erase|event|exit|false|fix|for|friend|function|get|global
    |gosub|goto|if|imp|implements|in|input|inputb|int|integer|is|lbound|len|lenb|let|like|lineinput|local
    |lock|long|longlong|longptr|loop|lset|me|mod|new|next|not|nothing|null|on|open|option|optional|or
    |paramarray|preserve|print|private|pset|public|put|raiseevent|redim|rem|resume|return|rset|scale|seek
    |select|set|sgn|shared|single|spc|static|stop|string|sub|tab|then|to|true|type|typeof|ubound|unlock
    |until|variant|vb_.*|wend|while|with|withevents|write|xor""",
    re.VERBOSE,
)


def wrappers_module(functions: Iterable[CellFunction]) -> str:
    lines = ["' Generated from the function declarations.", "Option Explicit"]
    for function in functions:
        names = [parameter_name(parameter.name, function.name) for parameter in function.parameters]
        declared = [
            f"{'' if parameter.required else 'Optional '}{name} As Variant"
            for parameter, name in zip(function.parameters, names, strict=True)
        ]
        lines += [
            "",
            f"Public Function {function.name}({', '.join(declared)}) As Variant",
            f'    {function.name} = CellResult("{function.name}", Array({", ".join(names)}))',
            "End Function",
        ]
    return "\n".join(lines) + "\n"


def help_module(functions: Collection[CellFunction]) -> str:
    """One procedure a function, since a procedure may compile to no more than 64 KB."""
    lines = ["' Generated from the function declarations.", "Option Explicit", "Option Private Module", ""]
    lines += ["Public Function FunctionNames() As Collection", "    Dim all As New Collection"]
    lines += [f'    all.Add "{function.name}"' for function in functions]
    lines += ["    Set FunctionNames = all", "End Function", "", "Public Sub DescribeFunctions()"]
    lines += [f"    Describe_{function.name}" for function in functions]
    lines += ["    ThisWorkbook.Saved = True", "End Sub"]
    for function in functions:
        lines += ["", f"Private Sub Describe_{function.name}()"]
        lines.append(f"    Dim hints(0 To {len(function.parameters) - 1}) As String")
        lines += [f"    hints({at}) = {literal(_hint(each))}" for at, each in enumerate(function.parameters)]
        lines += [
            f'    Application.MacroOptions Macro:="\'" & ThisWorkbook.Name & "\'!{function.name}", _',
            f"        Description:={literal(shortened(_plain(function.summary)))}, _",
            f'        Category:="DataSmart {function.category}", ArgumentDescriptions:=hints',
            "End Sub",
        ]
    return "\n".join(lines) + "\n"


def ribbon() -> bytes:
    def add(parent: etree._Element, tag: str, /, **attributes: str) -> etree._Element:
        return etree.SubElement(parent, f"{{{RIBBON_NAMESPACE}}}{tag}", attributes)

    root = etree.Element(f"{{{RIBBON_NAMESPACE}}}customUI", nsmap={None: RIBBON_NAMESPACE})
    tab = add(add(add(root, "ribbon"), "tabs"), "tab", id="DataSmartTab", label="DataSmart", keytip="DS")
    for name, members in ribbon_groups().items():
        group = add(tab, "group", id="DataSmartGroup" + name.replace(" ", ""), label=name)
        for tool in members:
            add(
                group,
                "button",
                id="DataSmart_" + tool.name.replace("-", "_"),
                tag=tool.name,
                label=tool.label,
                imageMso=tool.icon,
                # More large buttons would not fit a laptop's screen.
                size="large" if name == START_HERE else "normal",
                screentip=tool.label,
                supertip=shortened(_plain(tool.summary), _LONGEST_TIP),
                onAction="Clicking.OnButton",
            )
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True, pretty_print=True)


def parameter_name(name: str, function: str = "") -> str:
    """VBA refuses a reserved word, and the function's own name."""
    return name + "_" if _RESERVED.fullmatch(name) or name.upper() == function else name


def literal(text: str) -> str:
    """A VBA string in ASCII, since source is stored in a code page that differs between machines."""
    units = text.encode("utf-16-le")
    codes = [int.from_bytes(units[at : at + 2], "little") for at in range(0, len(units), 2)]
    pieces = []
    for plain, run in groupby(codes, key=lambda code: 32 <= code < 127):
        if plain:
            pieces.append('"' + "".join(map(chr, run)).replace('"', '""') + '"')
        else:
            pieces += [f"ChrW({code})" for code in run]
    return " & ".join(pieces) or '""'


def _hint(parameter: Parameter) -> str:
    """A long text gives way, so that the default always shows."""
    text = _plain(parameter.help)
    if any(choice not in text for choice in parameter.choices):
        text += f" One of {', '.join(parameter.choices)}."
    ending = f" Default: {parameter.default_text}." if parameter.default_text else ""
    return shortened(text, 255 - len(ending)) + ending


def _plain(markdown: str) -> str:
    return markdown.replace("`", "")
