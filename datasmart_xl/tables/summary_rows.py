"""Rows whose numbers sum up other rows: totals, averages and subtotals, under any label or none."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from datasmart_xl.cells.kinds import is_blank, kind_of
from datasmart_xl.errors import InputError
from datasmart_xl.tables.columns import Column, Floats, is_plain_number
from datasmart_xl.tables.sums import Counts, Evidence, last_place
from datasmart_xl.tables.vocabulary import is_only, says_total, suggests

_FOOTER_ROWS = 12
_LABEL_COLUMNS = 4
_MOST_COLUMNS_WEIGHED = 200
_MOST_COLUMNS_SEARCHED = 12
_LONGEST_FIRST_GROUP = 10_000
_STATISTIC = "it is a statistic of the rows above"
_TOTAL = "it is the total of the rows {}"
_SUBTOTAL = "it is a subtotal of the rows beside it"


def summary_rows(columns: Sequence[Column], ask: bool = True) -> dict[int, str]:
    """The observations that sum up others, each with its reason. With `ask`, one in doubt is an error."""
    if len(columns[0]) < 2:
        return {}
    search, rows = _Search(columns), np.arange(len(columns[0]))
    # A total of all the rows above it shows that none of them is a subtotal.
    found = search.footer(rows)
    if _TOTAL.format("above") not in found.values() and (subtotals := search.subtotals()):
        rows = np.delete(rows, subtotals)
        found = dict.fromkeys(subtotals, _SUBTOTAL) | search.footer(rows)
    has_footer = rows[-1] in found
    rest = rows[~np.isin(rows, list(found))] if found else rows
    further = search.leading_totals(rest) or search.total_among(rest)
    if ask and not has_footer:
        search.refuse_doubt(int(rows[-1]), rows[:-1])
        search.refuse_rows_below_total(rows)
    return found | further


class _Search:
    """The search for summaries among columns that line up. A row is a position among their observations."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns, self.height = columns, len(columns[0])
        self.numeric = [column for column in columns if column.kind == "number"][:_MOST_COLUMNS_WEIGHED]
        self._worded = [column for column in columns if not column.holds_only_numbers]
        self._dates = [column for column in columns if column.kind == "date"]
        self._labelled: dict[int, bool] = {}

    @cached_property
    def matrix(self) -> Floats:
        numbers = [column.readable_numbers for column in self.numeric]
        return np.array(numbers).reshape(len(numbers), self.height).T

    def _labels(self, row: int) -> list[str]:
        cells = (column.cell(row) for column in self._worded)
        return [cell for cell in cells if type(cell) is str and kind_of(cell) == "text"][:_LABEL_COLUMNS]

    def _is_labelled(self, row: int) -> bool:
        if row not in self._labelled:
            self._labelled[row] = any(suggests(label, "total", "average") for label in self._labels(row))
        return self._labelled[row]

    def _is_dated(self, row: int) -> bool:
        return any(kind_of(column.cell(row)) in ("number", "date") for column in self._dates)

    def _weigh(self, row: int, others: Counts) -> Evidence:
        return Evidence.of(self.matrix[[row]], self.matrix[others], np.array([0]), np.array([len(others)]))

    def footer(self, rows: Counts) -> dict[int, str]:
        """The first total or average near the end, and the rows below it, which must all be summaries."""
        for at in range(max(1, len(rows) - _FOOTER_ROWS), len(rows)):
            row, data = int(rows[at]), rows[:at]
            why = self._sums_up(row, data, "above")
            # Alone, Max could be a person.
            if not why and at < len(rows) - 1 and self._names_statistic(row) and self._is_extreme(row, data):
                why = _STATISTIC
            if why:
                below = {int(later): self._follows_total(int(later), data) for later in rows[at + 1 :]}
                if all(below.values()):
                    return {row: why, **below}
        return {}

    def leading_totals(self, rows: Counts) -> dict[int, str]:
        """The first row if it sums up the rest, as World does, or two that are like Total and Average."""
        for count in (1, 2):
            first = rows[:count].tolist()
            if len(rows) > count + 2 and (count == 1 or any(map(self._is_labelled, first))):
                found = {row: self._sums_up(row, rows[count:], "below") for row in first}
                if all(found.values()):
                    return found
        return {}

    def total_among(self, rows: Counts) -> dict[int, str]:
        """A total of all the other rows that stands among them, as it does once a table has been sorted."""
        row = self._inner_total(rows, only_above=False)
        return {} if row is None else {row: "it is the total of all the other rows"}

    def _inner_total(self, rows: Counts, only_above: bool) -> int | None:
        """The row within the table whose number is its column's largest, and the sum of the others."""
        for numbers, row in self._peaks:
            at = int(rows.searchsorted(row))
            if not 0 < at < len(rows) - 1 or rows[at] != row:
                continue
            kept = numbers if len(rows) == self.height else numbers[rows]
            total = kept[:at].sum() + (0 if only_above else kept[at + 1 :].sum())
            is_sum = abs(numbers[row] - total) <= 1e-4 * abs(total)
            if is_sum and self._is_proven_within(
                row, rows[:at] if only_above else np.delete(rows, at), numbers[row]
            ):
                return row
        return None

    @cached_property
    def _searched(self) -> list[Floats]:
        """The numbers of the last few columns, with 0 for a blank."""
        columns = self.numeric[-_MOST_COLUMNS_SEARCHED:]
        return [c.numbers() if c.holds_only_numbers else np.nan_to_num(c.readable_numbers) for c in columns]

    @cached_property
    def _peaks(self) -> list[tuple[Floats, int]]:
        """Those of the columns that have three addends besides their largest number, with its row."""
        return [
            (numbers, int(numbers.argmax())) for numbers in self._searched if np.count_nonzero(numbers) > 3
        ]

    def _is_proven_within(self, row: int, others: Counts, number: float) -> bool:
        """Any row within a table might agree by chance, so it takes a label or four digits."""
        if self._is_dated(row):
            return False
        evidence = self._weigh(row, others)
        if self._is_labelled(row):
            return bool(evidence.fits_total[0] and evidence.has_three_addends[0])
        return bool(evidence.proves_sum[0] and number >= 1000 * last_place(np.array([number]))[0])

    def _sums_up(self, row: int, others: Counts, side: str) -> str:
        """Why the row is a summary of the others, or nothing if it is not one."""
        is_labelled = self._is_labelled(row)
        if is_labelled and self._counts_texts(row, len(others)):
            return f"it counts the rows {side}"
        if not self.numeric or not (is_labelled or self._could_sum_up(row, others)):
            return ""
        labels, evidence = self._labels(row), self._weigh(row, others)
        if is_labelled and any(suggests(label, "average") for label in labels):
            if evidence.fits_average[0]:
                return f"it is the average of the rows {side}"
            if self._is_median(row, others):
                return f"it is the median of the rows {side}"
        if evidence.proves_sum[0] or (is_labelled and evidence.fits_total[0] and len(others) > 1):
            return _TOTAL.format(side)
        has_names = any(column.kind == "text" for column in self.columns) or bool(labels)
        return f"it is the average of the rows {side}" if has_names and evidence.proves_mean[0] else ""

    def _could_sum_up(self, row: int, others: Counts) -> bool:
        """Whether any number is near a sum, or all are near a mean. This spares most rows the weighing."""
        if self._is_dated(row):
            return False
        if len(others) == row > others[-1] and row in self._near_end:
            return self._near_end[row]
        ends = np.r_[:1, max(1, self.height - _FOOTER_ROWS) : self.height]
        excluded = ends[np.searchsorted(others, ends) == np.searchsorted(others, ends, "right")]
        if len(others) + len(excluded) < self.height:
            return True
        edge = np.array([column.readable_numbers[excluded] for column in self.numeric])
        numbers = edge[:, np.searchsorted(excluded, row)]
        sums = self._column_sums - np.nansum(edge, axis=1)
        return bool(self._is_near_summary(numbers, sums, len(others)))

    @cached_property
    def _near_end(self) -> dict[int, bool]:
        """Whether each of the last rows could sum up all those above it. Every table is asked this."""
        rows = np.arange(max(1, self.height - _FOOTER_ROWS), self.height)
        edge = np.array([column.readable_numbers[rows[0] :] for column in self.numeric]).T
        sums = self._column_sums - np.nancumsum(edge[::-1], axis=0)[::-1]
        is_near = self._is_near_summary(edge, sums, rows[:, None])
        return dict(zip(rows.tolist(), is_near.tolist(), strict=True))

    def _is_near_summary(self, numbers: Floats, sums: Floats, count: int | Counts) -> np.ndarray:
        """For each row of numbers, whether any is near its column's sum, or all are near the means."""
        is_sum = (np.abs(numbers - sums) <= 0.01 * np.abs(sums)) & (numbers != 0)
        for at in np.flatnonzero(np.atleast_2d(is_sum).any(axis=0)):
            # It takes three addends to prove a sum, which the columns of a sparse matrix lack.
            is_sum[..., at] &= np.count_nonzero(self.numeric[at].filled_numbers) > 3
        is_mean = (np.abs(numbers - sums / count) <= 0.02 * np.abs(sums / count)) | np.isnan(numbers)
        return np.asarray(is_sum.any(axis=-1) | is_mean.all(axis=-1))

    @cached_property
    def _column_sums(self) -> Floats:
        return np.array([column.filled_numbers.sum() for column in self.numeric])

    def _counts_texts(self, row: int, count: int) -> bool:
        """Whether it counts a column of text, as the total row of an Excel table does."""
        return any(column.kind == "text" and column.cell(row) == count > 1 for column in self.columns)

    def _is_median(self, row: int, others: Counts) -> bool:
        stated = np.flatnonzero(~np.isnan(self.matrix[row]) & ~np.isnan(self.matrix[others]).all(axis=0))
        if not len(stated) or len(others) < 3:
            return False
        return np.allclose(self.matrix[row, stated], np.nanmedian(self.matrix[others][:, stated], axis=0))

    def _names_statistic(self, row: int) -> bool:
        return any(is_only(label, "statistic") for label in self._labels(row))

    def _is_extreme(self, row: int, data: Counts) -> bool:
        """Whether the row holds the largest number of each column, or the smallest."""
        stated = ~np.isnan(self.matrix[row])
        extremes = (way.reduce(self.matrix[data], axis=0) for way in (np.fmax, np.fmin))
        return stated.any() and any((extreme == self.matrix[row])[stated].all() for extreme in extremes)

    def _follows_total(self, row: int, data: Counts) -> str:
        """Why a row below a total is no data either, or nothing if it could be data."""
        if self._names_statistic(row) or self._is_extreme(row, data):
            return _STATISTIC
        if not any(is_plain_number(column.cell(row)) for column in self.columns):
            return "it is a note below the table"
        return self._sums_up(row, data, "above")

    def refuse_doubt(self, row: int, others: Counts) -> None:
        """A last row is in doubt if its label says total and its numbers do not, or the other way round."""
        if not self.numeric or not len(others) or self._is_dated(row):
            return
        if any(map(says_total, self._labels(row))):
            if self._weigh(row, others).near_sums[0] or self._was_total(row, others):
                raise self._out_of_date(row)
        elif self._could_sum_up(row, others):
            evidence = self._weigh(row, others)
            if evidence.sums[0] == evidence.stated[0] and evidence.has_three_addends[0]:
                raise InputError(
                    f"The last row, at {self._place(row)}, is the sum of the rows above it. If it is a "
                    "total, leave it out or label it Total; if it is data, move it up."
                )

    def _was_total(self, row: int, others: Counts) -> bool:
        """Whether it may have added up the rows before more were put in, or some were changed."""
        numbers, data = self.matrix[row], self.matrix[others]
        stated, is_far_above = ~np.isnan(numbers), numbers > 1.5 * np.fmax.reduce(np.abs(data), axis=0)
        sums_first_rows = np.isclose(np.nancumsum(data, axis=0), numbers, rtol=1e-9, atol=0).any(axis=0)
        is_large = stated.any() and is_far_above[stated].all()
        return len(others) > 2 and bool(is_large or (sums_first_rows & is_far_above).any())

    def refuse_rows_below_total(self, rows: Counts) -> None:
        """Rows below a total could be data that was pasted there, or more about the total, as Budget is."""
        near_end = range(max(1, len(rows) - _FOOTER_ROWS), len(rows) - 1) if self.numeric else ()
        totals = [
            int(rows[at])
            for at in near_end
            if self._could_sum_up(int(rows[at]), rows[:at])
            and self._weigh(int(rows[at]), rows[:at]).proves_sum[0]
        ]
        total = totals[0] if totals else self._inner_total(rows, only_above=True)
        if total is not None:
            raise InputError(
                f"The row at {self._place(total)} is the total of the rows above it, but other rows "
                "follow. Delete it, or select only the rows above it."
            )

    def _out_of_date(self, row: int) -> InputError:
        return InputError(
            f"The row at {self._place(row)} is labelled as a total, but is not the sum of the rows above it. "
            "If it is a total, correct it or leave it out; if it is data, give it another label."
        )

    def _place(self, row: int) -> str:
        return next(column for column in self.numeric if not is_blank(column.cell(row))).where(row)

    def subtotals(self) -> list[int]:
        """The subtotals, which stand below their groups or, as in a PivotTable, above them."""
        if not self.numeric or self.height < 4:
            return []
        down = np.arange(self.height)
        # Read upwards, the grand total at the foot would come first.
        for order in (slice(None), slice(None, None, -1), slice(-2, None, -1)):
            # A column has subtotals only if some number near its start is the sum of those before it.
            tops = np.array([numbers[order][:_LONGEST_FIRST_GROUP] for numbers in self._searched])
            closes = np.abs(np.cumsum(tops, axis=1) - 2 * tops) <= 1e-9 * np.abs(tops)
            for at in np.flatnonzero((closes & (tops != 0) & (tops != 1)).any(axis=1)):
                if found := self._proven_subtotals(self._searched[at], down[order]):
                    return found
        if any(map(self._is_labelled, down[-3:].tolist())):
            return self._labelled_subtotals()
        return []

    def _proven_subtotals(self, numbers: Floats, order: Counts) -> list[int]:
        """Those that divide the whole table into groups, which could hardly happen by chance."""
        groups = self._groups_closed_by_sums(numbers[order], order)
        if len(groups) < 2 or len(order) - 1 - groups[-1][0] > 2:
            return []
        places, starts, stops = np.array(groups).T
        rows = order[places]
        evidence = Evidence.of(self.matrix[rows], self.matrix[np.delete(order, places)], starts, stops)
        # A season of 10, 20, 30 that comes round again is no further evidence.
        _, first = np.unique(numbers[rows], return_index=True)
        is_proven = evidence.sum_chance[first].prod() < 1e-7 or all(map(self._is_labelled, rows.tolist()))
        is_grand = (starts == 0) & (stops == stops[-1])
        if not (is_proven and evidence.fits_total.all()) or np.count_nonzero(~is_grand) < 2:
            return []
        return rows[~is_grand].tolist()

    def _groups_closed_by_sums(self, numbers: Floats, order: Counts) -> list[tuple[int, int, int]]:
        """The place of each number that is the sum of its group, and that group's span among the rest."""
        groups: list[tuple[int, int, int]] = []
        closed: list[tuple[int, float]] = []
        start, running = 0, 0.0
        out_of_reach = 10 * np.abs(numbers).max()
        for at, number in enumerate(numbers.data):
            if abs(running) > out_of_reach:
                break
            stop = at - len(groups)
            if stop == start and closed:
                # Right below a subtotal, another may add up several groups.
                if (first := _first_of_groups(closed, number)) is not None and (
                    first < closed[-1][0] or self._is_labelled(int(order[at]))
                ):
                    groups.append((at, first, stop))
                    continue
            elif (
                number
                and abs(running - number) <= 1e-9 * abs(number)
                and (stop - start > 1 or self._repeats_as_subtotal(number, int(order[at])))
            ):
                groups.append((at, start, stop))
                closed.append((start, running))
                start, running = stop, 0.0
                continue
            running += number
        return groups

    def _repeats_as_subtotal(self, number: float, row: int) -> bool:
        """Whether a number that repeats the one before it closes a group of one."""
        return abs(number) > 100 * last_place(np.array([number]))[0] or self._is_labelled(row)

    def _labelled_subtotals(self) -> list[int]:
        """Rows labelled like East Total or East Average that agree with the rows since the last such."""
        is_labelled = np.zeros(self.height, bool)
        for column in [column for column in self.columns if column.kind != "empty"][:_LABEL_COLUMNS]:
            labels = {cell for cell in column.distinct if suggests(cell, "total", "average")}
            is_labelled |= np.fromiter(map(labels.__contains__, column.values), bool, self.height)
        rows, found = np.arange(self.height), list[int]()
        # Each round takes away one level of subtotals, and leaves the grand total to `footer`.
        while True:
            places = np.flatnonzero(is_labelled[rows])
            starts = np.append(0, places + 1)[:-1]
            places, starts = places[starts < places], starts[starts < places]
            if len(places) < 2:
                return found
            evidence = Evidence.of(self.matrix[rows[places]], self.matrix[rows], starts, places)
            fits = evidence.fits_total | evidence.fits_average
            if 2 * fits.sum() < len(fits) + (places[-1] < len(rows) - 3):
                return found
            if (is_stale := ~fits & (evidence.near_sums > 0)).any():
                raise self._out_of_date(int(rows[places[is_stale.argmax()]]))
            found += rows[places[fits]].tolist()
            rows = np.delete(rows, places[fits])


def _first_of_groups(closed: Sequence[tuple[int, float]], number: float) -> int | None:
    """Where the last few groups start, if together they add up to `number`. Each is a start and a sum."""
    total = 0.0
    for start, subtotal in reversed(closed):
        total += subtotal
        if abs(total - number) <= 1e-9 * abs(number):
            return start
        if abs(total) > 2 * abs(number):
            break
    return None
