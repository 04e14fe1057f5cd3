Attribute VB_Name = "Pages"
' The steps that set how a result sheet looks on the screen and on paper.
Option Explicit
Option Private Module

' Our charts are known by the start of their names. Under a filter, Clear would skip the hidden rows.
Public Sub WipeCells(ByVal target As Range, ByVal prefix As String)
    Dim sheet As Worksheet, frame As ChartObject, i As Long
    Set sheet = target.Worksheet
    If sheet.FilterMode Then sheet.ShowAllData
    For i = sheet.ChartObjects.Count To 1 Step -1
        Set frame = sheet.ChartObjects(i)
        If Left$(frame.Name, Len(prefix)) = prefix Then
            If Not Application.Intersect(frame.TopLeftCell, target) Is Nothing Then frame.Delete
        End If
    Next i
    target.UnMerge
    target.Clear
End Sub

Public Sub RuleRows(ByVal target As Range, ByVal shade As Long)
    target.Borders(xlEdgeBottom).LineStyle = xlContinuous
    target.Borders(xlEdgeBottom).Color = shade
    If target.Rows.Count = 1 Then Exit Sub
    target.Borders(xlInsideHorizontal).LineStyle = xlContinuous
    target.Borders(xlInsideHorizontal).Color = shade
End Sub

' Excel refuses page settings on a computer with no printer, which is no reason to lose the result.
Public Sub FitOnePage(ByVal target As Range)
    On Error Resume Next
    With target.Worksheet.PageSetup
        .PrintArea = target.Address
        .Orientation = xlPortrait
        .Zoom = False
        .FitToPagesWide = 1
        .FitToPagesTall = 1
    End With
End Sub

' Panes belong to the window, and Excel refuses to freeze them in Page Layout view.
Public Sub FreezeRows(ByVal target As Range)
    On Error Resume Next
    target.Worksheet.Activate
    With ActiveWindow
        If .FreezePanes Then Exit Sub
        .ScrollRow = 1
        .SplitColumn = 0
        .SplitRow = target.Row + target.Rows.Count - 1
        .FreezePanes = True
    End With
End Sub
