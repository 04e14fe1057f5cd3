"""A block of amounts with ids, dates or parts of dates along its edges, as long columns."""

from dataclasses import dataclass, replace

from datasmart_xl.cells.kinds import is_blank
from datasmart_xl.cells.values import Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.reading import read_table
from datasmart_xl.tables.time.date_parts import first_month, is_year, joined_dates
from datasmart_xl.tables.vocabulary import says_total


@dataclass(frozen=True)
class _Gathered(Grid):
    """One column of cells from `source`, which messages name by their `places` there."""

    source: Grid | None = None
    places: tuple[tuple[int, int], ...] = ()

    def where(self, row: int, column: int) -> str:
        assert self.source is not None
        return self.source.where(*self.places[max(row - 1, 0)])


def unpivot(ids: Grid, dates: Grid, values: Grid) -> tuple[Grid, Grid, Grid]:
    """Each column gets a header. Totals, and blanks before an id's first amount, are left out."""
    if dates.height > 1:
        dates = _as_one_column(dates, values.height)
        ids, dates, values = ids.turned(), dates.turned(), values.turned()
    if ids.width > 1 or dates.width != values.width or ids.height < values.height:
        raise InputError(
            f"{values.label} has several rows and columns, so {ids.label} and {dates.label} must run along "
            "its two edges, cell for cell."
        )
    columns = [at for at, date in enumerate(dates.rows[0]) if not says_total(date)]
    places: list[tuple[int, int]] = []
    for row, amounts in enumerate(values.rows):
        first = next((at for at in columns if not is_blank(amounts[at])), values.width)
        if not says_total(ids.rows[row][0]):
            places += [(row, at) for at in columns if at >= first]
    return (
        _gather(ids, [(row, 0) for row, _ in places]),
        _gather(dates, [(0, column) for _, column in places]),
        _gather(values, places),
    )


def unstack(edge: Grid, block: Grid) -> list[Grid] | None:
    """Dates and amounts, where `edge` and the block's top row hold years and their months or quarters."""
    if edge.height != block.height:
        return None
    down = {at: row[0] for at, row in enumerate(edge.rows) if at and not is_blank(row[0])}
    along = {at: cell for at, cell in enumerate(block.rows[0]) if not is_blank(cell)}
    down, along = ({at: cell for at, cell in side.items() if not says_total(cell)} for side in (down, along))
    are_years_down = all(map(is_year, down.values()))
    years, parts = (down, along) if are_years_down else (along, down)
    if len(parts) < 2 or not years or not all(map(is_year, years.values())):
        return None
    if not all(isinstance(part, str) and first_month(part) for part in parts.values()):
        return None
    pairs = [(year, part) for year in sorted(years, key=lambda at: int(years[at])) for part in parts]
    places = [pair if are_years_down else (pair[1], pair[0]) for pair in pairs]
    amounts = _gather(block, places)
    dates = [["Year", "Period"], *([years[year], parts[part]] for year, part in pairs)]
    return [replace(amounts, rows=dates, argument=edge.argument), amounts]


def _as_one_column(dates: Grid, height: int) -> Grid:
    """Years beside their parts, which may come with their headers."""
    if dates.width == 1:
        return dates
    table = read_table(dates)
    joint = joined_dates(table.columns)
    if joint is None:
        return dates
    return replace(dates, rows=table.per_row(joint.numbers(), "Date")[-height:], has_header=None)


def _gather(grid: Grid, places: list[tuple[int, int]]) -> Grid:
    rows = [[grid.argument], *([grid.rows[row][column]] for row, column in places)]
    return _Gathered(
        rows, grid.area, date1904=grid.date1904, argument=grid.argument, source=grid, places=tuple(places)
    )
