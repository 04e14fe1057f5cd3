"""Finds every declared tool."""

from functools import cache
from typing import get_args

from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.registry import import_all
from datasmart_xl.tools.core.declaration import DECLARED, Group, Tool

START_HERE = "Start here"
_FIRST_BUTTONS = (
    *("predict", "forecast", "segment", "outliers", "baskets"),
    *("classify-text", "themes", "simulate", "solve", "refresh"),
)


@cache
def all_tools() -> dict[str, Tool]:
    """By name, in the order of their groups."""
    import_all("datasmart_xl.tools")
    groups = get_args(Group)
    tools = sorted(DECLARED.values(), key=lambda tool: (groups.index(tool.group), tool.order, tool.name))
    return {tool.name: tool for tool in tools}


def ribbon_groups() -> dict[str, list[Tool]]:
    """The buttons as every ribbon and menu lists them: those to start from, and then the others by group."""
    tools = all_tools()
    groups = {START_HERE: [tools[name] for name in _FIRST_BUTTONS]}
    for tool in tools.values():
        if tool.name not in _FIRST_BUTTONS:
            groups.setdefault(tool.group, []).append(tool)
    return groups


def find_tool(name: str) -> Tool:
    """By its name or its label."""
    wanted = name.casefold().replace("_", "-").replace(" ", "-")
    for tool in all_tools().values():
        if wanted in (tool.name, tool.label.casefold().replace(" ", "-")):
            return tool
    raise InputError(f'There is no tool "{name}". The tools are {", ".join(all_tools())}.')
