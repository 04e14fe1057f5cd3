Attribute VB_Name = "Charting"
' The chart steps: "chart" starts a chart and "series" a series, and the others go on with the latest.
Option Explicit
Option Private Module

Private current As Chart
Private latest As Series
Private hasBand As Boolean

Public Sub AddChart(ByVal place As Range, ByVal kind As Long, ByVal prefix As String, ByVal made As Collection)
    Dim frame As ChartObject
    Set frame = place.Worksheet.ChartObjects.Add(place.Left, place.Top, place.Width, place.Height)
    made.Add frame
    frame.Name = prefix & " " & place.Cells(1, 1).Address(False, False)
    Set current = frame.Chart
    ' Excel may plot the cells around the selection unasked.
    Do While current.SeriesCollection.Count > 0
        current.SeriesCollection(1).Delete
    Loop
    current.ChartType = kind
    hasBand = False
End Sub

Public Sub ForgetChart()
    Set current = Nothing
    Set latest = Nothing
End Sub

' Details: name, y and x. y and x are each a sheet and an address.
Public Sub AddSeries(ByVal book As Workbook, edit As Variant)
    Set latest = current.SeriesCollection.NewSeries
    latest.Values = book.Worksheets(edit(4)(0)).Range(edit(4)(1))
    If IsArray(edit(5)) Then latest.XValues = book.Worksheets(edit(5)(0)).Range(edit(5)(1))
    latest.Name = edit(3)
End Sub

Public Sub StyleChart(edit As Variant)
    Select Case edit(0)
        Case "bars": DrawBars edit(3), edit(4)
        Case "band": DrawBand edit(3), edit(4), edit(5)
        Case "line": DrawLine edit(3), edit(4), edit(5), edit(6)
        Case "labels": LabelPoints edit(3), edit(4), edit(5)
        Case "axis": SetAxis edit
        Case "titles": SetTitles edit
        Case "unkey": current.Legend.LegendEntries(edit(3)).Delete
    End Select
End Sub

Private Sub DrawBars(ByVal shade As Long, ByVal gap As Long)
    latest.InvertIfNegative = False
    latest.Format.Fill.ForeColor.RGB = shade
    current.ChartGroups(1).GapWidth = gap
End Sub

Private Sub DrawBand(ByVal shade As Long, ByVal transparency As Double, ByVal shown As Boolean)
    hasBand = True
    latest.ChartType = xlAreaStacked
    latest.Format.Fill.ForeColor.RGB = shade
    latest.Format.Fill.Transparency = transparency
    If Not shown Then latest.Format.Fill.Visible = msoFalse
    latest.Format.Line.Visible = msoFalse
End Sub

Private Sub DrawLine(ByVal shade As Long, ByVal weight As Double, ByVal dash As Long, ByVal marker As Long)
    ' A new series may take the type of a band before it.
    If hasBand Then latest.ChartType = xlLine
    latest.Smooth = False
    If weight > 0 Then
        latest.Format.Line.Visible = msoTrue
        latest.Format.Line.ForeColor.RGB = shade
        latest.Format.Line.Weight = weight
        latest.Format.Line.DashStyle = dash
    Else
        ' Format.Line would hide the outline of the markers too.
        latest.Border.LineStyle = xlNone
    End If
    If marker > 0 Then
        latest.MarkerStyle = xlMarkerStyleCircle
        latest.MarkerSize = marker
        latest.MarkerBackgroundColor = shade
        latest.MarkerForegroundColor = shade
    Else
        latest.MarkerStyle = xlMarkerStyleNone
    End If
End Sub

Private Sub LabelPoints(ByVal withValues As Boolean, ByVal place As Long, ByVal code As String)
    Dim labels As DataLabels
    latest.HasDataLabels = True
    Set labels = latest.DataLabels
    labels.ShowSeriesName = Not withValues
    labels.ShowValue = withValues
    labels.Position = place
    If code <> "" Then labels.NumberFormatLocal = InLocalCodes(code)
End Sub

' Details: which axis, visible, title, number format, minimum, maximum, the gridlines' colour, reversed, whether
' it is a scatter chart's, the type of its categories, the step, its colour and the step's unit of time.
' "" or 0 leaves one as it is.
Private Sub SetAxis(edit As Variant)
    Dim ruler As Axis
    Set ruler = current.Axes(edit(3))
    If edit(12) <> 0 Then ruler.CategoryType = edit(12)
    If edit(6) <> "" Then ruler.TickLabels.NumberFormatLocal = InLocalCodes(edit(6))
    If VarType(edit(7)) = vbDouble Then ruler.MinimumScale = edit(7)
    If VarType(edit(8)) = vbDouble Then ruler.MaximumScale = edit(8)
    If edit(13) > 0 And edit(12) = xlCategoryScale Then
        ruler.TickLabelSpacing = edit(13)
    ElseIf edit(13) > 0 Then
        If edit(12) = xlTimeScale Then ruler.MajorUnitScale = edit(15)
        ruler.MajorUnit = edit(13)
    End If
    ruler.HasMajorGridlines = (VarType(edit(9)) <> vbString)
    If VarType(edit(9)) <> vbString Then ruler.MajorGridlines.Format.Line.ForeColor.RGB = edit(9)
    If edit(10) Then
        ruler.ReversePlotOrder = True
        ruler.Crosses = xlMaximum
    End If
    If edit(11) Then ruler.Crosses = xlMinimum
    If edit(3) = xlCategory Then ruler.TickLabelPosition = xlTickLabelPositionLow
    ruler.HasTitle = (edit(5) <> "")
    If edit(5) <> "" Then ruler.AxisTitle.Text = edit(5)
    ruler.MajorTickMark = xlTickMarkNone
    ruler.Format.Line.ForeColor.RGB = edit(14)
    ' It is hidden and not deleted, so that its scale stays.
    If Not edit(4) Then
        ruler.TickLabelPosition = xlTickLabelPositionNone
        ruler.Format.Line.Visible = msoFalse
    End If
End Sub

' Details: title, whether there is a legend, the colour and size of text, the title's size, the frame's colour.
Private Sub SetTitles(edit As Variant)
    current.DisplayBlanksAs = xlNotPlotted
    current.PlotVisibleOnly = False
    current.HasLegend = edit(4)
    If edit(4) Then current.Legend.Position = xlLegendPositionBottom
    current.HasTitle = (edit(3) <> "")
    current.ChartArea.Font.Color = edit(5)
    current.ChartArea.Font.Size = edit(6)
    current.ChartArea.Format.Line.ForeColor.RGB = edit(8)
    If edit(3) <> "" Then
        current.ChartTitle.Text = edit(3)
        current.ChartTitle.Font.Size = edit(7)
        current.ChartTitle.Font.Bold = True
    End If
End Sub

' An axis reads number formats in the user's language. A cell of the add-in's own sheet translates them.
Private Function InLocalCodes(ByVal english As String) As String
    With ThisWorkbook.Worksheets(1).Range("B1")
        .NumberFormat = english
        InLocalCodes = .NumberFormatLocal
    End With
    ThisWorkbook.Saved = True
End Function
