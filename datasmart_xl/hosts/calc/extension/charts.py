"""Native charts."""

import uuid
from typing import Any

from .office import POINT, assign, cells_of, color, constant, enum, number_format, service, struct

_TYPES = {"column": "Column", "bar": "Column", "line": "Line", "scatter": "Scatter"}
# Tools size their charts in Excel's rows, which are taller than Calc's.
_EXCEL_ROW = round(15 * POINT)
_CIRCLE, _DASHES = 8, "DataSmart dashes"
# Calc splits a series' name at these signs even between quotes, so they give way to ones that look the same.
_SAFE_IN_A_NAME = str.maketrans({",": "\u201a", ";": "\u037e", "'": "\u2019", '"': '""'})


def add_chart(document: Any, edit: Any) -> None:
    cells = cells_of(document, edit.area)
    if cells.Size.Height < cells.Rows.Count * _EXCEL_ROW:
        cells.Rows.Height = _EXCEL_ROW
    sheet, position, size = cells.Spreadsheet, cells.Position, cells.Size
    name = f"{edit.name} {uuid.uuid4().hex[:8]}"
    frame = struct("awt.Rectangle", X=position.X, Y=position.Y, Width=size.Width, Height=size.Height)
    sheet.Charts.addNewByName(name, frame, (cells_of(document, edit.series[0].y).RangeAddress,), False, False)
    shape = sheet.DrawPage[sheet.DrawPage.Count - 1]
    assign(shape, Anchor=cells.getCellByPosition(0, 0), Title=edit.title, Name=name)
    chart = sheet.Charts[name].EmbeddedObject
    chart.lockControllers()
    try:
        _Chart(document, chart, edit).draw()
    finally:
        chart.unlockControllers()
    # The new ranges are listened to only once the chart reports a change.
    chart.setModified(True)


