"""What to do about Predict's result: the rows ranked with their reasons, and whom to contact."""

from dataclasses import dataclass, replace

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import cell_text, label_key
from datasmart_xl.cells.numbers import is_ambiguous, parse_number
from datasmart_xl.cells.values import Cell
from datasmart_xl.errors import InputError
from datasmart_xl.functions.predict.ranking import ROWS_WITH_REASONS
from datasmart_xl.tools.buttons.prediction.model import Model
from datasmart_xl.tools.core.selection import table_in
from datasmart_xl.tools.sheets.blocks import Block
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, spell
from datasmart_xl.tools.sheets.number_formats import in_format, with_decimals
from datasmart_xl.tools.sheets.result import ResultSheets

_MOST_KNOWN_ROWS_LISTED, _ROWS_ON_THE_PAGE = 20_000, 6


@dataclass(frozen=True)
class Campaign:
    """`value` and `cost` are numbers or headers, as the user typed them."""

    value: str | None
    cost: str | None
    budget: float | None


def add_ranking(
    result: ResultSheets, model: Model, new: Area | None, campaign: Campaign, is_weak: bool
) -> None:
    """The new rows or, of two labels and with no new rows, the known rows that have not had the label yet."""
    has_new_rows = new is not None or len(model.rows.waiting) > 0
    if not model.positive and (campaign.value or campaign.cost or campaign.budget is not None):
        raise InputError(
            "A value, a cost or a budget needs two labels. Give the one that is a success as Positive label."
        )
    if not has_new_rows and (is_weak or not model.positive):
        return
    area = _new_rows(result, new) if new else model.problem.known.area
    plan = _plan_settings(result, campaign) if model.positive else (None, None, None)
    top = None if has_new_rows else _MOST_KNOWN_ROWS_LISTED
    call = Call(
        "AUTOPREDICT_RANKING",
        area,
        *model.settings,
        *plan,
        top,
        Expression(f"ROW({spell(area.cell())})", area.top),
    )
    money = _money_format(result, model, campaign)
    shows = model.prediction_formats | {"Row": "0", "Expected profit": with_decimals(money, 2)}
    sheet = result.another_sheet("ranked")
    which = (
        "The new rows"
        if has_new_rows
        else f"The rows whose {model.name} is still {cell_text(model.rows.outcome.labels[0])}"
    )
    order = "surest" if len(model.rows.outcome.labels) > 2 else "likeliest" if model.positive else "highest"
    order = "best" if campaign.value else order
    ranked = sheet.live(f"{which}, {order} first", call, shows=shows, grows="down")
    if ranked.body.area.height > ROWS_WITH_REASONS:
        result.note(f"On the sheet {sheet.sheet}, the first {ROWS_WITH_REASONS:,} rows have their reasons.")
    if plan[0] and plan[2]:
        _say_plan(result, model, ranked, plan[0], plan[2], money, sheet.sheet)
    _first_rows(result, model, f"{which}, {order} first", ranked)


def _new_rows(result: ResultSheets, new: Area) -> Area:
    area, table = table_in(result.book, new)
    which = f"the {len(table):,} rows" if len(table) > 1 else "the row"
    result.note(f"Predicted {which} of {area}, by what was learnt from the known rows alone.")
    # Without a header, columns are matched by position, so empty ones count.
    return area if table.has_header else result.book.trimmed(replace(new, top=area.top, bottom=area.bottom))


def _plan_settings(result: ResultSheets, campaign: Campaign) -> tuple[Cells, Cells, Cells]:
    def typed(text: str | None) -> Cell:
        amount = parse_number(text) if text and not is_ambiguous(text) else None
        return text if amount is None else amount

    return (
        result.setting(
            "Value of a success",
            typed(campaign.value),
            "What reaching one true case earns: a number or a column's header.",
            option="value",
        ),
        result.setting(
            "Cost of a contact", typed(campaign.cost), "A number or a column's header.", option="cost"
        ),
        result.setting(
            "Budget",
            campaign.budget,
            "The most to spend or, without a cost, the most contacts.",
            option="budget",
        ),
    )


def _money_format(result: ResultSheets, model: Model, campaign: Campaign) -> str:
    columns = model.problem.known.table.columns
    named = [c for c in columns if campaign.value and label_key(c.name) == label_key(campaign.value)]
    return with_decimals(result.format_of(named[0]), 0) if named else "#,##0"


def _say_plan(
    result: ResultSheets, model: Model, ranked: Block, value: Cells, budget: Cells, money: str, sheet: str
) -> None:
    def over_contacts(label: str, header: str) -> Cells:
        return result.working.cell(label, Expression(f'SUMIF({contact},"Yes",{ranked.column(header)})'))

    contact = ranked.column("Contact")
    count = result.working.cell("Contacts", Expression(f'COUNTIF({contact},"Yes")'))
    cases, profit = over_contacts("Cases", "Probability"), over_contacts("Profit", "Expected profit")
    advice = joined(
        *("Contact the first ", number(count, 0), f" rows on the sheet {sheet}. About ", number(cases, 0)),
        *(" of them should be cases of ", model.outcome),
        choose(f'{value}=""', ".", joined(", for an expected profit of ", in_format(profit, money), ".")),
    )
    nobody = "No contact is expected to pay at this value, cost and budget."
    invitation = (
        f"The sheet {sheet} lists whom to contact first. To learn how many, give the value of a success "
        "or a budget under Settings."
    )
    result.say(choose(f'{value}&{budget}=""', invitation, choose(f"{count}=0", nobody, advice)))


def _first_rows(result: ResultSheets, model: Model, heading: str, ranked: Block) -> None:
    hidden = ["Contact", *(["Prediction"] if model.positive else [])]
    columns = {name: ranked.column(at) for at, name in enumerate(ranked.header) if name not in hidden}
    top = min(_ROWS_ON_THE_PAGE, ranked.body.area.height)
    shown = {
        name: cells
        for name, cells in columns.items()
        if any(cell not in (None, "") for cell in cells.values[:top])
    }
    result.table(heading, shown, rows=top)
