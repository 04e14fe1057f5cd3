"""The list of a table's columns, which the user ticks and gives roles to.

    def _suggest(context):
        area, table = selected_table(context)
        return {"data": area, "columns": ColumnOffer(table, table.measurements)}

    def outliers(context: Context, data: ..., columns: Columns = None, roles: Roles = None) -> Outcome:
        area, table = table_in(context.book, data)
        table = with_chosen_roles(table, roles)
        chosen = chosen_columns(table, columns) or table.measurements

A dialog shows the two options as one list. On the command line they are `--columns "Age, Income"` and
`--roles "Zip=category"`. `columns` is `None` unless the user has changed a tick.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from datasmart_xl.cells.kinds import quoted
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.features import named_columns
from datasmart_xl.functions.core.parameters import Arg
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.models.terms import spell
from datasmart_xl.tables.roles import Role
from datasmart_xl.tables.table import Table

_NONE_TICKED = "[no column is ticked]"
_ROLE_ENTRY = re.compile(r"\s*(\[(?:[^\]]|\]\])*\]|[^=]+?)\s*=([^,;=]*)(?:[,;]|$)")
_LABELS = (Role.CATEGORY, Role.NAME, Role.ID)
_ROLES_BY_KIND = {
    "number": (Role.AMOUNT, Role.LEVEL, Role.SCALE, Role.CATEGORY, Role.PERIOD, Role.ID),
    "text": (*_LABELS, Role.TEXT),
    "date": (Role.DATE, Role.CATEGORY),
    "empty": (),
}


class RolesArg(Arg):
    """Marks the option that takes the roles which the user has changed in the list."""


Columns = Annotated[
    str | None,
    Arg('The columns to use, by header: "Age, Income", or "-Region".', default="those that suit"),
]
Roles = Annotated[
    str | None,
    RolesArg(
        'Other roles for some columns, such as "Zip=category, Price=level".', default="as the values show"
    ),
]


@dataclass(frozen=True)
class ColumnLine:
    """One line of the list. `term` is the header as the two options spell it."""

    name: str
    term: str
    ticked: bool
    role: str
    roles: Sequence[str]
    why: str


@dataclass(frozen=True)
class ColumnOffer:
    """A suggestion for a `Columns` option. `ticked` are those that the tool uses when it is given `value`."""

    table: Table
    ticked: Collection[Column]
    value: str = ""

    def lines(self) -> list[ColumnLine]:
        table, ticked = self.table, {column.index for column in self.ticked}
        return [
            ColumnLine(
                column.name,
                spell(column.name),
                column.index in ticked,
                table.role(column).value,
                [role.value for role in _possible_roles(table, column)],
                ("" if table.is_sure(column) else "a guess: ") + table.why(column),
            )
            for column in table.grid_columns
            if column.kind != "empty" or column.index in ticked
        ]


def chosen_columns(table: Table, columns: str | None) -> list[Column]:
    """The columns that the user named or ticked. There are none if the choice was left to the tool."""
    if columns == _NONE_TICKED:
        raise InputError("No column is ticked. Tick the columns to use.")
    return named_columns(table, columns) if columns else []


def with_chosen_roles(table: Table, roles: str | None) -> Table:
    """The table with the roles that the user gave to some of its columns."""
    if _ROLE_ENTRY.sub("", roles or "").strip():
        raise InputError(f'Roles is {quoted(roles)}, but it must be like "Zip=category, Price=level".')
    chosen = {}
    for term, wanted in _ROLE_ENTRY.findall(roles or ""):
        for column in named_columns(table, term):
            possible = _possible_roles(table, column)
            # One word of a role is enough, as in "ID" or "scale".
            named = [role for role in possible if f" {wanted.strip().casefold()} " in f" {role.casefold()} "]
            if not named:
                raise InputError(
                    f"{column.name} cannot be {quoted(wanted.strip())}. It can be: {', '.join(possible)}."
                )
            chosen[column] = named[0]
    return table.with_roles(chosen)


def columns_text(columns: Sequence[Column]) -> str:
    """These columns as the `columns` argument of a function."""
    return ", ".join(spell(column.name) for column in columns)


def options_from_list(
    lines: Sequence[Any], ticks: Sequence[bool], roles: Sequence[str]
) -> tuple[str | None, str]:
    """The texts of the two options once the user has been through the list. Unchanged ticks give `None`."""
    changed = [f"{line.term}={role}" for line, role in zip(lines, roles, strict=True) if role != line.role]
    terms = [line.term for line, tick in zip(lines, ticks, strict=True) if tick]
    # A new role can change what the tool would choose, but the ticks that the user saw must hold.
    is_untouched = not changed and terms == [line.term for line in lines if line.ticked]
    return None if is_untouched else ", ".join(terms) or _NONE_TICKED, ", ".join(changed)


def _possible_roles(table: Table, column: Column) -> list[Role]:
    return list(dict.fromkeys([table.role(column), *_ROLES_BY_KIND[column.kind]]))
