"""Where a table starts: below any title, and with or without a header row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any

from datasmart_xl.cells.kinds import Kind, common_kind, is_blank, is_blank_row, kind_of, label_key
from datasmart_xl.cells.numbers import common_unit
from datasmart_xl.cells.values import CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.layouts.shared_labels import stem
from datasmart_xl.tables.vocabulary import is_header_word

_TOP_ROWS = 10
_SAMPLE_ROWS = 25
_LONGEST_HEADER = 80
_FEW_LABELS = 12
_FEWEST_FOR_A_RARE_RUN = 15


@dataclass(frozen=True)
class Start:
    """Where the header and the first observation are, as grid rows counted from 0."""

    header_row: int | None
    first_row: int


class Top:
    """The first rows of one or more grids that line up, read side by side.

    `known_headers` is given for new data, which is too short to judge by its own repeats and patterns.
    """

    def __init__(self, grids: Sequence[Grid], height: int, known_headers: Collection[str] | None) -> None:
        self.grids, self.height = grids, height
        self.is_new = known_headers is not None
        self.known_headers = {label_key(header) for header in known_headers or () if header}
        self.rows = list(islice(self._filled_rows(range(height)), _TOP_ROWS))

    def _filled_rows(self, numbers: range) -> Iterator[tuple[int, list[Any]]]:
        for number in numbers:
            cells: list[Any] = []
            for grid in self.grids:
                cells += grid.rows[number]
            if not is_blank_row(cells):
                yield number, cells

    def _columns_below(self, at: int) -> list[tuple[Any, ...]]:
        """A sample of each column, from under the `at`th filled row."""
        below = [cells for _, cells in self.rows[at + 1 :]] + self._far_rows
        # A report repeats its header on every page.
        return list(zip(*([cells for cells in below if cells != self.rows[at][1]] or below), strict=True))

    @cached_property
    def _far_rows(self) -> list[list[Any]]:
        start = self.rows[-1][0] + 1
        spread = range(start, self.height, (self.height - start) // _SAMPLE_ROWS | 1)
        return [cells for _, cells in self._filled_rows(spread)]

    @cached_property
    def _has_numbers(self) -> bool:
        """Whether any sampled cell is a number or a date. If none is, a header is quickly ruled out."""
        rows = chain(self._far_rows, (cells for _, cells in self.rows))
        return not {"number", "date"}.isdisjoint(map(kind_of, chain.from_iterable(rows)))

    def find_start(self, header: bool | None) -> Start:
        first = self.rows[0][0]
        if header is False or (header is None and len(self.rows) == 1):
            return Start(None, first)
        candidates = self._candidates()
        if header and len(candidates) == 1:
            return Start(first, first + 1)
        for at in reversed(candidates):
            if self._is_header(at):
                return Start(self.rows[at][0], self.rows[at][0] + 1)
        if header:
            return Start(first, first + 1)
        titles = self._titles_without_header(candidates)
        self._refuse_counting_row(titles)
        return Start(None, self.rows[titles][0])

    def _candidates(self) -> list[int]:
        """The filled rows that have nothing but title lines above them."""
        found, widest, only_lone_cells = [0], 0, True
        for at, ((number, above), (_, cells)) in enumerate(pairwise(self.rows[:-1]), 1):
            filled = [cell for cell in above if not is_blank(cell)]
            is_date_line = at > 1 and len(filled) == 1 < len(above)
            if kind_of(filled[0]) != "text" and not is_date_line:
                break
            widest = max(widest, len(filled))
            only_lone_cells &= all(_filled_count(grid.rows[number]) <= 1 for grid in self.grids)
            # Years may stand under one heading, such as Sales, that was merged across them.
            is_under_heading = len(filled) < len(above) and _is_row_of_years(cells)
            if only_lone_cells or is_under_heading or _filled_count(cells) > widest:
                found.append(at)
        return found

    def _is_header(self, at: int) -> bool:
        cells = self.rows[at][1]
        if _is_row_of_years(cells) and self._years_head_columns(at):
            return True
        if not any(isinstance(cell, str) or kind_of(cell) == "date" for cell in cells):
            return False
        if self.known_headers and self._repeats_known_headers(cells):
            return True
        kinds = list(map(kind_of, cells))
        if at and "text" not in kinds and not all(isinstance(cell, str) or cell is None for cell in cells):
            return False
        if at and not self._has_numbers and not self._heads_text(at, kinds):
            return False
        below = self._columns_below(at)
        if at and any(
            kind == "text" and cell in column for cell, kind, column in zip(cells, kinds, below, strict=True)
        ):
            return False
        kinds_below = list(map(common_kind, below))
        if any(kind in ("number", "date") for kind in kinds_below):
            return _heads_numbers(cells, kinds, below, kinds_below)
        return self._heads_text(at, kinds)

    def _years_head_columns(self, at: int) -> bool:
        """Whether the years in a row are unlike the numbers below them."""
        cells = self.rows[at][1]
        if self.is_new:
            return all(label_key(year) in self.known_headers for year in _numbers_in(cells))
        below = [_numbers_in(row) for row in zip(*self._columns_below(at), strict=True)]
        numbers = list(chain.from_iterable(below))
        if len(below) < 2 or not numbers:
            return False
        # Sales of about 2,000 may look like years, but seldom in a whole row, or in equal steps.
        years = _numbers_in(cells)
        if _is_even_run(years) and not any(map(_is_even_run, below)):
            return True
        share = sum(abs(number - 2000) <= 100 for number in numbers) / len(numbers)
        return share ** len(years) < 0.01

    def _repeats_known_headers(self, cells: list[Any]) -> bool:
        keys = [label_key(cell) for cell in cells if isinstance(cell, str) and cell.strip()]
        return 2 * len(self.known_headers.intersection(keys)) > min(len(keys), len(self.known_headers))

    def _heads_text(self, at: int, kinds: list[Kind]) -> bool:
        number, cells = self.rows[at]
        filled = [cell for cell in cells if not is_blank(cell)]
        if "text" not in kinds or any(
            type(cell) is not str or len(cell) > _LONGEST_HEADER for cell in filled
        ):
            return False
        if not at and self._heads_a_unit(cells):
            return True
        keys = set(map(label_key, filled))
        # Right under the real header, a row with a rare label would pass for a header too.
        could_be_data = at > 0 and self.rows[at - 1][0] == number - 1
        could_be_data = could_be_data and len(filled) <= _filled_count(self.rows[at - 1][1])
        could_be_data = could_be_data and not self._are_few_labels_below(at)
        words = list(map(is_header_word, filled))
        has_header_words = all(words) or (any(words) and not could_be_data)
        if not has_header_words and (self.is_new or could_be_data):
            return False
        if len(cells) == 1 and self._asks_what_the_rest_answer(at):
            return True
        columns = [
            [row[index] for row in islice(grid.rows, number + 1, self.height)]
            for grid in self.grids
            for index in range(grid.width)
        ]
        if all(words) and len(filled) > 1:
            return True
        if any(cell in column for cell in filled for column in columns):
            return False
        if has_header_words:
            return True
        heads_labels = False
        for cell, column in zip(cells, columns, strict=True):
            levels = {label_key(value) for value in set(column) if not is_blank(value)}
            if keys & levels or _is_coded_like(cell, column[0]):
                return False
            count = len(column) - column.count(None) - column.count("")
            most = max((count + 1) // 2, min(count - 1, _FEW_LABELS))
            heads_labels |= not is_blank(cell) and 2 <= len(levels) <= most
        return heads_labels

    def _heads_a_unit(self, cells: list[Any]) -> bool:
        """Whether a word stands over measurements such as 12 kg."""
        pairs = zip(cells, self._columns_below(0), strict=True) if len(self.rows) > 2 else ()
        return any(
            kind_of(cell) == "text" and not cell.strip()[0].isdigit() and common_unit(column)
            for cell, column in pairs
        )

    def _asks_what_the_rest_answer(self, at: int) -> bool:
        """Whether the row is a survey's question, over many texts of which hardly any is a question."""
        if len(self.rows) < _TOP_ROWS:
            return False
        texts = (self.rows[at][1][0], *self._columns_below(at)[0])
        first, *rest = (str(text).rstrip().endswith(("?", "？", ":")) for text in texts)
        return first and 10 * sum(rest) < len(rest)

    def _are_few_labels_below(self, at: int) -> bool:
        """Whether several columns all repeat a few labels, so that no row would have a rare one in each."""
        columns = [column for column in self._columns_below(at) if not all(map(is_blank, column))]
        return len(columns) > 1 and all(4 * len(set(column)) < len(column) for column in columns)

    def _titles_without_header(self, candidates: list[int]) -> int:
        """How many lone lines of text, set off by an empty row or by standing over numbers, come first."""
        at = next((at for at, (_, cells) in enumerate(self.rows) if _filled_count(cells) > 1), 0)
        last = len(self.rows) - 1
        # The last row is never a candidate, since a header needs a row below it.
        may_be_candidate = at in candidates or at == last or candidates[-1] + 1 != last
        if at == 0 or not may_be_candidate:
            return 0
        index, title = next((i, cell) for i, cell in enumerate(self.rows[0][1]) if not is_blank(cell))
        if kind_of(title) != "text":
            return 0
        set_off = self.rows[at][0] - self.rows[at - 1][0] > 1
        return at if set_off or common_kind(self._columns_below(at - 1)[index]) != "text" else 0

    def _refuse_counting_row(self, at: int) -> None:
        number = self.rows[at][0]
        below = [row for row, _ in self.rows[at + 1 :]]
        for grid in self.grids:
            rows = [grid.rows[row] for row in below]
            if (
                self.is_new
                or not below
                or not (_counts_up(grid.rows[number]) or _is_rare_run(grid.rows[number], rows))
            ):
                continue
            if not all(_counts_up(row) or _is_even_run(_numbers_in(row)) for row in rows):
                index = next(i for i, cell in enumerate(grid.rows[number]) if isinstance(cell, int | float))
                raise InputError(
                    f"The row starting at {grid.where(number, index)} counts up, so it could be a header or "
                    "data. If it is a header, leave it out or type it as text; if it is data, put a header "
                    "above it."
                )


