Attribute VB_Name = "Macros"
' What users' own macros call, through Application.Run. docs/solve.md describes it.
Option Explicit
Option Private Module

' Solves a sheet's model with no dialog, and returns the status; or an array of that and the message.
Public Function DataSmartSolve(Optional ByVal sheet As Variant, Optional ByVal timeLimit As Double = 30, _
        Optional ByVal withMessage As Boolean = False) As Variant
    Dim ending As Variant
    If TypeName(Application.Caller) = "Range" Then
        ending = Array("done", "error", "DataSmartSolve is for macros. A formula cannot change other cells.")
    ElseIf busy Then
        ending = Array("done", "error", "DataSmart XL is still busy with another job.")
    Else
        SolveSheet sheet, timeLimit, ending
    End If
    If withMessage Then DataSmartSolve = Array(ending(1), ending(2)) Else DataSmartSolve = ending(1)
End Function

Private Sub SolveSheet(sheet As Variant, ByVal timeLimit As Double, ending As Variant)
    Dim target As Worksheet, cancelKey As Long
    cancelKey = Application.EnableCancelKey
    busy = True
    On Error GoTo failed
    ' Esc must not break into the code between two edits.
    Application.EnableCancelKey = xlDisabled
    Set target = SheetMeant(sheet)
    Converse target.Parent, Array("solve", target.Name, timeLimit, target.Parent.FileFormat), ending
finish:
    Application.EnableCancelKey = cancelKey
    busy = False
    Exit Sub
failed:
    ending = Array("done", "error", Err.Description)
    Resume finish
End Sub

Private Function SheetMeant(sheet As Variant) As Worksheet
    Dim found As Worksheet
    On Error Resume Next
    If IsMissing(sheet) Then
        Set found = ActiveSheet
    ElseIf IsObject(sheet) Then
        Set found = sheet
    Else
        Set found = ActiveWorkbook.Worksheets(sheet)
    End If
    On Error GoTo 0
    If found Is Nothing Then Err.Raise 1000, , "There is no such worksheet. Give a worksheet or its name."
    Set SheetMeant = found
End Function
