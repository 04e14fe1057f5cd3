Attribute VB_Name = "Clicking"
' A click on the ribbon. Python leads: it sends one order at a time and is told how each went.
Option Explicit
Option Private Module

Public busy As Boolean

Public Sub OnButton(control As IRibbonControl)
    RunTool control.Tag
End Sub

Public Sub RunTool(ByVal toolName As String)
    Dim order As Variant
    If busy Then Exit Sub
    busy = True
    On Error GoTo failed
    ' Esc belongs to the dialogs. It must not break into the code between two edits.
    Application.EnableCancelKey = xlDisabled
    Converse ActiveWorkbook, Array("click", toolName, Situation(ActiveWorkbook)), order
finish:
    Application.EnableCancelKey = xlInterrupt
    busy = False
    Exit Sub
failed:
    TellTrouble Err.Description
    Resume finish
End Sub

' Makes the request and carries out the orders that follow. The last of them is left in order.
Public Sub Converse(ByVal book As Workbook, request As Variant, order As Variant)
    Dim outcome As Variant
    Ask request, order
    Do While order(0) <> "done"
        outcome = Attempted(book, order)
        Ask Array("next", outcome(0), outcome(1)), order
    Loop
End Sub

Private Function Situation(ByVal book As Workbook) As Variant
    Dim kind As Long, chosen As Variant
    If Not book Is Nothing Then
        kind = book.FileFormat
        If TypeName(book.ActiveSheet) = "Worksheet" Then chosen = Described(ActiveWindow.RangeSelection)
    End If
    Situation = Array(kind, chosen, Application.International(xlDecimalSeparator))
End Function

' The sheet's name, then the address of each area.
Private Function Described(ByVal chosen As Range) As Variant
    Dim parts() As Variant, i As Long
    ReDim parts(0 To chosen.Areas.Count)
    parts(0) = chosen.Worksheet.Name
    For i = 1 To chosen.Areas.Count
        parts(i) = chosen.Areas(i).Address
    Next i
    Described = parts
End Function

' Whether the order was carried out, then its result or Excel's reason.
Private Function Attempted(ByVal book As Workbook, order As Variant) As Variant
    Dim result As Variant
    On Error GoTo failed
    Select Case order(0)
        Case "copy": SaveCopy book, order(1), order(2), order(3)
        Case "dialog": result = Shown(order)
        Case "pick": result = Picked(book, order(1), order(2))
        Case "edit": ApplyEdits book, order(1), order(2)
        Case "wait": result = Empty
        Case "tell": Tell order(1), order(2)
        Case "open": Workbooks.Open fileName:=order(1), UpdateLinks:=0
        Case "browse": ThisWorkbook.FollowHyperlink order(1)
        Case "help": DescribeFunctions
        Case Else: Err.Raise 1000, , "The add-in is out of date. Run the installer again."
    End Select
    Attempted = Array(True, result)
    Exit Function
failed:
    Attempted = Array(False, Err.Description)
End Function

Private Function Shown(order As Variant) As Variant
    Dim window As ToolDialog
    Set window = New ToolDialog
    Shown = window.Run(order(1), order(2), order(3), order(4), order(5))
    Unload window
End Function

' Empty if the user cancels, and False if the cells are in another workbook.
Private Function Picked(ByVal book As Workbook, ByVal prompt As String, ByVal title As String) As Variant
    Dim chosen As Range
    On Error Resume Next
    Set chosen = Application.InputBox(prompt:=prompt, title:=title, Type:=8)
    On Error GoTo 0
    If chosen Is Nothing Then Exit Function
    If chosen.Worksheet.Parent Is book Then Picked = Described(chosen) Else Picked = False
End Function
