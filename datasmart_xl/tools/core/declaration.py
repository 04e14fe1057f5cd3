"""How a tool is declared. The ribbon, Calc's menu, the options dialog and the flags come from this.

    @tool("Find outliers", group="Explore", icon="Filter", suggest=suggest_table)
    def outliers(
        context: Context,
        data: Annotated[Area, Arg("The rows to compare.", label="Table")],
        k: Annotated[int, Arg("How many neighbours count.", minimum=1)] = 20,
    ) -> Outcome:
        '''One sentence for the button's tip.

        Further paragraphs, in Markdown, for the manual.
        '''

An option is an `Area`, `list[Area]`, `int`, `float`, `bool`, `str`, `list[str]` (lines of text) or a
`Literal` of choices, and may be `| None`. The tool raises `InputError`, and never touches a host.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from datasmart_xl.analytics.progress import Progress
from datasmart_xl.cells.addresses import Area
from datasmart_xl.functions.core.parameters import Arg, Parameter, help_of, parameters_of
from datasmart_xl.tools.core.layout import Layout, Previous
from datasmart_xl.workbook.edits import Edit
from datasmart_xl.workbook.snapshot import Snapshot

__all__ = ["Arg", "Context", "Offer", "Outcome", "Tool", "Unrecorded", "tool"]

Group = Literal["Explore", "Predict", "Solve", "Workbook", "Help"]


class Unrecorded(Arg):
    """Marks an option that names a file or a folder. A workbook can neither keep it nor set it."""


@dataclass(frozen=True)
class Context:
    """`selection` names the active sheet. `more_selected` holds any further areas picked with Ctrl.

    `previous` is the result that Refresh is building again, which only `ResultSheets` needs to know.
    """

    book: Snapshot
    selection: Area
    more_selected: tuple[Area, ...] = ()
    progress: Progress = field(default_factory=Progress)
    previous: Previous | None = None


@dataclass(frozen=True)
class Outcome:
    """`message` is shown to the user, and `open_path` opened for them.

    `details` is for `--json`. `failed` marks an outcome that has details but no answer. `layout` comes
    from `ResultSheets`, and has the result recorded for Refresh.
    """

    edits: Sequence[Edit] = ()
    message: str = ""
    open_path: Path | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    failed: bool = False
    layout: Layout | None = None


@dataclass(frozen=True)
class Offer:
    """A suggestion for a text option, with other values to pick from, such as a table's headers."""

    value: str
    choices: Sequence[str]


Suggest = Callable[[Context], Mapping[str, Any]]
Body = TypeVar("Body", bound=Callable[..., Outcome])


@dataclass(frozen=True)
class Tool:
    name: str
    label: str
    group: Group
    order: int
    icon: str
    summary: str
    notes: str
    options: tuple[Parameter, ...]
    body: Callable[..., Outcome]
    suggest: Suggest | None
    asks: bool
    needs_workbook: bool
    refreshes: bool


DECLARED: dict[str, Tool] = {}


def tool(
    label: str,
    *,
    group: Group,
    icon: str,
    order: int = 50,
    suggest: Suggest | None = None,
    asks: bool = True,
    needs_workbook: bool = True,
    refreshes: bool | None = None,
) -> Callable[[Body], Body]:
    """Declare a tool under its function's name, with hyphens for underscores.

    `icon` is an Office imageMso id, and `order` places the button in its group. `suggest` gives starting
    values, by option name, from the workbook and the selection. With `asks=False` the button runs without
    a dialog. With `needs_workbook=False` it also works when none is open, and its context is `None`.
    Refresh may run a tool that `refreshes`, as by default those of Explore and Predict do.
    """

    def declare(body: Body) -> Body:
        name = body.__name__.replace("_", "-")
        summary, notes = help_of(body)
        options = parameters_of(body, skip=1)
        DECLARED[name] = Tool(
            name,
            label,
            group,
            order,
            icon,
            summary,
            notes,
            options,
            body,
            suggest,
            asks and bool(options),
            needs_workbook,
            group in ("Explore", "Predict") if refreshes is None else refreshes,
        )
        return body

    return declare
