"""The second sheet of Self-test: what only Excel does, tried through the real VBA."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import get_args, get_type_hints

from datasmart_xl.cells.addresses import Area
from datasmart_xl.hosts.excel.dialogs import OptionsForm, progress_window
from datasmart_xl.hosts.excel.orders import Orders, Refused, edit_order
from datasmart_xl.hosts.session import Dialog, Field
from datasmart_xl.tools.help.self_test import FAIL, PASS
from datasmart_xl.tools.sheets import styles
from datasmart_xl.tools.sheets.formulas import spell
from datasmart_xl.tools.sheets.sheet_names import free_sheet_name
from datasmart_xl.workbook import edits as ed
from datasmart_xl.workbook.snapshot import Snapshot

_FIRST_ROW = 4
_LONG_TEXT = "A result with a text of over 255 characters"
_TALL_ARRAY = "An argument and a result of over 65,536 rows"
# Some versions of Excel pass neither to any macro, which is no fault of the install.
_EXCELS_OWN_LIMITS, _LIMITED = (_LONG_TEXT, _TALL_ARRAY), "beyond this Excel"
_TEXTS = ["=1+1", "007", "+44", "1/2", "TRUE", "'quoted", "1,5"]
_FIELDS = [
    Field("cells", "Cells", "range", "A1:B2", ""),
    Field("lines", "Lines", "lines", "Café\r\n東京", ""),
    Field("choice", "Choice", "choice", "two", "", ["one", "two"]),
    Field("offer", "Offer", "text", "own", "", ["one"]),
    Field("switch", "Switch", "boolean", "TRUE", ""),
]

# A case is given a cell to work from, and returns the condition under which it has passed.
Case = Callable[[Area], Orders[str]]


def excel_cases(book: Snapshot) -> Orders[None]:
    """Each case is an order of its own, so one that Excel refuses does not hide the others."""
    sheet = free_sheet_name(book, "Self-test in Excel")
    at = partial(Area.parse, sheet=sheet)
    cases = list(_cases(at, free_sheet_name(book, "Self-test scratch")))
    verdicts = Area.at(sheet, _FIRST_ROW, 2, len(cases))
    failures = f'COUNTIF({verdicts.local()},"{FAIL}*")'
    summary = f'=IF({failures}=0,"None",{failures})&" of the {len(cases)} cases failed."'
    yield edit_order(
        [
            ed.AddSheet(sheet),
            ed.SetValues(at("A1"), [["Is the add-in working in this Excel?"]]),
            ed.SetFormula(at("A2"), summary),
            ed.SetValues(verdicts.part(0, -1, None, 1), [[name] for name, _ in cases]),
            ed.SetValues(at("Z1:Z3"), [[1], [2], [3]]),
            ed.Format(at("A1"), bold=True, font_size=16, color=styles.INK, width=60),
        ]
    )
    for row, (name, case) in enumerate(cases):
        verdict, otherwise = verdicts.cell(row), _LIMITED if name in _EXCELS_OWN_LIMITS else FAIL
        try:
            condition = yield from case(verdict.cell(0, 2))
            yield edit_order(
                [ed.SetFormula(verdict, f'=IF(IFERROR({condition},FALSE),"{PASS}","{otherwise}")')]
            )
        except Refused as reason:
            yield edit_order([ed.SetValues(verdict, [[f"{otherwise}: {reason}"]])])


def _cases(at: Callable[[str], Area], scratch: str) -> Iterator[tuple[str, Case]]:
    yield "Text stays text", _text
    yield "A formula in a cell formatted as Text", _formula_in_text_cell
    yield "A whole column as an argument", partial(_equals, "INDEX(ZSCORE(Z:Z),3)", 1)
    yield "A range of one cell", partial(_equals, "INDEX(K_DISTANCE(Z1:Z3,Z2,FALSE),1)", 2)
    yield "An array constant of one row", partial(_equals, "INDEX(HOLT({1,2,3,4,5,6,7,8},1),2,2)", 9)
    long_text = 'LEN(INDEX(TOKENIZE(REPT("a",300)&" b"),1,1))'
    yield _LONG_TEXT, partial(_equals, long_text, 255)
    tall = "INDEX(ZSCORE(ROW($Z$1:$Z$66001)),66001)"
    yield _TALL_ARRAY, partial(_equals, tall, 3**0.5)
    yield "An array formula of over 255 characters", partial(_equals, "SUM($Z$1:$Z$3*2)" + "+0" * 150, 12)
    yield "A result that fills several cells", _spill
    yield "A table that the server keeps is sent again when it changes", partial(_kept, at("AB1:AB200"))
    yield "A hidden name on a sheet", _name
    yield "A colour scale and each kind of chart", partial(_charts, at("Z1:Z3"), at("A20:A29"))
    yield "A refused change is taken back", partial(_rollback, scratch)
    yield "The dialog shows and returns its fields", _dialog
    yield "Insert Function has help", _help


def _equals(formula: str, expected: float, cell: Area) -> Orders[str]:
    yield edit_order([ed.SetFormula(cell, f"={formula}", "array")])
    return f"ABS({cell.local()}-{expected})<0.001"


def _text(cell: Area) -> Orders[str]:
    yield edit_order([ed.SetValues(cell.part(width=len(_TEXTS)), [_TEXTS])])
    same = (f"{cell.cell(0, index).local()}={spell(text)}" for index, text in enumerate(_TEXTS))
    return f"AND({','.join(same)})"


def _formula_in_text_cell(cell: Area) -> Orders[str]:
    yield edit_order([ed.Format(cell, "@")])
    yield edit_order([ed.SetFormula(cell, "=1+1")])
    return f"{cell.local()}=2"


def _spill(cell: Area) -> Orders[str]:
    yield edit_order([ed.SetFormula(cell.part(width=2), '=TOKENIZE("one two")', "spill")])
    return f'{cell.cell(0, 1).local()}="two"'


def _kept(table: Area, cell: Area) -> Orders[str]:
    last = f"=INDEX(ZSCORE({table.local()}),{table.height})"
    numbers = ed.SetValues(table, [[row] for row in range(table.height)])
    yield edit_order([numbers, ed.SetFormula(cell, last), ed.SetFormula(cell.cell(0, 1), last)])
    yield edit_order([ed.SetValues(table.cell(table.height - 1), [[-1]])])
    return f"MAX({cell.part(width=2).local()})<-1"


def _name(cell: Area) -> Orders[str]:
    yield edit_order([ed.SetName("datasmart_probe", "=1.5", cell.sheet, hidden=True)])
    return "datasmart_probe=1.5"


def _charts(numbers: Area, place: Area, _: Area) -> Orders[str]:
    series = [ed.Series("Line", numbers, numbers, draw="both"), ed.Series("Dots", numbers, draw="markers")]
    axes = ed.Axis("Across"), ed.Axis("Up", "0.0", 0, 4)
    edits: list[ed.Edit] = [ed.ColorScale(numbers)]
    for index, kind in enumerate(get_args(get_type_hints(ed.AddChart)["kind"])):
        area = place.part(index * (place.height + 1), 0, place.height)
        edits.append(ed.AddChart(area, kind, f"A {kind} chart", series, *axes, legend=True))
    yield edit_order(edits)
    return "TRUE"


def _rollback(scratch: str, cell: Area) -> Orders[str]:
    before: Sequence[ed.Edit] = [ed.SetValues(cell, [["kept"]])]
    yield edit_order(before)
    try:
        yield edit_order(
            [ed.AddSheet(scratch), ed.SetValues(cell, [["lost"]]), ed.SetFormula(cell, "=1+")], before
        )
    except Refused:
        return f'AND({cell.local()}="kept",NOT(ISREF(INDIRECT({spell(Area.at(scratch, 1, 1).reference())}))))'
    return "FALSE"


def _dialog(_: Area) -> Orders[str]:
    """It closes by itself, as a progress dialog does when no job is running."""
    form = OptionsForm(Dialog("Self-test", "", _FIELDS), decimal_comma=False)
    shown = dict(form.texts)
    progress = progress_window("Self-test")
    window = progress._replace(controls=[*progress.controls[:2], *form.window().controls])
    form.read(window, (yield window.order()))
    return spell(form.texts == shown)


def _help(_: Area) -> Orders[str]:
    yield ["help", ""]
    return "TRUE"
