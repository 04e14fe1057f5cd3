"""Examples: opens a copy of a companion workbook."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from datasmart_xl.bundle import bundled
from datasmart_xl.tools.core.declaration import Arg, Outcome, tool
from datasmart_xl.tools.core.files import write_new_file

TOUR = "Tour"

if TYPE_CHECKING:
    Example = str
else:
    _NAMES = {path.stem for path in bundled("workbooks").glob("[!~.]*.xlsx")} - {TOUR}
    Example = Literal[(TOUR, *sorted(_NAMES, key=lambda name: (len(name.split()[0]), name)))]


@tool("Examples", group="Help", icon="FileOpen", order=20, needs_workbook=False)
def examples(
    context: None,
    example: Annotated[Example, Arg("Start with the tour, or pick a technique.")] = TOUR,
) -> Outcome:
    """Opens a copy of a worked example, to learn from or to paste your own data into.

    The copy is saved in your Documents folder. A copy that you have changed is never overwritten.
    """
    return Outcome(open_path=copy_example(example))


def example_path(name: str) -> Path:
    return bundled("workbooks") / f"{name}.xlsx"


def copy_example(name: str) -> Path:
    content = example_path(name).read_bytes()
    copy = write_new_file(None, name, ".xlsx", content)
    for earlier in sorted(copy.parent.glob(f"DataSmart {name}*.xlsx")):
        if earlier != copy and earlier.stat().st_size == len(content) and earlier.read_bytes() == content:
            copy.unlink()
            return earlier
    return copy
