"""Records each result as it is made, and leads a button that is pressed on a summary back to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from datasmart_xl.cells.addresses import Area
from datasmart_xl.errors import InputError
from datasmart_xl.tools.core.declaration import Context, Outcome, Tool
from datasmart_xl.tools.core.layout import PAGE
from datasmart_xl.tools.core.undo import cells_written
from datasmart_xl.tools.refreshing.record import Record, read_record, record_edits, summary_sheets
from datasmart_xl.tools.refreshing.sources import SourceRange, source_range


def recorded(
    tool: Tool,
    context: Context,
    texts: Mapping[str, str],
    ranges: Mapping[str, Sequence[Area]],
    outcome: Outcome,
) -> Outcome:
    """The outcome with the record of how its result was made, from the options' `texts` and `ranges`."""
    if outcome.layout is None or outcome.failed:
        return outcome
    book, layout = context.book, outcome.layout
    sources = [source_range(book, name, area) for name, areas in ranges.items() for area in areas]
    sources.append(SourceRange("", context.selection))
    sheet = layout.parts[PAGE].sheet
    record = Record(
        sheet, tool.name, texts, sources, layout, cells_written(outcome.edits, layout.parts.values())
    )
    return replace(outcome, edits=[*outcome.edits, *record_edits(book, record)])


def on_data(tool: Tool, context: Context) -> Context:
    """A summary is no table. With one cell of it selected, a button works on what the summary is about."""
    book, selection = context.book, context.selection
    if tool.group in ("Workbook", "Help") or selection.sheet not in summary_sheets(book):
        return context
    if selection.size > 1 and selection not in book.sheet(selection.sheet).merged:
        return context
    try:
        record = read_record(book, selection.sheet)
    except InputError:
        return context
    if record.layout.table is not None:
        return replace(context, selection=record.layout.parts[record.layout.table].cell())
    source = next((each for each in record.sources if each.area), None)
    return replace(context, selection=(source and source.followed(book)) or selection)
