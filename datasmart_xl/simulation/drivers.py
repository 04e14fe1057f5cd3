"""Which inputs drive the spread of a result: the bars of a tornado chart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datasmart_xl.cells.addresses import Area
from datasmart_xl.compiler.graph import Flags, Floats, Integers
from datasmart_xl.simulation.flow import Flow
from datasmart_xl.simulation.trials import Simulation

# A correlated input lies this many steps from its RAND: a normal number, a mixture, a share and the input.
_STEPS_TO_AN_INPUT = 3
# The shares of trials at which bins end. They are finer in the tails, where a result changes most.
_BIN_ENDS = np.array([0.004, 0.012, 0.025, *np.arange(1, 20) / 20, 0.975, 0.988, 0.996])
_FEWEST_TRIALS = 100
# Standard errors by which a sample must stand out before it is taken for more than chance.
_CLEAR = 4


@dataclass(frozen=True)
class Driver:
    """`low` and `high` are the result's means in the tenth of trials where the input is lowest and highest.

    `share` is the part of the result's variance that the input explains by itself, and `is_clear` says that
    this is more than chance. `input_low` and `input_high` are the input's own means in those trials, or
    `None` where the cell mixes its draw with other uncertain values.
    """

    cell: Area
    low: float
    high: float
    share: float
    is_clear: bool
    input_low: float | None
    input_high: float | None


def possible_inputs(flow: Flow, result: int) -> list[int]:
    """The cells near a RAND that lead to the result. Their values then show which of them are inputs."""
    upstream = flow.upstream(result)
    near = flow.precedents_among(flow.every) == 0
    for _ in range(_STEPS_TO_AN_INPUT):
        near = flow.precedents_among(~near) == 0
    return [number for number in np.flatnonzero(near & upstream).tolist() if number != result]


def drivers(flow: Flow, result: int, watched: list[int], simulation: Simulation, column: int) -> list[Driver]:
    """The strongest first. `watched` are the `possible_inputs`, and `column` holds the result's trials."""
    outcome = simulation.values[simulation.sampled, column]
    ranks = np.searchsorted(np.sort(outcome), outcome).astype(float)
    found = [
        _measured(cell, values, outcome, ranks, is_own_value)
        for cell, values, is_own_value in _inputs(flow, result, watched, simulation)
    ]
    strongest: dict[Area, Driver] = {}
    for driver in sorted(filter(None, found), key=lambda driver: (not driver.is_clear, -driver.share)):
        strongest.setdefault(driver.cell, driver)
    return list(strongest.values())


def _inputs(
    flow: Flow, result: int, watched: list[int], simulation: Simulation
) -> Iterator[tuple[Area, Floats, bool]]:
    """Each input's cell and trials, and whether those are the cell's own values or only its draws.

    An input is the first cell that turns plain random numbers into a quantity of the model.
    """
    rows, upstream = dict(zip(watched, simulation.watched, strict=True)), flow.upstream(result)
    plain, numeric = np.zeros((2, len(flow.cells)), bool)
    plain[watched] = [_is_uniform_or_standard_normal(row) for row in simulation.watched]
    numeric[watched] = ~np.isnan(simulation.watched).all(axis=1)
    # The first step of a walk may look like a plain number, but the copies of its formula do not.
    modelled = {flow.patterns[number] for number in np.flatnonzero(upstream & ~plain)}
    plain[watched] &= np.array([flow.patterns[number] not in modelled for number in watched], bool)
    for _ in range(_STEPS_TO_AN_INPUT):
        plain &= flow.precedents_among(~plain) == 0
    readers = flow.readers_among(upstream)
    private = plain & (readers == 1)
    # A cell that gathers many random numbers of its own is a total of inputs rather than one.
    quantities = (
        numeric & ~plain & (flow.precedents_among(~plain) == 0) & (flow.precedents_among(private) <= 2)
    )
    others = upstream & ~plain & ~quantities
    shown = (
        quantities
        | (plain & (flow.readers_among(others) > 0))
        | _common_factors(flow, plain, private, upstream)
    )
    # An input that is drawn on one sheet and used on another goes by its cell in the model.
    links = [
        number for number in np.flatnonzero(others).tolist() if number != result and flow.is_link(number)
    ]
    used_at = {flow.precedents(link)[0]: link for link in links}
    for number in np.flatnonzero(shown).tolist():
        yield flow.cells[used_at.get(number, number) if readers[number] == 1 else number], rows[number], True
    for cell, draws in zip(simulation.drawers, simulation.draws, strict=True):
        if cell in flow.index and others[flow.index[cell]]:
            yield cell, draws, False


def _common_factors(flow: Flow, plain: Flags, private: Flags, upstream: Flags) -> Flags:
    """Random numbers that move several inputs, each of which also has a draw of its own."""
    lacks_own_draw = upstream & ~flow.draws & (flow.precedents_among(private) == 0)
    return plain & ~private & (flow.readers_among(lacks_own_draw) == 0)


def _is_uniform_or_standard_normal(values: Floats) -> bool:
    margin, mean, spread = _CLEAR / np.sqrt(len(values)), values.mean(), values.std()
    if len(np.unique(values[:50])) < len(values[:50]):
        return False
    if values.min() >= 0 and values.max() <= 1:
        return bool(max(abs(mean - 0.5) * 12**0.5, abs(spread * 12**0.5 - 1)) < margin)
    return bool(max(abs(mean), abs(spread - 1)) < margin)


def _measured(
    cell: Area, values: Floats, outcome: Floats, ranks: Floats, is_own_value: bool
) -> Driver | None:
    known = ~np.isnan(values + outcome)
    x, y = values[known], outcome[known]
    if len(x) < _FEWEST_TRIALS or x.min() == x.max() or y.min() == y.max():
        return None
    ordered, tenth = np.sort(x), len(x) // 10
    lowest, highest = x <= ordered[tenth - 1], x >= ordered[-tenth]
    # An event that happens in under a tenth of the trials is compared with its not happening.
    if (tied := lowest & highest).any():
        lowest, highest = (side & ~tied if (side & ~tied).any() else side for side in (lowest, highest))

    # Tied values get a bin of their own.
    edges = np.unique(ordered[(_BIN_ENDS * len(x)).astype(int)])
    below = np.searchsorted(edges, x)
    bins = 2 * below + (edges[np.minimum(below, len(edges) - 1)] == x)
    # Ranks decide whether it is chance, since a few extreme trials can fall into any one bin.
    noise = np.sqrt(2 * (np.count_nonzero(np.bincount(bins)) - 1)) / len(y)
    share, is_clear = _explained(bins, y), bool(_explained(bins, ranks[known]) > _CLEAR * noise)
    input_low, input_high = (float(x[side].mean()) if is_own_value else None for side in (lowest, highest))
    low, high = float(y[lowest].mean()), float(y[highest].mean())
    return Driver(cell, low, high, share, is_clear, input_low, input_high)


def _explained(bins: Integers, y: Floats) -> float:
    """The correlation ratio: the share of variance between the bins, less what chance would put there."""
    counts, sums = np.bincount(bins), np.bincount(bins, y - y.mean())
    between = (sums[counts > 0] ** 2 / counts[counts > 0]).sum() / (len(y) * y.var())
    return float(max(1 - (1 - between) * (len(y) - 1) / (len(y) - np.count_nonzero(counts)), 0))
