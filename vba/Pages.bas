Attribute VB_Name = "Pages"
' The steps that set how a result sheet looks on the screen and on paper.
Option Explicit
Option Private Module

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
        .FreezePanes = False
        .ScrollRow = 1
        .SplitColumn = 0
        .SplitRow = target.Row + target.Rows.Count - 1
        .FreezePanes = True
    End With
End Sub
