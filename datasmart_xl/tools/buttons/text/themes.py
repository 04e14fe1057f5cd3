"""The Themes button."""

from typing import Annotated, Any, Literal

from datasmart_xl.cells.addresses import Area
from datasmart_xl.cells.kinds import quoted
from datasmart_xl.tables.columns import Column
from datasmart_xl.tables.keys import groupings, level_count
from datasmart_xl.tables.models.texts import comments_in
from datasmart_xl.tables.roles import Role
from datasmart_xl.tools.buttons.text.routing_page import method_for
from datasmart_xl.tools.buttons.text.sources import Texts
from datasmart_xl.tools.core.declaration import Arg, Context, Offer, Outcome, tool
from datasmart_xl.tools.core.selection import find_column, selected_block
from datasmart_xl.tools.sheets.blocks import Block, Computed, Formats
from datasmart_xl.tools.sheets.formulas import Call, Cells, Expression, choose, joined, number, percent
from datasmart_xl.tools.sheets.large_results import MOST_LIVE_TEXTS
from datasmart_xl.tools.sheets.result import ResultSheets
from datasmart_xl.workbook.edits import Axis, Series

_NONE = "(none)"
_SHOWN, _MOST_RATINGS = 15, 11
_LOOSE = 0.25


def _suggest(context: Context) -> dict[str, Any]:
    source = Texts.at(context.book, selected_block(context))
    headers = [column.name for column in source.table.columns]
    return {"data": source.area, "text": Offer(source.text.name, headers), "by": Offer("", [_NONE, *headers])}


@tool("Themes", group="Explore", icon="ReviewNewComment", order=60, suggest=_suggest)
def themes(
    context: Context,
    data: Annotated[Area, Arg("The comments, with any columns beside them.", label="Table")],
    text: Annotated[str | None, Arg("The column of comments.", label="Text column")] = None,
    k: Annotated[
        int | None, Arg("How many themes to find.", 2, 500, default="the clearest", label="Themes")
    ] = None,
    by: Annotated[
        str | None,
        Arg("A column to compare the themes by.", default="a rating, a date and a group", label="Compare by"),
    ] = None,
    method: Annotated[
        Literal["best", "meaning", "words"], "best is meaning, if the text model knows the language."
    ] = "best",
) -> Outcome:
    """Find what a column of comments is about: the themes by size, with typical quotes.

    If the table has a rating, a date or a group, the summary says how the themes differ by it, where that is
    unlikely to be chance. A second sheet has each comment's theme.
    """
    source = Texts.at(context.book, data, text)
    others = [find_column(source.table.columns, by, "Compare by")] if by and by != _NONE else []
    others = others if by else _to_compare(source)
    result = ResultSheets(
        context,
        "Themes",
        f"Themes in {quoted(source.text.header) if source.text.header else source.area.sheet}",
    )
    result.most_live_rows = MOST_LIVE_TEXTS
    comments = list(filter(None, comments_in(source.text)))
    result.read(source.table, [source.text, *others], len(comments))
    if silent := len(source.table) - len(comments):
        result.left_out(f"{silent:,} row{'s' * (silent > 1)}", 'the comment is empty, or like "n/a"')
    # Alone, a column of texts does not show whether its first cell is a header.
    texts = source.body(source.text)
    chosen = result.setting(
        "Method", method_for(result, comments) if method == "best" else method, "meaning or words."
    )
    count = result.setting("Themes", k, "Empty takes the clearest number, up to 15.", option="k")
    every = result.another_sheet("list")
    shows: Formats = {"Share": "0%", "Texts": "#,##0", "Cohesion": "0.00", "Theme": "0"}
    summary = every.live(
        "Every theme", Call("THEME_SUMMARY", texts, count, chosen), shows=shows, grows="down"
    )
    _say_sizes(result, summary)
    shown = {"Theme": summary.column("Name"), "Texts": summary.column("Texts")}
    for column in others:
        call = Call("THEME_DIFFERENCES", texts, source.body(column), count, chosen)
        differences = every.live(f"By {column.name}", call, shows={0: "0", 5: "0"}, grows="down")
        _say_difference(result, differences, column)
        if differences.column("Measure").value == "Average":
            shown[f"Average {column.name}"] = _averages(result, summary, differences)
    result.table("What people write", shown | {"A typical text": summary.column("Typical text")}, _SHOWN)

    listed = dict.fromkeys(filter(None, (source.table.names, source.text, *others)))
    result.details.rows_of("Every text", source.table, list(listed))
    call = Call("TEXT_THEMES", texts, count, chosen)
    result.details.live("", call, header=["Theme", "Name"], shows={0: "0"}, beside=True)
    return result.finish(
        method=chosen.value, sizes=summary.column("Texts").values, themes=summary.column("Name").values
    )


