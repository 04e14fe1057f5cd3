"""Sums, extremes, moments, ranks and matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from datasmart_xl.compiler import coercion
from datasmart_xl.compiler.builder import Builder
from datasmart_xl.compiler.cells import CopiedRange
from datasmart_xl.compiler.frame import Arguments, Value, function
from datasmart_xl.compiler.graph import BLANK_CODE, NOT_A_NUMBER, Op
from datasmart_xl.compiler.library.arithmetic import ceiling, floor
from datasmart_xl.compiler.terms import (
    BLANK,
    EMPTY,
    ERROR,
    MIXED,
    NUMBER,
    ONE,
    Terms,
    Uneven,
    Unsupported,
    joined,
    where,
)

# From this many copies on, a running total down a column is a chain.
_RUNNING = 8


@dataclass(frozen=True)
class Sample:
    """Values along a last axis. Those that are not numbers are left out, and so are any not `included`."""

    build: Builder
    values: Terms
    included: Terms = ONE

    def filled(self, instead: float) -> Terms:
        numbers = coercion.numbers_only(self.build, self.values, instead)
        return numbers if self.included is ONE else self.build.choose(self.included, numbers, instead)

    def present(self) -> Terms:
        return self.build.both(self.included, coercion.is_number(self.build, self.values))

    def count(self) -> Terms:
        return self.build.total(self.present())

    def total(self) -> Terms:
        if self.included.is_constant and self.included is not ONE:
            numbers = coercion.numbers_only(self.build, self.values, 0)
            return self.build.total(numbers, only=self.included.offset != 0)
        return self.build.total(self.filled(0))

    def mean(self) -> Terms:
        return self.build.divide(self.total(), self.count())

    def extreme(self, op: Op) -> Terms:
        best = self.build.extreme(op, self.filled(NOT_A_NUMBER if op == Op.MIN else -NOT_A_NUMBER))
        present = self.present()
        if (~present.varies & (present.offset != 0)).any(axis=-1).all():
            return best
        return self.build.choose(self.build.total(present), best, 0.0)

    def deviations(self) -> Terms:
        centred = self.build.subtract(self.filled(0), self.mean()[..., None])
        return self.build.choose(self.present(), centred, 0.0)

    def squares(self) -> Terms:
        return self.build.total(self.build.power(self.deviations(), 2.0))

    def variance(self, lost: float) -> Terms:
        return self.build.divide(self.squares(), self.build.subtract(self.count(), lost))

    def product(self) -> Terms:
        factors = self.filled(1)
        while (length := factors.shape[-1]) > 1:
            pairs = self.build.multiply(factors[..., : length - 1 : 2], factors[..., 1::2])
            factors = joined([pairs, factors[..., -1:]]) if length % 2 else pairs
        return self.build.choose(self.count(), factors[..., 0], 0.0)

    def ranked(self, rank: Terms) -> Terms:
        return self.build.smallest(rank, coercion.coded(self.build, self.values))

    def percentile(self, share: Terms) -> Terms:
        build = self.build
        rank = build.multiply(share, build.subtract(self.count(), 1.0))
        below = floor(build, rank)
        low, high = self.ranked(below), self.ranked(ceiling(build, rank))
        return build.add(low, build.multiply(build.subtract(rank, below), build.subtract(high, low)))


def _ranges(value: Value) -> Iterator[Value]:
    if isinstance(value, tuple):
        for part in value:
            yield from _ranges(part)
    else:
        yield value


def _parts(call: Arguments, first: int = 0) -> list[Value]:
    return [part for place in range(first, len(call)) for part in _ranges(call.reference(place, array=False))]


def sample_of(call: Arguments, parts: list[Value]) -> Sample:
    """A lone value counts even if it is TRUE or spells a number; one in a range or an array does not."""
    lists = []
    for part in parts:
        if isinstance(part, Terms) and part.shape[1:] == (1, 1):
            part = coercion.number(call.build, part)
        lists.append(call.frame.read(part, padded=True).listed())
    return Sample(call.build, joined(lists or [ERROR.listed()]))


def listed_sample(call: Arguments, first: int = 0) -> Sample:
    return sample_of(call, _parts(call, first))


def _running(call: Arguments, block: CopiedRange, op: Op) -> Terms | None:
    """SUM($B$2:B2) and its like, copied along, without reading every range in full."""
    hull, lengths = block.hull(), block.heights * block.widths
    from_start = (block.top == hull.top).all() and (block.left == hull.left).all()
    from_end = (block.bottom == hull.bottom).all() and (block.right == hull.right).all()
    if len(lengths) < _RUNNING or min(hull.height, hull.width) > 1 or not (from_start or from_end):
        return None
    line = call.frame.read(CopiedRange.of(hull)).map(lambda part: part.reshape(1, 1, -1))
    line = line if from_start else line[..., ::-1]
    if op != Op.SUM and line.kind.flat[0] != NUMBER:
        return None
    instead = {Op.SUM: 0, Op.MIN: NOT_A_NUMBER, Op.MAX: -NOT_A_NUMBER}[op]
    return call.build.running(op, coercion.numbers_only(call.build, line, instead))[
        0, 0, lengths - 1, None, None
    ]


@function("SUM", "MIN", "MAX")
def _accumulate(call: Arguments) -> Terms:
    op, parts = Op[call.name], _parts(call)
    for place, part in enumerate(parts):
        if isinstance(part, CopiedRange) and (so_far := _running(call, part, op)):
            parts[place] = so_far
    sample = sample_of(call, parts)
    return sample.total() if op == Op.SUM else sample.extreme(op)


def _standard_deviation(lost: float) -> Callable[[Sample], Terms]:
    return lambda s: s.build.power(s.variance(lost), 0.5)


def _geometric_mean(s: Sample) -> Terms:
    return s.build.apply(Op.EXP, s.build.divide(s.build.total(s.build.apply(Op.LN, s.filled(1))), s.count()))


def _count(s: Sample) -> Terms:
    return s.build.total(
        s.build.both(
            s.build.opposite(coercion.is_error(s.build, s.values)), s.build.if_error(s.present(), 0.0)
        )
    )


def _count_filled(s: Sample) -> Terms:
    varying = s.build.if_error(s.build.apply(Op.LESS, s.values, BLANK_CODE), 1.0)
    return s.build.total(where(s.values.kind == MIXED, varying, Terms.constant(s.values.kind != BLANK)))


def _standard_moment(s: Sample, power: float, lost: int) -> Terms:
    """The sum of the standard scores to a power, times n / ((n - 1) ... (n - lost))."""
    build, count = s.build, s.count()
    total = build.multiply(count, build.total(build.power(s.deviations(), power)))
    for taken in range(1, lost + 1):
        total = build.divide(total, build.subtract(count, float(taken)))
    return build.divide(total, build.power(s.variance(1), power / 2))


def _kurtosis(s: Sample) -> Terms:
    build = s.build
    more, less_1, less_2, less_3 = (build.add(s.count(), step) for step in (1.0, -1.0, -2.0, -3.0))
    normal = build.multiply(3.0, build.divide(build.power(less_1, 2.0), build.multiply(less_2, less_3)))
    return build.subtract(build.multiply(more, _standard_moment(s, 4.0, 3)), normal)


_STATISTICS: dict[str, Callable[[Sample], Terms]] = {
    "AVERAGE": Sample.mean,
    "PRODUCT": Sample.product,
    "DEVSQ": Sample.squares,
    "GEOMEAN": _geometric_mean,
    "SKEW": lambda s: _standard_moment(s, 3.0, 2),
    "KURT": _kurtosis,
    "COUNT": _count,
    "COUNTA": _count_filled,
    "SUMSQ": lambda s: s.build.total(s.build.power(s.filled(0), 2.0)),
    "AVEDEV": lambda s: s.build.divide(s.build.total(s.build.apply(Op.ABS, s.deviations())), s.count()),
    "MEDIAN": lambda s: s.percentile(Terms.constant(0.5)),
    **dict.fromkeys(("VAR", "VAR.S"), lambda s: s.variance(1)),
    **dict.fromkeys(("VARP", "VAR.P"), lambda s: s.variance(0)),
    **dict.fromkeys(("STDEV", "STDEV.S"), _standard_deviation(1)),
    **dict.fromkeys(("STDEVP", "STDEV.P"), _standard_deviation(0)),
}


@function(*_STATISTICS)
def _statistic(call: Arguments) -> Terms:
    return _STATISTICS[call.name](listed_sample(call))


_SUBTOTALS: list[Callable[[Sample], Terms]] = [
    *(_STATISTICS[name] for name in ("AVERAGE", "COUNT", "COUNTA")),
    lambda s: s.extreme(Op.MAX),
    lambda s: s.extreme(Op.MIN),
    *(_STATISTICS[name] for name in ("PRODUCT", "STDEV", "STDEVP")),
    Sample.total,
    *(_STATISTICS[name] for name in ("VAR", "VARP")),
]


@function("SUBTOTAL")
def _subtotal(call: Arguments) -> Terms:
    """Compiles SUBTOTAL, which a table's total row uses.

    It leaves out other subtotals and, from code 101 on, hidden rows.
    """
    skips_hidden, code = divmod(int(call.setting(0)), 100)
    if not 1 <= code <= len(_SUBTOTALS) or skips_hidden not in (0, 1):
        return ERROR
    lists = [_not_subtotalled(call, part, bool(skips_hidden)).listed() for part in _parts(call, 1)]
    return _SUBTOTALS[code - 1](Sample(call.build, joined(lists or [ERROR.listed()])))


def _not_subtotalled(call: Arguments, block: Value, skips_hidden: bool) -> Terms:
    if not isinstance(block, CopiedRange):
        raise Unsupported("SUBTOTAL of a moving range")
    hull, sheet = block.hull(), call.frame.cells.source.book.sheet(block.sheet)
    skipped = np.zeros((hull.height, hull.width), bool)
    skipped[[row - hull.top for row in sheet.hidden_rows if hull.top <= row <= hull.bottom]] = True
    if skipped.any() and not skips_hidden:
        # A file does not say which rows a filter has hidden, and only those are left out.
        raise Unsupported("SUBTOTAL over hidden rows")
    for (row, column), formula in sheet.formulas.items():
        if hull.contains(row, column) and "SUBTOTAL(" in formula.text.upper():
            skipped[row - hull.top, column - hull.left] = True
    if not skipped.any():
        return call.frame.read(block, padded=True)
    if len(block.top) > 1:
        raise Uneven(np.arange(len(block.top)))
    return where(skipped[None], EMPTY, call.frame.read(block))


@function("SMALL", "LARGE", "PERCENTILE", "PERCENTILE.INC", "QUARTILE", "QUARTILE.INC")
def _order_statistic(call: Arguments) -> Terms:
    build, k = call.build, call.number(1)
    sample = Sample(build, call.array(0, padded=True).listed())
    if call.name == "SMALL":
        return sample.ranked(build.subtract(k, 1.0))
    if call.name == "LARGE":
        return sample.ranked(build.subtract(sample.count(), k))
    return sample.percentile(build.divide(floor(build, k), 4.0) if call.name.startswith("Q") else k)


@function("RANK", "RANK.EQ")
def _rank(call: Arguments) -> Terms:
    build, value = call.build, call.number(0)[..., None]
    sample = Sample(build, call.array(1, padded=True).listed())
    rising = call.setting(2, 0) != 0
    others = sample.filled(NOT_A_NUMBER if rising else -NOT_A_NUMBER)
    return build.add(build.total(coercion.ordered(build, "<" if rising else ">", others, value)), 1.0)


@function("SUMPRODUCT")
def _sum_product(call: Arguments) -> Terms:
    build = call.build
    arrays = [coercion.numbers_only(build, call.array(place), 0) for place in range(len(call))]
    if len({array.shape[1:] for array in arrays}) != 1:
        return ERROR
    # Constants first, so that they cost no nodes.
    product, *rest = sorted(arrays, key=lambda array: not array.is_constant)
    for array in rest:
        product = build.multiply(product, array)
    return build.total(product.listed())


def _paired(call: Arguments, first: int = 0) -> tuple[Sample, Sample]:
    build, a, b = call.build, call.array(first).listed(), call.array(first + 1).listed()
    if a.shape[-1] != b.shape[-1]:
        a = b = ERROR.listed()
    both = build.both(coercion.is_number(build, a), coercion.is_number(build, b))
    return Sample(build, a, both), Sample(build, b, both)


@function("SUMXMY2", "SUMX2MY2", "SUMX2PY2")
def _paired_squares(call: Arguments) -> Terms:
    build = call.build
    x, y = (sample.filled(0) for sample in _paired(call))
    if call.name == "SUMXMY2":
        return build.total(build.power(build.subtract(x, y), 2.0))
    combine = build.add if call.name == "SUMX2PY2" else build.subtract
    return build.total(combine(build.power(x, 2.0), build.power(y, 2.0)))


def _co_movement(x: Sample, y: Sample) -> Terms:
    return x.build.total(x.build.multiply(x.deviations(), y.deviations()))


@function("COVAR", "COVARIANCE.P", "COVARIANCE.S", "CORREL", "PEARSON", "RSQ", "SLOPE", "INTERCEPT")
def _association(call: Arguments) -> Terms:
    build, (y, x) = call.build, _paired(call)
    together = _co_movement(x, y)
    if call.name.startswith("COVAR"):
        return build.divide(together, build.subtract(x.count(), float(call.name.endswith(".S"))))
    if call.name in ("SLOPE", "INTERCEPT"):
        slope = build.divide(together, x.squares())
        return slope if call.name == "SLOPE" else build.subtract(y.mean(), build.multiply(slope, x.mean()))
    correlation = build.divide(together, build.power(build.multiply(x.squares(), y.squares()), 0.5))
    return build.power(correlation, 2.0) if call.name == "RSQ" else correlation


@function("FORECAST", "FORECAST.LINEAR")
def _forecast(call: Arguments) -> Terms:
    build, (y, x) = call.build, _paired(call, first=1)
    slope = build.divide(_co_movement(x, y), x.squares())
    return build.add(y.mean(), build.multiply(slope, build.subtract(call.number(0), x.mean())))


@function("TRANSPOSE")
def _transpose(call: Arguments) -> Terms:
    return call.array(0).transposed()


@function("MMULT")
def _matrix_product(call: Arguments) -> Terms:
    build = call.build
    a, b = (coercion.numbers_only(build, call.array(place), np.nan) for place in (0, 1))
    if a.shape[2] != b.shape[1]:
        return ERROR
    if a.is_constant and b.is_constant:
        return Terms.constant(a.offset @ b.offset)
    return build.total(build.multiply(a[:, :, None, :], b.transposed()[:, None, :, :]))
