"""The Forecast button's headline, key figures and findings."""

from typing import Any

from datasmart_xl.functions.forecasting.report_tables import FROM_HIGH
from datasmart_xl.tools.buttons.forecasting.page import Page
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Cells, choose, joined, percent
from datasmart_xl.tools.sheets.number_formats import in_format

# A forecast is weak if it misses by this share, or by this many times the simple rule's miss.
_LARGE_MISS, _WORSE_THAN_RULE = 0.4, 1.25


def add_findings(page: Page, movers: Block | None) -> None:
    _headline(page)
    _say_change(page, movers)
    _say_effects(page)
    _say_backtest(page)
    _say_one_offs(page)


def _period(page: Page, when: Cells) -> Any:
    """A period as a sentence names it."""
    unit, text = page.source.unit, page.label(when)
    if page.source.is_dated or isinstance(when.value, str):
        return joined("the week of ", text) if unit == "week" else text
    return text if unit == "year" else joined(f"{unit} ", text)


def _named(page: Page, name: Cells) -> list[Any]:
    """An id that is only a number follows its header, as in "Store 14"."""
    ids = page.source.selection.ids
    return [f"{ids[0].name} ", name] if len(ids) == 1 and ids[0].kind == "number" else [name]


def _headline(page: Page) -> None:
    source, count = page.source, page["Periods"]
    span = choose(
        f"{count}>1",
        joined(
            "over the ",
            count,
            f" {source.units} from ",
            page.label(page["First"]),
            " to ",
            page.label(page["Last"]),
        ),
        joined("for ", _period(page, page["First"])),
    )
    subject: list[Any] = [source.name or "The series"]
    if page.is_many and not source.adds_up:
        subject = [*([source.name, " for "] if source.name else []), *_named(page, page["Id"])]
    verb = "total" if source.adds_up else "average"
    doubt = _doubt(page)
    page.result.headline(
        *(doubt, *subject, f": forecast to {verb} ", page["Total"], " ", span, " ("),
        *(percent(page.confidence), " range ", page["Lower"], " to ", page["Upper"], ")."),
        weak=bool(doubt),
    )
    first = {name: page.periods.column(name).cell(page.known) for name in ("Forecast", "Lower", "Upper")}
    page.result.tile(f"Forecast {verb}", page["Total"])
    if page["Change"].value is not None:
        page.result.tile(f"Change on {page['Compared with'].value}", page["Change"])
    page.result.tile(f"First {source.unit_word}", first["Forecast"])
    if page["Miss share"].value is not None:
        page.result.tile("Typical miss in backtests", page["Miss share"])


def _doubt(page: Page) -> str:
    if page["Not forecast"].value and page.source.adds_up:
        return "Some series are missing. "
    if not page["Backtests"].value or page["Miss"].value is None:
        return "Untested, for lack of history. "
    is_rough = (page["Miss share without one-offs"].value or 0) > _LARGE_MISS
    is_beaten = (
        page["Miss"].value > _WORSE_THAN_RULE * page["Rule's miss"].value and not page["One-off tested"].value
    )
    return "Only a rough guide. " if is_rough or (is_beaten and (page["Miss share"].value or 0) > 0.1) else ""


def _say_change(page: Page, movers: Block | None) -> None:
    if page["Not forecast"].value:
        page.result.say(page["Not forecast"], " series could not be forecast. ", page["First problem"])
    change, parts = page["Change"], list[Any]()
    if change.value is not None:
        direction = choose(f"{change}<0", " below", " above")
        size = choose(f"ABS({change})<0.0005", "level with", joined(percent(f"ABS({change})", 1), direction))
        parts += ["That is ", size, " the ", page["Before"], " of ", page["Compared with"]]
        parts.append(", which includes the one-off below." if page["One-off in Before"].value else ".")
    if movers and abs(movers.column("Change").value or 0) >= 0.0005:
        difference = movers.column("Difference").cell()
        moved = in_format(f"ABS({difference})", page.amount)
        parts += [
            " Of " if parts else "Of ",
            page["Series"],
            " series, ",
            *_named(page, movers.column("Id").cell()),
            " moves most, ",
        ]
        parts += [choose(f"{difference}<0", "down ", "up "), moved, "."]
    if parts:
        page.result.say(*parts)


def _say_effects(page: Page) -> None:
    if page.effects is None or "Used" not in (statuses := page.effects.column("Status").values):
        if page.effects is not None:
            page.result.say("No driver or holiday clearly helps the forecast, so none is used.")
        return
    parts: list[Any] = []
    are_shares = page.effects.column("Unit").value == "share"
    # An effect that turns has two rows, and one alone would mislead.
    most_rows = 2 + any(str(name).endswith(FROM_HIGH) for name in page.effects.column(0).values[2:3])
    for row in range(min(most_rows, statuses.count("Used"))):
        name, effect, low, high = (page.effects.column(at).cell(row) for at in range(4))
        is_coarse = abs(effect.value) >= 0.1 and high.value - low.value > 0.02
        code = ("0%" if is_coarse else "0.0%") if are_shares else page.amount
        sizes = (f"ABS({effect})", f"IF({effect}<0,-{high},{low})", f"IF({effect}<0,-{low},{high})")
        size, least, most = (in_format(each, code) for each in sizes)
        parts += [
            *[" "] * bool(parts),
            name,
            choose(f"{effect}<0", " takes away ", " adds "),
            size,
            " (",
            least,
            " to ",
            most,
            ").",
        ]
    page.result.say(*parts)


def _say_backtest(page: Page) -> None:
    if page["Miss"].value is None:
        page.result.say(
            "There are too few periods to test the forecast. Add earlier periods if you have them."
        )
        return
    unit = page.source.unit_word
    parts = ["Made the same way at ", page["Backtests"], " earlier points, this forecast missed by "]
    parts += [page["Miss"], f" {'an' if unit == 'hour' else 'a'} {unit} on average, against "]
    parts += [page["Rule's miss"], " for repeating ", page["Simple rule"], "."]
    if page.is_many and page.source.adds_up and page["Series' miss share"].value is not None:
        parts += [" Single series missed by ", page["Series' miss share"]]
        parts += [", against ", page["Rule's series' miss share"], "."]
    if page["One-off tested"].value:
        parts.append(" That includes the one-off below.")
    if _doubt(page).startswith("Only"):
        parts.append(" Try a longer period length, holidays or drivers.")
    page.result.say(*parts)


def _say_one_offs(page: Page) -> None:
    if not page["One-offs"].value:
        return
    start, end, count = page["One-off from"], page["One-off to"], page["One-offs"]
    span = choose(
        f"{end}<>{start}",
        joined(" from ", page.label(start), " to ", page.label(end)),
        joined(" in ", _period(page, start)),
    )
    kind = choose(f"{page['One-off mean']}<{page['Usual mean']}", "drop", "surge")
    others = joined(" It is the largest of ", count, ".")
    page.result.say(
        *(
            "A one-off ",
            kind,
            *([" for ", *_named(page, page["One-off id"])] if page["One-off id"].value else []),
        ),
        *(span, " (", page["One-off mean"], " against the usual ", page["Usual mean"]),
        *(") is not carried into the forecast.", choose(f"{count}>1", others, "")),
    )
