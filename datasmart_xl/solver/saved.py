"""A model in the hidden `solver_…` names that Excel's Solver and OpenSolver keep on a sheet.

What Solver has no name for, the treatment of uncertainty, is kept in `datasmart_risk_…` names.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.solver.model import (
    USUAL_CONFIDENCE,
    Constraint,
    Goal,
    Model,
    Relation,
    Uncertainty,
)
from datasmart_xl.solver.model_ranges import (
    as_number,
    read_constraint,
    read_decisions,
    read_objective,
    refuse_hidden_decisions,
)
from datasmart_xl.workbook.edits import DeleteName, Edit, SetName
from datasmart_xl.workbook.snapshot import Snapshot

GOALS: dict[str, Goal] = {"1": "max", "2": "min", "3": "value"}

GRG, SIMPLEX, EVOLUTIONARY = "1", "2", "3"

_PREFIX, _OUR_PREFIX = "solver_", "datasmart_risk_"
_NUMBERED = re.compile(r"(?:lhs|rel|rhs)[0-9]+")
_WORDS = {
    Relation.INTEGER: '"integer"',
    Relation.BINARY: '"binary"',
    Relation.ALL_DIFFERENT: '"AllDifferent"',
}
_FIX = "Press Model to put it right."
# What Solver saves for options that are left alone. It expects to find them.
_SOLVER_DEFAULTS = {
    **{"cvg": "0.0001", "drv": "1", "est": "1", "mni": "30", "mrt": "0.075", "msl": "2"},
    **{"nwt": "1", "pre": "0.000001", "rbv": "1", "rsd": "0", "scl": "1", "sho": "2", "ssz": "100"},
    **{"tol": "0", "ver": "3"},
    **dict.fromkeys(["itr", "mip", "nod", "tim"], "2147483647"),
}


def saved_names(book: Snapshot, sheet: str, prefix: str = _PREFIX) -> dict[str, str]:
    """What each of a sheet's names holds, without the prefix and without its `=`."""
    return {
        name.name.casefold().removeprefix(prefix): name.formula[1:].strip()
        for name in book.names
        if name.sheet == sheet and name.name.casefold().startswith(prefix)
    }


def model_sheets(book: Snapshot) -> list[str]:
    """Opening Solver's dialog leaves names behind, so only a sheet with decision cells has a model."""
    holders = {name.sheet for name in book.names if name.name.casefold() == _PREFIX + "adj"}
    return [sheet for sheet in book.sheet_names if sheet in holders]


def choose_sheet(book: Snapshot, wanted: str | None, active: str) -> str:
    """The sheet that was asked for; or else the active one if it has a model, or the only one that has."""
    sheets = model_sheets(book)
    if not sheets:
        raise InputError("This workbook has no Solver model. Press Model to set one up.")
    sheet = book.sheet_name(wanted or active)
    if sheet in sheets:
        return sheet
    if len(sheets) == 1 and not wanted:
        return sheets[0]
    raise InputError(f'The sheet "{sheet}" has no Solver model. These have one: {", ".join(sheets)}.')


def read_model(book: Snapshot, sheet: str) -> Model:
    sheet = book.sheet_name(sheet)
    names = saved_names(book, sheet)
    if not names.get("adj"):
        raise InputError(f'The sheet "{sheet}" has no Solver model. Press Model to set one up.')
    try:
        goal = GOALS.get(names.get("typ", "1"))
        target = as_number(names.get("val", "0")) if goal == "value" else 0.0
        if goal is None or target is None:
            raise InputError("The model's goal is not saved properly.")
        refuse_hidden_decisions(book, sheet, names["adj"])
        required = saved_chances(book, sheet)
        uncertainty, confidence = saved_uncertainty(book, sheet)
        return Model(
            sheet,
            read_decisions(book, sheet, names["adj"]),
            read_objective(book, sheet, names.get("opt", "")),
            goal,
            target,
            tuple(
                required.get(rule, rule)
                for number, parts in enumerate(saved_constraints(names), 1)
                for rule in read_constraint(book, sheet, *parts, called=f"Constraint {number}")
            ),
            non_negative=names.get("neg") == "1",
            ignore_integers=names.get("rlx") == "1",
            uncertainty=uncertainty,
            confidence=confidence,
        )
    except InputError as error:
        raise InputError(f"{error} {_FIX}") from error


