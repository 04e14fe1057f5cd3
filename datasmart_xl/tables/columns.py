"""One column of a table, read as numbers, labels, texts or dates."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.cells.addresses import column_letters
from datasmart_xl.cells.dates import LAST_SERIAL, DoubtfulDate, date_readings, read_dates, to_serial
from datasmart_xl.cells.kinds import (
    Kind,
    cell_text,
    common_kind,
    is_blank,
    is_missing_mark,
    kind_of,
    label_key,
    quoted,
    spread_sample,
)
from datasmart_xl.cells.numbers import (
    AmbiguousNumber,
    DecimalMark,
    common_unit,
    currency_of,
    decimal_mark,
    is_ambiguous,
    parse_number,
    without_unit,
)
from datasmart_xl.cells.values import Cell, CellError, Grid
from datasmart_xl.errors import InputError
from datasmart_xl.tables.vocabulary import ends_with, is_key_of, suggests

Floats = NDArray[np.float64]

# Squares and sums of squares of anything smaller stay finite.
LARGEST_NUMBER = 1e100
# From here up, a number in a date column is a date such as 202401 or 20240131.
_FIRST_YEAR_AND_MONTH = 190_001
_MOST_LABELS_WITH_A_UNIT = 12
_LETTERED_CODE = re.compile(r"[A-Z]{1,3}-?[0-9]{5,}|[0-9]{5,}[A-Z]{1,2}")


def pack_numbers(values: Sequence[Any]) -> Floats | None:
    """The values as an array, if every one is a number. Unlike numpy, `struct` refuses text and `None`."""
    numbers = np.empty(len(values))
    try:
        struct.Struct(f"{len(values)}d").pack_into(numbers.data, 0, *values)
    except (struct.error, OverflowError):
        return None
    in_range = not len(values) or (numbers.min() >= -LARGEST_NUMBER and numbers.max() <= LARGEST_NUMBER)
    return numbers if in_range else None


def is_plain_number(cell: Any) -> bool:
    """Whether the cell holds a number that can be added up, and not text or TRUE."""
    return type(cell) in (float, int) and abs(cell) <= LARGEST_NUMBER


@dataclass(frozen=True)
class Labels:
    """`levels` are the distinct labels as first spelled: numbers rising, then text from A to Z.

    `codes` gives each row's position among them, or -1 for a blank.
    """

    codes: NDArray[np.intp]
    levels: list[Cell]

    @property
    def names(self) -> list[str]:
        return [cell_text(level) for level in self.levels]

    def positions_of(self, labels: Sequence[Any]) -> NDArray[np.intp]:
        """Where each of `labels` stands among the levels, or -1 if it is not one."""
        known = {label_key(level): position for position, level in enumerate(self.levels)}
        return np.array(
            [-1 if is_blank(label) else known.get(label_key(label), -1) for label in labels], dtype=np.intp
        )


class Column:
    """The observations in column `index` of a grid. `rows` holds the grid row of each."""

    def __init__(
        self,
        grid: Grid,
        index: int,
        header: str,
        rows: NDArray[np.intp],
        packed: Floats | None,
        values: list[Any] | None,
    ) -> None:
        self.grid, self.index, self.header, self.rows = grid, index, header, rows
        self._packed = packed
        if values is not None:
            self.values = values

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def values(self) -> list[Any]:
        """The cells as they came."""
        return list(map(itemgetter(self.index), map(self.grid.rows.__getitem__, self.rows.tolist())))

    @property
    def name(self) -> str:
        """The header, or a stand-in that is the same on every host."""
        return self.header or f"Column {self.index + 1}"

    @property
    def label(self) -> str:
        """The column as a message names it, in the middle of a sentence."""
        area, line = self.grid.area, "row" if self.grid.is_turned else "column"
        if area is None:
            place = f"{line} {self.index + 1} of {self.grid.argument}"
        else:
            place = (
                f"{line} {area.top + self.index if line == 'row' else column_letters(area.left + self.index)}"
            )
        return f"{quoted(self.header)} ({place})" if self.header else place

    @property
    def holds_only_numbers(self) -> bool:
        return self._packed is not None

    def cell(self, observation: int) -> Any:
        return self.grid.rows[self.rows[observation]][self.index]

    def where(self, observation: int) -> str:
        return self.grid.where(int(self.rows[observation]), self.index)

    def take(self, observations: NDArray[np.intp]) -> "Column":
        """The column with only these observations."""
        packed: Floats | None
        if self._packed is not None:
            packed, values = self._packed[observations], None
        else:
            values = list(map(self.values.__getitem__, observations.tolist()))
            packed = pack_numbers(values)
        return Column(self.grid, self.index, self.header, self.rows[observations], packed, values)

    def gaps(self) -> NDArray[np.intp]:
        """The observations that are blank or, among numbers, marked as missing."""
        if self.kind in ("number", "empty"):
            return np.flatnonzero(np.isnan(self.numbers(blanks=True)))
        return np.flatnonzero(self.labels(blanks=True).codes < 0)

    def unlike(self, *kinds: Kind) -> NDArray[np.intp]:
        """The observations that are not clearly one of these kinds. Errors and blanks are `empty`."""
        if self._packed is not None and "number" in kinds:
            return np.empty(0, np.intp)
        has_unit = self.kind == "number" and self.unit
        odd = {v for v in self.distinct if kind_of(without_unit(v) if has_unit else v) not in kinds}
        if "date" in kinds:
            # Mai 21 is no date on its own, but is one where dates are wanted.
            odd = {v for v in odd if not (isinstance(v, str) and any(date_readings(v, among_dates=True)))}
        odd.update(value for value in self.distinct if is_ambiguous(value, self._decimal_mark))
        odd.update(value for value in self.distinct if type(value) is float and abs(value) > LARGEST_NUMBER)
        return np.flatnonzero(list(map(odd.__contains__, self.values))) if odd else np.empty(0, np.intp)

    @cached_property
    def kind(self) -> Kind:
        kind: Kind = "number"
        if self._packed is None:
            sample = spread_sample(self.values)
            kind = common_kind(sample)
            if kind == "empty":
                sample = spread_sample([value for value in self.distinct if not is_blank(value)])
                kind = common_kind(sample)
                kind = "text" if kind == "empty" and sample else kind
            if kind == "number" and (_are_padded_codes(sample) or self._has_lettered_codes(sample)):
                return "text"
            if kind == "text" and self.unit and self._are_measurements():
                return "number"
        return "date" if kind == "number" and self.index in self.grid.date_columns else kind

    @cached_property
    def unit(self) -> str | None:
        """The unit that the column's texts share, as 12 kg and 7.5 kg do."""
        return None if self._packed is not None else common_unit(self.distinct)

    def _are_measurements(self) -> bool:
        """A few that repeat, such as 2 door and 4 door, are labels. A rising first column names the rows."""
        numbers = [without_unit(value) for value in self.values if kind_of(value) != "empty"]
        count = len(set(numbers))
        are_names = self.index == 0 and self.grid.width > 1 and count == len(numbers)
        are_names = are_names and bool((np.diff(self.filled_numbers) > 0).all())
        are_labels = count <= min(_MOST_LABELS_WITH_A_UNIT, max(len(numbers) // 2, 2))
        return not (are_names or are_labels or suggests(self.header, "id", "name", "address_code"))

    def _has_lettered_codes(self, sample: Sequence[Any]) -> bool:
        """Whether these are codes of which only some have letters, as invoice C536379 has beside 536365."""
        numbers = [cell_text(value).strip() for value in sample if kind_of(value) == "number"]
        if self.index in self.grid.date_columns or not all(map(str.isdigit, numbers)):
            return False
        texts = [value.strip() for value in self.distinct if type(value) is str and kind_of(value) == "text"]
        if ends_with(self.header, "id") or is_key_of(self.header, "entity"):
            return bool(texts)
        is_uniform = len(set(map(len, numbers))) == 1 and not suggests(self.header, "amount", "level")
        return is_uniform and sum(bool(_LETTERED_CODE.fullmatch(text)) for text in texts) > 1

    @cached_property
    def distinct(self) -> dict[Any, None]:
        """The different cells, in the order in which they first come."""
        return dict.fromkeys(self.values)

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self.values))

    def check_errors(self) -> None:
        if self._packed is None and CellError in self._types:
            at = next(at for at, value in enumerate(self.values) if isinstance(value, CellError))
            raise InputError(f"{self.where(at)} holds the error {self.values[at]}. Fix that cell first.")

    def blank_error(self, observation: int) -> InputError:
        return InputError(f"{self.where(observation)} is empty. Fill it in, or fill all blanks with IMPUTE.")

    def numbers(self, blanks: bool = False) -> Floats:
        """The column as an array, not to be changed. With `blanks`, a blank or a mark such as n/a is NaN."""
        if self._packed is not None:
            return self._packed
        numbers = self._parsed
        if not blanks and np.isnan(numbers).any():
            at = int(np.isnan(numbers).argmax())
            if is_blank(self.values[at]):
                raise self.blank_error(at)
            raise InputError(
                f"{self.where(at)} holds {quoted(self.values[at])}, not a number. Fill it in, or use IMPUTE."
            )
        return numbers

    @cached_property
    def readable_numbers(self) -> Floats:
        """As `numbers`, but NaN for any cell that it would refuse. This is for judging a column only."""
        try:
            return self.numbers(blanks=True)
        except InputError:
            return np.array([value if is_plain_number(value) else math.nan for value in self.values])

    @cached_property
    def filled_numbers(self) -> Floats:
        """`readable_numbers` without the NaNs."""
        numbers = self.readable_numbers
        return numbers if self._packed is not None else numbers[~np.isnan(numbers)]

    @cached_property
    def distinct_numbers(self) -> Floats:
        """The different numbers, rising."""
        return np.unique(self.filled_numbers)

    @cached_property
    def is_whole(self) -> bool:
        """Whether this is a column of numbers, all of them whole."""
        if self.kind != "number" or not len(numbers := self.filled_numbers):
            return False
        return bool((numbers == np.floor(numbers)).all())

    @cached_property
    def _parsed(self) -> Floats:
        self.check_errors()
        parsed = {value: self._number(value) for value in self.distinct if type(value) is not float}
        self._refuse_mixed_currencies([value for value in parsed if isinstance(value, str)])
        numbers = np.fromiter(map(parsed.get, self.values, self.values), np.float64, len(self))
        if (huge := np.abs(numbers) > LARGEST_NUMBER).any():
            raise InputError(f"{self.where(int(huge.argmax()))} is too large. The limit is 1E+100.")
        return numbers

    def _refuse_mixed_currencies(self, texts: Sequence[str]) -> None:
        priced = [(text, currency) for text in texts if (currency := currency_of(text))]
        if other := next((text for text, currency in priced if currency != priced[0][1]), None):
            raise self._refusal(other, f", but others are in {priced[0][1]}. Convert them to one currency")

    @cached_property
    def _decimal_mark(self) -> DecimalMark | None:
        return decimal_mark(list(map(without_unit, self.distinct)) if self.unit else self.distinct)

    def _number(self, value: Any) -> float:
        if is_blank(value) or is_missing_mark(value):
            return math.nan
        if isinstance(value, date):
            return to_serial(value, self.grid.date1904)
        if not isinstance(value, str):
            return float(value) if abs(value) <= LARGEST_NUMBER else math.inf
        try:
            number = parse_number(without_unit(value) if self.unit else value, self._decimal_mark)
        except AmbiguousNumber:
            problem = "as text, which is a different number in different countries. Enter it as a number"
            raise self._refusal(value, " " + problem) from None
        if number is None:
            raise self._refusal(value, ", not a number")
        return number

    def _refusal(self, value: Any, problem: str) -> InputError:
        return InputError(f"{self.where(self.values.index(value))} holds {quoted(value)}{problem}.")

    def labels(self, blanks: bool = False) -> Labels:
        """The column as labels. An empty cell is an error, or with `blanks` gets the code -1."""
        labels = self._labels
        if not blanks and labels.codes.min() < 0:
            raise self.blank_error(int(labels.codes.argmin()))
        return labels

    @cached_property
    def _labels(self) -> Labels:
        if self._packed is not None:
            _, first, codes = np.unique(self._packed, return_index=True, return_inverse=True)
            return Labels(codes, [self.grid.rows[row][self.index] for row in self.rows[first].tolist()])
        self.check_errors()
        for endless in (math.inf, -math.inf):
            if endless in self.distinct:
                raise self._refusal(endless, ", which no cell can hold")
        keys = {value: label_key(value) for value in self.distinct if not is_blank(value)}
        spelled = {key: value for value, key in reversed(keys.items())}
        if self.kind == "number" and self._types & {float, int}:
            # Among real numbers, "1.0" is the number stored as text, and no code.
            mark = self._decimal_mark
            texts = [value for value in keys if isinstance(value, str) and not is_ambiguous(value, mark)]
            keys |= {text: number for text in texts if (number := parse_number(text, mark)) is not None}
            spelled = {
                key: key if isinstance(spelled.get(key, ""), str) and type(key) is float else spelled[key]
                for key in keys.values()
            }
        ordered = [key for kind in (float, str) for key in sorted(k for k in spelled if type(k) is kind)]
        position = {key: at for at, key in enumerate(ordered)}
        code = dict.fromkeys(self.distinct, -1) | {value: position[key] for value, key in keys.items()}
        codes = np.fromiter(map(code.__getitem__, self.values), np.intp, len(self))
        return Labels(codes, [self._tidy(spelled[key]) for key in ordered])

    def _tidy(self, value: Any) -> Cell:
        if isinstance(value, date):
            return to_serial(value, self.grid.date1904)
        return value.strip() if isinstance(value, str) else value

    def texts(self) -> list[str]:
        """Each cell as text. An empty cell is an empty text."""
        self.check_errors()
        if self._types == {str}:
            return self.values
        return ["" if is_blank(value) else cell_text(value) for value in self.values]

    def dates(self, blanks: bool = False) -> Floats:
        """Day numbers in the workbook's date system. Text such as 2024-01-31 or 20240131 is read too.

        With `blanks`, an empty cell is NaN.
        """
        if self._packed is not None and self._packed.max() < _FIRST_YEAR_AND_MONTH:
            serials = self._packed
        else:
            self.check_errors()
            serial = self._serials_by_value()
            serials = np.fromiter(map(serial.__getitem__, self.values), np.float64, len(self))
        for at in np.flatnonzero(~((serials >= 0) & (serials <= LAST_SERIAL))).tolist():
            if blanks and is_blank(self.values[at]):
                continue
            held = "is empty" if is_blank(self.values[at]) else f"holds {quoted(self.values[at])}"
            raise InputError(f"{self.where(at)} {held}, but it must be a date.")
        return serials

    def _serials_by_value(self) -> dict[Any, float]:
        texts = {value: cell_text(value) for value in self.distinct if not is_blank(value)}
        try:
            moments = read_dates(list(texts.values()))
        except DoubtfulDate as problem:
            value = next(value for value, text in texts.items() if text == problem.text)
            raise self._refusal(value, f" as text, {problem.doubt}") from None
        dated = {value: moments[text] for value, text in texts.items() if text in moments}
        serials = {value: to_serial(moment, self.grid.date1904) for value, moment in dated.items()}
        for value in self.distinct.keys() - dated.keys():
            is_text = isinstance(value, str) and common_kind([value]) != "number"
            serials[value] = math.nan if is_text else self._number(value)
        return serials


def _are_padded_codes(values: Sequence[Any]) -> bool:
    """Whether these are codes such as 00417, which are text on purpose."""
    filled = [value for value in values if not is_blank(value)]
    if not all(isinstance(value, str) and value.isdigit() for value in filled):
        return False
    return min(map(len, filled)) == max(map(len, filled)) > 2 and any(code[0] == "0" for code in filled)
