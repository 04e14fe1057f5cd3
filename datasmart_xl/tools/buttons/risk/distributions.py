"""The distributions that Uncertain inputs offers, each as a formula of Excel 2016's own functions.

Every formula turns a uniform number `u` into a draw and never falls as `u` rises, so inputs whose uniform
numbers are correlated have that rank correlation too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import Cell

if TYPE_CHECKING:
    from datasmart_xl.analytics.distribution_fits import Fit

HEADERS = {
    "low": "Low",
    "likely": "Likely",
    "high": "High",
    "mean": "Mean",
    "sd": "Standard deviation",
    "chance": "Chance",
    "amount": "Amount if yes",
}


@dataclass(frozen=True)
class Distribution:
    """`formula` has a placeholder for `u` and for each of `parameters`, which are keys of `HEADERS`."""

    name: str
    parameters: tuple[str, ...]
    formula: str


_LOG_VARIANCE = "LN(1+({sd}/{mean})^2)"
DISTRIBUTIONS = {
    "triangular": Distribution(
        "Triangular",
        ("low", "likely", "high"),
        "IF({u}*({high}-{low})<{likely}-{low},{low}+SQRT({u}*({high}-{low})*({likely}-{low})),"
        "{high}-SQRT((1-{u})*({high}-{low})*({high}-{likely})))",
    ),
    "pert": Distribution(
        "PERT",
        ("low", "likely", "high"),
        "IF({high}={low},{low},_xlfn.BETA.INV({u},1+4*({likely}-{low})/({high}-{low}),"
        "1+4*({high}-{likely})/({high}-{low}),{low},{high}))",
    ),
    "normal": Distribution("Normal", ("mean", "sd"), "{mean}+{sd}*_xlfn.NORM.S.INV({u})"),
    "lognormal": Distribution(
        "Lognormal",
        ("mean", "sd"),
        f"{{mean}}*EXP(SQRT({_LOG_VARIANCE})*_xlfn.NORM.S.INV({{u}})-{_LOG_VARIANCE}/2)",
    ),
    "gamma": Distribution(
        "Gamma", ("mean", "sd"), "IF({sd}=0,{mean},_xlfn.GAMMA.INV({u},({mean}/{sd})^2,1)*{sd}^2/{mean})"
    ),
    "uniform": Distribution("Uniform", ("low", "high"), "{low}+{u}*({high}-{low})"),
    # Excel has no inverse Poisson. A binomial of a million trials stands in for it, and for large means the
    # Cornish-Fisher expansion. The cumulative chances of both are within 0.0001 of Poisson's.
    "poisson": Distribution(
        "Poisson",
        ("mean",),
        "IF({mean}=0,0,IF({mean}<=200,_xlfn.BINOM.INV(1000000,{mean}/1000000,{u}),"
        "ROUND({mean}+SQRT({mean})*_xlfn.NORM.S.INV({u})+(_xlfn.NORM.S.INV({u})^2-1)/6,0)))",
    ),
    "yes-no": Distribution("Yes or no", ("chance", "amount"), "IF({u}>1-{chance},{amount},0)"),
    "list": Distribution("List", (), "LOOKUP({u},{starts},{choices})"),
    "resample": Distribution("Resample", (), "SMALL({past},1+INT({u}*COUNT({past})))"),
}


def draw_formula(family: str, cells: Mapping[str, str]) -> str:
    """`cells` fill the placeholders. With a chance beside its own parameters, a draw is often 0 instead."""
    distribution = DISTRIBUTIONS[family]
    if "chance" not in cells or "chance" in distribution.parameters:
        return distribution.formula.format(**cells)
    u, chance = cells["u"], cells["chance"]
    amount = distribution.formula.format(**{**cells, "u": f"(1-(1-{u})/{chance})"})
    return f"IF({u}>1-{chance},{amount},0)"


@dataclass(frozen=True)
class Given:
    """A value that a distribution is made from, and the user's cell that holds it, if it stays there."""

    value: Cell
    cell: Area | None = None


@dataclass(frozen=True)
class Input:
    """One uncertain input. `target` is the cell that is to show its draws, and `shows` a number format.

    A list has `choices`, each a value and its weight. An input made from `past` data may have ranked `fits`.
    """

    name: str
    distribution: str
    shows: str
    parameters: Mapping[str, Given] = field(default_factory=dict)
    target: Area | None = None
    choices: tuple[tuple[Given, Given], ...] = ()
    past: Area | None = None
    fits: tuple["Fit", ...] = ()