def _to_compare(source: Texts) -> list[Column]:
    """The table's likeliest rating, date and group, where it has them."""
    table = source.table
    numbers = [c for c in table.having(Role.SCALE, Role.LEVEL, Role.AMOUNT) if c.kind == "number"]
    ratings = [column for column in numbers if level_count(column) <= _MOST_RATINGS]
    ratings.sort(key=lambda column: (table.role(column) is not Role.SCALE, table.adds_up(column)))
    groups = [
        column for column in groupings(table, 20) if column is not source.text and column not in ratings
    ]
    return [*ratings[:1], *table.having(Role.DATE)[:1], *groups[:1]]


def _say_sizes(result: ResultSheets, summary: Block) -> None:
    names, sizes, shares = (summary.column(name) for name in ("Name", "Texts", "Share"))
    cohesion = sum(
        size * fit for size, fit in zip(sizes.values, summary.column("Cohesion").values, strict=True)
    )
    total, themes = number(f"SUM({sizes})", 0), number(f"COUNT({sizes})", 0)
    if cohesion < _LOOSE * sum(sizes.values):
        result.headline(
            *("The ", total, " texts have no clear themes, so these ", themes, " groups are loose."),
            " Try more themes, or the texts on one subject.",
            weak=True,
        )
    else:
        share = joined(percent(shares.cell()), " of the texts")
        clear = joined('The largest theme is "', names.cell(), '", with ', share, ".")
        mixed = joined("The largest group, with ", share, ", has no one subject. Try more themes.")
        is_mixed = f'LEFT({names.cell()},6)="Mixed:"'
        result.headline(choose(is_mixed, mixed, clear), weak=names.values[0].startswith("Mixed:"))
    result.say(
        *("The ", total, " texts fall into ", themes, ' themes. The next largest is "', names.cell(1)),
        *('", with ', shares.cell(1), "."),
    )
    height = min(_SHOWN, names.area.height)
    bars = [Series("Share", shares.part(height=height).area, names.part(height=height).area, label="value")]
    title = "The themes by size" if height == names.area.height else f"The {height} largest themes"
    result.chart("bar", title, bars, Axis(), Axis("Share of texts", "0%", 0), wide=True)


def _averages(result: ResultSheets, summary: Block, differences: Block) -> Cells:
    """Each theme's average, in the summary's order."""
    place = f"MATCH({summary.column('Theme').first},{differences.column('Theme')},0)"
    average = f"INDEX({differences.column('In the theme')},{place})"
    column = Computed("Average", f'IF(LEN({average})=0,"",{average})', "#,##0.0")
    return result.working.formulas("", min(_SHOWN, summary.body.area.height), [column]).column(0)


def _say_difference(result: ResultSheets, differences: Block, column: Column) -> None:
    name, measure, inside, overall, is_clear = (differences.column(at).cell() for at in range(1, 6))
    if measure.value == "Average":
        figures = joined(
            f'" has an average {column.name} of ', number(inside, 1), ", against ", number(overall, 1)
        )
    else:
        # The measure reads "Share in North" or "Share since 2024-06-01".
        where = Expression(f'MID({measure},LEN("Share ")+1,99)')
        figures = joined('" has ', percent(inside), " of its texts ", where, ", against ", percent(overall))
    clear = joined('The theme "', name, figures, " overall.")
    result.say(choose(f"{is_clear}=1", clear, f"The themes do not differ clearly by {column.name}."))