def _is_row_of_years(cells: Sequence[Any]) -> bool:
    """Whether its numbers could all be years. One alone counts only beside a word such as Country."""
    numbers = _numbers_in(cells)
    is_enough = len(set(numbers)) > 1 or (len(numbers) == 1 and any(map(is_header_word, cells)))
    return is_enough and all(1900 <= number <= 2100 and not number % 1 for number in numbers)


def _is_coded_like(cell: Any, below: Any) -> bool:
    """Whether both are codes of one series, as T1 and T2 are."""
    numbered = all(isinstance(code, str) and code[-1:].isdigit() for code in (cell, below))
    return numbered and stem(cell) == stem(below)


def _filled_count(cells: Sequence[Any]) -> int:
    return len(cells) - sum(map(is_blank, cells))


def _heads_numbers(
    cells: list[Any], kinds: list[Kind], below: list[tuple[Any, ...]], kinds_below: list[Kind]
) -> bool:
    words = numbers = typed_numbers = 0
    measured = [at for at, kind in enumerate(kinds_below) if kind in ("number", "date")]
    stored_as_text = any(type(cell) is str and cell.strip() for at in measured for cell in below[at])
    for at in measured:
        if kinds[at] == "text" or (kinds[at], kinds_below[at]) == ("date", "number"):
            words += 1
        elif kinds[at] == "number" and isinstance(cells[at], str) and not stored_as_text:
            typed_numbers += 1
        elif kinds[at] != "empty" or isinstance(cells[at], CellError):
            numbers += 1
    if len(measured) > 2 and sum(kind != "empty" for kind in kinds) == 1:
        return False
    if words:
        return words > numbers or _counts_up(cells)
    # Our own results write numeric item codes as text, to mark them as a header.
    codes = [cells[at] for at in measured if isinstance(cells[at], str) and cells[at].isdigit()]
    # The column to predict may come twice: alone, and within its table.
    return (
        not numbers
        and typed_numbers == len(codes)
        and len(set(codes)) >= max(2, len(codes) - (len(codes) > 4))
    )