class _Chart:
    def __init__(self, document: Any, chart: Any, edit: Any) -> None:
        self._document, self._chart, self._edit = document, chart, edit
        self._has_bars = edit.kind in ("column", "bar")
        self._style = edit.style
        self._lettering = {"CharHeight": edit.style.label_size, "CharColor": color(edit.style.text)}

    def draw(self) -> None:
        edit, diagram = self._edit, self._chart.FirstDiagram
        system = diagram.CoordinateSystems[0]
        system.SwapXAndYAxis = edit.kind == "bar"
        dash = struct("drawing.LineDash", Dashes=1, DashLen=180, Distance=120)
        self._chart.createInstance("com.sun.star.drawing.DashTable").insertByName(_DASHES, dash)
        plots = {
            "Area": [each for each in edit.series if each.is_area],
            _TYPES[edit.kind]: [each for each in edit.series if not each.is_area],
        }
        system.setChartTypes(())
        for kind, wanted in plots.items():
            if wanted:
                plot = service(f"chart2.{kind}ChartType")
                system.addChartType(plot)
                plot.setDataSeries(tuple(map(self._series, wanted)))
        self._axis(system.getAxisByDimension(0, 0), edit.x, across=True)
        self._axis(system.getAxisByDimension(1, 0), edit.y, across=False)
        self._chart.setTitleObject(self._title(edit.title, self._style.title_size, "BOLD"))
        nothing = enum("drawing.LineStyle.NONE")
        assign(diagram.Wall, FillStyle=enum("drawing.FillStyle.NONE"), LineStyle=nothing)
        assign(
            self._chart.PageBackground,
            LineStyle=enum("drawing.LineStyle.SOLID"),
            LineColor=color(self._style.grid),
        )
        diagram.MissingValueTreatment = constant("chart.MissingValueTreatment.LEAVE_GAP")
        diagram.IncludeHiddenCells = True
        diagram.Legend = assign(
            service("chart2.Legend"),
            Show=edit.legend,
            FillStyle=enum("drawing.FillStyle.NONE"),
            LineStyle=nothing,
            AnchorPosition=enum("chart2.LegendPosition.PAGE_END"),
            Expansion=enum("chart.ChartLegendExpansion.WIDE"),
            **self._lettering,
        )
        if self._has_bars:
            assign(self._chart.Diagram.YAxis, GapWidth=edit.gap, Overlap=100 * edit.stacked)

    def _data(self, role: str, area: Any, name: str | None = None) -> Any:
        provider = self._chart.DataProvider
        values = provider.createDataSequenceByRangeRepresentation(
            provider.convertRangeFromXML(_xml_address(self._document, area))
        )
        values.Role = role
        data = service("chart2.data.LabeledDataSequence")
        data.setValues(values)
        if name:
            quoted = '"' + name.translate(_SAFE_IN_A_NAME) + '"'
            data.setLabel(provider.createDataSequenceByRangeRepresentation(quoted))
        return data

    def _series(self, wanted: Any) -> Any:
        series = service("chart2.DataSeries")
        data = [self._data("values-y", wanted.y, wanted.name)]
        if self._edit.kind == "scatter" and wanted.x:
            data.insert(0, self._data("values-x", wanted.x))
        series.setData(tuple(data))
        assign(series, Color=color(wanted.color), ShowLegendEntry=wanted.is_keyed)
        if wanted.label:
            self._label(series, wanted.label)
        if wanted.is_area or (self._has_bars and self._edit.stacked):
            series.StackingDirection = enum("chart2.StackingDirection.Y_STACKING")
        if wanted.is_area:
            series.Transparency = 100 - self._style.band_opacity
            series.FillStyle = enum("drawing.FillStyle." + ("SOLID" if wanted.draw == "band" else "NONE"))
        if wanted.is_area or self._has_bars:
            return assign(series, BorderStyle=enum("drawing.LineStyle.NONE"))
        style = {"markers": "NONE", "dashed": "DASH"}.get(wanted.draw, "SOLID")
        side = round(wanted.marker_size * POINT)
        marker = struct(
            "chart2.Symbol",
            Style=enum(
                "chart2.SymbolStyle." + ("STANDARD" if wanted.draw in ("markers", "both") else "NONE")
            ),
            StandardSymbol=_CIRCLE,
            Size=struct("awt.Size", Width=side, Height=side),
            FillColor=series.Color,
            BorderColor=series.Color,
        )
        line = enum(f"drawing.LineStyle.{style}")
        return assign(
            series,
            LineStyle=line,
            LineDashName=_DASHES,
            LineWidth=round(wanted.points * POINT),
            Symbol=marker,
        )

    def _label(self, series: Any, shows: str) -> None:
        edit = self._edit
        place = "TOP" if not self._has_bars else "CENTER" if edit.stacked else "OUTSIDE"
        series.Label = struct(
            "chart2.DataPointLabel", ShowNumber=shows == "value", ShowSeriesName=shows == "name"
        )
        assign(series, LabelPlacement=constant(f"chart.DataLabelPlacement.{place}"), **self._lettering)
        if edit.y.number_format:
            series.LinkNumberFormatToSource = False
            series.NumberFormat = number_format(self._document, edit.y.number_format)

    def _axis(self, axis: Any, wanted: Any, across: bool) -> None:
        edit, scale = self._edit, axis.ScaleData
        assign(scale, Minimum=wanted.minimum, Maximum=wanted.maximum)
        categories = across and edit.kind != "scatter"
        kind = "REALNUMBER" if not categories else "DATE" if wanted.dates else "CATEGORY"
        scale.AxisType = constant(f"chart2.AxisType.{kind}")
        if wanted.step and wanted.dates:
            count, unit = wanted.calendar_step
            interval = struct("chart.TimeInterval", Number=count, TimeUnit=unit)
            scale.TimeIncrement = struct("chart.TimeIncrement", MajorTimeInterval=interval)
        elif wanted.step and not categories:
            scale.IncrementData = assign(scale.IncrementData, Distance=float(wanted.step))
        if across:
            labels = edit.series[0].x if categories else None
            scale.Categories = labels and self._data("categories", labels)
            scale.AutoDateAxis = False
            scale.ShiftedCategoryPosition = categories
        if across and edit.kind == "bar":
            scale.Orientation = enum("chart2.AxisOrientation.REVERSE")
            # Calc would otherwise leave out some of the names.
            assign(axis, TextOverlap=True, TextBreak=True)
        elif categories and wanted.step and not wanted.dates:
            # Calc has no step between such labels. This makes it leave some out, where it would slant all.
            assign(axis, TextOverlap=False, TextBreak=True, TryStaggeringFirst=True)
        axis.ScaleData = scale
        assign(
            axis, Show=wanted.visible, MajorTickmarks=0, LineColor=color(self._style.axis), **self._lettering
        )
        axis.LabelPosition = enum(
            "chart.ChartAxisLabelPosition.OUTSIDE_"
            + ("END" if edit.kind == "bar" and not across else "START")
        )
        if edit.kind == "scatter":
            axis.CrossoverPosition = enum("chart.ChartAxisPosition.START")
        elif not across:
            axis.LineStyle = enum("drawing.LineStyle.NONE")
        if wanted.number_format:
            axis.LinkNumberFormatToSource = False
            axis.NumberFormat = number_format(self._document, wanted.number_format)
        assign(axis.GridProperties, Show=wanted.visible and not across, LineColor=color(self._style.grid))
        if wanted.title and wanted.visible:
            upright = across == (edit.kind == "bar")
            axis.setTitleObject(
                assign(self._title(wanted.title, self._style.label_size, "NORMAL"), TextRotation=90 * upright)
            )

    def _title(self, text: str, size: int, weight: str) -> Any:
        words = assign(service("chart2.FormattedString"), String=text, **self._lettering)
        assign(words, CharHeight=size, CharWeight=constant(f"awt.FontWeight.{weight}"))
        title = service("chart2.Title")
        title.setText((words,))
        return title


def _xml_address(document: Any, area: Any) -> str:
    """An address that does not depend on the user's formula syntax."""
    sheet, _, cells = cells_of(document, area).AbsoluteName.rpartition(".")
    return ":".join(f"{sheet}.{corner}" for corner in cells.split(":"))
