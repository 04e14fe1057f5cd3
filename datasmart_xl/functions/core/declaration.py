"""How a cell function is declared. Every host's wrappers and help, and the reference, come from this.

    @cell_function("Outliers", per_row="data", example=Example(([[1], [2], [9]], 1), [[1], [1], [7]]))
    def k_distance(
        data: Annotated[Grid, "The table, one row an observation."],
        k: Annotated[int, Arg("How many neighbours count.", minimum=1)] = 20,
    ) -> Rows:
        '''One sentence for Insert Function.

        Further paragraphs, in Markdown, for the reference.
        '''

A parameter is a `Grid`, `int`, `float`, `bool`, `str`, a `Literal` of choices or any `Cell`, and may be
`| None`. The function returns rows, a 2-D array or one value, and raises `InputError`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from datasmart_xl.cells.values import Rows
from datasmart_xl.functions.core.parameters import Arg, Parameter, help_of, parameters_of

__all__ = ["Arg", "CellFunction", "Example", "Seed", "cell_function"]

Category = Literal[
    "Prepare", "Cluster", "Text", "Optimise", "Networks", "Predict", "Forecast", "Outliers", "Baskets"
]
Seed = Annotated[int, Arg("Another whole number gives other random draws.", minimum=0, maximum=2**31 - 1)]
Body = TypeVar("Body", bound=Callable[..., Any])


@dataclass(frozen=True)
class Example:
    """Small arguments, with `None` for one left out, and the top left part of the result."""

    arguments: Sequence[Any]
    result: Sequence[Sequence[Any]]

    TOLERANCE = 1e-3

    def matches(self, rows: Rows) -> bool:
        if len(rows) < len(self.result) or len(rows[0]) < len(self.result[0]):
            return False
        pairs = (zip(shown, row, strict=False) for shown, row in zip(self.result, rows, strict=False))
        return all(self._same(shown, found) for pair in pairs for shown, found in pair)

    def _same(self, shown: Any, found: Any) -> bool:
        if isinstance(shown, int | float) and isinstance(found, int | float):
            return math.isclose(shown, found, rel_tol=self.TOLERANCE, abs_tol=self.TOLERANCE)
        return shown == found or (shown in ("", None) and found in ("", None))


@dataclass(frozen=True)
class CellFunction:
    name: str
    category: Category
    summary: str
    notes: str
    parameters: tuple[Parameter, ...]
    example: Example
    body: Callable[..., Any]
    one_value: bool
    per_row: str | None

    @property
    def signature(self) -> str:
        def shown(parameter: Parameter) -> str:
            if parameter.required:
                return parameter.name
            fixed = parameter.default is not None
            return f"[{parameter.name}={parameter.default_text}]" if fixed else f"[{parameter.name}]"

        return f"{self.name}({', '.join(map(shown, self.parameters))})"


DECLARED: dict[str, CellFunction] = {}


def cell_function(
    category: Category, *, example: Example, one_value: bool = False, per_row: str | None = None
) -> Callable[[Body], Body]:
    """Declare a function under its own name in capitals.

    An error has no room for its explanation where the result fills one cell. So say `one_value` if it
    always does, or name in `per_row` the range that gets one value a row.
    """

    def declare(body: Body) -> Body:
        name = body.__name__.upper()
        summary, notes = help_of(body)
        DECLARED[name] = CellFunction(
            name, category, summary, notes, parameters_of(body), example, body, one_value, per_row
        )
        return body

    return declare
