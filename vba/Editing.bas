Attribute VB_Name = "Editing"
' Applies the flat steps of datasmart_xl/hosts/excel/steps.py, all or none.
' A step is its kind, a sheet, an address or a name, and then its details. Lists start at item 1.
Option Explicit
Option Private Module

Private made As Collection

Public Sub ApplyEdits(ByVal book As Workbook, steps As Variant, undoSteps As Variant)
    Dim mode As Long, notation As Long, events As Boolean, before As Object, problem As String, i As Long
    mode = Application.Calculation
    notation = Application.ReferenceStyle
    events = Application.EnableEvents
    Set before = book.ActiveSheet
    Set made = New Collection
    On Error GoTo failed
    book.Activate
    SetQuiet True, False
    Application.ReferenceStyle = xlA1
    Application.Calculation = xlCalculationManual
    For i = 1 To UBound(steps)
        ApplyStep book, steps(i)
    Next i
finish:
    On Error Resume Next
    If problem <> "" Then
        RollBack book, undoSteps
        before.Activate
    End If
    Set made = Nothing
    ForgetChart
    CalculateAndResume mode
    Application.ReferenceStyle = notation
    SetQuiet False, events
    On Error GoTo 0
    If problem <> "" Then Err.Raise 1000, , problem
    Exit Sub
failed:
    problem = Err.Description & " (" & Err.Number & ")"
    Resume finish
End Sub

Public Sub CalculateAndResume(ByVal mode As Long)
    Application.Calculation = mode
    If mode = xlCalculationManual Then Application.Calculate
End Sub

Public Sub SetQuiet(ByVal quiet As Boolean, ByVal events As Boolean)
    Application.ScreenUpdating = Not quiet
    Application.DisplayAlerts = Not quiet
    Application.EnableEvents = events
End Sub

' Sheets and charts are deleted by reference, never by name, so only what these steps made can go.
Private Sub RollBack(ByVal book As Workbook, undoSteps As Variant)
    Dim i As Long, added As Collection
    On Error Resume Next
    Set added = made
    ' The charts that come back must stay.
    Set made = New Collection
    For i = 1 To UBound(undoSteps)
        ApplyStep book, undoSteps(i)
    Next i
    For i = added.Count To 1 Step -1
        added(i).Delete
    Next i
End Sub

Private Sub ApplyStep(ByVal book As Workbook, edit As Variant)
    Select Case edit(0)
        Case "sheet": AddSheet book, edit(1), edit(2)
        Case "drop": book.Worksheets(edit(1)).Delete
        Case "name": NamesOf(book, edit(1)).Add Name:=edit(2), RefersTo:=edit(3), Visible:=edit(4)
        Case "unname": DeleteName book, edit(1), edit(2)
        Case "series": AddSeries book, edit
        Case Else: ApplyToCells book.Worksheets(edit(1)).Range(edit(2)), edit
    End Select
End Sub

Private Sub ApplyToCells(ByVal target As Range, edit As Variant)
    Select Case edit(0)
        Case "values": WriteValues target, WithErrors(edit(3), edit(4))
        Case "clear": ClearCells target
        Case "fill", "spill", "array": WriteFormula target, edit(0), edit(3)
        Case "number_format": target.NumberFormat = edit(3)
        Case "bold": target.Font.Bold = edit(3)
        Case "italic": target.Font.Italic = edit(3)
        Case "font_size": target.Font.Size = edit(3)
        Case "color": target.Font.Color = edit(3)
        Case "shade": target.Interior.Color = edit(3)
        Case "align": target.HorizontalAlignment = edit(3)
        Case "indent": target.IndentLevel = edit(3)
        Case "vertical": target.VerticalAlignment = edit(3)
        Case "wrap": target.WrapText = edit(3)
        Case "merge": target.Merge
        Case "width": target.EntireColumn.ColumnWidth = edit(3)
        Case "height": target.EntireRow.RowHeight = edit(3)
        Case "wipe": WipeCells target, edit(3)
        Case "rule": RuleRows target, edit(3)
        Case "hide": target.EntireColumn.Hidden = True
        Case "page": FitOnePage target
        Case "freeze": FreezeRows target
        Case "scale": AddColorScale target, edit(3), edit(4)
        Case "chart": AddChart target, edit(3), edit(4), made
        Case "bars", "band", "line", "labels", "axis", "titles", "unkey": StyleChart edit
        Case "show": SelectCell target
        Case Else: Err.Raise 1000, , "The add-in is out of date. Run the installer again."
    End Select
End Sub

Private Sub AddSheet(ByVal book As Workbook, ByVal sheetName As String, ByVal gridlines As Boolean)
    Dim added As Worksheet
    ' Without Count, Excel adds as many sheets as are selected.
    Set added = book.Worksheets.Add(After:=book.Sheets(book.Sheets.Count), Count:=1)
    made.Add added
    added.Name = sheetName
    added.Select
    ActiveWindow.DisplayGridlines = gridlines
End Sub

' Under a filter, a write to a block skips its hidden cells. A write to one cell always arrives.
Private Function IsFiltered(ByVal sheet As Worksheet) As Boolean
    Dim table As ListObject
    IsFiltered = sheet.FilterMode
    For Each table In sheet.ListObjects
        If table.ShowAutoFilter Then IsFiltered = IsFiltered Or table.AutoFilter.FilterMode
    Next table
End Function