def _numbers_in(cells: Sequence[Any]) -> list[float]:
    return [cell for cell in cells if isinstance(cell, int | float) and not isinstance(cell, bool)]


def _is_even_run(numbers: list[float]) -> bool:
    """Whether three or more numbers rise or fall in equal steps."""
    steps = {round(after - before, 9) for before, after in pairwise(numbers)}
    return len(numbers) > 2 and len(steps) == 1 and steps != {0}


def _is_rare_run(cells: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a label is followed by equal steps, as in Size, 38, 40, 42, that the rows below seldom make."""
    numbers, others = _numbers_in(cells), {number for row in below for number in _numbers_in(row)}
    is_run = kind_of(cells[0]) in ("text", "empty") and _is_even_run(numbers)
    return is_run and len(others) ** (len(numbers) - 2) >= _FEWEST_FOR_A_RARE_RUN


def _counts_up(cells: Sequence[Any]) -> bool:
    """Whether the numbers are 1, 2, 3 and so on, years, sizes, or dates a week or a month apart."""
    numbers = _numbers_in(cells)
    if numbers and numbers[0] > max(numbers[-1], 1900):
        numbers.reverse()  # Years and dates may run from the newest.
    if len(numbers) < 2 or numbers[0] % 1:
        return False
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) > 4 and _is_even_run(numbers):
        return True
    if steps == {1}:
        return 1900 <= numbers[0] <= 2100 or (len(numbers) > 2 and not 1 < numbers[0] < 30_000)
    return len(numbers) > 2 and 30_000 < numbers[0] < 60_000 and (steps == {7} or steps <= {28, 29, 30, 31})
