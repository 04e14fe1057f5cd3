"""The Simulate button."""

from typing import Annotated, Any, Literal

import numpy as np

from datasmart_xl.cells.addresses import MAX_COLUMNS, MAX_ROWS, Area
from datasmart_xl.errors import InputError
from datasmart_xl.functions.core.declaration import Seed
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.tools.core.running import refuse_new_sheet_if_protected
from datasmart_xl.workbook.edits import SetValues
from datasmart_xl.workbook.snapshot import Snapshot

MOST_CELLS = 500
MOST_VALUES = 20_000_000
MOST_WRITTEN_VALUES = 2_000_000


def _suggest(context: Context) -> dict[str, Any]:
    from datasmart_xl.simulation.flow import Flow
    from datasmart_xl.simulation.results import likely_results

    flow = Flow(context.book, context.progress)
    if not (cells := likely_results(flow, [context.selection, *context.more_selected])):
        raise InputError(
            "No number in this workbook depends on RAND or RANDBETWEEN. "
            "Select the inputs that you are unsure of, and press Uncertain inputs first."
        )
    return {"cells": cells}


@tool("Simulate", group="Predict", icon="CalculateNow", order=70, suggest=_suggest)
def simulate(
    context: Context,
    cells: Annotated[list[Area], Arg("The results to record, the main one first.", label="Cells to record")],
    trials: Annotated[int, Arg("How many times to repeat the sheet.", minimum=2, maximum=1_000_000)] = 10_000,
    seed: Seed = 0,
    output: Annotated[
        Area | None, Arg("Cells to write the trials into, instead of making a sheet.", label="Write into")
    ] = None,
    direction: Annotated[
        Literal["down", "across"],
        "From one cell: a trial a row, or a trial a column. A range's shape settles it.",
    ] = "down",
    target: Annotated[
        float | None,
        Arg("A budget or goal for the main result.", default="the number that your model compares it with"),
    ] = None,
    confidence: Annotated[
        float, Arg("The share of trials that the reserve must cover.", minimum=0.01, maximum=0.999)
    ] = 0.8,
    worse: Annotated[
        Literal["auto", "higher", "lower"],
        Arg("Whether the risk is a higher result, as for a cost, or a lower one.", label="Worse if"),
    ] = "auto",
) -> Outcome:
    """Repeat a model that uses RAND many times, and see what its results may come to, and why.

    The page gives the main result's mean and percentiles, its chance of passing a target, the reserve needed
    for a chosen confidence, a histogram, an S-curve and a tornado of the inputs that drive its spread. A cell
    that says yes or no is reported as a chance, and a row or column of five cells or more gets a fan chart.
    The same seed gives the same trials.

    **Write into** puts only the trials into your own sheet. A range there sets the number of trials: as
    many as it has room for.
    """
    count = sum(area.size for area in cells)
    if count > MOST_CELLS:
        raise InputError(
            f"That is {count:,} cells to record, and the limit is {MOST_CELLS}. Pick only the results."
        )
    if output:
        output, direction = _placed(context.book, output, cells, trials, direction)
        trials = output.size // count
    if trials * count > (most := MOST_WRITTEN_VALUES if output else MOST_VALUES):
        raise InputError(
            f"{trials:,} trials of {count:,} cells are more than {most:,} values. "
            f"Ask for at most {most // count:,} trials, or record fewer cells."
        )

    from datasmart_xl.simulation.trials import simulate as run_trials
    from datasmart_xl.tools.buttons.risk.simulation_page import simulation_page
    from datasmart_xl.tools.buttons.risk.study import failures, run_study

    if not output:
        refuse_new_sheet_if_protected(context.book)
        return simulation_page(context, run_study(context, cells, trials, seed), target, confidence, worse)
    simulation = run_trials(context.book, cells, trials, seed, context.progress)
    notes = [simulation.note, failures(context.book, cells, simulation)]
    rows = np.where(np.isnan(simulation.values), None, simulation.values)  # type: ignore[call-overload]
    message = " ".join(filter(None, [f"Wrote {trials:,} trials into {output}.", *notes]))
    return Outcome([SetValues(output, (rows if direction == "down" else rows.T).tolist())], message)


def _placed(
    book: Snapshot, output: Area, cells: list[Area], trials: int, direction: Literal["down", "across"]
) -> tuple[Area, Literal["down", "across"]]:
    count = sum(area.size for area in cells)
    room = {"down": output.width, "across": output.height}
    if output.size == 1:
        output = output.part(0, 0, *((trials, count) if direction == "down" else (count, trials)))
    elif room[direction] != count:
        direction = "across" if direction == "down" else "down"
        if room[direction] != count:
            raise InputError(
                f"Each trial has {count:,} values, so {output} must be that wide or that tall. "
                "Pick such a range, or only its first cell."
            )
    if output.height == MAX_ROWS or output.bottom > MAX_ROWS or output.right > MAX_COLUMNS:
        raise InputError(
            "The trials would run to the edge of the sheet. Ask for fewer, or pick a smaller range."
        )
    if formulas := [spot for spot in book.sheet(output.sheet).formulas if output.contains(*spot)]:
        cell = Area.at(output.sheet, *min(formulas))
        raise InputError(f"The trials would overwrite the formula in {cell}. Pick other cells.")
    return output, direction