Private Sub WriteValues(ByVal target As Range, grid As Variant)
    Dim cell As Range
    If target.CountLarge > 1 And Not IsFiltered(target.Worksheet) Then
        target.Value2 = grid
    Else
        For Each cell In target.Cells
            cell.Value2 = grid(cell.Row - target.Row, cell.Column - target.Column)
        Next cell
    End If
End Sub

' ClearContents would refuse the first cell of a merged block.
Private Sub ClearCells(ByVal target As Range)
    Dim cell As Range
    Set target = Application.Intersect(target, target.Worksheet.UsedRange)
    If target Is Nothing Then Exit Sub
    target.Value2 = Empty
    If Not IsFiltered(target.Worksheet) Then Exit Sub
    For Each cell In target.Cells
        If cell.HasArray Then cell.CurrentArray.ClearContents Else cell.Value2 = Empty
    Next cell
End Sub

Private Sub WriteFormula(ByVal target As Range, ByVal kind As String, ByVal expression As String)
    Dim lifted As Collection, code As Long, problem As String
    Set lifted = LiftedTextFormat(target)
    On Error GoTo failed
    Select Case kind
        Case "fill": FillFormula target, expression
        Case "spill": WriteSpill target, expression
        Case "array": WriteArray target, expression
    End Select
finish:
    On Error GoTo 0
    RestoreTextFormat lifted
    If code <> 0 Then Err.Raise code, , problem
    Exit Sub
failed:
    code = Err.Number
    problem = Err.Description
    Resume finish
End Sub

' A cell formatted as Text would keep a formula as words. Gives the cells that it has made General.
Public Function LiftedTextFormat(ByVal target As Range) As Collection
    Dim lifted As Collection, common As Variant, cell As Range
    Set lifted = New Collection
    Set LiftedTextFormat = lifted
    common = target.NumberFormat
    If Not IsNull(common) Then
        If common <> "@" Then Exit Function
    End If
    For Each cell In target.Cells
        If cell.NumberFormat = "@" Then
            cell.NumberFormat = "General"
            lifted.Add cell
        End If
    Next cell
End Function

Public Sub RestoreTextFormat(ByVal lifted As Collection)
    Dim cell As Variant
    For Each cell In lifted
        cell.NumberFormat = "@"
    Next cell
End Sub

' Formula, not Formula2: a plain formula in a file means the same as one entered this way.
Private Sub FillFormula(ByVal target As Range, ByVal expression As String)
    Dim cell As Range
    If Not IsFiltered(target.Worksheet) Then
        target.Formula = expression
        Exit Sub
    End If
    target.Cells(1, 1).Formula = expression
    expression = target.Cells(1, 1).FormulaR1C1
    For Each cell In target.Cells
        cell.FormulaR1C1 = expression
    Next cell
End Sub

' Excel 2016 and 2019 have no Formula2. It is only ever reached through an Object, so that they compile this.
Public Function HasSpills() As Boolean
    Dim probe As Object
    Set probe = ThisWorkbook.Worksheets(1).Range("A1")
    On Error GoTo absent
    HasSpills = (VarType(probe.Formula2) = vbString)
absent:
End Function

Private Sub WriteSpill(ByVal target As Range, ByVal expression As String)
    Dim corner As Object
    If HasSpills() Then
        Set corner = target.Cells(1, 1)
        corner.Formula2 = expression
    Else
        WriteArray target, expression
    End If
End Sub

' FormulaArray refuses more than 255 characters. A longer formula spills, or else is held in a name.
Public Sub WriteArray(ByVal target As Range, ByVal expression As String)
    Dim corner As Object, holder As String
    If EnteredAsArray(target, expression) Then Exit Sub
    Set corner = target.Cells(1, 1)
    If HasSpills() And target.CountLarge = 1 Then
        corner.Formula2 = expression
    Else
        ' A name reads its relative references from the active cell.
        SelectCell corner
        holder = "DataSmart_" & corner.Address(False, False)
        target.Worksheet.Names.Add Name:=holder, RefersTo:=expression
        target.FormulaArray = "=" & holder
    End If
End Sub

Private Sub SelectCell(ByVal cell As Range)
    cell.Worksheet.Activate
    cell.Select
End Sub

Private Function EnteredAsArray(ByVal target As Range, ByVal expression As String) As Boolean
    On Error GoTo refused
    target.FormulaArray = expression
    EnteredAsArray = True
refused:
End Function

Private Sub AddColorScale(ByVal target As Range, ByVal low As Long, ByVal high As Long)
    Dim shades As ColorScale
    Set shades = target.FormatConditions.AddColorScale(ColorScaleType:=2)
    shades.ColorScaleCriteria(1).FormatColor.Color = low
    shades.ColorScaleCriteria(2).FormatColor.Color = high
End Sub

Private Function NamesOf(ByVal book As Workbook, ByVal sheetName As String) As Names
    If sheetName = "" Then Set NamesOf = book.Names Else Set NamesOf = book.Worksheets(sheetName).Names
End Function

' Names("x") may give the active sheet's x in place of the workbook's, so look at each in turn.
Private Sub DeleteName(ByVal book As Workbook, ByVal sheetName As String, ByVal wanted As String)
    Dim defined As Object, found As String
    For Each defined In NamesOf(book, sheetName)
        found = defined.Name
        If sheetName <> "" Then found = Mid$(found, InStrRev(found, "!") + 1)
        If StrComp(found, wanted, vbTextCompare) = 0 Then
            defined.Delete
            Exit Sub
        End If
    Next defined
End Sub
