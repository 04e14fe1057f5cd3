"""What Simulate says of an amount: its chance of missing a target, and the reserve that it needs."""

from typing import Any

import numpy as np

from datasmart_xl.solver.labels import Labels
from datasmart_xl.tables.direction import more_is_better
from datasmart_xl.tools.buttons.risk import simulation_charts as charts
from datasmart_xl.tools.buttons.risk.study import Result, Study
from datasmart_xl.tools.sheets.formulas import Cells, Expression, choose, joined
from datasmart_xl.tools.sheets.number_formats import in_format
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.styles import is_date_format

# For an amount, and for a date.
_PASSING = {
    ">": ("going above ", "being later than "),
    ">=": ("reaching ", "being no earlier than "),
    "<": ("falling below ", "being earlier than "),
    "<=": ("falling as low as ", "being no later than "),
}
KEY_FIGURES = {
    "Mean": "Mean",
    "P10": "P10 (low case)",
    "P50": "P50 (median)",
    "P80": "P80",
    "P90": "P90 (high case)",
}


class AmountFindings:
    """`trials` are cells distributed as the result is, so that the target and the confidence stay live."""

    def __init__(
        self,
        page: ResultSheets,
        study: Study,
        figures: dict[str, Cells],
        trials: Cells,
        target: float | None,
        confidence: float,
        worse: str,
    ) -> None:
        self.page, self.main, self.figures = page, study.main, figures
        numbers, shows, note = self.main.outcomes.numbers, self.main.shows, "Type a budget or a goal here."
        if target is None and study.target:
            target, cell = study.target.value, study.target.cell
            source = Labels(page.book, self.main.cell.sheet).cell(cell) if cell else "this number"
            note = f"Your model compares the result with {source}."
        elif target is None and numbers.min() < 0 < numbers.max():
            target, note = 0.0, "The result can fall on either side of zero."
        self.target = page.setting("Target", target, note, shows, "target")
        note = "The share of trials that the reserve must cover."
        self.confidence = page.setting(
            "Confidence",
            confidence,
            note,
            "0%" if round(confidence, 2) == confidence else "0.0%",
            "confidence",
        )
        note = "Type higher for a cost or a delay, and lower for a profit."
        self.worse = page.setting(
            "Worse if", _worse_side(self.main) if worse == "auto" else worse, note, option="worse"
        )
        self.is_high = f'TRIM({self.worse})<>"lower"'

        # A trial that just equals the target is on the side where the model's own comparison puts it.
        sign = study.target.sign if study.target and np.any(numbers == target) else "-"
        is_floor = sign in ("=", "<>", "><") and numbers.min() == target
        self.signs = (">=" if sign in (">=", "<") else ">", "<=" if sign in ("<=", ">") or is_floor else "<")
        # SUMPRODUCT compares exactly, where COUNTIF would go through the target's text.
        past = (f"SUMPRODUCT(ISNUMBER({trials})*({trials}{sign}{self.target}))" for sign in self.signs)
        chance = f'IF(ISNUMBER({self.target}),IF({self.is_high},{",".join(past)})/COUNT({trials}),"")'
        self.chance = page.working.cell("Chance", Expression(chance), "0.0%")
        needed = f"PERCENTILE({trials},IF({self.is_high},{self.confidence},1-{self.confidence}))"
        self.needed = page.working.cell("Needed", Expression(needed), shows)

    def describe(self) -> dict[str, Any]:
        """Adds the sentences, key figures and charts, and gives the further keys of `--json`."""
        page, main, figures = self.page, self.main, self.figures
        low, high, target = (self._text(cells) for cells in (figures["P10"], figures["P90"], self.target))
        is_date = is_date_format(main.shows)
        has_target, chance = f"ISNUMBER({self.target})", _percent(self.chance)
        passing = joined(
            ", with a ",
            chance,
            " chance of ",
            self._side(*(_PASSING[sign][is_date] for sign in self.signs)),
            target,
            ".",
        )
        usual = joined(" Eight trials in ten lie between ", low, " and ", high, ".")
        page.headline(
            f"{main.name} averages ", figures["Mean"], choose(has_target, passing, joined(".", usual))
        )

        sign = f"IF({self.is_high},1,-1)"
        reserve = page.working.cell("Reserve", Expression(f"{sign}*({self.needed}-{figures['Mean']})"))
        short = page.working.cell("Short", Expression(f"{sign}*({self.needed}-N({self.target}))"))
        sides = (" after", " before") if is_date else (" above", " below")
        gap = charts.difference_format(main.shows)
        against_mean = choose(
            f"{reserve}>0",
            joined(": a reserve of ", in_format(reserve, gap), self._side(*sides), " the mean."),
            ".",
        )
        against_target = choose(
            f"{short}>0",
            joined(" That is ", in_format(short, gap), self._side(*sides), " the target."),
            joined(" The target is met with ", in_format(f"ABS({short})", gap), " to spare."),
        )
        advice = self._side("allow until " if is_date else "allow ", "count on ")
        page.say(
            "To be ",
            self.confidence,
            " sure, ",
            advice,
            self.needed,
            against_mean,
            choose(f"AND({has_target},{short}<>0)", against_target, ""),
        )

        for name, cells in figures.items():
            page.tile(KEY_FIGURES[name], cells)
        if self.chance.value != "":
            page.tile("Chance of missing the target", Expression(f'IF({has_target},{chance},"")'))
        charts.histogram(page, main, self.chance, self.is_high)
        charts.s_curve(page, main, self.target)
        return self._details(reserve.value, short.value)

    def _details(self, reserve: float, short: float) -> dict[str, Any]:
        details = {
            "worse": self.worse.value,
            "confidence": self.confidence.value,
            "needed": self.needed.value,
        }
        details["reserve"] = reserve
        if not isinstance(target := self.target.value, int | float):
            return details
        numbers = self.main.outcomes.numbers
        above, below = float(np.mean(numbers > target)), float(np.mean(numbers < target))
        margin = self.main.outcomes.chance_above(target).margin
        chances = {"chance_above": above, "chance_below": below, "chance_error": margin}
        return details | {"target": target, **chances, "reserve_past_target": max(short, 0.0)}

    def _side(self, if_high: str, if_low: str) -> Expression:
        return choose(self.is_high, if_high, if_low)

    def _text(self, cell: Cells) -> Expression:
        return in_format(cell, self.main.shows)


def _worse_side(result: Result) -> str:
    """The label suggests it. Otherwise what can be negative is a gain, and a long tail is the risk."""
    outcomes = result.outcomes
    if (is_gain := more_is_better(result.name)) is None:
        is_gain = bool(
            outcomes.numbers.min() < 0
            or outcomes.mean.value < np.median(outcomes.numbers) - outcomes.deviation / 20
        )
    return "lower" if is_gain and not is_date_format(result.shows) else "higher"


def _percent(chance: Cells) -> Expression:
    """In whole percents, which is all that a simulation is good for, except near 0% and 100%."""
    return Expression(f'FIXED(100*{chance},IF(ABS({chance}-0.5)>0.48,1,0))&"%"')
