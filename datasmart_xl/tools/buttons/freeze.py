"""Freeze: DataSmart formulas become values."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.values import CellError
from datasmart_xl.engine.syntax.function_names import our_functions, plain_name, with_bare_names
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.declaration import Arg, Context, Outcome, tool
from datasmart_xl.workbook.edits import Edit, SetFormula, SetValues
from datasmart_xl.workbook.formula_text import tokens
from datasmart_xl.workbook.snapshot import Snapshot

if TYPE_CHECKING:
    from datasmart_xl.engine.calculator import Calculator
    from datasmart_xl.engine.ironcalc.mirror import Key


@tool("Freeze", group="Workbook", icon="PasteValues", order=10)
def freeze(
    context: Context,
    scope: Annotated[
        Literal["workbook", "sheet", "selection"],
        Arg("Which DataSmart formulas become values.", label="Freeze"),
    ] = "workbook",
) -> Outcome:
    """Turns DataSmart formulas into their values, for colleagues who do not have the add-in.

    A formula with a DataSmart function anywhere in it is frozen whole, with all that it spills. Other
    formulas stay live, and one that refers to a frozen spill as `A1#` gets the range instead. Restore brings
    the formulas back.
    """
    from datasmart_xl.engine.calculator import Calculator

    book, calculator = context.book, Calculator(context.book, refresh=True)
    keys = [(name, *position) for name in book.sheet_names for position in book.sheet(name).formulas]
    ours = [key for key in keys if calculator.program(key).calls_ours]
    frozen = {key: _area(book, key) for key in ours if _is_wanted(context, scope, _area(book, key))}
    if not frozen:
        raise InputError(f"There are no DataSmart formulas in this {scope}, so there is nothing to freeze.")
    count, left = len(frozen), len(ours) - len(frozen)
    repointed = _detach_from_spills(calculator, keys, frozen)
    # Results that were saved without the add-in, or never, are no use as values.
    is_missing = any(
        key[1:] in book.sheet(key[0]).unsaved or book.value(*key) is CellError.NAME for key in frozen
    )
    source = _calculated(calculator, frozen) if is_missing else book
    areas = [max(area, _area(source, key), key=lambda each: each.size) for key, area in frozen.items()]
    edits: list[Edit] = [SetValues(area, source.rows(area)) for area in _in_runs(areas)]
    message = f"{count:,} DataSmart formula{' is now a value' if count == 1 else 's are now values'}."
    if left:
        message += f" The workbook has {left:,} more."
    elif names := [name.name for name in book.names if our_functions(name.formula)]:
        message += f" These names still use DataSmart, and can now be deleted: {', '.join(names)}."
    return Outcome([*edits, *repointed], message + " Restore undoes this.", details={"frozen": count})


def _area(book: Snapshot, key: "Key") -> Area:
    return book.sheet(key[0]).formulas[key[1:]].area or Area.at(*key)


def _is_wanted(context: Context, scope: str, area: Area) -> bool:
    if scope == "selection":
        return any(area.overlap(selected) for selected in (context.selection, *context.more_selected))
    return scope == "workbook" or area.sheet.casefold() == context.selection.sheet.casefold()


def _calculated(calculator: "Calculator", keys: Iterable["Key"]) -> Snapshot:
    calculator.calculate()
    for key in keys:
        if key in calculator.causes:
            raise InputError(calculator.problem(key))
    return calculator.book


def _detach_from_spills(
    calculator: "Calculator", keys: list["Key"], frozen: dict["Key", Area]
) -> list[SetFormula]:
    """`A1#` is an error once A1 is a value. A formula that says so only through a name is frozen too."""
    book, edits = calculator.book, {}
    readers = [key for key in keys if any(ref.spilled for ref in calculator.program(key).reads)]
    count = 0
    while count != len(frozen):
        count = len(frozen)
        for key in (key for key in readers if key not in frozen):
            spills = [ref for ref in calculator.program(key).reads if ref.spilled]
            lost = sum((ref.sheet, *ref.bounds(*key[1:])[:2]) in frozen for ref in spills)
            text, replaced = _with_ranges(book, key, frozen)
            kind = book.sheet(key[0]).formulas[key[1:]].kind
            if replaced < lost:
                frozen[key] = _area(book, key)
            elif replaced and kind != "table":
                edits[key] = SetFormula(_area(book, key), text, kind)
    return [edit for key, edit in edits.items() if key not in frozen]


def _with_ranges(book: Snapshot, key: "Key", frozen: dict["Key", Area]) -> tuple[str, int]:
    """The formula with each frozen spill as a range, and how many there were."""
    parts = tokens(with_bare_names(book.formula(*key) or ""))
    texts, replaced = list(map(str, parts)), 0
    for at, token in enumerate(parts):
        after = texts[at + 1 : at + 2]
        is_wrapped = at > 0 and plain_name(parts[at - 1]) == "ANCHORARRAY" and after == [")"]
        if (
            token.kind == "reference"
            and (is_wrapped or after == ["#"])
            and book.has_sheet(token.sheet or key[0])
        ):
            anchor = book.resolve(str(token), key[0])
            if area := frozen.get((anchor.sheet, anchor.top, anchor.left)):
                texts[at - is_wrapped : at + 2] = [token.prefix + area.local(absolute=True), "", ""][
                    : 2 + is_wrapped
                ]
                replaced += 1
    return "".join(texts), replaced


def _in_runs(areas: Iterable[Area]) -> Iterator[Area]:
    """Joins areas that lie directly below each other, so that a column filled down is one edit."""
    run = None
    for area in sorted(areas, key=lambda area: (area.sheet, area.left, area.right, area.top)):
        if run and replace(run, top=run.bottom + 1, bottom=area.bottom) == area:
            run = replace(run, bottom=area.bottom)
            continue
        if run:
            yield run
        run = area
    if run:
        yield run
