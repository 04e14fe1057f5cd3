"""The tour as text, for a machine that cannot show the workbook."""

from collections.abc import Iterator

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.dates import date_text
from datasmart_xl.cells.kinds import cell_text
from datasmart_xl.cells.values import Cell
from datasmart_xl.engine.syntax.function_names import our_functions
from datasmart_xl.errors import InputError
from datasmart_xl.tools.help.examples import TOUR, example_path
from datasmart_xl.workbook.snapshot import Snapshot

_ROWS_SHOWN = 6


def tour_results() -> Iterator[str]:
    """Each sheet's question and answer, then each DataSmart formula with the top of its result."""
    from datasmart_xl.engine.calculator import Calculator

    calculator = Calculator(Snapshot.open(example_path(TOUR)), refresh=True)
    calculator.calculate()
    for failed in calculator.errors():
        raise InputError(f"The tour failed in {Area.at(*failed)}: {calculator.reason(failed)}")
    book = calculator.book
    for name in book.sheet_names:
        arrays = [array for array in book.sheet(name).arrays.values() if our_functions(array.text)]
        if arrays:
            yield from ("", cell_text(book.value(name, 1, 1)), "  " + cell_text(book.value(name, 2, 1)))
        for array in arrays:
            assert array.area
            yield f"  {array.area.cell()}: {array.text.replace('$', '')}"
            yield from _table(book, array.area.part(height=min(array.area.height, _ROWS_SHOWN)))
            if array.area.height > _ROWS_SHOWN:
                yield f"    ... {array.area.height} rows in all"


def _table(book: Snapshot, area: Area) -> Iterator[str]:
    columns = [_column(book, area.part(0, at, None, 1)) for at in range(area.width)]
    return ("    " + "  ".join(row) for row in zip(*columns, strict=True))


def _column(book: Snapshot, area: Area) -> list[str]:
    cells = [cell for (cell,) in book.rows(area)]
    is_date = book.style(area.sheet, area.bottom, area.left).is_date
    decimals = 2 if any(isinstance(cell, float) and cell % 1 for cell in cells) else 0

    def shown(cell: Cell) -> str:
        if not isinstance(cell, float):
            return cell_text(cell)
        return date_text(cell, book.date1904) if is_date else f"{cell:.{decimals}f}"

    texts = list(map(shown, cells))
    return [text.rjust(max(map(len, texts))) for text in texts]