def saved_constraints(names: dict[str, str]) -> list[tuple[str, Relation | None, str]]:
    """Left side, relation and right side. Names past `num` are left over from deleted constraints."""
    count = as_number(names.get("num", "0"))
    if count is None or count % 1 or not 0 <= count <= len(names):
        raise InputError("The model's count of constraints is not saved properly.")
    relations = {str(relation.value): relation for relation in Relation}
    return [
        (
            names.get(f"lhs{number}", ""),
            relations.get(names.get(f"rel{number}", "")),
            names.get(f"rhs{number}", ""),
        )
        for number in range(1, int(count) + 1)
    ]


def saved_uncertainty(book: Snapshot, sheet: str) -> tuple[Uncertainty, float]:
    names = saved_names(book, sheet, _OUR_PREFIX)
    kinds = {f'"{kind}"': kind for kind in get_args(Uncertainty)}
    return kinds.get(names.get("measure", ""), "mean"), _share(
        names.get("confidence", "")
    ) or USUAL_CONFIDENCE


def saved_chances(book: Snapshot, sheet: str) -> dict[Constraint, Constraint]:
    """The constraints that must hold in a share of trials, each under the plain one that Solver has.

    They are saved whole and not by number, since Solver renumbers constraints when it edits a model.
    """
    names, required = saved_names(book, sheet, _OUR_PREFIX), {}
    for number, parts in enumerate(saved_constraints(names), 1):
        chance, together = _share(names.get(f"chance{number}", "")), names.get(f"together{number}") == "1"
        # A constraint on deleted cells is reported from Solver's own copy of it.
        with suppress(InputError):
            for rule in read_constraint(book, sheet, *parts, called=""):
                required[rule] = replace(rule, chance=chance, together=together)
    return required


def _share(text: str) -> float | None:
    number = as_number(text)
    return number if number is not None and 0 < number <= 1 else None


def model_edits(book: Snapshot, model: Model, engine: str) -> list[Edit]:
    """What saves the model so that Solver opens it too, on `engine`. Other saved options stay as they are."""
    before = saved_names(book, model.sheet)
    names = {key: value for key, value in _SOLVER_DEFAULTS.items() if key not in before} | {
        "adj": ",".join(area.reference() for area in model.decisions),
        "typ": next(number for number, goal in GOALS.items() if goal == model.goal),
        "val": _spelled(model.target),
        "neg": "1" if model.non_negative else "2",
        "rlx": "1" if model.ignore_integers else "2",
        "num": str(len(model.constraints)),
    }
    if engine != before.get("eng"):
        names |= {"eng": engine, "lin": "1" if engine == SIMPLEX else "2"}
    if model.objective:
        names["opt"] = model.objective.reference()
    for number, rule in enumerate(model.constraints, 1):
        names |= _constraint_names(rule, number)
    stale = [key for key in before if key not in names and (key == "opt" or _NUMBERED.fullmatch(key))]
    ours = _uncertainty_names(model)
    ours_stale = [key for key in saved_names(book, model.sheet, _OUR_PREFIX) if key not in ours]
    edits: list[Edit] = []
    for prefix, deleted, kept in ((_PREFIX, stale, names), (_OUR_PREFIX, ours_stale, ours)):
        edits += [DeleteName(prefix + key, model.sheet) for key in deleted]
        edits += [SetName(prefix + key, f"={text}", model.sheet, hidden=True) for key, text in kept.items()]
    return edits


def _constraint_names(rule: Constraint, number: int) -> dict[str, str]:
    return {
        f"lhs{number}": rule.left.reference(),
        f"rel{number}": str(rule.relation.value),
        f"rhs{number}": _WORDS[rule.relation] if rule.right is None else _spelled(rule.right),
    }


def _uncertainty_names(model: Model) -> dict[str, str]:
    """A model that makes none of these choices has no such names."""
    names: dict[str, str] = {}
    if (model.uncertainty, model.confidence) != ("mean", USUAL_CONFIDENCE):
        names |= {"measure": f'"{model.uncertainty}"', "confidence": _spelled(model.confidence)}
    for number, rule in enumerate((rule for rule in model.constraints if rule.chance), 1):
        names |= _constraint_names(rule, number) | {"num": str(number)}
        names |= {f"chance{number}": _spelled(rule.chance or 1), f"together{number}": str(int(rule.together))}
    return names


def _spelled(side: Area | float | str) -> str:
    if isinstance(side, Area):
        return side.reference()
    return side if isinstance(side, str) else repr(float(side)).removesuffix(".0").upper()
